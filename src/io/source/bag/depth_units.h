/* The unit of a RealSense's depth, which may change during a recording. */
#ifndef VXR_IO_BAG_DEPTH_UNITS_H
#define VXR_IO_BAG_DEPTH_UNITS_H

#include "base/common.h"

#define VXR_MAX_UNIT_CHANGES 1000

typedef struct vxr_unit_change {
    double received;
    double scale; /* metres a unit */
} vxr_unit_change;

/* As one topic states them. It starts as zeros; free `changes` with vxr_free. */
typedef struct vxr_depth_units {
    vxr_unit_change *changes;
    size_t count, capacity;
} vxr_depth_units;

/* A scale of 0 says nothing. */
vxr_status vxr_depth_units_add(vxr_depth_units *units, double received, double scale);

/* The largest that holds for an image received from `first` to `last`; 0 if none is stated. The
 * first unit also holds before it was stated. */
double vxr_depth_units_during(const vxr_depth_units *units, double first, double last);

/* Brings u16 depth to a larger unit; `ratio` is its own over that. */
void vxr_depth_rescale(const vxr_pixels *depth, double ratio);

#endif
