/* Integrating a frame: mark, make room, apply. */
#include "map/frame.h"

#include "map/map.h"

enum {
    FIRST_TABLE_SLOTS = 1 << 14,
    MOST_TABLE_SLOTS = 1 << 26,
    MARKS_TRAILER = 16, /* the two words of a census */
};

typedef struct census {
    uint32_t overflowed, fresh;
} census;

static size_t marks_bytes(uint32_t slots)
{
    return (size_t)slots * VXR_SLOT_BYTES + MARKS_TRAILER;
}

static vxr_status wipe_marks(vxr_job *job, const vxr_map *map)
{
    return vxr_job_fill(job, map->mark_memory, 0, marks_bytes(map->mark_slots));
}

static vxr_status replace_marks(vxr_job *job, vxr_map *map, uint32_t slots)
{
    vxr_buffer marks = {0};
    VXR_TRY(vxr_buffer_create(&marks, map->device, char, marks_bytes(slots),
                              VXR_OPTIONS(vxr_memory_options, .name = "map marks")));
    char *memory = vxr_job_buffer(job, "marks", marks, VXR_WRITE).data;
    if (map->marks.id)
        vxr_job_buffer(job, "marks", map->marks, VXR_WRITE); /* so that its reuse waits */
    if (vxr_job_fill(job, memory, 0, marks_bytes(slots))) {
        vxr_buffer_release(&marks);
        return job->status;
    }
    vxr_buffer_release(&map->marks);
    map->marks = marks;
    map->mark_memory = memory;
    map->mark_slots = slots;
    return VXR_OK;
}

/* Gives the frame's marks their memory. A box varies with the pose, so it gets some to spare. */
static vxr_status attach_marks(vxr_job *job, vxr_map *map, vxr_marks *marks)
{
    const uint32_t roomy = VXR_MIN(VXR_ROUND_UP(marks->slots * 2, 64), VXR_MAX_BOX_SLOTS);
    if (marks->slots > map->mark_slots)
        VXR_TRY(replace_marks(job, map, marks->hashed ? marks->slots : roomy));
    const size_t slots = map->mark_slots;
    marks->misses = (uint8_t *)map->mark_memory;
    marks->hits = (uint32_t *)(marks->misses + slots * VXR_BLOCK_VOXELS);
    marks->keys = marks->hits + slots * VXR_HIT_WORDS;
    marks->overflowed = marks->keys + slots;
    return VXR_OK;
}

static vxr_status mark_and_count(vxr_job *job, vxr_map *map, vxr_map_frame *frame,
                                 const vxr_frame_kernels *kernels, census *result)
{
    VXR_TRY(attach_marks(job, map, &frame->marks));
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
        VXR_TRY(wipe_marks(job, map));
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
static vxr_status integrate_exactly(vxr_job *job, vxr_map *map, vxr_map_frame *frame,
                                    const vxr_frame_kernels *kernels)
{
    vxr_block_store *store = &map->store;
    VXR_TRY(vxr_block_store_settle(job, store));
    frame->blocks = store->blocks;
    census result;
    VXR_TRY(
        (frame->marks.hashed ? mark_hashed : mark_and_count)(job, map, frame, kernels, &result));

    const uint64_t count = (uint64_t)store->known_count + result.fresh;
    const vxr_status status = vxr_block_store_reserve(job, store, count);
    if (status) {
        job->status = VXR_OK; /* a failed claim must not keep the marks from being wiped */
        wipe_marks(job, map);
        return status;
    }
    frame->blocks = store->blocks;
    kernels->apply(job, frame);
    vxr_block_store_changed(store, (uint32_t)count);
    return VXR_OK;
}

static vxr_status integrate_unseen(vxr_job *job, vxr_map *map, vxr_map_frame *frame,
                                   const vxr_frame_kernels *kernels)
{
    VXR_TRY(attach_marks(job, map, &frame->marks));
    frame->blocks = map->store.blocks;
    kernels->mark(job, frame);
    kernels->apply(job, frame);
    vxr_block_store_queued(&map->store, frame->most_blocks);
    return VXR_OK;
}

static vxr_status integrate(vxr_job *job, vxr_map *map, vxr_map_frame *frame, const vxr_pose *pose,
                            const vxr_ray_options *options)
{
    VXR_TRY(vxr_map_frame_plan(frame, map->voxel, pose, options));
    frame->rule = map->rule;
    frame->revision = (uint32_t)(map->store.revision + 1);
    frame->progress = map->store.progress;
    const vxr_frame_kernels *kernels = VXR_ON_GPU(job)
                                           ? &vxr_frame_kernels_cuda
                                           : VXR_SIMD_PICK(job->info->isa, vxr_frame_kernels_cpu);

    bool has_room = false;
    if (VXR_ON_GPU(job) && !frame->marks.hashed)
        VXR_TRY(vxr_block_store_make_headroom(job, &map->store, frame->most_blocks, &has_room));
    VXR_TRY((has_room ? integrate_unseen : integrate_exactly)(job, map, frame, kernels));
    map->frames++;
    return VXR_OK;
}

vxr_status vxr_map_add_depth(vxr_stream *stream, vxr_map *map, const vxr_camera *camera,
                             vxr_image depth, const vxr_pose *pose, const vxr_ray_options *options)
{
    VXR_REQUIRE(pose);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_WRITE);
    vxr_map_frame frame = {.image = vxr_job_depth(&job, camera, depth)};
    return vxr_map_end(&job, map,
                       job.status ? job.status : integrate(&job, map, &frame, pose, options));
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
    return vxr_map_end(&job, map,
                       job.status ? job.status : integrate(&job, map, &frame, pose, options));
}
