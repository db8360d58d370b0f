/* Poses are camera-to-world: world = matrix * (x, y, z, 1), with x right, y down and z forward.
 * Everything here runs on the host. */
#ifndef VOXRIG_POSE_H
#define VOXRIG_POSE_H

#include <voxrig/status.h>

VXR_BEGIN_API

typedef struct vxr_pose {
    double matrix[3][4];
} vxr_pose;

vxr_pose vxr_pose_identity(void);

/* The quaternion is x, y, z, w. It must be nearly unit, and is normalised. */
vxr_status vxr_pose_from_quaternion(vxr_pose *pose, const double position[3],
                                    const double quaternion[4]);

/* A row-major 4x4 matrix. It is used as given, since real ones are only nearly orthonormal. */
vxr_status vxr_pose_from_matrix(vxr_pose *pose, const double matrix[16]);

/* Refuses a pose that is not finite, or is far from a rotation (singular, scaled or mirrored). */
vxr_status vxr_pose_check(const vxr_pose *pose);

void vxr_pose_to_quaternion(const vxr_pose *pose, double position[3], double quaternion[4]);

/* Applies `inner` first: compose(body_to_world, camera_to_body) is camera-to-world. */
vxr_pose vxr_pose_compose(const vxr_pose *outer, const vxr_pose *inner);

vxr_pose vxr_pose_invert(const vxr_pose *pose);

/* Linear in position and along the shorter arc in rotation; `fraction` 0 gives `from` exactly. */
vxr_pose vxr_pose_interpolate(const vxr_pose *from, const vxr_pose *to, double fraction);

VXR_END_API

#endif
