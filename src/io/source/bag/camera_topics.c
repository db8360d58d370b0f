/* Which CameraInfo topic, and which unit of depth, belongs to a topic of images. */
#include "survey.h"

/* The name up to its last part, with the slash before that. */
static vxr_chars folder_of(vxr_chars name)
{
    while (name.length && name.start[name.length - 1] != '/')
        name.length--;
    return name;
}

static vxr_chars folder_above(vxr_chars folder)
{
    return folder_of((vxr_chars){folder.start, folder.length - (folder.length > 0)});
}

/* By convention /a/camera_info describes /a/image. RealSense pairs /a/info/camera_info with
 * /a/image/data, and /a/option/Depth Units/value with all images under /a. */
vxr_chars vxr_described_folder(const vxr_surveyed *topic)
{
    const vxr_chars folder = folder_of(vxr_chars_of(vxr_without_slash(topic->name)));
    const vxr_chars above = folder_above(folder);
    if (vxr_kind_has_units(topic->kind) && strstr(topic->name, "/option/"))
        return folder_above(above);
    const bool is_in_subfolder = vxr_kind_has_extrinsics(topic->kind) ||
                                 strncmp(folder.start + above.length, "info/", 5) == 0;
    return is_in_subfolder ? above : folder;
}

static const vxr_surveyed *first_in(const vxr_key_table *groups, vxr_chars name)
{
    const vxr_topic_group *group = vxr_key_table_find(groups, name);
    return group ? group->first : NULL;
}

/* The nearest that describes a folder around the images. */
static const vxr_surveyed *find_around(const vxr_survey *survey, const vxr_surveyed *images,
                                       bool (*is_of_kind)(vxr_message_kind))
{
    for (vxr_chars folder = vxr_chars_of(vxr_without_slash(images->name)); folder.length;) {
        folder = folder_above(folder);
        for (const vxr_surveyed *topic = first_in(&survey->by_folder, folder); topic;
             topic = topic->next_of_folder)
            if (is_of_kind(topic->kind))
                return topic;
    }
    return NULL;
}

/* An image's own word counts most, then its metadata, and then its sensor's option. */
const vxr_depth_units *vxr_survey_depth_units(const vxr_survey *survey, const vxr_surveyed *images)
{
    const vxr_surveyed *stated =
        images->units.count ? NULL : find_around(survey, images, vxr_kind_has_units);
    return stated ? &stated->units : &images->units;
}

const vxr_surveyed *vxr_survey_extrinsics(const vxr_survey *survey, const vxr_surveyed *images)
{
    return find_around(survey, images, vxr_kind_has_extrinsics);
}

static bool has_cameras(const vxr_surveyed *topic)
{
    return topic->kind == VXR_MESSAGE_CAMERA_INFO
               ? topic->messages > 0
               : vxr_kind_has_camera(topic->kind) && topic->usable;
}

bool vxr_describes_images(const vxr_surveyed *topic)
{
    return has_cameras(topic) || (vxr_kind_has_units(topic->kind) && topic->units.count) ||
           (vxr_kind_has_extrinsics(topic->kind) && topic->usable);
}

int vxr_shared_parts(const char *a, const char *b)
{
    int parts = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        parts += i > 0 && a[i] == '/';
    return parts;
}

enum {
    SAME_SIZE = 1 << 12,
    SAME_FRAME = 1 << 13,
    /* The RealSense SDK's own text has lens models that its CameraInfo cannot hold. */
    IS_TEXT = 1 << 14,
};

/* The CameraInfo that is most like some images, of those tried so far. */
typedef struct closest_info {
    const vxr_surveyed *images, *info;
    int likeness;
    bool is_tied;
} closest_info;

static void try_info(closest_info *closest, const vxr_surveyed *info)
{
    const vxr_surveyed *images = closest->images;
    if (!has_cameras(info))
        return;
    const bool same_size = info->camera.raw.width == images->shape.width &&
                           info->camera.raw.height == images->shape.height;
    const int likeness = IS_TEXT * (info->kind == VXR_MESSAGE_CAMERA_TEXT) +
                         SAME_FRAME * (info->frame == images->frame) + SAME_SIZE * same_size +
                         vxr_shared_parts(info->name, images->name);
    if (!closest->info || likeness > closest->likeness)
        *closest = (closest_info){images, info, likeness};
    else
        closest->is_tied |= likeness == closest->likeness;
}

