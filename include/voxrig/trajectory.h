/* Timed poses, and the pose at any time between them. Everything here runs on the host, and
 * threads may add, look up and drop at once. */
#ifndef VOXRIG_TRAJECTORY_H
#define VOXRIG_TRAJECTORY_H

#include <voxrig/pose.h>

VXR_BEGIN_API

typedef struct vxr_trajectory vxr_trajectory;

typedef struct vxr_trajectory_options {
    size_t struct_size;
    double max_gap; /* seconds between two poses that may be interpolated; default 0.5; or +Inf */
    double history; /* seconds to keep behind the newest pose; default everything */
} vxr_trajectory_options;

vxr_status vxr_trajectory_create(vxr_trajectory **trajectory,
                                 const vxr_trajectory_options *options);
void vxr_trajectory_destroy(vxr_trajectory **trajectory);

/* Poses may come in any order; of two at the same time, the one added last holds. */
vxr_status vxr_trajectory_add(vxr_trajectory *trajectory, double time, const vxr_pose *pose);

typedef enum vxr_lookup {
    VXR_LOOKUP_FOUND = 0,
    VXR_LOOKUP_BEFORE_FIRST, /* earlier than every pose that is kept, or NaN */
    VXR_LOOKUP_NOT_YET,      /* later than every pose so far, or there are none */
    VXR_LOOKUP_IN_GAP,       /* between two poses that are more than max_gap apart */
} vxr_lookup;

/* Fills *pose only if it is found. A pose's own time gives that pose exactly, as does any time
 * within a microsecond of it where there would otherwise be none. Never extrapolates. */
vxr_lookup vxr_trajectory_find(vxr_trajectory *trajectory, double time, vxr_pose *pose);

/* Forgets the poses that no look-up at `time` or later needs. */
void vxr_trajectory_drop_before(vxr_trajectory *trajectory, double time);

/* Forgets the poses later than `time`; -Inf forgets all. */
void vxr_trajectory_drop_after(vxr_trajectory *trajectory, double time);

/* How many poses are kept. If there are any, fills `first` and `last`, which may be NULL, with
 * their earliest and latest times. */
size_t vxr_trajectory_span(vxr_trajectory *trajectory, double *first, double *last);

VXR_END_API

#endif
