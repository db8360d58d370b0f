#include <locale.h>
#include <string.h>

#include <voxrig/io/calibration.h>

#include "base/common.h"
#include "camera/lenses.h"
#include "samples.h"

static char warning[1000];

/* `second` may be NULL. */
static vxr_status read_pair(const char *first, const char *second, vxr_calibration *calibration,
                            vxr_calibration_options options)
{
    const char *paths[] = {test_path("one é.txt"), test_path("two.yaml")};
    test_write_text(paths[0], first);
    test_write_text(paths[1], second ? second : "");
    options.struct_size = sizeof options;
    options.listener = (vxr_listener){keep_warning, warning};
    *warning = 0;
    *calibration = VXR_SIZED(vxr_calibration);
    return vxr_calibration_read_stereo(paths, second ? 2 : 1, calibration, &options);
}

static vxr_status decode(const char *content, vxr_calibration *calibration)
{
    *warning = 0;
    *calibration = VXR_SIZED(vxr_calibration);
    return vxr_calibration_decode(
        "lens.txt", content, strlen(content), calibration,
        VXR_OPTIONS(vxr_calibration_options, .listener = {keep_warning, warning}));
}

static void assert_usual(const vxr_intrinsics *lens)
{
    assert_true(lens->fx == 500 && lens->fy == 501 && lens->cx == 320 && lens->cy == 240.5);
}

static void each_format_gives_the_same_camera_in_any_locale(void **state)
{
    (void)state;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < VXR_COUNT_OF(cameras); i++) {
            vxr_calibration read;
            assert_ok(decode(cameras[i].content, &read));
            assert_string_equal(read.format, cameras[i].format);
            assert_usual(&read.intrinsics);
            assert_int_equal(read.intrinsics.width, cameras[i].width);
            assert_int_equal(read.intrinsics.height, cameras[i].width * 3 / 4);
            assert_int_equal(read.intrinsics.lens, cameras[i].lens);
            assert_true(read.intrinsics.distortion[1] == (cameras[i].lens ? 0.1 : 0));
            assert_true(!read.is_stereo && !*warning);
        }
        setlocale(LC_NUMERIC, pass ? "C" : "de_DE.UTF-8");
    }
}

static void four_numbers_are_a_camera_of_no_size(void **state)
{
    (void)state;
    vxr_calibration read = VXR_SIZED(vxr_calibration);
    assert_ok(vxr_calibration_read("500, 501, 320,240.5", &read, NULL));
    assert_usual(&read.intrinsics);
    assert_int_equal(read.intrinsics.width, 0);
    assert_fails(vxr_calibration_read("500,320,240", &read, NULL), VXR_ERROR_ARGUMENT,
                 "500,320,240", "fx,fy,cx,cy");
    assert_fails(vxr_calibration_read("500,0,320,240", &read, NULL), VXR_ERROR_ARGUMENT, "fy 0");
    assert_fails(vxr_calibration_read("missing.yaml", &read, NULL), VXR_ERROR_IO, "missing.yaml");
    assert_fails(vxr_calibration_read("0001.yaml", &read, NULL), VXR_ERROR_IO, "0001.yaml");
    assert_usual(&read.intrinsics);
}

static void a_depth_scale_is_read_either_way_up(void **state)
{
    (void)state;
    vxr_calibration read;
    assert_ok(decode("K: " MATRIX "\ndepth_scale: 0.00025\n", &read));
    assert_true(read.depth_scale == 0.00025);
    assert_ok(decode("K: " MATRIX "\ndepth_scale: 4000\n", &read));
    assert_true(read.depth_scale == 0.00025);
    assert_ok(decode(ORB("Camera1") "RGBD.DepthMapFactor: 4000.0\n", &read));
    assert_true(read.depth_scale == 0.00025);
    assert_ok(decode("{\"camera\": {\"K\": " MATRIX ", \"scale\": 4000}}", &read));
    assert_true(read.depth_scale == 0.00025);
    assert_ok(decode("K: " MATRIX "\nscale: 0.5\n", &read));
    assert_true(read.depth_scale == 0);
    assert_ok(decode(ORB("Camera") "Camera.model: perspective\n"
                                   "Preprocessing:\n  depthmap_factor: 4000.0\n",
                     &read));
    assert_true(read.depth_scale == 0.00025 && read.intrinsics.distortion[0] == -0.25);
    assert_ok(decode("K: " MATRIX "\ndepth:\n  scale: 4000\n", &read));
    assert_true(read.depth_scale == 0.00025);
    assert_ok(decode("K: " MATRIX "\nloss:\n  depth_scale: 0.1\nview:\n  scale: 200\n", &read));
    assert_true(read.depth_scale == 0);
}

