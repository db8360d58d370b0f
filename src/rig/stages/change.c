/* Gives the tap a mask of where the depth has changed. */
#include <math.h>

#include "rig/stages/stage.h"

typedef struct change {
    vxr_difference *difference;
    double threshold; /* in units of depth */
} change;

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    const change *self = stage->state;
    vxr_rig_frame *frame = call->frame;
    frame->change = stage->outputs[call->workspace];
    return vxr_difference_mask(call->stream, self->difference, frame->depth, frame->change,
                               VXR_OPTIONS(vxr_mask_options, .threshold = self->threshold));
}

static void release(vxr_stage *stage)
{
    vxr_difference_destroy(&((change *)stage->state)->difference);
}

vxr_status vxr_change_stage(vxr_stage *stage, vxr_stage_setting *setting,
                            const vxr_rig_camera_options *options)
{
    if (!options->tap)
        return vxr_fail(VXR_ERROR_ARGUMENT, "a change mask is asked for, but no tap to take it");
    const double metres = options->change_threshold != 0 ? options->change_threshold : 0.05;
    if (!(metres > 0) || !isfinite(metres))
        return vxr_fail(VXR_ERROR_ARGUMENT, "change_threshold is %g; give metres above 0", metres);

    *stage = (vxr_stage){.run = run, .release = release};
    change *self = vxr_stage_make_state(stage, sizeof *self);
    if (!self)
        return VXR_ERROR_MEMORY;
    self->threshold = metres / setting->depth_scale;
    vxr_difference_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options->change));
    chosen.depth = true;
    VXR_TRY(vxr_stage_make_outputs(stage, setting, VXR_U8));
    return vxr_difference_create(&self->difference, setting->device, setting->lens.width,
                                 setting->lens.height, setting->format, &chosen);
}
