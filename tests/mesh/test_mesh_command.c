/* --mesh and --surface, on map, rig and export. */
#include <string.h>

#include "support/test.h"

static test_outcome run(int status, const char *line)
{
    const test_outcome outcome = test_shell("%s", line);
    if (outcome.status != status)
        fail_msg("`%s` gave %d, not %d: %s", line, outcome.status, status, outcome.err);
    return outcome;
}

static void simulate(void)
{
    if (!test_file_exists(test_path("ball/rig.yaml")))
        run(0, "voxrig simulate --scene sphere --cameras 1 --frames 12 --size 106x60 -o ball");
}

static void map_rig_and_export_give_one_mesh(void **state)
{
    (void)state;
    simulate();
    const char *json = run(0, "voxrig map ball --mesh map.ply --mesh map.STL -o centres.ply "
                              "-o ball.vxm --json")
                           .out;
    const double triangles = test_json_number(json, "triangles");
    assert_true(triangles > 2000 && test_json_number(json, "vertices") > 1000);
    assert_contains(json, "\"map.STL\"");
    size_t bytes;
    test_read_file(test_path("map.STL"), &bytes);
    assert_int_equal(bytes, 84 + 50 * triangles);
    assert_contains(test_read_file(test_path("map.ply"), NULL), "element face");
    assert_null(strstr(test_read_file(test_path("centres.ply"), NULL), "element face"));

    run(0, "voxrig rig ball/rig.yaml --mesh rig.ply && cmp map.ply rig.ply");
    run(0, "voxrig export ball.vxm --mesh export.ply && cmp map.ply export.ply");
    run(0, "voxrig map ball --surface -o flag.vxm && cmp ball.vxm flag.vxm");
    run(0, "sed 's/^map:$/&\\n  surface: true/' ball/rig.yaml > ball/surface.yaml && "
           "voxrig rig ball/surface.yaml -o key.vxm && cmp ball.vxm key.vxm");
    json = run(0, "voxrig export ball.vxm --mesh sure.obj --min-weight 0.5 --json").out;
    assert_in_range(test_json_number(json, "triangles"), 1, triangles - 1);
}

static void a_map_with_no_surface_says_so_and_is_kept(void **state)
{
    (void)state;
    simulate();
    const char *said =
        run(1, "echo old > near.ply; voxrig map ball --max-range 0.3 --mesh near.ply").err;
    assert_contains(said, "near.ply is not written: the map has seen no surface");
    assert_contains(said, "near.rescued.vxm");
    assert_string_equal(run(0, "cat near.ply").out, "old\n");
    assert_true(test_json_number(run(0, "voxrig info near.rescued.vxm --json").out, "free") > 0);

    said = run(1, "voxrig map ball --min-island 1000 --mesh none.glb -o kept.vxm").err;
    assert_contains(said, "no surface is left by --min-weight and --min-island");
    run(0, "voxrig export kept.vxm --mesh later.glb");

    said = run(1, "voxrig map ball -o plain.vxm && voxrig export plain.vxm --mesh plain.ply -o "
                  "plain.bt")
               .err;
    assert_contains(said, "no surface, only occupancy; map the recording again with --surface");
    assert_true(test_file_exists(test_path("plain.bt")));
    assert_contains(run(0, "voxrig map ball --resume plain.vxm --mesh late.ply").err,
                    "plain.vxm has no surface");
}

static void a_job_that_fails_keeps_the_mesh_so_far(void **state)
{
    (void)state;
    simulate();
    const char *said = run(1, "cp -r ball cut && : > \"$(ls cut/depth0/depth/* | sed -n 8p)\" && "
                              "echo old > cut.ply && voxrig map cut --mesh cut.ply")
                           .err;
    assert_contains(said, "what there is of it is in cut.partial.ply");
    assert_string_equal(run(0, "cat cut.ply").out, "old\n");
    assert_contains(test_read_file(test_path("cut.partial.ply"), NULL), "element face");

    run(0, "voxrig map ball --save-every 0.001 --mesh often.ply && voxrig map ball --mesh once.ply "
           "&& cmp often.ply once.ply");
    assert_false(test_file_exists(test_path("often.partial.ply")));
}

static void mistakes_are_named_at_once(void **state)
{
    (void)state;
    simulate();
    assert_contains(run(2, "voxrig map ball --surface").err, "--mesh OUT");
    assert_contains(run(2, "voxrig map ball --mesh x.pcd").err, ".ply, .glb, .obj or .stl");
    assert_contains(run(2, "voxrig map ball --mesh x.ply -o ./x.ply").err, "cannot hold both");
    assert_contains(run(2, "voxrig map ball --mesh x.ply --min-weight 256").err, "0 to 255");
    assert_contains(run(1, "voxrig map ball --mesh no/x.ply").err, "no/x.ply");
    assert_false(test_file_exists(test_path("x.ply")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_rig_and_export_give_one_mesh),
        cmocka_unit_test(a_map_with_no_surface_says_so_and_is_kept),
        cmocka_unit_test(a_job_that_fails_keeps_the_mesh_so_far),
        cmocka_unit_test(mistakes_are_named_at_once),
    };
    return test_main(tests);
}
