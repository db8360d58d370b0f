/* The rig's thread. A frame goes to the map only once its own stream has finished with it, so a
 * slow camera's work never stands in front of another's. Frames that are ready together go in one
 * batch. */
#include <math.h>
#include <stdio.h>

#include <voxrig/map_frames.h>
#include <voxrig/map_surface.h>

#include "core/device.h"
#include "rig/forgetting.h"
#include "rig/rig.h"

enum {
    LONGEST_BATCH = 8,
    /* Enough to keep the map's stream busy, and few enough that a query does not wait long. */
    MOST_FUSING = 2 * LONGEST_BATCH,
};

/* In seconds: how long to poll a busy device, how long to nap between looks after that, and when to
 * ask whether it has died, which a fence does not tell. */
static const double polling_time = 500e-6, nap_time = 100e-6, suspicious_time = 0.1;

typedef struct fuser {
    vxr_rig *rig;
    vxr_slots preparing, fusing; /* oldest first */
    int fusing_count;
    size_t backlog; /* frames in the cameras' queues, when it last looked */
    uint64_t pass, started;
    uint64_t first_failed; /* the order of the frame after which all are dropped */
    double deadline;       /* when a frame will have waited long enough for its pose */
    vxr_forgetting forgetting;

    vxr_slot *batch[LONGEST_BATCH];
    int batch_length;
} fuser;

/* A frame's end */

static void keep_failure(vxr_failure *failure, vxr_status status, const vxr_slot *slot)
{
    if (failure->status)
        return;
    failure->status = status;
    snprintf(failure->message, sizeof failure->message, "%s, the frame at %.6f: %s",
             slot->camera->name, slot->frame.time, vxr_message());
}

static void finish(vxr_slot *slot, vxr_fate fate, vxr_status failure)
{
    vxr_rig_camera *camera = slot->camera;
    vxr_rig *rig = camera->rig;
    camera->free_workspaces |= 1u << slot->workspace;
    vxr_rig_lock(rig);
    if (failure) {
        keep_failure(&camera->failure, failure, slot);
        keep_failure(&rig->failure, failure, slot);
    }
    vxr_slot_end(slot, fate);
    rig->has_news = true;
    vxr_rig_unlock(rig);
}

static void fail(fuser *f, vxr_slot *slot, vxr_status status)
{
    if (f->rig->options.stop_at_failure)
        f->first_failed = VXR_MIN(f->first_failed, slot->order);
    finish(slot, VXR_FATE_FAILED, status);
}

/* Ends a frame that is not to reach the map after work with this outcome, and says so. */
static bool ends_here(fuser *f, vxr_slot *slot, vxr_status status)
{
    if (status)
        fail(f, slot, status);
    else if (slot->frame.is_left_out || slot->order > f->first_failed)
        finish(slot, VXR_FATE_DROPPED, VXR_OK);
    else
        return false;
    return true;
}

/* The camera's stream */

static vxr_status run_stages(vxr_slot *slot, vxr_stage_place place)
{
    vxr_pipeline *pipeline = &slot->camera->pipeline;
    vxr_stream *stream =
        place == VXR_STAGE_AFTER_MAP ? slot->camera->rig->stream : pipeline->stream;
    return vxr_pipeline_run(
        pipeline, place, &(vxr_stage_call){stream, &slot->pushed, slot->workspace, &slot->frame});
}

static vxr_status run_after_pose(vxr_slot *slot)
{
    const vxr_rig_camera *camera = slot->camera;
    VXR_TRY(run_stages(slot, VXR_STAGE_AFTER_POSE));
    if (!camera->tap || slot->frame.is_left_out)
        return VXR_OK;
    return camera->tap(camera->tap_data, camera->pipeline.stream, &slot->frame);
}

/* Queues all that need not wait for the earlier frames to be in the map. */
static vxr_status prepare(vxr_slot *slot)
{
    VXR_TRY(run_stages(slot, VXR_STAGE_BEFORE_POSE));
    return vxr_pipeline_finds_poses(&slot->camera->pipeline) ? VXR_OK : run_after_pose(slot);
}

