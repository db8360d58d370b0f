/* A pose feed's insides, which pose_feed_setup.c makes and pose_feed.c runs. */
#ifndef VXR_IO_BAG_POSE_FEED_STATE_H
#define VXR_IO_BAG_POSE_FEED_STATE_H

#include "pose_feed.h"

/* A buffer that takes one link's transforms. */
typedef struct vxr_subscriber {
    vxr_keyed key;
    struct vxr_subscriber *next;
    vxr_tf_buffer *buffer;
    int child;
    bool is_timed; /* else the link holds for all time */
} vxr_subscriber;

typedef struct vxr_fed_link {
    vxr_subscriber *subscribers;
    const vxr_tf_edge *only; /* of a pose topic's edges */
    vxr_stamps seen;
} vxr_fed_link;

typedef struct vxr_keyed_buffer {
    vxr_keyed key;
    vxr_tf_buffer *buffer;
} vxr_keyed_buffer;

struct vxr_pose_feed {
    const vxr_survey *survey;
    double max_gap;
    bool inverts; /* the pose topic */
    const vxr_routes *routes;
    vxr_sensor_poses *sensors;
    int sensor_count;
    vxr_key_table buffers; /* one for each tree, and each pose topic */
    vxr_key_table subscribers;
    vxr_fed_link *links; /* one for each of the survey's */
    vxr_trajectory *file;
    bool file_is_timed;
    vxr_timeline timeline;
};

/* A pose topic's frames may have no names, or the same one. */
static inline vxr_chars vxr_fed_parent_name(const vxr_tf_edge *edge)
{
    return edge->link->space->is_tf ? edge->parent->name.key : vxr_chars_of("world");
}

static inline vxr_chars vxr_fed_child_name(const vxr_tf_link *link)
{
    return link->space->is_tf ? link->child->name.key : vxr_chars_of("body");
}

static inline bool vxr_feed_takes(const vxr_pose_feed *feed, const vxr_tf_edge *edge)
{
    const vxr_tf_edge *only = feed->links[edge->link->key.number].only;
    return only ? edge == only : !edge->is_unused;
}

/* Gives one of an edge's transforms to one vxr_subscriber, or to all that want it. */
vxr_status vxr_feed_deliver(const vxr_pose_feed *feed, const vxr_subscriber *taker,
                            const vxr_tf_edge *edge, vxr_tf_sample sample, bool is_static);
vxr_status vxr_feed_pass_on(const vxr_pose_feed *feed, const vxr_tf_edge *edge,
                            vxr_tf_sample sample);

/* The sample's serial is its position among its link's timed transforms. */
vxr_tf_sample vxr_feed_on_timeline(const vxr_pose_feed *feed, const vxr_tf_edge *edge,
                                   vxr_tf_sample sample);

#endif
