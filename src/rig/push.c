/* Observations are checked, and copied into a camera's ring. */
#include <math.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <voxrig/map_moving.h>

#include "core/claim.h"
#include "map/map.h"
#include "rig/rig.h"

/* Checking */

static vxr_status check_time_and_pose(const vxr_rig_camera *camera, const vxr_observation *seen)
{
    if (!isfinite(seen->time))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frame's time is %g; it must be finite",
                        seen->time);
    if (seen->pose && camera->is_static)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is static, so its frames take no pose",
                        camera->name);
    if (seen->motion_count && (!seen->motion || !seen->pose))
        return vxr_fail(VXR_ERROR_ARGUMENT, "motion_count is %zu, but %s is NULL",
                        seen->motion_count, seen->pose ? "motion" : "pose");
    if (!isfinite(seen->colour_delay))
        return vxr_fail(VXR_ERROR_ARGUMENT, "colour_delay is %g; it must be finite",
                        seen->colour_delay);
    if (seen->colour_pose)
        VXR_TRY(vxr_blame("colour_pose", vxr_pose_check(seen->colour_pose)));
    return seen->pose ? vxr_pose_check(seen->pose) : VXR_OK;
}

static vxr_status require_host_memory(const vxr_rig_camera *camera, const void *data, size_t bytes)
{
    if (camera->takes_host_memory)
        return VXR_OK;
    vxr_job job;
    bool is_pinned;
    vxr_job_begin(&job, "the frame", camera->pipeline.stream);
    return vxr_job_end(&job, vxr_job_examine_host(&job, data, bytes, &is_pinned));
}

/* Also gives the pixels a real pitch. */
static vxr_status check_image(const vxr_rig_camera *camera, const char *role, vxr_pixels *pixels,
                              vxr_pixels shape)
{
    VXR_TRY(vxr_read_pixels(pixels, pixels));
    if (pixels->width != shape.width || pixels->height != shape.height ||
        pixels->format != shape.format)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the %s is %dx%d %s, but the camera's are %dx%d %s",
                        role, pixels->width, pixels->height, vxr_format_name(pixels->format),
                        shape.width, shape.height, vxr_format_name(shape.format));
    return require_host_memory(camera, pixels->data, vxr_pixels_extent(pixels));
}

static vxr_pixels *view_of(const vxr_rig_camera *camera, vxr_observation *seen, int view)
{
    return camera->pipeline.view_count == 1 ? &seen->depth : view ? &seen->right : &seen->left;
}

static vxr_status check_kind(const vxr_rig_camera *camera, const vxr_observation *seen)
{
    static const char *const advice[] = {
        "a lidar; give vxr_rig_observe points, and a point_mask for a mask",
        "a depth camera; use vxr_rig_push, or give vxr_rig_observe depth",
        "a stereo pair; use vxr_rig_push_pair, or give vxr_rig_observe left and right"};
    const int views = camera->pipeline.view_count;
    const bool has_points = seen->points || seen->point_count || seen->point_mask ||
                            seen->point_times || seen->point_colours || seen->known_moving_points;
    if ((views == 0 ? seen->mask.data || seen->known_moving.data : has_points) ||
        (views != 1 && seen->depth.data) || (views != 2 && (seen->left.data || seen->right.data)))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %s", camera->name, advice[views]);
    return VXR_OK;
}

static vxr_status check_points(const vxr_rig_camera *camera, const vxr_observation *seen)
{
    if (seen->point_count > VXR_MAX_RIG_POINTS)
        return vxr_fail(VXR_ERROR_LIMIT, "the scan has %zu points; a rig takes up to %d at a time",
                        seen->point_count, VXR_MAX_RIG_POINTS);
    if (!seen->points)
        return vxr_fail(VXR_ERROR_ARGUMENT, "point_count is %zu, but points is NULL",
                        seen->point_count);
    return require_host_memory(camera, seen->points, seen->point_count * sizeof(float[3]));
}

/* Colour that does not fit its lens costs the frame its colour, and not its readings. */
static vxr_status check_colour(vxr_rig_camera *camera, vxr_pixels *colour)
{
    const vxr_pixels shape = {.width = colour->width, .height = colour->height, .format = VXR_U8C3};
    VXR_TRY(check_image(camera, "colour", colour, shape));
    const vxr_stage_setting *setting = &camera->pipeline.setting;
    const vxr_intrinsics *lens = &setting->colour_lens;
    const bool fits = shape.width == lens->width && shape.height == lens->height;
    if (setting->wants_colour && !fits && !atomic_exchange(&camera->has_wrong_colour, true))
        vxr_warn(
            camera->rig->options.listener,
            "%s: the colour is %dx%d, but its lens is for %dx%d; such frames are mapped without "
            "colour. Give the colour camera's own intrinsics",
            camera->name, shape.width, shape.height, lens->width, lens->height);
    return VXR_OK;
}

