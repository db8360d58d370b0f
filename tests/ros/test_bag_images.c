/* Depth images in bags: their transports, their units and their lenses. */
#include "drive.h"

#define STATIC(...) OPTIONS(.is_static = true, __VA_ARGS__)
#define SENSOR "/device_0/sensor_0"

static uint16_t samples[16] = {4200, [15] = 8400};
static const vxr_pixels depth = {samples, 8, 4, 4, VXR_U16};

static void add_info(bag_writer *bag, const char *topic)
{
    bag_camera_info(bag, at_step(topic, "camera", 0), (bag_camera){4, 4, 3});
}

static void the_zstd_transport_is_read_however_it_packs(void **state)
{
    (void)state;
    static const char *const packings[] = {"gzip", "zlib", "zstd"};
    /* These need more room than is first made for them. */
    vxr_pixels large = {0};
    assert_ok(vxr_pixels_create(&large, 400, 400, VXR_U16));
    ((uint16_t *)large.data)[400 * 400 - 1] = 1234;
    for (size_t i = 0; i < VXR_COUNT_OF(packings); i++) {
        bag_writer bag = begin_drive();
        bag_camera_info(&bag, at_step("/depth/camera_info", "", 0), (bag_camera){400, 400, 300});
        bag_camera_info(&bag, at_step("/other/camera_info", "", 0), (bag_camera){400, 400, 500});
        bag_zstd_image(&bag, at_step("/depth/image/zstd", "camera", 0), "16UC1", &large,
                       packings[i]);
        const playback *played = play_well(ended(&bag), STATIC());
        assert_true(played->frames[0].last == 1234 && played->sensors[0].intrinsics.fx == 300);
    }
    vxr_pixels_destroy(&large);
}

static void empty_frames_need_skip_bad_wherever_they_lie(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    add_info(&bag, "/depth/camera_info");
    for (int s = 0; s < 30; s++)
        bag_image(&bag, at_step("/depth/image", "camera", s), s < 12 ? "" : "16UC1",
                  s < 12 || s == 20 ? &(vxr_pixels){0} : &depth);
    assert_fails(play(ended(&bag), STATIC())->status, VXR_ERROR_FORMAT, "is empty", "skip_bad");
    const playback *played = play_well(bag.path, STATIC(.skip_bad = true));
    assert_int_equal(played->count, 17);
    assert_contains(played->warnings, "13 of 30");
}

static void assert_wall(const playback *played, int count)
{
    assert_int_equal(played->count, count);
    for (int i = 0; i < count; i++)
        assert_near(played->frames[i].first * played->sensors[0].depth_scale, 0.42);
    assert_quiet(played);
}

static void a_realsense_db3_has_its_unit_and_lens_as_text(void **state)
{
    (void)state;
    for (int by_metadata = 0; by_metadata < 2; by_metadata++) {
        bag_writer bag = bag_begin(test_path("d405.db3"), (bag_style){BAG_SQLITE});
        bag_string(&bag, at_step(SENSOR "/option/Depth_Units/value", "", 0),
                   by_metadata ? "0.001000" : "0.000100");
        bag_string(&bag, at_step(SENSOR "/Depth_0/camera_info", "", 0),
                   "width=4;height=4;fx=3.5;ppx=1.5;fy=3.25;ppy=1.75;model=Inverse Brown "
                   "Conrady;coeffs=0.01,0,0,0,0");
        bag_image(&bag, at_step(SENSOR "/Depth_0/image/data", "Depth", 1), "mono16", &depth);
        bag_string(&bag, at_step(SENSOR "/Depth_0/image/metadata", "", 1),
                   by_metadata ? "Frame number=0;depth_units=0.000100;" : "Frame number=0;");
        const playback *played = play_well(ended(&bag), STATIC());
        assert_wall(played, 1);
        const vxr_intrinsics *lens = &played->sensors[0].intrinsics;
        assert_true(lens->fx == 3.5 && lens->fy == 3.25 && lens->cx == 1.5 && lens->cy == 1.75);
        assert_true(lens->lens == VXR_LENS_INVERSE_BROWN_CONRADY && lens->distortion[0] == 0.01);
        play_without_memory(bag.path, STATIC());
    }
}

