/* Real pairs through `voxrig stereo`. Row errors are measured here, by correlating patches. */
#include <stdlib.h>
#include <string.h>

#include <voxrig/io/image_file.h>

#include "lenses.h"

enum {
    RADIUS = 7,
    REACH_X = 200,
    REACH_Y = 16
};

static double correlation(const vxr_pixels pair[2], int x, int y, int dx, int dy)
{
    const int n = (2 * RADIUS + 1) * (2 * RADIUS + 1);
    int a = 0, b = 0, aa = 0, bb = 0, ab = 0;
    for (int j = -RADIUS; j <= RADIUS; j++) {
        const uint8_t *left = (const uint8_t *)vxr_pixels_row(&pair[0], y + j) + x;
        const uint8_t *right = (const uint8_t *)vxr_pixels_row(&pair[1], y + dy + j) + x - dx;
        for (int i = -RADIUS; i <= RADIUS; i++) {
            a += left[i], aa += left[i] * left[i], ab += left[i] * right[i];
            b += right[i], bb += right[i] * right[i];
        }
    }
    const double spread = ((double)n * aa - (double)a * a) * ((double)n * bb - (double)b * b);
    return ((double)n * ab - (double)a * b) / sqrt(spread + 1);
}

/* A patch that differs from its neighbours in every direction has one best place. */
static bool is_corner(const vxr_pixels *image, int x, int y)
{
    const vxr_pixels twice[2] = {*image, *image};
    for (int i = 0; i < 25; i++)
        if ((abs(i % 5 - 2) == 2 || abs(i / 5 - 2) == 2) &&
            correlation(twice, x, y, i % 5 - 2, i / 5 - 2) > 0.9)
            return false;
    return true;
}

