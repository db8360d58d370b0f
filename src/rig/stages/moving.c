/* A frame's two masks of moving readings: the program's own, which it pushes or its stages set, and
 * the one that the map writes for the stages after it. */
#include "rig/stages/stage.h"

/* An image for a camera, and a buffer for a lidar. */
typedef struct mask {
    vxr_image image;
    vxr_buffer of_points;
} mask;

typedef struct masks {
    vxr_stage_setting setting;
    bool stages_may_mark, stages_look;
    mask known[VXR_MAX_WORKSPACES], found[VXR_MAX_WORKSPACES];
} masks;

/* Gives the mask the size of the frame's readings, and lends it. */
static vxr_status lend(const masks *self, const vxr_rig_frame *frame, mask *own, vxr_image *image,
                       vxr_buffer *of_points)
{
    const vxr_stage_setting *setting = &self->setting;
    if (frame->camera)
        VXR_TRY(vxr_stage_ensure_image(&own->image, setting->device, setting->lens.width,
                                       setting->lens.height, VXR_U8));
    else
        VXR_TRY(
            vxr_buffer_ensure(&own->of_points, setting->device, uint8_t, frame->point_count, NULL));
    *image = own->image;
    *of_points = own->of_points;
    return VXR_OK;
}

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    masks *self = stage->state;
    const vxr_pushed *pushed = call->pushed;
    vxr_rig_frame *frame = call->frame;
    if (!frame->camera && !frame->point_count)
        return VXR_OK;
    if (self->stages_look)
        VXR_TRY(lend(self, frame, &self->found[call->workspace], &frame->found_moving,
                     &frame->found_moving_points));
    if (!pushed->known_moving.id && !pushed->known_moving_points.id && !self->stages_may_mark)
        return VXR_OK;
    VXR_TRY(lend(self, frame, &self->known[call->workspace], &frame->known_moving,
                 &frame->known_moving_points));
    if (pushed->known_moving.id)
        return vxr_image_copy(call->stream, pushed->known_moving, frame->known_moving);
    if (pushed->known_moving_points.id)
        return vxr_buffer_copy(call->stream, pushed->known_moving_points,
                               frame->known_moving_points);
    return frame->camera ? vxr_image_fill(call->stream, frame->known_moving, 0)
                         : vxr_buffer_fill(call->stream, frame->known_moving_points, 0);
}

static void release(vxr_stage *stage)
{
    masks *self = stage->state;
    for (int i = 0; i < VXR_MAX_WORKSPACES; i++) {
        vxr_image_release(&self->known[i].image);
        vxr_image_release(&self->found[i].image);
        vxr_buffer_release(&self->known[i].of_points);
        vxr_buffer_release(&self->found[i].of_points);
    }
}

vxr_status vxr_moving_masks_stage(vxr_stage *stage, vxr_stage_setting *setting,
                                  const vxr_rig_camera_options *options)
{
    *stage = (vxr_stage){.run = run, .release = release};
    masks *self = vxr_stage_make_state(stage, sizeof *self);
    if (!self)
        return VXR_ERROR_MEMORY;
    self->setting = *setting;
    self->stages_may_mark = vxr_stages_before_map(options) > 0;
    self->stages_look = vxr_stages_before_map(options) < options->stage_count;
    return VXR_OK;
}
