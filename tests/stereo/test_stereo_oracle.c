/* Every device, instruction set and thread count gives the oracle's bits. */
#include <math.h>

#include "scene.h"

#define ANY_OF(state, ...)                                                                         \
    ((const int[]){                                                                                \
        __VA_ARGS__})[test_random(state) % (sizeof(const int[]){__VA_ARGS__} / sizeof(int))]

/* Destroys the pair. Returns the share of pixels matched. */
static double check_match(scene pair, const vxr_stereo_options *options)
{
    oracle_result expected = oracle_match(&pair.left, &pair.right, options);
    for (vxr_device *const *device = test_variants(); *device; device++)
        assert_result_equal(scene_match(vxr_device_stream(*device), &pair, options), &expected);
    const int pixels = pair.left.width * pair.left.height;
    int matched = 0;
    for (int i = 0; i < pixels; i++)
        matched += isfinite(((const float *)expected.disparity.data)[i]) != 0;
    oracle_result_destroy(&expected);
    scene_destroy(&pair);
    return (double)matched / pixels;
}

static vxr_stereo_options random_options(uint64_t *state)
{
    vxr_stereo_options options = documented_defaults();
    options.min_disparity = ANY_OF(state, 0, 0, 3, -7, -40);
    options.disparities = test_random_between(state, 1, 80);
    options.paths = ANY_OF(state, 4, 4, 8);
    options.p2 = ANY_OF(state, 1, 30, 100, 127, 128, 1536, VXR_MAX_STEREO_PENALTY);
    options.p1 = ANY_OF(state, 1, 1 + options.p2 / 5, options.p2);
    options.window = ANY_OF(state, 1, 3, 5, 7, 9);
    options.uniqueness = ANY_OF(state, VXR_STEREO_OFF, 1, 5, 20);
    options.left_right = ANY_OF(state, VXR_STEREO_OFF, 1, 3);
    options.speckle = ANY_OF(state, VXR_STEREO_OFF, 1, 12, 100);
    options.whole_pixels = ANY_OF(state, false, false, true);
    options.fill_holes = ANY_OF(state, false, false, true);
    return options;
}

static scene scene_for(uint64_t *state, int width, int height, const vxr_stereo_options *options)
{
    return scene_of_boxes(state, width, height, options->min_disparity,
                          options->min_disparity + options->disparities);
}

static void random_sizes_and_options(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    double matched = 0;
    for (int round = 0; round < 60; round++) {
        vxr_stereo_options options = random_options(&state);
        options.method = round % 3 ? VXR_STEREO_SGM : VXR_STEREO_BLOCK;
        const int width = test_random_between(&state, 20, 150);
        const int height = test_random_between(&state, 5, 75);
        matched += check_match(scene_for(&state, width, height, &options), &options) / 60;
    }
    assert_true(matched > 0.4);
}

static void ranges_at_each_boundary(void **unused)
{
    (void)unused;
    static const int counts[] = {1, 2, 3, 4, 33, 63, 64, 65, 128, 129, 147, 256, 257, 511, 512};
    uint64_t state = 2;
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        for (int kind = 0; kind < 4; kind++) {
            vxr_stereo_options options = documented_defaults();
            options.disparities = counts[i];
            options.min_disparity = -counts[i] / 2;
            options.speckle = VXR_STEREO_OFF;
            options.paths = kind == 1 ? 8 : 4;
            options.p2 = kind == 2 ? 1536 : 127;
            options.method = kind == 3 ? VXR_STEREO_BLOCK : VXR_STEREO_SGM;
            options.window = 3;
            const int width = counts[i] / 2 + 41;
            assert_true(check_match(scene_for(&state, width, 11, &options), &options) > 0.02);
        }
}

