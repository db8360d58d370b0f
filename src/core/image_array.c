#include <stdio.h>

#include "core/claim.h"
#include "core/device.h"

struct vxr_image_array {
    int count;
    vxr_buffer table;
    vxr_image_view members[]; /* each holds the array's own handle */
};

static vxr_status check_count(int count)
{
    if (count >= 1)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT, "count is %d, but an array has at least one image", count);
}

static vxr_status adopt(vxr_image_view *member, vxr_image image, int index, vxr_device **device)
{
    char role[32];
    snprintf(role, sizeof role, "image %d", index);
    vxr_object object;
    VXR_TRY(vxr_handle_open(image.id, vxr_image_kind, role, VXR_HOLD_OWN, &object));
    object.borrowed = true;
    VXR_TRY(vxr_handle_create(&member->id, &object));
    const vxr_pixels *pixels = &object.pixels;
    *member = (vxr_image_view){pixels->data,   pixels->pitch, pixels->width, pixels->height,
                               pixels->format, NULL,          member->id};

    if (object.storage->memory == VXR_MEMORY_HOST)
        return vxr_fail(VXR_ERROR_WRONG_DEVICE,
                        "%s, %s, is ordinary host memory, which kernels cannot reach; copy it to a "
                        "device image",
                        role, vxr_origin_describe(&object.origin).text);
    if (*device && *device != object.storage->device)
        return vxr_fail(VXR_ERROR_WRONG_DEVICE, "%s, %s, belongs to another device than image 0",
                        role, vxr_origin_describe(&object.origin).text);
    *device = object.storage->device;
    return VXR_OK;
}

static vxr_status fill(vxr_image_array *array, const char *site, const char *name,
                       const vxr_image *images)
{
    vxr_device *device = NULL;
    for (int i = 0; i < array->count; i++)
        VXR_TRY(adopt(&array->members[i], images[i], i, &device));
    const size_t count = (size_t)array->count;
    VXR_TRY(vxr_buffer_create_at(site, name, &array->table, device, sizeof *array->members, count,
                                 NULL));
    return vxr_buffer_upload(vxr_device_stream(device), array->members,
                             count * sizeof *array->members, array->table);
}

static vxr_status create(const char *site, const char *name, vxr_image_array **out,
                         const vxr_image *images, int count)
{
    VXR_TRY(check_count(count));
    vxr_image_array *array =
        vxr_alloc(1, sizeof *array + (size_t)count * sizeof *array->members, "an image array");
    if (!array)
        return VXR_ERROR_MEMORY;
    array->count = count;
    const vxr_status status = fill(array, site, name, images);
    if (status)
        vxr_image_array_destroy(&array);
    *out = array;
    return status;
}

vxr_status vxr_image_array_create_at(const char *site, const char *name, vxr_image_array **array,
                                     const vxr_image *images, int count)
{
    VXR_REQUIRE_EMPTY(array);
    VXR_REQUIRE(images);
    return vxr_blame("vxr_image_array_create", create(site, name, array, images, count));
}

static vxr_status stack(const char *site, const char *name, vxr_image_array **array,
                        vxr_device *device, vxr_pixels shape, int count,
                        const vxr_memory_options *given)
{
    vxr_memory_options options;
    VXR_TRY(VXR_READ_OPTIONS(&options, given));
    VXR_TRY(check_count(count));
    VXR_TRY(vxr_check_shape(shape.width, shape.height, shape.format));
    if (count > VXR_MAX_SIDE / shape.height)
        return vxr_fail(VXR_ERROR_LIMIT, "%d images of %d rows are more than a stack's %d rows",
                        count, shape.height, VXR_MAX_SIDE);
    if (options.name)
        name = options.name;
    vxr_image *layers = vxr_alloc((size_t)count, sizeof *layers, "an image array");
    if (!layers)
        return VXR_ERROR_MEMORY;

    vxr_image all = {0};
    vxr_status status = vxr_image_create_at(site, name, &all, device, shape.width,
                                            shape.height * count, shape.format, &options);
    for (int i = 0; i < count && !status; i++) {
        char layer_name[64];
        snprintf(layer_name, sizeof layer_name, "%.36s[%d]", name ? name : "", i);
        const vxr_rect rect = {0, i * shape.height, shape.width, shape.height};
        status = vxr_image_cut(site, layer_name, &layers[i], all, rect, true);
    }
    if (!status)
        status = create(site, name, array, layers, count);
    for (int i = 0; i < count; i++)
        vxr_handle_reclaim(layers[i].id, site);
    vxr_handle_reclaim(all.id, site);
    vxr_free(layers);
    return status;
}

vxr_status vxr_image_array_stack_at(const char *site, const char *name, vxr_image_array **array,
                                    vxr_device *device, int width, int height, vxr_format format,
                                    int count, const vxr_memory_options *options)
{
    VXR_REQUIRE_EMPTY(array);
    const vxr_pixels shape = {.width = width, .height = height, .format = format};
    return vxr_blame("vxr_image_array_stack",
                     stack(site, name, array, device, shape, count, options));
}

void vxr_image_array_destroy(vxr_image_array **array)
{
    if (!array || !*array)
        return;
    for (int i = 0; i < (*array)->count; i++)
        vxr_handle_reclaim((*array)->members[i].id, __func__);
    vxr_handle_reclaim((*array)->table.id, __func__);
    vxr_free(*array);
    *array = NULL;
}

int vxr_image_array_count(const vxr_image_array *array)
{
    return array ? array->count : 0;
}

vxr_image vxr_image_array_member(const vxr_image_array *array, int index)
{
    const bool exists = index >= 0 && index < vxr_image_array_count(array);
    return (vxr_image){exists ? array->members[index].id : 0};
}

const vxr_image_view *vxr_job_array(vxr_job *job, const char *role, const vxr_image_array *array,
                                    vxr_access access, vxr_array_view *table)
{
    *table = (vxr_array_view){0};
    if (!job->status && !array)
        job->status = vxr_fail(VXR_ERROR_HANDLE,
                               "%s is NULL: the array was never made, or has been destroyed", role);
    if (job->status)
        return NULL;
    const vxr_span span = vxr_job_buffer(job, role, array->table, VXR_READ);
    for (int i = 0; i < array->count; i++)
        vxr_job_image(job, role, vxr_image_array_member(array, i), access);
    if (job->status)
        return NULL;
    *table = (vxr_array_view){span.data, array->count, NULL, array->table.id};
    return array->members;
}
