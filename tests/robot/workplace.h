/* A robot that moves in the simulator's room, under a camera that moves too. */
#ifndef TESTS_ROBOT_WORKPLACE_H
#define TESTS_ROBOT_WORKPLACE_H

#include <voxrig/robot.h>

/* It leaves no voxel of itself in any layer, though without the filter it leaves many. A cube of
 * 3 cm, whose nearest face is `reach` plus 5 cm along the hand's z, is kept. */
void assert_leaves_no_voxel(const vxr_robot *robot, const char *hand, double reach);

#endif
