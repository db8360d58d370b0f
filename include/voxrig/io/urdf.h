/* A robot's body from a URDF: its links, joints and collision shapes; see docs/robot.md. These
 * calls block, and any thread may make them. */
#ifndef VOXRIG_IO_URDF_H
#define VOXRIG_IO_URDF_H

#include <voxrig/robot.h>

VXR_BEGIN_API

#define VXR_MAX_URDF_BYTES (16 << 20)
#define VXR_MAX_URDF_MESH_BYTES (256 << 20) /* of one mesh file */

typedef struct vxr_urdf_options {
    size_t struct_size;
    double padding; /* as in vxr_robot_options */

    /* Folders, with colons between them, that are or hold the packages of package:// paths. After
     * them come the folders above the URDF, AMENT_PREFIX_PATH and ROS_PACKAGE_PATH. */
    const char *packages;
    vxr_listener listener;
} vxr_urdf_options;

/* The caller owns the robot. */
vxr_status vxr_urdf_read(const char *path, vxr_robot **robot, const vxr_urdf_options *options);

/* The same from memory, such as a robot_description. `name` stands for the file's path. */
vxr_status vxr_urdf_decode(const char *name, const void *bytes, size_t size, vxr_robot **robot,
                           const vxr_urdf_options *options);

VXR_END_API

#endif
