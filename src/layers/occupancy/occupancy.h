/* The occupancy layer: an int16_t of log-odds a voxel, in every block that a ray has touched. */
#ifndef VXR_LAYERS_OCCUPANCY_OCCUPANCY_H
#define VXR_LAYERS_OCCUPANCY_OCCUPANCY_H

#include "grid/layer.h"

VXR_BEGIN_C

extern const vxr_layer_kind vxr_occupancy_layer;

VXR_INLINE vxr_map_rule vxr_occupancy_rule(const vxr_layer *layer)
{
    return *(const vxr_map_rule *)layer->state;
}

VXR_INLINE int16_t vxr_log_odds_at(vxr_cursor *cursor, const vxr_layer_view *occupancy, int32_t x,
                                   int32_t y, int32_t z)
{
    const int16_t *voxels = (const int16_t *)vxr_cursor_page(cursor, occupancy, x, y, z);
    return voxels ? voxels[vxr_cell_of(x, y, z)] : (int16_t)VXR_UNKNOWN;
}

typedef struct vxr_voxel_counts {
    uint64_t occupied, known;
} vxr_voxel_counts;

/* Both block. The list is in no order, and the caller finishes it even after a failure. */
vxr_status vxr_occupancy_count(vxr_job *job, const vxr_layer *layer, vxr_voxel_counts *counts);
vxr_status vxr_occupancy_list(vxr_job *job, const vxr_layer *layer, vxr_voxels **occupied);

VXR_END_C

#endif
