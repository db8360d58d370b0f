/* Finds a frame's pose with the rig's tracker. A pose that the frame has is its odometry. */
#include "rig/stages/stage.h"
#include "track/tracker.h"

typedef struct tracking {
    const vxr_rig_options *rig;
    vxr_tracker *tracker;
    int sensor;
    vxr_pose mounting;
    double min_range;
} tracking;

/* `placed` is the sensor before the tracker's correction. */
static vxr_pose colour_mounting(const tracking *self, const vxr_pose *placed,
                                const vxr_pose *mounting, double delay)
{
    const vxr_pose step = vxr_twist_pose(vxr_twist_scaled(self->tracker->velocity, delay));
    const vxr_pose unplace = vxr_pose_invert(placed), later = vxr_pose_compose(&step, placed);
    const vxr_pose moved = vxr_pose_compose(&unplace, &later);
    return vxr_pose_compose(&moved, mounting);
}

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    const tracking *self = stage->state;
    const vxr_pushed *pushed = call->pushed;
    vxr_rig_frame *frame = call->frame;
    const vxr_pose placed = frame->is_posed ? frame->pose : self->mounting;
    const vxr_pose unmount = vxr_pose_invert(&self->mounting);
    const vxr_pose odometry = vxr_pose_compose(&placed, &unmount);
    const vxr_pose guessed_colour =
        colour_mounting(self, &placed, &frame->colour_mounting, pushed->colour_delay);
    vxr_track_frame seen = {sizeof seen,
                            .time = frame->time,
                            .sensor = self->sensor,
                            .mounting = &self->mounting,
                            .odometry = frame->is_posed ? &odometry : NULL,
                            .min_range = self->min_range,
                            .camera = frame->camera,
                            .depth = frame->depth,
                            .colour_camera = frame->colour_camera,
                            .colour_mounting = &guessed_colour,
                            .colour = frame->colour_camera ? frame->colour : (vxr_image){0},
                            .points = frame->points};
    if (pushed->sweep && pushed->sweep->has_motion) {
        seen.time += vxr_sweep_middle(pushed->sweep); /* the odometry has corrected it */
    } else if (pushed->sweep) {
        seen.point_times = frame->point_times;
        seen.first_time = pushed->sweep->first;
        seen.last_time = pushed->sweep->last;
    }

    vxr_tracked result = VXR_SIZED(vxr_tracked);
    VXR_TRY(vxr_track(call->stream, self->tracker, &seen, &result));
    if (self->rig->on_tracked)
        self->rig->on_tracked(self->rig->tracked_data, &result);
    frame->pose = vxr_pose_compose(&result.pose, &self->mounting);
    frame->colour_mounting =
        colour_mounting(self, &placed, &frame->colour_mounting, pushed->colour_delay);
    frame->is_posed = result.state == VXR_TRACKED;
    frame->is_left_out = result.state == VXR_TRACK_STARTING;
    return VXR_OK;
}

vxr_status vxr_track_stage(vxr_stage *stage, vxr_stage_setting *setting,
                           const vxr_rig_camera_options *options)
{
    stage->run = run;
    tracking *self = vxr_stage_make_state(stage, sizeof *self);
    if (!self)
        return VXR_ERROR_MEMORY;
    vxr_ray_options rays;
    VXR_TRY(VXR_READ_OPTIONS(&rays, options->rays));
    *self =
        (tracking){setting->rig, setting->tracker, setting->sensor,
                   options->mounting ? *options->mounting : vxr_pose_identity(), rays.min_range};
    if (options->stereo)
        self->mounting = vxr_pose_compose(&self->mounting, &setting->to_view);
    return VXR_OK;
}
