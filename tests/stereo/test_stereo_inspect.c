/* The survey of made-up pairs. test_stereo_data has real ones. */
#include <math.h>
#include <string.h>

#include "scene.h"

static const char *warnings;

/* Destroys the pair. */
static vxr_stereo_survey inspect(scene pair)
{
    const vxr_stereo_survey survey = scene_inspect(&pair, &warnings);
    scene_destroy(&pair);
    return survey;
}

static void a_good_pair_gets_a_range_and_no_warning(void **unused)
{
    (void)unused;
    static const int cases[][3] = {
        {300, 200, 0}, {300, 200, 41}, {900, 120, 150}, {1700, 130, 333}};
    uint64_t state = 1;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const int wall = cases[i][2];
        const vxr_stereo_survey survey =
            inspect(scene_of_wall(&state, cases[i][0], cases[i][1], wall, 0));
        assert_string_equal(warnings, "");
        assert_true(survey.conclusive && !survey.swapped && !survey.unrectified);
        assert_true(survey.row_error < 0.3);
        assert_int_equal(survey.min_disparity, 0);
        assert_in_range(survey.disparities, wall + 1, wall + 40);
    }
}

static void a_near_scene_starts_above_zero(void **unused)
{
    (void)unused;
    uint64_t state = 2;
    const vxr_stereo_survey survey = inspect(scene_of_wall(&state, 1600, 100, 600, 0));
    assert_in_range(survey.min_disparity, 500, 599);
    assert_in_range(survey.min_disparity + survey.disparities, 601, 700);
}

static void a_scene_too_deep_is_reported(void **unused)
{
    (void)unused;
    uint64_t state = 3;
    scene near = scene_of_wall(&state, 1600, 160, 640, 0);
    const scene far = scene_of_wall(&state, 1600, 160, 8, 0);
    memcpy(far.left.data, near.left.data, 80 * near.left.pitch);
    memcpy(far.right.data, near.right.data, 80 * near.right.pitch);
    scene_destroy(&near);
    assert_int_equal(inspect(far).disparities, VXR_MAX_DISPARITIES);
    assert_contains(warnings, "shrink the images");
}

static void swapped_views_are_reported(void **unused)
{
    (void)unused;
    uint64_t state = 4;
    const scene pair = scene_of_wall(&state, 300, 200, 14, 0);
    const vxr_stereo_survey survey = inspect((scene){pair.right, pair.left});
    assert_true(survey.swapped && !survey.unrectified);
    assert_contains(warnings, "swapped");
    assert_true(survey.min_disparity < -14 && survey.min_disparity + survey.disparities > -14);
}

static void rows_that_differ_are_reported(void **unused)
{
    (void)unused;
    static const int rises[] = {2, -3, 13, -30};
    uint64_t state = 5;
    for (size_t i = 0; i < sizeof rises / sizeof *rises; i++) {
        const vxr_stereo_survey survey = inspect(scene_of_wall(&state, 480, 200, 20, rises[i]));
        assert_true(survey.unrectified && !survey.swapped);
        assert_true(fabs(survey.row_error - fabs((double)rises[i])) < 0.3);
        assert_contains(warnings, "unrectified");
    }
}

static void unrelated_views_are_reported(void **unused)
{
    (void)unused;
    uint64_t state = 6;
    const vxr_stereo_survey survey = inspect((scene){test_random_pixels(&state, 200, 150, VXR_U8),
                                                     test_random_pixels(&state, 200, 150, VXR_U8)});
    assert_false(survey.conclusive);
    assert_contains(warnings, "not show the same scene");
}

static void blank_and_tiny_views_say_nothing(void **unused)
{
    (void)unused;
    static const int sizes[][2] = {{200, 150}, {1, 1}, {17, 11}, {3000, 2}, {2, 3000}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        scene pair = {0};
        assert_ok(vxr_pixels_create(&pair.left, sizes[i][0], sizes[i][1], VXR_U16));
        assert_ok(vxr_pixels_create(&pair.right, sizes[i][0], sizes[i][1], VXR_U8C3));
        const vxr_stereo_survey survey = inspect(pair);
        assert_string_equal(warnings, "");
        assert_false(survey.conclusive || survey.swapped || survey.unrectified);
        assert_int_equal(survey.min_disparity, 0);
        assert_int_equal(survey.disparities, 128);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_good_pair_gets_a_range_and_no_warning),
        cmocka_unit_test(a_near_scene_starts_above_zero),
        cmocka_unit_test(a_scene_too_deep_is_reported),
        cmocka_unit_test(swapped_views_are_reported),
        cmocka_unit_test(rows_that_differ_are_reported),
        cmocka_unit_test(unrelated_views_are_reported),
        cmocka_unit_test(blank_and_tiny_views_say_nothing),
    };
    return test_main(tests);
}
