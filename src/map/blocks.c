#include <voxrig/map_blocks.h>

#include <stdlib.h>

#include "grid/passes.h"
#include "layers/occupancy/occupancy.h"
#include "map/map.h"

/* NULL if the map has none that is saved under this name. */
static const vxr_layer *find_layer(const vxr_map *map, const char *name)
{
    for (int i = 0; name && i < map->grid.tables.layer_count; i++) {
        const vxr_layer *layer = &map->grid.layers[i];
        if (layer->kind->merge && strcmp(layer->kind->name, name) == 0)
            return layer;
    }
    return name ? NULL : map->occupancy;
}

const char *vxr_map_layer_name(const vxr_map *map, size_t index)
{
    if (!VXR_MAY_USE(map))
        return NULL;
    for (int i = 0; i < map->grid.tables.layer_count; i++) {
        const vxr_layer *layer = &map->grid.layers[i];
        if (layer != map->occupancy && layer->kind->merge && index-- == 0)
            return layer->kind->name;
    }
    return NULL;
}

static size_t block_size_of(const vxr_layer *layer)
{
    return VXR_SAVED_PLACE_BYTES + layer->kind->page_bytes;
}

/* Leaves vxr_numbered_blocks in list->places, in no order, and some perhaps twice. */
static vxr_status fetch_list(vxr_job *job, const vxr_map *map, const char *name, uint64_t moment,
                             vxr_block_list *list)
{
    VXR_TRY(job->status);
    const vxr_grid *grid = &map->grid;
    const vxr_layer *layer = find_layer(map, name);
    *list = (vxr_block_list){grid->voxel,
                             vxr_occupancy_rule(map->occupancy),
                             grid->frames,
                             .block_size = layer ? block_size_of(layer) : 0,
                             .moment = grid->revision + 1,
                             .whole = vxr_grid_lost_track(grid, moment)};
    if (!layer || moment == list->moment)
        return VXR_OK;
    vxr_layer_changes changes;
    uint32_t count = 0;
    VXR_TRY(vxr_layer_changes_since(job, layer, moment, &changes));
    VXR_TRY(vxr_job_download(job, changes.changed_count, &count, sizeof count));
    size_t removed_count;
    const vxr_removal *removed = vxr_grid_removed_since(grid, moment, &removed_count);
    vxr_numbered_block *blocks =
        vxr_alloc(count + removed_count, sizeof *blocks, "a list of blocks");
    if (!blocks)
        return VXR_ERROR_MEMORY;
    list->places = &blocks->place;
    list->count = count;
    for (size_t i = 0; i < removed_count; i++)
        if (removed[i].layer == layer->index)
            blocks[list->count++].place = removed[i].place;
    return vxr_job_download(job, changes.changed, blocks, count * sizeof *blocks);
}

/* Outside the lock, so that frames keep coming. */
static vxr_status tidy_list(vxr_block_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        memmove(&list->places[i], (vxr_numbered_block *)list->places + i, sizeof *list->places);
    vxr_voxel *places = vxr_realloc(list->places, list->count, sizeof *places, "a list of blocks");
    if (!places)
        return VXR_ERROR_MEMORY;
    qsort(places, list->count, sizeof *places, vxr_compare_places);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (kept == 0 || vxr_compare_places(&places[kept - 1], &places[i]))
            places[kept++] = places[i];
    list->places = places;
    list->count = kept;
    return VXR_OK;
}

static vxr_status make_list(const char *operation, vxr_stream *stream, vxr_map *map,
                            const char *layer, uint64_t moment, vxr_block_list **list)
{
    if (!(*list = vxr_alloc(1, sizeof **list, "a list of blocks")))
        return VXR_ERROR_MEMORY;
    vxr_job job;
    vxr_map_begin(&job, operation, stream, map, VXR_READ);
    vxr_status status = vxr_map_end(&job, map, fetch_list(&job, map, layer, moment, *list));
    if (!status)
        status = tidy_list(*list);
    if (status)
        vxr_block_list_destroy(list);
    return status;
}

vxr_status vxr_map_list_blocks(vxr_stream *stream, vxr_map *map, const char *layer,
                               vxr_block_list **list)
{
    VXR_REQUIRE_EMPTY(list);
    return make_list(__func__, stream, map, layer, 0, list);
}

vxr_status vxr_map_list_changes(vxr_stream *stream, vxr_map *map, const char *layer,
                                uint64_t moment, vxr_block_list **list)
{
    VXR_REQUIRE_EMPTY(list);
    return make_list(__func__, stream, map, layer, moment, list);
}

void vxr_block_list_destroy(vxr_block_list **list)
{
    if (list && *list) {
        vxr_free((*list)->places);
        vxr_free(*list);
        *list = NULL;
    }
}

static void blank(const vxr_map *map, const vxr_layer *layer, char *block)
{
    if (layer != map->occupancy)
        memset(block + VXR_SAVED_PLACE_BYTES, 0, layer->kind->page_bytes);
    else
        for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
            ((vxr_block *)block)->log_odds[cell] = VXR_UNKNOWN;
}

/* `wanted` has room for each block's place, and after those for whether it exists. */
static vxr_status fetch_blocks(vxr_job *job, const vxr_map *map, const char *name, char *blocks,
                               size_t count, vxr_numbered_block *wanted)
{
    VXR_TRY(job->status);
    const vxr_layer *layer = find_layer(map, name);
    if (!layer)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the map has no layer \"%s\"", name);
    const size_t size = block_size_of(layer);
    uint8_t *exists = (uint8_t *)(wanted + count);
    for (size_t i = 0; i < count; i++)
        memcpy(&wanted[i].place, blocks + i * size, sizeof wanted->place);

    vxr_saving_work work = {vxr_view_of(layer), .page_words = (int)(layer->kind->page_bytes / 4)};
    work.blocks = vxr_job_scratch(job, count, sizeof *wanted);
    work.has_page = vxr_job_scratch(job, count, 1);
    work.saved = vxr_job_scratch(job, count, size);
    vxr_job_copy(job, wanted, work.blocks, count * sizeof *wanted);
    vxr_match_block_each(job, &work, count);
    vxr_save_block_each(job, &work, count);
    vxr_job_copy(job, work.has_page, exists, count);
    VXR_TRY(vxr_job_download(job, work.saved, blocks, count * size));
    for (size_t i = 0; i < count; i++)
        if (!exists[i])
            blank(map, layer, blocks + i * size);
    return VXR_OK;
}

vxr_status vxr_map_read_blocks(vxr_stream *stream, vxr_map *map, const char *layer, void *blocks,
                               size_t count)
{
    if (count)
        VXR_REQUIRE(blocks);
    vxr_numbered_block *wanted = vxr_alloc(count, sizeof *wanted + 1, "a list of blocks");
    if (!wanted)
        return VXR_ERROR_MEMORY;
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_READ);
    const vxr_status status = fetch_blocks(&job, map, layer, blocks, count, wanted);
    vxr_free(wanted);
    return vxr_map_end(&job, map, status);
}