/* Noise against noise puts winners at every index, and drives every sum to its limit. */
static void unrelated_views(void **unused)
{
    (void)unused;
    uint64_t state = 3;
    for (int round = 0; round < 12; round++) {
        vxr_stereo_options options = random_options(&state);
        options.disparities = 64 << round % 4;
        options.min_disparity = -options.disparities / 2;
        options.uniqueness = options.speckle = VXR_STEREO_OFF;
        options.p1 = options.p2 = round < 8 ? 127 : VXR_MAX_STEREO_PENALTY;
        options.paths = round < 8 ? 4 : 8;
        const scene pair = {test_random_pixels(&state, options.disparities, 9, VXR_U8),
                            test_random_pixels(&state, options.disparities, 9, VXR_U8)};
        assert_true(check_match(pair, &options) > 0.1);
    }
}

static void tiny_and_thin_images(void **unused)
{
    (void)unused;
    static const int sizes[][2] = {{1, 1},  {2, 1},  {1, 2},   {3, 3},   {7, 8},   {8, 9},
                                   {1, 70}, {3, 90}, {700, 1}, {531, 2}, {32, 32}, {33, 65}};
    uint64_t state = 4;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        for (int kind = 0; kind < 3; kind++) {
            vxr_stereo_options options = random_options(&state);
            options.method = kind == 2 ? VXR_STEREO_BLOCK : VXR_STEREO_SGM;
            options.paths = kind ? 8 : 4;
            options.min_disparity = -1;
            options.disparities = test_random_between(&state, 2, 9);
            options.speckle = VXR_STEREO_OFF;
            options.window = ANY_OF(&state, 3, VXR_MAX_STEREO_WINDOW);
            check_match(scene_for(&state, sizes[i][0], sizes[i][1], &options), &options);
        }
}

static void ranges_beyond_the_image(void **unused)
{
    (void)unused;
    static const int shifts[] = {-100000, -200, -128, 39, 40, 100000};
    uint64_t state = 5;
    for (size_t i = 0; i < sizeof shifts / sizeof *shifts; i++) {
        vxr_stereo_options options = documented_defaults();
        options.min_disparity = shifts[i];
        options.fill_holes = i % 2;
        options.speckle = VXR_STEREO_OFF;
        check_match(scene_of_boxes(&state, 40, 12, -5, 5), &options);
    }
}

static void every_format_and_mix(void **unused)
{
    (void)unused;
    static const vxr_format formats[] = {VXR_U8, VXR_U8C3, VXR_U8C4, VXR_U16, VXR_U16C3, VXR_U16C4};
    uint64_t state = 6;
    vxr_stereo_options options = documented_defaults();
    options.disparities = 12;
    for (int i = 0; i < 36; i++) {
        scene pair = scene_for(&state, 70, 24, &options);
        const int bits = ANY_OF(&state, 8, 10, 12, 16);
        scene_convert(&state, &pair.left, formats[i / 6], i / 6 < 3 ? 8 : bits);
        scene_convert(&state, &pair.right, formats[i % 6], i % 6 < 3 ? 8 : bits);
        assert_true(check_match(pair, &options) > 0.4);
    }
}

/* Islands that wind through many tiles and bands, with limits on both sides of their sizes. */
static void speckles_of_every_size(void **unused)
{
    (void)unused;
    static const int limits[] = {3, 40, 700, 5000, INT32_MAX};
    double last = 1;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        uint64_t state = 7;
        vxr_stereo_options options = documented_defaults();
        options.disparities = 24;
        options.p1 = options.p2 = 6;
        options.speckle = limits[i];
        const double matched = check_match(scene_for(&state, 230, 140, &options), &options);
        assert_true(matched < last);
        last = matched;
    }
    assert_true(last == 0);
}

static void the_accurate_mode_with_any_options_and_formats(void **unused)
{
    (void)unused;
    static const vxr_format formats[] = {VXR_U8, VXR_U8C3, VXR_U8C4, VXR_U16, VXR_U16C3, VXR_U16C4};
    uint64_t state = 12;
    double matched = 0;
    for (int round = 0; round < 12; round++) {
        vxr_stereo_options options = random_options(&state);
        options.accurate = true;
        options.disparities = test_random_between(&state, 1, 30);
        options.method = round % 4 ? VXR_STEREO_SGM : VXR_STEREO_BLOCK;
        const int width = test_random_between(&state, 50, 110);
        scene pair = scene_for(&state, width, test_random_between(&state, 15, 40), &options);
        const int bits = ANY_OF(&state, 8, 10, 12, 16), left = round % 6;
        const int right = round < 6 ? left : (left + 4) % 6;
        scene_convert(&state, &pair.left, formats[left], left < 3 ? 8 : bits);
        scene_convert(&state, &pair.right, formats[right], right < 3 ? 8 : bits);
        matched += check_match(pair, &options) / 12;
    }
    assert_true(matched > 0.4);
}

