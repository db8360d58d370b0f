/* One camera's stages, in order: from what it pushes to what the map gets. */
#ifndef VXR_RIG_PIPELINE_H
#define VXR_RIG_PIPELINE_H

#include "rig/stages/stage.h"

typedef struct vxr_pipeline {
    vxr_stream *stream;
    int view_count;      /* 0 for a lidar */
    vxr_pixels views[2]; /* the shapes that are pushed */
    vxr_pixels mask;     /* the same */

    vxr_stage_setting setting; /* as the last stage left it */
    vxr_camera *camera;        /* NULL for a lidar */
    vxr_stage *stages;
    int stage_count;
    int rehearsed_count;               /* of the first stages, which are the library's own */
    int ends[VXR_STAGE_AFTER_MAP + 1]; /* how many stages there are up to each place */
} vxr_pipeline;

/* Fills a zeroed pipeline, given its setting as far as `sensor`. Destroy it even if this
 * fails. Blocks. */
vxr_status vxr_pipeline_create(vxr_pipeline *pipeline, vxr_stage_setting setting,
                               const vxr_rig_camera_options *options);
void vxr_pipeline_destroy(vxr_pipeline *pipeline);

/* Runs the filters once on blank views, so that bad options fail now and no real frame pays for
 * loading kernels or growing the pool. It leaves no trace in them. Blocks. */
vxr_status vxr_pipeline_rehearse(vxr_pipeline *pipeline, const vxr_image *views);

/* Queues the stages of one place, until one of them leaves the frame out. */
vxr_status vxr_pipeline_run(vxr_pipeline *pipeline, vxr_stage_place place,
                            const vxr_stage_call *call);

static inline bool vxr_pipeline_finds_poses(const vxr_pipeline *pipeline)
{
    return pipeline->ends[VXR_STAGE_FINDS_POSE] > pipeline->ends[VXR_STAGE_BEFORE_POSE];
}

static inline bool vxr_pipeline_follows_map(const vxr_pipeline *pipeline)
{
    return pipeline->ends[VXR_STAGE_AFTER_MAP] > pipeline->ends[VXR_STAGE_AFTER_POSE];
}

#endif
