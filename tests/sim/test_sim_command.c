#include <voxrig/io/image_file.h>
#include <voxrig/io/map_file.h>
#include <voxrig/sim.h>

#include "support/test.h"

static void assert_file_shows(const char *path, vxr_image image)
{
    vxr_pixels read = {0}, expected = test_download(test_stream(), image);
    assert_ok(vxr_image_file_read(path, &read));
    assert_pixels_equal(&read, &expected);
    vxr_pixels_destroy(&read);
    vxr_pixels_destroy(&expected);
}

static void files_hold_the_simulators_frames(void **state)
{
    (void)state;
    const test_outcome outcome = test_shell("voxrig simulate --cameras 2 --stereo 1 --frames 3 "
                                            "--rate 30 --seed 9 --speckle 0 -o a --json");
    assert_int_equal(outcome.status, 0);
    assert_int_equal(test_json_number(outcome.out, "frames"), 3);
    assert_string_equal(test_read_file(test_path("a/rig.yaml"), NULL),
                        "map:\n  voxel: 0.05\n  max_range: 5\ncameras:\n"
                        "  - name: depth0\n    recording: depth0\n"
                        "    filters:\n      - median: 5\n"
                        "  - name: stereo0\n    left: stereo0/left\n    right: stereo0/right\n"
                        "    calibration: stereo0/calib.txt\n    poses: stereo0/groundtruth.txt\n"
                        "    disparities: 64\n");
    assert_contains(test_read_file(test_path("a/stereo0/calib.txt"), NULL),
                    "cam1=[223.448 0 211.5; 0 223.448 119.5; 0 0 1]\ndoffs=0\nbaseline=200\n");

    vxr_sim *sim = NULL;
    vxr_image images[3] = {0};
    assert_ok(
        vxr_sim_create(&sim, test_device(), VXR_OPTIONS(vxr_sim_options, .seed = 9, .cameras = 2)));
    for (int i = 0; i < 3; i++)
        assert_ok(
            vxr_image_create(&images[i], test_device(), 424, 240, i ? VXR_U8 : VXR_U16, NULL));
    assert_ok(vxr_sim_depth(
        test_stream(), sim, 0, 0.066667, images[0],
        VXR_OPTIONS(vxr_sim_depth_options, .depth_scale = 0.0002, .speckle = VXR_SIM_NONE)));
    assert_ok(vxr_sim_stereo(test_stream(), sim, 1, 0.066667, images[1], images[2], NULL));
    const char *folders[] = {"depth0/depth", "stereo0/left", "stereo0/right"};
    for (int i = 0; i < 3; i++) {
        assert_file_shows(test_path("a/%s/0000000000.066667.png", folders[i]), images[i]);
        assert_ok(vxr_image_release(&images[i]));
    }
    vxr_sim_destroy(&sim);
}

static void the_device_and_threads_change_no_byte(void **state)
{
    (void)state;
    const char *command = "voxrig simulate --frames 3 --size 90x50";
    assert_int_equal(
        test_shell("mkdir b && %s -o b --threads 3 && %s -o c --device cpu --threads 1 "
                   "&& diff -r b c && test -d b/depth2 -a -d b/stereo0",
                   command, command)
            .status,
        0);
}

static void a_recording_maps_with_no_flags(void **state)
{
    (void)state;
    const test_outcome outcome =
        test_shell("voxrig simulate --cameras 1 --frames 8 --rate 4 --noise 0 --speckle 0 --still "
                   "--size 212x120 --device cpu -o d --truth d/truth.vxm && "
                   "voxrig map d/depth0 -o d.vxm --json");
    assert_int_equal(outcome.status, 0);
    assert_int_equal(test_json_number(outcome.out, "frames"), 8);

    vxr_snapshot *map = NULL, *truth = NULL;
    vxr_voxels *occupied = NULL;
    assert_ok(vxr_map_file_read(test_path("d.vxm"), &map, NULL));
    assert_ok(vxr_map_file_read(test_path("d/truth.vxm"), &truth, NULL));
    assert_ok(vxr_snapshot_occupied(map, &occupied));
    size_t wrong = 0;
    for (size_t i = 0; i < occupied->count; i++)
        wrong += vxr_snapshot_voxel(truth, occupied->voxels[i]) < 0;
    assert_in_range(occupied->count, 8000, 40000);
    assert_in_range(wrong, 0, occupied->count / 200);
    vxr_voxels_destroy(&occupied);
    vxr_snapshot_destroy(&map);
    vxr_snapshot_destroy(&truth);
}

static void mistakes_are_named_and_leave_nothing(void **state)
{
    (void)state;
    const struct {
        const char *arguments;
        int status;
        const char *words;
    } cases[] = {
        {"", 2, "-o"},
        {"-o -", 2, "stdout"},
        {"-o new --cameras 0", 2, "--cameras"},
        {"-o new --cameras 2000", 2, "1 to 1024"},
        {"-o new --stereo 5", 2, "only 4"},
        {"-o new --stereo -1", 2, "--stereo"},
        {"-o new --frames 2000000000", 2, "--frames"},
        {"-o new --rate 1e9", 2, "--rate"},
        {"-o new --size 20000x10", 2, "20000x10"},
        {"-o new --speckle 1.5", 2, "0 to 1"},
        {"-o new --truth map.doc", 1, "map.doc"},
        {"-o new/er", 1, "new/er"},
        {"-o taken", 1, "not empty"},
        {"-o taken/rig.yaml", 1, "Not a directory"},
    };
    test_write_text(test_path("taken/rig.yaml"), "mine");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const test_outcome outcome =
            test_shell("voxrig simulate --device cpu %s", cases[i].arguments);
        assert_contains(outcome.err, cases[i].words);
        assert_int_equal(outcome.status, cases[i].status);
        assert_false(test_file_exists(test_path("new")));
        assert_string_equal(test_read_file(test_path("taken/rig.yaml"), NULL), "mine");
    }
}

static void a_full_disk_or_a_signal_leaves_nothing(void **state)
{
    (void)state;
    test_outcome outcome = test_shell("ulimit -f 20; voxrig simulate --device cpu -o full");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, ".png");
    assert_false(test_file_exists(test_path("full")));

    outcome = test_shell("voxrig simulate --device cpu --frames 9999 -o long & "
                         "while kill -0 $! && ! test -e long/stereo0/right/0000000000.200000.png; "
                         "do sleep 0.02; done; kill $!; wait $!");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "interrupted");
    assert_false(test_file_exists(test_path("long")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_hold_the_simulators_frames),
        cmocka_unit_test(the_device_and_threads_change_no_byte),
        cmocka_unit_test(a_recording_maps_with_no_flags),
        cmocka_unit_test(mistakes_are_named_and_leave_nothing),
        cmocka_unit_test(a_full_disk_or_a_signal_leaves_nothing),
    };
    return test_main(tests);
}
