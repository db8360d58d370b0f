/* Offers the graph's topics to the input, subscribes to those that it wants with their publishers'
 * QoS, and hands their messages over. Nothing on this loop waits for the map. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <rcl/graph.h>

#include "log.h"
#include "losses.h"
#include "topics.h"

static const double tick_every = 0.01, survey_gap = 0.1, retry_after = 10;

/* What a topic's publishers offer. A subscription that asks for more than one does hears nothing
 * from it. */
typedef struct offer {
    size_t publishers, reliable, latched;
} offer;

typedef struct topic {
    struct topic *next;
    node *node;
    char *name, *type;
    int number; /* the input's; -1 until it has been offered, or if it is of no use */
    bool is_useless;
    offer offer;

    subscription *messages;
    bool is_reliable, is_latched; /* as that subscription is */
    subscription *history;        /* of static transforms, if only some publishers latch them */
    double failed_at;
    losses losses;
} topic;

typedef struct intake {
    node *node;
    loop *loop;
    const char *tf, *tf_static; /* after remapping */
    topic *topics;
    bool must_survey;
    double surveyed_at, ticked_at;
} intake;

/* Which topics count */

static bool is_same(const char *name, const char *other)
{
    return other && strcmp(name, other) == 0;
}

static bool is_tf(const intake *self, const char *name)
{
    return is_same(name, self->tf) || is_same(name, self->tf_static);
}

static bool is_named(const settings *all, const char *name)
{
    const vxr_recording_options *recording = &all->recording;
    for (int i = 0; i < recording->topic_count; i++)
        if (is_same(name, recording->topics[i]))
            return true;
    return is_same(name, recording->info_topic) || is_same(name, recording->pose_topic) ||
           is_same(name, recording->colour_topic) || is_same(name, all->input.robot_topic) ||
           is_same(name, all->input.path_topic);
}

/* Robots that share a network have a namespace each, and one must not map with another's eyes. */
static bool is_in_reach(const node *node, const char *name)
{
    const char *space = rcl_node_get_namespace(&node->rcl);
    const size_t length = space[1] ? strlen(space) : 0;
    return node->settings.recording.topic_count ||
           (strncmp(name, space, length) == 0 && name[length] == '/');
}

static bool may_offer(const intake *self, const char *name)
{
    const node *node = self->node;
    if (is_tf(self, name))
        return true;
    if (node_remaps(node, name) || node_publishes(node, name))
        return false;
    return is_named(&node->settings, name) || is_same(name, "/clock") || is_in_reach(node, name);
}

/* Surveying the graph */

/* Without its own tf the robot would seem to stand still, or go by another's poses. */
static void warn_of_own_tf(const intake *self, const char *name)
{
    const char *space = rcl_node_get_namespace(&self->node->rcl);
    const size_t length = strlen(space);
    if (is_same(self->tf, "/tf") && strncmp(name, space, length) == 0 &&
        is_same(name + length, "/tf"))
        log_warning("poses are taken from /tf, and not from %s; for that, give -r /tf:=tf -r "
                    "/tf_static:=tf_static",
                    name);
}

static topic *find_topic(intake *self, const char *name, const char *type)
{
    topic **link = &self->topics;
    for (; *link; link = &(*link)->next)
        if (is_same(name, (*link)->name) && is_same(type, (*link)->type))
            return *link;
    const size_t name_size = strlen(name) + 1, type_size = strlen(type) + 1;
    topic *fresh = malloc(sizeof *fresh + name_size + type_size);
    if (!fresh)
        return NULL;
    char *texts = (char *)(fresh + 1);
    *fresh = (topic){.node = self->node,
                     .name = memcpy(texts, name, name_size),
                     .type = memcpy(texts + name_size, type, type_size),
                     .number = -1,
                     .is_useless = !may_offer(self, name)};
    warn_of_own_tf(self, name);
    return *link = fresh;
}

static vxr_status read_offer(topic *self)
{
    rcl_allocator_t allocator = rcl_get_default_allocator();
    rcl_topic_endpoint_info_array_t all = rcl_get_zero_initialized_topic_endpoint_info_array();
    VXR_TRY(rcl_checked(
        rcl_get_publishers_info_by_topic(&self->node->rcl, &allocator, self->name, false, &all),
        "find the publishers of %s", self->name));
    self->offer = (offer){0};
    for (size_t i = 0; i < all.size; i++) {
        const rmw_qos_profile_t *qos = &all.info_array[i].qos_profile;
        if (!is_same(self->type, all.info_array[i].topic_type))
            continue;
        self->offer.publishers++;
        self->offer.reliable += qos->reliability == RMW_QOS_POLICY_RELIABILITY_RELIABLE;
        self->offer.latched += qos->durability == RMW_QOS_POLICY_DURABILITY_TRANSIENT_LOCAL;
    }
    rcl_cleaned(rcl_topic_endpoint_info_array_fini(&all, &allocator));
    return VXR_OK;
}

static vxr_status survey_topic(const intake *self, topic *topic)
{
    const bool had_publishers = topic->offer.publishers;
    VXR_TRY(read_offer(topic));
    if (had_publishers && !topic->offer.publishers) {
        loop_unsubscribe(&topic->messages);
        loop_unsubscribe(&topic->history);
        vxr_ros_input_withdraw(self->node->input, topic->number);
    }
    if (had_publishers || !topic->offer.publishers)
        return VXR_OK;

    const char *name = is_same(topic->name, self->tf)          ? "/tf"
                       : is_same(topic->name, self->tf_static) ? "/tf_static"
                                                               : topic->name;
    const vxr_status status =
        vxr_ros_input_offer(self->node->input, name, topic->type, &topic->number);
    topic->is_useless = topic->number < 0;
    return status;
}

