/* Pages to and from snapshots. They pass through the device a piece at a time, so that no second
 * copy of the map is needed there. */
#include <stdlib.h>

#include "grid/passes.h"

enum {
    PIECE_BYTES = 8 << 20
};

static size_t saved_bytes(const vxr_layer *layer)
{
    return VXR_SAVED_PLACE_BYTES + layer->kind->page_bytes;
}

static size_t piece_length(const vxr_layer *layer, size_t count)
{
    return VXR_MIN(count, PIECE_BYTES / saved_bytes(layer));
}

static vxr_saving_work saving(const vxr_layer *layer)
{
    return (vxr_saving_work){vxr_view_of(layer), .page_words = (int)(layer->kind->page_bytes / 4)};
}

/* Saving */

static vxr_status sort_on_host(vxr_job *job, vxr_numbered_block *blocks, size_t count)
{
    vxr_numbered_block *copy = vxr_alloc(count, sizeof *copy, "a list of blocks");
    if (!copy)
        return VXR_ERROR_MEMORY;
    if (vxr_job_download(job, blocks, copy, count * sizeof *copy) == VXR_OK) {
        qsort(copy, count, sizeof *copy, vxr_compare_places);
        vxr_job_copy(job, copy, blocks, count * sizeof *copy);
    }
    vxr_free(copy);
    return job->status;
}

static vxr_status save_layer(vxr_job *job, const vxr_layer *layer, uint64_t moment,
                             vxr_snapshot *snapshot)
{
    vxr_layer_changes changes;
    uint32_t count = 0;
    VXR_TRY(vxr_layer_changes_since(job, layer, moment, &changes));
    VXR_TRY(vxr_job_download(job, changes.changed_count, &count, sizeof count));
    VXR_TRY(sort_on_host(job, changes.changed, count));
    const size_t size = saved_bytes(layer), piece = piece_length(layer, count);
    vxr_saved_blocks saved = {NULL, count};
    VXR_TRY(layer->kind->make_saved
                ? layer->kind->make_saved(layer, snapshot, &saved)
                : vxr_snapshot_add_layer(snapshot, layer->kind->name, size, count, &saved.data));

    vxr_saving_work work = saving(layer);
    work.saved = vxr_job_scratch(job, piece, size);
    for (size_t first = 0; first < count; first += piece) {
        const size_t length = VXR_MIN(piece, count - first);
        work.blocks = changes.changed + first;
        vxr_save_block_each(job, &work, length);
        vxr_job_copy(job, work.saved, (char *)saved.data + first * size, length * size);
    }
    return vxr_job_wait(job);
}

vxr_status vxr_grid_save(vxr_job *job, const vxr_grid *grid, uint64_t moment,
                         vxr_snapshot **snapshot)
{
    VXR_TRY(vxr_snapshot_create(snapshot, grid->voxel, 0));
    (*snapshot)->frames = grid->frames;
    for (int i = 0; i < grid->tables.layer_count; i++)
        if (grid->layers[i].kind->merge)
            VXR_TRY(save_layer(job, &grid->layers[i], moment, *snapshot));
    return VXR_OK;
}

/* Merging. It first learns what it will add, and takes all the memory for that. */

typedef struct merger {
    vxr_saved_blocks saved[VXR_MAX_LAYERS];
    size_t total;
    vxr_counts needed;
    vxr_numbered_block *blocks; /* first those that the grid lacks, once for each layer */
    size_t lacking;
    uint8_t *has_page;
} merger;

static vxr_status find_saved(const vxr_layer *layer, const vxr_snapshot *snapshot,
                             vxr_saved_blocks *saved)
{
    if (layer->kind->find_saved)
        return layer->kind->find_saved(layer, snapshot, saved);
    const vxr_snapshot_layer *part = vxr_snapshot_find_layer(snapshot, layer->kind->name);
    if (!part || !layer->kind->merge)
        return VXR_OK;
    if (part->block_size != saved_bytes(layer))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the saved %s layer has blocks of %zu bytes, not %zu",
                        part->name, part->block_size, saved_bytes(layer));
    *saved = (vxr_saved_blocks){part->blocks, part->count};
    return VXR_OK;
}