static void try_folder(closest_info *closest, const vxr_survey *survey, vxr_chars folder)
{
    for (const vxr_surveyed *info = first_in(&survey->by_folder, folder); info;
         info = info->next_of_folder)
        try_info(closest, info);
}

/* Whether a part of a name, and what follows it, only say how images travel. */
static bool names_a_transport(const char *part)
{
    static const char *const starts[] = {"compressed", "zstd", "data"};
    for (size_t i = 0; i < VXR_COUNT_OF(starts); i++)
        if (strncmp(part, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

const vxr_surveyed *vxr_survey_related_info(const vxr_survey *survey, const vxr_surveyed *images)
{
    vxr_chars folder = folder_of(vxr_chars_of(vxr_without_slash(images->name)));
    closest_info closest = {images};
    try_folder(&closest, survey, folder);
    while (folder.length && names_a_transport(folder.start + folder.length)) {
        folder = folder_above(folder);
        try_folder(&closest, survey, folder);
    }
    if (!closest.info)
        for (const vxr_surveyed *info = first_in(&survey->by_frame, images->frame->name.key); info;
             info = info->next_of_frame)
            try_info(&closest, info);
    return closest.is_tied ? NULL : closest.info;
}

/* The only one, if it has the images' size and is not named as another camera's. */
static bool may_stand_in(const closest_info *only)
{
    static const char *const others[] = {"color", "colour", "rgb", "infra", "fisheye", NULL};
    return only->likeness >= SAME_SIZE && !vxr_name_holds(only->info->name, others);
}

static vxr_status find_info(const vxr_survey *survey, const vxr_recording_options *options,
                            const vxr_surveyed *images, const vxr_surveyed **info)
{
    *info = options->info_topic ? vxr_survey_find(survey, options->info_topic)
                                : vxr_survey_related_info(survey, images);
    if (*info && has_cameras(*info))
        return VXR_OK;

    vxr_option_namer *namer = options->namer;
    vxr_names choices = {0};
    closest_info closest = {images};
    for (size_t i = 0; i < survey->topic_count && !choices.is_full; i++) {
        if (has_cameras(&survey->topics[i]))
            vxr_names_add(&choices, survey->topics[i].name);
        try_info(&closest, &survey->topics[i]);
    }
    *info = closest.info;
    if (!closest.info)
        return vxr_fail(
            VXR_ERROR_ARGUMENT,
            "the intrinsics of %s are missing, since %s has no CameraInfo: give %s or %s",
            images->name, survey->path, VXR_OPTION_SET(namer, "calibration", "fx,fy,cx,cy"),
            VXR_OPTION_SET(namer, "calibration", "FILE"));
    if (options->info_topic)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s has no CameraInfo on %s; %s can be %s",
                        survey->path, options->info_topic, VXR_OPTION(namer, "info_topic"),
                        choices.text);
    if (choices.count == 1 && may_stand_in(&closest))
        return VXR_OK;
    return vxr_fail(
        VXR_ERROR_ARGUMENT,
        "%s: no CameraInfo clearly belongs to %s, by its name or its frame; give %s, or "
        "%s with %s%s",
        survey->path, images->name, VXR_OPTION(namer, "calibration"),
        VXR_OPTION(namer, "info_topic"), choices.count > 1 ? "one of " : "", choices.text);
}

vxr_status vxr_survey_intrinsics(const vxr_survey *survey, const vxr_recording_options *options,
                                 const vxr_sensor *sensor, vxr_intrinsics *intrinsics)
{
    const vxr_surveyed *info;
    VXR_TRY(find_info(survey, options, vxr_survey_topic_of(survey, sensor), &info));
    if (!info->usable)
        return vxr_fail(VXR_ERROR_FORMAT, "%s: cannot use %s (%s); give %s", survey->path,
                        info->name, info->problem, VXR_OPTION(options->namer, "calibration"));
    if (info->camera_varies)
        vxr_warn(options->listener, "the calibration on %s changes with time; the first is used",
                 info->name);
    *intrinsics = vxr_topic_is_rectified(sensor->name) ? info->camera.rectified : info->camera.raw;
    return VXR_OK;
}
