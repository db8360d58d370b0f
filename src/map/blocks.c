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
    for (int i = 0; map && i < map->grid.tables.layer_count; i++) {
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

/* Leaves vxr_numbered_blocks in list->places, in no order. */
static vxr_status fetch_list(vxr_job *job, const vxr_map *map, const char *name,
                             vxr_block_list *list)
{
    VXR_TRY(job->status);
    *list = (vxr_block_list){map->grid.voxel, vxr_occupancy_rule(map->occupancy), map->grid.frames};
    const vxr_layer *layer = find_layer(map, name);
    if (!layer)
        return VXR_OK;
    vxr_layer_changes all;
    uint32_t count = 0;
    VXR_TRY(vxr_layer_changes_since(job, layer, 0, &all));
    VXR_TRY(vxr_job_download(job, all.changed_count, &count, sizeof count));
    if (!(list->places = vxr_alloc(count, sizeof *all.changed, "a list of blocks")))
        return VXR_ERROR_MEMORY;
    list->count = count;
    list->block_size = block_size_of(layer);
    return vxr_job_download(job, all.changed, list->places, count * sizeof *all.changed);
}

vxr_status vxr_map_list_blocks(vxr_stream *stream, vxr_map *map, const char *layer,
                               vxr_block_list **list)
{
    VXR_REQUIRE_EMPTY(list);
    vxr_block_list *made = vxr_alloc(1, sizeof *made, "a list of blocks");
    if (!made)
        return VXR_ERROR_MEMORY;
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_READ);
    const vxr_status status = vxr_map_end(&job, map, fetch_list(&job, map, layer, made));
    if (status) {
        vxr_block_list_destroy(&made);
        return status;
    }
    /* Outside the lock, so that frames keep coming. */
    for (size_t i = 0; i < made->count; i++)
        memmove(&made->places[i], (vxr_numbered_block *)made->places + i, sizeof *made->places);
    vxr_voxel *places = vxr_realloc(made->places, made->count, sizeof *places, "a list of blocks");
    if (!places) {
        vxr_block_list_destroy(&made);
        return VXR_ERROR_MEMORY;
    }
    made->places = places;
    qsort(places, made->count, sizeof *places, vxr_compare_places);
    *list = made;
    return VXR_OK;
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
