/* Starting threads, and waiting with a deadline. */
#ifndef VXR_BASE_THREADS_H
#define VXR_BASE_THREADS_H

#include <pthread.h>

#include "base/common.h"

/* The thread takes none of the program's signals. */
vxr_status vxr_thread_start(pthread_t *thread, void *(*run)(void *data), void *data);

/* A condition to wait on until a time of vxr_now, which may be +Inf. The wait may end early. */
void vxr_cond_init_monotonic(pthread_cond_t *condition);
void vxr_cond_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double time);

#endif
