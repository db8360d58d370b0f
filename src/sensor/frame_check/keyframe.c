#include "sensor/frame_check/keyframe.h"

#include <math.h>
#include <string.h>

#include "base/common.h"
#include "base/float_bits.h"
#include "base/intrinsics.h"

enum {
    CAMERA_COLUMNS = 64,
    CAMERA_ROWS = 48,
    CAMERA_SAMPLES = 256,
    MOST_BEARINGS = 360,
    MOST_POINTS = 30000, /* of a cloud that are looked at */
    MOST_EMPTY_ROWS = 3, /* between a lidar's rings */
};

/* Distances agree within this share of their own size plus the scene's. Nothing is in metres, so
 * that a reading with another scale is judged alike. */
static const float tolerance = 0.02F;

/* Neighbouring cells that differ by more are at an edge, or on a surface seen edge-on. */
static const float roughest = 1.15F;

/* Cells */

/* Every so many pixels, from the middle of the first cell. */
vxr_view_cells vxr_cells_for_camera(const vxr_intrinsics *lens)
{
    const int across = VXR_DIVIDE_UP(lens->width, CAMERA_COLUMNS);
    const int down = VXR_DIVIDE_UP(lens->height, CAMERA_ROWS);
    return (vxr_view_cells){.columns = lens->width / across,
                            .rows = lens->height / down,
                            .is_camera = true,
                            .lens = *lens,
                            .is_pinhole = vxr_is_pinhole(lens),
                            .pixels = {across, down}};
}

static float length_of(const float p[3])
{
    return sqrtf(p[0] * p[0] + p[1] * p[1] + p[2] * p[2]);
}

static bool is_reading(float distance)
{
    return distance > 0 && isfinite(distance);
}

/* Odd, so that it does not keep time with a lidar's rings. */
static size_t point_step(size_t count)
{
    return count / MOST_POINTS | 1;
}

/* An odd number, so that a 2D scanner's plane is the middle of one. */
static int rows_for(int bearings)
{
    return bearings / 3 | 1;
}

/* The axis is the one that the rays lie least along: z for a lidar, y for a camera's cloud. */
vxr_view_cells vxr_cells_for_points(const float *points, size_t count)
{
    double along[3] = {0};
    for (size_t i = 0; i < count; i += point_step(count)) {
        const float *point = points + 3 * i, range = length_of(point);
        for (int axis = 0; axis < 3 && is_reading(range); axis++)
            along[axis] += fabsf(point[axis]) / range;
    }
    vxr_view_cells cells = {.axis = 2};
    for (int axis = 0; axis < 2; axis++)
        if (along[axis] < along[cells.axis])
            cells.axis = axis;
    cells.is_flat = along[cells.axis] < 0.005 * (along[0] + along[1] + along[2]);
    const size_t in_a_ring = cells.is_flat ? count : count / 24;
    cells.columns = (int)VXR_CLAMP(in_a_ring, MOST_BEARINGS / 4, MOST_BEARINGS);
    cells.rows = rows_for(cells.columns);
    return cells;
}

size_t vxr_most_cells(bool is_camera)
{
    return is_camera ? CAMERA_COLUMNS * CAMERA_ROWS : MOST_BEARINGS * rows_for(MOST_BEARINGS);
}

/* The pixel that stands for a camera's cell, along x (0) or y (1). */
static int pixel_of(const vxr_view_cells *cells, int axis, int cell)
{
    return cell * cells->pixels[axis] + cells->pixels[axis] / 2;
}

/* The cell at or before a place in the image, if another comes after it; or -1. */
static int cell_before(const vxr_view_cells *cells, int axis, double pixel)
{
    const double cell = (pixel - pixel_of(cells, axis, 0)) / cells->pixels[axis];
    return cell >= 0 && cell < (axis ? cells->rows : cells->columns) - 1 ? (int)cell : -1;
}

/* A point's cell, or -1. The bearing is measured along a square, which needs no arc tangent. */
static int cell_of(const vxr_view_cells *cells, const float point[3], float range)
{
    const float x = point[(cells->axis + 1) % 3], y = point[(cells->axis + 2) % 3];
    const float row = (point[cells->axis] / range * 0.5F + 0.5F) * (float)cells->rows;
    const float side = y / (fabsf(x) + fabsf(y)), turn = x >= 0 ? 1 + side : 3 - side;
    if (!(row >= 0 && row < (float)cells->rows && turn >= 0))
        return -1;
    return (int)row * cells->columns + (int)(turn * 0.25F * (float)cells->columns) % cells->columns;
}

/* What a frame saw around a ray */

typedef struct interval {
    float nearest, furthest;
    int count;
} interval;

