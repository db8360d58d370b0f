#include "partners.h"

static vxr_pose optical_pose(vxr_tf_tree *tree, const vxr_frame_id *frame, vxr_axes axes)
{
    vxr_pose pose;
    vxr_tf_tree_first_pose(tree, frame, &pose);
    return frame->role == VXR_ROLE_OPTICAL ? pose : vxr_pose_to_optical(&pose, axes);
}

/* A RealSense has /device_0/sensor_1/Color_0/tf/0, which takes points to that stream from the one
 * that the last part numbers. */
static bool share_reference(const vxr_surveyed *a, const vxr_surveyed *b)
{
    return vxr_shared_parts(a->name, b->name) > 0 &&
           strcmp(vxr_path_name(a->name), vxr_path_name(b->name)) == 0;
}

bool vxr_find_extrinsics(const vxr_survey *survey, vxr_tf_tree *tree, vxr_axes axes,
                         const vxr_surveyed *camera, const vxr_surveyed *other, vxr_pose *pose)
{
    const vxr_surveyed *to_camera = vxr_survey_extrinsics(survey, camera);
    const vxr_surveyed *to_other = vxr_survey_extrinsics(survey, other);
    if (to_camera && to_other) {
        const vxr_pose from_other = vxr_pose_invert(&to_other->extrinsics);
        *pose = vxr_pose_compose(&to_camera->extrinsics, &from_other);
        return share_reference(to_camera, to_other);
    }
    *pose = vxr_pose_identity();
    /* Robots in different namespaces use the same frame names. */
    if (!vxr_tf_tree_covers(tree, vxr_tf_survey_namespace(&survey->tf, vxr_chars_of(other->name))))
        return false;
    if (camera->frame == other->frame)
        return true;
    const vxr_pose own = optical_pose(tree, camera->frame, axes), inverse = vxr_pose_invert(&own);
    const vxr_pose others = optical_pose(tree, other->frame, axes);
    *pose = vxr_pose_compose(&inverse, &others);
    return vxr_tf_tree_joins(tree, camera->frame, other->frame, VXR_FIXED_LINKS, NULL);
}
