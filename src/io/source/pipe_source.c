/* Frames without times, from a pipe or a file: depth, two views, or two views side by side. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include <voxrig/io/frames.h>

#include "io/formats/files/files.h"
#include "io/formats/text/text.h"
#include "kinds.h"

typedef struct pipe_source {
    vxr_source base;
    vxr_camera_setup setup; /* whose texts outlive the source */
    vxr_calibration calibration;
    vxr_frame_reader *readers[2];
    vxr_frame spares[2];   /* for the planes that are no view, or are both */
    vxr_trajectory *poses; /* NULL if it never moves */
    uint64_t next;
} pipe_source;

static bool is_side_by_side(const vxr_camera_setup *setup)
{
    return setup->is_stereo && !setup->paths[1];
}

static vxr_pixels half_of(vxr_pixels whole, int view)
{
    whole.width /= 2;
    whole.data = (char *)whole.data + (size_t)view * vxr_row_bytes(&whole);
    return whole;
}

/* Opening */

static vxr_status read_calibration(pipe_source *source)
{
    const vxr_camera_setup *setup = &source->setup;
    const vxr_calibration_options *options =
        VXR_OPTIONS(vxr_calibration_options, .listener = source->base.options.listener,
                    .baseline = setup->baseline, .namer = source->base.options.namer);
    source->calibration = VXR_SIZED(vxr_calibration);
    return setup->is_stereo
               ? vxr_calibration_read_stereo(setup->calibrations, setup->calibration_count,
                                             &source->calibration, options)
               : vxr_calibration_read(setup->calibrations[0], &source->calibration, options);
}

/* A pipe is always raw: to look at its first bytes would hold up the other cameras. */
static vxr_status choose_layout(const pipe_source *source, vxr_frame_reader_options *options)
{
    const vxr_camera_setup *setup = &source->setup;
    const vxr_recording_options *given = &source->base.options;
    *options = *VXR_OPTIONS(vxr_frame_reader_options, .listener = given->listener,
                            .reconnect = given->reconnect);
    if (given->reconnect && setup->is_live && setup->paths[1])
        return vxr_fail(
            VXR_ERROR_ARGUMENT,
            "two pipes could come back out of step, so %s needs both views in one, with "
            "side_by_side",
            VXR_OPTION(given->namer, "reconnect"));
    if (!setup->is_live && !setup->format && !setup->size[0])
        return VXR_OK;
    const vxr_intrinsics *lens = &source->calibration.intrinsics;
    options->width = setup->size[0] ? setup->size[0] : lens->width * (1 + is_side_by_side(setup));
    options->height = setup->size[0] ? setup->size[1] : lens->height;
    options->layout = setup->format ? setup->format : setup->is_stereo ? "u8" : "u16";
    if (!options->width)
        return vxr_fail(VXR_ERROR_FORMAT, "raw frames need a size, such as `%s`",
                        VXR_OPTION_SET(given->namer, "size", "640x480"));
    return VXR_OK;
}

static vxr_status open_reader(pipe_source *source, int view,
                              const vxr_frame_reader_options *options)
{
    VXR_TRY(vxr_frame_reader_open(&source->readers[view], source->setup.paths[view], options));
    const vxr_frames_info *info = vxr_frame_reader_describe(source->readers[view]);
    vxr_frame *spare = &source->spares[view];
    spare->plane_count = info->shape.plane_count;
    for (int i = 0; i < spare->plane_count; i++) {
        const vxr_pixels *shape = &info->shape.planes[i];
        VXR_TRY(vxr_pixels_create(&spare->planes[i], shape->width, shape->height, shape->format));
    }
    const vxr_format format = spare->planes[0].format;
    if (!source->setup.is_stereo && format != VXR_U16 && format != VXR_F32)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frames are %s, but depth is u16 or f32",
                        vxr_format_name(format));
    source->base.sensors->frames = info->count;
    return VXR_OK;
}

static vxr_status open_readers(pipe_source *source)
{
    vxr_frame_reader_options options;
    VXR_TRY(choose_layout(source, &options));
    for (int view = 0; view < 2 && source->setup.paths[view]; view++) {
        const vxr_status status = open_reader(source, view, &options);
        /* The reader refuses an argument only for its layout. */
        const bool is_layout = source->setup.format && status == VXR_ERROR_ARGUMENT;
        VXR_TRY(vxr_source_blame(&source->base,
                                 is_layout ? "format"
                                 : view    ? "right"
                                           : NULL,
                                 status));
    }
    return VXR_OK;
}

static vxr_status fit_depth(pipe_source *source, vxr_sensor *sensor)
{
    const vxr_pixels *shape = &source->spares[0].planes[0];
    const double given = source->base.options.depth_scale;
    sensor->format = shape->format;
    sensor->depth_scale = given != 0 ? given : source->calibration.depth_scale;
    if (sensor->depth_scale == 0)
        sensor->depth_scale = shape->format == VXR_F32 ? 1 : 0.001;
    sensor->intrinsics = source->calibration.intrinsics;
    return vxr_source_blame(&source->base, "calibration",
                            vxr_intrinsics_fit(&sensor->intrinsics, shape->width, shape->height,
                                               source->base.options.listener));
}