static void widen(interval *seen, float distance)
{
    if (distance > 0) {
        seen->nearest = seen->count++ ? VXR_MIN(seen->nearest, distance) : distance;
        seen->furthest = VXR_MAX(seen->furthest, distance);
    }
}

static bool is_smooth(interval seen)
{
    return seen.count && seen.furthest < roughest * seen.nearest;
}

static interval around_pixel(const vxr_view_cells *cells, const float *distances, int column,
                             int row)
{
    interval seen = {0};
    for (int i = 0; i < 4; i++)
        widen(&seen, distances[(row + i / 2) * cells->columns + column + i % 2]);
    return seen.count >= 3 ? seen : (interval){0};
}

static bool widen_by_row(interval *seen, const vxr_view_cells *cells, const float *distances,
                         int column, int row)
{
    const int before = seen->count;
    for (int i = -1; i <= 1 && row >= 0 && row < cells->rows; i++)
        widen(seen,
              distances[row * cells->columns + (column + i + cells->columns) % cells->columns]);
    return seen->count > before;
}

/* One ring alone would make the ground between two rings look too near or too far, so there must be
 * readings both above and below. */
static interval around_bearing(const vxr_view_cells *cells, const float *distances, int cell)
{
    const int column = cell % cells->columns, row = cell / cells->columns;
    interval seen = {0};
    widen_by_row(&seen, cells, distances, column, row);
    for (int way = -1; way <= 1 && !cells->is_flat; way += 2)
        for (int rows = 1; !widen_by_row(&seen, cells, distances, column, row + way * rows); rows++)
            if (rows > MOST_EMPTY_ROWS)
                return (interval){0};
    return seen.count >= 2 ? seen : (interval){0};
}

/* Taking a frame */

static void take_row(float *distances, const vxr_view_cells *cells, const vxr_pixels *depth,
                     int row, float scale)
{
    const void *pixels = vxr_pixels_row(depth, pixel_of(cells, 1, row));
    const int first = pixel_of(cells, 0, 0), step = cells->pixels[0], count = cells->columns;
    if (depth->format == VXR_U16) {
        for (int i = 0; i < count; i++) {
            const uint16_t units = ((const uint16_t *)pixels)[first + i * step];
            distances[i] = scale * (float)(units == UINT16_MAX ? 0 : units);
        }
        return;
    }
    for (int i = 0; i < count; i++) {
        const float metres = scale * ((const float *)pixels)[first + i * step];
        distances[i] = is_reading(metres) ? metres : 0;
    }
}

/* The library's general calls would be most of the check's time, so a pinhole is done here. */
static bool to_ray(const vxr_view_cells *cells, const double pixel[2], double ray[2])
{
    const vxr_intrinsics *lens = &cells->lens;
    ray[0] = (pixel[0] - lens->cx) / lens->fx;
    ray[1] = (pixel[1] - lens->cy) / lens->fy;
    return cells->is_pinhole || vxr_intrinsics_unproject(lens, pixel, ray);
}

static bool to_pixel(const vxr_view_cells *cells, const double ray[2], double pixel[2])
{
    const vxr_intrinsics *lens = &cells->lens;
    pixel[0] = ray[0] * lens->fx + lens->cx;
    pixel[1] = ray[1] * lens->fy + lens->cy;
    return cells->is_pinhole || vxr_intrinsics_project(lens, ray, pixel);
}

static void take_depth(vxr_keyframe *keyframe, const vxr_view_cells *cells, const vxr_pixels *depth,
                       float scale)
{
    for (int row = 0; row < cells->rows; row++)
        take_row(keyframe->distances + row * cells->columns, cells, depth, row, scale);
    const int count = cells->columns * cells->rows;
    for (int cell = 0; cell < count; cell += count / CAMERA_SAMPLES | 1) {
        const int column = cell % cells->columns, row = cell / cells->columns;
        const float z = keyframe->distances[cell];
        const double pixel[2] = {pixel_of(cells, 0, column), pixel_of(cells, 1, row)};
        double ray[2];
        if (z > 0 && column + 1 < cells->columns && row + 1 < cells->rows &&
            is_smooth(around_pixel(cells, keyframe->distances, column, row)) &&
            to_ray(cells, pixel, ray))
            memcpy(keyframe->samples[keyframe->sample_count++],
                   (float[]){(float)ray[0] * z, (float)ray[1] * z, z}, sizeof *keyframe->samples);
    }
}

