/* The colour image, if the frame has one, goes to the device and gets its camera. */
#include "rig/stages/stage.h"

typedef struct colour {
    vxr_camera *camera; /* NULL if nothing has a use for colour */
} colour;

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    const colour *self = stage->state;
    vxr_rig_frame *frame = call->frame;
    if (call->pushed->colour.id)
        VXR_TRY(vxr_stage_upload(call->stream, call->pushed->colour,
                                 &stage->outputs[call->workspace], &frame->colour));
    if (!frame->colour.id || !self->camera)
        return VXR_OK;
    vxr_image_info shape = VXR_SIZED(vxr_image_info);
    VXR_TRY(vxr_image_describe(frame->colour, &shape));
    const vxr_intrinsics *lens = vxr_camera_intrinsics(self->camera);
    if (shape.width == lens->width && shape.height == lens->height)
        frame->colour_camera = self->camera;
    return VXR_OK;
}

static void release(vxr_stage *stage)
{
    vxr_camera_destroy(&((colour *)stage->state)->camera);
}

vxr_status vxr_colour_stage(vxr_stage *stage, vxr_stage_setting *setting,
                            const vxr_rig_camera_options *options)
{
    *stage = (vxr_stage){.run = run, .release = release};
    colour *self = vxr_stage_make_state(stage, sizeof *self);
    if (!self)
        return VXR_ERROR_MEMORY;
    if (options->colour_intrinsics) {
        VXR_TRY(vxr_blame("colour_intrinsics", vxr_intrinsics_check(options->colour_intrinsics)));
        setting->colour_lens = *options->colour_intrinsics;
    }
    if (!setting->wants_colour || setting->colour_lens.width == 0)
        return VXR_OK;
    return vxr_camera_create(&self->camera, setting->device, &setting->colour_lens, NULL);
}
