#include "rig/stages/stage.h"

void *vxr_stage_make_state(vxr_stage *stage, size_t size)
{
    return stage->state = vxr_alloc(1, size, "a rig's stage");
}

vxr_status vxr_stage_ensure_image(vxr_image *image, vxr_device *device, int width, int height,
                                  vxr_format format)
{
    return vxr_image_ensure(image, device, width, height, format,
                            VXR_OPTIONS(vxr_memory_options, .name = "a rig's stage"));
}

vxr_status vxr_stage_make_outputs(vxr_stage *stage, const vxr_stage_setting *setting,
                                  vxr_format format)
{
    for (int i = 0; i < setting->workspace_count; i++)
        VXR_TRY(vxr_stage_ensure_image(&stage->outputs[i], setting->device, setting->lens.width,
                                       setting->lens.height, format));
    return VXR_OK;
}

vxr_status vxr_stage_upload(vxr_stream *stream, vxr_image pinned, vxr_image *copy,
                            vxr_image *reachable)
{
    vxr_device *device = vxr_stream_device(stream);
    *reachable = pinned;
    if (!vxr_device_queues_work(device))
        return VXR_OK;
    vxr_image_info shape = VXR_SIZED(vxr_image_info);
    VXR_TRY(vxr_image_describe(pinned, &shape));
    VXR_TRY(vxr_stage_ensure_image(copy, device, shape.width, shape.height, shape.format));
    *reachable = *copy;
    return vxr_image_copy(stream, pinned, *copy);
}

int vxr_stages_before_map(const vxr_rig_camera_options *options)
{
    int count = 0;
    for (int i = 0; i < options->stage_count; i++)
        count += options->stages[i].place < VXR_STAGE_AFTER_MAP;
    return count;
}

void vxr_stage_destroy(vxr_stage *stage)
{
    if (stage->release && stage->state)
        stage->release(stage);
    vxr_free(stage->state);
    for (int i = 0; i < VXR_MAX_WORKSPACES; i++)
        vxr_image_release(&stage->outputs[i]);
}
