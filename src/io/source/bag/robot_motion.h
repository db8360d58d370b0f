/* What a bag says of a robot's motion. It is all read ahead, in a pass of its own. */
#ifndef VXR_IO_BAG_ROBOT_MOTION_H
#define VXR_IO_BAG_ROBOT_MOTION_H

#include <voxrig/robot.h>

#include "io/ros/tf_buffer.h"
#include "io/source/source.h"

/* Adds the bag's tf to `tf`, and its JointStates to `joints` unless that is NULL. */
vxr_status vxr_bag_read_motion(const vxr_source *source, const vxr_robot *robot, vxr_tf_buffer *tf,
                               vxr_joint_log *joints);

#endif
