#include <voxrig/rectify.h>

#include "lenses.h"

/* The oracle: a point's raw pixel, by the textbook. */
static void raw_pixel(const vxr_intrinsics *lens, const double point[3], double pixel[2])
{
    const double x = point[0] / point[2], y = point[1] / point[2], r = hypot(x, y);
    const double *k = lens->distortion, t = atan(r);
    double u, v;
    if (lens->lens == VXR_LENS_KANNALA_BRANDT) {
        const double angle =
            t + k[0] * pow(t, 3) + k[1] * pow(t, 5) + k[2] * pow(t, 7) + k[3] * pow(t, 9);
        u = angle * cos(atan2(y, x));
        v = angle * sin(atan2(y, x));
    } else {
        const double f = (1 + k[0] * r * r + k[1] * pow(r, 4) + k[4] * pow(r, 6)) /
                         (1 + k[5] * r * r + k[6] * pow(r, 4) + k[7] * pow(r, 6));
        u = x * f + 2 * k[2] * x * y + k[3] * (r * r + 2 * x * x);
        v = y * f + k[2] * (r * r + 2 * y * y) + 2 * k[3] * x * y;
    }
    pixel[0] = lens->fx * u + lens->cx;
    pixel[1] = lens->fy * v + lens->cy;
}

/* Where a side's camera sees the point that lies at `depth` behind a pixel of the left view. */
static void sighting(const vxr_stereo_calibration *pair, int side, double x, double y, double depth,
                     double pixel[2])
{
    const vxr_intrinsics *view = &pair->rectified.camera;
    const double(*a)[4] = pair->rectified.to_left.matrix, (*b)[4] = pair->right_to_left.matrix;
    const double ray[3] = {(x - view->cx) / view->fx, (y - view->cy) / view->fy, 1};
    double left[3] = {0}, right[3] = {0};
    for (int i = 0; i < 9; i++)
        left[i / 3] += a[i / 3][i % 3] * ray[i % 3] * depth;
    for (int i = 0; i < 9; i++)
        right[i / 3] += b[i % 3][i / 3] * (left[i % 3] - b[i % 3][3]);
    raw_pixel(side ? &pair->right : &pair->left, side ? right : left, pixel);
}

enum {
    RADIAL,
    RATIONAL,
    FISHEYE,
    UPSIDE_DOWN,
    KINDS
};

static vxr_stereo_calibration rig(int kind, int width, int height)
{
    const vxr_intrinsics lenses[] = {
        {.lens = VXR_LENS_BROWN_CONRADY, .distortion = {-0.28, 0.074, 0.002, -0.001}},
        {.lens = VXR_LENS_BROWN_CONRADY,
         .distortion = {0.9, 0.2, 0.001, 0.001, 0.01, 1.2, 0.4, 0.05}},
        {.lens = VXR_LENS_KANNALA_BRANDT, .distortion = {-0.007, 0.042, -0.04, 0.007}},
        {.lens = VXR_LENS_PINHOLE},
    };
    vxr_stereo_calibration pair = {lenses[kind], lenses[kind]};
    for (vxr_intrinsics *lens = &pair.left; lens; lens = lens == &pair.left ? &pair.right : NULL) {
        const double skewed = lens == &pair.left ? 1 : 1.03;
        lens->width = width, lens->height = height;
        lens->fx = fmax(width, height) * (kind == FISHEYE ? 0.34 : 0.7) * skewed;
        lens->fy = lens->fx * 0.99;
        lens->cx = (width - 1) * 0.48 * skewed, lens->cy = (height - 1) * 0.51 / skewed;
    }
    pair.right_to_left = kind == UPSIDE_DOWN ? turned(0, 0, 3.1, 0.11, 0.004, -0.006)
                                             : turned(0.02, -0.03, 0.015, 0.11, 0.004, -0.006);
    assert_ok(vxr_stereo_calibration_fit(&pair, width, height, (vxr_listener){0}));
    return pair;
}

static void rectify_on(vxr_device *device, const vxr_stereo_calibration *pair,
                       const vxr_pixels raw[2], vxr_pixels views[2])
{
    uint64_t seed = (uint64_t)raw->width;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_rectifier *rectifier = NULL;
    assert_ok(vxr_rectifier_create(&rectifier, device, pair));
    const vxr_intrinsics *view = &vxr_rectifier_geometry(rectifier)->camera;
    vxr_image in[2];
    test_guarded out[2];
    for (int side = 0; side < 2; side++) {
        in[side] = test_upload(stream, &raw[side]);
        out[side] = test_guarded_create(&seed, stream, view->width, view->height, raw[side].format);
    }
    assert_ok(vxr_rectify(stream, rectifier, in[0], in[1], out[0].image, out[1].image));
    vxr_rectifier_destroy(&rectifier);
    for (int side = 0; side < 2; side++) {
        views[side] = test_download(stream, out[side].image);
        test_guarded_release(&out[side]);
        assert_ok(vxr_image_release(&in[side]));
    }
}

