/* The usual ways of misreading poses and depth, tried on keyframes that line up badly. */
#ifndef VXR_SENSOR_FRAME_CHECK_CURES_H
#define VXR_SENSOR_FRAME_CHECK_CURES_H

#include <voxrig/frame_check.h>

#include "sensor/frame_check/verdict.h"

typedef struct vxr_cure {
    const char *culprit; /* "the poses look" */
    char advice[800];    /* follows "they would line up" */
    double agreement;
} vxr_cure;

/* Whether some other reading lines the run up, and clearly better than `given` says that the user's
 * does. The options have their defaults. */
bool vxr_find_cure(const vxr_keyframe_run *run, const vxr_frame_check_options *options,
                   const vxr_verdict *given, vxr_cure *cure);

/* Whether a median distance in metres could be a real scene's. */
bool vxr_is_plausible_scene(double metres, bool is_camera);

/* A depth scale that would make the scene plausible, or 0. */
double vxr_plausible_depth_scale(double given, double median_metres);

#endif
