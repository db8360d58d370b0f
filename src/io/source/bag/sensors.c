/* Which of a bag's topics to map. */
#include <stdio.h>
#include <stdlib.h>

#include "survey.h"

static const char *name_of(const vxr_survey *survey, int topic)
{
    return survey->bag.topics[topic].name;
}

int vxr_survey_topic_of(const vxr_survey *survey, const vxr_sensor *sensor)
{
    int topic = 0;
    while (name_of(survey, topic) != sensor->name)
        topic++;
    return topic;
}

static bool is_sensor(const vxr_surveyed *topic)
{
    return vxr_kind_has_frames(topic->kind) && topic->usable;
}

/* A RealSense recording keeps the scale of /device_0/sensor_0/Depth_0/image/data on the topic
 * /device_0/sensor_0/option/Depth Units/value. */
static double recorded_scale(const vxr_survey *survey, const char *images)
{
    for (int i = 0; (size_t)i < survey->topic_count; i++) {
        const char *name = name_of(survey, i);
        if (survey->topics[i].kind == VXR_MESSAGE_DEPTH_UNITS && survey->topics[i].usable &&
            strncmp(images, name, (size_t)(strstr(name, "/option/") - name) + 1) == 0)
            return survey->topics[i].depth_scale;
    }
    return 0;
}

static vxr_sensor sensor_of(const vxr_survey *survey, int index)
{
    const vxr_surveyed *topic = &survey->topics[index];
    return (vxr_sensor){.name = name_of(survey, index),
                        .kind =
                            topic->kind == VXR_MESSAGE_CLOUD ? VXR_SENSOR_POINTS : VXR_SENSOR_DEPTH,
                        .frames = topic->track.count,
                        .format = topic->shape.format,
                        .intrinsics = {topic->shape.width, topic->shape.height},
                        .depth_scale = recorded_scale(survey, name_of(survey, index))};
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
        if (is_sensor(&survey->topics[i]))
            source->sensors[source->sensor_count++] = sensor_of(survey, i);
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
        snprintf(entry, sizeof entry, "%s (%s%s)", name_of(survey, i), survey->bag.topics[i].type,
                 !topic->messages                  ? ", empty"
                 : !survey->bag.topics[i].encoding ? ", not in ROS's encoding"
                                                   : "");
        vxr_names_add(&topics, entry);
        if (vxr_kind_has_frames(topic->kind) && topic->problem &&
            (!problem || strcasestr(name_of(survey, i), "depth"))) {
            problem = topic->problem;
            troubled = name_of(survey, i);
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
        const int index = vxr_survey_find(survey, name);
        if (index < 0 || !is_sensor(&survey->topics[index])) {
            const char *problem =
                index < 0 ? "there is no such topic" : survey->topics[index].problem;
            return vxr_fail(
                VXR_ERROR_ARGUMENT, "%s: cannot map %s (%s); --topic can be %s", survey->path, name,
                problem ? problem : "it holds no depth images or point clouds", choices.text);
        }
        for (int k = 0; k < source->sensor_count; k++)
            if (source->sensors[k].name == name_of(survey, index))
                return vxr_fail(VXR_ERROR_ARGUMENT, "the topic %s is given twice", name);
        source->sensors[source->sensor_count++] = sensor_of(survey, index);
    }
    return VXR_OK;
}

/* Infrared, thermal and confidence images have depth's formats too. */
typedef enum rank {
    RANK_OTHER_IMAGES,
    RANK_POINTS,
    RANK_DEPTH,
} rank;

static rank rank_of(const vxr_sensor *sensor)
{
    static const char *const others[] = {"confidence", "disparity", "infra", "/ir", "intensity"};
    if (sensor->kind == VXR_SENSOR_POINTS)
        return RANK_POINTS;
    const char *depth = strcasestr(sensor->name, "depth");
    for (size_t i = 0; depth && i < VXR_COUNT_OF(others); i++)
        if (strcasestr(depth, others[i]))
            return RANK_OTHER_IMAGES;
    return depth ? RANK_DEPTH : RANK_OTHER_IMAGES;
}

/* The length of the name up to the part that says "depth". */
static size_t camera_prefix(const char *name)
{
    const char *at = strcasestr(name, "depth");
    while (at > name && *at != '/')
        at--;
    return (size_t)(at - name);
}

static bool is_registered(const char *name)
{
    return strstr(name, "aligned") || strstr(name, "registered") || strstr(name, "_to_");
}

/* Drivers publish one camera's depth raw and compressed, or also aligned to its colour. */
static bool share_camera(const vxr_survey *survey, const vxr_sensor *a, const vxr_sensor *b)
{
    const int frame = survey->topics[vxr_survey_topic_of(survey, a)].frame;
    if (frame == survey->topics[vxr_survey_topic_of(survey, b)].frame)
        return true;
    const size_t prefix = camera_prefix(a->name);
    return is_registered(a->name) != is_registered(b->name) && prefix == camera_prefix(b->name) &&
           strncmp(a->name, b->name, prefix) == 0;
}

static bool make_a_rig(const vxr_survey *survey, const vxr_source *source)
{
    for (int i = 0; i < source->sensor_count; i++)
        for (int k = 0; k < i; k++)
            if (share_camera(survey, &source->sensors[i], &source->sensors[k]))
                return false;
    return true;
}

static vxr_status choose_obvious(const vxr_survey *survey, vxr_source *source)
{
    rank best = RANK_OTHER_IMAGES;
    for (int i = 0; i < source->sensor_count; i++)
        best = VXR_MAX(best, rank_of(&source->sensors[i]));
    const vxr_names all = list_sensors(source);
    vxr_names others = {0};
    int kept = 0;
    for (int i = 0; i < source->sensor_count; i++) {
        if (rank_of(&source->sensors[i]) == best)
            source->sensors[kept++] = source->sensors[i];
        else
            vxr_names_add(&others, source->sensors[i].name);
    }
    source->sensor_count = kept;

    if (kept > 1 && !(best == RANK_DEPTH && make_a_rig(survey, source)))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s has several topics that may show the same thing; choose with --topic, "
                        "once for each, from %s",
                        survey->path, all.text);
    if (others.count)
        vxr_warn(source->options.listener, "taking %s, and not %s; --topic chooses otherwise",
                 list_sensors(source).text, others.text);
    return VXR_OK;
}

vxr_status vxr_survey_choose_sensors(const vxr_survey *survey, vxr_source *source)
{
    if (source->sensor_count == 0)
        return refuse_bag(survey);
    return source->options.topic_count ? choose_named(survey, source)
                                       : choose_obvious(survey, source);
}
