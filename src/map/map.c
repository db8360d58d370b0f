/* A map's life: making it, entering it, and moving it to and from the host. */
#include "map/map.h"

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
    pthread_mutex_lock(&map->lock);
    vxr_job_buffer(job, "the map", map->store.token, access);
}

vxr_status vxr_map_end(vxr_job *job, vxr_map *map, vxr_status status)
{
    status = vxr_job_end(job, status);
    if (map)
        pthread_mutex_unlock(&map->lock);
    return status;
}

/* Each block's voxels as a row, so that one copy takes a run of pages to or from a snapshot. */
static vxr_status copy_voxels(vxr_job *job, const vxr_block_store *store, vxr_block *host,
                              size_t count, bool upload)
{
    for (size_t i = 0; i < store->run_count && store->runs[i].first < count; i++) {
        const vxr_page_run *run = &store->runs[i];
        const int rows = (int)VXR_MIN(run->count, count - run->first);
        const vxr_pixels there = {run->voxels, sizeof host->log_odds, VXR_BLOCK_VOXELS, rows,
                                  VXR_S16};
        const vxr_pixels here = {host[run->first].log_odds, sizeof *host, VXR_BLOCK_VOXELS, rows,
                                 VXR_S16};
        VXR_TRY(vxr_job_copy_pixels(job, upload ? &here : &there, upload ? &there : &here));
    }
    return VXR_OK;
}

static vxr_status load(vxr_job *job, vxr_map *map, const vxr_snapshot *snapshot)
{
    vxr_block_store *store = &map->store;
    VXR_TRY(vxr_block_store_reserve(job, store, snapshot ? VXR_MAX(snapshot->count, 1) : 1));
    if (VXR_ON_GPU(job))
        vxr_frame_kernels_load_cuda();
    if (!snapshot)
        return VXR_OK;

    const uint32_t count = (uint32_t)snapshot->count;
    vxr_place *places = vxr_alloc(count, sizeof *places, "a map's index");
    if (!places)
        return VXR_ERROR_MEMORY;
    vxr_block_store_changed(store, count);
    for (uint32_t i = 0; i < count; i++) {
        const vxr_block *block = &snapshot->blocks[i];
        places[i] = (vxr_place){block->x, block->y, block->z, (uint32_t)store->revision};
    }
    vxr_job_copy(job, places, store->blocks.places, count * sizeof *places);
    vxr_free(places);
    vxr_job_copy(job, &count, store->blocks.count, sizeof count);
    VXR_TRY(copy_voxels(job, store, snapshot->blocks, count, true));
    VXR_TRY(vxr_block_store_reindex(job, &store->blocks));
    map->frames = snapshot->frames;
    return vxr_job_wait(job);
}

static vxr_status read_settings(vxr_map *map, const vxr_map_options *options,
                                const vxr_snapshot *snapshot)
{
    const double probabilities[4] = {options->hit, options->miss, options->lowest,
                                     options->highest};
    map->voxel = options->voxel == 0 ? 0.05 : options->voxel;
    VXR_TRY(vxr_check_voxel_size(map->voxel));
    VXR_TRY(vxr_rule_from_probabilities(probabilities, &map->rule));
    if (!snapshot)
        return VXR_OK;

    VXR_TRY(vxr_snapshot_check(snapshot));
    if (options->voxel != 0 && options->voxel != snapshot->voxel)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the saved map has voxels of %g m, so it cannot go on with %g m; leave the "
                        "voxel size out",
                        snapshot->voxel, options->voxel);
    const vxr_map_rule asked = map->rule, saved = snapshot->rule;
    if ((options->hit != 0 && asked.hit != saved.hit) ||
        (options->miss != 0 && asked.miss != saved.miss) ||
        (options->lowest != 0 && asked.lowest != saved.lowest) ||
        (options->highest != 0 && asked.highest != saved.highest))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the saved map was made with other probabilities; leave "
                        "them out to go on with its own");
    map->voxel = snapshot->voxel;
    map->rule = saved;
    return VXR_OK;
}

static vxr_status start(vxr_map *map, const char *operation, const vxr_snapshot *snapshot,
                        const vxr_map_options *given)
{
    vxr_map_options options;
    VXR_TRY(VXR_READ_OPTIONS(&options, given));
    VXR_TRY(read_settings(map, &options, snapshot));
    VXR_TRY(vxr_block_store_init(&map->store, map->device, options.max_memory));
    vxr_job job;
    vxr_map_begin(&job, operation, vxr_device_stream(map->device), map, VXR_WRITE);
    return vxr_map_end(&job, map, job.status ? job.status : load(&job, map, snapshot));
}

static vxr_status create(const char *operation, vxr_map **out, vxr_device *device,
                         const vxr_snapshot *snapshot, const vxr_map_options *options)
{
    vxr_map *map = vxr_alloc(1, sizeof *map, "a map");
    if (!map)
        return VXR_ERROR_MEMORY;
    pthread_mutex_init(&map->lock, NULL);
    map->device = device;
    const vxr_status status = vxr_blame(operation, start(map, operation, snapshot, options));
    if (status)
        vxr_map_destroy(&map);
    *out = map;
    return status;
}

vxr_status vxr_map_create(vxr_map **map, vxr_device *device, const vxr_map_options *options)
{
    VXR_REQUIRE_EMPTY(map);
    return create(__func__, map, device, NULL, options);
}

vxr_status vxr_map_restore(vxr_map **map, vxr_device *device, const vxr_snapshot *snapshot,
                           const vxr_map_options *options)
{
    VXR_REQUIRE_EMPTY(map);
    VXR_REQUIRE(snapshot);
    return create(__func__, map, device, snapshot, options);
}

void vxr_map_destroy(vxr_map **map)
{
    if (!map || !*map)
        return;
    vxr_block_store_finish(&(*map)->store);
    vxr_buffer_release(&(*map)->marks);
    vxr_free((*map)->removals.list);
    pthread_mutex_destroy(&(*map)->lock);
    vxr_free(*map);
    *map = NULL;
}

static vxr_status save(vxr_job *job, vxr_map *map, vxr_snapshot **snapshot)
{
    vxr_block_store *store = &map->store;
    VXR_TRY(vxr_block_store_settle(job, store));
    const size_t count = store->known_count;
    VXR_TRY(vxr_snapshot_create(snapshot, map->voxel, count));
    (*snapshot)->rule = map->rule;
    (*snapshot)->frames = map->frames;
    if (!count)
        return VXR_OK;
    vxr_block *blocks = (*snapshot)->blocks;
    VXR_TRY(copy_voxels(job, store, blocks, count, false));
    const vxr_pixels places = {store->blocks.places, sizeof(vxr_place), 3, (int)count, VXR_S32};
    vxr_job_copy_pixels(job, &places,
                        &(vxr_pixels){blocks, sizeof *blocks, 3, (int)count, VXR_S32});
    return vxr_job_wait(job);
}

vxr_status vxr_map_snapshot(vxr_stream *stream, vxr_map *map, vxr_snapshot **snapshot)
{
    VXR_REQUIRE_EMPTY(snapshot);
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_READ);
    vxr_status status = vxr_map_end(&job, map, job.status ? job.status : save(&job, map, snapshot));
    if (!status)
        status = vxr_snapshot_tidy(*snapshot); /* outside the lock, so that frames keep coming */
    if (status)
        vxr_snapshot_destroy(snapshot);
    return status;
}
