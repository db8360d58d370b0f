/* The memory of a map's marks. */
#include "map/frame.h"
#include "map/map.h"

enum {
    MARKS_TRAILER = 16 /* the two words of a census */
};

static size_t marks_bytes(uint32_t slots)
{
    return (size_t)slots * VXR_SLOT_BYTES + MARKS_TRAILER;
}

vxr_status vxr_map_wipe_marks(vxr_job *job, const vxr_map *map)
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

vxr_status vxr_map_attach_marks(vxr_job *job, vxr_map *map, vxr_map_frame *frames, int count)
{
    uint32_t needed = 0;
    for (int i = 0; i < count; i++)
        needed += frames[i].marks.slots;
    /* A box varies with the pose, so it gets some to spare. */
    const uint32_t roomy = VXR_MIN(VXR_ROUND_UP(needed * 2, 64), VXR_MAX_BOX_SLOTS);
    if (needed > map->mark_slots)
        VXR_TRY(replace_marks(job, map, frames->marks.hashed ? needed : roomy));

    const size_t slots = map->mark_slots;
    uint8_t *misses = (uint8_t *)map->mark_memory;
    uint32_t *hits = (uint32_t *)(misses + slots * VXR_BLOCK_VOXELS);
    uint32_t *keys = hits + slots * VXR_HIT_WORDS;
    size_t first = 0;
    for (int i = 0; i < count; i++) {
        vxr_marks *marks = &frames[i].marks;
        marks->misses = misses + first * VXR_BLOCK_VOXELS;
        marks->hits = hits + first * VXR_HIT_WORDS;
        marks->keys = keys + first;
        marks->overflowed = keys + slots;
        first += marks->slots;
    }
    return VXR_OK;
}
