/* Points from sensor_msgs/PointCloud2. */
#include "message.h"

enum {
    FLOAT32 = 7,
    FLOAT64 = 8,
};

typedef struct coordinate {
    size_t offset, size; /* a size of 0 means that there is none */
} coordinate;

static void find_coordinates(vxr_wire *fields, coordinate xyz[3])
{
    static const char *const names[] = {"x", "y", "z"};
    for (uint32_t left = vxr_wire_u32(fields); left > 0 && !fields->overrun; left--) {
        const vxr_span name = vxr_wire_string(fields);
        const uint32_t offset = vxr_wire_u32(fields);
        const uint64_t type = vxr_wire_number(fields, 1);
        vxr_wire_u32(fields); /* its count of values */
        for (int axis = 0; axis < 3; axis++)
            if (vxr_span_is(name, names[axis]))
                xyz[axis] = (coordinate){offset, type == FLOAT32 ? 4 : type == FLOAT64 ? 8 : 0};
    }
}

static float read_coordinate(const char *point, coordinate where, bool big_endian)
{
    vxr_wire value = vxr_wire_of(point + where.offset, where.size);
    value.big_endian = big_endian;
    return where.size == 4 ? vxr_wire_f32(&value) : (float)vxr_wire_f64(&value);
}

vxr_status vxr_message_points(const vxr_ros_message *message, float **points, size_t *capacity,
                              size_t *count)
{
    vxr_wire fields = vxr_message_fields(message);
    vxr_take_header(message, &fields);
    const size_t height = vxr_wire_u32(&fields), width = vxr_wire_u32(&fields);
    coordinate xyz[3] = {0};
    find_coordinates(&fields, xyz);
    const bool big_endian = vxr_wire_number(&fields, 1);
    const size_t point_step = vxr_wire_u32(&fields), stated_step = vxr_wire_u32(&fields);
    const vxr_span data = vxr_wire_counted(&fields);
    VXR_TRY(vxr_message_check(&fields));

    const size_t total = width * height;
    for (int axis = 0; axis < 3 && total > 0; axis++)
        if (!xyz[axis].size || xyz[axis].offset + xyz[axis].size > point_step)
            return vxr_fail(VXR_ERROR_FORMAT, "its points have no %c field of float32 or float64",
                            "xyz"[axis]);
    /* Many drivers leave row_step at 0, or at its value before filtering. */
    const size_t row = width * point_step, step = VXR_MAX(stated_step, row);
    if (total > 0 && (row > data.length || step * (height - 1) > data.length - row))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "the cloud has %zux%zu points of %zu bytes, but only %zu bytes", width,
                        height, point_step, data.length);

    VXR_TRY(vxr_reserve(points, capacity, total + 1, 3 * sizeof **points, "a point cloud"));
    float *out = *points;
    for (size_t y = 0; y < height && total > 0; y++)
        for (size_t x = 0; x < width; x++)
            for (int axis = 0; axis < 3; axis++)
                *out++ =
                    read_coordinate(data.start + y * step + x * point_step, xyz[axis], big_endian);
    *count = total;
    return VXR_OK;
}
