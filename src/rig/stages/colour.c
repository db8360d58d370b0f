/* The colour image, if the frame has one, goes to the device. */
#include "rig/stages/stage.h"

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    if (!call->pushed->colour.id)
        return VXR_OK;
    return vxr_stage_upload(call->stream, call->pushed->colour, &stage->outputs[call->workspace],
                            &call->frame->colour);
}

vxr_status vxr_colour_stage(vxr_stage *stage, vxr_stage_setting *setting,
                            const vxr_rig_camera_options *options)
{
    (void)setting, (void)options;
    stage->run = run;
    return VXR_OK;
}
