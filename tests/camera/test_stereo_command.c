#include <voxrig/io/image_file.h>

#include "lenses.h"

enum {
    WIDTH = 320,
    HEIGHT = 200,
    SHIFT = 20
};

/* A textured wall: left.png, right.png, low.png (the right view, four rows off) and small.png. */
static void write_inputs(void)
{
    uint64_t seed = 7;
    vxr_pixels noise = test_random_pixels(&seed, WIDTH + SHIFT + 2, HEIGHT + 6, VXR_U8);
    uint8_t *data = noise.data;
    const size_t pitch = noise.pitch;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i + pitch + 1 < pitch * (size_t)noise.height; i++)
            data[i] =
                (uint8_t)((data[i] + data[i + 1] + data[i + pitch] + data[i + pitch + 1]) / 4);
    const struct {
        const char *name;
        size_t offset;
        int width;
    } files[] = {{"left.png", 0, WIDTH},
                 {"right.png", SHIFT, WIDTH},
                 {"low.png", SHIFT + 4 * pitch, WIDTH},
                 {"small.png", 0, 100}};
    for (int i = 0; i < 4; i++)
        assert_ok(vxr_image_file_write(
            test_path("%s", files[i].name),
            &(vxr_pixels){data + files[i].offset, pitch, files[i].width, HEIGHT, VXR_U8}));
    vxr_pixels_destroy(&noise);
    test_write_text(test_path("calib.txt"),
                    "cam0=[300 0 160; 0 300 100; 0 0 1]\ncam1=[300 0 170; 0 300 100; 0 0 1]\n"
                    "doffs=10\nbaseline=200\nwidth=320\nheight=200\nndisp=40\n");
}

static double middle_of(const char *name, vxr_format format)
{
    vxr_pixels pixels = {0};
    assert_ok(vxr_image_file_read(test_path("%s", name), &pixels));
    assert_true(pixels.format == format && pixels.width == WIDTH && pixels.height == HEIGHT);
    const void *row = vxr_pixels_row(&pixels, HEIGHT / 2);
    const int x = WIDTH / 2;
    double value = ((const uint8_t *)row)[x * vxr_format_channels(format)];
    if (format == VXR_F32)
        value = ((const float *)row)[x];
    else if (format == VXR_U16)
        value = ((const uint16_t *)row)[x];
    vxr_pixels_destroy(&pixels);
    return value;
}

static void every_output_holds_the_wall(void **state)
{
    (void)state;
    write_inputs();
    const test_outcome run = test_shell(
        "voxrig stereo left.png right.png --calib calib.txt --whole-pixels --json -o d.pfm -o "
        "d.png "
        "-o d.ply --depth z.pfm --depth z.png --preview p.png --confidence c.png --left-out l.png");
    assert_int_equal(run.status, 0);
    assert_contains(run.err, "40 disparities from 0, as the calibration says");
    assert_true(middle_of("d.pfm", VXR_F32) == SHIFT);
    assert_true(middle_of("d.png", VXR_U16) == SHIFT * 256);
    assert_true(middle_of("z.pfm", VXR_F32) == 2); /* 300 * 0.2 / (20 + 10) */
    assert_true(middle_of("z.png", VXR_U16) == 2000);
    assert_true(middle_of("p.png", VXR_U8C3) > 0);
    assert_true(middle_of("c.png", VXR_U8) > 0);
    assert_true(test_files_equal(test_path("l.png"), test_path("left.png")));
    assert_true(test_json_number(run.out, "density") > 85);
    assert_true(test_json_number(run.out, "points") == test_json_number(run.out, "matched"));
    assert_contains(test_read_file(test_path("d.ply"), NULL), "property uchar red");
}

static void the_range_is_estimated_and_said(void **state)
{
    (void)state;
    write_inputs();
    const test_outcome run = test_shell("voxrig stereo left.png right.png -o - > d.pfm");
    assert_int_equal(run.status, 0);
    assert_contains(run.err, "estimated from the images");
    assert_near(middle_of("d.pfm", VXR_F32), SHIFT, 0.3);
}

static void four_numbers_and_a_baseline_calibrate_a_rectified_pair(void **state)
{
    (void)state;
    write_inputs();
    const test_outcome run = test_shell(
        "voxrig stereo left.png right.png --calib 300,300,160,100 --baseline 0.1 --method block "
        "--min-disparity 8 --disparities 21 --speckle off --whole-pixels --depth z.png "
        "--depth-scale 0.0001 --quiet");
    assert_int_equal(run.status, 0);
    assert_string_equal(run.err, "");
    assert_true(middle_of("z.png", VXR_U16) == 15000);
}

