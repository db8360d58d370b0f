/* Statuses become exceptions, and warnings become Python's. */
#include "binding.h"

#include <pthread.h>

static _Thread_local PyThreadState *saved_state;

/* A rig warns from its own thread, which must never wait for the GIL. */
static struct {
    pthread_mutex_t lock;
    size_t used;
    char texts[32768]; /* each after a letter for its kind, and with its 0; the rest is dropped */
} unread = {PTHREAD_MUTEX_INITIALIZER};

static void keep_text(void *kind, const char *text)
{
    const size_t size = strlen(text) + 1;
    pthread_mutex_lock(&unread.lock);
    if (size < sizeof unread.texts - unread.used) {
        unread.texts[unread.used] = *(const char *)kind;
        memcpy(unread.texts + unread.used + 1, text, size);
        unread.used += 1 + size;
    }
    pthread_mutex_unlock(&unread.lock);
}

static char warning_kind = 'w', note_kind = 'n';
const vxr_listener mailbox = {keep_text, &warning_kind}, notepad = {keep_text, &note_kind};

static PyObject *text_of(const char *bytes, size_t size)
{
    return PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)size, "replace");
}

FUNCTION(take_warnings)
{
    PARSE("");
    char texts[sizeof unread.texts];
    pthread_mutex_lock(&unread.lock);
    const size_t used = unread.used;
    memcpy(texts, unread.texts, used);
    unread.used = 0;
    pthread_mutex_unlock(&unread.lock);
    return text_of(texts, used);
}

PyMethodDef outcome_functions[] = {ENTRY(take_warnings), {0}};

void raise_error(vxr_status status, PyObject *message)
{
    PyObject *errors = message ? PyImport_ImportModule("voxrig._errors") : NULL;
    if (errors)
        Py_XDECREF(PyObject_CallMethod(errors, "fail", "sO", vxr_status_name(status), message));
    Py_XDECREF(errors);
    Py_XDECREF(message);
}

bool is_within_limit(Py_ssize_t count, int most, const char *what)
{
    if (count > most)
        raise_error(VXR_ERROR_LIMIT, PyUnicode_FromFormat("there are %zd %s, and the limit is %d",
                                                          count, what, most));
    return count <= most;
}

void release_gil(void)
{
    saved_state = PyEval_SaveThread();
}

bool conclude(vxr_status status)
{
    PyEval_RestoreThread(saved_state);
    return raise_unless_ok(status);
}

bool raise_unless_ok(vxr_status status)
{
    if (status != VXR_OK)
        raise_error(status, text_of(vxr_message(), strlen(vxr_message())));
    return status == VXR_OK;
}
