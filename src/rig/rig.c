#include "rig/rig.h"

#include <math.h>

#include <voxrig/map_moving.h>

#include "core/device.h"
#include "map/map.h"

enum {
    LOCK_TRIES = 500
};

static vxr_status check_amount(const char *name, double value)
{
    if (value >= 0 && isfinite(value))
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %g; give a finite number above 0", name, value);
}

static vxr_status read_options(vxr_rig_options *options, const vxr_rig_options *given)
{
    VXR_TRY(VXR_READ_OPTIONS(options, given));
    VXR_TRY(check_amount("pose_wait", options->pose_wait));
    VXR_TRY(check_amount("window", options->window));
    VXR_TRY(check_amount("half_life", options->half_life));
    if (options->pose_wait == 0)
        options->pose_wait = 0.5;
    if (options->pose_history == 0)
        options->pose_history = options->replay ? INFINITY : 10;
    return VXR_OK;
}

/* Otherwise all poses are kept, and may come in any order. */
static bool watches_pose_clock(const vxr_rig *rig)
{
    const double history = rig->options.pose_history;
    return !rig->options.replay && history > 0 && isfinite(history);
}

static vxr_status start_tracker(vxr_rig *rig)
{
    if (!rig->options.track)
        return VXR_OK;
    vxr_track_options options;
    VXR_TRY(VXR_READ_OPTIONS(&options, rig->options.track));
    if (!options.listener.hear)
        options.listener = rig->options.listener;
    rig->only_localises = options.localise;
    return vxr_tracker_create(&rig->tracker, rig->device, rig->map, &options);
}

/* The map is the caller's, so the rig cannot turn the layer on. */
static void warn_if_blind_to_people(const vxr_rig *rig)
{
    const vxr_rig_options *options = &rig->options;
    if (!options->replay && !options->no_moving && !rig->only_localises &&
        !vxr_map_has_moving(rig->map))
        vxr_warn(options->listener,
                 "this live rig's map has no moving layer, so people who walk through free space "
                 "are no obstacles in it; make the map with its moving option on");
}

static vxr_status build(vxr_rig *rig, const vxr_rig_options *given)
{
    vxr_cond_init_monotonic(&rig->news);
    pthread_cond_init(&rig->progress, NULL);
    pthread_mutex_init(&rig->lock, NULL);
    TAILQ_INIT(&rig->cameras);
    TAILQ_INIT(&rig->chores);
    TAILQ_INIT(&rig->schedule.turns);
    TAILQ_INIT(&rig->pending);

    pthread_mutex_init(&rig->keys.lock, NULL);
    VXR_TRY(read_options(&rig->options, given));
    const double history = watches_pose_clock(rig) ? 0 : rig->options.pose_history;
    VXR_TRY(vxr_trajectory_create(
        &rig->poses,
        VXR_OPTIONS(vxr_trajectory_options, .max_gap = rig->options.max_gap, .history = history)));
    VXR_TRY(vxr_stream_create(&rig->stream, rig->device));
    VXR_TRY(start_tracker(rig));
    VXR_TRY(vxr_rig_start_robot(rig));
    VXR_TRY(vxr_key_frames_start(&rig->keys, rig->stream, rig->map, rig->options.key_frame_memory));
    warn_if_blind_to_people(rig);
    rig->is_on_gpu = vxr_device_queues_work(rig->device);
    return vxr_thread_start(&rig->fuser, vxr_rig_fuse, rig);
}

static void free_rig(vxr_rig *rig, const char *site)
{
    vxr_rig_finish_robot(rig);
    vxr_tracker_destroy(&rig->tracker);
    vxr_key_frames_finish(&rig->keys);
    pthread_mutex_destroy(&rig->keys.lock);
    vxr_stream_destroy(&rig->stream);
    vxr_trajectory_destroy(&rig->poses);
    pthread_cond_destroy(&rig->news);
    pthread_cond_destroy(&rig->progress);
    pthread_mutex_destroy(&rig->lock);
    vxr_free(rig->schedule.ready.cameras);
    vxr_free(rig->schedule.awaited.cameras);
    vxr_bury(&rig->grave, site);
}

vxr_status vxr_rig_create(vxr_rig **rig, vxr_device *device, vxr_map *map,
                          const vxr_rig_options *options)
{
    VXR_REQUIRE_EMPTY(rig);
    VXR_REQUIRE_ALIVE(map);
    vxr_rig *made = vxr_alloc(1, sizeof *made, "a rig");
    if (!made)
        return VXR_ERROR_MEMORY;
    made->grave = vxr_grave_make("rig", device);
    made->device = device;
    made->map = map;
    const vxr_status status = build(made, options);
    if (status)
        free_rig(made, NULL);
    else
        *rig = made;
    return vxr_blame(__func__, status);
}

