/* A folder's colour is found by itself, and whatever is wrong with it costs no depth. */
#include <math.h>
#include <string.h>

#include <voxrig/io.h>
#include <voxrig/surface.h>

#include "rigging.h"

#define LENS "60 0 15.5\n0 60 11.5\n0 0 1\n"
#define STILL "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"

static void write_depth(const char *name)
{
    vxr_pixels wall = wall_pixels(&small_lens, 1025);
    assert_ok(vxr_image_file_write(test_path("%s", name), &wall));
    vxr_pixels_destroy(&wall);
}

/* Every sample has this level. It is a PNG under any name, since the contents tell the format. */
static void write_flat(const char *name, int width, int height, vxr_format format, int level)
{
    vxr_pixels image = {0};
    assert_ok(vxr_pixels_create(&image, width, height, format));
    memset(image.data, level, image.pitch * (size_t)height);
    assert_ok(vxr_image_file_write(test_path("flat.png"), &image));
    assert_int_equal(rename(test_path("flat.png"), test_path("%s", name)), 0);
    vxr_pixels_destroy(&image);
}

static void write_colour(const char *name, int level)
{
    write_flat(name, 32, 24, VXR_U8C3, level);
}

typedef struct seen {
    int levels[4]; /* of each frame's colour, or 0 */
    vxr_intrinsics lens;
    char warnings[2048];
    double delay, colour_x; /* of the second frame */
} seen;

static void hear(void *data, const char *warning)
{
    seen *result = data;
    const size_t used = strlen(result->warnings);
    snprintf(result->warnings + used, sizeof result->warnings - used, "%s\n", warning);
}

static vxr_status look(const char *path, seen *result)
{
    vxr_recording *recording = NULL;
    VXR_TRY(vxr_recording_open(&recording, path,
                               VXR_OPTIONS(vxr_recording_options, .colour = true, .threads = 1,
                                           .listener = {hear, result})));
    const vxr_intrinsics *lens = vxr_recording_sensor(recording, 0)->colour_intrinsics;
    if (lens)
        result->lens = *lens;
    const vxr_recorded_frame *frame;
    vxr_status status;
    for (int i = 0; (status = vxr_recording_next(recording, &frame)) == VXR_OK && frame && i < 4;
         i++) {
        const vxr_observation *observation = frame->observation;
        result->levels[i] =
            observation->colour.data ? ((const uint8_t *)observation->colour.data)[2] : 0;
        if (i == 1 && observation->colour_pose) {
            result->delay = observation->colour_delay;
            result->colour_x = observation->colour_pose->matrix[0][3];
        }
    }
    vxr_recording_close(&recording);
    return status;
}

static seen expect_levels(const char *name, int first, int second, int third)
{
    seen result = {0};
    assert_ok(look(test_path("%s", name), &result));
    assert_int_equal(result.levels[0], first);
    assert_int_equal(result.levels[1], second);
    assert_int_equal(result.levels[2], third);
    return result;
}

static void tum_s_colour_is_the_nearest_in_time_with_its_own_pose(void **unused)
{
    (void)unused;
    write_depth("tum/depth/wall.png");
    write_colour("tum/rgb/a.png", 10);
    write_colour("tum/rgb/b.png", 20);
    write_colour("tum/rgb/c.png", 30);
    test_write_text(test_path("tum/camera-intrinsics.txt"), LENS);
    test_write_text(test_path("tum/depth.txt"),
                    "1.1 depth/wall.png\n1.2 depth/wall.png\n1.4 depth/wall.png\n");
    test_write_text(test_path("tum/rgb.txt"), "1.09 rgb/a.png\n1.17 rgb/b.png\n1.22 rgb/c.png\n");
    test_write_text(test_path("tum/groundtruth.txt"), "1 0 0 0 0 0 0 1\n1.5 0.05 0 0 0 0 0 1\n");
    const seen result = expect_levels("tum", 10, 30, 0);
    assert_true(fabs(result.delay - 0.02) < 1e-9 && fabs(result.colour_x - 0.022) < 1e-9);
    assert_true(result.lens.fx == 60 && result.lens.cx == 15.5);
    assert_contains(result.warnings, "1 of 3 frames are mapped without colour");
}

static void write_numbered(const char *depth, const char *pose)
{
    for (int i = 8; i <= 10; i++) {
        write_depth(test_format("%s%d%s", depth, i, pose ? ".png" : ".depth.png"));
        test_write_text(
            pose ? test_path("%s%d.txt", pose, i) : test_path("%s%d.pose.txt", depth, i), STILL);
    }
}

static vxr_status look_with_little_memory(vxr_device *device, void *path)
{
    (void)device;
    return look(path, &(seen){0});
}