static void rectified_images_keep_their_pixels_and_take_the_view_s_geometry(void **state)
{
    (void)state;
    write_inputs();
    for (int side = 0; side < 2; side++)
        test_write_text(
            test_path("%d.yaml", side),
            test_format("K: [350, 0, 160, 0, 350, 100, 0, 0, 1]\nD: [-0.3, 0.1, 0, 0, 0]\n"
                        "P: [300, 0, 160, %d, 0, 300, 100, 0, 0, 0, 1, 0]\n",
                        -60 * side));
    const char *command = "voxrig stereo left.png right.png --calib 0.yaml --calib 1.yaml "
                          "--whole-pixels --depth z.png --left-out l.png";
    assert_int_equal(test_shell("%s", command).status, 0);
    assert_false(test_files_equal(test_path("l.png"), test_path("left.png")));
    assert_int_equal(test_shell("%s --rectified", command).status, 0);
    assert_true(test_files_equal(test_path("l.png"), test_path("left.png")));
    assert_true(middle_of("z.png", VXR_U16) == 3000);
}

static void kitti_s_rectified_images_are_told_by_their_size(void **state)
{
    (void)state;
    write_inputs();
    const char *lines = "S_0%1$d: 400 300\nK_0%1$d: 350 0 200 0 350 150 0 0 1\n"
                        "D_0%1$d: -0.3 0.1 0 0 0\nR_rect_0%1$d: 1 0 0 0 1 0 0 0 1\n"
                        "S_rect_0%1$d: 320 200\nP_rect_0%1$d: 300 0 160 %2$d 0 300 100 0 0 0 1 0\n";
    test_write_text(test_path("kitti.txt"),
                    test_format("%s%s", test_format(lines, 0, 0), test_format(lines, 1, -60)));
    test_outcome run = test_shell(
        "voxrig stereo left.png right.png --calib kitti.txt --whole-pixels --depth z.png");
    assert_int_equal(run.status, 0);
    assert_true(middle_of("z.png", VXR_U16) == 3000);
    run = test_shell("voxrig stereo small.png small.png --calib kitti.txt --depth z.png");
    assert_contains(run.err, "400x300 or rectified ones of 320x200, but the image is 100x200");
}

static void bad_input_is_explained(void **state)
{
    (void)state;
    write_inputs();
    static const struct {
        const char *arguments;
        int status;
        const char *words;
    } cases[] = {
        {"left.png right.png", 2, "-o is missing"},
        {"left.png right.png -o x.pfm -o x.gif", 2, "x.gif"},
        {"left.png right.png -o x.pfm --preview x.pfm", 2, "two outputs"},
        {"left.png right.png -o x.pfm --depth z.png", 2, "--calib"},
        {"left.png right.png -o x.pfm --disparities 513", 2, "1 to 512"},
        {"left.png right.png -o x.pfm --baseline 1", 2, "--calib"},
        {"left.png right.png -o x.pfm --paths 5", 2, "paths"},
        {"left.png small.png -o x.pfm", 1, "left.png is 320x200, but small.png is 100x200"},
        {"small.png small.png --calib calib.txt -o x.pfm", 1, "is for 320x200 images"},
        {"left.png right.png --calib left.png -o x.pfm", 1, "left.png"},
        {"left.png right.png -o x.pfm --preview nowhere/p.png", 1, "nowhere"},
        {"right.png left.png -o y.pfm", 0, "swapped"},
        {"right.png left.png --min-disparity -30 --disparities 20 -o y.png", 0, "left out"},
        {"left.png low.png -o y.pfm", 0, "rectified"},
        {"left.png right.png --calib calib.txt --baseline 100 --depth y.png", 0, "--depth-scale"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const test_outcome run = test_shell("voxrig stereo %s", cases[i].arguments);
        assert_contains(run.err, cases[i].words);
        assert_int_equal(run.status, cases[i].status);
        assert_false(test_file_exists(test_path("x.pfm")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_output_holds_the_wall),
        cmocka_unit_test(the_range_is_estimated_and_said),
        cmocka_unit_test(four_numbers_and_a_baseline_calibrate_a_rectified_pair),
        cmocka_unit_test(rectified_images_keep_their_pixels_and_take_the_view_s_geometry),
        cmocka_unit_test(kitti_s_rectified_images_are_told_by_their_size),
        cmocka_unit_test(bad_input_is_explained),
    };
    return test_main(tests);
}
