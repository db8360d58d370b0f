/* Which of a bag's topics to map. */
#include <stdio.h>
#include <stdlib.h>

#include "partners.h"

bool vxr_is_sensor(const vxr_survey *survey, const vxr_surveyed *topic)
{
    return (vxr_kind_has_readings(topic->kind) && topic->usable) ||
           vxr_find_right_view(survey, topic);
}

vxr_sensor vxr_sensor_of(const vxr_survey *survey, const vxr_surveyed *topic)
{
    return (vxr_sensor){.name = topic->name,
                        .kind = vxr_kind_has_points(topic->kind) ? VXR_SENSOR_POINTS
                                : topic->is_picture              ? VXR_SENSOR_STEREO
                                                                 : VXR_SENSOR_DEPTH,
                        .frames = topic->stamps.count,
                        .format = topic->shape.format,
                        .intrinsics = {topic->shape.width, topic->shape.height},
                        .depth_scale =
                            vxr_depth_units_during(vxr_survey_depth_units(survey, topic),
                                                   topic->first_received, topic->last_received)};
}

/* By name, so that the order does not hang on the container. */
static int compare_sensors(const void *a, const void *b)
{
    return vxr_natural_compare(((const vxr_sensor *)a)->name, ((const vxr_sensor *)b)->name);
}

vxr_status vxr_survey_list_sensors(const vxr_survey *survey, vxr_source *source)
{
    source->sensors = vxr_alloc(survey->topic_count + 1, sizeof *source->sensors, "sensors");
    if (!source->sensors)
        return VXR_ERROR_MEMORY;
    for (int i = 0; (size_t)i < survey->topic_count; i++)
        if (vxr_is_sensor(survey, &survey->topics[i]))
            source->sensors[source->sensor_count++] = vxr_sensor_of(survey, &survey->topics[i]);
    qsort(source->sensors, (size_t)source->sensor_count, sizeof *source->sensors, compare_sensors);
    return VXR_OK;
}

/* Choosing */

static vxr_status refuse_bag(const vxr_survey *survey)
{
    vxr_names topics = {0};
    const char *problem = NULL, *troubled = NULL;
    for (int i = 0; (size_t)i < survey->topic_count; i++) {
        const vxr_surveyed *topic = &survey->topics[i];
        char entry[300];
        snprintf(entry, sizeof entry, "%s (%s%s)", topic->name, survey->bag.topics[i].type,
                 !topic->messages                  ? ", empty"
                 : !survey->bag.topics[i].encoding ? ", not in ROS's encoding"
                                                   : "");
        vxr_names_add(&topics, entry);
        if (vxr_kind_has_readings(topic->kind) && topic->problem &&
            (!problem || strcasestr(topic->name, "depth"))) {
            problem = topic->problem;
            troubled = topic->name;
        }
    }
    if (problem)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s holds no depth images or point clouds that can be read (in %s, %s); "
                        "its topics are %s",
                        survey->path, troubled, problem, topics.text);
    return vxr_fail(VXR_ERROR_FORMAT, "%s holds no depth images or point clouds; %s%s",
                    survey->path, topics.count ? "its topics are " : "it has no topics",
                    topics.text);
}

static vxr_names list_sensors(const vxr_source *source)
{
    vxr_names names = {0};
    for (int i = 0; i < source->sensor_count; i++)
        vxr_names_add(&names, source->sensors[i].name);
    return names;
}

static vxr_status choose_named(const vxr_survey *survey, vxr_source *source)
{
    const vxr_names choices = list_sensors(source);
    source->sensor_count = 0;
    for (int i = 0; i < source->options.topic_count; i++) {
        const char *name = source->options.topics[i];
        vxr_surveyed *topic = vxr_survey_find(survey, name);
        if (!topic || !vxr_is_sensor(survey, topic)) {
            const char *problem = topic ? topic->problem : "there is no such topic";
            return vxr_fail(VXR_ERROR_ARGUMENT, "%s: cannot map %s (%s); %s can be %s",
                            survey->path, name,
                            problem ? problem : "it holds no depth images or point clouds",
                            VXR_OPTION(source->options.namer, "topics"), choices.text);
        }
        if (topic->sensor >= 0)
            return vxr_fail(VXR_ERROR_ARGUMENT, "the topic %s is given twice", name);
        topic->sensor = source->sensor_count++;
        source->sensors[topic->sensor] = vxr_sensor_of(survey, topic);
    }
    return VXR_OK;
}

