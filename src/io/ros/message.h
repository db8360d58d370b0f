/* The ROS messages that mapping needs, from their serialised bytes: a bag's, or those that a live
 * node takes. Nothing here keeps state, so any thread may call it. Spans point into the message.
 * Messages of failure give the cause alone. */
#ifndef VXR_IO_ROS_MESSAGE_H
#define VXR_IO_ROS_MESSAGE_H

#include <voxrig/camera.h>
#include <voxrig/trajectory.h>

#include "io/formats/cloud/point_records.h"
#include "wire.h"

/* The most topics or tf frames, and the longest name of one. */
#define VXR_MAX_ROS_NAMES 10000
#define VXR_MAX_ROS_NAME_BYTES 1000

typedef enum vxr_encoding {
    VXR_ENCODING_OTHER = 0,
    VXR_ENCODING_ROS1,
    VXR_ENCODING_CDR, /* ROS 2's, with its four bytes of preamble */
} vxr_encoding;

typedef enum vxr_message_kind {
    VXR_MESSAGE_OTHER = 0,
    VXR_MESSAGE_IMAGE,
    VXR_MESSAGE_COMPRESSED_IMAGE,
    VXR_MESSAGE_CLOUD,
    VXR_MESSAGE_COMPRESSED_CLOUD,
    VXR_MESSAGE_LIVOX,
    VXR_MESSAGE_LASER_SCAN,
    VXR_MESSAGE_CAMERA_INFO,
    VXR_MESSAGE_CAMERA_TEXT, /* RealSense's, as are the next four */
    VXR_MESSAGE_DEPTH_UNITS,
    VXR_MESSAGE_DEPTH_UNITS_TEXT,
    VXR_MESSAGE_EXTRINSICS,
    VXR_MESSAGE_EXTRINSICS_TEXT,
    VXR_MESSAGE_TF,
    VXR_MESSAGE_STATIC_TF,
    VXR_MESSAGE_POSE,       /* a header and a pose */
    VXR_MESSAGE_CHILD_POSE, /* with the name of what moves between them */
} vxr_message_kind;

typedef struct vxr_ros_message {
    vxr_message_kind kind;
    vxr_encoding encoding;
    double received; /* by the recorder's or the node's clock, in seconds */
    vxr_chars data;
} vxr_ros_message;

static inline bool vxr_kind_has_image(vxr_message_kind kind)
{
    return kind == VXR_MESSAGE_IMAGE || kind == VXR_MESSAGE_COMPRESSED_IMAGE;
}

static inline bool vxr_kind_has_points(vxr_message_kind kind)
{
    return kind >= VXR_MESSAGE_CLOUD && kind <= VXR_MESSAGE_LASER_SCAN;
}

static inline bool vxr_kind_has_camera(vxr_message_kind kind)
{
    return kind == VXR_MESSAGE_CAMERA_INFO || kind == VXR_MESSAGE_CAMERA_TEXT;
}

static inline bool vxr_kind_has_extrinsics(vxr_message_kind kind)
{
    return kind == VXR_MESSAGE_EXTRINSICS || kind == VXR_MESSAGE_EXTRINSICS_TEXT;
}

static inline bool vxr_kind_has_units(vxr_message_kind kind)
{
    return kind == VXR_MESSAGE_DEPTH_UNITS || kind == VXR_MESSAGE_DEPTH_UNITS_TEXT;
}

static inline bool vxr_kind_has_readings(vxr_message_kind kind)
{
    return vxr_kind_has_image(kind) || vxr_kind_has_points(kind);
}

static inline bool vxr_kind_is_tf(vxr_message_kind kind)
{
    return kind == VXR_MESSAGE_TF || kind == VXR_MESSAGE_STATIC_TF;
}

static inline bool vxr_kind_has_poses(vxr_message_kind kind)
{
    return vxr_kind_is_tf(kind) || kind == VXR_MESSAGE_POSE || kind == VXR_MESSAGE_CHILD_POSE;
}

/* What all messages share (message.c) */

/* `type` is as "sensor_msgs/Image" or "sensor_msgs/msg/Image", and `known` as the first. */
bool vxr_is_type(const char *type, const char *known);
vxr_message_kind vxr_message_kind_of(const char *type, const char *topic);

/* A message's fields, after any preamble. */
vxr_wire vxr_message_fields(const vxr_ros_message *message);

