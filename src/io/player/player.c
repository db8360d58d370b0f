#include <voxrig/io/rig_player.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/threads.h"
#include "feed.h"
#include "rig_poses.h"
#include "trail.h"

/* Long enough that a file of poses can be piped in ahead of its frames. */
static const double live_pose_history = 600;

/* A thread that runs a feed, or without one follows the rig's poses. */
typedef struct runner {
    vxr_rig_player *player;
    vxr_rig_feed *feed;
    const char *name;
    pthread_t thread;
    bool is_started;
    vxr_status status;
    char message[1024];
} runner;

struct vxr_rig_player {
    vxr_rig_player_info info;
    vxr_rig_plan plan;
    vxr_rig_poses poses;
    vxr_rig_feed *feeds; /* one for each entry */
    runner *runners;     /* one for each feed, and a last one for poses */

    /* One for each camera. */
    char **names;
    vxr_rig_camera **cameras;
    vxr_trail *trails;
    vxr_camera_path *paths;

    vxr_rig *rig;
    atomic_bool is_stopping, has_ended;
    pthread_mutex_t lock;
    pthread_cond_t feed_ended;
    int running;
};

/* Opening */

static vxr_status read_plan(vxr_rig_plan *plan, const char *path,
                            const vxr_recording_options *given)
{
    if (vxr_recording_recognised(path)) {
        char *inside = vxr_path_join(path, "rig.yaml");
        if (!inside)
            return VXR_ERROR_MEMORY;
        const vxr_status status = vxr_is_file(inside)
                                      ? vxr_rig_plan_read(plan, inside)
                                      : vxr_rig_plan_for_recording(plan, path, given);
        vxr_free(inside);
        VXR_TRY(status);
    } else {
        VXR_TRY(vxr_rig_plan_read(plan, path));
    }
    const bool is_about_one = given->calibration || given->intrinsics || given->depth_scale != 0 ||
                              given->poses || given->invert_poses || given->axes ||
                              given->is_static || given->max_gap != 0 || given->topic_count ||
                              given->info_topic || given->pose_topic || given->world_frame ||
                              given->body_frame;
    if (plan->tree && is_about_one)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s describes its own cameras; put their lenses, scales, poses and topics "
                        "there",
                        plan->path);
    return VXR_OK;
}

static vxr_status open_feeds(vxr_rig_player *player, const vxr_rig_player_options *options,
                             const vxr_recording_options *shared)
{
    const vxr_rig_plan *plan = &player->plan;
    const size_t count = (size_t)plan->entry_count;
    if (!(player->feeds = vxr_alloc(count, sizeof *player->feeds, "a rig's sources")) ||
        !(player->runners = vxr_alloc(count + 1, sizeof *player->runners, "a rig's threads")))
        return VXR_ERROR_MEMORY;

    vxr_ray_options rays;
    VXR_TRY(VXR_READ_OPTIONS(&rays, options->rays));
    bool knows_total = true;
    for (size_t i = 0; i < count; i++) {
        vxr_rig_entry *entry = &plan->entries[i];
        entry->recording.listener = shared->listener;
        entry->recording.progress = shared->progress;
        /* Each recording decodes ahead on threads of its own. */
        entry->recording.threads = shared->threads || count < 3 ? shared->threads : 2;
        if (rays.max_range != 0)
            entry->rays.max_range = rays.max_range;
        if (rays.margin != 0)
            entry->rays.margin = rays.margin;
        if (options->median && !vxr_yaml_get(entry->node, "filters"))
            vxr_filter_chain_add_median(&entry->chain, options->median, options->median);

        vxr_rig_feed *feed = &player->feeds[i];
        VXR_TRY(vxr_rig_feed_open(feed, entry));
        player->info.camera_count += feed->camera_count;
        player->info.is_live |= entry->is_live;
        player->info.frames += feed->total;
        knows_total &= feed->total != 0;
    }
    player->info.frames *= knows_total;
    return VXR_OK;
}

static char *name_camera(const vxr_rig_feed *feed, int camera)
{
    vxr_rig_camera_options own = {0};
    feed->kind->describe(feed, camera, &own);
    const char *given = feed->entry->name;
    if (!given || feed->camera_count == 1)
        return vxr_strdup(given ? given : own.name);
    char name[256];
    snprintf(name, sizeof name, "%s:%s", given, own.name);
    return vxr_strdup(name);
}

