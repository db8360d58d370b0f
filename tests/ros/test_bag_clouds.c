/* Points in bags: their messages, where their rays start, and the motion during their sweeps. */
#include <math.h>

#include "drive.h"

/* The sensor drives as ever, and the point stays at 10, 2, 3 in the cloud's frame. */
static void assert_rays_start_at(const playback *played, double y, double z)
{
    assert_drives(played, 4, y, z);
    for (int s = 0; s < 4; s++) {
        const float *point = played->frames[s].point;
        assert_near(point[0] + s + 0.5, 10);
        assert_near(point[1] + y, 2);
        assert_near(point[2] + z, 3);
    }
}

static bag_writer robot_with(const char *sensor, const char *other)
{
    bag_writer bag = begin_drive();
    mount(&bag, "/tf_static", "base_link", sensor, (bag_pose){.z = 1});
    mount(&bag, "/tf_static", "base_link", other, (bag_pose){.y = 1});
    drive(&bag, "/tf", "base_link", 4, 0);
    return bag;
}

static void a_cloud_in_a_fixed_frame_takes_its_rays_from_the_sensor(void **state)
{
    (void)state;
    static const struct {
        const char *topic, *sensor, *other;
    } cases[] = {
        {"/points", "velodyne", "camera_link"},
        {"/camera/points", "camera_link", "laser"},
        {"/top_lidar/points", "top_lidar", "rear_lidar"},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++) {
        bag_writer bag = robot_with(cases[i].sensor, cases[i].other);
        scan(&bag, cases[i].topic, "odom", 4);
        const playback *played = play_well(ended(&bag), NULL);
        assert_rays_start_at(played, 0, 1);
        assert_contains(played->warnings,
                        test_format("from \"%s\", unless sensor_frame", cases[i].sensor));
    }
}

static void where_the_sensor_cannot_be_told_it_must_be_named(void **state)
{
    (void)state;
    bag_writer bag = robot_with("top_lidar", "rear_lidar");
    scan(&bag, "/points", "odom", 4);
    assert_fails(play(ended(&bag), NULL)->status, VXR_ERROR_ARGUMENT, "sensor_frame",
                 "top_lidar, rear_lidar");
    const playback *played = play_well(bag.path, OPTIONS(.sensor_frame = "rear_lidar"));
    assert_rays_start_at(played, 1, 0);
    assert_quiet(played);
    play_without_memory(bag.path, OPTIONS(.sensor_frame = "rear_lidar"));

    bag = begin_drive();
    scan(&bag, "/points", "map", 4);
    assert_fails(play(ended(&bag), NULL)->status, VXR_ERROR_ARGUMENT, "sensor_frame");
    assert_contains(play_well(bag.path, OPTIONS(.is_static = true))->warnings,
                    "that frame's origin");
}

static void a_registered_cloud_follows_its_odometry(void **state)
{
    (void)state;
    for (int by_tf = 0; by_tf < 2; by_tf++) {
        bag_writer bag = begin_drive();
        for (int s = 0; s <= 4; s++)
            (by_tf ? bag_tf : bag_odometry)(&bag, at_step(by_tf ? "/tf" : "/Odometry", "site", s),
                                            "body", (bag_pose){s, 0, 1});
        scan(&bag, "/cloud_registered", "site", 4);
        assert_rays_start_at(play_well(ended(&bag), NULL), 0, 1);
    }
}

static void a_cloud_in_the_bodys_frame_starts_at_its_lidar(void **state)
{
    (void)state;
    bag_writer bag = robot_with("lidar", "imu");
    scan(&bag, "/points", "base_link", 4);
    const playback *played = play_well(ended(&bag), NULL);
    assert_drives(played, 4, 0, 1);
    assert_true(played->frames[2].point[0] == 10 && played->frames[2].point[2] == 2);

    bag = robot_with("camera_link", "imu");
    scan(&bag, "/points", "base_link", 4);
    played = play_well(ended(&bag), NULL);
    assert_drives(played, 4, 0, 0);
    assert_quiet(played);
}

static const playback *play_records(bag_records records)
{
    static const bag_field xyz[] = {{"x", 0, 7}, {"y", 4, 7}, {"z", 8, 7}};
    memcpy(records.fields, xyz, sizeof xyz);
    records.point_step = 12;
    bag_writer bag = begin_drive();
    bag_point_records(&bag, at_step("/points", "lidar", 0), &records);
    return play(ended(&bag), OPTIONS(.is_static = true));
}

static void a_wrong_row_step_is_mended_where_the_size_tells(void **state)
{
    (void)state;
    static const float packed[] = {1, 2, 3, 4, 5, 6}, padded[] = {1, 2, 3, -1, 4, 5, 6, -1};
    const bag_records clouds[] = {
        {.width = 1, 2, .row_step = 0, packed, 24},
        {.width = 1, 2, .row_step = 24, packed, 24},
        {.width = 1, 2, .row_step = 999, packed, 24},
        {.width = 1, 2, .row_step = 16, padded, 32},
        {.width = 1, 2, .row_step = 32, padded, 32},
        {.width = 1, 2, .row_step = 16, padded, 28},
        {.width = 2, 1, .data = packed, 24, .packing = "zstd"},
        {.width = 1, 2, .row_step = 16, padded, 32, .packing = "zlib"},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(clouds); i++) {
        const playback *played = play_records(clouds[i]);
        assert_ok(played->status);
        assert_true(played->frames[0].first == 1 && played->frames[0].last == 6);
    }
    assert_fails(play_records((bag_records){.width = 1, 2, .row_step = 12, packed, 20})->status,
                 VXR_ERROR_FORMAT, "only 20 bytes");
    assert_fails(
        play_records((bag_records){.width = 2, 1, .data = packed, 24, .packing = "draco"})->status,
        VXR_ERROR_FORMAT, "draco");
}

