/* The rig's thread. A frame goes to the map only once its own stream has finished with it,
 * so a slow camera's work never stands in front of another's. */
#include <math.h>
#include <stdio.h>

#include "core/device.h"
#include "rig/forgetting.h"
#include "rig/rig.h"

/* Enough to keep the map's stream busy, and few enough that a query does not wait long. */
enum {
    MOST_FUSING = 6
};

/* In seconds: how long to poll a busy device, how long to nap between looks after that, and when to
 * ask whether it has died, which a fence does not tell. */
static const double polling_time = 500e-6, nap_time = 100e-6, suspicious_time = 0.1;

typedef struct fuser {
    vxr_rig *rig;
    vxr_slots preparing, fusing; /* oldest first */
    int fusing_count;
    uint64_t pass;
    double deadline; /* when a frame will have waited long enough for its pose */
    vxr_forgetting forgetting;
} fuser;

/* Choosing, under the lock */

static int free_lane(const vxr_rig_camera *camera)
{
    for (int lane = 0; lane < VXR_LANES; lane++)
        if (!camera->lane_taken[lane])
            return lane;
    return -1;
}

/* Passes over the frames that will get no pose, and says whether the next one has its own. */
static bool has_posed_frame(fuser *f, vxr_rig_camera *camera, double now)
{
    const vxr_rig *rig = f->rig;
    for (vxr_slot *slot; (slot = TAILQ_FIRST(&camera->queue));) {
        if (slot->is_posed)
            return true;
        if (!rig->options.replay) {
            const vxr_lookup lookup = vxr_slot_find_pose(slot);
            const double deadline = slot->pushed_at + rig->options.pose_wait;
            if (lookup == VXR_LOOKUP_FOUND)
                return true;
            if (lookup == VXR_LOOKUP_NOT_YET && now < deadline && !rig->is_closing) {
                f->deadline = fmin(f->deadline, deadline);
                return false;
            }
        }
        vxr_slot_end(vxr_rig_dequeue(camera), VXR_FATE_UNPOSED);
    }
    return false;
}

static vxr_rig_camera *next_in_turn(fuser *f, double now)
{
    vxr_rig_camera *camera;
    TAILQ_FOREACH (camera, &f->rig->cameras, turn)
        if (has_posed_frame(f, camera, now) && free_lane(camera) >= 0)
            break;
    return camera;
}

static double next_time(const vxr_rig_camera *camera)
{
    return camera->queued ? TAILQ_FIRST(&camera->queue)->frame.time : camera->horizon;
}

static bool is_earlier(const vxr_rig_camera *camera, const vxr_rig_camera *other)
{
    if (!other)
        return true;
    if (next_time(camera) != next_time(other))
        return next_time(camera) < next_time(other);
    return camera->number < other->number;
}

static vxr_rig_camera *next_in_time(fuser *f, double now)
{
    vxr_rig_camera *camera, *first_ready = NULL, *first_awaited = NULL;
    bool is_flushing = false;
    TAILQ_FOREACH (camera, &f->rig->cameras, turn) {
        const bool is_ready = has_posed_frame(f, camera, now);
        vxr_rig_camera **first = is_ready ? &first_ready : &first_awaited;
        if (is_earlier(camera, *first))
            *first = camera;
        is_flushing |= is_ready && TAILQ_FIRST(&camera->queue)->serial <= f->rig->flushed;
    }
    if (!first_ready || free_lane(first_ready) < 0)
        return NULL;
    return is_flushing || is_earlier(first_ready, first_awaited) ? first_ready : NULL;
}

static vxr_slot *choose(fuser *f)
{
    vxr_rig *rig = f->rig;
    f->deadline = INFINITY;
    vxr_rig_camera *camera = (rig->options.replay ? next_in_time : next_in_turn)(f, vxr_now());
    if (!camera)
        return NULL;
    TAILQ_REMOVE(&rig->cameras, camera, turn);
    TAILQ_INSERT_TAIL(&rig->cameras, camera, turn);
    vxr_slot *slot = vxr_rig_dequeue(camera);
    slot->lane = free_lane(camera);
    camera->lane_taken[slot->lane] = true;
    return slot;
}

/* Chores, which let go of the lock for a while */

static void warn_of_lost_poses(vxr_rig *rig, vxr_rig_camera *camera)
{
    camera->was_warned = true;
    vxr_rig_unlock(rig);
    double first, last;
    if (vxr_trajectory_span(rig->poses, &first, &last))
        vxr_warn(rig->options.listener,
                 "%s loses frames that have no pose; the rig's run from %.3f to %.3f. Frames and "
                 "poses need one clock, and late poses a longer queue",
                 camera->name, first, last);
    else
        vxr_warn(rig->options.listener, "%s loses frames, because the rig has had no pose yet",
                 camera->name);
    vxr_rig_lock(rig);
}

