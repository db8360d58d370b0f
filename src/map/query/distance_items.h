/* The distance field. Squared distances are whole numbers and separate by axis, so three spreads
 * that each take the least of (earlier value + offset^2) along one axis are exact. A spread looks
 * outwards only until the offset alone is too far. */
#ifndef VXR_MAP_QUERY_DISTANCE_ITEMS_H
#define VXR_MAP_QUERY_DISTANCE_ITEMS_H

#include <math.h>

#include <voxrig/query.h>

#include "base/float_bits.h"
#include "base/simd.h"
#include "core/job.h"
#include "map/query/obstacles.h"

enum {
    VXR_MAX_REGION_SIDE = 1 << 14,
    VXR_NO_OBSTACLE = 1 << 30, /* above any squared distance, with room for one more offset */
};

typedef struct vxr_distance_work {
    vxr_obstacles obstacles;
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
    const uint32_t slice = vxr_region_stride(region, 2), flat = (uint32_t)item % slice;
    const int32_t x = region->first.x + (int32_t)(flat % (uint32_t)region->size[0]);
    const int32_t y = region->first.y + (int32_t)(flat / (uint32_t)region->size[0]);
    const int bottom = (int)((uint32_t)item / slice) * VXR_BLOCK_SIDE;
    vxr_obstacle_cursor cursor = vxr_obstacle_cursor_nowhere();
    for (int k = bottom; k < VXR_MIN(bottom + VXR_BLOCK_SIDE, region->size[2]); k++) {
        const int16_t log_odds =
            vxr_obstacle_at(&cursor, &work->obstacles, x, y, region->first.z + k);
        const bool obstacle =
            log_odds >= 0 || (work->unknown_is_occupied && log_odds == VXR_UNKNOWN);
        work->to[(uint32_t)k * slice + flat] = obstacle ? 0 : work->far;
    }
}

VXR_INLINE float vxr_distance_of(const vxr_distance_work *work, int32_t squared)
{
    const float distance = sqrtf((float)squared) * work->voxel;
    return squared < work->far && distance < work->max_distance ? distance : work->max_distance;
}

VXR_INLINE void vxr_distance_finish(const vxr_distance_work *work, size_t i)
{
    work->distances[i] = vxr_distance_of(work, work->from[i]);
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

VXR_BEGIN_C

/* The GPU's spread. The one along x, which is the last, gives the distances themselves. */
void vxr_distance_spread_cuda(const vxr_job *job, const vxr_distance_work *work);

/* The CPU's spread: a whole row along x at once, in vectors. */
typedef void vxr_spread_row_fn(const vxr_distance_work *work, size_t row);
VXR_SIMD_DECLARE(vxr_spread_row_fn, vxr_distance_spread_row);

VXR_END_C

#endif
