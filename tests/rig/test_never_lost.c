/* However a run ends, its map is saved, and nothing that was there before is harmed. */
#include <stdlib.h>
#include <string.h>

#include <voxrig/io/map_file.h>

#include "recordings/bag_writer.h"
#include "rigging.h"

#define LENS "size: 32x24, intrinsics: [60, 60, 15.5, 11.5]"

/* `until CONDITION; do nap; done` gives up after a minute. `live` runs a rig on ten frames, behind
 * the command that it is given, and returns when they are in the map. */
#define SHELL                                                                                      \
    "nap() { sleep 0.01; [ $((naps += 1)) -lt 6000 ] || exit 99; }; "                              \
    "await() { until grep -q \"$1\" log; do nap; done; }; "                                        \
    "live() { : >log; \"$@\" rig live.yaml -o out/live.vxm --status-every 0.01 2>>log & "          \
    "exec 3>front.fifo; cat wall.raw >&3; await 'front  *10 '; }; "                                \
    "rm -rf front.fifo out; mkfifo front.fifo; mkdir out; "

static void prepare(void)
{
    if (test_file_exists(test_path("room")))
        return;
    vxr_pixels walls = wall_pixels(&(vxr_intrinsics){32, 10 * 24}, 1025);
    test_write_file(test_path("wall.raw"), walls.data, sizeof(uint16_t[10][24][32]));
    vxr_pixels_destroy(&walls);
    test_write_text(test_path("live.yaml"),
                    "cameras: [{name: front, frames: front.fifo, " LENS "}]\n");
    run_well("voxrig simulate -o room --device cpu --cameras 2 --stereo 1 --frames 6 --size 96x54");
}

static uint64_t frames_in(const char *name)
{
    vxr_snapshot *map = NULL;
    assert_ok(vxr_map_file_read(test_path("%s", name), &map, NULL));
    const uint64_t frames = map->frames;
    vxr_snapshot_destroy(&map);
    return frames;
}

static test_outcome run_badly(int status, const char *line, const char *words)
{
    const test_outcome outcome = test_shell("%s", line);
    assert_contains(outcome.err, words);
    assert_int_equal(outcome.status, status);
    return outcome;
}

/* VOXRIG_TEST_STOPS asks for more than one of each. */
static void every_way_of_stopping_saves(void **unused)
{
    (void)unused;
    static const char *const stops[] = {
        "live voxrig; kill -INT $!",
        "live voxrig; kill -TERM $!",
        "live voxrig; kill -HUP $!",
        "live voxrig; kill -TERM $!; kill -HUP $!; sleep 0.01; kill -TERM $!",
        "live timeout 600 voxrig; kill -ALRM $!", /* its time is up */
    };
    const char *asked = getenv("VOXRIG_TEST_STOPS");
    const size_t kinds = sizeof stops / sizeof *stops;
    const size_t count = asked ? strtoul(asked, NULL, 10) : kinds;
    prepare();
    for (size_t i = 0; i < count; i++) {
        const int status = test_shell(SHELL "%s; wait $!", stops[i % kinds]).status;
        assert_int_equal(status, i % kinds == kinds - 1 ? 124 : 0);
        assert_int_equal(frames_in("out/live.vxm"), 10);
    }
}

static void a_later_signal_kills_a_save_that_hangs(void **unused)
{
    (void)unused;
    prepare();
    assert_int_equal(test_shell(SHELL "mkfifo out/live.vxm; live voxrig; kill -TERM $!; "
                                      "await voxels; sleep 1.1; kill -TERM $!; wait $!")
                         .status,
                     128 + 15);
}

static void a_map_whose_folder_is_gone_is_rescued(void **unused)
{
    (void)unused;
    prepare();
    const test_outcome outcome = test_shell(
        SHELL "live voxrig; rmdir out; exec 3>&-; wait $!; status=$?; "
              "mv \"$(sed -n 's/^The map is safe in //p' log)\" found.vxm; exit $status");
    assert_int_equal(outcome.status, 1);
    assert_int_equal(frames_in("found.vxm"), 10);

    /* The current folder may be the one that is gone. */
    test_shell(SHELL "mkdir spare; top=$PWD; (cd out; TMPDIR=$top/spare exec voxrig rig "
                     "$top/live.yaml -o live.bt) & exec 3>front.fifo; cat wall.raw >&3; "
                     "rmdir out; exec 3>&-; wait $!; mv spare/live-*.rescued.vxm spared.vxm");
    assert_int_equal(frames_in("spared.vxm"), 10);
}

