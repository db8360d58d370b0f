/* How often a topic's messages come, and how many have gone missing between them. */
#ifndef VXR_IO_LIVE_PACE_H
#define VXR_IO_LIVE_PACE_H

#include "base/common.h"

enum {
    VXR_PACE_STEPS = 32
};

/* It starts as zeros. */
typedef struct vxr_pace {
    double steps[VXR_PACE_STEPS]; /* the latest, in seconds, in a ring */
    uint64_t step_count;
    double period; /* 0 until a few steps have shown it */
    uint64_t missing;
} vxr_pace;

/* Takes the seconds from one stamp to the next. */
void vxr_pace_add(vxr_pace *pace, double step);

#endif
