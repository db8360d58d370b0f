/* A map's life: making it, entering it, measuring it, and moving it to and from the host. */
#include "map/map.h"

#include "layers/occupancy/occupancy.h"
#include "layers/surface/surface.h"

void vxr_map_begin(vxr_job *job, const char *operation, vxr_stream *stream, vxr_map *map,
                   vxr_access access)
{
    vxr_job_begin(job, operation, stream);
    if (!map) {
        if (!job->status)
            job->status = vxr_fail(VXR_ERROR_HANDLE, "the map is NULL: it was never made, or has "
                                                     "been destroyed");
        return;
    }
    if (vxr_destroyed_at(&map->grave)) {
        if (!job->status)
            job->status = vxr_alive(&map->grave);
        return;
    }
    pthread_mutex_lock(&map->lock);
    vxr_job_buffer(job, "the map", map->grid.token, access);
}

vxr_status vxr_map_end(vxr_job *job, vxr_map *map, vxr_status status)
{
    status = vxr_job_end(job, status);
    if (map && !vxr_destroyed_at(&map->grave))
        pthread_mutex_unlock(&map->lock);
    return status;
}

static vxr_status choose_voxel(const vxr_map_options *options, const vxr_snapshot *saved,
                               double *voxel)
{
    *voxel = options->voxel == 0 ? 0.05 : options->voxel;
    VXR_TRY(vxr_check_voxel_size(*voxel));
    if (!saved)
        return VXR_OK;
    VXR_TRY(vxr_snapshot_check(saved));
    if (options->voxel != 0 && options->voxel != saved->voxel)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the saved map has voxels of %g m, so it cannot go on with %g m; leave the "
                        "voxel size out",
                        saved->voxel, options->voxel);
    *voxel = saved->voxel;
    return VXR_OK;
}

static vxr_status start_layers(vxr_job *job, vxr_map *map, const vxr_layer_kind *const *kinds,
                               const vxr_snapshot *saved, const vxr_map_options *options)
{
    VXR_TRY(job->status);
    for (const vxr_layer_kind *kind; (kind = *kinds); kinds++) {
        if (kind->wanted && !kind->wanted(options, saved))
            continue;
        vxr_layer *layer;
        VXR_TRY(vxr_grid_add_layer(&map->grid, kind, &layer));
        if (kind->start)
            VXR_TRY(kind->start(job, layer, options, saved));
    }
    map->occupancy = vxr_grid_layer(&map->grid, &vxr_occupancy_layer);
    VXR_TRY(vxr_grid_start(job, &map->grid));
    return saved ? vxr_grid_load(job, &map->grid, saved) : VXR_OK;
}

static vxr_status start(vxr_map *map, const char *operation, const vxr_layer_kind *const *kinds,
                        const vxr_snapshot *saved, const vxr_map_options *given)
{
    vxr_map_options options;
    double voxel;
    VXR_TRY(VXR_READ_OPTIONS(&options, given));
    map->options = options;
    VXR_TRY(choose_voxel(&options, saved, &voxel));
    VXR_TRY(vxr_grid_init(&map->grid, map->device, voxel, options.max_memory));
    vxr_job job;
    vxr_map_begin(&job, operation, vxr_device_stream(map->device), map, VXR_WRITE);
    return vxr_map_end(&job, map, start_layers(&job, map, kinds, saved, &options));
}

vxr_status vxr_map_make(const char *operation, vxr_map **map, vxr_device *device,
                        const vxr_layer_kind *const *kinds, const vxr_snapshot *saved,
                        const vxr_map_options *options)
{
    vxr_map *made = vxr_alloc(1, sizeof *made, "a map");
    if (!made)
        return VXR_ERROR_MEMORY;
    pthread_mutex_init(&made->lock, NULL);
    made->grave = vxr_grave_make("map", device);
    made->device = device;
    const vxr_status status = vxr_blame(operation, start(made, operation, kinds, saved, options));
    if (status)
        vxr_map_destroy(&made);
    *map = made;
    return status;
}

vxr_status vxr_map_create(vxr_map **map, vxr_device *device, const vxr_map_options *options)
{
    VXR_REQUIRE_EMPTY(map);
    return vxr_map_make(__func__, map, device, vxr_map_layers, NULL, options);
}

vxr_status vxr_map_restore(vxr_map **map, vxr_device *device, const vxr_snapshot *snapshot,
                           const vxr_map_options *options)
{
    VXR_REQUIRE_EMPTY(map);
    VXR_REQUIRE(snapshot);
    return vxr_map_make(__func__, map, device, vxr_map_layers, snapshot, options);
}

void vxr_map_destroy_at(const char *site, vxr_map **map)
{
    if (!map || !*map)
        return;
    if (!vxr_report_refusal("vxr_map_destroy", vxr_alive(&(*map)->grave))) {
        vxr_grid_finish(&(*map)->grid);
        pthread_mutex_destroy(&(*map)->lock);
        vxr_bury(&(*map)->grave, site);
    }
    *map = NULL;
}

void(vxr_map_destroy)(vxr_map **map)
{
    vxr_map_destroy_at(NULL, map);
}

vxr_status vxr_map_snapshot(vxr_stream *stream, vxr_map *map, vxr_snapshot **snapshot)
{
    VXR_REQUIRE_EMPTY(snapshot);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_READ);
    vxr_status status = vxr_map_end(
        &job, map, job.status ? job.status : vxr_grid_save(&job, &map->grid, 0, snapshot));
    if (!status) /* a block that has held only speckle or moving things is wholly unknown */
        status = vxr_snapshot_tidy(*snapshot);
    if (status)
        vxr_snapshot_destroy(snapshot);
    return status;
}

static vxr_status measure(vxr_job *job, vxr_map *map, vxr_map_stats *stats)
{
    const vxr_grid *grid = &map->grid;
    vxr_voxel_counts voxels;
    VXR_TRY(vxr_occupancy_count(job, map->occupancy, &voxels));
    const vxr_layer *surface = vxr_grid_layer(grid, &vxr_surface_layer);
    const vxr_map_stats result = {
        .voxel = grid->voxel,
        .frames = grid->frames,
        .blocks = grid->known.of[VXR_FIRST_PAGE_STOCK + map->occupancy->index],
        .occupied = voxels.occupied,
        .free = voxels.known - voxels.occupied,
        .memory = grid->memory,
        .spare_memory = vxr_grid_spare_memory(grid),
        .working_memory = vxr_grid_working_memory(grid),
        .surface_blocks = surface ? grid->known.of[VXR_FIRST_PAGE_STOCK + surface->index] : 0,
    };
    return VXR_WRITE_RESULT(stats, &result);
}

vxr_status vxr_map_measure(vxr_stream *stream, vxr_map *map, vxr_map_stats *stats)
{
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_READ);
    return vxr_map_end(&job, map, job.status ? job.status : measure(&job, map, stats));
}

vxr_status vxr_map_occupied(vxr_stream *stream, vxr_map *map, vxr_voxels **occupied)
{
    VXR_REQUIRE_EMPTY(occupied);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_READ);
    vxr_voxels *list = NULL;
    const vxr_status status = vxr_map_end(
        &job, map, job.status ? job.status : vxr_occupancy_list(&job, map->occupancy, &list));
    return vxr_voxels_finish(list, status, occupied);
}
