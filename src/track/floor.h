/* Finds the floor in a frame's samples, on the host. */
#ifndef VXR_TRACK_FLOOR_H
#define VXR_TRACK_FLOOR_H

#include "track/samples.h"

typedef struct vxr_floor {
    vxr_pose sensor; /* above the origin and looking along x, where z = 0 is the floor */
    double area;     /* square metres of it that were seen */
    double table;    /* the height of a surface that gave the tilt but is no floor; or 0 */
    bool may_be_table;
} vxr_floor;

/* The tilt is that of a large plane, less than 60 degrees from facing `up`. If a table could be as
 * large and things are seen well below it, the floor is the lowest of those. False with no plane.
 */
bool vxr_find_floor(const vxr_sample *samples, int count, const float up[3], const float forward[3],
                    vxr_floor *floor);

/* Says which floor was taken: a warning if it is doubtful, and otherwise a note. */
void vxr_floor_tell(const vxr_floor *floor, vxr_listener warnings, vxr_listener notes);

#endif
