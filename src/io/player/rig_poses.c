#include "rig_poses.h"

vxr_status vxr_rig_poses_open(vxr_rig_poses *poses, const vxr_rig_plan *plan)
{
    if (!plan->poses)
        return VXR_OK;
    return vxr_yaml_blame(vxr_yaml_get(plan->tree, "poses"),
                          plan->has_live_poses ? vxr_line_pipe_open(&poses->pipe, plan->poses)
                                               : vxr_poses_read(&poses->all, plan->poses,
                                                                &VXR_SIZED(vxr_recording_options)));
}

void vxr_rig_poses_close(vxr_rig_poses *poses)
{
    vxr_poses_destroy(&poses->all);
    vxr_line_pipe_close(&poses->pipe);
}

vxr_status vxr_rig_poses_add_all(const vxr_rig_poses *poses, vxr_rig *rig)
{
    for (size_t i = 0; i < poses->all.count; i++)
        VXR_TRY(vxr_rig_add_pose(rig, poses->all.items[i].time, &poses->all.items[i].pose));
    return VXR_OK;
}

static vxr_status add_row(void *rig, const vxr_text *where, const vxr_row *row)
{
    double time, values[7];
    if (row->count != 8 || !vxr_chars_seconds(row->fields[0], 0, &time))
        return vxr_text_fail(where, "it is not \"time x y z qx qy qz qw\"");
    VXR_TRY(vxr_row_numbers(where, row, 1, 7, values));
    vxr_pose pose;
    if (vxr_pose_from_quaternion(&pose, values, values + 3))
        return vxr_text_fail(where, "%s", vxr_message());
    return vxr_rig_add_pose(rig, time, &pose);
}

vxr_line_pipe *vxr_rig_poses_pipe(vxr_rig_poses *poses, vxr_rig *rig)
{
    poses->pipe.take = add_row;
    poses->pipe.data = rig;
    return &poses->pipe;
}
