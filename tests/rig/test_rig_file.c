/* rig.yaml: what its keys mean, and how its mistakes are reported. */
#include <math.h>
#include <string.h>

#include <voxrig/io/image_file.h>
#include <voxrig/io/rig_player.h>

#include "io/player/plan.h"
#include "rigging.h"

#define LENS "intrinsics: [60, 60, 15.5, 11.5]"
#define RAW "frames: wall.raw, size: 32x24, " LENS
#define PAIR "left: left, right: right, " LENS ", baseline: 0.1, disparities: 8"

/* A camera that starts on line 2, with more on line 3. */
#define DEPTH_AND(more) "cameras:\n  - {" RAW ",\n     " more "}\n"
#define PAIR_AND(more) "cameras:\n  - {" PAIR ", static: true,\n     " more "}\n"

static void write_sources(void)
{
    vxr_pixels wall = wall_pixels(&small_lens, 1025);
    uint64_t state = 1;
    vxr_pixels gray = test_random_pixels(&state, 32, 24, VXR_U8);
    test_write_file(test_path("rig/wall.raw"), wall.data, sizeof(uint16_t[24][32]));
    assert_ok(vxr_image_file_write(test_path("rig/depth/0.png"), &wall));
    assert_ok(vxr_image_file_write(test_path("rig/left/0.png"), &gray));
    assert_ok(vxr_image_file_write(test_path("rig/right/0.png"), &gray));
    assert_ok(vxr_image_file_write(test_path("rig/longer/0.png"), &gray));
    assert_ok(vxr_image_file_write(test_path("rig/longer/1.png"), &gray));
    test_write_text(test_path("rig/poses.txt"), "0 1 0 0 0 0 0 1\n0.5 2 0 0 0 0 0 1\n");
    vxr_pixels_destroy(&wall);
    vxr_pixels_destroy(&gray);
}

static const char *write_rig(const char *text)
{
    test_write_text(test_path("rig/rig.yaml"), text);
    return test_path("rig/rig.yaml");
}

/* `where` gets each camera's first pose, if it is not NULL. */
static vxr_status play(vxr_device *device, const char *path, vxr_pose *where)
{
    vxr_rig_player *player = NULL;
    vxr_map *map = NULL;
    VXR_TRY(vxr_rig_player_open(&player, path, NULL));
    vxr_status status = vxr_map_create(&map, device, vxr_rig_player_describe(player)->map);
    if (!status)
        status = vxr_rig_player_start(player, device, map);
    if (!status)
        status = vxr_rig_player_finish(player);
    for (int i = 0; where && !status && i < vxr_rig_player_describe(player)->camera_count; i++) {
        assert_int_equal(vxr_rig_player_paths(player)[i].count, 1);
        where[i] = vxr_rig_player_paths(player)[i].poses[0];
    }
    vxr_rig_player_close(&player);
    vxr_map_destroy(&map);
    return status;
}

