/* Frames that do not line up are told of, also where only the rig has their depth or their poses.
 */
#include <string.h>

#include "support/test.h"

static void assert_warns(bool is_expected, test_outcome outcome)
{
    assert_int_equal(outcome.status, 0);
    if (is_expected)
        assert_contains(outcome.err, "line up");
    else if (strstr(outcome.err, "warning"))
        fail_msg("%s", outcome.err);
}

static void record(void)
{
    if (!test_file_exists(test_path("room")))
        assert_warns(false, test_shell("voxrig simulate -o room --cameras 2 --stereo 1 --frames 20 "
                                       "--size 212x120 --no-colour"));
}

static void a_stereo_pair(void **state)
{
    (void)state;
    record();
    static const char *const flags[] = {"", "--invert-poses", "--static"};
    for (int i = 0; i < 3; i++)
        assert_warns(i, test_shell("voxrig map room/stereo0 %s -o pair.vxm", flags[i]));
}

static void poses_from_a_pipe(void **state)
{
    (void)state;
    record();
    for (int is_askew = 0; is_askew < 2; is_askew++) {
        test_write_text(
            test_path("live.yaml"),
            test_format("poses: \"-\"\npose_wait: 60\ncameras:\n- recording: room/depth0\n"
                        "  mounting: {position: [0, 0, 0], rpy: [0, 0, %d]}\n",
                        is_askew));
        assert_warns(
            is_askew,
            test_shell("cat room/depth0/groundtruth.txt | voxrig rig live.yaml -o live.vxm"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stereo_pair),
        cmocka_unit_test(poses_from_a_pipe),
    };
    return test_main(tests);
}
