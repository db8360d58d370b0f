#include "stereo_outputs.h"

#include <math.h>
#include <string.h>

#include <voxrig/io/cloud_file.h>
#include <voxrig/io/disparity_image.h>
#include <voxrig/io/image_file.h>
#include <voxrig/io/output.h>
#include <voxrig/stereo.h>

#include "depth_cloud.h"

const cli_option *cli_stereo_output_options(cli_stereo_outputs *outputs)
{
    *outputs = (cli_stereo_outputs){
        .options = {
            {"-o", "OUT", "the disparity, or a point cloud; may repeat", cli_append,
             &outputs->disparity},
            {"--preview", "OUT", "the disparity in colour: red is near, black is unmatched",
             cli_text, &outputs->preview},
            {"--confidence", "OUT", "each match's confidence, from 0 to 255", cli_text,
             &outputs->confidence},
            {"--depth", "OUT", "the depth, or a point cloud; needs --calib; may repeat", cli_append,
             &outputs->depth},
            {"--depth-scale", "METRES", "a unit of 16-bit depth; default 0.001", cli_positive,
             &outputs->depth_scale},
            {"--max-range", "METRES", "leave farther points out of a cloud", cli_positive,
             &outputs->max_range},
            {"--left-out", "OUT", "the rectified left image", cli_text, &outputs->views[0]},
            {"--right-out", "OUT", "the rectified right image", cli_text, &outputs->views[1]},
        }};
    return outputs->options;
}

static bool is_stdout(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* The best of the formats that a file of this name can hold, or 0. Standard output is PFM. */
static vxr_format format_for(const char *path)
{
    static const vxr_format formats[] = {VXR_F32, VXR_U16, VXR_U8C3};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (is_stdout(path) || vxr_image_file_check(path, formats[i]) == VXR_OK)
            return formats[i];
    return 0;
}

enum {
    MAX_OUTPUTS = 2 * sizeof(cli_list){0}.items / sizeof(char *) + 4
};

static int list_paths(const cli_stereo_outputs *outputs, const char *paths[MAX_OUTPUTS])
{
    int count = 0;
    for (int i = 0; i < outputs->disparity.count; i++)
        paths[count++] = outputs->disparity.items[i];
    for (int i = 0; i < outputs->depth.count; i++)
        paths[count++] = outputs->depth.items[i];
    const char *single[] = {outputs->preview, outputs->confidence, outputs->views[0],
                            outputs->views[1]};
    for (size_t i = 0; i < sizeof single / sizeof *single; i++)
        if (single[i])
            paths[count++] = single[i];
    return count;
}

static vxr_status check_name(const char *path, bool is_depth, bool calibrated)
{
    const bool is_cloud = vxr_cloud_file_named(path);
    if ((is_depth || is_cloud) && !calibrated)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s: %s needs the cameras' calibration; give --calib FILE, or --calib "
                        "fx,fy,cx,cy --baseline METRES",
                        path, is_cloud ? "a point cloud" : "depth");
    const vxr_format format = format_for(path);
    if (!is_cloud && (!format || (is_depth && format == VXR_U8C3)))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s: the name must end in .pfm, .tiff or .npy (floats), .png or .pgm "
                        "(16 bits), or .ply or .pcd (points)",
                        path);
    return VXR_OK;
}

vxr_status cli_stereo_outputs_check_names(const cli *cli, const cli_stereo_outputs *outputs,
                                          bool calibrated)
{
    const char *paths[MAX_OUTPUTS];
    const int count = list_paths(outputs, paths);
    if (!count)
        return vxr_fail(VXR_ERROR_ARGUMENT, "-o is missing; give, for example, -o disparity.pfm");
    for (int i = 0; i < count; i++) {
        if (cli->json && is_stdout(paths[i]))
            return vxr_fail(VXR_ERROR_ARGUMENT, "--json and - would both write to stdout");
        for (int k = 0; k < i; k++)
            if (strcmp(paths[i], paths[k]) == 0)
                return vxr_fail(VXR_ERROR_ARGUMENT, "%s is named for two outputs", paths[i]);
    }
    for (int i = 0; i < outputs->disparity.count + outputs->depth.count; i++)
        VXR_TRY(check_name(paths[i], i >= outputs->disparity.count, calibrated));
    if (outputs->preview)
        VXR_TRY(vxr_image_file_check(outputs->preview, VXR_U8C3));
    return outputs->confidence ? vxr_image_file_check(outputs->confidence, VXR_U8) : VXR_OK;
}

