/* `voxrig rig` on live frames and poses. */
#include <string.h>

#include <voxrig/io/map_file.h>

#include "rigging.h"

#define LENS "size: 32x24, intrinsics: [60, 60, 15.5, 11.5]"

/* `until CONDITION; do nap; done` gives up after a minute. */
#define SHELL "nap() { sleep 0.05; [ $((naps += 1)) -lt 1200 ] || exit 99; }; rm -f *.fifo *.vxm; "

/* wall.raw has ten frames. */
static void prepare(const char *rig)
{
    vxr_pixels walls = wall_pixels(&(vxr_intrinsics){32, 10 * 24}, 1025);
    test_write_file(test_path("wall.raw"), walls.data, sizeof(uint16_t[10][24][32]));
    vxr_pixels_destroy(&walls);
    test_write_text(test_path("live.yaml"), rig);
}

static vxr_snapshot *read_map(const char *name)
{
    vxr_snapshot *snapshot = NULL;
    assert_ok(vxr_map_file_read(test_path("%s", name), &snapshot, NULL));
    return snapshot;
}

static void a_silent_pipe_holds_nobody_up_and_ctrl_c_saves(void **unused)
{
    (void)unused;
    prepare("cameras:\n"
            "  - {name: silent, frames: silent.fifo, " LENS "}\n"
            "  - {name: stuck, frames: stuck.fifo, " LENS "}\n"
            "  - {name: busy, frames: busy.fifo, " LENS ", mounting: {position: [5, 0, 0]}}\n");
    const test_outcome outcome = test_shell(
        SHELL
        "mkfifo silent.fifo stuck.fifo busy.fifo; "
        "voxrig rig live.yaml -o live.vxm --json --save-every 0.05 --status-every 0.05 2>log & "
        "exec 3>stuck.fifo 4>busy.fifo; head -c 100 wall.raw >&3; cat wall.raw >&4; "
        "until grep -q 'busy  *10 ' log && [ -f live.vxm ]; do nap; done; "
        "mv live.vxm early.vxm; kill -INT $!; wait $!");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, "\"interrupted\": true");
    assert_contains(outcome.out, "\"stuck\", \"frames\": 0");
    vxr_snapshot *early = read_map("early.vxm"), *last = read_map("live.vxm");
    assert_true(is_occupied(early, 5, 0, 1.025));
    assert_int_equal(last->frames, 10);
    vxr_snapshot_destroy(&early);
    vxr_snapshot_destroy(&last);
}

static void a_pipe_cut_short_fails_alone_and_the_map_is_kept(void **unused)
{
    (void)unused;
    prepare("cameras:\n"
            "  - {name: cut, frames: cut.fifo, " LENS "}\n"
            "  - {name: good, frames: '-', " LENS "}\n");
    const test_outcome outcome =
        test_shell(SHELL ": >log; mkfifo cut.fifo; head -c 4000 wall.raw >cut.fifo & "
                         "{ until grep -q 'goes on' log; do nap; done; cat wall.raw; } | "
                         "voxrig rig live.yaml -o live.vxm --json 2>log");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "\"error\": \"cut");
    vxr_snapshot *map = read_map("live.vxm");
    assert_int_equal(map->frames, 12);
    vxr_snapshot_destroy(&map);
}

static void every_frame_of_a_flood_is_mapped_or_counted(void **unused)
{
    (void)unused;
    prepare("cameras: [{frames: '-', " LENS ", when_full: drop, queue: 1}]\n");
    const test_outcome outcome = test_shell(
        SHELL "cat $(yes wall.raw | head -50) | voxrig rig live.yaml -o live.vxm --json");
    assert_int_equal(outcome.status, 0);
    vxr_snapshot *map = read_map("live.vxm");
    assert_true((double)map->frames + test_json_number(outcome.out, "dropped") == 500);
    vxr_snapshot_destroy(&map);
}

static void poses_come_down_a_pipe_of_their_own(void **unused)
{
    (void)unused;
    prepare("poses: poses.fifo\npose_wait: 60\nmax_gap: 1\n"
            "cameras: [{frames: '-', " LENS ", rate: 10}]\n");
    const test_outcome outcome = test_shell(
        SHELL
        "mkfifo poses.fifo; "
        "{ printf '# t x y z\\r\\n0 0 0 0 0 0 0 1\\r\\nlost\\nlost\\n' >poses.fifo; sleep 0.1; "
        "printf '1,20,0,0,0,0,0,1' >poses.fifo; } & "
        "cat wall.raw | voxrig rig live.yaml -o live.vxm");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "poses.fifo, line 3");
    assert_null(strstr(outcome.err, "line 4"));
    vxr_snapshot *map = read_map("live.vxm");
    for (int i = 0; i < 10; i++)
        assert_true(is_occupied(map, 2.0 * i, 0, 1.025) &&
                    !is_occupied(map, 2.0 * i + 1, 0, 1.025));
    vxr_snapshot_destroy(&map);
}

