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

/* A picture that cannot be read costs the frame only its colour. */
static vxr_status decode_colour(const vxr_reading_plan *plan, const vxr_intrinsics *camera,
                                vxr_pending *pending)
{
    VXR_TRY(vxr_colour_prepare(pending, camera));
    const vxr_status status = vxr_message_picture(&plan->picture, &pending->colour);
    if (status == VXR_OK)
        pending->observation.colour = pending->colour;
    if (!vxr_is_damage(status))
        return status;
    snprintf(pending->colour_trouble, sizeof pending->colour_trouble, "in its colour, %s",
             vxr_message());
    return VXR_OK;
}

vxr_status vxr_decode_planned(const vxr_sensor *sensor, vxr_pending *pending)
{
    const vxr_reading_plan *plan = pending->details;
    vxr_observation *observation = &pending->observation;
    if (sensor->kind == VXR_SENSOR_POINTS)
        return decode_points(plan, pending);
    if (sensor->kind == VXR_SENSOR_STEREO) {
        VXR_TRY(vxr_message_picture(&plan->message, &observation->left));
        return vxr_blame("its right view",
                         vxr_message_picture(&plan->picture, &observation->right));
    }
    VXR_TRY(decode_depth(plan, &observation->depth));
    return plan->picture.kind ? decode_colour(plan, sensor->colour_intrinsics, pending) : VXR_OK;
}

vxr_status vxr_decode_readings(const vxr_source *source, vxr_pending *pending)
{
    return vxr_blame(pending->frame.name,
                     vxr_decode_planned(&source->sensors[pending->frame.sensor], pending));
}
