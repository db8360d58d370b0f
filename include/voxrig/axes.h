/* The ways in which tools lay out a camera's axes. voxrig's own poses are always optical. */
#ifndef VOXRIG_AXES_H
#define VOXRIG_AXES_H

#include <voxrig/pose.h>

VXR_BEGIN_API

typedef enum vxr_axes {
    VXR_AXES_OPTICAL = 0, /* x right, y down, z forward */
    VXR_AXES_OPENGL,      /* x right, y up, z backward: Blender, ARKit, NeRF */
    VXR_AXES_ROS,         /* x forward, y left, z up: a camera_link */
    VXR_AXES_NED,         /* x forward, y right, z down: AirSim, TartanAir, PX4 */
} vxr_axes;

/* "optical", "opengl", "ros" or "ned" (static strings); NULL for what is no vxr_axes. */
const char *vxr_axes_name(vxr_axes axes);

/* The pose of a camera's optical frame, from that of its frame with these axes. */
vxr_pose vxr_pose_to_optical(const vxr_pose *pose, vxr_axes axes);

VXR_END_API

#endif
