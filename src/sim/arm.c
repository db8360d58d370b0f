/* The simulator's own robot, and a motion for any. */
#include <math.h>

#include <voxrig/sim_robot.h>

#include "robot/robot.h"

#define AT(x, y, z) (&(const vxr_pose){{{1, 0, 0, x}, {0, 1, 0, y}, {0, 0, 1, z}}})

vxr_status vxr_sim_arm(vxr_robot **arm)
{
    const vxr_robot_link links[] = {
        {"base"},
        {"turret", "base", "waist", VXR_JOINT_CONTINUOUS, AT(0, 0, 0.2), {0, 0, 1}},
        {"upper_arm", "turret", "shoulder", VXR_JOINT_REVOLUTE, NULL, {0, 1, 0}},
        {"forearm", "upper_arm", "elbow", VXR_JOINT_REVOLUTE, AT(0, 0, 0.4), {0, 1, 0}},
        {"hand", "forearm", "wrist", VXR_JOINT_REVOLUTE, AT(0, 0, 0.35), {0, 0, 1}},
        {"left_finger", "hand", "grip", VXR_JOINT_PRISMATIC, AT(0, 0.01, 0.08), {0, 1, 0}},
        {"right_finger",
         "hand",
         "other_grip",
         VXR_JOINT_PRISMATIC,
         AT(0, -0.01, 0.08),
         {0, 1, 0},
         "grip",
         -1},
    };
    const vxr_robot_shape shapes[] = {
        {"base", VXR_ROBOT_BOX, AT(0, 0, 0.06), .size = {0.24, 0.24, 0.12}},
        {"turret", VXR_ROBOT_SPHERE, .radius = 0.1},
        {"upper_arm", VXR_ROBOT_CYLINDER, AT(0, 0, 0.2), .radius = 0.06, .length = 0.4},
        {"forearm", VXR_ROBOT_SPHERE, .radius = 0.075},
        {"forearm", VXR_ROBOT_CYLINDER, AT(0, 0, 0.175), .radius = 0.045, .length = 0.35},
        {"hand", VXR_ROBOT_BOX, AT(0, 0, 0.025), .size = {0.06, 0.16, 0.05}},
        {"left_finger", VXR_ROBOT_BOX, .size = {0.02, 0.02, 0.06}},
        {"right_finger", VXR_ROBOT_BOX, .size = {0.02, 0.02, 0.06}},
    };
    return vxr_robot_create(arm, VXR_OPTIONS(vxr_robot_options, .links = links,
                                             .link_count = VXR_COUNT_OF(links), .shapes = shapes,
                                             .shape_count = VXR_COUNT_OF(shapes)));
}

vxr_status vxr_sim_joints(const vxr_robot *robot, double time, double *values)
{
    VXR_REQUIRE(robot);
    VXR_REQUIRE(values);
    for (const vxr_tree_link *link = robot->links; link < robot->links + robot->info.link_count;
         link++) {
        if (link->driver < 0 || link->mimics)
            continue;
        const double swing = sin(time * (0.7 + 0.13 * (link->driver % 8)) + link->driver);
        values[link->driver] = link->kind == VXR_JOINT_PRISMATIC ? 0.02 + 0.02 * swing : swing;
    }
    return VXR_OK;
}