static void guesses_and_omissions_are_announced(void **state)
{
    (void)state;
    vxr_calibration read;
    assert_ok(decode("K: " MATRIX "\nD: [0.1, 0.2, 0.1, 0.1]\n", &read));
    assert_int_equal(read.intrinsics.lens, VXR_LENS_KANNALA_BRANDT);
    assert_contains(warning, "distortion_model: plumb_bob");
    assert_ok(decode("500 2 320\n0 501 240\n0 0 1\n", &read));
    assert_contains(warning, "skew");

    static const char *const left_out[][2] = {
        {"K: " MATRIX "\nlens_distortion_k: " FIVE "\n", "line 2: lens_distortion_k"},
        {"K: " MATRIX "\ndistortion_coefficients: 0.1 0.2 0 0\n", "distortion_coefficients looks"},
        {"K: " MATRIX "\nD1: " FIVE "\n", "D1"},
        {"K: " MATRIX "\nD: " FIVE "\nk1: -0.25\nk4: 0.7\n", "k4"},
        {"K: " MATRIX "\nradial: [0.1, 0.2]\n", "radial"},
        {"K: " MATRIX "\nextra:\n  k1: 0.1\n", "k1"},
        {ORB("Camera") "Camera.d0: 0.3\n", "Camera.d0"},
        {"Camera.type: KannalaBrandt8\n" ORB("Camera") "Camera.p1: 0.3\n", "Camera.p1"},
        {"color:\n  K: [9, 0, 9, 0, 9, 9, 0, 0, 1]\ndepth:\n  K: " MATRIX "\n",
         "depth camera is taken"},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(left_out); i++) {
        assert_ok(decode(left_out[i][0], &read));
        assert_usual(&read.intrinsics);
        assert_contains(warning, left_out[i][1]);
    }
    assert_ok(decode("K: " MATRIX "\nradial: [0, 0]\n", &read));
    assert_string_equal(warning, "");
}

static vxr_status decode_with(const char *content, vxr_calibration *read,
                              const vxr_calibration_options *options)
{
    *read = VXR_SIZED(vxr_calibration);
    return vxr_calibration_decode("lens.txt", content, strlen(content), read, options);
}

#define FOR_SIZE(w, h) VXR_OPTIONS(vxr_calibration_options, .width = (w), .height = (h))

static void a_zed_s_file_gives_the_distortion_that_its_sdk_takes(void **state)
{
    (void)state;
    vxr_calibration read;
    assert_ok(decode(ZED_FILE "[LEFT_DISTO]\nk1=1\nk2=2\nk3=3\nk4=4\nk5=5\nk6=6\np1=0.01\np2=0.02\n"
                              "[RIGHT_DISTO]\nk1=0\n",
                     &read));
    assert_string_equal(warning, "");
    assert_memory_equal(read.stereo.left.distortion, ((double[]){1, 2, 0.01, 0.02, 3, 4, 5, 6}),
                        8 * sizeof(double));
    assert_true(read.stereo.right.distortion[0] == -0.17);

    assert_ok(decode(ZED("LEFT_CAM_VGA", "350") "k2=0.03\nk3=-0.02\nk4=0.01\n", &read));
    assert_int_equal(read.intrinsics.lens, VXR_LENS_KANNALA_BRANDT);
    assert_true(read.intrinsics.distortion[3] == 0.01);
    assert_contains(warning, "fisheye");

    assert_ok(decode_with(ZED_FILE, &read,
                          VXR_OPTIONS(vxr_calibration_options, .width = 672, .height = 376,
                                      .listener = {keep_warning, warning})));
    assert_contains(warning, "raw views");
}

