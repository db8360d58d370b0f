/* Points from sensor_msgs/PointCloud2 and its compressed form, from Livox's CustomMsg, and from
 * sensor_msgs/LaserScan. */
#include <math.h>

#include "message.h"
#include "unpack.h"

static void take_layout(vxr_wire *fields, vxr_point_layout *layout)
{
    for (uint32_t left = vxr_wire_u32(fields); left > 0 && !fields->overrun; left--) {
        const vxr_chars name = vxr_wire_string(fields);
        const uint32_t offset = vxr_wire_u32(fields);
        const vxr_value_type type = (vxr_value_type)vxr_wire_number(fields, 1);
        vxr_wire_u32(fields); /* its count of values */
        vxr_point_layout_add(layout, name, type, offset);
    }
}

/* Drivers leave row_step at 0, at its value before filtering, or at the whole cloud's size. */
static size_t true_row_step(const vxr_point_records *records)
{
    const size_t row = records->width * records->point_step, size = records->data.length;
    if (records->height < 2 || records->row_step <= row)
        return 0;
    const size_t share = size / records->height;
    const bool is_even = size % records->height == 0 && share >= row;
    return is_even && (share == row || records->row_step == size) ? share : records->row_step;
}

static vxr_status read_compressed(vxr_point_records *records, vxr_wire *fields,
                                  vxr_point_arrays *arrays)
{
    vxr_wire_number(fields, 1); /* whether it is dense */
    const vxr_chars format = vxr_wire_string(fields);
    VXR_TRY(vxr_message_check(fields));
    if (format.length && !vxr_chars_is(format, "zstd") && !vxr_chars_is(format, "zlib"))
        return vxr_fail(VXR_ERROR_FORMAT, "the cloud is compressed by \"%s\", and not zstd or zlib",
                        vxr_word_of(format).text);
    vxr_blob plain = {0};
    vxr_status status = vxr_unpack_payload(records->data, &plain);
    if (status == VXR_OK) {
        records->data = (vxr_chars){(const char *)plain.data, plain.size};
        records->row_step = true_row_step(records);
        status = vxr_point_records_read(records, arrays);
    }
    vxr_blob_destroy(&plain);
    return status;
}

static vxr_status read_cloud(vxr_message_kind kind, vxr_point_records *records, vxr_wire *fields,
                             vxr_point_arrays *arrays)
{
    records->height = vxr_wire_u32(fields);
    records->width = vxr_wire_u32(fields);
    take_layout(fields, &records->layout);
    records->big_endian = vxr_wire_number(fields, 1);
    records->point_step = vxr_wire_u32(fields);
    records->row_step = vxr_wire_u32(fields);
    records->data = vxr_wire_counted(fields);
    if (kind == VXR_MESSAGE_COMPRESSED_CLOUD)
        return read_compressed(records, fields, arrays);
    VXR_TRY(vxr_message_check(fields));
    records->row_step = true_row_step(records);
    return vxr_point_records_read(records, arrays);
}

/* A point is nanoseconds from the first, x, y, z and three bytes, which CDR pads. The stamp is the
 * first point's. */
static vxr_status read_livox(vxr_point_records *records, vxr_wire *fields, vxr_point_arrays *arrays)
{
    enum {
        USED_BYTES = 16,
        POINT_BYTES = 19
    };
    vxr_wire_number(fields, 8); /* the stamp again, by the lidar's clock */
    vxr_wire_u32(fields);       /* the count again */
    vxr_wire_bytes(fields, 4);  /* the lidar's number, and three spare bytes */
    const size_t count = vxr_wire_u32(fields), step = POINT_BYTES + (fields->alignment > 1);
    const vxr_chars points = vxr_wire_bytes(fields, count ? (count - 1) * step + POINT_BYTES : 0);
    VXR_TRY(vxr_message_check(fields));

    /* Each point is a row, so that the last needs no padding. */
    records->layout = (vxr_point_layout){
        {{"x", VXR_VALUE_F32, 4}, {"y", VXR_VALUE_F32, 8}, {"z", VXR_VALUE_F32, 12}},
        .times = {{"offset_time", VXR_VALUE_U32, 0}}};
    records->data = points;
    records->width = 1;
    records->height = count;
    records->point_step = USED_BYTES;
    records->row_step = step;
    records->big_endian = fields->big_endian;
    records->time_unit = 1e-9;
    return vxr_point_records_read(records, arrays);
}

/* A range outside the scanner's limits is no reading, as in ROS's laser_geometry. */
static vxr_status read_scan(const vxr_pose *transform, vxr_wire *fields, vxr_point_arrays *arrays)
{
    const double longest_scan = 2; /* seconds */
    const double first_angle = vxr_wire_f32(fields);
    vxr_wire_f32(fields); /* the last angle */
    const double angle_step = vxr_wire_f32(fields), time_step = vxr_wire_f32(fields);
    vxr_wire_f32(fields); /* the time between scans */
    const float nearest = vxr_wire_f32(fields), furthest = vxr_wire_f32(fields);
    const size_t count = vxr_wire_u32(fields);
    fields->overrun |= count > vxr_wire_left(fields) / sizeof(float);
    VXR_TRY(vxr_message_check(fields));
    if (!isfinite(first_angle + angle_step) || (count > 1 && angle_step == 0))
        return vxr_fail(VXR_ERROR_FORMAT, "the scan's angles start at %g and go up by %g",
                        first_angle, angle_step);
    if (count && !(furthest > nearest))
        return vxr_fail(VXR_ERROR_FORMAT, "the scan's range_min is %g and its range_max %g",
                        nearest, furthest);

    arrays->has_colours = false;
    arrays->has_times = time_step != 0 && fabs(time_step) * (double)count <= longest_scan;
    arrays->unused_time = time_step != 0 && !arrays->has_times ? "time_increment" : NULL;
    VXR_TRY(vxr_point_arrays_resize(arrays, count));
    const vxr_pose to = transform ? *transform : vxr_pose_identity();
    for (size_t i = 0; i < count; i++) {
        const float stated = vxr_wire_f32(fields);
        const double range = stated > 0 && stated >= nearest && stated < furthest ? stated : NAN;
        const double angle = first_angle + (double)i * angle_step;
        const double x = range * cos(angle), y = range * sin(angle);
        for (size_t axis = 0; axis < 3; axis++)
            arrays->points[3 * i + axis] =
                (float)(to.matrix[axis][0] * x + to.matrix[axis][1] * y + to.matrix[axis][3]);
        if (arrays->has_times)
            arrays->times[i] = (float)((double)i * time_step);
    }
    return VXR_OK;
}

vxr_status vxr_message_points(const vxr_ros_message *message, const vxr_pose *transform,
                              vxr_point_arrays *arrays)
{
    vxr_wire fields = vxr_message_fields(message);
    vxr_point_records records = {.stamp = vxr_take_header(message, &fields).time,
                                 .zero_is_missing = true,
                                 .transform = transform};
    if (message->kind == VXR_MESSAGE_LASER_SCAN)
        return read_scan(transform, &fields, arrays);
    return message->kind == VXR_MESSAGE_LIVOX
               ? read_livox(&records, &fields, arrays)
               : read_cloud(message->kind, &records, &fields, arrays);
}
