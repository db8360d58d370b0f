/* Simulated cameras, which take turns as they go once round the room. */
#include "kinds.h"

typedef struct sensor_name {
    char text[24];
} sensor_name;

typedef struct sim_source {
    vxr_source base;
    vxr_sim *sim;
    vxr_stream *stream;
    vxr_image depth, colour, views[2];
    vxr_stereo_calibration pair;
    sensor_name *names;
    int frames; /* of each camera */
    uint64_t next;
} sim_source;

static vxr_status plan(vxr_source *base, vxr_pending *pending)
{
    sim_source *source = (sim_source *)base;
    const uint64_t cameras = (uint64_t)base->sensor_count, step = source->next / cameras;
    if (step == (uint64_t)source->frames)
        return VXR_OK;
    vxr_recorded_frame *frame = &pending->frame;
    frame->sensor = (int)(source->next++ % cameras);
    frame->name = base->sensors[frame->sensor].name;
    frame->time = VXR_SIM_TURN * (double)step / source->frames;
    pending->lookup = VXR_LOOKUP_FOUND;
    return vxr_sim_pose(source->sim, frame->sensor, frame->time, &frame->pose);
}

static vxr_status draw_colour(const sim_source *source, vxr_pending *pending)
{
    const vxr_recorded_frame *frame = &pending->frame;
    VXR_TRY(vxr_colour_prepare(pending, vxr_sim_colour_intrinsics(source->sim)));
    VXR_TRY(vxr_sim_colour(source->stream, source->sim, frame->sensor, frame->time, source->colour,
                           NULL));
    pending->observation.colour = pending->colour;
    return vxr_image_download(source->stream, source->colour, &pending->colour);
}

static vxr_status decode(const vxr_source *base, vxr_pending *pending)
{
    const sim_source *source = (const sim_source *)base;
    const vxr_recorded_frame *frame = &pending->frame;
    const vxr_observation *observation = &pending->observation;
    vxr_stream *stream = source->stream;
    if (observation->depth.data) {
        if (base->options.colour)
            VXR_TRY(draw_colour(source, pending));
        VXR_TRY(
            vxr_sim_depth(stream, source->sim, frame->sensor, frame->time, source->depth, NULL));
        return vxr_image_download(stream, source->depth, &observation->depth);
    }
    VXR_TRY(vxr_sim_stereo(stream, source->sim, frame->sensor, frame->time, source->views[0],
                           source->views[1], NULL));
    VXR_TRY(vxr_image_download(stream, source->views[0], &observation->left));
    return vxr_image_download(stream, source->views[1], &observation->right);
}

static void destroy(vxr_source *base)
{
    sim_source *source = (sim_source *)base;
    vxr_image_release(&source->depth);
    vxr_image_release(&source->colour);
    vxr_image_release(&source->views[0]);
    vxr_image_release(&source->views[1]);
    vxr_stream_destroy(&source->stream);
    vxr_sim_destroy(&source->sim);
    vxr_free(source->names);
}

static vxr_status list_sensors(sim_source *source, int cameras, int pairs)
{
    vxr_source *base = &source->base;
    const vxr_intrinsics *lens = vxr_sim_intrinsics(source->sim);
    source->pair = (vxr_stereo_calibration){*lens, *lens, vxr_pose_identity()};
    source->pair.right_to_left.matrix[0][3] = vxr_sim_baseline(source->sim);
    vxr_sensor depth = {.format = VXR_U16, .depth_scale = 0.001};
    if (base->options.colour) {
        depth.colour_intrinsics = vxr_sim_colour_intrinsics(source->sim);
        depth.colour_mounting = vxr_sim_colour_mounting(source->sim);
    }
    const vxr_sensor stereo = {.kind = VXR_SENSOR_STEREO,
                               .format = VXR_U8,
                               .depth_scale = 1,
                               .stereo = &source->pair,
                               .right_format = VXR_U8,
                               .disparities = 64};
    if (!(source->names = vxr_alloc((size_t)cameras, sizeof *source->names, "sensors")) ||
        !(base->sensors = vxr_alloc((size_t)cameras, sizeof *base->sensors, "sensors")))
        return VXR_ERROR_MEMORY;
    for (int i = 0, first_pair = cameras - pairs; i < cameras; i++) {
        const bool is_pair = i >= first_pair;
        snprintf(source->names[i].text, sizeof source->names[i].text, "%s %d",
                 is_pair ? "stereo" : "depth", is_pair ? i - first_pair : i);
        vxr_sensor *sensor = &base->sensors[base->sensor_count++];
        *sensor = is_pair ? stereo : depth;
        sensor->name = source->names[i].text;
        sensor->frames = (uint64_t)source->frames;
        sensor->intrinsics = *lens;
    }
    return VXR_OK;
}

vxr_status vxr_sim_source_open(vxr_source **opened, const vxr_source *base, vxr_device *device,
                               const vxr_sim_rig *rig)
{
    static const vxr_source_calls calls = {.plan = plan, .decode = decode, .destroy = destroy};
    vxr_sim_options options;
    VXR_TRY(VXR_READ_OPTIONS(&options, rig->sim));
    const int cameras = options.cameras ? options.cameras : 1;
    if (rig->frames < 0 || rig->stereo_pairs < 0 || rig->stereo_pairs > cameras)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%d cameras cannot have %d frames and %d stereo pairs",
                        cameras, rig->frames, rig->stereo_pairs);

    VXR_TRY(vxr_source_create(opened, sizeof(sim_source), base, &calls));
    sim_source *source = (sim_source *)*opened;
    source->frames = rig->frames ? rig->frames : 40;
    source->base.layout = "simulator";
    source->base.timed = true;
    source->base.end = VXR_SIM_TURN * (source->frames - 1) / source->frames;
    source->base.options.threads = 1; /* the device has its own, and the images are shared */
    VXR_TRY(vxr_sim_create(&source->sim, device, rig->sim));
    VXR_TRY(vxr_stream_create(&source->stream, device));
    const vxr_intrinsics *lens = vxr_sim_intrinsics(source->sim);
    VXR_TRY(vxr_image_create(&source->depth, device, lens->width, lens->height, VXR_U16, NULL));
    for (int view = 0; view < 2; view++)
        VXR_TRY(vxr_image_create(&source->views[view], device, lens->width, lens->height, VXR_U8,
                                 NULL));
    const vxr_intrinsics *colour = vxr_sim_colour_intrinsics(source->sim);
    if (base->options.colour)
        VXR_TRY(vxr_image_create(&source->colour, device, colour->width, colour->height, VXR_U8C3,
                                 NULL));
    return list_sensors(source, cameras, rig->stereo_pairs);
}
