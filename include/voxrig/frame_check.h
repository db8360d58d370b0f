/* Watches one sensor's frames for the mistakes that make a wrong map without any error. It warns,
 * once each, of a depth scale that cannot be right, of readings that mostly lie beyond the range,
 * and of frames that do not line up with each other under their poses. It changes nothing.
 * docs/frame-check.md has the method.
 *
 * Everything runs on the host and blocks. A check is for one thread at a time, and the listener is
 * called on that thread. Recordings run a check of their own on each sensor. */
#ifndef VOXRIG_FRAME_CHECK_H
#define VOXRIG_FRAME_CHECK_H

#include <voxrig/axes.h>
#include <voxrig/camera.h>
#include <voxrig/observation.h>
#include <voxrig/option_namer.h>

VXR_BEGIN_API

typedef struct vxr_frame_check vxr_frame_check;

/* What these point to is copied. */
typedef struct vxr_frame_check_options {
    size_t struct_size;
    const char *name;                 /* of the sensor, for messages */
    const vxr_intrinsics *intrinsics; /* of depth images; NULL for a sensor of points */
    double depth_scale;               /* metres a unit; default 0.001 for u16 and 1 for f32 */
    double max_range;                 /* as the map is given it: default 5; INFINITY for no check */
    vxr_listener listener;
    vxr_option_namer *namer; /* may be NULL */

    /* How the poses were made from what the user gave, so that other readings can be tried. */
    bool is_static;           /* the user said that the sensor never moves */
    bool has_pose_options;    /* the user can give axes; if not, cures are put in words */
    bool can_invert_poses;    /* and invert_poses */
    bool invert_poses;        /* they have been inverted */
    bool poses_are_text;      /* so their units and their quaternions' order may be mistaken */
    vxr_axes axes;            /* what vxr_pose_to_optical was given, last of all */
    const vxr_pose *mounting; /* what was composed with them before that; may be NULL */
} vxr_frame_check_options;

vxr_status vxr_frame_check_create(vxr_frame_check **check, const vxr_frame_check_options *options);
void vxr_frame_check_destroy(vxr_frame_check **check);

/* The calls below accept a NULL check, and cannot fail: a frame that does not suit the options is
 * passed over. */

/* Takes the sensor's next depth image or points; `pose` is sensor-to-world, as the map gets it.
 * Without a pose only the scale and the range are checked. After the first frames it looks at few.
 */
void vxr_frame_check_see(vxr_frame_check *check, const vxr_observation *observation);

/* Optional, before each frame: to spare a download from the GPU. If it returns false the frame has
 * been counted, and must not be given to vxr_frame_check_see. */
bool vxr_frame_check_wants_frame(vxr_frame_check *check);

/* Judges by what it has seen so far, however little: at the end, or before a save. More frames may
 * follow. */
void vxr_frame_check_finish(vxr_frame_check *check);

VXR_END_API

#endif
