#include "poses.h"

#include <math.h>
#include <string.h>

vxr_status vxr_poses_add(vxr_poses *poses, const vxr_timed_pose *pose, int line)
{
    VXR_TRY(vxr_reserve(&poses->items, &poses->capacity, poses->count + 1, sizeof *pose, "poses"));
    if (!poses->step_back_line && poses->count && pose->time < poses->items[poses->count - 1].time)
        poses->step_back_line = line;
    poses->items[poses->count++] = *pose;
    return VXR_OK;
}

vxr_status vxr_check_same_frame(vxr_simple_name *first, vxr_chars name)
{
    vxr_simple_name now;
    snprintf(now.text, sizeof now.text, "%.*s", VXR_CHARS(name));
    if (!*first->text)
        *first = now;
    if (strcmp(first->text, now.text) == 0)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_FORMAT,
                    "this pose names the frame \"%s\" where the first names \"%s\"; keep only the "
                    "poses of one frame, or map the bag itself",
                    now.text, first->text);
}

void vxr_rpy_to_quaternion(const double rpy[3], double quaternion[4])
{
    const double cr = cos(rpy[0] / 2), cp = cos(rpy[1] / 2), cy = cos(rpy[2] / 2);
    const double sr = sin(rpy[0] / 2), sp = sin(rpy[1] / 2), sy = sin(rpy[2] / 2);
    quaternion[0] = sr * cp * cy - cr * sp * sy;
    quaternion[1] = cr * sp * cy + sr * cp * sy;
    quaternion[2] = cr * cp * sy - sr * sp * cy;
    quaternion[3] = cr * cp * cy + sr * sp * sy;
}

void vxr_poses_destroy(vxr_poses *poses)
{
    vxr_free(poses->items);
    vxr_free(poses->ids);
    *poses = (vxr_poses){0};
}

vxr_status vxr_poses_read(vxr_poses *poses, const char *path, const vxr_recording_options *options)
{
    vxr_text text;
    VXR_TRY(vxr_text_read(&text, path));
    const vxr_status status = vxr_poses_parse(poses, &text);
    vxr_text_destroy(&text);
    VXR_TRY(status);
    for (size_t i = 0; options->invert_poses && i < poses->count; i++)
        poses->items[i].pose = vxr_pose_invert(&poses->items[i].pose);
    if (*poses->warning)
        vxr_warn(options->listener, "%s", poses->warning);
    return vxr_poses_check_times(poses, path, options->max_gap, options->listener);
}

vxr_status vxr_poses_trajectory(const vxr_poses *poses, double max_gap, vxr_trajectory **trajectory)
{
    VXR_TRY(
        vxr_trajectory_create(trajectory, VXR_OPTIONS(vxr_trajectory_options, .max_gap = max_gap)));
    for (size_t i = 0; i < poses->count; i++)
        VXR_TRY(vxr_trajectory_add(*trajectory, poses->items[i].time, &poses->items[i].pose));
    return VXR_OK;
}

vxr_status vxr_pose_file_read(const char *path, vxr_trajectory **trajectory, bool *timed,
                              const vxr_recording_options *options)
{
    VXR_REQUIRE(path);
    VXR_REQUIRE_EMPTY(trajectory);
    vxr_recording_options local;
    VXR_TRY(VXR_READ_OPTIONS(&local, options));
    if (!vxr_axes_name(local.axes))
        return vxr_fail(VXR_ERROR_ARGUMENT, "axes is %d, which is no vxr_axes", (int)local.axes);

    vxr_poses poses = {0};
    vxr_status status = vxr_poses_read(&poses, path, &local);
    for (size_t i = 0; i < poses.count; i++)
        poses.items[i].pose = vxr_pose_to_optical(&poses.items[i].pose, local.axes);
    if (status == VXR_OK)
        status = vxr_poses_trajectory(&poses, local.max_gap, trajectory);
    if (status != VXR_OK)
        vxr_trajectory_destroy(trajectory);
    else if (timed)
        *timed = poses.timed;
    vxr_poses_destroy(&poses);
    return status;
}
