/* The matcher as docs/stereo.md states it: slow, obvious, and sharing no code with the product.
 * Every option must be given; there are no defaults here. Free results with vxr_pixels_destroy. */
#ifndef TESTS_STEREO_ORACLE_H
#define TESTS_STEREO_ORACLE_H

#include <voxrig/stereo.h>

typedef struct oracle_result {
    vxr_pixels disparity, confidence;
} oracle_result;

oracle_result oracle_match(const vxr_pixels *left, const vxr_pixels *right,
                           const vxr_stereo_options *options);

/* The u8 cost images of all disparities, each below the last. */
vxr_pixels oracle_differences(const vxr_pixels *left, const vxr_pixels *right,
                              const vxr_stereo_options *options);

/* From u8 or u16 cost images stacked in that way. */
oracle_result oracle_select(const vxr_pixels *stack, const vxr_stereo_options *options);

void oracle_result_destroy(oracle_result *result);

#endif
