#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "map_options.h"
#include "recording_options.h"
#include "rig_status.h"

static const double look_every = 0.1;

typedef struct session {
    cli *cli;
    cli_map_outputs outputs;
    cli_map_options mapping;
    double save_every, status_every, duration;

    vxr_rig_player *player;
    vxr_map *map;
} session;

static void fill_gap(double *flag, double from_file)
{
    if (*flag == 0)
        *flag = from_file;
}

static vxr_status make_map(session *s)
{
    const vxr_map_options *file = vxr_rig_player_describe(s->player)->map;
    vxr_map_options *flags = &s->mapping.map;
    fill_gap(&flags->voxel, file->voxel);
    fill_gap(&flags->hit, file->hit);
    fill_gap(&flags->miss, file->miss);
    fill_gap(&flags->lowest, file->lowest);
    fill_gap(&flags->highest, file->highest);
    if (!flags->max_memory)
        flags->max_memory = file->max_memory;
    return cli_map_open(s->cli, &s->mapping, &s->map);
}

static const cli_map_outputs *outputs_with_paths(session *s)
{
    s->outputs.options.paths = vxr_rig_player_paths(s->player);
    s->outputs.options.path_count = (size_t)vxr_rig_player_describe(s->player)->camera_count;
    return &s->outputs;
}

static void save_for_now(session *s)
{
    vxr_snapshot *snapshot = NULL;
    if (vxr_map_snapshot(s->cli->stream, s->map, &snapshot) ||
        cli_map_outputs_write(s->cli, outputs_with_paths(s), snapshot, CLI_MAP_INTERIM))
        cli_warn(s->cli, "%s; the rig goes on", vxr_message());
    vxr_snapshot_destroy(&snapshot);
}

/* Whether `period` seconds have passed since *last, which then becomes now. 0 is never. */
static bool is_due(double *last, double period)
{
    if (period == 0 || cli_now() - *last < period)
        return false;
    *last = cli_now();
    return true;
}

static void watch(session *s)
{
    double began = cli_now(), shown = began;
    uint64_t saved_frames = 0;
    for (double saved = began; !vxr_rig_player_wait(s->player, look_every);) {
        if (cli_interrupted() || is_due(&began, s->duration))
            vxr_rig_player_stop(s->player);
        if (is_due(&shown, s->status_every))
            cli_rig_table(s->cli, s->player, 0);
        cli_rig_line(s->cli, s->player);

        const uint64_t frames = cli_rig_totals(s->player).integrated;
        if (frames > saved_frames && is_due(&saved, s->save_every)) {
            save_for_now(s);
            saved_frames = frames;
            saved = cli_now();
        }
    }
}

static vxr_status conclude(session *s, vxr_status outcome)
{
    if (cli_rig_totals(s->player).integrated == 0)
        return outcome ? outcome
                       : vxr_fail(VXR_ERROR_FORMAT, "no frame reached the map, so none is written");
    if (!outcome || !vxr_rig_player_describe(s->player)->is_live)
        return cli_map_conclude(s->cli, s->map, outputs_with_paths(s), outcome);

    /* A replay can be run again, but what a live rig has seen is all that there will be. */
    char cause[2048];
    snprintf(cause, sizeof cause, "%s", vxr_message());
    if (cli_map_conclude(s->cli, s->map, outputs_with_paths(s), VXR_OK))
        cli_warn(s->cli, "%s", vxr_message());
    return vxr_fail(outcome, "%s", cause);
}

static vxr_status play(session *s)
{
    VXR_TRY(cli_open_device(s->cli));
    VXR_TRY(make_map(s));
    cli_catch_interrupts();
    const double began = cli_now();
    VXR_TRY(vxr_rig_player_start(s->player, s->cli->device, s->map));
    if (vxr_rig_player_describe(s->player)->is_live)
        cli_note(s->cli, "running until the cameras end; Ctrl-C stops and saves");
    watch(s);

    const vxr_status outcome = vxr_rig_player_finish(s->player);
    const double seconds = cli_now() - began;
    cli_rig_table(s->cli, s->player, seconds);
    cli_rig_report(s->player, seconds);
    cli_report_flag("interrupted", cli_interrupted());
    return conclude(s, outcome);
}

