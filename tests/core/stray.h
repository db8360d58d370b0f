/* A user's kernel that writes one value wherever it is told to, on either device. */
#ifndef TESTS_CORE_STRAY_H
#define TESTS_CORE_STRAY_H

#include <voxrig/kernel.h>

VXR_BEGIN_C

typedef enum stray_kind {
    STRAY_RAW,     /* a byte at `raw`, unchecked */
    STRAY_ELEMENT, /* a uint32_t of `buffer` at x */
    STRAY_PIXEL,   /* a uint16_t of `image` at (x, y) */
    STRAY_MEMBER,  /* the same in member `member` of `array` */
} stray_kind;

typedef struct stray {
    stray_kind kind;
    void *raw;
    vxr_buffer_view buffer;
    vxr_image_view image;
    vxr_array_view array;
    int member, x, y;
} stray;

enum {
    STRAY_VALUE = 42
};

void stray_launch(vxr_stream *stream, stray write);
void stray_launch_cuda(vxr_stream *stream, stray write);

VXR_INLINE void stray_write(stray write)
{
    if (write.kind == STRAY_RAW)
        *(volatile uint8_t *)write.raw = STRAY_VALUE;
    else if (write.kind == STRAY_ELEMENT)
        VXR_AT(uint32_t, write.buffer, write.x) = STRAY_VALUE;
    else if (write.kind == STRAY_PIXEL)
        VXR_PIXEL(uint16_t, write.image, write.x, write.y) = STRAY_VALUE;
    else
        VXR_PIXEL(uint16_t, VXR_MEMBER(write.array, write.member), write.x, write.y) = STRAY_VALUE;
}

VXR_END_C

#endif
