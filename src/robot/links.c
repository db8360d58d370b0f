/* The tree of links, and where joint values put them. */
#include <math.h>
#include <string.h>

#include "robot/robot.h"

static bool takes_a_value(vxr_joint_kind kind)
{
    return kind != VXR_JOINT_FIXED && kind != VXR_JOINT_FLOATING;
}

/* Making the tree */

/* The link that a joint moves, among the first `count`; or -1. */
static int link_of_joint(const vxr_robot *robot, const char *joint, int count)
{
    for (int i = 0; i < count; i++)
        if (robot->links[i].joint && strcmp(robot->links[i].joint, joint) == 0)
            return i;
    return -1;
}

static vxr_status name_link(vxr_robot *robot, const vxr_robot_link *given, int index)
{
    if (!given->name || !*given->name)
        return vxr_fail(VXR_ERROR_ARGUMENT, "link %d has no name", index);
    for (int i = 0; i < index; i++)
        if (strcmp(robot->link_names[i], given->name) == 0)
            return vxr_fail(VXR_ERROR_ARGUMENT, "two links are named %s", given->name);
    if (!(robot->link_names[index] = vxr_strdup(given->name)))
        return VXR_ERROR_MEMORY;
    if (!given->parent)
        return VXR_OK;
    const char *joint = given->joint ? given->joint : given->name;
    if (link_of_joint(robot, joint, index) >= 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "two joints are named %s", joint);
    return (robot->links[index].joint = vxr_strdup(joint)) ? VXR_OK : VXR_ERROR_MEMORY;
}

static vxr_status read_joint(vxr_robot *robot, const vxr_robot_link *given, vxr_tree_link *link)
{
    if ((unsigned)given->kind > VXR_JOINT_FLOATING)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%d is no vxr_joint_kind", (int)given->kind);
    link->kind = given->kind;
    VXR_TRY(vxr_robot_find_link(robot, given->parent, &link->parent));
    link->origin = given->origin ? *given->origin : vxr_pose_identity();
    VXR_TRY(vxr_pose_check(&link->origin));
    if (!takes_a_value(link->kind))
        return VXR_OK;

    const double *axis = given->axis;
    const double length = sqrt(axis[0] * axis[0] + axis[1] * axis[1] + axis[2] * axis[2]);
    if (!(length > 1e-9 && isfinite(length)))
        return vxr_fail(VXR_ERROR_ARGUMENT, "its axis, %g %g %g, has no direction", axis[0],
                        axis[1], axis[2]);
    for (int i = 0; i < 3; i++)
        link->axis[i] = axis[i] / length;
    link->multiplier = 1;
    link->mimics = given->mimics != NULL;
    if (!link->mimics) {
        link->driver = robot->info.joint_count++;
        robot->joint_names[link->driver] = link->joint;
    }
    return VXR_OK;
}

/* Follows a chain of mimics to the joint that takes a value. `leaders` has each link's next. */
static vxr_status find_driver(vxr_robot *robot, const vxr_robot_link *given, const int *leaders,
                              int index)
{
    vxr_tree_link *link = &robot->links[index];
    int at = index;
    for (int steps = 0; robot->links[at].mimics; at = leaders[at], steps++) {
        if (steps == robot->info.link_count)
            return vxr_fail(VXR_ERROR_ARGUMENT, "it mimics joints that go round in a circle");
        if (leaders[at] < 0 || !takes_a_value(robot->links[leaders[at]].kind))
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "it mimics \"%s\", which is no joint that turns or slides",
                            given[at].mimics);
        link->offset += link->multiplier * given[at].offset;
        link->multiplier *= given[at].multiplier;
    }
    link->driver = robot->links[at].driver;
    if (!isfinite(link->multiplier) || !isfinite(link->offset))
        return vxr_fail(VXR_ERROR_ARGUMENT, "its multiplier or offset is not finite");
    return VXR_OK;
}

static vxr_status find_drivers(vxr_robot *robot, const vxr_robot_link *given, int count)
{
    int leaders[VXR_MAX_ROBOT_LINKS];
    for (int i = 0; i < count; i++)
        leaders[i] = robot->links[i].mimics ? link_of_joint(robot, given[i].mimics, count) : -1;
    for (int i = 0; i < count; i++)
        if (robot->links[i].mimics)
            VXR_TRY(vxr_blame(robot->links[i].joint, find_driver(robot, given, leaders, i)));
    return VXR_OK;
}

