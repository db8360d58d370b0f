#include "sensor_check.h"

vxr_status vxr_sensor_check_create(vxr_frame_check **check, const vxr_source *source,
                                   const vxr_sensor *sensor, double max_range)
{
    if (sensor->kind == VXR_SENSOR_STEREO || source->options.readings_only)
        return VXR_OK;
    const vxr_recording_options *given = &source->options;
    const vxr_rig_place *place = &source->in_rig;
    vxr_frame_check_options options = {
        .struct_size = sizeof options,
        .name = sensor->name,
        .intrinsics = sensor->kind == VXR_SENSOR_DEPTH ? &sensor->intrinsics : NULL,
        .depth_scale = sensor->depth_scale,
        .max_range = max_range,
        .listener = given->listener,
        .namer = given->namer,
        .is_static = given->is_static && !place->follows_body && !place->is_tracked,
        .mounting = place->mounting,
    };
    /* Otherwise the source's own options are not the last word on its poses. */
    if ((!place->mounting || given->mounting) && !place->follows_body &&
        source->calls->find_intrinsics) {
        options.has_pose_options = true;
        options.can_invert_poses = source->poses_can_be_inverted;
        options.invert_poses = given->invert_poses;
        options.poses_are_text = source->poses_are_text;
        options.axes = given->mounting ? place->file_axes : given->axes;
        options.mounting = given->mounting ? &place->file_mounting : NULL;
    }
    return vxr_frame_check_create(check, &options);
}

void vxr_sensor_check_see(vxr_frame_check *check, const vxr_source *source,
                          const vxr_observation *frame)
{
    if (!vxr_frame_check_wants_frame(check))
        return;
    const vxr_rig_place *place = &source->in_rig;
    vxr_pose pose = *frame->pose;
    const bool has_pose =
        !place->follows_body ||
        (place->body && vxr_trajectory_find(place->body, frame->time, &pose) == VXR_LOOKUP_FOUND);
    if (place->mounting)
        pose = vxr_pose_compose(&pose, place->mounting);
    vxr_observation placed = *frame;
    placed.struct_size = sizeof placed;
    placed.pose = has_pose && !place->is_tracked ? &pose : NULL;
    vxr_frame_check_see(check, &placed);
}
