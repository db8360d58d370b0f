#include "point_records.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Seconds. A sweep is no shorter and no longer, and its stamp lies in it or near. The two are less
 * than a thousand times apart, so at most one unit fits. */
static const double shortest_sweep = 0.004, longest_sweep = 0.6, furthest_stamp = 0.25;

size_t vxr_value_size(vxr_value_type type)
{
    static const uint8_t sizes[] = {0, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8};
    return (size_t)type < VXR_COUNT_OF(sizes) ? sizes[type] : 0;
}

static bool is_real(vxr_value_type type)
{
    return type == VXR_VALUE_F32 || type == VXR_VALUE_F64;
}

static bool take_field(vxr_point_field *slot, vxr_point_field field, vxr_chars name,
                       const char *const *names)
{
    for (; *names && !slot->type; names++) {
        if (vxr_chars_is(name, *names)) {
            *slot = (vxr_point_field){*names, field.type, field.offset};
            return true;
        }
    }
    return false;
}

void vxr_point_layout_add(vxr_point_layout *layout, vxr_chars name, vxr_value_type type,
                          size_t offset)
{
    static const char *const axes[3][2] = {{"x"}, {"y"}, {"z"}};
    static const char *const channels[3][4] = {{"r", "red", "diffuse_red"},
                                               {"g", "green", "diffuse_green"},
                                               {"b", "blue", "diffuse_blue"}};
    static const char *const packed[] = {"rgb", "rgba", NULL};
    static const char *const times[] = {
        "time",        "t",           "timestamp",  "time_stamp",
        "offset_time", "time_offset", "point_time", "point_time_offset",
        "times",       "timestamps",  "stamp",      NULL};
    const vxr_point_field field = {.type = type, .offset = offset};
    const size_t size = vxr_value_size(type);
    for (int i = 0; i < 3 && size; i++)
        if (take_field(&layout->position[i], field, name, axes[i]) ||
            take_field(&layout->channels[i], field, name, channels[i]) ||
            take_field(&layout->times[i], field, name, times))
            return;
    if (size == 4)
        take_field(&layout->packed_colour, field, name, packed);
}

/* Arrays */

void vxr_point_arrays_destroy(vxr_point_arrays *arrays)
{
    vxr_free(arrays->points);
    vxr_free(arrays->times);
    vxr_free(arrays->colours);
    *arrays = (vxr_point_arrays){0};
}

/* One more, so that an empty cloud has an address too. */
vxr_status vxr_point_arrays_resize(vxr_point_arrays *arrays, size_t count)
{
    const char *what = "a point cloud";
    if (count > VXR_MAX_CLOUD_POINTS)
        return vxr_fail(VXR_ERROR_LIMIT, "the cloud has %zu points, and the limit is %zu", count,
                        VXR_MAX_CLOUD_POINTS);
    VXR_TRY(
        vxr_reserve(&arrays->points, &arrays->point_capacity, count + 1, 3 * sizeof(float), what));
    if (arrays->has_times)
        VXR_TRY(
            vxr_reserve(&arrays->times, &arrays->time_capacity, count + 1, sizeof(float), what));
    if (arrays->has_colours)
        VXR_TRY(vxr_reserve(&arrays->colours, &arrays->colour_capacity, count + 1, 3, what));
    arrays->count = count;
    return VXR_OK;
}

void vxr_point_arrays_lend(const vxr_point_arrays *arrays, vxr_observation *observation)
{
    observation->points = arrays->points;
    observation->point_count = arrays->count;
    observation->point_times = arrays->has_times ? arrays->times : NULL;
    observation->point_colours = arrays->has_colours ? arrays->colours : NULL;
}

/* Values */

/* Goes through the records, row by row. */
typedef struct record_walk {
    const vxr_point_records *records;
    size_t row, column; /* in bytes */
} record_walk;

static inline const char *next_record(record_walk *walk)
{
    const vxr_point_records *records = walk->records;
    if (walk->column == records->width * records->point_step) {
        walk->row += records->row_step ? records->row_step : walk->column;
        walk->column = 0;
    }
    walk->column += records->point_step;
    return records->data.start + walk->row + walk->column - records->point_step;
}

static inline uint32_t bits32(const char *at, bool big_endian)
{
    uint32_t bits;
    memcpy(&bits, at, sizeof bits);
    return big_endian ? __builtin_bswap32(bits) : bits;
}

