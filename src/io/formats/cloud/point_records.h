/* Points, with their times and colours, from records of named fields: a PointCloud2's, or a cloud
 * file's. Any thread may call these. Messages of failure give the cause alone. */
#ifndef VXR_IO_CLOUD_POINT_RECORDS_H
#define VXR_IO_CLOUD_POINT_RECORDS_H

#include <voxrig/observation.h>

#include "io/formats/text/text.h"

/* The most points in one cloud. */
#define VXR_MAX_CLOUD_POINTS ((size_t)1 << 28)

/* Numbered as in sensor_msgs/PointField. */
typedef enum vxr_value_type {
    VXR_VALUE_NONE = 0,
    VXR_VALUE_S8,
    VXR_VALUE_U8,
    VXR_VALUE_S16,
    VXR_VALUE_U16,
    VXR_VALUE_S32,
    VXR_VALUE_U32,
    VXR_VALUE_F32,
    VXR_VALUE_F64,
    VXR_VALUE_S64,
    VXR_VALUE_U64,
} vxr_value_type;

/* In bytes; 0 for what is no type. */
size_t vxr_value_size(vxr_value_type type);

typedef struct vxr_point_field {
    const char *name; /* a static string */
    vxr_value_type type;
    size_t offset; /* in a record; the field need not be aligned */
} vxr_point_field;

/* The fields that are of use. It starts as zeros. */
typedef struct vxr_point_layout {
    vxr_point_field position[3];
    vxr_point_field packed_colour; /* 0x..RRGGBB, whatever its type says */
    vxr_point_field channels[3];
    vxr_point_field times[3]; /* named as times; the first that holds such is taken */
} vxr_point_layout;

/* Tell it of every field; it keeps those whose names it knows, in any letter case. */
void vxr_point_layout_add(vxr_point_layout *layout, vxr_chars name, vxr_value_type type,
                          size_t offset);

typedef struct vxr_point_records {
    vxr_point_layout layout;
    vxr_chars data;
    size_t width, height;
    size_t point_step, row_step; /* bytes; a row_step of 0 means that rows are packed */
    bool big_endian;

    double stamp;     /* of the scan, in seconds; NaN if there is none, for its earliest point */
    double time_unit; /* seconds, if the format fixes it: times[0] then counts from the stamp */
    bool zero_is_missing;      /* lidar drivers write 0, 0, 0 for a ray with no return */
    const vxr_pose *transform; /* applied before points are rounded to floats; or NULL */
} vxr_point_records;

/* It starts as zeros, and keeps its memory from one cloud to the next. */
typedef struct vxr_point_arrays {
    size_t count;
    float *points;    /* x, y, z of each; NaN where there is no reading */
    float *times;     /* seconds after the stamp, if has_times */
    uint8_t *colours; /* red, green and blue, if has_colours */
    bool has_times, has_colours;
    const char *unused_time; /* a field that is named as a time and varies, but is not a sweep's */
    size_t point_capacity, time_capacity, colour_capacity;
} vxr_point_arrays;

void vxr_point_arrays_destroy(vxr_point_arrays *arrays);

/* Makes room for `count` points, and for times and colours if has_times and has_colours are set. */
vxr_status vxr_point_arrays_resize(vxr_point_arrays *arrays, size_t count);

/* Points an observation at them. */
void vxr_point_arrays_lend(const vxr_point_arrays *arrays, vxr_observation *observation);

/* Checks the records against their data before it takes any memory. */
vxr_status vxr_point_records_read(const vxr_point_records *records, vxr_point_arrays *arrays);

#endif
