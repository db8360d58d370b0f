/* Cameras and lidars on any threads feeding one map; see docs/rig.md. A "camera" here is either.
 *
 * Pushing a frame only queues it. The rig's own thread uploads and filters it on the camera's
 * stream, and then adds it to the map, which may be queried all the while. */
#ifndef VOXRIG_RIG_H
#define VOXRIG_RIG_H

#include <voxrig/depth_filter.h>
#include <voxrig/difference.h>
#include <voxrig/map.h>
#include <voxrig/median.h>
#include <voxrig/observation.h>
#include <voxrig/rectify.h>
#include <voxrig/robot.h>
#include <voxrig/stereo.h>
#include <voxrig/track.h>
#include <voxrig/trajectory.h>

VXR_BEGIN_API

typedef struct vxr_rig vxr_rig;

typedef struct vxr_rig_options {
    size_t struct_size;

    /* Frames reach the map by time, and then in the order in which their cameras joined, so every
     * run gives the same map. Each frame waits until no camera can bring an earlier one, and none
     * is dropped. Join all cameras first, and add each pose before the frames that need it. */
    bool replay;

    /* In seconds, for vxr_rig_add_pose. */
    double max_gap;      /* between two poses that may be interpolated; default 0.5 */
    double pose_history; /* kept behind the newest pose; default 10, or in a replay all; or +Inf */
    double pose_wait;    /* that a live frame waits for a pose later than itself; default 0.5 */

    /* Forgetting, by the frames' times; both are off by default. See map_edit.h. */
    double window;    /* metres to keep, along each axis, around the last second's cameras */
    double half_life; /* seconds in which every log-odds halves */

    /* On a GPU the rig's thread then never sleeps. It costs a core, and spares the first frame
     * after a pause the slow start of a cold one. */
    bool keep_awake;

    vxr_listener listener; /* kept, and called from any thread */

    /* After a frame fails, all later ones are dropped, so the map holds just those before it. */
    bool stop_at_failure;
    bool is_timed; /* measures vxr_rig_stats.mapping_seconds, for two events a batch on a GPU */

    /* Tracks every camera that is not static, as sensors of one body, starting from what the map
     * holds. Poses that are given become its odometry. A frame that is lost or unconstrained counts
     * as unposed. With `localise` the others count as integrated, though the map is left alone. */
    const vxr_track_options *track;
    void (*on_tracked)(void *data, const vxr_tracked *result); /* each frame's; as a tap runs */
    void *tracked_data;

    size_t key_frame_memory; /* bytes of frames to keep for vxr_rig_rebuild; default none */

    /* A robot whose body is kept out of the map; see docs/robot.md. It must outlive the rig. Frames
     * wait for its joints as for their poses, unless they bring link_poses. */
    const vxr_robot *robot;
    const char *robot_link; /* the rig's body; by default the root stands at the world's origin */
    vxr_joint_log *joints;  /* a log for that robot and link, to use in place of the rig's own */

    /* The map is meant to have no moving layer. Otherwise a live rig warns of that, since people
     * who walk are then no obstacles; see docs/moving.md. */
    bool no_moving;
} vxr_rig_options;

/* The map belongs to `device`, and must outlive the rig. */
vxr_status vxr_rig_create(vxr_rig **rig, vxr_device *device, vxr_map *map,
                          const vxr_rig_options *options);

/* Blocks until the queued frames are done with. Cameras that have not left go with the rig. */
void vxr_rig_destroy(vxr_rig **rig);
#define vxr_rig_destroy(...) vxr_rig_destroy_at(VXR_HERE, __VA_ARGS__)
void vxr_rig_destroy_at(const char *site, vxr_rig **rig);

/* Where the rig's body was in the world. Frames get the pose interpolated to their time. */
vxr_status vxr_rig_add_pose(vxr_rig *rig, double time, const vxr_pose *pose);

/* Values of the robot's joints, as for vxr_joint_log_add. */
vxr_status vxr_rig_add_joints(vxr_rig *rig, double time, const char *const *names,
                              const double *values, int count);

/* Blocks until each frame pushed so far is in the map or counted as lost; in a replay they wait for
 * no further frames. Returns the first failure of a frame since the last flush. */
vxr_status vxr_rig_flush(vxr_rig *rig);

/* Makes the map again from the key frames, with the body's poses from a better trajectory, such as
 * one after a loop closure. A key frame that it has no pose for moves as the one before does. The
 * old map answers and takes frames until the new one is whole; tracking then goes on in the new
 * one. `key_frames`, which may be NULL, gets their number. Blocks. */
vxr_status vxr_rig_rebuild(vxr_rig *rig, vxr_trajectory *body, size_t *key_frames);

/* Cameras */

typedef struct vxr_rig_camera vxr_rig_camera;

#define VXR_MAX_RIG_FILTERS 8
#define VXR_MAX_RIG_STAGES 8
#define VXR_MAX_RIG_QUEUE 256
#define VXR_MAX_RIG_POINTS (1 << 28)

