/* A map's changes, on the host. */
#include "grid/changes.h"

#include <voxrig/map_edit.h>

#include "layers/occupancy/occupancy.h"
#include "layers/surface/surface.h"
#include "map/map.h"

static vxr_status list_removed(const vxr_grid *grid, const vxr_layer_kind *kind, uint64_t moment,
                               vxr_voxels **places)
{
    size_t count;
    const vxr_removal *removed = vxr_grid_removed_since(grid, moment, &count);
    vxr_voxels *list = NULL;
    VXR_TRY(vxr_voxels_create(&list, count));
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        if (grid->layers[removed[i].layer].kind == kind)
            list->voxels[list->count++] = removed[i].place;
    return vxr_voxels_finish(list, VXR_OK, places);
}

static vxr_status collect(vxr_job *job, vxr_map *map, uint64_t moment, vxr_map_changes *changes)
{
    VXR_TRY(vxr_grid_save(job, &map->grid, moment, &changes->blocks));
    changes->moment = map->grid.revision + 1;
    changes->whole = vxr_grid_lost_track(&map->grid, moment);
    VXR_TRY(list_removed(&map->grid, &vxr_occupancy_layer, moment, &changes->removed));
    return list_removed(&map->grid, &vxr_surface_layer, moment, &changes->removed_surface);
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
    vxr_voxels_destroy(&(*changes)->removed_surface);
    vxr_free(*changes);
    *changes = NULL;
}

static vxr_status apply(vxr_job *job, vxr_map *map, const vxr_map_changes *changes)
{
    VXR_TRY(job->status);
    vxr_grid *grid = &map->grid;
    const vxr_snapshot *blocks = changes->blocks;
    const vxr_map_rule rule = vxr_occupancy_rule(map->occupancy);
    VXR_TRY(vxr_snapshot_check(blocks));
    if (blocks->voxel != grid->voxel)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the changes have voxels of %g m, and the copy of %g m",
                        blocks->voxel, grid->voxel);
    if (memcmp(&blocks->rule, &rule, sizeof rule) != 0)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the changes were made with other probabilities than the copy");

    const vxr_layer *surface = vxr_grid_layer(grid, &vxr_surface_layer);
    const vxr_voxels *removed[VXR_MAX_LAYERS] = {0};
    removed[map->occupancy->index] = changes->removed;
    if (surface)
        removed[surface->index] = changes->removed_surface;
    VXR_TRY(changes->whole ? vxr_grid_forget(job, grid, &(vxr_fade){.kept_outside = 0})
                           : vxr_grid_drop(job, grid, removed));
    VXR_TRY(vxr_grid_load(job, grid, blocks));
    grid->frames = blocks->frames;
    return VXR_OK;
}

vxr_status vxr_map_apply_changes(vxr_stream *stream, vxr_map *copy, const vxr_map_changes *changes)
{
    VXR_REQUIRE(changes);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, copy, VXR_WRITE);
    return vxr_map_end(&job, copy, apply(&job, copy, changes));
}
