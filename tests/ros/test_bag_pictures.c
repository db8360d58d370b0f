/* Pictures in bags: as a depth camera's colour, and as stereo pairs. */
#include <math.h>
#include <stdlib.h>

#include <voxrig/io/image_file.h>

#include "drive.h"

#define COLOUR(...) OPTIONS(.colour = true, __VA_ARGS__)

static const vxr_pixels depth = {(uint16_t[4]){1000, 1000, 1000, 1000}, 4, 2, 2, VXR_U16};
static const bag_camera small_camera = {2, 2, 2};

static vxr_recording *recording;
static char warnings[1000];

static void hear(void *data, const char *warning)
{
    (void)data;
    vxr_append(warnings, sizeof warnings, "%s\n", warning);
}

static vxr_status open_bag(const char *path, const vxr_recording_options *options)
{
    vxr_recording_options local = *options;
    local.listener = (vxr_listener){hear};
    warnings[0] = '\0';
    vxr_recording_close(&recording);
    return vxr_recording_open(&recording, path, &local);
}

static const vxr_observation *next(void)
{
    const vxr_recorded_frame *frame;
    assert_ok(vxr_recording_next(recording, &frame));
    return frame ? frame->observation : NULL;
}

static const vxr_sensor *sensor(void)
{
    return vxr_recording_sensor(recording, 0);
}

static int close_bag(void **state)
{
    (void)state;
    vxr_recording_close(&recording);
    return 0;
}

/* Colour */

static bag_writer begin_depth(void)
{
    bag_writer bag = begin_drive();
    bag_camera_info(&bag, at_step("/camera/depth/camera_info", "depth_optical", 0), small_camera);
    return bag;
}

static void add_depth(bag_writer *bag, double step)
{
    bag_image(bag, at_step("/camera/depth/image", "depth_optical", step), "16UC1", &depth);
}

/* All of it is this shade of red. */
static void add_colour(bag_writer *bag, const char *topic, const char *frame, double step, int red)
{
    uint8_t pixels[4][3] = {{(uint8_t)red}, {(uint8_t)red}, {(uint8_t)red}, {(uint8_t)red}};
    bag_image(bag, at_step(topic, frame, step), "rgb8", &(vxr_pixels){pixels, 6, 2, 2, VXR_U8C3});
}

static void assert_last_pixel(bag_writer *bag, const uint8_t expected[3], int tolerance)
{
    add_depth(bag, 0);
    assert_ok(open_bag(ended(bag), COLOUR(.is_static = true)));
    const vxr_pixels *colour = &next()->colour;
    assert_int_equal(colour->format, VXR_U8C3);
    const uint8_t *pixel = (const uint8_t *)vxr_pixels_row(colour, 1) + 3;
    for (int c = 0; c < 3; c++)
        assert_true(abs(pixel[c] - expected[c]) <= tolerance);
}

static void each_encoding_gives_red_green_and_blue(void **state)
{
    (void)state;
    static struct {
        const char *encoding;
        size_t step;
        uint8_t bytes[16], expected[3];
    } images[] = {
        {"rgb8", 8, {[11] = 200, 100, 50}, {200, 100, 50}},
        {"bgr8", 6, {[9] = 50, 100, 200}, {200, 100, 50}},
        {"rgba8", 8, {[12] = 200, 100, 50, 9}, {200, 100, 50}},
        {"bgra8", 8, {[12] = 50, 100, 200, 9}, {200, 100, 50}},
        {"mono8", 2, {[3] = 77}, {77, 77, 77}},
        {"yuv422", 4, {[4] = 90, 0, 240, 81}, {255, 0, 0}}, /* BT.601's red */
        {"yuv422_yuy2", 4, {[4] = 0, 240, 41, 110}, {0, 0, 255}},
        {"bayer_rggb8", 2, {200, 98, 102, 50}, {200, 100, 50}},
        {"bayer_gbrg8", 2, {98, 50, 200, 102}, {200, 100, 50}},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(images); i++) {
        bag_writer bag = begin_depth();
        bag_image(&bag, at_step("/camera/image", "depth_optical", 0), images[i].encoding,
                  &(vxr_pixels){images[i].bytes, images[i].step, 2, 2});
        assert_last_pixel(&bag, images[i].expected, 1);
    }
}

