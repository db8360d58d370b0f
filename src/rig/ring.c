/* The pushing side of a camera: its ring of pinned buffers, and its queue. */
#include <math.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/claim.h"
#include "rig/rig.h"

static void set_pose(vxr_slot *slot, const vxr_pose *body)
{
    slot->frame.pose = vxr_pose_compose(body, &slot->camera->mounting);
    slot->is_posed = true;
}

vxr_lookup vxr_slot_find_pose(vxr_slot *slot)
{
    if (slot->is_posed)
        return VXR_LOOKUP_FOUND;
    vxr_pose body;
    const vxr_lookup lookup =
        vxr_trajectory_find(slot->camera->rig->poses, slot->frame.time, &body);
    if (lookup == VXR_LOOKUP_FOUND)
        set_pose(slot, &body);
    return lookup;
}

vxr_slot *vxr_rig_dequeue(vxr_rig_camera *camera)
{
    vxr_slot *slot = TAILQ_FIRST(&camera->queue);
    TAILQ_REMOVE(&camera->queue, slot, line);
    camera->queued--;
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
    vxr_rig *rig = slot->camera->rig;
    const double now = vxr_now();
    vxr_tally_end(&slot->camera->tally, fate, slot->pushed_at, now);
    vxr_tally_end(&rig->tally, fate, slot->pushed_at, now);
    free_slot(slot);
    if (slot->serial <= rig->flushed)
        pthread_cond_broadcast(&rig->progress);
}

bool vxr_rig_camera_owes(const vxr_rig_camera *camera, uint64_t serial)
{
    for (int i = 0; i < camera->slot_count; i++)
        if (camera->slots[i].state == VXR_SLOT_PENDING && camera->slots[i].serial <= serial)
            return true;
    return false;
}

static void drop_oldest(vxr_rig_camera *camera)
{
    vxr_slot *slot = vxr_rig_dequeue(camera);
    const bool is_posed = vxr_slot_find_pose(slot) == VXR_LOOKUP_FOUND;
    vxr_slot_end(slot, is_posed ? VXR_FATE_DROPPED : VXR_FATE_UNPOSED);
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

static void give_back(vxr_slot *slot)
{
    slot->camera->lent -= slot->state == VXR_SLOT_LENT;
    free_slot(slot);
}

static vxr_status take(vxr_rig_camera *camera, vxr_slot_state purpose, vxr_slot **taken)
{
    vxr_rig *rig = camera->rig;
    VXR_TRY(vxr_rig_may_wait(rig));
    vxr_slot *slot = NULL;
    vxr_rig_lock(rig);
    vxr_status status = wait_for_slot(camera, purpose, &slot);
    vxr_rig_unlock(rig);
    VXR_TRY(status);

    for (int view = 0; view < camera->stages.view_count && !status; view++)
        status = vxr_image_host(slot->buffer.images[view], VXR_WRITE, &slot->buffer.pixels[view]);
    if (status) {
        vxr_rig_lock(rig);
        give_back(slot);
        vxr_rig_unlock(rig);
    }
    *taken = slot;
    return status;
}

static vxr_status check_stamp(const vxr_rig_camera *camera, double time, const vxr_pose *pose)
{
    if (!isfinite(time))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: the frame's time is %g; it must be finite",
                        camera->name, time);
    if (pose && camera->is_static)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is static, so its frames take no pose",
                        camera->name);
    return pose ? vxr_blame(camera->name, vxr_pose_check(pose)) : VXR_OK;
}

static vxr_status enqueue(vxr_slot *slot, double time, const vxr_pose *pose, double pushed_at)
{
    vxr_rig_camera *camera = slot->camera;
    vxr_rig *rig = camera->rig;
    if (rig->options.replay) {
        if (time < camera->horizon)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "%s: the frame's time, %.6f, lies before %.6f, which the camera had "
                            "reached; in a replay, times must not fall",
                            camera->name, time, camera->horizon);
        camera->horizon = time;
    }
    slot->frame = (vxr_rig_frame){.time = time, .pose = camera->mounting};
    slot->is_posed = camera->is_static;
    if (pose)
        set_pose(slot, pose);
    else if (rig->options.replay)
        vxr_slot_find_pose(slot); /* now or never, so that the threads' pace cannot matter */

    if (camera->drops && camera->queued >= camera->queue_limit)
        drop_oldest(camera);
    camera->lent -= slot->state == VXR_SLOT_LENT;
    slot->state = VXR_SLOT_PENDING;
    slot->serial = ++rig->serial;
    slot->pushed_at = pushed_at;
    TAILQ_INSERT_TAIL(&camera->queue, slot, line);
    camera->queued++;
    vxr_tally_push(&camera->tally, pushed_at);
    vxr_tally_push(&rig->tally, pushed_at);
    vxr_rig_wake(rig);
    return VXR_OK;
}

/* Acquiring */

vxr_status vxr_rig_acquire(vxr_rig_camera *camera, const vxr_rig_buffer **buffer)
{
    VXR_REQUIRE(camera);
    VXR_REQUIRE_EMPTY(buffer);
    vxr_slot *slot;
    VXR_TRY(take(camera, VXR_SLOT_LENT, &slot));
    *buffer = &slot->buffer;
    return VXR_OK;
}

static vxr_status find_lent(vxr_rig_camera *camera, const vxr_rig_buffer *buffer, vxr_slot **slot)
{
    for (*slot = camera->slots; *slot < camera->slots + camera->slot_count; ++*slot)
        if (&(*slot)->buffer == buffer && (*slot)->state == VXR_SLOT_LENT)
            return VXR_OK;
    return vxr_fail(VXR_ERROR_HANDLE,
                    "%s: the buffer was not acquired from this camera, or has been given back",
                    camera->name);
}

