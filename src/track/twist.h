/* Small motions as six numbers, and how well a frame sees each. On the host. */
#ifndef VXR_TRACK_TWIST_H
#define VXR_TRACK_TWIST_H

#include <voxrig/pose.h>

/* A shift in metres, and then a turn as its axis times its angle. */
typedef struct vxr_twist {
    double of[6];
} vxr_twist;

vxr_twist vxr_twist_scaled(vxr_twist twist, double factor);

/* Between a twist and the pose that it leads to when both its parts act at once, as on a bend. */
vxr_pose vxr_twist_pose(vxr_twist twist);
vxr_twist vxr_twist_of(const vxr_pose *pose);

/* The twist that takes `from` to `to`, in `from`'s frame. */
vxr_twist vxr_twist_between(const vxr_pose *from, const vxr_pose *to);
vxr_pose vxr_pose_moved(const vxr_pose *pose, vxr_twist twist);

/* Rounding errors add up in a chain of poses, and this takes them out. */
vxr_pose vxr_pose_tidied(const vxr_pose *pose);

/* How fast a frame's misfit grows as its sensor moves along the world's axes, and turns about them.
 */
typedef struct vxr_constraints {
    double matrix[6][6];
    double centre[3]; /* of the turns */
} vxr_constraints;

/* Adds what another sensor on the same body sees. */
void vxr_constraints_add(vxr_constraints *sum, const vxr_constraints *other);

/* Six independent motions, in which a turn counts as the shift that it gives a usual reading. */
typedef struct vxr_directions {
    double axes[6][6], strengths[6];
    double lever;
} vxr_directions;

vxr_directions vxr_directions_of(const vxr_constraints *constraints);

/* `found`, but as `guess` along the directions that are weaker than `least`. */
vxr_pose vxr_keep_to_guess(const vxr_directions *directions, double least, const vxr_pose *guess,
                           const vxr_pose *found);

#endif
