/* Rays against a robot, on the host; and the room's arm in the simulator's own frames. */
#ifndef VXR_SIM_ROBOT_H
#define VXR_SIM_ROBOT_H

#include <voxrig/robot.h>

#include "sim/scan.h"
#include "sim/sim.h"
#include "sim/view.h"

/* Fills a pose for each shape, from the sensor's frame to its own. */
void vxr_shapes_seen_from(const vxr_robot *robot, const vxr_pose *links, const vxr_pose *sensor,
                          vxr_pose *to_shapes);

/* How many times `along` lies between the sensor and the robot; infinite for a miss. */
double vxr_meet_robot(const vxr_robot *robot, const vxr_pose *to_shapes, const double along[3]);

/* Both draw into what has just been queued, and block. `behind` is the view's exact depth without
 * the arm, as packed f32 metres on the device. */
vxr_status vxr_picture_arm(vxr_job *job, const vxr_sim *sim, double time,
                           const vxr_intrinsics *lens, const vxr_pose *pose, const vxr_view *view,
                           const float *behind);
vxr_status vxr_scan_arm(vxr_job *job, const vxr_sim *sim, double time, const vxr_column *columns,
                        const vxr_scan *scan);

#endif
