/* A map's changes, on the host. */
#include "grid/changes.h"

#include <voxrig/map_edit.h>

#include "map/map.h"

static vxr_status list_removed(const vxr_layer *layer, uint64_t moment, vxr_voxels **places)
{
    size_t count;
    const vxr_removal *removed = vxr_grid_removed_since(layer->grid, moment, &count);
    vxr_voxels *list = NULL;
    VXR_TRY(vxr_voxels_create(&list, count));
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        if (removed[i].layer == layer->index)
            list->voxels[list->count++] = removed[i].place;
    return vxr_voxels_finish(list, VXR_OK, places);
}

static vxr_status collect(vxr_job *job, vxr_map *map, uint64_t moment, vxr_map_changes *changes)
{
    VXR_TRY(vxr_grid_save(job, &map->grid, moment, &changes->blocks));
    changes->moment = map->grid.revision + 1;
    changes->whole = vxr_grid_lost_track(&map->grid, moment);
    return list_removed(map->occupancy, moment, &changes->removed);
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
    const vxr_status status =
        vxr_map_end(&job, map, job.status ? job.status : collect(&job, map, moment, made));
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
