/* A frame waits in its topic's line for its sensor's setup, its poses, its partner's picture and,
 * in order, for the other sensors. It waits only so long, and then makes do or is given up. */
#include <math.h>

#include "live.h"

static bool is_ready_for_frames(const vxr_live_sensor *sensor)
{
    return sensor && sensor->setup && sensor->is_routed;
}

/* The end of the time that a message is kept for a use that is not known yet. */
static bool is_stale(const vxr_ros_input *input, const vxr_held *held)
{
    return input->now >=
           held->message.received + vxr_live_settling_time(input) + input->settings.input.pose_wait;
}

/* Nothing more will come for a frame from before its clock jumped. */
static bool may_wait(const vxr_ros_input *input, const vxr_live_topic *topic, const vxr_held *frame)
{
    if (input->is_finishing)
        return false;
    if (!is_ready_for_frames(topic->sensor))
        return !is_stale(input, frame);
    return input->now < frame->message.received + input->settings.input.pose_wait &&
           (frame->run == topic->run || topic->jumped_at < frame->message.received);
}

static bool is_talking(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    return input->now < topic->last_heard + input->settings.input.pose_wait;
}

static void remove_first(vxr_ros_input *input, vxr_live_topic *topic)
{
    vxr_held *held = TAILQ_FIRST(&topic->line);
    TAILQ_REMOVE(&topic->line, held, line);
    vxr_held_release(input, &held);
}

/* Partners */

/* The nearest to a frame's time in its run, the earlier of two; or NULL. */
static vxr_held *nearest_picture(const vxr_live_topic *partner, const vxr_held *frame)
{
    vxr_held *nearest = NULL, *picture;
    TAILQ_FOREACH (picture, &partner->line, line)
        if (picture->run == frame->run &&
            (!nearest || fabs(picture->time - frame->time) < fabs(nearest->time - frame->time)))
            nearest = picture;
    return nearest;
}

static bool awaits_picture(const vxr_ros_input *input, const vxr_live_sensor *sensor,
                           const vxr_held *frame)
{
    const vxr_live_topic *partner = sensor->partner;
    if (!partner || !is_talking(input, partner) || partner->run != frame->run)
        return partner && is_talking(input, partner) && partner->run < frame->run;
    const vxr_held *nearest = nearest_picture(partner, frame);
    const double best =
        fmin(nearest ? fabs(nearest->time - frame->time) : INFINITY, sensor->stream.partner_reach);
    const double soonest =
        partner->time + (input->settings.input.in_order ? 0 : 0.75 * partner->pace.period);
    return soonest - frame->time < best;
}

/* Poses */

/* The latest time that the frame needs a pose for. */
static double last_time_of(const vxr_ros_input *input, const vxr_live_sensor *sensor,
                           const vxr_held *frame, const vxr_held *picture)
{
    const vxr_sensor_stream *stream = &sensor->stream;
    if (!stream->has_sweeps)
        return picture && stream->reach > 0 ? fmax(frame->time, picture->time) : frame->time;
    const double spacing = 2 * stream->reach / (VXR_SWEEP_POSES - 1);
    return frame->time + (input->settings.input.in_order
                              ? stream->reach
                              : fmin(stream->reach, 1.1 * stream->topic->sweep_end + spacing));
}

static bool may_yet_be_found(vxr_tf_outcome outcome)
{
    return outcome == VXR_TF_NOT_YET || outcome == VXR_TF_APART || outcome == VXR_TF_TOO_DEEP;
}

/* After a jump back, a link that has not jumped too still has the poses of the time before. */
static bool awaits_restart(const vxr_ros_input *input, const vxr_live_sensor *sensor,
                           const vxr_held *frame)
{
    const vxr_live_topic *topic = sensor->topic;
    if (frame->run != topic->run ||
        input->now >= topic->jumped_at + input->settings.input.pose_wait)
        return false;
    for (size_t i = 0; i < sensor->poses.timed_count; i++) {
        const vxr_tf_edge *edge = sensor->poses.timed_links[i]->last_edge;
        if (edge->varies && edge->last.time > topic->jump_middle &&
            frame->time < topic->jump_middle)
            return true;
    }
    return false;
}

static vxr_held *picture_for(const vxr_live_sensor *sensor, const vxr_held *frame)
{
    vxr_held *nearest = sensor->partner ? nearest_picture(sensor->partner, frame) : NULL;
    return nearest && fabs(nearest->time - frame->time) <= sensor->stream.partner_reach ? nearest
                                                                                        : NULL;
}

