/* Publishers, and what they share with subscriptions. Types are loaded by their names, such as
 * "nav_msgs/msg/OccupancyGrid", so that a package is needed only if it is used. */
#ifndef VOXRIG_ROS_TOPICS_H
#define VOXRIG_ROS_TOPICS_H

#include "node.h"

/* Fails with VXR_ERROR_IO, and says what to install, if the type's package is missing. */
vxr_status load_type(const char *type, const rosidl_message_type_support_t **support);

/* Each keeps the last `depth` messages. A latched topic is reliable, and gives them to latecomers.
 */
rmw_qos_profile_t qos_best_effort(size_t depth);
rmw_qos_profile_t qos_reliable(size_t depth);
rmw_qos_profile_t qos_latched(size_t depth);

typedef struct publisher publisher;

/* For a part's start. `topic` may be relative or start with "~/", and is remapped. */
vxr_status publisher_create(publisher **out, node *node, const char *topic, const char *type,
                            rmw_qos_profile_t qos);
void publishers_destroy(node *node);

/* Makes it anew, which is the only way to take back a latched message. No other thread may use it
 * meanwhile. */
vxr_status publisher_renew(publisher *self);

/* These may be called from any thread. */
const char *publisher_topic(const publisher *self); /* in full */
size_t publisher_listeners(const publisher *self);
vxr_status publish_bytes(const publisher *self, const void *cdr, size_t size);
vxr_status publish_message(const publisher *self, const void *message); /* rosidl's struct */

/* Whether the node itself publishes on the topic with this full name. */
bool node_publishes(const node *node, const char *topic);

#endif
