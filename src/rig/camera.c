/* A camera joins and leaves. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include <voxrig/map_moving.h>
#include <voxrig/map_surface.h>

#include "map/map.h"
#include "rig/rig.h"

static vxr_status read_limits(vxr_rig_camera *camera, const vxr_rig_camera_options *options)
{
    if (options->queue < 0 || options->queue > VXR_MAX_RIG_QUEUE)
        return vxr_fail(VXR_ERROR_ARGUMENT, "queue is %d; give 1 to %d frames", options->queue,
                        VXR_MAX_RIG_QUEUE);
    if (options->held < 0 || options->held > VXR_MAX_RIG_QUEUE)
        return vxr_fail(VXR_ERROR_ARGUMENT, "held is %d; give 1 to %d buffers", options->held,
                        VXR_MAX_RIG_QUEUE);
    if (options->when_full != VXR_FULL_BLOCK && options->when_full != VXR_FULL_DROP_OLDEST)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "when_full is %d; it is VXR_FULL_BLOCK or VXR_FULL_DROP_OLDEST",
                        (int)options->when_full);
    camera->queue_limit = options->queue ? options->queue : 4;
    camera->lent_limit = options->held ? options->held : 1;
    camera->drops = options->when_full == VXR_FULL_DROP_OLDEST && !camera->rig->options.replay;
    return VXR_OK;
}

static vxr_status mount(vxr_rig_camera *camera, const vxr_rig_camera_options *options)
{
    camera->is_static = options->is_static;
    camera->mounting = options->mounting ? *options->mounting : vxr_pose_identity();
    VXR_TRY(vxr_blame("the mounting", vxr_pose_check(&camera->mounting)));
    camera->colour_mounting =
        options->colour_mounting ? *options->colour_mounting : vxr_pose_identity();
    VXR_TRY(vxr_blame("colour_mounting", vxr_pose_check(&camera->colour_mounting)));
    if (!options->stereo)
        return VXR_OK;
    const vxr_pose *to_left = &camera->pipeline.setting.to_view,
                   from_left = vxr_pose_invert(to_left);
    camera->mounting = vxr_pose_compose(&camera->mounting, to_left);
    if (options->colour_intrinsics)
        camera->colour_mounting = vxr_pose_compose(&from_left, &camera->colour_mounting);
    return VXR_OK;
}

/* One frame is prepared while another is fused. A replay's frames come faster than that, and
 * reach the map in batches. */
static int workspace_count(const vxr_rig_camera *camera)
{
    return camera->rig->options.replay ? VXR_CLAMP(camera->queue_limit, 2, VXR_MAX_WORKSPACES) : 2;
}

static vxr_status make_ring(vxr_rig_camera *camera)
{
    const int count = camera->lent_limit + camera->queue_limit + workspace_count(camera);
    camera->slots = vxr_alloc((size_t)count, sizeof *camera->slots, "a camera's ring");
    if (!camera->slots)
        return VXR_ERROR_MEMORY;
    camera->slot_count = count;
    for (vxr_slot *slot = camera->slots; slot < camera->slots + count; slot++) {
        slot->camera = camera;
        if (camera->rig->options.is_timed)
            VXR_TRY(vxr_timer_create(&slot->timer, camera->rig->device));
        for (int view = 0; view < camera->pipeline.view_count; view++) {
            const vxr_pixels *shape = &camera->pipeline.views[view];
            VXR_TRY(vxr_image_create(&slot->buffer.images[view], camera->rig->device, shape->width,
                                     shape->height, shape->format,
                                     VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED,
                                                 .name = camera->name)));
        }
    }
    return VXR_OK;
}

static vxr_status make_key_sensor(vxr_rig_camera *camera)
{
    vxr_key_sensor *sensor = camera->key_sensor = vxr_alloc(1, sizeof *sensor, "key frames");
    if (!sensor)
        return VXR_ERROR_MEMORY;
    *sensor = (vxr_key_sensor){.rays = camera->rays,
                               .mounting = camera->mounting,
                               .is_static = camera->is_static,
                               .users = 1};
    const vxr_stage_setting *setting = &camera->pipeline.setting;
    if (camera->pipeline.camera)
        VXR_TRY(vxr_camera_create(
            &sensor->camera, setting->device, &setting->lens,
            VXR_OPTIONS(vxr_camera_options, .depth_scale = setting->depth_scale)));
    if (setting->wants_colour && setting->colour_lens.width)
        VXR_TRY(vxr_camera_create(&sensor->colour_camera, setting->device, &setting->colour_lens,
                                  NULL));
    return VXR_OK;
}

