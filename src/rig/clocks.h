/* A live rig's defence against bad time stamps: outliers, clocks that are set or start again, and
 * sensors on different clocks. A replay needs none, since its times may not fall. */
#ifndef VXR_RIG_CLOCKS_H
#define VXR_RIG_CLOCKS_H

#include <voxrig/trajectory.h>

/* A warning, to be given once the rig's lock is let go. It is empty if there is none. */
typedef struct vxr_clock_warning {
    char text[400];
} vxr_clock_warning;

/* The body's poses. A stamp far from the others is doubted until the next one bears it out. */
typedef struct vxr_pose_clock {
    bool has_begun, has_doubt;
    double latest; /* of the stamps that are believed */
    double doubted;
    vxr_pose doubted_pose;
    double restarted_at; /* by vxr_now */
    uint64_t repeats, troubles;
} vxr_pose_clock;

/* Adds the pose, and keeps `history` seconds behind the latest believed one. */
vxr_status vxr_pose_clock_add(vxr_pose_clock *clock, vxr_trajectory *poses, double history,
                              double time, const vxr_pose *pose, vxr_clock_warning *warning);

/* One camera's frames, or all of a rig's. */
typedef struct vxr_frame_clock {
    bool has_begun;
    double stamp, seen_at; /* of the last frame; the second by vxr_now */
    double steady;         /* its time on a clock that all cameras share and that never jumps */
    double offset;         /* from a stamp to that */
    double stamp_before_jump;
    double stepped_back_at; /* by vxr_now */
    uint64_t repeats, troubles;
} vxr_frame_clock;

/* Returns the frame's steady time. */
double vxr_frame_clock_see(vxr_frame_clock *camera, vxr_frame_clock *rig, const char *name,
                           double stamp, double now, vxr_clock_warning *warning);

/* What a look-up at a camera's `stamp` is worth. It is VXR_LOOKUP_NOT_YET if it rests on a doubted
 * pose, or for up to `patience` seconds, on poses from before the camera's clock started again. */
vxr_lookup vxr_clocks_judge(const vxr_pose_clock *poses, const vxr_frame_clock *camera,
                            double stamp, double patience, vxr_lookup lookup);

#endif
