/* A stereo pair's first stage: its views are rectified and matched, and give depth in metres. */
#include "rig/stages/stage.h"
#include "stereo/plan.h"

/* The views are done with before the next frame's come, so all workspaces share them;
 * but for the left one, where it is the frame's colour. */
typedef struct stereo {
    vxr_rectifier *rectifier;
    vxr_stereo_options matching;
    vxr_image uploaded[2], lefts[VXR_MAX_WORKSPACES], right;
    bool gives_colour;
} stereo;

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    stereo *self = stage->state;
    vxr_stream *stream = call->stream;
    vxr_image views[2];
    for (int i = 0; i < 2; i++)
        VXR_TRY(vxr_stage_upload(stream, call->pushed->views[i], &self->uploaded[i], &views[i]));

    const vxr_image rectified[2] = {self->lefts[self->gives_colour ? call->workspace : 0],
                                    self->right};
    if (self->gives_colour)
        call->frame->colour = rectified[0];
    const vxr_image matched = stage->outputs[call->workspace], no_confidence = {0};
    call->frame->depth = call->frame->unfiltered = matched;
    VXR_TRY(vxr_rectify(stream, self->rectifier, views[0], views[1], rectified[0], rectified[1]));
    VXR_TRY(vxr_stereo_match_for_map(stream, rectified[0], rectified[1], matched, &self->matching));
    VXR_TRY(vxr_rectify_mask(stream, self->rectifier, matched, no_confidence));
    return vxr_disparity_to_depth(stream, vxr_rectifier_geometry(self->rectifier), matched, matched,
                                  NULL);
}

static void release(vxr_stage *stage)
{
    stereo *self = stage->state;
    for (int i = 0; i < 2; i++)
        vxr_image_release(&self->uploaded[i]);
    for (int i = 0; i < VXR_MAX_WORKSPACES; i++)
        vxr_image_release(&self->lefts[i]);
    vxr_image_release(&self->right);
    vxr_rectifier_destroy(&self->rectifier);
}

vxr_status vxr_stereo_stage(vxr_stage *stage, vxr_stage_setting *setting,
                            const vxr_rig_camera_options *options)
{
    if (options->depth_scale != 0)
        return vxr_fail(VXR_ERROR_ARGUMENT, "depth_scale is for depth cameras; a stereo pair's "
                                            "scale is its baseline");
    *stage = (vxr_stage){.run = run, .release = release};
    stereo *self = vxr_stage_make_state(stage, sizeof *self);
    if (!self)
        return VXR_ERROR_MEMORY;
    VXR_TRY(VXR_READ_OPTIONS(&self->matching, options->matching));
    VXR_TRY(vxr_rectifier_create(&self->rectifier, setting->device, options->stereo));

    const vxr_stereo_geometry *geometry = vxr_rectifier_geometry(self->rectifier);
    setting->lens = geometry->camera;
    setting->to_view = geometry->to_left;
    setting->format = VXR_F32;
    setting->depth_scale = 1;
    setting->is_matched = true;
    const vxr_format left = options->format;
    self->gives_colour = setting->wants_colour && !options->colour_intrinsics &&
                         (left == VXR_U8 || left == VXR_U8C3 || left == VXR_U8C4);
    const int width = setting->lens.width, height = setting->lens.height;
    for (int i = 0; i < (self->gives_colour ? setting->workspace_count : 1); i++)
        VXR_TRY(vxr_stage_ensure_image(&self->lefts[i], setting->device, width, height, left));
    VXR_TRY(vxr_stage_ensure_image(&self->right, setting->device, width, height,
                                   options->right_format));
    return vxr_stage_make_outputs(stage, setting, VXR_F32);
}
