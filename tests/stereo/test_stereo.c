/* What the matcher finds in scenes whose answer is known. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "scene.h"
#include "stereo/plan.h"

static const vxr_image no_image = {0};

static float disparity_at(const oracle_result *result, int x, int y)
{
    return ((const float *)vxr_pixels_row(&result->disparity, y))[x];
}

/* The share of the pixels in columns begin to end that lie within `tolerance` of `wanted`, which
 * may be INFINITY. */
static double share_near(const oracle_result *result, int begin, int end, float wanted,
                         float tolerance)
{
    int near = 0;
    for (int y = 0; y < result->disparity.height; y++)
        for (int x = begin; x < end; x++) {
            const float found = disparity_at(result, x, y);
            near += found == wanted || fabsf(found - wanted) <= tolerance;
        }
    return (double)near / ((end - begin) * result->disparity.height);
}

/* Destroys the pair. */
static oracle_result match(scene pair, const vxr_stereo_options *options)
{
    const oracle_result result = scene_match(test_stream(), &pair, options);
    scene_destroy(&pair);
    return result;
}

static void defaults_are_the_documented_ones(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    scene pair = scene_of_boxes(&state, 200, 60, 0, 127);
    vxr_stereo_options spelled = documented_defaults();
    oracle_result expected = oracle_match(&pair.left, &pair.right, &spelled);
    assert_result_equal(scene_match(test_stream(), &pair, NULL), &expected);
    oracle_result_destroy(&expected);

    spelled.method = VXR_STEREO_BLOCK;
    expected = oracle_match(&pair.left, &pair.right, &spelled);
    assert_result_equal(match(pair, VXR_OPTIONS(vxr_stereo_options, .method = VXR_STEREO_BLOCK)),
                        &expected);
    oracle_result_destroy(&expected);
}

static void walls_are_matched_up_to_the_left_edge(void **unused)
{
    (void)unused;
    uint64_t state = 2;
    for (int method = VXR_STEREO_SGM; method <= VXR_STEREO_BLOCK; method++) {
        oracle_result result = match(scene_of_wall(&state, 160, 40, 5, 0),
                                     VXR_OPTIONS(vxr_stereo_options, .method = method));
        assert_true(share_near(&result, 7, 20, 5, 0.5f) > 0.97);
        assert_true(share_near(&result, 20, 160, 5, 0.5f) > 0.99);
        assert_true(share_near(&result, 0, 3, INFINITY, 0) > 0.97);
        oracle_result_destroy(&result);
    }
}

static void ranges_need_not_be_powers_of_two_or_start_at_zero(void **unused)
{
    (void)unused;
    static const struct {
        int first, count, wall;
    } cases[] = {{0, 148, 147}, {-30, 25, -12}, {600, 7, 603}, {0, 512, 511}, {9, 1, 9}};
    uint64_t state = 3;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const int wall = cases[i].wall, begin = wall > 0 ? wall + 4 : 0;
        oracle_result result =
            match(scene_of_wall(&state, begin + 120, 24, wall, 0),
                  VXR_OPTIONS(vxr_stereo_options, .min_disparity = cases[i].first,
                              .disparities = cases[i].count, .whole_pixels = true));
        assert_true(share_near(&result, begin, begin + 100, (float)wall, 0) > 0.99);
        oracle_result_destroy(&result);
    }
}

static void fractions_of_a_pixel_are_found(void **unused)
{
    (void)unused;
    uint64_t state = 4;
    for (int tenths = 0; tenths < 10; tenths++) {
        const float wall = 6 + 0.1f * (float)tenths;
        oracle_result result = match(scene_of_wall(&state, 120, 40, wall, 0), NULL);
        assert_true(share_near(&result, 12, 116, wall, 0.25f) > 0.9);
        oracle_result_destroy(&result);
    }
}

static void a_second_pair_leaves_nothing_of_the_first(void **unused)
{
    (void)unused;
    uint64_t state = 5;
    vxr_stream *stream = test_stream();
    vxr_image disparity = {0};
    assert_ok(vxr_image_create(&disparity, test_device(), 131, 37, VXR_F32, NULL));
    assert_ok(vxr_image_fill(stream, disparity, 0x42));
    for (int round = 0; round < 4; round++) {
        vxr_stereo_options options = documented_defaults();
        options.method = round < 2 ? VXR_STEREO_SGM : VXR_STEREO_BLOCK;
        scene pair = scene_of_wall(&state, 131, 37, round % 2 ? 4 : 19, 0);
        vxr_image left = test_upload(stream, &pair.left), right = test_upload(stream, &pair.right);
        assert_ok(vxr_stereo_match(stream, left, right, disparity, no_image, &options));

        oracle_result expected = oracle_match(&pair.left, &pair.right, &options);
        vxr_pixels actual = test_download(stream, disparity);
        assert_pixels_equal(&actual, &expected.disparity);
        assert_true(share_near(&expected, 130, 131, round % 2 ? 4 : 19, 1) > 0.8);
        vxr_pixels_destroy(&actual);
        oracle_result_destroy(&expected);
        scene_destroy(&pair);
        assert_ok(vxr_image_release(&left));
        assert_ok(vxr_image_release(&right));
    }
    assert_ok(vxr_image_release(&disparity));
}

