/* A height band of the map as nav2's YAML file and PGM image. */
#include "surface.h"

#include <limits.h>
#include <string.h>

#include <voxrig/io/image_file.h>

#include "base/costmap_column.h"
#include "io/formats/files/files.h"
#include "io/formats/text/text.h"

enum {
    MOST_CELLS = 1 << 30,
    MOST_SURFACE_VOXELS = 1 << 22,
};

/* The default band, in metres above the floor. */
#define CLEARANCE 0.1
#define HEADROOM 1.5

typedef struct costmap {
    vxr_plan_axes axes;
    vxr_band band;
    int32_t first_x, last_x, first_y, last_y; /* of the known cells */
    vxr_pixels cells;                         /* the top row is last_y */
} costmap;

typedef struct image_path {
    char text[PATH_MAX + sizeof ".pgm"];
} image_path;

static image_path image_path_for(const char *path)
{
    image_path image;
    snprintf(image.text, sizeof image.text, "%.*s.pgm", (int)(vxr_path_extension(path) - path),
             path);
    return image;
}

vxr_status vxr_costmap_check(const char *path)
{
    return vxr_output_check(image_path_for(path).text);
}

static const char *axis_name(vxr_axis axis)
{
    static const char *const names[] = {"-x", "-y", "-z"};
    return names[axis.index] + !axis.reversed;
}

static vxr_band band_over_floor(const char *path, const vxr_surface *surface, vxr_up up,
                                double voxel, vxr_listener listener)
{
    const vxr_axis axis = vxr_plan_axes_for(up).up;
    float height;
    if (!vxr_find_floor(surface, vxr_up_vector(up), &height)) {
        vxr_warn(listener, "%s covers every height, as no floor faces %s; give a band (--band)",
                 path, axis_name(axis));
        return vxr_band_between(-INFINITY, INFINITY, voxel);
    }
    const double origin = surface->origin[axis.index];
    const double floor = (height + (axis.reversed ? -origin : origin)) * surface->voxel;
    /* A floor on the border of two layers fills both. */
    const double clearance = fmax(CLEARANCE, 1.6 * surface->voxel);
    return vxr_band_between(floor + clearance, floor + fmax(HEADROOM, clearance + voxel), voxel);
}

static vxr_status choose_band(const char *path, const vxr_snapshot *snapshot,
                              const vxr_map_write_options *options, costmap *plan)
{
    const bool has_band = options->band_low < options->band_high;
    vxr_surface surface = {0};
    if (options->up == VXR_UP_AUTO || !has_band)
        VXR_TRY(vxr_surface_create(&surface, snapshot, MOST_SURFACE_VOXELS));
    const vxr_vector vertical = vxr_find_up(&surface, options);
    const vxr_up up = vxr_nearest_up(vertical);
    plan->axes = vxr_plan_axes_for(up);
    const float tilt = vxr_dot(vertical, vxr_up_vector(up));
    if (tilt < 1)
        vxr_warn(options->listener,
                 "%s takes %s as up, but the floor seems tilted from that by %.0f degrees and may "
                 "show as an obstacle; a costmap needs poses that are level",
                 path, axis_name(plan->axes.up), acosf(tilt) / VXR_DEGREE);
    else if (options->up == VXR_UP_AUTO && up != VXR_UP_Z)
        vxr_warn(options->listener, "%s takes %s as up; if that is wrong, give the axis (--up)",
                 path, axis_name(plan->axes.up));
    plan->band = has_band ? vxr_band_between(options->band_low, options->band_high, snapshot->voxel)
                          : band_over_floor(path, &surface, up, snapshot->voxel, options->listener);
    vxr_surface_destroy(&surface);
    return VXR_OK;
}