static vxr_status list_cameras(vxr_rig_player *player)
{
    const size_t count = (size_t)player->info.camera_count;
    if (!(player->names = vxr_alloc(count, sizeof *player->names, "cameras' names")) ||
        !(player->cameras = vxr_alloc(count, sizeof(vxr_rig_camera *), "a rig's cameras")) ||
        !(player->trails = vxr_alloc(count, sizeof *player->trails, "cameras' paths")) ||
        !(player->paths = vxr_alloc(count, sizeof *player->paths, "cameras' paths")))
        return VXR_ERROR_MEMORY;
    for (int i = 0, index = 0; i < player->plan.entry_count; i++) {
        vxr_rig_feed *feed = &player->feeds[i];
        feed->cameras = &player->cameras[index];
        for (int camera = 0; camera < feed->camera_count; camera++)
            if (!(player->names[index++] = name_camera(feed, camera)))
                return VXR_ERROR_MEMORY;
    }
    player->info.names = (const char *const *)player->names;
    return VXR_OK;
}

static vxr_status build(vxr_rig_player *player, const char *path,
                        const vxr_rig_player_options *given)
{
    vxr_rig_player_options options;
    vxr_recording_options shared;
    VXR_TRY(VXR_READ_OPTIONS(&options, given));
    VXR_TRY(VXR_READ_OPTIONS(&shared, options.recording));
    shared.struct_size = sizeof shared;

    vxr_rig_plan *plan = &player->plan;
    VXR_TRY(read_plan(plan, path, &shared));
    VXR_TRY(vxr_rig_poses_open(&player->poses, plan));
    player->info.map = &plan->map;
    player->info.is_live = plan->has_live_poses;
    VXR_TRY(open_feeds(player, &options, &shared));
    plan->rig.replay = !player->info.is_live;
    plan->rig.pose_history = plan->has_live_poses ? live_pose_history : INFINITY;
    plan->rig.listener = shared.listener;
    return list_cameras(player);
}

vxr_status vxr_rig_player_open(vxr_rig_player **player, const char *path,
                               const vxr_rig_player_options *options)
{
    VXR_REQUIRE_EMPTY(player);
    VXR_REQUIRE(path);
    vxr_rig_player *made = vxr_alloc(1, sizeof *made, "a rig's player");
    if (!made)
        return VXR_ERROR_MEMORY;
    pthread_mutex_init(&made->lock, NULL);
    vxr_cond_init_monotonic(&made->feed_ended);
    const vxr_status status = build(made, path, options);
    if (status)
        vxr_rig_player_close(&made);
    *player = made;
    return status;
}

const vxr_rig_player_info *vxr_rig_player_describe(const vxr_rig_player *player)
{
    return player ? &player->info : NULL;
}

/* Running */

static void note_failure(runner *self, vxr_status status)
{
    vxr_rig_player *player = self->player;
    self->status = status;
    const bool is_named = strncmp(vxr_message(), self->name, strlen(self->name)) == 0;
    snprintf(self->message, sizeof self->message, "%s%s%s", is_named ? "" : self->name,
             is_named ? "" : ": ", vxr_message());
    if (status == VXR_ERROR_LIMIT || status == VXR_ERROR_MEMORY || status == VXR_ERROR_FAULT)
        vxr_rig_player_stop(player);
    else if (player->info.is_live && (player->plan.entry_count > 1 || !self->feed))
        vxr_warn(player->plan.rig.listener, "%s; the rest of the rig goes on", self->message);
}

static void *follow_poses(void *data)
{
    runner *self = data;
    vxr_rig_player *player = self->player;
    const vxr_status status = vxr_rig_poses_follow(&player->poses, player->rig, &player->has_ended,
                                                   player->plan.rig.listener);
    if (status)
        note_failure(self, status);
    return NULL;
}

static void count_running(vxr_rig_player *player, int change)
{
    pthread_mutex_lock(&player->lock);
    player->running += change;
    pthread_cond_signal(&player->feed_ended);
    pthread_mutex_unlock(&player->lock);
}

static void end_feed(vxr_rig_feed *feed)
{
    for (int i = 0; i < feed->camera_count; i++)
        vxr_rig_advance(feed->cameras[i], INFINITY);
}

static void *run_feed(void *data)
{
    runner *self = data;
    vxr_status status = VXR_OK;
    for (bool has_ended = false; !status && !has_ended && !self->player->is_stopping;)
        status = self->feed->kind->step(self->feed, &has_ended);
    if (status)
        note_failure(self, status);
    end_feed(self->feed);
    count_running(self->player, -1);
    return NULL;
}

