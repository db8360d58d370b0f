/* When a level surface that is taken for the floor may be a table instead. Tracking judges a frame
 * by this, and a costmap a whole map. */
#ifndef VXR_BASE_FLOOR_DOUBT_H
#define VXR_BASE_FLOOR_DOUBT_H

#include <stdbool.h>

/* In square metres. Anything larger is a floor, even with stairs or reflections below it. */
#define VXR_LARGEST_TABLE 8.0

/* In metres. What lies no lower than this under a surface may be its own unevenness. */
#define VXR_WELL_BELOW 0.2

/* For one with nothing seen below it. A camera in the hand is less than a metre above a table, but
 * so is a small robot's above the floor; that one must show more of it. */
static inline bool vxr_may_be_table(double area, double sensor_height)
{
    return area < (sensor_height < 1 ? 3 : 0.5);
}

#endif
