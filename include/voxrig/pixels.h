/* Pixel formats, and the plain description of pixels in memory. */
#ifndef VOXRIG_PIXELS_H
#define VOXRIG_PIXELS_H

#include <voxrig/status.h>

VXR_BEGIN_API

/* The sample type in the low four bits, and the count of interleaved channels, less one, above. */
typedef enum vxr_format {
    VXR_U8 = 0x01,
    VXR_U16 = 0x02,
    VXR_S16 = 0x03,
    VXR_U32 = 0x04,
    VXR_S32 = 0x05,
    VXR_F32 = 0x06,
    VXR_U8C2 = 0x11,
    VXR_U16C2 = 0x12,
    VXR_S16C2 = 0x13,
    VXR_U32C2 = 0x14,
    VXR_S32C2 = 0x15,
    VXR_F32C2 = 0x16,
    VXR_U8C3 = 0x21,
    VXR_U16C3 = 0x22,
    VXR_S16C3 = 0x23,
    VXR_U32C3 = 0x24,
    VXR_S32C3 = 0x25,
    VXR_F32C3 = 0x26,
    VXR_U8C4 = 0x31,
    VXR_U16C4 = 0x32,
    VXR_S16C4 = 0x33,
    VXR_U32C4 = 0x34,
    VXR_S32C4 = 0x35,
    VXR_F32C4 = 0x36,
} vxr_format;

/* The format of one channel. */
VXR_INLINE vxr_format vxr_format_sample(vxr_format format)
{
    return (vxr_format)(format & 15);
}

VXR_INLINE int vxr_format_channels(vxr_format format)
{
    return (int)(format >> 4) + 1;
}

VXR_INLINE vxr_format vxr_format_with_channels(vxr_format format, int channels)
{
    return (vxr_format)((int)vxr_format_sample(format) + (channels - 1) * 16);
}

/* Bytes a pixel. */
VXR_INLINE size_t vxr_format_size(vxr_format format)
{
    const vxr_format sample = vxr_format_sample(format);
    const size_t sample_size = sample == VXR_U8 ? 1 : sample <= VXR_S16 ? 2 : 4;
    return sample_size * (size_t)vxr_format_channels(format);
}

/* "u16", "f32c3" and so on, or "invalid"; a static string. */
const char *vxr_format_name(vxr_format format);

/* The longest side of an image. */
#define VXR_MAX_SIDE (1 << 24)

typedef struct vxr_pixels {
    void *data;
    size_t pitch; /* bytes from one row to the next; a caller may give 0 for packed rows */
    int width, height;
    vxr_format format;
} vxr_pixels;

/* Needs a real pitch, which everything that the library fills in has. */
VXR_INLINE void *vxr_pixels_row(const vxr_pixels *pixels, ptrdiff_t y)
{
    return (char *)pixels->data + y * (ptrdiff_t)pixels->pitch;
}

/* Packed, zeroed pixels in ordinary host memory, tied to no device. */
vxr_status vxr_pixels_create(vxr_pixels *pixels, int width, int height, vxr_format format);
void vxr_pixels_destroy(vxr_pixels *pixels);

typedef struct vxr_rect {
    int x, y, width, height;
} vxr_rect;

VXR_END_API

#endif
