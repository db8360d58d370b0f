/* Which fields of a point are its time and its colour. */
#include <math.h>
#include <string.h>

#include "io/formats/cloud/point_records.h"
#include "recordings/playback.h"

enum {
    COUNT = 5,
    STEP = 13 + 3 * 8 /* x, y, z, an odd byte, and room for three fields */
};

static const double date = 1700000000.25;

typedef struct cloud {
    vxr_point_records records;
    uint8_t bytes[COUNT][STEP];
    size_t used;
} cloud;

static void put(cloud *made, int point, size_t offset, vxr_value_type type, double value)
{
    const size_t size = vxr_value_size(type);
    uint8_t bytes[8];
    if (type == VXR_VALUE_F32)
        memcpy(bytes, &(float){(float)value}, size);
    else if (type == VXR_VALUE_F64)
        memcpy(bytes, &value, size);
    else
        memcpy(bytes, &(int64_t){llround(value)}, size);
    for (size_t i = 0; i < size; i++)
        made->bytes[point][offset + i] = bytes[made->records.big_endian ? size - 1 - i : i];
}

/* Its values go evenly from `first` to `last`. */
static void add_field(cloud *made, const char *name, vxr_value_type type, double first, double last)
{
    vxr_point_layout_add(&made->records.layout, vxr_chars_of(name), type, made->used);
    for (int i = 0; i < COUNT; i++)
        put(made, i, made->used, type, first + (last - first) * i / (COUNT - 1));
    made->used += vxr_value_size(type);
}

static void begin(cloud *made, double stamp, bool big_endian)
{
    *made = (cloud){{.data = {(const char *)made->bytes, sizeof made->bytes},
                     COUNT,
                     1,
                     STEP,
                     .big_endian = big_endian,
                     stamp,
                     .zero_is_missing = true}};
    add_field(made, "x", VXR_VALUE_F32, 1, 5);
    add_field(made, "Y", VXR_VALUE_F32, 0, 0);
    add_field(made, "z", VXR_VALUE_F32, 0, 0);
    add_field(made, "ring", VXR_VALUE_U8, 0, 15);
}

static vxr_point_arrays arrays;

static void times_are_found_as_each_driver_writes_them(void **state)
{
    (void)state;
    const struct {
        const char *name;
        vxr_value_type type;
        double stamp, first, last, expected_first;
    } drivers[] = {
        {"time", VXR_VALUE_F32, date, 0, 0.1, 0},                   /* Velodyne */
        {"time", VXR_VALUE_F32, date, -0.1, 0, -0.1},               /* stamped at its end */
        {"t", VXR_VALUE_U32, date, 0, 1e8, 0},                      /* Ouster */
        {"timestamp", VXR_VALUE_F64, date, date, date + 0.1, 0},    /* Hesai */
        {"timestamp", VXR_VALUE_F64, date, date - 0.1, date, -0.1}, /* RoboSense */
        {"timestamp", VXR_VALUE_F64, date, date * 1e9, (date + 0.1) * 1e9, 0}, /* Livox */
        {"offset_time", VXR_VALUE_U32, date, 0, 1e8, 0},
        {"time_stamp", VXR_VALUE_U64, date, date * 1e6, (date + 0.1) * 1e6, 0},
        {"t", VXR_VALUE_S32, date, -1e8, 0, -0.1},
        {"timestamp", VXR_VALUE_F64, 0.2, 0.2, 0.3, 0}, /* a simulator that has just started */
        {"time", VXR_VALUE_F32, 0.2, 0, 0.1, 0},
        {"timestamp", VXR_VALUE_F64, NAN, date, date + 0.1, 0}, /* files */
        {"time", VXR_VALUE_F32, NAN, -0.1, 0, -0.1},
    };
    for (size_t i = 0; i < 2 * VXR_COUNT_OF(drivers); i++) {
        cloud made;
        begin(&made, drivers[i / 2].stamp, i % 2);
        add_field(&made, drivers[i / 2].name, drivers[i / 2].type, drivers[i / 2].first,
                  drivers[i / 2].last);
        /* A ray with no return has no time either. */
        memset(made.bytes[2], 0, STEP);
        assert_ok(vxr_point_records_read(&made.records, &arrays));
        assert_true(arrays.has_times && arrays.points[3] == 2 && isnan(arrays.points[6]));
        assert_near(arrays.times[0], drivers[i / 2].expected_first);
        assert_near(arrays.times[3], drivers[i / 2].expected_first + 0.075);
    }
    vxr_point_arrays_destroy(&arrays);
}

