#include "camera_options.h"
#include "filter_options.h"
#include "frame_options.h"

typedef struct clean {
    cli *cli;
    cli_camera camera;
    cli_filters filters;
    vxr_depth_filter *filter;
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

static vxr_status prepare(void *data, vxr_frames_info *frames)
{
    clean *self = data;
    vxr_pixels *shape = frames->shape.planes;
    if (frames->shape.plane_count > 1)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frames are colour video, not depth");
    VXR_TRY(cli_camera_read(self->cli, &self->camera));
    self->filters.options.depth_scale = self->camera.depth_scale;
    VXR_TRY(vxr_depth_filter_create(&self->filter, self->cli->device, shape->width, shape->height,
                                    shape->format, &self->filters.options));
    if (self->camera.source)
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

static int run(cli *cli)
{
    clean self = {cli};
    cli_frames frames;
    const cli_option options[] = {
        {.group = cli_frames_options(&frames)},
        {.group = cli_camera_options(&self.camera)},
        {.group = cli_filters_group(&self.filters)},
        {0},
    };
    if (!cli_parse(cli, options) || !cli_filters_check(cli, &self.filters))
        return cli->exit_status;
    vxr_depth_filter_options *set = &self.filters.options;
    if (!self.filters.has_any)
        set->remove_flying = set->spatial = set->temporal = true;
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
