/* A bag as a source of frames. The survey has measured how far out of order each series of messages
 * is, so the second pass holds a frame back just until nothing can come before it and its poses are
 * in. Memory follows the bag's disorder, and not its length. */
#include "bag_source.h"

#include <math.h>

#include "frame_queue.h"
#include "pose_feed.h"

enum {
    /* Beyond this, a frame that must wait keeps only its place, and is read again. */
    HELD_BYTES = 64 << 20,
    MESSAGES_BETWEEN_DROPS = 1024,
};

typedef struct sensor_stream {
    const vxr_surveyed *topic;
    vxr_encoding encoding;
    vxr_stamps seen;
    uint64_t given;
} sensor_stream;

typedef struct bag_source {
    vxr_source base;
    vxr_survey survey;
    vxr_pose_feed *poses;
    sensor_stream *streams; /* one a sensor */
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
    const sensor_stream *stream = &source->streams[sensor];
    vxr_frame_queue_set_horizon(&source->queue, sensor,
                                vxr_stamps_horizon(&stream->topic->stamps, &stream->seen));
}

static vxr_status hold_frame(bag_source *source, int sensor, const vxr_bag_message *message)
{
    sensor_stream *stream = &source->streams[sensor];
    if (stream->seen.count == stream->topic->stamps.count)
        return VXR_OK;
    vxr_queued_frame frame = {{vxr_message_header(&message->ros).time, sensor, source->messages},
                              *message};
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
    return due ? vxr_pose_feed_is_settled(source->poses, due->turn.sensor, due->turn.time)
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
        vxr_pose_feed_drop_before(source->poses, vxr_frame_queue_earliest(&source->queue));

    const vxr_surveyed *topic = &survey->topics[message.topic];
    if (!topic->space && topic->sensor < 0)
        return VXR_OK;
    VXR_TRY(vxr_bag_unpack(&survey->bag, &message));
    return topic->space ? vxr_pose_feed_add(source->poses, &message)
                        : hold_frame(source, topic->sensor, &message);
}

static void find_pose(bag_source *source, const vxr_queued_frame *frame, vxr_pending *pending)
{
    const int sensor = frame->turn.sensor;
    const vxr_tf_moment moment = {frame->turn.time, frame->message.ros.received};
    const vxr_tf_outcome outcome = vxr_pose_feed_find(
        source->poses, sensor, moment, source->streams[sensor].given++, &pending->frame.pose);
    pending->lacks = outcome == VXR_TF_APART      ? "tf does not join it to the world at that time"
                     : outcome == VXR_TF_TOO_DEEP ? "tf has a loop at that time"
                                                  : NULL;
    pending->lookup = pending->lacks ? VXR_LOOKUP_IN_GAP : (vxr_lookup)outcome;
}

static vxr_status plan(vxr_source *base, vxr_pending *pending)
{
    bag_source *source = (bag_source *)base;
    while (!source->ended && !is_ready(source))
        VXR_TRY(read_message(source));
    if (source->queue.count == 0)
        return VXR_OK;

    vxr_queued_frame next = vxr_frame_queue_pop(&source->queue);
    vxr_span *data = &next.message.ros.data;
    source->held_bytes -= data->length;
    find_pose(source, &next, pending);
    if (!data->start && pending->lookup == VXR_LOOKUP_FOUND && !base->poses_only) {
        VXR_TRY(vxr_bag_fetch(&source->survey.bag, &next.message));
        VXR_TRY(copy_data(data));
    }
    vxr_free(pending->message);
    pending->message = (char *)data->start;
    pending->message_size = data->length;

    vxr_format_c(pending->name, sizeof pending->name, "%s, %s at %.6f s",
                 source->survey.bag.files.items[next.message.place.part],
                 base->sensors[next.turn.sensor].name, next.turn.time);
    pending->frame.name = pending->name;
    pending->frame.sensor = next.turn.sensor;
    pending->frame.time = next.turn.time;
    return VXR_OK;
}

static vxr_status decode(const vxr_source *base, vxr_pending *pending)
{
    const sensor_stream *stream = &((const bag_source *)base)->streams[pending->frame.sensor];
    const char *name = pending->frame.name;
    vxr_observation *observation = &pending->observation;
    const vxr_ros_message message = {stream->topic->kind, stream->encoding,
                                     .data = {pending->message, pending->message_size}};
    if (vxr_kind_has_image(message.kind))
        return vxr_blame(name, vxr_message_depth(&message, &observation->depth));
    const vxr_status status = vxr_message_points(
        &message, &pending->points, &pending->point_capacity, &observation->point_count);
    observation->points = pending->points;
    return vxr_blame(name, status);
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
    for (int i = 0; i < base->sensor_count; i++) {
        const vxr_surveyed *topic = vxr_survey_topic_of(survey, &base->sensors[i]);
        source->streams[i] =
            (sensor_stream){topic, survey->bag.topics[topic - survey->topics].encoding};
        update_horizon(source, i);
    }
    return vxr_pose_feed_create(&source->poses, survey, base);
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
    static const vxr_source_calls calls = {choose, find_intrinsics, place, plan, decode, destroy};
    VXR_TRY(vxr_source_create(opened, sizeof(bag_source), base, &calls));
    bag_source *source = (bag_source *)*opened;
    VXR_TRY(vxr_survey_run(&source->survey, source->base.path, &base->options));
    return describe(&source->base, &source->survey);
}
