/* One player under every command and call: each input takes each option, with the same result. */
#include <string.h>

#include <voxrig/io/image_file.h>
#include <voxrig/io/rig_player.h>

#include "recordings/bag_writer.h"
#include "rigging.h"

static void simulate_once(void)
{
    if (!test_file_exists(test_path("room")))
        run_well("voxrig simulate -o room --device cpu --cameras 3 --stereo 1 --frames 6 "
                 "--size 96x54");
}

/* A camera that faces a wall 1.025 m away, and a lidar with readings at 0.225 and 3.025 m. Each has
 * a frame every quarter of a second, and moves 1 m along y with each. */
static void write_bag_once(void)
{
    if (test_file_exists(test_path("drive.mcap")))
        return;
    bag_writer bag = bag_begin(test_path("drive.mcap"), (bag_style){BAG_MCAP});
    bag_camera_info(&bag, (bag_stamp){"/camera_info", "base", 1e9}, (bag_camera){32, 24, 60});
    vxr_pixels wall = wall_pixels(&small_lens, 1025);
    const float points[] = {0.225F, 0.01F, 0.01F, -3.025F, 0.01F, 0.01F};
    for (int i = 0; i < 8; i++) {
        const double time = 1e9 + 0.25 * i;
        bag_tf(&bag, (bag_stamp){"/tf", "map", time}, "base", (bag_pose){.y = i});
        bag_image(&bag, (bag_stamp){"/depth", "base", time}, "16UC1", &wall);
        bag_cloud(&bag, (bag_stamp){"/points", "base", time}, points, 2);
    }
    vxr_pixels_destroy(&wall);
    bag_end(&bag);
}

#define BOTH_TOPICS "drive.mcap --topic /depth --topic /points"

static bool give_one_map(const char *one, const char *other)
{
    run_well(test_format("voxrig %s -o one.vxm && voxrig %s -o other.vxm", one, other));
    return test_files_equal(test_path("one.vxm"), test_path("other.vxm"));
}

static vxr_snapshot *map_of(const char *arguments)
{
    vxr_snapshot *map = NULL;
    run_well(test_format("voxrig map %s -o made.vxm", arguments));
    assert_ok(vxr_map_file_read(test_path("made.vxm"), &map, NULL));
    return map;
}

static void map_and_rig_give_the_same_bytes(void **unused)
{
    (void)unused;
    simulate_once();
    write_bag_once();
    static const char *const inputs[] = {"room/depth0", "room/stereo0 --disparities 16",
                                         "drive.mcap --topic /points", BOTH_TOPICS, "room"};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        const char *input = test_format("%s --voxel 0.1", inputs[i]);
        const char *options = test_format("%s --median 3x5 --flying --every 2", input);
        assert_true(give_one_map(test_format("map %s", options), test_format("rig %s", options)));
        run_well(test_format("voxrig map %s -o other.vxm", input));
        assert_false(test_files_equal(test_path("one.vxm"), test_path("other.vxm")));
    }
}

static void flags_and_keys_mean_the_same(void **unused)
{
    (void)unused;
    simulate_once();
    test_write_text(test_path("keys.yaml"),
                    "map: {voxel: 0.1, min_range: 1.5, window: 2, half_life: 0.3}\n"
                    "every: 2\nstart: 0.2\nend: 0.9\n"
                    "cameras: [{recording: room/depth0, filters: [median: 3x5, flying]}]\n");
    const char *flags = "--voxel 0.1 --min-range 1.5 --window 2 --half-life 0.3 --every 2 "
                        "--start 0.2 --end 0.9 --median 3x5 --flying";
    assert_true(give_one_map("map keys.yaml", test_format("map room/depth0 %s", flags)));

    test_write_text(
        test_path("pair.yaml"),
        "cameras: [{left: room/stereo0/left, right: room/stereo0/right, disparities: 16,\n"
        "  calibration: room/stereo0/calib.txt, poses: room/stereo0/groundtruth.txt}]\n");
    assert_true(give_one_map("map pair.yaml", "map room/stereo0 --disparities 16"));
    assert_false(give_one_map("map pair.yaml", "map pair.yaml --accurate"));
    assert_true(
        give_one_map("map pair.yaml --accurate", "rig room/stereo0 --disparities 16 --accurate"));
    assert_true(give_one_map("map pair.yaml --disparities 4", "map room/stereo0 --disparities 4"));
    assert_false(give_one_map("map pair.yaml", "map pair.yaml --disparities 4"));
}

