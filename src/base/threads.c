#include "base/threads.h"

#include <math.h>
#include <signal.h>
#include <string.h>

vxr_status vxr_thread_start(pthread_t *thread, void *(*run)(void *data), void *data)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const int error = pthread_create(thread, NULL, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error ? vxr_fail(VXR_ERROR_DRIVER, "cannot start a thread: %s", strerror(error))
                 : VXR_OK;
}

void vxr_cond_init_monotonic(pthread_cond_t *condition)
{
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void vxr_cond_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, double time)
{
    const double soon = fmin(time, vxr_now() + 3600);
    const struct timespec until = {(time_t)soon, (long)((soon - floor(soon)) * 1e9)};
    /* NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c): the callers loop */
    pthread_cond_timedwait(condition, lock, &until);
}
