/* The moving layer: obstacles that are not in the still map. docs/moving.md gives the rule. */
#ifndef VXR_LAYERS_MOVING_MOVING_H
#define VXR_LAYERS_MOVING_MOVING_H

#include <voxrig/map_moving.h>

#include "grid/layer.h"
#include "layers/moving/groups.h"
#include "layers/moving/page.h"

VXR_BEGIN_C

/* It comes before the surface, which takes the still readings that it leaves. */
extern const vxr_layer_kind vxr_moving_layer;

vxr_moving_view vxr_moving_view_of(const vxr_layer *layer);

/* Both block, and the caller finishes or destroys the result even after a failure. */
vxr_status vxr_moving_list(vxr_job *job, const vxr_layer *layer, vxr_voxels **voxels);
vxr_status vxr_moving_read_history(vxr_job *job, const vxr_layer *layer,
                                   vxr_moving_history *history);

VXR_END_C

#endif
