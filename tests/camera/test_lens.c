#include "lenses.h"

static void agrees_with_librealsense_to_a_tenth_of_a_millimetre(void **state)
{
    (void)state;
    /* librealsense 2.56.5's points at a depth of 4 m. It does not deproject the modified model, so
     * there the pixels are its projections of the points. */
    static const struct {
        double pixel[2], point[2];
    } answers[REALSENSE_LENSES][4] = {
        {{{0, 0}, {-3.971731, -2.251031}},
         {{847, 479}, {4.009423, 2.265174}},
         {{106, 360}, {-2.972909, 1.143194}},
         {{530, 160}, {1.022379, -0.742487}}},
        {{{4.81439, 5.25529}, {-2.02, -1.59}},
         {{631.25745, 473.80115}, {2.12, 1.51}},
         {{81.67104, 358.65503}, {-1.5, 0.74}},
         {{398.87607, 161.03824}, {0.57, -0.55}}},
        {{{0, 0}, {-2.358839, -1.868337}},
         {{639, 479}, {2.446414, 1.733199}},
         {{80, 360}, {-1.860687, 0.914308}},
         {{400, 160}, {0.741863, -0.716062}}},
        {{{0, 0}, {-4.070017, -2.289326}},
         {{1279, 719}, {3.967509, 2.234056}},
         {{160, 540}, {-3.087083, 1.114643}},
         {{800, 240}, {0.956294, -0.780235}}},
        {{{60, 50}, {-9.780428, -7.252297}},
         {{600, 400}, {10.699714, 5.978263}},
         {{80, 360}, {-6.686087, 3.291217}},
         {{400, 160}, {1.618078, -1.628132}}},
        {{{0, 0}, {-2.834446, -1.552270}},
         {{1279, 719}, {2.721837, 1.568568}},
         {{160, 540}, {-2.142245, 0.789301}},
         {{800, 240}, {0.643610, -0.517450}}},
        {{{424, 60}, {0.067657, -10.199730}},
         {{760, 470}, {10.804465, 2.249964}},
         {{212, 600}, {-4.615267, 4.407884}},
         {{530, 266}, {1.722251, -2.122124}}},
    };
    for (int lens = 0; lens < REALSENSE_LENSES; lens++) {
        for (int i = 0; i < 4; i++) {
            double ray[2];
            assert_true(
                vxr_intrinsics_unproject(&realsense_lenses[lens], answers[lens][i].pixel, ray));
            assert_near(4 * ray[0], answers[lens][i].point[0], 1e-4);
            assert_near(4 * ray[1], answers[lens][i].point[1], 1e-4);
        }
    }
}

static void agrees_with_opencv(void **state)
{
    (void)state;
    /* cv::projectPoints and cv::fisheye::projectPoints, of OpenCV 5.1. */
    static const double rays[3][2] = {{-0.55, -0.4}, {0.6, 0.45}, {0.1, -0.3}};
    static const struct {
        vxr_intrinsics lens;
        double pixels[3][2];
    } answers[] = {
        {{640,
          480,
          530,
          528,
          322.5,
          236.25,
          VXR_LENS_BROWN_CONRADY,
          {-0.28, 0.074, 0.0012, -0.0008, 0.01}},
         {{63.6739125, 49.1582944}, {598.2263036, 442.7989702}, {373.96671, 82.369152}}},
        {{640,
          480,
          530,
          528,
          322.5,
          236.25,
          VXR_LENS_BROWN_CONRADY,
          {-0.128, -0.09, 0.001, -0.002, 0.175, 0.126, 0.099, -0.243}},
         {{62.2922111, 48.3214925}, {600.9043785, 445.007847}, {373.9355426, 82.2616612}}},
        {{640,
          480,
          530,
          528,
          322.5,
          236.25,
          VXR_LENS_BROWN_CONRADY,
          {-0.128, -0.09, 0.001, -0.002, 0.175, 0.126, 0.099, -0.243, 0.003, -0.001, 0.002, 0.0015,
           0.02, -0.03}},
         {{68.3369482, 52.7853046}, {608.5499192, 451.1651611}, {373.9628248, 82.8213852}}},
        {{640,
          480,
          530,
          528,
          322.5,
          236.25,
          VXR_LENS_KANNALA_BRANDT,
          {-0.013, 0.021, -0.017, 0.004}},
         {{67.1945172, 51.2739521}, {594.5609252, 439.5257101}, {373.7784891, 82.9950438}}},
    };
    for (size_t k = 0; k < sizeof answers / sizeof *answers; k++) {
        for (int i = 0; i < 3; i++) {
            double pixel[2], ray[2];
            assert_true(vxr_intrinsics_project(&answers[k].lens, rays[i], pixel));
            assert_true(vxr_intrinsics_unproject(&answers[k].lens, answers[k].pixels[i], ray));
            for (int axis = 0; axis < 2; axis++) {
                assert_near(pixel[axis], answers[k].pixels[i][axis], 1e-6);
                assert_near(ray[axis], rays[i][axis], 1e-8);
            }
        }
    }
}

