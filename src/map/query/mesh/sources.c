#include "map/query/mesh/sources.h"

#include <stdlib.h>

#include "map/query/mesh/kernels.h"

static vxr_status allocate(vxr_mesh_sources *sources, double voxel, size_t count)
{
    *sources = (vxr_mesh_sources){voxel, count,
                                  vxr_alloc(count, sizeof *sources->list, "a mesh's blocks")};
    return sources->list ? VXR_OK : VXR_ERROR_MEMORY;
}

vxr_status vxr_map_sources(vxr_job *job, vxr_map *map, vxr_mesh_sources *sources)
{
    vxr_grid *grid = &map->grid;
    const vxr_layer *layer;
    VXR_TRY(vxr_map_surface_layer(map, &layer));
    VXR_TRY(vxr_grid_settle(job, grid));
    VXR_TRY(allocate(sources, grid->voxel, grid->known.of[VXR_FIRST_PAGE_STOCK + layer->index]));
    if (!sources->count)
        return VXR_OK;
    vxr_source_work work = {vxr_view_of(layer)};
    work.list = vxr_job_scratch(job, sources->count, sizeof *work.list);
    work.count = vxr_job_scratch(job, 1, sizeof *work.count);
    vxr_job_fill(job, work.count, 0, sizeof *work.count);
    vxr_list_source_each(job, &work, vxr_grid_numbers_end(grid));
    VXR_TRY(vxr_job_download(job, work.list, sources->list, sources->count * sizeof *work.list));
    qsort(sources->list, sources->count, sizeof *sources->list, vxr_compare_places);
    return VXR_OK;
}

vxr_status vxr_snapshot_sources(const vxr_snapshot *snapshot, vxr_mesh_sources *sources)
{
    VXR_TRY(vxr_snapshot_check(snapshot));
    size_t count;
    const vxr_surface_block *blocks = vxr_snapshot_surface(snapshot, &count);
    if (!blocks)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the map has no surface layer, and so no mesh");
    VXR_TRY(allocate(sources, snapshot->voxel, count));
    for (size_t i = 0; i < sources->count; i++) {
        const vxr_surface_block *block = &blocks[i];
        sources->list[i] = (vxr_mesh_source){{block->x, block->y, block->z}, &block->voxels};
    }
    return VXR_OK;
}
