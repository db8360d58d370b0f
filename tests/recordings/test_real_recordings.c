#include <math.h>
#include <string.h>

#include "base/common.h"
#include "playback.h"

#define TUM_LENS "517.3,516.5,318.6,255.3"
#define SPOT_LENS "212,212,212,120"

static void the_data_sets_open_without_a_warning_and_inverted_with_one(void **state)
{
    (void)state;
    static const struct {
        const char *folder, *calibration;
        int frames;
    } cases[] = {{"tum_fr1_rpy", TUM_LENS, 31},
                 {"7scenes_kitchen", NULL, 40},
                 {"3dmatch_sample", NULL, 5},
                 {"3dmatch_sample/seq-01", NULL, 5}};
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++) {
        const char *path = test_data_path(cases[i].folder), *lens = cases[i].calibration;
        const playback *played = play_well(path, OPTIONS(.calibration = lens));
        assert_int_equal(played->count, cases[i].frames);
        assert_string_equal(played->warnings, "");
        if (played->count > 10)
            assert_contains(
                play_well(path, OPTIONS(.calibration = lens, .invert_poses = true))->warnings,
                "without invert_poses");
    }
    const playback *played =
        play_well(test_data_path("depth_pair_person"), OPTIONS(.is_static = true));
    assert_int_equal(played->count, 2);
    assert_string_equal(played->warnings, "");
}

static void tum_depth_taken_as_millimetres_is_noticed(void **state)
{
    (void)state;
    const playback *played = play_well(
        test_data_path("tum_fr1_rpy/depth"),
        OPTIONS(.calibration = TUM_LENS, .poses = test_data_path("tum_fr1_rpy/groundtruth.txt")));
    assert_contains(played->warnings, "depth_scale = 0.0002");
}

static vxr_recording *open_data(const char *name, const vxr_recording_options *options)
{
    vxr_recording *recording = NULL;
    assert_ok(vxr_recording_open(&recording, test_data_path(name), options));
    return recording;
}

static const vxr_recorded_frame *next_of(vxr_recording *recording)
{
    const vxr_recorded_frame *frame = NULL;
    assert_ok(vxr_recording_next(recording, &frame));
    return frame;
}

static void the_converted_bag_gives_tums_frames_rounded_to_millimetres(void **state)
{
    (void)state;
    vxr_recording *bag = open_data("bags/ros2_tum_converted", NULL);
    vxr_recording *folder = open_data("tum_fr1_rpy", OPTIONS(.calibration = TUM_LENS));
    const vxr_sensor *sensor = vxr_recording_sensor(bag, 0);
    assert_true(sensor->intrinsics.fx == 517.3 && sensor->intrinsics.cy == 255.3);
    assert_true(sensor->depth_scale == 0.001);
    for (int i = 0; i < 4; i++) {
        const vxr_recorded_frame *converted = next_of(bag), *original = next_of(folder);
        assert_near(converted->time, original->time);
        for (int k = 0; k < 12; k++)
            assert_near(converted->pose.matrix[k / 4][k % 4], original->pose.matrix[k / 4][k % 4]);
        uint16_t *samples = original->depth.data;
        for (int k = 0; k < 640 * 480; k++)
            samples[k] = (uint16_t)((samples[k] + 2) / 5);
        assert_pixels_equal(&converted->depth, &original->depth);
    }
    assert_null(next_of(bag));
    vxr_recording_close(&folder);
    vxr_recording_close(&bag);
}

static void both_spot_bags_give_the_same_frame(void **state)
{
    (void)state;
    const vxr_recording_options *options = OPTIONS(.calibration = SPOT_LENS, .is_static = true);
    vxr_recording *a = open_data("bags/ros1_spot/compressed.bag", options);
    vxr_recording *b = open_data("bags/ros1_spot/compressedDepth.bag", options);
    const vxr_pixels *depth = &next_of(a)->depth;
    assert_pixels_equal(depth, &next_of(b)->depth);
    int furthest = 0;
    for (int i = 0; i < 424 * 240; i++)
        furthest = VXR_MAX(furthest, ((const uint16_t *)depth->data)[i]);
    assert_int_equal(furthest, 4820);
    vxr_recording_close(&b);
    vxr_recording_close(&a);
    assert_fails(play(test_data_path("bags/ros1_spot/compressed.bag"), NULL)->status,
                 VXR_ERROR_ARGUMENT, "calibration", "is_static");
}

static void the_realsense_bag_brings_its_own_calibration(void **state)
{
    (void)state;
    const playback *played =
        play_well(test_data_path("bags/realsense"), OPTIONS(.is_static = true));
    assert_true(played->count == 2 && played->sensors[0].depth_scale == 0.001);
    assert_true(fabs(played->sensors[0].intrinsics.fx - 390.43) < 0.01);
    assert_string_equal(played->warnings, "");
}

static void bags_with_no_images_list_their_topics(void **state)
{
    (void)state;
    static const char *const bags[] = {"bags/ros2_talker_mcap", "bags/ros2_talker_db3"};
    for (size_t i = 0; i < VXR_COUNT_OF(bags); i++) {
        const playback *played = play(test_data_path(bags[i]), NULL);
        assert_fails(played->status, VXR_ERROR_FORMAT, "/topic (std_msgs/String)", "/rosout",
                     "/parameter_events");
        assert_string_equal(played->warnings, "");
    }
    assert_false(test_file_exists(test_data_path("bags/ros2_talker_db3/talker.db3-shm")));
}

int main(void)
{
    if (!test_has_data())
        return TEST_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_data_sets_open_without_a_warning_and_inverted_with_one),
        cmocka_unit_test(tum_depth_taken_as_millimetres_is_noticed),
        cmocka_unit_test(the_converted_bag_gives_tums_frames_rounded_to_millimetres),
        cmocka_unit_test(both_spot_bags_give_the_same_frame),
        cmocka_unit_test(the_realsense_bag_brings_its_own_calibration),
        cmocka_unit_test(bags_with_no_images_list_their_topics),
    };
    return test_main(tests);
}
