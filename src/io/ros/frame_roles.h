/* What a tf frame's name says it is, by the conventions of REP 105 and of the common drivers. Any
 * prefix up to a slash is passed over, and so is letter case. */
#ifndef VXR_IO_ROS_FRAME_ROLES_H
#define VXR_IO_ROS_FRAME_ROLES_H

#include "base/common.h"

typedef enum vxr_frame_role {
    VXR_ROLE_UNKNOWN = 0,
    VXR_ROLE_MAP,      /* fixed, and may be shared by several robots */
    VXR_ROLE_ODOMETRY, /* fixed, and one robot's own */
    VXR_ROLE_BODY,
    VXR_ROLE_LIDAR,
    VXR_ROLE_CAMERA,
    VXR_ROLE_OPTICAL, /* a camera's, with z forward */
} vxr_frame_role;

vxr_frame_role vxr_frame_role_of(const char *name);

static inline bool vxr_role_is_world(vxr_frame_role role)
{
    return role == VXR_ROLE_MAP || role == VXR_ROLE_ODOMETRY;
}

static inline bool vxr_role_is_sensor(vxr_frame_role role)
{
    return role >= VXR_ROLE_LIDAR;
}

/* Whether a name holds one of the words. The list ends with NULL. */
bool vxr_name_holds(const char *name, const char *const *words);

/* How many of the words of `name`, which are runs of letters and digits, `other` has too. */
int vxr_shared_words(const char *name, const char *other);

#endif