static void a_factory_file_gives_the_lens_of_the_images_size(void **state)
{
    (void)state;
    vxr_calibration read;
    assert_ok(decode_with(ZED_FILE, &read, FOR_SIZE(672, 376)));
    assert_true(read.stereo.left.fx == 350 && read.stereo.right.fx == 351 &&
                read.intrinsics.distortion[0] == -0.17);
    assert_poses_near(read.stereo.right_to_left,
                      turned(0, -0.1, 0, 0.12 * cos(0.1), 0, 0.12 * sin(0.1)), 1e-12);
    assert_ok(decode_with(ZED_FILE, &read, NULL));
    assert_true(read.intrinsics.fx == 700 && read.intrinsics.width == 1280);
    assert_fails(decode_with(ZED_FILE, &read, FOR_SIZE(640, 480)), VXR_ERROR_FORMAT,
                 "1280x720, 672x376");

    assert_ok(decode_with(AZURE_FILE, &read, FOR_SIZE(640, 576)));
    const vxr_intrinsics *lens = &read.intrinsics;
    assert_true(lens->fx == 512 && lens->fy == 256 && lens->cx == 319.5 && lens->cy == 331.5);
    assert_memory_equal(lens->distortion, ((double[]){1, 2, 0.01, 0.02, 3, 4, 5, 6}),
                        8 * sizeof(double));
    assert_ok(decode_with(AZURE_FILE, &read, FOR_SIZE(512, 512)));
    assert_true(lens->fx == 256 && lens->cy == 255.5);
}

static void rectified_images_take_the_projection_matrix(void **state)
{
    (void)state;
    vxr_calibration read;
    assert_ok(
        decode_with(ROS("0"), &read, VXR_OPTIONS(vxr_calibration_options, .rectified = true)));
    const vxr_intrinsics *lens = &read.intrinsics;
    assert_true(lens->fx == 400 && lens->cx == 310 && lens->width == 640 &&
                lens->lens == VXR_LENS_PINHOLE);
}

static void every_lens_gets_the_same_checks(void **state)
{
    (void)state;
    const vxr_listener listener = {keep_warning, warning};
    assert_ok(vxr_intrinsics_fit(&(vxr_intrinsics){80, 60, 64, 64, 160, 29.5}, 80, 60, listener));
    assert_contains(warning, "principal point");
    assert_ok(vxr_intrinsics_fit(&(vxr_intrinsics){0, 0, 4.2, 4.2, 320, 240}, 640, 480, listener));
    assert_contains(warning, "millimetres");

    vxr_calibration read = VXR_SIZED(vxr_calibration);
    double ray[2];
    *warning = 0;
    assert_ok(vxr_calibration_read("64,-64,39.5,29.5", &read, NULL));
    assert_ok(vxr_intrinsics_fit(&read.intrinsics, 80, 60, listener));
    assert_true(vxr_intrinsics_unproject(&read.intrinsics, (double[]){39.5, 45.5}, ray));
    assert_true(ray[1] == -0.25 && !*warning);
}

