#include "survey.h"

#include <math.h>

#include "io/ros/raw_image.h"
#include "partners.h"

/* An image that is whole and is not depth shows what its topic is, but a driver's first few may be
 * of another kind. */
enum {
    PROBES = 8,
    CLOUD_PROBES = 3,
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

static vxr_surveyed *first_of_name(const vxr_survey *survey, const char *name)
{
    const vxr_topic_group *group =
        vxr_key_table_find(&survey->by_name, vxr_chars_of(vxr_without_slash(name)));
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

static vxr_status probe_points(vxr_surveyed *topic, const vxr_ros_message *message)
{
    vxr_point_arrays cloud = {0};
    const vxr_status status = vxr_message_points(message, NULL, &cloud);
    for (size_t i = 0; status == VXR_OK && i < cloud.count; i++) {
        topic->has_had_points |= isfinite(cloud.points[3 * i]);
        if (cloud.has_times) {
            topic->sweep = fmax(topic->sweep, fabsf(cloud.times[i]));
            topic->sweep_end = fmax(topic->sweep_end, cloud.times[i]);
        }
    }
    topic->unused_time = topic->sweep > 0 ? NULL : cloud.unused_time;
    vxr_point_arrays_destroy(&cloud);
    return status;
}

static void keep_shape(vxr_surveyed *topic, vxr_pixels *pixels)
{
    topic->shape = *pixels;
    topic->shape.data = NULL;
    vxr_pixels_destroy(pixels);
}

static vxr_status probe_image(vxr_surveyed *topic, const vxr_ros_message *message)
{
    vxr_pixels depth = {0};
    const vxr_status status = vxr_message_depth(message, &depth);
    vxr_image_fields image;
    topic->refusals += status != VXR_OK && vxr_message_image_fields(message, &image) == VXR_OK;
    topic->is_picture &= status != VXR_OK;
    if (status == VXR_OK)
        keep_shape(topic, &depth);
    vxr_pixels_destroy(&depth);
    return status;
}

static vxr_status probe_picture(vxr_survey *survey, vxr_surveyed *topic,
                                const vxr_ros_message *message)
{
    vxr_pixels picture = {0};
    const vxr_status status = vxr_message_picture(message, &picture);
    keep_shape(topic, &picture);
    if (status != VXR_OK)
        return status == VXR_ERROR_MEMORY ? status : VXR_OK;
    VXR_TRY(vxr_tf_survey_add_frame(&survey->tf, vxr_message_header(message).frame, &topic->frame));
    topic->is_picture = true;
    return VXR_OK;
}

static vxr_status probe_contents(vxr_surveyed *topic, const vxr_ros_message *message)
{
    if (vxr_kind_has_extrinsics(topic->kind))
        return vxr_message_extrinsics(message, &topic->extrinsics);
    if (vxr_kind_has_camera(topic->kind))
        return vxr_message_camera_info(message, &topic->camera);
    return vxr_kind_has_points(topic->kind) ? probe_points(topic, message)
                                            : probe_image(topic, message);
}

/* Learns what a topic holds from one message. Only lack of memory is the survey's failure. */
static vxr_status probe(vxr_survey *survey, vxr_surveyed *topic, const vxr_ros_message *message)
{
    const bool keeps_frame = topic->has_had_points || topic->kind == VXR_MESSAGE_CAMERA_TEXT ||
                             vxr_kind_has_extrinsics(topic->kind);
    const vxr_status status = probe_contents(topic, message);
    if (status == VXR_ERROR_MEMORY)
        return status;
    if (status != VXR_OK) {
        if (topic->refusals == 1) {
            vxr_free(topic->problem);
            topic->problem = NULL;
        }
        if (!topic->problem)
            topic->problem = vxr_strdup(vxr_message());
        return topic->problem ? VXR_OK : VXR_ERROR_MEMORY;
    }
    if (!keeps_frame)
        VXR_TRY(
            vxr_tf_survey_add_frame(&survey->tf, vxr_message_header(message).frame, &topic->frame));
    topic->usable = true;
    return VXR_OK;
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

/* An empty cloud, which may lack even its frame, says little, and a lidar's first sweep is often a
 * small part of one. */
static bool needs_probing(const vxr_surveyed *topic)
{
    if (vxr_kind_has_image(topic->kind))
        return !topic->usable && topic->refusals < PROBES;
    return !topic->usable || (vxr_kind_has_points(topic->kind) &&
                              (!topic->has_had_points || topic->messages <= CLOUD_PROBES));
}

static bool is_of_interest(const vxr_surveyed *topic)
{
    return topic->kind != VXR_MESSAGE_OTHER && (!vxr_kind_has_image(topic->kind) || topic->usable ||
                                                topic->is_picture || topic->refusals < PROBES);
}

static vxr_status probe_anyhow(vxr_survey *survey, vxr_surveyed *topic,
                               const vxr_ros_message *message)
{
    VXR_TRY(probe(survey, topic, message));
    const bool may_be_picture =
        vxr_kind_has_image(topic->kind) && !topic->usable && !topic->is_picture;
    return may_be_picture && (survey->wants_colour || vxr_names_a_view(topic->name))
               ? probe_picture(survey, topic, message)
               : VXR_OK;
}

vxr_status vxr_survey_probe_again(vxr_survey *survey, vxr_surveyed *topic,
                                  const vxr_ros_message *message)
{
    vxr_surveyed fresh = {topic->name, topic->kind};
    const vxr_status status = probe_anyhow(survey, &fresh, message);
    vxr_free(fresh.problem);
    if (status || !(fresh.usable || fresh.is_picture))
        return status;
    topic->usable = fresh.usable;
    topic->is_picture = fresh.is_picture;
    topic->frame = fresh.frame;
    topic->shape = fresh.shape;
    topic->camera = fresh.camera;
    topic->camera_varies = false;
    return VXR_OK;
}

vxr_status vxr_survey_note(vxr_survey *survey, vxr_surveyed *topic, const vxr_ros_message *message)
{
    if (vxr_kind_has_poses(topic->kind))
        return note_transforms(survey, topic, message);
    VXR_TRY(
        vxr_depth_units_add(&topic->units, message->received, vxr_message_depth_scale(message)));
    if (vxr_kind_has_readings(topic->kind)) {
        const vxr_tf_moment moment = {vxr_message_header(message).time, message->received};
        vxr_stamps_add(&topic->stamps, moment.time);
        VXR_TRY(vxr_clock_record_add(&topic->clock, moment));
        topic->first_received = fmin(topic->first_received, message->received);
        topic->last_received = fmax(topic->last_received, message->received);
    }
    if (vxr_kind_has_camera(topic->kind) && topic->usable)
        watch_camera(topic, message);
    const bool is_probed = !vxr_kind_has_units(topic->kind) && needs_probing(topic);
    return is_probed ? probe_anyhow(survey, topic, message) : VXR_OK;
}

vxr_status vxr_survey_add_topic(vxr_survey *survey, const char *name, vxr_message_kind kind)
{
    VXR_TRY(vxr_reserve(&survey->topics, &survey->topic_capacity, survey->topic_count + 1,
                        sizeof *survey->topics, "topics"));
    survey->topics[survey->topic_count++] = (vxr_surveyed){name,
                                                           kind,
                                                           .sensor = -1,
                                                           .partner_number = -1,
                                                           .first_received = INFINITY,
                                                           .last_received = -INFINITY};
    return VXR_OK;
}

static vxr_status add_new_topics(vxr_survey *survey)
{
    const vxr_bag *bag = &survey->bag;
    for (size_t i = survey->topic_count; i < bag->topic_count; i++)
        VXR_TRY(vxr_survey_add_topic(survey, bag->topics[i].name, bag->topics[i].kind));
    return VXR_OK;
}

static vxr_status join_group(vxr_key_table *groups, vxr_chars name, vxr_surveyed *topic,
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
        VXR_TRY(join_group(&survey->by_name, vxr_chars_of(vxr_without_slash(topic->name)), topic,
                           &topic->next_of_name));
        vxr_tf_space *home = vxr_tf_survey_namespace(&survey->tf, vxr_chars_of(topic->name));
        if (home && vxr_kind_has_readings(topic->kind))
            home->has_sensors = true;
        if (!vxr_describes_images(topic))
            continue;
        VXR_TRY(join_group(&survey->by_folder, vxr_described_folder(topic), topic,
                           &topic->next_of_folder));
        if (topic->kind == VXR_MESSAGE_CAMERA_INFO && topic->usable)
            VXR_TRY(join_group(&survey->by_frame, topic->frame->name.key, topic,
                               &topic->next_of_frame));
    }
    return VXR_OK;
}

static void ungroup_topics(vxr_survey *survey)
{
    vxr_key_table_destroy(&survey->by_name);
    vxr_key_table_destroy(&survey->by_folder);
    vxr_key_table_destroy(&survey->by_frame);
}

vxr_status vxr_survey_conclude(vxr_survey *survey)
{
    vxr_tf_survey_conclude(&survey->tf);
    ungroup_topics(survey);
    return group_topics(survey);
}

vxr_status vxr_survey_run(vxr_survey *survey, const char *path,
                          const vxr_recording_options *options)
{
    vxr_bag *bag = &survey->bag;
    survey->path = path;
    survey->wants_colour = options->colour;
    VXR_TRY(vxr_bag_open(bag, path, options));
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
        if (message.ros.kind != VXR_MESSAGE_OTHER)
            VXR_TRY(vxr_blame(path, vxr_survey_note(survey, topic, &message.ros)));
    }
    vxr_bag_rewind(bag);
    for (size_t i = 0; i < survey->topic_count; i++)
        VXR_TRY(vxr_clock_record_finish(&survey->topics[i].clock));
    for (size_t i = 0; i < survey->tf.links.count; i++)
        VXR_TRY(vxr_clock_record_finish(&((vxr_tf_link *)survey->tf.links.records[i])->clock));
    return vxr_survey_conclude(survey);
}

void vxr_survey_destroy(vxr_survey *survey)
{
    for (size_t i = 0; i < survey->topic_count; i++) {
        vxr_free(survey->topics[i].problem);
        vxr_free(survey->topics[i].units.changes);
        vxr_clock_record_destroy(&survey->topics[i].clock);
    }
    vxr_free(survey->topics);
    ungroup_topics(survey);
    vxr_tf_survey_destroy(&survey->tf);
    if (!survey->is_live)
        vxr_bag_close(&survey->bag);
}
