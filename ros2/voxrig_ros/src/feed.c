#include "feed.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <rcl/graph.h>

#include "log.h"
#include "loop.h"

/* Seconds. */
static const double longest_wait = 0.1; /* before a new listener is noticed */
static const double refresh_period = 5; /* of a latched grid whose listeners all take updates */
static const double first_retry = 0.1, last_retry = 10;

/* Who listens. The graph tells when one has taken another's place. */
typedef struct audience {
    size_t matched, listed;
    uint64_t fingerprint;
} audience;

typedef struct feed {
    struct feed *next;
    feed_plan plan;
    publisher *publisher, *updates;
    audience audience;
    size_t update_listeners;

    /* While someone listens. */
    vxr_ros_output *output;
    vxr_ros_packet packet;
    map_header header;
    bool owes_whole, has_published;
    double due, refresh_due, retry;
} feed;

vxr_status map_header_of(const node *node, map_header *header)
{
    vxr_ros_input_stats stats = VXR_SIZED(vxr_ros_input_stats);
    VXR_TRY(vxr_ros_input_measure(node->input, &stats));
    const settings *all = &node->settings;
    const char *named = all->input.map_frame ? all->input.map_frame : all->recording.world_frame;
    snprintf(header->frame, sizeof header->frame, "%s",
             stats.map_frame[0] ? stats.map_frame
             : named            ? named
                                : "map");
    /* The sensors' own clock is the one that tf goes by. */
    const bool has_stamp = stats.integrated && stats.time >= 0 && stats.time < INT32_MAX;
    header->time = has_stamp ? stats.time : node_time(node);
    return VXR_OK;
}

vxr_status output_create(vxr_ros_output **output, vxr_stream *stream, const node *node,
                         const feed_plan *plan, const map_header *header)
{
    vxr_ros_output_options options =
        plan->options ? *plan->options : VXR_SIZED(vxr_ros_output_options);
    options.map_frame = header->frame;
    return vxr_ros_output_create(output, stream, node->map, plan->kind, &options);
}

/* Listeners */

static vxr_status count_audience(const node *node, const publisher *publisher, audience *found)
{
    *found = (audience){publisher_listeners(publisher)};
    if (!found->matched)
        return VXR_OK;
    rcutils_allocator_t allocator = rcutils_get_default_allocator();
    rcl_topic_endpoint_info_array_t list = rcl_get_zero_initialized_topic_endpoint_info_array();
    const char *topic = publisher_topic(publisher);
    VXR_TRY(rcl_checked(
        rcl_get_subscriptions_info_by_topic(&node->rcl, &allocator, topic, false, &list),
        "list the listeners of %s", topic));
    found->listed = list.size;
    for (size_t i = 0; i < list.size; i++) {
        uint64_t hash = 0;
        for (size_t byte = 0; byte < RMW_GID_STORAGE_SIZE; byte++)
            hash = (hash + list.info_array[i].endpoint_gid[byte]) * 0x9E3779B97F4A7C15;
        found->fingerprint += hash ^ hash >> 32;
    }
    rcl_cleaned(rcl_topic_endpoint_info_array_fini(&list, &allocator));
    return VXR_OK;
}

/* Sets owes_whole if one is new. */
static vxr_status watch_listeners(const node *node, feed *self)
{
    const audience before = self->audience, *now = &self->audience;
    VXR_TRY(count_audience(node, self->publisher, &self->audience));
    const bool is_swapped = now->listed == before.listed && now->fingerprint != before.fingerprint;
    /* A listener's two subscriptions do not start together, and it may have missed updates. */
    const size_t update_listeners = self->updates ? publisher_listeners(self->updates) : 0;
    self->owes_whole |= now->matched > before.matched || (now->matched && is_swapped) ||
                        update_listeners > self->update_listeners;
    self->update_listeners = update_listeners;

    const char *warning = self->plan.refusal ? self->plan.refusal : self->plan.caution;
    if (warning && now->matched && !before.matched)
        log_warning("%s %s", publisher_topic(self->publisher), warning);
    return VXR_OK;
}

/* Publishing */

/* The latched message goes too, since the next listener would take it for the present map. */
static vxr_status rest(feed *self)
{
    const bool is_out_of_date = self->has_published && self->plan.is_latched;
    vxr_ros_output_destroy(&self->output);
    vxr_ros_packet_destroy(&self->packet);
    self->has_published = false;
    self->due = self->retry = 0;
    return is_out_of_date ? publisher_renew(self->publisher) : VXR_OK;
}

static vxr_ros_want want_of(const feed *self, double now)
{
    if (self->owes_whole)
        return VXR_ROS_WHOLE;
    if (self->plan.kind != VXR_ROS_GRID)
        return VXR_ROS_CHANGES;
    const bool all_take_updates = self->update_listeners >= self->audience.matched;
    return all_take_updates && now < self->refresh_due ? VXR_ROS_CHANGES : VXR_ROS_WHOLE_IF_CHANGED;
}

