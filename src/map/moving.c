/* The calls on a map's moving layer. */
#include "layers/moving/moving.h"

#include "map/map.h"

bool vxr_map_has_moving(const vxr_map *map)
{
    return VXR_MAY_USE(map) && vxr_grid_layer(&map->grid, &vxr_moving_layer);
}

/* NULL, with job->status set, if there is none. */
static const vxr_layer *begin(vxr_job *job, const char *operation, vxr_stream *stream, vxr_map *map)
{
    vxr_map_begin(job, operation, stream, map, VXR_READ);
    if (!job->status && !vxr_map_has_moving(map))
        job->status = vxr_fail(VXR_ERROR_ARGUMENT,
                               "the map has no moving layer; make it with the moving option on");
    return job->status ? NULL : vxr_grid_layer(&map->grid, &vxr_moving_layer);
}

vxr_status vxr_map_moving_groups(vxr_stream *stream, vxr_map *map, vxr_moving_groups **groups)
{
    VXR_REQUIRE_EMPTY(groups);
    vxr_job job;
    const vxr_layer *layer = begin(&job, __func__, stream, map);
    vxr_moving_history history = {0};
    vxr_status status =
        vxr_map_end(&job, map, layer ? vxr_moving_read_history(&job, layer, &history) : job.status);
    if (!status)
        status = vxr_blame(__func__, vxr_group_history(&history, groups));
    vxr_free(history.voxels);
    return status;
}

vxr_status vxr_map_moving_voxels(vxr_stream *stream, vxr_map *map, vxr_voxels **voxels)
{
    VXR_REQUIRE_EMPTY(voxels);
    vxr_job job;
    const vxr_layer *layer = begin(&job, __func__, stream, map);
    vxr_voxels *list = NULL;
    const vxr_status status =
        vxr_map_end(&job, map, layer ? vxr_moving_list(&job, layer, &list) : job.status);
    return vxr_voxels_finish(list, status, voxels);
}
