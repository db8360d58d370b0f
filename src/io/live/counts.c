/* What the user is told: warnings, each once, and counts. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "live.h"

/* Seconds: how long a trouble is shown, and how long it must stay away to be told again. */
static const double shown_for = 5, told_after = 30;

/* Seconds: of silence from a sensor, and from the start until what is missing is told. */
static const double longest_silence = 2, longest_start = 5;

enum {
    MOST_TOLD = 1000
};

void vxr_live_hear_once(void *data, const char *warning)
{
    vxr_ros_input *input = data;
    if (input->told.count == MOST_TOLD || vxr_key_table_find(&input->told, vxr_chars_of(warning)))
        return;
    vxr_key_table_add(&input->told, vxr_chars_of(warning), sizeof(vxr_keyed));
    vxr_warn(vxr_live_options(input)->listener, "%s", warning);
}

void vxr_live_report(vxr_ros_input *input, vxr_live_topic *topic, vxr_trouble trouble,
                     const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(topic->counts.trouble, sizeof topic->counts.trouble, format, arguments);
    va_end(arguments);
    /* A sensor may lack first one thing and then another, so each new text is told at once. */
    if (trouble == VXR_TROUBLE_SETUP)
        vxr_live_hear_once(input, topic->counts.trouble);
    else if (input->now > topic->troubled_at[trouble] + told_after)
        vxr_warn(vxr_live_options(input)->listener, "%s", topic->counts.trouble);
    topic->troubled_at[trouble] = input->now;
}

void vxr_live_count_damage(vxr_ros_input *input, vxr_live_topic *topic)
{
    topic->counts.bad++;
    vxr_live_report(
        input, topic, VXR_TROUBLE_DAMAGE,
        "%s has messages that cannot be used, and are passed over; its publisher needs mending: %s",
        topic->name, vxr_message());
}

void vxr_live_count_drop(vxr_ros_input *input, vxr_live_topic *topic)
{
    topic->counts.dropped++;
    if (topic->is_chosen)
        vxr_live_report(input, topic, VXR_TROUBLE_LOAD,
                        "%s has frames dropped, since they come faster than they are mapped or "
                        "fill %s; give a larger %s, a shorter %s, or %s",
                        topic->name, VXR_LIVE_OPTION(input, "queue_memory"),
                        VXR_LIVE_OPTION(input, "voxel"), VXR_LIVE_OPTION(input, "max_range"),
                        VXR_LIVE_OPTION_SET(input, "every", "2"));
}

/* Drivers skip a frame now and then, so only more than one in fifty is told. */
void vxr_live_watch_losses(vxr_ros_input *input, vxr_live_topic *topic)
{
    vxr_ros_sensor_stats *counts = &topic->counts;
    const uint64_t lost = VXR_MAX(topic->pace.missing, topic->transport_lost);
    const bool has_grown = lost > counts->lost;
    counts->lost = lost;
    if (has_grown && topic->is_in_use && lost >= 3 && 50 * lost > counts->received)
        vxr_live_report(
            input, topic, VXR_TROUBLE_LOSS,
            "%s has lost %" PRIu64 " of %" PRIu64
            " messages on the way, by %s. Make the publisher reliable, with a depth of 10 or more; "
            "or for large messages raise net.core.rmem_max and the middleware's shared memory to "
            "16 MiB%s",
            topic->name, lost, lost + counts->received,
            topic->transport_lost ? "the transport's count" : "the gaps in its stamps",
            topic->transport_lost ? "" : ". If the driver skips them itself, lower its rate");
}

/* Silence */

static bool is_paused(const vxr_ros_input *input)
{
    return input->has_clock && input->clock_heard_at > input->clock_moved_at &&
           input->now < input->clock_heard_at + longest_silence;
}

static void watch_sensor(vxr_ros_input *input, vxr_live_sensor *sensor)
{
    vxr_live_topic *topic = sensor->topic;
    const bool has_spoken = topic->surveyed->messages, was_silent = sensor->is_silent;
    const double limit = has_spoken
                             ? topic->last_heard + fmax(longest_silence, 5 * topic->pace.period)
                             : topic->wanted_at + longest_start;
    sensor->is_silent = (topic->is_chosen || topic->position >= 0) && input->now > limit &&
                        (was_silent || !is_paused(input));
    if (sensor->is_silent)
        vxr_live_report(
            input, topic, VXR_TROUBLE_SILENCE, "%s has %s; %s. It is mapped when it comes%s",
            topic->name, has_spoken ? "gone silent" : "sent nothing",
            topic->is_offered ? "see that its driver runs, and that large messages get through"
                              : "its publisher has gone",
            has_spoken ? " back" : "");
    else if (was_silent && input->now <= limit)
        vxr_warn(input->settings.player.notes, "%s is back", topic->name);
    if (topic->position >= 0 && topic->surveyed->is_picture && !topic->is_chosen &&
        !sensor->is_silent && vxr_live_is_settled(input, topic))
        vxr_live_report(input, topic, VXR_TROUBLE_SETUP,
                        "%s cannot be mapped: it holds pictures and not depth, and no topic is "
                        "named as their right view",
                        topic->name);
}