static bool is_complete(vxr_ros_input *input, vxr_live_sensor *sensor, const vxr_held *frame)
{
    if (!is_ready_for_frames(sensor) || awaits_picture(input, sensor, frame) ||
        awaits_restart(input, sensor, frame))
        return false;
    const vxr_tf_moment moment = {frame->time, frame->message.received};
    const vxr_tf_moment last = {last_time_of(input, sensor, frame, picture_for(sensor, frame)),
                                moment.received};
    vxr_live_hold_links(input, sensor, last.time, true);
    vxr_pose pose, to_sensor;
    return !may_yet_be_found(vxr_sensor_poses_find(&sensor->poses, last, 0, &pose)) &&
           !may_yet_be_found(vxr_sensor_poses_find(&sensor->poses, moment, 0, &pose)) &&
           !may_yet_be_found(
               vxr_sensor_poses_find_cloud(&sensor->poses, moment, &pose, &to_sensor)) &&
           !may_yet_be_found(vxr_live_find_posture(input, sensor, moment));
}

/* Sending */

static bool is_left_out(vxr_ros_input *input, vxr_live_sensor *sensor, double time)
{
    const vxr_recording_options *options = vxr_live_options(input);
    if (isnan(input->first_time))
        input->first_time = time;
    return (options->end != 0 && vxr_has_reached(time, input->first_time, options->end)) ||
           (options->start != 0 && !vxr_has_reached(time, input->first_time, options->start)) ||
           sensor->seen++ % (uint64_t)options->every != 0;
}

/* Ends the wait of a chosen topic's first frame. */
static vxr_status release_first(vxr_ros_input *input, vxr_live_topic *topic)
{
    vxr_live_sensor *sensor = topic->sensor;
    vxr_held *frame = TAILQ_FIRST(&topic->line);
    TAILQ_REMOVE(&topic->line, frame, line);
    vxr_status status = VXR_OK;
    if (!sensor || is_left_out(input, sensor, frame->time))
        topic->counts.left_out++;
    else if (is_ready_for_frames(sensor))
        status = vxr_live_send(input, sensor, frame, picture_for(sensor, frame));
    else
        vxr_live_give_up(input, topic, VXR_TROUBLE_SETUP, sensor->obstacle);
    vxr_held_release(input, &frame);
    return status;
}

/* Choosing the next */

/* Several lidars may share a topic, and a driver may rename its frame. */
static vxr_status follow_frame_name(vxr_ros_input *input, vxr_live_topic *topic)
{
    vxr_frame_id *named = TAILQ_FIRST(&topic->line)->frame;
    vxr_live_sensor *sensor = topic->sensor;
    vxr_surveyed *surveyed = topic->surveyed;
    if (!sensor || !named->name.key.length || named == surveyed->frame ||
        !vxr_live_is_settled(input, topic))
        return VXR_OK;
    surveyed->frame = named;
    sensor->is_routed = false;
    if (!vxr_kind_has_points(surveyed->kind) || input->settings.input.path_topic)
        vxr_live_setup_release(&sensor->setup);
    VXR_TRY(vxr_survey_conclude(&input->survey));
    return vxr_live_prepare(input, sensor);
}

static bool precedes(const vxr_live_topic *topic, int run, double time, const vxr_live_topic *other)
{
    const vxr_held *frame = TAILQ_FIRST(&other->line);
    if (run != frame->run)
        return run < frame->run;
    return time != frame->time ? time < frame->time : vxr_live_goes_first(topic, other);
}

/* Whether another sensor may still bring a frame that goes before this topic's first. One that has
 * just been offered may be about to. */
static bool awaits_others(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    for (size_t i = 0; i < input->topics.count; i++) {
        const vxr_live_topic *other = vxr_live_topic_at(input, i);
        if (other == topic || !TAILQ_EMPTY(&other->line))
            continue;
        const bool is_awaited = other->is_wanted && !other->surveyed->messages &&
                                vxr_kind_has_readings(other->surveyed->kind) &&
                                vxr_rank_of(other->surveyed) == vxr_rank_of(topic->surveyed);
        if (other->is_chosen ? precedes(other, other->run, nextafter(other->time, INFINITY), topic)
                             : is_awaited || (other->position >= 0 && !other->surveyed->messages))
            return true;
    }
    return false;
}

static bool takes_turns(const vxr_ros_input *input)
{
    return input->settings.input.in_order && !input->ignores_turns;
}

