#include "messages.h"

#include <voxrig/io/calibration.h>

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

vxr_message_kind vxr_message_kind_of(const vxr_bag_topic *topic)
{
    static const struct {
        const char *type, *name_ending;
        vxr_message_kind kind;
    } known[] = {
        {"sensor_msgs/Image", "", VXR_MESSAGE_IMAGE},
        {"sensor_msgs/CompressedImage", "", VXR_MESSAGE_COMPRESSED_IMAGE},
        {"sensor_msgs/PointCloud2", "", VXR_MESSAGE_CLOUD},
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
    for (size_t i = 0; topic->encoding != VXR_ENCODING_OTHER && i < VXR_COUNT_OF(known); i++)
        if (strcmp(topic->type, known[i].type) == 0 && ends_with(topic->name, known[i].name_ending))
            return known[i].kind;
    return VXR_MESSAGE_OTHER;
}

vxr_wire vxr_message_fields(const vxr_bag_message *message)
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

static vxr_span frame_name(vxr_wire *fields)
{
    const vxr_span name = vxr_wire_string(fields);
    return name.length && *name.start == '/' ? (vxr_span){name.start + 1, name.length - 1} : name;
}

vxr_header vxr_message_header(const vxr_bag_message *message, vxr_wire *fields)
{
    const bool is_ros1 = message->encoding == VXR_ENCODING_ROS1;
    if (is_ros1)
        vxr_wire_u32(fields); /* its sequence number */
    const uint32_t seconds = vxr_wire_u32(fields), nanoseconds = vxr_wire_u32(fields);
    const double stamp = (is_ros1 ? (double)seconds : (double)(int32_t)seconds) + nanoseconds / 1e9;
    return (vxr_header){stamp != 0 ? stamp : message->time, frame_name(fields)};
}

static void take_doubles(vxr_wire *fields, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = vxr_wire_f64(fields);
}

typedef struct sensor_window {
    uint32_t binning_x, binning_y, x, y, height, width;
} sensor_window;

/* As ROS's image_geometry does. */
static void apply_window(vxr_intrinsics *camera, const sensor_window *window)
{
    const double across = VXR_MAX(window->binning_x, 1), down = VXR_MAX(window->binning_y, 1);
    const double width = window->width ? window->width : (double)camera->width;
    const double height = window->height ? window->height : (double)camera->height;
    camera->width = (int)VXR_MIN(width / across, VXR_MAX_SIDE);
    camera->height = (int)VXR_MIN(height / down, VXR_MAX_SIDE);
    camera->fx /= across;
    camera->fy /= down;
    camera->cx = (camera->cx - window->x) / across;
    camera->cy = (camera->cy - window->y) / down;
}

vxr_status vxr_message_camera_info(const vxr_bag_message *message, vxr_camera_info *info)
{
    vxr_wire fields = vxr_message_fields(message);
    vxr_message_header(message, &fields);
    const uint32_t height = vxr_wire_u32(&fields), width = vxr_wire_u32(&fields);
    const vxr_span model = vxr_wire_string(&fields);
    const uint32_t count = vxr_wire_u32(&fields);
    double distortion[32], k[9], r[9], p[12];
    if (count > VXR_COUNT_OF(distortion))
        return vxr_fail(VXR_ERROR_FORMAT, "it has %u distortion coefficients", count);
    take_doubles(&fields, distortion, count);
    take_doubles(&fields, k, 9);
    take_doubles(&fields, r, 9);
    take_doubles(&fields, p, 12);
    sensor_window window;
    uint32_t *const parts[] = {&window.binning_x, &window.binning_y, &window.x,
                               &window.y,         &window.height,    &window.width};
    for (size_t i = 0; i < VXR_COUNT_OF(parts); i++)
        *parts[i] = vxr_wire_u32(&fields);
    VXR_TRY(vxr_message_check(&fields));
    if (k[0] == 0 && p[0] == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "its matrices are zero: the camera was not calibrated");

    const int columns = (int)VXR_MIN(width, VXR_MAX_SIDE),
              rows = (int)VXR_MIN(height, VXR_MAX_SIDE);
    vxr_intrinsics raw = {columns, rows, k[0], k[4], k[2], k[5]};
    vxr_intrinsics rectified = {columns, rows, p[0], p[5], p[2], p[6]};
    VXR_TRY(vxr_intrinsics_set_lens(&raw, vxr_word_of(model).text, distortion, (int)count));
    apply_window(&raw, &window);
    apply_window(&rectified, &window);
    /* Some writers fill P with the identity, which is no camera. */
    *info = (vxr_camera_info){k[0] != 0 ? raw : rectified, p[0] > 1 ? rectified : raw};
    return VXR_OK;
}

vxr_word vxr_word_of(vxr_span span)
{
    vxr_word word = {0};
    for (size_t i = 0; i < VXR_MIN(span.length, sizeof word.text - 1); i++)
        word.text[i] = vxr_printable(span.start[i]);
    return word;
}

vxr_status vxr_message_transforms(const vxr_bag_message *message, vxr_message_kind kind,
                                  vxr_transform_taker *take, void *data, bool *whole)
{
    vxr_wire fields = vxr_message_fields(message);
    const bool is_list = kind == VXR_MESSAGE_TF || kind == VXR_MESSAGE_STATIC_TF;
    for (uint32_t left = is_list ? vxr_wire_u32(&fields) : 1; left > 0; left--) {
        vxr_transform transform = {.header = vxr_message_header(message, &fields)};
        transform.child = kind == VXR_MESSAGE_POSE ? vxr_span_of("") : frame_name(&fields);
        double values[7];
        take_doubles(&fields, values, 7);
        if (fields.overrun)
            break;
        transform.is_valid =
            vxr_pose_from_quaternion(&transform.pose, values, values + 3) == VXR_OK;
        VXR_TRY(take(data, &transform));
    }
    *whole = !fields.overrun;
    return VXR_OK;
}