static scene stripes(int period, int amplitude, bool smooth)
{
    uint64_t state = 6;
    const scene pair = scene_of_wall(&state, 320, 24, 0, 0);
    for (int i = 0; i < 2 * 320 * 24; i++) {
        const int side = i % 2, pixel = i / 2, phase = (pixel % 320 + 21 * side) % period;
        const double wave = smooth ? sin(2 * M_PI * phase / period) : phase < period / 2 ? 1 : -1;
        ((uint8_t *)(side ? pair.right : pair.left).data)[pixel] =
            (uint8_t)lrint(128 + amplitude * wave);
    }
    return pair;
}

/* Near the left edge fewer of the repeats lie inside the right view, and paths remember that. */
static void stripes_and_blank_walls_are_ambiguous(void **unused)
{
    (void)unused;
    for (int i = 0; i < 24; i++) {
        const int period = i % 2 ? 16 : 8, amplitude = i / 2 % 2 ? 100 : 0, kind = i / 8;
        oracle_result result =
            match(stripes(period, amplitude, i / 4 % 2),
                  VXR_OPTIONS(vxr_stereo_options, .disparities = 64, .paths = kind == 1 ? 8 : 4,
                              .method = kind == 2 ? VXR_STEREO_BLOCK : VXR_STEREO_SGM));
        assert_true(share_near(&result, 64, 320, INFINITY, 0) > 0.99);
        oracle_result_destroy(&result);
    }
}

static void uniqueness_works_at_its_extremes(void **unused)
{
    (void)unused;
    static const int percents[] = {VXR_STEREO_OFF, 1, 60, 99, 100};
    double unmatched[5];
    for (int i = 0; i < 5; i++) {
        uint64_t state = 7;
        const vxr_stereo_options *options =
            VXR_OPTIONS(vxr_stereo_options, .uniqueness = percents[i], .speckle = VXR_STEREO_OFF);
        oracle_result result = match(scene_of_boxes(&state, 150, 40, 0, 30), options);
        unmatched[i] = share_near(&result, 0, 150, INFINITY, 0);
        assert_true(i == 0 || unmatched[i] >= unmatched[i - 1]);
        oracle_result_destroy(&result);

        /* Every cost is zero. */
        result = match(stripes(8, 0, false), options);
        assert_true(share_near(&result, 0, 320, i ? INFINITY : 0, 0) == 1);
        oracle_result_destroy(&result);
    }
    assert_true(unmatched[0] < 0.3 && unmatched[4] == 1);
}

static void large_penalties_do_not_overflow(void **unused)
{
    (void)unused;
    uint64_t state = 8;
    for (int paths = 4; paths <= 8; paths += 4) {
        oracle_result result = match(scene_of_wall(&state, 900, 30, 11, 0),
                                     VXR_OPTIONS(vxr_stereo_options, .disparities = 40,
                                                 .paths = paths, .p1 = 384, .p2 = 1536));
        assert_true(share_near(&result, 16, 900, 11, 0.5f) > 0.99);
        oracle_result_destroy(&result);
    }
}

static void filled_holes_have_no_confidence(void **unused)
{
    (void)unused;
    uint64_t state = 9;
    scene pair = scene_of_wall(&state, 100, 30, 12, 0);
    oracle_result plain = scene_match(test_stream(), &pair, NULL);
    oracle_result filled = match(pair, VXR_OPTIONS(vxr_stereo_options, .fill_holes = true));
    assert_true(share_near(&plain, 0, 9, INFINITY, 0) > 0.95);
    assert_true(share_near(&filled, 0, 100, 12, 1.5f) > 0.95);
    assert_pixels_equal(&filled.confidence, &plain.confidence);
    const uint8_t *confidence = vxr_pixels_row(&filled.confidence, 15);
    assert_true(confidence[2] == 0 && confidence[60] > 200);
    oracle_result_destroy(&plain);
    oracle_result_destroy(&filled);
}

/* The right camera does not see the wall's first 30 columns. */
static void guesses_have_no_confidence_and_stay_out_of_maps(void **unused)
{
    (void)unused;
    uint64_t state = 12;
    vxr_stream *stream = test_stream();
    scene pair = scene_of_wall(&state, 100, 30, 30, 0);
    vxr_stereo_options options = *VXR_OPTIONS(vxr_stereo_options, .accurate = true);
    oracle_result guessed = scene_match(stream, &pair, &options);
    assert_true(share_near(&guessed, 0, 100, 30, 1) > 0.98);
    const uint8_t *confidence = vxr_pixels_row(&guessed.confidence, 15);
    assert_true(confidence[2] == 0 && confidence[25] == 0 && confidence[60] > 200);

    vxr_image images[] = {test_upload(stream, &pair.left), test_upload(stream, &pair.right),
                          test_upload(stream, &guessed.disparity)};
    for (int fills = 0; fills < 2; fills++) {
        options.fill_holes = fills;
        assert_ok(vxr_stereo_match_for_map(stream, images[0], images[1], images[2], &options));
        oracle_result mapped = {test_download(stream, images[2])};
        assert_true(share_near(&mapped, 0, 28, fills ? 30 : INFINITY, fills ? 1 : 0) > 0.95);
        assert_true(share_near(&mapped, 34, 100, 30, 1) > 0.98);
        oracle_result_destroy(&mapped);
    }
    for (int i = 0; i < 3; i++)
        assert_ok(vxr_image_release(&images[i]));
    oracle_result_destroy(&guessed);
    scene_destroy(&pair);
}

