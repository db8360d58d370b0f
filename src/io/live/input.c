/* The public calls of a live input, and its review. */
#include <math.h>

#include <voxrig/io/urdf.h>
#include <voxrig/map_surface.h>

#include "base/snapshot.h"
#include "live.h"

/* Seconds between two reviews, unless there is news. */
static const double review_interval = 0.1;

/* Making one */

static vxr_status make_map(vxr_ros_input *input)
{
    vxr_live_settings *settings = &input->settings;
    const vxr_snapshot *snapshot = settings->input.snapshot;
    VXR_TRY(snapshot ? vxr_map_restore(&input->map, input->device, snapshot, &settings->map)
                     : vxr_map_create(&input->map, input->device, &settings->map));
    VXR_TRY(vxr_stream_create(&input->mapper.stream, input->device));
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    VXR_TRY(vxr_map_measure(input->mapper.stream, input->map, &stats));
    input->voxel = stats.voxel;
    input->has_old_map = stats.blocks > 0;
    vxr_recording_options *recording = &settings->source.options;
    recording->colour |=
        !recording->no_colour && (vxr_map_has_surface(input->map) || settings->player.track);
    return vxr_live_settings_try(settings, input->device, input->map);
}

static vxr_status read_robot(vxr_ros_input *input)
{
    const vxr_rig_player_options *player = &input->settings.player;
    vxr_robot *robot = NULL;
    if (!player->robot)
        return VXR_OK;
    VXR_TRY(vxr_urdf_read(
        player->robot, &robot,
        VXR_OPTIONS(vxr_urdf_options, .padding = player->padding, .listener = input->once)));
    return vxr_live_adopt_robot(input, robot);
}

static vxr_status build(vxr_ros_input *input, const vxr_ros_input_options *options)
{
    pthread_mutex_init(&input->lock, NULL);
    pthread_mutex_init(&input->save_lock, NULL);
    pthread_mutex_init(&input->rebuilder.rig_lock, NULL);
    pthread_cond_init(&input->rebuilder.news, NULL);
    pthread_cond_init(&input->mapper.has_work, NULL);
    pthread_cond_init(&input->mapper.has_answered, NULL);
    TAILQ_INIT(&input->mapper.line);
    input->once = (vxr_listener){vxr_live_hear_once, input};
    input->given_now = input->first_time = NAN;
    input->started_at = INFINITY;
    input->next_review = input->run_began_at = input->poses_jumped_at = -INFINITY;
    input->mapper.too_slow_at = -INFINITY;

    vxr_survey *survey = &input->survey;
    survey->path = "the ROS graph";
    survey->is_live = true;
    VXR_TRY(vxr_live_settings_read(&input->settings, options));
    VXR_TRY(make_map(input));
    survey->wants_colour = vxr_live_options(input)->colour;
    /* So that its topics never move. */
    VXR_TRY(vxr_reserve(&survey->topics, &survey->topic_capacity, VXR_MAX_LIVE_TOPICS,
                        sizeof *survey->topics, "topics"));
    VXR_TRY(vxr_tf_create(&input->tf,
                          (vxr_tf_options){vxr_live_options(input)->max_gap, VXR_LIVE_HISTORY}));
    VXR_TRY(read_robot(input));

    VXR_TRY(vxr_thread_start(&input->mapper.thread, vxr_live_map, input));
    input->mapper.is_started = true;
    if (input->settings.input.path_topic) {
        VXR_TRY(vxr_thread_start(&input->rebuilder.thread, vxr_live_rebuild, input));
        input->rebuilder.is_started = true;
    }
    return VXR_OK;
}

vxr_status vxr_ros_input_create(vxr_ros_input **input, vxr_device *device,
                                const vxr_ros_input_options *options)
{
    VXR_REQUIRE_EMPTY(input);
    VXR_REQUIRE(device);
    vxr_ros_input *made = vxr_alloc(1, sizeof *made, "a live input");
    if (!made)
        return VXR_ERROR_MEMORY;
    made->device = device;
    const vxr_status status = build(made, options);
    if (status)
        vxr_ros_input_destroy(&made);
    *input = made;
    return status;
}

