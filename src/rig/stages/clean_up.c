#include "rig/stages/stage.h"

typedef struct clean_up {
    vxr_depth_filter *filter;
} clean_up;

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    const clean_up *self = stage->state;
    const vxr_image source = call->frame->depth;
    call->frame->depth = stage->outputs[call->workspace];
    return vxr_depth_filter_apply(call->stream, self->filter, source, call->frame->depth);
}

static vxr_status reset(vxr_stage *stage, vxr_stream *stream)
{
    return vxr_depth_filter_reset(stream, ((clean_up *)stage->state)->filter);
}

static void release(vxr_stage *stage)
{
    vxr_depth_filter_destroy(&((clean_up *)stage->state)->filter);
}

vxr_status vxr_clean_up_stage(vxr_stage *stage, vxr_stage_setting *setting,
                              const vxr_depth_filter_options *options)
{
    *stage = (vxr_stage){.run = run, .reset = reset, .release = release};
    clean_up *self = vxr_stage_make_state(stage, sizeof *self);
    if (!self)
        return VXR_ERROR_MEMORY;
    vxr_depth_filter_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    chosen.depth_scale = setting->depth_scale;
    VXR_TRY(vxr_depth_filter_create(&self->filter, setting->device, setting->lens.width,
                                    setting->lens.height, setting->format, &chosen));
    VXR_TRY(vxr_intrinsics_decimate(&setting->lens, chosen.decimation, &setting->lens));
    setting->decimation *= VXR_MAX(chosen.decimation, 1);
    return vxr_stage_make_outputs(stage, setting, setting->format);
}