vxr_status vxr_rig_submit(vxr_rig_camera *camera, const vxr_rig_buffer **buffer, double time,
                          const vxr_pose *pose)
{
    VXR_REQUIRE(camera);
    VXR_REQUIRE(buffer);
    VXR_TRY(check_stamp(camera, time, pose));
    const double now = vxr_now();
    vxr_slot *slot;
    vxr_rig_lock(camera->rig);
    vxr_status status = find_lent(camera, *buffer, &slot);
    if (!status && !(status = enqueue(slot, time, pose, now)))
        *buffer = NULL;
    vxr_rig_unlock(camera->rig);
    return status;
}

vxr_status vxr_rig_discard(vxr_rig_camera *camera, const vxr_rig_buffer **buffer)
{
    VXR_REQUIRE(camera);
    VXR_REQUIRE(buffer);
    if (!*buffer)
        return VXR_OK;
    vxr_slot *slot;
    vxr_rig_lock(camera->rig);
    const vxr_status status = find_lent(camera, *buffer, &slot);
    if (!status) {
        give_back(slot);
        *buffer = NULL;
    }
    vxr_rig_unlock(camera->rig);
    return status;
}

/* Pushing */

static vxr_status read_view(const vxr_rig_camera *camera, int view, const vxr_pixels *given,
                            vxr_pixels *pixels)
{
    VXR_TRY(vxr_read_pixels(pixels, given));
    const vxr_pixels *shape = &camera->stages.views[view];
    if (pixels->width != shape->width || pixels->height != shape->height ||
        pixels->format != shape->format)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frame is %dx%d %s, but the camera's are %dx%d %s",
                        pixels->width, pixels->height, vxr_format_name(pixels->format),
                        shape->width, shape->height, vxr_format_name(shape->format));
    if (camera->takes_host_memory)
        return VXR_OK;
    vxr_job job;
    bool is_pinned;
    vxr_job_begin(&job, "the frame", camera->stages.stream);
    return vxr_job_end(
        &job, vxr_job_examine_host(&job, pixels->data, vxr_pixels_extent(pixels), &is_pinned));
}

/* What only a GPU will read goes past the cache, which is faster. The ring's rows are aligned. */
static void copy_bytes(char *target, const char *source, size_t bytes, bool is_for_gpu)
{
    size_t done = 0;
#ifdef __SSE2__
    for (; is_for_gpu && done + sizeof(__m128i) <= bytes; done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(target + done),
                         _mm_loadu_si128((const __m128i *)(source + done)));
    _mm_sfence();
#else
    (void)is_for_gpu;
#endif
    memcpy(target + done, source + done, bytes - done);
}

static void copy_pixels(const vxr_pixels *source, const vxr_pixels *target, bool is_for_gpu)
{
    const size_t row = vxr_row_bytes(source);
    if (source->pitch == row && target->pitch == row)
        copy_bytes(target->data, source->data, vxr_pixels_extent(source), is_for_gpu);
    else
        for (int y = 0; y < source->height; y++)
            copy_bytes(vxr_pixels_row(target, y), vxr_pixels_row(source, y), row, is_for_gpu);
}

static vxr_status push(vxr_rig_camera *camera, const vxr_pixels *const *given, int count,
                       double time, const vxr_pose *pose)
{
    const double began = vxr_now();
    if (count != camera->stages.view_count)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %s", camera->name,
                        count == 1 ? "a stereo pair; use vxr_rig_push_pair"
                                   : "a depth camera; use vxr_rig_push");
    VXR_TRY(check_stamp(camera, time, pose));
    vxr_pixels views[2];
    for (int view = 0; view < count; view++)
        VXR_TRY(vxr_blame(camera->name, read_view(camera, view, given[view], &views[view])));
    camera->takes_host_memory = true;

    vxr_slot *slot;
    VXR_TRY(take(camera, VXR_SLOT_COPYING, &slot));
    /* Waking the fuser takes about as long as the copy, so let the two overlap. */
    vxr_rig *rig = camera->rig;
    if (rig->is_on_gpu && rig->copying++ == 0)
        pthread_cond_signal(&rig->news);
    for (int view = 0; view < count; view++)
        copy_pixels(&views[view], &slot->buffer.pixels[view], rig->is_on_gpu);
    vxr_rig_lock(rig);
    const vxr_status status = enqueue(slot, time, pose, began);
    if (status)
        give_back(slot);
    rig->copying -= rig->is_on_gpu;
    vxr_rig_unlock(rig);
    return status;
}

vxr_status vxr_rig_push(vxr_rig_camera *camera, const vxr_pixels *depth, double time,
                        const vxr_pose *pose)
{
    VXR_REQUIRE(camera);
    VXR_REQUIRE(depth);
    return push(camera, &depth, 1, time, pose);
}

vxr_status vxr_rig_push_pair(vxr_rig_camera *camera, const vxr_pixels *left,
                             const vxr_pixels *right, double time, const vxr_pose *pose)
{
    VXR_REQUIRE(camera);
    VXR_REQUIRE(left);
    VXR_REQUIRE(right);
    return push(camera, (const vxr_pixels *[]){left, right}, 2, time, pose);
}

vxr_status vxr_rig_advance(vxr_rig_camera *camera, double time)
{
    VXR_REQUIRE(camera);
    if (isnan(time))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: the time is NaN", __func__);
    vxr_rig_lock(camera->rig);
    camera->horizon = VXR_MAX(camera->horizon, time);
    vxr_rig_wake(camera->rig);
    vxr_rig_unlock(camera->rig);
    return VXR_OK;
}
