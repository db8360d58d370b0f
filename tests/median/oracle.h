/* The median, slowly and obviously, and the means to hold the library to it. */
#ifndef TESTS_MEDIAN_ORACLE_H
#define TESTS_MEDIAN_ORACLE_H

#include <voxrig/median.h>

#include "support/test.h"

/* The filtered `region` of `image`. Free it with vxr_pixels_destroy. */
vxr_pixels oracle_median(const vxr_pixels *image, vxr_rect region,
                         const vxr_median_options *options);

/* Pixels of a seeded kind: any bits, a few extreme values, a noisy slope; often with holes. */
vxr_pixels varied_pixels(uint64_t *state, int width, int height, vxr_format format);

/* Every variant gives the oracle's result, on plain images or on regions inside noise. */
void assert_median_is_right(uint64_t *state, const vxr_pixels *image,
                            const vxr_median_options *options);

void assert_image_equals(vxr_stream *stream, vxr_image image, const vxr_pixels *expected);

#endif
