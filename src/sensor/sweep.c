#include "sensor/sweep.h"

#include <math.h>

/* In seconds. The slowest lidars turn once a second. */
static const float farthest_time = 2;
static const double shortest_baseline = 1e-3;

enum {
    POINTS_A_TASK = 8192
};

vxr_status vxr_sweep_span(vxr_sweep *sweep, const float *points, const float *times, size_t count)
{
    float first = INFINITY, last = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        const float *point = points + 3 * i;
        const float size = fabsf(point[0]) + fabsf(point[1]) + fabsf(point[2]);
        if (vxr_positive_mask(size) & vxr_finite_mask(times[i])) {
            first = VXR_MIN(first, times[i]);
            last = VXR_MAX(last, times[i]);
        }
    }
    if (first > last)
        first = last = 0;
    if (first < -farthest_time || last > farthest_time)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "point_times run from %g to %g, but they are seconds after the scan's own "
                        "time, and within %g of it",
                        first, last, farthest_time);
    sweep->first = first;
    sweep->last = last;
    sweep->has_motion = false;
    return VXR_OK;
}

/* The pose at `time`, which lies beyond `edge`, if the body keeps the pace that it had there. */
static vxr_pose extrapolate(vxr_trajectory *body, double edge, const vxr_pose *at_edge, double time,
                            double baseline)
{
    const double back = time > edge ? -1 : 1;
    vxr_pose before;
    if (vxr_trajectory_find(body, edge + back * baseline, &before) != VXR_LOOKUP_FOUND)
        baseline /= 2;
    if (vxr_trajectory_find(body, edge + back * baseline, &before) != VXR_LOOKUP_FOUND)
        return *at_edge;
    /* The same step again and again, as a body that drives round a bend takes. */
    const vxr_pose inverse = vxr_pose_invert(&before), identity = vxr_pose_identity();
    const vxr_pose step = vxr_pose_compose(&inverse, at_edge);
    const vxr_pose part = vxr_pose_interpolate(&identity, &step, fabs(time - edge) / baseline);
    return vxr_pose_compose(at_edge, &part);
}

vxr_lookup vxr_sweep_follow(vxr_sweep *sweep, vxr_trajectory *body, double time,
                            const vxr_pose *mounting, bool may_wait, vxr_pose *middle)
{
    vxr_pose at_time, poses[VXR_SWEEP_PIECES + 1];
    const vxr_lookup lookup = vxr_trajectory_find(body, time, &at_time);
    if (lookup != VXR_LOOKUP_FOUND)
        return lookup;
    if (may_wait && vxr_trajectory_find(body, time + sweep->last, NULL) == VXR_LOOKUP_NOT_YET)
        return VXR_LOOKUP_NOT_YET;

    /* Outwards from the scan's own time: first to earlier times, and then to later ones. */
    const double length = (double)sweep->last - sweep->first;
    for (int direction = -1; direction <= 1; direction += 2) {
        double edge = time;
        vxr_pose at_edge = at_time;
        for (int step = 0; step <= VXR_SWEEP_PIECES; step++) {
            const int i = direction > 0 ? step : VXR_SWEEP_PIECES - step;
            const double after = sweep->first + length * i / VXR_SWEEP_PIECES;
            if ((after >= 0) != (direction > 0))
                continue;
            if (vxr_trajectory_find(body, time + after, &poses[i]) == VXR_LOOKUP_FOUND) {
                edge = time + after;
                at_edge = poses[i];
            } else {
                poses[i] = extrapolate(body, edge, &at_edge, time + after,
                                       fmax(length, shortest_baseline));
            }
        }
    }

    sweep->has_motion = false;
    for (int i = 1; i <= VXR_SWEEP_PIECES; i++)
        for (int k = 0; k < 12; k++)
            sweep->has_motion |=
                fabs(poses[i].matrix[k / 4][k % 4] - poses[0].matrix[k / 4][k % 4]) > 1e-9;
    *middle = vxr_pose_compose(&poses[VXR_SWEEP_PIECES / 2], mounting);
    const vxr_pose from_world = vxr_pose_invert(middle);
    for (int i = 0; i <= VXR_SWEEP_PIECES; i++) {
        const vxr_pose lidar = vxr_pose_compose(&poses[i], mounting);
        const vxr_pose to_middle = vxr_pose_compose(&from_world, &lidar);
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 4; column++)
                sweep->to_middle[i][row][column] = (float)to_middle.matrix[row][column];
    }
    return VXR_LOOKUP_FOUND;
}

static void correct_some(void *data, int index, int worker)
{
    (void)worker;
    const vxr_sweep_work *work = data;
    const size_t first = (size_t)index * POINTS_A_TASK;
    for (size_t i = first; i < VXR_MIN(first + POINTS_A_TASK, work->count); i++)
        vxr_sweep_correct_point(work, i);
}

vxr_status vxr_sweep_correct(vxr_stream *stream, const vxr_sweep *sweep, vxr_buffer points,
                             vxr_buffer times, vxr_buffer corrected)
{
    const float length = sweep->last - sweep->first;
    vxr_sweep_work work = {*sweep, length > 1e-9f ? VXR_SWEEP_PIECES / length : 0};
    vxr_job job;
    vxr_job_begin(&job, "correcting a sweep", stream);
    work.points = vxr_job_buffer(&job, "points", points, VXR_READ).data;
    const vxr_span when = vxr_job_buffer(&job, "times", times, VXR_READ);
    work.times = when.data;
    work.count = when.count;
    work.corrected = vxr_job_buffer(&job, "corrected", corrected, VXR_WRITE).data;
    if (job.status || work.count == 0)
        return vxr_job_end(&job, job.status);
    if (VXR_ON_GPU(&job))
        vxr_sweep_correct_cuda(&job, &work);
    else
        vxr_job_parallel(&job, (int)VXR_DIVIDE_UP(work.count, POINTS_A_TASK), correct_some, &work);
    return vxr_job_end(&job, VXR_OK);
}
