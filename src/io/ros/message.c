#include "message.h"

/* An ending that is a folder may be followed by anything. */
static bool ends_with(const char *text, const char *end)
{
    const size_t length = strlen(end);
    if (length && end[length - 1] == '/')
        return strstr(text, end) != NULL;
    return strlen(text) >= length && strcmp(text + strlen(text) - length, end) == 0;
}

/* ROS 2 puts "msg/" between a type's package and its name. */
bool vxr_is_type(const char *type, const char *known)
{
    const size_t package = strcspn(known, "/") + 1;
    if (strncmp(type, known, package) != 0)
        return false;
    const char *name = type + package;
    return strcmp(strncmp(name, "msg/", 4) == 0 ? name + 4 : name, known + package) == 0;
}

vxr_message_kind vxr_message_kind_of(const char *type, const char *topic)
{
    static const struct {
        const char *type, *name_ending;
        vxr_message_kind kind;
    } known[] = {
        {"sensor_msgs/Image", "", VXR_MESSAGE_IMAGE},
        {"sensor_msgs/CompressedImage", "", VXR_MESSAGE_COMPRESSED_IMAGE},
        {"sensor_msgs/PointCloud2", "", VXR_MESSAGE_CLOUD},
        {"point_cloud_interfaces/CompressedPointCloud2", "", VXR_MESSAGE_COMPRESSED_CLOUD},
        {"livox_ros_driver/CustomMsg", "", VXR_MESSAGE_LIVOX},
        {"livox_ros_driver2/CustomMsg", "", VXR_MESSAGE_LIVOX},
        {"livox_interfaces/CustomMsg", "", VXR_MESSAGE_LIVOX},
        {"livox_interfaces2/CustomMsg", "", VXR_MESSAGE_LIVOX},
        {"sensor_msgs/LaserScan", "", VXR_MESSAGE_LASER_SCAN},
        {"std_msgs/String", "/camera_info", VXR_MESSAGE_CAMERA_TEXT},
        {"std_msgs/String", "/option/Depth Units/value", VXR_MESSAGE_DEPTH_UNITS_TEXT},
        {"std_msgs/String", "/option/Depth_Units/value", VXR_MESSAGE_DEPTH_UNITS_TEXT},
        {"std_msgs/String", "/image/metadata", VXR_MESSAGE_DEPTH_UNITS_TEXT},
        {"std_msgs/String", "/tf/", VXR_MESSAGE_EXTRINSICS_TEXT},
        {"geometry_msgs/Transform", "/tf/", VXR_MESSAGE_EXTRINSICS},
        {"sensor_msgs/CameraInfo", "", VXR_MESSAGE_CAMERA_INFO},
        {"std_msgs/Float32", "/option/Depth Units/value", VXR_MESSAGE_DEPTH_UNITS},
        {"std_msgs/Float32", "/option/Depth_Units/value", VXR_MESSAGE_DEPTH_UNITS},
        {"tf2_msgs/TFMessage", "tf_static", VXR_MESSAGE_STATIC_TF},
        {"tf2_msgs/TFMessage", "", VXR_MESSAGE_TF},
        {"tf/tfMessage", "", VXR_MESSAGE_TF},
        {"geometry_msgs/PoseStamped", "", VXR_MESSAGE_POSE},
        {"geometry_msgs/PoseWithCovarianceStamped", "", VXR_MESSAGE_POSE},
        {"geometry_msgs/TransformStamped", "", VXR_MESSAGE_CHILD_POSE},
        {"nav_msgs/Odometry", "", VXR_MESSAGE_CHILD_POSE},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(known); i++)
        if (vxr_is_type(type, known[i].type) && ends_with(topic, known[i].name_ending))
            return known[i].kind;
    return VXR_MESSAGE_OTHER;
}

vxr_wire vxr_message_fields(const vxr_ros_message *message)
{
    enum {
        PREAMBLE_BYTES = 4,
        LITTLE_ENDIAN_BIT = 1,
        PLAIN_CDR = 0,
        PLAIN_CDR2 = 6
    };
    const uint8_t *bytes = (const uint8_t *)message->data.start;
    if (message->encoding != VXR_ENCODING_CDR)
        return vxr_wire_of(bytes, message->data.length);
    if (message->data.length < PREAMBLE_BYTES)
        return (vxr_wire){.alignment = 1, .overrun = true};
    const int form = (bytes[0] << 8 | bytes[1]) & ~LITTLE_ENDIAN_BIT;
    return (vxr_wire){.start = bytes + PREAMBLE_BYTES,
                      .size = message->data.length - PREAMBLE_BYTES,
                      .alignment = form == PLAIN_CDR ? 8 : 4,
                      .big_endian = !(bytes[1] & LITTLE_ENDIAN_BIT),
                      .overrun = form != PLAIN_CDR && form != PLAIN_CDR2};
}

vxr_status vxr_message_check(const vxr_wire *fields)
{
    if (!fields->overrun)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_FORMAT, "the message is damaged: it ends before its fields do");
}

vxr_chars vxr_take_frame_name(vxr_wire *fields)
{
    const vxr_chars name = vxr_wire_string(fields);
    return name.length && *name.start == '/' ? (vxr_chars){name.start + 1, name.length - 1} : name;
}

static double take_time(const vxr_ros_message *message, vxr_wire *fields)
{
    const uint32_t seconds = vxr_wire_u32(fields), nanoseconds = vxr_wire_u32(fields);
    const bool is_ros1 = message->encoding == VXR_ENCODING_ROS1;
    return (is_ros1 ? (double)seconds : (double)(int32_t)seconds) + nanoseconds / 1e9;
}

vxr_header vxr_take_header(const vxr_ros_message *message, vxr_wire *fields)
{
    if (message->encoding == VXR_ENCODING_ROS1)
        vxr_wire_u32(fields); /* its sequence number */
    const double stamp = take_time(message, fields);
    return (vxr_header){stamp != 0 ? stamp : message->received, vxr_take_frame_name(fields)};
}

vxr_header vxr_message_header(const vxr_ros_message *message)
{
    vxr_wire fields = vxr_message_fields(message);
    return vxr_take_header(message, &fields);
}

vxr_status vxr_message_clock(const vxr_ros_message *message, double *time)
{
    vxr_wire fields = vxr_message_fields(message);
    *time = take_time(message, &fields);
    return vxr_message_check(&fields);
}

vxr_word vxr_word_of(vxr_chars span)
{
    vxr_word word = {0};
    for (size_t i = 0; i < VXR_MIN(span.length, sizeof word.text - 1); i++)
        word.text[i] = vxr_printable(span.start[i]);
    return word;
}

vxr_status vxr_check_ros_name(vxr_chars name)
{
    if (name.length <= VXR_MAX_ROS_NAME_BYTES)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_LIMIT, "a name has %zu bytes, and the limit is %d", name.length,
                    VXR_MAX_ROS_NAME_BYTES);
}

vxr_status vxr_check_ros_count(size_t count, const char *what)
{
    if (count < VXR_MAX_ROS_NAMES)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_LIMIT, "it has more than %d %s, which is the limit",
                    VXR_MAX_ROS_NAMES, what);
}
