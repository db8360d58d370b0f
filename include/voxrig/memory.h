/* Kinds of memory, and the pool that every buffer and image comes from.
 *
 * Releasing pooled memory never waits, and is safe while queued work still uses it: its next owner
 * is ordered after that work. */
#ifndef VOXRIG_MEMORY_H
#define VOXRIG_MEMORY_H

#include <voxrig/device.h>

VXR_BEGIN_API

/* The CPU device enforces the same rules, so code that passes there is right on a GPU. */
typedef enum vxr_memory {
    VXR_MEMORY_DEVICE = 0, /* for kernels */
    VXR_MEMORY_PINNED,     /* for the host and for kernels; copies overlap with other work */
    VXR_MEMORY_HOST,       /* for the host; a copy to or from it may block */
} vxr_memory;

typedef enum vxr_access {
    VXR_READ = 1,
    VXR_WRITE = 2, /* and read */
} vxr_access;

typedef struct vxr_memory_options {
    size_t struct_size;
    vxr_memory memory;
    const char *name; /* for messages, copied; default the variable's name */
} vxr_memory_options;

/* Wrapped memory stays the caller's. Releasing its last handle blocks until queued work has done
 * with it, so that the caller may free it next. */
typedef struct vxr_wrap_options {
    size_t struct_size;
    const char *name;
    void (*released)(void *data); /* called after that wait; never if the wrapping fails */
    void *data;
} vxr_wrap_options;

typedef struct vxr_pool_stats {
    size_t struct_size;
    size_t live;     /* bytes that buffers and images hold */
    size_t reserved; /* bytes taken from the driver */
    size_t peak_reserved;
    uint64_t allocations;
    uint64_t driver_allocations; /* constant once a program has warmed up */
} vxr_pool_stats;

vxr_status vxr_pool_measure(vxr_device *device, vxr_memory memory, vxr_pool_stats *stats);

/* Returns unused memory of every kind to the driver. Blocks, and on a GPU the driver waits for
 * all of the device's work: call it between jobs. */
vxr_status vxr_pool_trim(vxr_device *device);

typedef enum vxr_pointer_kind {
    VXR_POINTER_NULL = 0,
    VXR_POINTER_DEVICE, /* these three lie in a live buffer or image of this device */
    VXR_POINTER_PINNED,
    VXR_POINTER_HOST,
    VXR_POINTER_RELEASED, /* in the pool, with no owner */
    VXR_POINTER_FOREIGN,  /* not the pool's */
} vxr_pointer_kind;

typedef struct vxr_pointer_info {
    size_t struct_size;
    vxr_pointer_kind kind;
    vxr_memory memory; /* where it lies; for a foreign pointer, the driver's answer */
    char text[400];    /* all of it in a sentence, with the owner's name and site */
} vxr_pointer_info;

/* Says what a raw pointer is, without touching what it points to. For debugging: it searches. */
vxr_status vxr_pointer_describe(vxr_device *device, const void *pointer, vxr_pointer_info *info);

VXR_END_API

#endif
