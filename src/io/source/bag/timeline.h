/* The series of messages that a map needs, laid on one timeline. */
#ifndef VXR_IO_BAG_TIMELINE_H
#define VXR_IO_BAG_TIMELINE_H

#include "tf_survey.h"

typedef struct vxr_series {
    const char *topic;       /* its name, */
    const vxr_tf_edge *edge; /* or else what it is named after */
    vxr_clock_record *clock;
    vxr_stamps *stamps; /* which come to describe it on the timeline */
} vxr_series;

typedef struct vxr_interval {
    double from, to;
} vxr_interval;

/* It starts as zeros. */
typedef struct vxr_timeline {
    double
        *shifts; /* added to each run's stamps, so that it follows the last; NULL if all is one */
    vxr_interval *doubtful; /* times that came twice, and cannot be told apart */
    size_t doubtful_count, doubtful_capacity;
} vxr_timeline;

/* `has_poses` is whether the frames' times decide their poses, and `has_file` whether a pose file
 * does that. It warns of what it finds, and refuses what cannot be put right. */
vxr_status vxr_timeline_make(vxr_timeline *timeline, const vxr_series *series, size_t count,
                             bool has_poses, bool has_file, vxr_listener listener);
void vxr_timeline_destroy(vxr_timeline *timeline);

/* The run of a series' message, and its shift. */
int vxr_timeline_run(const vxr_timeline *timeline, const vxr_clock_record *clock, uint64_t message);
double vxr_timeline_shift(const vxr_timeline *timeline, int run);

bool vxr_timeline_is_doubtful(const vxr_timeline *timeline, double time);

#endif
