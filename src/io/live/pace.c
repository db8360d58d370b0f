#include "pace.h"

#include <math.h>

enum {
    LEAST_STEPS = 6
};

/* In periods: how far a step may lie from a whole number of them. */
static const double jitter = 0.25;

static int known_steps(const vxr_pace *pace)
{
    return (int)VXR_MIN(pace->step_count, VXR_PACE_STEPS);
}

/* Losses only lengthen steps, so the period is among the short ones: the first that an eighth of
 * them do not exceed, averaged with those near it. */
static double find_period(const vxr_pace *pace)
{
    const int count = known_steps(pace);
    double shortest = INFINITY;
    for (int i = 0; i < count; i++) {
        int not_above = 0;
        for (int k = 0; k < count; k++)
            not_above += pace->steps[k] <= pace->steps[i];
        if (8 * not_above > count)
            shortest = fmin(shortest, pace->steps[i]);
    }
    double sum = 0;
    int near = 0;
    for (int i = 0; i < count; i++) {
        const bool is_near = fabs(pace->steps[i] / shortest - 1) < 2 * jitter;
        sum += is_near ? pace->steps[i] : 0;
        near += is_near;
    }
    return sum / near;
}

/* A publisher that keeps no beat shows no losses. */
static bool keeps_a_beat(const vxr_pace *pace)
{
    int on_beat = 0;
    for (int i = 0; i < known_steps(pace); i++) {
        const double periods = pace->steps[i] / pace->period;
        on_beat += fabs(periods - fmax(round(periods), 1)) < jitter;
    }
    return 8 * on_beat >= 7 * known_steps(pace);
}

void vxr_pace_add(vxr_pace *pace, double step)
{
    pace->steps[pace->step_count++ % VXR_PACE_STEPS] = step;
    if (pace->step_count < LEAST_STEPS)
        return;
    pace->period = find_period(pace);
    const double periods = step / pace->period;
    if (periods > 2 - jitter && keeps_a_beat(pace))
        pace->missing += (uint64_t)round(periods) - 1;
}