typedef enum vxr_rig_filter_kind {
    VXR_RIG_MEDIAN = 1, /* with `depth` set */
    VXR_RIG_CLEAN_UP,   /* with the camera's depth scale */
} vxr_rig_filter_kind;

/* One link of a chain: {VXR_RIG_MEDIAN, .median = VXR_OPTIONS(vxr_median_options, .width = 5)}. */
typedef struct vxr_rig_filter {
    vxr_rig_filter_kind kind;
    union {
        const vxr_median_options *median;
        const vxr_depth_filter_options *clean_up;
    };
} vxr_rig_filter;

typedef enum vxr_when_full {
    VXR_FULL_BLOCK = 0,
    VXR_FULL_DROP_OLDEST,
} vxr_when_full;

/* An observation on the device, on its way to the map. Its memory is lent for the call of a stage
 * or a tap, which may queue work on it and never releases it. What a sensor does not have is empty.
 * Only the library makes these, so fields may be added at the end. */
typedef struct vxr_rig_frame {
    double time;
    vxr_pose pose;            /* of `camera` */
    const vxr_camera *camera; /* the lens of `depth`, after rectification and decimation */
    vxr_image unfiltered;     /* as pushed; of a stereo pair, f32 metres */
    vxr_image depth;          /* as the map gets it */
    vxr_image change;         /* u8, 255 where `depth` has changed; empty unless asked for */

    vxr_buffer points;  /* of float[3]; empty if the scan is */
    size_t point_count; /* of those */
    vxr_image colour;   /* u8c3; or a pair's rectified left view, which may be u8 or u8c4 */
    vxr_image mask;     /* u8, of `depth`'s size: a stage sets it where readings are left out */
    bool is_posed;      /* if not, `pose` means nothing */
    bool is_left_out;   /* set by a stage that wants no part of the frame in the map */

    /* A scan with times is corrected for the lidar's motion before VXR_STAGE_AFTER_POSE, and `pose`
     * is the lidar's in the middle of the sweep. */
    vxr_buffer point_times;   /* of float */
    vxr_buffer point_colours; /* of uint8_t[3] */

    const vxr_camera *colour_camera; /* NULL if `colour` is empty, or has not that camera's size */
    vxr_pose colour_mounting; /* from it to this sensor, with the motion between their times */

    /* If the map has the moving layer: u8 images of `depth`'s size, or a byte for each point. The
     * first two hold the pushed mask or zeros, and a stage sets more readings that it knows to
     * move. At VXR_STAGE_AFTER_MAP the others have 255 for each reading that moves. */
    vxr_image known_moving;
    vxr_buffer known_moving_points;
    vxr_image found_moving;
    vxr_buffer found_moving_points;
} vxr_rig_frame;

typedef enum vxr_stage_place {
    VXR_STAGE_BEFORE_POSE = 1, /* after the filters */

    /* It gets frames that have no pose too, and sets `pose` and `is_posed`; a pose that is there is
     * its first guess. All earlier frames are queued for the map by then, so it may query that. */
    VXR_STAGE_FINDS_POSE,

    VXR_STAGE_AFTER_POSE,

    /* On the map's stream, once that has this frame and no later one. It only looks. */
    VXR_STAGE_AFTER_MAP,
} vxr_stage_place;

/* A program's own step. It runs as a tap does, and may change what `depth`, `points`, `colour` and
 * the masks hold. A point that is made NaN is left out. This comes in arrays, and so never grows.
 */
typedef struct vxr_rig_stage {
    vxr_stage_place place;
    vxr_status (*run)(void *data, vxr_stream *stream, vxr_rig_frame *frame);
    void *data;
} vxr_rig_stage;

/* Sees each frame as the map gets it, and changes nothing. It runs on the rig's thread with the
 * camera's stream, so it should not wait. Of this header it may only add poses and measure. If it
 * fails, so does the frame. */
