/* A grid's life, and its memory cap. */
#include "grid/grid.h"

#include "grid/host_marks.h"
#include "grid/layer.h"
#include "grid/mark_tables.h"

enum {
    /* A place, a number, and up to four index entries; and for each layer, a page and a revision.
     */
    BLOCK_BYTES = sizeof(vxr_place) + 5 * sizeof(uint32_t),
    BLOCK_BYTES_A_LAYER = sizeof(void *) + sizeof(uint32_t),
    FIXED_BYTES = 256,
    MOST_ITEMS = 1 << 30,
    LEAST_SPARE = 256,
};

vxr_status vxr_grid_init(vxr_grid *grid, vxr_device *device, double voxel, size_t max_memory)
{
    grid->voxel = voxel;
    grid->max_memory = max_memory;
    grid->item_bytes[VXR_BLOCK_STOCK] = BLOCK_BYTES;
    VXR_TRY(vxr_buffer_create(
        &grid->token, device, vxr_grid_reports, 1,
        VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED, .name = "map")));
    void *reports;
    VXR_TRY(vxr_buffer_host(grid->token, VXR_WRITE, &reports));
    grid->reports = memset(reports, 0, sizeof *grid->reports);
    return VXR_OK;
}

vxr_status vxr_grid_add_layer(vxr_grid *grid, const vxr_layer_kind *kind, vxr_layer **layer)
{
    const int index = grid->tables.layer_count;
    if (index == VXR_MAX_LAYERS)
        return vxr_fail(VXR_ERROR_LIMIT, "a map has at most %d layers", VXR_MAX_LAYERS);
    void *state = vxr_alloc(1, kind->state_bytes, "a layer");
    if (!state)
        return VXR_ERROR_MEMORY;
    *layer = &grid->layers[grid->tables.layer_count++];
    **layer = (vxr_layer){kind, grid, index, state};
    grid->item_bytes[VXR_BLOCK_STOCK] += BLOCK_BYTES_A_LAYER;
    grid->item_bytes[VXR_FIRST_PAGE_STOCK + index] = (uint32_t)(kind->page_bytes + sizeof(void *));
    return VXR_OK;
}

vxr_status vxr_grid_start(vxr_job *job, vxr_grid *grid)
{
    VXR_TRY(VXR_ON_GPU(job) ? vxr_mark_memory_create(&grid->mark_memory)
                            : vxr_host_marks_create(&grid->host_marks, job->info->threads));
    vxr_counts one = {{0}};
    for (int stock = 0; stock < vxr_stock_count(grid); stock++)
        one.of[stock] = 1;
    return vxr_grid_reserve(job, grid, &one);
}

void vxr_grid_finish(vxr_grid *grid)
{
    void *unused;
    if (grid->token.id)
        vxr_buffer_host(grid->token, VXR_WRITE, &unused);
    for (vxr_layer *layer = grid->layers; layer < grid->layers + grid->tables.layer_count;
         layer++) {
        if (layer->kind->finish)
            layer->kind->finish(layer);
        vxr_free(layer->state);
    }
    for (size_t i = 0; i < grid->page_memory_count; i++)
        vxr_buffer_release(&grid->page_memory[i]);
    vxr_free(grid->page_memory);
    vxr_free(grid->removals.list);
    vxr_mark_memory_destroy(grid->mark_memory);
    vxr_host_marks_destroy(grid->host_marks);
    vxr_buffer_release(&grid->table_memory);
    vxr_buffer_release(&grid->token);
}

const vxr_layer *vxr_grid_layer(const vxr_grid *grid, const vxr_layer_kind *kind)
{
    for (int i = 0; i < grid->tables.layer_count; i++)
        if (grid->layers[i].kind == kind)
            return &grid->layers[i];
    return NULL;
}

uint32_t vxr_grid_numbers_end(const vxr_grid *grid)
{
    const vxr_blocks *blocks = &grid->tables.blocks;
    return grid->known_revision == grid->revision
               ? VXR_MAX(grid->known.of[VXR_BLOCK_STOCK], blocks->peak)
               : blocks->capacity;
}

size_t vxr_grid_spare_memory(const vxr_grid *grid)
{
    vxr_counts spare = {{0}};
    for (int stock = 0; stock < vxr_stock_count(grid); stock++)
        spare.of[stock] = VXR_MIN(grid->tables.capacity.of[stock] - grid->known.of[stock],
                                  grid->headroom + LEAST_SPARE);
    return (size_t)((double)grid->memory * (double)vxr_grid_bytes(grid, &spare) /
                    (double)vxr_grid_bytes(grid, &grid->tables.capacity));
}

size_t vxr_grid_working_memory(const vxr_grid *grid)
{
    size_t bytes = grid->host_marks ? vxr_host_marks_bytes(grid->host_marks)
                                    : vxr_mark_memory_bytes(grid->mark_memory);
    for (int i = 0; i < grid->tables.layer_count; i++)
        bytes += grid->layers[i].working_memory;
    return bytes;
}

uint64_t vxr_grid_bytes(const vxr_grid *grid, const vxr_counts *counts)
{
    uint64_t bytes = 0;
    for (int stock = 0; stock < vxr_stock_count(grid); stock++)
        bytes += (uint64_t)counts->of[stock] * grid->item_bytes[stock];
    return bytes;
}

uint64_t vxr_grid_set_aside(const vxr_grid *grid)
{
    return grid->tables.layer_count > 1 ? grid->max_memory / 16 : 0;
}

uint64_t vxr_grid_allowance(const vxr_grid *grid)
{
    const uint64_t most = (uint64_t)MOST_ITEMS * (grid->item_bytes[VXR_BLOCK_STOCK] + 1024);
    if (!grid->max_memory || grid->max_memory > most)
        return most;
    return VXR_MAX(grid->max_memory - vxr_grid_set_aside(grid), FIXED_BYTES) - FIXED_BYTES;
}

static uint64_t charge(const vxr_grid *grid, const vxr_counts *counts)
{
    return vxr_charge(&grid->tables, grid->item_bytes, counts);
}

bool vxr_grid_cap_allows(const vxr_grid *grid, const vxr_counts *counts)
{
    return charge(grid, counts) <= vxr_grid_allowance(grid);
}

vxr_status vxr_grid_check_cap(const vxr_grid *grid, const vxr_counts *counts)
{
    if (vxr_grid_cap_allows(grid, counts))
        return VXR_OK;
    return vxr_fail(
        VXR_ERROR_LIMIT,
        "the map would need at least %s, and its memory cap is %s; raise the cap, "
        "use larger voxels, or lower the range",
        vxr_bytes_text(FIXED_BYTES + vxr_grid_set_aside(grid) + charge(grid, counts)).text,
        vxr_bytes_text(grid->max_memory ? grid->max_memory : vxr_grid_allowance(grid)).text);
}

vxr_status vxr_grid_reserve(vxr_job *job, vxr_grid *grid, const vxr_counts *counts)
{
    VXR_TRY(vxr_grid_check_cap(grid, counts));
    return vxr_grid_grow(job, grid, counts, counts, LEAST_SPARE);
}