static void stop_threads(vxr_ros_input *input)
{
    pthread_mutex_lock(&input->lock);
    input->is_closing = true;
    pthread_cond_signal(&input->mapper.has_work);
    pthread_cond_broadcast(&input->rebuilder.news);
    pthread_mutex_unlock(&input->lock);
    if (input->rebuilder.is_started)
        pthread_join(input->rebuilder.thread, NULL);
    if (input->mapper.is_started)
        pthread_join(input->mapper.thread, NULL);
}

static void free_messages(vxr_ros_input *input)
{
    for (vxr_live_job *job = TAILQ_FIRST(&input->mapper.line), *next; job; job = next) {
        next = TAILQ_NEXT(job, line);
        vxr_live_job_destroy(input, &job);
    }
    for (size_t i = 0; i < input->topics.count; i++) {
        for (vxr_held *held = TAILQ_FIRST(&vxr_live_topic_at(input, i)->line), *next; held;
             held = next) {
            next = TAILQ_NEXT(held, line);
            vxr_held_release(input, &held);
        }
    }
    vxr_held_release(input, &input->rebuilder.path);
}

static void free_sensor(vxr_live_sensor *sensor)
{
    vxr_live_setup_release(&sensor->setup);
    vxr_pending_release(&sensor->decoded);
    vxr_free((void *)sensor->poses.timed_links);
    vxr_free(sensor->view.links);
    vxr_free(sensor);
}

void vxr_ros_input_destroy(vxr_ros_input **input)
{
    vxr_ros_input *old = input ? *input : NULL;
    if (!old)
        return;
    stop_threads(old);
    free_messages(old);
    for (int i = 0; i < old->counts.sensor_count; i++)
        free_sensor(old->sensors[i]);
    vxr_live_body_release(&old->body);
    vxr_free(old->description);
    vxr_tf_destroy(&old->tf);
    vxr_survey_destroy(&old->survey);
    vxr_key_table_destroy(&old->topics);
    vxr_key_table_destroy(&old->told);
    vxr_stream_destroy(&old->mapper.stream);
    vxr_map_destroy(&old->map);
    vxr_live_settings_destroy(&old->settings);
    pthread_cond_destroy(&old->mapper.has_answered);
    pthread_cond_destroy(&old->mapper.has_work);
    pthread_cond_destroy(&old->rebuilder.news);
    pthread_mutex_destroy(&old->rebuilder.rig_lock);
    pthread_mutex_destroy(&old->save_lock);
    pthread_mutex_destroy(&old->lock);
    vxr_free(old);
    *input = NULL;
}

vxr_map *vxr_ros_input_map(const vxr_ros_input *input)
{
    return input ? input->map : NULL;
}

/* Time */

static vxr_status review(vxr_ros_input *input)
{
    VXR_TRY(vxr_survey_conclude(&input->survey));
    input->tree = (vxr_tf_tree){0};
    vxr_tf_tree_start(&input->tree, &input->survey.tf, input->tf_space);
    VXR_TRY(vxr_live_choose(input));
    VXR_TRY(vxr_live_review_world(input));
    for (int i = 0; i < input->counts.sensor_count; i++) {
        vxr_live_sensor *sensor = input->sensors[i];
        if (sensor->topic->is_chosen &&
            (sensor->seen || sensor->is_routed || vxr_live_is_settled(input, sensor->topic)))
            VXR_TRY(vxr_live_prepare(input, sensor));
    }
    vxr_live_update_wants(input);
    vxr_live_watch_silence(input);
    input->next_review = input->now + review_interval;
    return VXR_OK;
}

static vxr_status set_time(vxr_ros_input *input, double now)
{
    if (!(fabs(now) < 1e12))
        return vxr_fail(VXR_ERROR_ARGUMENT, "now is %g; it must be the time in seconds", now);
    if (isnan(input->given_now)) {
        input->started_at = input->mapper.counted_at = input->now = now;
        for (size_t i = 0; i < input->topics.count; i++)
            vxr_live_topic_at(input, i)->wanted_at = INFINITY;
        input->next_review = -INFINITY;
    } else if (now > input->given_now) {
        input->now = input->now == input->given_now ? now : input->now + (now - input->given_now);
    }
    input->given_now = now;
    return VXR_OK;
}

