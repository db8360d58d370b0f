#include "playing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <voxrig/io/output.h>
#include <voxrig/surface.h>

#include "rig_status.h"

static const double look_every = 0.05;

vxr_status cli_read_resumed(cli_playing *playing)
{
    const cli_map_options *mapping = &playing->mapping;
    if (!mapping->resume)
        return VXR_OK;
    VXR_TRY(vxr_map_file_read(
        mapping->resume, &playing->resumed,
        VXR_OPTIONS(vxr_map_read_options, .max_memory = mapping->map.max_memory,
                    .listener = cli_listener(playing->cli), .namer = cli_name_option)));
    playing->recording.options.colour = vxr_snapshot_surface(playing->resumed, NULL);
    return VXR_OK;
}

static vxr_status open_map(cli_playing *self)
{
    cli *cli = self->cli;
    const vxr_map_options *options = vxr_rig_player_describe(self->player)->map;
    const char *resume = self->mapping.resume;
    if (!resume)
        return vxr_map_create(&self->map, cli->device, options);
    if (options->surface && !vxr_snapshot_surface(self->resumed, NULL))
        cli_warn(cli, "%s has no surface, so there will be one only where the new frames look",
                 resume);
    const vxr_status status = vxr_map_restore(&self->map, cli->device, self->resumed, options);
    vxr_snapshot_destroy(&self->resumed);
    return status ? vxr_fail(status, "cannot resume %s: %s", resume, vxr_message()) : VXR_OK;
}

/* Saving */

static vxr_status save(cli_playing *self, vxr_save_kind kind)
{
    const vxr_rig_player_info *info = vxr_rig_player_describe(self->player);
    self->outputs.map = self->map;
    self->outputs.options.paths = vxr_rig_player_paths(self->player);
    self->outputs.options.path_count = (size_t)info->camera_count;
    self->outputs.options.path_is_lidar = info->is_lidar;
    return cli_map_outputs_write(self->cli, &self->outputs, kind);
}

static bool writes_map(const cli_playing *self)
{
    return self->outputs.files.count || self->outputs.meshes.count;
}

static void report_tracking(cli_playing *self)
{
    const uint64_t lost = vxr_rig_player_tracked(self->player, VXR_TRACK_LOST);
    const uint64_t unconstrained = vxr_rig_player_tracked(self->player, VXR_TRACK_UNCONSTRAINED);
    cli_report_count("tracked", vxr_rig_player_tracked(self->player, VXR_TRACKED));
    cli_report_count("unconstrained", unconstrained);
    cli_report_count("lost", lost);
    if (lost || unconstrained)
        cli_warn(self->cli,
                 "tracking left out %" PRIu64 " lost and %" PRIu64 " unconstrained frames", lost,
                 unconstrained);
}

static vxr_status report_and_save(cli_playing *self, vxr_save_kind kind)
{
    cli *cli = self->cli;
    vxr_map_stats summary = VXR_SIZED(vxr_map_stats);
    VXR_TRY(vxr_map_measure(cli->stream, self->map, &summary));
    cli_report_number("voxel", summary.voxel);
    cli_report_count("occupied", summary.occupied);
    cli_report_count("free", summary.free);
    cli_report_count("blocks", summary.blocks);
    cli_report_count("memory", summary.memory - summary.spare_memory);
    cli_report_count("working_memory", summary.working_memory + summary.spare_memory);
    if (kind == VXR_SAVE_PARTIAL && !summary.blocks)
        return VXR_OK;
    cli_note(cli, "%" PRIu64 " occupied and %" PRIu64 " free voxels of %g m", summary.occupied,
             summary.free, summary.voxel);
    if (!summary.occupied)
        cli_warn(cli, "no voxel is occupied; check the depth scale and --max-range");
    /* The map first: a trajectory can be found again in it, but not the other way round. */
    if (writes_map(self))
        VXR_TRY(save(self, kind));
    if (!self->trajectory || kind == VXR_SAVE_PARTIAL)
        return VXR_OK;
    return vxr_rig_player_write_trajectory(self->player, self->trajectory);
}

