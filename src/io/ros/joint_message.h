/* sensor_msgs/JointState. */
#ifndef VXR_IO_ROS_JOINT_MESSAGE_H
#define VXR_IO_ROS_JOINT_MESSAGE_H

#include <voxrig/robot.h>

#include "message.h"

/* Adds the positions, at the stamp plus `offset`. Other robots' joints are passed over, as are
 * positions that are not finite, by which a driver says that it has none. */
vxr_status vxr_message_joints(const vxr_ros_message *message, const vxr_robot *robot, double offset,
                              vxr_joint_log *log);

#endif