static vxr_status find_pose(vxr_slot *slot)
{
    VXR_TRY(run_stages(slot, VXR_STAGE_FINDS_POSE));
    return slot->frame.is_posed ? run_after_pose(slot) : VXR_OK;
}

/* Says whether it did anything. */
static bool start_one(fuser *f)
{
    vxr_rig *rig = f->rig;
    if (!rig->has_news && vxr_now() < f->deadline)
        return false;
    vxr_rig_lock(rig);
    rig->has_news = false;
    vxr_slot *slot = vxr_schedule_next(rig, &f->deadline);
    f->backlog = rig->schedule.queued;
    const bool did_something = vxr_rig_do_a_chore(rig) || slot;
    if (did_something)
        rig->has_news = true; /* there may be more */
    vxr_rig_unlock(rig);

    if (slot) {
        slot->order = ++f->started;
        const vxr_status status = slot->order > f->first_failed ? VXR_OK : prepare(slot);
        pthread_cond_broadcast(&slot->camera->has_room);
        if (!ends_here(f, slot, status))
            TAILQ_INSERT_TAIL(&f->preparing, slot, line);
    }
    return did_something;
}

/* The frames that a camera has started together share one fence, and so are ready together. */
static void fence_new_frames(fuser *f, uint64_t old_count)
{
    f->pass++;
    for (vxr_slot *slot = TAILQ_LAST(&f->preparing, vxr_slots), *before;
         slot && slot->order > old_count; slot = before) {
        before = TAILQ_PREV(slot, vxr_slots, line);
        vxr_rig_camera *camera = slot->camera;
        const vxr_status status = camera->met_in == f->pass
                                      ? VXR_OK
                                      : vxr_stream_fence(camera->pipeline.stream, &camera->fence);
        slot->fence = camera->fence;
        if (status) {
            TAILQ_REMOVE(&f->preparing, slot, line);
            fail(f, slot, status);
        } else {
            camera->met_in = f->pass;
        }
    }
}

/* The first frame of a batch waits for the others. A replay does not mind, nor a GPU that has
 * fallen behind; otherwise frames start one at a time. */
static bool wants_batch(const fuser *f)
{
    return f->rig->options.replay || (f->rig->is_on_gpu && f->backlog >= LONGEST_BATCH);
}

static bool start_some(fuser *f)
{
    const uint64_t old_count = f->started;
    int count = 0;
    while ((count == 0 || (count < LONGEST_BATCH && wants_batch(f))) && start_one(f))
        count++;
    fence_new_frames(f, old_count);
    return count > 0;
}

/* The map's stream */

static vxr_status add_to_map(const vxr_rig *rig, vxr_slot *const *slots, int count, size_t *added)
{
    vxr_posed_frame frames[LONGEST_BATCH];
    vxr_pose colour_poses[LONGEST_BATCH];
    for (int i = 0; i < count; i++) {
        const vxr_rig_camera *camera = slots[i]->camera;
        const vxr_rig_frame *frame = &slots[i]->frame;
        frames[i] = (vxr_posed_frame){sizeof *frames,
                                      frame->pose,
                                      &camera->rays,
                                      frame->camera,
                                      frame->depth,
                                      frame->points,
                                      .time = slots[i]->steady_time,
                                      .known_moving = frame->known_moving,
                                      .known_moving_points = frame->known_moving_points,
                                      .found_moving = frame->found_moving,
                                      .found_moving_points = frame->found_moving_points};
        if (frame->point_colours.id && camera->pipeline.setting.wants_colour) {
            frames[i].point_colours = frame->point_colours;
        } else if (frame->colour_camera) {
            colour_poses[i] = vxr_pose_compose(&frame->pose, &frame->colour_mounting);
            frames[i].colour = frame->colour;
            frames[i].colour_camera = frame->colour_camera;
            frames[i].colour_pose = &colour_poses[i];
        }
    }
    return vxr_map_add_frames(rig->stream, rig->map, frames, (size_t)count, added);
}

