/* Transforms from tf's messages, and from those that carry one pose. */
#include "message.h"

vxr_transform_reader vxr_message_transforms(const vxr_ros_message *message)
{
    vxr_transform_reader reader = {message, vxr_message_fields(message), 1};
    if (vxr_kind_is_tf(message->kind))
        reader.left = vxr_wire_u32(&reader.fields);
    return reader;
}

bool vxr_next_transform(vxr_transform_reader *reader, vxr_transform *transform)
{
    if (reader->left == 0)
        return false;
    reader->left--;
    vxr_wire *fields = &reader->fields;
    *transform = (vxr_transform){.header = vxr_take_header(reader->message, fields)};
    transform->child =
        reader->message->kind == VXR_MESSAGE_POSE ? vxr_chars_of("") : vxr_take_frame_name(fields);
    double values[7];
    vxr_wire_f64s(fields, values, 7);
    if (fields->overrun)
        return false;
    transform->is_valid = vxr_pose_from_quaternion(&transform->pose, values, values + 3) == VXR_OK;
    return true;
}

bool vxr_transform_joins_two_frames(const vxr_transform *transform)
{
    const vxr_chars parent = transform->header.frame, child = transform->child;
    return parent.length && child.length && !vxr_same_bytes(parent, child);
}

vxr_status vxr_message_path(const vxr_ros_message *message, vxr_trajectory *path, vxr_chars *frame)
{
    vxr_ros_message poses = *message;
    poses.kind = VXR_MESSAGE_POSE;
    vxr_transform_reader reader = {&poses, vxr_message_fields(message)};
    *frame = vxr_take_header(message, &reader.fields).frame;
    reader.left = vxr_wire_u32(&reader.fields);
    for (vxr_transform transform; vxr_next_transform(&reader, &transform);) {
        if (!transform.is_valid)
            return vxr_fail(VXR_ERROR_FORMAT,
                            "its pose at %.3f is not finite, or has no unit quaternion",
                            transform.header.time);
        VXR_TRY(vxr_trajectory_add(path, transform.header.time, &transform.pose));
    }
    return vxr_message_check(&reader.fields);
}
