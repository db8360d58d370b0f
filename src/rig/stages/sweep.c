/* Takes the lidar's own motion out of a scan whose points have times. */
#include "rig/stages/stage.h"

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    (void)stage;
    const vxr_rig_frame *frame = call->frame;
    if (!call->pushed->sweep || !call->pushed->sweep->has_motion)
        return VXR_OK;
    return vxr_sweep_correct(call->stream, call->pushed->sweep, frame->points, frame->point_times,
                             frame->points);
}

vxr_status vxr_sweep_stage(vxr_stage *stage, vxr_stage_setting *setting,
                           const vxr_rig_camera_options *options)
{
    (void)setting, (void)options;
    stage->run = run;
    return VXR_OK;
}
