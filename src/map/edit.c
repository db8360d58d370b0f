/* The calls that forget and merge. */
#include <voxrig/map_edit.h>

#include "map/map.h"

static vxr_status forget(const char *operation, vxr_stream *stream, vxr_map *map,
                         const vxr_box *box, int32_t kept_inside, int32_t kept_outside)
{
    for (int axis = 0; axis < 3; axis++)
        if (!(box->low[axis] <= box->high[axis]))
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "%s: along %c the box goes from %g to %g, but must rise", operation,
                            'x' + axis, box->low[axis], box->high[axis]);
    vxr_job job;
    vxr_map_begin(&job, operation, stream, map, VXR_WRITE);
    if (job.status)
        return vxr_map_end(&job, map, job.status);
    const vxr_fade fade = {vxr_voxels_in(box, map->grid.voxel), kept_inside, kept_outside};
    return vxr_map_end(&job, map, vxr_grid_forget(&job, &map->grid, &fade));
}

vxr_status vxr_map_decay(vxr_stream *stream, vxr_map *map, double seconds, double half_life)
{
    if (!(seconds >= 0 && half_life > 0 && isfinite(half_life)))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s: seconds is %g and half_life %g; the first must be 0 or more, and the "
                        "second above 0",
                        __func__, seconds, half_life);
    const int32_t kept = (int32_t)lround(exp2(-seconds / half_life) * VXR_KEEP_ALL);
    const vxr_box everywhere = {{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}};
    return forget(__func__, stream, map, &everywhere, kept, kept);
}

vxr_status vxr_map_clear_box(vxr_stream *stream, vxr_map *map, const vxr_box *box)
{
    VXR_REQUIRE(box);
    return forget(__func__, stream, map, box, 0, VXR_KEEP_ALL);
}

vxr_status vxr_map_keep_box(vxr_stream *stream, vxr_map *map, const vxr_box *box)
{
    VXR_REQUIRE(box);
    return forget(__func__, stream, map, box, VXR_KEEP_ALL, 0);
}

static vxr_status check_other(const vxr_grid *grid, const vxr_snapshot *other)
{
    VXR_TRY(vxr_snapshot_check(other));
    if (other->voxel != grid->voxel)
        return vxr_fail(VXR_ERROR_ARGUMENT, "voxels of %g m cannot be merged into a map of %g m",
                        other->voxel, grid->voxel);
    return VXR_OK;
}

static vxr_status merge(vxr_job *job, vxr_grid *grid, const vxr_snapshot *other)
{
    VXR_TRY(check_other(grid, other));
    return vxr_grid_merge(job, grid, other);
}

vxr_status vxr_map_merge(vxr_stream *stream, vxr_map *map, const vxr_snapshot *other)
{
    VXR_REQUIRE(other);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_WRITE);
    return vxr_map_end(&job, map, job.status ? job.status : merge(&job, &map->grid, other));
}

static vxr_status empty(vxr_job *job, vxr_grid *grid)
{
    VXR_TRY(vxr_grid_forget(job, grid, &(vxr_fade){.kept_inside = 0, .kept_outside = 0}));
    grid->frames = 0;
    return VXR_OK;
}

static vxr_status reset(vxr_job *job, vxr_grid *grid, const vxr_snapshot *other)
{
    if (other)
        VXR_TRY(check_other(grid, other));
    VXR_TRY(empty(job, grid));
    return other ? vxr_grid_merge(job, grid, other) : VXR_OK;
}

vxr_status vxr_map_reset(vxr_stream *stream, vxr_map *map, const vxr_snapshot *other)
{
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_WRITE);
    return vxr_map_end(&job, map, job.status ? job.status : reset(&job, &map->grid, other));
}

static vxr_status replace(vxr_job *job, vxr_grid *grid, const vxr_snapshot *contents)
{
    VXR_TRY(job->status);
    VXR_TRY(empty(job, grid));
    return vxr_grid_load(job, grid, contents);
}

vxr_status vxr_map_take_over(vxr_stream *stream, vxr_map *map, vxr_map *other)
{
    vxr_snapshot *contents = NULL;
    VXR_TRY(vxr_map_snapshot(stream, other, &contents));
    vxr_job job;
    vxr_map_begin(&job, "replacing the map", stream, map, VXR_WRITE);
    const vxr_status status = vxr_map_end(&job, map, replace(&job, &map->grid, contents));
    vxr_snapshot_destroy(&contents);
    return status;
}
