/* A frame's pose: its own, or the rig's at its time. A scan with times needs those of its whole
 * sweep. */
#include <math.h>

#include "rig/rig.h"

/* In seconds: enough for the longest sweep, and the one before it. */
static const double own_history = 4;

static void set_pose(vxr_slot *slot, const vxr_pose *body)
{
    slot->frame.pose = vxr_pose_compose(body, &slot->camera->mounting);
    slot->frame.is_posed = true;
}

/* For a frame that has its pose, and whose colour was taken with the body at `body`. */
static void place_colour(vxr_slot *slot, const vxr_pose *body)
{
    const vxr_rig_camera *camera = slot->camera;
    const vxr_pose from_world = vxr_pose_invert(&slot->frame.pose);
    const vxr_pose sensor = vxr_pose_compose(body, &camera->mounting);
    const vxr_pose moved = vxr_pose_compose(&from_world, &sensor);
    slot->frame.colour_mounting = vxr_pose_compose(&moved, &camera->colour_mounting);
}

static vxr_lookup follow_sweep(vxr_slot *slot, vxr_trajectory *body, bool may_wait)
{
    const vxr_lookup lookup = vxr_sweep_follow(
        &slot->sweep, body, slot->frame.time, &slot->camera->mounting, may_wait, &slot->frame.pose);
    slot->frame.is_posed = lookup == VXR_LOOKUP_FOUND;
    return lookup;
}

static vxr_status keep_own_poses(vxr_rig_camera *camera, const vxr_observation *seen)
{
    if (!camera->own_poses)
        VXR_TRY(vxr_trajectory_create(
            &camera->own_poses,
            VXR_OPTIONS(vxr_trajectory_options, .max_gap = camera->rig->options.max_gap)));
    vxr_trajectory *poses = camera->own_poses;
    /* A scan's own account of the motion is the newest, and must not mix with an older one. */
    vxr_trajectory_drop_after(poses, seen->motion_count ? -INFINITY : seen->time);
    vxr_trajectory_drop_before(poses, seen->time - own_history);
    for (size_t i = 0; i < seen->motion_count; i++)
        VXR_TRY(vxr_blame("the motion",
                          vxr_trajectory_add(poses, seen->motion[i].time, &seen->motion[i].pose)));
    return vxr_trajectory_add(poses, seen->time, seen->pose);
}

vxr_status vxr_slot_take_pose(vxr_slot *slot, const vxr_observation *observation)
{
    slot->frame.colour_mounting = slot->camera->colour_mounting;
    if (!observation->pose)
        return VXR_OK;
    if (slot->pushed.sweep) {
        VXR_TRY(vxr_blame(slot->camera->name, keep_own_poses(slot->camera, observation)));
        follow_sweep(slot, slot->camera->own_poses, false);
    } else {
        set_pose(slot, observation->pose);
    }
    if (observation->colour_pose || slot->pushed.sweep)
        place_colour(slot, observation->colour_pose ? observation->colour_pose : observation->pose);
    return VXR_OK;
}

vxr_lookup vxr_slot_find_pose(vxr_slot *slot, bool may_wait)
{
    if (slot->frame.is_posed)
        return VXR_LOOKUP_FOUND;
    const vxr_rig *rig = slot->camera->rig;
    const double time = slot->frame.time;
    vxr_pose body;
    const vxr_lookup lookup =
        vxr_clocks_judge(&rig->pose_clock, &slot->camera->clock, time, rig->options.pose_wait,
                         vxr_trajectory_find(rig->poses, time, &body));
    if (lookup != VXR_LOOKUP_FOUND)
        return lookup;
    const bool has_own_time =
        slot->pushed.colour.id && (slot->pushed.colour_delay != 0 || slot->pushed.sweep);
    vxr_pose at_colour = body;
    if (has_own_time &&
        vxr_trajectory_find(rig->poses, time + slot->pushed.colour_delay, &at_colour) ==
            VXR_LOOKUP_NOT_YET &&
        may_wait)
        return VXR_LOOKUP_NOT_YET;

    if (!slot->pushed.sweep)
        set_pose(slot, &body);
    else if (follow_sweep(slot, rig->poses, may_wait) != VXR_LOOKUP_FOUND)
        return VXR_LOOKUP_NOT_YET;
    if (has_own_time)
        place_colour(slot, &at_colour);
    return VXR_LOOKUP_FOUND;
}
