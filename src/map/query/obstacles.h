/* The one way for a query to ask what a voxel holds: the still map, with what moves laid over it.
 * A voxel is an obstacle if its log-odds are 0 or more; a moving one has the rule's highest. */
#ifndef VXR_MAP_QUERY_OBSTACLES_H
#define VXR_MAP_QUERY_OBSTACLES_H

#include <voxrig/map.h>

#include "layers/moving/page.h"

VXR_BEGIN_C

/* Kernels take it by value. */
typedef struct vxr_obstacles {
    vxr_layer_view still;
    vxr_moving_view moving;
    int16_t highest;
} vxr_obstacles;

/* For a job that has claimed the map. */
vxr_obstacles vxr_obstacles_of(const vxr_map *map);

/* If `moving` is NULL, as it mostly is, `still` alone tells all. If both are, all is unknown. */
typedef struct vxr_obstacle_block {
    const int16_t *still;
    const vxr_moving_page *moving;
} vxr_obstacle_block;

/* `number` may be VXR_NO_BLOCK. */
VXR_INLINE vxr_obstacle_block vxr_obstacle_block_of(const vxr_obstacles *map, uint32_t number)
{
    const vxr_obstacle_block block = {(const int16_t *)vxr_page_of(&map->still.pages, number),
                                      vxr_recent_page(&map->moving, number, map->moving.hold)};
    return block;
}

VXR_INLINE vxr_obstacle_block vxr_obstacle_block_at(const vxr_obstacles *map, vxr_place place)
{
    return vxr_obstacle_block_of(map, vxr_block_find(&map->still.blocks, place));
}

VXR_INLINE int16_t vxr_obstacle_in_cell(const vxr_obstacles *map, const vxr_obstacle_block *block,
                                        int cell)
{
    if (vxr_is_moving_obstacle(&map->moving, block->moving, cell))
        return map->highest;
    return block->still ? block->still[cell] : (int16_t)VXR_UNKNOWN;
}

/* Remembers the last block, since neighbours usually share it. */
typedef struct vxr_obstacle_cursor {
    vxr_place place;
    vxr_obstacle_block block;
} vxr_obstacle_cursor;

VXR_INLINE vxr_obstacle_cursor vxr_obstacle_cursor_nowhere(void)
{
    const vxr_obstacle_cursor cursor = {vxr_cursor_nowhere().place, {NULL, NULL}};
    return cursor;
}

/* The log-odds of a voxel, or VXR_UNKNOWN. */
VXR_INLINE int16_t vxr_obstacle_at(vxr_obstacle_cursor *cursor, const vxr_obstacles *map, int32_t x,
                                   int32_t y, int32_t z)
{
    const vxr_place place = {x >> 3, y >> 3, z >> 3, 0};
    if (!vxr_same_place(place, cursor->place)) {
        cursor->place = place;
        cursor->block = vxr_obstacle_block_at(map, place);
    }
    return vxr_obstacle_in_cell(map, &cursor->block, vxr_cell_of(x, y, z));
}

VXR_END_C

#endif
