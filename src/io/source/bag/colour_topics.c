/* Which pictures colour a depth camera's frames. */
#include "partners.h"

/* A camera that is further off, in metres, or turned further away, sees too little of the same. */
static const double furthest = 0.3, least_cosine = 0.8;

typedef struct colour_search {
    const vxr_survey *survey;
    vxr_tf_tree *tree;
    const vxr_recording_options *options;
    const vxr_surveyed *depth;
} colour_search;

bool vxr_is_not_a_photo(const char *topic)
{
    static const char *const words[] = {"infra",      "/ir",       "thermal", "colorized",
                                        "confidence", "debug",     "segment", "mask",
                                        "annotat",    "disparity", NULL};
    return vxr_name_holds(topic, words) || strcasestr(vxr_path_name(topic), "depth") ||
           strcasestr(topic, "/depth/");
}

enum {
    SAME_VIEW = 1 << 12,
    IS_COLOUR = 1 << 13,
};

/* Below 0 if they cannot serve. Of one camera's topics, the rectified and the raw are as good. */
static int merit_of(const colour_search *search, const vxr_surveyed *pictures)
{
    const vxr_pose here = vxr_pose_identity();
    vxr_pose pose;
    if (!vxr_find_extrinsics(search->survey, search->tree, search->options->axes, search->depth,
                             pictures, &pose) ||
        vxr_pose_distance(&pose, &here) > furthest || pose.matrix[2][2] < least_cosine)
        return search->options->colour_mounting ? 0 : -1;
    return IS_COLOUR * (pictures->shape.format != VXR_U8) +
           SAME_VIEW * (vxr_pose_distance(&pose, &here) < 1e-4) +
           2 * vxr_shared_parts(pictures->name, search->depth->name) +
           (pictures->kind == VXR_MESSAGE_IMAGE);
}

/* The best, or NULL. `passed_over` lists those that are named as this camera's, and cannot serve.
 */
static vxr_surveyed *find_best(const colour_search *search, vxr_names *passed_over)
{
    vxr_surveyed *best = NULL;
    int best_merit = -1;
    for (size_t i = 0; i < search->survey->topic_count; i++) {
        vxr_surveyed *topic = &search->survey->topics[i];
        if (!topic->is_picture || topic->sensor >= 0 || vxr_is_not_a_photo(topic->name))
            continue;
        const int merit = merit_of(search, topic);
        if (merit < 0)
            vxr_names_add(passed_over, topic->name);
        if (merit > best_merit ||
            (best && merit == best_merit && strcmp(topic->name, best->name) < 0)) {
            best = topic;
            best_merit = merit;
        }
    }
    return best;
}

static vxr_status find_named(const colour_search *search, vxr_surveyed **named)
{
    const vxr_survey *survey = search->survey;
    *named = vxr_survey_find(survey, search->options->colour_topic);
    if (*named && (*named)->is_picture)
        return VXR_OK;
    vxr_names choices = {0};
    for (size_t i = 0; i < survey->topic_count; i++)
        if (survey->topics[i].is_picture)
            vxr_names_add(&choices, survey->topics[i].name);
    return vxr_fail(VXR_ERROR_ARGUMENT, "there are no pictures on %s; %s can be %s",
                    search->options->colour_topic,
                    VXR_OPTION(search->options->namer, "colour_topic"),
                    choices.count ? choices.text : "nothing, since no topic has any");
}

/* Pictures in the depth's own frame, with no CameraInfo, are taken to be aligned with it. */
static vxr_status find_lens(const colour_search *search, const vxr_surveyed *pictures,
                            vxr_source *source, const vxr_sensor *sensor, vxr_intrinsics *lens)
{
    const vxr_surveyed *info = vxr_survey_related_info(search->survey, pictures);
    const bool is_rectified = vxr_topic_is_rectified(pictures->name);
    const vxr_intrinsics *own = !info || !info->usable ? NULL
                                : is_rectified         ? &info->camera.rectified
                                                       : &info->camera.raw;
    if (!own && !source->options.colour_calibration && pictures->frame != search->depth->frame)
        return vxr_fail(VXR_ERROR_ARGUMENT, "no CameraInfo calibrates it; give %s",
                        VXR_OPTION(source->options.namer, "colour_calibration"));
    return vxr_source_colour_lens(source, sensor, own, pictures->shape.width,
                                  pictures->shape.height, is_rectified, lens);
}

vxr_status vxr_find_colour(const vxr_survey *survey, vxr_tf_tree *tree, vxr_source *source,
                           vxr_sensor *sensor, vxr_partner_geometry *geometry)
{
    const vxr_recording_options *options = &source->options;
    vxr_surveyed *depth = vxr_survey_topic_of(survey, sensor), *pictures = NULL;
    const colour_search search = {survey, tree, options, depth};
    vxr_names passed_over = {0};
    if (options->colour_topic)
        VXR_TRY(find_named(&search, &pictures));
    else
        pictures = find_best(&search, &passed_over);
    if (!pictures) {
        if (passed_over.count)
            vxr_warn(
                options->listener,
                "%s gets no colour, since tf does not fix %s beside it; %s takes one all the same",
                depth->name, passed_over.text, VXR_OPTION(options->namer, "colour_topic"));
        return VXR_OK;
    }

    /* Colour that nobody asked for by name is not worth the map. */
    const vxr_status status =
        find_lens(&search, pictures, source, sensor, &geometry->colour_intrinsics);
    if (status == VXR_ERROR_MEMORY || options->colour_topic || options->colour_calibration)
        VXR_TRY(vxr_blame(pictures->name, status));
    if (status != VXR_OK) {
        vxr_warn(options->listener, "%s gets no colour from %s: %s", depth->name, pictures->name,
                 vxr_message());
        return VXR_OK;
    }
    if (!options->colour_mounting && !vxr_find_extrinsics(survey, tree, options->axes, depth,
                                                          pictures, &geometry->colour_mounting)) {
        geometry->colour_mounting = vxr_pose_identity();
        vxr_warn(options->listener,
                 "no fixed transforms join %s to %s; they are taken to be in one place, unless %s "
                 "says otherwise",
                 pictures->name, depth->name, VXR_OPTION(options->namer, "colour_mounting"));
    }
    depth->partner = pictures;
    sensor->colour_intrinsics = &geometry->colour_intrinsics;
    sensor->colour_mounting = &geometry->colour_mounting;
    return VXR_OK;
}
