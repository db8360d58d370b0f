/* A depth camera's first stage: its image goes to the device. */
#include "rig/stages/stage.h"

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    VXR_TRY(vxr_stage_upload(call->stream, call->pushed->views[0], &stage->outputs[call->workspace],
                             &call->frame->unfiltered));
    call->frame->depth = call->frame->unfiltered;
    return VXR_OK;
}

vxr_status vxr_depth_stage(vxr_stage *stage, vxr_stage_setting *setting,
                           const vxr_rig_camera_options *options)
{
    if (options->matching || options->right_format)
        return vxr_fail(VXR_ERROR_ARGUMENT, "matching and right_format are for stereo pairs");
    VXR_TRY(vxr_intrinsics_check(options->intrinsics));
    setting->lens = *options->intrinsics;
    setting->format = options->format ? options->format : VXR_U16;
    if (setting->format != VXR_U16 && setting->format != VXR_F32)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the frames are %s, but depth is u16 or f32",
                        vxr_format_name(setting->format));
    const double usual_scale = setting->format == VXR_U16 ? 0.001 : 1;
    setting->depth_scale = options->depth_scale != 0 ? options->depth_scale : usual_scale;

    stage->run = run;
    if (!vxr_device_queues_work(setting->device))
        return VXR_OK;
    return vxr_stage_make_outputs(stage, setting, setting->format);
}
