#include "map/query/obstacles.h"

#include "layers/moving/moving.h"
#include "layers/occupancy/occupancy.h"
#include "map/map.h"

vxr_obstacles vxr_obstacles_of(const vxr_map *map)
{
    const vxr_layer *moving = vxr_grid_layer(&map->grid, &vxr_moving_layer);
    return (vxr_obstacles){.still = vxr_view_of(map->occupancy),
                           .moving = moving ? vxr_moving_view_of(moving) : (vxr_moving_view){0},
                           .highest = vxr_occupancy_rule(map->occupancy).highest};
}
