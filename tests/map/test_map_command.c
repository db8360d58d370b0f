/* `voxrig map` and `demo` as a user meets them, above all when something is wrong. */
#include <string.h>

#include <voxrig/io/image_file.h>

#include "support/test.h"

static void write_frame(const char *folder, int index, int width)
{
    vxr_pixels depth = {0};
    assert_ok(vxr_pixels_create(&depth, width, 48, VXR_U16));
    for (int i = 0; i < width * 48; i++)
        ((uint16_t *)depth.data)[i] = (uint16_t)(i % 97 == 0 ? 900 : 2000 + i % width * 9);
    assert_ok(vxr_image_file_write(test_path("%s/frame-%06d.depth.png", folder, index), &depth));
    vxr_pixels_destroy(&depth);
    test_write_text(test_path("%s/frame-%06d.pose.txt", folder, index),
                    test_format("1 0 0 0.01\n0 1 0 %d.02\n0 0 1 0.03\n0 0 0 1\n", index));
}

static void write_recording(const char *folder, int first, int end)
{
    test_write_text(test_path("%s/camera-intrinsics.txt", folder), "55 0 31.5\n0 55 23.5\n0 0 1\n");
    for (int index = first; index < end; index++)
        write_frame(folder, index, 64);
}

static test_outcome succeed(const char *line)
{
    const test_outcome outcome = test_shell("%s", line);
    if (outcome.status)
        fail_msg("%s\n%s", line, outcome.err);
    return outcome;
}

/* The output already exists, and must come through unharmed. */
static test_outcome fail_keeping_output(const char *line, const char *culprit, const char *cause)
{
    test_write_text(test_path("out.vxm"), "precious");
    succeed("rm -f out.partial.vxm");
    const test_outcome outcome = test_shell("%s", line);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, culprit);
    assert_contains(outcome.err, cause);
    assert_string_equal(test_read_file(test_path("out.vxm"), NULL), "precious");
    return outcome;
}

static void reports_and_writes_every_output(void **unused)
{
    (void)unused;
    write_recording("good", 0, 4);
    const test_outcome map =
        succeed("voxrig map good --json -o a.vxm -o a.bt -o a.ply -o a.csv -o a.png");
    assert_contains(map.out, test_format("\"device\": \"%s", test_device_name()));
    assert_int_equal(test_json_number(map.out, "frames"), 4);
    assert_int_equal(test_json_number(map.out, "skipped"), 0);
    assert_true(test_json_number(map.out, "integrate_ms") > 0);
    assert_true(test_json_number(map.out, "occupied") > 1000);
    for (int bt = 0; bt < 2; bt++) {
        const char *info = succeed(bt ? "voxrig info a.bt --json" : "voxrig info a.vxm --json").out;
        assert_true(test_json_number(info, "occupied") == test_json_number(map.out, "occupied"));
        assert_true(test_json_number(info, "free") == test_json_number(map.out, "free"));
    }
    assert_null(strstr(succeed("voxrig map good --quiet -o - | cmp - a.vxm").err, "frames at"));
}

static void a_median_removes_speckle(void **unused)
{
    (void)unused;
    write_recording("good", 0, 4);
    succeed("voxrig map good -o raw.csv && voxrig map good --median 3 -o clean.csv");
    assert_contains(test_read_file(test_path("raw.csv"), NULL), ",18\n"); /* z of 0.9 m */
    assert_null(strstr(test_read_file(test_path("clean.csv"), NULL), ",18\n"));
}

static void resuming_equals_one_run(void **unused)
{
    (void)unused;
    write_recording("good", 0, 4);
    write_recording("early", 0, 2);
    write_recording("late", 2, 4);
    succeed(
        "voxrig map good --voxel 0.04 -o whole.vxm && voxrig map early --voxel 0.04 -o part.vxm && "
        "voxrig map late --resume part.vxm -o part.vxm && cmp whole.vxm part.vxm");
    fail_keeping_output("voxrig map late --resume part.vxm --voxel 0.1 -o out.vxm", "part.vxm",
                        "0.04");
    succeed("head -c 3000 whole.vxm >cut.vxm");
    fail_keeping_output("voxrig map late --resume cut.vxm -o out.vxm", "cut.vxm", "error");
}

static void a_bad_frame_is_named_and_the_map_so_far_saved(void **unused)
{
    (void)unused;
    const char *const map = "voxrig map bad -o out.vxm", *const frame = "frame-000002.depth.png";
    write_recording("early", 0, 2);
    succeed("voxrig map early -o early.vxm");

    write_recording("bad", 0, 4);
    write_frame("bad", 2, 60);
    fail_keeping_output(map, frame, "60x48");
    assert_true(test_files_equal(test_path("out.partial.vxm"), test_path("early.vxm")));

    write_recording("bad", 0, 4);
    succeed("truncate -s 100 bad/frame-000002.depth.png");
    fail_keeping_output(map, frame, "out.partial.vxm");

    succeed("rm bad/frame-000002.depth.png");
    fail_keeping_output(map, frame, "error");

    write_recording("bad", 0, 4);
    test_write_text(test_path("bad/frame-000002.pose.txt"), "0 0 0 0\n0 0 0 0\n0 0 0 0\n0 0 0 1\n");
    fail_keeping_output(map, "frame-000002.pose.txt", "error");
}

