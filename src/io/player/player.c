/* The only loop from sources to a rig. */
#include "player.h"

#include <math.h>
#include <string.h>

#include "sensor_options.h"

static int input_count(const vxr_rig_player *player)
{
    return player->recording.plan.entry_count;
}

static vxr_rig_camera **cameras_of(const vxr_rig_player *player, const vxr_input *input)
{
    return player->cameras + input->first_sensor;
}

/* The threads */

static void note_outcome(vxr_runner *self, vxr_status status)
{
    if (status == VXR_OK)
        return;
    vxr_rig_player *player = self->player;
    const vxr_rig_plan *plan = &player->recording.plan;
    self->status = status;
    /* The messages of a recording name its files, and a rig.yaml's cameras need naming too. */
    const bool is_named =
        !plan->tree || strncmp(vxr_message(), self->name, strlen(self->name)) == 0;
    snprintf(self->message, sizeof self->message, "%s%s%s", is_named ? "" : self->name,
             is_named ? "" : ": ", vxr_message());
    if (plan->rig.stop_at_failure || status == VXR_ERROR_LIMIT || status == VXR_ERROR_MEMORY ||
        status == VXR_ERROR_FAULT)
        vxr_rig_player_stop(player);
    else if (player->info.is_live && (input_count(player) > 1 || !self->input))
        vxr_warn(plan->rig.listener, "%s; the rest of the rig goes on", self->message);
}

static void *follow_pipes(void *data)
{
    vxr_runner *self = data;
    vxr_rig_player *player = self->player;
    const vxr_status status =
        vxr_line_pipes_follow(vxr_rig_poses_pipe(&player->recording.poses, player->rig),
                              vxr_played_robot_pipe(&player->robot, player->rig),
                              &player->has_ended, player->recording.plan.rig.listener);
    note_outcome(self, status);
    return NULL;
}

static void count_running(vxr_rig_player *player, int change)
{
    pthread_mutex_lock(&player->lock);
    player->running += change;
    pthread_cond_signal(&player->input_ended);
    pthread_mutex_unlock(&player->lock);
}

static void end_input(vxr_rig_player *player, const vxr_input *input)
{
    for (int i = 0; i < input->source->sensor_count; i++)
        vxr_rig_advance(cameras_of(player, input)[i], INFINITY);
}

/* A source's order is the replay's, so its other sensors have nothing before this frame. */
static vxr_status advance_others(vxr_runner *self, int sensor, double time)
{
    vxr_rig_camera **cameras = cameras_of(self->player, self->input);
    self->round++;
    for (int i = 0; i < self->input->source->sensor_count; i++)
        if (i != sensor)
            VXR_TRY(vxr_rig_advance(cameras[i], i < sensor ? nextafter(time, INFINITY) : time));
    return VXR_OK;
}

static vxr_status push(vxr_runner *self, vxr_pending *pending)
{
    const vxr_input *input = self->input;
    const int sensor = pending->frame.sensor;
    vxr_observation *observation = &pending->observation;
    /* The rig need only be told before a queue could fill with frames that wait for word. Once a
     * round of the sensors is enough for that, and keeps the work linear in their number. */
    vxr_played_sensor *played = &self->player->played[input->first_sensor + sensor];
    if (played->last_round == self->round || played->queue == 1)
        VXR_TRY(advance_others(self, sensor, observation->time));
    played->last_round = self->round;
    if (input->entry->follows_rig ||
        vxr_tracking_leaves_out(&self->player->recording, input->entry)) {
        observation->pose = observation->colour_pose = NULL;
        observation->motion_count = 0;
    }
    if (!vxr_played_robot_pose(&self->player->robot, input->first_sensor + sensor, observation))
        return pending->buffer
                   ? vxr_rig_discard(cameras_of(self->player, input)[sensor], &pending->buffer)
                   : VXR_OK;
    return vxr_rig_observe(cameras_of(self->player, input)[sensor], observation,
                           pending->buffer ? &pending->buffer : NULL);
}

static vxr_status push_next(vxr_runner *self, bool *has_ended)
{
    vxr_pending *pending;
    VXR_TRY(vxr_reader_next(self->input->reader, &pending));
    *has_ended = !pending;
    return pending ? push(self, pending) : VXR_OK;
}

static void *play_input(void *data)
{
    vxr_runner *self = data;
    for (bool has_ended = false; !has_ended && !self->status && !self->player->is_stopping;)
        note_outcome(self, push_next(self, &has_ended));
    end_input(self->player, self->input);
    count_running(self->player, -1);
    return NULL;
}

/* Starting */

static vxr_status check_camera(const vxr_rig_player *player, int camera)
{
    if (camera >= VXR_EVERY_CAMERA && camera < player->info.camera_count)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT, "camera is %d, but the rig has %d", camera,
                    player->info.camera_count);
}

