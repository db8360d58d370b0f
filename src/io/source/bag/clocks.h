/* Clocks that go back, repeat themselves or disagree. The survey keeps a record of each series of
 * messages, and the series that a map needs are then laid on one timeline. */
#ifndef VXR_IO_BAG_CLOCKS_H
#define VXR_IO_BAG_CLOCKS_H

#include <voxrig/io/recording.h>

#include "io/ros/clock_watch.h"
#include "io/ros/tf_buffer.h"
#include "stamps.h"

/* Beyond this many, a series' runs are not told apart. */
#define VXR_MAX_CLOCK_RUNS 1000

/* One series (clock_record.c) */

/* The messages from one step back to the next. */
typedef struct vxr_clock_run {
    uint64_t first_message;
    vxr_stamps stamps;
    double from, to;         /* the step that began it */
    bool recorder_went_back; /* too, as in a file whose messages are out of order */
} vxr_clock_run;

/* It starts as zeros. */
typedef struct vxr_clock_record {
    vxr_clock_watch watch;
    vxr_tf_moment previous;
    vxr_clock_run *runs; /* after vxr_clock_record_finish; none if the clock never went back */
    size_t run_count, run_capacity;
    vxr_clock_run current, before_doubt, doubted;

    uint64_t repeats; /* of the stamp before */
    uint64_t hops;    /* long steps back that did not last */
    double longest_hop;
    double latencies[16]; /* from stamp to recorder, evenly through the series */
    int latency_count, halvings;
} vxr_clock_record;

vxr_status vxr_clock_record_add(vxr_clock_record *clock, vxr_tf_moment moment);
vxr_status vxr_clock_record_finish(vxr_clock_record *clock);
void vxr_clock_record_destroy(vxr_clock_record *clock);

/* The median of the seconds from a stamp to the recorder. */
double vxr_clock_latency(const vxr_clock_record *clock);

/* Which run the message at this position belongs to. */
size_t vxr_clock_run_of(const vxr_clock_record *clock, uint64_t message);

/* Several series (timeline.c) */

typedef struct vxr_series {
    char name[400];
    const vxr_clock_record *clock;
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
