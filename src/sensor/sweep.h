/* A lidar measures its points one after another, and may move meanwhile. A sweep says how, and
 * brings each point into the frame that the lidar had in the middle of it. */
#ifndef VXR_SENSOR_SWEEP_H
#define VXR_SENSOR_SWEEP_H

#include <voxrig/trajectory.h>

#include "base/float_bits.h"
#include "core/job.h"

VXR_BEGIN_C

/* Within a piece, points move along a straight line. At 4 rad/s and ten sweeps a second, that is
 * 1.2 mm from the arc for a point 60 m away. */
enum {
    VXR_SWEEP_PIECES = 32
};

typedef struct vxr_sweep {
    float first, last; /* the points' times, in seconds after the scan's own */
    bool has_motion;
    float to_middle[VXR_SWEEP_PIECES + 1][3][4];
} vxr_sweep;

static inline double vxr_sweep_middle(const vxr_sweep *sweep)
{
    return ((double)sweep->first + sweep->last) / 2;
}

/* Sets `first` and `last`, or refuses times that cannot be those of one sweep. */
vxr_status vxr_sweep_span(vxr_sweep *sweep, const float *points, const float *times, size_t count);

/* Sets `has_motion` and `to_middle`, and *middle with the lidar's pose, from the poses of the body
 * that it is mounted on. There must be one at `time`. Where they end within the sweep, the body
 * goes on as it was going; unless `may_wait`, when the answer is VXR_LOOKUP_NOT_YET. */
vxr_lookup vxr_sweep_follow(vxr_sweep *sweep, vxr_trajectory *body, double time,
                            const vxr_pose *mounting, bool may_wait, vxr_pose *middle);

/* `points` are float[3], and `times` as many floats. `corrected` may be `points`. A point whose
 * time is not finite becomes NaN. */
vxr_status vxr_sweep_correct(vxr_stream *stream, const vxr_sweep *sweep, vxr_buffer points,
                             vxr_buffer times, vxr_buffer corrected);

typedef struct vxr_sweep_work {
    vxr_sweep sweep;
    float pieces_a_second;
    const float *points, *times;
    float *corrected;
    size_t count;
} vxr_sweep_work;

VXR_INLINE void vxr_sweep_correct_point(const vxr_sweep_work *work, size_t i)
{
    const float x = work->points[3 * i], y = work->points[3 * i + 1], z = work->points[3 * i + 2];
    const float place = (work->times[i] - work->sweep.first) * work->pieces_a_second;
    /* Drivers put a missed return at the sensor, and it must not turn into a reading near it. */
    const bool is_reading =
        (x != 0 || y != 0 || z != 0) && place >= 0 && place <= VXR_SWEEP_PIECES + 1;
    const int piece = is_reading ? VXR_MIN((int)place, VXR_SWEEP_PIECES - 1) : 0;
    const float fraction = place - (float)piece;
    for (int axis = 0; axis < 3; axis++) {
        const float *a = work->sweep.to_middle[piece][axis];
        const float *b = work->sweep.to_middle[piece + 1][axis];
        const float from = a[0] * x + a[1] * y + a[2] * z + a[3];
        const float to = b[0] * x + b[1] * y + b[2] * z + b[3];
        const float value = from + fraction * (to - from);
        work->corrected[3 * i + axis] =
            vxr_choose(vxr_mask(is_reading) & vxr_finite_mask(value), value, VXR_NAN_BITS);
    }
}

void vxr_sweep_correct_cuda(const vxr_job *job, const vxr_sweep_work *work);

VXR_END_C

#endif
