#include "core/device.h"

static void describe_pooled(const vxr_device *device, const char *pointer,
                            const vxr_finding *finding, vxr_pointer_info *info)
{
    static const vxr_pointer_kind live_kinds[] = {
        [VXR_MEMORY_DEVICE] = VXR_POINTER_DEVICE,
        [VXR_MEMORY_PINNED] = VXR_POINTER_PINNED,
        [VXR_MEMORY_HOST] = VXR_POINTER_HOST,
    };
    const vxr_origin *origin = &finding->origin;
    const bool live = origin->kind && !origin->released_at;
    info->kind = live ? live_kinds[finding->memory] : VXR_POINTER_RELEASED;
    info->memory = finding->memory;
    vxr_append(info->text, sizeof info->text, "%s%s memory of %s", live ? "" : "released ",
               vxr_memory_name(finding->memory), device->info.id);
    if (origin->kind)
        vxr_append(info->text, sizeof info->text, ", byte %td of %s", pointer - finding->data,
                   vxr_origin_describe(origin).text);
}

static vxr_status describe_foreign(vxr_device *device, const void *pointer, vxr_pointer_info *info)
{
    vxr_visit visit;
    VXR_TRY(vxr_device_enter(device, &visit));
    const vxr_location location = device->backend->locate(pointer);
    info->kind = VXR_POINTER_FOREIGN;
    info->memory = device->info.kind == VXR_DEVICE_CPU ? VXR_MEMORY_HOST : location.memory;
    vxr_append(info->text, sizeof info->text, "not from this device's pool; it is ");
    if (info->memory == VXR_MEMORY_HOST)
        vxr_append(info->text, sizeof info->text,
                   "ordinary host memory, or no memory at all, so a GPU kernel cannot reach it");
    else
        vxr_append(info->text, sizeof info->text, "%s memory of cuda:%d",
                   vxr_memory_name(info->memory), location.index);
    return vxr_device_leave(device, &visit, VXR_OK);
}

static vxr_status describe(vxr_device *device, const void *pointer, vxr_pointer_info *given)
{
    VXR_TRY(vxr_device_usable(device));
    vxr_pointer_info info = {0};
    vxr_finding finding;
    if (!pointer)
        vxr_append(info.text, sizeof info.text, "NULL");
    else if (vxr_pool_find(device, pointer, &finding))
        describe_pooled(device, pointer, &finding, &info);
    else
        VXR_TRY(describe_foreign(device, pointer, &info));
    return VXR_WRITE_RESULT(given, &info);
}

vxr_status vxr_pointer_describe(vxr_device *device, const void *pointer, vxr_pointer_info *info)
{
    return vxr_blame(__func__, describe(device, pointer, info));
}
