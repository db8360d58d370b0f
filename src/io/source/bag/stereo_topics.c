/* Two topics of pictures as a stereo pair. */
#include <stdio.h>

#include "io/source/kinds.h"
#include "partners.h"

static const char *const view_words[][2] = {
    {"left", "right"},
    {"Left", "Right"},
    {"cam0", "cam1"},
    {"infra1", "infra2"},
    {"Infrared_1", "Infrared_2"},
    {"fisheye1", "fisheye2"},
};

bool vxr_names_a_view(const char *topic)
{
    for (size_t i = 0; i < VXR_COUNT_OF(view_words); i++)
        if (strstr(topic, view_words[i][0]) || strstr(topic, view_words[i][1]))
            return true;
    return false;
}

/* The last "left" is the view's: /left_arm/stereo/left/image. */
vxr_surveyed *vxr_named_right_view(const vxr_survey *survey, const char *left)
{
    for (size_t at = strlen(left); at-- > 0;) {
        for (size_t i = 0; i < VXR_COUNT_OF(view_words); i++) {
            const size_t length = strlen(view_words[i][0]);
            if (strncmp(left + at, view_words[i][0], length) != 0)
                continue;
            char name[VXR_MAX_ROS_NAME_BYTES + 8];
            snprintf(name, sizeof name, "%.*s%s%s", (int)at, left, view_words[i][1],
                     left + at + length);
            return vxr_survey_find(survey, name);
        }
    }
    return NULL;
}

vxr_surveyed *vxr_find_right_view(const vxr_survey *survey, const vxr_surveyed *left)
{
    vxr_surveyed *right = left->is_picture ? vxr_named_right_view(survey, left->name) : NULL;
    return right && right->is_picture ? right : NULL;
}

static vxr_status read_file(const vxr_source *source, const vxr_surveyed *left,
                            vxr_calibration *calibration)
{
    const vxr_recording_options *options = &source->options;
    bool is_rectified = vxr_topic_is_rectified(left->name);
    VXR_TRY(vxr_calibration_read_stereo(&options->calibration, 1, calibration,
                                        VXR_OPTIONS(vxr_calibration_options,
                                                    .listener = options->listener,
                                                    .namer = options->namer)));
    return vxr_stereo_calibration_fit_views(&calibration->stereo, left->shape.width,
                                            left->shape.height, &is_rectified, (vxr_listener){0});
}

/* ROS puts the baseline into P, and in R the turn from each camera to its rectified view. */
static vxr_pose right_to_left(const vxr_camera_info infos[2], bool is_rectified)
{
    vxr_pose shift = vxr_pose_identity();
    shift.matrix[0][3] = infos[1].offset - infos[0].offset;
    if (is_rectified)
        return shift;
    const vxr_pose to_left = vxr_pose_invert(&infos[0].to_rectified);
    const vxr_pose from_right = vxr_pose_compose(&shift, &infos[1].to_rectified);
    return vxr_pose_compose(&to_left, &from_right);
}

static vxr_status read_topics(const vxr_survey *survey, vxr_tf_tree *tree,
                              const vxr_recording_options *options, const vxr_surveyed *left,
                              vxr_stereo_calibration *stereo)
{
    const vxr_surveyed *views[2] = {left, left->partner};
    vxr_camera_info infos[2];
    for (int i = 0; i < 2; i++) {
        const vxr_surveyed *info = vxr_survey_related_info(survey, views[i]);
        if (!info || !info->usable)
            return vxr_fail(
                VXR_ERROR_ARGUMENT,
                "no CameraInfo calibrates %s; give the stereo pair's calibration with %s",
                views[i]->name, VXR_OPTION_SET(options->namer, "calibration", "FILE"));
        infos[i] = info->camera;
    }
    const bool is_rectified = vxr_topic_is_rectified(left->name);
    stereo->left = is_rectified ? infos[0].rectified : infos[0].raw;
    stereo->right = is_rectified ? infos[1].rectified : infos[1].raw;
    stereo->right_to_left = right_to_left(infos, is_rectified);
    if (infos[1].offset != infos[0].offset)
        return VXR_OK;

    const vxr_pose same_place = vxr_pose_identity();
    if (!vxr_find_extrinsics(survey, tree, options->axes, left, left->partner,
                             &stereo->right_to_left) ||
        vxr_pose_distance(&stereo->right_to_left, &same_place) == 0)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "neither CameraInfo nor tf gives the baseline from %s to %s; give %s",
                        left->name, left->partner->name,
                        VXR_OPTION_SET(options->namer, "calibration", "FILE"));
    return VXR_OK;
}

vxr_status vxr_calibrate_pair(const vxr_survey *survey, vxr_tf_tree *tree, vxr_source *source,
                              vxr_sensor *sensor, vxr_partner_geometry *geometry)
{
    const vxr_recording_options *options = &source->options;
    const vxr_surveyed *left = vxr_survey_topic_of(survey, sensor);
    if (options->depth_scale != 0 || options->intrinsics || options->info_topic)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is for depth images, and %s is of a stereo pair",
                        VXR_OPTION(options->namer, options->intrinsics   ? "intrinsics"
                                                   : options->info_topic ? "info_topic"
                                                                         : "depth_scale"),
                        left->name);
    vxr_calibration *calibration = &geometry->stereo;
    *calibration = VXR_SIZED(vxr_calibration);
    VXR_TRY(options->calibration ? read_file(source, left, calibration)
                                 : read_topics(survey, tree, options, left, &calibration->stereo));
    return vxr_blame(left->name,
                     vxr_stereo_sensor_fit(source, sensor, calibration,
                                           (vxr_pixels[]){left->shape, left->partner->shape}));
}
