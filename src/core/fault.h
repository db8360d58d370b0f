/* After a device fault every call fails, and all of them with the first diagnosis. */
#ifndef VXR_CORE_FAULT_H
#define VXR_CORE_FAULT_H

#include <pthread.h>
#include <stdatomic.h>

#include <voxrig/device.h>

typedef struct vxr_fault {
    pthread_mutex_t lock;
    atomic_bool happened;
    char diagnosis[2048];
} vxr_fault;

vxr_status vxr_fault_status(const vxr_fault *fault);

/* Makes the diagnosis from this thread's message, the driver's error, and the unfinished work. */
vxr_status vxr_fault_explain(vxr_device *device);

#endif