/* The views may be left out if they lie in an acquired buffer. */
static vxr_status check(vxr_rig_camera *camera, vxr_observation *seen, bool has_buffer)
{
    const vxr_pipeline *pipeline = &camera->pipeline;
    VXR_TRY(check_kind(camera, seen));
    VXR_TRY(check_time_and_pose(camera, seen));
    for (int view = 0; view < pipeline->view_count; view++)
        if (!has_buffer || view_of(camera, seen, view)->data)
            VXR_TRY(
                check_image(camera, "frame", view_of(camera, seen, view), pipeline->views[view]));
    if (seen->point_count)
        VXR_TRY(check_points(camera, seen));
    if (seen->mask.data)
        VXR_TRY(check_image(camera, "mask", &seen->mask, pipeline->mask));
    if ((seen->known_moving.data || seen->known_moving_points) && !pipeline->setting.has_moving)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "known_moving needs a map that was made with the moving option on");
    if (seen->known_moving.data)
        VXR_TRY(check_image(camera, "known_moving", &seen->known_moving, pipeline->mask));
    if (seen->colour.data)
        VXR_TRY(check_colour(camera, &seen->colour));
    if (!has_buffer)
        camera->takes_host_memory = true;
    return VXR_OK;
}

/* Copying */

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

#define PINNED(slot)                                                                               \
    VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED, .name = (slot)->camera->name)

/* For the parts that a slot has memory for only once a frame has brought them. */
static vxr_status copy_extra(const vxr_slot *slot, const vxr_pixels *source, vxr_image *memory,
                             vxr_image *pushed)
{
    if (!source->data)
        return VXR_OK;
    const vxr_rig *rig = slot->camera->rig;
    vxr_pixels target;
    VXR_TRY(vxr_image_ensure(memory, rig->device, source->width, source->height, source->format,
                             PINNED(slot)));
    VXR_TRY(vxr_image_host(*memory, VXR_WRITE, &target));
    copy_pixels(source, &target, rig->is_on_gpu);
    *pushed = *memory;
    return VXR_OK;
}

/* A pixel of the decimated depth moves if any part of it does. */
static vxr_status copy_known_moving(vxr_slot *slot, const vxr_pixels *source)
{
    const vxr_stage_setting *setting = &slot->camera->pipeline.setting;
    vxr_image *memory = &slot->memory.known_moving;
    const int step = setting->decimation;
    if (!source->data || step == 1)
        return copy_extra(slot, source, memory, &slot->pushed.known_moving);
    vxr_pixels target;
    VXR_TRY(vxr_image_ensure(memory, setting->device, setting->lens.width, setting->lens.height,
                             VXR_U8, PINNED(slot)));
    VXR_TRY(vxr_image_host(*memory, VXR_WRITE, &target));
    for (int y = 0; y < target.height; y++) {
        uint8_t *coarse = memset(vxr_pixels_row(&target, y), 0, (size_t)target.width);
        for (int row = y * step; row < (y + 1) * step; row++) {
            const uint8_t *fine = vxr_pixels_row(source, row);
            for (int x = 0; x < target.width * step; x++)
                coarse[x / step] |= fine[x];
        }
    }
    slot->pushed.known_moving = *memory;
    return VXR_OK;
}

/* One element of this size for each point. */
static vxr_status copy_list(const vxr_slot *slot, const void *source, size_t size, size_t count,
                            vxr_buffer *memory, vxr_buffer *pushed)
{
    VXR_TRY(vxr_buffer_ensure_at(VXR_HERE, "a scan", memory, slot->camera->rig->device, size, count,
                                 PINNED(slot)));
    *pushed = *memory;
    if (count == 0)
        return VXR_OK;
    void *target;
    VXR_TRY(vxr_buffer_host(*memory, VXR_WRITE, &target));
    memcpy(target, source, count * size);
    return VXR_OK;
}

static vxr_status copy_scan(vxr_slot *slot, const vxr_observation *seen)
{
    vxr_pushed *memory = &slot->memory, *pushed = &slot->pushed;
    const size_t count = seen->point_count;
    VXR_TRY(
        copy_list(slot, seen->points, sizeof(float[3]), count, &memory->points, &pushed->points));
    if (seen->point_colours)
        VXR_TRY(copy_list(slot, seen->point_colours, 3, count, &memory->point_colours,
                          &pushed->point_colours));
    if (seen->point_times) {
        VXR_TRY(vxr_sweep_span(&slot->sweep, seen->points, seen->point_times, count));
        pushed->sweep = &slot->sweep;
        VXR_TRY(copy_list(slot, seen->point_times, sizeof(float), count, &memory->point_times,
                          &pushed->point_times));
    }
    if (seen->known_moving_points)
        VXR_TRY(copy_list(slot, seen->known_moving_points, 1, count, &memory->known_moving_points,
                          &pushed->known_moving_points));
    if (count == 0)
        return VXR_OK;
    void *points;
    VXR_TRY(vxr_buffer_host(pushed->points, VXR_WRITE, &points));
    if (slot->camera->pipeline.setting.has_moving)
        VXR_TRY(vxr_drop_speckle(points, count, slot->camera->rig->map->grid.voxel));
    for (size_t i = 0; seen->point_mask && i < count; i++)
        if (seen->point_mask[i])
            ((float *)points)[3 * i] = NAN;
    return VXR_OK;
}

