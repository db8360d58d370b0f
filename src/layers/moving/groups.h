/* From the moving voxels of the latest frames to groups with velocities, on the host. */
#ifndef VXR_LAYERS_MOVING_GROUPS_H
#define VXR_LAYERS_MOVING_GROUPS_H

#include <voxrig/map_moving.h>

#include "layers/moving/frame.h"

VXR_BEGIN_C

#define VXR_HISTORY_SECONDS 0.6

typedef struct vxr_past_frame {
    double age; /* seconds before the latest */
    size_t first, count;
} vxr_past_frame;

typedef struct vxr_moving_history {
    double voxel;
    int frame_count;
    vxr_past_frame frames[VXR_LOGGED_FRAMES]; /* the latest first */
    vxr_voxel *voxels;                        /* for vxr_free */
} vxr_moving_history;

vxr_status vxr_group_history(const vxr_moving_history *history, vxr_moving_groups **groups);

VXR_END_C

#endif