static void mistakes_are_reported_with_line_and_key(void **unused)
{
    (void)unused;
    static const struct {
        int line;
        const char *word, *text;
    } mistakes[] = {
        {1, "cameras", "map: {voxel: 0.1}\n"},
        {1, "cameras", "{}\n"},
        {2, "cameras", "\ncameras: []\n"},
        {1, "cameras", "cameras:\n  recording: depth\n"},
        {2, "cameras", "cameras:\n  - depth\n"},
        {2, "\"camera\" is not a key", "map:\ncamera:\n  - recording: depth\n"},
        {3, "\"voxl\" is not a key", "map:\n  max_range: 4\n  voxl: 0.1\n"},
        {2, "voxel", "map:\n  voxel: 5cm\n"},
        {2, "voxel", "map:\n  voxel: 0\n"},
        {3, "voxel", "map:\n  voxel: 1\n  Voxel: 2\n"},
        {2, "hit", "map:\n  hit: 0.3\n"},
        {2, "max_memory", "map:\n  max_memory: lots\n"},
        {1, "poses", "poses: absent.txt\n" DEPTH_AND("")},
        {2, "recordng", "cameras:\n  - recordng: depth\n"},
        {2, "one source", "cameras:\n  - recording: depth\n    frames: wall.raw\n"},
        {3, "left and right", "cameras:\n  - name: a\n    left: left\n"},
        {3, "absent", "cameras:\n  - name: a\n    recording: absent\n"},
        {2, "recording", "cameras:\n  - recording: depth\n"},
        {2, "calibration", "cameras:\n  - frames: wall.raw\n"},
        {3, "calibration", "cameras:\n  - frames: wall.raw\n    calibration: poses.txt\n"},
        {2, "size", "cameras:\n  - {frames: wall.raw, format: u16, " LENS "}\n"},
        {3, "standard input", "cameras:\n  - {left: '-',\n     right: '-'}\n"},
        {2, "poses", "cameras:\n  - {" PAIR "}\n"},
        {3, "right has 2",
         "cameras:\n  - {left: left, baseline: 1, static: true, " LENS ",\n"
         "     right: longer}\n"},
        {3, "name", "cameras:\n  - {name: a, " RAW "}\n  - {name: a, " RAW "}\n"},
        {3, "\"disparities\" is not a key", DEPTH_AND("disparities: 64")},
        {3, "\"topics\" is not a key", DEPTH_AND("topics: /depth")},
        {3, "\"depth_scale\" is not a key", PAIR_AND("depth_scale: 1")},
        {3, "\"rate\" is not a key", PAIR_AND("rate: 30")},
        {3, "p2", PAIR_AND("p2: 99999")},
        {3, "method", PAIR_AND("method: best")},
        {3, "paths", PAIR_AND("paths: 5")},
        {3, "window", PAIR_AND("window: 4")},
        {3, "poses", PAIR_AND("poses: poses.txt")},
        {2, "intrinsics", DEPTH_AND("calibration: poses.txt")},
        {3, "depth_scale", DEPTH_AND("depth_scale: -1")},
        {3, "format", DEPTH_AND("format: u17")},
        {3, "format", DEPTH_AND("format: u8")},
        {3, "when_full", DEPTH_AND("when_full: wait")},
        {3, "queue", DEPTH_AND("queue: 0")},
        {3, "static", DEPTH_AND("static: perhaps")},
        {3, "axes", DEPTH_AND("axes: ros")},
        {3, "mounting", DEPTH_AND("mounting: [1, 2, 3]")},
        {3, "mounting", DEPTH_AND("mounting: [2,0,0,0, 0,2,0,0, 0,0,2,0]")},
        {3, "position", DEPTH_AND("mounting: {position: [1, 2]}")},
        {3, "quaternion", DEPTH_AND("mounting: {quaternion: [0, 0, 0, 0]}")},
        {3, "rpy", DEPTH_AND("mounting: {quaternion: [0, 0, 0, 1], rpy: [0, 0, 0]}")},
        {3, "rpy", DEPTH_AND("mounting: {rpy: [0, 0, 90]}")},
        {3, "\"xyz\" is not a key", DEPTH_AND("mounting: {xyz: [0, 0, 0]}")},
        {3, "filters", DEPTH_AND("filters: {median: 5}")},
        {3, "filters", DEPTH_AND("filters: [{median: 5, fill: }]")},
        {3, "filters", DEPTH_AND("filters: [fill,fill,fill,fill,fill,fill,fill,fill,fill]")},
        {3, "\"blur\" is not a key", DEPTH_AND("filters: [blur]")},
        {3, "median", DEPTH_AND("filters: [median]")},
        {3, "median", DEPTH_AND("filters: [median: 300]")},
        {3, "range", DEPTH_AND("filters: [range: [4, 1]]")},
        {3, "alpha", DEPTH_AND("filters: [spatial: {alpha: 2}]")},
        {3, "\"beta\" is not a key", DEPTH_AND("filters: [temporal: {beta: 1}]")},
    };
    write_sources();
    for (size_t i = 0; i < VXR_COUNT_OF(mistakes); i++) {
        if (play(test_device(), write_rig(mistakes[i].text), NULL) == VXR_OK)
            fail_msg("this was taken:\n%s", mistakes[i].text);
        assert_contains(vxr_message(), test_format("rig.yaml, line %d: ", mistakes[i].line));
        assert_contains(vxr_message(), mistakes[i].word);
    }
}