/* The row of the patch's best match less its own, or NaN if it has no good one. */
static double row_error(const vxr_pixels pair[2], int x, int y)
{
    double best = 0.9;
    int best_x = -1, best_y = 0;
    for (int dy = -REACH_Y; dy <= REACH_Y; dy++) {
        for (int dx = 0; dx < REACH_X && x - dx > RADIUS; dx++) {
            const double score = correlation(pair, x, y, dx, dy);
            if (score > best)
                best = score, best_x = dx, best_y = dy;
        }
    }
    if (best_x < 0)
        return NAN;

    /* The peak of the quadratic through the nine nearest scores. */
    double s[3][3];
    for (int i = 0; i < 9; i++)
        s[i / 3][i % 3] = correlation(pair, x, y, best_x + i % 3 - 1, best_y + i / 3 - 1);
    const double gx = (s[1][2] - s[1][0]) / 2, gy = (s[2][1] - s[0][1]) / 2;
    const double xx = s[1][2] + s[1][0] - 2 * best, yy = s[2][1] + s[0][1] - 2 * best;
    const double xy = (s[2][2] + s[0][0] - s[2][0] - s[0][2]) / 4;
    return best_y + (xy * gx - xx * gy) / (xx * yy - xy * xy);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_row_error(const char *left, const char *right)
{
    vxr_pixels pair[2] = {{0}};
    assert_ok(vxr_image_file_read(left, &pair[0]));
    assert_ok(vxr_image_file_read(right, &pair[1]));
    assert_true(pair[0].format == VXR_U8 && pair[1].format == VXR_U8);
    double errors[1000];
    size_t count = 0;
    for (int y = 40; y < pair->height - 40; y += 23) {
        for (int x = 100; x < pair->width - 40; x += 23) {
            errors[count] = is_corner(pair, x, y) ? fabs(row_error(pair, x, y)) : NAN;
            count += isfinite(errors[count]) != 0;
        }
    }
    vxr_pixels_destroy(&pair[0]);
    vxr_pixels_destroy(&pair[1]);
    assert_true(count >= 20);
    qsort(errors, count, sizeof *errors, compare_doubles);
    print_message("median row error %.3f px, over %zu patches\n", errors[count / 2], count);
    return errors[count / 2];
}

static void assert_rectifies(const char *left, const char *right, const char *calibration)
{
    const char *images = test_format("\"$DATA/%s\" \"$DATA/%s\"", left, right);
    const test_outcome run = test_shell("voxrig stereo %s %s --left-out l.pgm --right-out r.pgm "
                                        "--json",
                                        images, calibration);
    assert_int_equal(run.status, 0);
    assert_null(strstr(run.err, "--rectified"));
    assert_true(test_json_number(run.out, "density") > 25);
    assert_true(median_row_error(test_path("l.pgm"), test_path("r.pgm")) < 0.3);

    assert_true(median_row_error(test_data_path(left), test_data_path(right)) > 10);
    assert_contains(test_shell("voxrig stereo %s --disparities 8 -o d.pfm", images).err,
                    "rectified");
}

static void euroc_rectifies(void **state)
{
    (void)state;
    assert_rectifies("euroc_pair/mav0/cam0/data/1403715273262142976.png",
                     "euroc_pair/mav0/cam1/data/1403715273262142976.png",
                     "--calib \"$DATA\"/euroc_pair/mav0/cam0/sensor.yaml "
                     "--calib \"$DATA\"/euroc_pair/mav0/cam1/sensor.yaml");
}

static void opencv_s_pair_rectifies(void **state)
{
    (void)state;
    assert_rectifies("opencv_stereo/left01.jpg", "opencv_stereo/right01.jpg",
                     "--calib \"$DATA\"/opencv_stereo/intrinsics.yml "
                     "--calib \"$DATA\"/opencv_stereo/extrinsics.yml");
}

static void a_chessboard_does_not_drag_the_range_beyond_infinity(void **state)
{
    (void)state;
    const test_outcome run = test_shell(
        "d=\"$DATA\"/opencv_stereo; voxrig stereo \"$d\"/left02.jpg \"$d\"/right02.jpg --calib "
        "\"$d\"/intrinsics.yml --calib \"$d\"/extrinsics.yml -o d.pfm --json");
    assert_int_equal(run.status, 0);
    assert_true(test_json_number(run.out, "min_disparity") == 0);
    assert_true(test_json_number(run.out, "disparities") > 175);
}

static void middlebury_s_depth_agrees_with_its_ground_truth(void **state)
{
    (void)state;
    const test_outcome run =
        test_shell("d=\"$DATA\"/middlebury_v3/trainingQ/Motorcycle; voxrig stereo \"$d\"/im0.png "
                   "\"$d\"/im1.png --calib \"$d\"/calib.txt --depth z.pfm");
    assert_int_equal(run.status, 0);
    vxr_pixels depth = {0}, truth = {0};
    assert_ok(vxr_image_file_read(test_path("z.pfm"), &depth));
    assert_ok(vxr_image_file_read(test_data_path("middlebury_v3/trainingQ/Motorcycle/disp0GT.pfm"),
                                  &truth));
    int right = 0;
    for (int i = 0; i < truth.width * truth.height; i++) {
        const double metres = 0.193001 * 999.421 / (((float *)truth.data)[i] + 32.778);
        right += fabs(((float *)depth.data)[i] / metres - 1) < 0.02;
    }
    assert_true(right > 0.7 * truth.width * truth.height);
    vxr_pixels_destroy(&truth);
    vxr_pixels_destroy(&depth);
}

static void a_colour_view_pairs_with_a_grey_one(void **state)
{
    (void)state;
    const test_outcome run = test_shell(
        "d=\"$DATA\"/rtabmap_stereo; voxrig stereo \"$d\"/left/50.jpg \"$d\"/right/50.jpg --calib "
        "\"$d\"/stereo_left.yaml --calib \"$d\"/stereo_right.yaml -o cloud.pcd --json");
    assert_int_equal(run.status, 0);
    assert_null(strstr(run.err, "warning"));
    assert_true(test_json_number(run.out, "points") > 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(euroc_rectifies),
        cmocka_unit_test(opencv_s_pair_rectifies),
        cmocka_unit_test(a_chessboard_does_not_drag_the_range_beyond_infinity),
        cmocka_unit_test(middlebury_s_depth_agrees_with_its_ground_truth),
        cmocka_unit_test(a_colour_view_pairs_with_a_grey_one),
    };
    return test_has_data() ? test_main(tests) : TEST_SKIPPED;
}
