/* What the oracles of the two modes share. */
#ifndef TESTS_STEREO_ORACLE_GRID_H
#define TESTS_STEREO_ORACLE_GRID_H

#include <stdlib.h>

#include "oracle.h"
#include "support/test.h"

enum {
    NONE = -1
};

/* Integers by x, y and disparity index. Reads beyond a side give the nearest pixel. */
typedef struct grid {
    int width, height, depth;
    int *cells;
} grid;

static inline grid grid_create(int width, int height, int depth)
{
    const grid made = {width, height, depth, calloc((size_t)width * height * depth, sizeof(int))};
    assert_non_null(made.cells);
    return made;
}

static inline bool inside(const grid *g, int x, int y)
{
    return x >= 0 && x < g->width && y >= 0 && y < g->height;
}

static inline int least(int a, int b)
{
    return a < b ? a : b;
}

static inline int most(int a, int b)
{
    return a > b ? a : b;
}

static inline int *at(const grid *g, int x, int y)
{
    x = least(most(x, 0), g->width - 1);
    y = least(most(y, 0), g->height - 1);
    return g->cells + ((size_t)y * g->width + x) * g->depth;
}

#define EACH_PIXEL(g)                                                                              \
    for (int y = 0; y < (g).height; y++)                                                           \
        for (int x = 0; x < (g).width; x++)

static inline int sample(const vxr_pixels *image, int x, int y, int channel)
{
    const int channels = vxr_format_channels(image->format);
    const int i = x * channels + (channels == 1 ? 0 : channel);
    if (vxr_format_sample(image->format) == VXR_U8)
        return ((const uint8_t *)vxr_pixels_row(image, y))[i];
    return ((const uint16_t *)vxr_pixels_row(image, y))[i];
}

static inline int bits_in_use(const vxr_pixels *image)
{
    int bits = 8;
    EACH_PIXEL(*image)
    for (int channel = 0; channel < 3; channel++)
        while (sample(image, x, y, channel) >= 1 << bits)
            bits++;
    return bits;
}

/* A view's samples are scaled as if they had this many bits. */
static inline int bits_of(const vxr_pixels *image, const vxr_pixels *other)
{
    const bool bytes = vxr_format_sample(image->format) == VXR_U8;
    return bytes ? 8 : most(bits_in_use(image), bits_in_use(other));
}

/* The last step of both modes: from indices in 64ths, or NONE, to the images. */
oracle_result oracle_result_of(const grid *levels, const grid *confidence,
                               const vxr_stereo_options *options);

oracle_result oracle_match_accurately(const vxr_pixels *left, const vxr_pixels *right,
                                      const vxr_stereo_options *options);

#endif