static void frames_without_a_rate_go_by_the_wall_clock(void **unused)
{
    (void)unused;
    prepare("poses: now.txt\nmax_gap: 9999\ncameras: [{frames: '-', " LENS "}]\n");
    const char *line =
        SHELL "for t in %s; do echo $(($(date +%%s) + t)) 0 0 0 0 0 0 1; done >now.txt;"
              "cat wall.raw | voxrig rig live.yaml -o live.vxm --json";
    test_outcome outcome = test_shell(line, "-1 600");
    assert_true(outcome.status == 0 && test_json_number(outcome.out, "frames") == 10);

    outcome = test_shell(line, "600 1200");
    assert_true(outcome.status == 1 && test_json_number(outcome.out, "unposed") == 10);
    assert_contains(outcome.err, "one clock");
    assert_false(test_file_exists(test_path("live.vxm")));
}

/* Noise whose right view lies 4 pixels to the left: 60 * 0.135 / 4 is 2.025 m. */
static void write_views(void)
{
    uint8_t scene[24][36], left[24][32], right[24][32], both[24][64];
    uint64_t state = 1;
    test_random_bytes(&state, scene, sizeof scene);
    for (int y = 0; y < 24; y++) {
        memcpy(both[y], memcpy(left[y], scene[y], 32), 32);
        memcpy(both[y] + 32, memcpy(right[y], scene[y] + 4, 32), 32);
    }
    test_write_file(test_path("left.raw"), left, sizeof left);
    test_write_file(test_path("right.raw"), right, sizeof right);
    test_write_file(test_path("both.raw"), both, sizeof both);
}

#define PAIR                                                                                       \
    "intrinsics: [60, 60, 15.5, 11.5], baseline: 0.135, disparities: 8, whole_pixels: true, "      \
    "speckle: off"

static void a_pair_comes_in_two_pipes_or_side_by_side(void **unused)
{
    (void)unused;
    write_views();
    prepare("cameras: [{left: left.fifo, right: right.fifo, size: 32x24, " PAIR "}]\n");
    test_write_text(test_path("wide.yaml"), "cameras: [{frames: '-', side_by_side: true, "
                                            "size: 64x24, format: yuv420p, " PAIR "}]\n");
    const test_outcome outcome =
        test_shell(SHELL "mkfifo left.fifo right.fifo; cat right.raw >right.fifo & "
                         "cat left.raw >left.fifo & voxrig rig live.yaml -o two.vxm && "
                         "cat both.raw left.raw | voxrig rig wide.yaml -o wide.vxm --device cpu");
    assert_int_equal(outcome.status, 0);
    assert_true(test_files_equal(test_path("two.vxm"), test_path("wide.vxm")));
    vxr_snapshot *map = read_map("two.vxm");
    assert_true(is_occupied(map, 0.01, 0.01, 2.025));
    vxr_snapshot_destroy(&map);
}

static void video_is_not_taken_for_raw_frames(void **unused)
{
    (void)unused;
    prepare("cameras: [{frames: '-', " LENS "}]\n");
    const test_outcome outcome =
        test_shell(SHELL "echo 'YUV4MPEG2 W32 H24 Cmono16' | cat - wall.raw | "
                         "voxrig rig live.yaml -o live.vxm");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "-f rawvideo");
    assert_false(test_file_exists(test_path("live.vxm")));
}

static void a_duration_ends_a_rig_that_hears_nothing(void **unused)
{
    (void)unused;
    prepare("cameras: [{frames: silent.fifo, " LENS "}]\n");
    const test_outcome outcome =
        test_shell(SHELL "mkfifo silent.fifo; voxrig rig live.yaml -o live.vxm --duration 0.05");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "no frame");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_silent_pipe_holds_nobody_up_and_ctrl_c_saves),
        cmocka_unit_test(a_pipe_cut_short_fails_alone_and_the_map_is_kept),
        cmocka_unit_test(every_frame_of_a_flood_is_mapped_or_counted),
        cmocka_unit_test(poses_come_down_a_pipe_of_their_own),
        cmocka_unit_test(frames_without_a_rate_go_by_the_wall_clock),
        cmocka_unit_test(a_pair_comes_in_two_pipes_or_side_by_side),
        cmocka_unit_test(video_is_not_taken_for_raw_frames),
        cmocka_unit_test(a_duration_ends_a_rig_that_hears_nothing),
    };
    return test_main(tests);
}
