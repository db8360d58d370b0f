/* Whose frame is next: by time in a replay, and by turns in a live rig. */
#include <math.h>

#include "rig/rig.h"

/* By time */

static double next_time(const vxr_rig_camera *camera)
{
    return camera->queued ? TAILQ_FIRST(&camera->queue)->frame.time : camera->horizon;
}

static bool is_earlier(const vxr_rig_camera *camera, const vxr_rig_camera *other)
{
    if (next_time(camera) != next_time(other))
        return next_time(camera) < next_time(other);
    return camera->number < other->number;
}

static void put(vxr_camera_heap *heap, size_t index, vxr_rig_camera *camera)
{
    heap->cameras[index] = camera;
    camera->heap = heap;
    camera->heap_index = index;
}

/* Puts the camera at `index`, or as far above or below that as its time asks. */
static void sift(vxr_camera_heap *heap, size_t index, vxr_rig_camera *camera)
{
    vxr_rig_camera **cameras = heap->cameras;
    for (; index > 0 && is_earlier(camera, cameras[(index - 1) / 2]); index = (index - 1) / 2)
        put(heap, index, cameras[(index - 1) / 2]);
    for (size_t child; (child = 2 * index + 1) < heap->count; index = child) {
        child += child + 1 < heap->count && is_earlier(cameras[child + 1], cameras[child]);
        if (!is_earlier(cameras[child], camera))
            break;
        put(heap, index, cameras[child]);
    }
    put(heap, index, camera);
}

static void leave_heap(vxr_rig_camera *camera)
{
    vxr_camera_heap *heap = camera->heap;
    if (heap && camera->heap_index < --heap->count)
        sift(heap, camera->heap_index, heap->cameras[heap->count]);
    camera->heap = NULL;
}

static vxr_rig_camera *next_in_time(const vxr_schedule *schedule)
{
    vxr_rig_camera *first = schedule->ready.count ? schedule->ready.cameras[0] : NULL;
    if (!first || !first->free_workspaces)
        return NULL;
    const bool may_go = schedule->queued_at_flush || !schedule->awaited.count ||
                        is_earlier(first, schedule->awaited.cameras[0]);
    return may_go ? first : NULL;
}

/* By turns */

static void leave_turns(vxr_rig_camera *camera)
{
    if (camera->has_turn)
        TAILQ_REMOVE(&camera->rig->schedule.turns, camera, turn);
    camera->has_turn = false;
}

/* Ends the frames that will get no pose, and says whether the next one can start. */
static bool has_frame_to_start(vxr_rig_camera *camera, double now, double *deadline)
{
    const vxr_rig *rig = camera->rig;
    for (vxr_slot *slot; (slot = TAILQ_FIRST(&camera->queue));) {
        const double last_chance = slot->pushed_at + rig->options.pose_wait;
        const bool may_wait = now < last_chance && !rig->is_closing;
        const vxr_lookup posture = vxr_slot_find_posture(slot, may_wait);
        const bool has_posture = posture == VXR_LOOKUP_FOUND;
        const bool finds_poses = has_posture && vxr_pipeline_finds_poses(&camera->pipeline);
        const vxr_lookup lookup = has_posture ? vxr_slot_find_pose(slot, may_wait) : posture;
        if (lookup == VXR_LOOKUP_FOUND ||
            (finds_poses && !vxr_trajectory_span(rig->poses, NULL, NULL)))
            return true;
        if (lookup == VXR_LOOKUP_NOT_YET && may_wait) {
            *deadline = fmin(*deadline, last_chance);
            return false;
        }
        if (finds_poses)
            return true;
        vxr_slot_end(vxr_ring_dequeue(camera), VXR_FATE_UNPOSED);
    }
    return false;
}

static vxr_rig_camera *next_in_turn(vxr_schedule *schedule, double *deadline)
{
    const double now = vxr_now();
    for (vxr_rig_camera *camera = TAILQ_FIRST(&schedule->turns), *next; camera; camera = next) {
        next = TAILQ_NEXT(camera, turn);
        if (has_frame_to_start(camera, now, deadline) && camera->free_workspaces) {
            leave_turns(camera); /* with more frames it joins again, at the back */
            return camera;
        }
    }
    return NULL;
}

/* Either way */

vxr_status vxr_schedule_add(vxr_rig_camera *camera)
{
    vxr_schedule *schedule = &camera->rig->schedule;
    const size_t count = schedule->ready.count + schedule->awaited.count + 1;
    vxr_camera_heap *const heaps[] = {&schedule->ready, &schedule->awaited};
    for (size_t i = 0; i < 2 && camera->rig->options.replay; i++)
        VXR_TRY(vxr_reserve(&heaps[i]->cameras, &heaps[i]->capacity, count,
                            sizeof(vxr_rig_camera *), "a rig's schedule"));
    vxr_schedule_update(camera);
    return VXR_OK;
}

void vxr_schedule_remove(vxr_rig_camera *camera)
{
    leave_heap(camera);
    leave_turns(camera);
}

void vxr_schedule_update(vxr_rig_camera *camera)
{
    vxr_schedule *schedule = &camera->rig->schedule;
    if (camera->rig->options.replay) {
        leave_heap(camera);
        vxr_camera_heap *heap = camera->queued ? &schedule->ready : &schedule->awaited;
        sift(heap, heap->count++, camera);
    } else if (!camera->queued) {
        leave_turns(camera);
    } else if (!camera->has_turn) {
        TAILQ_INSERT_TAIL(&schedule->turns, camera, turn);
        camera->has_turn = true;
    }
}

void vxr_schedule_flush(vxr_rig *rig)
{
    rig->flushed = rig->serial;
    rig->schedule.queued_at_flush = rig->schedule.queued;
    vxr_rig_wake(rig);
}

vxr_slot *vxr_schedule_next(vxr_rig *rig, double *deadline)
{
    *deadline = INFINITY;
    vxr_rig_camera *camera =
        rig->options.replay ? next_in_time(&rig->schedule) : next_in_turn(&rig->schedule, deadline);
    if (!camera)
        return NULL;
    vxr_slot *slot = vxr_ring_dequeue(camera);
    slot->workspace = __builtin_ctz(camera->free_workspaces);
    camera->free_workspaces &= ~(1u << slot->workspace);
    return slot;
}
