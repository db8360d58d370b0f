/* A program's own stage. It gets a copy of the frame, so that it cannot swap the rig's memory for
 * its own and have that pass unnoticed. */
#include <string.h>

#include "rig/stages/stage.h"

static bool has_same_memory(const vxr_rig_frame *a, const vxr_rig_frame *b)
{
    return a->camera == b->camera && a->colour_camera == b->colour_camera &&
           a->unfiltered.id == b->unfiltered.id && a->depth.id == b->depth.id &&
           a->points.id == b->points.id && a->point_count == b->point_count &&
           a->colour.id == b->colour.id && a->mask.id == b->mask.id &&
           a->point_times.id == b->point_times.id && a->point_colours.id == b->point_colours.id &&
           a->known_moving.id == b->known_moving.id &&
           a->known_moving_points.id == b->known_moving_points.id &&
           a->found_moving.id == b->found_moving.id &&
           a->found_moving_points.id == b->found_moving_points.id;
}

static bool has_same_pose(const vxr_rig_frame *a, const vxr_rig_frame *b)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            if (a->pose.matrix[row][column] != b->pose.matrix[row][column])
                return false;
    return a->is_posed == b->is_posed;
}

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    const vxr_rig_stage *own = stage->state;
    vxr_rig_frame *frame = call->frame, copy = *frame;
    if (own->place != VXR_STAGE_AFTER_MAP) { /* nothing has written these yet */
        copy.found_moving = (vxr_image){0};
        copy.found_moving_points = (vxr_buffer){0};
    }
    const vxr_rig_frame lent = copy;
    VXR_TRY(own->run(own->data, call->stream, &copy));
    if (!has_same_memory(&copy, &lent))
        return vxr_fail(VXR_ERROR_ARGUMENT, "a stage replaced a handle of the frame; it may only "
                                            "change what they hold, as vxr_image_copy does");
    if (own->place != VXR_STAGE_FINDS_POSE && !has_same_pose(&copy, frame))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "a stage changed the pose, but its place is not VXR_STAGE_FINDS_POSE");
    if (own->place == VXR_STAGE_AFTER_MAP && copy.is_left_out)
        return vxr_fail(VXR_ERROR_ARGUMENT, "a stage left out a frame that the map already has");
    if (copy.is_posed)
        VXR_TRY(vxr_blame("a stage's pose", vxr_pose_check(&copy.pose)));
    frame->pose = copy.pose;
    frame->is_posed = copy.is_posed;
    frame->is_left_out = copy.is_left_out;
    return VXR_OK;
}

vxr_status vxr_own_stage(vxr_stage *stage, const vxr_rig_stage *own)
{
    stage->run = run;
    if (!vxr_stage_make_state(stage, sizeof *own))
        return VXR_ERROR_MEMORY;
    memcpy(stage->state, own, sizeof *own);
    return VXR_OK;
}
