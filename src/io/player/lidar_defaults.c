#include "lidar_defaults.h"

#include <math.h>

#include "base/common.h"

/* No voxel is below the usual one, and a ray is at most 500 of them long. */
static const struct {
    double range, voxel;
} steps[] = {{5, 0.05}, {10, 0.05}, {15, 0.05}, {25, 0.05}, {35, 0.1},
             {50, 0.1}, {70, 0.2},  {100, 0.2}, {150, 0.5}, {250, 0.5}};

/* Of the readings, and to spare beyond them, since later scans see other things. */
static const double share_in_range = 0.99, headroom = 1.2;

double vxr_range_for_scan(const vxr_observation *scan, bool is_whole)
{
    const double stretch = is_whole ? 1 : headroom;
    size_t within[VXR_COUNT_OF(steps)] = {0}, readings = 0;
    for (size_t i = 0; i < scan->point_count; i++) {
        const double x = scan->points[3 * i], y = scan->points[3 * i + 1],
                     z = scan->points[3 * i + 2];
        const double square = (x * x + y * y + z * z) * stretch * stretch;
        if (!(square > 0 && isfinite(square)))
            continue;
        readings++;
        for (size_t step = 0; step < VXR_COUNT_OF(steps); step++)
            within[step] += square < steps[step].range * steps[step].range;
    }
    const double wanted = (double)readings * (is_whole ? 1 : share_in_range);
    size_t step = 0;
    while (step + 1 < VXR_COUNT_OF(steps) && (double)within[step] < wanted)
        step++;
    return readings ? steps[step].range : 0;
}

double vxr_voxel_for_range(double range)
{
    size_t step = 0;
    while (step + 1 < VXR_COUNT_OF(steps) && steps[step].range < range)
        step++;
    return steps[step].voxel;
}
