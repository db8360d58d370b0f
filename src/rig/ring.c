/* A camera's ring of pinned buffers, and its queue. */
#include <math.h>

#include "rig/rig.h"

vxr_slot *vxr_ring_dequeue(vxr_rig_camera *camera)
{
    vxr_rig *rig = camera->rig;
    vxr_slot *slot = TAILQ_FIRST(&camera->queue);
    TAILQ_REMOVE(&camera->queue, slot, line);
    camera->queued--;
    rig->schedule.queued--;
    rig->schedule.queued_at_flush -= slot->serial <= rig->flushed;
    vxr_schedule_update(camera);
    return slot;
}

static bool may_take(const vxr_rig_camera *camera)
{
    return camera->drops || camera->queued < camera->queue_limit;
}

static void free_slot(vxr_slot *slot)
{
    vxr_rig_camera *camera = slot->camera;
    slot->state = VXR_SLOT_FREE;
    if (may_take(camera))
        pthread_cond_broadcast(&camera->has_room);
}

void vxr_slot_end(vxr_slot *slot, vxr_fate fate)
{
    vxr_rig_camera *camera = slot->camera;
    vxr_rig *rig = camera->rig;
    const vxr_ending ending = {fate, slot->pushed_at, vxr_now(), slot->mapping_seconds,
                               slot->batch_length > 1};
    vxr_tally_end(&camera->tally, &ending);
    vxr_tally_end(&rig->tally, &ending);
    TAILQ_REMOVE(&rig->pending, slot, pending);
    camera->pending--;
    free_slot(slot);
    if (slot->serial <= rig->flushed)
        pthread_cond_broadcast(&rig->progress);
    if (fate == VXR_FATE_UNPOSED || camera->is_leaving)
        vxr_camera_note_chore(camera);
}

static void drop_oldest(vxr_rig_camera *camera)
{
    vxr_slot *slot = vxr_ring_dequeue(camera);
    const bool has_pose = vxr_slot_find_pose(slot, false) == VXR_LOOKUP_FOUND ||
                          vxr_pipeline_finds_poses(&camera->pipeline);
    vxr_slot_end(slot, has_pose ? VXR_FATE_DROPPED : VXR_FATE_UNPOSED);
}

/* The lowest, so that a camera that keeps up stays in a few warm buffers. */
static vxr_slot *first_free(vxr_rig_camera *camera)
{
    for (int i = 0; i < camera->slot_count; i++)
        if (camera->slots[i].state == VXR_SLOT_FREE)
            return &camera->slots[i];
    return NULL;
}

static vxr_status wait_for_slot(vxr_rig_camera *camera, vxr_slot_state purpose, vxr_slot **slot)
{
    for (;;) {
        VXR_TRY(vxr_failure_take(&camera->failure));
        if (purpose == VXR_SLOT_LENT && camera->lent == camera->lent_limit)
            return vxr_fail(VXR_ERROR_LIMIT,
                            "%s: as many buffers are acquired as `held` allows, %d; submit or "
                            "discard one first",
                            camera->name, camera->lent);
        if (may_take(camera) && (*slot = first_free(camera)))
            break;
        if (camera->drops && camera->queued)
            drop_oldest(camera);
        else
            pthread_cond_wait(&camera->has_room, &camera->rig->lock);
    }
    (*slot)->state = purpose;
    camera->lent += purpose == VXR_SLOT_LENT;
    return VXR_OK;
}

/* Where a push would fail at once, it is left to say why. */
bool vxr_rig_wait_for_room(vxr_rig_camera *camera, double seconds)
{
    if (!camera || vxr_report_refusal(__func__, vxr_camera_present(camera)) ||
        vxr_rig_may_wait(camera->rig) != VXR_OK)
        return true;
    const double end = vxr_now() + seconds;
    vxr_rig_lock(camera->rig);
    bool has_room;
    while (!(has_room = may_take(camera) || camera->failure.status) && vxr_now() < end)
        vxr_cond_wait_until(&camera->has_room, &camera->rig->lock, end);
    vxr_rig_unlock(camera->rig);
    return has_room;
}

void vxr_ring_give_back(vxr_slot *slot)
{
    slot->camera->lent -= slot->state == VXR_SLOT_LENT;
    free_slot(slot);
}

vxr_status vxr_ring_take(vxr_rig_camera *camera, vxr_slot_state purpose, vxr_slot **slot)
{
    vxr_rig *rig = camera->rig;
    VXR_TRY(vxr_rig_may_wait(rig));
    vxr_rig_lock(rig);
    vxr_status status = wait_for_slot(camera, purpose, slot);
    vxr_rig_unlock(rig);
    VXR_TRY(status);

    vxr_rig_buffer *buffer = &(*slot)->buffer;
    for (int view = 0; view < camera->pipeline.view_count && !status; view++)
        status = vxr_image_host(buffer->images[view], VXR_WRITE, &buffer->pixels[view]);
    if (status) {
        vxr_rig_lock(rig);
        vxr_ring_give_back(*slot);
        vxr_rig_unlock(rig);
    }
    return status;
}

