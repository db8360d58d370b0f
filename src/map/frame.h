/* One frame on its way into the map, and the kernels that take it there. */
#ifndef VXR_MAP_FRAME_H
#define VXR_MAP_FRAME_H

#include <voxrig/map.h>

#include "base/simd.h"
#include "map/marks.h"
#include "map/ray.h"
#include "sensor/depth.h"

VXR_BEGIN_C

enum {
    VXR_MAX_BATCH = 8 /* frames in one launch, whose arguments must fit 4 KiB */
};

typedef struct vxr_map_frame {
    vxr_depth_frame image; /* if image.depth.data is not NULL */
    vxr_span points;       /* otherwise */
    vxr_sweep sweep;
    vxr_marks marks;
    uint32_t most_blocks; /* that it can touch, where the marks are a box */

    vxr_blocks blocks;
    vxr_map_rule rule;
    uint32_t revision;
    uint64_t *progress; /* see vxr_block_store */
} vxr_map_frame;

/* Checks the options for voxels of this size, and fills in their defaults. */
vxr_status vxr_ray_options_read(vxr_ray_options *options, const vxr_ray_options *given,
                                double voxel);

/* Sets the sweep, and the box of the marks (frame_plan.c). */
vxr_status vxr_map_frame_plan(vxr_map_frame *frame, double voxel, const vxr_pose *pose,
                              const vxr_ray_options *given);

/* Gives each frame's marks their own part of the map's memory for marks (marks.c). */
vxr_status vxr_map_attach_marks(vxr_job *job, vxr_map *map, vxr_map_frame *frames, int count);
vxr_status vxr_map_wipe_marks(vxr_job *job, const vxr_map *map);

/* Each back end has three steps. Marking fills the marks. Counting adds to *fresh the marked blocks
 * that the map lacks. Applying updates the map and clears the marks. */
typedef struct vxr_frame_kernels {
    void (*mark)(const vxr_job *job, const vxr_map_frame *frame);
    void (*count)(const vxr_job *job, const vxr_map_frame *frame, uint32_t *fresh);
    void (*apply)(const vxr_job *job, const vxr_map_frame *frame);
} vxr_frame_kernels;

VXR_SIMD_DECLARE(const vxr_frame_kernels, vxr_frame_kernels_cpu);
extern const vxr_frame_kernels vxr_frame_kernels_cuda;

/* Marks and applies, in their order, frames whose marks are boxes and for which the map has room.
 */
void vxr_integrate_cuda(const vxr_job *job, const vxr_map_frame *frames, int count);

VXR_END_C

#endif