typedef vxr_status vxr_rig_tap(void *data, vxr_stream *stream, const vxr_rig_frame *frame);

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): fields may only be appended */
typedef struct vxr_rig_camera_options {
    size_t struct_size;
    const char *name; /* for messages; default "camera N" */

    /* One of these two, with its sizes, or `is_lidar`, says what the camera is. */
    const vxr_intrinsics *intrinsics;
    const vxr_stereo_calibration *stereo;

    vxr_format format;                  /* default u16 for depth, and u8 for a stereo pair */
    vxr_format right_format;            /* default the left view's */
    double depth_scale;                 /* metres a unit; default 0.001 for u16 and 1 for f32 */
    const vxr_stereo_options *matching; /* for a stereo pair */

    const vxr_pose *mounting; /* camera-to-body, of a pair its left camera; default the identity */
    bool is_static;           /* the mounting is camera-to-world, and frames need no pose */

    const vxr_rig_filter *filters; /* applied in this order */
    int filter_count;
    const vxr_ray_options *rays;

    int queue; /* frames that may wait, for their turn or for their pose; default 4 */
    vxr_when_full when_full;
    int held; /* buffers that may be acquired at once; default 1 */

    vxr_rig_tap *tap;
    void *tap_data;
    const vxr_difference_options *change; /* gives the tap a change mask; `depth` is set */
    double change_threshold;              /* metres; default 0.05 */

    bool is_lidar;               /* it brings points, any number at a time, and has no filters */
    const vxr_rig_stage *stages; /* run by their places, and within a place in this order */
    int stage_count;

    /* Colour images are taken to be aligned with the depth, unless they have a lens of their own. A
     * stereo pair without one is coloured by its left view. */
    const vxr_intrinsics *colour_intrinsics;
    const vxr_pose *colour_mounting; /* from the colour camera to this one; default the identity */
    bool no_colour;                  /* the map gets none from this sensor */
} vxr_rig_camera_options;

/* Blocks while it takes all of the camera's memory and tries its options on a blank frame. */
vxr_status vxr_rig_join(vxr_rig_camera **camera, vxr_rig *rig,
                        const vxr_rig_camera_options *options);

/* Empties *camera, and takes back its buffers. Blocks until its queued frames are done with, except
 * in a replay, where they wait for their turn. */
vxr_status vxr_rig_leave(vxr_rig_camera **camera);
#define vxr_rig_leave(...) vxr_rig_leave_at(VXR_HERE, __VA_ARGS__)
vxr_status vxr_rig_leave_at(const char *site, vxr_rig_camera **camera);

/* Frames
 *
 * `pose` is the body's at `time`, or NULL to take it from vxr_rig_add_pose. A frame that fails
 * after it was queued is reported once, by the camera's next push or acquire, which then does
 * nothing else. */

/* Copy host pixels into the ring. They block while the queue is full, unless it drops. */
vxr_status vxr_rig_push(vxr_rig_camera *camera, const vxr_pixels *depth, double time,
                        const vxr_pose *pose);
vxr_status vxr_rig_push_pair(vxr_rig_camera *camera, const vxr_pixels *left,
                             const vxr_pixels *right, double time, const vxr_pose *pose);

/* Pinned memory of the ring: the depth, or the left view and the right. Fill the pixels from the
 * host, or the images by work queued on any stream. Only the library makes these. */
typedef struct vxr_rig_buffer {
    vxr_pixels pixels[2];
    vxr_image images[2];
} vxr_rig_buffer;

/* The same without the copy. Acquiring blocks as pushing does. Submitting and discarding give the
 * buffer back and empty *buffer, unless they fail. */
vxr_status vxr_rig_acquire(vxr_rig_camera *camera, const vxr_rig_buffer **buffer);
vxr_status vxr_rig_submit(vxr_rig_camera *camera, const vxr_rig_buffer **buffer, double time,
                          const vxr_pose *pose);
vxr_status vxr_rig_discard(vxr_rig_camera *camera, const vxr_rig_buffer **buffer);

/* Pushes any kind of observation. `buffer` is NULL, or one that was acquired and is now submitted;
 * the images that already lie in it are not copied. */
vxr_status vxr_rig_observe(vxr_rig_camera *camera, const vxr_observation *observation,
                           const vxr_rig_buffer **buffer);

/* Blocks for at most `seconds`, and says whether the queue has room, so that a push from this
 * thread would not wait for it. For a thread that must stay able to give up. */
bool vxr_rig_wait_for_room(vxr_rig_camera *camera, double seconds);

/* For a replay: promises that the camera brings no frame before `time`, which may be +Inf. A thread
 * that feeds several cameras at different rates needs it, or it would wait for itself. */
vxr_status vxr_rig_advance(vxr_rig_camera *camera, double time);

/* Counts */

typedef struct vxr_rig_stats {
    size_t struct_size;
    uint64_t pushed; /* always the sum of the next five */
    uint64_t integrated;
    uint64_t dropped; /* from a full queue, by a stage, or after a failure */
    uint64_t unposed; /* lost for want of a pose */
    uint64_t failed;
    uint64_t pending;
    double rate; /* integrated frames a second, over the last second or two */

    /* Seconds from the push until the device had the frame in the map, over all frames. The first
     * two are rounded up by at most 3%. */
    double latency_median, latency_p99, latency_max;

    double mapping_seconds; /* that the device spent adding frames, if the rig `is_timed` */
    uint64_t batched;       /* integrated frames that reached the map together with others */
} vxr_rig_stats;

/* The rig's figures include the cameras that have left. */
vxr_status vxr_rig_measure(vxr_rig *rig, vxr_rig_stats *stats);
vxr_status vxr_rig_camera_measure(vxr_rig_camera *camera, vxr_rig_stats *stats);

VXR_END_API

#endif