static void compressed_pictures_follow_image_transport(void **state)
{
    (void)state;
    static const struct {
        const char *name, *format;
        uint8_t expected[3];
    } files[] = {
        {"a.jpg", "jpeg", {200, 100, 50}},
        {"a.jpg", "rgb8; jpeg compressed bgr8", {200, 100, 50}},
        {"a.png", "bgr8; png compressed bgr8", {200, 100, 50}},
        {"a.png", "rgb8; png compressed rgb8", {50, 100, 200}},
    };
    uint8_t pixels[4][3] = {{200, 100, 50}, {200, 100, 50}, {200, 100, 50}, {200, 100, 50}};
    for (size_t i = 0; i < VXR_COUNT_OF(files); i++) {
        const char *path = test_path("%s", files[i].name);
        assert_ok(vxr_image_file_write(path, &(vxr_pixels){pixels, 6, 2, 2, VXR_U8C3}));
        size_t size;
        const char *bytes = test_read_file(path, &size);
        bag_writer bag = begin_depth();
        bag_compressed(&bag, at_step("/camera/image/compressed", "depth_optical", 0),
                       files[i].format, bytes, size);
        assert_last_pixel(&bag, files[i].expected, 3);
    }
}

static void a_frame_takes_the_nearest_colour_and_its_pose(void **state)
{
    (void)state;
    bag_writer bag = begin_depth();
    static const double depth_steps[] = {1, 1.1, 2, 5, 8},
                        colour_steps[] = {8.4, 0.7, 1.2, 1.9, 2.3, 4};
    static const int expected[] = {12, 12, 19, 0, 84};
    for (size_t i = 0; i < VXR_COUNT_OF(depth_steps); i++)
        add_depth(&bag, depth_steps[i]);
    for (size_t i = 0; i < VXR_COUNT_OF(colour_steps); i++)
        add_colour(&bag, "/camera/image", "depth_optical", colour_steps[i],
                   (int)lround(10 * colour_steps[i]));
    drive(&bag, "/tf", "depth_optical", 10, 0);
    assert_ok(open_bag(ended(&bag), COLOUR()));
    for (size_t i = 0; i < VXR_COUNT_OF(expected); i++) {
        const vxr_observation *seen = next();
        assert_int_equal(seen->colour.data ? *(uint8_t *)seen->colour.data : 0, expected[i]);
        if (!expected[i])
            continue;
        assert_near(seen->colour_delay, 0.01 * expected[i] - 0.1 * depth_steps[i]);
        assert_pose(seen->colour_pose, 0.1 * expected[i], 0, 0, 0);
    }
    assert_ok(open_bag(bag.path, COLOUR(.axes = VXR_AXES_ROS)));
    const vxr_observation *turned = next();
    assert_near(turned->colour_pose->matrix[0][2], turned->pose->matrix[0][2]);
    assert_ok(open_bag(bag.path, OPTIONS()));
    assert_true(!sensor()->colour_intrinsics && !next()->colour.data);
    vxr_recording_close(&recording);
    play_without_memory(bag.path, COLOUR());
}

static void colour_comes_from_the_camera_beside_the_depth(void **state)
{
    (void)state;
    bag_writer bag = begin_depth();
    mount(&bag, "/tf_static", "rig", "depth_optical", (bag_pose){.z = 1, .yaw = M_PI / 2});
    mount(&bag, "/tf_static", "rig", "colour_optical", (bag_pose){0, 0.015, 1, M_PI / 2});
    mount(&bag, "/tf_static", "rig", "rear_optical", (bag_pose){.z = 1, .pitch = M_PI});
    bag_camera_info(&bag, at_step("/camera/color/camera_info", "colour_optical", 0),
                    (bag_camera){2, 2, 3});
    bag_camera_info(&bag, at_step("/a_rear/camera_info", "rear_optical", 0), (bag_camera){2, 2, 4});
    add_colour(&bag, "/a_rear/image", "rear_optical", 0, 1);
    add_colour(&bag, "/camera/depth/colorized", "depth_optical", 0, 2);
    add_colour(&bag, "/camera/color/image", "colour_optical", 0, 3);
    add_depth(&bag, 0);
    assert_ok(open_bag(ended(&bag), COLOUR(.is_static = true)));
    assert_true(sensor()->colour_intrinsics->fx == 3 && *(uint8_t *)next()->colour.data == 3);
    assert_pose(sensor()->colour_mounting, 0.015, 0, 0, 0);
    assert_string_equal(warnings, "");

    assert_ok(open_bag(bag.path, COLOUR(.is_static = true, .colour_topic = "a_rear/image",
                                        .colour_calibration = "5,5,1,1")));
    assert_true(sensor()->colour_intrinsics->fx == 5 && *(uint8_t *)next()->colour.data == 1);
    assert_fails(open_bag(bag.path, COLOUR(.is_static = true, .colour_topic = "/none")),
                 VXR_ERROR_ARGUMENT, "colour_topic can be", "/camera/color/image");
}

