/* A bag as a source of frames. The survey has measured how far out of order each series of messages
 * is, so the second pass holds a frame back just until nothing can come before it and its poses are
 * in. Memory follows the bag's disorder, and not its length. */
#include "bag_source.h"

#include <math.h>

#include "frame_plan.h"

enum {
    /* Beyond this, a frame that must wait keeps only its place, and is read again. */
    HELD_BYTES = 64 << 20,
    MESSAGES_BETWEEN_DROPS = 1024,
};

typedef struct bag_source {
    vxr_source base;
    vxr_survey survey;
    vxr_pose_feed *poses;
    vxr_sensor_stream *streams; /* one a sensor */
    double reach;               /* the longest of theirs */
    vxr_frame_queue queue;
    size_t held_bytes;
    uint64_t messages;
    bool ended;
} bag_source;

static vxr_status copy_data(vxr_span *data)
{
    char *copy = vxr_realloc(NULL, data->length + 1, 1, "a message");
    if (!copy)
        return VXR_ERROR_MEMORY;
    data->start = memcpy(copy, data->start, data->length);
    return VXR_OK;
}

static void update_horizon(bag_source *source, int sensor)
{
    const vxr_sensor_stream *stream = &source->streams[sensor];
    vxr_frame_queue_set_horizon(&source->queue, sensor,
                                vxr_stamps_horizon(&stream->topic->stamps, &stream->seen));
}

static vxr_status hold_frame(bag_source *source, int sensor, const vxr_bag_message *message)
{
    vxr_sensor_stream *stream = &source->streams[sensor];
    if (stream->seen.count == stream->topic->stamps.count)
        return VXR_OK;
    const vxr_timeline *timeline = vxr_pose_feed_timeline(source->poses);
    const int run = vxr_timeline_run(timeline, &stream->topic->clock, stream->seen.count);
    const double stamp = vxr_message_header(&message->ros).time;
    vxr_queued_frame frame = {
        {stamp + vxr_timeline_shift(timeline, run), sensor, source->messages},
        *message,
        stamp,
        vxr_is_in_other_frame(stream, vxr_pose_feed_route(source->poses, sensor), &message->ros)};
    vxr_span *data = &frame.message.ros.data;
    if (source->held_bytes < HELD_BYTES && !source->base.poses_only)
        VXR_TRY(copy_data(data));
    else
        *data = (vxr_span){0};
    source->held_bytes += data->length;
    vxr_stamps_add(&stream->seen, frame.turn.time);
    update_horizon(source, sensor);
    return vxr_frame_queue_push(&source->queue, &frame);
}

static bool is_ready(const bag_source *source)
{
    const vxr_queued_frame *due = vxr_frame_queue_due(&source->queue);
    return due ? vxr_pose_feed_is_settled(source->poses, due->turn.sensor,
                                          due->turn.time + source->streams[due->turn.sensor].reach)
               : vxr_frame_queue_earliest(&source->queue) == INFINITY;
}

static vxr_status read_message(bag_source *source)
{
    vxr_survey *survey = &source->survey;
    vxr_bag_message message;
    VXR_TRY(vxr_bag_next(&survey->bag, &message));
    /* A bag that is still being written may have grown since the survey. */
    source->ended = message.topic < 0 || (size_t)message.topic >= survey->topic_count;
    if (source->ended)
        return VXR_OK;
    /* Dropping visits every link, so it is the rarer the more there are. */
    if (++source->messages % (MESSAGES_BETWEEN_DROPS + survey->tf.links.count) == 0)
        vxr_pose_feed_drop_before(source->poses,
                                  vxr_frame_queue_earliest(&source->queue) - source->reach);

    const vxr_surveyed *topic = &survey->topics[message.topic];
    if (!topic->space && topic->sensor < 0)
        return VXR_OK;
    VXR_TRY(vxr_bag_unpack(&survey->bag, &message));
    if (message.ros.kind == VXR_MESSAGE_OTHER)
        return VXR_OK;
    return topic->space ? vxr_pose_feed_add(source->poses, &message)
                        : hold_frame(source, topic->sensor, &message);
}