static void faults_name_the_file_and_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "no camera matrix"},
        {"\x89PNG\r\n\x1A\n\x01", "not a text file"},
        {"500 0 320\n0 501 240\n", "6 numbers"},
        {"500 0 320\n0 5O1 240\n0 0 1\n", "line 2"},
        {"500 0 320\n0 nan 240\n0 0 1\n", "fy nan"},
        {"0 -1 0 1\n1 0 0 2\n0 0 1 3\n0 0 0 1\n", "not a camera matrix"},
        {"K: [0, 0, 0, 0, 0, 0, 0, 0, 0]\n", "not calibrated"},
        {"a: 1\nK: [500, 0, 320, 0, 501, 240, 0, 0]\n", "line 2: K has 8"},
        {"K: " MATRIX "\nD: [1, 2]\ndistortion_model: omni\n", "\"omni\""},
        {"K: " MATRIX "\nD: [1, 2, 3, 4, 5]\ndistortion_model: equidistant\n", "has 4"},
        {"K: " MATRIX "\nwidth: 640\n", "640x0"},
        {"camera_model: ds\nintrinsics: [1, 2, 3, 4, 5, 6]\n", "\"ds\""},
        {"{\"fx\": 500, \"fy\": 500, \"ppx\": 3}", "ppy (or cy) is missing"},
        {"{\"name\": 1}", "not a calibration"},
        {"<opencv_storage>\n", "not valid XML"},
        {"<?xml version=\"1.0\"?><!DOCTYPE a [<!ENTITY b \"c\">]><a/>", "DOCTYPE"},
        {"model_type: MEI\nprojection_parameters:\n  gamma1: 500\n", "\"MEI\""},
        {"front:\n  K: " MATRIX "\nrear:\n  K: " MATRIX "\n", "second camera"},
        {"fx=500\nfy 501\n", "line 2"},
        {"R: [0, 0, 0]\nT: [1, 0, 0]\n", "file of intrinsics"},
        {"cam0=[5 0 3; 0 5 2; 0 0 1]\ncam1=[5 0 3; 0 5 2; 0 0 1]\n", "baseline"},
        {KITTI("0", "0") KITTI("1", "-50") KITTI("1", "-60"), "already given"},
        {"camera matrix\n500 0 320\n0 501\n0 0 1\ndistortion\n", "line 3"},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++) {
        vxr_calibration read;
        assert_fails(decode(cases[i][0], &read), VXR_ERROR_FORMAT, "lens.txt", cases[i][1]);
        assert_null(read.format);
    }
}

static void each_format_gives_the_same_pair_in_either_order(void **state)
{
    (void)state;
    for (size_t i = 0; i < VXR_COUNT_OF(pairs); i++) {
        for (int first = 0; first < (pairs[i][1] ? 2 : 1); first++) {
            vxr_calibration read;
            assert_ok(
                read_pair(pairs[i][first], pairs[i][!first], &read, (vxr_calibration_options){0}));
            assert_true(read.is_stereo && !*warning);
            assert_usual(&read.stereo.left);
            assert_poses_near(read.stereo.right_to_left, turned(0, 0, 0, 0.1, 0, 0), 1e-12);
            assert_ok(vxr_stereo_calibration_fit(&read.stereo, 640, 480, (vxr_listener){0}));
            assert_near(read.stereo.rectified.baseline, 0.1, 1e-12);
        }
    }
}

static void opencv_s_r_and_t_take_points_from_left_to_right(void **state)
{
    (void)state;
    vxr_calibration read;
    assert_ok(read_pair(OPENCV_LENSES, "R: [0, 0.1, 0]\nT: [-0.2, 0, 0]\n", &read,
                        (vxr_calibration_options){0}));
    assert_poses_near(read.stereo.right_to_left,
                      turned(0, -0.1, 0, 0.2 * cos(0.1), 0, 0.2 * sin(0.1)), 1e-12);
}

static void options_pick_the_cameras_and_the_baseline(void **state)
{
    (void)state;
    vxr_calibration read;
    assert_ok(read_pair(pairs[6][0], NULL, &read, (vxr_calibration_options){.colour = true}));
    assert_near(read.stereo.rectified.baseline, 0.12, 1e-12);

    assert_ok(read_pair(ROS("0"), ROS("-40000"), &read, (vxr_calibration_options){0}));
    assert_contains(warning, "baseline = 0.1");
    assert_ok(read_pair(ROS("0"), ROS("-40000"), &read, (vxr_calibration_options){.baseline = 2}));
    assert_true(!*warning && read.stereo.rectified.baseline == 2 &&
                read.stereo.right_to_left.matrix[0][3] == 2);

    assert_ok(read_pair(cameras[0].content, NULL, &read, (vxr_calibration_options){.baseline = 3}));
    assert_usual(&read.stereo.right);
    assert_poses_near(read.stereo.right_to_left, turned(0, 0, 0, 3, 0, 0), 0);
    assert_fails(read_pair(ROS("0"), NULL, &read, (vxr_calibration_options){.baseline = 3}),
                 VXR_ERROR_FORMAT, "has distortion");
}

