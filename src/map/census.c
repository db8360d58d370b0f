/* Counting and listing a map's voxels where they are. */
#include "map/map.h"
#include "map/marks.h"

enum {
    OCCUPIED,
    KNOWN,
    TOTALS
};

static vxr_status tally(vxr_job *job, vxr_block_store *store, uint64_t totals[TOTALS])
{
    VXR_TRY(vxr_block_store_settle(job, store));
    totals[OCCUPIED] = totals[KNOWN] = 0;
    if (VXR_ON_GPU(job) && store->known_count) {
        uint64_t *sums = vxr_job_scratch(job, TOTALS, sizeof *sums);
        VXR_TRY(vxr_job_fill(job, sums, 0, TOTALS * sizeof *sums));
        vxr_tally_cuda(job, &store->blocks, store->known_count, sums);
        return vxr_job_download(job, sums, totals, TOTALS * sizeof *sums);
    }
    for (uint32_t number = 0; number < store->known_count; number++)
        vxr_tally_block(vxr_block_voxels(&store->blocks, number), &totals[OCCUPIED],
                        &totals[KNOWN]);
    return VXR_OK;
}

static vxr_status measure(vxr_job *job, vxr_map *map, vxr_map_stats *stats)
{
    vxr_block_store *store = &map->store;
    uint64_t totals[TOTALS];
    VXR_TRY(tally(job, store, totals));
    const uint32_t unused = store->blocks.capacity - store->known_count;
    const uint32_t spare = VXR_MIN(unused, store->headroom + VXR_PAGE_BLOCKS);
    const vxr_map_stats result = {
        .voxel = map->voxel,
        .frames = map->frames,
        .blocks = store->known_count,
        .occupied = totals[OCCUPIED],
        .free = totals[KNOWN] - totals[OCCUPIED],
        .memory = store->memory,
        .spare_memory = store->memory / store->blocks.capacity * spare,
        .working_memory = (size_t)map->mark_slots * VXR_SLOT_BYTES,
    };
    return VXR_WRITE_RESULT(stats, &result);
}

vxr_status vxr_map_measure(vxr_stream *stream, vxr_map *map, vxr_map_stats *stats)
{
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_READ);
    return vxr_map_end(&job, map, job.status ? job.status : measure(&job, map, stats));
}

static vxr_status list_occupied(vxr_job *job, vxr_block_store *store, vxr_voxels **list)
{
    uint64_t totals[TOTALS];
    VXR_TRY(tally(job, store, totals));
    const size_t count = totals[OCCUPIED];
    VXR_TRY(vxr_voxels_create(list, count));
    if (VXR_ON_GPU(job) && count) {
        vxr_voxel *voxels = vxr_job_scratch(job, count, sizeof *voxels);
        uint64_t *listed = vxr_job_scratch(job, 1, sizeof *listed);
        VXR_TRY(vxr_job_fill(job, listed, 0, sizeof *listed));
        vxr_list_occupied_cuda(job, &store->blocks, store->known_count, voxels, listed);
        return vxr_job_download(job, voxels, (*list)->voxels, count * sizeof *voxels);
    }
    vxr_voxel *next = (*list)->voxels;
    for (uint32_t number = 0; number < store->known_count && count; number++) {
        const vxr_place place = store->blocks.places[number];
        next = vxr_list_block(vxr_block_voxels(&store->blocks, number), place.x, place.y, place.z,
                              next);
    }
    return VXR_OK;
}

vxr_status vxr_map_occupied(vxr_stream *stream, vxr_map *map, vxr_voxels **occupied)
{
    VXR_REQUIRE_EMPTY(occupied);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_READ);
    vxr_voxels *list = NULL;
    const vxr_status status =
        vxr_map_end(&job, map, job.status ? job.status : list_occupied(&job, &map->store, &list));
    return vxr_voxels_finish(list, status, occupied);
}
