#include "rig/stages/stage.h"

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    const vxr_image source = call->frame->depth;
    call->frame->depth = stage->outputs[call->workspace];
    return vxr_median(call->stream, source, call->frame->depth, stage->state);
}

vxr_status vxr_median_stage(vxr_stage *stage, const vxr_stage_setting *setting,
                            const vxr_median_options *options)
{
    stage->run = run;
    vxr_median_options *median = vxr_stage_make_state(stage, sizeof *median);
    if (!median)
        return VXR_ERROR_MEMORY;
    VXR_TRY(VXR_READ_OPTIONS(median, options));
    median->depth = true;
    VXR_TRY(vxr_median_check(setting->format, median));
    return vxr_stage_make_outputs(stage, setting, setting->format);
}