/* Strong lenses too, on which a fixed number of plain iterations stops pixels short. */
static void every_ray_comes_back_from_its_pixel(void **state)
{
    (void)state;
    uint64_t seed = 2;
    int projected = 0;
    for (int trial = 0; trial < 20000; trial++) {
        vxr_intrinsics lens = realsense_lenses[trial % REALSENSE_LENSES];
        if (lens.lens != VXR_LENS_PINHOLE && lens.lens != VXR_LENS_FTHETA) {
            lens.distortion[0] = 0.7 * test_random_unit(&seed) - 0.4;
            lens.distortion[1] = 0.1 + 0.1 * test_random_unit(&seed);
        }
        const double ray[2] = {trial < 7 ? 0 : 2 * test_random_unit(&seed) - 1,
                               trial < 7 ? 0 : 1.5 * test_random_unit(&seed) - 0.75};
        double pixel[2], back[2];
        if (!vxr_intrinsics_project(&lens, ray, pixel))
            continue;
        projected++;
        assert_true(vxr_intrinsics_unproject(&lens, pixel, back));
        assert_near(back[0], ray[0], 1e-8);
        assert_near(back[1], ray[1], 1e-8);
    }
    assert_true(projected > 19900);
}

static void nothing_is_seen_beyond_a_fold(void **state)
{
    (void)state;
    /* r - 0.5 r^3 + 0.06 r^5 rises to 0.572 at r = 0.89, falls, and rises again from 2.05. */
    const vxr_intrinsics lens = {200, 200, 100, 100, 0, 0, VXR_LENS_BROWN_CONRADY, {-0.5, 0.06}};
    double out[2] = {7, 7};
    assert_false(vxr_intrinsics_project(&lens, (double[]){1.2, 0}, out));
    assert_false(vxr_intrinsics_project(&lens, (double[]){2.5, 0}, out));
    assert_false(vxr_intrinsics_unproject(&lens, (double[]){58, 0}, out));
    assert_false(vxr_intrinsics_unproject(&lens, (double[]){260, 0}, out));
    assert_false(vxr_intrinsics_unproject(&lens, (double[]){NAN, 0}, out));
    assert_true(out[0] == 7 && out[1] == 7);
    assert_true(vxr_intrinsics_unproject(&lens, (double[]){56.36608, 0}, out));
    assert_near(out[0], 0.8, 1e-9);

    /* Here the pixel's own radius lies past the fold, though its ray does not. */
    const vxr_intrinsics bulge = {200, 200, 100, 100, 0, 0, VXR_LENS_BROWN_CONRADY, {1, -0.7}};
    assert_true(vxr_intrinsics_unproject(&bulge, (double[]){130, 0}, out));
    assert_near(out[0], 1, 1e-9);
}

static void a_fisheye_has_no_ray_past_ninety_degrees(void **state)
{
    (void)state;
    const vxr_intrinsics lens = {400, 400, 100, 100, 0, 0, VXR_LENS_KANNALA_BRANDT, {0}};
    double ray[2];
    assert_true(vxr_intrinsics_unproject(&lens, (double[]){100, 0}, ray));
    assert_near(ray[0], tan(1), 1e-12);
    assert_false(vxr_intrinsics_unproject(&lens, (double[]){160, 0}, ray));
    assert_false(vxr_intrinsics_unproject(&realsense_lenses[4], (double[]){800, 242}, ray));
}

static void bad_intrinsics_are_refused_by_name(void **state)
{
    (void)state;
    static const struct {
        vxr_intrinsics lens;
        const char *word;
    } cases[] = {
        {{0, 480, 500, 500, 320, 240}, "0x480"},
        {{640, 40000, 500, 500, 320, 240}, "32767"},
        {{640, 480, 0, 500, 320, 240}, "fx 0"},
        {{640, 480, -500, 500, 320, 240}, "fx -500"},
        {{640, 480, 500, 0, 320, 240}, "fy 0"},
        {{640, 480, 500, 500, NAN, 240}, "principal point"},
        {{640, 480, 500, 500, 320, 240, 17}, "no vxr_lens"},
        {{640, 480, 500, 500, 320, 240, VXR_LENS_PINHOLE, {0.1}}, "pinhole"},
        {{640, 480, 500, 500, 320, 240, VXR_LENS_KANNALA_BRANDT, {0, 0, 0, 0, 1}}, "[4]"},
        {{640, 480, 500, 500, 320, 240, VXR_LENS_BROWN_CONRADY, {INFINITY}}, "finite"},
        {{640, 480, 500, 500, 320, 240, VXR_LENS_FTHETA}, "f-theta"},
        {{640, 480, 1e-40, 500, 320, 240}, "no lens"},
        {{640, 480, 500, 500, 320, 1e300}, "no lens"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(vxr_intrinsics_check(&cases[i].lens), VXR_ERROR_ARGUMENT, cases[i].word);
}

static void fitting_takes_a_size_or_refuses_another(void **state)
{
    (void)state;
    char warning[1000] = "";
    const vxr_listener listener = {keep_warning, warning};
    vxr_intrinsics lens = {0, 0, 525, 525, 319.5, 239.5}, other = lens;
    assert_ok(vxr_intrinsics_fit(&lens, 640, 480, listener));
    assert_true(lens.width == 640 && lens.height == 480 && !*warning);
    assert_fails(vxr_intrinsics_fit(&lens, 320, 240, listener), VXR_ERROR_ARGUMENT, "640x480",
                 "320x240");
    assert_ok(vxr_intrinsics_fit(&other, 320, 240, listener));
    assert_contains(warning, "639x479");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_librealsense_to_a_tenth_of_a_millimetre),
        cmocka_unit_test(agrees_with_opencv),
        cmocka_unit_test(every_ray_comes_back_from_its_pixel),
        cmocka_unit_test(nothing_is_seen_beyond_a_fold),
        cmocka_unit_test(a_fisheye_has_no_ray_past_ninety_degrees),
        cmocka_unit_test(bad_intrinsics_are_refused_by_name),
        cmocka_unit_test(fitting_takes_a_size_or_refuses_another),
    };
    return test_main(tests);
}
