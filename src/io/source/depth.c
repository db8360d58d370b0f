/* Which images count as depth. */
#include <string.h>

#include "source.h"

/* Whole numbers beyond 16 bits are further than any depth camera sees, and give no reading. */
static uint16_t narrowed(const vxr_pixels *pixels, int x, int y)
{
    const void *row = vxr_pixels_row(pixels, y);
    const int64_t value = pixels->format == VXR_U8    ? ((const uint8_t *)row)[x]
                          : pixels->format == VXR_S16 ? ((const int16_t *)row)[x]
                                                      : ((const int32_t *)row)[x];
    return value > 0 && value < UINT16_MAX ? (uint16_t)value : 0;
}

vxr_status vxr_depth_adopt(vxr_pixels *pixels, const char *name,
                           const vxr_recording_options *options)
{
    if (pixels->format == VXR_U16 || pixels->format == VXR_F32)
        return VXR_OK;
    if (vxr_format_channels(pixels->format) > 1)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s has %d channels, and depth has one; it is a colour image, or a "
                        "picture of depth",
                        name, vxr_format_channels(pixels->format));
    if (pixels->format == VXR_U8 && options->depth_scale == 0)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s has 8 bits a pixel, and depth has 16 or is float; if it is depth all "
                        "the same, give %s",
                        name, VXR_OPTION(options->namer, "depth_scale"));

    vxr_pixels depth = {0};
    VXR_TRY(vxr_pixels_create(&depth, pixels->width, pixels->height, VXR_U16));
    for (int y = 0; y < depth.height; y++) {
        uint16_t *row = vxr_pixels_row(&depth, y);
        for (int x = 0; x < depth.width; x++)
            row[x] = narrowed(pixels, x, y);
    }
    vxr_pixels_destroy(pixels);
    *pixels = depth;
    return VXR_OK;
}

vxr_status vxr_depth_copy(const vxr_pixels *pixels, const char *name, const vxr_pixels *target,
                          const char *first)
{
    if (pixels->width != target->width || pixels->height != target->height ||
        pixels->format != target->format)
        return vxr_fail(
            VXR_ERROR_FORMAT,
            "%s is %dx%d %s, but %s is %dx%d %s; a camera's frames must all have one size "
            "and format",
            name, pixels->width, pixels->height, vxr_format_name(pixels->format), first,
            target->width, target->height, vxr_format_name(target->format));
    for (int y = 0; y < target->height; y++)
        memcpy(vxr_pixels_row(target, y), vxr_pixels_row(pixels, y), vxr_row_bytes(target));
    return VXR_OK;
}