/* Width, height and range. The first has a hole wider than a ray is long. */
static void the_accurate_mode_at_its_limits(void **unused)
{
    (void)unused;
    static const int cases[][4] = {{150, 30, 90, 9},   {1, 1, 0, 2},       {2, 40, -1, 3},
                                   {90, 1, 0, 8},      {40, 9, 100000, 4}, {40, 9, -100000, 4},
                                   {290, 5, -256, 512}};
    uint64_t state = 13;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        vxr_stereo_options options = documented_defaults();
        options.accurate = true;
        options.min_disparity = cases[i][2];
        options.disparities = cases[i][3];
        options.speckle = VXR_STEREO_OFF;
        check_match(scene_for(&state, cases[i][0], cases[i][1], &options), &options);
    }
}

static vxr_image_array *create_costs(vxr_device *device, const vxr_pixels *stack, int count)
{
    vxr_image_array *costs = NULL;
    assert_ok(vxr_image_array_stack(&costs, device, stack->width, stack->height / count,
                                    stack->format, count, NULL));
    return costs;
}

static vxr_pixels slice_of(const vxr_pixels *stack, int index, int count)
{
    vxr_pixels slice = *stack;
    slice.height /= count;
    slice.data = vxr_pixels_row(stack, index * slice.height);
    return slice;
}

static oracle_result select_from(vxr_stream *stream, const vxr_image_array *costs, int width,
                                 int height, const vxr_stereo_options *options)
{
    uint64_t state = 8;
    test_guarded disparity = test_guarded_create(&state, stream, width, height, VXR_F32);
    test_guarded confidence = test_guarded_create(&state, stream, width, height, VXR_U8);
    assert_ok(vxr_stereo_select(stream, costs, disparity.image, confidence.image, options));
    const oracle_result result = {test_download(stream, disparity.image),
                                  test_download(stream, confidence.image)};
    test_guarded_release(&disparity);
    test_guarded_release(&confidence);
    return result;
}

static void check_two_steps(vxr_stream *stream, const scene *pair, const vxr_pixels *stack,
                            const oracle_result *fused, const vxr_stereo_options *options)
{
    const int count = options->disparities, width = pair->left.width, height = pair->left.height;
    uint64_t state = 9;
    test_guarded members[80];
    vxr_image images[80];
    for (int i = 0; i < count; i++) {
        members[i] = test_guarded_create(&state, stream, width, height, VXR_U8);
        images[i] = members[i].image;
    }
    vxr_image_array *costs = NULL;
    assert_ok(vxr_image_array_create(&costs, images, count));
    vxr_image left = test_upload(stream, &pair->left), right = test_upload(stream, &pair->right);

    assert_ok(vxr_stereo_differences(stream, left, right, costs, options));
    assert_result_equal(select_from(stream, costs, width, height, options), fused);
    vxr_image_array_destroy(&costs);
    for (int i = 0; i < count; i++) {
        vxr_pixels actual = test_download(stream, images[i]);
        const vxr_pixels expected = slice_of(stack, i, count);
        assert_pixels_equal(&actual, &expected);
        vxr_pixels_destroy(&actual);
        test_guarded_release(&members[i]);
    }
    assert_ok(vxr_image_release(&left));
    assert_ok(vxr_image_release(&right));
}

