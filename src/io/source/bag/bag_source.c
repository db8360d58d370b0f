/* A bag as a source of frames. The survey has measured how far out of order each series of messages
 * is, so the second pass holds a frame back just until nothing can come before it and its poses are
 * in. Memory follows the bag's disorder, and not its length. */
#include "bag_source.h"

#include <math.h>
#include <stdio.h>

#include "chains.h"

enum {
    /* Beyond this, a frame that must wait keeps only its place, and is read again. */
    HELD_BYTES = 64 << 20,
    MESSAGES_BETWEEN_DROPS = 1024,
};

typedef struct waiting {
    double time;
    int sensor;
    uint64_t serial;
    vxr_bag_message message; /* owns its data; they are NULL if it keeps only its place */
} waiting;

typedef struct sensor_stream {
    int topic;
    vxr_message_kind kind;
    vxr_encoding encoding;
    vxr_track seen;
    uint64_t given;
} sensor_stream;

typedef struct bag_source {
    vxr_source base;
    vxr_survey survey;
    vxr_chains chains;
    sensor_stream *streams; /* one a sensor */

    waiting *heap; /* the earliest first */
    size_t count, capacity;
    size_t held_bytes;
    uint64_t messages;
    bool ended;
} bag_source;

static bool precedes(const waiting *a, const waiting *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    return a->sensor != b->sensor ? a->sensor < b->sensor : a->serial < b->serial;
}

static void push(bag_source *source, const waiting *frame)
{
    size_t at = source->count++;
    for (; at > 0 && precedes(frame, &source->heap[(at - 1) / 2]); at = (at - 1) / 2)
        source->heap[at] = source->heap[(at - 1) / 2];
    source->heap[at] = *frame;
}

static waiting pop(bag_source *source)
{
    waiting *heap = source->heap;
    const waiting earliest = heap[0], last = heap[--source->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < source->count; at = child) {
        child += child + 1 < source->count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return earliest;
}

static vxr_status copy_data(vxr_span *data)
{
    char *copy = vxr_realloc(NULL, data->length + 1, 1, "a message");
    if (!copy)
        return VXR_ERROR_MEMORY;
    data->start = memcpy(copy, data->start, data->length);
    return VXR_OK;
}

static vxr_status hold_frame(bag_source *source, int sensor, const vxr_bag_message *message)
{
    vxr_wire fields = vxr_message_fields(message);
    waiting frame = {vxr_message_header(message, &fields).time, sensor, source->messages, *message};
    VXR_TRY(
        vxr_reserve(&source->heap, &source->capacity, source->count + 1, sizeof frame, "frames"));
    if (source->held_bytes < HELD_BYTES && !source->base.poses_only)
        VXR_TRY(copy_data(&frame.message.data));
    else
        frame.message.data = (vxr_span){0};
    source->held_bytes += frame.message.data.length;
    vxr_track_add(&source->streams[sensor].seen, frame.time);
    push(source, &frame);
    return VXR_OK;
}

static double horizon_of(const bag_source *source, int sensor)
{
    const sensor_stream *stream = &source->streams[sensor];
    return vxr_track_horizon(&source->survey.topics[stream->topic].track, &stream->seen);
}

/* The time of the next frame, or one before it; infinite if there is none. */
static double earliest_to_come(const bag_source *source)
{
    double time = source->count ? source->heap->time : INFINITY;
    for (int i = 0; i < source->base.sensor_count; i++)
        time = fmin(time, horizon_of(source, i));
    return time;
}

static bool is_ready(const bag_source *source)
{
    if (source->count == 0)
        return earliest_to_come(source) == INFINITY;
    const waiting *first = source->heap;
    for (int i = 0; i < source->base.sensor_count; i++)
        if (precedes(&(waiting){horizon_of(source, i), i, UINT64_MAX}, first))
            return false;
    return vxr_chains_settled(&source->chains, first->sensor, first->time);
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
    if (++source->messages % MESSAGES_BETWEEN_DROPS == 0)
        vxr_chains_drop_before(&source->chains, earliest_to_come(source));

    if (vxr_kind_has_poses(survey->topics[message.topic].kind)) {
        VXR_TRY(vxr_bag_unpack(&survey->bag, &message));
        return vxr_chains_feed(&source->chains, &message);
    }
    for (int i = 0; i < source->base.sensor_count; i++) {
        if (source->streams[i].topic == message.topic && horizon_of(source, i) < INFINITY) {
            VXR_TRY(vxr_bag_unpack(&survey->bag, &message));
            return hold_frame(source, i, &message);
        }
    }
    return VXR_OK;
}

static vxr_status plan(vxr_source *base, vxr_pending *pending)
{
    bag_source *source = (bag_source *)base;
    while (!source->ended && !is_ready(source))
        VXR_TRY(read_message(source));
    if (source->count == 0)
        return VXR_OK;

    waiting next = pop(source);
    vxr_span *data = &next.message.data;
    source->held_bytes -= data->length;
    pending->lookup = vxr_chains_find(&source->chains, next.sensor, next.time,
                                      source->streams[next.sensor].given++, &pending->frame.pose);
    if (!data->start && pending->lookup == VXR_LOOKUP_FOUND && !base->poses_only) {
        VXR_TRY(vxr_bag_fetch(&source->survey.bag, &next.message));
        VXR_TRY(copy_data(data));
    }
    vxr_free(pending->message);
    pending->message = (char *)data->start;
    pending->message_size = data->length;

    vxr_format_c(pending->name, sizeof pending->name, "%s, %s at %.6f s",
                 source->survey.bag.files.items[next.message.place.part],
                 base->sensors[next.sensor].name, next.time);
    pending->frame.name = pending->name;
    pending->frame.sensor = next.sensor;
    pending->frame.time = next.time;
    return VXR_OK;
}

static vxr_status decode(const vxr_source *base, vxr_pending *pending)
{
    const sensor_stream *stream = &((const bag_source *)base)->streams[pending->frame.sensor];
    const char *name = pending->frame.name;
    vxr_observation *observation = &pending->observation;
    const vxr_bag_message message = {.encoding = stream->encoding,
                                     .data = {pending->message, pending->message_size}};
    if (stream->kind != VXR_MESSAGE_CLOUD)
        return vxr_blame(name, vxr_message_depth(&message, stream->kind, &observation->depth));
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
    const vxr_survey *survey = &source->survey;
    source->streams = vxr_alloc((size_t)base->sensor_count, sizeof *source->streams, "sensors");
    if (!source->streams)
        return VXR_ERROR_MEMORY;
    for (int i = 0; i < base->sensor_count; i++) {
        const int topic = vxr_survey_topic_of(survey, &base->sensors[i]);
        source->streams[i] =
            (sensor_stream){topic, survey->topics[topic].kind, survey->bag.topics[topic].encoding};
    }
    return vxr_chains_create(&source->chains, survey, base);
}

static void destroy(vxr_source *base)
{
    bag_source *source = (bag_source *)base;
    for (size_t i = 0; i < source->count; i++)
        vxr_free((char *)source->heap[i].message.data.start);
    vxr_free(source->heap);
    vxr_free(source->streams);
    vxr_chains_destroy(&source->chains);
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
        const vxr_track *frames =
            &survey->topics[vxr_survey_topic_of(survey, &base->sensors[i])].track;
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
