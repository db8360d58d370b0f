/* A costmap that follows the ground, or is inflated, is the library's own query. It is asked of a
 * copy of the layers that matter, turned into the costmap's frame. */
#include "costmap.h"

#include <stdlib.h>

#include <voxrig/query.h>

#include "base/snapshot.h"

/* The copy's blocks, in a table with a slot for each place that the plan spans. */
typedef struct upright_copy {
    vxr_voxel first, size;
    uint32_t *slots; /* a block's index plus 1, or 0 */
    size_t count;
    vxr_snapshot *snapshot;
} upright_copy;

static uint32_t *slot_of(const upright_copy *copy, vxr_voxel at)
{
    const size_t x = (size_t)((at.x >> 3) - copy->first.x),
                 y = (size_t)((at.y >> 3) - copy->first.y),
                 z = (size_t)((at.z >> 3) - copy->first.z);
    return &copy->slots[x + (size_t)copy->size.x * (y + (size_t)copy->size.y * z)];
}

static void count_voxel(void *data, vxr_voxel at, bool is_occupied)
{
    (void)is_occupied;
    upright_copy *copy = data;
    uint32_t *slot = slot_of(copy, at);
    if (!*slot)
        *slot = (uint32_t)++copy->count;
}

static void copy_voxel(void *data, vxr_voxel at, bool is_occupied)
{
    const upright_copy *copy = data;
    vxr_block *block = &copy->snapshot->blocks[*slot_of(copy, at) - 1];
    block->x = at.x >> 3, block->y = at.y >> 3, block->z = at.z >> 3;
    int16_t *log_odds = &block->log_odds[vxr_cell_of(at.x, at.y, at.z)];
    *log_odds = is_occupied || *log_odds == 0 ? 0 : -1;
}

static vxr_status copy_upright(const vxr_states *states, const vxr_costmap_plan *plan,
                               vxr_device *cpu, vxr_map **map)
{
    upright_copy copy = {.first = {plan->first_x >> 3, plan->first_y >> 3, plan->known.first >> 3}};
    copy.size =
        (vxr_voxel){(plan->last_x >> 3) - copy.first.x + 1, (plan->last_y >> 3) - copy.first.y + 1,
                    (plan->known.last >> 3) - copy.first.z + 1};
    copy.slots = vxr_alloc((size_t)copy.size.x * (size_t)copy.size.y * (size_t)copy.size.z,
                           sizeof *copy.slots, "the costmap's blocks");
    if (!copy.slots)
        return VXR_ERROR_MEMORY;
    vxr_costmap_visit(states, plan, count_voxel, &copy);
    vxr_status status = vxr_snapshot_create(&copy.snapshot, plan->voxel, copy.count);
    if (status == VXR_OK) {
        vxr_costmap_visit(states, plan, copy_voxel, &copy);
        status = vxr_snapshot_tidy(copy.snapshot);
    }
    if (status == VXR_OK)
        status = vxr_map_restore(map, cpu, copy.snapshot, NULL);
    vxr_snapshot_destroy(&copy.snapshot);
    vxr_free(copy.slots);
    return status;
}

/* As nav2 publishes a cost in an occupancy grid, which is what its raw images hold. */
static uint8_t occupancy_of(uint8_t cost)
{
    switch (cost) {
    case VXR_COST_FREE:
    case VXR_COST_UNKNOWN:
        return cost;
    case VXR_COST_INSCRIBED:
        return 99;
    case VXR_COST_LETHAL:
        return 100;
    default:
        return (uint8_t)(1 + 97 * (cost - 1) / 251);
    }
}

static vxr_status ask(vxr_stream *stream, vxr_map *map, vxr_image cells,
                      const vxr_map_write_options *options, const vxr_costmap_plan *plan)
{
    const double voxel = plan->voxel;
    vxr_costmap_options query = {
        .struct_size = sizeof query,
        .band_low = plan->known.first * voxel,
        .band_high = (plan->known.last + 1) * voxel,
        .origin = {(plan->first_x + 0.5) * voxel, (plan->first_y + 0.5) * voxel},
        .local_ground = plan->follows_ground,
        .max_slope = options->max_slope,
    };
    if (plan->follows_ground) {
        query.ground_low = query.band_low;
        query.ground_high = query.band_high;
        query.band_low = plan->over_ground[0];
        query.band_high = plan->over_ground[1];
    }
    if (plan->is_inflated)
        VXR_TRY(vxr_map_costs(stream, map, cells, &query,
                              VXR_OPTIONS(vxr_inflation_options,
                                          .inflation_radius = options->inflation_radius,
                                          .inscribed_radius = options->inscribed_radius,
                                          .cost_scaling_factor = options->cost_scaling_factor)));
    else
        VXR_TRY(vxr_map_costmap(stream, map, cells, &query));
    VXR_TRY(vxr_image_download(stream, cells, &plan->cells));
    VXR_TRY(vxr_stream_wait(stream));
    for (int row = 0; row < plan->cells.height && plan->is_inflated; row++) {
        uint8_t *costs = vxr_pixels_row(&plan->cells, row);
        for (int column = 0; column < plan->cells.width; column++)
            costs[column] = occupancy_of(costs[column]);
    }
    return VXR_OK;
}

vxr_status vxr_costmap_query(const vxr_states *states, const vxr_map_write_options *options,
                             const vxr_costmap_plan *plan)
{
    vxr_device *cpu = NULL;
    vxr_map *map = NULL;
    vxr_image cells = {0};
    VXR_TRY(vxr_device_create(&cpu, "cpu", NULL));
    vxr_status status = copy_upright(states, plan, cpu, &map);
    if (status == VXR_OK)
        status = vxr_image_create(&cells, cpu, plan->cells.width, plan->cells.height, VXR_U8, NULL);
    if (status == VXR_OK)
        status = ask(vxr_device_stream(cpu), map, cells, options, plan);
    const vxr_status released = vxr_image_release(&cells);
    vxr_map_destroy(&map);
    const vxr_status closed = vxr_device_destroy(&cpu);
    return status ? status : released ? released : closed;
}