static void two_steps_equal_the_fused_form(void **unused)
{
    (void)unused;
    uint64_t state = 10;
    for (int round = 0; round < 8; round++) {
        vxr_stereo_options options = random_options(&state);
        options.method = VXR_STEREO_BLOCK;
        const int width = test_random_between(&state, 1, 300);
        scene pair = scene_for(&state, width, test_random_between(&state, 1, 40), &options);
        vxr_pixels stack = oracle_differences(&pair.left, &pair.right, &options);
        oracle_result fused = oracle_match(&pair.left, &pair.right, &options);
        for (vxr_device *const *device = test_variants(); *device; device++)
            check_two_steps(vxr_device_stream(*device), &pair, &stack, &fused, &options);
        oracle_result_destroy(&fused);
        vxr_pixels_destroy(&stack);
        check_match(pair, &options);
    }
}

static void costs_of_the_callers_own(void **unused)
{
    (void)unused;
    uint64_t state = 11;
    for (int round = 0; round < 8; round++) {
        vxr_stereo_options options = random_options(&state);
        const int count = options.disparities = test_random_between(&state, 1, 9);
        const int width = round < 4 ? 270 : 41, height = 19;
        options.window = round < 4 ? 3 : VXR_MAX_STEREO_WINDOW;
        options.min_disparity = -2;
        options.uniqueness = round < 4 ? 5 : VXR_STEREO_OFF;
        options.speckle = VXR_STEREO_OFF;
        vxr_pixels stack =
            test_random_pixels(&state, width, height * count, round % 2 ? VXR_U16 : VXR_U8);
        oracle_result expected = oracle_select(&stack, &options);
        for (vxr_device *const *device = test_variants(); *device; device++) {
            vxr_stream *stream = vxr_device_stream(*device);
            vxr_image_array *costs = create_costs(*device, &stack, count);
            for (int i = 0; i < count; i++) {
                const vxr_pixels slice = slice_of(&stack, i, count);
                assert_ok(vxr_image_upload(stream, &slice, vxr_image_array_member(costs, i)));
            }
            assert_result_equal(select_from(stream, costs, width, height, &options), &expected);
            vxr_image_array_destroy(&costs);
        }
        oracle_result_destroy(&expected);
        vxr_pixels_destroy(&stack);
    }
}

/* More rows than a card holds at once, so that they overlap the columns. Each pair finds the last
 * one's volume in its memory. The oracle would take minutes, so the CPU stands in. */
static void large_frames_on_the_gpu(void **unused)
{
    (void)unused;
    if (!test_on_gpu())
        skip();
    uint64_t state = 11;
    vxr_device *cpu = NULL;
    assert_ok(vxr_device_create(&cpu, "cpu", NULL));
    for (int round = 0; round < 9; round++) {
        vxr_stereo_options options = documented_defaults();
        options.accurate = round >= 6;
        options.fill_holes = round == 8;
        options.disparities = round < 4 ? 256 : 120;
        options.paths = round == 5 ? 8 : 4;
        scene pair = scene_for(&state, 1920, round < 3 ? 1080 : 1283, &options);
        if (round >= 7)
            scene_convert(&state, &pair.left, round == 7 ? VXR_U8C3 : VXR_U16C4,
                          round == 7 ? 8 : 12);
        oracle_result expected = scene_match(vxr_device_stream(cpu), &pair, &options);
        assert_result_equal(scene_match(test_stream(), &pair, &options), &expected);
        oracle_result_destroy(&expected);
        scene_destroy(&pair);
    }
    assert_ok(vxr_device_destroy(&cpu));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_sizes_and_options),
        cmocka_unit_test(ranges_at_each_boundary),
        cmocka_unit_test(unrelated_views),
        cmocka_unit_test(tiny_and_thin_images),
        cmocka_unit_test(ranges_beyond_the_image),
        cmocka_unit_test(every_format_and_mix),
        cmocka_unit_test(speckles_of_every_size),
        cmocka_unit_test(the_accurate_mode_with_any_options_and_formats),
        cmocka_unit_test(the_accurate_mode_at_its_limits),
        cmocka_unit_test(two_steps_equal_the_fused_form),
        cmocka_unit_test(costs_of_the_callers_own),
        cmocka_unit_test(large_frames_on_the_gpu),
    };
    return test_main(tests);
}
