/* How a column of voxels becomes a cell of a 2D costmap, for host code and kernels alike. */
#ifndef VXR_BASE_COSTMAP_COLUMN_H
#define VXR_BASE_COSTMAP_COLUMN_H

#include <math.h>

#include <voxrig/snapshot.h>
#include <voxrig/up.h>

/* One of the map's axes (0 is x), forwards or backwards. */
typedef struct vxr_axis {
    int index;
    bool reversed;
} vxr_axis;

/* The costmap's x and y, and height: a right-handed frame, so that no plan comes out mirrored. */
typedef struct vxr_plan_axes {
    vxr_axis x, y, up;
} vxr_plan_axes;

/* `up` is not VXR_UP_AUTO. */
VXR_INLINE vxr_plan_axes vxr_plan_axes_for(vxr_up up)
{
    const int index = (up - VXR_UP_X) % 3;
    const bool reversed = up >= VXR_UP_MINUS_X;
    const vxr_plan_axes axes = {
        {index == 0 ? 1 : 0, false},
        {index == 2 ? 1 : 2, reversed != (index == 1)},
        {index, reversed},
    };
    return axes;
}

/* Turns a voxel index on the map's axis into one along `axis`, and back again. */
VXR_INLINE int32_t vxr_along(vxr_axis axis, int32_t index)
{
    return axis.reversed ? -1 - index : index;
}

/* Layers of voxels, counted along the up axis; both ends are included. */
typedef struct vxr_band {
    int32_t first, last;
} vxr_band;

VXR_INLINE int32_t vxr_layer_in_range(double layer)
{
    return (int32_t)fmax(fmin(layer, (double)VXR_MAX_VOXEL_INDEX), -(double)VXR_MAX_VOXEL_INDEX);
}

/* The layers whose centres lie between two heights, or if none does, the one that holds them. */
VXR_INLINE vxr_band vxr_band_between(double low, double high, double voxel)
{
    vxr_band band = {vxr_layer_in_range(ceil(low / voxel - 0.5)),
                     vxr_layer_in_range(floor(high / voxel - 0.5))};
    if (band.first > band.last)
        band.first = band.last = vxr_layer_in_range(floor((low + high) / 2 / voxel));
    return band;
}

/* The pixels of nav2's map_saver. Of a column's voxels in the band, any occupied one makes it
 * occupied, and else any free one makes it free. */
enum {
    VXR_CELL_OCCUPIED = 0,
    VXR_CELL_UNKNOWN = 205,
    VXR_CELL_FREE = 254,
};

/* Start from VXR_CELL_UNKNOWN, and add the voxels in any order. */
VXR_INLINE uint8_t vxr_cell_add(uint8_t cell, int16_t log_odds)
{
    if (log_odds >= 0)
        return VXR_CELL_OCCUPIED;
    return cell == VXR_CELL_UNKNOWN && log_odds != VXR_UNKNOWN ? (uint8_t)VXR_CELL_FREE : cell;
}

#endif
