/* One tf frame's transforms, in order of time. They may be added in any order; of two at the same
 * time, the one added last holds. A series starts as zeros. */
#ifndef VXR_IO_ROS_TF_SAMPLES_H
#define VXR_IO_ROS_TF_SAMPLES_H

#include <voxrig/pose.h>

#include "base/common.h"

typedef struct vxr_tf_sample {
    double time, received;
    int parent;
    int run; /* of a clock that started again; samples of two runs are never interpolated */
    vxr_pose pose;
    uint64_t serial; /* the series fills this in */
} vxr_tf_sample;

typedef struct vxr_tf_samples {
    vxr_tf_sample *items; /* those from `first` to before `end` are kept */
    size_t first, end, capacity;
    size_t unsorted; /* how many at the end have yet to find their places */
    uint64_t added;
} vxr_tf_samples;

void vxr_tf_samples_destroy(vxr_tf_samples *samples);
vxr_status vxr_tf_samples_add(vxr_tf_samples *samples, const vxr_tf_sample *sample);

/* The last sample at `time` or before it, and the first after it; NULL where there is none. They
 * last until the series next changes. */
typedef struct vxr_tf_neighbours {
    const vxr_tf_sample *before, *after;
} vxr_tf_neighbours;

vxr_tf_neighbours vxr_tf_samples_around(vxr_tf_samples *samples, double time);

/* Forgets those that no look-up at `time` or later needs. */
void vxr_tf_samples_drop_before(vxr_tf_samples *samples, double time);

/* Forgets those that are later than `time`, and all but the last `count` that were added. */
void vxr_tf_samples_keep(vxr_tf_samples *samples, double time, uint64_t count);

#endif
