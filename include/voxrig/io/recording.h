/* Recordings: folders of depth images or stereo pairs, ROS bags, and the rigs that a rig.yaml makes
 * of them. docs/recordings.md lists the layouts. These calls block, and an object is for one thread
 * at a time. */
#ifndef VOXRIG_IO_RECORDING_H
#define VOXRIG_IO_RECORDING_H

#include <voxrig/axes.h>
#include <voxrig/camera.h>
#include <voxrig/io/frames.h>
#include <voxrig/observation.h>
#include <voxrig/option_namer.h>
#include <voxrig/rectify.h>
#include <voxrig/trajectory.h>

VXR_BEGIN_API

/* Whatever is left out is taken from the recording. */
typedef struct vxr_recording_options {
    size_t struct_size;
    const char *calibration;          /* a calibration file, or "fx,fy,cx,cy" */
    const vxr_intrinsics *intrinsics; /* in place of that; a size of 0 means the frames' */
    double depth_scale;               /* metres a unit */

    const char *poses; /* a pose file */
    bool invert_poses; /* the poses are world-to-camera */
    vxr_axes axes;     /* of depth cameras */
    bool is_static;    /* the sensors never move, and need no poses */
    double max_gap;    /* the longest time between two poses to interpolate over; default 0.5 */

    /* Bags only. */
    const char *const *topics; /* depth images or point clouds, one sensor each */
    int topic_count;
    const char *info_topic;  /* CameraInfo */
    const char *pose_topic;  /* Odometry or PoseStamped, in place of /tf */
    const char *world_frame; /* the tf frame that the map is made in */
    const char *body_frame;  /* the tf frame that `poses` or `pose_topic` moves */

    int threads;           /* that decode ahead; default one a core */
    vxr_listener listener; /* kept; only called from inside the calls below */
    /* Follows the first pass over a bag, in bytes. It is given listener.data. */
    void (*progress)(void *data, uint64_t done, uint64_t total);
    vxr_option_namer *namer; /* for messages; may be NULL */

    /* Which frames to take; the others are not decoded. `start` and `end` are seconds after the
     * first frame, or from 1e8 on the frames' own times. A frame at `end` is left out. */
    double start, end;
    int every; /* of each sensor's frames from `start` on, the first and then every so many */

    /* A file with one pose, or with the keys of a rig.yaml's `mounting`: where the sensor sits on
     * the body that the poses place. `axes` are then the sensor's in this file. */
    const char *mounting;
    const char *sensor_frame; /* bags only: the tf frame that a cloud's rays start from */

    bool skip_bad;      /* frames that cannot be read are counted and passed over */
    bool reconnect;     /* a FIFO whose writer goes waits for the next one */
    bool readings_only; /* no lens or pose is needed: fx may be 0, and the poses mean nothing */

    /* Depth frames come with colour only if `colour` asks for it, and the recording has some. */
    bool colour;
    bool no_colour; /* overrides `colour`; nor does a player take any from pairs or clouds */
    const char *colour_calibration; /* a calibration file, or "fx,fy,cx,cy" */
    const char *colour_topic;       /* bags only */
    /* A file as for `mounting`: the colour camera in the depth's frame. */
    const char *colour_mounting;
} vxr_recording_options;

typedef enum vxr_sensor_kind {
    VXR_SENSOR_DEPTH = 0,
    VXR_SENSOR_POINTS,
    VXR_SENSOR_STEREO,
} vxr_sensor_kind;

/* Only the library makes these, so fields may be added at the end. */
typedef struct vxr_sensor {
    const char *name; /* the topic, the folder, or its name in a rig.yaml */
    vxr_sensor_kind kind;
    uint64_t frames; /* with a pose or without */
    /* Every depth image, or left view, has this format and the size of the intrinsics. */
    vxr_format format;
    vxr_intrinsics intrinsics; /* in a summary, fx is 0 if the recording does not say */
    double depth_scale;        /* metres a unit; never 0 */

    const vxr_pose *mounting; /* sensor-to-body; NULL if the observations' poses are its own */

    /* Stereo pairs only. */
    const vxr_stereo_calibration *stereo;
    vxr_format right_format;
    int disparities; /* the range to search, or 0 if the calibration does not say */

    /* Of a depth camera's colour; NULL if it has none. Some frames may lack it all the same. */
    const vxr_intrinsics *colour_intrinsics;
    const vxr_pose *colour_mounting; /* the colour camera's pose in the depth camera's frame */
} vxr_sensor;

