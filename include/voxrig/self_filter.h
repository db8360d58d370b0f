/* Keeps a robot's own body out of a map; see docs/robot.md. A rig does all of this by itself, given
 * vxr_rig_options.robot.
 *
 * `links` has a pose for each of the robot's links, all in one frame; those of links without shapes
 * are not looked at. `pose` is the sensor's in that frame, or NULL if the frame is the sensor's. */
#ifndef VOXRIG_SELF_FILTER_H
#define VOXRIG_SELF_FILTER_H

#include <voxrig/map.h>
#include <voxrig/robot.h>

VXR_BEGIN_API

/* A robot's shapes on a device. It never changes, so threads may share it. */
typedef struct vxr_self_filter vxr_self_filter;

/* The robot must outlive the filter. Blocks. */
vxr_status vxr_self_filter_create(vxr_self_filter **filter, vxr_device *device,
                                  const vxr_robot *robot);

/* Safe while queued work still uses the filter. */
void vxr_self_filter_destroy(vxr_self_filter **filter);

/* Finds the readings that lie in the padded body. `filtered` gets the depth with those set to 0,
 * and may be `depth` itself. `mask`, which is u8, gets 255 for them and 0 elsewhere. Either may be
 * empty. Does not wait. */
vxr_status vxr_self_filter_depth(vxr_stream *stream, const vxr_self_filter *filter,
                                 const vxr_pose *links, const vxr_camera *camera, vxr_image depth,
                                 const vxr_pose *pose, vxr_image filtered, vxr_image mask);

/* Makes NaNs of the points that lie in the padded body. `points` is as for vxr_map_add_points. Does
 * not wait. */
vxr_status vxr_self_filter_points(vxr_stream *stream, const vxr_self_filter *filter,
                                  const vxr_pose *links, vxr_buffer points, const vxr_pose *pose);

/* Makes the body's voxels free, and takes any surface and moving obstacle out of them: those whose
 * centre is in a shape, and those that lie wholly in its padding. `links` are in the world. Call it
 * before adding the frame of the same time. It waits for the map's earlier work, and leaves the map
 * as it was if it fails. */
vxr_status vxr_self_filter_clear(vxr_stream *stream, const vxr_self_filter *filter,
                                 const vxr_pose *links, vxr_map *map);

VXR_END_API

#endif