vxr_status cli_stereo_outputs_check_files(const cli_stereo_outputs *outputs,
                                          const vxr_pixels views[2])
{
    for (int side = 0; side < 2; side++)
        if (outputs->views[side])
            VXR_TRY(vxr_image_file_check(outputs->views[side], views[side].format));
    const char *paths[MAX_OUTPUTS];
    const int count = list_paths(outputs, paths);
    for (int i = 0; i < count; i++)
        VXR_TRY(vxr_output_check(paths[i]));
    return VXR_OK;
}

static vxr_status write_pixels(const cli *cli, const char *path, const vxr_pixels *pixels,
                               const char *what)
{
    if (is_stdout(path) && pixels->format == VXR_F32) {
        vxr_output *output = NULL;
        VXR_TRY(vxr_output_create(&output, path));
        return vxr_output_finish(
            &output, vxr_image_file_encode("standard output.pfm", pixels, vxr_output_file(output)));
    }
    VXR_TRY(vxr_image_file_write(path, pixels));
    cli_note(cli, "wrote %s: %s", path, what);
    return VXR_OK;
}

static vxr_status write_image(const cli *cli, const char *path, vxr_image image, const char *what)
{
    vxr_pixels pixels = {0};
    vxr_status status = cli_download(cli, image, &pixels);
    if (status == VXR_OK)
        status = write_pixels(cli, path, &pixels, what);
    vxr_pixels_destroy(&pixels);
    return status;
}

static size_t pixel_count(const vxr_pixels *packed)
{
    return (size_t)packed->width * (size_t)packed->height;
}

static vxr_status write_kitti(const cli *cli, const char *path, const vxr_pixels *disparity)
{
    vxr_pixels encoded = {0};
    size_t lost = 0;
    VXR_TRY(vxr_disparity_to_kitti(disparity, &encoded, &lost));
    if (lost)
        cli_warn(cli,
                 "%s holds disparities from 0 to 256, so %zu matches are left out; .pfm holds all",
                 path, lost);
    const vxr_status status = write_pixels(cli, path, &encoded, "disparity times 256");
    vxr_pixels_destroy(&encoded);
    return status;
}

static vxr_status write_preview(const cli *cli, const char *path, const vxr_pixels *disparity)
{
    vxr_pixels picture = {0};
    float span[2];
    VXR_TRY(vxr_disparity_to_preview(disparity, &picture, span));
    char what[80];
    snprintf(what, sizeof what, "disparity from %g (blue) to %g (red)", span[0], span[1]);
    const vxr_status status = write_pixels(cli, path, &picture, what);
    vxr_pixels_destroy(&picture);
    return status;
}

/* What the writers below share; made as it is needed. */
typedef struct shared_pixels {
    vxr_pixels disparity, colours, units;
    vxr_image depth;
    size_t matched;
} shared_pixels;

static vxr_status make_depth(const cli *cli, const cli_stereo_result *result, vxr_format format,
                             double scale, shared_pixels *work)
{
    VXR_TRY(vxr_image_ensure(&work->depth, cli->device, work->disparity.width,
                             work->disparity.height, format, NULL));
    return vxr_disparity_to_depth(cli->stream, result->geometry, result->disparity, work->depth,
                                  VXR_OPTIONS(vxr_camera_options, .depth_scale = scale));
}

