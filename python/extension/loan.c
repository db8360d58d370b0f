/* One call's arrays, lent to the library as images and buffers. An array in the device's memory is
 * wrapped. One on the host is staged for a GPU: copied there, or back if it is a result. */
#include "view.h"

enum {
    MOST_ARRAYS = 16
};

typedef struct lent_array {
    array_view *view;
    vxr_image image; /* one of these two */
    vxr_buffer buffer;
    vxr_pixels pixels;
    bool awaits_download;
} lent_array;

typedef struct loan {
    PyObject head;
    vxr_device *device;
    bool is_gpu;
    int count;
    lent_array arrays[MOST_ARRAYS];
} loan;

static PyTypeObject *loan_type;

FUNCTION(loan_create)
{
    vxr_device *device;
    bool is_gpu;
    PARSE("O&O&", to_device, &device, to_bool, &is_gpu);
    loan *self = PyObject_New(loan, loan_type);
    if (self) {
        self->device = device;
        self->is_gpu = is_gpu;
        self->count = 0;
    }
    return (PyObject *)self;
}

/* Lending */

static bool is_staged(const loan *self, const array_view *view)
{
    return view->on_host && self->is_gpu;
}

/* The loan holds the view from now on, and will release whatever handle is put beside it. */
static lent_array *hold(loan *self, array_view *view, const char **name)
{
    if (!is_within_limit(self->count + 1, MOST_ARRAYS, "arrays in one call") ||
        !(*name = PyUnicode_AsUTF8AndSize(view->name, NULL)))
        return NULL;
    Py_INCREF((PyObject *)view);
    self->arrays[self->count] = (lent_array){view};
    return &self->arrays[self->count++];
}

static vxr_status make_image(const loan *self, lent_array *array, const char *name)
{
    const vxr_pixels *pixels = &array->pixels;
    if (is_staged(self, array->view))
        return vxr_image_create_at("Python", name, &array->image, self->device, pixels->width,
                                   pixels->height, pixels->format,
                                   VXR_OPTIONS(vxr_memory_options, .name = name));
    return vxr_image_wrap_at("Python", name, &array->image, self->device, pixels,
                             VXR_OPTIONS(vxr_wrap_options, .name = name));
}

static vxr_status make_buffer(const loan *self, lent_array *array, const char *name, size_t element)
{
    const array_view *view = array->view;
    const size_t count = view->size / element;
    if (is_staged(self, view) || !count)
        return vxr_buffer_create_at("Python", name, &array->buffer, self->device, element, count,
                                    VXR_OPTIONS(vxr_memory_options, .name = name));
    return vxr_buffer_wrap_at("Python", name, &array->buffer, self->device, view->data, element,
                              count, VXR_OPTIONS(vxr_wrap_options, .name = name));
}

static lent_array *lend_image(loan *self, array_view *view)
{
    const char *name;
    lent_array *array = hold(self, view, &name);
    if (!array || !pixels_of_view(view, &array->pixels))
        return NULL;
    if (!view->has_rows) {
        raise_error(VXR_ERROR_ARGUMENT,
                    PyUnicode_FromFormat("%s must have contiguous rows, in order", name));
        return NULL;
    }
    return CALL(make_image(self, array, name)) ? array : NULL;
}

/* Each `row_length` numbers are one element of the buffer. */
static lent_array *lend_rows(loan *self, array_view *view, size_t row_length)
{
    const char *name;
    lent_array *array = hold(self, view, &name);
    if (!array)
        return NULL;
    const size_t element = row_length * view->item_size;
    if (!view->is_packed || !element) {
        raise_error(VXR_ERROR_ARGUMENT, PyUnicode_FromFormat("%s must be contiguous", name));
        return NULL;
    }
    return CALL(make_buffer(self, array, name, element)) ? array : NULL;
}

static PyObject *handle_of(const lent_array *array)
{
    return PyLong_FromUnsignedLongLong(array->image.id ? array->image.id : array->buffer.id);
}

static bool needs_copy(const loan *self, const lent_array *array)
{
    return is_staged(self, array->view) && array->view->size;
}

