/* A host copy of the map as seen from above, in square tiles. Only the cells near changed blocks
 * are drawn again, so keeping it costs what the sensors see, however large the map is. */
#ifndef VXR_IO_ROS_OUT_PLANE_H
#define VXR_IO_ROS_OUT_PLANE_H

#include "io/ros/key_table.h"
#include "output.h"

enum {
    VXR_TILE_SIDE = 128
};

/* As an OccupancyGrid has them. */
enum {
    VXR_GRID_UNKNOWN = -1,
    VXR_GRID_FREE = 0,
    VXR_GRID_OCCUPIED = 100,
};

/* Cells from `low` to just before `high`, along x and y. All zeros is empty. */
typedef struct vxr_area {
    int64_t low[2], high[2];
} vxr_area;

static inline int64_t vxr_area_side(vxr_area area, int axis)
{
    return area.high[axis] - area.low[axis];
}

static inline bool vxr_area_is_empty(vxr_area area)
{
    return vxr_area_side(area, 0) <= 0 || vxr_area_side(area, 1) <= 0;
}

static inline size_t vxr_area_cells(vxr_area area)
{
    return (size_t)vxr_area_side(area, 0) * (size_t)vxr_area_side(area, 1);
}

/* Of a cell, in the area's rows from the lowest y up. */
static inline size_t vxr_area_index(vxr_area area, int64_t x, int64_t y)
{
    return (size_t)((y - area.low[1]) * vxr_area_side(area, 0) + x - area.low[0]);
}

vxr_area vxr_area_around(vxr_area a, vxr_area b);
vxr_area vxr_area_shared(vxr_area a, vxr_area b);
vxr_area vxr_area_widened(vxr_area area, int64_t margin);
vxr_area vxr_area_of_whole_tiles(vxr_area area);

typedef struct vxr_tile {
    vxr_keyed keyed;
    vxr_area area;
    uint8_t *cells;  /* NULL while none is known */
    vxr_area known;  /* the bounds of those that are */
    vxr_area stale;  /* to draw again */
    vxr_band layers; /* in which the blocks lie that bear on it */
    struct vxr_tile *next_stale;
} vxr_tile;

typedef struct vxr_plane vxr_plane;

/* Fills an area's cells. The map has nothing near it but in `layers`. */
typedef vxr_status vxr_plane_draw(vxr_stream *stream, const vxr_plane *plane, vxr_area area,
                                  vxr_band layers, void *cells);

struct vxr_plane {
    const vxr_ros_output *output;
    vxr_plane_draw *draw;
    size_t cell_size; /* in bytes, which are all 0xFF if the cell is unknown */
    int reach;        /* cells around a column that it bears on */
    vxr_area crop;
    vxr_band layers; /* that are looked at */

    vxr_key_table tiles;
    vxr_tile *stale;
    vxr_area known;
};

/* `reach` is what `draw` adds to the costmap's own. Refuses bad options of the costmap. */
vxr_status vxr_plane_start(vxr_stream *stream, vxr_plane *plane, const vxr_ros_output *output,
                           vxr_plane_draw *draw, size_t cell_size, int reach);
void vxr_plane_finish(vxr_plane *plane);

/* Brings the copy up to date. *changed gets the bounds of the cells that now differ. */
vxr_status vxr_plane_follow(vxr_plane *plane, const vxr_turn *turn, vxr_area *changed);

void vxr_plane_read(const vxr_plane *plane, vxr_area area, void *cells);

/* The costmap, as an OccupancyGrid's int8_t. */
vxr_plane_draw vxr_draw_costmap;

#endif