/* Gives the pending frame the message's data, which are read again if they were not held. */
static vxr_status hand_over(bag_source *source, vxr_queued_frame *frame, vxr_pending *pending)
{
    vxr_span *data = &frame->message.ros.data;
    source->held_bytes -= data->length;
    vxr_free(pending->message);
    pending->message = (char *)data->start;
    VXR_TRY(vxr_plan_frame(&source->streams[frame->turn.sensor], source->poses, frame, pending));
    if (!data->start && pending->lookup == VXR_LOOKUP_FOUND && !source->base.poses_only) {
        VXR_TRY(vxr_bag_fetch(&source->survey.bag, &frame->message));
        VXR_TRY(copy_data(data));
        pending->message = (char *)data->start;
    }
    pending->message_size = data->length;
    ((vxr_reading_plan *)pending->details)->message = frame->message.ros;
    return VXR_OK;
}

static vxr_status plan(vxr_source *base, vxr_pending *pending)
{
    bag_source *source = (bag_source *)base;
    while (!source->ended && !is_ready(source))
        VXR_TRY(read_message(source));
    if (source->queue.count == 0)
        return VXR_OK;

    vxr_queued_frame next = vxr_frame_queue_pop(&source->queue);
    VXR_TRY(hand_over(source, &next, pending));
    vxr_format_c(pending->name, sizeof pending->name, "%s, %s at %.6f s",
                 source->survey.bag.files.items[next.message.place.part],
                 base->sensors[next.turn.sensor].name, next.stamp);
    pending->frame.name = pending->name;
    pending->frame.sensor = next.turn.sensor;
    pending->frame.time = next.turn.time;
    return VXR_OK;
}

static vxr_status choose(vxr_source *base)
{
    return vxr_survey_choose_sensors(&((bag_source *)base)->survey, base);
}

static vxr_status find_intrinsics(vxr_source *base, const vxr_sensor *sensor,
                                  vxr_calibration *calibration)
{
    return vxr_survey_intrinsics(&((bag_source *)base)->survey, &base->options, sensor,
                                 &calibration->intrinsics);
}

static vxr_status place(vxr_source *base)
{
    bag_source *source = (bag_source *)base;
    vxr_survey *survey = &source->survey;
    source->streams = vxr_alloc((size_t)base->sensor_count, sizeof *source->streams, "sensors");
    if (!source->streams)
        return VXR_ERROR_MEMORY;
    VXR_TRY(vxr_frame_queue_create(&source->queue, base->sensor_count));
    VXR_TRY(vxr_pose_feed_create(&source->poses, survey, base));
    for (int i = 0; i < base->sensor_count; i++) {
        vxr_sensor_stream_start(&source->streams[i], survey, base, source->poses, i);
        source->reach = fmax(source->reach, source->streams[i].reach);
        update_horizon(source, i);
    }
    return VXR_OK;
}

static void destroy(vxr_source *base)
{
    bag_source *source = (bag_source *)base;
    vxr_frame_queue_destroy(&source->queue);
    vxr_free(source->streams);
    vxr_pose_feed_destroy(&source->poses);
    vxr_survey_destroy(&source->survey);
}

static vxr_status describe(vxr_source *base, const vxr_survey *survey)
{
    base->layout = survey->bag.layout;
    base->cut_off = survey->bag.cut_off;
    base->first_name = "the topic's first image";
    base->timed = true;
    base->topics = vxr_alloc(survey->topic_count + 1, sizeof *base->topics, "topics");
    if (!base->topics)
        return VXR_ERROR_MEMORY;
    for (size_t i = 0; i < survey->topic_count; i++)
        base->topics[base->topic_count++] = (vxr_topic){
            survey->bag.topics[i].name, survey->bag.topics[i].type, survey->topics[i].messages};

    VXR_TRY(vxr_survey_list_sensors(survey, base));
    for (int i = 0; i < base->sensor_count; i++) {
        const vxr_stamps *frames = &vxr_survey_topic_of(survey, &base->sensors[i])->stamps;
        base->start = i ? fmin(base->start, frames->first) : frames->first;
        base->end = i ? fmax(base->end, frames->last) : frames->last;
    }
    return VXR_OK;
}

vxr_status vxr_bag_source_open(vxr_source **opened, const vxr_source *base)
{
    static const vxr_source_calls calls = {choose, find_intrinsics,     place,
                                           plan,   vxr_decode_readings, destroy};
    VXR_TRY(vxr_source_create(opened, sizeof(bag_source), base, &calls));
    bag_source *source = (bag_source *)*opened;
    VXR_TRY(vxr_survey_run(&source->survey, source->base.path, &base->options));
    return describe(&source->base, &source->survey);
}
