/* A feed is one topic of the map. It is made only while someone listens, and sent only when it has
 * changed or a listener is new. */
#ifndef VOXRIG_ROS_FEED_H
#define VOXRIG_ROS_FEED_H

#include <voxrig/io/ros_output.h>

#include "topics.h"

typedef struct feed_plan {
    const char *topic;
    vxr_ros_output_kind kind;
    bool is_latched;
    const vxr_ros_output_options *options; /* must last; `map_frame` is not used */
    const char *updates_topic;             /* for a grid that has one */

    /* Warnings for when a listener comes, to follow the topic's name; or NULL. With the first,
     * nothing is published. */
    const char *refusal, *caution;
} feed_plan;

/* Feeds that share a thread, and a pace. */
typedef struct feed_group {
    node *node;
    struct loop *loop;
    double period;
    struct feed *feeds;
    atomic_bool is_heard; /* one of them has a listener */
} feed_group;

/* For a part's start. Each feed is sent at most once a `period`. Bad options are refused, but a
 * feed whose package of messages is missing is only left out. */
vxr_status feeds_start(feed_group *group, node *node, const char *name, double period,
                       const feed_plan *plans, size_t count);
void feeds_destroy(feed_group *group);

/* What the map's messages are stamped with now. */
typedef struct map_header {
    char frame[sizeof(vxr_ros_input_stats){0}.map_frame];
    double time;
} map_header;

vxr_status map_header_of(const node *node, map_header *header);

/* An output of the node's map, in the header's frame. */
vxr_status output_create(vxr_ros_output **output, vxr_stream *stream, const node *node,
                         const feed_plan *plan, const map_header *header);

#endif
