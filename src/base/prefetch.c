#include "base/prefetch.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>

enum {
    MAX_THREADS = 64,
    BYTES_AHEAD = 128 << 20,
    ITEMS_A_WORKER = 6, /* with every core busy, the caller may wait some milliseconds for one */
};

typedef struct ring_slot {
    size_t bytes;
    bool done;
    vxr_status status;
    char message[1024];
} ring_slot;

struct vxr_prefetch {
    vxr_prefetch_job job;
    size_t capacity;
    ring_slot *slots;
    char *items;
    size_t bytes; /* of the items that are planned and not yet given */
    bool ended;

    /* Counts of items, each at most the next. They and slot.done change under the lock. */
    size_t given, started, planned;
    bool stopping;
    pthread_mutex_t lock;
    pthread_cond_t work_waits, work_done;

    int worker_count;
    pthread_t workers[MAX_THREADS];
};

static ring_slot *slot_at(const vxr_prefetch *ahead, size_t count)
{
    return &ahead->slots[count % ahead->capacity];
}

static void *item_at(const vxr_prefetch *ahead, size_t count)
{
    return ahead->items + count % ahead->capacity * ahead->job.item_size;
}

/* Error messages are per thread, so a worker's is copied into the item. */
static void keep_outcome(ring_slot *slot, vxr_status status)
{
    slot->status = status;
    if (status != VXR_OK)
        snprintf(slot->message, sizeof slot->message, "%s", vxr_message());
}

/* Called with the lock, which it lets go of meanwhile. */
static void work_on_next(vxr_prefetch *ahead)
{
    const size_t count = ahead->started++;
    ring_slot *slot = slot_at(ahead, count);
    pthread_mutex_unlock(&ahead->lock);
    if (slot->status == VXR_OK)
        keep_outcome(slot, ahead->job.work(ahead->job.data, item_at(ahead, count)));
    pthread_mutex_lock(&ahead->lock);
    slot->done = true;
    if (count == ahead->given)
        pthread_cond_signal(&ahead->work_done);
}

static void *run_worker(void *data)
{
    vxr_prefetch *ahead = data;
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->stopping) {
        if (ahead->started < ahead->planned)
            work_on_next(ahead);
        else
            pthread_cond_wait(&ahead->work_waits, &ahead->lock);
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

/* Makes do with the threads that the system grants. Signals stay with the program's own. */
static void start_workers(vxr_prefetch *ahead, int wanted)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    while (ahead->worker_count < wanted &&
           pthread_create(&ahead->workers[ahead->worker_count], NULL, run_worker, ahead) == 0)
        ahead->worker_count++;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static int count_workers(int threads)
{
    return threads > 1 ? VXR_MIN(threads, MAX_THREADS) : 0;
}

size_t vxr_prefetch_depth(int threads, size_t bytes)
{
    return VXR_MIN(ITEMS_A_WORKER * (size_t)count_workers(threads), BYTES_AHEAD / bytes) + 1;
}

vxr_status vxr_prefetch_create(vxr_prefetch **ahead, const vxr_prefetch_job *job)
{
    vxr_prefetch *made = vxr_alloc(1, sizeof *made, "a read-ahead queue");
    if (!made)
        return VXR_ERROR_MEMORY;
    const int workers = count_workers(job->threads);
    *made = (vxr_prefetch){.job = *job,
                           .capacity = vxr_prefetch_depth(job->threads, 1),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .work_waits = PTHREAD_COND_INITIALIZER,
                           .work_done = PTHREAD_COND_INITIALIZER};
    made->slots = vxr_alloc(made->capacity, sizeof *made->slots, "a read-ahead queue");
    made->items = vxr_alloc(made->capacity, job->item_size, "a read-ahead queue");
    if (!made->slots || !made->items) {
        vxr_prefetch_destroy(&made);
        return VXR_ERROR_MEMORY;
    }
    start_workers(made, workers);
    *ahead = made;
    return VXR_OK;
}

void vxr_prefetch_destroy(vxr_prefetch **ahead)
{
    vxr_prefetch *old = *ahead;
    if (!old)
        return;
    pthread_mutex_lock(&old->lock);
    old->stopping = true;
    pthread_cond_broadcast(&old->work_waits);
    pthread_mutex_unlock(&old->lock);
    for (int i = 0; i < old->worker_count; i++)
        pthread_join(old->workers[i], NULL);

    for (size_t i = 0; old->items && old->job.release && i < old->capacity; i++)
        old->job.release(item_at(old, i));
    pthread_cond_destroy(&old->work_done);
    pthread_cond_destroy(&old->work_waits);
    pthread_mutex_destroy(&old->lock);
    vxr_free(old->items);
    vxr_free(old->slots);
    vxr_free(old);
    *ahead = NULL;
}

/* An item of more than its share of the budget must not keep its memory while it is idle. */
static void recycle_last_given(vxr_prefetch *ahead)
{
    if (ahead->given == 0)
        return;
    ring_slot *slot = slot_at(ahead, ahead->given - 1);
    if (ahead->job.release && slot->bytes > BYTES_AHEAD / ahead->capacity)
        ahead->job.release(item_at(ahead, ahead->given - 1));
    slot->bytes = 0;
}

static void plan_ahead(vxr_prefetch *ahead)
{
    while (!ahead->ended && ahead->planned - ahead->given < ahead->capacity &&
           ahead->bytes < BYTES_AHEAD) {
        ring_slot *slot = slot_at(ahead, ahead->planned);
        slot->bytes = 0;
        slot->done = false;
        keep_outcome(
            slot, ahead->job.plan(ahead->job.data, item_at(ahead, ahead->planned), &slot->bytes));
        ahead->ended = slot->status != VXR_OK || slot->bytes == 0;
        if (slot->status == VXR_OK && slot->bytes == 0)
            return;
        ahead->bytes += slot->bytes;
        pthread_mutex_lock(&ahead->lock);
        ahead->planned++;
        pthread_cond_signal(&ahead->work_waits);
        pthread_mutex_unlock(&ahead->lock);
    }
}

vxr_status vxr_prefetch_next(vxr_prefetch *ahead, void **item)
{
    *item = NULL;
    recycle_last_given(ahead);
    plan_ahead(ahead);
    if (ahead->given == ahead->planned)
        return VXR_OK;

    const ring_slot *slot = slot_at(ahead, ahead->given);
    *item = item_at(ahead, ahead->given);
    pthread_mutex_lock(&ahead->lock);
    if (ahead->worker_count == 0)
        work_on_next(ahead);
    while (!slot->done)
        pthread_cond_wait(&ahead->work_done, &ahead->lock);
    ahead->given++;
    pthread_mutex_unlock(&ahead->lock);

    ahead->bytes -= slot->bytes;
    return slot->status == VXR_OK ? VXR_OK : vxr_fail(slot->status, "%s", slot->message);
}
