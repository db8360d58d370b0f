#include "depth_cloud.h"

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

vxr_status cli_write_clouds(const cli *cli, const cli_list *paths, vxr_image depth,
                            const vxr_intrinsics *intrinsics,
                            const vxr_depth_cloud_options *options,
                            vxr_depth_cloud_summary *summary)
{
    for (int i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        VXR_TRY(vxr_cloud_file_write_depth(path, cli->stream, depth, intrinsics, options, summary));
        if (summary->points)
            cli_note(cli, "wrote %s: %zu points at depths from %.4g to %.4g m", path,
                     summary->points, summary->nearest, summary->farthest);
        else
            cli_warn(cli, "%s has no points, since no pixel has a depth%s", path,
                     options->max_range > 0 ? " within --max-range" : "");
    }
    cli_report_count("points", summary->points);
    cli_report_number("nearest", summary->nearest);
    cli_report_number("farthest", summary->farthest);
    return VXR_OK;
}
