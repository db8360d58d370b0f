/* The second pass over a bag. The survey has measured how far out of order each series of messages
 * is, so a frame is held back just until nothing can come before it, and its poses and its
 * partner's picture are in. Memory follows the bag's disorder, and not its length. */
#ifndef VXR_IO_BAG_PLAYBACK_H
#define VXR_IO_BAG_PLAYBACK_H

#include "frame_plan.h"
#include "partner_queue.h"
#include "pose_feed.h"

/* It starts as zeros. */
typedef struct vxr_bag_playback {
    vxr_survey *survey;
    const vxr_source *source;
    vxr_pose_feed *poses;
    vxr_sensor_stream *streams;  /* one a sensor */
    vxr_partner_queue *partners; /* one for each topic that is a partner */
    int partner_count;
    double reach; /* the longest of the streams' */
    vxr_frame_queue queue;
    size_t held_bytes;
    uint64_t messages;
    bool ended;
} vxr_bag_playback;

/* It keeps `survey`, `routes` and `source`. After a failure, it still needs destroying. */
vxr_status vxr_bag_playback_start(vxr_bag_playback *playback, vxr_survey *survey,
                                  const vxr_routes *routes, vxr_source *source);
void vxr_bag_playback_destroy(vxr_bag_playback *playback);

/* As vxr_source_calls.plan. */
vxr_status vxr_bag_playback_next(vxr_bag_playback *playback, vxr_pending *pending);

#endif