/* Its last frame is a pipe, which holds the replay until it has saved. */
static test_outcome replay_with_last_frame(const char *frame)
{
    return test_shell(SHELL
                      "rm -rf slow; cp -r room/depth0 slow; last=$(ls slow/depth/* | tail -1); "
                      "mv $last last.png; mkfifo $last; echo precious >out/a.vxm; "
                      "voxrig map slow --threads 1 --save-every 0.01 -o out/a.vxm & "
                      "until [ -f out/a.partial.vxm ]; do nap; done; %s >$last; wait $!",
                      frame);
}

static void a_replay_that_fails_leaves_the_output_alone(void **unused)
{
    (void)unused;
    prepare();
    assert_int_equal(replay_with_last_frame("echo damaged").status, 1);
    assert_string_equal(test_read_file(test_path("out/a.vxm"), NULL), "precious\n");
    assert_int_equal(frames_in("out/a.partial.vxm"), 5);

    assert_int_equal(replay_with_last_frame("cat last.png").status, 0);
    assert_int_equal(frames_in("out/a.vxm"), 6);
    assert_false(test_file_exists(test_path("out/a.partial.vxm")));
}

static void an_output_never_replaces_an_input(void **unused)
{
    (void)unused;
    prepare();
    run_well(
        "cp -r room in && cd in && cp -r depth0/depth plain && cp plain/*0.000000.png a.png && "
        "cp depth0/groundtruth.txt poses.csv && cp poses.csv plain && "
        "cp depth0/camera-intrinsics.txt plain && ln -s poses.csv link.csv && "
        "echo 'cameras: [{recording: plain, poses: poses.csv}]' >own.yaml && "
        "voxrig map plain -o a.bt && voxrig median --size 3 a.png -o b.pgm && "
        "mkdir grey && cp b.pgm grey && voxrig median --size 3 a.png -o a.raw && cp -r . "
        "../before");
    static const char *const lines[] = {
        "map plain --poses poses.csv -o poses.csv",
        "map plain --poses=poses.csv -o ./link.csv",
        "map plain -o plain/poses.csv",
        "map depth0 -o $(ls depth0/depth/* | tail -1)",
        "map stereo0 -o $(ls stereo0/right/* | tail -1)",
        "map grey --static --intrinsics 60,60,48,27 -o grey/b.yaml",
        "rig own.yaml -o own.yaml",
        "rig own.yaml -o poses.csv",
        "rig . -o rig.yaml",
        "export a.bt -o a.bt",
        "median --size 3 a.png -o a.png",
        "median --size 3 a.png -o .",
        "median --size 3 - --raw 96x54:u16 -o a.raw <a.raw",
        "median --size 3 plain -o plain/",
        "diff plain -o plain/%d.png",
        "diff a.png -o x.png --counts a.png",
        "clean plain -o $(ls plain/*.png | tail -1)",
        "clean depth0 -o depth0/depth",
        "stereo a.png b.pgm -o d.npy --preview b.pgm",
    };
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        run_badly(2, test_format("cd in && voxrig %s", lines[i]), "would replace");
    run_well("diff -r in before");
    run_well("cd in && voxrig map depth0 -o depth0/a.csv && voxrig map depth0 -o depth0/a.csv");
}

static void bad_frames_are_passed_over_and_counted(void **unused)
{
    (void)unused;
    prepare();
    run_well("cp -r room/depth0 bad && cp -r room/depth0 good && set bad/depth/* && : >$1 && "
             "truncate -s 100 $3 && cp room/stereo0/left/*0.000000.png $4 && rm $6 && "
             "grep -v '^#' bad/depth.txt | sed -n '2p;5p' >good/depth.txt");
    run_badly(1, "voxrig map bad -o no.vxm", "--skip-bad passes over such frames");
    const test_outcome outcome = run_well("voxrig map bad --skip-bad --json -o bad.vxm");
    assert_contains(outcome.err, "passed over 4 of 6 frames");
    assert_true(test_json_number(outcome.out, "bad") == 4);
    run_well("voxrig map good -o good.vxm && cmp good.vxm bad.vxm");
    run_badly(1, "for f in bad/depth/*; do : >$f; done; voxrig map bad --skip-bad -o no.vxm",
              "bad/depth/");

    run_well("cp -r room pairs && set pairs/stereo0/right/* && : >$1 && "
             "echo 'skip_bad: true' >>pairs/rig.yaml && voxrig rig pairs -o pairs.vxm");
    assert_int_equal(frames_in("pairs.vxm"), 11);

    run_badly(1,
              "head -c 4000 wall.raw >cut.raw && sed s/front.fifo/cut.raw/ live.yaml >cut.yaml && "
              "voxrig map cut.yaml -o no.vxm",
              "skip_bad: true");
    assert_contains(run_well("voxrig map cut.yaml --skip-bad -o cut.vxm").err,
                    "passed over 1 of 3 frames");
}

