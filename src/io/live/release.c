/* A frame waits in its topic's line for its sensor's setup, its poses, its partner's picture and,
 * in order, for the other sensors. It waits only so long, and then makes do or is given up. */
#include <math.h>

#include "io/player/lidar_defaults.h"
#include "live.h"

/* With no range given, a lidar's rays are at most this many voxels long. */
static const double longest_ray = 500;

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
           (frame->run == topic->run || input->settings.input.in_order ||
            topic->jumped_at < frame->message.received);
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

/* Giving up */

/* The link that is furthest from having a pose for the frame, or NULL. */
static const vxr_tf_edge *find_culprit(const vxr_sensor_poses *poses, double time,
                                       vxr_lookup lookup)
{
    const vxr_tf_edge *worst = NULL;
    double furthest = -INFINITY;
    for (size_t i = 0; i < poses->timed_count; i++) {
        const vxr_tf_edge *edge = poses->timed_links[i]->last_edge;
        const double distance = lookup == VXR_LOOKUP_NOT_YET  ? time - edge->last.time
                                : lookup == VXR_LOOKUP_IN_GAP ? edge->stamps.longest_step
                                                              : edge->stamps.first - time;
        if (distance > furthest && (!worst || vxr_tf_link_moves(edge->link))) {
            worst = edge;
            furthest = distance;
        }
    }
    return worst;
}

static void tell_of_no_pose(vxr_ros_input *input, const vxr_live_sensor *sensor, double time,
                            vxr_lookup lookup)
{
    vxr_live_topic *topic = sensor->topic;
    const vxr_tf_edge *edge = find_culprit(&sensor->poses, time, lookup);
    const vxr_edge_label label = edge ? vxr_label_edge(edge) : (vxr_edge_label){"tf"};
    const double last = edge ? edge->last.time : 0;
    if (lookup == VXR_LOOKUP_IN_GAP)
        vxr_live_report(
            input, topic, VXR_TROUBLE_POSE,
            "%s loses frames that fall in a gap in %s, as at %.3f; a longer %s bridges it",
            topic->name, label.text, time, VXR_LIVE_OPTION(input, "max_gap"));
    else if (fabs(last - time) > 2 * VXR_LIVE_HISTORY && edge &&
             input->now < edge->last.received + 1)
        vxr_live_report(input, topic, VXR_TROUBLE_POSE,
                        "%s loses frames that have no pose: it is stamped %.3f and %s %.3f, so "
                        "they use two clocks; give both publishers the same use_sim_time",
                        topic->name, time, label.text, last);
    else if (lookup == VXR_LOOKUP_NOT_YET)
        vxr_live_report(input, topic, VXR_TROUBLE_POSE,
                        "%s loses frames that have no pose: %s ends %.3f s before the frame at "
                        "%.3f. See that its publisher runs; if that is only late, give a longer %s",
                        topic->name, label.text, time - last, time,
                        VXR_LIVE_OPTION(input, "pose_wait"));
    else
        vxr_live_report(input, topic, VXR_TROUBLE_EARLY,
                        "%s loses frames that come before the first pose of %s, as at %.3f; if "
                        "that goes on, they use two clocks",
                        topic->name, label.text, time);
}

static void give_up(vxr_ros_input *input, vxr_live_topic *topic, vxr_trouble trouble,
                    const char *reason)
{
    topic->counts.unposed++;
    vxr_live_report(input, topic, trouble, "%s loses frames: %s", topic->name, reason);
}

/* Sending */

static bool has_reached(const vxr_ros_input *input, double time, double limit)
{
    return (limit < VXR_LONGEST_RECORDING ? time - input->first_time : time) >=
           limit - VXR_TIME_TOLERANCE;
}

static bool is_left_out(vxr_ros_input *input, vxr_live_sensor *sensor, double time)
{
    const vxr_recording_options *options = vxr_live_options(input);
    if (isnan(input->first_time))
        input->first_time = time;
    return (options->end != 0 && has_reached(input, time, options->end)) ||
           (options->start != 0 && !has_reached(input, time, options->start)) ||
           sensor->seen++ % (uint64_t)options->every != 0;
}