static vxr_status count_lacking(vxr_job *job, const vxr_layer *layer, merger *plan)
{
    const vxr_saved_blocks saved = plan->saved[layer->index];
    vxr_numbered_block *blocks = plan->blocks + plan->lacking;
    for (size_t i = 0; i < saved.count; i++)
        memcpy(&blocks[i].place, (char *)saved.data + i * saved_bytes(layer), sizeof blocks->place);
    vxr_saving_work work = saving(layer);
    work.blocks = vxr_job_scratch(job, saved.count, sizeof *blocks);
    work.has_page = vxr_job_scratch(job, saved.count, 1);
    vxr_job_copy(job, blocks, work.blocks, saved.count * sizeof *blocks);
    vxr_match_block_each(job, &work, saved.count);
    vxr_job_copy(job, work.blocks, blocks, saved.count * sizeof *blocks);
    VXR_TRY(vxr_job_download(job, work.has_page, plan->has_page, saved.count));
    for (size_t i = 0; i < saved.count; i++) {
        plan->needed.of[VXR_FIRST_PAGE_STOCK + layer->index] += !plan->has_page[i];
        if (blocks[i].number == VXR_NO_BLOCK)
            plan->blocks[plan->lacking++] = blocks[i];
    }
    return VXR_OK;
}

static vxr_status plan_merge(vxr_job *job, vxr_grid *grid, const vxr_snapshot *snapshot,
                             merger *plan)
{
    const int layers = grid->tables.layer_count;
    for (int i = 0; i < layers; i++) {
        VXR_TRY(find_saved(&grid->layers[i], snapshot, &plan->saved[i]));
        plan->total += plan->saved[i].count;
    }
    if (!(plan->blocks = vxr_alloc(plan->total, sizeof *plan->blocks, "a list of blocks")) ||
        !(plan->has_page = vxr_alloc(plan->total, 1, "a list of blocks")))
        return VXR_ERROR_MEMORY;
    VXR_TRY(vxr_grid_settle(job, grid));
    plan->needed = grid->known;
    for (int i = 0; i < layers; i++)
        VXR_TRY(count_lacking(job, &grid->layers[i], plan));
    if (layers > 1)
        qsort(plan->blocks, plan->lacking, sizeof *plan->blocks, vxr_compare_places);
    for (size_t i = 0; i < plan->lacking; i++)
        plan->needed.of[VXR_BLOCK_STOCK] +=
            i == 0 || vxr_compare_places(&plan->blocks[i - 1], &plan->blocks[i]) != 0;
    return vxr_grid_reserve(job, grid, &plan->needed);
}

static void bring_in(vxr_job *job, const vxr_layer *layer, vxr_saved_blocks saved,
                     const vxr_saving_work *work, bool as_saved)
{
    const size_t size = saved_bytes(layer), piece = piece_length(layer, saved.count);
    const vxr_merge_work merging = {work->arrivals, work->view.pages.changed_at, work->revision};
    for (size_t first = 0; first < saved.count; first += piece) {
        const size_t length = VXR_MIN(piece, saved.count - first);
        vxr_job_copy(job, (char *)saved.data + first * size, work->saved, length * size);
        vxr_admit_block_each(job, work, length);
        if (as_saved)
            vxr_load_block_each(job, work, length);
        else
            layer->kind->merge(job, layer, &merging, length);
    }
}

static vxr_status merge(vxr_job *job, vxr_grid *grid, const vxr_snapshot *snapshot, bool as_saved)
{
    merger plan = {0};
    const vxr_status status = plan_merge(job, grid, snapshot, &plan);
    vxr_free(plan.blocks);
    vxr_free(plan.has_page);
    VXR_TRY(status);

    const int layers = grid->tables.layer_count;
    vxr_saving_work work[VXR_MAX_LAYERS];
    for (int i = 0; i < layers; i++) {
        const size_t piece = piece_length(&grid->layers[i], plan.saved[i].count);
        work[i] = saving(&grid->layers[i]);
        work[i].saved = vxr_job_scratch(job, piece, saved_bytes(&grid->layers[i]));
        work[i].arrivals = vxr_job_scratch(job, piece, sizeof(vxr_arrival));
        work[i].revision = (uint32_t)(grid->revision + 1);
    }
    VXR_TRY(job->status);
    for (int i = 0; i < layers; i++)
        bring_in(job, &grid->layers[i], plan.saved[i], &work[i], as_saved);
    vxr_grid_changed(grid, 1, &plan.needed);
    grid->frames += snapshot->frames;
    return vxr_job_wait(job);
}

vxr_status vxr_grid_merge(vxr_job *job, vxr_grid *grid, const vxr_snapshot *snapshot)
{
    return merge(job, grid, snapshot, false);
}

vxr_status vxr_grid_load(vxr_job *job, vxr_grid *grid, const vxr_snapshot *snapshot)
{
    return merge(job, grid, snapshot, true);
}