static vxr_status offer_key_frame(const vxr_slot *slot)
{
    const vxr_rig_camera *camera = slot->camera;
    vxr_rig *rig = camera->rig;
    if (!camera->key_sensor)
        return VXR_OK;
    const double time =
        slot->frame.time + (slot->pushed.sweep ? vxr_sweep_middle(&slot->sweep) : 0);
    return vxr_key_frames_offer(&rig->keys, rig->stream, camera->key_sensor, &slot->frame, time,
                                camera->pipeline.setting.wants_colour &&
                                    vxr_map_has_surface(rig->map));
}

static vxr_status run_after_map(vxr_slot *slot)
{
    VXR_TRY(offer_key_frame(slot));
    return run_stages(slot, VXR_STAGE_AFTER_MAP);
}

/* Returns how many of the frames it has dealt with: none, if the map refused a whole batch for one
 * bad frame. */
static int fuse(fuser *f, vxr_slot *const *slots, int count)
{
    const vxr_rig *rig = f->rig;
    vxr_timer *timer = slots[0]->timer;
    size_t added = 0;
    vxr_status status = timer ? vxr_timer_start(rig->stream, timer) : VXR_OK;
    if (!status)
        status = add_to_map(rig, slots, count, &added);
    const bool knows_culprit = status && (count == 1 || added || status == VXR_ERROR_MEMORY);
    if (knows_culprit)
        fail(f, slots[added], status);

    vxr_fence fence = {0};
    status = timer && added ? vxr_timer_stop(rig->stream, timer) : VXR_OK;
    if (!status)
        status = vxr_stream_fence(rig->stream, &fence);
    for (size_t i = 0; i < added; i++) {
        vxr_slot *slot = slots[i];
        slot->fence = fence;
        slot->batch_length = (int)added;
        slot->is_timing = timer && i == 0;
        const vxr_status outcome = status ? status : run_after_map(slot);
        if (outcome) {
            fail(f, slot, outcome);
        } else {
            TAILQ_INSERT_TAIL(&f->fusing, slot, line);
            f->fusing_count++;
        }
    }
    return (int)added + knows_culprit;
}

static void send_batch(fuser *f)
{
    /* What a batch leaves is tried frame by frame, so that each gets its own outcome. */
    for (int i = f->batch_length ? fuse(f, f->batch, f->batch_length) : 0; i < f->batch_length; i++)
        if (!ends_here(f, f->batch[i], VXR_OK))
            fuse(f, &f->batch[i], 1);
    f->batch_length = 0;
}

static void add_to_batch(fuser *f, vxr_slot *slot)
{
    const vxr_rig_frame *frame = &slot->frame;
    if (vxr_pipeline_finds_poses(&slot->camera->pipeline)) {
        send_batch(f);
        if (ends_here(f, slot, VXR_OK) || ends_here(f, slot, find_pose(slot)))
            return;
        if (!frame->is_posed) {
            finish(slot, VXR_FATE_UNPOSED, VXR_OK);
            return;
        }
    }
    if (f->rig->only_localises) {
        finish(slot, VXR_FATE_INTEGRATED, VXR_OK);
        return;
    }
    if (f->rig->self_filter || vxr_forgetting_is_due(&f->forgetting, slot->steady_time))
        send_batch(f);
    if (ends_here(f, slot, VXR_OK) ||
        ends_here(f, slot,
                  vxr_forget_before(f->rig->stream, f->rig->map, &f->forgetting, slot->steady_time,
                                    &frame->pose)))
        return;
    if (f->rig->self_filter && ends_here(f, slot, vxr_slot_clear_robot(slot)))
        return;
    f->batch[f->batch_length++] = slot;
    if (vxr_pipeline_follows_map(&slot->camera->pipeline))
        send_batch(f);
}

