/* Frees a robot's voxels. They are marked first, so that the map is changed only once there is room
 * for the blocks that it lacks. */
#include "layers/moving/moving.h"
#include "layers/occupancy/occupancy.h"
#include "layers/surface/surface.h"
#include "map/map.h"
#include "robot/filter.h"

enum {
    MOST_BLOCKS = 1 << 20
};

/* From a voxel's centre to its corners, in voxels. */
static const double half_diagonal = 0.8660254037844387;

static vxr_status surround(const vxr_posture *posture, double voxel, vxr_body_box *box)
{
    vxr_box all = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (int i = 0; i < posture->robot->info.shape_count; i++) {
        vxr_box one;
        vxr_posture_find(posture, i, &one);
        for (int axis = 0; axis < 3; axis++) {
            all.low[axis] = fmin(all.low[axis], one.low[axis]);
            all.high[axis] = fmax(all.high[axis], one.high[axis]);
        }
    }
    const vxr_voxel_box voxels = vxr_voxels_in(&all, voxel);
    double count = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (voxels.low[axis] < -VXR_MAX_VOXEL_INDEX || voxels.high[axis] >= VXR_MAX_VOXEL_INDEX)
            return vxr_fail(VXR_ERROR_LIMIT, "the robot is at %c = %g, beyond the map's reach",
                            'x' + axis, all.low[axis]);
        box->corner[axis] = voxels.low[axis] >> 3;
        box->size[axis] = (uint32_t)((voxels.high[axis] >> 3) - box->corner[axis] + 1);
        count *= box->size[axis];
    }
    if (count > MOST_BLOCKS)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "the robot spans %g by %g by %g m, which is more than %d blocks; check its "
                        "joints' units, or use larger voxels",
                        all.high[0] - all.low[0], all.high[1] - all.low[1],
                        all.high[2] - all.low[2], MOST_BLOCKS);
    return VXR_OK;
}

static size_t block_count(const vxr_body_box *box)
{
    return (size_t)box->size[0] * box->size[1] * box->size[2];
}

static vxr_status mark(vxr_job *job, vxr_posture *posture, double voxel, vxr_body_box *box)
{
    /* A voxel that reaches out of the padding may hold something else too. */
    posture->margin = fmax(posture->margin - half_diagonal * voxel, 0);
    VXR_TRY(surround(posture, voxel, box));
    box->blocks = vxr_job_scratch(job, block_count(box), sizeof *box->blocks);
    VXR_TRY(vxr_job_fill(job, box->blocks, 0, block_count(box) * sizeof *box->blocks));
    for (int axis = 0; axis < 3; axis++)
        posture->to_viewer.matrix[axis][3] = -voxel * VXR_BLOCK_SIDE * box->corner[axis];
    vxr_body_marking work = {*box, (float)voxel};
    for (int first = 0; first < posture->robot->info.shape_count; first += VXR_SHAPES_AT_ONCE) {
        vxr_posture_place(posture, first, &work.body);
        vxr_mark_body_each(job, &work, block_count(box) * VXR_BLOCK_ROWS);
    }
    return VXR_OK;
}

static vxr_page_table pages_of(const vxr_grid *grid, const vxr_layer_kind *kind)
{
    const vxr_layer *layer = vxr_grid_layer(grid, kind);
    return layer ? vxr_view_of(layer).pages : (vxr_page_table){0};
}

static vxr_status clear(vxr_job *job, vxr_posture *posture, vxr_map *map)
{
    vxr_grid *grid = &map->grid;
    vxr_body_clearing work = {.needs = vxr_job_scratch(job, 1, sizeof *work.needs),
                              .occupancy = vxr_view_of(map->occupancy),
                              .free = vxr_occupancy_rule(map->occupancy).lowest,
                              .revision = (uint32_t)(grid->revision + 1)};
    VXR_TRY(vxr_job_fill(job, work.needs, 0, sizeof *work.needs));
    VXR_TRY(mark(job, posture, grid->voxel, &work.box));
    const size_t count = block_count(&work.box);
    vxr_find_body_block_each(job, &work, count);
    vxr_body_needs needs = {0};
    VXR_TRY(vxr_job_download(job, work.needs, &needs, sizeof needs));

    VXR_TRY(vxr_grid_settle(job, grid));
    vxr_counts counts = grid->known;
    counts.of[VXR_BLOCK_STOCK] += needs.blocks;
    counts.of[VXR_FIRST_PAGE_STOCK + map->occupancy->index] += needs.pages;
    VXR_TRY(vxr_grid_reserve(job, grid, &counts));

    work.occupancy = vxr_view_of(map->occupancy); /* the grid may have grown */
    work.surface = pages_of(grid, &vxr_surface_layer);
    work.moving = pages_of(grid, &vxr_moving_layer);
    vxr_add_body_block_each(job, &work, needs.pages ? count : 0);
    vxr_clear_body_block_each(job, &work, count);
    vxr_grid_changed(grid, 1, &counts);
    return VXR_OK;
}

vxr_status vxr_self_filter_clear(vxr_stream *stream, const vxr_self_filter *filter,
                                 const vxr_pose *links, vxr_map *map)
{
    vxr_job job;
    vxr_map_begin(&job, __func__, stream, map, VXR_WRITE);
    vxr_posture posture;
    const vxr_status status = vxr_posture_make(&posture, &job, filter, links, NULL);
    return vxr_map_end(&job, map, status ? status : clear(&job, &posture, map));
}
