/* Cloud files, and the command that makes them from a depth image. */
#include <string.h>

#include <voxrig/io/cloud_file.h>
#include <voxrig/io/image_file.h>

#include "lenses.h"

static void assert_file(const char *name, const char *header, const void *body, size_t size)
{
    size_t length;
    const char *file = test_read_file(test_path("%s", name), &length);
    assert_int_equal(length, strlen(header) + size);
    assert_memory_equal(file, header, strlen(header));
    assert_memory_equal(file + strlen(header), body, size);
}

static const char *ply_header(int count, const char *type, bool coloured)
{
    return test_format("ply\nformat binary_little_endian 1.0\nelement vertex %d\nproperty %s x\n"
                       "property %s y\nproperty %s z\n%send_header\n",
                       count, type, type, type,
                       coloured ? "property uchar red\nproperty uchar green\nproperty uchar blue\n"
                                : "");
}

static void far_point(const void *data, size_t index, vxr_cloud_point *point)
{
    (void)data;
    *point = (vxr_cloud_point){{5e6 + 0.025, (double)index, -1}};
}

static void doubles_keep_far_points_and_long_clouds_are_whole(void **state)
{
    (void)state;
    static double expected[3000][3];
    for (int i = 0; i < 3000; i++)
        memcpy(expected[i], (double[]){5e6 + 0.025, i, -1}, sizeof *expected);
    assert_ok(vxr_cloud_file_write(
        test_path("far.PLY"),
        VXR_OPTIONS(vxr_cloud, .count = 3000, .point = far_point, .doubles = true)));
    assert_file("far.PLY", ply_header(3000, "double", false), expected, sizeof expected);
    assert_ok(vxr_cloud_file_write(test_path("none.ply"), VXR_OPTIONS(vxr_cloud, .count = 0)));
    assert_file("none.ply", ply_header(0, "float", false), "", 0);
}

static float coordinates[] = {NAN, NAN, NAN, 1, 2, 3, 0, INFINITY, 1, 4, 5, 6};
static const vxr_pixels points = {coordinates, 0, 2, 2, VXR_F32C3};

static void an_image_gives_its_finite_points_with_their_colours(void **state)
{
    (void)state;
    const vxr_pixels rgb = {(uint8_t[]){0, 0, 0, 10, 20, 30, 0, 0, 0, 40, 50, 60}, 0, 2, 2,
                            VXR_U8C3};
    const vxr_pixels grey = {(uint16_t[]){0, 0x1234, 0, 0xFFFF}, 0, 2, 2, VXR_U16};
    size_t written = 0;
    assert_ok(vxr_cloud_file_write_pixels(test_path("a.pcd"), &points, &rgb, &written));
    assert_int_equal(written, 2);
    const struct {
        float position[3];
        uint32_t rgb;
    } pcd[] = {{{1, 2, 3}, 0x0A141E}, {{4, 5, 6}, 0x28323C}};
    assert_file("a.pcd",
                "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\nFIELDS x y z rgb\n"
                "SIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\nWIDTH 2\nHEIGHT 1\n"
                "VIEWPOINT 0 0 0 1 0 0 0\nPOINTS 2\nDATA binary\n",
                pcd, sizeof pcd);

    assert_ok(vxr_cloud_file_write_pixels(test_path("a.ply"), &points, &grey, NULL));
    const struct __attribute__((packed)) {
        float position[3];
        uint8_t rgb[3];
    } ply[] = {{{1, 2, 3}, {0x12, 0x12, 0x12}}, {{4, 5, 6}, {255, 255, 255}}};
    assert_file("a.ply", ply_header(2, "float", true), ply, sizeof ply);

    assert_fails(vxr_cloud_file_write_pixels(test_path("a.xyz"), &points, NULL, NULL),
                 VXR_ERROR_ARGUMENT, "a.xyz", ".ply or .pcd");
    assert_fails(vxr_cloud_file_write_pixels(test_path("b.ply"), &rgb, NULL, NULL),
                 VXR_ERROR_ARGUMENT, "f32c3");
    assert_fails(vxr_cloud_file_write_pixels(test_path("b.ply"), &points, &points, NULL),
                 VXR_ERROR_ARGUMENT, "colours");
    assert_false(test_file_exists(test_path("b.ply")));
}

