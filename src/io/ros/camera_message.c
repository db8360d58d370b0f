/* A camera's lens from sensor_msgs/CameraInfo. */
#include <voxrig/io/calibration.h>

#include "message.h"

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

vxr_status vxr_message_camera_info(const vxr_ros_message *message, vxr_camera_info *info)
{
    if (message->kind == VXR_MESSAGE_CAMERA_TEXT) {
        VXR_TRY(vxr_message_camera_text(message, &info->raw));
        *info = (vxr_camera_info){info->raw, info->raw, vxr_pose_identity()};
        return VXR_OK;
    }
    vxr_wire fields = vxr_message_fields(message);
    vxr_take_header(message, &fields);
    const uint32_t height = vxr_wire_u32(&fields), width = vxr_wire_u32(&fields);
    const vxr_chars model = vxr_wire_string(&fields);
    const uint32_t count = vxr_wire_u32(&fields);
    double distortion[32], k[9], r[9], p[12];
    if (count > VXR_COUNT_OF(distortion))
        return vxr_fail(VXR_ERROR_FORMAT, "it has %u distortion coefficients", count);
    vxr_wire_f64s(&fields, distortion, count);
    vxr_wire_f64s(&fields, k, 9);
    vxr_wire_f64s(&fields, r, 9);
    vxr_wire_f64s(&fields, p, 12);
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
    *info = (vxr_camera_info){k[0] != 0 ? raw : rectified,
                              p[0] > 1 ? rectified : raw,
                              {{{r[0], r[1], r[2]}, {r[3], r[4], r[5]}, {r[6], r[7], r[8]}}},
                              p[0] > 1 ? -p[3] / p[0] : 0};
    if (vxr_pose_check(&info->to_rectified) != VXR_OK)
        info->to_rectified = vxr_pose_identity();
    return VXR_OK;
}

bool vxr_topic_is_rectified(const char *topic)
{
    return strstr(topic, "_rect") || strstr(topic, "/rect");
}
