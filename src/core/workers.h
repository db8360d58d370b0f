/* A device's threads for CPU kernels. They start at first use. */
#ifndef VXR_CORE_WORKERS_H
#define VXR_CORE_WORKERS_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/job.h"

enum {
    VXR_MAX_THREADS = 256
};

typedef struct vxr_workers {
    pthread_mutex_t lock;
    pthread_cond_t work_came, all_left;
    struct vxr_batch *batch;
    atomic_uint round;
    atomic_int inside;
    atomic_bool taken;
    bool closing;
    int started;
    pthread_t threads[VXR_MAX_THREADS];
} vxr_workers;

void vxr_workers_init(vxr_workers *workers);
void vxr_workers_finish(vxr_workers *workers);

#endif