static void files_that_make_no_pair_say_what_is_missing(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {ROS("0"), NULL, "needs two"},
        {ROS("0"), ROS("0"), "no baseline"},
        {EUROC("0"), EUROC("0"), "given twice"},
        {OPENCV_LENSES, NULL, "R and T"},
        {OPENCV_LENSES, OPENCV_LENSES, "already gives"},
        {OST("0") OST("-40"), ROS("0"), "third camera"},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++) {
        vxr_calibration read;
        assert_fails(read_pair(cases[i][0], cases[i][1], &read, (vxr_calibration_options){0}),
                     VXR_ERROR_FORMAT, cases[i][2]);
    }
}

static void lens_models_go_by_all_their_names(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        vxr_lens lens;
    } names[] = {
        {"rational_polynomial", VXR_LENS_BROWN_CONRADY},
        {"Brown Conrady", VXR_LENS_BROWN_CONRADY},
        {"Modified Brown Conrady", VXR_LENS_MODIFIED_BROWN_CONRADY},
        {"RS2_DISTORTION_INVERSE_BROWN_CONRADY", VXR_LENS_INVERSE_BROWN_CONRADY},
        {"Ftheta", VXR_LENS_FTHETA},
        {"Kannala Brandt4", VXR_LENS_KANNALA_BRANDT},
    };
    vxr_intrinsics lens = {0};
    for (size_t i = 0; i < VXR_COUNT_OF(names); i++) {
        assert_ok(vxr_intrinsics_set_lens(&lens, names[i].name, (double[5]){0.9}, 5));
        assert_true(lens.lens == names[i].lens && lens.distortion[0] == 0.9);
    }
    assert_fails(vxr_intrinsics_set_lens(&lens, "None", (double[5]){0.9}, 5), VXR_ERROR_FORMAT,
                 "None");
    assert_ok(vxr_intrinsics_set_lens(&lens, "unheard of", (double[5]){0}, 5));
    assert_true(lens.lens == VXR_LENS_PINHOLE && lens.distortion[0] == 0);
}

static vxr_status read_each_pair(vxr_device *device, void *data)
{
    (void)device, (void)data;
    vxr_calibration read;
    VXR_TRY(read_pair(EUROC("0"), EUROC("1"), &read, (vxr_calibration_options){0}));
    VXR_TRY(decode(ZED_FILE, &read));
    VXR_TRY(decode("<opencv_storage>" XML("K", "5 0 3 0 5 2 0 0 1") "</opencv_storage>", &read));
    return decode(cameras[0].content, &read);
}

static void survives_running_out_of_memory(void **state)
{
    (void)state;
    test_each_allocation_failing(read_each_pair, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_gives_the_same_camera_in_any_locale),
        cmocka_unit_test(four_numbers_are_a_camera_of_no_size),
        cmocka_unit_test(a_depth_scale_is_read_either_way_up),
        cmocka_unit_test(guesses_and_omissions_are_announced),
        cmocka_unit_test(a_zed_s_file_gives_the_distortion_that_its_sdk_takes),
        cmocka_unit_test(a_factory_file_gives_the_lens_of_the_images_size),
        cmocka_unit_test(rectified_images_take_the_projection_matrix),
        cmocka_unit_test(every_lens_gets_the_same_checks),
        cmocka_unit_test(faults_name_the_file_and_the_cause),
        cmocka_unit_test(each_format_gives_the_same_pair_in_either_order),
        cmocka_unit_test(opencv_s_r_and_t_take_points_from_left_to_right),
        cmocka_unit_test(options_pick_the_cameras_and_the_baseline),
        cmocka_unit_test(files_that_make_no_pair_say_what_is_missing),
        cmocka_unit_test(lens_models_go_by_all_their_names),
        cmocka_unit_test(survives_running_out_of_memory),
    };
    return test_main(tests);
}
