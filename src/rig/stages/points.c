/* A lidar's first stage: its scan goes to the device. */
#include "rig/stages/stage.h"

typedef struct scans {
    vxr_buffer uploaded[VXR_MAX_WORKSPACES];
} scans;

static vxr_status run(vxr_stage *stage, const vxr_stage_call *call)
{
    vxr_device *device = vxr_stream_device(call->stream);
    vxr_rig_frame *frame = call->frame;
    frame->points = call->pushed->points;
    if (!vxr_device_queues_work(device))
        return VXR_OK;
    vxr_buffer *copy = &((scans *)stage->state)->uploaded[call->workspace];
    VXR_TRY(vxr_buffer_ensure(copy, device, float[3], frame->point_count,
                              VXR_OPTIONS(vxr_memory_options, .name = "a rig's scan")));
    frame->points = *copy;
    return vxr_buffer_copy(call->stream, call->pushed->points, *copy);
}

static void release(vxr_stage *stage)
{
    for (int i = 0; i < VXR_MAX_WORKSPACES; i++)
        vxr_buffer_release(&((scans *)stage->state)->uploaded[i]);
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
    return vxr_stage_make_state(stage, sizeof(scans)) ? VXR_OK : VXR_ERROR_MEMORY;
}
