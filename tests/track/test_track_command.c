/* Tracking from the command, on the simulator's recordings. */
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

static test_outcome succeeds(test_outcome outcome)
{
    if (outcome.status != 0)
        fail_msg("exit %d: %s", outcome.status, outcome.err);
    return outcome;
}

static void assert_refused(test_outcome outcome, const char *word)
{
    assert_int_not_equal(outcome.status, 0);
    assert_contains(outcome.err, word);
}

/* `hand` is the first camera's folder without its poses. */
static void record(void)
{
    if (!test_file_exists(test_path("hand")))
        succeeds(test_shell(
            "voxrig simulate -o room --cameras 2 --stereo 0 --frames 50 --rate 15 --size 106x60 && "
            "cp -r room/depth0 hand && mv hand/groundtruth.txt truth.txt && "
            "grep -v '#' truth.txt | head -1 > start.txt"));
}

/* The farthest that a row of the trajectory lies from the truth's row for its time. */
static double worst_error(const char *name, int expected_rows)
{
    const test_outcome outcome = succeeds(test_shell(
        "awk '/^#/ {next} {t = sprintf(\"%%.3f\", $1)} NR == FNR {x[t] = $2; y[t] = $3; z[t] = $4; "
        "next}"
        "{n++; e = sqrt(($2 - x[t])^2 + ($3 - y[t])^2 + ($4 - z[t])^2); if (e > w) w = e}"
        "END {printf \"%%d %%f\", n, w}' truth.txt %s",
        name));
    char *rest;
    assert_int_equal(strtol(outcome.out, &rest, 10), expected_rows);
    return strtod(rest, NULL);
}

static void a_recording_without_poses_becomes_a_coloured_mesh(void **state)
{
    (void)state;
    record();
    assert_refused(test_shell("voxrig map hand -o no.vxm"), "--track");
    const test_outcome outcome =
        succeeds(test_shell("voxrig map hand --track --start-pose start.txt --end 3 --mesh "
                            "hand.ply -o hand.vxm --trajectory path.txt --json"));
    assert_null(strstr(outcome.err, "warning"));
    const int frames = (int)test_json_number(outcome.out, "tracked");
    assert_true(frames > 30 && test_json_number(outcome.out, "lost") == 0);
    assert_true(worst_error("path.txt", frames) < 0.03);
    assert_contains(test_read_file(test_path("hand.ply"), NULL), "property uchar red");

    /* The trajectory is a pose file, and the map one to localise in. */
    succeeds(test_shell("voxrig map hand --end 3 --poses path.txt -o again.vxm"));
    const test_outcome localised = succeeds(
        test_shell("voxrig map hand --end 3 --resume hand.vxm --localise --start-pose start.txt "
                   "--trajectory found.txt -o same.vxm"));
    assert_contains(localised.err, " frames, 0 skipped"); /* with no time, as none was mapped */
    assert_true(worst_error("found.txt", frames) < 0.05);
    assert_true(test_files_equal(test_path("same.vxm"), test_path("hand.vxm")));
}

static void rig_yaml_gives_the_same_bytes_and_poses_are_a_guess(void **state)
{
    (void)state;
    record();
    test_write_text(test_path("hand.yaml"),
                    "track: true\nlevel: true\nend: 1\ncameras: [recording: hand]\n");
    succeeds(test_shell(
        "voxrig rig hand.yaml -o a.vxm && voxrig map hand --track --level --end 1 -o b.vxm"));
    assert_true(test_files_equal(test_path("a.vxm"), test_path("b.vxm")));

    const test_outcome outcome = succeeds(test_shell(
        "awk '!/^#/ {$2 += 0.01 * n++; print}' truth.txt > drifting.txt && "
        "voxrig map hand --poses drifting.txt --track --end 2 --trajectory path.txt --json"));
    assert_true(worst_error("path.txt", (int)test_json_number(outcome.out, "frames")) < 0.03);
}

static void lost_frames_are_told_and_are_comments(void **state)
{
    (void)state;
    record();
    const test_outcome outcome = succeeds(
        test_shell("cp -r hand jump && set -- jump/depth/* && cp \"${48}\" \"$6\" && "
                   "voxrig map jump --track --no-colour --end 1 --trajectory path.txt --json"));
    assert_true(test_json_number(outcome.out, "lost") == 1);
    assert_contains(outcome.err, "tracking is lost");
    assert_contains(test_read_file(test_path("path.txt"), NULL), "\n# lost: ");
}

static void mistakes_are_named(void **state)
{
    (void)state;
    record();
    assert_refused(test_shell("voxrig map room/depth0 --trajectory t.txt"), "add --track");
    assert_refused(test_shell("voxrig map hand --localise --trajectory t.txt"), "--resume");
    assert_refused(test_shell("voxrig map hand --track --trajectory hand/depth.txt"),
                   "hand/depth.txt");
    assert_refused(
        test_shell("voxrig map hand --track --start-pose start.txt --trajectory start.txt"),
        "start.txt");
    assert_refused(test_shell("voxrig map hand --track --start-pose none.txt -o x.vxm"),
                   "none.txt");
    test_write_text(test_path("two.yaml"),
                    "track: true\ncameras: [recording: hand, recording: hand]\n");
    assert_refused(test_shell("voxrig map two.yaml -o x.vxm"), "mounting");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recording_without_poses_becomes_a_coloured_mesh),
        cmocka_unit_test(rig_yaml_gives_the_same_bytes_and_poses_are_a_guess),
        cmocka_unit_test(lost_frames_are_told_and_are_comments),
        cmocka_unit_test(mistakes_are_named),
    };
    return test_main(tests);
}
