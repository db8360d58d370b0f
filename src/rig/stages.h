/* One camera's way from pushed pixels to the depth that the map gets. */
#ifndef VXR_RIG_STAGES_H
#define VXR_RIG_STAGES_H

#include <voxrig/rig.h>

/* Frames of one camera on the device at once: one is prepared while the other is fused. */
enum {
    VXR_LANES = 2
};

typedef struct vxr_lane {
    vxr_image uploaded[2]; /* empty on the CPU, which reads the ring itself */
    vxr_image rectified[2], matched;
    vxr_image filtered[VXR_MAX_RIG_FILTERS];
    vxr_image change;
} vxr_lane;

typedef struct vxr_link {
    vxr_depth_filter *clean_up; /* or else a median */
    vxr_median_options median;
} vxr_link;

typedef struct vxr_stages {
    vxr_stream *stream;
    int view_count;
    vxr_pixels views[2]; /* the shapes that are pushed */

    vxr_rectifier *rectifier;
    vxr_stereo_options matching;

    vxr_intrinsics lens; /* of the depth, after the links made so far */
    vxr_format format;
    double depth_scale;
    int link_count;
    vxr_link links[VXR_MAX_RIG_FILTERS];

    vxr_difference *difference;
    double threshold; /* in units of depth */
    vxr_camera *camera;
    vxr_lane lanes[VXR_LANES];
} vxr_stages;

/* Fills zeroed stages. Destroy them even if it fails. Blocks. */
vxr_status vxr_stages_create(vxr_stages *stages, vxr_device *device,
                             const vxr_rig_camera_options *options);
void vxr_stages_destroy(vxr_stages *stages);

/* Runs them once on blank views, so that bad options fail now and no real frame pays for loading
 * kernels or growing the pool. It leaves no trace in the filters. Blocks. */
vxr_status vxr_stages_rehearse(vxr_stages *stages, const vxr_image *views);

/* Queues the work, and fills the frame's camera and images. */
vxr_status vxr_stages_run(vxr_stages *stages, int lane, const vxr_image *views,
                          vxr_rig_frame *frame);

#endif