static void a_colour_pair_takes_kitti_s_colour_cameras(void **unused)
{
    (void)unused;
    run_well("mkdir -p kitti/left kitti/right");
    vxr_pixels view = {0};
    assert_ok(vxr_pixels_create(&view, 64, 48, VXR_U8C3));
    memset(view.data, 0, view.pitch * 48);
    assert_ok(vxr_image_file_write(test_path("kitti/left/0.png"), &view));
    assert_ok(vxr_image_file_write(test_path("kitti/right/0.png"), &view));
    vxr_pixels_destroy(&view);
    test_write_text(test_path("kitti/calib.txt"), "P0: 50 0 32 0 0 50 24 0 0 0 1 0\n"
                                                  "P1: 50 0 32 -25 0 50 24 0 0 0 1 0\n"
                                                  "P2: 50 0 32 5 0 50 24 0 0 0 1 0\n"
                                                  "P3: 50 0 32 -15 0 50 24 0 0 0 1 0\n");
    vxr_recording *recording = NULL;
    assert_ok(vxr_recording_open(&recording, test_path("kitti"),
                                 VXR_OPTIONS(vxr_recording_options, .is_static = true)));
    assert_float_equal(vxr_recording_sensor(recording, 0)->stereo->rectified.baseline, 0.4, 1e-9);
    vxr_recording_close(&recording);
}

/* `names` are the flags or keys, with spaces between. Nothing else may be called idle. */
static void assert_idle(const char *arguments, const char *names)
{
    const char *said =
        run_well(test_format("voxrig map %s --voxel 0.4 -o idle.vxm", arguments)).err;
    int count = 0;
    for (const char *name = names; *name; count++) {
        const size_t length = strcspn(name, " ");
        assert_contains(said, test_format(" %.*s has no effect", (int)length, name));
        name += length + (name[length] == ' ');
    }
    for (; (said = strstr(said, "has no effect")); said++)
        count--;
    assert_int_equal(count, 0);
}

static void options_without_effect_are_named(void **unused)
{
    (void)unused;
    simulate_once();
    write_bag_once();
    test_write_text(test_path("mount.txt"), "0 0 0 0 0 0 1\n");
    assert_idle("room/depth0 --disparities 8 --accurate --reconnect --hold 1 --settle 1 --stereo "
                "--static --invert-poses --max-gap 1 --colour-mounting mount.txt",
                "--disparities --accurate --reconnect --hold --settle --stereo --invert-poses "
                "--max-gap --colour-mounting");
    assert_idle("drive.mcap --topic /points --intrinsics 9,9,9,9 --depth-scale 1 --axes ros "
                "--info-topic /camera_info --body-frame base --surface --colour-topic /depth",
                "--intrinsics --depth-scale --axes --info-topic --body-frame --colour-topic");
    assert_idle("drive.mcap --topic /depth --intrinsics 60,60,16,12 --info-topic /camera_info",
                "--info-topic");
    const char *shaping = "room/depth0 --band 0,1 --local-ground --inflation-radius 1 --level "
                          "--up z --title a --min-weight 1 --min-island 1";
    assert_idle(shaping, "--band --local-ground --inflation-radius --level --up --title "
                         "--min-weight --min-island");
    assert_idle(test_format("%s -o idle.yaml -o idle.html --surface --colour-mounting mount.txt "
                            "--max-gap 1 --moving --hold 1 --stereo --spatial",
                            shaping),
                "");

    test_write_text(test_path("idle_keys.yaml"),
                    "poses: room/depth0/groundtruth.txt\npose_wait: 1\nlevel: true\ncameras:\n"
                    "- {left: room/stereo0/left, right: room/stereo0/right, disparities: 16,\n"
                    "   calibration: room/stereo0/calib.txt, static: true, invert_poses: true,\n"
                    "   window: 5, when_full: drop, filters: []}\n");
    assert_idle("idle_keys.yaml", "poses pose_wait level invert_poses window when_full");
    assert_contains(run_well("voxrig map idle_keys.yaml --median 3 -o idle.vxm").err,
                    "the filters that are given have no effect");
}

/* Bit i says whether the lidar's frame i is in the map. */
static int frames_taken(const char *options)
{
    vxr_snapshot *map = map_of(test_format("drive.mcap --topic /points %s", options));
    int frames = 0;
    for (int i = 0; i < 8; i++)
        frames |= is_occupied(map, -3.025, i + 0.01, 0.01) << i;
    vxr_snapshot_destroy(&map);
    return frames;
}

static void frames_are_chosen_by_time_and_count(void **unused)
{
    (void)unused;
    write_bag_once();
    assert_int_equal(frames_taken(""), 0xFF);
    assert_int_equal(frames_taken("--every 3"), 0x49);
    assert_int_equal(frames_taken("--start 0.5"), 0xFC);
    assert_int_equal(frames_taken("--end 0.5"), 0x03);
    assert_int_equal(frames_taken("--start 0.2 --end 1.6 --every 2"), 0x2A);
    assert_int_equal(frames_taken("--start 1000000001 --end 1.5"), 0x30);
    assert_int_equal(frames_taken("--topic /depth --every 2"), 0x55);

    const test_outcome late = test_shell("voxrig map " BOTH_TOPICS " --start 2 -o no.vxm");
    assert_int_equal(late.status, 1);
    assert_contains(late.err, "--start is 2, but the last frame of drive.mcap comes 1.750 s after");
    assert_contains(test_shell("voxrig map drive.mcap --start 1 --end 1 -o no.vxm").err,
                    "--end is 1, which is not after --start");
}

