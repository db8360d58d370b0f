/* A robot in the simulator's scenes. It is drawn from its true shapes, into a frame that the
 * simulator has just made; see docs/robot.md. */
#ifndef VOXRIG_SIM_ROBOT_H
#define VOXRIG_SIM_ROBOT_H

#include <voxrig/robot.h>
#include <voxrig/sim.h>

VXR_BEGIN_API

/* An arm of a metre with four joints and a gripper, which stands on its root. The caller owns it.
 */
vxr_status vxr_sim_arm(vxr_robot **arm);

/* The same where vxr_sim_options.arm stands it: its root is the world. The simulator moves it by
 * vxr_sim_joints. */
vxr_status vxr_sim_room_arm(vxr_robot **arm);

/* Fills joint_count values of a motion for any robot: turning joints swing by up to 1 radian, and
 * sliding ones go from 0 to 4 cm. */
vxr_status vxr_sim_joints(const vxr_robot *robot, double time, double *values);

/* Draws the robot into what vxr_sim_depth gave for the same camera, time and options, with their
 * noise. `links` are in the world. Blocks. */
vxr_status vxr_sim_add_robot_depth(vxr_stream *stream, const vxr_sim *sim, const vxr_robot *robot,
                                   const vxr_pose *links, int camera, double time, vxr_image depth,
                                   const vxr_sim_depth_options *options);

/* The same for vxr_sim_scan, with all points seen from the lidar's pose at `time`. Beams that had
 * no return get none. */
vxr_status vxr_sim_add_robot_scan(vxr_stream *stream, const vxr_sim *sim, const vxr_robot *robot,
                                  const vxr_pose *links, double time, vxr_buffer points,
                                  const vxr_sim_scan_options *options);

VXR_END_API

#endif
