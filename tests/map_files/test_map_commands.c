/* voxrig export and voxrig info. */
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "maps.h"

static test_outcome run(int status, const char *line)
{
    const test_outcome outcome = test_shell("%s", line);
    if (outcome.status != status)
        fail_msg("`%s` gave %d, not %d: %s", line, outcome.status, status, outcome.err);
    return outcome;
}

static void save_maps(void)
{
    const vxr_pose level = vxr_pose_identity();
    vxr_snapshot *map = test_room(&level, false);
    map->frames = 12;
    test_save("room.vxm", map, NULL);
    test_shift_map(map, (vxr_voxel){6250000, 0, 0});
    test_save("far.vxm", map, NULL);
    vxr_snapshot_destroy(&map);
}

static void export_writes_every_format_at_once(void **state)
{
    (void)state;
    static const char *const made[] = {"a.bt",   "a.OT",  "a.ply",  "a.pcd",  "a.csv",
                                       "a.yaml", "a.png", "a.html", "a b.vxm"};
    save_maps();
    const char *line = "voxrig export room.vxm --json --up +z --band -0.5,1 --title Lab";
    for (size_t i = 0; i < VXR_COUNT_OF(made); i++)
        line = test_format("%s -o '%s'", line, made[i]);
    const test_outcome outcome = run(0, line);
    for (size_t i = 0; i < VXR_COUNT_OF(made); i++) {
        assert_true(test_file_exists(test_path("%s", made[i])));
        assert_contains(outcome.out, made[i]);
    }
    assert_true(test_files_equal(test_path("a b.vxm"), test_path("room.vxm")));
    assert_contains(test_read_file(test_path("a.yaml"), NULL), "from -0.5 to 1 m along z");
    assert_contains(test_read_file(test_path("a.html"), NULL), "\"Lab\"");
    assert_true(strtod(run(0, "tail -n +2 a.csv | wc -l").out, NULL) ==
                test_json_number(outcome.out, "occupied"));
    run(0, "voxrig export a.bt -o b.csv && cmp a.csv b.csv");
    run(0, "cat room.vxm | voxrig export - -o - | cmp - room.vxm");
    assert_string_equal(run(0, "voxrig export room.vxm -o room.vxm --quiet").err, "");
    assert_contains(run(0, "voxrig export room.vxm --up -y -o y.yaml && cat y.yaml").out,
                    "along -y");
}

static void one_failed_output_spares_the_others(void **state)
{
    (void)state;
    save_maps();
    const test_outcome outcome =
        run(1, "echo old > far.bt; voxrig export far.vxm -o far.bt -o far.csv -o far.ot");
    assert_contains(outcome.err, "far.bt cannot hold");
    assert_contains(outcome.err, "far.ot cannot hold");
    assert_string_equal(run(0, "cat far.bt; LC_ALL=C ls far.*").out,
                        "old\nfar.bt\nfar.csv\nfar.vxm\n");

    /* A map that came through a pipe exists nowhere else. */
    assert_contains(run(1, "voxrig export - -o far.bt < far.vxm").err, "far.rescued.vxm");
    run(0, "cmp far.vxm far.rescued.vxm");
}

