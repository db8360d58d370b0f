/* Finds the floor in a frame's samples, on the host. */
#ifndef VXR_TRACK_FLOOR_H
#define VXR_TRACK_FLOOR_H

#include "track/samples.h"

/* Gives the sensor's pose in a world whose z = 0 is the floor, with the sensor above the origin and
 * looking along x. A floor is a large plane with nothing under it, less than 60 degrees from facing
 * `up`. False if there is none. */
bool vxr_find_floor(const vxr_sample *samples, int count, const float up[3], const float forward[3],
                    vxr_pose *pose);

#endif
