/* Which topics to map: those that are named, or as in a bag those of the best rank, and every
 * lidar. Where a bag would have the user choose between two views of one sensor, the plainer is
 * taken. */
#include "live.h"

static bool is_candidate(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    return vxr_is_sensor(&input->survey, topic->surveyed) &&
           (vxr_live_options(input)->topic_count
                ? topic->position >= 0
                : vxr_rank_of(topic->surveyed) != VXR_RANK_NOT_DEPTH);
}

/* A cloud in a world's frame or a body's has usually been made from one in its sensor's. */
static int merit_of(const vxr_live_topic *topic)
{
    const vxr_frame_role role = topic->surveyed->frame->role;
    const bool is_carried = vxr_kind_has_points(topic->surveyed->kind) &&
                            (vxr_role_is_world(role) || role == VXR_ROLE_BODY);
    return 2 * (int)vxr_rank_of(topic->surveyed) + !is_carried;
}

static bool show_the_same(const vxr_live_topic *a, const vxr_live_topic *b)
{
    const vxr_frame_id *frame = a->surveyed->frame;
    return (frame == b->surveyed->frame && frame->name.key.length) ||
           vxr_live_is_registered_copy(a, b) || vxr_live_is_registered_copy(b, a);
}

/* What is made from a topic usually has a longer name. */
static bool is_plainer(const vxr_live_topic *a, const vxr_live_topic *b)
{
    if (a->is_offered != b->is_offered)
        return a->is_offered;
    if (vxr_is_registered(a->name) != vxr_is_registered(b->name))
        return vxr_is_registered(b->name);
    if (strlen(a->name) != strlen(b->name))
        return strlen(a->name) < strlen(b->name);
    return a->key.number < b->key.number;
}

/* A robot must not drive into what only its lidar sees. But `in_order` asks for a bag's map, and a
 * mounting or a tracker is meant for the sensors that a bag's rule takes. */
static bool is_own_sensor(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    return vxr_kind_has_points(topic->surveyed->kind) &&
           topic->surveyed->frame->role == VXR_ROLE_LIDAR && !input->settings.input.in_order &&
           !input->settings.player.track && !vxr_live_options(input)->mounting;
}

static bool is_beaten(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    for (size_t i = 0; i < input->topics.count; i++) {
        const vxr_live_topic *other = vxr_live_topic_at(input, i);
        if (other == topic || !is_candidate(input, other) ||
            (is_own_sensor(input, topic) && !show_the_same(other, topic)))
            continue;
        if (merit_of(other) != merit_of(topic)
                ? merit_of(other) > merit_of(topic)
                : show_the_same(other, topic) && is_plainer(other, topic))
            return true;
    }
    return false;
}

bool vxr_live_goes_first(const vxr_live_topic *topic, const vxr_live_topic *other)
{
    return topic->position != other->position ? topic->position < other->position
                                              : vxr_natural_compare(topic->name, other->name) < 0;
}

static vxr_status add_sensor(vxr_ros_input *input, vxr_live_topic *topic)
{
    if (!(topic->sensor = vxr_alloc(1, sizeof *topic->sensor, "a sensor")))
        return VXR_ERROR_MEMORY;
    topic->sensor->topic = topic;
    input->sensors[input->counts.sensor_count++] = topic->sensor;
    return VXR_OK;
}

vxr_status vxr_live_choose(vxr_ros_input *input)
{
    const bool is_by_name = vxr_live_options(input)->topic_count;
    vxr_names taken = {0}, others = {0};
    bool is_final = true;
    for (size_t i = 0; i < input->topics.count; i++) {
        vxr_live_topic *topic = vxr_live_topic_at(input, i);
        const bool may_be_chosen = is_candidate(input, topic),
                   is_settled = vxr_live_is_settled(input, topic);
        topic->is_chosen = may_be_chosen && (is_by_name || !is_beaten(input, topic));
        if (!topic->sensor && (topic->position >= 0 || (topic->is_chosen && is_settled)))
            VXR_TRY(add_sensor(input, topic));
        is_final &= !may_be_chosen || is_settled;
        if (topic->is_chosen || (may_be_chosen && !topic->surveyed->is_picture))
            vxr_names_add(topic->is_chosen ? &taken : &others, topic->name);
    }
    if (others.count && is_final)
        vxr_warn(input->once, "taking %s, and not %s; %s chooses otherwise", taken.text,
                 others.text, VXR_LIVE_OPTION(input, "topics"));
    return VXR_OK;
}
