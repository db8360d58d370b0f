#include "playback.h"

#include <math.h>

enum {
    /* Beyond this, a message that must wait keeps only its place, and is read again. */
    HELD_BYTES = 64 << 20,
    MESSAGES_BETWEEN_DROPS = 1024,
};

static void update_horizon(vxr_bag_playback *playback, int sensor)
{
    const vxr_sensor_stream *stream = &playback->streams[sensor];
    vxr_frame_queue_set_horizon(&playback->queue, sensor,
                                vxr_stamps_horizon(&stream->topic->stamps, &stream->seen));
}

vxr_status vxr_bag_playback_start(vxr_bag_playback *playback, vxr_survey *survey,
                                  const vxr_routes *routes, vxr_source *source)
{
    const size_t sensors = (size_t)source->sensor_count;
    *playback = (vxr_bag_playback){
        survey, source, .streams = vxr_alloc(sensors, sizeof(vxr_sensor_stream), "sensors"),
        .partners = vxr_alloc(sensors, sizeof(vxr_partner_queue), "sensors")};
    if (!playback->streams || !playback->partners)
        return VXR_ERROR_MEMORY;
    for (size_t i = 0; i < sensors; i++) {
        vxr_surveyed *partner = vxr_survey_topic_of(survey, &source->sensors[i])->partner;
        if (partner && partner->partner_number < 0)
            partner->partner_number = playback->partner_count++;
    }
    VXR_TRY(vxr_frame_queue_create(&playback->queue, source->sensor_count));
    VXR_TRY(vxr_pose_feed_create(&playback->poses, survey, routes, source));
    for (int i = 0; i < source->sensor_count; i++) {
        vxr_sensor_stream_start(&playback->streams[i], survey, source,
                                vxr_pose_feed_sensor(playback->poses, i), i);
        playback->reach = fmax(playback->reach, playback->streams[i].reach);
        update_horizon(playback, i);
    }
    return VXR_OK;
}

void vxr_bag_playback_destroy(vxr_bag_playback *playback)
{
    vxr_frame_queue_destroy(&playback->queue);
    for (int i = 0; i < playback->partner_count; i++)
        vxr_partner_queue_destroy(&playback->partners[i]);
    vxr_free(playback->partners);
    vxr_free(playback->streams);
    vxr_pose_feed_destroy(&playback->poses);
}

/* Reading */

/* Puts a message on the timeline, and copies its data if there is room. */
static vxr_status hold(vxr_bag_playback *playback, const vxr_surveyed *topic, vxr_stamps *seen,
                       const vxr_bag_message *message, vxr_queued_frame *frame)
{
    const vxr_timeline *timeline = vxr_pose_feed_timeline(playback->poses);
    const int run = vxr_timeline_run(timeline, &topic->clock, seen->count);
    const double stamp = vxr_message_header(&message->ros).time;
    *frame = (vxr_queued_frame){
        {stamp + vxr_timeline_shift(timeline, run), topic->sensor, playback->messages},
        *message,
        stamp};
    vxr_stamps_add(seen, frame->turn.time);
    frame->message.ros.data = (vxr_chars){0};
    if (playback->held_bytes >= HELD_BYTES || playback->source->poses_only)
        return VXR_OK;

    const vxr_chars data = message->ros.data;
    char *copy = vxr_realloc(NULL, data.length + 1, 1, "a message");
    if (!copy)
        return VXR_ERROR_MEMORY;
    frame->message.ros.data = (vxr_chars){memcpy(copy, data.start, data.length), data.length};
    playback->held_bytes += data.length;
    return VXR_OK;
}

static vxr_status hold_frame(vxr_bag_playback *playback, const vxr_surveyed *topic,
                             const vxr_bag_message *message)
{
    vxr_sensor_stream *stream = &playback->streams[topic->sensor];
    if (stream->seen.count == topic->stamps.count)
        return VXR_OK;
    vxr_queued_frame frame;
    VXR_TRY(hold(playback, topic, &stream->seen, message, &frame));
    frame.is_in_other_frame = vxr_is_in_other_frame(stream, &message->ros);
    frame.is_doubtful =
        vxr_timeline_is_doubtful(vxr_pose_feed_timeline(playback->poses), frame.turn.time);
    update_horizon(playback, topic->sensor);
    return vxr_frame_queue_push(&playback->queue, &frame);
}

static vxr_status hold_picture(vxr_bag_playback *playback, const vxr_surveyed *topic,
                               const vxr_bag_message *message)
{
    vxr_partner_queue *partner = &playback->partners[topic->partner_number];
    playback->held_bytes -=
        vxr_partner_queue_advance(partner, vxr_frame_queue_earliest(&playback->queue));
    vxr_queued_frame picture;
    VXR_TRY(hold(playback, topic, &partner->seen, message, &picture));
    return vxr_frame_queue_push(&partner->later, &picture);
}