static bool leaves_range_to_us(const vxr_ros_input *input)
{
    for (int i = 0; i < input->counts.sensor_count; i++) {
        const vxr_live_topic *topic = input->sensors[i]->topic;
        if (!vxr_kind_has_points(topic->surveyed->kind) ||
            vxr_live_rays(&input->settings, topic->name).max_range != 0)
            return false;
    }
    return input->settings.map.voxel == 0;
}

/* As for a recording of lidars alone, but the map exists, so its voxel stays. */
static vxr_status choose_range(vxr_ros_input *input, const vxr_reading_plan *plan)
{
    vxr_point_arrays cloud = {0};
    vxr_observation scan = {0};
    const vxr_status status =
        vxr_message_points(&plan->message, plan->is_carried ? &plan->to_sensor : NULL, &cloud);
    if (!status)
        vxr_point_arrays_lend(&cloud, &scan);
    const double range = vxr_range_for_scan(&scan, false);
    vxr_point_arrays_destroy(&cloud);
    input->lidar_range = fmin(range, longest_ray * input->voxel);
    if (range > input->lidar_range)
        vxr_warn(input->once,
                 "the lidar sees %g m, but rays reach only %g m in voxels of %g m; for all of it, "
                 "give %s %g and %s %g",
                 range, input->lidar_range, input->voxel, VXR_LIVE_OPTION(input, "max_range"),
                 range, VXR_LIVE_OPTION(input, "voxel"), vxr_voxel_for_range(range));
    else if (range > 0)
        vxr_warn(input->settings.player.notes,
                 "by the first scan, rays reach %g m; %s chooses otherwise", range,
                 VXR_LIVE_OPTION(input, "max_range"));
    return status == VXR_ERROR_MEMORY ? status : VXR_OK;
}

static vxr_status give_range(vxr_ros_input *input, vxr_live_sensor *sensor,
                             const vxr_reading_plan *plan)
{
    if (sensor->setup->rays.max_range != 0 || !leaves_range_to_us(input))
        return VXR_OK;
    if (input->lidar_range == 0)
        VXR_TRY(choose_range(input, plan));
    if (input->lidar_range == 0)
        return VXR_OK;
    /* The mapper may have the setup already, from an empty scan. */
    vxr_live_setup *setup = vxr_alloc(1, sizeof *setup, "a sensor");
    if (!setup)
        return VXR_ERROR_MEMORY;
    *setup = *sensor->setup;
    setup->users = 1;
    setup->rays.max_range = input->lidar_range;
    setup->sensor.mounting = setup->sensor.mounting ? &setup->mounting : NULL;
    vxr_live_setup_release(&sensor->setup);
    sensor->setup = setup;
    return VXR_OK;
}

/* From a pose by tf to the one that the rig takes. */
static vxr_pose pose_for_rig(const vxr_ros_input *input, const vxr_live_setup *setup,
                             const vxr_pose *by_tf)
{
    const vxr_pose pose = setup->sensor.kind == VXR_SENSOR_POINTS
                              ? *by_tf
                              : vxr_pose_to_optical(by_tf, vxr_live_options(input)->axes);
    if (!setup->is_on_body)
        return pose;
    const vxr_pose unmount = vxr_pose_invert(&setup->mounting);
    return vxr_pose_compose(&pose, &unmount);
}

static vxr_queued_frame as_queued(const vxr_held *held)
{
    return (vxr_queued_frame){{held->time}, {.ros = held->message}, held->time};
}

