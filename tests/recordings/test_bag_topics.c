/* Which topics are mapped, with which intrinsics, and what their messages may hold. */
#include "bag_writer.h"
#include "base/common.h"
#include "playback.h"

#define TOPICS(...)                                                                                \
    .topics = (const char *[]){__VA_ARGS__},                                                       \
    .topic_count = sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)

static uint16_t samples[16] = {1000, [15] = 2000};
static const vxr_pixels depth = {samples, 8, 4, 4, VXR_U16};

static bag_writer begin(void)
{
    return bag_begin(test_path("topics.mcap"), (bag_style){BAG_MCAP});
}

static void add_depth(bag_writer *bag, const char *topic, const char *frame)
{
    bag_image(bag, (bag_stamp){topic, frame, 5}, "16UC1", &depth);
}

static void add_info(bag_writer *bag, const char *topic, const char *frame, double focal)
{
    bag_camera_info(bag, (bag_stamp){topic, frame, 5}, (bag_camera){4, 4, focal});
}

static void a_bag_with_no_depth_lists_its_topics(void **state)
{
    (void)state;
    bag_writer bag = begin();
    bag_float(&bag, "/battery\x1B[0m", 1);
    bag_image(&bag, (bag_stamp){"/colour", "camera", 5}, "rgb8", &depth);
    bag_end(&bag);
    assert_fails(play(bag.path, NULL)->status, VXR_ERROR_FORMAT, "topics.mcap", "no depth images",
                 "/battery?[0m (std_msgs/Float32)", "/colour (sensor_msgs/Image)", "rgb8");
    vxr_recording_summary *summary = NULL;
    assert_ok(vxr_recording_summary_create(&summary, bag.path, NULL));
    assert_true(summary->sensor_count == 0 && summary->topic_count == 2);
    assert_true(summary->topics[1]->messages == 1 && summary->obstacle);
    vxr_recording_summary_destroy(&summary);
}

static void depth_is_preferred_to_clouds_and_infrared(void **state)
{
    (void)state;
    bag_writer bag = begin();
    bag_image(&bag, (bag_stamp){"/camera/infra1/image", "ir", 5}, "mono16", &depth);
    bag_cloud(&bag, (bag_stamp){"/camera/points", "camera", 5}, (float[]){1, 2, 3, 4, 5, 6}, 2);
    add_depth(&bag, "/camera/depth/image", "camera");
    add_info(&bag, "/camera/depth/camera_info", "camera", 3);
    bag_end(&bag);
    const playback *played = play_well(bag.path, OPTIONS(.is_static = true));
    assert_int_equal(played->sensor_count, 1);
    assert_string_equal(played->sensors[0].name, "/camera/depth/image");
    assert_contains(played->warnings, "not /camera/infra1/image, /camera/points; topics");

    played = play_well(bag.path, OPTIONS(.is_static = true, TOPICS("camera/points")));
    assert_int_equal(played->sensors[0].kind, VXR_SENSOR_POINTS);
    assert_true(played->frames[0].first == 1 && played->frames[0].last == 6);
    assert_fails(play(bag.path, OPTIONS(TOPICS("/nothing")))->status, VXR_ERROR_ARGUMENT,
                 "/nothing", "topics can be /camera/depth/image");
    assert_fails(play(bag.path, OPTIONS(TOPICS("/camera/points", "camera/points")))->status,
                 VXR_ERROR_ARGUMENT, "twice");
}

static void two_views_of_one_camera_need_a_choice(void **state)
{
    (void)state;
    bag_writer bag = begin();
    add_depth(&bag, "/camera/depth/image_rect_raw", "depth");
    add_depth(&bag, "/camera/aligned_depth_to_color/image_raw", "colour");
    bag_end(&bag);
    assert_fails(play(bag.path, NULL)->status, VXR_ERROR_ARGUMENT, "topics",
                 "/camera/depth/image_rect_raw", "/camera/aligned_depth_to_color/image_raw");
}

/* All of one camera's frames are written before the next one's. */
static void eight_cameras_with_equal_stamps_make_a_rig(void **state)
{
    (void)state;
    bag_writer bag = begin();
    for (int i = 7; i >= 0; i--) {
        const char *frame = test_format("camera%d", i);
        const char *images = test_format("/device_%d/sensor_0/Depth_0/image/data", i);
        bag_tf(&bag, (bag_stamp){"/tf_static", "world"}, frame, (bag_pose){i});
        add_info(&bag, test_format("/device_%d/sensor_0/Depth_0/info/camera_info", i), "", 2 + i);
        bag_float(&bag, test_format("/device_%d/sensor_0/option/Depth Units/value", i),
                  i % 2 ? 0.0001F : 0.001F);
        for (int time = 1; time <= 3; time++)
            bag_image(&bag, (bag_stamp){images, frame, time}, "mono16", &depth);
    }
    bag_end(&bag);
    const playback *played = play_well(bag.path, NULL);
    assert_true(played->sensor_count == 8 && played->count == 24);
    for (int i = 0; i < 24; i++) {
        const int sensor = i % 8, time = 1 + i / 8;
        assert_true(played->frames[i].sensor == sensor && played->frames[i].time == time);
        assert_pose(&played->frames[i].pose, sensor, 0, 0, 0);
        assert_true(played->sensors[sensor].intrinsics.fx == 2 + sensor);
        assert_true(played->sensors[sensor].depth_scale == (sensor % 2 ? 0.0001 : 0.001));
    }
}

static double focal_of(const char *path, const vxr_recording_options *options)
{
    return play_well(path, options)->sensors[0].intrinsics.fx;
}

