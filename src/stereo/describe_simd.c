/* Views to descriptors, in loops that the compiler vectorises. */
#include <string.h>

#include "stereo/cpu.h"

ALWAYS_INLINE void convert(const void *restrict row, uint16_t *restrict luma, int width,
                           vxr_format format, int headroom)
{
    for (int x = 0; x < width; x++)
        luma[x] = vxr_luma(row, x, format, headroom);
}

static void luma_row(const void *data, int y)
{
    const vxr_cpu_work *work = data;
    const int width = work->plan.width, border = VXR_CENSUS_RADIUS;
    const ptrdiff_t pitch = work->luma_pitch;
    for (int side = 0; side < 2; side++) {
        const vxr_pixels *view = side ? &work->images.right : &work->images.left;
        const void *row = vxr_pixels_row(view, y);
        uint16_t *luma = work->luma[side] + y * pitch;
        if (view->format == VXR_U8)
            convert(row, luma, width, VXR_U8, 0);
        else if (view->format == VXR_U8C3)
            convert(row, luma, width, VXR_U8C3, 0);
        else if (view->format == VXR_U16)
            convert(row, luma, width, VXR_U16, work->headroom);
        else
            convert(row, luma, width, view->format, work->headroom);

        for (int i = 1; i <= border; i++) {
            luma[-i] = luma[0];
            luma[width - 1 + i] = luma[width - 1];
        }
        for (int i = 1; i <= border; i++) {
            if (y == 0)
                memcpy(luma - border - i * pitch, luma - border, pitch * sizeof *luma);
            if (y == work->plan.height - 1)
                memcpy(luma - border + i * pitch, luma - border, pitch * sizeof *luma);
        }
    }
}

enum {
    CHUNK = 512
};

ALWAYS_INLINE void census(const uint16_t *restrict luma, ptrdiff_t pitch, int count, int byte,
                          uint8_t *restrict plane)
{
    for (int x = 0; x < count; x++)
        plane[x] = byte < 3 ? vxr_census_byte(luma + x, pitch, byte) : vxr_slope_byte(luma + x);
}

static void describe_chunk(const uint16_t *luma, ptrdiff_t pitch, int count,
                           uint8_t planes[4][CHUNK])
{
    VXR_UNROLL
    for (int byte = 0; byte < 4; byte++)
        census(luma, pitch, count, byte, planes[byte]);
}

static void describe_left(const vxr_cpu_work *work, int y)
{
    const int width = work->plan.width;
    for (int first = 0; first < width; first += CHUNK) {
        const int count = VXR_MIN(CHUNK, width - first);
        const uint16_t *restrict luma = work->luma[0] + y * work->luma_pitch + first;
        uint32_t *restrict descriptors = work->left + y * width + first;
        uint8_t *restrict brightness = work->brightness + y * width + first;
        uint8_t planes[4][CHUNK];
        describe_chunk(luma, work->luma_pitch, count, planes);
        for (int x = 0; x < count; x++) {
            descriptors[x] = planes[0][x] | planes[1][x] << 8 | planes[2][x] << 16 |
                             (uint32_t)planes[3][x] << 24;
            brightness[x] = (uint8_t)(luma[x] >> 8);
        }
    }
}

/* Entry i is pixel mirror - i, or the nearest pixel to that. */
static void describe_right(const vxr_cpu_work *work, int y)
{
    const int width = work->plan.width, mirror = width - 1 - work->plan.min_disparity;
    const int entries = (int)work->plane_pitch;
    const int begin = VXR_CLAMP(mirror - (width - 1), 0, entries);
    const int end = VXR_CLAMP(mirror + 1, 0, entries);
    const uint16_t *luma = work->luma[1] + y * work->luma_pitch;
    uint8_t *row = work->right + 4 * work->plane_pitch * y, planes[4][CHUNK];

    describe_chunk(luma + width - 1, work->luma_pitch, 1, planes);
    for (int byte = 0; byte < 4; byte++)
        memset(row + byte * entries, planes[byte][0], (size_t)begin);
    for (int first = begin; first < end; first += CHUNK) {
        const int count = VXR_MIN(CHUNK, end - first);
        describe_chunk(luma + mirror - (first + count - 1), work->luma_pitch, count, planes);
        for (int byte = 0; byte < 4; byte++)
            for (int i = 0; i < count; i++)
                row[byte * entries + first + i] = planes[byte][count - 1 - i];
    }
    describe_chunk(luma, work->luma_pitch, 1, planes);
    for (int byte = 0; byte < 4; byte++)
        memset(row + byte * entries + end, planes[byte][0], (size_t)(entries - end));
}

static void describe_row(const void *work, int y)
{
    describe_left(work, y);
    describe_right(work, y);
}

const vxr_describe_kernels VXR_SIMD(vxr_describe) = {luma_row, describe_row};
