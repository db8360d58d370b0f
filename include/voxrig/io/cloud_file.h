/* Point cloud files; see docs/lidar.md. These calls block, and any thread may make them. */
#ifndef VOXRIG_IO_CLOUD_FILE_H
#define VOXRIG_IO_CLOUD_FILE_H

#include <voxrig/camera.h>

VXR_BEGIN_API

/* Reading: .pcd, .ply and KITTI's .bin */

/* A larger file, or one that unpacks to more, is refused with VXR_ERROR_LIMIT before it is read. */
#define VXR_MAX_CLOUD_FILE_BYTES (((size_t)1 << 32) - 1)

/* Only the library makes these, so fields may be added at the end. */
typedef struct vxr_point_cloud {
    size_t count;
    const float *points;    /* x, y, z of each, from `origin`; NaN where the file has no reading */
    const uint8_t *colours; /* red, green and blue of each; or NULL */
    const float *times;     /* seconds from the scan's stamp, or from its first point; or NULL */
    double origin[3];   /* 0, unless floats could not hold the points, as with UTM coordinates */
    vxr_pose viewpoint; /* a .pcd's: the sensor's pose among the points; else the identity */

    const char *format;      /* "PCD binary_compressed", "PLY ascii", "KITTI .bin" and so on */
    const char *fields;      /* their names, with spaces between */
    const char *unused_time; /* a field named as a time that is not one within a sweep; or NULL */
    size_t faces;            /* of a .ply; they are not read */
} vxr_point_cloud;

/* The format is told from the contents, except that a .bin must be named so. */
vxr_status vxr_cloud_file_read(const char *path, vxr_point_cloud **cloud);

/* The same for a file's bytes. `name` is for messages, and for its extension. */
vxr_status vxr_cloud_file_decode(const char *name, const void *bytes, size_t size,
                                 vxr_point_cloud **cloud);
void vxr_point_cloud_destroy(vxr_point_cloud **cloud);

/* Whether the extension is .pcd, .ply or .bin, in any letter case. */
bool vxr_cloud_file_readable(const char *path);

/* Writing: binary .ply and .pcd */

typedef struct vxr_cloud_point {
    double position[3];
    uint8_t colour[3]; /* red, green, blue */
} vxr_cloud_point;

/* Points that are made as they are written, so a cloud of any size needs no memory. */
typedef struct vxr_cloud {
    size_t struct_size;
    size_t count;
    void (*point)(const void *data, size_t index, vxr_cloud_point *point); /* in rising order */
    const void *data;
    bool coloured;
    bool doubles; /* 64-bit coordinates, for points far from the origin; default 32-bit */
} vxr_cloud;

/* The extension picks the format, and "-" is PLY on stdout. Write `cloud` with VXR_OPTIONS. */
vxr_status vxr_cloud_file_write(const char *path, const vxr_cloud *cloud);

/* The finite points of an f32c3 image, row after row. `colours` is NULL, or a grey, RGB or RGBA
 * image of the same size with 8 or 16 bits. `written` may be NULL. */
vxr_status vxr_cloud_file_write_pixels(const char *path, const vxr_pixels *points,
                                       const vxr_pixels *colours, size_t *written);

typedef struct vxr_depth_cloud_options {
    size_t struct_size;
    double depth_scale;        /* metres a unit; default 0.001 for u16 depth and 1 for f32 */
    double max_range;          /* points farther from the camera are left out; default none */
    const vxr_pixels *colours; /* as above, aligned to the depth; or NULL */
} vxr_depth_cloud_options;

typedef struct vxr_depth_cloud_summary {
    size_t struct_size;
    size_t points;
    double nearest, farthest; /* depths in metres; NaN if there are no points */
} vxr_depth_cloud_summary;

/* A depth image's points, in the camera's frame. It waits for `stream`. `summary` may be NULL. */
vxr_status vxr_cloud_file_write_depth(const char *path, vxr_stream *stream, vxr_image depth,
                                      const vxr_intrinsics *intrinsics,
                                      const vxr_depth_cloud_options *options,
                                      vxr_depth_cloud_summary *summary);

/* Whether the extension is .ply or .pcd, in any letter case. */
bool vxr_cloud_file_named(const char *path);

VXR_END_API

#endif
