#include "survey.h"

#include <math.h>

/* A topic's first few messages may be damaged, or come before its driver was ready. */
enum {
    PROBES = 8
};

void vxr_track_add(vxr_track *track, double time)
{
    if (track->count++ == 0)
        track->first = track->last = time;
    track->lateness = fmax(track->lateness, track->last - time);
    track->first = fmin(track->first, time);
    track->last = fmax(track->last, time);
}

double vxr_track_horizon(const vxr_track *whole, const vxr_track *seen)
{
    if (seen->count >= whole->count)
        return INFINITY;
    /* The microsecond covers the rounding of the two differences. */
    const double slack = whole->lateness > 0 ? whole->lateness + 1e-6 : 0;
    return seen->count ? fmax(whole->first, seen->last - slack) : whole->first;
}

void vxr_names_add(vxr_names *names, const char *name)
{
    const bool fits = strlen(names->text) + strlen(name) + sizeof ", , ..." <= sizeof names->text;
    if (!names->is_full)
        vxr_append(names->text, sizeof names->text, "%s%s", names->count ? ", " : "",
                   fits ? name : "...");
    names->is_full |= !fits;
    names->count++;
}

int vxr_survey_find(const vxr_survey *survey, const char *name)
{
    int found = -1;
    for (size_t i = 0; i < survey->topic_count; i++) {
        const char *known = survey->bag.topics[i].name;
        if (strcmp(known + (*known == '/'), name + (*name == '/')) == 0 &&
            (found < 0 || survey->topics[i].messages > survey->topics[found].messages))
            found = (int)i;
    }
    return found;
}

static vxr_status probe_frame(vxr_surveyed *topic, const vxr_bag_message *message)
{
    vxr_pending frame = {0};
    const vxr_status status =
        topic->kind == VXR_MESSAGE_CLOUD
            ? vxr_message_points(message, &frame.points, &frame.point_capacity,
                                 &frame.frame.point_count)
            : vxr_message_depth(message, topic->kind, &frame.own[0]);
    topic->shape = frame.own[0];
    topic->shape.data = NULL;
    vxr_pending_release(&frame);
    return status;
}

static vxr_status probe_scale(vxr_surveyed *topic, const vxr_bag_message *message)
{
    vxr_wire fields = vxr_message_fields(message);
    const float scale = vxr_wire_f32(&fields);
    if (!(scale > 0 && isfinite(scale)))
        return vxr_fail(VXR_ERROR_FORMAT, "it gives no depth scale");
    /* The float nearest to 0.001 stands for 0.001. */
    char digits[32];
    vxr_format_c(digits, sizeof digits, "%.6g", scale);
    vxr_span_number(vxr_span_of(digits), &topic->depth_scale);
    return VXR_OK;
}

/* Learns what a topic holds from one message. Only lack of memory is the survey's failure. */
static vxr_status probe(vxr_survey *survey, vxr_surveyed *topic, const vxr_bag_message *message)
{
    const vxr_status status =
        topic->kind == VXR_MESSAGE_CAMERA_INFO   ? vxr_message_camera_info(message, &topic->camera)
        : topic->kind == VXR_MESSAGE_DEPTH_UNITS ? probe_scale(topic, message)
                                                 : probe_frame(topic, message);
    if (status == VXR_ERROR_MEMORY)
        return status;
    if (status != VXR_OK) {
        if (!topic->problem)
            topic->problem = vxr_strdup(vxr_message());
        return topic->problem ? VXR_OK : VXR_ERROR_MEMORY;
    }
    topic->usable = true;
    vxr_wire fields = vxr_message_fields(message);
    return vxr_tree_add_frame(&survey->tree, vxr_message_header(message, &fields).frame,
                              &topic->frame);
}

static void watch_camera(vxr_surveyed *topic, const vxr_bag_message *message)
{
    vxr_camera_info now;
    const vxr_intrinsics *first = &topic->camera.raw;
    if (vxr_message_camera_info(message, &now) == VXR_OK)
        topic->camera_varies |= fabs(now.raw.fx - first->fx) + fabs(now.raw.fy - first->fy) +
                                    fabs(now.raw.cx - first->cx) + fabs(now.raw.cy - first->cy) >
                                2;
}

typedef struct tree_target {
    vxr_tree *tree;
    int origin;
    bool is_timed;
} tree_target;

static vxr_status add_transform(void *data, const vxr_transform *transform)
{
    const tree_target *arrival = data;
    return vxr_tree_add(arrival->tree, arrival->origin, arrival->is_timed, transform);
}

static vxr_status note_transforms(vxr_survey *survey, vxr_surveyed *topic,
                                  const vxr_bag_message *message)
{
    tree_target arrival = {&survey->tree, vxr_origin_of(topic->kind, message->topic),
                           topic->kind != VXR_MESSAGE_STATIC_TF};
    bool whole;
    VXR_TRY(vxr_message_transforms(message, topic->kind, add_transform, &arrival, &whole));
    topic->damaged += !whole;
    return VXR_OK;
}

static vxr_status note(vxr_survey *survey, vxr_surveyed *topic, const vxr_bag_message *message)
{
    if (vxr_kind_has_poses(topic->kind))
        return note_transforms(survey, topic, message);
    vxr_wire fields = vxr_message_fields(message);
    vxr_track_add(&topic->track, vxr_message_header(message, &fields).time);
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
        survey->topics[i] = (vxr_surveyed){.kind = vxr_message_kind_of(&bag->topics[i])};
    survey->topic_count = bag->topic_count;
    return VXR_OK;
}

static bool is_of_interest(const vxr_surveyed *topic)
{
    const bool is_image =
        topic->kind == VXR_MESSAGE_IMAGE || topic->kind == VXR_MESSAGE_COMPRESSED_IMAGE;
    return topic->kind != VXR_MESSAGE_OTHER &&
           (!is_image || topic->usable || topic->messages <= PROBES);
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
        VXR_TRY(vxr_blame(path, note(survey, topic, &message)));
    }
    vxr_bag_rewind(bag);
    return VXR_OK;
}

void vxr_survey_destroy(vxr_survey *survey)
{
    for (size_t i = 0; i < survey->topic_count; i++)
        vxr_free(survey->topics[i].problem);
    vxr_free(survey->topics);
    vxr_tree_destroy(&survey->tree);
    vxr_bag_close(&survey->bag);
}
