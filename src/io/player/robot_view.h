/* Where a robot's links are as one sensor sees them: by tf alone, or by joints and tf. */
#ifndef VXR_IO_PLAYER_ROBOT_VIEW_H
#define VXR_IO_PLAYER_ROBOT_VIEW_H

#include <voxrig/robot.h>

#include "io/ros/tf_buffer.h"

typedef struct vxr_jointed_robot {
    vxr_robot *robot;
    vxr_joint_log *joints; /* NULL if a joint floats, so that only tf can pose the robot */
    int anchor;            /* the link that the log's poses start from */
    int *link_frames;      /* the links' numbers in tf; NULL if they are the same */
} vxr_jointed_robot;

/* Gives a robot its log, with the joints of `file` unless that is NULL. */
vxr_status vxr_jointed_robot_start(vxr_jointed_robot *body, const vxr_joint_log_options *options,
                                   const char *file);
void vxr_jointed_robot_destroy(vxr_jointed_robot *body);

/* It starts as zeros. Free `links` with vxr_free. */
typedef struct vxr_robot_view {
    vxr_tf_buffer *tf; /* NULL if that does not join the two, and the rig is to place the robot */
    int frame;         /* the sensor's */
    bool has_all_links;
    double time_offset;
    vxr_pose *links;
} vxr_robot_view;

/* Looks at what `tf` joins to the sensor's frame. It may look again. */
vxr_status vxr_robot_view_join(vxr_robot_view *view, const vxr_jointed_robot *body,
                               vxr_tf_buffer *tf, vxr_chars frame, bool prefers_joints);

/* Fills view->links for a view that has tf, at a frame's time. Otherwise *lacking gets the name of
 * a joint or a link that is not known then. */
vxr_tf_outcome vxr_robot_view_find(const vxr_robot_view *view, const vxr_jointed_robot *body,
                                   vxr_tf_moment moment, const char **lacking);

#endif