static vxr_status build(vxr_rig_camera *camera, const vxr_rig_camera_options *options)
{
    vxr_cond_init_monotonic(&camera->has_room);
    TAILQ_INIT(&camera->queue);
    camera->horizon = -INFINITY;
    camera->tap = options->tap;
    camera->tap_data = options->tap_data;
    VXR_TRY(VXR_READ_OPTIONS(&camera->rays, options->rays));
    VXR_TRY(vxr_map_check_rays(camera->rig->map, &camera->rays));
    VXR_TRY(read_limits(camera, options));
    camera->free_workspaces = (1u << workspace_count(camera)) - 1;
    const vxr_rig *rig = camera->rig;
    vxr_tracker *tracker = options->is_static ? NULL : rig->tracker;
    vxr_stage_setting setting = {
        .device = rig->device,
        .workspace_count = workspace_count(camera),
        .wants_colour = !options->no_colour && (tracker || vxr_map_has_surface(rig->map)),
        .has_moving = vxr_map_has_moving(rig->map),
        .rig = &rig->options,
        .tracker = tracker,
        .sensor = (int)(camera->number % VXR_MAX_TRACKED_SENSORS),
    };
    setting.self_filter = camera->rig->self_filter;
    VXR_TRY(vxr_pipeline_create(&camera->pipeline, setting, options));
    VXR_TRY(mount(camera, options));
    VXR_TRY(make_ring(camera));
    if (rig->keys.most_bytes)
        VXR_TRY(make_key_sensor(camera));
    return vxr_pipeline_rehearse(&camera->pipeline, camera->slots[0].buffer.images);
}

static void free_camera(vxr_rig_camera *camera)
{
    for (int i = 0; i < camera->slot_count; i++) {
        vxr_slot *slot = &camera->slots[i];
        vxr_image_release(&slot->buffer.images[0]);
        vxr_image_release(&slot->buffer.images[1]);
        vxr_buffer_release(&slot->memory.points);
        vxr_buffer_release(&slot->memory.point_times);
        vxr_buffer_release(&slot->memory.point_colours);
        vxr_image_release(&slot->memory.colour);
        vxr_image_release(&slot->memory.mask);
        vxr_image_release(&slot->memory.known_moving);
        vxr_buffer_release(&slot->memory.known_moving_points);
        vxr_timer_destroy(&slot->timer);
        vxr_free(slot->links);
    }
    vxr_free(camera->slots);
    if (camera->key_sensor) {
        pthread_mutex_lock(&camera->rig->keys.lock);
        vxr_key_sensor_release(&camera->key_sensor);
        pthread_mutex_unlock(&camera->rig->keys.lock);
    }
    vxr_trajectory_destroy(&camera->own_poses);
    vxr_pipeline_destroy(&camera->pipeline);
    pthread_cond_destroy(&camera->has_room);
    vxr_bury(&camera->grave, camera->left_at);
}

vxr_status vxr_rig_join(vxr_rig_camera **camera, vxr_rig *rig,
                        const vxr_rig_camera_options *options)
{
    VXR_REQUIRE_EMPTY(camera);
    VXR_REQUIRE_ALIVE(rig);
    VXR_REQUIRE_ALIVE(rig->map);
    vxr_rig_camera_options chosen;
    VXR_TRY(vxr_blame(__func__, VXR_READ_OPTIONS(&chosen, options)));
    vxr_rig_camera *made = vxr_alloc(1, sizeof *made, "a rig's camera");
    if (!made)
        return VXR_ERROR_MEMORY;
    made->grave = vxr_grave_make("rig's camera", rig->device);
    made->rig = rig;
    made->number = rig->joined++;
    if (chosen.name)
        snprintf(made->name, sizeof made->name, "%s", chosen.name);
    else
        snprintf(made->name, sizeof made->name, "camera %" PRIu64, made->number);

    vxr_status status = build(made, &chosen);
    if (!status) {
        vxr_rig_lock(rig);
        if (!(status = vxr_schedule_add(made)))
            TAILQ_INSERT_TAIL(&rig->cameras, made, member);
        vxr_rig_unlock(rig);
    }
    if (vxr_blame(made->name, status))
        free_camera(made);
    else
        *camera = made;
    return status;
}

