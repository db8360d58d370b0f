/* Finds a body's poses from its cameras' and lidars' own frames; see docs/tracking.md. A rig does
 * this when it is given `track`. The poses are the same, bit for bit, on every device.
 * A tracker is for one thread at a time. */
#ifndef VOXRIG_TRACK_H
#define VOXRIG_TRACK_H

#include <voxrig/map.h>

VXR_BEGIN_API

typedef struct vxr_tracker vxr_tracker;

typedef struct vxr_track_options {
    size_t struct_size;
    const vxr_pose *start_pose; /* the body's; default its first odometry, or the identity */
    bool level;                 /* turns the start so that the floor in the first frame is z = 0 */
    bool localise;              /* only finds poses in the given map, and learns nothing */
    vxr_listener listener;      /* kept; hears when tracking is lost, unconstrained or back */
    vxr_listener notes; /* kept; hears which floor was taken. `listener` hears of a doubtful one */
} vxr_track_options;

/* With a `map` that holds something, frames are aligned with that from the first on. The map is
 * only read, and only during this call. It may be NULL. Blocks. */
vxr_status vxr_tracker_create(vxr_tracker **tracker, vxr_device *device, vxr_map *map,
                              const vxr_track_options *options);
void vxr_tracker_destroy(vxr_tracker **tracker);

#define VXR_MAX_TRACKED_SENSORS 1024

typedef struct vxr_track_frame {
    size_t struct_size;
    double time;
    int sensor;               /* from 0; each sensor on the body has its own number */
    const vxr_pose *mounting; /* sensor-to-body; default the identity */
    const vxr_pose *odometry; /* the body's pose by another source, which may drift; or NULL */
    double min_range;         /* metres; nearer readings are passed over */

    const vxr_camera *camera;
    vxr_image depth;
    const vxr_camera *colour_camera; /* default `camera` */
    const vxr_pose *colour_mounting; /* colour-to-depth; default the identity */
    vxr_image colour;                /* optional: u8c3, u8c4, or grey as u8 */

    vxr_buffer points; /* in place of depth; of float[3] */
    /* Optional, of float: seconds after `time`, from `first_time` to `last_time`. The points are
     * then corrected in place, to where the lidar was midway between those two. */
    vxr_buffer point_times;
    double first_time, last_time;
} vxr_track_frame;

/* Only a frame that is VXR_TRACKED belongs in a map. */
typedef enum vxr_track_state {
    VXR_TRACKED = 0,
    VXR_TRACK_STARTING,      /* a first sweep, whose motion is not known yet */
    VXR_TRACK_UNCONSTRAINED, /* along some directions, the pose is only the guess */
    VXR_TRACK_LOST,          /* all of the pose is only the guess */
} vxr_track_state;

/* "tracked", "starting", "unconstrained" or "lost"; a static string. */
const char *vxr_track_state_name(vxr_track_state state);

typedef struct vxr_tracked {
    size_t struct_size;
    vxr_track_state state;
    double time;   /* the frame's, or the middle of its sweep */
    vxr_pose pose; /* of the body then */

    double quality;       /* the share of the readings that lie on what is known; 0 when lost */
    double residual;      /* their weighted mean distance from it, in metres */
    double constraint;    /* how well the least certain direction is seen: from 0 to 1/3 */
    int blind_directions; /* of the six, those that no sensor sees */
    int sensor;           /* the frame's; a rig numbers its cameras as they join */
} vxr_tracked;

/* Aligns a frame, and then learns from it. Being lost is no failure. Blocks until the pose is
 * known. */
vxr_status vxr_track(vxr_stream *stream, vxr_tracker *tracker, const vxr_track_frame *frame,
                     vxr_tracked *result);

VXR_END_API

#endif
