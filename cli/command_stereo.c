#include <string.h>

#include <voxrig/io/calibration.h>
#include <voxrig/io/image_file.h>
#include <voxrig/stereo_range.h>

#include "depth_cloud.h"
#include "stereo_outputs.h"

typedef struct stereo_job {
    const char *paths[2];
    cli_list calibrations;
    bool already_rectified, has_min_disparity;
    double baseline;
    vxr_stereo_options matcher;
    cli_stereo_outputs outputs;

    vxr_pixels files[2];
    vxr_calibration calibration;
    vxr_rectifier *rectifier;
    vxr_image raw[2];
    cli_stereo_result result;
} stereo_job;

static vxr_status read_images(stereo_job *job)
{
    for (int side = 0; side < 2; side++) {
        VXR_TRY(vxr_image_file_read(job->paths[side], &job->files[side]));
        const vxr_format format = job->files[side].format, sample = vxr_format_sample(format);
        if ((sample != VXR_U8 && sample != VXR_U16) || vxr_format_channels(format) == 2)
            return vxr_fail(VXR_ERROR_FORMAT,
                            "%s has %s pixels; a view is grey, RGB or RGBA, with 8 or 16 bits",
                            job->paths[side], vxr_format_name(format));
    }
    const vxr_pixels *left = &job->files[0], *right = &job->files[1];
    if (left->width != right->width || left->height != right->height)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s is %dx%d, but %s is %dx%d; the two images must have the same size",
                        job->paths[0], left->width, left->height, job->paths[1], right->width,
                        right->height);
    return VXR_OK;
}

static vxr_status read_calibration(cli *cli, stereo_job *job)
{
    const cli_list *sources = &job->calibrations;
    VXR_TRY(vxr_calibration_read_stereo(
        sources->items, sources->count, &job->calibration,
        VXR_OPTIONS(vxr_calibration_options, .listener = cli_listener(cli),
                    .colour = vxr_format_channels(job->files[0].format) > 1,
                    .baseline = job->baseline, .width = job->files[0].width,
                    .height = job->files[0].height, .namer = cli_name_option)));
    if (vxr_stereo_calibration_fit_views(&job->calibration.stereo, job->files[0].width,
                                         job->files[0].height, &job->already_rectified,
                                         cli_listener(cli)) != VXR_OK)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s and %s: %s", sources->items[0], job->paths[0],
                        vxr_message());

    const vxr_stereo_geometry *geometry = &job->calibration.stereo.rectified;
    const vxr_intrinsics *camera = &geometry->camera;
    cli_note(cli, "calibration (%s): baseline %.6g m; the depth's fx,fy,cx,cy are %g,%g,%g,%g",
             job->calibration.format, geometry->baseline, camera->fx, camera->fy, camera->cx,
             camera->cy);
    cli_report_text("calibration", job->calibration.format);
    cli_report_number("fx", camera->fx);
    cli_report_number("fy", camera->fy);
    cli_report_number("cx", camera->cx);
    cli_report_number("cy", camera->cy);
    cli_report_number("baseline", geometry->baseline);
    cli_report_number("doffs", geometry->offset);
    job->result.geometry = geometry;
    return VXR_OK;
}

static vxr_status make_views(const cli *cli, stereo_job *job)
{
    vxr_image *views = job->result.views;
    const vxr_stereo_geometry *geometry = job->result.geometry;
    const bool rectify = geometry && !job->already_rectified;
    for (int side = 0; side < 2; side++)
        VXR_TRY(cli_upload(cli, &job->files[side], rectify ? &job->raw[side] : &views[side]));
    if (!rectify)
        return VXR_OK;

    VXR_TRY(vxr_rectifier_create(&job->rectifier, cli->device, &job->calibration.stereo));
    for (int side = 0; side < 2; side++)
        VXR_TRY(vxr_image_create(&views[side], cli->device, geometry->camera.width,
                                 geometry->camera.height, job->files[side].format, NULL));
    return vxr_rectify(cli->stream, job->rectifier, job->raw[0], job->raw[1], views[0], views[1]);
}