static void frames_that_are_left_out_are_not_decoded(void **unused)
{
    (void)unused;
    simulate_once();
    run_well("cp -r room/depth0 holed && truncate -s 50 $(ls holed/depth/* | sed -n '2p;4p;6p')");
    assert_true(give_one_map("map holed --every 2", "map room/depth0 --every 2"));
    assert_int_equal(test_shell("voxrig map holed -o no.vxm").status, 1);
}

static void each_sensor_has_its_own_ranges(void **unused)
{
    (void)unused;
    write_bag_once();
    static const struct {
        const char *ranges;
        bool has_wall, has_near, has_far;
    } cases[] = {
        {"", true, true, true},
        {"--min-range 0.3", true, false, true},
        {"--min-range /depth=2", false, true, true},
        {"--max-range points=2", true, true, false},
        {"--max-range /points=4 --max-range 0.5", false, true, true},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        vxr_snapshot *map = map_of(test_format(BOTH_TOPICS " %s", cases[i].ranges));
        assert_int_equal(is_occupied(map, 0.01, 0.01, 1.025), cases[i].has_wall);
        assert_int_equal(is_occupied(map, 0.225, 0.01, 0.01), cases[i].has_near);
        assert_int_equal(is_occupied(map, -3.025, 0.01, 0.01), cases[i].has_far);
        vxr_snapshot_destroy(&map);
    }
    test_write_text(test_path("ranges.yaml"),
                    "map: {max_range: 0.5}\ncameras:\n  - {recording: drive.mcap, topics: /depth}\n"
                    "  - {recording: drive.mcap, topics: /points, max_range: 4, min_range: 1}\n");
    assert_true(give_one_map("rig ranges.yaml", "map " BOTH_TOPICS " --max-range 0.5 "
                                                "--max-range /points=4 --min-range /points=1"));
    assert_contains(test_shell("voxrig map " BOTH_TOPICS " --max-range /scan=9 -o no.vxm").err,
                    "\"/scan\", but the sensors are /depth, /points");
}

static void free_space_may_end_before_the_hits(void **unused)
{
    (void)unused;
    write_bag_once();
    vxr_snapshot *map = map_of(BOTH_TOPICS " --free-range /points=1");
    assert_true(is_occupied(map, -3.025, 0.01, 0.01));
    const int16_t near = vxr_snapshot_voxel(map, (vxr_voxel){-15, 0, 0});
    assert_true(near < 0 && near != VXR_UNKNOWN);
    assert_true(vxr_snapshot_voxel(map, (vxr_voxel){-30, 0, 0}) == VXR_UNKNOWN);
    vxr_snapshot_destroy(&map);
    test_write_text(test_path("free.yaml"),
                    "cameras:\n  - {recording: drive.mcap, topics: /depth}\n"
                    "  - {recording: drive.mcap, topics: /points, free_range: 1}\n");
    assert_true(give_one_map("rig free.yaml", "map " BOTH_TOPICS " --free-range /points=1"));
}

static void messages_name_options_as_the_caller_does(void **unused)
{
    (void)unused;
    simulate_once();
    run_well("mkdir bare && cp room/depth0/depth/* bare && echo 'cameras: [recording: bare]' "
             ">bare.yaml");
    assert_contains(test_shell("voxrig map bare -o no.vxm").err,
                    "--poses FILE, or --track to find them, or --static for");
    assert_contains(test_shell("voxrig map bare.yaml -o no.vxm").err,
                    "poses: FILE, or track: true to find them, or static: true for");
    vxr_recording *recording = NULL;
    assert_fails(vxr_recording_open(&recording, test_path("bare"), NULL), VXR_ERROR_ARGUMENT,
                 "poses = FILE, or track = true to find them, or is_static = true for");
}

static vxr_snapshot *play_to_the_end(vxr_rig_player **player)
{
    vxr_map *map = NULL;
    assert_ok(vxr_map_create(&map, test_device(), vxr_rig_player_describe(*player)->map));
    assert_ok(vxr_rig_player_start(*player, test_device(), map));
    assert_ok(vxr_rig_player_finish(*player));
    vxr_rig_player_close(player);
    vxr_snapshot *snapshot = snapshot_of(test_device(), map);
    vxr_map_destroy(&map);
    return snapshot;
}

