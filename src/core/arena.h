/* Driver allocations (chunks) cut into ranges: best fit, and merged again when freed. It holds only
 * memory that no work uses. The pool's lock guards it. */
#ifndef VXR_CORE_ARENA_H
#define VXR_CORE_ARENA_H

#include "core/storage.h"

typedef struct vxr_arena {
    vxr_storage *free_ranges;
    vxr_storage **chunks; /* the lowest range of each */
    size_t chunk_count, chunk_capacity;
    size_t used;
} vxr_arena;

/* Sets *out to NULL if nothing fits. */
vxr_status vxr_arena_take(vxr_arena *arena, size_t size, vxr_storage **out);
void vxr_arena_give_back(vxr_arena *arena, vxr_storage *range);

vxr_status vxr_arena_grow(vxr_arena *arena, vxr_device *device, vxr_memory memory, size_t size);

/* Frees the chunks that are wholly unused, and returns their bytes. */
size_t vxr_arena_trim(vxr_arena *arena);

const vxr_storage *vxr_arena_find(const vxr_arena *arena, const void *pointer);

#endif