static vxr_status inspect(cli *cli, const stereo_job *job, vxr_stereo_survey *survey)
{
    const vxr_image *views = job->result.views;
    VXR_TRY(vxr_stereo_inspect(cli->stream, views[0], views[1], survey, cli_listener(cli)));
    if (survey->unrectified && job->rectifier)
        cli_warn(cli, "that is after applying --calib: check that it is these cameras' and that "
                      "LEFT comes first, or add --rectified if the images are rectified already");
    if (survey->conclusive)
        cli_report_number("row_error", survey->row_error);
    cli_report_flag("swapped", survey->swapped);
    cli_report_flag("unrectified", survey->unrectified);
    return VXR_OK;
}

static vxr_status choose_range(cli *cli, stereo_job *job, const vxr_stereo_survey *survey)
{
    static const char *const reasons[] = {
        [VXR_RANGE_CALIBRATION] = "as the calibration says",
        [VXR_RANGE_ESTIMATED] = "estimated from the images",
        [VXR_RANGE_DEFAULT] =
            "the default, since the images have too little texture to estimate the range from",
    };
    vxr_stereo_options *matcher = &job->matcher;
    vxr_range_origin origin;
    VXR_TRY(vxr_stereo_choose_range(
        matcher, survey, &origin,
        VXR_OPTIONS(vxr_stereo_range_options, .geometry = job->result.geometry,
                    .calibrated_disparities = job->calibration.disparities,
                    .keep_min_disparity = job->has_min_disparity, .listener = cli_listener(cli),
                    .namer = cli_name_option)));
    if (origin != VXR_RANGE_GIVEN)
        cli_note(cli, "searching %d disparities from %d, %s", matcher->disparities,
                 matcher->min_disparity, reasons[origin]);
    cli_report_number("min_disparity", matcher->min_disparity);
    cli_report_number("disparities", matcher->disparities);
    cli_report_text("range", vxr_range_origin_name(origin));
    return VXR_OK;
}

static vxr_status match(const cli *cli, stereo_job *job)
{
    cli_stereo_result *result = &job->result;
    vxr_image_info view = VXR_SIZED(vxr_image_info);
    VXR_TRY(vxr_image_describe(result->views[0], &view));
    cli_report_count("width", (uint64_t)view.width);
    cli_report_count("height", (uint64_t)view.height);
    VXR_TRY(
        vxr_image_create(&result->disparity, cli->device, view.width, view.height, VXR_F32, NULL));
    if (job->outputs.confidence)
        VXR_TRY(vxr_image_create(&result->confidence, cli->device, view.width, view.height, VXR_U8,
                                 NULL));
    VXR_TRY(vxr_stereo_match(cli->stream, result->views[0], result->views[1], result->disparity,
                             result->confidence, &job->matcher));
    if (!job->rectifier)
        return VXR_OK;
    return vxr_rectify_mask(cli->stream, job->rectifier, result->disparity, result->confidence);
}

static vxr_status make_stereo(cli *cli, stereo_job *job)
{
    VXR_TRY(read_images(job));
    VXR_TRY(cli_stereo_outputs_check_files(&job->outputs, job->files));
    if (job->calibrations.count)
        VXR_TRY(read_calibration(cli, job));
    VXR_TRY(cli_open_device(cli));
    VXR_TRY(make_views(cli, job));
    vxr_stereo_survey survey = VXR_SIZED(vxr_stereo_survey);
    VXR_TRY(inspect(cli, job, &survey));
    VXR_TRY(choose_range(cli, job, &survey));
    VXR_TRY(match(cli, job));
    return cli_stereo_outputs_write(cli, &job->outputs, &job->result);
}

static void release(stereo_job *job)
{
    vxr_image_release(&job->result.confidence);
    vxr_image_release(&job->result.disparity);
    vxr_rectifier_destroy(&job->rectifier);
    for (int side = 0; side < 2; side++) {
        vxr_image_release(&job->result.views[side]);
        vxr_image_release(&job->raw[side]);
        vxr_pixels_destroy(&job->files[side]);
    }
}

static const char *parse_check(const char *text, void *target)
{
    if (strcmp(text, "off") != 0 && strcmp(text, "0") != 0)
        return cli_natural(text, target) ? "a whole number, or off" : NULL;
    *(int *)target = VXR_STEREO_OFF;
    return NULL;
}

static const char *parse_disparities(const char *text, void *target)
{
    const bool usable = !cli_natural(text, target) && *(int *)target <= VXR_MAX_DISPARITIES;
    return usable ? NULL : "a whole number from 1 to " VXR_QUOTE(VXR_MAX_DISPARITIES);
}

