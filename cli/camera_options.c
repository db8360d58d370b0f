#include "camera_options.h"

const cli_option *cli_camera_options(cli_camera *camera)
{
    *camera =
        (cli_camera){.options = {
                         {"--intrinsics", "FILE", "a calibration file, or fx,fy,cx,cy in pixels",
                          cli_text, &camera->source},
                         {"--depth-scale", "METRES",
                          "a unit of depth; default the calibration's, else 0.001 for 16-bit depth "
                          "and 1 for floats",
                          cli_positive, &camera->depth_scale},
                     }};
    return camera->options;
}

vxr_status cli_camera_read(cli *cli, cli_camera *camera, const vxr_pixels *shape)
{
    if (camera->depth_scale >= 10)
        cli_warn(cli, "--depth-scale is metres a unit; for %g units a metre, give %g",
                 camera->depth_scale, 1 / camera->depth_scale);
    if (!camera->source)
        return VXR_OK;

    vxr_calibration calibration = VXR_SIZED(vxr_calibration);
    VXR_TRY(vxr_calibration_read(camera->source, &calibration,
                                 VXR_OPTIONS(vxr_calibration_options, .listener = cli_listener(cli),
                                             .width = shape->width, .height = shape->height,
                                             .namer = cli_name_option)));
    camera->intrinsics = calibration.intrinsics;
    if (camera->depth_scale == 0)
        camera->depth_scale = calibration.depth_scale;
    return VXR_OK;
}