static void keys_land_in_their_options(void **unused)
{
    (void)unused;
    write_sources();
    vxr_rig_plan plan = {0};
    assert_ok(vxr_rig_plan_read(
        &plan,
        write_rig("map: {voxel: 0.1, max_range: 4, margin: 0.2, max_memory: 1.5M,\n"
                  "      window: 12, half_life: 60,\n"
                  "      hit: 0.8, miss: 0.3, lowest: 0.2, highest: 0.9}\n"
                  "max_gap: 2\npose_wait: 3\nkeep_awake: true\n"
                  "cameras:\n"
                  "  - {" RAW ", rate: 30, queue: 9, when_full: drop, max_range: 7,\n"
                  "     filters: &chain [median: 5x3, range: [0.3, 6], decimate: 2, flying,\n"
                  "       spatial: {iterations: 3, alpha: 0.25, delta: 0.5, stereo: true},\n"
                  "       temporal: {persistence: 3}, fill: {from: nearest, radius: 4}]}\n"
                  "  - {" PAIR ", filters: *chain, method: block, window: 7, p1: 3, p2: 30,\n"
                  "     min_disparity: -2, paths: 8, speckle: off, uniqueness: 0,\n"
                  "     left_right: 2, whole_pixels: true, accurate: true}\n")));
    assert_true(plan.map.voxel == 0.1 && plan.map.max_memory == 3 << 19 && plan.map.hit == 0.8);
    assert_true(plan.map.miss == 0.3 && plan.map.lowest == 0.2 && plan.map.highest == 0.9);
    assert_true(plan.rig.max_gap == 2 && plan.rig.pose_wait == 3 && plan.rig.keep_awake);
    assert_true(plan.rig.window == 12 && plan.rig.half_life == 60);

    const vxr_rig_entry *depth = &plan.entries[0], *pair = &plan.entries[1];
    assert_string_equal(depth->setup.paths[0], test_path("rig/wall.raw"));
    assert_true(depth->rays.max_range == 7 && depth->rays.margin == 0.2);
    assert_true(pair->rays.max_range == 4 && pair->recording.max_gap == 2);
    assert_true(depth->queue == 9 && depth->when_full == VXR_FULL_DROP_OLDEST &&
                depth->setup.rate == 30);

    const vxr_rig_filter *link = pair->chain.links;
    assert_int_equal(pair->chain.count, 7);
    assert_true(link[0].kind == VXR_RIG_MEDIAN && link[1].kind == VXR_RIG_CLEAN_UP);
    assert_true(link[0].median->width == 5 && link[0].median->height == 3);
    assert_true(link[1].clean_up->min_depth == 0.3 && link[1].clean_up->max_depth == 6);
    assert_true(link[2].clean_up->decimation == 2 && link[3].clean_up->remove_flying);
    const vxr_depth_filter_options *spatial = link[4].clean_up;
    assert_true(spatial->spatial && spatial->spatial_iterations == 3 && spatial->stereo);
    assert_true(spatial->spatial_alpha == 0.25 && spatial->spatial_delta == 0.5);
    assert_true(link[5].clean_up->temporal && link[5].clean_up->persistence == VXR_PERSIST_2_OF_4);
    assert_true(link[6].clean_up->fill == VXR_FILL_NEAREST && link[6].clean_up->fill_radius == 4);

    const vxr_stereo_options *m = &pair->matching;
    assert_true(m->method == VXR_STEREO_BLOCK && m->window == 7 && m->p1 == 3 && m->p2 == 30);
    assert_true(m->disparities == 8 && m->min_disparity == -2 && m->paths == 8);
    assert_true(m->speckle == VXR_STEREO_OFF && m->uniqueness == VXR_STEREO_OFF);
    assert_true(m->left_right == 2 && m->whole_pixels && !m->fill_holes && m->accurate);
    vxr_rig_plan_destroy(&plan);
}

#define TURNED "mounting: {position: [0, 0, 3], quaternion: [0, 0, 0.70710678, 0.70710678]}"

static const char every_placement[] =
    "poses: poses.txt\n"
    "cameras:\n"
    "  - {" RAW ", " TURNED "}\n"
    "  - {" RAW ", " TURNED ", static: true}\n"
    "  - {" RAW ", mounting: [[0,-1,0,0], [1,0,0,0], [0,0,1,3], [0,0,0,1]], time_offset: 0.25}\n"
    "  - {" RAW ", mounting: {rpy: [0.3, 0.2, 0.1]}, static: true}\n"
    "  - {" RAW ", mounting: {axes: ros}, poses: poses.txt, invert_poses: true}\n"
    "  - {recording: depth, " LENS ", " TURNED ", filters: [median: 3]}\n"
    "  - {recording: depth, " LENS ", " TURNED ", static: true}\n"
    "  - {" PAIR ", " TURNED "}\n";