vxr_status vxr_rig_player_add_stage(vxr_rig_player *player, int camera, vxr_rig_stage stage)
{
    VXR_REQUIRE(player);
    VXR_TRY(vxr_blame(__func__, check_camera(player, camera)));
    if (player->rig)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: the player has been started", __func__);
    const int first = VXR_MAX(camera, 0);
    const int end = camera == VXR_EVERY_CAMERA ? player->info.camera_count : camera + 1;
    for (int i = first; i < end; i++)
        if (player->played[i].stage_count == VXR_MAX_RIG_STAGES)
            return vxr_fail(VXR_ERROR_LIMIT, "%s: %s has %d stages, and can have no more", __func__,
                            player->names[i], VXR_MAX_RIG_STAGES);
    for (int i = first; i < end; i++)
        player->played[i].stages[player->played[i].stage_count++] = stage;
    return VXR_OK;
}

static vxr_status see_frame(void *data, vxr_stream *stream, const vxr_rig_frame *frame)
{
    vxr_played_sensor *played = data;
    vxr_trail_add(&played->trail, &frame->pose);
    vxr_resuming_see(&played->player->resuming, frame->time - played->player->recording.origin);
    return vxr_late_check_see(&played->check, stream, frame);
}

/* The map takes up to eight frames in one batch, of whichever cameras. */
static int replay_queue(const vxr_rig_player *player)
{
    return VXR_MAX(16 / player->info.camera_count, 2);
}

static vxr_status join_sensor(vxr_rig_player *player, const vxr_input *input, int own)
{
    const int index = input->first_sensor + own;
    const vxr_rig_entry *entry = input->entry;
    const vxr_sensor *sensor = player->sensors[index];
    vxr_played_sensor *played = &player->played[index];
    played->player = player;
    played->queue = entry->queue || player->info.is_live ? entry->queue : replay_queue(player);
    vxr_rig_camera_options options =
        vxr_camera_options_for(sensor, &entry->chain, &played->matching);
    options.is_static = vxr_tracking_leaves_out(&player->recording, entry);
    options.rays = &played->rays;
    options.queue = played->queue;
    options.when_full = (vxr_when_full)entry->when_full;
    options.held = vxr_reader_held(input->reader, own);
    options.tap = see_frame;
    options.tap_data = played;
    options.stages = played->stages;
    options.stage_count = played->stage_count;
    options.no_colour = entry->recording.no_colour;
    VXR_TRY(vxr_reader_check_range(input->reader, own, played->rays.max_range));
    vxr_late_check_set_up(&played->check, &player->recording, input, sensor);
    return vxr_yaml_blame(entry->node,
                          vxr_rig_join(&player->cameras[index], player->rig, &options));
}

static vxr_status join_input(vxr_rig_player *player, const vxr_input *input)
{
    for (int own = 0; own < input->source->sensor_count; own++)
        VXR_TRY(join_sensor(player, input, own));
    vxr_reader_borrow_from(input->reader, cameras_of(player, input));
    return VXR_OK;
}

static vxr_status launch(vxr_runner *self)
{
    const bool plays = self->input;
    count_running(self->player, plays);
    const vxr_status status =
        vxr_thread_start(&self->thread, plays ? play_input : follow_pipes, self);
    self->is_started = !status;
    if (status)
        count_running(self->player, -plays);
    return status;
}

/* Puts the first frame of a replay into the map, before any other. */
static void play_first_frame(vxr_rig_player *player)
{
    vxr_runner *first = NULL;
    double earliest = INFINITY;
    for (vxr_runner *each = player->runners; each->input; each++) {
        const vxr_pending *next = vxr_reader_peek(each->input->reader);
        if (next && next->frame.time < earliest) {
            earliest = next->frame.time;
            first = each;
        }
    }
    bool has_ended;
    if (first)
        note_outcome(first, push_next(first, &has_ended));
    if (first && !first->status)
        note_outcome(first, vxr_rig_flush(player->rig));
}

static vxr_status look_for_repeats(vxr_rig_player *player, vxr_stream *stream, vxr_map *map)
{
    bool is_wanted;
    VXR_TRY(vxr_resuming_begin(&player->resuming, &player->recording, stream, map, &is_wanted));
    if (!is_wanted)
        return VXR_OK;
    play_first_frame(player);
    return vxr_resuming_compare(&player->resuming, stream, map);
}

static vxr_status start(vxr_rig_player *player, vxr_device *device, vxr_map *map)
{
    vxr_recording *recording = &player->recording;
    const int count = input_count(player);
    VXR_TRY(vxr_rig_create(&player->rig, device, map, &recording->plan.rig));
    VXR_TRY(vxr_rig_poses_add_all(&recording->poses, player->rig));
    for (int i = 0; i < count; i++) {
        vxr_input *input = &recording->inputs[i];
        const char *name =
            input->entry->name ? input->entry->name : player->names[input->first_sensor];
        player->runners[i] = (vxr_runner){player, input, .name = name};
        VXR_TRY(join_input(player, input));
    }
    player->runners[count] = (vxr_runner){player, .name = "the rig's poses or joints"};
    if (!recording->plan.track)
        VXR_TRY(look_for_repeats(player, vxr_device_stream(device), map));
    if (recording->plan.has_live_poses || vxr_line_pipe_is_open(&player->robot.pipe))
        VXR_TRY(launch(&player->runners[count]));
    for (int i = 0; i < count; i++)
        VXR_TRY(launch(&player->runners[i]));
    return VXR_OK;
}