static vxr_status join_feed(vxr_rig_player *player, vxr_rig_feed *feed)
{
    const vxr_rig_entry *entry = feed->entry;
    for (int camera = 0; camera < feed->camera_count; camera++) {
        const ptrdiff_t index = feed->cameras + camera - player->cameras;
        vxr_rig_camera_options options = {
            .struct_size = sizeof options,
            .mounting = entry->is_mounted ? &entry->mounting : NULL,
            .filters = entry->chain.links,
            .filter_count = entry->chain.count,
            .rays = &entry->rays,
            .queue = entry->queue,
            .when_full = (vxr_when_full)entry->when_full,
            .tap = vxr_trail_tap,
            .tap_data = &player->trails[index],
        };
        feed->kind->describe(feed, camera, &options);
        options.name = player->names[index];
        VXR_TRY(vxr_yaml_blame(entry->node,
                               vxr_rig_join(&feed->cameras[camera], player->rig, &options)));
    }
    return VXR_OK;
}

static vxr_status launch(vxr_rig_player *player, int index, vxr_rig_feed *feed)
{
    runner *self = &player->runners[index];
    self->player = player;
    self->feed = feed;
    self->name = !feed               ? "the rig's poses"
                 : feed->entry->name ? feed->entry->name
                                     : player->names[feed->cameras - player->cameras];
    count_running(player, feed != NULL);
    const vxr_status status = vxr_thread_start(&self->thread, feed ? run_feed : follow_poses, self);
    self->is_started = !status;
    if (status)
        count_running(player, -(feed != NULL));
    return status;
}

static vxr_status start(vxr_rig_player *player, vxr_device *device, vxr_map *map)
{
    const int count = player->plan.entry_count;
    VXR_TRY(vxr_rig_create(&player->rig, device, map, &player->plan.rig));
    VXR_TRY(vxr_rig_poses_add_all(&player->poses, player->rig));
    for (int i = 0; i < count; i++)
        VXR_TRY(join_feed(player, &player->feeds[i]));
    if (player->plan.has_live_poses)
        VXR_TRY(launch(player, count, NULL));
    for (int i = 0; i < count; i++)
        VXR_TRY(launch(player, i, &player->feeds[i]));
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
        for (int i = 0; i < player->plan.entry_count; i++)
            if (!player->runners[i].is_started && player->runners[0].is_started)
                end_feed(&player->feeds[i]);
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
        vxr_cond_wait_until(&player->feed_ended, &player->lock, until);
    const bool has_ended = !player->running;
    pthread_mutex_unlock(&player->lock);
    return has_ended;
}

void vxr_rig_player_stop(vxr_rig_player *player)
{
    if (!player)
        return;
    player->is_stopping = true;
    for (int i = 0; player->feeds && i < player->plan.entry_count; i++)
        vxr_rig_feed_interrupt(&player->feeds[i]);
}

static void join_runner(runner *self)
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
    const int count = player->plan.entry_count;
    for (int i = 0; i < count; i++)
        join_runner(&player->runners[i]);
    const vxr_status flushed = vxr_rig_flush(player->rig);
    player->has_ended = true;
    join_runner(&player->runners[count]);

    for (const runner *failed = player->runners; failed <= player->runners + count; failed++)
        if (failed->status)
            return vxr_fail(failed->status, "%s", failed->message);
    return flushed;
}

static void close_player(vxr_rig_player *player)
{
    vxr_rig_player_stop(player);
    player->has_ended = true;
    for (int i = 0; player->runners && i <= player->plan.entry_count; i++)
        join_runner(&player->runners[i]);
    vxr_rig_destroy(&player->rig);
    for (int i = 0; player->feeds && i < player->plan.entry_count; i++)
        vxr_rig_feed_close(&player->feeds[i]);
    for (int i = 0; player->names && i < player->info.camera_count; i++)
        vxr_free(player->names[i]);
    vxr_free(player->names);
    vxr_free(player->cameras);
    vxr_free(player->trails);
    vxr_free(player->paths);
    vxr_free(player->runners);
    vxr_free(player->feeds);
    vxr_rig_poses_close(&player->poses);
    vxr_rig_plan_destroy(&player->plan);
    pthread_cond_destroy(&player->feed_ended);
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
    if (camera < 0 || camera >= player->info.camera_count)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: camera is %d, but the rig has %d", __func__,
                        camera, player->info.camera_count);
    if (!player->cameras[camera])
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: the player has not been started", __func__);
    return vxr_rig_camera_measure(player->cameras[camera], stats);
}

uint64_t vxr_rig_player_skipped(const vxr_rig_player *player)
{
    uint64_t skipped = 0;
    for (int i = 0; player && i < player->plan.entry_count; i++)
        skipped += player->feeds[i].skipped;
    return skipped;
}

const vxr_camera_path *vxr_rig_player_paths(vxr_rig_player *player)
{
    if (!player)
        return NULL;
    for (int i = 0; i < player->info.camera_count; i++) {
        vxr_trail *trail = &player->trails[i];
        player->paths[i] = (vxr_camera_path){player->names[i], trail->shown, vxr_trail_show(trail)};
    }
    return player->paths;
}
