#include <voxrig/io/cloud_file.h>

#include <math.h>
#include <string.h>

#include <voxrig/io/output.h>

#include "io/formats/files/files.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "coordinates are written as they lie");

enum {
    LARGEST_RECORD = 3 * sizeof(double) + 4
};

bool vxr_cloud_file_named(const char *path)
{
    return path && (vxr_path_has_extension(path, ".ply") || vxr_path_has_extension(path, ".pcd"));
}

static void write_ply_header(FILE *file, const vxr_cloud *cloud)
{
    fprintf(file, "ply\nformat binary_little_endian 1.0\nelement vertex %zu\n", cloud->count);
    for (const char *axis = "xyz"; *axis; axis++)
        fprintf(file, "property %s %c\n", cloud->doubles ? "double" : "float", *axis);
    if (cloud->coloured)
        fputs("property uchar red\nproperty uchar green\nproperty uchar blue\n", file);
    fputs("end_header\n", file);
}

/* PCL keeps a colour's bits in a field that it calls a float. */
static void write_pcd_header(FILE *file, const vxr_cloud *cloud)
{
    const bool rgb = cloud->coloured;
    fprintf(file,
            "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\n"
            "FIELDS x y z%s\nSIZE %s%s\nTYPE F F F%s\nCOUNT 1 1 1%s\n"
            "WIDTH %zu\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS %zu\nDATA binary\n",
            rgb ? " rgb" : "", cloud->doubles ? "8 8 8" : "4 4 4", rgb ? " 4" : "", rgb ? " F" : "",
            rgb ? " 1" : "", cloud->count, cloud->count);
}

static size_t encode(const vxr_cloud *cloud, bool pcd, const vxr_cloud_point *point, uint8_t *out)
{
    const double *exact = point->position;
    size_t size = sizeof point->position;
    if (cloud->doubles) {
        memcpy(out, exact, size);
    } else {
        const float rounded[3] = {(float)exact[0], (float)exact[1], (float)exact[2]};
        size = sizeof rounded;
        memcpy(out, rounded, size);
    }
    if (!cloud->coloured)
        return size;
    const uint8_t *rgb = point->colour, packed[4] = {rgb[2], rgb[1], rgb[0], 0};
    memcpy(out + size, pcd ? packed : rgb, pcd ? 4 : 3);
    return size + (pcd ? 4 : 3);
}

static vxr_status write_points(vxr_output *output, const vxr_cloud *cloud, bool pcd)
{
    uint8_t chunk[16384];
    size_t used = 0;
    for (size_t i = 0; i < cloud->count; i++) {
        if (used + LARGEST_RECORD > sizeof chunk) {
            VXR_TRY(vxr_output_write(output, chunk, used));
            used = 0;
        }
        vxr_cloud_point point = {0};
        cloud->point(cloud->data, i, &point);
        used += encode(cloud, pcd, &point, chunk + used);
    }
    return used ? vxr_output_write(output, chunk, used) : VXR_OK;
}

vxr_status vxr_cloud_file_write(const char *path, const vxr_cloud *cloud)
{
    VXR_REQUIRE(path);
    VXR_REQUIRE(cloud);
    vxr_cloud given;
    VXR_TRY(VXR_READ_OPTIONS(&given, cloud));
    if (given.count && !given.point)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: cloud->point is NULL", __func__);
    if (!vxr_cloud_file_named(path) && strcmp(path, "-") != 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: a point cloud's name must end in .ply or .pcd",
                        path);

    const bool pcd = vxr_path_has_extension(path, ".pcd");
    vxr_output *output = NULL;
    VXR_TRY(vxr_output_create(&output, path));
    (pcd ? write_pcd_header : write_ply_header)(vxr_output_file(output), &given);
    return vxr_output_finish(&output, write_points(output, &given, pcd));
}

/* The finite points of an image, found one after another. */

typedef struct image_cloud {
    vxr_pixels points, colours;
    struct place {
        int x, y;
    } * next;
} image_cloud;

static const float *finite_point(const vxr_pixels *points, int x, int y)
{
    const float *point = (const float *)vxr_pixels_row(points, y) + 3 * (ptrdiff_t)x;
    return isfinite(point[0]) && isfinite(point[1]) && isfinite(point[2]) ? point : NULL;
}

static void read_colour(const vxr_pixels *colours, int x, int y, uint8_t rgb[3])
{
    const int channels = vxr_format_channels(colours->format);
    const void *row = vxr_pixels_row(colours, y);
    for (int i = 0; i < 3; i++) {
        const ptrdiff_t at = (ptrdiff_t)x * channels + (channels >= 3 ? i : 0);
        rgb[i] = vxr_format_sample(colours->format) == VXR_U8 ? ((const uint8_t *)row)[at]
                                                              : ((const uint16_t *)row)[at] >> 8;
    }
}

static void next_image_point(const void *data, size_t index, vxr_cloud_point *point)
{
    (void)index;
    const image_cloud *cloud = data;
    for (const float *found = NULL; !found;) {
        const struct place at = *cloud->next;
        const bool row_ends = at.x + 1 == cloud->points.width;
        *cloud->next = (struct place){row_ends ? 0 : at.x + 1, at.y + row_ends};
        found = finite_point(&cloud->points, at.x, at.y);
        for (int i = 0; found && i < 3; i++)
            point->position[i] = found[i];
        if (found && cloud->colours.data)
            read_colour(&cloud->colours, at.x, at.y, point->colour);
    }
}

static vxr_status read_colours(image_cloud *cloud, const vxr_pixels *colours)
{
    VXR_TRY(vxr_read_pixels(&cloud->colours, colours));
    const vxr_format sample = vxr_format_sample(colours->format);
    if (sample != VXR_U8 && sample != VXR_U16)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the colours are %s; they must have 8 or 16 bits",
                        vxr_format_name(colours->format));
    if (colours->width != cloud->points.width || colours->height != cloud->points.height)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the colours are %dx%d, but the points are %dx%d",
                        colours->width, colours->height, cloud->points.width, cloud->points.height);
    return VXR_OK;
}

vxr_status vxr_cloud_file_write_pixels(const char *path, const vxr_pixels *points,
                                       const vxr_pixels *colours, size_t *written)
{
    VXR_REQUIRE(points);
    image_cloud cloud = {.next = &(struct place){0, 0}};
    VXR_TRY(vxr_read_pixels(&cloud.points, points));
    if (points->format != VXR_F32C3)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: points is %s; it must be f32c3", __func__,
                        vxr_format_name(points->format));
    if (colours)
        VXR_TRY(read_colours(&cloud, colours));

    size_t count = 0;
    for (int y = 0; y < points->height; y++)
        for (int x = 0; x < points->width; x++)
            count += finite_point(&cloud.points, x, y) != NULL;
    VXR_TRY(
        vxr_cloud_file_write(path, VXR_OPTIONS(vxr_cloud, .count = count, .point = next_image_point,
                                               .data = &cloud, .coloured = colours != NULL)));
    if (written)
        *written = count;
    return VXR_OK;
}
