/* The sensors' poses as a bag goes by. The transforms on their routes go into tf buffers, and are
 * dropped again once the frames have passed them. */
#ifndef VXR_IO_BAG_POSE_FEED_H
#define VXR_IO_BAG_POSE_FEED_H

#include "sensor_poses.h"
#include "timeline.h"

typedef struct vxr_pose_feed vxr_pose_feed;

/* It keeps `survey` and `routes`, and after a failure may still need destroying. */
vxr_status vxr_pose_feed_create(vxr_pose_feed **feed, vxr_survey *survey, const vxr_routes *routes,
                                vxr_source *source);
void vxr_pose_feed_destroy(vxr_pose_feed **feed);

const vxr_sensor_poses *vxr_pose_feed_sensor(const vxr_pose_feed *feed, int sensor);

/* All times below are on this. */
const vxr_timeline *vxr_pose_feed_timeline(const vxr_pose_feed *feed);

/* Takes a tf or pose message. */
vxr_status vxr_pose_feed_add(vxr_pose_feed *feed, const vxr_bag_message *message);

/* Whether no message that is still to come could change the sensor's pose at this time. */
bool vxr_pose_feed_is_settled(const vxr_pose_feed *feed, int sensor, double time);

void vxr_pose_feed_drop_before(vxr_pose_feed *feed, double time);

#endif
