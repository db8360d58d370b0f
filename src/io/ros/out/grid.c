/* nav_msgs/OccupancyGrid and its updates, made to suit nav2's static layer. */
#include <string.h>

#include "plane.h"

enum {
    BORDER = 32, /* unknown cells around the known ones, so that the robot is on the grid too */
    MOST_CELLS = 1 << 30,

    /* A listener's queue may drop updates, so each holds the changes of so many. */
    UPDATES_COVERED = 32,
};

/* nav2 sets a whole grid aside until its next cycle, and then overwrites the updates that came
 * meanwhile. So this many seconds after one, an update holds every cell. */
static const double repeat_after = 2;

typedef struct grid {
    vxr_plane plane;
    vxr_area least, extent;
    vxr_area recent[UPDATES_COVERED];
    uint64_t updates;
    bool differs_from_whole, owes_repeat;
    double whole_time;
} grid;

static vxr_status start(vxr_stream *stream, vxr_ros_output *output)
{
    grid *self = output->state;
    const double sizes[2] = {output->options.min_x_size, output->options.min_y_size};
    for (int axis = 0; axis < 2; axis++) {
        const double half = ceil(sizes[axis] / 2 / output->voxel), most = 1 << 14;
        if (!(half >= 0 && half <= most))
            return vxr_fail(VXR_ERROR_ARGUMENT, "min_%c_size is %g, but must be from 0 to %g m",
                            'x' + axis, sizes[axis], 2 * most * output->voxel);
        self->least.high[axis] = sizes[0] || sizes[1] ? (int64_t)fmax(half, 1) : 0;
        self->least.low[axis] = -self->least.high[axis];
    }
    return vxr_plane_start(stream, &self->plane, output, vxr_draw_costmap, 1, 0);
}

static void finish(vxr_ros_output *output)
{
    vxr_plane_finish(&((grid *)output->state)->plane);
}

static double size_of(vxr_area area)
{
    return (double)vxr_area_side(area, 0) * (double)vxr_area_side(area, 1);
}

/* A new extent makes nav2 start its costmap afresh. So it grows a tile at a time, and shrinks only
 * once the map has forgotten three quarters of it. */
static vxr_area next_extent(const grid *self)
{
    const vxr_area known = self->plane.known;
    const vxr_area needed = vxr_area_around(known, self->least);
    if (vxr_area_is_empty(needed))
        return vxr_area_is_empty(self->extent)
                   ? vxr_area_of_whole_tiles(vxr_area_widened((vxr_area){0}, 1))
                   : self->extent;
    const bool fits_least =
        !vxr_area_is_empty(self->least) && size_of(needed) == size_of(self->least);
    const vxr_area snug = vxr_area_of_whole_tiles(
        fits_least ? needed : vxr_area_around(vxr_area_widened(known, BORDER), self->least));
    const vxr_area grown = vxr_area_around(self->extent, snug);
    return size_of(grown) > 4 * size_of(snug) ? snug : grown;
}

/* The resolution is a float, and nav2 warns unless the origin is a multiple of just that. Far away,
 * being in the right place matters more. */
static double corner_of(int64_t cell, double voxel)
{
    const double exact = (double)cell * voxel, multiple = (double)cell * (float)voxel;
    return fabs(multiple - exact) < voxel / 100 ? multiple : exact;
}

static void put_cells(vxr_cdr *cdr, const grid *self, vxr_area area)
{
    VXR_CDR(cdr, uint32_t, (uint32_t)vxr_area_cells(area));
    void *cells = vxr_cdr_room(cdr, vxr_area_cells(area), 1);
    if (cells)
        vxr_plane_read(&self->plane, area, cells);
}

static void put_whole(vxr_cdr *cdr, grid *self, double voxel)
{
    const vxr_area area = self->extent;
    vxr_cdr_begin(cdr, "nav_msgs/msg/OccupancyGrid");
    vxr_cdr_header(cdr);
    vxr_cdr_stamp(cdr); /* map_load_time */
    VXR_CDR(cdr, float, (float)voxel);
    VXR_CDR(cdr, uint32_t, (uint32_t)vxr_area_side(area, 0), (uint32_t)vxr_area_side(area, 1));
    vxr_cdr_position(cdr,
                     (double[3]){corner_of(area.low[0], voxel), corner_of(area.low[1], voxel)});
    put_cells(cdr, self, area);
    self->differs_from_whole = false;
    self->owes_repeat = true;
    self->whole_time = cdr->time;
}

static void put_update(vxr_cdr *cdr, const grid *self, vxr_area area)
{
    vxr_cdr_begin(cdr, "map_msgs/msg/OccupancyGridUpdate");
    cdr->packet->is_update = true;
    vxr_cdr_header(cdr);
    for (int axis = 0; axis < 2; axis++)
        VXR_CDR(cdr, int32_t, (int32_t)(area.low[axis] - self->extent.low[axis]));
    VXR_CDR(cdr, uint32_t, (uint32_t)vxr_area_side(area, 0), (uint32_t)vxr_area_side(area, 1));
    put_cells(cdr, self, area);
}

/* The cells for an update; empty if none is due. */
static vxr_area area_to_update(grid *self, vxr_area changed, double time)
{
    vxr_area area = {0};
    if (!vxr_area_is_empty(changed)) {
        self->recent[self->updates++ % UPDATES_COVERED] = changed;
        for (int i = 0; i < UPDATES_COVERED; i++)
            area = vxr_area_around(area, vxr_area_shared(self->recent[i], self->extent));
    }
    if (self->owes_repeat && fabs(time - self->whole_time) >= repeat_after) {
        self->owes_repeat = false;
        if (self->updates)
            return self->extent;
    }
    return area;
}

static vxr_status write_grid(vxr_ros_output *output, const vxr_turn *turn)
{
    grid *self = output->state;
    vxr_area changed;
    VXR_TRY(vxr_plane_follow(&self->plane, turn, &changed));
    self->differs_from_whole |= !vxr_area_is_empty(changed);
    const vxr_area extent = next_extent(self);
    if (size_of(extent) > MOST_CELLS)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "the grid would be %lld by %lld cells, and holds at most %d; use larger "
                        "voxels, or keep less of the map",
                        (long long)vxr_area_side(extent, 0), (long long)vxr_area_side(extent, 1),
                        MOST_CELLS);
    const bool is_resized = memcmp(&extent, &self->extent, sizeof extent) != 0;
    self->extent = extent;

    if (is_resized || turn->want == VXR_ROS_WHOLE ||
        (turn->want == VXR_ROS_WHOLE_IF_CHANGED && self->differs_from_whole)) {
        put_whole(turn->cdr, self, output->voxel);
    } else if (turn->want == VXR_ROS_CHANGES) {
        const vxr_area area = area_to_update(self, changed, turn->cdr->time);
        if (!vxr_area_is_empty(area))
            put_update(turn->cdr, self, area);
    }
    return VXR_OK;
}

const vxr_writer_kind vxr_grid_writer = {
    .state_bytes = sizeof(grid),
    .needs_moving_voxels = true,
    .tells_changes = true,
    .start = start,
    .finish = finish,
    .write = write_grid,
};
