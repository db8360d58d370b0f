#include "core/workers.h"

#include <signal.h>

#include "core/device.h"

/* Stages of one operation follow each other closely, and waking a thread takes about this long. */
enum {
    SPINS_BEFORE_SLEEP = 1000
};

typedef struct vxr_batch {
    vxr_task *task;
    void *data;
    int count, joined;
    atomic_int next;
} vxr_batch;

static void drain(vxr_batch *batch, int worker)
{
    for (int index; (index = batch->next++) < batch->count;)
        batch->task(batch->data, index, worker);
}

static void *serve(void *data)
{
    vxr_workers *workers = data;
    for (unsigned seen = 0;;) {
        for (int spins = 0; spins < SPINS_BEFORE_SLEEP && workers->round == seen; spins++)
            vxr_pause();
        pthread_mutex_lock(&workers->lock);
        while (workers->round == seen && !workers->closing)
            pthread_cond_wait(&workers->work_came, &workers->lock);
        seen = workers->round;
        const bool closing = workers->closing;
        vxr_batch *batch = workers->batch;
        const int worker = batch ? ++batch->joined : 0;
        workers->inside += batch != NULL;
        pthread_mutex_unlock(&workers->lock);
        if (closing)
            return NULL;
        if (!batch)
            continue;

        drain(batch, worker);
        pthread_mutex_lock(&workers->lock);
        if (--workers->inside == 0)
            pthread_cond_signal(&workers->all_left);
        pthread_mutex_unlock(&workers->lock);
    }
}

/* With fewer threads than asked the work is merely slower, so failure is no error. */
static void start(vxr_workers *workers, int count)
{
    if (workers->started >= count)
        return;
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    while (workers->started < count &&
           pthread_create(&workers->threads[workers->started], NULL, serve, workers) == 0)
        workers->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void vxr_job_parallel(const vxr_job *job, int count, vxr_task *task, void *data)
{
    vxr_workers *workers = &job->device->workers;
    vxr_batch batch = {task, data, count};
    if (count < 2 || job->info->threads < 2 || atomic_exchange(&workers->taken, true)) {
        drain(&batch, 0);
        return;
    }
    start(workers, VXR_MIN(job->info->threads, count) - 1);
    pthread_mutex_lock(&workers->lock);
    workers->batch = &batch;
    workers->round++;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_broadcast(&workers->work_came);

    drain(&batch, 0);

    for (int spins = 0; spins < SPINS_BEFORE_SLEEP && workers->inside; spins++)
        vxr_pause();
    pthread_mutex_lock(&workers->lock);
    workers->batch = NULL;
    while (workers->inside)
        pthread_cond_wait(&workers->all_left, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
    workers->taken = false;
}

void vxr_workers_init(vxr_workers *workers)
{
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->work_came, NULL);
    pthread_cond_init(&workers->all_left, NULL);
}

void vxr_workers_finish(vxr_workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->closing = true;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_broadcast(&workers->work_came);
    for (int i = 0; i < workers->started; i++)
        pthread_join(workers->threads[i], NULL);
    pthread_cond_destroy(&workers->all_left);
    pthread_cond_destroy(&workers->work_came);
    pthread_mutex_destroy(&workers->lock);
}
