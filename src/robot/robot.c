/* A robot's life, and its names. */
#include "robot/robot.h"

#include <string.h>

static const double usual_padding = 0.02, most_padding = 1;

static vxr_status check_list(const char *name, const void *items, int count, int most)
{
    if (count > most)
        return vxr_fail(VXR_ERROR_LIMIT, "the robot has %d %ss, and the limit is %d", count, name,
                        most);
    if (count < 1 || !items)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the robot has no %ss", name);
    return VXR_OK;
}

static vxr_status build(vxr_robot *robot, const vxr_robot_options *options)
{
    if (!(options->padding >= 0 && options->padding <= most_padding))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the robot's padding is %g; give up to %g m",
                        options->padding, most_padding);
    robot->info.padding = options->padding > 0 ? options->padding : usual_padding;
    VXR_TRY(check_list("link", options->links, options->link_count, VXR_MAX_ROBOT_LINKS));
    VXR_TRY(check_list("shape", options->shapes, options->shape_count, VXR_MAX_ROBOT_SHAPES));
    VXR_TRY(vxr_robot_make_links(robot, options->links, options->link_count));
    return vxr_robot_make_shapes(robot, options->shapes, options->shape_count);
}

vxr_status vxr_robot_create(vxr_robot **robot, const vxr_robot_options *options)
{
    VXR_REQUIRE_EMPTY(robot);
    vxr_robot_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    vxr_robot *made = vxr_alloc(1, sizeof *made, "a robot");
    if (!made)
        return VXR_ERROR_MEMORY;
    const vxr_status status = build(made, &chosen);
    if (status)
        vxr_robot_destroy(&made);
    *robot = made;
    return status;
}

void vxr_robot_destroy(vxr_robot **robot)
{
    if (!robot || !*robot)
        return;
    vxr_robot *self = *robot;
    for (int i = 0; i < self->info.link_count; i++) {
        vxr_free(self->link_names[i]);
        vxr_free(self->links[i].joint);
    }
    for (int i = 0; i < self->info.shape_count; i++)
        vxr_free(self->shapes[i].triangles);
    vxr_free(self->link_names);
    vxr_free(self->joint_names);
    vxr_free(self->has_shapes);
    vxr_free(self->links);
    vxr_free(self->order);
    vxr_free(self->shapes);
    vxr_free(self->distances);
    vxr_free(self);
    *robot = NULL;
}

const vxr_robot_info *vxr_robot_describe(const vxr_robot *robot)
{
    return robot ? &robot->info : NULL;
}

static vxr_status refuse_name(const char *what, const char *name, const char *const *names,
                              int count)
{
    char list[600] = "";
    for (int i = 0; i < count; i++)
        vxr_append(list, sizeof list, "%s%s", i ? ", " : "", names[i]);
    return vxr_fail(VXR_ERROR_ARGUMENT, "the robot has no %s \"%.200s\"; it has %s", what, name,
                    count ? list : "none that moves");
}

vxr_status vxr_robot_find_link(const vxr_robot *robot, const char *name, int *link)
{
    VXR_REQUIRE(robot);
    VXR_REQUIRE(name);
    VXR_REQUIRE(link);
    for (int i = 0; i < robot->info.link_count; i++) {
        if (strcmp(robot->link_names[i], name) == 0) {
            *link = i;
            return VXR_OK;
        }
    }
    return refuse_name("link", name, robot->info.link_names, robot->info.link_count);
}

vxr_status vxr_robot_find_joint(const vxr_robot *robot, const char *name, int *joint)
{
    VXR_REQUIRE(robot);
    VXR_REQUIRE(name);
    VXR_REQUIRE(joint);
    for (int i = 0; i < robot->info.link_count; i++) {
        const vxr_tree_link *link = &robot->links[i];
        if (link->joint && strcmp(link->joint, name) == 0) {
            *joint = link->mimics ? -1 : link->driver;
            return VXR_OK;
        }
    }
    return refuse_name("joint", name, robot->info.joint_names, robot->info.joint_count);
}
