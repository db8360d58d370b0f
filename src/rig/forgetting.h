/* A rig's window and decay. They go by the frames' own times, so a replay forgets alike on every
 * run. */
#ifndef VXR_RIG_FORGETTING_H
#define VXR_RIG_FORGETTING_H

#include <voxrig/rig.h>

/* Starts zeroed, but for the first two. */
typedef struct vxr_forgetting {
    double window, half_life; /* 0 for none */
    bool has_begun;
    double cropped_at, decayed_at;
    vxr_box visited; /* by the cameras since the last cropping */
} vxr_forgetting;

/* Call it before each frame goes into the map. Blocks when something is due. */
vxr_status vxr_forget_before(vxr_stream *stream, vxr_map *map, vxr_forgetting *forgetting,
                             double time, const vxr_pose *pose);

/* Whether that would change the map before a frame at this time. */
bool vxr_forgetting_is_due(const vxr_forgetting *forgetting, double time);

#endif