static void a_frames_own_unit_holds_even_if_it_changes(void **state)
{
    (void)state;
    for (int changes = 0; changes < 2; changes++) {
        bag_writer bag = bag_begin(test_path("changed.bag"), (bag_style){BAG_ROS1, "lz4"});
        add_info(&bag, SENSOR "/Depth_0/info/camera_info");
        bag_float(&bag, SENSOR "/option/Depth_Units/value", 0.01F);
        for (int s = 0; s < 4; s++) {
            const bool is_coarse = changes && s >= 2;
            bag_realsense_depth(
                &bag, at_step(SENSOR "/Depth_0/image/data", "1", s),
                &(vxr_pixels){is_coarse ? (uint16_t[16]){420} : samples, 8, 4, 4, VXR_U16},
                is_coarse ? 0.001F : 0.0001F);
        }
        assert_wall(play_well(ended(&bag), STATIC()), 4);
    }
}

static void an_option_that_changes_holds_from_then_on(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    add_info(&bag, SENSOR "/Depth_0/image/camera_info");
    static const char *const values[] = {"0.01", "0,0001", "0.001"};
    for (int s = 0; s < 3; s++) {
        bag_string(&bag, at_step(SENSOR "/option/Depth_Units/value", "", s), values[s]);
        if (s > 0)
            bag_image(&bag, at_step(SENSOR "/Depth_0/image/data", "Depth", s + 0.5), "mono16",
                      &(vxr_pixels){s == 1 ? samples : (uint16_t[16]){420}, 8, 4, 4, VXR_U16});
    }
    assert_wall(play_well(ended(&bag), STATIC()), 2);
}

static void a_rectified_topic_takes_a_files_projection(void **state)
{
    (void)state;
    const char *file = test_path("camera.yaml");
    test_write_text(
        file,
        "image_width: 4\nimage_height: 4\ndistortion_model: plumb_bob\n"
        "camera_matrix: {rows: 3, cols: 3, data: [5, 0, 2, 0, 5, 2, 0, 0, 1]}\n"
        "distortion_coefficients: {rows: 1, cols: 5, data: [0.1, 0, 0, 0, 0]}\n"
        "projection_matrix: {rows: 3, cols: 4, data: [4, 0, 2, 0, 0, 4, 2, 0, 0, 0, 1, 0]}\n");
    for (int is_rectified = 0; is_rectified < 2; is_rectified++) {
        bag_writer bag = begin_drive();
        bag_image(&bag,
                  at_step(is_rectified ? "/depth/image_rect_raw" : "/depth/image_raw", "camera", 0),
                  "16UC1", &depth);
        const vxr_intrinsics *lens =
            &play_well(ended(&bag), STATIC(.calibration = file))->sensors[0].intrinsics;
        assert_true(lens->fx == (is_rectified ? 4 : 5) &&
                    (lens->lens == VXR_LENS_PINHOLE) == is_rectified);
    }
}

static void a_camera_info_gets_the_checks_of_a_file(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    bag_camera_info(&bag, at_step("/depth/camera_info", "camera", 0),
                    (bag_camera){4, 4, 3, .shift = 6});
    bag_image(&bag, at_step("/depth/image", "camera", 0), "16UC1", &depth);
    assert_contains(play_well(ended(&bag), STATIC())->warnings, "principal point (8, 2)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_zstd_transport_is_read_however_it_packs),
        cmocka_unit_test(empty_frames_need_skip_bad_wherever_they_lie),
        cmocka_unit_test(a_realsense_db3_has_its_unit_and_lens_as_text),
        cmocka_unit_test(a_frames_own_unit_holds_even_if_it_changes),
        cmocka_unit_test(an_option_that_changes_holds_from_then_on),
        cmocka_unit_test(a_rectified_topic_takes_a_files_projection),
        cmocka_unit_test(a_camera_info_gets_the_checks_of_a_file),
    };
    return test_main(tests);
}
