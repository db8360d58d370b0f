/* The distance field. Squared distances are whole numbers and separate by axis, so three sweeps
 * that each take the least of (earlier value + offset^2) along one axis are exact. A sweep looks
 * outwards only until the offset alone is too far. */
#ifndef VXR_MAP_DISTANCE_ITEMS_H
#define VXR_MAP_DISTANCE_ITEMS_H

#include <voxrig/query.h>

#include "core/float_bits.h"
#include "core/simd.h"
#include "map/lookup.h"

enum {
    VXR_MAX_REGION_SIDE = 1 << 14,
    VXR_NO_OBSTACLE = 1 << 30, /* above any squared distance, with room for one more offset */
};

typedef struct vxr_distance_work {
    vxr_blocks blocks;
    vxr_region region;
    bool unknown_is_occupied;
    int32_t far; /* the squared distance at which to stop caring */
    float voxel, max_distance;

    int axis;
    const int32_t *from;
    int32_t *to;
    float *distances, *gradients;
} vxr_distance_work;

VXR_INLINE uint32_t vxr_region_stride(const vxr_region *region, int axis)
{
    return (uint32_t)(axis == 0   ? 1
                      : axis == 1 ? region->size[0]
                                  : region->size[0] * region->size[1]);
}

VXR_INLINE int vxr_region_side(const vxr_region *region, int axis)
{
    return axis == 0 ? region->size[0] : axis == 1 ? region->size[1] : region->size[2];
}

/* An item is up to eight voxels above each other, which mostly share a block. */
VXR_INLINE void vxr_distance_seed(const vxr_distance_work *work, size_t item)
{
    const vxr_region *region = &work->region;
    const uint32_t layer = vxr_region_stride(region, 2), flat = (uint32_t)item % layer;
    const int32_t x = region->first.x + (int32_t)(flat % (uint32_t)region->size[0]);
    const int32_t y = region->first.y + (int32_t)(flat / (uint32_t)region->size[0]);
    const int bottom = (int)((uint32_t)item / layer) * VXR_BLOCK_SIDE;
    vxr_cursor cursor = vxr_cursor_nowhere();
    for (int k = bottom; k < VXR_MIN(bottom + VXR_BLOCK_SIDE, region->size[2]); k++) {
        const int16_t log_odds = vxr_cursor_read(&cursor, &work->blocks, x, y, region->first.z + k);
        const bool obstacle =
            log_odds >= 0 || (work->unknown_is_occupied && log_odds == VXR_UNKNOWN);
        work->to[(uint32_t)k * layer + flat] = obstacle ? 0 : work->far;
    }
}

/* The GPU's sweep. An index that is clamped to the region only offers a worse value than its own
 * offset does. */
VXR_INLINE void vxr_distance_sweep(const vxr_distance_work *work, size_t i)
{
    const int side = vxr_region_side(&work->region, work->axis);
    const int stride = (int)vxr_region_stride(&work->region, work->axis);
    const int before = (int)((uint32_t)i / (uint32_t)stride % (uint32_t)side),
              after = side - 1 - before;
    const int32_t *here = work->from + i;
    int32_t best = *here;
    for (int first = 1; first * first < best && first <= VXR_MAX(before, after); first += 4) {
        for (int k = first; k < first + 4; k++) {
            const int32_t a = here[-VXR_MIN(k, before) * stride],
                          b = here[VXR_MIN(k, after) * stride];
            const int32_t offer = VXR_MIN(a, b) + k * k;
            best = VXR_MIN(best, offer);
        }
    }
    work->to[i] = best;
}

VXR_INLINE void vxr_distance_finish(const vxr_distance_work *work, size_t i)
{
    const int32_t squared = work->from[i];
    const float distance = sqrtf((float)squared) * work->voxel;
    work->distances[i] =
        squared < work->far && distance < work->max_distance ? distance : work->max_distance;
}

VXR_INLINE void vxr_distance_gradient(const vxr_distance_work *work, size_t i)
{
    const float *here = work->distances + i;
    for (int axis = 0; axis < 3; axis++) {
        const int side = vxr_region_side(&work->region, axis);
        const int stride = (int)vxr_region_stride(&work->region, axis);
        const int at = (int)((uint32_t)i / (uint32_t)stride % (uint32_t)side);
        const int back = at > 0, ahead = at < side - 1;
        const float high = here[ahead * stride], low = here[-back * stride];
        work->gradients[3 * i + (size_t)axis] =
            high == low ? 0 : (high - low) / ((float)(back + ahead) * work->voxel);
    }
}

/* The CPU's sweep: a whole row along x at once, in vectors. */
typedef void vxr_sweep_row_fn(const vxr_distance_work *work, size_t row);
VXR_SIMD_DECLARE(vxr_sweep_row_fn, vxr_distance_sweep_row);

#endif