static vxr_status conclude(cli_playing *self, vxr_status outcome)
{
    if (cli_rig_totals(self->player).integrated == 0)
        return outcome ? outcome
                       : vxr_fail(VXR_ERROR_FORMAT, "no frame reached the map, so none is written");
    if (!outcome)
        return report_and_save(self, VXR_SAVE_WHOLE);

    /* A replay can be run again, but what a live rig has seen is all that there will be. */
    const bool is_live = vxr_rig_player_describe(self->player)->is_live;
    char cause[4096];
    snprintf(cause, sizeof cause, "%s", vxr_message());
    if (report_and_save(self, is_live ? VXR_SAVE_WHOLE : VXR_SAVE_PARTIAL))
        cli_warn(self->cli, "the map so far cannot be saved: %s", vxr_message());
    return vxr_fail(outcome, "%s", cause);
}

/* Running */

/* Whether `period` seconds have passed since *last, which then becomes now. 0 is never. */
static bool is_due(double *last, double period)
{
    if (period == 0 || cli_now() - *last < period)
        return false;
    *last = cli_now();
    return true;
}

static void watch(cli_playing *self)
{
    vxr_rig_player *player = self->player;
    double began = cli_now(), shown = began;
    uint64_t saved_frames = 0;
    for (double saved = began; !vxr_rig_player_wait(player, look_every);) {
        if (cli_interrupted() || is_due(&began, self->duration))
            vxr_rig_player_stop(player);
        if (is_due(&shown, self->status_every))
            cli_rig_table(self->cli, player, 0);
        cli_rig_line(self->cli, player);

        const uint64_t frames = cli_rig_totals(player).integrated;
        if (writes_map(self) && frames > saved_frames && is_due(&saved, self->save_every)) {
            /* A replay may still fail, and must then have left the outputs alone. */
            self->outputs.has_partial = !vxr_rig_player_describe(player)->is_live;
            if (save(self, self->outputs.has_partial ? VXR_SAVE_INTERIM_PARTIAL : VXR_SAVE_INTERIM))
                cli_warn(self->cli, "%s; the rig goes on", vxr_message());
            saved_frames = frames;
            saved = cli_now();
        }
    }
}

static vxr_status play(cli_playing *self)
{
    cli *cli = self->cli;
    vxr_rig_player *player = self->player;
    const bool is_live = vxr_rig_player_describe(player)->is_live;
    if (!cli->device)
        VXR_TRY(cli_open_device(cli));
    VXR_TRY(open_map(self));
    cli_catch_interrupts();
    const double began = cli_now();
    VXR_TRY(vxr_rig_player_start(player, cli->device, self->map));
    if (is_live)
        cli_note(cli, "running until the cameras end; Ctrl-C stops and saves");
    watch(self);

    vxr_status outcome = vxr_rig_player_finish(player);
    const double seconds = cli_now() - began;
    const bool is_one_job = self->is_one_job && !is_live;
    if (is_one_job)
        cli_rig_summary(cli, player);
    else
        cli_rig_table(cli, player, seconds);
    cli_rig_report(player, seconds);
    cli_report_flag("interrupted", cli_interrupted());
    if (is_one_job && !outcome && cli_interrupted())
        outcome = vxr_fail(VXR_ERROR_IO, "interrupted after %" PRIu64 " frames",
                           cli_rig_totals(player).integrated);
    if (vxr_rig_player_describe(player)->is_tracked)
        report_tracking(self);
    return conclude(self, outcome);
}

int cli_play(cli_playing *playing, vxr_status status)
{
    const int exit_status = cli_finish(playing->cli, status ? status : play(playing));
    vxr_rig_player_close(&playing->player);
    vxr_map_destroy(&playing->map);
    vxr_snapshot_destroy(&playing->resumed);
    return exit_status;
}

/* The arguments of `map` and `rig` */

static vxr_status check_outputs(const cli_playing *self)
{
    const char *trajectory = self->trajectory, *resumed = self->mapping.resume;
    const cli_list *const lists[] = {&self->outputs.files, &self->outputs.meshes};
    for (int list = 0; list < 2; list++) {
        for (int i = 0; i < lists[list]->count; i++) {
            const char *path = lists[list]->items[i];
            VXR_TRY(vxr_rig_player_check_output(self->player, path));
            if (trajectory && cli_is_same_file(path, trajectory))
                return vxr_fail(VXR_ERROR_ARGUMENT, "%s cannot hold the map and the trajectory",
                                path);
        }
    }
    if (!trajectory)
        return VXR_OK;
    if (self->cli->json && strcmp(trajectory, "-") == 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "--json and --trajectory - both want stdout");
    if (resumed && cli_is_same_file(resumed, trajectory))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the trajectory would replace %s; give it another name",
                        resumed);
    VXR_TRY(vxr_rig_player_check_output(self->player, trajectory));
    return vxr_output_check(trajectory);
}

