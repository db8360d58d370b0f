/* An image is rows of pixels with a pitch. Its handle behaves as a buffer's does. */
#ifndef VOXRIG_IMAGE_H
#define VOXRIG_IMAGE_H

#include <voxrig/memory.h>
#include <voxrig/pixels.h>
#include <voxrig/stream.h>

VXR_BEGIN_API

typedef struct vxr_image {
    uint64_t id; /* 0: empty */
} vxr_image;

/* Contents undefined. Rows start at multiples of 32 bytes, so the usual camera widths are packed.
 * A live handle in *image is refused, since overwriting it would leak. Blocks only when the pool
 * must grow. */
#define vxr_image_create(image, ...) vxr_image_create_at(VXR_HERE, #image, image, __VA_ARGS__)
vxr_status vxr_image_create_at(const char *site, const char *name, vxr_image *image,
                               vxr_device *device, int width, int height, vxr_format format,
                               const vxr_memory_options *options);

/* Keeps *image if it is already as asked, and otherwise replaces it without its contents. Cheap
 * enough to call for every frame. */
#define vxr_image_ensure(image, ...) vxr_image_ensure_at(VXR_HERE, #image, image, __VA_ARGS__)
vxr_status vxr_image_ensure_at(const char *site, const char *name, vxr_image *image,
                               vxr_device *device, int width, int height, vxr_format format,
                               const vxr_memory_options *options);

/* A handle to the caller's pixels: a GpuMat, an NPP image, a tensor, or on the CPU any array.
 * Address and pitch must be multiples of the sample size. The driver is asked what kind of memory
 * it is and how far it reaches. */
#define vxr_image_wrap(image, ...) vxr_image_wrap_at(VXR_HERE, #image, image, __VA_ARGS__)
vxr_status vxr_image_wrap_at(const char *site, const char *name, vxr_image *image,
                             vxr_device *device, const vxr_pixels *pixels,
                             const vxr_wrap_options *options);

/* A new handle to a part of `parent`. It keeps the memory alive until it is released. */
#define vxr_image_region(region, ...) vxr_image_region_at(VXR_HERE, #region, region, __VA_ARGS__)
vxr_status vxr_image_region_at(const char *site, const char *name, vxr_image *region,
                               vxr_image parent, vxr_rect rect);

/* Empties *image. Fails only for a handle that is stale or borrowed, or in checked mode to report
 * a stray write. */
#define vxr_image_release(image) vxr_image_release_at(VXR_HERE, image)
vxr_status vxr_image_release_at(const char *site, vxr_image *image);

typedef struct vxr_image_info {
    size_t struct_size;
    vxr_device *device;
    vxr_memory memory;
    int width, height;
    vxr_format format;
    size_t pitch;
} vxr_image_info;

vxr_status vxr_image_describe(vxr_image image, vxr_image_info *info);

/* Both sides of a copy must have the same size and format, and must not overlap. */
vxr_status vxr_image_copy(vxr_stream *stream, vxr_image source, vxr_image target);

/* Blocks until the host pixels may be reused. To overlap, copy from a pinned image instead. */
vxr_status vxr_image_upload(vxr_stream *stream, const vxr_pixels *source, vxr_image target);

/* Blocks until the host pixels are filled. */
vxr_status vxr_image_download(vxr_stream *stream, vxr_image source, const vxr_pixels *target);

/* Sets every byte of every pixel. */
vxr_status vxr_image_fill(vxr_stream *stream, vxr_image target, uint8_t byte);

/* Blocks until queued work lets the host read or write a pinned or host image, and gives its
 * pixels. Ask again after queueing more work on it. */
vxr_status vxr_image_host(vxr_image image, vxr_access access, vxr_pixels *pixels);

VXR_END_API

#endif
