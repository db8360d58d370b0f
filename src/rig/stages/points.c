/* A lidar's first stage: its scan goes to the device. */
#include "rig/stages/stage.h"

typedef struct scan {
    vxr_buffer points, times, colours;
} scan;

static vxr_status upload(vxr_stream *stream, vxr_buffer pinned, vxr_buffer *copy,
                         vxr_buffer *reachable)
{
    vxr_device *device = vxr_stream_device(stream);
    *reachable = pinned;
    if (!pinned.id || !vxr_device_queues_work(device))
        return VXR_OK;
    vxr_buffer_info shape = VXR_SIZED(vxr_buffer_info);
    VXR_TRY(vxr_buffer_describe(pinned, &shape));
    VXR_TRY(vxr_buffer_ensure_at(VXR_HERE, "a rig's scan", copy, device, shape.element_size,
                                 shape.count, NULL));
    *reachable = *copy;
    return vxr_buffer_copy(stream, pinned, *copy);
}

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    scan *copy = (scan *)stage->state + call->workspace;
    const vxr_pushed *pushed = call->pushed;
    vxr_rig_frame *frame = call->frame;
    VXR_TRY(upload(call->stream, pushed->points, &copy->points, &frame->points));
    VXR_TRY(upload(call->stream, pushed->point_times, &copy->times, &frame->point_times));
    return upload(call->stream, pushed->point_colours, &copy->colours, &frame->point_colours);
}

static void release(vxr_stage *stage)
{
    scan *copies = stage->state;
    for (int i = 0; i < VXR_MAX_WORKSPACES; i++) {
        vxr_buffer_release(&copies[i].points);
        vxr_buffer_release(&copies[i].times);
        vxr_buffer_release(&copies[i].colours);
    }
}

vxr_status vxr_points_stage(vxr_stage *stage, vxr_stage_setting *setting,
                            const vxr_rig_camera_options *options)
{
    (void)setting;
    if (options->format || options->right_format || options->depth_scale != 0 ||
        options->matching || options->filter_count || options->change)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "a lidar takes no formats, depth_scale, matching, filters or change mask");
    *stage = (vxr_stage){.run = run, .release = release};
    return vxr_stage_make_state(stage, sizeof(scan[VXR_MAX_WORKSPACES])) ? VXR_OK
                                                                         : VXR_ERROR_MEMORY;
}