static void close_rig(vxr_rig *rig, const char *site)
{
    vxr_rig_lock(rig);
    rig->is_closing = true;
    vxr_rig_camera *camera;
    TAILQ_FOREACH (camera, &rig->cameras, member)
        vxr_camera_start_leaving(camera, site);
    vxr_schedule_flush(rig);
    vxr_rig_unlock(rig);
    pthread_join(rig->fuser, NULL);
    free_rig(rig, site);
}

void vxr_rig_destroy_at(const char *site, vxr_rig **rig)
{
    if (!rig || !*rig)
        return;
    if (!vxr_report_refusal("vxr_rig_destroy", vxr_alive(&(*rig)->grave)) &&
        !vxr_device_inherited((*rig)->device))
        close_rig(*rig, site);
    *rig = NULL;
}

void(vxr_rig_destroy)(vxr_rig **rig)
{
    vxr_rig_destroy_at(NULL, rig);
}

/* The lock is held for far less time than a sleep and a waking would take. */
void vxr_rig_lock(vxr_rig *rig)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (pthread_mutex_trylock(&rig->lock) == 0)
            return;
        vxr_pause();
    }
    pthread_mutex_lock(&rig->lock);
}

void vxr_rig_unlock(vxr_rig *rig)
{
    pthread_mutex_unlock(&rig->lock);
}

void vxr_rig_wake(vxr_rig *rig)
{
    rig->has_news = true;
    pthread_cond_signal(&rig->news);
}

vxr_status vxr_rig_may_wait(const vxr_rig *rig)
{
    if (vxr_device_inherited(rig->device))
        return vxr_device_usable(rig->device);
    if (pthread_equal(pthread_self(), rig->fuser))
        return vxr_fail(VXR_ERROR_ARGUMENT, "this is the rig's own thread, which would wait for "
                                            "itself; do not call it from a tap or a listener");
    return VXR_OK;
}

vxr_status vxr_failure_take(vxr_failure *failure)
{
    const vxr_status status = failure->status;
    failure->status = VXR_OK;
    return status ? vxr_fail(status, "%s", failure->message) : VXR_OK;
}

vxr_status vxr_rig_add_pose(vxr_rig *rig, double time, const vxr_pose *pose)
{
    VXR_REQUIRE_ALIVE(rig);
    vxr_clock_warning warning = {""};
    vxr_rig_lock(rig);
    const vxr_status status =
        watches_pose_clock(rig)
            ? vxr_pose_clock_add(&rig->pose_clock, rig->poses, rig->options.pose_history, time,
                                 pose, &warning)
            : vxr_trajectory_add(rig->poses, time, pose);
    vxr_rig_wake(rig);
    vxr_rig_unlock(rig);
    if (*warning.text)
        vxr_warn(rig->options.listener, "%s", warning.text);
    return vxr_blame(__func__, status);
}

vxr_status vxr_rig_flush(vxr_rig *rig)
{
    VXR_REQUIRE_ALIVE(rig);
    VXR_TRY(vxr_blame(__func__, vxr_rig_may_wait(rig)));
    vxr_rig_lock(rig);
    const uint64_t last = rig->serial;
    vxr_schedule_flush(rig);
    while (!TAILQ_EMPTY(&rig->pending) && TAILQ_FIRST(&rig->pending)->serial <= last)
        pthread_cond_wait(&rig->progress, &rig->lock);
    const vxr_status status = vxr_failure_take(&rig->failure);
    vxr_rig_unlock(rig);
    return status;
}

vxr_status vxr_rig_rebuild(vxr_rig *rig, vxr_trajectory *body, size_t *key_frames)
{
    VXR_REQUIRE_ALIVE(rig);
    VXR_REQUIRE_ALIVE(rig->map);
    VXR_REQUIRE(body);
    VXR_TRY(vxr_blame(__func__, vxr_rig_may_wait(rig)));
    return vxr_blame(__func__, vxr_key_frames_rebuild(&rig->keys, rig->device, rig->map,
                                                      rig->tracker, body, key_frames));
}

static vxr_status measure(vxr_rig *rig, const vxr_tally *tally, vxr_rig_stats *stats)
{
    vxr_rig_lock(rig);
    const vxr_rig_stats result = vxr_tally_read(tally, vxr_now());
    vxr_rig_unlock(rig);
    return VXR_WRITE_RESULT(stats, &result);
}

vxr_status vxr_rig_measure(vxr_rig *rig, vxr_rig_stats *stats)
{
    VXR_REQUIRE_ALIVE(rig);
    return vxr_blame(__func__, measure(rig, &rig->tally, stats));
}

vxr_status vxr_rig_camera_measure(vxr_rig_camera *camera, vxr_rig_stats *stats)
{
    VXR_REQUIRE_ALIVE(camera);
    return vxr_blame(__func__, measure(camera->rig, &camera->tally, stats));
}