vxr_status vxr_ring_enqueue(vxr_slot *slot, const vxr_observation *observation, double pushed_at,
                            vxr_clock_warning *warning)
{
    vxr_rig_camera *camera = slot->camera;
    vxr_rig *rig = camera->rig;
    const double time = observation->time;
    if (rig->options.replay) {
        if (time < camera->horizon)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "%s: the frame's time, %.6f, lies before %.6f, which the camera had "
                            "reached; in a replay, times must not fall",
                            camera->name, time, camera->horizon);
        slot->steady_time = camera->horizon = time;
    } else {
        slot->steady_time = vxr_frame_clock_see(&camera->clock, &rig->frame_clock, camera->name,
                                                time, pushed_at, warning);
        /* Frames that bring their poses need no clock, unless the rig forgets. */
        const bool needs_clock = (!observation->pose && !camera->is_static) ||
                                 rig->options.window > 0 || rig->options.half_life > 0;
        if (!needs_clock)
            *warning->text = '\0';
    }
    slot->frame = (vxr_rig_frame){.time = time,
                                  .pose = camera->mounting,
                                  .camera = camera->pipeline.camera,
                                  .point_count = observation->point_count,
                                  .is_posed = camera->is_static};
    VXR_TRY(vxr_slot_take_pose(slot, observation));
    VXR_TRY(vxr_blame(camera->name, vxr_slot_take_posture(slot, observation)));

    if (camera->drops && camera->queued >= camera->queue_limit)
        drop_oldest(camera);
    camera->lent -= slot->state == VXR_SLOT_LENT;
    slot->state = VXR_SLOT_PENDING;
    slot->serial = ++rig->serial;
    slot->pushed_at = pushed_at;
    slot->batch_length = 0;
    slot->mapping_seconds = 0;
    TAILQ_INSERT_TAIL(&rig->pending, slot, pending);
    camera->pending++;
    vxr_tally_push(&camera->tally, pushed_at);
    vxr_tally_push(&rig->tally, pushed_at);

    /* A replay's frame gets its pose now or never, so that the threads' pace cannot matter. */
    if (rig->options.replay && (vxr_slot_find_posture(slot, false) != VXR_LOOKUP_FOUND ||
                                (vxr_slot_find_pose(slot, false) != VXR_LOOKUP_FOUND &&
                                 !vxr_pipeline_finds_poses(&camera->pipeline)))) {
        vxr_slot_end(slot, VXR_FATE_UNPOSED);
    } else {
        TAILQ_INSERT_TAIL(&camera->queue, slot, line);
        camera->queued++;
        rig->schedule.queued++;
    }
    vxr_schedule_update(camera);
    vxr_rig_wake(rig);
    return VXR_OK;
}

vxr_status vxr_rig_acquire(vxr_rig_camera *camera, const vxr_rig_buffer **buffer)
{
    VXR_REQUIRE_PRESENT(camera);
    VXR_REQUIRE_EMPTY(buffer);
    if (camera->pipeline.view_count == 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is a lidar, and has no images to acquire",
                        camera->name);
    vxr_slot *slot;
    VXR_TRY(vxr_ring_take(camera, VXR_SLOT_LENT, &slot));
    *buffer = &slot->buffer;
    return VXR_OK;
}

vxr_status vxr_ring_find_lent(vxr_rig_camera *camera, const vxr_rig_buffer *buffer, vxr_slot **slot)
{
    for (*slot = camera->slots; *slot < camera->slots + camera->slot_count; ++*slot)
        if (&(*slot)->buffer == buffer && (*slot)->state == VXR_SLOT_LENT)
            return VXR_OK;
    return vxr_fail(VXR_ERROR_HANDLE,
                    "%s: the buffer was not acquired from this camera, or has been given back",
                    camera->name);
}

vxr_status vxr_rig_discard(vxr_rig_camera *camera, const vxr_rig_buffer **buffer)
{
    VXR_REQUIRE_PRESENT(camera);
    VXR_REQUIRE(buffer);
    if (!*buffer)
        return VXR_OK;
    vxr_slot *slot;
    vxr_rig_lock(camera->rig);
    const vxr_status status = vxr_ring_find_lent(camera, *buffer, &slot);
    if (!status) {
        vxr_ring_give_back(slot);
        *buffer = NULL;
    }
    vxr_rig_unlock(camera->rig);
    return status;
}

vxr_status vxr_rig_advance(vxr_rig_camera *camera, double time)
{
    VXR_REQUIRE_PRESENT(camera);
    if (isnan(time))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: the time is NaN", __func__);
    vxr_rig_lock(camera->rig);
    camera->horizon = VXR_MAX(camera->horizon, time);
    vxr_schedule_update(camera);
    vxr_rig_wake(camera->rig);
    vxr_rig_unlock(camera->rig);
    return VXR_OK;
}