static void another_cameras_info_is_not_taken_unasked(void **state)
{
    (void)state;
    bag_writer bag = begin();
    add_depth(&bag, "/camera/depth/image", "depth");
    add_info(&bag, "/camera/color/camera_info", "colour", 7);
    bag_end(&bag);
    assert_fails(play(bag.path, OPTIONS(.is_static = true))->status, VXR_ERROR_ARGUMENT,
                 "info_topic with /camera/color/camera_info");
    assert_near(
        focal_of(bag.path, OPTIONS(.is_static = true, .info_topic = "/camera/color/camera_info")),
        7);
    assert_near(focal_of(bag.path, OPTIONS(.is_static = true, .calibration = "9,9,2,2")), 9);

    bag = begin();
    add_depth(&bag, "/camera/depth/image", "depth");
    add_info(&bag, "/calibration", "", 6);
    bag_end(&bag);
    assert_near(focal_of(bag.path, OPTIONS(.is_static = true)), 6);

    bag = begin();
    add_depth(&bag, "/camera/depth/image", "colour");
    add_info(&bag, "/camera/color/camera_info", "colour", 7);
    add_info(&bag, "/camera/ir/camera_info", "ir", 8);
    bag_end(&bag);
    assert_near(focal_of(bag.path, OPTIONS(.is_static = true)), 7);
}

static const playback *play_with(const char *topic, bag_camera camera)
{
    bag_writer bag = begin();
    add_depth(&bag, topic, "camera");
    bag_camera_info(&bag, (bag_stamp){"/depth/camera_info", "camera", 5}, camera);
    bag_end(&bag);
    return play(bag.path, OPTIONS(.is_static = true));
}

static void camera_info_follows_the_conventions_of_ros(void **state)
{
    (void)state;
    const bag_camera camera = {4, 4, .focal = 30, .rectified_focal = 20, .k1 = 0.1};
    const vxr_intrinsics *lens = &play_with("/depth/image_raw", camera)->sensors[0].intrinsics;
    assert_true(lens->fx == 30 && lens->lens == VXR_LENS_BROWN_CONRADY &&
                lens->distortion[0] == 0.1);
    lens = &play_with("/depth/image_rect", camera)->sensors[0].intrinsics;
    assert_true(lens->fx == 20 && lens->lens == VXR_LENS_PINHOLE);
    lens = &play_with("/depth/image_rect", (bag_camera){8, 8, 30, .binning = 2})
                ->sensors[0]
                .intrinsics;
    assert_true(lens->fx == 15 && lens->cx == 2 && lens->width == 4);
    assert_fails(play_with("/depth/image", (bag_camera){8, 8, 30})->status, VXR_ERROR_ARGUMENT,
                 "/depth/image", "8x8", "4x4");
    assert_fails(play_with("/depth/image", (bag_camera){4, 4})->status, VXR_ERROR_FORMAT,
                 "not calibrated", "calibration");
}

/* RVL for 4x2: six empty pixels, and then 1 and 4. */
static void runs_fill_pinned_rows_of_any_pitch(void **state)
{
    (void)state;
    static const uint32_t rvl[] = {0, 0, 0, 4, 2, 0x62260000};
    bag_writer bag = begin();
    bag_compressed(&bag, (bag_stamp){"/depth", "", 5}, "16UC1; compressedDepth rvl", rvl,
                   sizeof rvl);
    bag_end(&bag);
    vxr_recording *recording = NULL;
    const vxr_recorded_frame *frame;
    assert_ok(vxr_recording_open(&recording, bag.path,
                                 OPTIONS(.calibration = "2,2,2,1", .is_static = true)));
    assert_ok(vxr_recording_pin(recording, test_device()));
    assert_ok(vxr_recording_next(recording, &frame));
    vxr_pixels uploaded = test_download(test_stream(), frame->pinned);
    assert_pixels_equal(&uploaded, (&(vxr_pixels){(uint16_t[8]){[6] = 1, 4}, 8, 4, 2, VXR_U16}));
    vxr_pixels_destroy(&uploaded);
    vxr_recording_close(&recording);
}

static void a_bad_message_is_named_by_bag_topic_and_time(void **state)
{
    (void)state;
    const struct {
        vxr_pixels pixels;
        vxr_status status;
        const char *cause;
    } cases[] = {
        {{samples, 8, 4, 3, VXR_U16}, VXR_ERROR_FORMAT, "4x3"},
        {{samples, 6, 4, 4, VXR_U16}, VXR_ERROR_FORMAT, "too few"},
        {{samples, 8, 900000, 4, VXR_U16}, VXR_ERROR_FORMAT, "too few"},
        {{samples, 8, 2000000000, 4, VXR_U16}, VXR_ERROR_LIMIT, "2000000000"},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++) {
        bag_writer bag = begin();
        add_depth(&bag, "/depth", "camera");
        bag_image(&bag, (bag_stamp){"/depth", "camera", 6}, "16UC1", &cases[i].pixels);
        bag_end(&bag);
        assert_fails(play(bag.path, OPTIONS(.calibration = "2,2,2,2", .is_static = true))->status,
                     cases[i].status, "topics.mcap, /depth at 6.000000 s", cases[i].cause);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bag_with_no_depth_lists_its_topics),
        cmocka_unit_test(depth_is_preferred_to_clouds_and_infrared),
        cmocka_unit_test(two_views_of_one_camera_need_a_choice),
        cmocka_unit_test(eight_cameras_with_equal_stamps_make_a_rig),
        cmocka_unit_test(another_cameras_info_is_not_taken_unasked),
        cmocka_unit_test(camera_info_follows_the_conventions_of_ros),
        cmocka_unit_test(runs_fill_pinned_rows_of_any_pitch),
        cmocka_unit_test(a_bad_message_is_named_by_bag_topic_and_time),
    };
    return test_main(tests);
}