static void numbered_layouts_pair_by_number(void **unused)
{
    (void)unused;
    write_numbered("scenes/frame-", NULL);
    test_write_text(test_path("scenes/camera-intrinsics.txt"), LENS);
    write_colour("scenes/frame-8.color.jpg", 10);
    write_colour("scenes/frame-10.color.jpg", 30);
    expect_levels("scenes", 10, 0, 30);

    /* Twice the depth's size, and so its lens at twice the scale. */
    write_numbered("replica/results/depth", "unused/");
    test_write_text(test_path("replica/traj.txt"), STILL STILL STILL);
    test_write_text(test_path("replica/camera-intrinsics.txt"), LENS);
    for (int i = 8; i <= 10; i++)
        write_flat(test_format("replica/results/frame%d.jpg", i), 64, 48, VXR_U8C4, i);
    seen result = expect_levels("replica", 8, 9, 10);
    assert_true(result.lens.fx == 120 && result.lens.cx == 31.5 && result.lens.cy == 23.5);
    assert_string_equal(result.warnings, "");

    write_numbered("scannet/depth/", "scannet/pose/");
    test_write_text(test_path("scannet/intrinsic/intrinsic_depth.txt"),
                    "60 0 15.5 0\n0 60 11.5 0\n0 0 1 0\n0 0 0 1\n");
    for (int i = 7; i <= 10; i++)
        write_flat(test_format("scannet/color/%d.jpg", i), 50, 30, VXR_U8, i);
    assert_contains(expect_levels("scannet", 0, 0, 0).warnings,
                    "the colour is 50x30 and the depth 32x24, so it needs a lens of its own");
    test_write_text(test_path("scannet/intrinsic/intrinsic_color.txt"),
                    "70 0 25 0\n0 70 15 0\n0 0 1 0\n0 0 0 1\n");
    result = expect_levels("scannet", 8, 9, 10);
    assert_true(result.lens.fx == 70 && result.lens.width == 50);
    if (!test_on_gpu())
        test_each_allocation_failing(look_with_little_memory, (void *)test_path("scannet"));
}

/* The mean level of a saved surface's coloured voxels, or 0 if there are none. */
static double level_of(const char *name)
{
    vxr_snapshot *map = NULL;
    assert_ok(vxr_map_file_read(test_path("%s", name), &map, NULL));
    size_t count = 0;
    const vxr_surface_block *blocks = vxr_snapshot_surface(map, &count);
    assert_true(count > 0);
    double sum = 0, coloured = 0;
    for (size_t i = 0; i < count * VXR_BLOCK_VOXELS; i++) {
        const vxr_surface_colour *colour =
            &blocks[i / VXR_BLOCK_VOXELS].voxels.colours[i % VXR_BLOCK_VOXELS];
        sum += colour->weight ? colour->green : 0;
        coloured += colour->weight > 0;
    }
    vxr_snapshot_destroy(&map);
    return coloured > 0 ? sum / coloured : 0;
}

static void bad_colour_is_named_and_loses_nothing(void **unused)
{
    (void)unused;
    write_numbered("bad/frame-", NULL);
    test_write_text(test_path("bad/camera-intrinsics.txt"), LENS);
    test_write_text(test_path("bad/frame-8.color.png"), "damaged");
    write_colour("bad/frame-9.color.png", 200);
    write_flat("bad/frame-10.color.png", 16, 16, VXR_U8C3, 50);
    const test_outcome outcome = run_well("voxrig map bad --surface --json -o bad.vxm");
    assert_true(test_json_number(outcome.out, "frames") == 3 && level_of("bad.vxm") == 200);
    assert_contains(outcome.err, "2 of 3 frames are mapped without colour");
    assert_contains(outcome.err, "frame-8.color.png");
    assert_contains(outcome.err,
                    "taken as aligned with its depth; if it is not, give --colour-intrinsics");
    assert_contains(run_well("voxrig map bad --surface --start 2 -o late.vxm").err,
                    "is 16x16, but the colour camera's images are 32x24");

    /* Colour that nobody wants is not read. */
    assert_null(strstr(run_well("voxrig map bad -o plain.vxm").err, "colour"));
    assert_null(strstr(run_well("voxrig map bad --surface --no-colour -o gray.vxm").err, "colour"));
    assert_true(level_of("gray.vxm") == 0);
    run_well("voxrig map bad --resume gray.vxm --start 1 -o resumed.vxm");
    assert_true(level_of("resumed.vxm") == 200);
    assert_contains(run_well("voxrig map bad --colour-intrinsics 50,50,16,12 -o plain.vxm").err,
                    "no effect");
    assert_int_equal(test_shell("voxrig map bad --surface -o bad/frame-9.color.png").status, 2);
}

static void the_lens_and_the_mounting_come_from_files_flags_or_keys(void **unused)
{
    (void)unused;
    run_well(
        "voxrig simulate -o room --device cpu --cameras 1 --stereo 0 --frames 3 --size 96x54 && "
        "voxrig map room/depth0 --surface --voxel 0.1 -o found.vxm && mv room/depth0/colour-*.txt "
        ". && "
        "voxrig map room/depth0 --surface --voxel 0.1 -o aligned.vxm && "
        "voxrig map room/depth0 --surface --voxel 0.1 --colour-intrinsics colour-intrinsics.txt -o "
        "lens.vxm && "
        "voxrig map room/depth0 --surface --voxel 0.1 --colour-intrinsics colour-intrinsics.txt "
        "--colour-mounting colour-mounting.txt -o flags.vxm");
    test_write_text(
        test_path("keys.yaml"),
        "map: {voxel: 0.1, surface: true}\ncameras:\n  - {recording: room/depth0, "
        "colour_intrinsics: colour-intrinsics.txt, colour_mounting: colour-mounting.txt}\n");
    run_well(
        "voxrig rig keys.yaml -o keys.vxm && cmp found.vxm flags.vxm && cmp found.vxm keys.vxm && "
        "! cmp -s found.vxm lens.vxm && ! cmp -s aligned.vxm lens.vxm && "
        "echo 'no_colour: true' >>keys.yaml && voxrig rig keys.yaml -o gray.vxm");
    assert_true(level_of("found.vxm") > 50 && level_of("gray.vxm") == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tum_s_colour_is_the_nearest_in_time_with_its_own_pose),
        cmocka_unit_test(numbered_layouts_pair_by_number),
        cmocka_unit_test(bad_colour_is_named_and_loses_nothing),
        cmocka_unit_test(the_lens_and_the_mounting_come_from_files_flags_or_keys),
    };
    return test_main(tests);
}
