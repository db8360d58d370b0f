#include "survey.h"

#include <math.h>

/* A topic's first few messages may be damaged, or come before its driver was ready. */
enum {
    PROBES = 8
};

void vxr_names_add(vxr_names *names, const char *name)
{
    const bool fits = strlen(names->text) + strlen(name) + sizeof ", , ..." <= sizeof names->text;
    if (!names->is_full)
        vxr_append(names->text, sizeof names->text, "%s%s", names->count ? ", " : "",
                   fits ? name : "...");
    names->is_full |= !fits;
    names->count++;
}

bool vxr_name_holds(const char *name, const char *const *words)
{
    while (*words && !strcasestr(name, *words))
        words++;
    return *words != NULL;
}

static vxr_surveyed *first_of_name(const vxr_survey *survey, const char *name)
{
    const vxr_topic_group *group =
        vxr_key_table_find(&survey->by_name, vxr_span_of(vxr_without_slash(name)));
    return group ? group->first : NULL;
}

vxr_surveyed *vxr_survey_find(const vxr_survey *survey, const char *name)
{
    vxr_surveyed *busiest = first_of_name(survey, name);
    for (vxr_surveyed *topic = busiest; topic; topic = topic->next_of_name)
        if (topic->messages > busiest->messages)
            busiest = topic;
    return busiest;
}

vxr_surveyed *vxr_survey_topic_of(const vxr_survey *survey, const vxr_sensor *sensor)
{
    vxr_surveyed *topic = first_of_name(survey, sensor->name);
    while (topic->name != sensor->name)
        topic = topic->next_of_name;
    return topic;
}

static vxr_status probe_points(const vxr_ros_message *message)
{
    float *points = NULL;
    size_t capacity = 0, count;
    const vxr_status status = vxr_message_points(message, &points, &capacity, &count);
    vxr_free(points);
    return status;
}

static vxr_status probe_image(vxr_surveyed *topic, const vxr_ros_message *message)
{
    vxr_pixels depth = {0};
    const vxr_status status = vxr_message_depth(message, &depth);
    topic->shape = depth;
    topic->shape.data = NULL;
    vxr_pixels_destroy(&depth);
    return status;
}

static vxr_status probe_contents(vxr_surveyed *topic, const vxr_ros_message *message)
{
    if (topic->kind == VXR_MESSAGE_CAMERA_INFO)
        return vxr_message_camera_info(message, &topic->camera);
    if (topic->kind == VXR_MESSAGE_DEPTH_UNITS)
        return vxr_message_depth_scale(message, &topic->depth_scale);
    return vxr_kind_has_points(topic->kind) ? probe_points(message) : probe_image(topic, message);
}

/* Learns what a topic holds from one message. Only lack of memory is the survey's failure. */
static vxr_status probe(vxr_survey *survey, vxr_surveyed *topic, const vxr_ros_message *message)
{
    const vxr_status status = probe_contents(topic, message);
    if (status == VXR_ERROR_MEMORY)
        return status;
    if (status != VXR_OK) {
        if (!topic->problem)
            topic->problem = vxr_strdup(vxr_message());
        return topic->problem ? VXR_OK : VXR_ERROR_MEMORY;
    }
    topic->usable = true;
    return vxr_tf_survey_add_frame(&survey->tf, vxr_message_header(message).frame, &topic->frame);
}

static void watch_camera(vxr_surveyed *topic, const vxr_ros_message *message)
{
    vxr_camera_info now;
    const vxr_intrinsics *first = &topic->camera.raw;
    if (vxr_message_camera_info(message, &now) == VXR_OK)
        topic->camera_varies |= fabs(now.raw.fx - first->fx) + fabs(now.raw.fy - first->fy) +
                                    fabs(now.raw.cx - first->cx) + fabs(now.raw.cy - first->cy) >
                                2;
}

static vxr_status note_transforms(vxr_survey *survey, vxr_surveyed *topic,
                                  const vxr_ros_message *message)
{
    if (!topic->space)
        VXR_TRY(vxr_tf_survey_add_space(&survey->tf, topic->name, topic->kind, &topic->space));
    vxr_transform_reader reader = vxr_message_transforms(message);
    for (vxr_transform transform; vxr_next_transform(&reader, &transform);)
        VXR_TRY(vxr_tf_survey_add(&survey->tf, topic->space, message, &transform));
    topic->damaged += reader.fields.overrun;
    return VXR_OK;
}

