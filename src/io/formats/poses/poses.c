#include "poses.h"

/* A spreadsheet that keeps six digits turns every time into the same 1.30503E+09. */
static vxr_status check_times(const vxr_poses *poses, const char *path)
{
    size_t repeats = 0;
    for (size_t i = 1; i < poses->count; i++)
        repeats += poses->items[i].time == poses->items[i - 1].time;
    if (3 * repeats <= 2 * poses->count)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_FORMAT,
                    "%s: %zu of its %zu poses have the time of the one before; the times have "
                    "lost digits, so save them again in full",
                    path, repeats, poses->count);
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
    return check_times(poses, path);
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