static void cameras_are_placed_as_the_file_says(void **unused)
{
    (void)unused;
    write_sources();
    vxr_pose where[8];
    assert_ok(play(test_device(), write_rig(every_placement), where));
    const vxr_pose on_body = {{{0, -1, 0, 1}, {1, 0, 0, 0}, {0, 0, 1, 3}}};
    const vxr_pose in_world = {{{0, -1, 0, 0}, {1, 0, 0, 0}, {0, 0, 1, 3}}};
    const vxr_pose later = {{{0, -1, 0, 1.5}, {1, 0, 0, 0}, {0, 0, 1, 3}}};
    const vxr_pose forward = {{{0, 0, 1, -1}, {-1, 0, 0, 0}, {0, -1, 0, 0}}};
    const vxr_pose x = {{{1, 0, 0}, {0, cos(0.3), -sin(0.3)}, {0, sin(0.3), cos(0.3)}}};
    const vxr_pose y = {{{cos(0.2), 0, sin(0.2)}, {0, 1, 0}, {-sin(0.2), 0, cos(0.2)}}};
    const vxr_pose z = {{{cos(0.1), -sin(0.1), 0}, {sin(0.1), cos(0.1), 0}, {0, 0, 1}}};
    const vxr_pose yx = vxr_pose_compose(&y, &x);
    const vxr_pose expected[8] = {on_body, in_world, later,    vxr_pose_compose(&z, &yx),
                                  forward, on_body,  in_world, on_body};
    for (int i = 0; i < 8; i++)
        assert_pose_near(&where[i], expected[i]);
}

static void a_long_path_is_thinned_evenly(void **unused)
{
    (void)unused;
    static uint16_t frames[2500];
    test_write_file(test_path("rig/dots.raw"), frames, sizeof frames);
    test_write_text(test_path("rig/line.txt"), "0 0 0 0 0 0 0 1\n2500 25 0 0 0 0 0 1\n");
    vxr_rig_player *player = NULL;
    vxr_map *map = NULL;
    assert_ok(vxr_rig_player_open(
        &player,
        write_rig("poses: line.txt\nmax_gap: 9999\nmap: {max_range: 0.1}\n"
                  "cameras: [{frames: dots.raw, size: 1, intrinsics: [1, 1, 0, 0], queue: 64}]\n"),
        NULL));
    assert_int_equal(vxr_rig_player_describe(player)->frames, 2500);
    assert_fails(vxr_rig_player_finish(player), VXR_ERROR_ARGUMENT, "not been started");
    assert_ok(vxr_map_create(&map, test_device(), NULL));
    assert_ok(vxr_rig_player_start(player, test_device(), map));
    assert_fails(vxr_rig_player_start(player, test_device(), map), VXR_ERROR_ARGUMENT, "before");
    assert_true(vxr_rig_player_wait(player, INFINITY));
    assert_ok(vxr_rig_player_finish(player));
    const vxr_camera_path *path = vxr_rig_player_paths(player);
    assert_string_equal(path->name, "dots.raw");
    assert_int_equal(path->count, 625);
    for (size_t i = 0; i < path->count; i++)
        assert_float_equal(path->poses[i].matrix[0][3], 0.04 * (double)i, 1e-5);
    vxr_rig_player_close(&player);
    vxr_map_destroy(&map);
}

static vxr_status scenario(vxr_device *device, void *path)
{
    return play(device, path, NULL);
}

static void each_allocation_may_fail(void **unused)
{
    (void)unused;
    write_sources();
    const char *path = write_rig("poses: poses.txt\nmap: {max_range: 1}\ncameras:\n"
                                 "  - {" RAW ", queue: 1, poses: poses.txt}\n"
                                 "  - {recording: depth, " LENS ", queue: 1}\n"
                                 "  - {" PAIR ", queue: 1}\n");
    test_each_allocation_failing(scenario, (void *)path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_reported_with_line_and_key),
        cmocka_unit_test(keys_land_in_their_options),
        cmocka_unit_test(cameras_are_placed_as_the_file_says),
        cmocka_unit_test(a_long_path_is_thinned_evenly),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return test_main(tests);
}
