/* A fixed list of images that one kernel can take whole. It keeps its members alive, and holds
 * their table in device memory. */
#ifndef VOXRIG_IMAGE_ARRAY_H
#define VOXRIG_IMAGE_ARRAY_H

#include <voxrig/image.h>

VXR_BEGIN_API

typedef struct vxr_image_array vxr_image_array;

/* The images may differ in size and format, and must be device or pinned memory of one device.
 * The caller's handles stay the caller's, and may be released at once. */
#define vxr_image_array_create(array, ...)                                                         \
    vxr_image_array_create_at(VXR_HERE, #array, array, __VA_ARGS__)
vxr_status vxr_image_array_create_at(const char *site, const char *name, vxr_image_array **array,
                                     const vxr_image *images, int count);

/* `count` new images of one size in one allocation, each right below the last. */
#define vxr_image_array_stack(array, ...)                                                          \
    vxr_image_array_stack_at(VXR_HERE, #array, array, __VA_ARGS__)
vxr_status vxr_image_array_stack_at(const char *site, const char *name, vxr_image_array **array,
                                    vxr_device *device, int width, int height, vxr_format format,
                                    int count, const vxr_memory_options *options);

/* Safe while queued work still uses the array. */
void vxr_image_array_destroy(vxr_image_array **array);

int vxr_image_array_count(const vxr_image_array *array);

/* A borrowed handle, good while the array lives; empty if there is no such member. */
vxr_image vxr_image_array_member(const vxr_image_array *array, int index);

VXR_END_API

#endif
