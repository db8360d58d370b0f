/* The map as kernels see it: blocks numbered in order of arrival, in pages that never move, and an
 * open-addressed index from a block's place to its number. */
#ifndef VXR_MAP_BLOCKS_H
#define VXR_MAP_BLOCKS_H

#include "base/common.h"
#include "base/snapshot.h"

enum {
    VXR_PAGE_BLOCKS = 256
};

#define VXR_NO_BLOCK UINT32_MAX

typedef struct __attribute__((aligned(16))) vxr_place {
    int32_t x, y, z;
    uint32_t revision; /* of the map, when the block was last touched */
} vxr_place;

typedef struct vxr_blocks {
    uint32_t *count;
    vxr_place *places;
    int16_t **pages;
    uint32_t *index; /* a block's number plus 1, or 0; at most half full */
    uint32_t index_mask, capacity;
} vxr_blocks;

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

VXR_INLINE int16_t *vxr_block_voxels(const vxr_blocks *blocks, uint32_t number)
{
    return blocks->pages[number / VXR_PAGE_BLOCKS] + number % VXR_PAGE_BLOCKS * VXR_BLOCK_VOXELS;
}

/* Other blocks may be added meanwhile. */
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

/* Enters a block that has its place but is not in the index. On the CPU, one thread at a time. */
VXR_INLINE void vxr_block_enter(const vxr_blocks *blocks, uint32_t number)
{
    uint32_t at = vxr_place_hash(blocks->places[number]);
#ifdef __CUDA_ARCH__
    while (atomicCAS(&blocks->index[at & blocks->index_mask], 0, number + 1))
        at++;
#else
    while (blocks->index[at & blocks->index_mask])
        at++;
    blocks->index[at & blocks->index_mask] = number + 1;
#endif
}

/* The caller has made room, and must write every voxel of the new block. */
VXR_INLINE uint32_t vxr_block_add(const vxr_blocks *blocks, vxr_place place)
{
#ifdef __CUDA_ARCH__
    const uint32_t number = atomicAdd(blocks->count, 1);
    blocks->places[number] = place;
    __threadfence();
#else
    const uint32_t number = (*blocks->count)++;
    blocks->places[number] = place;
#endif
    vxr_block_enter(blocks, number);
    return number;
}

#endif
