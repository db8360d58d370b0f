/* Checked mode's allocator. Each allocation is a mapping of its own that touches a guard page, with
 * canaries in its slack and its row padding. Released memory is poisoned and kept for a while. */
#ifndef VXR_CORE_CHECKED_H
#define VXR_CORE_CHECKED_H

#include "core/pool.h"

enum {
    VXR_POISON_NEW = 0xCD,
    VXR_POISON_RELEASED = 0xDD,
    VXR_CANARY = 0xFD,
    VXR_CHECKED_ROW_PADDING = 32, /* at least */
};

typedef struct vxr_guarded {
    vxr_storage *storage;
    vxr_mapping mapping;
    vxr_layout layout;
    atomic_bool lent; /* the caller has had its address, so a stale write is possible */
    bool released;
    struct vxr_guarded *older, *newer;
} vxr_guarded;

typedef struct vxr_checked {
    pthread_mutex_t lock;
    vxr_queue *queue; /* so that checking waits for nobody's work */
    bool has_queue;
    vxr_guarded *newest, *oldest; /* by the time of allocation, or else of release */
    size_t released_count, released_bytes;
    vxr_device *next; /* among the checked devices */
} vxr_checked;

vxr_status vxr_checked_init(vxr_device *device);
vxr_status vxr_checked_give_back(vxr_storage *storage);
bool vxr_checked_find(vxr_device *device, const void *pointer, vxr_finding *finding);

/* Reports a write to released memory, before the device goes. */
vxr_status vxr_checked_verify_before_closing(vxr_device *device);

static inline void vxr_checked_lend(vxr_storage *storage)
{
    if (storage->guarded)
        storage->guarded->lent = true;
}

/* The rest needs the device entered, and the memory's work done. Damage is reported once. */
vxr_status vxr_checked_take(vxr_storage **out, vxr_device *device, vxr_memory memory,
                            const vxr_layout *layout);
vxr_status vxr_checked_verify(vxr_storage *storage);
vxr_status vxr_checked_verify_released(vxr_device *device); /* the latest, and only their starts */
vxr_status vxr_checked_trim(vxr_device *device);
void vxr_checked_finish(vxr_device *device);

/* What checked mode prints, since no caller is left to tell (checked_reports.c): the leaks at exit,
 * and whose guard page a crash has touched. */
void vxr_checked_reports_begin(vxr_device *device);
void vxr_checked_reports_end(vxr_device *device);

#endif
