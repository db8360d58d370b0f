/* A byte is predicted from the pixels to its left, above it and in the corner between, so along a
 * row only one pixel can be done at a time. For depth, with its two bytes a pixel, eight rows go
 * together instead, each a pixel behind the one above. */
#include "io/formats/image/png_filters.h"

#include <string.h>

enum {
    FILTER_NONE,
    FILTER_SUB,
    FILTER_UP,
    FILTER_AVERAGE,
    FILTER_PAETH,
};

typedef uint8_t bytes __attribute__((vector_size(16)));
typedef uint16_t pairs __attribute__((vector_size(16)));

enum {
    BAND = sizeof(pairs) / sizeof(uint16_t),
    MARGIN = 2 * sizeof(bytes), /* on each side of a row in the scratch */
};

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (pairs){__VA_ARGS__})
#endif

static inline bytes load(const uint8_t *at)
{
    bytes value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline bytes lower(bytes a, bytes b)
{
    bytes result;
    for (size_t i = 0; i < sizeof result; i++)
        result[i] = VXR_MIN(a[i], b[i]);
    return result;
}

static inline bytes distance(bytes a, bytes b)
{
    const bytes low = lower(a, b);
    return (a - low) | (b - low);
}

static inline bytes not_above(bytes a, bytes b)
{
    return (bytes)(lower(a, b) == a);
}

static inline bytes choose(bytes mask, bytes set, bytes clear)
{
    return (set & mask) | (clear & ~mask);
}

static inline bytes average(bytes left, bytes up)
{
    return (left & up) + ((left ^ up) >> 1);
}

/* Whichever is nearest to left + up - corner. The corner can be only if it lies between them. */
static inline bytes paeth(bytes left, bytes up, bytes corner)
{
    const bytes left_error = distance(up, corner), up_error = distance(left, corner);
    const bytes outside = (bytes)(not_above(corner, left) == not_above(corner, up));
    const bytes corner_error = distance(left_error, up_error) | outside;
    return choose(not_above(lower(left_error, up_error), corner_error),
                  choose(not_above(left_error, up_error), left, up), corner);
}

/* One row */

static inline __attribute__((always_inline)) void unfilter_pixels(int filter, const uint8_t *in,
                                                                  const uint8_t *above,
                                                                  uint8_t *out, size_t size,
                                                                  size_t step)
{
    bytes left = {0}, corner = {0};
    for (size_t x = 0; x < size; x += step) {
        const bytes up = load(above + x);
        left = load(in + x) + (filter == FILTER_SUB       ? left
                               : filter == FILTER_AVERAGE ? average(left, up)
                                                          : paeth(left, up, corner));
        corner = up;
        memcpy(out + x, &left, sizeof(uint64_t));
    }
}

static void unfilter_row(int filter, const uint8_t *restrict in, const uint8_t *restrict above,
                         uint8_t *restrict out, size_t size, size_t step)
{
    if (filter == FILTER_NONE)
        memcpy(out, in, size);
    else if (filter == FILTER_SUB)
        unfilter_pixels(FILTER_SUB, in, above, out, size, step);
    else if (filter == FILTER_AVERAGE)
        unfilter_pixels(FILTER_AVERAGE, in, above, out, size, step);
    else if (filter == FILTER_PAETH)
        unfilter_pixels(FILTER_PAETH, in, above, out, size, step);
    else
        for (size_t x = 0; x < size; x++)
            out[x] = (uint8_t)(in[x] + above[x]);
}

/* A band of rows, with a lane for each */

static inline void transpose(pairs square[BAND])
{
#pragma GCC unroll 3
    for (int round = 0; round < 3; round++) {
        pairs mixed[BAND];
        for (int i = 0; i < BAND / 2; i++) {
            mixed[2 * i] = SHUFFLE(square[i], square[i + BAND / 2], 0, 8, 1, 9, 2, 10, 3, 11);
            mixed[2 * i + 1] = SHUFFLE(square[i], square[i + BAND / 2], 4, 12, 5, 13, 6, 14, 7, 15);
        }
        for (int i = 0; i < BAND; i++)
            square[i] = mixed[i];
    }
}

/* In place. Zeros lie to the left of the rows, and the finished row before them lies above. With
 * the neighbours that a filter ignores set to zero, Paeth's rule gives its prediction too. */
static void unfilter_band(pairs filters, uint8_t *rows, ptrdiff_t pitch, ptrdiff_t size)
{
    const bytes uses_corner = (bytes)(filters == FILTER_PAETH);
    const bytes uses_left = (bytes)(filters == FILTER_SUB) | uses_corner;
    const bytes uses_up = (bytes)(filters == FILTER_UP) | uses_corner;
    const bytes averages = (bytes)(filters == FILTER_AVERAGE);
    const ptrdiff_t slant = pitch - (ptrdiff_t)sizeof(uint16_t);
    bytes left = {0}, corner = {0};
    for (uint8_t *at = rows; at < rows + size + sizeof(bytes); at += sizeof(bytes)) {
        pairs square[BAND];
        for (int row = 0; row < BAND; row++)
            square[row] = (pairs)load(at + row * slant);
        transpose(square);
#pragma GCC unroll 8
        for (int i = 0; i < BAND; i++) {
            const pairs top = (pairs)load(at - pitch + i * sizeof(uint16_t)) & (pairs){UINT16_MAX};
            const bytes up =
                (bytes)(top | SHUFFLE((pairs)left, (pairs){0}, 8, 0, 1, 2, 3, 4, 5, 6));
            left = (bytes)square[i] + (average(left, up) & averages) +
                   paeth(left & uses_left, up & uses_up, corner & uses_corner);
            corner = up;
            square[i] = (pairs)left;
        }
        transpose(square);
        for (int row = 0; row < BAND; row++)
            memcpy(at + row * slant, &square[row], sizeof *square);
    }
}

size_t vxr_png_scratch_bytes(const vxr_pixels *pixels)
{
    return (1 + VXR_MIN((size_t)pixels->height, BAND)) * (vxr_row_bytes(pixels) + 2 * MARGIN);
}

bool vxr_png_unfilter(const uint8_t *filtered, uint8_t *scratch, const vxr_pixels *pixels)
{
    const size_t size = vxr_row_bytes(pixels), step = vxr_format_size(pixels->format);
    const size_t pitch = size + 2 * MARGIN;
    uint8_t *const above = scratch + MARGIN, *const rows = above + pitch;
    memset(scratch, 0, vxr_png_scratch_bytes(pixels));

    for (int top = 0; top < pixels->height; top += BAND) {
        const int count = VXR_MIN(pixels->height - top, BAND);
        const bool together = step == sizeof(uint16_t) && count == BAND;
        pairs filters = {0};
        for (int y = 0; y < count; y++, filtered += size + 1) {
            if (filtered[0] > FILTER_PAETH)
                return false;
            filters[y] = filtered[0];
            unfilter_row(together ? FILTER_NONE : filtered[0], filtered + 1, above + y * pitch,
                         rows + y * pitch, size, step);
        }
        if (together)
            unfilter_band(filters, rows, (ptrdiff_t)pitch, (ptrdiff_t)size);
        for (int y = 0; y < count; y++)
            vxr_swap_samples(vxr_pixels_row(pixels, top + y), rows + y * pitch, size,
                             vxr_sample_size(pixels->format));
        memcpy(above, above + count * pitch, size);
    }
    return true;
}