static vxr_status note(vxr_survey *survey, vxr_surveyed *topic, const vxr_ros_message *message)
{
    if (vxr_kind_has_poses(topic->kind))
        return note_transforms(survey, topic, message);
    vxr_stamps_add(&topic->stamps, vxr_message_header(message).time);
    topic->first_received = fmin(topic->first_received, message->received);
    topic->last_received = fmax(topic->last_received, message->received);
    if (!topic->usable)
        return probe(survey, topic, message);
    if (topic->kind == VXR_MESSAGE_CAMERA_INFO)
        watch_camera(topic, message);
    return VXR_OK;
}

static vxr_status add_new_topics(vxr_survey *survey)
{
    const vxr_bag *bag = &survey->bag;
    VXR_TRY(vxr_reserve(&survey->topics, &survey->topic_capacity, bag->topic_count + 1,
                        sizeof *survey->topics, "topics"));
    for (size_t i = survey->topic_count; i < bag->topic_count; i++)
        survey->topics[i] = (vxr_surveyed){bag->topics[i].name, bag->topics[i].kind, .sensor = -1,
                                           .first_received = INFINITY, .last_received = -INFINITY};
    survey->topic_count = bag->topic_count;
    return VXR_OK;
}

static vxr_status join_group(vxr_key_table *groups, vxr_span name, vxr_surveyed *topic,
                             vxr_surveyed **next)
{
    vxr_topic_group *group = vxr_key_table_add(groups, name, sizeof *group);
    if (!group)
        return VXR_ERROR_MEMORY;
    *next = group->first;
    group->first = topic;
    return VXR_OK;
}

/* Only once the topics have stopped moving in memory. */
static vxr_status group_topics(vxr_survey *survey)
{
    for (size_t i = survey->topic_count; i-- > 0;) {
        vxr_surveyed *topic = &survey->topics[i];
        VXR_TRY(join_group(&survey->by_name, vxr_span_of(vxr_without_slash(topic->name)), topic,
                           &topic->next_of_name));
        if (!topic->messages ||
            (topic->kind != VXR_MESSAGE_CAMERA_INFO && topic->kind != VXR_MESSAGE_DEPTH_UNITS))
            continue;
        VXR_TRY(join_group(&survey->by_folder, vxr_described_folder(topic), topic,
                           &topic->next_of_folder));
        if (topic->kind == VXR_MESSAGE_CAMERA_INFO && topic->usable)
            VXR_TRY(join_group(&survey->by_frame, topic->frame->name.key, topic,
                               &topic->next_of_frame));
    }
    return VXR_OK;
}

static bool is_of_interest(const vxr_surveyed *topic)
{
    return topic->kind != VXR_MESSAGE_OTHER &&
           (!vxr_kind_has_image(topic->kind) || topic->usable || topic->messages <= PROBES);
}

vxr_status vxr_survey_run(vxr_survey *survey, const char *path,
                          const vxr_recording_options *options)
{
    vxr_bag *bag = &survey->bag;
    survey->path = path;
    VXR_TRY(vxr_bag_open(bag, path, options->threads, options->listener));
    for (uint64_t count = 1;; count++) {
        vxr_bag_message message;
        VXR_TRY(vxr_bag_next(bag, &message));
        VXR_TRY(add_new_topics(survey));
        if (options->progress && (count % 256 == 0 || message.topic < 0))
            options->progress(options->listener.data, vxr_bag_progress(bag), bag->bytes);
        if (message.topic < 0)
            break;
        vxr_surveyed *topic = &survey->topics[message.topic];
        topic->messages++;
        if (!is_of_interest(topic))
            continue;
        VXR_TRY(vxr_bag_unpack(bag, &message));
        VXR_TRY(vxr_blame(path, note(survey, topic, &message.ros)));
    }
    vxr_bag_rewind(bag);
    return group_topics(survey);
}

void vxr_survey_destroy(vxr_survey *survey)
{
    for (size_t i = 0; i < survey->topic_count; i++)
        vxr_free(survey->topics[i].problem);
    vxr_free(survey->topics);
    vxr_key_table_destroy(&survey->by_name);
    vxr_key_table_destroy(&survey->by_folder);
    vxr_key_table_destroy(&survey->by_frame);
    vxr_tf_survey_destroy(&survey->tf);
    vxr_bag_close(&survey->bag);
}
