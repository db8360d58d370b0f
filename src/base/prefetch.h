/* Work done ahead on threads, and handed back in order. The items form a ring, so memory is bounded
 * and whatever an item has allocated serves again. For one calling thread at a time. */
#ifndef VXR_BASE_PREFETCH_H
#define VXR_BASE_PREFETCH_H

#include "base/common.h"

typedef struct vxr_prefetch_job {
    void *data;
    size_t item_size; /* items start as zeros */
    int threads;      /* with 1, the caller does the work when it asks for an item */

    /* On the caller's thread, in order: says what an item is to be, and about how many bytes it
     * will take, or leaves *bytes 0 at the end. A failure is the last item. */
    vxr_status (*plan)(void *data, void *item, size_t *bytes);
    /* On any thread. */
    vxr_status (*work)(void *data, void *item);
    /* Frees what an item holds, and leaves it fit to be planned again. May be NULL. */
    void (*release)(void *item);
} vxr_prefetch_job;

typedef struct vxr_prefetch vxr_prefetch;

vxr_status vxr_prefetch_create(vxr_prefetch **ahead, const vxr_prefetch_job *job);
void vxr_prefetch_destroy(vxr_prefetch **ahead);

/* The most items of so many bytes that are planned or in the caller's hands at once. */
size_t vxr_prefetch_depth(int threads, size_t bytes);

/* The next item, or NULL at the end; it lasts until the next call. An item that failed is given
 * too, with its status and message. */
vxr_status vxr_prefetch_next(vxr_prefetch *ahead, void **item);

#endif
