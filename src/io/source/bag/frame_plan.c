#include "frame_plan.h"

#include <math.h>

/* Seconds. Later sweeps may be longer than those that the survey measured. */
static const double least_reach = 0.15, reach_margin = 1.25;

/* Seconds between a frame and its partner's picture, at most. */
static const double same_exposure = 0.002, moving_colour = 0.05, still_colour = 0.5;

void vxr_sensor_stream_start(vxr_sensor_stream *stream, const vxr_survey *survey,
                             const vxr_source *source, const vxr_sensor_poses *poses, int sensor)
{
    const vxr_surveyed *topic = vxr_survey_topic_of(survey, &source->sensors[sensor]);
    const vxr_depth_units *units = vxr_survey_depth_units(survey, topic);
    *stream = (vxr_sensor_stream){
        topic, poses, units->count > 1 && source->options.depth_scale == 0 ? units : NULL,
        vxr_depth_units_during(units, topic->first_received, topic->last_received)};
    stream->partner_reach = topic->is_picture ? same_exposure
                            : poses->moves    ? moving_colour
                                              : still_colour;
    if (!poses->follows_time || poses->route.cloud_is_placed)
        return;
    stream->time_offset = source->time_offset;
    stream->has_sweeps = topic->sweep > 0;
    if (topic->partner && !topic->is_picture)
        stream->reach = stream->partner_reach;
    else if (stream->has_sweeps)
        stream->reach = fmax(least_reach, reach_margin * topic->sweep);
    else if (topic->unused_time)
        vxr_warn(
            source->options.listener,
            "the field \"%s\" of %s does not hold times within a sweep around its stamp, so the "
            "sensor's motion during a sweep is not corrected",
            topic->unused_time, topic->name);
}

bool vxr_is_in_other_frame(const vxr_sensor_stream *stream, const vxr_ros_message *message)
{
    const vxr_route *route = &stream->poses->route;
    const vxr_chars name = vxr_message_header(message).frame;
    const bool uses_tf =
        route->to_body.from != route->to_body.to || route->to_world.from != route->to_world.to;
    return uses_tf && name.length && !vxr_same_bytes(name, stream->topic->frame->name.key);
}

/* Those of the poses around the stamp that are known. */
static void find_motion(const vxr_sensor_stream *stream, vxr_tf_moment stamp,
                        vxr_reading_plan *plan)
{
    const int half = VXR_SWEEP_POSES / 2;
    for (int i = -half; i <= half; i++) {
        const vxr_tf_moment moment = {stamp.time + stream->reach * i / half, stamp.received};
        vxr_timed_pose *known = &plan->motion[plan->motion_count];
        known->time = moment.time + stream->time_offset;
        plan->motion_count +=
            vxr_sensor_poses_find(stream->poses, moment, 0, &known->pose) == VXR_TF_FOUND;
    }
}

/* Where the depth camera was when the colour was taken, if that is known. */
static void place_colour(const vxr_sensor_stream *stream, const vxr_queued_frame *frame,
                         double time, vxr_pending *pending)
{
    vxr_pose *pose = &pending->colour_pose;
    const vxr_tf_moment moment = {time, frame->message.ros.received};
    pending->observation.colour_delay = time - frame->turn.time;
    if (stream->reach > 0 && time != frame->turn.time &&
        vxr_sensor_poses_find(stream->poses, moment, 0, pose) == VXR_TF_FOUND)
        pending->observation.colour_pose = pose;
}

static const char *find_lack(const vxr_queued_frame *frame, vxr_tf_outcome outcome)
{
    if (frame->is_in_other_frame)
        return "it is in another tf frame than the first of its topic";
    if (frame->is_doubtful)
        return "its time came twice";
    return outcome == VXR_TF_APART      ? "tf does not join it to the world at that time"
           : outcome == VXR_TF_TOO_DEEP ? "tf has a loop at that time"
                                        : NULL;
}

vxr_status vxr_plan_frame(vxr_sensor_stream *stream, const vxr_queued_frame *frame,
                          const vxr_queued_frame *picture, vxr_pending *pending)
{
    if (!pending->details &&
        !(pending->details = vxr_alloc(1, sizeof(vxr_reading_plan), "a frame")))
        return VXR_ERROR_MEMORY;
    vxr_reading_plan *plan = pending->details;
    const vxr_route *route = &stream->poses->route;
    const vxr_tf_moment moment = {frame->turn.time, frame->message.ros.received};
    plan->unit_ratio =
        stream->units ? vxr_depth_units_during(stream->units, moment.received, moment.received) /
                            stream->largest_unit
                      : 1;
    plan->is_carried = route->from_cloud.from != NULL;
    plan->drops_times = route->cloud_is_placed;
    plan->motion_count = 0;

    vxr_pose *pose = &pending->frame.pose;
    vxr_tf_outcome outcome = vxr_sensor_poses_find(stream->poses, moment, stream->given++, pose);
    if (outcome == VXR_TF_FOUND && plan->is_carried)
        outcome = vxr_sensor_poses_find_cloud(stream->poses, moment, pose, &plan->to_sensor);
    if (outcome == VXR_TF_FOUND && stream->has_sweeps)
        find_motion(stream, moment, plan);
    if (outcome == VXR_TF_FOUND && picture && !stream->topic->is_picture)
        place_colour(stream, frame, picture->turn.time, pending);
    pending->lacks = stream->topic->is_picture && !picture
                         ? "it has no right image within 2 ms of it"
                         : find_lack(frame, outcome);
    pending->lookup = pending->lacks ? VXR_LOOKUP_IN_GAP : (vxr_lookup)outcome;
    return VXR_OK;
}