vxr_rank vxr_rank_of(const vxr_surveyed *topic)
{
    static const char *const others[] = {"confidence", "disparity", "infra",
                                         "/ir",        "intensity", NULL};
    if (topic->is_picture)
        return VXR_RANK_STEREO;
    if (vxr_kind_has_points(topic->kind))
        return topic->kind == VXR_MESSAGE_LASER_SCAN ? VXR_RANK_FLAT_SCAN : VXR_RANK_POINTS;
    const char *depth = strcasestr(topic->name, "depth");
    if (vxr_name_holds(depth ? depth : topic->name, others))
        return VXR_RANK_NOT_DEPTH;
    return depth ? VXR_RANK_DEPTH : VXR_RANK_OTHER_IMAGES;
}

size_t vxr_camera_prefix(const char *name)
{
    const char *at = strcasestr(name, "depth");
    while (at > name && *at != '/')
        at--;
    return (size_t)(at - name);
}

bool vxr_is_registered(const char *name)
{
    return strstr(name, "aligned") || strstr(name, "registered") || strstr(name, "_to_");
}

/* Which views of one camera have been met, by its tf frame or by the start of its topics' names. */
typedef struct camera_views {
    vxr_keyed key;
    bool plain, registered;
} camera_views;

/* Drivers publish one camera's depth raw and compressed, or also aligned to its colour. */
static vxr_status look_for_repeats(const vxr_survey *survey, const vxr_source *source,
                                   vxr_key_table *cameras, bool *found)
{
    for (int i = 0; i < source->sensor_count && !*found; i++) {
        const vxr_surveyed *topic = vxr_survey_topic_of(survey, &source->sensors[i]);
        camera_views *by_frame =
            vxr_key_table_add(cameras, VXR_KEY(topic->frame->name.number), sizeof *by_frame);
        camera_views *by_name = vxr_key_table_add(
            cameras, (vxr_chars){topic->name, vxr_camera_prefix(topic->name)}, sizeof *by_name);
        if (!by_frame || !by_name)
            return VXR_ERROR_MEMORY;
        *(vxr_is_registered(topic->name) ? &by_name->registered : &by_name->plain) = true;
        *found = by_frame->plain || (by_name->plain && by_name->registered);
        by_frame->plain = true;
    }
    return VXR_OK;
}

static vxr_status make_a_rig(const vxr_survey *survey, const vxr_source *source, bool *is_rig)
{
    vxr_key_table cameras = {0};
    bool repeats = false;
    const vxr_status status = look_for_repeats(survey, source, &cameras, &repeats);
    vxr_key_table_destroy(&cameras);
    *is_rig = !repeats;
    return status;
}

static vxr_status choose_obvious(const vxr_survey *survey, vxr_source *source)
{
    vxr_rank best = VXR_RANK_NOT_DEPTH;
    for (int i = 0; i < source->sensor_count; i++)
        best = VXR_MAX(best, vxr_rank_of(vxr_survey_topic_of(survey, &source->sensors[i])));
    const vxr_names all = list_sensors(source);
    vxr_names others = {0};
    int kept = 0;
    for (int i = 0; i < source->sensor_count; i++) {
        if (vxr_rank_of(vxr_survey_topic_of(survey, &source->sensors[i])) == best)
            source->sensors[kept++] = source->sensors[i];
        else if (source->sensors[i].kind != VXR_SENSOR_STEREO)
            vxr_names_add(&others, source->sensors[i].name);
    }
    source->sensor_count = kept;

    bool is_rig = kept == 1;
    if (!is_rig && best == VXR_RANK_DEPTH)
        VXR_TRY(make_a_rig(survey, source, &is_rig));
    if (!is_rig)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s has several topics that may show the same thing; choose with %s, "
                        "once for each, from %s",
                        survey->path, VXR_OPTION(source->options.namer, "topics"), all.text);
    if (others.count)
        vxr_warn(source->options.listener, "taking %s, and not %s; %s chooses otherwise",
                 list_sensors(source).text, others.text,
                 VXR_OPTION(source->options.namer, "topics"));
    return VXR_OK;
}

vxr_status vxr_survey_choose_sensors(vxr_survey *survey, vxr_source *source)
{
    if (source->sensor_count == 0)
        return refuse_bag(survey);
    VXR_TRY(source->options.topic_count ? choose_named(survey, source)
                                        : choose_obvious(survey, source));
    for (int i = 0; i < source->sensor_count; i++) {
        vxr_surveyed *topic = vxr_survey_topic_of(survey, &source->sensors[i]);
        topic->sensor = i;
        topic->partner = vxr_find_right_view(survey, topic);
    }
    return VXR_OK;
}
