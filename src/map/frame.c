/* Integrating frames: mark, make room, apply. */
#include "map/frame.h"

#include <stdio.h>

#include "map/map.h"

enum {
    FIRST_TABLE_SLOTS = 1 << 14,
    MOST_TABLE_SLOTS = 1 << 26,
};

typedef struct census {
    uint32_t overflowed, fresh;
} census;

/* Makes the frame the map's next change. */
static void aim(vxr_map_frame *frame, const vxr_map *map)
{
    frame->blocks = map->store.blocks;
    frame->rule = map->rule;
    frame->revision = (uint32_t)(map->store.revision + 1);
    frame->progress = map->store.progress;
}

static vxr_status mark_and_count(vxr_job *job, vxr_map *map, vxr_map_frame *frame,
                                 const vxr_frame_kernels *kernels, census *result)
{
    VXR_TRY(vxr_map_attach_marks(job, map, frame, 1));
    census *on_device = (census *)frame->marks.overflowed;
    kernels->mark(job, frame);
    kernels->count(job, frame, &on_device->fresh);
    VXR_TRY(vxr_job_download(job, on_device, result, sizeof *result));
    return vxr_job_fill(job, on_device, 0, sizeof *on_device);
}

/* Marks the frame in a table that doubles until it is large enough. */
static vxr_status mark_hashed(vxr_job *job, vxr_map *map, vxr_map_frame *frame,
                              const vxr_frame_kernels *kernels, census *result)
{
    uint32_t *slots = &frame->marks.slots;
    for (*slots = FIRST_TABLE_SLOTS; *slots * 2 <= map->mark_slots;)
        *slots *= 2;
    for (;; *slots *= 2) {
        VXR_TRY(mark_and_count(job, map, frame, kernels, result));
        if (!result->overflowed)
            return VXR_OK;
        VXR_TRY(vxr_map_wipe_marks(job, map));
        /* What was counted is too few, but may already be too many. */
        VXR_TRY(
            vxr_block_store_check(&map->store, (uint64_t)map->store.known_count + result->fresh));
        if (*slots >= MOST_TABLE_SLOTS)
            return vxr_fail(
                VXR_ERROR_LIMIT,
                "the frame touches more than %d blocks; use larger voxels, or lower the "
                "range",
                MOST_TABLE_SLOTS / 2);
    }
}

/* Learns exactly what the frame adds. That costs the CPU nothing, and the GPU a round trip. */
static vxr_status integrate_exactly(vxr_job *job, vxr_map *map, vxr_map_frame *frame)
{
    const vxr_frame_kernels *kernels = VXR_ON_GPU(job)
                                           ? &vxr_frame_kernels_cuda
                                           : VXR_SIMD_PICK(job->info->isa, vxr_frame_kernels_cpu);
    vxr_block_store *store = &map->store;
    VXR_TRY(vxr_block_store_settle(job, store));
    aim(frame, map);
    census result;
    VXR_TRY(
        (frame->marks.hashed ? mark_hashed : mark_and_count)(job, map, frame, kernels, &result));

    const uint64_t count = (uint64_t)store->known_count + result.fresh;
    const vxr_status status = vxr_block_store_reserve(job, store, count);
    if (status) {
        job->status = VXR_OK; /* a failed claim must not keep the marks from being wiped */
        vxr_map_wipe_marks(job, map);
        return status;
    }
    frame->blocks = store->blocks;
    kernels->apply(job, frame);
    vxr_block_store_changed(store, (uint32_t)count);
    map->frames++;
    return VXR_OK;
}

/* Queues the frames on a GPU with no round trip, if the map has room for the most they could add.
 */
static vxr_status try_to_queue(vxr_job *job, vxr_map *map, vxr_map_frame *frames, int count,
                               bool *queued)
{
    *queued = false;
    if (!VXR_ON_GPU(job) || frames->marks.hashed)
        return VXR_OK;
    uint32_t most = 0;
    for (int i = 0; i < count; i++)
        most = VXR_MAX(most, frames[i].most_blocks);
    bool has_room;
    VXR_TRY(vxr_block_store_make_headroom(job, &map->store, most, (uint32_t)count, &has_room));
    if (!has_room)
        return VXR_OK;

    VXR_TRY(vxr_map_attach_marks(job, map, frames, count));
    for (int i = 0; i < count; i++) {
        aim(&frames[i], map);
        vxr_block_store_queued(&map->store, frames[i].most_blocks);
    }
    vxr_integrate_cuda(job, frames, count);
    map->frames += (uint64_t)count;
    *queued = true;
    return VXR_OK;
}

