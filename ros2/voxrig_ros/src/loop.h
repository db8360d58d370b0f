/* A loop is a thread that waits for its own subscriptions and services. All of its callbacks run on
 * that thread and get its `data`. A failure that one returns is logged, and the loop goes on. */
#ifndef VOXRIG_ROS_LOOP_H
#define VOXRIG_ROS_LOOP_H

#include "node.h"

typedef struct loop loop;

/* For a part's start. `turn`, which may be NULL, follows each batch of messages and requests and
 * each loop_wake, and otherwise comes after `period` seconds. */
vxr_status loop_create(loop **out, node *node, const char *name, double period,
                       vxr_status (*turn)(void *data), void *data);

/* For the loop's own work on the map. */
vxr_stream *loop_stream(const loop *self);

/* Asks for a turn. From any thread; never blocks. */
void loop_wake(loop *self);

/* Whether topics or their publishers may have changed since the last call. For one loop only. */
bool loop_graph_has_changed(loop *self);

/* Subscriptions. They are made and ended in a part's start, or in the loop's turn. */

typedef struct subscription subscription;

typedef struct message {
    const void *bytes; /* CDR; lent for the call */
    size_t size;
    const rmw_message_info_t *info;
    const rosidl_message_type_support_t *type;
} message;

typedef vxr_status message_handler(void *data, const message *message);

/* `topic` is remapped, as a publisher's is. The handler gets this `data`, not the loop's. */
vxr_status loop_subscribe(subscription **out, loop *loop, const char *topic, const char *type,
                          rmw_qos_profile_t qos, message_handler *handle, void *data);

/* Hands over what has arrived, and empties *self. It accepts an empty one. */
void loop_unsubscribe(subscription **self);

/* Fills rosidl's struct for the message's type, which must have been initialised. */
vxr_status message_decode(const message *message, void *decoded);

/* Services */

typedef struct service_type {
    const rosidl_service_type_support_t *support;
    size_t request_size, response_size;
    bool (*init_request)(void *), (*init_response)(void *);
    void (*fini_request)(void *), (*fini_response)(void *);
} service_type;

#define SERVICE_TYPE(package, name)                                                                \
    ((service_type){ROSIDL_GET_SRV_TYPE_SUPPORT(package, srv, name),                               \
                    sizeof(package##__srv__##name##_Request),                                      \
                    sizeof(package##__srv__##name##_Response),                                     \
                    (bool (*)(void *))package##__srv__##name##_Request__init,                      \
                    (bool (*)(void *))package##__srv__##name##_Response__init,                     \
                    (void (*)(void *))package##__srv__##name##_Request__fini,                      \
                    (void (*)(void *))package##__srv__##name##_Response__fini})

/* Both are rosidl's structs. The response starts empty, and is sent even after a failure. */
typedef vxr_status service_handler(void *data, const void *request, void *response);

/* For a part's start: loop_serve(loop, "~/reset", SERVICE_TYPE(std_srvs, Empty), reset). */
vxr_status loop_serve(loop *loop, const char *name, service_type type, service_handler *handle);

/* All of a node's loops */

vxr_status loops_start(node *node);
void loops_stop(node *node); /* each takes a last turn */
void loops_destroy(node *node);

#endif
