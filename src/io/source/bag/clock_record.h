/* What the survey learns of one series' clock: where it goes back, repeats itself or hops. */
#ifndef VXR_IO_BAG_CLOCK_RECORD_H
#define VXR_IO_BAG_CLOCK_RECORD_H

#include "io/ros/clock_watch.h"
#include "io/ros/tf_buffer.h"
#include "stamps.h"

/* Beyond this many, a series' runs are not told apart. */
#define VXR_MAX_CLOCK_RUNS 1000

/* The messages from one step back to the next. */
typedef struct vxr_clock_run {
    uint64_t first_message;
    vxr_stamps stamps;
    double first_received, last_received;
    int number;              /* on the timeline */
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

/* A clock that never went back has one run. */
static inline size_t vxr_clock_run_count(const vxr_clock_record *clock)
{
    return VXR_MAX(clock->run_count, 1);
}

static inline vxr_clock_run *vxr_clock_runs(vxr_clock_record *clock)
{
    return clock->run_count ? clock->runs : &clock->current;
}

/* The run of the message at this position. */
const vxr_clock_run *vxr_clock_run_of(const vxr_clock_record *clock, uint64_t message);

#endif