static vxr_status survey(intake *self)
{
    rcl_allocator_t allocator = rcl_get_default_allocator();
    rcl_names_and_types_t graph = rcl_get_zero_initialized_names_and_types();
    VXR_TRY(rcl_checked(rcl_get_topic_names_and_types(&self->node->rcl, &allocator, false, &graph),
                        "list the topics"));
    for (size_t i = 0; i < graph.names.size; i++)
        for (size_t j = 0; j < graph.types[i].size; j++)
            if (!find_topic(self, graph.names.data[i], graph.types[i].data[j]))
                log_failure(out_of_memory());
    rcl_cleaned(rcl_names_and_types_fini(&graph));

    for (topic *each = self->topics; each; each = each->next)
        if (!each->is_useless)
            log_failure(survey_topic(self, each));
    return VXR_OK;
}

/* Subscribing */

static vxr_status take_uncounted(void *data, const message *message)
{
    const topic *self = data;
    return vxr_ros_input_take(self->node->input, self->number, message->bytes, message->size,
                              steady_time());
}

static vxr_status take(void *data, const message *message)
{
    topic *self = data;
    const uint64_t lost = losses_count(&self->losses, message);
    if (lost)
        vxr_ros_input_lose(self->node->input, self->number, lost);
    return take_uncounted(self, message);
}

/* How many messages the middleware keeps while this thread does not run: some seconds' worth. */
static size_t depth_of(const topic *topic)
{
    return strstr(topic->type, "Image") || strstr(topic->type, "Cloud") ? 100 : 2000;
}

static vxr_status follow(const intake *self, topic *topic)
{
    const offer *offer = &topic->offer;
    const bool is_wanted =
        offer->publishers && vxr_ros_input_wants(self->node->input, topic->number);
    const bool is_reliable = offer->reliable == offer->publishers;
    const bool is_latched = offer->latched == offer->publishers && is_reliable;
    const bool needs_history =
        is_wanted && offer->latched && !is_latched && is_same(topic->name, self->tf_static);

    if (!is_wanted || topic->is_reliable != is_reliable || topic->is_latched != is_latched)
        loop_unsubscribe(&topic->messages);
    if (!needs_history)
        loop_unsubscribe(&topic->history);

    if (is_wanted && !topic->messages) {
        topic->is_reliable = is_reliable;
        topic->is_latched = is_latched;
        topic->losses.publisher_count = 0;
        const size_t depth = depth_of(topic);
        const rmw_qos_profile_t qos = is_latched    ? qos_latched(depth)
                                      : is_reliable ? qos_reliable(depth)
                                                    : qos_best_effort(depth);
        VXR_TRY(loop_subscribe(&topic->messages, self->loop, topic->name, topic->type, qos, take,
                               topic));
    }
    if (needs_history && !topic->history)
        VXR_TRY(loop_subscribe(&topic->history, self->loop, topic->name, topic->type,
                               qos_latched(depth_of(topic)), take_uncounted, topic));
    return VXR_OK;
}

static vxr_status turn(void *data)
{
    intake *self = data;
    const double now = steady_time();
    self->must_survey |= loop_graph_has_changed(self->loop);
    if (self->must_survey && now - self->surveyed_at >= survey_gap) {
        self->must_survey = log_failure(survey(self));
        self->surveyed_at = now;
    } else if (now - self->ticked_at < tick_every) {
        return VXR_OK;
    }
    self->ticked_at = now;
    const vxr_status status = vxr_ros_input_tick(self->node->input, steady_time());

    for (topic *each = self->topics; each; each = each->next) {
        if (each->number < 0 || (each->failed_at != 0 && now - each->failed_at < retry_after))
            continue;
        if (log_failure(follow(self, each)))
            each->failed_at = now;
    }
    return status;
}

/* The part */

static vxr_status start(void *data, node *node)
{
    intake *self = data;
    *self = (intake){node, .tf = "/tf", .tf_static = "/tf_static"};
    if (node->settings.takes_no_sensors)
        return VXR_OK;
    VXR_TRY(node_resolve(node, &self->tf));
    VXR_TRY(node_resolve(node, &self->tf_static));
    const char *space = rcl_node_get_namespace(&node->rcl);
    if (space[1] && !node->settings.recording.topic_count)
        log_info("sensors are sought under %s; name any others in the parameter topics", space);
    return loop_create(&self->loop, node, "intake", tick_every, turn, self);
}

static vxr_status sum_up(void *data, node *node)
{
    (void)data;
    vxr_ros_input_stats all = VXR_SIZED(vxr_ros_input_stats);
    VXR_TRY(vxr_ros_input_measure(node->input, &all));
    for (int i = 0; i < all.sensor_count; i++) {
        vxr_ros_sensor_stats one = VXR_SIZED(vxr_ros_sensor_stats);
        VXR_TRY(vxr_ros_input_measure_sensor(node->input, i, &one));
        log_info("%s: %" PRIu64 " received, %" PRIu64 " mapped, %" PRIu64 " bad, %" PRIu64
                 " unposed, %" PRIu64 " dropped, %" PRIu64 " lost",
                 one.topic, one.received, one.integrated, one.bad, one.unposed, one.dropped,
                 one.lost);
    }
    return VXR_OK;
}

static void destroy(void *data)
{
    intake *self = data;
    for (topic *each = self->topics, *next; each; each = next) {
        next = each->next;
        free(each);
    }
}

const part intake_part = {sizeof(intake), .start = start, .finish = sum_up, .destroy = destroy};