/* The first frame of a bag, which lasts until the next call or, with NULL, the test's end. */
static const vxr_observation *first_of(const char *path)
{
    static vxr_recording *recording;
    const vxr_recorded_frame *frame = NULL;
    vxr_recording_close(&recording);
    if (!path)
        return NULL;
    assert_ok(vxr_recording_open(&recording, path, NULL));
    assert_ok(vxr_recording_next(recording, &frame));
    return frame->observation;
}

static void livox_messages_of_each_driver_have_points_and_times(void **state)
{
    (void)state;
    static const char *const types[] = {"livox_ros_driver/CustomMsg",
                                        "livox_ros_driver2/CustomMsg"};
    static const bag_style styles[] = {{BAG_ROS1, ""}, {BAG_MCAP}, {BAG_MCAP, .big_endian = true}};
    for (size_t i = 0; i < 2 * VXR_COUNT_OF(styles); i++) {
        bag_writer bag = bag_begin(test_path("livox.bag"), styles[i / 2]);
        drive(&bag, "/tf", "livox_frame", 4, 0);
        bag_livox(&bag, at_step("/livox/lidar", "livox_frame", 1), types[i % 2],
                  (float[]){1, 2, 3, 0, 0, 0, 7, 8, 9}, 3);
        const vxr_observation *seen = first_of(ended(&bag));
        assert_true(seen->point_count == 3 && seen->points[1] == 2 && seen->points[8] == 9);
        assert_true(isnan(seen->points[3]));
        assert_near(seen->point_times[2], 0.002);
    }
    first_of(NULL);
}

static void a_laser_scan_keeps_only_its_readings(void **state)
{
    (void)state;
    const float ranges[] = {2, 0.05F, INFINITY, NAN, 10, 3};
    bag_writer bag = begin_drive();
    drive(&bag, "/tf", "laser", 4, 0);
    bag_laser_scan(&bag, at_step("/scan", "laser", 1),
                   (bag_scan){0, (float)(-M_PI / 2), 0.01F, 0.1F, 10, ranges, 6});
    const vxr_observation *seen = first_of(ended(&bag));
    assert_true(seen->point_count == 6 && seen->points[0] == 2 && seen->points[2] == 0);
    for (size_t i = 1; i < 5; i++)
        assert_true(isnan(seen->points[3 * i]));
    assert_near(seen->points[16], -3);
    assert_near(seen->point_times[5], 0.05);
    first_of(NULL);

    bag = begin_drive();
    bag_laser_scan(&bag, at_step("/scan", "laser", 1), (bag_scan){0, 1, 0, 0.1F, 10, ranges, 6});
    scan(&bag, "/points", "laser", 1);
    assert_string_equal(play_well(ended(&bag), OPTIONS(.is_static = true))->sensors[0].name,
                        "/points");
}

static const char *write_sweep(const char *frame, float last_time)
{
    bag_writer bag = begin_drive();
    mount_lidar(&bag, "/tf_static");
    for (int s = 0; s <= 10; s++) {
        bag_tf(&bag, at_step("/tf", "odom", s), "base_link", (bag_pose){s});
        if (s == 5)
            bag_point_records(
                &bag, at_step("/points", frame, s),
                &(bag_records){{{"x", 0, 7}, {"y", 4, 7}, {"z", 8, 7}, {"time", 12, 7}},
                               2,
                               1,
                               16,
                               32,
                               (float[]){1, 2, 3, 0, 4, 5, 6, last_time},
                               32});
    }
    return ended(&bag);
}

static void a_sweep_comes_with_the_poses_all_through_it(void **state)
{
    (void)state;
    static const float ends[] = {0.1F, -0.1F, 0.35F};
    for (size_t i = 0; i < VXR_COUNT_OF(ends); i++) {
        const vxr_observation *seen = first_of(write_sweep("lidar", ends[i]));
        const vxr_timed_pose *motion = seen->motion;
        assert_true(seen->point_times[1] == ends[i] && seen->motion_count > 10);
        assert_true(motion[0].time < seen->time + fmin(ends[i], 0));
        assert_true(motion[seen->motion_count - 1].time > seen->time + fmax(ends[i], 0));
        for (size_t k = 0; k < seen->motion_count; k++)
            assert_pose(&motion[k].pose, 10 * (motion[k].time - 100), 0, 1, 0);
    }
    const char *rig = test_path("rig.yaml");
    test_write_text(rig, test_format("cameras:\n- {recording: %s, time_offset: 5}\n",
                                     write_sweep("lidar", 0.1F)));
    const vxr_observation *later = first_of(rig);
    assert_near(later->motion[later->motion_count / 2].time, 105.5);
    assert_null(first_of(write_sweep("odom", 0.1F))->point_times);
    first_of(NULL);
    assert_contains(play_well(write_sweep("lidar", 255), NULL)->warnings,
                    "the field \"time\" of /points");
    assert_quiet(play_well(write_sweep("lidar", 0), NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cloud_in_a_fixed_frame_takes_its_rays_from_the_sensor),
        cmocka_unit_test(where_the_sensor_cannot_be_told_it_must_be_named),
        cmocka_unit_test(a_registered_cloud_follows_its_odometry),
        cmocka_unit_test(a_cloud_in_the_bodys_frame_starts_at_its_lidar),
        cmocka_unit_test(a_wrong_row_step_is_mended_where_the_size_tells),
        cmocka_unit_test(livox_messages_of_each_driver_have_points_and_times),
        cmocka_unit_test(a_laser_scan_keeps_only_its_readings),
        cmocka_unit_test(a_sweep_comes_with_the_poses_all_through_it),
    };
    return test_main(tests);
}
