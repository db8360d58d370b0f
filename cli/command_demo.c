#include "playing.h"

enum {
    DEPTH_CAMERAS = 3,
    MAX_FRAMES = 100000
};

static vxr_status open_simulator(cli_playing *self, int frames)
{
    cli *cli = self->cli;
    vxr_rig_player_options options = self->mapping.player;
    if (!options.median && !options.clean_up)
        options.median = self->mapping.map.surface ? 3 : 5; /* 5 would wear thin legs away */
    options.stop_at_failure = options.is_timed = true;
    options.recording = cli_recording_options(cli, &self->recording);

    /* A pair's error grows with the square of the distance. The user's ranges come after this. */
    vxr_sensor_rays ranges[1 + CLI_MOST_SENSOR_RANGES] = {
        {"stereo 0", VXR_OPTIONS(vxr_ray_options, .max_range = 2)}};
    for (int i = 0; i < options.sensor_ray_count; i++)
        ranges[1 + i] = options.sensor_rays[i];
    options.sensor_rays = ranges;
    options.sensor_ray_count++;

    VXR_TRY(cli_read_resumed(self));
    VXR_TRY(cli_open_device(cli));
    cli_note(cli, "%d noisy depth cameras and a stereo pair look round a simulated room",
             DEPTH_CAMERAS);
    /* A rolling ball would leave a trail in the surface. */
    const vxr_sim_options *sim = VXR_OPTIONS(vxr_sim_options, .cameras = DEPTH_CAMERAS + 1,
                                             .still = self->mapping.map.surface);
    return vxr_rig_player_open_sim(
        &self->player, cli->device,
        VXR_OPTIONS(vxr_sim_rig, .sim = sim, .stereo_pairs = 1, .frames = frames), &options);
}

static int run(cli *cli)
{
    cli_playing self = {cli, .is_one_job = true,
                        .recording.options = VXR_SIZED(vxr_recording_options)};
    cli_map_outputs *outputs = &self.outputs;
    int frames = 0;
    const cli_option options[] = {
        {.group = cli_map_outputs_options(outputs)},
        {"--frames", "N", "frames of each camera (40; for a surface 60)", cli_natural, &frames},
        {.group = cli_map_options_group(&self.mapping)},
        {.group = cli_recording_frames_group(&self.recording)},
        {"--no-colour", NULL, "leave the surface uncoloured", cli_flag,
         &self.recording.options.no_colour},
        {0},
    };
    if (!cli_parse(cli, options) || !cli_map_options_check(cli, &self.mapping))
        return cli->exit_status;
    if (frames > MAX_FRAMES)
        return cli_wrong_usage(cli, "--frames is %d, but may be at most %d", frames, MAX_FRAMES);
    if (!outputs->files.count && !outputs->meshes.count) {
        outputs->files = (cli_list){2, {"demo.html", "demo.png"}};
        self.mapping.map.surface = true;
        if (self.mapping.map.voxel == 0 && !self.mapping.resume)
            self.mapping.map.voxel = 0.02;
    }
    if (!cli_map_outputs_check(cli, outputs))
        return cli->exit_status;
    cli_map_outputs_warn_if_idle(cli, outputs, false);
    if (outputs->options.up == VXR_UP_AUTO)
        outputs->options.up = VXR_UP_Z;
    self.mapping.map.surface |= outputs->meshes.count > 0;
    if (!frames)
        frames = self.mapping.map.surface ? 60 : 40;
    return cli_play(&self, open_simulator(&self, frames));
}

const cli_command cli_command_demo = {
    .name = "demo",
    .summary = "map a built-in scene with several cameras, and draw it",
    .details = "Without an output it makes a coloured surface with voxels of 2 cm. It writes\n"
               "demo.png, and demo.html to turn the map about in a browser.",
    .run = run,
};