static void mistakes_are_named_before_anything_is_written(void **state)
{
    (void)state;
    static const struct {
        int status;
        const char *line, *word;
    } mistakes[] = {
        {2, "voxrig export room.vxm", "-o"},
        {2, "voxrig export room.vxm -o never.bt -o room.obj", "room.obj"},
        {2, "voxrig export room.vxm -o never.bt --up north", "north"},
        {2, "voxrig export room.vxm -o never.bt --band 2,1", "lower first"},
        {2, "voxrig export room.vxm -o never.bt --band 1", "0.1,1.5"},
        {2, "voxrig export room.vxm -o never.bt -o - --json", "stdout"},
        {2, "cp room.vxm in.yaml; voxrig export in.yaml -o never.bt -o ./in.yaml", "replace"},
        {1, "voxrig export room.vxm -o never.bt -o no/folder.png", "no/folder.png"},
        {1, "voxrig export missing.vxm -o never.bt", "missing.vxm"},
        {1, "voxrig export room.vxm -o never.bt --max-memory 10K", "--max-memory"},
        {1, "head -c 999 room.vxm > cut.vxm; voxrig export cut.vxm -o never.bt",
         "cut.vxm is cut short"},
        {1, "voxrig export room.vxm -o - > /dev/full", "No space left"},
        {2, "voxrig info", "FILE"},
        {1, "voxrig info missing.png", "missing.png"},
        {1, "voxrig info cut.vxm", "cut short"},
        {1, ": > empty.bt; voxrig info empty.bt", "empty.bt is not a map"},
        {1, "echo hello > note.txt; voxrig info note.txt", "note.txt is no map"},
        {1, "voxrig info room.vxm > /dev/full", "No space left"},
    };
    save_maps();
    for (size_t i = 0; i < VXR_COUNT_OF(mistakes); i++)
        assert_contains(run(mistakes[i].status, mistakes[i].line).err, mistakes[i].word);
    assert_false(test_file_exists(test_path("never.bt")));
}

static void info_describes_a_map(void **state)
{
    (void)state;
    vxr_snapshot *map = test_map_with(0.25, (vxr_voxel[]){{-1, 2, 3}, {8, 0, 0}}, 2);
    map->blocks[1].log_odds[1] = TEST_FREE;
    map->frames = 7;
    test_save("small.vxm", map, NULL);
    test_save("small.bt", map, NULL);
    vxr_snapshot_destroy(&map);
    assert_string_equal(run(0, "voxrig info small.vxm").out, "kind            map\n"
                                                             "format          vxm\n"
                                                             "voxel           0.25 m\n"
                                                             "occupied        2\n"
                                                             "free            1\n"
                                                             "blocks          2\n"
                                                             "frames          7\n"
                                                             "min             -0.25, 0, 0 m\n"
                                                             "max             2.5, 0.75, 1 m\n");
    const char *json = run(0, "mv small.bt unnamed; voxrig info unnamed --json").out;
    assert_contains(json, "\"bt\"");
    assert_true(json[0] == '{' && test_json_number(json, "occupied") == 2 &&
                test_json_number(json, "free") == 1);
    assert_true(test_json_number(run(0, "cat unnamed | voxrig info - --json").out, "occupied") ==
                2);
}

static void info_describes_the_other_kinds(void **state)
{
    (void)state;
    static const char depth[] = "P5 2 2 65535\n\0\0\x03\xe8\x07\xd0\0\0";
    test_write_file(test_path("walk/1.pgm"), depth, sizeof depth - 1);
    const char *json = run(0, "voxrig info walk/1.pgm --json").out;
    assert_contains(json, "\"u16\"");
    assert_true(test_json_number(json, "max") == 2000 &&
                test_json_number(json, "min_nonzero") == 1000);
    assert_true(test_json_number(json, "zeros") == 2);

    test_write_text(test_path("k.txt"), "500 0 0.5\n0 501 0.5\n0 0 1\n");
    assert_true(test_json_number(run(0, "voxrig info k.txt --json").out, "fy") == 501);

    test_write_text(test_path("clip.y4m"), "YUV4MPEG2 W3 H1 F1:1 Cmono\nFRAME\nabc");
    assert_true(test_json_number(run(0, "voxrig info clip.y4m --json").out, "width") == 3);

    assert_contains(run(0, "voxrig info walk").out, "mappable        no");
    assert_contains(run(0, "voxrig info walk --static --intrinsics k.txt").out,
                    "mappable        yes");
    assert_null(strchr(run(0, "cp -r walk 'a\033[2Jb'; voxrig info 'a\033[2Jb'").out, '\033'));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(export_writes_every_format_at_once),
        cmocka_unit_test(one_failed_output_spares_the_others),
        cmocka_unit_test(mistakes_are_named_before_anything_is_written),
        cmocka_unit_test(info_describes_a_map),
        cmocka_unit_test(info_describes_the_other_kinds),
    };
    return test_main(tests);
}