static void watch_named(vxr_ros_input *input, const char *option, const char *name,
                        const char *type)
{
    if (name && !vxr_survey_find(&input->survey, name))
        vxr_warn(input->once,
                 "nobody publishes %s on %s, which %s names; it is used once somebody does", type,
                 name, VXR_LIVE_OPTION(input, option));
}

static void tell_of_no_sensor(vxr_ros_input *input)
{
    char hint[1024] = "";
    for (size_t i = 0; i < input->topics.count; i++) {
        const vxr_surveyed *topic = vxr_live_topic_at(input, i)->surveyed;
        if (topic->usable && vxr_kind_has_readings(topic->kind) &&
            !vxr_live_is_settled(input, vxr_live_topic_at(input, i)))
            return;
        if (topic->problem && vxr_kind_has_readings(topic->kind) &&
            vxr_rank_of(topic) == VXR_RANK_DEPTH)
            snprintf(hint, sizeof hint, " (in %s, %s)", topic->name, topic->problem);
    }
    vxr_warn(input->once,
             "no depth images, point clouds or scans have come so far%s; if there are some, name "
             "them with %s",
             hint, VXR_LIVE_OPTION(input, "topics"));
}

void vxr_live_watch_silence(vxr_ros_input *input)
{
    const vxr_recording_options *options = vxr_live_options(input);
    for (int i = 0; i < input->counts.sensor_count; i++)
        watch_sensor(input, input->sensors[i]);
    if (input->now < input->started_at + longest_start + vxr_live_settling_time(input))
        return;
    for (int i = 0; i < options->topic_count; i++)
        watch_named(input, "topics", options->topics[i], "depth images or points");
    for (int i = 0; i < input->settings.player.sensor_ray_count; i++)
        watch_named(input, "sensor_rays", input->settings.own_rays[i].sensor,
                    "depth images or points");
    watch_named(input, "robot_topic", input->settings.input.robot_topic, "a robot's description");
    watch_named(input, "path_topic", input->settings.input.path_topic, "a Path");
    vxr_live_watch_options(input);
    if (input->counts.sensor_count == 0 && options->topic_count == 0)
        tell_of_no_sensor(input);
}

/* Counts */

vxr_status vxr_ros_input_measure(vxr_ros_input *input, vxr_ros_input_stats *stats)
{
    VXR_REQUIRE(input);
    pthread_mutex_lock(&input->lock);
    vxr_ros_input_stats result = input->counts;
    for (size_t i = 0; i < input->topics.count; i++)
        result.damaged +=
            vxr_live_topic_at(input, i)->sensor ? 0 : vxr_live_topic_at(input, i)->counts.bad;
    memcpy(result.map_frame, input->world.map_frame, sizeof result.map_frame);
    pthread_mutex_unlock(&input->lock);
    return vxr_blame(__func__, VXR_WRITE_RESULT(stats, &result));
}

static vxr_ros_sensor_stats measure(const vxr_ros_input *input, const vxr_live_sensor *sensor)
{
    const vxr_live_topic *topic = sensor->topic;
    vxr_ros_sensor_stats stats = topic->counts;
    stats.topic = topic->name;
    stats.state = sensor->is_silent                          ? VXR_ROS_SENSOR_SILENT
                  : !topic->is_chosen && topic->position < 0 ? VXR_ROS_SENSOR_REPLACED
                  : sensor->setup && sensor->is_routed       ? VXR_ROS_SENSOR_MAPPING
                                                             : VXR_ROS_SENSOR_WAITING;
    stats.pending = stats.received - stats.integrated - stats.bad - stats.unposed - stats.dropped -
                    stats.left_out;
    stats.rate = topic->pace.period > 0 && !sensor->is_silent ? 1 / topic->pace.period : 0;
    bool is_troubled = false;
    for (int i = 0; i < VXR_TROUBLES; i++)
        is_troubled |= input->now < topic->troubled_at[i] + shown_for;
    if (!is_troubled)
        *stats.trouble = '\0';
    return stats;
}

vxr_status vxr_ros_input_measure_sensor(vxr_ros_input *input, int sensor,
                                        vxr_ros_sensor_stats *stats)
{
    VXR_REQUIRE(input);
    vxr_ros_sensor_stats result;
    pthread_mutex_lock(&input->lock);
    const int count = input->counts.sensor_count;
    const bool exists = sensor >= 0 && sensor < count;
    if (exists)
        result = measure(input, input->sensors[sensor]);
    pthread_mutex_unlock(&input->lock);
    if (!exists)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: sensor is %d, but there are %d", __func__, sensor,
                        count);
    return vxr_blame(__func__, VXR_WRITE_RESULT(stats, &result));
}