/* A camera's frames keep their order, and in a replay all do. */
static bool fuse_ready(fuser *f)
{
    const int most = VXR_MIN(LONGEST_BATCH, MOST_FUSING - f->fusing_count);
    int taken = 0;
    if (TAILQ_EMPTY(&f->preparing))
        return false;
    pthread_mutex_lock(&f->rig->keys.lock);
    f->pass++;
    for (vxr_slot *slot = TAILQ_FIRST(&f->preparing), *next; slot && taken < most; slot = next) {
        next = TAILQ_NEXT(slot, line);
        if (slot->camera->met_in != f->pass && vxr_fence_reached(slot->fence)) {
            TAILQ_REMOVE(&f->preparing, slot, line);
            add_to_batch(f, slot);
            taken++;
        } else if (f->rig->options.replay) {
            break;
        } else {
            slot->camera->met_in = f->pass;
        }
    }
    send_batch(f);
    pthread_mutex_unlock(&f->rig->keys.lock);
    return taken > 0;
}

static bool finish_fused(fuser *f)
{
    const int before = f->fusing_count;
    for (vxr_slot *slot; (slot = TAILQ_FIRST(&f->fusing)) && vxr_fence_reached(slot->fence);) {
        TAILQ_REMOVE(&f->fusing, slot, line);
        f->fusing_count--;
        const vxr_status status =
            slot->is_timing ? vxr_timer_read(slot->timer, &slot->mapping_seconds) : VXR_OK;
        if (status)
            fail(f, slot, status);
        else
            finish(slot, VXR_FATE_INTEGRATED, VXR_OK);
    }
    return f->fusing_count < before;
}

/* Resting */

static void fail_all_if_dead(fuser *f)
{
    vxr_fence probe;
    const vxr_status status = vxr_stream_fence(f->rig->stream, &probe);
    if (status != VXR_ERROR_FAULT)
        return;
    TAILQ_CONCAT(&f->fusing, &f->preparing, line);
    for (vxr_slot *slot; (slot = TAILQ_FIRST(&f->fusing));) {
        TAILQ_REMOVE(&f->fusing, slot, line);
        fail(f, slot, status);
    }
    f->fusing_count = 0;
}

/* False once there will never be anything to do again. */
static bool sleep_until(vxr_rig *rig, double time)
{
    vxr_rig_lock(rig);
    const bool goes_on = !rig->is_closing || !TAILQ_EMPTY(&rig->cameras);
    if (goes_on && !rig->has_news)
        vxr_cond_wait_until(&rig->news, &rig->lock, time);
    vxr_rig_unlock(rig);
    return goes_on;
}

static bool should_poll(const vxr_rig *rig, bool device_is_busy, double idle_time)
{
    if (rig->options.keep_awake && rig->is_on_gpu && !rig->is_closing)
        return true;
    return (device_is_busy || rig->copying) && idle_time < polling_time;
}

static void work(fuser *f)
{
    for (double active_at = 0;;) {
        bool is_active = start_some(f);
        is_active |= fuse_ready(f);
        is_active |= finish_fused(f);
        const bool device_is_busy = !TAILQ_EMPTY(&f->preparing) || !TAILQ_EMPTY(&f->fusing);
        const double now = vxr_now();
        if (is_active) {
            active_at = now;
        } else if (device_is_busy && now - active_at > suspicious_time) {
            fail_all_if_dead(f);
            active_at = now;
        } else if (should_poll(f->rig, device_is_busy, now - active_at)) {
            vxr_pause();
        } else if (!sleep_until(f->rig, device_is_busy ? now + nap_time : f->deadline)) {
            return;
        } else if (!device_is_busy) {
            active_at = vxr_now();
        }
    }
}

void *vxr_rig_fuse(void *rig)
{
    fuser f = {.rig = rig, .first_failed = UINT64_MAX, .deadline = INFINITY};
    f.forgetting = (vxr_forgetting){f.rig->options.window, f.rig->options.half_life};
    TAILQ_INIT(&f.preparing);
    TAILQ_INIT(&f.fusing);
    /* With the context current all along, no call has to switch to it. */
    vxr_visit visit;
    const bool has_entered = vxr_device_enter_anyway(f.rig->device, &visit);
    work(&f);
    if (has_entered)
        f.rig->device->backend->leave(&visit);
    return NULL;
}