/* A program that pushes what a recording gives it makes the player's map. */
static void a_recording_gives_a_rig_s_observations(void **unused)
{
    (void)unused;
    simulate_once();
    write_bag_once();
    test_write_text(test_path("body.txt"), "0 0 0 0 0 0 0 1\n0.5 1 0 0 0 0 0 1\n");
    test_write_text(test_path("mixed.yaml"),
                    "poses: body.txt\ncameras:\n"
                    "  - {recording: room/depth0, mounting: {position: [0, 2, 0]}}\n"
                    "  - {recording: room/stereo0, poses: room/stereo0/groundtruth.txt}\n"
                    "  - {recording: drive.mcap, topics: /points, static: true, "
                    "time_offset: -999999999.9}\n");
    vxr_recording *recording = NULL;
    assert_ok(vxr_recording_open(&recording, test_path("mixed.yaml"), NULL));
    assert_int_equal(vxr_recording_total(recording), 20);
    rigging own = rigging_create(test_device(), NULL);
    vxr_rig_camera *cameras[3] = {0};
    for (int i = 0; i < 3; i++) {
        const vxr_sensor *sensor = vxr_recording_sensor(recording, i);
        cameras[i] = rigging_join_with(
            &own, VXR_OPTIONS(vxr_rig_camera_options, .intrinsics = i ? NULL : &sensor->intrinsics,
                              .depth_scale = i ? 0 : sensor->depth_scale, .stereo = sensor->stereo,
                              .matching = i == 1 ? VXR_OPTIONS(vxr_stereo_options,
                                                               .disparities = sensor->disparities)
                                                 : NULL,
                              .is_lidar = sensor->kind == VXR_SENSOR_POINTS,
                              .mounting = sensor->mounting));
    }
    const vxr_recorded_frame *frame;
    while (assert_ok(vxr_recording_next(recording, &frame)), frame) {
        if (frame->sensor == 0)
            assert_pose_near(&frame->pose, pose_at(2 * frame->time, 2, 0));
        assert_ok(vxr_rig_observe(cameras[frame->sensor], frame->observation, NULL));
        assert_ok(vxr_rig_flush(own.rig));
    }
    assert_int_equal(vxr_recording_skipped(recording), 3);
    assert_int_equal(totals_of(own.rig).integrated, 17);
    vxr_recording_close(&recording);

    vxr_rig_player *player = NULL;
    assert_ok(vxr_rig_player_open(&player, test_path("mixed.yaml"), NULL));
    vxr_snapshot *played = play_to_the_end(&player), *pushed = snapshot_of(own.device, own.map);
    assert_true(snapshots_equal(played, pushed));
    vxr_snapshot_destroy(&played);
    vxr_snapshot_destroy(&pushed);
    rigging_destroy(&own);
}

static vxr_status leave_out_late_frames(void *data, vxr_stream *stream, vxr_rig_frame *frame)
{
    (void)stream;
    frame->is_left_out = frame->time >= *(const double *)data;
    return VXR_OK;
}

static void a_program_gives_the_player_a_stage(void **unused)
{
    (void)unused;
    write_bag_once();
    double end = 1e9 + 0.5;
    const vxr_rig_stage stage = {VXR_STAGE_AFTER_POSE, leave_out_late_frames, &end};
    const vxr_recording_options *both = VXR_OPTIONS(
        vxr_recording_options, .topics = (const char *[]){"/depth", "/points"}, .topic_count = 2);
    vxr_rig_player *player = NULL;
    assert_ok(vxr_rig_player_open(&player, test_path("drive.mcap"),
                                  VXR_OPTIONS(vxr_rig_player_options, .recording = both)));
    assert_fails(vxr_rig_player_add_stage(player, 2, stage), VXR_ERROR_ARGUMENT, "the rig has 2");
    assert_ok(vxr_rig_player_add_stage(player, 1, stage));
    vxr_snapshot *map = play_to_the_end(&player);
    assert_true(is_occupied(map, -3.025, 1.01, 0.01));
    assert_false(is_occupied(map, -3.025, 2.01, 0.01));
    assert_true(is_occupied(map, 0.01, 7.01, 1.025));
    vxr_snapshot_destroy(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_and_rig_give_the_same_bytes),
        cmocka_unit_test(flags_and_keys_mean_the_same),
        cmocka_unit_test(a_colour_pair_takes_kitti_s_colour_cameras),
        cmocka_unit_test(options_without_effect_are_named),
        cmocka_unit_test(frames_are_chosen_by_time_and_count),
        cmocka_unit_test(frames_that_are_left_out_are_not_decoded),
        cmocka_unit_test(each_sensor_has_its_own_ranges),
        cmocka_unit_test(free_space_may_end_before_the_hits),
        cmocka_unit_test(messages_name_options_as_the_caller_does),
        cmocka_unit_test(a_recording_gives_a_rig_s_observations),
        cmocka_unit_test(a_program_gives_the_player_a_stage),
    };
    return test_main(tests);
}
