/* One sweep of the lidar, and the arithmetic of a beam, which both back ends compile. */
#ifndef VXR_SIM_SCAN_H
#define VXR_SIM_SCAN_H

#include "sim/hit.h"

VXR_BEGIN_C

#define VXR_LIDAR_RANGE 120.0F

/* The beams that fire together. They fan out in the half plane of `out` and `up`. */
typedef struct vxr_column {
    float origin[3]; /* from where the sweep began, along the world's axes */
    float out[3], up[3], across[3];
    float forward, left; /* `out` in the lidar's own frame */
    float time;
} vxr_column;

typedef struct vxr_scan {
    float *points, *times; /* `times` may be NULL */
    uint8_t *moving;       /* so may this */

    const vxr_column *columns;
    int column_count, beam_count;
    float level[VXR_MAX_SIM_BEAMS], steep[VXR_MAX_SIM_BEAMS]; /* each elevation's cosine and sine */

    const float *normals;   /* one a point, or NULL for no noise */
    const uint32_t *events; /* the same, for dropouts */
    float noise;
    uint32_t dropout_below; /* of 2^31 */

    vxr_seen air;
    int count;
    const vxr_seen *solids;
} vxr_scan;

VXR_INLINE vxr_sight vxr_beam_of(const vxr_scan *scan, const vxr_column *column, int beam)
{
    const float level = scan->level[beam], steep = scan->steep[beam];
    const vxr_sight ray = {level * column->out[0] + steep * column->up[0] + VXR_NUDGE,
                           level * column->out[1] + steep * column->up[1] + VXR_NUDGE,
                           level * column->out[2] + steep * column->up[2] + VXR_NUDGE};
    return ray;
}

VXR_INLINE vxr_seen vxr_seen_by(const vxr_column *column, const vxr_seen *solid)
{
    vxr_seen seen = *solid;
    for (int axis = 0; axis < 3; axis++)
        seen.centre[axis] -= column->origin[axis];
    return seen;
}

/* How far a solid's box reaches in one direction, or with a `sign` of -1 in the opposite one. */
VXR_INLINE float vxr_extent(const vxr_seen *solid, const float way[3], float sign)
{
    float extent = 0;
    for (int axis = 0; axis < 3; axis++)
        extent += sign * way[axis] * solid->centre[axis] + fabsf(way[axis]) * solid->half[axis];
    return extent;
}

VXR_INLINE bool vxr_column_may_meet(const vxr_column *column, const vxr_seen *solid)
{
    return vxr_extent(solid, column->across, 1) >= 0 &&
           vxr_extent(solid, column->across, -1) >= 0 && vxr_extent(solid, column->out, 1) >= 0;
}

/* From the ranges of the nearest still solid and the nearest that moves. */
VXR_INLINE void vxr_scan_store(const vxr_scan *scan, int column_index, int beam, float still,
                               float mover)
{
    const float range = vxr_lesser(mover, still);
    const vxr_column *column = &scan->columns[column_index];
    const size_t index = (size_t)column_index * (size_t)scan->beam_count + (size_t)beam;
    const float read = range + (scan->normals ? scan->noise * scan->normals[index] : 0);
    const bool is_dropped = scan->events && scan->events[index] >> 1 < scan->dropout_below;
    const uint32_t returned = vxr_mask(!is_dropped && range <= VXR_LIDAR_RANGE && read > 0);
    const float level = read * scan->level[beam];
    float *point = scan->points + 3 * index;
    point[0] = vxr_choose(returned, level * column->forward, VXR_NAN_BITS);
    point[1] = vxr_choose(returned, level * column->left, VXR_NAN_BITS);
    point[2] = vxr_choose(returned, read * scan->steep[beam], VXR_NAN_BITS);
    if (scan->times)
        scan->times[index] = column->time;
    if (scan->moving)
        scan->moving[index] = (uint8_t)(returned & vxr_mask(mover < still));
}

typedef void vxr_scan_column_fn(const void *scan, int column);
VXR_SIMD_DECLARE(vxr_scan_column_fn, vxr_scan_column);

void vxr_scan_cuda(const vxr_job *job, const vxr_scan *scan);

VXR_END_C

#endif