static vxr_status fit_pair(pipe_source *source, vxr_sensor *sensor)
{
    vxr_pixels views[2] = {source->spares[0].planes[0], source->spares[1].planes[0]};
    if (is_side_by_side(&source->setup)) {
        if (views[0].width % 2)
            return vxr_source_blame(&source->base, "side_by_side",
                                    vxr_fail(VXR_ERROR_FORMAT,
                                             "it needs an even width, and the frames' is %d",
                                             views[0].width));
        views[0] = views[1] = half_of(views[0], 0);
    }
    return vxr_stereo_sensor_fit(&source->base, sensor, &source->calibration, views);
}

static vxr_status place(vxr_source *base)
{
    vxr_recording_options *options = &base->options;
    if (!options->poses)
        return VXR_OK;
    VXR_TRY(vxr_source_blame(
        base, "poses",
        vxr_pose_file_read(options->poses, &((pipe_source *)base)->poses, NULL, options)));
    options->axes = VXR_AXES_OPTICAL; /* reading has turned the poses */
    return VXR_OK;
}

/* Frames */

static double time_of(const vxr_camera_setup *setup, uint64_t index)
{
    if (setup->rate != 0 || !setup->is_live)
        return (double)index / (setup->rate != 0 ? setup->rate : 1);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool starts_as_video(const vxr_pixels *pixels)
{
    static const char magic[] = "YUV4MPEG2";
    return vxr_row_bytes(pixels) >= sizeof magic && !memcmp(pixels->data, magic, sizeof magic - 1);
}

/* Into `pixels`, or if that is NULL into the spare planes. */
static vxr_status read_view(pipe_source *source, int view, const vxr_pixels *pixels, bool *got)
{
    vxr_frame frame = source->spares[view];
    if (pixels)
        frame.planes[0] = *pixels;
    VXR_TRY(vxr_frame_reader_read(source->readers[view], &frame, got));
    if (*got && source->next == 0 && starts_as_video(&frame.planes[0]))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s holds Y4M where raw frames are expected; give ffmpeg -f rawvideo",
                        vxr_input_name(source->setup.paths[view]));
    return VXR_OK;
}

static vxr_status read_views(pipe_source *source, vxr_observation *observation, bool *got)
{
    if (!source->setup.is_stereo)
        return read_view(source, 0, &observation->depth, got);
    if (is_side_by_side(&source->setup)) {
        observation->left = half_of(source->spares[0].planes[0], 0);
        observation->right = half_of(source->spares[0].planes[0], 1);
        return read_view(source, 0, NULL, got);
    }
    VXR_TRY(read_view(source, 0, &observation->left, got));
    return *got ? read_view(source, 1, &observation->right, got) : VXR_OK;
}

static vxr_status plan(vxr_source *base, vxr_pending *pending)
{
    pipe_source *source = (pipe_source *)base;
    bool got = false;
    VXR_TRY(read_views(source, &pending->observation, &got));
    if (!got)
        return VXR_OK;
    vxr_recorded_frame *frame = &pending->frame;
    frame->time = time_of(&source->setup, source->next);
    frame->pose = vxr_pose_identity();
    const double time = frame->time + base->time_offset;
    pending->lookup =
        source->poses ? vxr_trajectory_find(source->poses, time, &frame->pose) : VXR_LOOKUP_FOUND;
    vxr_format_c(pending->name, sizeof pending->name, "%s, frame %" PRIu64 " at %.3f s",
                 base->sensors->name, source->next++, time);
    frame->name = pending->name;
    return VXR_OK;
}

static void interrupt(vxr_source *base)
{
    pipe_source *source = (pipe_source *)base;
    for (int view = 0; view < 2 && source->readers[view]; view++)
        vxr_frame_reader_stop(source->readers[view]);
}

static void destroy(vxr_source *base)
{
    pipe_source *source = (pipe_source *)base;
    vxr_trajectory_destroy(&source->poses);
    for (int view = 0; view < 2; view++) {
        vxr_frame_reader_close(&source->readers[view]);
        for (int plane = 0; plane < VXR_MAX_PLANES; plane++)
            vxr_pixels_destroy(&source->spares[view].planes[plane]);
    }
}

vxr_status vxr_pipe_source_open(vxr_source **opened, const vxr_source *base,
                                const vxr_camera_setup *setup)
{
    static const vxr_source_calls calls = {
        .place = place, .plan = plan, .destroy = destroy, .interrupt = interrupt};
    VXR_TRY(vxr_source_create(opened, sizeof(pipe_source), base, &calls));
    pipe_source *source = (pipe_source *)*opened;
    source->setup = *setup;
    source->base.layout = "frames";
    source->base.timed = true;
    source->base.is_live = setup->is_live;
    VXR_TRY(vxr_source_set_sensor(*opened, &(vxr_sensor){.name = vxr_input_name(setup->paths[0])}));
    VXR_TRY(vxr_source_blame(*opened, "calibration", read_calibration(source)));
    VXR_TRY(open_readers(source));
    const uint64_t frames = source->base.sensors->frames;
    source->base.end = frames ? time_of(setup, frames - 1) : INFINITY;
    return (setup->is_stereo ? fit_pair : fit_depth)(source, source->base.sensors);
}
