/* The simulator's own robot, and a motion for any. */
#include <math.h>
#include <string.h>

#include <voxrig/sim_robot.h>

#include "robot/robot.h"
#include "sim/arm_parts.h"

static vxr_status make_arm(vxr_robot **arm, const vxr_robot_link *links, int link_count)
{
    return vxr_robot_create(arm,
                            VXR_OPTIONS(vxr_robot_options, .links = links, .link_count = link_count,
                                        .shapes = vxr_arm_shapes, .shape_count = VXR_ARM_SHAPES));
}

vxr_status vxr_sim_arm(vxr_robot **arm)
{
    vxr_robot_link links[VXR_ARM_LINKS - 1];
    memcpy(links, vxr_arm_links + 1, sizeof links);
    links[0] = (vxr_robot_link){links[0].name};
    return make_arm(arm, links, VXR_COUNT_OF(links));
}

vxr_status vxr_sim_room_arm(vxr_robot **arm)
{
    return make_arm(arm, vxr_arm_links, VXR_ARM_LINKS);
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
