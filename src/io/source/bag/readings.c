#include "readings.h"

#include "depth_units.h"

static vxr_status decode_depth(const vxr_reading_plan *plan, vxr_pixels *depth)
{
    VXR_TRY(vxr_message_depth(&plan->message, depth));
    if (plan->unit_ratio != 1 && depth->format == VXR_U16)
        vxr_depth_rescale(depth, plan->unit_ratio);
    return VXR_OK;
}

static vxr_status decode_points(const vxr_reading_plan *plan, vxr_pending *pending)
{
    vxr_point_arrays *cloud = &pending->cloud;
    VXR_TRY(vxr_message_points(&plan->message, plan->is_carried ? &plan->to_sensor : NULL, cloud));
    cloud->has_times &= !plan->drops_times;
    vxr_point_arrays_lend(cloud, &pending->observation);
    if (cloud->has_times && plan->motion_count) {
        pending->observation.motion = plan->motion;
        pending->observation.motion_count = plan->motion_count;
    }
    return VXR_OK;
}

vxr_status vxr_decode_readings(const vxr_source *source, vxr_pending *pending)
{
    (void)source;
    const vxr_reading_plan *plan = pending->details;
    return vxr_blame(pending->frame.name, vxr_kind_has_points(plan->message.kind)
                                              ? decode_points(plan, pending)
                                              : decode_depth(plan, &pending->observation.depth));
}
