#include "sensor/rectify.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

enum {
    LANES = VXR_SIMD_BYTES / 4
};

typedef int32_t ints __attribute__((vector_size(VXR_SIMD_BYTES)));
typedef uint32_t words __attribute__((vector_size(VXR_SIMD_BYTES)));

/* The four bytes at each offset. */
ALWAYS_INLINE words gather(const char *base, ints offsets)
{
#if VXR_SIMD_BYTES == 64
    return (words)_mm512_i32gather_epi32((__m512i)offsets, base, 1);
#elif VXR_SIMD_BYTES == 32
    return (words)_mm256_i32gather_epi32((const int *)base, (__m256i)offsets, 1);
#else
    uint32_t lanes[LANES];
    for (int i = 0; i < LANES; i++)
        memcpy(&lanes[i], base + offsets[i], sizeof *lanes);
    return (words){lanes[0], lanes[1], lanes[2], lanes[3]};
#endif
}

/* A row's two neighbouring pixels, each in the low bytes of a word. */
typedef struct neighbours {
    words first, second;
} neighbours;

/* Loads `size` bytes of each pixel at byte `at` of its row. No load passes `last`, the row's last
 * word; a load that was moved back for that is shifted down again. */
ALWAYS_INLINE words load(const char *base, ints row, ints at, int last)
{
    const ints excess = (at - last) & (at > last);
    return gather(base, row + at - excess) >> (words)(8 * excess);
}

ALWAYS_INLINE neighbours load_neighbours(const char *base, ints row, ints place, int last, int size)
{
    const words first = load(base, row, (place >> 8) * size, last);
    if (size <= 2)
        return (neighbours){first, first >> (8 * size)};
    return (neighbours){first, load(base, row, ((place + 255) >> 8) * size, last)};
}

ALWAYS_INLINE void store(char *target, words pixels, int size)
{
    typedef uint8_t bytes __attribute__((vector_size(LANES)));
    typedef uint16_t halves __attribute__((vector_size(2 * LANES)));
    if (size == 1) {
        const bytes packed =
            __builtin_convertvector(__builtin_convertvector(pixels, halves), bytes);
        memcpy(target, &packed, sizeof packed);
    } else if (size == 2) {
        const halves packed = __builtin_convertvector(pixels, halves);
        memcpy(target, &packed, sizeof packed);
    } else {
        for (int i = 0; i < LANES; i++)
            memcpy(target + i * size, &(uint32_t){pixels[i]}, i + 1 < LANES ? 4 : (size_t)size);
    }
}

/* For pixels of at most four bytes. */
ALWAYS_INLINE void resample_lanes(const vxr_resampling *work, int x, int y, int channels, bool wide)
{
    const int bits = wide ? 16 : 8, size = channels * bits / 8;
    const int pitch = (int)work->source.pitch, last = work->source.width * size - 4;
    ints place_x, place_y;
    memcpy(&place_x, work->places.x + y * work->target.width + x, sizeof place_x);
    memcpy(&place_y, work->places.y + y * work->target.width + x, sizeof place_y);
    const ints seen = place_x != VXR_UNSEEN;
    place_x &= seen;

    const words right = (words)place_x & 255, down = (words)place_y & 255;
    const ints upper = (place_y >> 8) * pitch, lower = upper + (pitch & (down != 0));
    const neighbours top = load_neighbours(work->source.data, upper, place_x, last, size);
    const neighbours bottom = load_neighbours(work->source.data, lower, place_x, last, size);

    const uint32_t sample = (1u << bits) - 1;
    words pixels = {0};
    for (int shift = 0; shift < channels * bits; shift += bits)
        pixels |=
            VXR_BLEND(top.first >> shift & sample, top.second >> shift & sample,
                      bottom.first >> shift & sample, bottom.second >> shift & sample, right, down)
            << shift;
    store((char *)vxr_pixels_row(&work->target, y) + x * size, pixels & (words)seen, size);
}

ALWAYS_INLINE void resample_row(const vxr_resampling *work, int y, int channels, bool wide)
{
    const vxr_pixels *source = &work->source;
    const bool fits_lanes =
        source->width >= 4 && source->pitch <= (size_t)(INT32_MAX / source->height);
    int x = 0;
    for (; fits_lanes && x + LANES <= work->target.width; x += LANES)
        resample_lanes(work, x, y, channels, wide);
    for (; x < work->target.width; x++)
        vxr_resample_pixel(work, x, y, channels, wide);
}

void VXR_SIMD(vxr_resample_row)(const void *data, int y)
{
    /* A copy, which the stores cannot change. */
    const vxr_resampling work = *(const vxr_resampling *)data;
    const vxr_format format = work.source.format;
    if (format == VXR_U8)
        resample_row(&work, y, 1, false);
    else if (format == VXR_U16)
        resample_row(&work, y, 1, true);
    else if (format == VXR_U8C3)
        resample_row(&work, y, 3, false);
    else if (format == VXR_U8C4)
        resample_row(&work, y, 4, false);
    else
        for (int x = 0; x < work.target.width; x++)
            vxr_resample_pixel(&work, x, y, vxr_format_channels(format),
                               vxr_format_sample(format) == VXR_U16);
}
