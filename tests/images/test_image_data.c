/* Real images and video. */
#include <ftw.h>
#include <math.h>
#include <png.h>
#include <string.h>

#include <voxrig/io/frames.h>
#include <voxrig/io/image_file.h>

#include "support/test.h"

static int images_seen, pngsuite_seen;

static void expect_libpngs_rows(const char *path, const vxr_pixels *pixels)
{
    FILE *file = fopen(path, "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_read_png(png, info, PNG_TRANSFORM_PACKING | PNG_TRANSFORM_SWAP_ENDIAN, NULL);
    assert_int_equal(pixels->height, png_get_image_height(png, info));
    assert_int_equal(pixels->pitch, png_get_rowbytes(png, info));
    for (int y = 0; y < pixels->height; y++)
        assert_int_equal(
            memcmp(vxr_pixels_row(pixels, y), png_get_rows(png, info)[y], pixels->pitch), 0);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(file);
}

static int visit(const char *path, const struct stat *about, int kind)
{
    (void)about;
    if (kind != FTW_F || !vxr_image_file_named(path))
        return 0;
    vxr_pixels pixels = {0};
    assert_ok(vxr_image_file_read(path, &pixels));
    if (strstr(path, ".png"))
        expect_libpngs_rows(path, &pixels);
    vxr_pixels_destroy(&pixels);
    images_seen++;
    pngsuite_seen += strstr(path, "pngsuite") != NULL;
    return 0;
}

static void every_image_opens_and_each_png_equals_libpngs(void **state)
{
    (void)state;
    assert_int_equal(ftw(test_data_path("."), visit, 8), 0);
    assert_int_equal(pngsuite_seen, 28);
    assert_true(images_seen > 100);
}

static void middlebury_truth_has_its_stated_range(void **state)
{
    (void)state;
    vxr_pixels truth = {0};
    assert_ok(vxr_image_file_read(test_data_path("middlebury_v3/trainingQ/Motorcycle/disp0GT.pfm"),
                                  &truth));
    float low = INFINITY, high = 0;
    for (int i = 0; i < truth.width * truth.height; i++) {
        const float disparity = ((const float *)truth.data)[i];
        low = fminf(low, disparity);
        high = isfinite(disparity) ? fmaxf(high, disparity) : high;
    }
    assert_true(fabsf(low - 9.2f) < 0.1f && fabsf(high - 62.9f) < 0.1f);
    vxr_pixels_destroy(&truth);
}

static void a_real_clip_survives_its_residuals(void **state)
{
    (void)state;
    const test_outcome outcome = test_shell(
        "clip=$(ls \"$DATA\"/video/*.y4m) && voxrig diff \"$clip\" --mode residual --follow "
        "average "
        "-o - | voxrig diff - --mode restore --follow average --reference \"$clip\" -o - | "
        "cmp - \"$clip\"");
    assert_int_equal(outcome.status, 0);
}

/* The data's own notes give 1.2% of the pixels a frame, and 20% of the depth pair. */
static void people_walking_change_the_stated_share(void **state)
{
    (void)state;
    test_outcome outcome = test_shell(
        "voxrig diff \"$DATA\"/video/*.y4m --follow previous --threshold 25 --json -o mask.y4m");
    assert_true(fabs(test_json_number(outcome.out, "changed") / (15 * 256 * 192) - 0.012) < 0.001);
    outcome = test_shell(
        "voxrig diff \"$DATA\"/depth_pair_person --depth --threshold 100 --json -o masks");
    assert_true(fabs(test_json_number(outcome.out, "changed") / (640 * 480) - 0.2) < 0.03);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_image_opens_and_each_png_equals_libpngs),
        cmocka_unit_test(middlebury_truth_has_its_stated_range),
        cmocka_unit_test(a_real_clip_survives_its_residuals),
        cmocka_unit_test(people_walking_change_the_stated_share),
    };
    return test_has_data() ? test_main(tests) : TEST_SKIPPED;
}
