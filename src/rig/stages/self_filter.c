/* Takes the robot's own readings out. Where the links' poses are known from the sensor, that comes
 * before the pose, so that a tracker does not follow the robot, nor a sweep's correction smear it.
 */
#include "rig/stages/stage.h"
#include "robot/filter.h"

typedef struct self_filter {
    vxr_stage_setting setting;
    bool is_after_pose;
    vxr_image mask; /* of a stereo pair; each frame is done with it before the next */
} self_filter;

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    self_filter *self = stage->state;
    const vxr_stage_setting *setting = &self->setting;
    const vxr_pushed *pushed = call->pushed;
    vxr_rig_frame *frame = call->frame;
    if (pushed->links_are_in_world != self->is_after_pose)
        return VXR_OK;
    const vxr_pose *pose = self->is_after_pose ? &frame->pose : NULL;
    if (frame->points.id)
        return vxr_self_filter_points(call->stream, setting->self_filter, pushed->links,
                                      frame->points, pose);
    if (!frame->depth.id)
        return VXR_OK;
    vxr_image *filtered = &stage->outputs[call->workspace];
    VXR_TRY(vxr_stage_ensure_image(filtered, setting->device, setting->lens.width,
                                   setting->lens.height, setting->format));
    if (setting->is_matched)
        VXR_TRY(vxr_stage_ensure_image(&self->mask, setting->device, setting->lens.width,
                                       setting->lens.height, VXR_U8));
    VXR_TRY(vxr_self_filter_depth(call->stream, setting->self_filter, pushed->links, frame->camera,
                                  frame->depth, pose, *filtered, self->mask));
    frame->depth = *filtered;
    return setting->is_matched ? vxr_drop_rim(call->stream, self->mask, *filtered) : VXR_OK;
}

static void release(vxr_stage *stage)
{
    vxr_image_release(&((self_filter *)stage->state)->mask);
}

vxr_status vxr_self_filter_stage(vxr_stage *stage, const vxr_stage_setting *setting,
                                 bool is_after_pose)
{
    *stage = (vxr_stage){.run = run, .release = release};
    self_filter *self = vxr_stage_make_state(stage, sizeof *self);
    if (!self)
        return VXR_ERROR_MEMORY;
    *self = (self_filter){*setting, is_after_pose};
    return VXR_OK;
}