static void see_off(vxr_rig *rig, vxr_rig_camera *camera)
{
    TAILQ_REMOVE(&rig->cameras, camera, turn);
    rig->being_freed = camera->number + 1;
    vxr_rig_unlock(rig);
    vxr_rig_camera_free(camera);
    vxr_rig_lock(rig);
    rig->being_freed = 0;
    pthread_cond_broadcast(&rig->progress);
}

static bool do_a_chore(vxr_rig *rig)
{
    vxr_rig_camera *camera;
    TAILQ_FOREACH (camera, &rig->cameras, turn) {
        if (camera->tally.fates[VXR_FATE_UNPOSED] && !camera->was_warned) {
            warn_of_lost_poses(rig, camera);
            return true;
        }
        if ((camera->is_leaving || rig->is_closing) && !vxr_rig_camera_owes(camera, UINT64_MAX)) {
            see_off(rig, camera);
            return true;
        }
    }
    return false;
}

/* The stages */

static void keep_failure(vxr_failure *failure, vxr_status status, const vxr_slot *slot)
{
    if (failure->status)
        return;
    failure->status = status;
    snprintf(failure->message, sizeof failure->message, "%s, the frame at %.6f: %s",
             slot->camera->name, slot->frame.time, vxr_message());
}

static void finish(vxr_slot *slot, vxr_status status)
{
    vxr_rig_camera *camera = slot->camera;
    vxr_rig *rig = camera->rig;
    camera->lane_taken[slot->lane] = false;
    vxr_rig_lock(rig);
    if (status) {
        keep_failure(&camera->failure, status, slot);
        keep_failure(&rig->failure, status, slot);
    }
    vxr_slot_end(slot, status ? VXR_FATE_FAILED : VXR_FATE_INTEGRATED);
    rig->has_news = true;
    vxr_rig_unlock(rig);
}

static vxr_status prepare(vxr_slot *slot)
{
    vxr_rig_camera *camera = slot->camera;
    vxr_stream *stream = camera->stages.stream;
    VXR_TRY(vxr_stages_run(&camera->stages, slot->lane, slot->buffer.images, &slot->frame));
    VXR_TRY(vxr_stream_fence(stream, &slot->fence));
    return camera->tap ? camera->tap(camera->tap_data, stream, &slot->frame) : VXR_OK;
}

static vxr_status fuse(fuser *f, vxr_slot *slot)
{
    const vxr_rig *rig = f->rig;
    const vxr_rig_frame *frame = &slot->frame;
    VXR_TRY(vxr_forget_before(rig->stream, rig->map, &f->forgetting, frame));
    VXR_TRY(vxr_map_add_depth(rig->stream, rig->map, frame->camera, frame->depth, &frame->pose,
                              &slot->camera->rays));
    return vxr_stream_fence(rig->stream, &slot->fence);
}

/* Each of these three says whether it did anything. */

static bool start_one(fuser *f)
{
    vxr_rig *rig = f->rig;
    if (!rig->has_news && vxr_now() < f->deadline)
        return false;
    vxr_rig_lock(rig);
    rig->has_news = false;
    vxr_slot *slot = choose(f);
    const bool did_something = do_a_chore(rig) || slot;
    if (did_something)
        rig->has_news = true; /* there may be more */
    vxr_rig_unlock(rig);

    if (slot) {
        const vxr_status status = prepare(slot);
        pthread_cond_broadcast(&slot->camera->has_room);
        if (status)
            finish(slot, status);
        else
            TAILQ_INSERT_TAIL(&f->preparing, slot, line);
    }
    return did_something;
}

static bool fuse_one(fuser *f)
{
    if (f->fusing_count == MOST_FUSING)
        return false;
    f->pass++;
    vxr_slot *slot;
    TAILQ_FOREACH (slot, &f->preparing, line) {
        if (slot->camera->unready_in != f->pass && vxr_fence_reached(slot->fence))
            break;
        if (f->rig->options.replay)
            return false;
        slot->camera->unready_in = f->pass;
    }
    if (!slot)
        return false;
    TAILQ_REMOVE(&f->preparing, slot, line);
    const vxr_status status = fuse(f, slot);
    if (status) {
        finish(slot, status);
    } else {
        TAILQ_INSERT_TAIL(&f->fusing, slot, line);
        f->fusing_count++;
    }
    return true;
}

static bool finish_fused(fuser *f)
{
    const int before = f->fusing_count;
    for (vxr_slot *slot; (slot = TAILQ_FIRST(&f->fusing)) && vxr_fence_reached(slot->fence);) {
        TAILQ_REMOVE(&f->fusing, slot, line);
        f->fusing_count--;
        finish(slot, VXR_OK);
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
        finish(slot, status);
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
        bool is_active = start_one(f);
        is_active |= fuse_one(f);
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
    fuser f = {.rig = rig, .deadline = INFINITY};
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
