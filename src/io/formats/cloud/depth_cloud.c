/* A depth image as a point cloud file. */
#include <voxrig/io/cloud_file.h>

#include <math.h>

#include "base/common.h"

static vxr_status deproject(vxr_stream *stream, vxr_image depth, const vxr_intrinsics *lens,
                            double depth_scale, vxr_pixels *points)
{
    vxr_device *device = vxr_stream_device(stream);
    vxr_camera *camera = NULL;
    VXR_TRY(vxr_camera_create(&camera, device, lens,
                              VXR_OPTIONS(vxr_camera_options, .depth_scale = depth_scale)));
    vxr_image image = {0};
    vxr_status status =
        vxr_image_create(&image, device, lens->width, lens->height, VXR_F32C3, NULL);
    if (status == VXR_OK)
        status = vxr_deproject(stream, camera, depth, NULL, image);
    if (status == VXR_OK)
        status = vxr_pixels_create(points, lens->width, lens->height, VXR_F32C3);
    if (status == VXR_OK)
        status = vxr_image_download(stream, image, points);
    (void)vxr_image_release(&image);
    vxr_camera_destroy(&camera);
    return status;
}

static void trim_and_measure(const vxr_pixels *points, double max_range,
                             vxr_depth_cloud_summary *summary)
{
    const double limit = max_range > 0 ? max_range * max_range : INFINITY;
    summary->nearest = summary->farthest = NAN;
    for (int y = 0; y < points->height; y++) {
        float *p = vxr_pixels_row(points, y);
        for (int x = 0; x < points->width; x++, p += 3) {
            if ((double)p[0] * p[0] + (double)p[1] * p[1] + (double)p[2] * p[2] > limit)
                p[2] = NAN;
            summary->nearest = fmin(summary->nearest, p[2]);
            summary->farthest = fmax(summary->farthest, p[2]);
        }
    }
}

vxr_status vxr_cloud_file_write_depth(const char *path, vxr_stream *stream, vxr_image depth,
                                      const vxr_intrinsics *intrinsics,
                                      const vxr_depth_cloud_options *options,
                                      vxr_depth_cloud_summary *summary)
{
    VXR_REQUIRE(stream);
    VXR_REQUIRE(intrinsics);
    vxr_depth_cloud_options local;
    VXR_TRY(VXR_READ_OPTIONS(&local, options));
    if (!(local.max_range >= 0))
        return vxr_fail(VXR_ERROR_ARGUMENT, "max_range is %g; it must be above 0", local.max_range);

    vxr_pixels points = {0};
    vxr_depth_cloud_summary found = VXR_SIZED(vxr_depth_cloud_summary);
    vxr_status status = deproject(stream, depth, intrinsics, local.depth_scale, &points);
    if (status == VXR_OK) {
        trim_and_measure(&points, local.max_range, &found);
        status = vxr_cloud_file_write_pixels(path, &points, local.colours, &found.points);
    }
    vxr_pixels_destroy(&points);
    return status == VXR_OK && summary ? VXR_WRITE_RESULT(summary, &found) : status;
}
