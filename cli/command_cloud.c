#include <string.h>

#include <voxrig/io/cloud_file.h>
#include <voxrig/io/image_file.h>
#include <voxrig/io/output.h>

#include "camera_options.h"
#include "depth_cloud.h"

typedef struct cloud_job {
    const char *depth_path, *colour_path;
    cli_camera camera;
    double max_range;
    cli_list outputs;

    vxr_pixels depth, colours;
    vxr_image image;
} cloud_job;

static vxr_status read_inputs(cli *cli, cloud_job *job)
{
    VXR_TRY(vxr_image_file_read(job->depth_path, &job->depth));
    VXR_TRY(cli_camera_read(cli, &job->camera, &job->depth));
    const vxr_pixels *depth = &job->depth, *colours = &job->colours;
    if (depth->format != VXR_U16 && depth->format != VXR_F32)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s has %s pixels, so it is a picture and not a depth image; depth has one "
                        "channel of 16 bits or of floats",
                        job->depth_path, vxr_format_name(depth->format));
    if (vxr_intrinsics_fit(&job->camera.intrinsics, depth->width, depth->height,
                           cli_listener(cli)) != VXR_OK)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s and %s: %s", job->camera.source, job->depth_path,
                        vxr_message());
    if (!job->colour_path)
        return VXR_OK;

    VXR_TRY(vxr_image_file_read(job->colour_path, &job->colours));
    if (colours->width != depth->width || colours->height != depth->height)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s is %dx%d, but %s is %dx%d; the colours must be aligned to the depth",
                        job->colour_path, colours->width, colours->height, job->depth_path,
                        depth->width, depth->height);
    return VXR_OK;
}

static vxr_status make_cloud(cli *cli, cloud_job *job)
{
    for (int i = 0; i < job->outputs.count; i++)
        VXR_TRY(vxr_output_check(job->outputs.items[i]));
    VXR_TRY(read_inputs(cli, job));
    VXR_TRY(cli_open_device(cli));
    VXR_TRY(cli_upload(cli, &job->depth, &job->image));

    vxr_depth_cloud_summary cloud = VXR_SIZED(vxr_depth_cloud_summary);
    VXR_TRY(cli_write_clouds(cli, &job->outputs, job->image, &job->camera.intrinsics,
                             VXR_OPTIONS(vxr_depth_cloud_options,
                                         .depth_scale = job->camera.depth_scale,
                                         .max_range = job->max_range,
                                         .colours = job->colour_path ? &job->colours : NULL),
                             &cloud));
    if (cloud.nearest > 50 || cloud.farthest < 0.05)
        cli_warn(cli,
                 "the depths run from %.4g to %.4g m, so the scale looks wrong; --depth-scale is "
                 "0.001 for millimetres and 1 for metres",
                 cloud.nearest, cloud.farthest);
    return VXR_OK;
}

static int run(cli *cli)
{
    cloud_job job = {0};
    const cli_option options[] = {
        {"DEPTH", NULL, "a 16-bit or float depth image", cli_text, &job.depth_path, true},
        {"-o", "OUT", ".ply or .pcd; may repeat", cli_append, &job.outputs, true},
        {.group = cli_camera_options(&job.camera)},
        {"--colour", "IMAGE", "colours for the points, aligned to the depth", cli_text,
         &job.colour_path},
        {"--max-range", "METRES", "leave out points that are farther from the camera", cli_positive,
         &job.max_range},
        {0},
    };
    if (!cli_parse(cli, options))
        return cli->exit_status;
    if (!job.camera.source)
        return cli_wrong_usage(cli, "the camera's intrinsics are missing; give --intrinsics with a "
                                    "calibration file or with fx,fy,cx,cy");
    for (int i = 0; i < job.outputs.count; i++) {
        const char *path = job.outputs.items[i];
        if (strcmp(path, "-") != 0 && !vxr_cloud_file_named(path))
            return cli_wrong_usage(cli, "%s: a point cloud's name must end in .ply or .pcd", path);
    }

    const vxr_status status = make_cloud(cli, &job);
    vxr_image_release(&job.image);
    vxr_pixels_destroy(&job.colours);
    vxr_pixels_destroy(&job.depth);
    return cli_finish(cli, status);
}

const cli_command cli_command_cloud = {
    .name = "cloud",
    .summary = "turn a depth image into a point cloud",
    .details = "Points are in metres, with x right, y down and z forward from the camera.\n"
               "--intrinsics takes ROS, OpenCV, EuRoC, Kalibr, KITTI, Middlebury, RealSense,\n"
               "Open3D, ORB-SLAM, VINS, ZED and Kinect files, or a 3x3 matrix. -o - writes PLY.\n"
               "\n"
               "  voxrig cloud depth.png --intrinsics 525,525,319.5,239.5 -o room.ply\n",
    .run = run,
};
