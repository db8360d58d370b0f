/* The map as columns seen from above, and the cells of a band at a fixed height. */
#ifndef VXR_MAP_QUERY_COSTMAP_PLAN_H
#define VXR_MAP_QUERY_COSTMAP_PLAN_H

#include "base/costmap_column.h"
#include "map/query/obstacles.h"

typedef struct vxr_plan {
    vxr_obstacles obstacles;
    vxr_pixels cells;
    vxr_plan_axes axes;
    vxr_band band;
    int32_t left, top;
} vxr_plan;

/* The column and the row may lie outside the cells. */
VXR_INLINE int16_t vxr_plan_voxel(const vxr_plan *plan, vxr_obstacle_cursor *cursor, int column,
                                  int row, int32_t layer)
{
    const vxr_plan_axes axes = plan->axes;
    const int32_t x = vxr_along(axes.x, plan->left + column),
                  y = vxr_along(axes.y, plan->top - row);
    int32_t at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = axis == axes.x.index ? x : axis == axes.y.index ? y : vxr_along(axes.up, layer);
    return vxr_obstacle_at(cursor, &plan->obstacles, at[0], at[1], at[2]);
}

/* Adds a column's voxels in a band to `cell`. */
VXR_INLINE uint8_t vxr_plan_cell(const vxr_plan *plan, int column, int row, vxr_band band,
                                 uint8_t cell)
{
    vxr_obstacle_cursor cursor = vxr_obstacle_cursor_nowhere();
    for (int32_t layer = band.first; layer <= band.last && cell != VXR_CELL_OCCUPIED; layer++)
        cell = vxr_cell_add(cell, vxr_plan_voxel(plan, &cursor, column, row, layer));
    return cell;
}

VXR_INLINE uint8_t *vxr_cell_at(const vxr_pixels *cells, int column, int row)
{
    return (uint8_t *)vxr_pixels_row(cells, row) + column;
}

VXR_INLINE void vxr_costmap_cell(const vxr_plan *plan, size_t i)
{
    const int column = (int)(i % (size_t)plan->cells.width),
              row = (int)(i / (size_t)plan->cells.width);
    *vxr_cell_at(&plan->cells, column, row) =
        vxr_plan_cell(plan, column, row, plan->band, VXR_CELL_UNKNOWN);
}

/* For a map with no moving layer. The compiler then drops each voxel's look at that. */
VXR_INLINE void vxr_still_costmap_cell(const vxr_plan *plan, size_t i)
{
    vxr_plan still = *plan;
    still.obstacles.moving.pages = NULL;
    vxr_costmap_cell(&still, i);
}

#endif