/* Says in *is_posed whether the frame has all that it needs, and if not, counts it. */
static vxr_status plan_job(vxr_ros_input *input, vxr_live_sensor *sensor, const vxr_held *frame,
                           const vxr_held *picture, vxr_live_job *job, bool *is_posed)
{
    const vxr_queued_frame queued = as_queued(frame),
                           partner = as_queued(picture ? picture : frame);
    vxr_pending pending = {.details = &job->plan};
    vxr_live_hold_links(input, sensor, frame->time, false);
    VXR_TRY(vxr_plan_frame(&sensor->stream, &queued, picture ? &partner : NULL, &pending));
    const vxr_tf_moment moment = {frame->time, frame->message.received};
    if (pending.lacks) {
        give_up(input, sensor->topic, VXR_TROUBLE_POSE, pending.lacks);
    } else if (pending.lookup != VXR_LOOKUP_FOUND) {
        sensor->topic->counts.unposed++;
        tell_of_no_pose(input, sensor, frame->time, pending.lookup);
    } else if (vxr_live_find_posture(input, sensor, moment) != VXR_TF_FOUND) {
        give_up(input, sensor->topic, VXR_TROUBLE_POSE, vxr_message());
    } else {
        *is_posed = true;
    }
    if (!*is_posed)
        return VXR_OK;

    const vxr_live_setup *setup = sensor->setup;
    job->plan.message = frame->message;
    job->plan.picture = picture ? picture->message : (vxr_ros_message){0};
    job->pose = pose_for_rig(input, setup, &pending.frame.pose);
    job->colour_delay = pending.observation.colour_delay;
    job->has_colour_pose = pending.observation.colour_pose;
    if (job->has_colour_pose)
        job->colour_pose = pose_for_rig(input, setup, &pending.colour_pose);
    for (size_t i = 0; i < job->plan.motion_count; i++)
        job->plan.motion[i].pose = pose_for_rig(input, setup, &job->plan.motion[i].pose);
    return give_range(input, sensor, &job->plan);
}

static vxr_status send(vxr_ros_input *input, vxr_live_sensor *sensor, vxr_held *frame)
{
    const size_t links =
        sensor->view.tf ? (size_t)vxr_robot_describe(input->body->jointed.robot)->link_count : 0;
    vxr_live_job *job = vxr_alloc(1, sizeof *job + links * sizeof(vxr_pose), "a frame");
    vxr_held *picture = picture_for(sensor, frame);
    bool is_posed = false;
    const vxr_status status =
        job ? plan_job(input, sensor, frame, picture, job, &is_posed) : VXR_ERROR_MEMORY;
    if (status || !is_posed) {
        sensor->topic->counts.dropped += status != VXR_OK;
        vxr_free(job);
        return status;
    }
    job->has_links = links;
    if (links)
        memcpy(job->links, sensor->view.links, links * sizeof(vxr_pose));
    job->sensor = sensor;
    job->sensor_frame = sensor->poses.route.sensor;
    job->world = input->world;
    job->queued_at = vxr_now();
    (job->setup = sensor->setup)->users++;
    (job->frame = frame)->users++;
    if (picture)
        (job->picture = picture)->users++;
    if (input->body)
        (job->body = input->body)->users++;
    TAILQ_INSERT_TAIL(&input->mapper.line, job, line);
    pthread_cond_signal(&input->mapper.has_work);
    return VXR_OK;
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
        status = send(input, sensor, frame);
    else
        give_up(input, topic, VXR_TROUBLE_SETUP,
                *sensor->obstacle ? sensor->obstacle
                                  : "they changed their size before it was set up");
    vxr_held_release(input, &frame);
    return status;
}

/* Choosing the next */

/* Several lidars may share a topic, and a driver may rename its frame. */
static vxr_status follow_frame_name(vxr_ros_input *input, vxr_live_topic *topic)
{
    const vxr_held *frame = TAILQ_FIRST(&topic->line);
    vxr_live_sensor *sensor = topic->sensor;
    vxr_surveyed *surveyed = topic->surveyed;
    const vxr_chars name = vxr_message_header(&frame->message).frame;
    vxr_frame_id *named;
    if (!sensor || !name.length || vxr_same_bytes(name, surveyed->frame->name.key) ||
        !vxr_live_is_settled(input, topic))
        return VXR_OK;
    const vxr_status status = vxr_tf_survey_add_frame(&input->survey.tf, name, &named);
    if (status)
        return status == VXR_ERROR_MEMORY ? status : VXR_OK;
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

static bool may_go(vxr_ros_input *input, vxr_live_topic *topic)
{
    const vxr_held *frame = TAILQ_FIRST(&topic->line);
    return !may_wait(input, topic, frame) ||
           (is_complete(input, topic->sensor, frame) &&
            !(input->settings.input.in_order && awaits_others(input, topic)));
}

/* In order, frames hold the others up while they wait, unless their sensor has long lacked a
 * setup. */
static bool holds_others_up(const vxr_ros_input *input, const vxr_live_topic *topic)
{
    return input->settings.input.in_order &&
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
