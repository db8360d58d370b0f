#include <stdlib.h>

#include <voxrig/rig.h>
#include <voxrig/sim.h>

#include "map_options.h"

enum {
    DEPTH_CAMERAS = 3,
    CAMERAS = DEPTH_CAMERAS + 1,
    MAX_FRAMES = 100000
};

typedef struct demo {
    cli *cli;
    cli_map_options options;
    int frames; /* of each camera */
    vxr_sim *sim;
    vxr_map *map;
    vxr_rig *rig;
    vxr_rig_camera *cameras[CAMERAS];
    vxr_pose *poses;
    vxr_camera_path paths[CAMERAS];
} demo;

static vxr_status join(demo *self, int index)
{
    static const char *const names[CAMERAS] = {"depth 0", "depth 1", "depth 2", "stereo pair"};
    const vxr_intrinsics *lens = vxr_sim_intrinsics(self->sim);
    vxr_stereo_calibration pair = {*lens, *lens, vxr_pose_identity()};
    pair.right_to_left.matrix[0][3] = vxr_sim_baseline(self->sim);
    const vxr_stereo_options *matching = VXR_OPTIONS(vxr_stereo_options, .disparities = 64);
    const vxr_rig_filter filters[] = {
        {VXR_RIG_MEDIAN, .median = VXR_OPTIONS(vxr_median_options, .width = 5)},
    };
    /* A pair's error grows with the square of the distance. */
    const vxr_ray_options *near = VXR_OPTIONS(vxr_ray_options, .max_range = 2);
    const bool is_pair = index >= DEPTH_CAMERAS;
    self->paths[index] = (vxr_camera_path){names[index], self->poses + index * self->frames};
    return vxr_rig_join(
        &self->cameras[index], self->rig,
        VXR_OPTIONS(vxr_rig_camera_options, .name = names[index],
                    .intrinsics = is_pair ? NULL : lens, .stereo = is_pair ? &pair : NULL,
                    .matching = is_pair ? matching : NULL, .filters = filters, .filter_count = 1,
                    .rays = is_pair ? near : &self->options.rays));
}

/* The simulator draws straight into the camera's ring, as a driver would. */
static vxr_status film(demo *self, int index, int frame)
{
    vxr_stream *stream = self->cli->stream;
    const double time = VXR_SIM_TURN * frame / self->frames;
    vxr_pose *pose = &self->poses[index * self->frames + frame];
    const vxr_rig_buffer *buffer = NULL;
    VXR_TRY(vxr_sim_pose(self->sim, index, time, pose));
    VXR_TRY(vxr_rig_acquire(self->cameras[index], &buffer));
    VXR_TRY(index < DEPTH_CAMERAS
                ? vxr_sim_depth(stream, self->sim, index, time, buffer->images[0], NULL)
                : vxr_sim_stereo(stream, self->sim, index, time, buffer->images[0],
                                 buffer->images[1], NULL));
    self->paths[index].count++;
    return vxr_rig_submit(self->cameras[index], &buffer, time, pose);
}

static vxr_status map_the_room(demo *self)
{
    cli *cli = self->cli;
    if (!(self->poses = calloc((size_t)self->frames * CAMERAS, sizeof *self->poses)))
        return vxr_fail(VXR_ERROR_MEMORY, "out of host memory");
    VXR_TRY(cli_open_device(cli));
    VXR_TRY(
        vxr_sim_create(&self->sim, cli->device, VXR_OPTIONS(vxr_sim_options, .cameras = CAMERAS)));
    VXR_TRY(cli_map_open(cli, &self->options, &self->map));
    VXR_TRY(vxr_rig_create(
        &self->rig, cli->device, self->map,
        VXR_OPTIONS(vxr_rig_options, .replay = true, .listener = cli_listener(cli))));
    for (int index = 0; index < CAMERAS; index++)
        VXR_TRY(join(self, index));

    cli_note(cli, "%d noisy depth cameras and a stereo pair look round a simulated room",
             DEPTH_CAMERAS);
    const double start = cli_now();
    for (int frame = 0; frame < self->frames; frame++) {
        for (int index = 0; index < CAMERAS; index++)
            VXR_TRY(film(self, index, frame));
        cli_progress(cli, "frames", (uint64_t)(frame + 1) * CAMERAS,
                     (uint64_t)self->frames * CAMERAS);
    }
    VXR_TRY(vxr_rig_flush(self->rig));
    cli_note(cli, "%d frames drawn, matched, filtered and mapped in %.2f s", self->frames * CAMERAS,
             cli_now() - start);
    cli_report_count("frames", (uint64_t)self->frames * CAMERAS);
    return VXR_OK;
}

static int run(cli *cli)
{
    demo self = {.cli = cli, .frames = 40};
    cli_map_outputs outputs;
    const cli_option options[] = {
        {.group = cli_map_outputs_options(&outputs, false)},
        {"--frames", "N", "frames of each camera (40)", cli_natural, &self.frames},
        {.group = cli_map_options_group(&self.options)},
        {0},
    };
    if (!cli_parse(cli, options))
        return cli->exit_status;
    if (self.frames > MAX_FRAMES)
        return cli_wrong_usage(cli, "--frames is %d, but may be at most %d", self.frames,
                               MAX_FRAMES);
    if (!outputs.files.count)
        outputs.files = (cli_list){2, {"demo.html", "demo.png"}};
    if (!cli_map_outputs_check(cli, &outputs))
        return cli->exit_status;

    const vxr_status status = map_the_room(&self);
    vxr_rig_destroy(&self.rig);
    outputs.options.paths = self.paths;
    outputs.options.path_count = CAMERAS;
    if (outputs.options.up == VXR_UP_AUTO)
        outputs.options.up = VXR_UP_Z;
    const int exit_status = cli_finish(cli, cli_map_conclude(cli, self.map, &outputs, status));
    vxr_map_destroy(&self.map);
    vxr_sim_destroy(&self.sim);
    free(self.poses);
    return exit_status;
}

const cli_command cli_command_demo = {
    .name = "demo",
    .summary = "map a built-in scene with several cameras, and draw it",
    .details = "Without -o it writes demo.png, and demo.html to turn the map about in a browser.",
    .run = run,
};
