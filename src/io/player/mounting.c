/* Where a sensor sits on the body: a rig.yaml's `mounting`, or a file of its own. */
#include <math.h>

#include "io/formats/poses/poses.h"
#include "plan.h"

static vxr_status read_matrix(const vxr_yaml *node, vxr_pose *pose)
{
    double matrix[16] = {[15] = 1};
    int count = 0;
    VXR_TRY(vxr_yaml_numbers(node, matrix, 16, &count));
    if (count != 12 && count != 16)
        return vxr_yaml_fail(node,
                             "mounting has %d numbers; give a 3x4 or 4x4 matrix, or the keys "
                             "position and quaternion",
                             count);
    return vxr_yaml_blame(node, vxr_pose_from_matrix(pose, matrix));
}

vxr_status vxr_mounting_parse(const vxr_yaml *node, vxr_pose *mounting)
{
    if (node->kind == VXR_YAML_LIST)
        return read_matrix(node, mounting);

    double position[3] = {0}, quaternion[4] = {0, 0, 0, 1}, rpy[3] = {0};
    int axes = VXR_AXES_OPTICAL;
    const vxr_field fields[] = {
        {"position", vxr_field_numbers, position, .high = 3},
        {"quaternion", vxr_field_numbers, quaternion, .high = 4},
        {"rpy", vxr_field_numbers, rpy, .high = 3},
        {"axes", vxr_field_word, &axes, .words = vxr_axes_words},
        {0},
    };
    VXR_TRY(vxr_fields_read(node, fields));
    const vxr_yaml *turn = vxr_yaml_get(node, "quaternion"), *angles = vxr_yaml_get(node, "rpy");
    if (turn && angles)
        return vxr_yaml_fail(angles, "rpy and quaternion both give the rotation; keep one");
    if (fmax(fabs(rpy[0]), fmax(fabs(rpy[1]), fabs(rpy[2]))) > 2 * M_PI + 0.01)
        return vxr_yaml_fail(angles, "rpy is in radians, and this is more than a full turn");
    if (angles)
        vxr_rpy_to_quaternion(rpy, quaternion);
    vxr_pose pose;
    VXR_TRY(
        vxr_yaml_blame(turn ? turn : node, vxr_pose_from_quaternion(&pose, position, quaternion)));
    *mounting = vxr_pose_to_optical(&pose, (vxr_axes)axes);
    return VXR_OK;
}

/* Such as Kalibr's T_cam_imu or a printed tf transform, which the pose files' reader knows. */
static bool is_another_tool_s(const vxr_yaml *tree)
{
    return tree->kind == VXR_YAML_MAP && !vxr_yaml_get(tree, "mounting") &&
           !vxr_yaml_get(tree, "quaternion") && !vxr_yaml_get(tree, "rpy") &&
           !vxr_yaml_get(tree, "axes") &&
           (!vxr_yaml_get(tree, "position") || vxr_yaml_get(tree, "orientation"));
}

vxr_status vxr_mounting_read(const char *path, vxr_pose *mounting,
                             const vxr_recording_options *options)
{
    if (!vxr_path_has_extension(path, ".yaml") && !vxr_path_has_extension(path, ".yml") &&
        !vxr_path_has_extension(path, ".json"))
        return vxr_read_one_pose(path, mounting, options);
    vxr_yaml *tree = NULL;
    VXR_TRY(vxr_yaml_read(&tree, path));
    const vxr_yaml *inner = vxr_yaml_get(tree, "mounting"), *node = inner ? inner : tree;
    const vxr_status status =
        is_another_tool_s(tree) ? vxr_read_one_pose(path, mounting, options)
        : node->kind == VXR_YAML_SCALAR
            ? vxr_yaml_fail(node,
                            "a mounting is a matrix, or the keys position and quaternion or rpy")
            : vxr_mounting_parse(node, mounting);
    vxr_yaml_destroy(&tree);
    return status;
}
