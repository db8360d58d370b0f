/* Boxes of voxels, for kernels on either device. */
#ifndef VXR_GRID_VOXEL_BOX_H
#define VXR_GRID_VOXEL_BOX_H

#include <math.h>

#include <voxrig/map.h>

#include "grid/blocks.h"

/* Beyond the map's reach, or NaN, gives an index just outside it. */
VXR_INLINE int32_t vxr_index_of(double metres, double voxel)
{
    const double beyond = VXR_MAX_VOXEL_INDEX + 2 * VXR_BLOCK_SIDE;
    return (int32_t)fmax(fmin(floor(metres / voxel), beyond), -beyond);
}

/* Voxels from `low` to `high`, both included. */
typedef struct vxr_voxel_box {
    int32_t low[3], high[3];
} vxr_voxel_box;

VXR_INLINE vxr_voxel_box vxr_voxels_in(const vxr_box *box, double voxel)
{
    vxr_voxel_box voxels;
    for (int axis = 0; axis < 3; axis++) {
        voxels.low[axis] = vxr_index_of(box->low[axis], voxel);
        voxels.high[axis] = vxr_index_of(box->high[axis], voxel);
    }
    return voxels;
}

/* The part of a box in one block, counted from the block's corner. */
VXR_INLINE vxr_voxel_box vxr_box_in_block(const vxr_voxel_box *box, vxr_place place)
{
    const int32_t at[3] = {place.x, place.y, place.z};
    vxr_voxel_box part;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t corner = (int64_t)at[axis] * VXR_BLOCK_SIDE;
        part.low[axis] = (int32_t)VXR_CLAMP(box->low[axis] - corner, 0, VXR_BLOCK_SIDE);
        part.high[axis] = (int32_t)VXR_CLAMP(box->high[axis] - corner, -1, VXR_BLOCK_SIDE - 1);
    }
    return part;
}

/* How many voxels, or 0 if `high` is below `low`. */
VXR_INLINE uint64_t vxr_box_side(const vxr_voxel_box *box, int axis)
{
    return (uint64_t)VXR_MAX((int64_t)box->high[axis] - box->low[axis] + 1, 0);
}

/* Stops at UINT64_MAX. */
VXR_INLINE uint64_t vxr_box_volume(const vxr_voxel_box *box)
{
    const uint64_t area = vxr_box_side(box, 0) * vxr_box_side(box, 1),
                   height = vxr_box_side(box, 2);
    return height && area > UINT64_MAX / height ? UINT64_MAX : area * height;
}

#endif
