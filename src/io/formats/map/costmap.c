/* A band of heights of the map, seen from above. */
#include "costmap.h"

#include <string.h>

#include <voxrig/io/image_file.h>
#include <voxrig/map_moving.h>

#include "base/option_names.h"

enum {
    MOST_CELLS = 1 << 30
};

/* The costmap's cell (axis 0 and 1) or layer (2) that holds a voxel's centre. Exact unless the
 * frame is levelled. */
static int32_t index_along(const vxr_costmap_plan *plan, int axis, vxr_voxel at)
{
    const double *row = plan->from_map.matrix[axis];
    return vxr_layer_in_range(
        floor(row[0] * (at.x + 0.5) + row[1] * (at.y + 0.5) + row[2] * (at.z + 0.5)));
}

static void take_into_bounds(void *data, vxr_voxel at, bool is_occupied)
{
    (void)is_occupied;
    vxr_costmap_plan *plan = data;
    plan->first_x = VXR_MIN(plan->first_x, at.x);
    plan->last_x = VXR_MAX(plan->last_x, at.x);
    plan->first_y = VXR_MIN(plan->first_y, at.y);
    plan->last_y = VXR_MAX(plan->last_y, at.y);
    plan->known.first = VXR_MIN(plan->known.first, at.z);
    plan->known.last = VXR_MAX(plan->known.last, at.z);
}

static void mark_cell(void *data, vxr_voxel at, bool is_occupied)
{
    const vxr_costmap_plan *plan = data;
    uint8_t *cell =
        (uint8_t *)vxr_pixels_row(&plan->cells, plan->last_y - at.y) + (at.x - plan->first_x);
    *cell = vxr_cell_add(*cell, is_occupied ? 0 : -1);
}

static void visit_if_in_band(const vxr_costmap_plan *plan, vxr_voxel at, bool is_occupied,
                             vxr_voxel_visitor *visit, void *data)
{
    const int32_t z = index_along(plan, 2, at);
    if (z >= plan->band.first && z <= plan->band.last)
        visit(data, (vxr_voxel){index_along(plan, 0, at), index_along(plan, 1, at), z},
              is_occupied);
}

void vxr_costmap_visit(const vxr_states *states, const vxr_costmap_plan *plan,
                       vxr_voxel_visitor *visit, void *data)
{
    const int reach = 2 * VXR_BLOCK_SIDE; /* from a block's first voxel, in any direction */
    for (const vxr_state_block *block = states->blocks; block < states->blocks + states->count;
         block++) {
        const vxr_voxel place = block->place;
        const int32_t layer = index_along(plan, 2, vxr_voxel_of(place.x, place.y, place.z, 0));
        if (layer + reach < plan->band.first || layer - reach > plan->band.last)
            continue;
        for (int row = 0; row < 64; row++) {
            const unsigned occupied = block->occupied[row / 8][row % 8];
            for (unsigned left = occupied | block->free[row / 8][row % 8]; left; left &= left - 1) {
                const int x = __builtin_ctz(left);
                const vxr_voxel at = vxr_voxel_of(place.x, place.y, place.z, 8 * row + x);
                visit_if_in_band(plan, at, occupied >> x & 1, visit, data);
            }
        }
    }
    for (size_t i = 0; plan->moving && i < plan->moving->count; i++)
        visit_if_in_band(plan, plan->moving->voxels[i], true, visit, data);
}

static vxr_status make_cells(const char *path, const vxr_states *states,
                             const vxr_map_write_options *options, vxr_costmap_plan *plan)
{
    plan->first_x = plan->first_y = plan->known.first = INT32_MAX;
    plan->last_x = plan->last_y = plan->known.last = INT32_MIN;
    vxr_costmap_visit(states, plan, take_into_bounds, plan);
    if (plan->first_x > plan->last_x) {
        vxr_warn(options->listener,
                 "%s is all unknown: the map has nothing from %g to %g m along %s", path,
                 plan->band.first * plan->voxel, (plan->band.last + 1) * plan->voxel,
                 vxr_axis_name(plan->axes.up));
        plan->first_x = plan->last_x = plan->first_y = plan->last_y = 0;
        plan->known = (vxr_band){0, 0};
    }
    const double width = 1.0 + plan->last_x - plan->first_x,
                 height = 1.0 + plan->last_y - plan->first_y;
    if (width * height > MOST_CELLS || fmax(width, height) > VXR_MAX_IMAGE_FILE_SIDE)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "%s would be %.0f by %.0f cells, and a costmap holds at most %d, with %d "
                        "on a side; use larger voxels",
                        path, width, height, MOST_CELLS, VXR_MAX_IMAGE_FILE_SIDE);
    VXR_TRY(vxr_pixels_create(&plan->cells, (int)width, (int)height, VXR_U8));
    if (plan->follows_ground || plan->is_inflated)
        return vxr_costmap_query(states, options, plan);
    memset(plan->cells.data, VXR_CELL_UNKNOWN, plan->cells.pitch * (size_t)plan->cells.height);
    vxr_costmap_visit(states, plan, mark_cell, plan);
    return VXR_OK;
}

static vxr_status write_with(const char *path, const vxr_saved_map *map, const vxr_voxels *moving,
                             const vxr_map_write_options *options)
{
    vxr_states states;
    VXR_TRY(vxr_states_create(&states, map));
    vxr_costmap_plan plan = {.follows_ground = options->local_ground,
                             .is_inflated = options->inflation_radius != 0 ||
                                            options->inscribed_radius != 0 ||
                                            options->cost_scaling_factor != 0,
                             .moving = moving};
    vxr_status status = vxr_choose_band(path, &states, options, &plan);
    if (status == VXR_OK)
        status = make_cells(path, &states, options, &plan);
    vxr_states_destroy(&states);
    if (status == VXR_OK)
        status = vxr_costmap_save(path, &plan);
    vxr_pixels_destroy(&plan.cells);
    return status;
}

vxr_status vxr_costmap_write(const char *path, const vxr_saved_map *map,
                             const vxr_map_write_options *options)
{
    if (options->max_slope != 0 && !options->local_ground)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s needs %s", VXR_OPTION(options->namer, "max_slope"),
                        VXR_OPTION_SET(options->namer, "local_ground", "true"));
    /* These come first, so that a thing which joins the still map meanwhile is not missed. */
    vxr_voxels *moving = NULL;
    if (vxr_map_has_moving(map->live))
        VXR_TRY(vxr_map_moving_voxels(map->stream, map->live, &moving));
    const vxr_status status = write_with(path, map, moving, options);
    vxr_voxels_destroy(&moving);
    return status;
}
