#include <voxrig/depth_filter.h>

#include "camera_options.h"
#include "frame_pipeline.h"

typedef struct clean {
    cli *cli;
    cli_camera camera;
    vxr_depth_filter_options options;
    vxr_depth_filter *filter;
} clean;

static const char *parse_fraction(const char *text, void *target)
{
    return cli_positive(text, target) || *(double *)target > 1 ? "a number above 0, up to 1" : NULL;
}

static bool parse_between(const char *text, int *target, int low, int high)
{
    return !cli_integer(text, target) && *target >= low && *target <= high;
}

static const char *parse_decimation(const char *text, void *target)
{
    return parse_between(text, target, 1, VXR_MAX_DECIMATION) ? NULL : "a whole number from 1 to 8";
}

static const char *parse_iterations(const char *text, void *target)
{
    return parse_between(text, target, 1, 5) ? NULL : "a whole number from 1 to 5";
}

static const char *parse_persistence(const char *text, void *target)
{
    return parse_between(text, target, 0, VXR_PERSIST_ALWAYS) ? NULL : "a whole number from 0 to 8";
}

static vxr_status report_intrinsics(clean *self, const vxr_pixels *shape)
{
    vxr_intrinsics *lens = &self->camera.intrinsics;
    VXR_TRY(vxr_intrinsics_fit(lens, shape->width, shape->height, cli_listener(self->cli)));
    VXR_TRY(vxr_intrinsics_decimate(lens, self->options.decimation, lens));
    cli_note(self->cli, "the output's intrinsics, fx,fy,cx,cy, are %.10g,%.10g,%.10g,%.10g%s",
             lens->fx, lens->fy, lens->cx, lens->cy,
             lens->lens == VXR_LENS_PINHOLE ? "" : ", with the same distortion");
    cli_report_number("fx", lens->fx);
    cli_report_number("fy", lens->fy);
    cli_report_number("cx", lens->cx);
    cli_report_number("cy", lens->cy);
    return VXR_OK;
}

static vxr_status prepare(void *data, vxr_frames_info *frames)
{
    clean *self = data;
    vxr_pixels *shape = frames->shape.planes;
    if (frames->shape.plane_count > 1)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frames are colour video, not depth");
    VXR_TRY(cli_camera_read(self->cli, &self->camera));
    self->options.depth_scale = self->camera.depth_scale;
    VXR_TRY(vxr_depth_filter_create(&self->filter, self->cli->device, shape->width, shape->height,
                                    shape->format, &self->options));
    if (self->camera.source)
        VXR_TRY(report_intrinsics(self, shape));
    else if (self->options.decimation > 1)
        cli_note(self->cli, "decimation changes the intrinsics; --intrinsics shows the new ones");
    if (self->options.decimation > 1) {
        shape->width /= self->options.decimation;
        shape->height /= self->options.decimation;
    }
    return VXR_OK;
}

static vxr_status queue(void *data, vxr_stream *stream, int lane, int plane, vxr_image source,
                        vxr_image target)
{
    (void)lane;
    (void)plane;
    return vxr_depth_filter_apply(stream, ((clean *)data)->filter, source, target);
}

/* A filter's setting turns the filter on, and with no filter named the usual three run. */
static void choose_filters(vxr_depth_filter_options *set)
{
    set->remove_flying |= set->flying_step > 0;
    set->spatial |= set->spatial_alpha > 0 || set->spatial_delta > 0 || set->spatial_iterations;
    set->temporal |= set->temporal_alpha > 0 || set->temporal_delta > 0 || set->persistence;
    if (set->fill_radius && !set->fill)
        set->fill = VXR_FILL_FARTHEST;
    if (set->min_depth == 0 && set->max_depth == 0 && !set->decimation && !set->remove_flying &&
        !set->spatial && !set->temporal && !set->fill)
        set->remove_flying = set->spatial = set->temporal = true;
}

static int run(cli *cli)
{
    static const char *const fills[] = {"left", "farthest", "nearest", NULL};
    clean self = {cli, .options = VXR_SIZED(vxr_depth_filter_options)};
    vxr_depth_filter_options *set = &self.options;
    cli_frames frames;
    cli_choice fill = {fills, -1};
    int persistence = 0;
    const cli_option options[] = {
        {.group = cli_frames_options(&frames)},
        {.group = cli_camera_options(&self.camera)},
        {"--min-depth", "METRES", "drop nearer readings", cli_nonnegative, &set->min_depth},
        {"--max-depth", "METRES", "drop farther readings", cli_positive, &set->max_depth},
        {"--decimate", "N", "make each NxN block one pixel, the median of its readings",
         parse_decimation, &set->decimation},
        {"--flying", NULL, "drop pixels that hang between two surfaces, or stand alone", cli_flag,
         &set->remove_flying},
        {"--flying-step", "PART", "the jump between surfaces, as a part of depth (default 0.04)",
         parse_fraction, &set->flying_step},
        {"--spatial", NULL, "smooth each frame, and keep its edges", cli_flag, &set->spatial},
        {"--spatial-alpha", "A", "lower smooths more (default 0.5)", parse_fraction,
         &set->spatial_alpha},
        {"--spatial-delta", "METRES", "a larger step is an edge (default 0.02)", cli_positive,
         &set->spatial_delta},
        {"--spatial-iterations", "N", "1 to 5 (default 2)", parse_iterations,
         &set->spatial_iterations},
        {"--temporal", NULL, "smooth from frame to frame, and keep movements", cli_flag,
         &set->temporal},
        {"--temporal-alpha", "A", "the new frame's weight (default 0.4)", parse_fraction,
         &set->temporal_alpha},
        {"--temporal-delta", "METRES", "a larger change is a movement (default 0.02)", cli_positive,
         &set->temporal_delta},
        {"--persistence", "INDEX",
         "keep lost readings: 0 never (default) to 8 always, as RealSense", parse_persistence,
         &persistence},
        {"--stereo", NULL, "the deltas hold at 1 m, and grow with depth squared", cli_flag,
         &set->stereo},
        {"--fill", "FROM", "fill holes from the left, or the farthest or nearest around them",
         cli_choose, &fill},
        {"--fill-radius", "PIXELS", "how far a reading may spread (default any distance)",
         cli_natural, &set->fill_radius},
        {0},
    };
    if (!cli_parse(cli, options))
        return cli->exit_status;
    if (set->max_depth > 0 && set->min_depth > set->max_depth)
        return cli_wrong_usage(cli, "--min-depth %g is beyond --max-depth %g", set->min_depth,
                               set->max_depth);

    set->persistence = (vxr_persistence)persistence;
    set->fill = (vxr_hole_fill)(VXR_FILL_LEFT + fill.index);
    choose_filters(set);
    const int exit_status =
        cli_filter_frames(cli, &frames, &(cli_filter){prepare, queue, .data = &self});
    vxr_depth_filter_destroy(&self.filter);
    return exit_status;
}

const cli_command cli_command_clean = {
    "clean",
    "clean up depth: range, decimation, flying pixels, smoothing and holes",
    CLI_FRAMES_DETAILS
    "The filters run in the order of their options, and any of a filter's options turns it on.\n"
    "With none named, it runs --flying --spatial --temporal.\n\n"
    "  voxrig clean depth/ --max-depth 4 --decimate 2 --spatial --temporal --stereo -o clean/\n"
    "  voxrig clean depth.png --flying --fill farthest -o filled.png\n",
    run,
};