static void colour_that_cannot_be_placed_is_named_and_left_out(void **state)
{
    (void)state;
    for (int is_mounted = 0; is_mounted < 2; is_mounted++) {
        bag_writer bag = begin_depth();
        if (is_mounted)
            mount(&bag, "/tf_static", "depth_optical", "colour_optical", (bag_pose){0.02});
        add_colour(&bag, "/camera/color/image", "colour_optical", 0, 3);
        add_depth(&bag, 0);
        assert_ok(open_bag(ended(&bag), COLOUR(.is_static = true)));
        assert_null(next()->colour.data);
        assert_contains(warnings, is_mounted ? "colour_calibration" : "colour_topic");
    }
}

static void a_file_places_colour_and_a_bad_picture_costs_no_frame(void **state)
{
    (void)state;
    const char *file = test_path("colour.txt");
    test_write_text(file, "1 0 0 0.05\n0 1 0 0\n0 0 1 0\n0 0 0 1\n");
    bag_writer bag = begin_depth();
    bag_camera_info(&bag, at_step("/webcam/camera_info", "webcam", 0), small_camera);
    add_colour(&bag, "/webcam/image", "webcam", 0, 3);
    bag_image(&bag, at_step("/webcam/image", "webcam", 1), "rgb8", &(vxr_pixels){0});
    add_depth(&bag, 0);
    add_depth(&bag, 1);
    assert_ok(open_bag(ended(&bag), COLOUR(.is_static = true, .colour_mounting = file)));
    assert_pose(sensor()->colour_mounting, 0.05, 0, 0, 0);
    assert_true(next()->colour.data && !*warnings);
    assert_null(next()->colour.data);
    assert_null(next());
    assert_contains(warnings, "in its colour, the image is empty");
}

static void a_realsense_places_its_colour_by_its_extrinsics(void **state)
{
    (void)state;
    for (int as_text = 0; as_text < 2; as_text++) {
        bag_writer bag = begin_drive();
        if (as_text) {
            bag_string(&bag, at_step("/device_0/sensor_0/Depth_0/tf/ref_1", "", 0),
                       "rotation=1,0,0,0,1,0,0,0,1;translation=0,0,0");
            bag_string(&bag, at_step("/device_0/sensor_1/Color_0/tf/ref_1", "", 0),
                       "rotation=0,1,0,-1,0,0,0,0,1;translation=0.015,0,0");
        } else {
            bag_transform(&bag, "/device_0/sensor_0/Depth_0/tf/0", (bag_pose){0});
            bag_transform(&bag, "/device_0/sensor_1/Color_0/tf/0",
                          (bag_pose){0.015, .yaw = M_PI / 2});
        }
        bag_camera_info(&bag, at_step("/device_0/sensor_0/Depth_0/info/camera_info", "", 0),
                        small_camera);
        bag_camera_info(&bag, at_step("/device_0/sensor_1/Color_0/info/camera_info", "", 0),
                        (bag_camera){2, 2, 3});
        bag_image(&bag, at_step("/device_0/sensor_0/Depth_0/image/data", "0", 0), "mono16", &depth);
        add_colour(&bag, "/device_0/sensor_1/Color_0/image/data", "0", 1, 3);
        assert_ok(open_bag(ended(&bag), COLOUR(.is_static = true)));
        assert_true(sensor()->colour_intrinsics->fx == 3 && next()->colour.data);
        assert_pose(sensor()->colour_mounting, 0, 0.015, 0, -M_PI / 2);
    }
}

/* Stereo pairs */

enum {
    WIDTH = 96,
    HEIGHT = 48,
    DISPARITY = 8
};

/* A textured wall 1 m from a pair with a focal length of 80 and a baseline of 0.1 m. */
static void add_pair(bag_writer *bag, const char *left, const char *right, double step, double lag)
{
    uint64_t seed = 3;
    uint8_t wall[HEIGHT + 1][WIDTH + DISPARITY];
    test_random_bytes(&seed, wall, sizeof wall);
    bag_image(bag, at_step(right, "right_optical", step + lag), "mono8",
              &(vxr_pixels){wall[0] + DISPARITY, sizeof *wall, WIDTH, HEIGHT});
    bag_image(bag, at_step(left, "left_optical", step), "mono8",
              &(vxr_pixels){wall[0], sizeof *wall, WIDTH, HEIGHT});
}