void vxr_camera_start_leaving(vxr_rig_camera *camera, const char *site)
{
    if (camera->grave.is_checked && !camera->left_at)
        camera->left_at = vxr_site_or_unknown(site);
    camera->is_leaving = true;
    vxr_camera_note_chore(camera);
}

vxr_status vxr_rig_leave_at(const char *site, vxr_rig_camera **camera)
{
    if (!camera || !*camera)
        return VXR_OK;
    vxr_rig *rig = (*camera)->rig;
    VXR_TRY(vxr_blame("vxr_rig_leave", vxr_camera_present(*camera)));
    VXR_TRY(vxr_blame("vxr_rig_leave", vxr_rig_may_wait(rig)));
    vxr_rig_lock(rig);
    bool has_gone = rig->options.replay; /* there its frames wait for their turn */
    (*camera)->has_gone = has_gone ? NULL : &has_gone;
    vxr_camera_start_leaving(*camera, site);
    (*camera)->horizon = INFINITY;
    vxr_schedule_update(*camera);
    *camera = NULL;
    while (!has_gone) /* NOLINT(bugprone-infinite-loop): the fuser sets it */
        pthread_cond_wait(&rig->progress, &rig->lock);
    vxr_rig_unlock(rig);
    return VXR_OK;
}

vxr_status(vxr_rig_leave)(vxr_rig_camera **camera)
{
    return vxr_rig_leave_at(NULL, camera);
}

/* Chores */

void vxr_camera_note_chore(vxr_rig_camera *camera)
{
    if (!camera->has_chore)
        TAILQ_INSERT_TAIL(&camera->rig->chores, camera, chore);
    camera->has_chore = true;
    vxr_rig_wake(camera->rig);
}

static void warn_of_lost_poses(const vxr_rig_camera *camera)
{
    const vxr_rig *rig = camera->rig;
    double first, last;
    if (camera->lacking_joint)
        vxr_warn(rig->options.listener,
                 "%s loses frames at whose time the robot's joint %s has no value", camera->name,
                 camera->lacking_joint);
    else if (camera->pipeline.setting.tracker)
        return; /* it has said why */
    if (vxr_pipeline_finds_poses(&camera->pipeline))
        vxr_warn(rig->options.listener, "%s loses frames for which its stages find no pose",
                 camera->name);
    else if (vxr_trajectory_span(rig->poses, &first, &last))
        vxr_warn(rig->options.listener,
                 "%s loses frames that have no pose; the rig's run from %.3f to %.3f. Frames and "
                 "poses need one clock, and late poses a longer queue",
                 camera->name, first, last);
    else
        vxr_warn(rig->options.listener, "%s loses frames, because the rig has had no pose yet",
                 camera->name);
}

static void remove_camera(vxr_rig *rig, vxr_rig_camera *camera)
{
    bool *has_gone = camera->has_gone;
    TAILQ_REMOVE(&rig->cameras, camera, member);
    vxr_schedule_remove(camera);
    vxr_rig_unlock(rig);
    free_camera(camera);
    vxr_rig_lock(rig);
    if (has_gone)
        *has_gone = true;
    pthread_cond_broadcast(&rig->progress);
}

bool vxr_rig_do_a_chore(vxr_rig *rig)
{
    vxr_rig_camera *camera = TAILQ_FIRST(&rig->chores);
    if (!camera)
        return false;
    if (camera->tally.fates[VXR_FATE_UNPOSED] && !camera->was_warned) {
        camera->was_warned = true;
        vxr_rig_unlock(rig);
        warn_of_lost_poses(camera);
        vxr_rig_lock(rig);
        return true;
    }
    TAILQ_REMOVE(&rig->chores, camera, chore);
    camera->has_chore = false;
    if (camera->is_leaving && !camera->pending)
        remove_camera(rig, camera);
    return true;
}