/* The player warns of its own options. */
static void warn_if_idle(const cli_playing *self)
{
    const bool is_tracked = vxr_rig_player_describe(self->player)->is_tracked;
    cli_map_outputs_warn_if_idle(self->cli, &self->outputs,
                                 is_tracked && self->mapping.player.level);
    if (self->save_every != 0 && !writes_map(self))
        cli_warn(self->cli, "--save-every has no effect, since no map is written");
}

int cli_play_input(cli *cli, const char *operand, bool is_one_job)
{
    cli_playing self = {cli, is_one_job};
    cli->checks_its_folders = true;
    const cli_option options[] = {
        {operand, NULL, "a folder of depth images, stereo pairs or scans; a bag; or a rig.yaml",
         cli_text, &self.input, true},
        {.group = cli_map_outputs_options(&self.outputs)},
        {"--save-every", "SECONDS", "also save while running; a replay, as NAME.partial.EXT",
         cli_positive, &self.save_every},
        {"--status-every", "SECONDS", "print each camera's rate, latency and drops", cli_positive,
         &self.status_every},
        {"--duration", "SECONDS", "stop and save after this long", cli_positive, &self.duration},
        {"--reconnect", NULL, "when a FIFO's writer goes, wait for the next one", cli_flag,
         &self.recording.options.reconnect},
        {.group = cli_map_options_group(&self.mapping)},
        {.group = cli_map_robot_group(&self.mapping)},
        {"--track", NULL, "find the poses from the frames; any that are given are a first guess",
         cli_flag, &self.mapping.player.track},
        {"--localise", NULL, "track in the map of --resume, and leave it unchanged", cli_flag,
         &self.mapping.player.localise},
        {"--start-pose", "FILE", "where tracking starts: one pose, as for --mounting", cli_text,
         &self.mapping.player.start_pose},
        {"--trajectory", "OUT", "write the poses that tracking finds, as TUM rows", cli_text,
         &self.trajectory},
        {.group = cli_recording_group(&self.recording)},
        {.group = cli_recording_colour_group(&self.recording)},
        {.group = cli_recording_frames_group(&self.recording)},
        cli_skip_bad_option(&self.recording),
        {0},
    };
    if (!cli_parse(cli, options) || !cli_map_options_check(cli, &self.mapping) ||
        ((writes_map(&self) || !self.trajectory) && !cli_map_outputs_check(cli, &self.outputs)))
        return cli->exit_status;
    if (self.mapping.player.localise && !self.mapping.resume)
        return cli_wrong_usage(cli, "--localise needs the map to localise in: --resume MAP");
    const cli_list *outputs = &self.outputs.files;
    for (int i = 0; i < outputs->count; i++)
        if (self.save_every != 0 && strcmp(outputs->items[i], "-") == 0)
            return cli_wrong_usage(cli, "--save-every rewrites files, and stdout is none");

    vxr_rig_player_options *playing = &self.mapping.player;
    playing->recording = cli_recording_options(cli, &self.recording);
    self.mapping.map.surface |= self.outputs.meshes.count > 0;
    playing->stop_at_failure = playing->is_timed = is_one_job;
    playing->keep_trajectory = self.trajectory;
    playing->level = self.outputs.options.level && !self.mapping.resume && !playing->start_pose;
    playing->has_voxel = self.mapping.resume;
    playing->notes = cli_note_listener(cli);
    vxr_status status = cli_read_resumed(&self);
    if (status == VXR_OK)
        status = vxr_rig_player_open(&self.player, self.input, playing);
    if (status == VXR_OK && check_outputs(&self)) {
        vxr_rig_player_close(&self.player);
        vxr_snapshot_destroy(&self.resumed);
        return cli_wrong_usage(cli, "%s", vxr_message());
    }
    if (status == VXR_OK)
        warn_if_idle(&self);
    return cli_play(&self, status);
}