static bag_writer begin_pair(bag_camera left, bag_camera right)
{
    bag_writer bag = begin_drive();
    bag_camera_info(&bag, at_step("/stereo/left/camera_info", "left_optical", 0), left);
    bag_camera_info(&bag, at_step("/stereo/right/camera_info", "right_optical", 0), right);
    return bag;
}

static void a_stereo_pair_maps_its_wall(void **state)
{
    (void)state;
    for (int by_tf = 0; by_tf < 2; by_tf++) {
        bag_writer bag = begin_pair((bag_camera){WIDTH, HEIGHT, 70, 80, .k1 = 0.1},
                                    (bag_camera){WIDTH, HEIGHT, 70, 80, .offset = by_tf ? 0 : 0.1});
        if (by_tf)
            mount(&bag, "/tf_static", "left_optical", "right_optical", (bag_pose){0.1});
        for (int s = 0; s < 3; s++)
            add_pair(&bag, "/stereo/left/image_rect", "/stereo/right/image_rect", s,
                     s == 1 ? 0.1 : 0.01);
        const test_outcome run = test_shell(
            "voxrig map %s --static --voxel 0.3 -o wall.csv && cut -d, -f3 wall.csv | uniq",
            ended(&bag));
        assert_string_equal(run.out, "z\n3\n");
        assert_contains(run.err, "skipped 1 of 3");
    }
}

static void raw_views_are_placed_by_their_rectification(void **state)
{
    (void)state;
    bag_writer bag = begin_pair((bag_camera){WIDTH, HEIGHT, 70, 80, .k1 = 0.1, .turn = 0.02},
                                (bag_camera){WIDTH, HEIGHT, 71, 80, .offset = 0.1, .turn = -0.03});
    add_pair(&bag, "/stereo/left/image_raw", "/stereo/right/image_raw", 0, 0);
    assert_ok(open_bag(ended(&bag), OPTIONS(.is_static = true)));
    const vxr_stereo_calibration *stereo = sensor()->stereo;
    assert_true(stereo->left.distortion[0] == 0.1 && stereo->right.fx == 71);
    assert_near(stereo->rectified.baseline, 0.1);
    assert_near(stereo->right_to_left.matrix[2][3], 0.1 * sin(0.02));
    assert_near(stereo->right_to_left.matrix[0][2], sin(-0.05));
}

static void a_pair_needs_a_calibration_and_yields_to_depth(void **state)
{
    (void)state;
    const bag_camera camera = {WIDTH, HEIGHT, 80, 80};
    bag_writer bag = begin_pair(camera, camera);
    add_pair(&bag, "/stereo/left/image_raw", "/stereo/right/image_raw", 0, 0);
    assert_fails(open_bag(ended(&bag), OPTIONS(.is_static = true)), VXR_ERROR_ARGUMENT, "baseline",
                 "calibration");

    const char *file = test_path("calib.txt");
    test_write_text(file, "P0: 80 0 48 0 0 80 24 0 0 0 1 0\nP1: 80 0 48 -16 0 80 24 0 0 0 1 0\n");
    bag = begin_depth();
    add_pair(&bag, "/cam0/image_raw", "/cam1/image_raw", 0, 0);
    add_depth(&bag, 0);
    assert_ok(open_bag(ended(&bag), OPTIONS(.is_static = true)));
    assert_true(sensor()->kind == VXR_SENSOR_DEPTH && !*warnings);
    const char *const left[] = {"/cam0/image_raw"};
    assert_fails(open_bag(bag.path, OPTIONS(.is_static = true, .topics = left, 1)),
                 VXR_ERROR_ARGUMENT, "no CameraInfo");
    assert_ok(
        open_bag(bag.path, OPTIONS(.calibration = file, .is_static = true, .topics = left, 1)));
    assert_near(sensor()->stereo->rectified.baseline, 0.2);
}

#define BAG_TEST(name) cmocka_unit_test_teardown(name, close_bag)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BAG_TEST(each_encoding_gives_red_green_and_blue),
        BAG_TEST(compressed_pictures_follow_image_transport),
        BAG_TEST(a_frame_takes_the_nearest_colour_and_its_pose),
        BAG_TEST(colour_comes_from_the_camera_beside_the_depth),
        BAG_TEST(colour_that_cannot_be_placed_is_named_and_left_out),
        BAG_TEST(a_file_places_colour_and_a_bad_picture_costs_no_frame),
        BAG_TEST(a_realsense_places_its_colour_by_its_extrinsics),
        BAG_TEST(a_stereo_pair_maps_its_wall),
        BAG_TEST(raw_views_are_placed_by_their_rectification),
        BAG_TEST(a_pair_needs_a_calibration_and_yields_to_depth),
    };
    return test_main(tests);
}