static vxr_status read_message(vxr_bag_playback *playback)
{
    vxr_survey *survey = playback->survey;
    vxr_bag_message message;
    VXR_TRY(vxr_bag_next(&survey->bag, &message));
    /* A bag that is still being written may have grown since the survey. */
    playback->ended = message.topic < 0 || (size_t)message.topic >= survey->topic_count;
    if (playback->ended)
        return VXR_OK;
    /* Dropping visits every link, so it is the rarer the more there are. */
    if (++playback->messages % (MESSAGES_BETWEEN_DROPS + survey->tf.links.count) == 0)
        vxr_pose_feed_drop_before(playback->poses,
                                  vxr_frame_queue_earliest(&playback->queue) - playback->reach);

    const vxr_surveyed *topic = &survey->topics[message.topic];
    if (!topic->space && topic->sensor < 0 && topic->partner_number < 0)
        return VXR_OK;
    VXR_TRY(vxr_bag_unpack(&survey->bag, &message));
    if (message.ros.kind == VXR_MESSAGE_OTHER)
        return VXR_OK;
    if (topic->space)
        return vxr_pose_feed_add(playback->poses, &message);
    return topic->sensor >= 0 ? hold_frame(playback, topic, &message)
                              : hold_picture(playback, topic, &message);
}

static bool is_ready(const vxr_bag_playback *playback)
{
    const vxr_queued_frame *due = vxr_frame_queue_due(&playback->queue);
    if (!due)
        return vxr_frame_queue_earliest(&playback->queue) == INFINITY;
    const vxr_sensor_stream *stream = &playback->streams[due->turn.sensor];
    const vxr_surveyed *partner = stream->topic->partner;
    if (partner &&
        vxr_stamps_horizon(&partner->stamps, &playback->partners[partner->partner_number].seen) <=
            due->turn.time + stream->partner_reach)
        return false;
    return vxr_pose_feed_is_settled(playback->poses, due->turn.sensor,
                                    due->turn.time + stream->reach);
}

/* Handing frames over */

/* Adds a message's data to the pending frame's. They are read again if they were not held. */
static vxr_status append_data(vxr_bag_playback *playback, vxr_bag_message message,
                              vxr_pending *pending, vxr_ros_message *planned)
{
    if (!message.ros.data.start)
        VXR_TRY(vxr_bag_fetch(&playback->survey->bag, &message));
    const vxr_chars data = message.ros.data;
    char *all =
        vxr_realloc(pending->message, pending->message_size + data.length + 1, 1, "a message");
    if (!all)
        return VXR_ERROR_MEMORY;
    memcpy(all + pending->message_size, data.start, data.length);
    pending->message = all;
    pending->message_size += data.length;
    *planned = message.ros;
    return VXR_OK;
}

/* The picture that goes with a frame, or NULL. */
static const vxr_queued_frame *find_picture(vxr_bag_playback *playback, vxr_turn turn)
{
    const vxr_sensor_stream *stream = &playback->streams[turn.sensor];
    if (!stream->topic->partner)
        return NULL;
    vxr_partner_queue *partner = &playback->partners[stream->topic->partner->partner_number];
    playback->held_bytes -= vxr_partner_queue_advance(partner, turn.time);
    return vxr_partner_queue_nearest(partner, turn.time, stream->partner_reach);
}

static vxr_status hand_over(vxr_bag_playback *playback, const vxr_queued_frame *frame,
                            vxr_pending *pending)
{
    const vxr_chars held = frame->message.ros.data;
    playback->held_bytes -= held.length;
    vxr_free(pending->message);
    pending->message = (char *)held.start;
    pending->message_size = held.length;

    const vxr_queued_frame *picture = find_picture(playback, frame->turn);
    VXR_TRY(vxr_plan_frame(&playback->streams[frame->turn.sensor], frame, picture, pending));
    if (pending->lookup != VXR_LOOKUP_FOUND || playback->source->poses_only)
        return VXR_OK;
    vxr_reading_plan *plan = pending->details;
    plan->message = frame->message.ros;
    plan->picture.kind = VXR_MESSAGE_OTHER;
    if (!held.start)
        VXR_TRY(append_data(playback, frame->message, pending, &plan->message));
    if (picture)
        VXR_TRY(append_data(playback, picture->message, pending, &plan->picture));
    plan->message.data.start = pending->message;
    plan->picture.data.start = pending->message + plan->message.data.length;
    return VXR_OK;
}

vxr_status vxr_bag_playback_next(vxr_bag_playback *playback, vxr_pending *pending)
{
    while (!playback->ended && !is_ready(playback))
        VXR_TRY(read_message(playback));
    if (playback->queue.count == 0)
        return VXR_OK;

    const vxr_queued_frame next = vxr_frame_queue_pop(&playback->queue);
    VXR_TRY(hand_over(playback, &next, pending));
    vxr_format_c(pending->name, sizeof pending->name, "%s, %s at %.6f s",
                 playback->survey->bag.files.items[next.message.place.part],
                 playback->source->sensors[next.turn.sensor].name, next.stamp);
    pending->frame.name = pending->name;
    pending->frame.sensor = next.turn.sensor;
    pending->frame.time = next.turn.time;
    return VXR_OK;
}
