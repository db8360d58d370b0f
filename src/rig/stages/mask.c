/* Masks take readings out of the depth: the one that was pushed, and the one that a program's own
 * stages fill. Both act after the filters, so that none fills their holes again. */
#include "sensor/mask.h"
#include "rig/stages/stage.h"

typedef struct pushed_mask {
    vxr_image uploaded;
    vxr_stage_setting setting;
} pushed_mask;

static vxr_status run_pushed(vxr_stage *stage, const vxr_stage_call *call)
{
    if (!call->pushed->mask.id)
        return VXR_OK;
    pushed_mask *self = stage->state;
    const vxr_stage_setting *setting = &self->setting;
    vxr_image mask, *masked = &stage->outputs[call->workspace];
    VXR_TRY(vxr_stage_upload(call->stream, call->pushed->mask, &self->uploaded, &mask));
    VXR_TRY(vxr_stage_ensure_image(masked, setting->device, setting->lens.width,
                                   setting->lens.height, setting->format));
    VXR_TRY(vxr_mask_depth(call->stream, call->frame->depth, mask, setting->decimation, *masked));
    call->frame->depth = *masked;
    return VXR_OK;
}

static void release_pushed(vxr_stage *stage)
{
    vxr_image_release(&((pushed_mask *)stage->state)->uploaded);
}

vxr_status vxr_pushed_mask_stage(vxr_stage *stage, vxr_stage_setting *setting,
                                 const vxr_rig_camera_options *options)
{
    (void)options;
    *stage = (vxr_stage){.run = run_pushed, .release = release_pushed};
    pushed_mask *self = vxr_stage_make_state(stage, sizeof *self);
    if (!self)
        return VXR_ERROR_MEMORY;
    self->setting = *setting;
    return VXR_OK;
}

static vxr_status run_blank(vxr_stage *stage, const vxr_stage_call *call)
{
    call->frame->mask = stage->outputs[call->workspace];
    return vxr_image_fill(call->stream, call->frame->mask, 0);
}

vxr_status vxr_blank_mask_stage(vxr_stage *stage, vxr_stage_setting *setting,
                                const vxr_rig_camera_options *options)
{
    (void)options;
    stage->run = run_blank;
    return vxr_stage_make_outputs(stage, setting, VXR_U8);
}

static vxr_status run_apply(vxr_stage *stage, const vxr_stage_call *call)
{
    const vxr_image source = call->frame->depth;
    call->frame->depth = stage->outputs[call->workspace];
    return vxr_mask_depth(call->stream, source, call->frame->mask, 1, call->frame->depth);
}

vxr_status vxr_apply_mask_stage(vxr_stage *stage, vxr_stage_setting *setting,
                                const vxr_rig_camera_options *options)
{
    (void)options;
    stage->run = run_apply;
    return vxr_stage_make_outputs(stage, setting, setting->format);
}
