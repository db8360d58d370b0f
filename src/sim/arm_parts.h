/* The simulator's arm, as arm.c builds it and a recording's URDF describes it. */
#ifndef VXR_SIM_ARM_PARTS_H
#define VXR_SIM_ARM_PARTS_H

#include <voxrig/robot.h>

#define VXR_SHIFT(x, y, z) (&(const vxr_pose){{{1, 0, 0, x}, {0, 1, 0, y}, {0, 0, 1, z}}})

/* The first two stand it on the room's floor, between the sofa and the dining table. No origin is
 * turned. */
static const vxr_robot_link vxr_arm_links[] = {
    {"world"},
    {"base", "world", "stand", VXR_JOINT_FIXED, VXR_SHIFT(1, 1.4, 0.03)},
    {"turret", "base", "waist", VXR_JOINT_CONTINUOUS, VXR_SHIFT(0, 0, 0.2), {0, 0, 1}},
    {"upper_arm", "turret", "shoulder", VXR_JOINT_REVOLUTE, NULL, {0, 1, 0}},
    {"forearm", "upper_arm", "elbow", VXR_JOINT_REVOLUTE, VXR_SHIFT(0, 0, 0.4), {0, 1, 0}},
    {"hand", "forearm", "wrist", VXR_JOINT_REVOLUTE, VXR_SHIFT(0, 0, 0.35), {0, 0, 1}},
    {"left_finger", "hand", "grip", VXR_JOINT_PRISMATIC, VXR_SHIFT(0, 0.01, 0.08), {0, 1, 0}},
    {"right_finger",
     "hand",
     "other_grip",
     VXR_JOINT_PRISMATIC,
     VXR_SHIFT(0, -0.01, 0.08),
     {0, 1, 0},
     "grip",
     -1},
};

static const vxr_robot_shape vxr_arm_shapes[] = {
    {"base", VXR_ROBOT_BOX, VXR_SHIFT(0, 0, 0.06), .size = {0.24, 0.24, 0.12}},
    {"turret", VXR_ROBOT_SPHERE, .radius = 0.1},
    {"upper_arm", VXR_ROBOT_CYLINDER, VXR_SHIFT(0, 0, 0.2), .radius = 0.06, .length = 0.4},
    {"forearm", VXR_ROBOT_SPHERE, .radius = 0.075},
    {"forearm", VXR_ROBOT_CYLINDER, VXR_SHIFT(0, 0, 0.175), .radius = 0.045, .length = 0.35},
    {"hand", VXR_ROBOT_BOX, VXR_SHIFT(0, 0, 0.025), .size = {0.06, 0.16, 0.05}},
    {"left_finger", VXR_ROBOT_BOX, .size = {0.02, 0.02, 0.06}},
    {"right_finger", VXR_ROBOT_BOX, .size = {0.02, 0.02, 0.06}},
};

enum {
    VXR_ARM_LINKS = sizeof vxr_arm_links / sizeof *vxr_arm_links,
    VXR_ARM_SHAPES = sizeof vxr_arm_shapes / sizeof *vxr_arm_shapes,
};

#endif
