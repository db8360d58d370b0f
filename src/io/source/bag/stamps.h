/* What the stamps of a series of messages were like. They need not come in order. */
#ifndef VXR_IO_BAG_STAMPS_H
#define VXR_IO_BAG_STAMPS_H

#include "base/common.h"

typedef struct vxr_stamps {
    uint64_t count;
    double first, last;
    double lateness;     /* the most that one lay behind an earlier one */
    double longest_step; /* the most that one lay ahead of all earlier ones */
    int64_t slowness;    /* such steps that are long for tf, less those that are short */
} vxr_stamps;

void vxr_stamps_add(vxr_stamps *stamps, double time);

/* After the part `seen` of a series `whole`, no message is still to come from before this time. */
double vxr_stamps_horizon(const vxr_stamps *whole, const vxr_stamps *seen);

#endif