/* Only the library makes these, so fields may be added at the end. */
typedef struct vxr_recorded_frame {
    const char *name; /* for messages: the file, or the bag, topic and time */
    int sensor;
    double time;         /* seconds; the frame's position, from 0, where a recording has no times */
    vxr_pose pose;       /* of the sensor */
    vxr_pixels depth;    /* u16 or f32 */
    const float *points; /* or x, y, z of each point, packed, in metres in the sensor's frame */
    size_t point_count;  /* may be 0 */
    vxr_image pinned;    /* after vxr_recording_pin, the image that holds `depth`; borrowed */

    const vxr_observation *observation; /* all of the frame, as vxr_rig_observe takes it */
} vxr_recorded_frame;

typedef struct vxr_recording vxr_recording;

/* Fails unless it finds sensors, their intrinsics and their poses; the message says what to add.
 * Beside a rig.yaml, the options about lenses, poses and topics are refused. */
vxr_status vxr_recording_open(vxr_recording **recording, const char *path,
                              const vxr_recording_options *options);
void vxr_recording_close(vxr_recording **recording);

/* Sensors belong to the recording. NULL if there is no such index. */
int vxr_recording_sensor_count(const vxr_recording *recording);
const vxr_sensor *vxr_recording_sensor(const vxr_recording *recording, int index);

/* The frames of all sensors, taken or not, with a pose or without; 0 if that is not known. */
uint64_t vxr_recording_total(const vxr_recording *recording);

/* The frames passed over so far because they have no pose. */
uint64_t vxr_recording_skipped(const vxr_recording *recording);

/* The frames passed over so far under `skip_bad`. */
uint64_t vxr_recording_bad(const vxr_recording *recording);

/* Has depth decoded straight into the device's pinned memory, so that vxr_image_copy can upload it
 * with no copy on the host. Work that is queued on frame->pinned before the next frame is asked for
 * is safe. Call this before the first frame, and close the recording before the device. */
vxr_status vxr_recording_pin(vxr_recording *recording, vxr_device *device);

/* The next frame by time and then by sensor, or NULL at the end. It lasts until the next call.
 * After a failure, which names the frame, the next call goes on with the frame after it. */
vxr_status vxr_recording_next(vxr_recording *recording, const vxr_recorded_frame **frame);

/* The images of a recording that has one depth camera, for vxr_frames_filter. The recording must
 * outlive the reader. */
vxr_status vxr_recording_frames(vxr_frame_reader **reader, vxr_recording *recording);

/* Refuses, with VXR_ERROR_ARGUMENT, an output that would replace a file which the recording reads.
 * `path` is as for vxr_map_file_write or vxr_frame_writer_create. */
vxr_status vxr_recording_check_output(const vxr_recording *recording, const char *path);

/* What a recording holds */

/* The library owns the structs below, and may add fields at their ends. */

typedef struct vxr_topic {
    const char *name, *type;
    uint64_t messages;
} vxr_topic;

typedef struct vxr_recording_summary {
    const char *layout; /* "TUM", "7-Scenes", "folder", "ROS 1 bag", "ROS 2 bag (MCAP)" ... */
    uint64_t frames;
    uint64_t posed_frames; /* 0 if poses are missing or ambiguous */
    double start, end;     /* the times of the first frame and the last */
    bool timed;            /* false if those are only positions */
    bool cut_off;          /* a bag that ends in mid-write */
    int sensor_count, topic_count;
    const vxr_sensor *const *sensors; /* everything that could be mapped */
    const vxr_topic *const *topics;
    const char *obstacle; /* why vxr_recording_open would refuse these options, or NULL */
} vxr_recording_summary;

/* Needs neither intrinsics nor poses, nor even a sensor. */
vxr_status vxr_recording_summary_create(vxr_recording_summary **summary, const char *path,
                                        const vxr_recording_options *options);
void vxr_recording_summary_destroy(vxr_recording_summary **summary);

/* Whether `path` is a folder, or a file that starts as a bag does. */
bool vxr_recording_recognised(const char *path);

/* A folder's images, of any kind, with their times and poses */

/* This one comes in an array, and so never grows. */
typedef struct vxr_listed_image {
    const char *path;
    double time;
    bool posed;
    vxr_pose pose;
} vxr_listed_image;

typedef struct vxr_image_list {
    size_t count;
    const vxr_listed_image *images; /* by time */
    bool timed; /* by an index (depth.txt, data.csv, times.txt) or by the names; else 0, 1, 2... */
    bool has_poses; /* from the options or the folder, though some images may have none */
} vxr_image_list;

/* Uses the options about poses, and the listener. It opens no image. */
vxr_status vxr_image_list_create(vxr_image_list **list, const char *folder,
                                 const vxr_recording_options *options);
void vxr_image_list_destroy(vxr_image_list **list);

/* Makes a trajectory from a pose file, with the options about poses. Poses that have no times get
 * 0, 1, 2... and *timed, which may be NULL, says so. */
vxr_status vxr_pose_file_read(const char *path, vxr_trajectory **trajectory, bool *timed,
                              const vxr_recording_options *options);

VXR_END_API

#endif