static bool is_rig_file_of(const char *folder, const char *path)
{
    char inside[PATH_MAX];
    struct stat one, other;
    snprintf(inside, sizeof inside, "%s/rig.yaml", folder);
    return !stat(inside, &one) && !stat(path, &other) && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static int run(cli *cli)
{
    session s = {cli};
    const char *input = NULL;
    vxr_rig_player_options playing = VXR_SIZED(vxr_rig_player_options);
    cli_recording recording;
    const cli_option options[] = {
        {"RIG", NULL, "a rig.yaml or its folder, or a bag whose topics make the rig", cli_text,
         &input, true},
        {.group = cli_map_outputs_options(&s.outputs, true)},
        {"--save-every", "SECONDS", "also write the outputs while running", cli_positive,
         &s.save_every},
        {"--status-every", "SECONDS", "print each camera's rate, latency and drops", cli_positive,
         &s.status_every},
        {"--duration", "SECONDS", "stop and save after this long", cli_positive, &s.duration},
        {.group = cli_map_options_group(&s.mapping)},
        {"--median", "K", "a KxK median for the cameras that have no filters", cli_natural,
         &playing.median},
        {.group = cli_recording_group(&recording)},
        {0},
    };
    if (!cli_parse(cli, options) || !cli_map_outputs_check(cli, &s.outputs))
        return cli->exit_status;
    for (int i = 0; i < s.outputs.files.count; i++) {
        const char *output = s.outputs.files.items[i];
        if (s.save_every != 0 && strcmp(output, "-") == 0)
            return cli_wrong_usage(cli, "--save-every rewrites files, and stdout is none");
        if (is_rig_file_of(input, output))
            return cli_wrong_usage(cli, "%s describes the rig, and a costmap would replace it",
                                   output);
    }
    playing.rays = &s.mapping.rays;
    playing.recording = cli_recording_options(cli, &recording);

    vxr_status status = vxr_rig_player_open(&s.player, input, &playing);
    if (status == VXR_OK)
        status = play(&s);
    const int exit_status = cli_finish(cli, status);
    vxr_rig_player_close(&s.player);
    vxr_map_destroy(&s.map);
    return exit_status;
}

const cli_command cli_command_rig = {
    .name = "rig",
    .summary = "make one map from several cameras, recorded or live",
    .details = "A rig.yaml, with paths relative to itself (docs/rig.md has every key):\n"
               "\n"
               "  map: {voxel: 0.05, max_range: 5}\n"
               "  poses: body.txt                 # a file or a FIFO: time x y z qx qy qz qw\n"
               "  cameras:\n"
               "    - name: front\n"
               "      recording: front            # a folder of depth images, or a bag\n"
               "      mounting: {position: [0.2, 0, 0.5], rpy: [0, 0.3, 0], axes: ros}\n"
               "      filters: [median: 5]\n"
               "    - name: rear\n"
               "      left: rear/left             # a stereo pair's folders\n"
               "      right: rear/right\n"
               "      calibration: rear/calib.txt\n"
               "    - name: side\n"
               "      frames: side.fifo           # raw frames, live\n"
               "      size: 848x480\n"
               "      intrinsics: [425, 425, 424, 240]\n"
               "      when_full: drop\n"
               "\n"
               "Options override the file's map settings. Those about a recording, from\n"
               "--intrinsics on, are for a bag or a folder that is given in place of a file.\n"
               "Recordings alone give the same map on every run and device. Ctrl-C saves.\n"
               "\n"
               "Examples:\n"
               "  voxrig simulate -o room && voxrig rig room/rig.yaml -o room.html\n"
               "  voxrig rig drive.mcap --topic /front/depth --topic /rear/depth -o drive.vxm\n",
    .run = run,
};