static vxr_status catch_up(vxr_ros_input *input)
{
    if (input->now >= input->next_review)
        VXR_TRY(review(input));
    return vxr_live_release(input);
}

vxr_status vxr_ros_input_tick(vxr_ros_input *input, double now)
{
    VXR_REQUIRE(input);
    pthread_mutex_lock(&input->lock);
    vxr_status status = set_time(input, now);
    if (!status)
        status = catch_up(input);
    if (*input->mapper.fault)
        status = vxr_fail(VXR_ERROR_FAULT, "%s", input->mapper.fault);
    pthread_mutex_unlock(&input->lock);
    return status;
}

/* Topics */

/* Takes the lock, and returns the topic of this number, or NULL. */
static vxr_live_topic *lock_topic(vxr_ros_input *input, int number)
{
    pthread_mutex_lock(&input->lock);
    return number >= 0 && (size_t)number < input->topics.count
               ? vxr_live_topic_at(input, (size_t)number)
               : NULL;
}

vxr_status vxr_ros_input_offer(vxr_ros_input *input, const char *name, const char *type, int *topic)
{
    VXR_REQUIRE(input);
    VXR_REQUIRE(name);
    VXR_REQUIRE(type);
    VXR_REQUIRE(topic);
    pthread_mutex_lock(&input->lock);
    const vxr_status status = vxr_live_offer(input, name, type, topic);
    pthread_mutex_unlock(&input->lock);
    return status;
}

void vxr_ros_input_withdraw(vxr_ros_input *input, int topic)
{
    if (!input)
        return;
    vxr_live_topic *known = lock_topic(input, topic);
    if (known && known->is_offered) {
        known->is_offered = false;
        input->next_review = -INFINITY;
    }
    pthread_mutex_unlock(&input->lock);
}

bool vxr_ros_input_wants(vxr_ros_input *input, int topic)
{
    if (!input)
        return false;
    const vxr_live_topic *known = lock_topic(input, topic);
    if (input->now >= input->next_review)
        review(input); /* which the next tick does again if it fails */
    const bool is_wanted = known && known->is_wanted;
    pthread_mutex_unlock(&input->lock);
    return is_wanted;
}

void vxr_ros_input_lose(vxr_ros_input *input, int topic, uint64_t count)
{
    if (!input)
        return;
    vxr_live_topic *known = lock_topic(input, topic);
    if (known) {
        known->transport_lost += count;
        vxr_live_watch_losses(input, known);
    }
    pthread_mutex_unlock(&input->lock);
}

static vxr_status take(vxr_ros_input *input, vxr_live_topic *topic, vxr_chars bytes, double now)
{
    VXR_TRY(set_time(input, now));
    VXR_TRY(vxr_live_take(input, topic, bytes));
    vxr_live_watch_losses(input, topic);
    return catch_up(input);
}

vxr_status vxr_ros_input_take(vxr_ros_input *input, int topic, const void *bytes, size_t size,
                              double now)
{
    VXR_REQUIRE(input);
    if (size)
        VXR_REQUIRE(bytes);
    vxr_live_topic *known = lock_topic(input, topic);
    const vxr_status status =
        known ? take(input, known, (vxr_chars){size ? bytes : "", size}, now)
              : vxr_fail(VXR_ERROR_ARGUMENT, "no topic of number %d was offered", topic);
    pthread_mutex_unlock(&input->lock);
    return vxr_blame(__func__, status);
}

/* The map */

static vxr_status wait_for_threads(vxr_ros_input *input, vxr_live_task *last)
{
    VXR_TRY(vxr_live_request(input, last, NULL));
    vxr_live_rebuilder *rebuilder = &input->rebuilder;
    pthread_mutex_lock(&input->lock);
    for (const uint64_t paths = rebuilder->taken; rebuilder->looked_at < paths;)
        pthread_cond_wait(&rebuilder->news, &input->lock);
    pthread_mutex_unlock(&input->lock);
    return VXR_OK;
}