static double other_value(const char *at, vxr_value_type type, bool big_endian)
{
    const size_t size = vxr_value_size(type);
    const bool is_signed = type == VXR_VALUE_S8 || type == VXR_VALUE_S16 || type == VXR_VALUE_S32 ||
                           type == VXR_VALUE_S64;
    const bool is_negative = is_signed && at[big_endian ? 0 : size - 1] & 0x80;
    uint64_t bits = is_negative ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | (uint8_t)at[big_endian ? i : size - 1 - i];
    if (type != VXR_VALUE_F64)
        return is_negative ? (double)(int64_t)bits : (double)bits;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double value_of(const char *record, vxr_point_field field, bool big_endian)
{
    if (field.type == VXR_VALUE_F64 && !big_endian) {
        double value;
        memcpy(&value, record + field.offset, sizeof value);
        return value;
    }
    if (field.type != VXR_VALUE_F32 && field.type != VXR_VALUE_U32)
        return other_value(record + field.offset, field.type, big_endian);
    const uint32_t bits = bits32(record + field.offset, big_endian);
    float real;
    memcpy(&real, &bits, sizeof real);
    return field.type == VXR_VALUE_F32 ? (double)real : (double)bits;
}

static bool fits(const vxr_point_records *records, vxr_point_field field)
{
    return field.type && field.offset <= records->point_step &&
           vxr_value_size(field.type) <= records->point_step - field.offset;
}

/* Positions and colours */

/* Nearly every driver writes x, y and z as three floats in a row, which need only be copied. */
static bool has_plain_positions(const vxr_point_records *records)
{
    const vxr_point_field *fields = records->layout.position;
    for (size_t axis = 0; axis < 3; axis++)
        if (fields[axis].type != VXR_VALUE_F32 || fields[axis].offset != fields->offset + 4 * axis)
            return false;
    return !records->big_endian && !records->transform;
}

static void copy_positions(const vxr_point_records *given, vxr_point_arrays *arrays)
{
    static const float missing[3] = {NAN, NAN, NAN};
    /* A copy, which the stores below cannot change. */
    const vxr_point_records records = *given;
    record_walk walk = {&records};
    for (float *out = arrays->points, *end = out + 3 * arrays->count; out < end; out += 3) {
        const char *position = next_record(&walk) + records.layout.position->offset;
        const uint32_t bits =
            bits32(position, false) | bits32(position + 4, false) | bits32(position + 8, false);
        const bool is_zero = bits << 1 == 0; /* of either sign */
        memcpy(out, is_zero && records.zero_is_missing ? (const char *)missing : position,
               sizeof missing);
    }
}

static void read_positions(const vxr_point_records *records, vxr_point_arrays *arrays)
{
    const vxr_point_field *fields = records->layout.position;
    record_walk walk = {records};
    for (size_t i = 0; i < arrays->count; i++) {
        const char *record = next_record(&walk);
        double p[3];
        for (int axis = 0; axis < 3; axis++)
            p[axis] = value_of(record, fields[axis], records->big_endian);
        const bool is_missing = records->zero_is_missing && p[0] == 0 && p[1] == 0 && p[2] == 0;
        for (size_t axis = 0; axis < 3; axis++) {
            const double *m = records->transform ? records->transform->matrix[axis] : NULL;
            const double value = m ? m[0] * p[0] + m[1] * p[1] + m[2] * p[2] + m[3] : p[axis];
            arrays->points[3 * i + axis] = is_missing ? NAN : (float)value;
        }
    }
}

static bool has_colours(const vxr_point_records *records)
{
    const vxr_point_field *channels = records->layout.channels;
    return fits(records, records->layout.packed_colour) ||
           (fits(records, channels[0]) && fits(records, channels[1]) && fits(records, channels[2]));
}

/* The value of full brightness: channels come as bytes, as 16 bits, and as reals up to 1. */
static double full_scale(const vxr_point_records *records, size_t count)
{
    const vxr_point_field *channels = records->layout.channels;
    double highest = 0;
    record_walk walk = {records};
    for (size_t i = 0; i < count && vxr_value_size(channels->type) > 1; i++) {
        const char *record = next_record(&walk);
        for (int c = 0; c < 3; c++)
            highest = fmax(highest, value_of(record, channels[c], records->big_endian));
    }
    return is_real(channels->type) && highest < 2 ? 1 : highest < 256 ? 255 : 65535;
}

static void read_colours(const vxr_point_records *records, vxr_point_arrays *arrays)
{
    const vxr_point_layout *layout = &records->layout;
    const bool is_packed = fits(records, layout->packed_colour);
    const double gain = is_packed ? 1 : 255 / full_scale(records, arrays->count);
    uint8_t *out = arrays->colours;
    record_walk walk = {records};
    for (size_t i = 0; i < arrays->count; i++) {
        const char *record = next_record(&walk);
        for (int c = 0; c < 3; c++) {
            if (is_packed) {
                *out++ =
                    (uint8_t)(bits32(record + layout->packed_colour.offset, records->big_endian) >>
                              (16 - 8 * c));
            } else {
                const double level =
                    gain * value_of(record, layout->channels[c], records->big_endian);
                *out++ = (uint8_t)(level > 0 ? fmin(level + 0.5, 255) : 0);
            }
        }
    }
}

/* Times */

static bool is_reading(const vxr_point_arrays *arrays, size_t i)
{
    const float *point = &arrays->points[3 * i];
    return isfinite(point[0] + point[1] + point[2]);
}

typedef struct value_range {
    double low, high;
} value_range;

/* Among the points that are readings; one that is NaN makes it endless. */
static value_range range_of(const vxr_point_records *records, const vxr_point_arrays *arrays,
                            vxr_point_field field)
{
    value_range range = {DBL_MAX, -DBL_MAX};
    record_walk walk = {records};
    for (size_t i = 0; i < arrays->count; i++) {
        const double value = value_of(next_record(&walk), field, records->big_endian);
        if (!is_reading(arrays, i))
            continue;
        range.low = value < range.low ? value : range.low;
        range.high = isnan(value) ? INFINITY : value > range.high ? value : range.high;
    }
    return range;
}

/* A value's seconds after the stamp are (value - zero) * unit. */
typedef struct time_scale {
    double zero, unit;
} time_scale;

/* From the stamp to the nearest point. */
static double distance_from_stamp(value_range range, time_scale scale)
{
    return fmax(0, fmax(range.low - scale.zero, scale.zero - range.high)) * scale.unit;
}

/* Drivers count from the stamp in real seconds (Velodyne) or in nanoseconds (Ouster), or from 1970
 * in seconds (Hesai) or nanoseconds (Livox). Milliseconds and microseconds are believed only where
 * the date bears them out, since an index or an intensity would pass for them. */
static bool find_scale(const vxr_point_records *records, vxr_value_type type, value_range range,
                       time_scale *found)
{
    static const double units[] = {1, 1e-3, 1e-6, 1e-9};
    for (size_t i = 0; i < VXR_COUNT_OF(units); i++) {
        const double unit = units[i], span = (range.high - range.low) * unit;
        if (!(span >= shortest_sweep && span <= longest_sweep))
            continue;
        const bool has_stamp = !isnan(records->stamp),
                   is_date = range.low * unit > 1e8 && range.low * unit < 1e10;
        if (!is_date && unit != 1e-9 && !(unit == 1 && is_real(type)))
            return false;
        const time_scale relative = {0, unit};
        const time_scale absolute = {has_stamp ? records->stamp / unit : range.low, unit};
        *found = distance_from_stamp(range, relative) <=
                         (has_stamp ? distance_from_stamp(range, absolute) : furthest_stamp)
                     ? relative
                     : absolute;
        return distance_from_stamp(range, *found) <= furthest_stamp;
    }
    return false;
}

static vxr_status read_times(const vxr_point_records *records, vxr_point_arrays *arrays,
                             vxr_point_field field, time_scale scale)
{
    arrays->has_times = true;
    arrays->unused_time = NULL;
    VXR_TRY(vxr_point_arrays_resize(arrays, arrays->count));
    record_walk walk = {records};
    for (size_t i = 0; i < arrays->count; i++) {
        const double value = value_of(next_record(&walk), field, records->big_endian);
        arrays->times[i] = is_reading(arrays, i) ? (float)((value - scale.zero) * scale.unit) : 0;
    }
    return VXR_OK;
}

static vxr_status find_times(const vxr_point_records *records, vxr_point_arrays *arrays)
{
    for (size_t i = 0; i < VXR_COUNT_OF(records->layout.times); i++) {
        const vxr_point_field field = records->layout.times[i];
        if (!fits(records, field))
            continue;
        const value_range range = range_of(records, arrays, field);
        time_scale scale = {0, records->time_unit};
        if (range.high <= range.low)
            continue;
        if (records->time_unit > 0 || find_scale(records, field.type, range, &scale))
            return read_times(records, arrays, field, scale);
        arrays->unused_time = field.name;
    }
    return VXR_OK;
}

static vxr_status check_records(const vxr_point_records *records)
{
    for (int axis = 0; axis < 3; axis++)
        if (!fits(records, records->layout.position[axis]) ||
            !is_real(records->layout.position[axis].type))
            return vxr_fail(VXR_ERROR_FORMAT, "its points have no %c field of float32 or float64",
                            "xyz"[axis]);
    const size_t size = records->data.length;
    const bool row_fits = records->width <= size / records->point_step;
    const size_t row = records->width * records->point_step;
    const size_t step = records->row_step ? records->row_step : row;
    if (row_fits && step >= row && records->height - 1 <= (size - row) / step)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_FORMAT,
                    "the cloud has %zux%zu points of %zu bytes, but only %zu bytes%s",
                    records->width, records->height, records->point_step, size,
                    step != row ? ", with its rows spaced as it says" : "");
}

vxr_status vxr_point_records_read(const vxr_point_records *records, vxr_point_arrays *arrays)
{
    const bool is_empty = records->width == 0 || records->height == 0;
    if (!is_empty)
        VXR_TRY(check_records(records));
    arrays->has_times = false;
    arrays->unused_time = NULL;
    arrays->has_colours = has_colours(records);
    VXR_TRY(vxr_point_arrays_resize(arrays, records->width * records->height));
    (has_plain_positions(records) ? copy_positions : read_positions)(records, arrays);
    if (arrays->has_colours)
        read_colours(records, arrays);
    return find_times(records, arrays);
}
