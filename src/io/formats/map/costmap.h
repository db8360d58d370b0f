/* The parts of a costmap: where it cuts the map (band.c), its cells (costmap.c and
 * costmap_query.c), and its two files (costmap_files.c). */
#ifndef VXR_IO_MAP_COSTMAP_H
#define VXR_IO_MAP_COSTMAP_H

#include "base/costmap_column.h"
#include "formats.h"
#include "states.h"

typedef struct vxr_costmap_plan {
    double voxel;
    vxr_plan_axes axes; /* the nearest to the frame's */
    bool is_levelled;   /* so the frame is not quite those */
    vxr_pose from_map;  /* a rotation into the costmap's frame, where z is up */
    bool follows_ground, is_inflated;
    double over_ground[2];                    /* the band in metres, if it follows the ground */
    vxr_band band;                            /* the layers that are looked at */
    int32_t first_x, last_x, first_y, last_y; /* of the known cells */
    vxr_band known;                           /* and their layers */
    const vxr_voxels *moving;                 /* a live map's further obstacles, or NULL */
    vxr_pixels cells;                         /* the top row is last_y */
} vxr_costmap_plan;

/* Fills in everything above first_x, and says what it had to guess. */
vxr_status vxr_choose_band(const char *path, const vxr_states *states,
                           const vxr_map_write_options *options, vxr_costmap_plan *plan);

/* Visits the known voxels of the band, and then the moving ones, at their places in the costmap's
 * frame. */
typedef void vxr_voxel_visitor(void *data, vxr_voxel at, bool is_occupied);
void vxr_costmap_visit(const vxr_states *states, const vxr_costmap_plan *plan,
                       vxr_voxel_visitor *visit, void *data);

/* Fills the cells of a plan that follows the ground or is inflated. */
vxr_status vxr_costmap_query(const vxr_states *states, const vxr_map_write_options *options,
                             const vxr_costmap_plan *plan);

vxr_status vxr_costmap_save(const char *path, const vxr_costmap_plan *plan);

static inline const char *vxr_axis_name(vxr_axis axis)
{
    static const char *const names[] = {"-x", "-y", "-z"};
    return names[axis.index] + !axis.reversed;
}

#endif
