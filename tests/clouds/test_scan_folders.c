#include <math.h>
#include <string.h>

#include <voxrig/io/cloud_file.h>
#include <voxrig/sim.h>

#include "recordings/playback.h"

static void write_scans(const char *folder, int count)
{
    for (int i = 0; i < count; i++)
        test_write_file(test_path("%s/%06d.bin", folder, i), (float[]){(float)i + 1, 2, 3, 0.5f},
                        4 * sizeof(float));
}

#define AT(x, y, z) "1 0 0 " #x " 0 1 0 " #y " 0 0 1 " #z "\n"
#define CALIBRATION "P0: 700 0 600 0 0 700 180 0 0 0 1 0\nTr: 0 -1 0 0 0 0 -1 -0.08 1 0 0 -0.27\n"

static void a_folder_finds_its_scans_times_and_poses(void **state)
{
    (void)state;
    write_scans("plain/velodyne", 3);
    test_write_text(test_path("plain/velodyne/map.ply"), "a map that was saved here");
    test_write_text(test_path("plain/times.txt"), "0.0\n1.0e-01\n0.2\n");
    assert_fails(play(test_path("plain"), NULL)->status, VXR_ERROR_ARGUMENT, "no poses",
                 "is_static");
    test_write_text(test_path("plain/poses.txt"), AT(0, 0, 0) AT(1, 0, 0) AT(2, 0, 0));
    for (int i = 0; i < 2; i++) {
        const playback *played = play_well(test_path(i ? "plain/velodyne" : "plain"), NULL);
        assert_true(played->count == 3 && played->sensors[0].kind == VXR_SENSOR_POINTS);
        assert_true(played->frames[2].time == 0.2 && played->frames[2].point[0] == 3);
        assert_pose(&played->frames[2].pose, 2, 0, 0, 0);
        assert_string_equal(played->warnings, "");
    }
    assert_fails(play(test_path("plain"), OPTIONS(.depth_scale = 1))->status, VXR_ERROR_ARGUMENT,
                 "depth_scale");
    play_without_memory(test_path("plain"), NULL);

    test_write_text(test_path("plain/velodyne/000001.bin"), "cut");
    assert_fails(play(test_path("plain"), NULL)->status, VXR_ERROR_FORMAT, "000001.bin",
                 "skip_bad");
    assert_int_equal(play_well(test_path("plain"), OPTIONS(.skip_bad = true))->count, 2);
}

/* The camera drives 3 m along its z, and then turns a quarter to the left, about its y. */
#define CAMERA_POSES AT(0, 0, 0) "0 0 -1 0 0 1 0 0 1 0 0 3\n"

static void kitti_s_camera_poses_become_the_lidar_s(void **state)
{
    (void)state;
    const char *sequence = test_path("kitti/sequences/07");
    write_scans("kitti/sequences/07/velodyne", 2);
    test_write_text(test_path("kitti/poses/07.txt"), CAMERA_POSES);
    assert_contains(play_well(sequence, NULL)->warnings, "the file with Tr");

    test_write_text(test_path("kitti/sequences/07/calib.txt"), CALIBRATION);
    const playback *played = play_well(sequence, NULL);
    assert_string_equal(played->warnings, "");
    assert_pose(&played->frames[0].pose, 0, 0, 0, 0);
    assert_pose(&played->frames[1].pose, 3.27, -0.27, 0, M_PI / 2); /* it is 0.27 m behind */

    test_write_text(test_path("kitti/sequences/07/poses.txt"), AT(0, 0, 0) AT(3, 0, 0));
    played = play_well(sequence, NULL);
    assert_contains(played->warnings, "is not applied");
    assert_pose(&played->frames[1].pose, 3, 0, 0, 0);
}

static void rays_start_at_a_viewpoint_and_the_points_stay(void **state)
{
    (void)state;
    const char *path = test_path("placed.pcd");
    test_write_text(path, "FIELDS x y z\nVIEWPOINT 10 0 1 0 0 0 1\nPOINTS 1\nDATA ascii\n12 1 1\n");
    const played_frame *frame = play_well(path, NULL)->frames;
    assert_pose(&frame->pose, 10, 0, 1, M_PI);
    assert_true(frame->point[0] == -2 && frame->point[1] == -1 && frame->point[2] == 0);

    const char *mounting = test_path("mounting.txt");
    test_write_text(mounting, "0 3 0 0 0 0 1\n");
    assert_pose(&play_well(path, OPTIONS(.mounting = mounting))->frames->pose, 10, 3, 1, M_PI);
}

/* The share of a map's voxels that lie within one voxel of the street's surfaces. */
static double share_on_surfaces(const char *path)
{
    vxr_sim *sim = NULL;
    vxr_point_cloud *map = NULL;
    assert_ok(
        vxr_sim_create(&sim, test_device(), VXR_OPTIONS(vxr_sim_options, .scene = VXR_SIM_STREET)));
    assert_ok(vxr_cloud_file_read(path, &map));
    size_t near = 0;
    for (const float *p = map->points; p < map->points + 3 * map->count; p += 3)
        near += fabs(vxr_sim_distance(sim, 0, (double[]){p[0], p[1], p[2]})) <= 0.1;
    const double share = map->count > 1000 ? (double)near / (double)map->count : NAN;
    vxr_point_cloud_destroy(&map);
    vxr_sim_destroy(&sim);
    return share;
}

static void sweeps_are_corrected_by_the_poses_within_them(void **state)
{
    (void)state;
    const char *map = "voxrig map street/lidar0 --voxel 0.1 --max-range 20";
    test_outcome outcome =
        test_shell("voxrig simulate --scene street --frames 2 -o street && %s -o timed.ply", map);
    assert_int_equal(outcome.status, 0);
    assert_null(strstr(outcome.err, "warning"));
    assert_true(share_on_surfaces(test_path("timed.ply")) > 0.99);

    outcome = test_shell("(cd street/lidar0; set -- scans/*; rm $2; mv $1 scans/first.pcd; grep -v "
                         "'#' groundtruth.txt | head -1 > one"
                         "; mv one groundtruth.txt) && %s -o untimed.ply",
                         map);
    assert_contains(outcome.err, "not corrected");
    assert_true(share_on_surfaces(test_path("untimed.ply")) < 0.97);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_finds_its_scans_times_and_poses),
        cmocka_unit_test(kitti_s_camera_poses_become_the_lidar_s),
        cmocka_unit_test(rays_start_at_a_viewpoint_and_the_points_stay),
        cmocka_unit_test(sweeps_are_corrected_by_the_poses_within_them),
    };
    return test_main(tests);
}