static vxr_status put_in_order(vxr_robot *robot)
{
    const int count = robot->info.link_count;
    bool is_reached[VXR_MAX_ROBOT_LINKS] = {false};
    int reached = 0;
    for (int i = 0; i < count; i++) {
        if (robot->links[i].parent >= 0)
            continue;
        if (reached)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "neither %s nor %s has a parent, but a robot has one root",
                            robot->link_names[robot->info.root], robot->link_names[i]);
        robot->order[reached++] = robot->info.root = i;
    }
    for (int next = 0; next < reached; next++) {
        is_reached[robot->order[next]] = true;
        for (int i = 0; i < count; i++)
            if (robot->links[i].parent == robot->order[next])
                robot->order[reached++] = i;
    }
    for (int i = 0; i < count; i++)
        if (!is_reached[i])
            return vxr_fail(VXR_ERROR_ARGUMENT, "the parents of link %s go round in a circle",
                            robot->link_names[i]);
    return VXR_OK;
}

vxr_status vxr_robot_make_links(vxr_robot *robot, const vxr_robot_link *links, int count)
{
    const size_t size = (size_t)count;
    if (!(robot->link_names = vxr_alloc(size, sizeof(char *), "a robot's links")) ||
        !(robot->joint_names = vxr_alloc(size, sizeof(char *), "a robot's joints")) ||
        !(robot->has_shapes = vxr_alloc(size, sizeof(bool), "a robot's links")) ||
        !(robot->links = vxr_alloc(size, sizeof *robot->links, "a robot's links")) ||
        !(robot->order = vxr_alloc(size, sizeof *robot->order, "a robot's links")))
        return VXR_ERROR_MEMORY;
    robot->info.link_count = count;
    robot->info.link_names = (const char *const *)robot->link_names;
    robot->info.joint_names = robot->joint_names;
    robot->info.has_shapes = robot->has_shapes;
    for (int i = 0; i < count; i++) {
        robot->links[i] = (vxr_tree_link){.parent = -1, .driver = -1};
        VXR_TRY(name_link(robot, &links[i], i));
    }
    for (int i = 0; i < count; i++)
        if (links[i].parent)
            VXR_TRY(
                vxr_blame(robot->links[i].joint, read_joint(robot, &links[i], &robot->links[i])));
    VXR_TRY(find_drivers(robot, links, count));
    return put_in_order(robot);
}

/* Posing it */

static vxr_pose motion_of(const vxr_tree_link *link, double value)
{
    const double *axis = link->axis;
    vxr_pose motion = vxr_pose_identity();
    if (link->kind == VXR_JOINT_PRISMATIC) {
        for (int i = 0; i < 3; i++)
            motion.matrix[i][3] = axis[i] * value;
        return motion;
    }
    /* Rodrigues' formula. */
    const double cosine = cos(value), sine = sin(value);
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        motion.matrix[i][i] = axis[i] * axis[i] * (1 - cosine) + cosine;
        motion.matrix[i][j] = axis[i] * axis[j] * (1 - cosine) - axis[k] * sine;
        motion.matrix[i][k] = axis[i] * axis[k] * (1 - cosine) + axis[j] * sine;
    }
    return motion;
}

void vxr_robot_follow_joints(const vxr_robot *robot, const double *values, vxr_pose *links)
{
    links[robot->info.root] = vxr_pose_identity();
    for (int i = 1; i < robot->info.link_count; i++) {
        const vxr_tree_link *link = &robot->links[robot->order[i]];
        vxr_pose pose = vxr_pose_compose(&links[link->parent], &link->origin);
        if (link->driver >= 0) {
            const vxr_pose motion =
                motion_of(link, link->multiplier * values[link->driver] + link->offset);
            pose = vxr_pose_compose(&pose, &motion);
        }
        links[robot->order[i]] = pose;
    }
}

vxr_status vxr_robot_check_posable(const vxr_robot *robot)
{
    for (int i = 0; i < robot->info.link_count; i++)
        if (robot->links[i].kind == VXR_JOINT_FLOATING)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "joint %s is floating or planar, so joint values cannot pose the "
                            "robot; give its links' poses, as tf does",
                            robot->links[i].joint);
    return VXR_OK;
}

vxr_status vxr_robot_pose_links(const vxr_robot *robot, const double *values, vxr_pose *links)
{
    VXR_REQUIRE(robot);
    VXR_REQUIRE(links);
    VXR_TRY(vxr_robot_check_posable(robot));
    if (robot->info.joint_count > 0)
        VXR_REQUIRE(values);
    for (int i = 0; i < robot->info.joint_count; i++)
        if (!isfinite(values[i]))
            return vxr_fail(VXR_ERROR_ARGUMENT, "the value of joint %s is %g",
                            robot->joint_names[i], values[i]);
    vxr_robot_follow_joints(robot, values, links);
    return VXR_OK;
}

vxr_status vxr_robot_check_poses(const vxr_robot *robot, const vxr_pose *links)
{
    if (!links)
        return vxr_fail(VXR_ERROR_ARGUMENT, "links is NULL");
    for (int i = 0; i < robot->info.link_count; i++)
        if (robot->has_shapes[i])
            VXR_TRY(vxr_blame(robot->link_names[i], vxr_pose_check(&links[i])));
    return VXR_OK;
}
