#include "io/formats/image/codec.h"

#include <inttypes.h>
#include <string.h>

vxr_status vxr_check_file_shape(uint64_t width, uint64_t height, vxr_format format)
{
    if (width == 0 || height == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "its size, %" PRIu64 "x%" PRIu64 ", holds no pixels",
                        width, height);
    if (width > VXR_MAX_IMAGE_FILE_SIDE || height > VXR_MAX_IMAGE_FILE_SIDE ||
        width * height * vxr_format_size(format) > VXR_MAX_IMAGE_FILE_BYTES)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "%" PRIu64 "x%" PRIu64 " %s is over the limit of %d pixels a side and %s",
                        width, height, vxr_format_name(format), VXR_MAX_IMAGE_FILE_SIDE,
                        vxr_bytes_text(VXR_MAX_IMAGE_FILE_BYTES).text);
    return VXR_OK;
}

vxr_status vxr_decoding_begin(vxr_decoding *decoding, uint64_t width, uint64_t height,
                              vxr_format format, uint64_t least)
{
    VXR_TRY(vxr_check_file_shape(width, height, format));
    if (decoding->size < least)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "it is cut short: %dx%d %s needs at least %" PRIu64 " bytes, not %zu",
                        (int)width, (int)height, vxr_format_name(format), least, decoding->size);

    vxr_pixels *pixels = &decoding->pixels;
    if (!pixels->data)
        return vxr_pixels_create(pixels, (int)width, (int)height, format);
    if (pixels->width != (int)width || pixels->height != (int)height || pixels->format != format)
        return vxr_fail(VXR_ERROR_ARGUMENT, "it is %dx%d %s, but %dx%d %s was expected", (int)width,
                        (int)height, vxr_format_name(format), pixels->width, pixels->height,
                        vxr_format_name(pixels->format));
    return VXR_OK;
}

void vxr_swap_samples(void *target, const void *source, size_t bytes, size_t sample_size)
{
    uint8_t *to = target;
    const uint8_t *from = source;
    if (sample_size == 2) {
        for (size_t i = 0; i < bytes; i += 2) {
            uint16_t sample;
            memcpy(&sample, from + i, 2);
            sample = __builtin_bswap16(sample);
            memcpy(to + i, &sample, 2);
        }
    } else if (sample_size == 4) {
        for (size_t i = 0; i < bytes; i += 4) {
            uint32_t sample;
            memcpy(&sample, from + i, 4);
            sample = __builtin_bswap32(sample);
            memcpy(to + i, &sample, 4);
        }
    } else {
        memmove(to, from, bytes);
    }
}