static vxr_status fill(vxr_slot *slot, vxr_observation *seen)
{
    const vxr_rig_camera *camera = slot->camera;
    const vxr_rig_buffer *buffer = &slot->buffer;
    slot->pushed = (vxr_pushed){.views = {buffer->images[0], buffer->images[1]},
                                .colour_delay = seen->colour_delay};
    for (int view = 0; view < camera->pipeline.view_count; view++) {
        const vxr_pixels *source = view_of(camera, seen, view);
        if (source->data && source->data != buffer->pixels[view].data)
            copy_pixels(source, &buffer->pixels[view], camera->rig->is_on_gpu);
    }
    if (camera->pipeline.view_count == 0)
        VXR_TRY(copy_scan(slot, seen));
    VXR_TRY(copy_extra(slot, &seen->colour, &slot->memory.colour, &slot->pushed.colour));
    VXR_TRY(copy_known_moving(slot, &seen->known_moving));
    return copy_extra(slot, &seen->mask, &slot->memory.mask, &slot->pushed.mask);
}

/* Pushing */

static vxr_status find_slot(vxr_rig_camera *camera, const vxr_rig_buffer **buffer, vxr_slot **slot)
{
    if (!buffer)
        return vxr_ring_take(camera, VXR_SLOT_COPYING, slot);
    vxr_rig_lock(camera->rig);
    const vxr_status status = vxr_ring_find_lent(camera, *buffer, slot);
    vxr_rig_unlock(camera->rig);
    return status;
}

static vxr_status observe(vxr_rig_camera *camera, vxr_observation seen,
                          const vxr_rig_buffer **buffer)
{
    const double began = vxr_now();
    VXR_TRY(vxr_blame(camera->name, check(camera, &seen, buffer != NULL)));
    vxr_slot *slot;
    VXR_TRY(find_slot(camera, buffer, &slot));

    /* Waking the fuser takes about as long as the copy, so let the two overlap. */
    vxr_rig *rig = camera->rig;
    if (rig->is_on_gpu && rig->copying++ == 0)
        pthread_cond_signal(&rig->news);
    vxr_status status = vxr_blame(camera->name, fill(slot, &seen));
    vxr_clock_warning warning = {""};
    vxr_rig_lock(rig);
    if (!status)
        status = vxr_ring_enqueue(slot, &seen, began, &warning);
    if (status && !buffer)
        vxr_ring_give_back(slot);
    rig->copying -= rig->is_on_gpu;
    vxr_rig_unlock(rig);
    if (*warning.text)
        vxr_warn(rig->options.listener, "%s", warning.text);
    if (!status && buffer)
        *buffer = NULL;
    return status;
}

vxr_status vxr_rig_observe(vxr_rig_camera *camera, const vxr_observation *observation,
                           const vxr_rig_buffer **buffer)
{
    VXR_REQUIRE_PRESENT(camera);
    VXR_REQUIRE(observation);
    vxr_observation seen;
    VXR_TRY(vxr_blame(__func__, VXR_READ_OPTIONS(&seen, observation)));
    return observe(camera, seen, buffer && *buffer ? buffer : NULL);
}

vxr_status vxr_rig_push(vxr_rig_camera *camera, const vxr_pixels *depth, double time,
                        const vxr_pose *pose)
{
    VXR_REQUIRE_PRESENT(camera);
    VXR_REQUIRE(depth);
    vxr_observation seen = {.time = time, .pose = pose};
    VXR_TRY(vxr_blame(camera->name, vxr_read_pixels(&seen.depth, depth)));
    return observe(camera, seen, NULL);
}

vxr_status vxr_rig_push_pair(vxr_rig_camera *camera, const vxr_pixels *left,
                             const vxr_pixels *right, double time, const vxr_pose *pose)
{
    VXR_REQUIRE_PRESENT(camera);
    VXR_REQUIRE(left);
    VXR_REQUIRE(right);
    vxr_observation seen = {.time = time, .pose = pose, .right = *right};
    VXR_TRY(vxr_blame(camera->name, vxr_read_pixels(&seen.left, left)));
    return observe(camera, seen, NULL);
}

vxr_status vxr_rig_submit(vxr_rig_camera *camera, const vxr_rig_buffer **buffer, double time,
                          const vxr_pose *pose)
{
    VXR_REQUIRE_PRESENT(camera);
    VXR_REQUIRE(buffer);
    return observe(camera, (vxr_observation){.time = time, .pose = pose}, buffer);
}
