/* What the RealSense SDK records beside its images. Its .bag files have a Float32 for each option,
 * and its .db3 files Strings, most of them like "width=640;height=480". */
#include <math.h>

#include <voxrig/io/calibration.h>

#include "raw_image.h"

/* Takes the text up to the next separator. */
static vxr_chars take_item(vxr_chars *text, char separator)
{
    const char *end = memchr(text->start, separator, text->length);
    const vxr_chars item = {text->start, end ? (size_t)(end - text->start) : text->length};
    const size_t taken = item.length + (end != NULL);
    *text = (vxr_chars){text->start + taken, text->length - taken};
    return vxr_chars_trim(item);
}

/* Empty if the key is not there. */
static vxr_chars value_of(vxr_chars text, const char *key)
{
    while (text.length) {
        vxr_chars pair = take_item(&text, ';');
        if (vxr_chars_is(take_item(&pair, '='), key))
            return vxr_chars_trim(pair);
    }
    return text;
}

static vxr_status take_numbers(vxr_chars text, const char *key, double *values, int count)
{
    vxr_chars list = value_of(text, key);
    for (int i = 0; i < count; i++)
        if (!vxr_chars_number(count > 1 ? take_item(&list, ',') : list, &values[i]) ||
            !isfinite(values[i]) || (count > 1 && i + 1 == count && list.length))
            return vxr_fail(VXR_ERROR_FORMAT, "its %s is not %d number%s", key, count,
                            count > 1 ? "s" : "");
    return VXR_OK;
}

static vxr_chars text_of(const vxr_ros_message *message)
{
    vxr_wire fields = vxr_message_fields(message);
    return vxr_wire_string(&fields);
}

/* The float nearest to 0.001 stands for 0.001. */
static double meant_by(float stated)
{
    char digits[32];
    double value = 0;
    vxr_format_c(digits, sizeof digits, "%.6g", stated);
    vxr_chars_number(vxr_chars_of(digits), &value);
    return value;
}

/* The SDK's own Image in a .bag has one more field than ROS's. */
static double unit_of_image(const vxr_ros_message *message)
{
    vxr_image_fields image;
    if (message->encoding != VXR_ENCODING_ROS1 || vxr_message_image_fields(message, &image) ||
        vxr_wire_left(&image.rest) != sizeof(float))
        return 0;
    return meant_by(vxr_wire_f32(&image.rest));
}

double vxr_message_depth_scale(const vxr_ros_message *message)
{
    double scale = 0;
    if (message->kind == VXR_MESSAGE_IMAGE) {
        scale = unit_of_image(message);
    } else if (message->kind == VXR_MESSAGE_DEPTH_UNITS) {
        vxr_wire fields = vxr_message_fields(message);
        scale = meant_by(vxr_wire_f32(&fields));
    } else if (message->kind == VXR_MESSAGE_DEPTH_UNITS_TEXT) {
        const vxr_chars text = text_of(message), value = value_of(text, "depth_units");
        if (!vxr_chars_number(value.length ? value : vxr_chars_trim(text), &scale))
            scale = 0;
    }
    return scale >= 1e-9 && scale <= 1e9 ? scale : 0;
}

vxr_status vxr_message_camera_text(const vxr_ros_message *message, vxr_intrinsics *camera)
{
    static const char *const keys[] = {"width", "height", "fx", "fy", "ppx", "ppy"};
    const vxr_chars text = text_of(message);
    double values[VXR_COUNT_OF(keys)], distortion[5];
    for (size_t i = 0; i < VXR_COUNT_OF(keys); i++)
        VXR_TRY(take_numbers(text, keys[i], &values[i], 1));
    VXR_TRY(take_numbers(text, "coeffs", distortion, VXR_COUNT_OF(distortion)));
    *camera = (vxr_intrinsics){(int)VXR_CLAMP(values[0], 0, VXR_MAX_SIDE),
                               (int)VXR_CLAMP(values[1], 0, VXR_MAX_SIDE),
                               values[2],
                               values[3],
                               values[4],
                               values[5]};
    return vxr_intrinsics_set_lens(camera, vxr_word_of(value_of(text, "model")).text, distortion,
                                   VXR_COUNT_OF(distortion));
}

vxr_status vxr_message_extrinsics(const vxr_ros_message *message, vxr_pose *pose)
{
    double position[3], turn[9];
    if (message->kind == VXR_MESSAGE_EXTRINSICS) {
        vxr_wire fields = vxr_message_fields(message);
        vxr_wire_f64s(&fields, position, 3);
        vxr_wire_f64s(&fields, turn, 4);
        VXR_TRY(vxr_message_check(&fields));
        return vxr_pose_from_quaternion(pose, position, turn);
    }
    VXR_TRY(take_numbers(text_of(message), "translation", position, 3));
    VXR_TRY(take_numbers(text_of(message), "rotation", turn, 9));
    /* The rotation comes by columns. */
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            pose->matrix[row][column] = column < 3 ? turn[3 * column + row] : position[row];
    return vxr_pose_check(pose);
}
