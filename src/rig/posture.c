/* Where the robot's links are at a frame's time: as its observation says, or by the rig's joints.
 */
#include "rig/rig.h"
#include "robot/robot.h"

vxr_status vxr_rig_start_robot(vxr_rig *rig)
{
    const vxr_rig_options *options = &rig->options;
    if (!options->robot)
        return options->robot_link || options->joints
                   ? vxr_fail(VXR_ERROR_ARGUMENT, "robot_link and joints need a robot")
                   : VXR_OK;
    VXR_TRY(vxr_self_filter_create(&rig->self_filter, rig->device, options->robot));
    rig->joints = options->joints;
    if (rig->joints)
        return vxr_joint_log_check(rig->joints, options->robot, options->robot_link);
    if (vxr_robot_check_posable(options->robot))
        return VXR_OK; /* each frame must bring its link_poses */
    return vxr_joint_log_create(&rig->joints, options->robot,
                                VXR_OPTIONS(vxr_joint_log_options, .max_gap = options->max_gap,
                                            .history = options->pose_history,
                                            .link = options->robot_link));
}

void vxr_rig_finish_robot(vxr_rig *rig)
{
    vxr_self_filter_destroy(&rig->self_filter);
    if (!rig->options.joints)
        vxr_joint_log_destroy(&rig->joints);
}

vxr_status vxr_rig_add_joints(vxr_rig *rig, double time, const char *const *names,
                              const double *values, int count)
{
    VXR_REQUIRE_ALIVE(rig);
    if (!rig->options.robot)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: the rig has no robot", __func__);
    VXR_TRY(vxr_robot_check_posable(rig->options.robot));
    VXR_TRY(vxr_joint_log_add(rig->joints, time, names, values, count));
    vxr_rig_lock(rig);
    vxr_rig_wake(rig);
    vxr_rig_unlock(rig);
    return VXR_OK;
}

/* The slot's links become `links`, carried into another frame. */
static void carry_links(vxr_slot *slot, const vxr_pose *into, const vxr_pose *links)
{
    for (int i = 0; i < slot->camera->rig->options.robot->info.link_count; i++)
        slot->links[i] = vxr_pose_compose(into, &links[i]);
}

vxr_status vxr_slot_take_posture(vxr_slot *slot, const vxr_observation *observation)
{
    const vxr_rig_camera *camera = slot->camera;
    const vxr_robot *robot = camera->rig->options.robot;
    slot->pushed.links = NULL;
    slot->pushed.links_are_in_world = false;
    if (!robot)
        return observation->link_poses
                   ? vxr_fail(VXR_ERROR_ARGUMENT, "there are link_poses, but the rig has no robot")
                   : VXR_OK;
    if (!slot->links &&
        !(slot->links = vxr_alloc((size_t)robot->info.link_count, sizeof(vxr_pose), "a posture")))
        return VXR_ERROR_MEMORY;
    if (!observation->link_poses)
        return vxr_robot_check_posable(robot);
    VXR_TRY(vxr_robot_check_poses(robot, observation->link_poses));
    const vxr_pose from_view = vxr_pose_invert(&camera->pipeline.setting.to_view);
    carry_links(slot, &from_view, observation->link_poses);
    slot->pushed.links = slot->links;
    return VXR_OK;
}

vxr_lookup vxr_slot_find_posture(vxr_slot *slot, bool may_wait)
{
    vxr_rig_camera *camera = slot->camera;
    const vxr_rig *rig = camera->rig;
    if (!rig->options.robot || slot->pushed.links)
        return VXR_LOOKUP_FOUND;
    const char *lacking = NULL;
    vxr_lookup lookup = vxr_joint_log_find(rig->joints, slot->frame.time, slot->links, &lacking);
    if (lacking && !(may_wait && lookup == VXR_LOOKUP_NOT_YET))
        camera->lacking_joint = lacking;

    const bool rides_robot = rig->options.robot_link && !camera->is_static;
    vxr_pose into = rides_robot ? vxr_pose_invert(&camera->mounting) : vxr_pose_identity();
    if (lookup == VXR_LOOKUP_FOUND && rig->options.robot_link && camera->is_static)
        lookup = vxr_trajectory_find(rig->poses, slot->frame.time, &into);
    if (lookup != VXR_LOOKUP_FOUND)
        return lookup;
    carry_links(slot, &into, slot->links);
    slot->pushed.links = slot->links;
    slot->pushed.links_are_in_world = !rides_robot;
    return VXR_LOOKUP_FOUND;
}

vxr_status vxr_slot_clear_robot(vxr_slot *slot)
{
    const vxr_rig *rig = slot->camera->rig;
    if (!slot->pushed.links_are_in_world)
        carry_links(slot, &slot->frame.pose, slot->links);
    slot->pushed.links_are_in_world = true;
    return vxr_self_filter_clear(rig->stream, rig->self_filter, slot->links, rig->map);
}
