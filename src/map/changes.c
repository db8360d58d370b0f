/* What has changed since a moment. A moment is a revision plus 1, so that 0 comes before them all.
 */
#include <inttypes.h>

#include <voxrig/map_edit.h>

#include "map/map.h"
#include "map/passes.h"

enum {
    MOST_REMOVALS = 1 << 16
};

vxr_status vxr_removals_reserve(vxr_removals *removals, size_t more)
{
    return vxr_reserve(&removals->list, &removals->capacity,
                       VXR_MIN(removals->count + more, MOST_REMOVALS), sizeof *removals->list,
                       "a list of removed blocks");
}

void vxr_removals_add(vxr_removals *removals, vxr_place place, uint64_t revision)
{
    if (removals->count == MOST_REMOVALS) {
        removals->count /= 2;
        removals->lost_until = removals->list[removals->count - 1].revision;
        memmove(removals->list, removals->list + removals->count,
                removals->count * sizeof *removals->list);
    }
    removals->list[removals->count++] = (vxr_removal){{place.x, place.y, place.z}, revision};
}

static vxr_status list_removed(const vxr_removals *removals, uint64_t since, vxr_voxels **removed)
{
    size_t first = removals->count;
    while (first && removals->list[first - 1].revision > since)
        first--;
    vxr_voxels *list = NULL;
    VXR_TRY(vxr_voxels_create(&list, removals->count - first));
    for (size_t i = 0; i < list->count; i++)
        list->voxels[i] = removals->list[first + i].place;
    return vxr_voxels_finish(list, VXR_OK, removed);
}

/* `places` has room for a number after each place. */
static vxr_status gather(vxr_job *job, vxr_map *map, uint64_t age, vxr_place *places,
                         vxr_map_changes *changes)
{
    const vxr_block_store *store = &map->store;
    VXR_TRY(
        vxr_job_download(job, store->blocks.places, places, store->known_count * sizeof *places));
    uint32_t *numbers = (uint32_t *)(places + store->known_count);
    size_t count = 0;
    for (uint32_t i = 0; i < store->known_count; i++)
        if (changes->whole || (uint32_t)store->revision - places[i].revision < age)
            numbers[count++] = i;

    VXR_TRY(vxr_snapshot_create(&changes->blocks, map->voxel, count));
    changes->blocks->rule = map->rule;
    changes->blocks->frames = map->frames;
    vxr_move_work work = {store->blocks};
    work.numbers = vxr_job_scratch(job, count, sizeof *numbers);
    work.outside = vxr_job_scratch(job, count, sizeof(vxr_block));
    vxr_job_copy(job, numbers, work.numbers, count * sizeof *numbers);
    vxr_gather_block_each(job, &work, count);
    return vxr_job_download(job, work.outside, changes->blocks->blocks, count * sizeof(vxr_block));
}

static vxr_status collect(vxr_job *job, vxr_map *map, uint64_t moment, vxr_map_changes *changes)
{
    vxr_block_store *store = &map->store;
    changes->moment = store->revision + 1;
    if (moment > changes->moment)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "moment %" PRIu64 " has not come yet; is it another map's?", moment);
    const uint64_t age = changes->moment - moment;
    changes->whole = moment <= map->removals.lost_until || age > UINT32_MAX;
    VXR_TRY(
        list_removed(&map->removals, changes->whole ? UINT64_MAX : moment - 1, &changes->removed));
    VXR_TRY(vxr_block_store_settle(job, store));
    vxr_place *places =
        vxr_alloc(store->known_count, sizeof *places + sizeof(uint32_t), "a map's index");
    const vxr_status status = places ? gather(job, map, age, places, changes) : VXR_ERROR_MEMORY;
    vxr_free(places);
    return status;
}

vxr_status vxr_map_changes_since(vxr_stream *stream, vxr_map *map, uint64_t moment,
                                 vxr_map_changes **changes)
{
    VXR_REQUIRE_EMPTY(changes);
    vxr_map_changes *made = vxr_alloc(1, sizeof *made, "a map's changes");
    if (!made)
        return VXR_ERROR_MEMORY;
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_READ);
    vxr_status status =
        vxr_map_end(&job, map, job.status ? job.status : collect(&job, map, moment, made));
    if (!status)
        status = vxr_snapshot_tidy(made->blocks);
    if (status)
        vxr_map_changes_destroy(&made);
    *changes = made;
    return status;
}

void vxr_map_changes_destroy(vxr_map_changes **changes)
{
    if (!changes || !*changes)
        return;
    vxr_snapshot_destroy(&(*changes)->blocks);
    vxr_voxels_destroy(&(*changes)->removed);
    vxr_free(*changes);
    *changes = NULL;
}
