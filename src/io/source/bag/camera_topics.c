/* Which CameraInfo topic belongs to a depth topic. */
#include "survey.h"

static bool has_cameras(const vxr_survey *survey, int topic)
{
    return survey->topics[topic].kind == VXR_MESSAGE_CAMERA_INFO && survey->topics[topic].messages;
}

/* The count of leading parts that two names share. */
static int shared_parts(const char *a, const char *b)
{
    int parts = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        parts += i > 0 && a[i] == '/';
    return parts;
}

/* By convention /a/camera_info describes /a/image and /a/image/compressedDepth. RealSense pairs
 * /a/info/camera_info with /a/image/data. */
static bool is_sibling(const char *info, const char *images)
{
    size_t length = (size_t)(vxr_path_name(info) - info);
    if (length >= 6 && strncmp(info + length - 6, "/info/", 6) == 0)
        length -= 5;
    if (strncmp(info, images, length) != 0)
        return false;
    const char *slash = strchr(images + length, '/');
    return !slash || strcmp(slash, "/data") == 0 || strncmp(slash, "/compressed", 11) == 0;
}

enum {
    SAME_SIZE = 1 << 12,
    SAME_FRAME = 1 << 13,
    SIBLING = 1 << 14,
};

static int kinship(const vxr_survey *survey, int info, int images)
{
    const vxr_surveyed *camera = &survey->topics[info], *depth = &survey->topics[images];
    const char *info_name = survey->bag.topics[info].name, *name = survey->bag.topics[images].name;
    const bool same_size = camera->camera.raw.width == depth->shape.width &&
                           camera->camera.raw.height == depth->shape.height;
    return SIBLING * is_sibling(info_name, name) +
           SAME_FRAME * (camera->usable && camera->frame == depth->frame) + SAME_SIZE * same_size +
           shared_parts(info_name, name);
}

static bool names_another_camera(const char *info)
{
    static const char *const words[] = {"color", "colour", "rgb", "infra", "fisheye"};
    for (size_t i = 0; i < VXR_COUNT_OF(words); i++)
        if (strcasestr(info, words[i]))
            return true;
    return false;
}

static vxr_status find_info(const vxr_survey *survey, const vxr_recording_options *options,
                            int images, int *info)
{
    const char *name = survey->bag.topics[images].name;
    vxr_names choices = {0};
    int best = -1, ties = 0;
    for (int i = 0; (size_t)i < survey->topic_count; i++) {
        if (!has_cameras(survey, i))
            continue;
        vxr_names_add(&choices, survey->bag.topics[i].name);
        const int score = kinship(survey, i, images);
        ties = score > best ? 0 : ties + (score == best);
        if (score > best)
            *info = i;
        best = VXR_MAX(best, score);
    }
    if (choices.count == 0)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the intrinsics of %s are missing, since %s has no CameraInfo: give "
                        "--intrinsics fx,fy,cx,cy or --intrinsics FILE",
                        name, survey->path);
    if (options->info_topic) {
        *info = vxr_survey_find(survey, options->info_topic);
        if (*info >= 0 && has_cameras(survey, *info))
            return VXR_OK;
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s has no CameraInfo on %s; --info-topic can be %s",
                        survey->path, options->info_topic, choices.text);
    }
    const bool is_alone =
        choices.count == 1 && best >= SAME_SIZE && !names_another_camera(choices.text);
    if (ties || (best < SAME_FRAME && !is_alone))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "%s: no CameraInfo clearly belongs to %s, by its name or its frame; give "
                        "--intrinsics, or --info-topic with %s%s",
                        survey->path, name, choices.count > 1 ? "one of " : "", choices.text);
    return VXR_OK;
}

vxr_status vxr_survey_intrinsics(const vxr_survey *survey, const vxr_recording_options *options,
                                 const vxr_sensor *sensor, vxr_intrinsics *intrinsics)
{
    int index = 0;
    VXR_TRY(find_info(survey, options, vxr_survey_topic_of(survey, sensor), &index));
    const vxr_surveyed *info = &survey->topics[index];
    const char *name = survey->bag.topics[index].name;
    if (!info->usable)
        return vxr_fail(VXR_ERROR_FORMAT, "%s: cannot use %s (%s); give --intrinsics", survey->path,
                        name, info->problem);
    if (info->camera_varies)
        vxr_warn(options->listener, "the calibration on %s changes with time; the first is used",
                 name);
    const bool is_rectified = strstr(sensor->name, "_rect") || strstr(sensor->name, "/rect");
    *intrinsics = is_rectified ? info->camera.rectified : info->camera.raw;
    return VXR_OK;
}
