/* Shapes where they are at one moment, as kernels on either device take them. */
#ifndef VXR_ROBOT_PLACED_H
#define VXR_ROBOT_PLACED_H

#include <math.h>

#include <voxrig/robot.h>

#include "base/common.h"

/* So many fit among a kernel's arguments. A robot with more takes several launches. */
enum {
    VXR_SHAPES_AT_ONCE = 32
};

typedef struct vxr_placed_shape {
    float centre[3], reach; /* a sphere around it and the margin */
    float axes[3][3];
    float half[3]; /* of a mesh: of its lattice, in spacings */
    vxr_robot_shape_kind kind;

    /* A mesh's lattice. */
    float spacings_a_metre;
    uint32_t first;
    uint16_t row, slice_rows;
} vxr_placed_shape;

typedef struct vxr_placed_shapes {
    float low[3], high[3]; /* a box around all, and the margin */
    float margin;
    int count;
    const float *distances;
    vxr_placed_shape shapes[VXR_SHAPES_AT_ONCE];
} vxr_placed_shapes;

VXR_INLINE float vxr_between(float from, float to, float share)
{
    return from + (to - from) * share;
}

VXR_INLINE float vxr_beyond(float place, float half)
{
    const float excess = fabsf(place) - half;
    return excess > 0 ? excess : 0;
}

VXR_INLINE bool vxr_mesh_holds(const vxr_placed_shapes *all, const vxr_placed_shape *mesh,
                               const float local[3])
{
    int node[3];
    float share[3];
    for (int axis = 0; axis < 3; axis++) {
        const float place = local[axis] * mesh->spacings_a_metre + mesh->half[axis];
        if (!(place >= 0 && place < 2 * mesh->half[axis]))
            return false;
        node[axis] = (int)place;
        share[axis] = place - (float)node[axis];
    }
    const int row = mesh->row, slice = row * mesh->slice_rows;
    const float *at = all->distances + mesh->first + node[0] + node[1] * row + node[2] * slice;
    float levels[2];
    for (int z = 0; z < 2; z++, at += slice)
        levels[z] = vxr_between(vxr_between(at[0], at[1], share[0]),
                                vxr_between(at[row], at[row + 1], share[0]), share[1]);
    return vxr_between(levels[0], levels[1], share[2]) <= all->margin;
}

VXR_INLINE bool vxr_shape_holds(const vxr_placed_shapes *all, const vxr_placed_shape *shape,
                                const float point[3])
{
    const float x = point[0] - shape->centre[0], y = point[1] - shape->centre[1],
                z = point[2] - shape->centre[2];
    if (x * x + y * y + z * z > shape->reach * shape->reach)
        return false;
    if (shape->kind == VXR_ROBOT_SPHERE)
        return true;
    float local[3];
    for (int i = 0; i < 3; i++)
        local[i] = shape->axes[i][0] * x + shape->axes[i][1] * y + shape->axes[i][2] * z;
    if (shape->kind == VXR_ROBOT_MESH)
        return vxr_mesh_holds(all, shape, local);
    if (shape->kind == VXR_ROBOT_CYLINDER) {
        local[0] = sqrtf(local[0] * local[0] + local[1] * local[1]);
        local[1] = 0;
    }
    const float a = vxr_beyond(local[0], shape->half[0]), b = vxr_beyond(local[1], shape->half[1]),
                c = vxr_beyond(local[2], shape->half[2]);
    return a * a + b * b + c * c <= all->margin * all->margin;
}

/* Whether the point is within the margin of any shape. One that is not finite is not. */
VXR_INLINE bool vxr_shapes_hold(const vxr_placed_shapes *all, const float point[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (!(point[axis] >= all->low[axis] && point[axis] <= all->high[axis]))
            return false;
    for (int i = 0; i < all->count; i++)
        if (vxr_shape_holds(all, &all->shapes[i], point))
            return true;
    return false;
}

#endif
