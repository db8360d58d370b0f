/* The flags, rig.yaml's keys, and the default of a live rig. */
#include "support/test.h"

static void simulate(void)
{
    if (!test_file_exists(test_path("room/rig.yaml")))
        assert_int_equal(test_shell("voxrig simulate -o room --cameras 3 --size 106x60 --no-colour "
                                    "--people 2 --frames 12 --rate 10")
                             .status,
                         0);
}

static void a_replay_has_the_layer_only_if_asked(void **state)
{
    (void)state;
    simulate();
    const test_outcome run = test_shell(
        "voxrig rig room/rig.yaml -o plain.vxm && voxrig rig room/rig.yaml --moving -o flag.vxm && "
        "voxrig rig room/rig.yaml --moving --settle 0.1 -o soon.vxm && "
        "(echo 'map: {moving: true}'; sed -n '/^cameras:/,$p' room/rig.yaml) > room/moving.yaml && "
        "voxrig rig room/moving.yaml -o key.vxm && voxrig rig room/moving.yaml --no-moving -o "
        "off.vxm");
    assert_int_equal(run.status, 0);
    assert_false(test_files_equal(test_path("plain.vxm"), test_path("flag.vxm")));
    assert_false(test_files_equal(test_path("soon.vxm"), test_path("flag.vxm")));
    assert_true(test_files_equal(test_path("key.vxm"), test_path("flag.vxm")));
    assert_true(test_files_equal(test_path("off.vxm"), test_path("plain.vxm")));
}

/* The occupied voxels after a piped wall with one wild pixel, which only the layer drops. */
static double occupied_when_live(const char *map_keys, const char *flags)
{
    uint16_t depth[8 * 8];
    for (int i = 0; i < 8 * 8; i++)
        depth[i] = i == 27 ? 500 : 2020;
    test_write_file(test_path("frame.raw"), depth, sizeof depth);
    test_write_text(
        test_path("live.yaml"),
        test_format("map: {voxel: 0.05%s}\ncameras:\n"
                    "  - {frames: \"-\", size: 8x8, intrinsics: [8, 8, 3.5, 3.5], static: true}\n",
                    map_keys));
    const test_outcome run =
        test_shell("cat frame.raw | voxrig rig live.yaml --json -o live.vxm %s", flags);
    if (run.status)
        fail_msg("%s", run.err);
    return test_json_number(run.out, "occupied");
}

static void a_live_rig_has_it_unless_told_not_to(void **state)
{
    (void)state;
    assert_true(occupied_when_live("", "") == 63);
    assert_true(occupied_when_live("", "--no-moving") == 64);
    assert_true(occupied_when_live(", moving: false", "") == 64);
    assert_true(occupied_when_live(", moving: false", "--moving") == 63);
}

static void flags_that_do_not_go_together_are_named(void **state)
{
    (void)state;
    simulate();
    const test_outcome both = test_shell("voxrig rig room/rig.yaml --moving --no-moving -o x.vxm");
    assert_int_equal(both.status, 2);
    assert_contains(both.err, "not both");
    assert_contains(test_shell("voxrig rig room/rig.yaml --moving --hold 999 -o x.vxm").err,
                    "at most 160");
    assert_contains(test_shell("voxrig rig room/rig.yaml --hold 3 -o x.vxm").err,
                    "no moving layer; give --moving");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_has_the_layer_only_if_asked),
        cmocka_unit_test(a_live_rig_has_it_unless_told_not_to),
        cmocka_unit_test(flags_that_do_not_go_together_are_named),
    };
    return test_main(tests);
}
