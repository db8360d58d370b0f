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
