#include "options.h"

#include <limits.h>

static bool refuse(const option *option, PyObject *value, const char *wanted)
{
    PyErr_Clear();
    raise_error(VXR_ERROR_ARGUMENT,
                PyUnicode_FromFormat(PyUnicode_Check(value) ? "%s is %R, but must be %s"
                                                            : "%s is %S, but must be %s",
                                     option->name, value, wanted));
    return false;
}

static bool read_number(const option *option, PyObject *value, double *target)
{
    *target = PyFloat_AsDouble(value);
    if (PyErr_Occurred())
        return refuse(option, value, "a number");
    if (option->type == POSITIVE && !(*target > 0))
        return refuse(option, value, "above 0");
    if (option->type == AMOUNT && *target < 0)
        return refuse(option, value, "0 or more");
    if (option->type == AMOUNT && *target == 0)
        *target = VXR_SIM_NONE;
    return true;
}

static bool read_whole_number(const option *option, PyObject *value, void *target)
{
    PyObject *whole = PyNumber_Index(value);
    const uint64_t number = whole ? PyLong_AsUnsignedLongLong(whole) : 0;
    Py_XDECREF(whole);
    if (PyErr_Occurred() || (option->type == COUNT && !number))
        return refuse(option, value,
                      option->type == COUNT ? "a whole number above 0" : "a whole number from 0");
    if (option->size == sizeof number)
        memcpy(target, &number, sizeof number);
    else if (number <= INT_MAX)
        *(int *)target = (int)number;
    else
        return refuse(option, value, "far smaller");
    return true;
}

static bool read_choice(const option *option, PyObject *value, int *target)
{
    char wanted[256] = "one of";
    for (int i = 0; option->choices[i]; i++) {
        if (PyUnicode_Check(value) &&
            PyUnicode_CompareWithASCIIString(value, option->choices[i]) == 0) {
            *target = i;
            return true;
        }
        const size_t used = strlen(wanted);
        snprintf(wanted + used, sizeof wanted - used, "%s %s", i ? "," : "", option->choices[i]);
    }
    return refuse(option, value, wanted);
}

static bool read_option(const option *option, PyObject *value, void *target)
{
    switch (option->type) {
    case FLAG:
        return to_bool(value, target);
    case NUMBER:
    case POSITIVE:
    case AMOUNT:
        return read_number(option, value, target);
    case NATURAL:
    case COUNT:
        return read_whole_number(option, value, target);
    case CHOICE:
        return read_choice(option, value, target);
    case TEXT:
        return PyArg_Parse(value, PyBytes_Check(value) ? "y" : "s", target) ||
               refuse(option, value, "text");
    case PIXELS:
        return to_pixels(value, target);
    case STRUCT:
        return (*(const void **)target = PyBytes_AsString(value)) != NULL;
    case ADDRESS:
        return to_address(value, target);
    }
    return false;
}

int read_options(const option *table, PyObject *keywords, void *target)
{
    PyObject *name, *value;
    for (Py_ssize_t position = 0; PyDict_Next(keywords, &position, &name, &value);) {
        const option *option = table;
        while (option->name && PyUnicode_CompareWithASCIIString(name, option->name) != 0)
            option++;
        if (!option->name) {
            PyErr_Format(PyExc_TypeError, "unexpected keyword argument %R", name);
            return false;
        }
        if (value != Py_None && !read_option(option, value, (char *)target + option->offset))
            return false;
    }
    return true;
}

static PyObject *value_of(const option *option, const void *member)
{
    switch (option->type) {
    case FLAG:
        return PyBool_FromLong(*(const bool *)member);
    case NUMBER:
    case POSITIVE:
        return PyFloat_FromDouble(*(const double *)member);
    case NATURAL:
    case COUNT:
        return option->size == sizeof(int) ? PyLong_FromLong(*(const int *)member)
                                           : PyLong_FromUnsignedLongLong(*(const uint64_t *)member);
    default:
        return none();
    }
}

PyObject *dict_of_options(const option *table, const void *options)
{
    PyObject *keywords = PyDict_New();
    for (const option *option = table; keywords && option->name; option++) {
        PyObject *value = value_of(option, (const char *)options + option->offset);
        if (!value ||
            (PyObject_IsTrue(value) && PyDict_SetItemString(keywords, option->name, value) < 0))
            Py_CLEAR(keywords);
        Py_XDECREF(value);
    }
    return keywords;
}
