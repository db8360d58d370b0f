#include <voxrig/io/calibration.h>

#include "base/common.h"
#include "camera/lenses.h"

static void every_file_gives_its_camera(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        int width, height;
        double fx, cy, k1, depth_scale;
    } files[] = {
        {"calib/kitti_raw/calib_cam_to_cam.txt", 1242, 375, 721.5377, 172.854},
        {"calib/open3d/camera_primesense.json", 640, 480, 525, 239.5},
        {"calib/realsense/intrinsics.json", 640, 480, 611.0868, 242.4864, 0, 0.001},
        {"calib/ros_mono/camera_info.yaml", 640, 480, 438.7834, 243.7384, -0.361976},
        {"calib/ros_stereo/left.yaml", 1920, 1080, 1107.4441, 517.7297, -0.365761},
        {"calib/ros_stereo/right.yaml", 1920, 1080, 1124.1876, 537.3134, -0.368525},
        {"calib/ros_stereo/ost.txt", 1920, 1080, 1107.4441, 517.7297, -0.365761},
        {"7scenes_kitchen/camera-intrinsics.txt", 0, 0, 585, 240},
        {"3dmatch_sample/camera-intrinsics.txt", 0, 0, 570.3422, 240},
        {"euroc_pair/mav0/cam1/sensor.yaml", 752, 480, 457.587, 255.238, -0.283684},
        {"opencv_stereo/intrinsics.yml", 0, 0, 533.8147, 236.7559, -0.128292},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(files); i++) {
        vxr_calibration read = VXR_SIZED(vxr_calibration);
        assert_ok(vxr_calibration_read(test_data_path(files[i].path), &read, NULL));
        assert_int_equal(read.intrinsics.width, files[i].width);
        assert_int_equal(read.intrinsics.height, files[i].height);
        assert_near(read.intrinsics.fx, files[i].fx, 1e-4);
        assert_near(read.intrinsics.cy, files[i].cy, 1e-4);
        assert_near(read.intrinsics.distortion[0], files[i].k1, 1e-6);
        assert_near(read.depth_scale, files[i].depth_scale, 1e-9);
    }
}

static vxr_calibration read_pair(const char *first, const char *second, bool colour, int width,
                                 int height)
{
    const char *paths[] = {test_data_path(first), second ? test_data_path(second) : NULL};
    vxr_calibration read = VXR_SIZED(vxr_calibration);
    assert_ok(vxr_calibration_read_stereo(paths, second ? 2 : 1, &read,
                                          VXR_OPTIONS(vxr_calibration_options, .colour = colour)));
    assert_ok(vxr_stereo_calibration_fit(&read.stereo, width, height, (vxr_listener){0}));
    return read;
}

static void every_pair_gives_its_geometry(void **state)
{
    (void)state;
    static const struct {
        const char *first, *second;
        int width, height;
        double baseline, fx, offset;
        int disparities;
        bool colour;
    } pairs[] = {
        {"calib/ros_stereo/right.yaml", "calib/ros_stereo/left.yaml", 1920, 1080, 0.242, 917.498},
        {"calib/ros_stereo/ost.txt", NULL, 1920, 1080, 0.242, 917.498},
        {"calib/kitti_raw/calib_cam_to_cam.txt", NULL, 1392, 512, 0.537, 721.538},
        {"calib/kitti_raw/calib_cam_to_cam.txt", NULL, 1392, 512, 0.533, 721.538, .colour = true},
        {"kitti2012/training/calib/000070.txt", NULL, 1241, 376, 0.537, 718.856},
        {"rtabmap_stereo/stereo_left.yaml", "rtabmap_stereo/stereo_right.yaml", 640, 480, 0.1197,
         487.609},
        {"opencv_stereo/extrinsics.yml", "opencv_stereo/intrinsics.yml", 640, 480, 100.284,
         438.145},
        {"middlebury_v3/trainingQ/ArtL/calib.txt", NULL, 347, 277, 0.16, 935, 50, 64},
        {"middlebury_v3/trainingQ/Motorcycle/calib.txt", NULL, 741, 497, 0.193, 999.421, 32.778,
         70},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(pairs); i++) {
        const vxr_calibration read = read_pair(pairs[i].first, pairs[i].second, pairs[i].colour,
                                               pairs[i].width, pairs[i].height);
        assert_near(read.stereo.rectified.baseline, pairs[i].baseline, 5e-4);
        assert_near(read.stereo.rectified.camera.fx, pairs[i].fx, 1e-3);
        assert_near(read.stereo.rectified.offset, pairs[i].offset, 1e-9);
        assert_int_equal(read.disparities, pairs[i].disparities);
    }
}

static void the_chosen_rotation_is_the_one_that_opencv_wrote(void **state)
{
    (void)state;
    const vxr_calibration read =
        read_pair("opencv_stereo/intrinsics.yml", "opencv_stereo/extrinsics.yml", false, 640, 480);
    vxr_stereo_calibration chosen = read.stereo;
    chosen.rectified = (vxr_stereo_geometry){0};
    assert_ok(vxr_stereo_calibration_fit(&chosen, 640, 480, (vxr_listener){0}));
    assert_poses_near(chosen.rectified.to_left, read.stereo.rectified.to_left, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_file_gives_its_camera),
        cmocka_unit_test(every_pair_gives_its_geometry),
        cmocka_unit_test(the_chosen_rotation_is_the_one_that_opencv_wrote),
    };
    return test_has_data() ? test_main(tests) : TEST_SKIPPED;
}
