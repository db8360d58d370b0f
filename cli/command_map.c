#include <inttypes.h>
#include <stdlib.h>

#include <voxrig/kernel.h>
#include <voxrig/median.h>

#include "map_options.h"
#include "recording_options.h"

/* Frames in flight: while one is integrated, the next is uploaded and a third is filled. */
enum {
    STAGES = 3
};

typedef struct sensor {
    vxr_camera *camera;
    vxr_pose *poses;
    size_t pose_capacity;
} sensor;

typedef struct stage {
    vxr_image depth, filtered;
    vxr_buffer points;
    vxr_timer *timer;
    bool timing;
} stage;

typedef struct mapper {
    cli *cli;
    cli_map_options options;
    cli_extent median;

    vxr_recording *recording;
    vxr_map *map;
    int sensor_count;
    sensor *sensors;
    vxr_camera_path *paths;
    vxr_stream *uploads;
    stage stages[STAGES];
    uint64_t frames;
    double seconds; /* spent integrating */
} mapper;

static vxr_status out_of_memory(void)
{
    return vxr_fail(VXR_ERROR_MEMORY, "out of host memory");
}

static vxr_status set_up(mapper *self)
{
    cli *cli = self->cli;
    VXR_TRY(cli_open_device(cli));
    VXR_TRY(vxr_recording_pin(self->recording, cli->device));
    VXR_TRY(cli_map_open(cli, &self->options, &self->map));
    VXR_TRY(vxr_stream_create(&self->uploads, cli->device));
    for (int i = 0; i < STAGES; i++)
        VXR_TRY(vxr_timer_create(&self->stages[i].timer, cli->device));

    const size_t count = (size_t)vxr_recording_sensor_count(self->recording);
    self->sensors = calloc(count, sizeof *self->sensors);
    self->paths = calloc(count, sizeof *self->paths);
    if (!self->sensors || !self->paths)
        return out_of_memory();
    self->sensor_count = (int)count;
    for (int i = 0; i < self->sensor_count; i++) {
        const vxr_sensor *recorded = vxr_recording_sensor(self->recording, i);
        self->paths[i].name = recorded->name;
        if (recorded->kind == VXR_SENSOR_DEPTH)
            VXR_TRY(vxr_camera_create(
                &self->sensors[i].camera, cli->device, &recorded->intrinsics,
                VXR_OPTIONS(vxr_camera_options, .depth_scale = recorded->depth_scale)));
        else if (self->median.width)
            cli_warn(cli, "--median leaves %s alone, since it is no depth image", recorded->name);
    }
    return VXR_OK;
}

static void tear_down(mapper *self)
{
    for (stage *each = self->stages; each < self->stages + STAGES; each++) {
        vxr_image_release(&each->depth);
        vxr_image_release(&each->filtered);
        vxr_buffer_release(&each->points);
        vxr_timer_destroy(&each->timer);
    }
    for (int i = 0; i < self->sensor_count; i++) {
        vxr_camera_destroy(&self->sensors[i].camera);
        free(self->sensors[i].poses);
    }
    free(self->sensors);
    free(self->paths);
    vxr_stream_destroy(&self->uploads);
    vxr_map_destroy(&self->map);
    vxr_recording_close(&self->recording);
}

static vxr_status extend_path(mapper *self, const vxr_recorded_frame *frame)
{
    sensor *source = &self->sensors[frame->sensor];
    vxr_camera_path *path = &self->paths[frame->sensor];
    if (path->count == source->pose_capacity) {
        vxr_pose *poses = realloc(source->poses, (2 * path->count + 64) * sizeof *poses);
        if (!poses)
            return out_of_memory();
        path->poses = source->poses = poses;
        source->pose_capacity = 2 * path->count + 64;
    }
    source->poses[path->count++] = frame->pose;
    return VXR_OK;
}

static vxr_status collect_time(mapper *self, stage *done)
{
    double seconds = 0;
    if (done->timing)
        VXR_TRY(vxr_timer_read(done->timer, &seconds));
    done->timing = false;
    self->seconds += seconds;
    return VXR_OK;
}

static vxr_status add_depth(mapper *self, stage *next, const vxr_recorded_frame *frame)
{
    vxr_stream *stream = self->cli->stream;
    const vxr_pixels *depth = &frame->depth;
    VXR_TRY(vxr_image_ensure(&next->depth, self->cli->device, depth->width, depth->height,
                             depth->format, NULL));
    VXR_TRY(vxr_image_copy(self->uploads, frame->pinned, next->depth));
    if (self->median.width) {
        VXR_TRY(vxr_image_ensure(&next->filtered, self->cli->device, depth->width, depth->height,
                                 depth->format, NULL));
        VXR_TRY(vxr_median(stream, next->depth, next->filtered,
                           VXR_OPTIONS(vxr_median_options, .width = self->median.width,
                                       .height = self->median.height, .depth = true)));
    } else {
        /* The map would wait for the upload by itself, but then the timer would count it. */
        vxr_image_view view;
        VXR_TRY(vxr_image_use(stream, next->depth, VXR_READ, &view));
        VXR_TRY(vxr_stream_launched(stream, "waiting for the upload"));
    }
    VXR_TRY(vxr_timer_start(stream, next->timer));
    return vxr_map_add_depth(stream, self->map, self->sensors[frame->sensor].camera,
                             self->median.width ? next->filtered : next->depth, &frame->pose,
                             &self->options.rays);
}

