/* A range and a voxel for a rig of lidars alone, which see too far for a depth camera's defaults.
 */
#ifndef VXR_IO_PLAYER_LIDAR_DEFAULTS_H
#define VXR_IO_PLAYER_LIDAR_DEFAULTS_H

#include <voxrig/observation.h>

/* A round range in metres that holds nearly all of a scan's readings, or with `is_whole` all; 0 if
 * it has none. */
double vxr_range_for_scan(const vxr_observation *scan, bool is_whole);

double vxr_voxel_for_range(double range);

#endif
