/* One kind of a device's memory, in two tiers. A release puts the storage, unfinished uses and all,
 * in the cache of the thread that allocated it, where the next request of that size finds it. Only
 * a miss takes the pool's lock, moves idle storage to the arena, or calls the driver. */
#ifndef VXR_CORE_POOL_H
#define VXR_CORE_POOL_H

#include <pthread.h>

#include "core/arena.h"

enum {
    VXR_POOL_ALIGNMENT = 256,
    VXR_CACHE_BUCKETS = 64,
};

typedef struct vxr_cache {
    vxr_spin lock;
    size_t cached, live; /* bytes */
    uint64_t allocations;
    vxr_storage *buckets[VXR_CACHE_BUCKETS];
    char apart[VXR_CACHE_LINE];
} vxr_cache;

typedef struct vxr_pool {
    vxr_device *device;
    vxr_memory memory;
    size_t cap;
    char apart[VXR_CACHE_LINE];
    vxr_cache caches[VXR_SHARDS];

    pthread_mutex_t lock; /* for what follows */
    vxr_arena arena;
    size_t reserved, peak_reserved, peak_used;
    uint64_t driver_allocations;
} vxr_pool;

/* `rows` rows of `row_bytes`, `pitch` apart; a buffer is one row. Only checked mode aligns to less
 * than VXR_POOL_ALIGNMENT, to bring the end close to its guard page. */
typedef struct vxr_layout {
    size_t row_bytes, pitch, rows, alignment;
} vxr_layout;

void vxr_pool_init(vxr_pool *pool, vxr_device *device, vxr_memory memory, size_t cap);
void vxr_pool_finish(vxr_pool *pool);

/* The storage comes with one reference, and perhaps with its last owner's unfinished uses. */
vxr_status vxr_pool_take(vxr_storage **storage, vxr_device *device, vxr_memory memory,
                         const vxr_layout *layout, const vxr_origin *origin);
vxr_status vxr_pool_give_back(vxr_storage *storage, const char *site);

/* Copies what is known of the storage that holds `pointer`, if there is one. */
typedef struct vxr_finding {
    const char *data;
    vxr_memory memory;
    vxr_origin origin;
} vxr_finding;

bool vxr_pool_find(vxr_device *device, const void *pointer, vxr_finding *finding);

#endif