static vxr_status upload(vxr_stream *stream, const lent_array *array)
{
    return array->image.id
               ? vxr_image_upload(stream, &array->pixels, array->image)
               : vxr_buffer_upload(stream, array->view->data, array->view->size, array->buffer);
}

static vxr_status download(vxr_stream *stream, const lent_array *array)
{
    return array->image.id
               ? vxr_image_download(stream, array->image, &array->pixels)
               : vxr_buffer_download(stream, array->buffer, array->view->data, array->view->size);
}

static PyObject *as_input(const loan *self, vxr_stream *stream, const lent_array *array)
{
    if (!array || (needs_copy(self, array) && !CALL(upload(stream, array))))
        return NULL;
    return handle_of(array);
}

static PyObject *as_result(const loan *self, lent_array *array)
{
    if (!array)
        return NULL;
    array->awaits_download = needs_copy(self, array);
    return handle_of(array);
}

static PyObject *loan_image(PyObject *self, PyObject *arguments)
{
    vxr_stream *stream;
    array_view *view;
    PARSE("O&O&", to_stream, &stream, to_view, &view);
    return as_input((loan *)self, stream, lend_image((loan *)self, view));
}

static PyObject *loan_rows(PyObject *self, PyObject *arguments)
{
    vxr_stream *stream;
    array_view *view;
    size_t row_length;
    PARSE("O&O&k", to_stream, &stream, to_view, &view, &row_length);
    return as_input((loan *)self, stream, lend_rows((loan *)self, view, row_length));
}

static PyObject *loan_new_image(PyObject *self, PyObject *arguments)
{
    array_view *view;
    PARSE("O&", to_view, &view);
    return as_result((loan *)self, lend_image((loan *)self, view));
}

static PyObject *loan_new_rows(PyObject *self, PyObject *arguments)
{
    array_view *view;
    size_t row_length;
    PARSE("O&k", to_view, &view, &row_length);
    return as_result((loan *)self, lend_rows((loan *)self, view, row_length));
}

/* Giving back */

static PyObject *loan_download(PyObject *object, PyObject *given_stream)
{
    const loan *self = (loan *)object;
    vxr_stream *stream;
    if (!to_stream(given_stream, &stream))
        return NULL;
    for (int i = 0; i < self->count; i++)
        if (self->arrays[i].awaits_download && !CALL(download(stream, &self->arrays[i])))
            return NULL;
    return none();
}

/* Blocks until the device is done with the arrays. A failure keeps none of the others held. */
static vxr_status give_back(loan *self)
{
    const int count = self->count;
    if (!count)
        return VXR_OK;
    self->count = 0;
    vxr_status outcome = VXR_OK;
    PyThreadState *state = PyEval_SaveThread();
    for (int i = count - 1; i >= 0; i--) {
        lent_array *array = &self->arrays[i];
        const vxr_status status = array->image.id ? vxr_image_release_at("Python", &array->image)
                                                  : vxr_buffer_release_at("Python", &array->buffer);
        outcome = status ? status : outcome;
    }
    PyEval_RestoreThread(state);
    for (int i = 0; i < count; i++)
        Py_DECREF((PyObject *)self->arrays[i].view);
    return outcome;
}

static PyObject *loan_end(PyObject *self, PyObject *Py_UNUSED(nothing))
{
    return none_if(raise_unless_ok(give_back((loan *)self)));
}

static void destroy_loan(PyObject *self)
{
    (void)give_back((loan *)self);
    free_instance(self);
}

bool add_loan_type(PyObject *module)
{
    static PyMethodDef methods[] = {{"image", loan_image, METH_VARARGS},
                                    {"rows", loan_rows, METH_VARARGS},
                                    {"new_image", loan_new_image, METH_VARARGS},
                                    {"new_rows", loan_new_rows, METH_VARARGS},
                                    {"download", loan_download, METH_O},
                                    {"end", loan_end, METH_NOARGS},
                                    {0}};
    static PyMemberDef no_attributes[] = {{0}};
    loan_type =
        add_type(module, "voxrig._core.Loan", sizeof(loan), destroy_loan, methods, no_attributes);
    return loan_type;
}

PyMethodDef loan_functions[] = {ENTRY(loan_create), {0}};
