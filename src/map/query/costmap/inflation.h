/* nav2's costs, from the exact distance to the nearest occupied cell: along rows, then columns. */
#ifndef VXR_MAP_QUERY_COSTMAP_INFLATION_H
#define VXR_MAP_QUERY_COSTMAP_INFLATION_H

#include <voxrig/query.h>

#include "map/query/costmap/plan.h"

typedef struct vxr_inflation {
    int reach;               /* in cells */
    vxr_pixels cells, costs; /* the cells have a margin of the reach */
    uint16_t *row_gaps;      /* for each row of the cells and column of the costs */
    const uint8_t *table;    /* by squared distance, up to the reach's */
} vxr_inflation;

VXR_INLINE void vxr_inflate_along_row(const vxr_inflation *work, size_t i)
{
    const size_t width = (size_t)work->costs.width;
    const uint8_t *cell =
        vxr_cell_at(&work->cells, (int)(i % width) + work->reach, (int)(i / width));
    int gap = 0;
    while (gap <= work->reach && cell[gap] != VXR_CELL_OCCUPIED && cell[-gap] != VXR_CELL_OCCUPIED)
        gap++;
    work->row_gaps[i] = (uint16_t)gap;
}

VXR_INLINE void vxr_inflate_cell(const vxr_inflation *work, size_t i)
{
    const size_t width = (size_t)work->costs.width;
    const int column = (int)(i % width), row = (int)(i / width), reach = work->reach;
    int squared = INT32_MAX;
    for (int k = -reach; k <= reach; k++) {
        const int gap = work->row_gaps[i + (size_t)(k + reach) * width];
        squared = VXR_MIN(squared, gap * gap + k * k);
    }
    const uint8_t cost = squared <= reach * reach ? work->table[squared] : (uint8_t)VXR_COST_FREE;
    const bool is_unknown =
        *vxr_cell_at(&work->cells, column + reach, row + reach) == VXR_CELL_UNKNOWN;
    *vxr_cell_at(&work->costs, column, row) =
        is_unknown && cost < VXR_COST_INSCRIBED ? (uint8_t)VXR_COST_UNKNOWN : cost;
}

#endif