static void an_empty_image_in_a_bag_is_a_bad_frame(void **unused)
{
    (void)unused;
    bag_writer bag = bag_begin(test_path("empty.mcap"), (bag_style){BAG_MCAP});
    bag_camera_info(&bag, (bag_stamp){"/camera_info", "base", 1}, (bag_camera){32, 24, 60});
    vxr_pixels wall = wall_pixels(&small_lens, 1025), empty = {.format = VXR_U16};
    for (int i = 1; i <= 4; i++)
        bag_image(&bag, (bag_stamp){"/depth", "base", i}, "16UC1", i == 2 ? &empty : &wall);
    vxr_pixels_destroy(&wall);
    bag_end(&bag);
    run_badly(1, "voxrig map empty.mcap --static -o no.vxm", "--skip-bad");
    run_well("voxrig map empty.mcap --static --skip-bad -o empty.vxm");
    assert_int_equal(frames_in("empty.vxm"), 3);
}

static void resuming_with_the_same_frames_names_the_start(void **unused)
{
    (void)unused;
    prepare();
    for (const char *const *input = (const char *[]){"room/depth0", "room", NULL}; *input;
         input++) {
        const char *map = test_format("voxrig map %s --voxel 0.1", *input);
        run_well(test_format("%s -o whole.vxm && %s --end 0.5 -o part.vxm", map, map));
        assert_contains(run_well(test_format("%s --resume part.vxm -o twice.vxm", map)).err,
                        "count twice; --start 0.6 goes on after them");
        assert_contains(run_well(test_format("%s --resume whole.vxm -o twice.vxm", map)).err,
                        "count twice; --start passes");
        const test_outcome rest = run_well(test_format(
            "%s --resume part.vxm --start 0.6 -o rest.vxm && cmp rest.vxm whole.vxm", map));
        assert_null(strstr(rest.err, "warning"));
    }
    assert_null(strstr(run_well("voxrig map room/depth0 -o one.vxm && "
                                "voxrig map room/stereo0 --resume one.vxm -o two.vxm")
                           .err,
                       "twice"));
}

static void a_rig_can_wait_for_a_driver_to_come_back(void **unused)
{
    (void)unused;
    prepare();
    run_well(
        SHELL
        ": >log; voxrig rig live.yaml --reconnect -o out/live.vxm --status-every 0.01 2>>log & "
        "head -c 4000 wall.raw >front.fifo; await 'middle of a frame'; "
        "cat wall.raw >front.fifo; await 'front  *12 '; kill -INT $!; wait $! && "
        "{ head -c 3072 wall.raw; cat wall.raw; } >twelve.raw && "
        "sed s/front.fifo/twelve.raw/ live.yaml >twelve.yaml && "
        "voxrig rig twelve.yaml -o - | cmp - out/live.vxm");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_stopping_saves),
        cmocka_unit_test(a_later_signal_kills_a_save_that_hangs),
        cmocka_unit_test(a_map_whose_folder_is_gone_is_rescued),
        cmocka_unit_test(a_replay_that_fails_leaves_the_output_alone),
        cmocka_unit_test(an_output_never_replaces_an_input),
        cmocka_unit_test(bad_frames_are_passed_over_and_counted),
        cmocka_unit_test(an_empty_image_in_a_bag_is_a_bad_frame),
        cmocka_unit_test(resuming_with_the_same_frames_names_the_start),
        cmocka_unit_test(a_rig_can_wait_for_a_driver_to_come_back),
    };
    return test_main(tests);
}
