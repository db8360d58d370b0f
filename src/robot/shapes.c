/* The shapes on a robot's links. */
#include <math.h>

#include "robot/robot.h"

enum {
    MOST_DISTANCES = 1 << 27
};

static vxr_status copy_mesh(vxr_body_shape *mesh, const vxr_robot_shape *given)
{
    if (!given->corners || !given->triangle_count)
        return vxr_fail(VXR_ERROR_ARGUMENT, "a mesh has no triangles");
    const size_t count = 9 * given->triangle_count;
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(given->corners[i]))
            return vxr_fail(VXR_ERROR_ARGUMENT, "triangle %zu of a mesh is not finite", i / 9);
        low[i % 3] = fmin(low[i % 3], given->corners[i]);
        high[i % 3] = fmax(high[i % 3], given->corners[i]);
    }
    if (!(mesh->triangles = vxr_alloc(given->triangle_count, sizeof *mesh->triangles, "a mesh")))
        return VXR_ERROR_MEMORY;
    mesh->triangle_count = given->triangle_count;

    vxr_pose middle = vxr_pose_identity();
    for (int axis = 0; axis < 3; axis++) {
        middle.matrix[axis][3] = (low[axis] + high[axis]) / 2;
        mesh->half[axis] = (high[axis] - low[axis]) / 2;
    }
    mesh->origin = vxr_pose_compose(&mesh->origin, &middle);
    for (size_t i = 0; i < count; i++)
        mesh->triangles[i / 9][i / 3 % 3][i % 3] =
            (float)(given->corners[i] - middle.matrix[i % 3][3]);
    return VXR_OK;
}

static vxr_status measure(vxr_body_shape *shape, const vxr_robot_shape *given)
{
    double *half = shape->half;
    switch (given->kind) {
    case VXR_ROBOT_SPHERE:
        half[0] = half[1] = half[2] = given->radius;
        return VXR_OK;
    case VXR_ROBOT_BOX:
        for (int axis = 0; axis < 3; axis++)
            half[axis] = given->size[axis] / 2;
        return VXR_OK;
    case VXR_ROBOT_CYLINDER:
        half[0] = half[1] = given->radius;
        half[2] = given->length / 2;
        return VXR_OK;
    case VXR_ROBOT_MESH:
        return copy_mesh(shape, given);
    }
    return vxr_fail(VXR_ERROR_ARGUMENT, "%d is no vxr_robot_shape_kind", (int)given->kind);
}

static vxr_status read_shape(vxr_body_shape *shape, const vxr_robot_shape *given)
{
    shape->kind = given->kind;
    shape->origin = given->origin ? *given->origin : vxr_pose_identity();
    VXR_TRY(vxr_pose_check(&shape->origin));
    VXR_TRY(measure(shape, given));
    for (int axis = 0; axis < 3; axis++) {
        const double across = 2 * shape->half[axis];
        if (!(across >= 0))
            return vxr_fail(VXR_ERROR_ARGUMENT, "a shape is %g m across", across);
        if (across > VXR_MAX_ROBOT_SHAPE_METRES)
            return vxr_fail(VXR_ERROR_LIMIT,
                            "a shape is %g m across, and the limit is %d; one that is drawn in "
                            "millimetres needs a scale of 0.001",
                            across, VXR_MAX_ROBOT_SHAPE_METRES);
    }
    return VXR_OK;
}

static vxr_status make_fields(vxr_robot *robot)
{
    vxr_body_shape *const end = robot->shapes + robot->info.shape_count;
    for (vxr_body_shape *shape = robot->shapes; shape < end; shape++) {
        if (shape->kind != VXR_ROBOT_MESH)
            continue;
        shape->field = vxr_mesh_field_plan(shape->half, robot->info.padding);
        shape->field.first = robot->distance_count;
        robot->distance_count += vxr_mesh_field_size(&shape->field);
    }
    if (robot->distance_count > MOST_DISTANCES)
        return vxr_fail(VXR_ERROR_LIMIT, "the robot's meshes would take %s, and the limit is %s",
                        vxr_bytes_text(robot->distance_count * sizeof(float)).text,
                        vxr_bytes_text(MOST_DISTANCES * sizeof(float)).text);
    if (!robot->distance_count)
        return VXR_OK;
    if (!(robot->distances = vxr_alloc(robot->distance_count, sizeof(float), "a robot's meshes")))
        return VXR_ERROR_MEMORY;
    for (const vxr_body_shape *shape = robot->shapes; shape < end; shape++)
        if (shape->kind == VXR_ROBOT_MESH)
            VXR_TRY(vxr_blame(robot->link_names[shape->link],
                              vxr_mesh_field_fill(shape, robot->distances + shape->field.first)));
    return VXR_OK;
}

vxr_status vxr_robot_make_shapes(vxr_robot *robot, const vxr_robot_shape *shapes, int count)
{
    if (!(robot->shapes = vxr_alloc((size_t)count, sizeof *robot->shapes, "a robot's shapes")))
        return VXR_ERROR_MEMORY;
    robot->info.shape_count = count;
    size_t room = VXR_MAX_ROBOT_TRIANGLES;
    for (int i = 0; i < count; i++) {
        const vxr_robot_shape *given = &shapes[i];
        if (!given->link)
            return vxr_fail(VXR_ERROR_ARGUMENT, "shape %d names no link", i);
        if (given->triangle_count > room)
            return vxr_fail(VXR_ERROR_LIMIT, "the robot has more than %d triangles, the limit",
                            VXR_MAX_ROBOT_TRIANGLES);
        room -= given->triangle_count;
        VXR_TRY(vxr_robot_find_link(robot, given->link, &robot->shapes[i].link));
        VXR_TRY(vxr_blame(given->link, read_shape(&robot->shapes[i], given)));
        robot->has_shapes[robot->shapes[i].link] = true;
    }
    return make_fields(robot);
}

double vxr_shape_reach(const vxr_body_shape *shape)
{
    const double *half = shape->half;
    if (shape->kind == VXR_ROBOT_SPHERE)
        return half[0];
    const double second = shape->kind == VXR_ROBOT_CYLINDER ? 0 : half[1];
    return sqrt(half[0] * half[0] + second * second + half[2] * half[2]);
}
