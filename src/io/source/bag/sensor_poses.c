#include "sensor_poses.h"

vxr_status vxr_sensor_poses_wait_for(vxr_sensor_poses *poses, const vxr_tf_link *link)
{
    VXR_TRY(vxr_reserve(&poses->timed_links, &poses->timed_capacity, poses->timed_count + 1,
                        sizeof(vxr_tf_link *), "tf chains"));
    poses->timed_links[poses->timed_count++] = link;
    return VXR_OK;
}

static vxr_tf_outcome follow(vxr_buffer_leg leg, vxr_tf_moment moment, vxr_pose *pose)
{
    return leg.buffer ? vxr_tf_carry(leg.buffer, leg.from, leg.to, moment, pose).outcome
                      : VXR_TF_FOUND;
}

static vxr_tf_outcome follow_file(vxr_trajectory *file, double time, vxr_pose *pose)
{
    vxr_pose body;
    const vxr_lookup lookup = vxr_trajectory_find(file, time, &body);
    if (lookup == VXR_LOOKUP_FOUND)
        *pose = vxr_pose_compose(&body, pose);
    return (vxr_tf_outcome)lookup;
}

vxr_tf_outcome vxr_sensor_poses_find(const vxr_sensor_poses *poses, vxr_tf_moment moment,
                                     uint64_t position, vxr_pose *pose)
{
    *pose = vxr_pose_identity();
    vxr_tf_outcome outcome = follow(poses->to_body, moment, pose);
    if (outcome == VXR_TF_FOUND)
        outcome = poses->file
                      ? follow_file(poses->file,
                                    poses->file_is_timed ? moment.time : (double)position, pose)
                      : follow(poses->topic, moment, pose);
    return outcome == VXR_TF_FOUND ? follow(poses->to_world, moment, pose) : outcome;
}

vxr_tf_outcome vxr_sensor_poses_find_cloud(const vxr_sensor_poses *poses, vxr_tf_moment moment,
                                           const vxr_pose *sensor_pose, vxr_pose *to_sensor)
{
    *to_sensor = vxr_pose_identity();
    const vxr_tf_outcome outcome = follow(poses->from_cloud, moment, to_sensor);
    if (poses->route.cloud_goes_by_world) {
        const vxr_pose from_world = vxr_pose_invert(sensor_pose);
        *to_sensor = vxr_pose_compose(&from_world, to_sensor);
    }
    return outcome;
}