static vxr_status write_depth(const cli *cli, const char *path, const cli_stereo_result *result,
                              double scale, shared_pixels *work)
{
    if (format_for(path) == VXR_F32) {
        VXR_TRY(make_depth(cli, result, VXR_F32, 1, work));
        return write_image(cli, path, work->depth, "depth in metres");
    }
    VXR_TRY(make_depth(cli, result, VXR_U16, scale, work));
    vxr_pixels_destroy(&work->units);
    VXR_TRY(cli_download(cli, work->depth, &work->units));
    size_t lost = work->matched;
    for (size_t i = 0; i < pixel_count(&work->units); i++)
        lost -= ((const uint16_t *)work->units.data)[i] != 0;
    if (lost > work->matched / 100)
        cli_warn(cli,
                 "%s holds depths up to %g m, so %.0f%% of the matches are left out; give a larger "
                 "--depth-scale, or write .pfm",
                 path, 65534 * scale, 100.0 * (double)lost / (double)work->matched);

    char what[80];
    snprintf(what, sizeof what, "depth in units of %g m", scale);
    return write_pixels(cli, path, &work->units, what);
}

static vxr_status write_cloud(const cli *cli, const cli_list *paths, double max_range,
                              const cli_stereo_result *result, shared_pixels *work)
{
    VXR_TRY(make_depth(cli, result, VXR_F32, 1, work));
    VXR_TRY(cli_download(cli, result->views[0], &work->colours));
    vxr_depth_cloud_summary summary = VXR_SIZED(vxr_depth_cloud_summary);
    return cli_write_clouds(
        cli, paths, work->depth, &result->geometry->camera,
        VXR_OPTIONS(vxr_depth_cloud_options, .max_range = max_range, .colours = &work->colours),
        &summary);
}

static vxr_status write_all(const cli *cli, const cli_stereo_outputs *outputs,
                            const cli_stereo_result *result, shared_pixels *work)
{
    VXR_TRY(cli_download(cli, result->disparity, &work->disparity));
    for (size_t i = 0; i < pixel_count(&work->disparity); i++)
        work->matched += isfinite(((const float *)work->disparity.data)[i]) != 0;
    const double density = 100.0 * (double)work->matched / (double)pixel_count(&work->disparity);
    cli_note(cli, "matched %.1f%% of the pixels", density);
    cli_report_count("matched", work->matched);
    cli_report_number("density", density);

    const char *paths[MAX_OUTPUTS];
    list_paths(outputs, paths);
    cli_list clouds = {0};
    const double scale = outputs->depth_scale > 0 ? outputs->depth_scale : 0.001;
    for (int i = 0; i < outputs->disparity.count + outputs->depth.count; i++) {
        const char *path = paths[i];
        if (vxr_cloud_file_named(path)) {
            if (cli_append(path, &clouds))
                return vxr_fail(VXR_ERROR_LIMIT, "%s is one point cloud too many", path);
        } else if (i >= outputs->disparity.count) {
            VXR_TRY(write_depth(cli, path, result, scale, work));
        } else if (format_for(path) == VXR_F32) {
            VXR_TRY(write_pixels(cli, path, &work->disparity, "disparity in pixels"));
        } else if (format_for(path) == VXR_U16) {
            VXR_TRY(write_kitti(cli, path, &work->disparity));
        } else {
            VXR_TRY(write_preview(cli, path, &work->disparity));
        }
    }
    if (clouds.count)
        VXR_TRY(write_cloud(cli, &clouds, outputs->max_range, result, work));
    if (outputs->preview)
        VXR_TRY(write_preview(cli, outputs->preview, &work->disparity));
    if (outputs->confidence)
        VXR_TRY(write_image(cli, outputs->confidence, result->confidence, "confidence"));
    for (int side = 0; side < 2; side++)
        if (outputs->views[side])
            VXR_TRY(write_image(cli, outputs->views[side], result->views[side],
                                side ? "the right view" : "the left view"));
    return VXR_OK;
}

vxr_status cli_stereo_outputs_write(const cli *cli, const cli_stereo_outputs *outputs,
                                    const cli_stereo_result *result)
{
    shared_pixels work = {0};
    const vxr_status status = write_all(cli, outputs, result, &work);
    vxr_image_release(&work.depth);
    vxr_pixels_destroy(&work.units);
    vxr_pixels_destroy(&work.colours);
    vxr_pixels_destroy(&work.disparity);
    return status;
}
