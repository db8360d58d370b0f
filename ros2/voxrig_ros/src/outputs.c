/* The map for nav2 and viewers. The grid has a thread to itself, which each frame wakes. */
#include <voxrig/map_moving.h>
#include <voxrig/map_surface.h>

#include "feed.h"
#include "log.h"
#include "loop.h"
#include "parameters.h"

typedef struct outputs {
    number_list band;
    vxr_costmap_options costmap;
    vxr_ros_output_options options;
    feed_group grid, objects, viewers;
    bool has_warned_of_height;
} outputs;

/* A saved costmap takes the same options, so that it is the grid. */
static vxr_status configure(void *data, node *node)
{
    static const double usual_band[] = {0.1, 1.5};
    outputs *self = data;
    settings *all = &node->settings;
    self->band = (number_list){usual_band, COUNT_OF(usual_band)};
    self->options =
        *VXR_OPTIONS(vxr_ros_output_options, .costmap = &self->costmap, .mesh = &all->mesh);
    all->view_period = 0.5;
    const parameter rows[] = {
        {"band", PARAMETER_NUMBERS, &self->band, "the lowest and highest z that the grid looks at"},
        {"local_ground", PARAMETER_BOOL, &all->writing.local_ground,
         "count the band from the ground around each cell, for ramps and kerbs"},
        {"max_slope", PARAMETER_NUMBER, &all->writing.max_slope,
         "with local_ground, the rise for each metre that is still ground; 0 is 0.2"},
        {"min_x_size", PARAMETER_NUMBER, &all->min_size[0],
         "metres around the origin that the grids always cover"},
        {"min_y_size", PARAMETER_NUMBER, &all->min_size[1], "the same along y"},
        {"max_distance", PARAMETER_NUMBER, &self->options.max_distance,
         "metres at which the distance slice stops", 2},
        {"min_weight", PARAMETER_NUMBER, &all->mesh.min_weight,
         "the mesh leaves out what was seen less; 1 is once, head on from 1 m", 0.01},
        {"view_period", PARAMETER_NUMBER, &all->view_period,
         "the least seconds between two meshes, slices, clouds, cubes or full Octomaps"},
    };
    VXR_TRY(parameters_declare(node, rows, COUNT_OF(rows)));
    if (self->band.count != 2 || !(self->band.items[0] < self->band.items[1]))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the parameter band must be two rising heights, such as [0.1, 1.5]");
    if (!(all->view_period >= 0.01))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the parameter view_period must be at least 0.01");

    all->writing.band_low = self->band.items[0];
    all->writing.band_high = self->band.items[1];
    self->costmap = *VXR_OPTIONS(
        vxr_costmap_options, .band_low = all->writing.band_low, .band_high = all->writing.band_high,
        .local_ground = all->writing.local_ground, .max_slope = all->writing.max_slope);
    self->options.min_x_size = all->min_size[0];
    self->options.min_y_size = all->min_size[1];
    return VXR_OK;
}

static vxr_status start(void *data, node *node)
{
    outputs *self = data;
    const settings *all = &node->settings;
    const feed_plan grid = {"~/map", VXR_ROS_GRID, true, &self->options, "~/map_updates"};
    const feed_plan objects = {
        "~/moving_objects", VXR_ROS_MOVING_OBJECTS,
        .refusal = vxr_map_has_moving(node->map) ? NULL : "is empty: this map has no moving layer"};
    const feed_plan viewers[] = {
        {"~/distance_slice", VXR_ROS_DISTANCE_SLICE, true, &self->options},
        {"~/mesh", VXR_ROS_MESH, .options = &self->options,
         .refusal = vxr_map_has_surface(node->map) ? NULL : "is empty without surface:=true"},
    };
    VXR_TRY(feeds_start(&self->grid, node, "grid", 0.01, &grid, 1));
    VXR_TRY(feeds_start(&self->objects, node, "objects", 0.1, &objects, 1));
    return feeds_start(&self->viewers, node, "views", all->view_period, viewers, COUNT_OF(viewers));
}

/* A map that starts at its sensor has no floor at z = 0, and its grid would miss low obstacles. */
static void check_height(outputs *self, const vxr_ros_frame *frame)
{
    const double height = frame->pose.matrix[2][3];
    if (self->has_warned_of_height || self->costmap.local_ground ||
        height >= self->costmap.band_low)
        return;
    self->has_warned_of_height = true;
    log_warning("the grid looks at z from %g to %g m in %s, but %s is lower, at %.2f m; map in a "
                "frame that stands on the floor, as level:=true makes one when tracking, or give "
                "band or local_ground",
                self->costmap.band_low, self->costmap.band_high, frame->map_frame, frame->topic,
                height);
}

static void on_frame(void *data, const vxr_ros_frame *frame)
{
    outputs *self = data;
    if (!frame->is_mapped || !self->grid.is_heard)
        return;
    loop_wake(self->grid.loop);
    check_height(self, frame);
}

static void destroy(void *data)
{
    outputs *self = data;
    feeds_destroy(&self->grid);
    feeds_destroy(&self->objects);
    feeds_destroy(&self->viewers);
}

const part outputs_part = {sizeof(outputs), configure, start, on_frame, .destroy = destroy};