/* Marks the cells, or while there are none yet, widens the bounds to take them in. */
static void project(const vxr_snapshot *snapshot, costmap *plan)
{
    const vxr_plan_axes axes = plan->axes;
    for (size_t i = 0; i < snapshot->count; i++) {
        const vxr_block *block = &snapshot->blocks[i];
        for (int place = 0; place < VXR_BLOCK_VOXELS; place++) {
            int32_t index[3];
            vxr_block_voxel(block, place, index);
            const int32_t layer = vxr_along(axes.up, index[axes.up.index]);
            if (block->log_odds[place] == VXR_UNKNOWN || layer < plan->band.first ||
                layer > plan->band.last)
                continue;
            const int32_t x = vxr_along(axes.x, index[axes.x.index]);
            const int32_t y = vxr_along(axes.y, index[axes.y.index]);
            if (plan->cells.data) {
                uint8_t *row = vxr_pixels_row(&plan->cells, plan->last_y - y);
                row[x - plan->first_x] =
                    vxr_cell_add(row[x - plan->first_x], block->log_odds[place]);
            } else {
                plan->first_x = VXR_MIN(plan->first_x, x);
                plan->last_x = VXR_MAX(plan->last_x, x);
                plan->first_y = VXR_MIN(plan->first_y, y);
                plan->last_y = VXR_MAX(plan->last_y, y);
            }
        }
    }
}

static vxr_status make_cells(const char *path, const vxr_snapshot *snapshot, vxr_listener listener,
                             costmap *plan)
{
    plan->first_x = plan->first_y = INT32_MAX;
    plan->last_x = plan->last_y = INT32_MIN;
    project(snapshot, plan);
    if (plan->first_x > plan->last_x) {
        vxr_warn(listener, "%s is all unknown: the map has nothing from %g to %g m along %s", path,
                 plan->band.first * snapshot->voxel, (plan->band.last + 1) * snapshot->voxel,
                 axis_name(plan->axes.up));
        plan->first_x = plan->last_x = plan->first_y = plan->last_y = 0;
    }
    const double width = 1.0 + plan->last_x - plan->first_x,
                 height = 1.0 + plan->last_y - plan->first_y;
    if (width * height > MOST_CELLS || fmax(width, height) > VXR_MAX_IMAGE_FILE_SIDE)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "%s would be %.0f by %.0f cells, and a costmap holds at most %d, with %d "
                        "on a side; use larger voxels",
                        path, width, height, MOST_CELLS, VXR_MAX_IMAGE_FILE_SIDE);
    VXR_TRY(vxr_pixels_create(&plan->cells, (int)width, (int)height, VXR_U8));
    memset(plan->cells.data, VXR_CELL_UNKNOWN, plan->cells.pitch * (size_t)plan->cells.height);
    project(snapshot, plan);
    return VXR_OK;
}

static vxr_number_text metres(double voxels, double voxel)
{
    vxr_number_text result;
    vxr_format_c(result.text, sizeof result.text, "%.15g", voxels * voxel);
    return result;
}

/* nav2 reads 205 as an occupancy of 50 / 255, which free_thresh must stay just below. */
static void describe(FILE *file, const char *image, const costmap *plan, double voxel)
{
    fprintf(file, "# Heights from %s to %s m along %s. Here x is the 3D map's %s, and y its %s.\n",
            metres(plan->band.first, voxel).text, metres(plan->band.last + 1, voxel).text,
            axis_name(plan->axes.up), axis_name(plan->axes.x), axis_name(plan->axes.y));
    fputs("image: ", file);
    vxr_write_quoted(file, image);
    fprintf(file,
            "\nmode: trinary\nresolution: %s\norigin: [%s, %s, 0]\nnegate: 0\n"
            "occupied_thresh: 0.65\nfree_thresh: 0.196\n",
            vxr_number_format(voxel).text, metres(plan->first_x, voxel).text,
            metres(plan->first_y, voxel).text);
}

/* Both files are written out before either takes its name, so a full disk leaves the old pair. */
static vxr_status save(const char *path, const costmap *plan, double voxel)
{
    const image_path image = image_path_for(path);
    vxr_output *output = NULL;
    VXR_TRY(vxr_output_create(&output, path));
    describe(vxr_output_file(output), vxr_path_name(image.text), plan, voxel);
    const vxr_status status = fflush(vxr_output_file(output)) != 0
                                  ? vxr_file_failure("write", path)
                                  : vxr_image_file_write(image.text, &plan->cells);
    return vxr_output_finish(&output, status);
}

vxr_status vxr_costmap_write(const char *path, const vxr_snapshot *snapshot,
                             const vxr_map_write_options *options)
{
    costmap plan = {0};
    VXR_TRY(choose_band(path, snapshot, options, &plan));
    VXR_TRY(make_cells(path, snapshot, options->listener, &plan));
    const vxr_status status = save(path, &plan, snapshot->voxel);
    vxr_pixels_destroy(&plan.cells);
    return status;
}
