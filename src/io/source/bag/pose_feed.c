#include "pose_feed_state.h"

/* Feeding */

vxr_status vxr_feed_deliver(const vxr_pose_feed *feed, const vxr_subscriber *taker,
                            const vxr_tf_edge *edge, vxr_tf_sample sample, bool is_static)
{
    VXR_TRY(vxr_tf_frame(taker->buffer, vxr_fed_parent_name(edge), &sample.parent));
    if (feed->inverts && !edge->link->space->is_tf)
        sample.pose = vxr_pose_invert(&sample.pose);
    return vxr_tf_add(taker->buffer, taker->child, &sample, is_static);
}

vxr_tf_sample vxr_feed_on_timeline(const vxr_pose_feed *feed, const vxr_tf_edge *edge,
                                   vxr_tf_sample sample)
{
    sample.run = vxr_timeline_run(&feed->timeline, &edge->link->clock, sample.serial);
    sample.time += vxr_timeline_shift(&feed->timeline, sample.run);
    return sample;
}

/* A static transform that is its link's only one is there from the start. */
vxr_status vxr_feed_pass_on(const vxr_pose_feed *feed, const vxr_tf_edge *edge,
                            vxr_tf_sample sample)
{
    if (!vxr_feed_takes(feed, edge))
        return VXR_OK;
    for (const vxr_subscriber *taker = feed->links[edge->link->key.number].subscribers; taker;
         taker = taker->next)
        if (edge->is_static ? edge->varies || edge->link->edges->next : taker->is_timed)
            VXR_TRY(vxr_feed_deliver(feed, taker, edge, sample, edge->is_static));
    return VXR_OK;
}

static vxr_status add_transform(vxr_pose_feed *feed, const vxr_tf_edge *edge, vxr_tf_sample sample)
{
    vxr_fed_link *state = &feed->links[edge->link->key.number];
    if (!state->subscribers)
        return VXR_OK;
    if (!edge->is_static) {
        sample.serial = state->seen.count;
        sample = vxr_feed_on_timeline(feed, edge, sample);
        vxr_stamps_add(&state->seen, sample.time);
    }
    return vxr_feed_pass_on(feed, edge, sample);
}

vxr_status vxr_pose_feed_add(vxr_pose_feed *feed, const vxr_bag_message *message)
{
    const vxr_survey *survey = feed->survey;
    const vxr_tf_space *space = survey->topics[message->topic].space;
    vxr_transform_reader reader = vxr_message_transforms(&message->ros);
    for (vxr_transform transform; vxr_next_transform(&reader, &transform);) {
        const vxr_tf_edge *edge = vxr_tf_survey_edge(&survey->tf, space, &message->ros, &transform);
        if (edge && transform.is_valid)
            VXR_TRY(add_transform(feed, edge,
                                  (vxr_tf_sample){transform.header.time, message->ros.received,
                                                  .pose = transform.pose}));
    }
    return VXR_OK;
}

void vxr_pose_feed_drop_before(vxr_pose_feed *feed, double time)
{
    for (size_t i = 0; i < feed->buffers.count; i++)
        vxr_tf_drop_before(((vxr_keyed_buffer *)feed->buffers.records[i])->buffer, time);
}

/* Looking up */

bool vxr_pose_feed_is_settled(const vxr_pose_feed *feed, int sensor, double time)
{
    const vxr_sensor_poses *poses = &feed->sensors[sensor];
    for (size_t i = 0; i < poses->timed_count; i++) {
        const vxr_tf_link *link = poses->timed_links[i];
        const vxr_stamps *whole = &link->stamps;
        /* In a series that is in order, the first pose after the time is the nearest. */
        const double reach = whole->lateness == 0  ? 2e-6
                             : whole->slowness > 0 ? whole->longest_step + whole->lateness
                                                   : feed->max_gap;
        if (vxr_stamps_horizon(whole, &feed->links[link->key.number].seen) < time + reach)
            return false;
    }
    return true;
}

static vxr_tf_outcome follow(vxr_buffer_leg leg, vxr_tf_moment moment, vxr_pose *pose)
{
    return leg.buffer ? vxr_tf_carry(leg.buffer, leg.from, leg.to, moment, pose).outcome
                      : VXR_TF_FOUND;
}

static vxr_tf_outcome follow_file(const vxr_pose_feed *feed, double time, vxr_pose *pose)
{
    vxr_pose body;
    const vxr_lookup lookup = vxr_trajectory_find(feed->file, time, &body);
    if (lookup == VXR_LOOKUP_FOUND)
        *pose = vxr_pose_compose(&body, pose);
    return (vxr_tf_outcome)lookup;
}

vxr_tf_outcome vxr_pose_feed_find(const vxr_pose_feed *feed, int sensor, vxr_tf_moment moment,
                                  uint64_t position, vxr_pose *pose)
{
    const vxr_sensor_poses *poses = &feed->sensors[sensor];
    *pose = vxr_pose_identity();
    vxr_tf_outcome outcome = follow(poses->to_body, moment, pose);
    if (outcome == VXR_TF_FOUND)
        outcome =
            feed->file
                ? follow_file(feed, feed->file_is_timed ? moment.time : (double)position, pose)
                : follow(poses->topic, moment, pose);
    return outcome == VXR_TF_FOUND ? follow(poses->to_world, moment, pose) : outcome;
}

vxr_tf_outcome vxr_pose_feed_find_cloud(const vxr_pose_feed *feed, int sensor, vxr_tf_moment moment,
                                        const vxr_pose *sensor_pose, vxr_pose *to_sensor)
{
    *to_sensor = vxr_pose_identity();
    const vxr_tf_outcome outcome = follow(feed->sensors[sensor].from_cloud, moment, to_sensor);
    if (feed->routes->items[sensor].cloud_goes_by_world) {
        const vxr_pose from_world = vxr_pose_invert(sensor_pose);
        *to_sensor = vxr_pose_compose(&from_world, to_sensor);
    }
    return outcome;
}

const vxr_route *vxr_pose_feed_route(const vxr_pose_feed *feed, int sensor)
{
    return &feed->routes->items[sensor];
}

bool vxr_pose_feed_moves(const vxr_pose_feed *feed, int sensor)
{
    return feed->sensors[sensor].moves;
}

bool vxr_pose_feed_follows_time(const vxr_pose_feed *feed, int sensor)
{
    return feed->sensors[sensor].follows_time;
}

const vxr_timeline *vxr_pose_feed_timeline(const vxr_pose_feed *feed)
{
    return &feed->timeline;
}
