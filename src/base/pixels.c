#include "base/common.h"

const char *vxr_format_name(vxr_format format)
{
#define NAMES(sample)                                                                              \
    {                                                                                              \
        sample, sample "c2", sample "c3", sample "c4"                                              \
    }
    static const char *const names[][4] = {NAMES("u8"),  NAMES("u16"), NAMES("s16"),
                                           NAMES("u32"), NAMES("s32"), NAMES("f32")};
#undef NAMES
    const unsigned sample = ((unsigned)format & 15) - 1, channels = (unsigned)format >> 4;
    return sample < VXR_COUNT_OF(names) && channels < 4 ? names[sample][channels] : "invalid";
}

vxr_status vxr_check_shape(int width, int height, vxr_format format)
{
    if (*vxr_format_name(format) == 'i')
        return vxr_fail(VXR_ERROR_ARGUMENT, "format %d is not a vxr_format", (int)format);
    if (width < 1 || height < 1 || width > VXR_MAX_SIDE || height > VXR_MAX_SIDE)
        return vxr_fail(VXR_ERROR_ARGUMENT, "an image cannot be %dx%d; each side is from 1 to %d",
                        width, height, VXR_MAX_SIDE);
    return VXR_OK;
}

vxr_status vxr_read_pixels(vxr_pixels *local, const vxr_pixels *given)
{
    if (!given || !given->data)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the pixels are NULL");
    VXR_TRY(vxr_check_shape(given->width, given->height, given->format));
    const size_t row = (size_t)given->width * vxr_format_size(given->format);
    const size_t pitch = given->pitch ? given->pitch : row;
    if (pitch < row || pitch > PTRDIFF_MAX / (size_t)given->height)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the pitch is %zu, but a row of %d %s pixels takes %zu bytes; a pitch "
                        "counts bytes, not pixels",
                        pitch, given->width, vxr_format_name(given->format), row);
    *local = *given;
    local->pitch = pitch;
    return VXR_OK;
}

vxr_status vxr_pixels_create(vxr_pixels *pixels, int width, int height, vxr_format format)
{
    VXR_REQUIRE(pixels);
    VXR_TRY(vxr_check_shape(width, height, format));
    const size_t pitch = (size_t)width * vxr_format_size(format);
    void *data = vxr_alloc((size_t)height, pitch, "pixels");
    if (!data)
        return VXR_ERROR_MEMORY;
    *pixels = (vxr_pixels){data, pitch, width, height, format};
    return VXR_OK;
}

void vxr_pixels_destroy(vxr_pixels *pixels)
{
    if (!pixels)
        return;
    vxr_free(pixels->data);
    *pixels = (vxr_pixels){0};
}

vxr_status vxr_require_same_size(const char *role, const vxr_pixels *pixels, const char *other_role,
                                 const vxr_pixels *other)
{
    if (pixels->width == other->width && pixels->height == other->height)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %dx%d but %s is %dx%d; they must be the same size",
                    role, pixels->width, pixels->height, other_role, other->width, other->height);
}

size_t vxr_pixels_extent(const vxr_pixels *pixels)
{
    return (size_t)(pixels->height - 1) * pixels->pitch + vxr_row_bytes(pixels);
}

bool vxr_pixels_overlap(const vxr_pixels *a, const vxr_pixels *b)
{
    if ((uintptr_t)a->data > (uintptr_t)b->data)
        return vxr_pixels_overlap(b, a);
    const size_t distance = (uintptr_t)b->data - (uintptr_t)a->data, end = vxr_pixels_extent(a);
    size_t start = distance;
    for (int y = 0; y < b->height && start < end; y++, start += b->pitch) {
        /* Does this row of b start in a row of a, or reach the next one? */
        const size_t column = start % a->pitch;
        if (column < vxr_row_bytes(a) || column + vxr_row_bytes(b) > a->pitch)
            return true;
        if (a->pitch == b->pitch)
            break;
    }
    return false;
}
