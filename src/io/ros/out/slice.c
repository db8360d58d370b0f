/* How far each known cell of the grid is from an occupied one, as a cloud. It is measured in the
 * plane, since in 3D the floor would be the nearest obstacle almost everywhere. */
#include <string.h>

#include "plane.h"

static int reach_of(const vxr_ros_output *output)
{
    return (int)ceil(output->options.max_distance / output->voxel);
}

/* For each cell, the way along its row to an occupied one, up to `far`. */
static void measure_rows(const int8_t *cells, vxr_area area, int far, int16_t *gaps)
{
    const size_t width = (size_t)vxr_area_side(area, 0);
    for (size_t row = 0; row < vxr_area_cells(area); row += width) {
        int gap = far;
        for (size_t i = row; i < row + width; i++) {
            gap = cells[i] == VXR_GRID_OCCUPIED ? 0 : VXR_MIN(gap + 1, far);
            gaps[i] = (int16_t)gap;
        }
        for (size_t i = row + width - 1; i > row; i--)
            gaps[i - 1] = (int16_t)VXR_MIN(gaps[i - 1], gaps[i] + 1);
    }
}

static int squared_distance(const int16_t *gap, ptrdiff_t width, int reach)
{
    int least = *gap * *gap;
    for (int rows = 1; rows <= reach && rows * rows < least; rows++) {
        const int across = VXR_MIN(gap[rows * width], gap[-rows * width]);
        least = VXR_MIN(least, rows * rows + across * across);
    }
    return least;
}

static void measure(const vxr_plane *plane, int8_t *cells, int16_t *gaps, vxr_area area,
                    float *distances)
{
    const vxr_ros_output *output = plane->output;
    const int reach = reach_of(output);
    const vxr_area wide = vxr_area_widened(area, reach), kept = vxr_area_shared(wide, plane->crop);
    for (int64_t y = wide.low[1]; y < wide.high[1]; y++)
        for (int64_t x = wide.low[0]; x < wide.high[0]; x++)
            if (x < kept.low[0] || x >= kept.high[0] || y < kept.low[1] || y >= kept.high[1])
                cells[vxr_area_index(wide, x, y)] = VXR_GRID_UNKNOWN;
    measure_rows(cells, wide, reach, gaps);
    memset(distances, 0xFF, vxr_area_cells(area) * sizeof *distances);
    for (int64_t y = area.low[1]; y < area.high[1]; y++) {
        for (int64_t x = area.low[0]; x < area.high[0]; x++) {
            const size_t at = vxr_area_index(wide, x, y);
            if (cells[at] == VXR_GRID_UNKNOWN)
                continue;
            const int squared = squared_distance(&gaps[at], vxr_area_side(wide, 0), reach);
            distances[vxr_area_index(area, x, y)] =
                (float)fmin(sqrt(squared) * output->voxel, output->options.max_distance);
        }
    }
}

static vxr_status draw_distances(vxr_stream *stream, const vxr_plane *plane, vxr_area area,
                                 vxr_band layers, void *distances)
{
    const vxr_area wide = vxr_area_widened(area, reach_of(plane->output));
    const size_t count = vxr_area_cells(wide);
    int16_t *gaps = vxr_alloc(count, sizeof *gaps + sizeof(int8_t), "a slice of distances");
    if (!gaps)
        return VXR_ERROR_MEMORY;
    int8_t *cells = (int8_t *)(gaps + count);
    const vxr_status status = vxr_draw_costmap(stream, plane, wide, layers, cells);
    if (!status)
        measure(plane, cells, gaps, area, distances);
    vxr_free(gaps);
    return status;
}

static vxr_status start(vxr_stream *stream, vxr_ros_output *output)
{
    double *max_distance = &output->options.max_distance;
    const double farthest = VXR_MAX_COSTMAP_REACH * output->voxel;
    if (*max_distance == 0)
        *max_distance = fmin(2, farthest);
    if (!(*max_distance > 0 && *max_distance <= farthest))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "max_distance is %g, but must be above 0 and at most %g", *max_distance,
                        farthest);
    return vxr_plane_start(stream, output->state, output, draw_distances, sizeof(float),
                           reach_of(output));
}

static void finish(vxr_ros_output *output)
{
    vxr_plane_finish(output->state);
}

/* Gives their number. `points` may be NULL. */
static size_t list_points(const vxr_plane *plane, vxr_cloud_point *points)
{
    const double voxel = plane->output->voxel;
    size_t count = 0;
    for (size_t i = 0; i < plane->tiles.count; i++) {
        const vxr_tile *tile = plane->tiles.records[i];
        for (int64_t y = tile->known.low[1]; y < tile->known.high[1]; y++) {
            for (int64_t x = tile->known.low[0]; x < tile->known.high[0]; x++) {
                const float distance = ((float *)tile->cells)[vxr_area_index(tile->area, x, y)];
                if (points && !isnan(distance))
                    points[count] = (vxr_cloud_point){(float)(((double)x + 0.5) * voxel),
                                                      (float)(((double)y + 0.5) * voxel),
                                                      (float)(2 * voxel), .intensity = distance};
                count += !isnan(distance);
            }
        }
    }
    return count;
}

static vxr_status write_slice(vxr_ros_output *output, const vxr_turn *turn)
{
    vxr_plane *plane = output->state;
    vxr_area changed;
    VXR_TRY(vxr_plane_follow(plane, turn, &changed));
    if (turn->want == VXR_ROS_WHOLE || !vxr_area_is_empty(changed))
        list_points(plane, vxr_cdr_cloud(turn->cdr, list_points(plane, NULL), "intensity"));
    return VXR_OK;
}

const vxr_writer_kind vxr_slice_writer = {
    .state_bytes = sizeof(vxr_plane),
    .needs_moving_voxels = true,
    .tells_changes = true,
    .start = start,
    .finish = finish,
    .write = write_slice,
};