static void take_points(vxr_keyframe *keyframe, const vxr_view_cells *cells, const float *points,
                        size_t count)
{
    float *distances = keyframe->distances;
    memset(distances, 0, (size_t)cells->columns * (size_t)cells->rows * sizeof *distances);
    for (size_t i = 0; i < count; i += point_step(count)) {
        const float range = length_of(points + 3 * i);
        const int cell = is_reading(range) ? cell_of(cells, points + 3 * i, range) : -1;
        if (cell >= 0 && (distances[cell] == 0 || range < distances[cell]))
            distances[cell] = range;
    }
    /* Few points are on smooth surfaces. Striding by a large prime spreads those that are taken
     * over the whole cloud, wherever the search ends. */
    const size_t prime = 2654435761;
    for (size_t i = 0; i < VXR_MIN(count, 4 * VXR_KEYFRAME_SAMPLES) &&
                       keyframe->sample_count < VXR_KEYFRAME_SAMPLES;
         i++) {
        const float *point = points + 3 * (i * prime % count), range = length_of(point);
        const int cell = is_reading(range) ? cell_of(cells, point, range) : -1;
        if (cell >= 0 && is_smooth(around_bearing(cells, distances, cell)))
            memcpy(keyframe->samples[keyframe->sample_count++], point, sizeof *keyframe->samples);
    }
}

/* Of a sample, to 3%: positive floats sort as their bits do, and the top ones are enough. */
static float median_of(const float *distances, int count)
{
    enum {
        DROPPED_BITS = 19,
        STEP = 5
    };
    uint16_t histogram[1 << (31 - DROPPED_BITS)] = {0};
    uint32_t bin = UINT32_MAX;
    int readings = 0;
    for (int i = 0; i < count; i += STEP) {
        const uint32_t own = vxr_bits_of(distances[i]) >> DROPPED_BITS;
        if (own) {
            histogram[own]++;
            readings++;
            bin = VXR_MIN(bin, own);
        }
    }
    if (!readings)
        return 0;
    for (int left = (readings + 1) / 2; (left -= histogram[bin]) > 0;)
        bin++;
    return vxr_float_of((2 * bin + 1) << (DROPPED_BITS - 1));
}

void vxr_keyframe_take(vxr_keyframe *keyframe, const vxr_view_cells *cells,
                       const vxr_observation *frame, double depth_scale)
{
    keyframe->sample_count = 0;
    if (cells->is_camera)
        take_depth(keyframe, cells, &frame->depth, (float)depth_scale);
    else
        take_points(keyframe, cells, frame->points, frame->point_count);
    keyframe->median = median_of(keyframe->distances, cells->columns * cells->rows);
}

/* Comparing */

/* Sets *distance to what the sensor would have read for the point. */
static interval look_towards(const vxr_view_cells *cells, const float *distances,
                             const float point[3], bool along_ray, float *distance)
{
    *distance = cells->is_camera && !along_ray ? point[2] : length_of(point);
    if (!cells->is_camera) {
        const int cell = cell_of(cells, point, *distance);
        return cell < 0 ? (interval){0} : around_bearing(cells, distances, cell);
    }
    const double ray[2] = {point[0] / point[2], point[1] / point[2]};
    double pixel[2];
    if (!(point[2] > 0) || !to_pixel(cells, ray, pixel))
        return (interval){0};
    const int column = cell_before(cells, 0, pixel[0]);
    const int row = cell_before(cells, 1, pixel[1]);
    return column < 0 || row < 0 ? (interval){0} : around_pixel(cells, distances, column, row);
}

static void vote(vxr_votes *votes, const vxr_view_cells *cells, const vxr_keyframe *from,
                 const vxr_keyframe *into, const vxr_pose *motion, vxr_compare_options options)
{
    for (int i = 0; i < from->sample_count; i += options.step) {
        const float *sample = from->samples[i];
        const float shrink = options.depth_along_ray ? sample[2] / length_of(sample) : 1;
        float point[3], distance;
        for (int axis = 0; axis < 3; axis++) {
            const double *m = motion->matrix[axis];
            point[axis] =
                (float)(shrink * (m[0] * sample[0] + m[1] * sample[1] + m[2] * sample[2]) + m[3]);
        }
        const interval seen =
            look_towards(cells, into->distances, point, options.depth_along_ray, &distance);
        const float slack = tolerance * (distance + into->median);
        if (seen.count && distance < seen.nearest - slack)
            votes->conflict++;
        else if (is_smooth(seen) && distance <= seen.furthest + slack)
            votes->agree++;
    }
}

vxr_votes vxr_keyframes_compare(const vxr_view_cells *cells, const vxr_keyframe *first,
                                const vxr_keyframe *second, const vxr_pose *motion,
                                vxr_compare_options options)
{
    const vxr_pose backwards = vxr_pose_invert(motion);
    vxr_votes votes = {0};
    vote(&votes, cells, first, second, motion, options);
    vote(&votes, cells, second, first, &backwards, options);
    return votes;
}
