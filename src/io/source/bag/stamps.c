#include "stamps.h"

#include <math.h>

#include "io/ros/tf_buffer.h"

void vxr_stamps_add(vxr_stamps *stamps, double time)
{
    if (stamps->count++ == 0)
        stamps->first = stamps->last = time;
    const double step = time - stamps->last;
    if (step > 0)
        stamps->slowness += step > VXR_TF_SLOW_INTERVAL ? 1 : -1;
    stamps->longest_step = fmax(stamps->longest_step, step);
    stamps->lateness = fmax(stamps->lateness, -step);
    stamps->first = fmin(stamps->first, time);
    stamps->last = fmax(stamps->last, time);
}

double vxr_stamps_horizon(const vxr_stamps *whole, const vxr_stamps *seen)
{
    if (seen->count >= whole->count)
        return INFINITY;
    /* The microsecond covers the rounding of the two differences. */
    const double slack = whole->lateness > 0 ? whole->lateness + 1e-6 : 0;
    return seen->count ? fmax(whole->first, seen->last - slack) : whole->first;
}
