/* The grid as kernels see it. One index gives each block a number, which it keeps for as long as it
 * exists. Each layer has a page of voxels in some of the blocks, and pages never move. A block
 * exists while any layer has a page in it; after that, its number and pages are used again. */
#ifndef VXR_GRID_BLOCKS_H
#define VXR_GRID_BLOCKS_H

#include "base/snapshot.h"
#include "core/pass.h"

enum {
    VXR_MAX_LAYERS = 5
};

#define VXR_NO_BLOCK UINT32_MAX

/* Where a block lies: its first voxel's index, divided by 8. */
typedef struct __attribute__((aligned(16))) vxr_place {
    int32_t x, y, z;
    uint32_t exists; /* only in vxr_blocks.places, where a free number has 0 */
} vxr_place;

typedef struct vxr_blocks {
    uint32_t *count;
    uint32_t *numbers; /* the free ones are from *count on */
    vxr_place *places; /* by number */
    uint32_t *index;   /* open-addressed: a block's number plus 1, or 0; at most half full */
    uint32_t index_mask, capacity;
    uint32_t peak; /* the most blocks that there were before any forgetting */
} vxr_blocks;

typedef struct vxr_page_table {
    uint32_t *count;
    void **spare;         /* the free pages are from *count on */
    void **of_block;      /* by number; NULL where the layer has no page */
    uint32_t *changed_at; /* by number: the revision that last changed the page's contents */
} vxr_page_table;

/* All that a kernel needs to read or change one layer. It is out of date once the grid grows. */
typedef struct vxr_layer_view {
    vxr_blocks blocks;
    vxr_page_table pages;
} vxr_layer_view;

/* Every block's number is below this. */
VXR_INLINE uint32_t vxr_numbers_end(const vxr_blocks *blocks)
{
    return VXR_MAX(*blocks->count, blocks->peak);
}

VXR_INLINE uint32_t vxr_mix(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x9E3779B1u;
    bits = (bits ^ bits >> 15) * 0x85EBCA77u;
    return bits ^ bits >> 16;
}

VXR_INLINE uint32_t vxr_place_hash(vxr_place place)
{
    return vxr_mix((uint32_t)place.x * 73856093u + (uint32_t)place.y * 19349663u +
                   (uint32_t)place.z * 83492791u);
}

VXR_INLINE bool vxr_same_place(vxr_place a, vxr_place b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* On a GPU, other blocks may be added meanwhile. */
VXR_INLINE uint32_t vxr_block_find(const vxr_blocks *blocks, vxr_place place)
{
    for (uint32_t at = vxr_place_hash(place);; at++) {
        const uint32_t number = blocks->index[at & blocks->index_mask] - 1;
        if (number == VXR_NO_BLOCK)
            return number;
#ifdef __CUDA_ARCH__
        const int4 there = __ldcg((const int4 *)&blocks->places[number]); /* L1 may be stale */
#else
        const vxr_place there = blocks->places[number];
#endif
        if (there.x == place.x && there.y == place.y && there.z == place.z)
            return number;
    }
}

/* NULL if the layer has no page there, or the number is VXR_NO_BLOCK. */
VXR_INLINE void *vxr_page_of(const vxr_page_table *pages, uint32_t number)
{
    return number == VXR_NO_BLOCK ? NULL : pages->of_block[number];
}

VXR_INLINE void *vxr_page_at(const vxr_layer_view *layer, vxr_place place)
{
    return vxr_page_of(&layer->pages, vxr_block_find(&layer->blocks, place));
}

/* Finds the pages of voxels. It remembers the last, since neighbours usually share it. */
typedef struct vxr_cursor {
    vxr_place place;
    const void *page;
} vxr_cursor;

VXR_INLINE vxr_cursor vxr_cursor_nowhere(void)
{
    const vxr_cursor cursor = {{INT32_MAX, 0, 0, 0}, NULL};
    return cursor;
}

VXR_INLINE const void *vxr_cursor_page(vxr_cursor *cursor, const vxr_layer_view *layer, int32_t x,
                                       int32_t y, int32_t z)
{
    const vxr_place place = {x >> 3, y >> 3, z >> 3, 0};
    if (!vxr_same_place(place, cursor->place)) {
        cursor->place = place;
        cursor->page = vxr_page_at(layer, place);
    }
    return cursor->page;
}

/* Enters a block that has its place but is not in the index. */
VXR_INLINE void vxr_block_enter(const vxr_blocks *blocks, uint32_t number)
{
    uint32_t at = vxr_place_hash(blocks->places[number]);
    while (vxr_take_if_zero(&blocks->index[at & blocks->index_mask], number + 1))
        at++;
}

/* Gives the layer a page at a place where it has none, and makes the block if *number is
 * VXR_NO_BLOCK. The caller has made room, and must write the whole page. */
VXR_INLINE void *vxr_page_add(const vxr_layer_view *layer, vxr_place place, uint32_t *number)
{
    const vxr_blocks *blocks = &layer->blocks;
    void *page = layer->pages.spare[vxr_fetch_add(layer->pages.count, 1)];
    if (*number == VXR_NO_BLOCK) {
        *number = blocks->numbers[vxr_fetch_add(blocks->count, 1)];
        place.exists = 1;
        blocks->places[*number] = place;
#ifdef __CUDA_ARCH__
        __threadfence();
#endif
        vxr_block_enter(blocks, *number);
    }
    return layer->pages.of_block[*number] = page;
}

#endif
