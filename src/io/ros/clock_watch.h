/* Tells a clock that has gone back from a message that is merely late or wrongly stamped: after a
 * step back, a clock goes on from where it landed. A watch starts as zeros. */
#ifndef VXR_IO_ROS_CLOCK_WATCH_H
#define VXR_IO_ROS_CLOCK_WATCH_H

#include "base/common.h"

/* How many stamps in a row show where a clock stands. */
#define VXR_CLOCK_WITNESSES 3

typedef struct vxr_stamp_list {
    double times[VXR_CLOCK_WITNESSES];
    int count;
} vxr_stamp_list;

typedef struct vxr_clock_watch {
    vxr_stamp_list recent;  /* the latest before any step in doubt */
    vxr_stamp_list doubted; /* those since that step */
    uint64_t stamps, disorders;
} vxr_clock_watch;

typedef enum vxr_clock_news {
    VXR_CLOCK_RUNS_ON,
    VXR_CLOCK_IN_DOUBT,  /* it may have gone back, doubted.count stamps ago */
    VXR_CLOCK_WENT_BACK, /* the last VXR_CLOCK_WITNESSES stamps are of a new run */
} vxr_clock_news;

vxr_clock_news vxr_clock_watch_add(vxr_clock_watch *watch, double time);

#endif
