/* Reads a DLPack capsule without consuming it, so the array lives as long as the capsule does. */
#include "binding.h"

/* The layouts of DLTensor and DLManagedTensorVersioned 1.x. The older DLManagedTensor starts with
 * its tensor. */
typedef struct tensor {
    void *data;
    int32_t device_type, device_id, dimensions;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides; /* strides count elements; NULL if it is packed */
    uint64_t byte_offset;
} tensor;

typedef struct versioned_tensor {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct versioned_tensor *);
    uint64_t flags;
    tensor tensor;
} versioned_tensor;

enum {
    READ_ONLY = 1,
    IS_A_COPY = 2
};

static PyObject *tuple_of(const int64_t *numbers, int count)
{
    PyObject *tuple = PyTuple_New(numbers ? count : 0);
    for (int i = 0; tuple && numbers && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *describe(const tensor *tensor, bool writable)
{
    return Py_BuildValue(
        "KNN(ii)N", (unsigned long long)(uintptr_t)tensor->data + tensor->byte_offset,
        tuple_of(tensor->shape, tensor->dimensions), tuple_of(tensor->strides, tensor->dimensions),
        tensor->lanes == 1 ? tensor->code : -1, tensor->bits, PyBool_FromLong(writable));
}

FUNCTION(dlpack_describe)
{
    PyObject *capsule;
    PARSE("O", &capsule);
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return describe(PyCapsule_GetPointer(capsule, "dltensor"), true);
    const versioned_tensor *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (!managed)
        return NULL;
    if (managed->major != 1)
        return PyErr_Format(PyExc_BufferError, "voxrig reads DLPack 1, not %u", managed->major);
    return describe(&managed->tensor, !(managed->flags & (READ_ONLY | IS_A_COPY)));
}

PyMethodDef dlpack_functions[] = {ENTRY(dlpack_describe), {0}};
