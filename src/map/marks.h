/* What one frame does to the map, gathered before the map is touched, so that each voxel changes
 * once and a frame that does not fit changes nothing. All zero between frames.
 *
 * A slot holds one block's marks. Usually the slots are simply the box around the frame's rays, and
 * marking is a store with no look-up. Where that box is too large they are a hash table. */
#ifndef VXR_MAP_MARKS_H
#define VXR_MAP_MARKS_H

#include "map/blocks.h"

enum {
    VXR_MAX_BOX_SLOTS = 1 << 17,
    VXR_HIT_WORDS = VXR_BLOCK_VOXELS / 32,
    VXR_SLOT_BYTES = VXR_BLOCK_VOXELS + (VXR_HIT_WORDS + 1) * 4,
    VXR_MAX_PROBES = 64,
};

#define VXR_NO_SLOT UINT32_MAX

typedef struct vxr_marks {
    uint8_t *misses; /* a byte a voxel, so that no store need be atomic */
    uint32_t *hits;  /* a bit a voxel */
    uint32_t *keys;  /* not 0 for a slot with marks; in a hash table, its block */
    uint32_t *overflowed;
    uint32_t slots;
    bool hashed;
    int32_t corner[3]; /* the block that the marks' voxel (0, 0, 0) lies in */
    int32_t sides[3];  /* of the box, in blocks; at most 1024 */
} vxr_marks;

VXR_INLINE uint32_t vxr_box_slot(const vxr_marks *marks, int32_t x, int32_t y, int32_t z)
{
    return (uint32_t)((x >> 3) + marks->sides[0] * ((y >> 3) + marks->sides[1] * (z >> 3)));
}

VXR_INLINE uint32_t vxr_slot_key(int32_t x, int32_t y, int32_t z)
{
    return (uint32_t)(1 << 30 | x >> 3 | y >> 3 << 10 | z >> 3 << 20);
}

VXR_INLINE uint32_t vxr_claim_key(uint32_t *place, uint32_t key)
{
#ifdef __CUDA_ARCH__
    const uint32_t seen = *(volatile uint32_t *)place;
    return seen ? seen : atomicCAS(place, 0, key);
#else
    uint32_t seen = __atomic_load_n(place, __ATOMIC_RELAXED);
    if (!seen)
        __atomic_compare_exchange_n(place, &seen, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return seen;
#endif
}

/* Finds or takes a slot. If the table is too full it says so, and the frame is marked again. */
VXR_INLINE uint32_t vxr_hashed_slot(const vxr_marks *marks, uint32_t key)
{
    const uint32_t first = vxr_mix(key);
    for (uint32_t probe = 0; probe < VXR_MAX_PROBES; probe++) {
        const uint32_t slot = (first + probe) & (marks->slots - 1);
        const uint32_t seen = vxr_claim_key(&marks->keys[slot], key);
        if (seen == 0 || seen == key)
            return slot;
    }
    vxr_claim_key(marks->overflowed, 1);
    return VXR_NO_SLOT;
}

/* True for the first to mark this end, which then casts its ray. `alone`: no other thread marks. */
VXR_INLINE bool vxr_mark_hit(const vxr_marks *marks, const int32_t start[3], const int32_t end[3],
                             bool alone)
{
    const int32_t x = start[0] + end[0], y = start[1] + end[1], z = start[2] + end[2];
    const uint32_t slot = marks->hashed ? vxr_hashed_slot(marks, vxr_slot_key(x, y, z))
                                        : vxr_box_slot(marks, x, y, z);
    if (slot == VXR_NO_SLOT)
        return false;
    const int cell = vxr_cell_of(x, y, z);
    uint32_t *word = &marks->hits[(size_t)slot * VXR_HIT_WORDS + (size_t)(cell / 32)];
    const uint32_t bit = 1u << cell % 32;
#ifdef __CUDA_ARCH__
    if (!marks->hashed)
        marks->keys[slot] = 1;
    return !(atomicOr(word, bit) & bit);
#else
    if (!__atomic_load_n(&marks->keys[slot], __ATOMIC_RELAXED))
        __atomic_store_n(&marks->keys[slot], 1, __ATOMIC_RELAXED);
    if (__atomic_load_n(word, __ATOMIC_RELAXED) & bit)
        return false;
    if (!alone)
        return !(__atomic_fetch_or(word, bit, __ATOMIC_RELAXED) & bit);
    *word |= bit; /* a locked one would wait for the last ray's stores */
    return true;
#endif
}

VXR_INLINE vxr_place vxr_slot_place(const vxr_marks *marks, uint32_t slot, uint32_t key)
{
    const uint32_t width = (uint32_t)marks->sides[0], height = (uint32_t)marks->sides[1];
    const uint32_t x = marks->hashed ? key & 1023 : slot % width;
    const uint32_t y = marks->hashed ? key >> 10 & 1023 : slot / width % height;
    const uint32_t z = marks->hashed ? key >> 20 & 1023 : slot / width / height;
    const vxr_place place = {marks->corner[0] + (int32_t)x, marks->corner[1] + (int32_t)y,
                             marks->corner[2] + (int32_t)z, 0};
    return place;
}

/* The slot of a block in a box, or VXR_NO_SLOT. */
VXR_INLINE uint32_t vxr_place_slot(const vxr_marks *box, vxr_place place)
{
    const uint32_t width = (uint32_t)box->sides[0], height = (uint32_t)box->sides[1];
    const uint32_t x = (uint32_t)(place.x - box->corner[0]),
                   y = (uint32_t)(place.y - box->corner[1]);
    const uint32_t z = (uint32_t)(place.z - box->corner[2]);
    const bool inside = x < width && y < height && z < (uint32_t)box->sides[2];
    return inside ? x + width * (y + height * z) : VXR_NO_SLOT;
}

/* A hit wins over a miss. */
VXR_INLINE int16_t vxr_updated(int16_t log_odds, bool hit, bool miss, vxr_map_rule rule)
{
    const int sum = (log_odds == VXR_UNKNOWN ? 0 : log_odds) + (hit ? rule.hit : rule.miss);
    const int low = VXR_MAX(sum, rule.lowest), clamped = VXR_MIN(low, rule.highest);
    return (int16_t)((hit | miss) ? clamped : log_odds);
}

#endif