static vxr_status send_next(const feed_group *group, feed *self, double now)
{
    vxr_stream *stream = loop_stream(group->loop);
    map_header header;
    VXR_TRY(map_header_of(group->node, &header));
    if (strcmp(header.frame, self->header.frame) != 0)
        vxr_ros_output_destroy(&self->output);
    self->header = header;
    if (!self->output)
        VXR_TRY(output_create(&self->output, stream, group->node, &self->plan, &header));

    const vxr_ros_want want = want_of(self, now);
    vxr_ros_packet *packet = &self->packet;
    VXR_TRY(vxr_ros_output_next(stream, self->output, want, header.time, packet));
    if (want != VXR_ROS_CHANGES)
        self->refresh_due = now + refresh_period;
    if (!packet->size)
        return VXR_OK;
    self->has_published = true;
    return publish_bytes(packet->is_update && self->updates ? self->updates : self->publisher,
                         packet->bytes, packet->size);
}

static vxr_status serve(const feed_group *group, feed *self)
{
    VXR_TRY(watch_listeners(group->node, self));
    if (!self->audience.matched || self->plan.refusal)
        return rest(self);
    const double began = steady_time();
    if (began < self->due)
        return VXR_OK;
    const bool is_first = !self->output;
    const vxr_status status = send_next(group, self, began);
    self->owes_whole = status != VXR_OK;

    /* However large the map, a topic takes no more than half of its thread's time. */
    const double spent = is_first ? 0 : steady_time() - began;
    self->retry = status ? fmin(2 * self->retry + first_retry, last_retry) : 0;
    const double wait = status ? self->retry : self->packet.size ? group->period : 0;
    self->due = began + fmax(wait, 2 * spent);
    return status ? vxr_fail(status, "cannot publish %s: %s", publisher_topic(self->publisher),
                             vxr_message())
                  : VXR_OK;
}

static vxr_status serve_all(void *data)
{
    feed_group *group = data;
    bool is_heard = false;
    for (feed *each = group->feeds; each; each = each->next) {
        if (log_failure(serve(group, each)) == VXR_ERROR_FAULT)
            return VXR_ERROR_FAULT;
        is_heard |= each->audience.matched > 0;
    }
    group->is_heard = is_heard;
    return VXR_OK;
}

/* Life */

static const char *type_of(vxr_ros_output_kind kind)
{
    switch (kind) {
    case VXR_ROS_OCTOMAP_BINARY:
    case VXR_ROS_OCTOMAP_FULL:
        return "octomap_msgs/msg/Octomap";
    case VXR_ROS_PLANNING_SCENE:
        return "moveit_msgs/msg/PlanningScene";
    case VXR_ROS_OCCUPIED_CENTRES:
    case VXR_ROS_DISTANCE_SLICE:
        return "sensor_msgs/msg/PointCloud2";
    case VXR_ROS_GRID:
        return "nav_msgs/msg/OccupancyGrid";
    default:
        return "visualization_msgs/msg/MarkerArray";
    }
}

static vxr_status check_options(const feed_group *group, const feed_plan *plan)
{
    vxr_ros_output *trial = NULL;
    const vxr_status status = plan->refusal ? VXR_OK
                                            : output_create(&trial, loop_stream(group->loop),
                                                            group->node, plan, &(map_header){0});
    vxr_ros_output_destroy(&trial);
    return status ? vxr_fail(status, "for %s: %s", plan->topic, vxr_message()) : VXR_OK;
}

/* Leaves *out empty if the type's package is missing. */
static vxr_status advertise(publisher **out, node *node, const char *topic, const char *type,
                            rmw_qos_profile_t qos)
{
    const vxr_status status = publisher_create(out, node, topic, type, qos);
    if (status != VXR_ERROR_IO)
        return status;
    log_info("there is no %s: %s", topic, vxr_message());
    return VXR_OK;
}

static vxr_status add_feed(feed_group *group, const feed_plan *plan)
{
    VXR_TRY(check_options(group, plan));
    feed *self = node_alloc(1, sizeof *self);
    if (!self)
        return VXR_ERROR_MEMORY;
    self->plan = *plan;
    /* The mesh's messages build on one another, so a slow listener needs them all. */
    const size_t depth = plan->kind == VXR_ROS_MESH ? 100 : 1;
    VXR_TRY(advertise(&self->publisher, group->node, plan->topic, type_of(plan->kind),
                      plan->is_latched ? qos_latched(depth) : qos_reliable(depth)));
    if (!self->publisher)
        return VXR_OK;
    self->next = group->feeds;
    group->feeds = self;
    return plan->updates_topic ? advertise(&self->updates, group->node, plan->updates_topic,
                                           "map_msgs/msg/OccupancyGridUpdate", qos_reliable(10))
                               : VXR_OK;
}

vxr_status feeds_start(feed_group *group, node *node, const char *name, double period,
                       const feed_plan *plans, size_t count)
{
    *group = (feed_group){node, .period = period};
    VXR_TRY(loop_create(&group->loop, node, name, fmin(period, longest_wait), serve_all, group));
    for (size_t i = 0; i < count; i++)
        VXR_TRY(add_feed(group, &plans[i]));
    return VXR_OK;
}

void feeds_destroy(feed_group *group)
{
    for (feed *each = group->feeds; each; each = each->next) {
        vxr_ros_output_destroy(&each->output);
        vxr_ros_packet_destroy(&each->packet);
    }
}
