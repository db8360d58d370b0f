#include "depth_cloud.h"

#include <math.h>

#include <voxrig/io/cloud_file.h>

vxr_status cli_upload(const cli *cli, const vxr_pixels *pixels, vxr_image *image)
{
    VXR_TRY(
        vxr_image_create(image, cli->device, pixels->width, pixels->height, pixels->format, NULL));
    return vxr_image_upload(cli->stream, pixels, *image);
}

vxr_status cli_download(const cli *cli, vxr_image image, vxr_pixels *pixels)
{
    vxr_image_info info = VXR_SIZED(vxr_image_info);
    VXR_TRY(vxr_image_describe(image, &info));
    VXR_TRY(vxr_pixels_create(pixels, info.width, info.height, info.format));
    return vxr_image_download(cli->stream, image, pixels);
}

typedef struct held {
    vxr_camera *camera;
    vxr_image image;
    vxr_pixels points;
} held;

static void trim_and_measure(cli_cloud *cloud, const vxr_pixels *points)
{
    const double limit = cloud->max_range > 0 ? cloud->max_range * cloud->max_range : INFINITY;
    cloud->nearest = cloud->farthest = NAN;
    for (int y = 0; y < points->height; y++) {
        float *p = vxr_pixels_row(points, y);
        for (int x = 0; x < points->width; x++, p += 3) {
            if ((double)p[0] * p[0] + (double)p[1] * p[1] + (double)p[2] * p[2] > limit)
                p[2] = NAN;
            cloud->nearest = fmin(cloud->nearest, p[2]);
            cloud->farthest = fmax(cloud->farthest, p[2]);
        }
    }
}

static vxr_status write_cloud(const cli *cli, cli_cloud *cloud, vxr_image depth,
                              const cli_list *paths, held *work)
{
    const vxr_intrinsics *lens = cloud->intrinsics;
    VXR_TRY(vxr_camera_create(&work->camera, cli->device, lens,
                              VXR_OPTIONS(vxr_camera_options, .depth_scale = cloud->depth_scale)));
    VXR_TRY(
        vxr_image_create(&work->image, cli->device, lens->width, lens->height, VXR_F32C3, NULL));
    VXR_TRY(vxr_deproject(cli->stream, work->camera, depth, NULL, work->image));
    VXR_TRY(cli_download(cli, work->image, &work->points));
    trim_and_measure(cloud, &work->points);

    for (int i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        VXR_TRY(vxr_cloud_file_write_pixels(path, &work->points, cloud->colours, &cloud->points));
        if (cloud->points)
            cli_note(cli, "wrote %s: %zu points at depths from %.4g to %.4g m", path, cloud->points,
                     cloud->nearest, cloud->farthest);
        else
            cli_warn(cli, "%s has no points, since no pixel has a depth%s", path,
                     cloud->max_range > 0 ? " within --max-range" : "");
    }
    cli_report_count("points", cloud->points);
    cli_report_number("nearest", cloud->nearest);
    cli_report_number("farthest", cloud->farthest);
    return VXR_OK;
}

vxr_status cli_write_cloud(const cli *cli, cli_cloud *cloud, vxr_image depth, const cli_list *paths)
{
    held work = {0};
    const vxr_status status = write_cloud(cli, cloud, depth, paths, &work);
    vxr_pixels_destroy(&work.points);
    vxr_image_release(&work.image);
    vxr_camera_destroy(&work.camera);
    return status;
}