static bool may_go(vxr_ros_input *input, vxr_live_topic *topic)
{
    const vxr_held *frame = TAILQ_FIRST(&topic->line);
    return !may_wait(input, topic, frame) || (is_complete(input, topic->sensor, frame) &&
                                              !(takes_turns(input) && awaits_others(input, topic)));
}

/* In order, frames hold the others up while they wait, unless their sensor has long lacked a
 * setup. */
static bool holds_others_up(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    return takes_turns(input) &&
           (is_ready_for_frames(topic->sensor) ||
            input->now < topic->first_heard + 2 * vxr_live_settling_time(input));
}

static vxr_status find_next(vxr_ros_input *input, vxr_live_topic **next)
{
    bool goes = false;
    *next = NULL;
    for (size_t i = 0; i < input->topics.count; i++) {
        vxr_live_topic *topic = vxr_live_topic_at(input, i);
        const vxr_held *frame = TAILQ_FIRST(&topic->line);
        if (!frame || !topic->is_chosen ||
            (*next && !precedes(topic, frame->run, frame->time, *next)))
            continue;
        VXR_TRY(follow_frame_name(input, topic));
        const bool is_free = may_go(input, topic);
        if (is_free || holds_others_up(input, topic)) {
            *next = topic;
            goes = is_free;
        }
    }
    *next = goes ? *next : NULL;
    return VXR_OK;
}

/* Whether no sensor that takes a topic's pictures can still want the first. */
static bool is_passed(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    const vxr_held *second = TAILQ_NEXT(TAILQ_FIRST(&topic->line), line);
    bool has_taker = false;
    for (int i = 0; i < input->counts.sensor_count && second; i++) {
        const vxr_live_topic *taker = input->sensors[i]->topic;
        const vxr_held *frame = TAILQ_FIRST(&taker->line);
        if (input->sensors[i]->partner != topic)
            continue;
        if (second->run != (frame ? frame->run : taker->run) ||
            second->time > (frame ? frame->time : taker->time))
            return false;
        has_taker = true;
    }
    return has_taker;
}

static void forget_unused(vxr_ros_input *input)
{
    for (size_t i = 0; i < input->topics.count; i++) {
        vxr_live_topic *topic = vxr_live_topic_at(input, i);
        while (!topic->is_chosen && !TAILQ_EMPTY(&topic->line) &&
               (is_stale(input, TAILQ_FIRST(&topic->line)) || is_passed(input, topic))) {
            topic->counts.left_out++;
            remove_first(input, topic);
        }
    }
}

vxr_status vxr_live_release(vxr_ros_input *input)
{
    for (;;) {
        vxr_live_topic *next;
        VXR_TRY(find_next(input, &next));
        if (!next)
            break;
        VXR_TRY(release_first(input, next));
    }
    forget_unused(input);
    return VXR_OK;
}

vxr_status vxr_live_release_all(vxr_ros_input *input, vxr_live_sensor *sensor)
{
    while (sensor->topic->is_chosen && is_ready_for_frames(sensor) &&
           !TAILQ_EMPTY(&sensor->topic->line))
        VXR_TRY(release_first(input, sensor->topic));
    return VXR_OK;
}

/* Memory */

static bool drop_oldest(vxr_ros_input *input)
{
    vxr_live_job *job;
    TAILQ_FOREACH (job, &input->mapper.line, line) {
        if (job->frame) {
            TAILQ_REMOVE(&input->mapper.line, job, line);
            vxr_live_count_drop(input, job->sensor->topic);
            vxr_live_job_destroy(input, &job);
            return true;
        }
    }
    vxr_live_topic *oldest = NULL;
    for (size_t i = 0; i < input->topics.count; i++) {
        vxr_live_topic *topic = vxr_live_topic_at(input, i);
        const vxr_held *first = TAILQ_FIRST(&topic->line);
        if (first &&
            (!oldest || first->message.received < TAILQ_FIRST(&oldest->line)->message.received))
            oldest = topic;
    }
    if (oldest) {
        vxr_live_count_drop(input, oldest);
        remove_first(input, oldest);
    }
    return oldest;
}

bool vxr_live_make_room(vxr_ros_input *input, size_t bytes)
{
    const size_t most = input->settings.input.queue_memory;
    while (bytes > most || input->counts.queue_memory > most - bytes)
        if (bytes > most || !drop_oldest(input))
            return false;
    return true;
}
