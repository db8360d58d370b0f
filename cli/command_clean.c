#include <inttypes.h>
#include <math.h>

#include "camera_options.h"
#include "filter_options.h"
#include "frame_options.h"
#include "recording_options.h"

typedef struct clean {
    cli *cli;
    cli_camera camera;
    cli_filters filters;
    vxr_depth_filter *filter;
    cli_frames frames;
    cli_recording recording;
    uint64_t written, blank; /* frames */
} clean;

static vxr_status report_intrinsics(clean *self, const vxr_pixels *shape)
{
    vxr_intrinsics *lens = &self->camera.intrinsics;
    VXR_TRY(vxr_intrinsics_fit(lens, shape->width, shape->height, cli_listener(self->cli)));
    VXR_TRY(vxr_intrinsics_decimate(lens, self->filters.options.decimation, lens));
    cli_note(self->cli, "the output's intrinsics, fx,fy,cx,cy, are %.10g,%.10g,%.10g,%.10g%s",
             lens->fx, lens->fy, lens->cx, lens->cy,
             lens->lens == VXR_LENS_PINHOLE ? "" : ", with the same distortion");
    cli_report_number("fx", lens->fx);
    cli_report_number("fy", lens->fy);
    cli_report_number("cx", lens->cx);
    cli_report_number("cy", lens->cy);
    return VXR_OK;
}

static vxr_status take_sensor(clean *self)
{
    const vxr_sensor *sensor = vxr_recording_sensor(self->frames.recording, 0);
    self->camera.intrinsics = sensor->intrinsics;
    self->camera.depth_scale = sensor->depth_scale;
    cli_note(self->cli, "a unit of depth is %g m, in the output too", sensor->depth_scale);
    cli_report_number("depth_scale", sensor->depth_scale);
    return VXR_OK;
}

static vxr_status prepare(void *data, vxr_frames_info *frames)
{
    clean *self = data;
    vxr_pixels *shape = frames->shape.planes;
    if (frames->shape.plane_count > 1)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frames are colour video, not depth");
    VXR_TRY(self->frames.recording ? take_sensor(self)
                                   : cli_camera_read(self->cli, &self->camera, shape));
    self->filters.options.depth_scale = self->camera.depth_scale;
    VXR_TRY(vxr_depth_filter_create(&self->filter, self->cli->device, shape->width, shape->height,
                                    shape->format, &self->filters.options));
    if (self->camera.intrinsics.fx != 0)
        VXR_TRY(report_intrinsics(self, shape));
    else if (self->filters.options.decimation > 1)
        cli_note(self->cli, "decimation changes the intrinsics; --intrinsics shows the new ones");
    if (self->filters.options.decimation > 1) {
        shape->width /= self->filters.options.decimation;
        shape->height /= self->filters.options.decimation;
    }
    return VXR_OK;
}

static vxr_status queue(void *data, vxr_stream *stream, int worker, int plane, vxr_image source,
                        vxr_image target)
{
    (void)worker;
    (void)plane;
    return vxr_depth_filter_apply(stream, ((clean *)data)->filter, source, target);
}

static bool has_reading(const vxr_pixels *depth)
{
    for (int y = 0; y < depth->height; y++) {
        const void *row = vxr_pixels_row(depth, y);
        for (int x = 0; x < depth->width; x++)
            if (depth->format == VXR_F32 ? !isnan(((const float *)row)[x])
                                         : ((const uint16_t *)row)[x] != 0)
                return true;
    }
    return false;
}

static vxr_status count_blank(void *data, int worker, const vxr_frame *frame)
{
    (void)worker;
    clean *self = data;
    self->written++;
    self->blank += !has_reading(frame->planes);
    return VXR_OK;
}

static void warn_of_blank_frames(const clean *self)
{
    const vxr_depth_filter_options *set = &self->filters.options;
    if (2 * self->blank <= self->written)
        return;
    cli_warn(self->cli, "%" PRIu64 " of the %" PRIu64 " frames have no reading left%s", self->blank,
             self->written,
             set->min_depth == 0 && set->max_depth == 0
                 ? ""
                 : "; --min-depth and --max-depth are in metres, so check --depth-scale (TUM's is "
                   "0.0002)");
}

/* Folders and bags are read as `voxrig map` reads them, with their own unit and lens. */
static vxr_status open_recording(clean *self)
{
    const char *input = self->frames.input;
    vxr_recording_options *options = &self->recording.options;
    if (self->frames.raw.layout || !vxr_recording_recognised(input))
        return VXR_OK;
    options->calibration = self->camera.source;
    options->depth_scale = self->camera.depth_scale;
    options->readings_only = true;
    return vxr_recording_open(&self->frames.recording, input,
                              cli_recording_options(self->cli, &self->recording));
}

static int filter(clean *self)
{
    cli *cli = self->cli;
    const cli_frames *frames = &self->frames;
    const vxr_status status = open_recording(self);
    if (status)
        return cli_finish(cli, status);
    const vxr_recording_options *chosen = &self->recording.options;
    if (!frames->recording && (chosen->every || chosen->start != 0 || chosen->end != 0 ||
                               chosen->skip_bad || self->recording.topics.count))
        return cli_wrong_usage(cli, "the options from --topic on are for a folder or a bag");
    for (int i = 0; frames->recording && i < frames->outputs.count; i++)
        if (vxr_recording_check_output(frames->recording, frames->outputs.items[i]))
            return cli_wrong_usage(cli, "%s", vxr_message());
    return cli_filter_frames(cli, frames, &(cli_filter){prepare, queue, count_blank, .data = self});
}

static int run(cli *cli)
{
    clean self = {cli, .recording.options = VXR_SIZED(vxr_recording_options)};
    const cli_option options[] = {
        {.group = cli_frames_options(&self.frames)},
        {.group = cli_camera_options(&self.camera)},
        {.group = cli_filters_group(&self.filters)},
        {"--topic", "TOPIC", "a bag's depth images", cli_append, &self.recording.topics},
        {.group = cli_recording_frames_group(&self.recording)},
        cli_skip_bad_option(&self.recording),
        {0},
    };
    if (!cli_parse(cli, options) || !cli_filters_check(cli, &self.filters))
        return cli->exit_status;
    vxr_depth_filter_options *set = &self.filters.options;
    if (!self.filters.has_any)
        set->remove_flying = set->spatial = set->temporal = true;
    const int exit_status = filter(&self);
    warn_of_blank_frames(&self);
    vxr_depth_filter_destroy(&self.filter);
    vxr_recording_close(&self.frames.recording);
    return exit_status;
}

const cli_command cli_command_clean = {
    "clean",
    "clean up depth: range, decimation, flying pixels, smoothing and holes",
    CLI_FRAMES_DETAILS
    "IN may also be any recording of one depth camera that `voxrig map` takes.\n"
    "The filters run in the order of their options, and any of a filter's options turns it on.\n"
    "With none named, it runs --flying --spatial --temporal.\n\n"
    "  voxrig clean depth/ --max-depth 4 --decimate 2 --spatial --temporal --stereo -o clean/\n"
    "  voxrig clean depth.png --flying --fill farthest -o filled.png\n",
    run,
};
