/* With tracking: the body's odometry, and the transform that joins tf's tree to the map. Each frame
 * is encoded on the mapping thread, and sent from one that may wait. */
#include <string.h>

#include <voxrig/io/ros_output.h>

#include "log.h"
#include "loop.h"
#include "parameters.h"
#include "topics.h"

/* Holds the latest message that has not been sent. */
typedef struct outbox {
    publisher *publisher;
    vxr_ros_packet waiting, leaving;
} outbox;

typedef struct motion {
    bool publish_tf;
    loop *loop;
    pthread_mutex_t lock; /* for what is `waiting` */
    outbox odometry, tf;
    vxr_tracked last; /* zeros until there is one */
} motion;

static vxr_status empty_outbox(motion *self, outbox *box)
{
    pthread_mutex_lock(&self->lock);
    const vxr_ros_packet latest = box->waiting;
    box->waiting = box->leaving;
    box->waiting.size = 0;
    pthread_mutex_unlock(&self->lock);
    box->leaving = latest;
    return latest.size ? publish_bytes(box->publisher, latest.bytes, latest.size) : VXR_OK;
}

static vxr_status send_latest(void *data)
{
    motion *self = data;
    VXR_TRY(empty_outbox(self, &self->tf));
    return empty_outbox(self, &self->odometry);
}

static bool is_heard(const outbox *box)
{
    return box->publisher && publisher_listeners(box->publisher);
}

static void on_frame(void *data, const vxr_ros_frame *frame)
{
    motion *self = data;
    /* tf keeps the first of two transforms with one stamp, and warns of the second. */
    if (!frame->tracked || (self->last.struct_size && frame->tracked->time == self->last.time))
        return;
    pthread_mutex_lock(&self->lock);
    if (is_heard(&self->tf) && strcmp(frame->root_frame, frame->map_frame) != 0)
        log_failure(vxr_ros_tf_encode(frame, &self->tf.waiting));
    if (is_heard(&self->odometry))
        log_failure(vxr_ros_odometry_encode(frame, self->last.struct_size ? &self->last : NULL,
                                            &self->odometry.waiting));
    pthread_mutex_unlock(&self->lock);
    self->last = *frame->tracked;
    self->last.struct_size = sizeof self->last;
    loop_wake(self->loop);
}

static vxr_status configure(void *data, node *node)
{
    motion *self = data;
    *self = (motion){.publish_tf = true, .lock = PTHREAD_MUTEX_INITIALIZER};
    const parameter row = {"publish_tf", PARAMETER_BOOL, &self->publish_tf,
                           "with tracking, publish the map's frame on /tf"};
    return parameters_declare(node, &row, 1);
}

static vxr_status start(void *data, node *node)
{
    motion *self = data;
    if (!node->settings.player.track && !node->settings.player.localise)
        return VXR_OK;
    VXR_TRY(publisher_create(&self->odometry.publisher, node, "~/odometry", "nav_msgs/msg/Odometry",
                             qos_reliable(10)));
    if (self->publish_tf)
        VXR_TRY(publisher_create(&self->tf.publisher, node, "/tf", "tf2_msgs/msg/TFMessage",
                                 qos_reliable(100)));
    return loop_create(&self->loop, node, "motion", 1, send_latest, self);
}

static void destroy(void *data)
{
    motion *self = data;
    vxr_ros_packet_destroy(&self->odometry.waiting);
    vxr_ros_packet_destroy(&self->odometry.leaving);
    vxr_ros_packet_destroy(&self->tf.waiting);
    vxr_ros_packet_destroy(&self->tf.leaving);
}

const part motion_part = {sizeof(motion), configure, start, on_frame, .destroy = destroy};