static const char *parse_min_disparity(const char *text, void *target)
{
    stereo_job *job = target;
    job->has_min_disparity = true;
    return cli_integer(text, &job->matcher.min_disparity);
}

static int run(cli *cli)
{
    stereo_job job = {.matcher = VXR_SIZED(vxr_stereo_options),
                      .calibration = VXR_SIZED(vxr_calibration)};
    vxr_stereo_options *matcher = &job.matcher;
    cli_choice method = {(const char *const[]){"sgm", "block", NULL}};
    const cli_option options[] = {
        {"LEFT", NULL, "the left image", cli_text, &job.paths[0], true},
        {"RIGHT", NULL, "the right image", cli_text, &job.paths[1], true},
        {.group = cli_stereo_output_options(&job.outputs)},
        {"--calib", "FILE", "rectify with this calibration; may repeat", cli_append,
         &job.calibrations},
        {"--rectified", NULL, "the images have already been rectified with that calibration",
         cli_flag, &job.already_rectified},
        {"--baseline", "METRES", "the distance between the cameras, in place of the calibration's",
         cli_positive, &job.baseline},
        {"--disparities", "N", "how many to search; default: the calibration's, or an estimate",
         parse_disparities, &matcher->disparities},
        {"--min-disparity", "N", "the first one to search; may be negative", parse_min_disparity,
         &job},
        {"--method", "sgm|block", "semi-global matching (the default) or block matching",
         cli_choose, &method},
        {"--accurate", NULL, "slower: match both ways, sharpen edges, and guess what is hidden",
         cli_flag, &matcher->accurate},
        {"--paths", "4|8", "sgm: directions to smooth along", cli_natural, &matcher->paths},
        {"--p1", "N", "sgm: the penalty for a step of one disparity", cli_natural, &matcher->p1},
        {"--p2", "N", "sgm: the penalty for a larger jump", cli_natural, &matcher->p2},
        {"--window", "N", "block: the window's side, odd", cli_natural, &matcher->window},
        {"--uniqueness", "PERCENT|off", "by which a match must beat its rival", parse_check,
         &matcher->uniqueness},
        {"--left-right", "PIXELS|off", "by which the right view may disagree", parse_check,
         &matcher->left_right},
        {"--speckle", "PIXELS|off", "remove islands up to this size", parse_check,
         &matcher->speckle},
        {"--whole-pixels", NULL, "no sub-pixel refinement", cli_flag, &matcher->whole_pixels},
        {"--fill", NULL, "fill unmatched pixels from their row's background", cli_flag,
         &matcher->fill_holes},
        {0},
    };
    if (!cli_parse(cli, options))
        return cli->exit_status;
    matcher->method = method.index ? VXR_STEREO_BLOCK : VXR_STEREO_SGM;
    if (job.baseline > 0 && !job.calibrations.count)
        return cli_wrong_usage(cli, "--baseline needs --calib, with a file or with fx,fy,cx,cy");
    if (vxr_stereo_check(matcher) != VXR_OK ||
        cli_stereo_outputs_check_names(cli, &job.outputs, job.calibrations.count > 0) != VXR_OK)
        return cli_wrong_usage(cli, "%s", vxr_message());

    const vxr_status status = make_stereo(cli, &job);
    release(&job);
    return cli_finish(cli, status);
}

const cli_command cli_command_stereo = {
    .name = "stereo",
    .summary = "find disparity, depth and points from a stereo pair",
    .details =
        "-o:       .pfm, .tiff, .npy  pixels as floats, inf where unmatched (- is PFM)\n"
        "          .png, .pgm         KITTI's 16 bits: 256 a pixel, 0 where unmatched\n"
        "          .ply, .pcd         coloured points; needs --calib\n"
        "--depth:  .pfm, .tiff, .npy  metres, NaN where unmatched\n"
        "          .png, .pgm         millimetres, 0 where unmatched\n"
        "--calib:  ROS, OpenCV, EuRoC, Kalibr, KITTI, Middlebury, ORB-SLAM or ZED files, or\n"
        "          fx,fy,cx,cy with --baseline. Without it the pair must be rectified.\n"
        "\n"
        "  voxrig stereo left.png right.png -o disparity.pfm --preview disparity.png\n"
        "  voxrig stereo left.png right.png --calib left.yaml --calib right.yaml -o scene.ply\n",
    .run = run,
};
