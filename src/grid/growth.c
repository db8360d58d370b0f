/* Growing a grid. Everything is queued on the stream, and the grid changes only once all the memory
 * is in hand. Pages stay where they are; the tables are made anew. */
#include "grid/layer.h"
#include "grid/passes.h"

typedef struct growth {
    vxr_regrow_work work;
    vxr_buffer table_memory, page_memory;
    size_t table_bytes, page_bytes;
} growth;

/* A lone layer has a page in each block, so those two stocks may fill the cap together. */
static uint64_t largest_capacity(const vxr_grid *grid, int stock, uint32_t certain)
{
    if (!vxr_grid_set_aside(grid))
        return vxr_grid_allowance(grid) /
               (grid->item_bytes[VXR_BLOCK_STOCK] + grid->item_bytes[vxr_stock_count(grid) - 1]);
    return VXR_MAX(certain, grid->tables.peak.of[stock]) +
           vxr_grid_set_aside(grid) / (uint64_t)vxr_stock_count(grid) / grid->item_bytes[stock];
}

/* An eighth more, so that growing is rare. A stock that would soon have to grow does so too. */
static vxr_counts capacity_for(const vxr_grid *grid, const vxr_counts *certain,
                               const vxr_counts *wanted, uint32_t extra)
{
    vxr_counts capacity = grid->tables.capacity;
    for (int stock = 0; stock < vxr_stock_count(grid); stock++) {
        const uint64_t least = wanted->of[stock], eighth = grid->known.of[stock] / 8;
        const uint64_t most = largest_capacity(grid, stock, certain->of[stock]);
        if (least + VXR_MIN(extra, eighth) / 2 > capacity.of[stock])
            capacity.of[stock] = (uint32_t)VXR_CLAMP(least + extra + eighth, capacity.of[stock],
                                                     VXR_MAX(most, capacity.of[stock]));
    }
    return capacity;
}

/* Takes the next `bytes` of a buffer, which may not exist yet. */
static void *carve(char *base, size_t *used, size_t bytes)
{
    const size_t at = *used;
    *used += VXR_ROUND_UP(bytes, 16);
    return base ? base + at : NULL;
}

static size_t lay_out(vxr_grid_tables *tables, char *base)
{
    vxr_blocks *blocks = &tables->blocks;
    const size_t capacity = blocks->capacity = tables->capacity.of[VXR_BLOCK_STOCK];
    size_t entries = 1, used = 0;
    while (entries < 2 * capacity)
        entries *= 2;
    blocks->index_mask = (uint32_t)(entries - 1);
    tables->ledger = carve(base, &used, sizeof *tables->ledger);
    blocks->index = carve(base, &used, entries * sizeof *blocks->index);
    blocks->places = carve(base, &used, capacity * sizeof *blocks->places);
    blocks->numbers = carve(base, &used, capacity * sizeof *blocks->numbers);
    blocks->count = base ? &tables->ledger->counts.of[VXR_BLOCK_STOCK] : NULL;
    for (int layer = 0; layer < tables->layer_count; layer++) {
        const int stock = VXR_FIRST_PAGE_STOCK + layer;
        vxr_page_table *pages = &tables->pages[layer];
        pages->count = base ? &tables->ledger->counts.of[stock] : NULL;
        pages->spare = carve(base, &used, tables->capacity.of[stock] * sizeof *pages->spare);
        pages->of_block = carve(base, &used, capacity * sizeof *pages->of_block);
        pages->changed_at = carve(base, &used, capacity * sizeof *pages->changed_at);
    }
    return used;
}

static size_t lay_out_pages(const vxr_grid *grid, vxr_regrow_work *work, char *base)
{
    size_t used = 0;
    for (int layer = 0; layer < work->to.layer_count; layer++) {
        const int stock = VXR_FIRST_PAGE_STOCK + layer;
        const size_t count = work->to.capacity.of[stock] - work->from.capacity.of[stock];
        work->page_bytes[layer] = grid->layers[layer].kind->page_bytes;
        work->new_pages[layer] = carve(base, &used, count * work->page_bytes[layer]);
    }
    return used;
}

static vxr_status take_memory(vxr_job *job, vxr_buffer *buffer, size_t bytes, const char *name,
                              char **base)
{
    VXR_TRY(vxr_buffer_create(buffer, job->device, char, bytes,
                              VXR_OPTIONS(vxr_memory_options, .name = name)));
    *base = vxr_job_buffer(job, name, *buffer, VXR_WRITE).data;
    return job->status;
}

static vxr_status prepare(vxr_job *job, vxr_grid *grid, growth *next)
{
    vxr_regrow_work *work = &next->work;
    VXR_TRY(vxr_reserve(&grid->page_memory, &grid->page_memory_capacity,
                        grid->page_memory_count + 1, sizeof *grid->page_memory, "a list of pages"));
    char *base = NULL;
    next->page_bytes = lay_out_pages(grid, work, NULL);
    if (next->page_bytes)
        VXR_TRY(take_memory(job, &next->page_memory, next->page_bytes, "map blocks", &base));
    lay_out_pages(grid, work, base);
    next->table_bytes = lay_out(&work->to, NULL);
    VXR_TRY(take_memory(job, &next->table_memory, next->table_bytes, "map index", &base));
    lay_out(&work->to, base);

    if (grid->table_memory.id)
        vxr_job_buffer(job, "map index", grid->table_memory,
                       VXR_WRITE); /* so that its reuse waits */
    vxr_job_fill(job, base, 0, (size_t)((char *)work->to.blocks.places - base));
    uint32_t items = 0;
    for (int stock = 0; stock < vxr_stock_count(grid); stock++)
        items = VXR_MAX(items, work->to.capacity.of[stock]);
    vxr_regrow_each(job, work, items);
    return job->status;
}

static vxr_status grow_to(vxr_job *job, vxr_grid *grid, vxr_counts capacity)
{
    growth next = {{grid->tables, grid->tables}};
    next.work.to.capacity = capacity;
    const vxr_status status = prepare(job, grid, &next);
    if (status) {
        vxr_buffer_release(&next.table_memory);
        vxr_buffer_release(&next.page_memory);
        return status;
    }
    const size_t old_table_bytes = grid->memory ? lay_out(&next.work.from, NULL) : 0;
    grid->memory += next.page_bytes + next.table_bytes - old_table_bytes;
    vxr_buffer_release(&grid->table_memory);
    grid->table_memory = next.table_memory;
    grid->page_memory[grid->page_memory_count++] = next.page_memory;
    grid->tables = next.work.to;
    return VXR_OK;
}

static bool covers(const vxr_counts *capacity, const vxr_counts *counts)
{
    for (int stock = 0; stock < VXR_MAX_STOCKS; stock++)
        if (counts->of[stock] > capacity->of[stock])
            return false;
    return true;
}

bool vxr_grid_has_room(const vxr_grid *grid, const vxr_counts *counts)
{
    return covers(&grid->tables.capacity, counts);
}

vxr_status vxr_grid_grow(vxr_job *job, vxr_grid *grid, const vxr_counts *certain,
                         const vxr_counts *wanted, uint32_t extra)
{
    if (vxr_grid_has_room(grid, wanted))
        return VXR_OK;
    const vxr_counts capacity = capacity_for(grid, certain, wanted, extra);
    return covers(&capacity, wanted) ? grow_to(job, grid, capacity) : VXR_OK;
}
