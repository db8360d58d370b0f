/* A frame whose wait is over becomes a job for the mapper, with its poses; or the user hears why
 * not. */
#include <math.h>

#include "io/player/lidar_defaults.h"
#include "live.h"

/* With no range given, a lidar's rays are at most this many voxels long. */
static const double longest_ray = 500;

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
    /* The last frames before a jump may come after the first poses beyond it. */
    const bool is_just_after_jump =
        input->now < input->poses_jumped_at + 2 * input->settings.input.pose_wait;
    if (is_just_after_jump &&
        input->now < input->run_began_at + 2 * input->settings.input.pose_wait)
        return;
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

void vxr_live_give_up(vxr_ros_input *input, vxr_live_topic *topic, vxr_trouble trouble,
                      const char *reason)
{
    topic->counts.unposed++;
    vxr_live_report(input, topic, trouble, "%s loses frames: %s", topic->name, reason);
}

/* Sending */

static bool leaves_range_to_us(const vxr_ros_input *input)
{
    for (int i = 0; i < input->counts.sensor_count; i++) {
        const vxr_live_topic *topic = input->sensors[i]->topic;
        if (!vxr_kind_has_points(topic->surveyed->kind) ||
            vxr_live_rays(&input->settings, topic->name).max_range != 0)
            return false;
    }
    return input->settings.map.voxel == 0 &&
           input->counts.sensor_count >= vxr_live_options(input)->topic_count;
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

/* A frame with no stamp, whose made-up time the topic's own stamps have since left. */
static bool is_from_before_clock(const vxr_live_topic *topic, const vxr_held *frame)
{
    return frame->run != topic->run &&
           vxr_message_header(&frame->message).time == frame->message.received;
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
        vxr_live_give_up(input, sensor->topic, VXR_TROUBLE_POSE, pending.lacks);
    } else if (pending.lookup != VXR_LOOKUP_FOUND) {
        sensor->topic->counts.unposed++;
        if (!is_from_before_clock(sensor->topic, frame))
            tell_of_no_pose(input, sensor, frame->time, pending.lookup);
    } else if (vxr_live_find_posture(input, sensor, moment) != VXR_TF_FOUND) {
        vxr_live_give_up(input, sensor->topic, VXR_TROUBLE_POSE, vxr_message());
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

vxr_status vxr_live_send(vxr_ros_input *input, vxr_live_sensor *sensor, vxr_held *frame,
                         vxr_held *picture)
{
    const size_t links =
        sensor->view.tf ? (size_t)vxr_robot_describe(input->body->jointed.robot)->link_count : 0;
    vxr_live_job *job = vxr_alloc(1, sizeof *job + links * sizeof(vxr_pose), "a frame");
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
    job->queued_at = input->now;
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

void vxr_live_job_destroy(vxr_ros_input *input, vxr_live_job **job)
{
    vxr_held_release(input, &(*job)->frame);
    vxr_held_release(input, &(*job)->picture);
    vxr_live_setup_release(&(*job)->setup);
    vxr_live_body_release(&(*job)->body);
    vxr_free(*job);
    *job = NULL;
}
