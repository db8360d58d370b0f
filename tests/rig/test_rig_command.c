/* `voxrig rig` on recordings. */
#include "recordings/bag_writer.h"
#include "rigging.h"

static void simulate_once(void)
{
    if (!test_file_exists(test_path("room")))
        run_well(
            "voxrig simulate -o room --device cpu --cameras 3 --stereo 1 --frames 6 --size 160x90");
}

static void a_replay_gives_the_same_bytes_on_every_run_and_device(void **unused)
{
    (void)unused;
    simulate_once();
    const test_outcome outcome = run_well("voxrig rig room/rig.yaml -o a.vxm --json");
    assert_true(test_json_number(outcome.out, "frames") == 18);
    assert_true(test_json_number(outcome.out, "occupied") > 10000);
    assert_contains(outcome.out, "\"live\": false");
    assert_contains(outcome.out, "{\"name\": \"stereo0\", \"frames\": 6, \"dropped\": 0");
    assert_contains(outcome.err, "depth1");
    run_well("cd room && voxrig rig rig.yaml -o ../b.vxm --device cpu --threads 1");
    run_well("voxrig rig room -o c.vxm --device cpu --threads 3");
    assert_true(test_files_equal(test_path("a.vxm"), test_path("b.vxm")));
    assert_true(test_files_equal(test_path("a.vxm"), test_path("c.vxm")));
}

static void one_camera_gives_the_map_command_s_bytes(void **unused)
{
    (void)unused;
    simulate_once();
    test_write_text(test_path("one.yaml"), "map: {voxel: 0.2, max_range: 9, hit: 0.8}\n"
                                           "cameras: [recording: room/depth0]\n");
    run_well("voxrig map room/depth0 --device cpu --voxel 0.1 --max-range 3 --hit 0.8 --median 3 "
             "-o map.vxm && voxrig rig one.yaml --voxel 0.1 --max-range 3 --median 3 -o rig.vxm");
    assert_true(test_files_equal(test_path("map.vxm"), test_path("rig.vxm")));
}

/* The front camera runs twenty times as fast as the rear one, which is more than a queue holds. */
static void write_bag(const char *path)
{
    bag_writer bag = bag_begin(path, (bag_style){BAG_MCAP});
    const bag_camera lens = {32, 24, 60};
    bag_camera_info(&bag, (bag_stamp){"/front/camera_info", "front", 10}, lens);
    bag_camera_info(&bag, (bag_stamp){"/rear/camera_info", "rear", 10}, lens);
    bag_tf(&bag, (bag_stamp){"/tf_static", "base", 10}, "front", (bag_pose){0.1});
    bag_tf(&bag, (bag_stamp){"/tf_static", "base", 10}, "rear", (bag_pose){-0.1});
    for (int i = 0; i <= 40; i++) {
        const double time = 10 + i / 32.0;
        vxr_pixels wall = wall_pixels(&small_lens, 1025 + 100 * (i % 7));
        bag_tf(&bag, (bag_stamp){"/tf", "map", time}, "base", (bag_pose){0.01 * i});
        if (i % 20 == 0)
            bag_image(&bag, (bag_stamp){"/rear/depth", "rear", time}, "16UC1", &wall);
        bag_image(&bag, (bag_stamp){"/front/depth", "front", time}, "16UC1", &wall);
        vxr_pixels_destroy(&wall);
    }
    bag_end(&bag);
}

static void a_bag_s_topics_make_a_rig(void **unused)
{
    (void)unused;
    write_bag(test_path("drive.mcap"));
    test_write_text(test_path("bag.yaml"), "cameras:\n  - name: car\n    recording: drive.mcap\n"
                                           "    topics: [/front/depth, /rear/depth]\n");
    const char *topics = "--topic /front/depth --topic /rear/depth";
    run_well(test_format("voxrig map drive.mcap %s --device cpu -o map.vxm", topics));
    const test_outcome outcome =
        run_well(test_format("voxrig rig drive.mcap %s -o direct.vxm --json", topics));
    assert_contains(outcome.out, "\"/front/depth\", \"frames\": 41");
    assert_contains(outcome.out, "\"/rear/depth\", \"frames\": 3");
    assert_contains(run_well("voxrig rig bag.yaml -o listed.vxm").err, "car:/rear/depth");
    assert_true(test_files_equal(test_path("map.vxm"), test_path("direct.vxm")));
    assert_true(test_files_equal(test_path("map.vxm"), test_path("listed.vxm")));

    const test_outcome mounted =
        test_shell("echo '    mounting: {}' >> bag.yaml; voxrig rig bag.yaml -o no.vxm");
    assert_int_equal(mounted.status, 1);
    assert_contains(mounted.err, "line 3: recording: one mounting cannot place 2 topics");
}

static void a_damaged_frame_ends_its_camera_alone(void **unused)
{
    (void)unused;
    simulate_once();
    const test_outcome outcome = test_shell(
        "cp -r room broken && truncate -s 100 $(ls broken/depth1/depth/* | sed -n 4p) && "
        "voxrig rig broken/rig.yaml -o broken.vxm --json");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "error: depth1: ");
    assert_true(test_json_number(outcome.out, "frames") == 15);
    assert_false(test_file_exists(test_path("broken.vxm")));
    assert_true(test_file_exists(test_path("broken.partial.vxm")));
}

static void a_lost_view_costs_one_pair(void **unused)
{
    (void)unused;
    simulate_once();
    const test_outcome outcome =
        run_well("cp -r room gap && rm $(ls gap/stereo0/right/*.png | sed -n 2p) && "
                 "voxrig rig gap/rig.yaml -o gap.vxm --json");
    assert_contains(outcome.err, "no right image");
    assert_true(test_json_number(outcome.out, "skipped") == 1);
    assert_true(test_json_number(outcome.out, "frames") == 17);
}

static void a_full_map_is_saved_as_far_as_it_got(void **unused)
{
    (void)unused;
    simulate_once();
    const test_outcome outcome = test_shell("voxrig rig room --max-memory 600K -o full.vxm");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "memory");
    assert_true(test_file_exists(test_path("full.partial.vxm")));
}

static void wrong_usage_is_explained(void **unused)
{
    (void)unused;
    simulate_once();
    static const struct {
        int status;
        const char *arguments, *word;
    } cases[] = {
        {2, "room/rig.yaml", "-o"},
        {2, "room/rig.yaml -o room/rig.yaml", "replace"},
        {2, "room -o room/rig.yaml", "replace"},
        {2, "room/rig.yaml -o - --save-every 1", "stdout"},
        {1, "absent.yaml -o no.vxm", "absent.yaml"},
        {1, "room/rig.yaml --depth-scale 1 -o no.vxm", "describes its own cameras"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const test_outcome outcome = test_shell("voxrig rig %s", cases[i].arguments);
        assert_contains(outcome.err, cases[i].word);
        assert_int_equal(outcome.status, cases[i].status);
    }
    assert_false(test_file_exists(test_path("no.vxm")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_gives_the_same_bytes_on_every_run_and_device),
        cmocka_unit_test(one_camera_gives_the_map_command_s_bytes),
        cmocka_unit_test(a_bag_s_topics_make_a_rig),
        cmocka_unit_test(a_damaged_frame_ends_its_camera_alone),
        cmocka_unit_test(a_lost_view_costs_one_pair),
        cmocka_unit_test(a_full_map_is_saved_as_far_as_it_got),
        cmocka_unit_test(wrong_usage_is_explained),
    };
    return test_main(tests);
}