/* Refuses a message whose fields were overrun. */
vxr_status vxr_message_check(const vxr_wire *fields);

typedef struct vxr_header {
    double time;     /* the stamp, or when it was received if that is 0 */
    vxr_chars frame; /* without a leading slash */
} vxr_header;

/* Takes a header, or a frame's name, from the fields. */
vxr_header vxr_take_header(const vxr_ros_message *message, vxr_wire *fields);
vxr_chars vxr_take_frame_name(vxr_wire *fields);

/* The header that a message starts with. */
vxr_header vxr_message_header(const vxr_ros_message *message);

/* The time of a rosgraph_msgs/Clock. */
vxr_status vxr_message_clock(const vxr_ros_message *message, double *time);

/* Names go to terminals, and must not bring control codes there. */
static inline char vxr_printable(char c)
{
    return c >= ' ' && c <= '~' ? c : '?';
}

/* A string field, cut short and safe to print; .text lasts to the end of the statement. */
typedef struct vxr_word {
    char text[160];
} vxr_word;

vxr_word vxr_word_of(vxr_chars span);

/* These refuse a name that is too long, and one more of `what` than there may be. */
vxr_status vxr_check_ros_name(vxr_chars name);
vxr_status vxr_check_ros_count(size_t count, const char *what);

/* Cameras (camera_message.c) */

/* A CameraInfo message gives the camera twice, with binning and any region applied. */
typedef struct vxr_camera_info {
    vxr_intrinsics raw;
    vxr_intrinsics rectified; /* the same, if the message has no projection matrix */
    /* Of a stereo pair's cameras. */
    vxr_pose to_rectified; /* a rotation */
    double offset;         /* metres to the right of the first camera */
} vxr_camera_info;

vxr_status vxr_message_camera_info(const vxr_ros_message *message, vxr_camera_info *info);

/* Whether, by ROS's convention, a topic's name says that its images are rectified. */
bool vxr_topic_is_rectified(const char *topic);

/* The RealSense SDK's recordings (realsense_message.c) */

/* Metres a unit, if a message of any kind states that; else 0. */
double vxr_message_depth_scale(const vxr_ros_message *message);

vxr_status vxr_message_camera_text(const vxr_ros_message *message, vxr_intrinsics *camera);

/* What takes points from a device's reference stream to the one that the topic is under. */
vxr_status vxr_message_extrinsics(const vxr_ros_message *message, vxr_pose *pose);

/* Poses (transform_message.c) */

typedef struct vxr_transform {
    vxr_header header; /* its frame is the parent */
    vxr_chars child;   /* empty if the message does not say */
    bool is_valid;     /* whether the numbers make a pose */
    vxr_pose pose;     /* child-to-parent */
} vxr_transform;

/* Goes through the transforms of a tf or pose message. */
typedef struct vxr_transform_reader {
    const vxr_ros_message *message;
    vxr_wire fields; /* overrun, after the last transform, if the message is damaged */
    uint32_t left;
} vxr_transform_reader;

vxr_transform_reader vxr_message_transforms(const vxr_ros_message *message);
bool vxr_next_transform(vxr_transform_reader *reader, vxr_transform *transform);

/* tf ignores a transform that lacks a name, or has the same one twice. */
bool vxr_transform_joins_two_frames(const vxr_transform *transform);

/* Adds the poses of a nav_msgs/Path, which are in *frame. */
vxr_status vxr_message_path(const vxr_ros_message *message, vxr_trajectory *path, vxr_chars *frame);

/* Readings (depth_message.c, picture_message.c, cloud_message.c) */

/* An Image or CompressedImage as u16 or f32. If *depth does not suit it, or is empty, it is
 * replaced by new pixels and not freed; the new ones need freeing after a failure too. */
vxr_status vxr_message_depth(const vxr_ros_message *message, vxr_pixels *depth);

/* An Image or CompressedImage of 8-bit grey or colour. If *picture is empty it gets new pixels, u8
 * or u8c3 (red first), which need freeing after a failure too. Otherwise it must have one of those
 * formats and the image's size. */
vxr_status vxr_message_picture(const vxr_ros_message *message, vxr_pixels *picture);

/* Any kind that has points, with their times after its stamp and their colours. `transform`, which
 * may be NULL, is applied to them. */
vxr_status vxr_message_points(const vxr_ros_message *message, const vxr_pose *transform,
                              vxr_point_arrays *arrays);

#endif
