/* What filtering readings (filter.c) and clearing voxels (clear.c) share. */
#ifndef VXR_ROBOT_FILTER_H
#define VXR_ROBOT_FILTER_H

#include <voxrig/self_filter.h>

#include "robot/passes.h"
#include "robot/robot.h"

struct vxr_self_filter {
    const vxr_robot *robot;
    vxr_buffer distances; /* the robot's; never empty, so that it tells the device */
};

/* A robot in one posture, seen from one place. */
typedef struct vxr_posture {
    const vxr_robot *robot;
    const vxr_pose *links;
    vxr_pose to_viewer; /* from the links' frame */
    double margin;
    const float *distances;
} vxr_posture;

/* Checks the arguments, and claims the filter for the job. The margin is the robot's padding. */
vxr_status vxr_posture_make(vxr_posture *posture, vxr_job *job, const vxr_self_filter *filter,
                            const vxr_pose *links, const vxr_pose *viewer);

/* A shape's pose for the viewer, and a box around it and the margin. */
vxr_pose vxr_posture_find(const vxr_posture *posture, int shape, vxr_box *bounds);

/* As many shapes as fit, from `first` on. */
void vxr_posture_place(const vxr_posture *posture, int first, vxr_placed_shapes *placed);

/* Takes the readings around a robot's mask out of a stereo pair's f32 depth, of the same size. */
vxr_status vxr_drop_rim(vxr_stream *stream, vxr_image mask, vxr_image depth);

#endif
