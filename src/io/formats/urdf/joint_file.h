/* Joint values in a table: a row of names, and then a row of numbers for each time. */
#ifndef VXR_IO_URDF_JOINT_FILE_H
#define VXR_IO_URDF_JOINT_FILE_H

#include <voxrig/robot.h>

/* Without a column named as the time there is one row, which always holds. */
vxr_status vxr_joint_file_read(const char *path, vxr_joint_log *log);

#endif
