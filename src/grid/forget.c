/* Forgetting, in every layer. All the memory is taken first, so that a failure changes nothing. */
#include "grid/passes.h"

enum {
    MOST_REMOVALS = 1 << 16
};

/* Makes room at the end of the list, by losing at least its older half if it is full. */
static void make_way(vxr_removals *removals, size_t more)
{
    if (removals->count + more <= MOST_REMOVALS)
        return;
    const size_t lost = VXR_MAX(removals->count / 2, removals->count + more - MOST_REMOVALS);
    removals->lost_until = removals->list[lost - 1].revision;
    removals->count -= lost;
    memmove(removals->list, removals->list + lost, removals->count * sizeof *removals->list);
}

static vxr_status note_removals(vxr_job *job, vxr_removals *removals, const vxr_forget_work *work,
                                uint32_t count)
{
    if (count > work->room) {
        removals->count = 0;
        removals->lost_until = work->revision;
        return VXR_OK;
    }
    make_way(removals, count);
    VXR_TRY(vxr_job_download(job, work->removals, removals->list + removals->count,
                             count * sizeof *removals->list));
    removals->count += count;
    return VXR_OK;
}

static vxr_status begin(vxr_job *job, vxr_grid *grid, vxr_forget_work *work)
{
    VXR_TRY(vxr_grid_settle(job, grid));
    vxr_grid_tables *tables = &grid->tables;
    vxr_removals *removals = &grid->removals;
    size_t pages = 0;
    for (int stock = VXR_FIRST_PAGE_STOCK; stock < vxr_stock_count(grid); stock++)
        pages += grid->known.of[stock];
    VXR_TRY(vxr_reserve(&removals->list, &removals->capacity,
                        VXR_MIN(removals->count + pages, MOST_REMOVALS), sizeof *removals->list,
                        "a list of removed blocks"));
    work->revision = grid->revision + 1;
    work->room = (uint32_t)VXR_MIN(pages, MOST_REMOVALS);
    work->removals = vxr_job_scratch(job, work->room, sizeof *work->removals);
    work->removal_count = vxr_job_scratch(job, 1, sizeof *work->removal_count);
    VXR_TRY(vxr_job_fill(job, work->removal_count, 0, sizeof *work->removal_count));

    for (int stock = 0; stock < vxr_stock_count(grid); stock++)
        tables->peak.of[stock] = VXR_MAX(tables->peak.of[stock], grid->known.of[stock]);
    tables->blocks.peak = tables->peak.of[VXR_BLOCK_STOCK];
    return VXR_OK;
}

static vxr_status end(vxr_job *job, vxr_grid *grid, const vxr_forget_work *work)
{
    const vxr_grid_tables *tables = &grid->tables;
    uint32_t removed = 0;
    VXR_TRY(vxr_job_download(job, work->removal_count, &removed, sizeof removed));
    vxr_counts left = grid->known;
    if (removed) {
        vxr_job_fill(job, tables->blocks.index, 0,
                     ((size_t)tables->blocks.index_mask + 1) * sizeof *tables->blocks.index);
        vxr_reindex_each(job, tables, tables->blocks.peak);
        VXR_TRY(vxr_job_download(job, &tables->ledger->counts, &left, sizeof left));
        VXR_TRY(note_removals(job, &grid->removals, work, removed));
    }
    vxr_grid_changed(grid, 1, &left);
    return VXR_OK;
}

vxr_status vxr_grid_forget(vxr_job *job, vxr_grid *grid, const vxr_fade *fade)
{
    vxr_forget_work work = {.fade = *fade};
    VXR_TRY(begin(job, grid, &work));
    for (work.layer = 0; work.layer < grid->tables.layer_count; work.layer++) {
        const vxr_layer *layer = &grid->layers[work.layer];
        work.view = vxr_view_of(layer);
        layer->kind->forget(job, layer, &work, grid->tables.blocks.peak);
    }
    return end(job, grid, &work);
}

vxr_status vxr_grid_drop(vxr_job *job, vxr_grid *grid,
                         const vxr_voxels *const places[VXR_MAX_LAYERS])
{
    size_t total = 0;
    for (int i = 0; i < grid->tables.layer_count; i++)
        total += places[i] ? places[i]->count : 0;
    if (!total)
        return VXR_OK;
    vxr_voxel *on_device = vxr_job_scratch(job, total, sizeof *on_device);
    VXR_TRY(job->status);
    vxr_forget_work work = {0};
    VXR_TRY(begin(job, grid, &work));
    for (work.layer = 0; work.layer < grid->tables.layer_count; work.layer++) {
        const vxr_voxels *list = places[work.layer];
        if (!list || !list->count)
            continue;
        work.view = vxr_view_of(&grid->layers[work.layer]);
        vxr_job_copy(job, list->voxels, on_device, list->count * sizeof *on_device);
        vxr_drop_page_each(job, &(vxr_dropping_work){work, on_device}, list->count);
        on_device += list->count;
    }
    return end(job, grid, &work);
}