static void destroy_both(vxr_pixels pixels[2])
{
    vxr_pixels_destroy(&pixels[0]);
    vxr_pixels_destroy(&pixels[1]);
}

/* Each raw pixel holds its own coordinates, so a rectified one tells where it came from. */
static void a_point_lands_on_one_row_at_the_disparity_of_its_depth(void **state)
{
    (void)state;
    const int width = 200, height = 150, disparity = 9;
    vxr_pixels raw[2] = {{0}}, views[2];
    assert_ok(vxr_pixels_create(raw, width, height, VXR_U16C2));
    for (int i = 0; i < 2 * width * height; i++)
        ((uint16_t *)raw->data)[i] = (uint16_t)(1 + 256 * (i & 1 ? i / 2 / width : i / 2 % width));
    raw[1] = raw[0];

    for (int kind = 0; kind < KINDS; kind++) {
        const vxr_stereo_calibration pair = rig(kind, width, height);
        const double depth = pair.rectified.camera.fx * pair.rectified.baseline / disparity;
        rectify_on(test_device(), &pair, raw, views);
        double margin = INFINITY;
        for (int i = 0; i < 2 * width * height; i++) {
            const int side = i & 1, x = i / 2 % width, y = i / 2 / width;
            const uint16_t *source = (const uint16_t *)vxr_pixels_row(&views[side], y) + 2 * x;
            double pixel[2];
            sighting(&pair, side, x + side * disparity, y, depth, pixel);
            assert_near((source[0] - 1) / 256.0, pixel[0], 0.01);
            assert_near((source[1] - 1) / 256.0, pixel[1], 0.01);
            margin = fmin(fmin(margin, fmin(pixel[0], pixel[1])),
                          fmin(width - 1 - pixel[0], height - 1 - pixel[1]));
        }
        /* The view is as wide as it can be. */
        if (kind == FISHEYE)
            assert_near(atan(width / 2.0 / pair.rectified.camera.fx), M_PI / 3, 1e-4);
        else
            assert_near(margin, 0, 0.02);
        destroy_both(views);
    }
    vxr_pixels_destroy(raw);
}

static double sample_at(const vxr_pixels *pixels, double x, double y, int channel)
{
    const void *row = vxr_pixels_row(pixels, (int)fmin(fmax(y, 0), pixels->height - 1));
    const int i =
        (int)fmin(fmax(x, 0), pixels->width - 1) * vxr_format_channels(pixels->format) + channel;
    return vxr_format_sample(pixels->format) == VXR_U8 ? ((const uint8_t *)row)[i]
                                                       : ((const uint16_t *)row)[i];
}

static double interpolate(const vxr_pixels *raw, const double at[2], int channel)
{
    if (fabs(at[0] - (raw->width - 1) / 2.0) > raw->width / 2.0 ||
        fabs(at[1] - (raw->height - 1) / 2.0) > raw->height / 2.0)
        return 0;
    const double u = round(at[0] * 256) / 256, v = round(at[1] * 256) / 256;
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const double x = floor(u) + (corner & 1), y = floor(v) + (corner >> 1);
        sum += (1 - fabs(u - x)) * (1 - fabs(v - y)) * sample_at(raw, x, y, channel);
    }
    return floor(sum + 0.5);
}

static void assert_resampled(const vxr_stereo_calibration *pair, int side, const vxr_pixels *raw,
                             const vxr_pixels *view)
{
    const double depth = pair->rectified.camera.fx * pair->rectified.baseline;
    for (int y = 0; y < view->height; y++) {
        for (int x = 0; x < view->width; x++) {
            double at[2];
            sighting(pair, side, x + side * (1 - pair->rectified.offset), y, depth, at);
            for (int c = 0; c < vxr_format_channels(raw->format); c++)
                assert_near(sample_at(view, x, y, c), interpolate(raw, at, c), 0);
        }
    }
}

