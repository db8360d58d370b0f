#include "map/query/obstacles.h"

#include "layers/occupancy/occupancy.h"
#include "map/map.h"

vxr_obstacles vxr_obstacles_of(const vxr_map *map)
{
    return (vxr_obstacles){.still = vxr_view_of(map->occupancy),
                           .highest = vxr_occupancy_rule(map->occupancy).highest};
}