static vxr_status write_points(vxr_device *device, void *data)
{
    (void)device, (void)data;
    return vxr_cloud_file_write_pixels(test_path("c.ply"), &points, NULL, NULL);
}

static void survives_running_out_of_memory(void **state)
{
    (void)state;
    test_each_allocation_failing(write_points, NULL);
}

static void write_inputs(void)
{
    uint16_t depth[] = {2048, 0, 65535, 4096};
    assert_ok(vxr_image_file_write(test_path("d.png"), &(vxr_pixels){depth, 4, 2, 2, VXR_U16}));
    assert_ok(vxr_image_file_write(test_path("c.png"), &(vxr_pixels){depth, 3, 3, 2, VXR_U8}));
    test_write_text(test_path("k.json"), "{\"fx\": 2, \"fy\": 1, \"ppx\": 0.5, \"ppy\": 0.5, "
                                         "\"width\": 2, \"height\": 2, \"depth_scale\": 1024}");
    test_write_text(test_path("vga.yaml"), "fx: 1\nfy: 1\ncx: 1\ncy: 1\nwidth: 640\nheight: 480\n");
}

static void the_command_writes_the_points(void **state)
{
    (void)state;
    write_inputs();
    test_outcome run =
        test_shell("voxrig cloud d.png --intrinsics k.json -o d.ply -o d.pcd --json");
    assert_int_equal(run.status, 0);
    assert_true(test_json_number(run.out, "points") == 2);
    assert_file("d.ply", ply_header(2, "float", false), (float[]){-0.5f, -1, 2, 1, 2, 4}, 24);
    assert_contains(test_read_file(test_path("d.pcd"), NULL), "POINTS 2");

    run = test_shell("voxrig cloud - --intrinsics 2,1,0.5,0.5 --depth-scale 0.00048828125 "
                     "--max-range 2.1 -o - < d.png > near.ply");
    assert_int_equal(run.status, 0);
    assert_file("near.ply", ply_header(1, "float", false), (float[]){-0.25f, -0.5f, 1}, 12);
}

static void the_command_explains_bad_input(void **state)
{
    (void)state;
    write_inputs();
    static const struct {
        const char *arguments;
        int status;
        const char *words;
    } cases[] = {
        {"d.png -o x.ply", 2, "--intrinsics"},
        {"d.png --intrinsics k.json -o x.obj", 2, ".ply or .pcd"},
        {"d.png --intrinsics k.json -o - --json", 2, "stdout"},
        {"d.png --intrinsics 1,2,3 -o x.ply", 1, "fx,fy,cx,cy"},
        {"d.png --intrinsics vga.yaml -o x.ply", 1, "for 640x480 images, but the image is 2x2"},
        {"c.png --intrinsics k.json -o x.ply", 1, "not a depth image"},
        {"e.png --intrinsics k.json -o x.ply", 1, "e.png"},
        {"d.png --intrinsics k.json --colour c.png -o x.ply", 1, "c.png is 3x2"},
        {"d.png --intrinsics k.json -o x.ply -o nowhere/y.ply", 1, "nowhere"},
        {"d.png --intrinsics k.json --depth-scale 5000 -o y.ply", 0, "give 0.0002"},
        {"d.png --intrinsics k.json --depth-scale 1 -o y.ply", 0, "scale looks wrong"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const test_outcome run = test_shell("voxrig cloud %s", cases[i].arguments);
        assert_contains(run.err, cases[i].words);
        assert_int_equal(run.status, cases[i].status);
        assert_false(test_file_exists(test_path("x.ply")));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubles_keep_far_points_and_long_clouds_are_whole),
        cmocka_unit_test(an_image_gives_its_finite_points_with_their_colours),
        cmocka_unit_test(survives_running_out_of_memory),
        cmocka_unit_test(the_command_writes_the_points),
        cmocka_unit_test(the_command_explains_bad_input),
    };
    return test_main(tests);
}