static void a_blank_sky_is_not_guessed(void **unused)
{
    (void)unused;
    uint64_t state = 13;
    const scene pair = scene_of_wall(&state, 100, 60, 5, 0);
    memset(pair.left.data, 255, 30 * pair.left.pitch);
    memset(pair.right.data, 255, 30 * pair.right.pitch);
    for (int i = 0; i < 100 * 30; i++) /* noise, or the paths would carry the wall's depth up */
        ((uint8_t *)pair.left.data)[i] -= (uint8_t)test_random_between(&state, 0, 3);
    oracle_result result = match(pair, VXR_OPTIONS(vxr_stereo_options, .disparities = 16,
                                                   .uniqueness = 40, .accurate = true));
    assert_true(fabsf(disparity_at(&result, 50, 45) - 5) < 0.5f);
    for (int x = 10; x < 90; x++)
        assert_true(isinf(disparity_at(&result, x, 10)));
    oracle_result_destroy(&result);
}

static void sixteen_bit_views_match_as_their_bytes_do(void **unused)
{
    (void)unused;
    uint64_t state = 10;
    scene pair = scene_of_boxes(&state, 90, 30, 0, 20);
    oracle_result expected = scene_match(test_stream(), &pair, NULL);
    for (int shift = 0; shift <= 8; shift += 2) {
        const scene deep = {test_random_pixels(&state, 90, 30, VXR_U16),
                            test_random_pixels(&state, 90, 30, VXR_U16)};
        for (int i = 0; i < 90 * 30; i++) {
            ((uint16_t *)deep.left.data)[i] = (uint16_t)(((uint8_t *)pair.left.data)[i] << shift);
            ((uint16_t *)deep.right.data)[i] = (uint16_t)(((uint8_t *)pair.right.data)[i] << shift);
        }
        assert_result_equal(match(deep, NULL), &expected);
    }
    oracle_result_destroy(&expected);
    scene_destroy(&pair);
}

typedef struct camera_thread {
    vxr_stream *stream;
    vxr_image left, right, disparity;
    vxr_status status;
} camera_thread;

static void *match_frames(void *data)
{
    camera_thread *own = data;
    for (int frame = 0; frame < 8 && !own->status; frame++)
        own->status =
            vxr_stereo_match(own->stream, own->left, own->right, own->disparity, no_image, NULL);
    return NULL;
}

static void threads_do_not_share_working_memory(void **unused)
{
    (void)unused;
    uint64_t state = 11;
    camera_thread cameras[3] = {0};
    oracle_result expected[3];
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) {
        scene pair = scene_of_boxes(&state, 160, 70, 0, 50);
        assert_ok(vxr_stream_create(&cameras[i].stream, test_device()));
        cameras[i].left = test_upload(cameras[i].stream, &pair.left);
        cameras[i].right = test_upload(cameras[i].stream, &pair.right);
        assert_ok(vxr_image_create(&cameras[i].disparity, test_device(), 160, 70, VXR_F32, NULL));
        expected[i] = match(pair, NULL);
    }
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, match_frames, &cameras[i]), 0);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_ok(cameras[i].status);
        vxr_pixels actual = test_download(cameras[i].stream, cameras[i].disparity);
        assert_pixels_equal(&actual, &expected[i].disparity);
        vxr_pixels_destroy(&actual);
        oracle_result_destroy(&expected[i]);
        assert_ok(vxr_image_release(&cameras[i].left));
        assert_ok(vxr_image_release(&cameras[i].right));
        assert_ok(vxr_image_release(&cameras[i].disparity));
        vxr_stream_destroy(&cameras[i].stream);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_the_documented_ones),
        cmocka_unit_test(walls_are_matched_up_to_the_left_edge),
        cmocka_unit_test(ranges_need_not_be_powers_of_two_or_start_at_zero),
        cmocka_unit_test(fractions_of_a_pixel_are_found),
        cmocka_unit_test(a_second_pair_leaves_nothing_of_the_first),
        cmocka_unit_test(stripes_and_blank_walls_are_ambiguous),
        cmocka_unit_test(uniqueness_works_at_its_extremes),
        cmocka_unit_test(large_penalties_do_not_overflow),
        cmocka_unit_test(filled_holes_have_no_confidence),
        cmocka_unit_test(guesses_have_no_confidence_and_stay_out_of_maps),
        cmocka_unit_test(a_blank_sky_is_not_guessed),
        cmocka_unit_test(sixteen_bit_views_match_as_their_bytes_do),
        cmocka_unit_test(threads_do_not_share_working_memory),
    };
    return test_main(tests);
}
