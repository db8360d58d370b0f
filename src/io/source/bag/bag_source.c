/* A bag is read twice: by a survey, from which its sensors and their routes follow, and for its
 * frames. */
#include "bag_source.h"

#include <math.h>

#include "partners.h"
#include "playback.h"

typedef struct bag_source {
    vxr_source base;
    vxr_survey survey;
    vxr_routes routes;
    vxr_partner_geometry *geometries; /* one a sensor, if any may have a partner */
    vxr_bag_playback playback;
} bag_source;

static void find_span(vxr_source *base, const vxr_survey *survey)
{
    for (int i = 0; i < base->sensor_count; i++) {
        const vxr_stamps *frames = &vxr_survey_topic_of(survey, &base->sensors[i])->stamps;
        base->start = i ? fmin(base->start, frames->first) : frames->first;
        base->end = i ? fmax(base->end, frames->last) : frames->last;
    }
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

static vxr_status find_partner(bag_source *source, int index)
{
    vxr_source *base = &source->base;
    vxr_sensor *sensor = &base->sensors[index];
    const bool is_pair = sensor->kind == VXR_SENSOR_STEREO;
    if (!is_pair && !(sensor->kind == VXR_SENSOR_DEPTH && base->options.colour))
        return VXR_OK;
    if (!source->geometries &&
        !(source->geometries =
              vxr_alloc((size_t)base->sensor_count, sizeof *source->geometries, "sensors")))
        return VXR_ERROR_MEMORY;
    vxr_tf_tree *tree = source->routes.items[index].tree;
    vxr_partner_geometry *geometry = &source->geometries[index];
    return is_pair ? vxr_calibrate_pair(&source->survey, tree, base, sensor, geometry)
                   : vxr_find_colour(&source->survey, tree, base, sensor, geometry);
}

static vxr_status place(vxr_source *base)
{
    bag_source *source = (bag_source *)base;
    vxr_survey *survey = &source->survey;
    if (base->options.colour_topic && base->sensor_count > 1)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is for one camera, and there are %d",
                        VXR_OPTION(base->options.namer, "colour_topic"), base->sensor_count);
    VXR_TRY(vxr_blame(base->path, vxr_routes_find(&source->routes, survey, base)));
    for (int i = 0; i < base->sensor_count; i++)
        VXR_TRY(vxr_blame(base->path, find_partner(source, i)));
    VXR_TRY(vxr_bag_playback_start(&source->playback, survey, &source->routes, base));
    find_span(base, survey);
    return VXR_OK;
}

static vxr_status plan(vxr_source *base, vxr_pending *pending)
{
    return vxr_bag_playback_next(&((bag_source *)base)->playback, pending);
}

static void destroy(vxr_source *base)
{
    bag_source *source = (bag_source *)base;
    vxr_bag_playback_destroy(&source->playback);
    vxr_free(source->geometries);
    vxr_routes_destroy(&source->routes);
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
    find_span(base, survey);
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

bool vxr_is_bag_source(const vxr_source *source)
{
    return source->calls->plan == plan;
}

vxr_chars vxr_bag_source_frame(const vxr_source *source, int sensor)
{
    const vxr_frame_id *frame = ((const bag_source *)source)->routes.items[sensor].sensor;
    const bool is_turned =
        source->options.axes && source->sensors[sensor].kind != VXR_SENSOR_POINTS;
    return frame && !is_turned && !source->in_rig.mounting ? frame->name.key : vxr_chars_of("");
}

bool vxr_bag_source_restarts(const vxr_source *source)
{
    return vxr_pose_feed_timeline(((const bag_source *)source)->playback.poses)->shifts;
}
