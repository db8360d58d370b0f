/* The sensors' poses as a bag goes by. The transforms on their routes go into tf buffers, and are
 * dropped again once the frames have passed them. */
#ifndef VXR_IO_BAG_POSE_FEED_H
#define VXR_IO_BAG_POSE_FEED_H

#include "routes.h"
#include "timeline.h"

typedef struct vxr_pose_feed vxr_pose_feed;

/* It keeps `survey` and `routes`, and after a failure may still need destroying. */
vxr_status vxr_pose_feed_create(vxr_pose_feed **feed, vxr_survey *survey, const vxr_routes *routes,
                                vxr_source *source);
void vxr_pose_feed_destroy(vxr_pose_feed **feed);

const vxr_route *vxr_pose_feed_route(const vxr_pose_feed *feed, int sensor);

/* Whether the sensor moves; and whether its poses can then be found for any time. */
bool vxr_pose_feed_moves(const vxr_pose_feed *feed, int sensor);
bool vxr_pose_feed_follows_time(const vxr_pose_feed *feed, int sensor);

/* All times below are on this. */
const vxr_timeline *vxr_pose_feed_timeline(const vxr_pose_feed *feed);

/* Takes a tf or pose message. */
vxr_status vxr_pose_feed_add(vxr_pose_feed *feed, const vxr_bag_message *message);

/* Whether no message that is still to come could change the sensor's pose at this time. */
bool vxr_pose_feed_is_settled(const vxr_pose_feed *feed, int sensor, double time);

/* `position` counts the sensor's frames, for a pose file that has no times. */
vxr_tf_outcome vxr_pose_feed_find(const vxr_pose_feed *feed, int sensor, vxr_tf_moment moment,
                                  uint64_t position, vxr_pose *pose);

/* What carries a cloud's points into its sensor's frame, if its route has a from_cloud. */
vxr_tf_outcome vxr_pose_feed_find_cloud(const vxr_pose_feed *feed, int sensor, vxr_tf_moment moment,
                                        const vxr_pose *sensor_pose, vxr_pose *to_sensor);

void vxr_pose_feed_drop_before(vxr_pose_feed *feed, double time);

#endif