vxr_status vxr_rig_player_start(vxr_rig_player *player, vxr_device *device, vxr_map *map)
{
    VXR_REQUIRE(player);
    if (player->rig)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: the player has been started before", __func__);
    const vxr_status status = start(player, device, map);
    if (status) {
        vxr_rig_player_stop(player);
        /* A replay would wait for the cameras that never began. */
        for (int i = 0; i < input_count(player); i++)
            if (!player->runners[i].is_started && player->runners[0].is_started)
                end_input(player, &player->recording.inputs[i]);
    }
    return status;
}

bool vxr_rig_player_wait(vxr_rig_player *player, double seconds)
{
    if (!player)
        return true;
    const double until = vxr_now() + seconds;
    pthread_mutex_lock(&player->lock);
    while (player->running && vxr_now() < until)
        vxr_cond_wait_until(&player->input_ended, &player->lock, until);
    const bool has_ended = !player->running;
    pthread_mutex_unlock(&player->lock);
    return has_ended;
}

void vxr_rig_player_stop(vxr_rig_player *player)
{
    if (!player)
        return;
    player->is_stopping = true;
    for (int i = 0; i < input_count(player); i++)
        vxr_reader_interrupt(player->recording.inputs[i].reader);
}

static void join_runner(vxr_runner *self)
{
    if (self->is_started)
        pthread_join(self->thread, NULL);
    self->is_started = false;
}

vxr_status vxr_rig_player_finish(vxr_rig_player *player)
{
    VXR_REQUIRE(player);
    if (!player->rig)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: the player has not been started", __func__);
    const int count = input_count(player);
    for (int i = 0; i < count; i++)
        join_runner(&player->runners[i]);
    const vxr_status flushed = vxr_rig_flush(player->rig);
    for (int i = 0; i < player->info.camera_count; i++)
        vxr_frame_check_finish(player->played[i].check.check);
    vxr_resuming_finish(&player->resuming);
    player->has_ended = true;
    join_runner(&player->runners[count]);

    for (const vxr_runner *failed = player->runners; failed <= player->runners + count; failed++)
        if (failed->status)
            return vxr_fail(failed->status, "%s", failed->message);
    return flushed;
}

static void close_player(vxr_rig_player *player)
{
    if (player->rig)
        vxr_rig_player_stop(player);
    player->has_ended = true;
    for (int i = 0; player->runners && i <= input_count(player); i++)
        join_runner(&player->runners[i]);
    vxr_recording_destroy_readers(&player->recording); /* they decode into the rig's buffers */
    vxr_rig_destroy(&player->rig);
    vxr_played_robot_destroy(&player->robot);
    for (int i = 0; player->played && i < player->info.camera_count; i++)
        vxr_late_check_release(&player->played[i].check);
    vxr_recording_release(&player->recording);
    vxr_free(player->names);
    vxr_free(player->sensors);
    vxr_free(player->is_lidar);
    vxr_free(player->played);
    vxr_free(player->cameras);
    vxr_free(player->paths);
    vxr_free(player->runners);
    vxr_free(player->tracking.trajectory);
    pthread_mutex_destroy(&player->tracking.lock);
    pthread_cond_destroy(&player->input_ended);
    pthread_mutex_destroy(&player->lock);
    vxr_free(player);
}

void vxr_rig_player_close(vxr_rig_player **player)
{
    if (!player || !*player)
        return;
    close_player(*player);
    *player = NULL;
}

/* Looking on */

vxr_status vxr_rig_player_measure(vxr_rig_player *player, int camera, vxr_rig_stats *stats)
{
    VXR_REQUIRE(player);
    VXR_TRY(vxr_blame(__func__, check_camera(player, camera)));
    if (!player->cameras[VXR_MAX(camera, 0)])
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: the player has not been started", __func__);
    return camera == VXR_EVERY_CAMERA ? vxr_rig_measure(player->rig, stats)
                                      : vxr_rig_camera_measure(player->cameras[camera], stats);
}

uint64_t vxr_rig_player_skipped(const vxr_rig_player *player)
{
    return player ? vxr_recording_skipped(&player->recording) + player->robot.skipped : 0;
}

uint64_t vxr_rig_player_bad(const vxr_rig_player *player)
{
    return player ? vxr_recording_bad(&player->recording) : 0;
}

uint64_t vxr_rig_player_position(const vxr_rig_player *player)
{
    uint64_t position = 0;
    for (int i = 0; player && i < input_count(player); i++)
        position += vxr_reader_position(player->recording.inputs[i].reader);
    return position;
}

const vxr_camera_path *vxr_rig_player_paths(vxr_rig_player *player)
{
    if (!player)
        return NULL;
    for (int i = 0; i < player->info.camera_count; i++) {
        vxr_trail *trail = &player->played[i].trail;
        player->paths[i] = (vxr_camera_path){player->names[i], trail->shown, vxr_trail_show(trail)};
    }
    return player->paths;
}