static void every_format_width_and_variant_gives_the_oracle_s_bits(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (int width = 2; width <= 130; width++) {
        const int height = width > 127 ? 150 : test_random_between(&seed, 6, 20);
        vxr_stereo_calibration pair = rig(width % KINDS, width, height);
        /* A wider view of another size, which reaches past the raw images' edges. */
        pair.rectified.camera.fx *= 0.9, pair.rectified.camera.fy *= 0.9;
        pair.rectified.camera.width += width % 3 * 9;
        pair.rectified.offset = width % 5 * 0.3;
        vxr_pixels raw[2], views[2];
        for (int side = 0; side < 2; side++) {
            const int pick = test_random_between(&seed, 0, 7);
            raw[side] = test_random_pixels(
                &seed, width, height,
                vxr_format_with_channels(pick & 4 ? VXR_U16 : VXR_U8, 1 + pick % 4));
        }
        vxr_pixels expected[2];
        rectify_on(test_device(), &pair, raw, expected);
        for (int side = 0; side < 2; side++)
            assert_resampled(&pair, side, &raw[side], &expected[side]);
        for (vxr_device *const *device = test_variants(); *device; device++) {
            rectify_on(*device, &pair, raw, views);
            assert_pixels_equal(&views[0], &expected[0]);
            assert_pixels_equal(&views[1], &expected[1]);
            destroy_both(views);
        }
        destroy_both(expected);
        destroy_both(raw);
    }
}

static vxr_stereo_calibration rectified_rig(void)
{
    return (vxr_stereo_calibration){
        {40, 30, 50, 50, 18, 15}, {40, 30, 50, 50, 21, 15}, turned(0, 0, 0, 0.2, 0, 0)};
}

static void a_rectified_pair_stays_as_it_is(void **state)
{
    (void)state;
    uint64_t seed = 6;
    vxr_stereo_calibration pair = rectified_rig();
    vxr_pixels raw[2], views[2];
    raw[0] = test_random_pixels(&seed, 40, 30, VXR_U8C3);
    raw[1] = test_random_pixels(&seed, 40, 30, VXR_U16);
    rectify_on(test_device(), &pair, raw, views);
    assert_pixels_equal(&views[0], &raw[0]);
    assert_pixels_equal(&views[1], &raw[1]);
    assert_ok(vxr_stereo_calibration_fit(&pair, 40, 30, (vxr_listener){0}));
    assert_true(pair.rectified.offset == 3 && pair.rectified.baseline == 0.2);
    destroy_both(views);
    destroy_both(raw);
}

static void matches_with_unseen_pixels_are_removed(void **state)
{
    (void)state;
    /* The left camera fills the view's columns from 5 on, and the right one from 12 on. */
    vxr_stereo_calibration pair = rectified_rig();
    pair.rectified = (vxr_stereo_geometry){{40, 30, 50, 50, 23, 15}, 0.2, 10, vxr_pose_identity()};
    vxr_rectifier *rectifier = NULL;
    assert_ok(vxr_rectifier_create(&rectifier, test_device(), &pair));
    float values[30][40];
    for (int i = 0; i < 30 * 40; i++)
        values[i / 40][i % 40] = i < 40 ? INFINITY : 8.25f;
    vxr_image disparity = test_upload(test_stream(), &(vxr_pixels){values, 160, 40, 30, VXR_F32});
    vxr_image confidence = {0};
    assert_ok(vxr_image_create(&confidence, test_device(), 40, 30, VXR_U8, NULL));
    assert_ok(vxr_image_fill(test_stream(), confidence, 9));
    assert_ok(vxr_rectify_mask(test_stream(), rectifier, disparity, confidence));
    assert_fails(vxr_rectify_mask(test_stream(), rectifier, confidence, (vxr_image){0}),
                 VXR_ERROR_ARGUMENT, "disparity is u8");

    vxr_pixels after[2] = {test_download(test_stream(), disparity),
                           test_download(test_stream(), confidence)};
    for (int i = 40; i < 30 * 40; i++) {
        const int x = i % 40;
        const bool kept = (x >= 5 && x < 8) || x >= 20;
        assert_true(((float *)after[0].data)[i] == (kept ? 8.25f : INFINITY));
        assert_int_equal(((uint8_t *)after[1].data)[i], kept ? 9 : 0);
    }
    destroy_both(after);
    assert_ok(vxr_image_release(&confidence));
    assert_ok(vxr_image_release(&disparity));
    vxr_rectifier_destroy(&rectifier);
}

