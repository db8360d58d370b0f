/* The surface layer: a vxr_surface_voxels in each block near a reading. */
#ifndef VXR_LAYERS_SURFACE_SURFACE_H
#define VXR_LAYERS_SURFACE_SURFACE_H

#include <voxrig/map_surface.h>

#include "grid/layer.h"

VXR_BEGIN_C

extern const vxr_layer_kind vxr_surface_layer;

/* vxr_map_render_surface, in a job that has claimed the map. */
vxr_status vxr_surface_render_images(vxr_job *job, const vxr_layer *layer, const vxr_camera *camera,
                                     const vxr_pose *pose, const vxr_surface_images *images);

VXR_END_C

#endif