/* How many of the next frames can share launches. Frames with large boxes fill a GPU alone. */
static int batch_length(const vxr_map_frame *frames, size_t left)
{
    const int most = (int)VXR_MIN(left, VXR_MAX_BATCH);
    uint64_t slots = frames[0].marks.slots;
    int length = 1;
    while (length < most && (slots += frames[length].marks.slots) <= VXR_MAX_BOX_SLOTS / 2)
        length++;
    return length;
}

/* Takes planned frames, and counts in *added those that the map has got. */
static vxr_status integrate(vxr_job *job, vxr_map *map, vxr_map_frame *frames, size_t count,
                            size_t *added)
{
    while (*added < count) {
        vxr_map_frame *next = &frames[*added];
        const int length = batch_length(next, count - *added);
        bool queued;
        VXR_TRY(try_to_queue(job, map, next, length, &queued));
        if (!queued)
            VXR_TRY(integrate_exactly(job, map, next));
        *added += queued ? (size_t)length : 1;
    }
    return VXR_OK;
}

static vxr_status add_one(vxr_job *job, vxr_map *map, vxr_map_frame *frame, const vxr_pose *pose,
                          const vxr_ray_options *options)
{
    VXR_TRY(job->status);
    VXR_TRY(vxr_map_frame_plan(frame, map->voxel, pose, options));
    return integrate(job, map, frame, 1, &(size_t){0});
}

static vxr_status add_several(vxr_job *job, vxr_map *map, const vxr_posed_depth *given,
                              vxr_map_frame *frames, size_t count, size_t *added)
{
    VXR_TRY(job->status);
    for (size_t i = 0; i < count; i++) {
        frames[i].image = vxr_job_depth(job, given[i].camera, given[i].depth);
        if (!job->status)
            job->status =
                vxr_map_frame_plan(&frames[i], map->voxel, &given[i].pose, given[i].options);
        if (job->status) {
            char culprit[32];
            snprintf(culprit, sizeof culprit, "frame %zu", i);
            return vxr_blame(culprit, job->status);
        }
    }
    return integrate(job, map, frames, count, added);
}

vxr_status vxr_map_check_rays(const vxr_map *map, const vxr_ray_options *options)
{
    return vxr_ray_options_read(&(vxr_ray_options){0}, options, map->voxel);
}

vxr_status vxr_map_add_depth(vxr_stream *stream, vxr_map *map, const vxr_camera *camera,
                             vxr_image depth, const vxr_pose *pose, const vxr_ray_options *options)
{
    VXR_REQUIRE(pose);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_WRITE);
    vxr_map_frame frame = {.image = vxr_job_depth(&job, camera, depth)};
    return vxr_map_end(&job, map, add_one(&job, map, &frame, pose, options));
}

vxr_status vxr_map_add_depths(vxr_stream *stream, vxr_map *map, const vxr_posed_depth *frames,
                              size_t count, size_t *added)
{
    size_t unwanted;
    added = added ? added : &unwanted;
    *added = 0;
    if (count)
        VXR_REQUIRE(frames);
    vxr_map_frame *plans = vxr_alloc(count, sizeof *plans, "the frames' plans");
    if (!plans)
        return vxr_blame(__func__, VXR_ERROR_MEMORY);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_WRITE);
    const vxr_status status = add_several(&job, map, frames, plans, count, added);
    vxr_free(plans);
    return vxr_map_end(&job, map, status);
}

vxr_status vxr_map_add_points(vxr_stream *stream, vxr_map *map, vxr_buffer points,
                              const vxr_pose *pose, const vxr_ray_options *options)
{
    VXR_REQUIRE(pose);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_WRITE);
    vxr_map_frame frame = {.points = vxr_job_buffer(&job, "points", points, VXR_READ)};
    const size_t size = frame.points.element_size;
    if (!job.status &&
        (size < 3 * sizeof(float) || (size | (uintptr_t)frame.points.data) % sizeof(float)))
        job.status = vxr_fail(VXR_ERROR_ARGUMENT,
                              "points has elements of %zu bytes, but each must be a whole point of "
                              "aligned floats; make the buffer with a type such as float[3]",
                              size);
    return vxr_map_end(&job, map, add_one(&job, map, &frame, pose, options));
}