static void bad_calibrations_are_refused_by_name(void **state)
{
    (void)state;
    const struct {
        vxr_pose right_to_left;
        const char *word;
    } cases[] = {
        {turned(0, 0, 0, -0.1, 0, 0), "180 degrees"},
        {turned(0, 0, 0, 0, 0.1, 0), "side by side"},
        {turned(0, 0, 0, 0, 0, 0), "side by side"},
        {turned(0, 1.5, 0, 0.1, 0, 0), "no view in common"},
        {{{{0}}}, "singular"},
    };
    vxr_stereo_calibration pair = rectified_rig();
    vxr_rectifier *rectifier = NULL;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        pair.right_to_left = cases[i].right_to_left;
        assert_fails(vxr_rectifier_create(&rectifier, test_device(), &pair), VXR_ERROR_ARGUMENT,
                     cases[i].word);
    }
    pair = rig(RADIAL, 40, 30);
    assert_fails(vxr_stereo_calibration_fit(&pair, 80, 60, (vxr_listener){0}), VXR_ERROR_ARGUMENT,
                 "40x30", "80x60");
    pair.right_to_left.matrix[1][3] += 0.01;
    assert_fails(vxr_rectifier_create(&rectifier, test_device(), &pair), VXR_ERROR_ARGUMENT,
                 "zero `rectified`");
    assert_null(rectifier);
}

static void bad_images_are_refused_by_name(void **state)
{
    (void)state;
    const vxr_stereo_calibration pair = rig(RADIAL, 40, 30);
    vxr_rectifier *rectifier = NULL;
    assert_ok(vxr_rectifier_create(&rectifier, test_device(), &pair));
    vxr_image a[5] = {{0}};
    for (int i = 0; i < 5; i++)
        assert_ok(vxr_image_create(&a[i], test_device(), i == 3 ? 41 : 40, 30,
                                   i == 4 ? VXR_F32 : VXR_U8, NULL));
    static const struct {
        int images[4];
        const char *word;
    } cases[] = {
        {{0, 0, 1, 1}, "overlaps"},       {{0, 1, 2, 0}, "overlaps"},
        {{0, 3, 1, 2}, "right is 41x30"}, {{0, 0, 3, 2}, "left_out is 41x30"},
        {{4, 0, 1, 2}, "left is f32"},    {{0, 0, 1, 4}, "right_out is f32"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const int *k = cases[i].images;
        assert_fails(vxr_rectify(test_stream(), rectifier, a[k[0]], a[k[1]], a[k[2]], a[k[3]]),
                     VXR_ERROR_ARGUMENT, cases[i].word);
    }
    for (int i = 0; i < 5; i++)
        assert_ok(vxr_image_release(&a[i]));
    vxr_rectifier_destroy(&rectifier);
}

static vxr_status raw_to_depth(vxr_device *device, void *data)
{
    vxr_stream *stream = vxr_device_stream(device);
    vxr_rectifier *rectifier = NULL;
    vxr_image a[4] = {{0}};
    vxr_status status = vxr_rectifier_create(&rectifier, device, data);
    for (int i = 0; i < 4 && !status; i++) {
        status = vxr_image_create(&a[i], device, 40, 30, i == 3 ? VXR_F32 : VXR_U8, NULL);
        status = status ? status : vxr_image_fill(stream, a[i], 0);
    }
    status = status ? status : vxr_rectify(stream, rectifier, a[0], a[0], a[1], a[2]);
    status = status ? status : vxr_rectify_mask(stream, rectifier, a[3], a[1]);
    if (!status)
        status =
            vxr_disparity_to_depth(stream, vxr_rectifier_geometry(rectifier), a[3], a[3], NULL);
    for (int i = 0; i < 4; i++)
        vxr_image_release(&a[i]);
    vxr_rectifier_destroy(&rectifier);
    return status;
}

static void survives_running_out_of_memory(void **state)
{
    (void)state;
    vxr_stereo_calibration pair = rig(RADIAL, 40, 30);
    test_each_allocation_failing(raw_to_depth, &pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_lands_on_one_row_at_the_disparity_of_its_depth),
        cmocka_unit_test(every_format_width_and_variant_gives_the_oracle_s_bits),
        cmocka_unit_test(a_rectified_pair_stays_as_it_is),
        cmocka_unit_test(matches_with_unseen_pixels_are_removed),
        cmocka_unit_test(bad_calibrations_are_refused_by_name),
        cmocka_unit_test(bad_images_are_refused_by_name),
        cmocka_unit_test(survives_running_out_of_memory),
    };
    return test_main(tests);
}
