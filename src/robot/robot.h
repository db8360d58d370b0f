/* A robot's insides: links.c makes the tree, and shapes.c what is on it. */
#ifndef VXR_ROBOT_ROBOT_H
#define VXR_ROBOT_ROBOT_H

#include <voxrig/robot.h>

#include "base/common.h"

typedef struct vxr_tree_link {
    char *joint; /* NULL for the root */
    int parent;  /* -1 for the root */
    vxr_joint_kind kind;
    vxr_pose origin;
    double axis[3]; /* of length 1 */

    /* The joint's value is multiplier * values[driver] + offset. `driver` is -1 if it has none. */
    int driver;
    bool mimics;
    double multiplier, offset;
} vxr_tree_link;

/* Signed distances to a mesh, at the nodes of a lattice whose middle is the shape's. x runs
 * fastest. */
typedef struct vxr_mesh_field {
    int nodes[3];
    float spacing;
    size_t first; /* among the robot's distances */
} vxr_mesh_field;

typedef struct vxr_body_shape {
    int link;
    vxr_robot_shape_kind kind;
    vxr_pose origin; /* shape-to-link, with the shape centred */
    double half[3];  /* of the box around it */

    /* A mesh's. */
    float (*triangles)[3][3];
    size_t triangle_count;
    vxr_mesh_field field;
} vxr_body_shape;

struct vxr_robot {
    vxr_robot_info info;
    char **link_names;
    const char **joint_names;
    bool *has_shapes;

    vxr_tree_link *links;
    int *order; /* of the links, each after its parent */

    vxr_body_shape *shapes;
    float *distances;
    size_t distance_count;
};

/* Both fill their part of a zeroed robot, which needs destroying even if they fail. */
vxr_status vxr_robot_make_links(vxr_robot *robot, const vxr_robot_link *links, int count);
vxr_status vxr_robot_make_shapes(vxr_robot *robot, const vxr_robot_shape *shapes, int count);

/* Refuses a robot that joint values cannot pose. */
vxr_status vxr_robot_check_posable(const vxr_robot *robot);

/* vxr_robot_pose_links, with nothing checked. */
void vxr_robot_follow_joints(const vxr_robot *robot, const double *values, vxr_pose *links);

/* Refuses a bad pose of a link that has shapes. */
vxr_status vxr_robot_check_poses(const vxr_robot *robot, const vxr_pose *links);

/* Refuses a log of another robot, or whose poses start from another link; NULL is the root. */
vxr_status vxr_joint_log_check(const vxr_joint_log *log, const vxr_robot *robot, const char *link);

/* The radius of a sphere around the shape. */
double vxr_shape_reach(const vxr_body_shape *shape);

/* Meshes (mesh_field.c) */

/* Chooses a lattice that covers the shape and `padding` around it. */
vxr_mesh_field vxr_mesh_field_plan(const double half[3], double padding);

static inline size_t vxr_mesh_field_size(const vxr_mesh_field *field)
{
    return (size_t)field->nodes[0] * (size_t)field->nodes[1] * (size_t)field->nodes[2];
}

vxr_status vxr_mesh_field_fill(const vxr_body_shape *mesh, float *distances);

#endif
