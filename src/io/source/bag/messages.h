/* The ROS messages that mapping needs, in ROS 1's encoding or in CDR. Messages of failure give the
 * cause alone. */
#ifndef VXR_IO_BAG_MESSAGES_H
#define VXR_IO_BAG_MESSAGES_H

#include <voxrig/camera.h>

#include "bag.h"

typedef enum vxr_message_kind {
    VXR_MESSAGE_OTHER = 0,
    VXR_MESSAGE_IMAGE,
    VXR_MESSAGE_COMPRESSED_IMAGE,
    VXR_MESSAGE_CLOUD,
    VXR_MESSAGE_CAMERA_INFO,
    VXR_MESSAGE_DEPTH_UNITS, /* RealSense's */
    VXR_MESSAGE_TF,
    VXR_MESSAGE_STATIC_TF,
    VXR_MESSAGE_POSE,       /* a header and a pose */
    VXR_MESSAGE_CHILD_POSE, /* with the name of what moves between them */
} vxr_message_kind;

static inline bool vxr_kind_has_frames(vxr_message_kind kind)
{
    return kind >= VXR_MESSAGE_IMAGE && kind <= VXR_MESSAGE_CLOUD;
}

static inline bool vxr_kind_has_poses(vxr_message_kind kind)
{
    return kind >= VXR_MESSAGE_TF;
}

/* Small messages (messages.c) */

vxr_message_kind vxr_message_kind_of(const vxr_bag_topic *topic);

/* A message's fields, after any preamble. */
vxr_wire vxr_message_fields(const vxr_bag_message *message);

/* Refuses a message whose fields were overrun. */
vxr_status vxr_message_check(const vxr_wire *fields);

/* A short string field, safe to print; .text lasts to the end of the statement. */
typedef struct vxr_word {
    char text[64];
} vxr_word;

vxr_word vxr_word_of(vxr_span span);

typedef struct vxr_header {
    double time;    /* the stamp, or the recorder's time if that is 0 */
    vxr_span frame; /* without a leading slash */
} vxr_header;

vxr_header vxr_message_header(const vxr_bag_message *message, vxr_wire *fields);

/* A CameraInfo message gives the camera twice, with binning and any region applied. */
typedef struct vxr_camera_info {
    vxr_intrinsics raw;
    vxr_intrinsics rectified; /* the same, if the message has no projection matrix */
} vxr_camera_info;

vxr_status vxr_message_camera_info(const vxr_bag_message *message, vxr_camera_info *info);

typedef struct vxr_transform {
    vxr_header header;
    vxr_span child; /* empty if the message does not say */
    bool is_valid;  /* whether the numbers make a pose */
    vxr_pose pose;
} vxr_transform;

/* Calls `take` for each transform of a tf or pose message, until the message ends or makes no more
 * sense; *whole says which. */
typedef vxr_status vxr_transform_taker(void *data, const vxr_transform *transform);
vxr_status vxr_message_transforms(const vxr_bag_message *message, vxr_message_kind kind,
                                  vxr_transform_taker *take, void *data, bool *whole);

/* Frames (depth_message.c, cloud_message.c) */

/* An Image or CompressedImage as u16 or f32. If *depth does not suit it, or is empty, it is
 * replaced by new pixels and not freed; the new ones need freeing after a failure too. */
vxr_status vxr_message_depth(const vxr_bag_message *message, vxr_message_kind kind,
                             vxr_pixels *depth);

/* A PointCloud2 as packed x, y, z. The array grows; its capacity counts points. */
vxr_status vxr_message_points(const vxr_bag_message *message, float **points, size_t *capacity,
                              size_t *count);

#endif
