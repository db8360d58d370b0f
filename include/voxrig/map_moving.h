/* What moves in a live map, which vxr_map_options.moving turns on; see docs/moving.md. Queries need
 * none of this: they all count moving things as obstacles. A frame's time and masks are in
 * map_frames.h. */
#ifndef VOXRIG_MAP_MOVING_H
#define VOXRIG_MAP_MOVING_H

#include <voxrig/map.h>

VXR_BEGIN_API

/* The most that vxr_map_options.hold and .settle may be. */
#define VXR_MAX_MOVING_SECONDS 160

/* It never changes, so any thread may ask. False for NULL. */
bool vxr_map_has_moving(const vxr_map *map);

/* What the sensors see of one moving thing. This comes in arrays, and so never grows. */
typedef struct vxr_moving_group {
    vxr_box box;        /* the faces of its outermost voxels */
    double centre[3];   /* the mean of its voxels */
    double velocity[3]; /* metres a second; zeros until it has been watched for 0.02 s */
    double age;         /* seconds from the frame that last saw it to the map's latest */
    double watched;     /* seconds over which the velocity was measured, up to 0.6 */
    uint64_t voxels;
} vxr_moving_group;

/* Only the library makes these, so fields may be added at the end. */
typedef struct vxr_moving_groups {
    size_t count;
    vxr_moving_group *groups; /* the largest first */
} vxr_moving_groups;

/* Both block, are safe while other threads add frames, and refuse a map with no moving layer. The
 * caller owns what they make.
 *
 * The groups that the frames of the last 0.12 s have seen, each as it was last seen. */
vxr_status vxr_map_moving_groups(vxr_stream *stream, vxr_map *map, vxr_moving_groups **groups);

/* The voxels that are obstacles now because something moves in them, sorted. vxr_map_occupied has
 * the still ones. */
vxr_status vxr_map_moving_voxels(vxr_stream *stream, vxr_map *map, vxr_voxels **voxels);

void vxr_moving_groups_destroy(vxr_moving_groups **groups);

/* Makes NaNs of the speckle in a depth camera's cloud, and leaves a lidar's scan as it is. `points`
 * is host memory: x, y, z of each, packed, in the camera's frame and in any order. `voxel` is the
 * map's. A rig does this by itself if its map has the moving layer. */
vxr_status vxr_drop_speckle(float *points, size_t count, double voxel);

VXR_END_API

#endif