static vxr_status add_points(mapper *self, stage *next, const vxr_recorded_frame *frame)
{
    vxr_stream *stream = self->cli->stream;
    VXR_TRY(
        vxr_buffer_ensure(&next->points, self->cli->device, float[3], frame->point_count, NULL));
    VXR_TRY(vxr_buffer_upload(stream, frame->points, frame->point_count * sizeof(float[3]),
                              next->points));
    VXR_TRY(vxr_timer_start(stream, next->timer));
    return vxr_map_add_points(stream, self->map, next->points, &frame->pose, &self->options.rays);
}

static vxr_status add_frame(mapper *self, const vxr_recorded_frame *frame)
{
    stage *next = &self->stages[self->frames % STAGES];
    VXR_TRY(collect_time(self, next));
    VXR_TRY((self->sensors[frame->sensor].camera ? add_depth : add_points)(self, next, frame));
    self->frames++;
    VXR_TRY(vxr_timer_stop(self->cli->stream, next->timer));
    next->timing = true;
    return extend_path(self, frame);
}

static vxr_status add_all(mapper *self)
{
    for (;;) {
        const vxr_recorded_frame *frame;
        vxr_status status = vxr_recording_next(self->recording, &frame);
        if (!status && !frame)
            return VXR_OK;
        if (cli_interrupted())
            return vxr_fail(VXR_ERROR_IO, "interrupted after %" PRIu64 " frames", self->frames);
        if (status)
            return status;
        if ((status = add_frame(self, frame)))
            return vxr_fail(status, "%s: %s", frame->name, vxr_message());
        cli_progress(self->cli, "frames", self->frames + vxr_recording_skipped(self->recording),
                     vxr_recording_total(self->recording));
    }
}

static vxr_status build(mapper *self, cli_map_outputs *outputs)
{
    VXR_TRY(set_up(self));
    cli_catch_interrupts();
    vxr_status status = add_all(self);
    for (int i = 0; i < STAGES; i++) {
        const vxr_status timed = collect_time(self, &self->stages[i]);
        status = status ? status : timed;
    }

    const uint64_t skipped = vxr_recording_skipped(self->recording);
    const double milliseconds = self->frames ? 1e3 * self->seconds / (double)self->frames : 0;
    cli_report_count("frames", self->frames);
    cli_report_count("skipped", skipped);
    cli_report_number("integrate_ms", milliseconds);
    if (self->frames)
        cli_note(self->cli, "%" PRIu64 " frames at %.3g ms each, %" PRIu64 " skipped", self->frames,
                 milliseconds, skipped);
    outputs->options.paths = self->paths;
    outputs->options.path_count = (size_t)self->sensor_count;
    return cli_map_conclude(self->cli, self->map, outputs, status);
}

static int run(cli *cli)
{
    const char *input = NULL;
    mapper self = {.cli = cli};
    cli_recording recording;
    cli_map_outputs outputs;
    const cli_option options[] = {
        {"INPUT", NULL, "a folder of depth images, or a bag", cli_text, &input, .required = true},
        {.group = cli_map_outputs_options(&outputs, true)},
        {.group = cli_map_options_group(&self.options)},
        {"--median", "K", "first take the median of each KxK window's readings", cli_size,
         &self.median},
        {.group = cli_recording_group(&recording)},
        {0},
    };
    if (!cli_parse(cli, options) || !cli_map_outputs_check(cli, &outputs))
        return cli->exit_status;
    if (vxr_median_check(VXR_U16, VXR_OPTIONS(vxr_median_options, .width = self.median.width,
                                              .height = self.median.height)))
        return cli_wrong_usage(cli, "--median: %s", vxr_message());

    vxr_status status =
        vxr_recording_open(&self.recording, input, cli_recording_options(cli, &recording));
    if (!status)
        status = build(&self, &outputs);
    const int exit_status = cli_finish(cli, status);
    tear_down(&self);
    return exit_status;
}

const cli_command cli_command_map = {
    .name = "map",
    .summary = "turn a depth recording into a voxel map",
    .details = "After Ctrl-C, a bad frame or the memory cap, the map so far is saved beside each\n"
               "output, as NAME.partial.EXT, and the outputs themselves are left alone.\n\n"
               "Example: voxrig map kitchen/ --voxel 0.02 -o kitchen.bt -o kitchen.png",
    .run = run,
};
