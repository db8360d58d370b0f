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

const vxr_sensor_poses *vxr_pose_feed_sensor(const vxr_pose_feed *feed, int sensor)
{
    return &feed->sensors[sensor];
}

const vxr_timeline *vxr_pose_feed_timeline(const vxr_pose_feed *feed)
{
    return &feed->timeline;
}
