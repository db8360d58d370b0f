/* Errors and warnings. A failed call leaves its outputs as they were. */
#ifndef VOXRIG_STATUS_H
#define VOXRIG_STATUS_H

#include <voxrig/base.h>

VXR_BEGIN_API

typedef enum vxr_status {
    VXR_OK = 0,
    VXR_ERROR_ARGUMENT,     /* a value makes no sense, or two do not match */
    VXR_ERROR_HANDLE,       /* an object is empty, released or was never made */
    VXR_ERROR_WRONG_DEVICE, /* memory lies where the call cannot reach it */
    VXR_ERROR_BOUNDS,       /* an access went, or would go, outside its memory */
    VXR_ERROR_LEAK,         /* an object is still alive, or would be lost */
    VXR_ERROR_MEMORY,       /* the host or the device has no more */
    VXR_ERROR_LIMIT,        /* a cap or a stated limit was reached */
    VXR_ERROR_NO_DEVICE,    /* no such GPU, no driver, or a build without CUDA */
    VXR_ERROR_DRIVER,       /* the driver or the system refused a call */
    VXR_ERROR_FAULT,        /* the GPU faulted; the process must restart */
    VXR_ERROR_FORKED,       /* the device belongs to the parent process */
    VXR_ERROR_IO,           /* a file cannot be read or written */
    VXR_ERROR_FORMAT,       /* a file's contents are wrong */
} vxr_status;

/* What went wrong in this thread's last failed call, and what to do about it. The text belongs to
 * the thread and lasts until its next failure. */
const char *vxr_message(void);

/* "VXR_ERROR_LIMIT" and so on; a static string. */
const char *vxr_status_name(vxr_status status);

/* Sets this thread's message and returns `status`, for callbacks and for code built on voxrig.
 * vxr_message() may be among the arguments, to add context to an earlier failure. */
vxr_status vxr_fail(vxr_status status, const char *format, ...) VXR_PRINTF(2);

/* Receives the warnings of calls that carry on. The text lasts until `hear` returns. */
typedef struct vxr_listener {
    void (*hear)(void *data, const char *warning); /* NULL drops them */
    void *data;
} vxr_listener;

void vxr_warn(vxr_listener listener, const char *format, ...) VXR_PRINTF(2);

/* The VXR_VERSION that the library was built as. */
const char *vxr_version(void);

/* Returns a failure to the caller. */
#define VXR_TRY(call)                                                                              \
    do {                                                                                           \
        const vxr_status vxr_tried = (call);                                                       \
        if (vxr_tried != VXR_OK)                                                                   \
            return vxr_tried;                                                                      \
    } while (0)

VXR_END_API

#endif
