/* A stage is one step of a camera's frames, between the ring and the map. To add one, write its
 * maker in a file here, and call that from pipeline.c. */
#ifndef VXR_RIG_STAGES_STAGE_H
#define VXR_RIG_STAGES_STAGE_H

#include <voxrig/rig.h>
#include <voxrig/self_filter.h>

#include "sensor/sweep.h"

/* Each frame that is on the device has a workspace: its own copy of every stage's output. */
enum {
    VXR_MAX_WORKSPACES = 16
};

/* An observation in pinned memory. Parts that it lacks are empty. */
typedef struct vxr_pushed {
    vxr_image views[2]; /* the depth, or the left view and the right */
    vxr_buffer points, point_times, point_colours;
    const vxr_sweep *sweep; /* if the points have times */
    double colour_delay;
    vxr_image colour, mask;
    vxr_image known_moving; /* of the depth's size after decimation */
    vxr_buffer known_moving_points;

    const vxr_pose *links;   /* the robot's, once they are known */
    bool links_are_in_world; /* or else in the sensor's frame */
} vxr_pushed;

/* What a stage is run with. */
typedef struct vxr_stage_call {
    vxr_stream *stream;
    const vxr_pushed *pushed;
    int workspace;
    vxr_rig_frame *frame;
} vxr_stage_call;

typedef struct vxr_stage vxr_stage;

struct vxr_stage {
    vxr_status (*run)(vxr_stage *stage, const vxr_stage_call *call);
    vxr_status (*reset)(vxr_stage *stage, vxr_stream *stream); /* forgets all frames; or NULL */
    void (*release)(vxr_stage *stage);                         /* what `state` holds; or NULL */
    void *state;
    vxr_image outputs[VXR_MAX_WORKSPACES];
};

/* What a maker is told. It changes the description of the depth if its stage changes that. */
typedef struct vxr_stage_setting {
    vxr_device *device;
    int workspace_count;
    bool wants_colour; /* the map or the tracker has a use for it */
    bool has_moving;   /* the map has that layer */
    const vxr_rig_options *rig;
    vxr_tracker *tracker; /* NULL if this camera is not tracked */
    int sensor;           /* its number there */

    vxr_intrinsics lens;
    vxr_intrinsics colour_lens; /* zero for a lidar that has none */
    vxr_format format;
    double depth_scale;
    bool is_matched;  /* from a stereo pair */
    int decimation;   /* of all the stages so far */
    vxr_pose to_view; /* from the depth's frame to that of the first view pushed */

    const vxr_self_filter *self_filter; /* NULL if the rig has no robot */
} vxr_stage_setting;

/* For makers and stages */

/* Sets stage->state to zeroed memory, and returns it; NULL if there is none. */
void *vxr_stage_make_state(vxr_stage *stage, size_t size);

/* Makes an output of the depth's size for each workspace. */
vxr_status vxr_stage_make_outputs(vxr_stage *stage, const vxr_stage_setting *setting,
                                  vxr_format format);

/* Makes *image as it is asked for, unless it is so already. */
vxr_status vxr_stage_ensure_image(vxr_image *image, vxr_device *device, int width, int height,
                                  vxr_format format);

/* Gives a pinned image where kernels read it fast: in *copy on a GPU, and in place on the CPU. */
vxr_status vxr_stage_upload(vxr_stream *stream, vxr_image pinned, vxr_image *copy,
                            vxr_image *reachable);

/* How many of a program's own stages can still change the frame. */
int vxr_stages_before_map(const vxr_rig_camera_options *options);

void vxr_stage_destroy(vxr_stage *stage);

/* The makers. Each fills a zeroed stage, which needs destroying even if it fails. */

typedef vxr_status vxr_stage_maker(vxr_stage *stage, vxr_stage_setting *setting,
                                   const vxr_rig_camera_options *options);

vxr_stage_maker vxr_depth_stage, vxr_stereo_stage, vxr_points_stage; /* one of these comes first */
vxr_stage_maker vxr_colour_stage, vxr_pushed_mask_stage, vxr_moving_masks_stage;
vxr_stage_maker vxr_blank_mask_stage, vxr_apply_mask_stage; /* around a program's own stages */
vxr_stage_maker vxr_sweep_stage, vxr_track_stage, vxr_change_stage;

vxr_status vxr_median_stage(vxr_stage *stage, const vxr_stage_setting *setting,
                            const vxr_median_options *options);
vxr_status vxr_clean_up_stage(vxr_stage *stage, vxr_stage_setting *setting,
                              const vxr_depth_filter_options *options);
vxr_status vxr_self_filter_stage(vxr_stage *stage, const vxr_stage_setting *setting,
                                 bool is_after_pose);
vxr_status vxr_own_stage(vxr_stage *stage, const vxr_rig_stage *own);

#endif