static void the_memory_cap_saves_the_map_so_far(void **unused)
{
    (void)unused;
    write_recording("long", 0, 12);
    const test_outcome outcome = fail_keeping_output(
        "voxrig map long --max-memory 300K --json -o out.vxm", "out.partial.vxm", "memory cap");
    const int frames = (int)test_json_number(outcome.out, "frames");
    assert_in_range(frames, 1, 11);
    assert_contains(outcome.out, "\"error\": ");
    write_recording("fitting", 0, frames);
    succeed("voxrig map fitting -o fitting.vxm && cmp fitting.vxm out.partial.vxm");
}

static void a_full_disk_is_named(void **unused)
{
    (void)unused;
    write_recording("good", 0, 4);
    fail_keeping_output("ulimit -f 4; voxrig map good -o out.vxm", "out.vxm", "File too large");
    fail_keeping_output("ln -sf /dev/full full.vxm; voxrig map good -o full.vxm", "full.vxm",
                        "No space left");
    fail_keeping_output("voxrig map good -o out.vxm -o nowhere/a.bt", "nowhere/a.bt", "folder");
}

/* The last frame is a pipe, so the signal surely comes while the command is at work. */
static void ctrl_c_saves_the_map_so_far(void **unused)
{
    (void)unused;
    write_recording("slow", 0, 40);
    succeed("mv slow/frame-000039.depth.png last.png && mkfifo slow/frame-000039.depth.png");
    fail_keeping_output(
        "voxrig map slow --threads 1 -o out.vxm & "
        "timeout 60 sh -c \"(kill -INT $!; cat last.png) >slow/frame-000039.depth.png\"; "
        "wait $!",
        "interrupted", "out.partial.vxm");
    assert_true(test_json_number(succeed("voxrig info out.partial.vxm --json").out, "occupied") >
                0);
}

static void wrong_usage_is_told_apart(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"map", "INPUT is missing"},
        {"map good", "-o"},
        {"map good -o a.vxm --voxel 0", "above 0"},
        {"map good -o a.vxm --voxel", "needs a value"},
        {"map good -o a.vxm --voxel 1 --voxel=2", "twice"},
        {"map good -o a.vxm --voxle 1", "--voxle"},
        {"map good -o a.vxm --max-memory lots", "512M"},
        {"map good -o a.vxm --median 999", "--median"},
        {"map good -o a.vxm --device gpu", "cuda:N"},
        {"map good more -o a.vxm", "too many"},
        {"map good -o - --json", "stdout"},
        {"map good -o a.doc", ".vxm"},
        {"mop", "no command"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const test_outcome outcome = test_shell("voxrig %s", cases[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
    assert_contains(succeed("voxrig map --help").out, "--max-range");
    assert_contains(succeed("voxrig --help").out, "devices");
}

static void devices_are_listed_and_a_missing_one_explained(void **unused)
{
    (void)unused;
    assert_contains(succeed("voxrig devices --json").out, "\"id\": \"cpu\"");
    assert_contains(succeed("voxrig devices --device auto").err, "using");
    const test_outcome hidden = test_shell("CUDA_VISIBLE_DEVICES= voxrig devices --device cuda");
    assert_int_equal(hidden.status, 1);
    assert_true(strstr(hidden.err, "driver") || strstr(hidden.err, "CUDA"));
}

static void json_keeps_any_name_as_text(void **unused)
{
    (void)unused;
    const test_outcome outcome =
        test_shell("voxrig map \"$(printf 'a\"\\\\\\033\\377é')\" -o a.vxm --json");
    assert_contains(outcome.out, "a\\\"\\\\\\u001B\\uFFFD\\u00E9");
    assert_null(strchr(outcome.err, '\033'));
}

static void the_demo_names_its_picture(void **unused)
{
    (void)unused;
    const test_outcome demo = succeed("voxrig demo --frames 4 --json");
    assert_contains(demo.err, "demo.png");
    assert_true(test_json_number(demo.out, "occupied") > 10000);
    vxr_pixels picture = {0};
    assert_ok(vxr_image_file_read(test_path("demo.png"), &picture));
    assert_true(picture.width >= 640);
    vxr_pixels_destroy(&picture);
}

static void the_demo_takes_no_robot_and_has_no_bad_frames(void **unused)
{
    (void)unused;
    static const char *const flags[] = {"--robot", "--joints", "--robot-link", "--padding",
                                        "--skip-bad"};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        const test_outcome demo = test_shell("voxrig demo %s 1", flags[i]);
        assert_int_equal(demo.status, 2);
        assert_contains(demo.err, flags[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_and_writes_every_output),
        cmocka_unit_test(a_median_removes_speckle),
        cmocka_unit_test(resuming_equals_one_run),
        cmocka_unit_test(a_bad_frame_is_named_and_the_map_so_far_saved),
        cmocka_unit_test(the_memory_cap_saves_the_map_so_far),
        cmocka_unit_test(a_full_disk_is_named),
        cmocka_unit_test(ctrl_c_saves_the_map_so_far),
        cmocka_unit_test(wrong_usage_is_told_apart),
        cmocka_unit_test(devices_are_listed_and_a_missing_one_explained),
        cmocka_unit_test(json_keeps_any_name_as_text),
        cmocka_unit_test(the_demo_names_its_picture),
        cmocka_unit_test(the_demo_takes_no_robot_and_has_no_bad_frames),
    };
    return test_main(tests);
}
