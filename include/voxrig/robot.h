/* A robot's body: shapes on a tree of links, and the joints that move them; see docs/robot.md.
 * Everything here runs on the host. <voxrig/self_filter.h> keeps the body out of a map, and
 * <voxrig/io/urdf.h> reads one from a file. Lengths are in metres, and angles in radians. */
#ifndef VOXRIG_ROBOT_H
#define VOXRIG_ROBOT_H

#include <voxrig/trajectory.h>

VXR_BEGIN_API

/* It never changes, so threads may share it. */
typedef struct vxr_robot vxr_robot;

#define VXR_MAX_ROBOT_LINKS 1024
#define VXR_MAX_ROBOT_SHAPES 4096
#define VXR_MAX_ROBOT_TRIANGLES (1 << 22) /* in all */
#define VXR_MAX_ROBOT_SHAPE_METRES 30

typedef enum vxr_joint_kind {
    VXR_JOINT_FIXED = 0,
    VXR_JOINT_REVOLUTE,
    VXR_JOINT_CONTINUOUS, /* revolute, and between two values it goes the shorter way round */
    VXR_JOINT_PRISMATIC,
    VXR_JOINT_FLOATING, /* no one value poses it, so the links' poses must come from elsewhere */
} vxr_joint_kind;

/* A link, with the joint to its parent. This comes in arrays, and so never grows. */
typedef struct vxr_robot_link {
    const char *name;
    const char *parent; /* NULL for the root, which has no joint */
    const char *joint;  /* the joint's name; default the link's */
    vxr_joint_kind kind;
    const vxr_pose *origin; /* link-to-parent where the joint's value is 0; default the identity */
    double axis[3];         /* of a moving joint, in the link's frame */

    /* If this names a joint, the value is multiplier * that joint's + offset. */
    const char *mimics;
    double multiplier, offset;
} vxr_robot_link;

typedef enum vxr_robot_shape_kind {
    VXR_ROBOT_SPHERE = 1,
    VXR_ROBOT_BOX,
    VXR_ROBOT_CYLINDER, /* along z */
    VXR_ROBOT_MESH,
} vxr_robot_shape_kind;

/* All but a mesh are centred on their origin. This comes in arrays, and so never grows. */
typedef struct vxr_robot_shape {
    const char *link;
    vxr_robot_shape_kind kind;
    const vxr_pose *origin; /* shape-to-link; default the identity */
    double radius, length;
    double size[3];       /* a box's edges */
    const float *corners; /* a mesh's: x, y, z of three corners for each triangle */
    size_t triangle_count;
} vxr_robot_shape;

typedef struct vxr_robot_options {
    size_t struct_size;
    const vxr_robot_link *links; /* in any order, by which they are then numbered */
    int link_count;
    const vxr_robot_shape *shapes;
    int shape_count;
    double padding; /* readings this near to a shape are the robot's too; default 0.02; up to 1 */
} vxr_robot_options;

/* Copies what it is given. Blocks, for about 20 ms a mesh. */
vxr_status vxr_robot_create(vxr_robot **robot, const vxr_robot_options *options);
void vxr_robot_destroy(vxr_robot **robot);

/* Only the library makes these, so fields may be added at the end. */
typedef struct vxr_robot_info {
    int link_count, root;
    const char *const *link_names;
    const bool *has_shapes; /* one for each link */

    /* The joints that take a value: those that turn or slide, and mimic no other. */
    int joint_count;
    const char *const *joint_names;

    int shape_count;
    double padding;
} vxr_robot_info;

/* Belongs to the robot. */
const vxr_robot_info *vxr_robot_describe(const vxr_robot *robot);

/* Numbers by names. A failure lists the names that there are. *joint is -1 for one of the robot's
 * joints that takes no value. */
vxr_status vxr_robot_find_link(const vxr_robot *robot, const char *name, int *link);
vxr_status vxr_robot_find_joint(const vxr_robot *robot, const char *name, int *joint);

/* Fills link_count poses, link-to-root, from joint_count values. */
vxr_status vxr_robot_pose_links(const vxr_robot *robot, const double *values, vxr_pose *links);

/* Timed joint values, and the links' poses at any time between them. Threads may add and look up at
 * once. */
typedef struct vxr_joint_log vxr_joint_log;

typedef struct vxr_joint_log_options {
    size_t struct_size;
    double max_gap; /* seconds between two unlike values that may be interpolated; default 0.5 */

    /* Seconds to keep; default everything, in any order. With a history, a joint whose time goes
     * back by more than a second starts again. */
    double history;
    const char *link; /* the link in whose frame poses are given; default the root */
} vxr_joint_log_options;

/* The robot must outlive the log. */
vxr_status vxr_joint_log_create(vxr_joint_log **log, const vxr_robot *robot,
                                const vxr_joint_log_options *options);
void vxr_joint_log_destroy(vxr_joint_log **log);

/* Takes values of any of the joints; with `names` NULL, of all in their order. Those of fixed and
 * mimicking joints are passed over. A `time` of -Inf is for joints that stand still: such a value
 * holds at all times, unless the joint has timed ones. A call that fails adds nothing. */
vxr_status vxr_joint_log_add(vxr_joint_log *log, double time, const char *const *names,
                             const double *values, int count);

/* Fills link_count poses if every joint that moves a shape has values around `time`. Otherwise
 * *lacking, unless it is NULL, gets the name of one that has not. Never extrapolates. */
vxr_lookup vxr_joint_log_find(vxr_joint_log *log, double time, vxr_pose *links,
                              const char **lacking);

/* The name of a joint that moves a shape and has had no value at all, or NULL. */
const char *vxr_joint_log_lacking(vxr_joint_log *log);

VXR_END_API

#endif
