/* Where KITTI's lidar is. */
#ifndef VXR_IO_CALIBRATION_KITTI_LIDAR_H
#define VXR_IO_CALIBRATION_KITTI_LIDAR_H

#include <voxrig/pose.h>

/* `Tr` of the odometry benchmark's calib.txt: the lidar's pose in the left camera's frame. *found
 * says whether the file has it. */
vxr_status vxr_kitti_lidar_read(const char *path, vxr_pose *lidar, bool *found);

#endif
