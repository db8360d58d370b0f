#ifndef VXR_SURFACE_PLAN_H
#define VXR_SURFACE_PLAN_H

#include "layers/surface/frame.h"

/* Sets all of a frame but its memory. */
void vxr_surface_plan(vxr_surface_frame *plan, const vxr_map_frame *frame, double voxel);

/* Gives a planned frame its memory from `base` on, and returns how many bytes that takes. With a
 * NULL `base` it only measures. */
size_t vxr_surface_lay_out(vxr_surface_frame *plan, char *base);

/* Queues the filling of the parts that kernels expect to find empty. */
vxr_status vxr_surface_clear(vxr_job *job, const vxr_surface_frame *plan);

#endif