vxr_status vxr_ros_input_flush(vxr_ros_input *input)
{
    VXR_REQUIRE(input);
    return vxr_blame(__func__, wait_for_threads(input, NULL));
}

vxr_status vxr_ros_input_finish(vxr_ros_input *input)
{
    VXR_REQUIRE(input);
    pthread_mutex_lock(&input->lock);
    input->is_finishing = true;
    input->next_review = -INFINITY;
    const vxr_status status = catch_up(input);
    input->is_finishing = false;
    pthread_mutex_unlock(&input->lock);
    return vxr_blame(__func__, status ? status : wait_for_threads(input, vxr_live_finish_checks));
}

vxr_status vxr_ros_input_reset(vxr_ros_input *input, const vxr_snapshot *snapshot)
{
    VXR_REQUIRE(input);
    if (snapshot && snapshot->voxel != input->voxel)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "that map has voxels of %g m, and this one of %g m; start again with %s %g",
                        snapshot->voxel, input->voxel, VXR_LIVE_OPTION(input, "voxel"),
                        snapshot->voxel);
    if (snapshot) /* before the rig goes, with its tracker and its key frames */
        VXR_TRY(vxr_blame(__func__, vxr_snapshot_check(snapshot)));
    VXR_TRY(vxr_live_request(input, vxr_live_reset_map, snapshot));
    if (snapshot && vxr_snapshot_surface(snapshot, NULL) && !vxr_map_has_surface(input->map))
        vxr_warn(vxr_live_options(input)->listener,
                 "the loaded map's surface is left out; %s keeps it",
                 VXR_LIVE_OPTION_SET(input, "surface", "true"));
    pthread_mutex_lock(&input->lock);
    input->has_old_map = snapshot && snapshot->count;
    input->world.is_provisional &= !input->has_old_map;
    pthread_mutex_unlock(&input->lock);
    return VXR_OK;
}

static vxr_status save(vxr_ros_input *input, const char *const *paths, int count,
                       vxr_map_save_options *options, vxr_stream *stream)
{
    vxr_map_write_options writing;
    VXR_TRY(VXR_READ_OPTIONS(&writing, options->writing));
    vxr_camera_path trails[VXR_MAX_LIVE_TOPICS];
    bool is_lidar[VXR_MAX_LIVE_TOPICS];
    size_t sensors = 0;
    pthread_mutex_lock(&input->lock);
    for (; sensors < (size_t)input->counts.sensor_count; sensors++) {
        vxr_live_sensor *sensor = input->sensors[sensors];
        trails[sensors] = (vxr_camera_path){sensor->topic->name, sensor->trail.shown,
                                            vxr_trail_show(&sensor->trail)};
        is_lidar[sensors] = vxr_kind_has_points(sensor->topic->surveyed->kind);
    }
    pthread_mutex_unlock(&input->lock);
    writing.struct_size = sizeof writing;
    writing.paths = trails;
    writing.path_count = sensors;
    writing.path_is_lidar = is_lidar;
    vxr_map_save_options own = *options;
    own.struct_size = sizeof own;
    own.writing = &writing;
    return vxr_map_save(paths, count, stream, input->map, &own);
}

vxr_status vxr_ros_input_save(vxr_ros_input *input, const char *const *paths, int count,
                              const vxr_map_save_options *options)
{
    VXR_REQUIRE(input);
    vxr_map_save_options given;
    vxr_stream *stream = NULL;
    VXR_TRY(VXR_READ_OPTIONS(&given, options));
    VXR_TRY(vxr_stream_create(&stream, input->device));
    pthread_mutex_lock(&input->save_lock); /* for the trails that are shown */
    const vxr_status status = save(input, paths, count, &given, stream);
    pthread_mutex_unlock(&input->save_lock);
    vxr_stream_destroy(&stream);
    return status;
}
