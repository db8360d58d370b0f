/* The HTML page, in headless Chromium with WebGL in software. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "maps.h"

#define CHROMIUM "/usr/bin/chromium"

#define HOSTILE "</script><img src=x onerror=injected=1><!-- \"\\ {{voxels}} caf\xc3\xa9 &lt;\n\xff"
#define HOSTILE_AS_SHOWN                                                                           \
    "%3C%2Fscript%3E%3Cimg%20src%3Dx%20onerror%3Dinjected%3D1%3E%3C!--%20%22%5C%20%7B%7Bvoxels%7D" \
    "%7D%20caf%C3%A9%20%26lt%3B%0A%EF%BF%BD\""

/* Returns the JSON that page_user.js logs. The browser is kept from every network and bus. */
static const char *use_page(const vxr_snapshot *map, const char *task)
{

    vxr_pose poses[2] = {vxr_pose_identity(), vxr_pose_identity()};
    poses[1].matrix[0][3] = -2;
    const char *path =
        test_save("page.html", map,
                  VXR_OPTIONS(vxr_map_write_options, .up = VXR_UP_Z, .title = HOSTILE,
                              .path_count = 1, .paths = &(vxr_camera_path){HOSTILE, poses, 2}));
    FILE *page = fopen(path, "a");
    assert_non_null(page);
    fprintf(page, "<script>%s</script>", test_read_file("tests/map_files/page_user.js", NULL));
    fclose(page);
    const test_outcome outcome = test_shell(
        "HOME=$PWD TMPDIR=$PWD DBUS_SESSION_BUS_ADDRESS=disabled: "
        "DBUS_SYSTEM_BUS_ADDRESS=disabled: "
        "timeout 280 " CHROMIUM " --headless --no-sandbox --user-data-dir=profile --no-first-run "
        "--disable-background-networking --disable-component-update --no-proxy-server "
        "--host-resolver-rules='MAP * ~NOTFOUND' --use-angle=swiftshader "
        "--enable-unsafe-swiftshader "
        "--enable-logging=stderr --window-size=640,560 'file://%s#%s'",
        path, task);
    const char *seen = strstr(outcome.err, "seen: ");
    if (!seen || strstr(seen, "\"error\":") || strstr(outcome.err, "Uncaught") ||
        strstr(outcome.err, "GL_INVALID"))
        fail_msg("%s", outcome.err);
    assert_contains(seen, "\"title\":\"" HOSTILE_AS_SHOWN);
    assert_contains(seen, "\"name\":\"%20" HOSTILE_AS_SHOWN);
    assert_true(test_json_number(seen, "injected") == 0 && test_json_number(seen, "requests") == 0);
    assert_in_range(test_json_number(seen, "covered"), 3000, 25000);
    return seen;
}

static void every_control_works_and_names_stay_text(void **state)
{
    (void)state;
    const vxr_pose level = vxr_pose_identity();
    vxr_snapshot *map = test_room(&level, true);
    const char *seen = use_page(map, "controls");
    vxr_snapshot_destroy(&map);
    const double covered = test_json_number(seen, "covered"),
                 floor = test_json_number(seen, "floor");
    assert_true(floor > covered / 4 && test_json_number(seen, "floor_closed") < floor / 2);
    assert_true(test_json_number(seen, "floor_sliced") >
                2 * test_json_number(seen, "floor_closed"));
    assert_contains(seen, "\"height\":\"0.10 m\"");
    assert_true(test_json_number(seen, "path") > 20 && test_json_number(seen, "path_hidden") == 0);
    assert_true(test_json_number(seen, "turned") > covered / 20);
    assert_in_range(test_json_number(seen, "zoomed_out"), covered / 8, covered / 2);
    assert_true(test_json_number(seen, "after_reset") < covered / 50);
    assert_true(test_json_number(seen, "after_resize") < covered / 50);
}