static void what_is_not_a_time_in_the_sweep_is_not_used(void **state)
{
    (void)state;
    const struct {
        vxr_value_type type;
        double first, last;
    } fields[] = {
        {VXR_VALUE_U32, 0, 1306368},             /* within a packet */
        {VXR_VALUE_U32, 0, 28799},               /* an index */
        {VXR_VALUE_F32, 0, 255},                 /* an intensity */
        {VXR_VALUE_F32, 0, 1},                   /* a share of the sweep */
        {VXR_VALUE_F32, date, date + 300},       /* too coarse */
        {VXR_VALUE_F64, date, date + 20},        /* many sweeps */
        {VXR_VALUE_F64, 5000, 5000.1},           /* by the lidar's own clock */
        {VXR_VALUE_F64, date + 37, date + 37.1}, /* TAI beside UTC */
        {VXR_VALUE_F32, 0, INFINITY},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(fields); i++) {
        cloud made;
        begin(&made, date, false);
        add_field(&made, "time_stamp", fields[i].type, fields[i].first, fields[i].last);
        assert_ok(vxr_point_records_read(&made.records, &arrays));
        assert_false(arrays.has_times);
        assert_string_equal(arrays.unused_time, "time_stamp");

        add_field(&made, "t", VXR_VALUE_U32, 0, 1e8);
        assert_ok(vxr_point_records_read(&made.records, &arrays));
        assert_true(arrays.has_times && !arrays.unused_time);
    }
    vxr_point_arrays_destroy(&arrays);
}

static void assert_last_is_orange(const cloud *made)
{
    assert_ok(vxr_point_records_read(&made->records, &arrays));
    assert_true(arrays.has_colours);
    assert_memory_equal(arrays.colours + (size_t)3 * (COUNT - 1), "\xFF\x80\x00", 3);
}

static void colours_come_packed_or_as_channels_of_any_depth(void **state)
{
    (void)state;
    cloud made;
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        begin(&made, date, big_endian);
        add_field(&made, "rgb", VXR_VALUE_U32, 0, 0xFFFF8000);
        made.records.layout.packed_colour.type = VXR_VALUE_F32; /* as PCL calls it; it is a NaN */
        assert_last_is_orange(&made);
    }
    const struct {
        vxr_value_type type;
        double full;
    } depths[] = {
        {VXR_VALUE_U8, 255}, {VXR_VALUE_U16, 65535}, {VXR_VALUE_F32, 1}, {VXR_VALUE_F64, 255}};
    for (size_t i = 0; i < VXR_COUNT_OF(depths); i++) {
        begin(&made, date, false);
        add_field(&made, "blue", depths[i].type, 0, 0);
        add_field(&made, "green", depths[i].type, 0, depths[i].full * 128 / 255);
        add_field(&made, "red", depths[i].type, 0, depths[i].full);
        assert_last_is_orange(&made);
    }
    vxr_point_arrays_destroy(&arrays);
}

static void far_points_keep_their_digits_through_a_transform(void **state)
{
    (void)state;
    cloud made;
    begin(&made, date, false);
    made.records.layout.position[0] = (vxr_point_field){0};
    add_field(&made, "x", VXR_VALUE_F64, 5000000.001, 5000000.005);
    made.records.transform = &(vxr_pose){{{1, 0, 0, -5000000}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    assert_ok(vxr_point_records_read(&made.records, &arrays));
    assert_near(arrays.points[3], 0.002);
    vxr_point_arrays_destroy(&arrays);
}

static void false_sizes_are_refused_before_memory_is_taken(void **state)
{
    (void)state;
    cloud made;
    begin(&made, date, false);
    made.records.height = SIZE_MAX / 2;
    assert_fails(vxr_point_records_read(&made.records, &arrays), VXR_ERROR_FORMAT,
                 "only 185 bytes");
    made.records.height = 1;
    made.records.layout.position[2].offset = STEP - 3;
    assert_fails(vxr_point_records_read(&made.records, &arrays), VXR_ERROR_FORMAT, "no z field");
    assert_fails(vxr_point_arrays_resize(&arrays, VXR_MAX_CLOUD_POINTS + 1), VXR_ERROR_LIMIT,
                 "limit");
    assert_null(arrays.points);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_found_as_each_driver_writes_them),
        cmocka_unit_test(what_is_not_a_time_in_the_sweep_is_not_used),
        cmocka_unit_test(colours_come_packed_or_as_channels_of_any_depth),
        cmocka_unit_test(far_points_keep_their_digits_through_a_transform),
        cmocka_unit_test(false_sizes_are_refused_before_memory_is_taken),
    };
    return test_main(tests);
}
