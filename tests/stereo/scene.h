/* Made-up stereo pairs, and running the matcher on them. */
#ifndef TESTS_STEREO_SCENE_H
#define TESTS_STEREO_SCENE_H

#include "oracle.h"
#include "support/test.h"

typedef struct scene {
    vxr_pixels left, right;
} scene;

/* Slanted boxes before a slanted wall, between two disparities, with flat patches and noise. */
scene scene_of_boxes(uint64_t *state, int width, int height, int lowest, int highest);

/* A textured wall at one disparity, seen `rise` rows higher in the right view. */
scene scene_of_wall(uint64_t *state, int width, int height, double disparity, int rise);

/* Replaces a u8 view by one that uses `bits` bits of this format, with noise in the rest of it. */
void scene_convert(uint64_t *state, vxr_pixels *view, vxr_format format, int bits);

void scene_destroy(scene *pair);

/* Every option spelled out as the manual gives its default. */
vxr_stereo_options documented_defaults(void);

oracle_result scene_match(vxr_stream *stream, const scene *pair, const vxr_stereo_options *options);

/* `warnings` gets a line for each. */
vxr_stereo_survey scene_inspect(const scene *pair, const char **warnings);

/* Destroys `actual`. */
#define assert_result_equal(actual, expected)                                                      \
    do {                                                                                           \
        oracle_result result_ = (actual);                                                          \
        assert_pixels_equal(&result_.disparity, &(expected)->disparity);                           \
        assert_pixels_equal(&result_.confidence, &(expected)->confidence);                         \
        oracle_result_destroy(&result_);                                                           \
    } while (0)

#endif