/* Checks what the panel said, and gives the two points. */
static void read_measurement(const char *seen, const char *name, double points[2][3])
{
    for (int i = 0; i < 6; i++)
        points[i / 3][i % 3] =
            test_json_number(seen, test_format("%s_%c%d", name, "xyz"[i % 3], i / 3));
    const double level = hypot(points[1][0] - points[0][0], points[1][1] - points[0][1]);
    const double rise = fabs(points[1][2] - points[0][2]);
    assert_true(level > 0.1);
    assert_float_equal(test_json_number(seen, test_format("%s_level", name)), level, 0.002);
    assert_float_equal(test_json_number(seen, test_format("%s_rise", name)), rise, 0.002);
    assert_float_equal(test_json_number(seen, test_format("%s_length", name)), hypot(level, rise),
                       0.003);
}

static void the_surface_is_shown_measured_and_sliced(void **state)
{
    (void)state;
    vxr_snapshot *map = test_red_ball(true);
    const char *seen = use_page(map, "tools");
    vxr_snapshot_destroy(&map);
    assert_contains(seen, "triangles");
    assert_true(test_json_number(seen, "red") > 0.8 * test_json_number(seen, "covered"));
    assert_true(test_json_number(seen, "red_as_voxels") == 0);
    assert_true(test_json_number(seen, "ruler") > 5 && test_json_number(seen, "cleared") == 0);

    double points[2][3];
    for (int as_voxels = 0; as_voxels < 2; as_voxels++) {
        read_measurement(seen, as_voxels ? "voxels" : "surface", points);
        for (int i = 0; i < 2; i++)
            assert_float_equal(hypot(hypot(points[i][0] - 10, points[i][1]), points[i][2]), 1,
                               as_voxels ? 0.05 : 0.002);
    }
    read_measurement(seen, "slice", points);
    assert_float_equal(points[0][2], test_json_number(seen, "slice_height"), 0.001);

    /* From above: a ring of free space around one of occupied voxels, which hides the inside. */
    const double free_ring = 1.2 * 1.2 - 1, occupied_ring = 1 - 0.85 * 0.85;
    assert_float_equal(test_json_number(seen, "free") / test_json_number(seen, "occupied"),
                       free_ring / occupied_ring, 0.4);
    assert_true(test_json_number(seen, "unknown") > test_json_number(seen, "free"));
}

static int16_t terraces(vxr_voxel at, void *data)
{
    (void)data;
    const int ground = (at.x / 50 + at.y / 70) % 6;
    return at.z < ground ? VXR_UNKNOWN : at.z == ground ? TEST_OCCUPIED : TEST_FREE;
}

static void a_million_voxels_are_drawn_and_turned(void **state)
{
    (void)state;
    vxr_snapshot *map = test_map_of(0.05, (vxr_voxel){0}, (vxr_voxel){999, 999, 7}, terraces, NULL);
    const char *seen = use_page(map, "orbit");
    vxr_snapshot_destroy(&map);
    assert_contains(seen, "1,000,000 occupied");
    print_message("drawn after %.0f ms; %.1f ms a frame while turning\n",
                  test_json_number(seen, "first_ms"), test_json_number(seen, "frame_ms"));
}

static void a_map_too_wide_for_a_page_is_coarsened(void **state)
{
    (void)state;
    vxr_snapshot *map = test_map_with(0.05, (vxr_voxel[]){{0, 0, 0}, {0, 65536, 0}}, 2);
    test_save("wide.html", map,
              VXR_OPTIONS(vxr_map_write_options, .listener = test_hear_warnings()));
    assert_contains(test_warnings(), "wide.html shows voxels of 0.1 m");
    vxr_snapshot_destroy(&map);
}

int main(void)
{
    if (access(CHROMIUM, X_OK) != 0) {
        puts("Chromium is not installed");
        return TEST_SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_control_works_and_names_stay_text),
        cmocka_unit_test(the_surface_is_shown_measured_and_sliced),
        cmocka_unit_test(a_million_voxels_are_drawn_and_turned),
        cmocka_unit_test(a_map_too_wide_for_a_page_is_coarsened),
    };
    return test_main(tests);
}
