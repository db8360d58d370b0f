/* Which transforms place a bag's sensors, where there is more than one story. */
#include <math.h>

#include "drive.h"

static void a_late_static_transform_or_an_early_parent_gives_way(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    bag_tf(&bag, at_step("/tf_static", "old_mount", -2), "lidar", (bag_pose){.z = 7});
    bag_tf(&bag, at_step("/tf", "elsewhere", -2), "base_link", (bag_pose){9});
    mount_lidar(&bag, "/tf_static");
    drive(&bag, "/tf", "base_link", 4, 0);
    scan(&bag, "/points", "lidar", 4);
    const playback *played = play_well(ended(&bag), NULL);
    assert_drives(played, 4, 0, 1);
    assert_quiet(played);
    play_without_memory(bag.path, NULL);
}

static void a_static_transform_replaced_on_the_way_is_named(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    mount_lidar(&bag, "/tf_static");
    drive(&bag, "/tf", "base_link", 4, 0);
    scan(&bag, "/points", "lidar", 4);
    bag_tf(&bag, at_step("/tf_static", "base_link", 2), "lidar", (bag_pose){.z = 2});
    const playback *played = play_well(ended(&bag), NULL);
    assert_pose(&played->frames[1].pose, 1.5, 0, 1, 0);
    assert_pose(&played->frames[2].pose, 2.5, 0, 2, 0);
    assert_contains(played->warnings, "static transform of \"lidar\" is replaced");
}

static void a_slow_link_is_interpolated(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    drive(&bag, "/tf", "lidar", 40, 0);
    for (int s = 0; s <= 40; s += 20)
        bag_tf(&bag, at_step("/tf", "map", s), "odom", (bag_pose){.z = s});
    scan(&bag, "/points", "lidar", 40);
    const playback *played = play_well(ended(&bag), NULL);
    assert_int_equal(played->count, 40);
    assert_pose(&played->frames[27].pose, 27.5, 0, 27.5, 0);
    assert_quiet(played);
    assert_fails(play(bag.path, OPTIONS(.max_gap = 0.3))->status, VXR_ERROR_FORMAT, "max_gap");
}

static void two_publishers_of_one_child_are_named(void **state)
{
    (void)state;
    static const struct {
        const char *parent, *warning;
    } rivals[] = {{"odom", "as if two nodes published it"}, {"map", "several parents at once"}};
    for (size_t i = 0; i < VXR_COUNT_OF(rivals); i++) {
        bag_writer bag = begin_drive();
        mount(&bag, "/tf_static", "map", "odom", (bag_pose){0});
        for (int s = 0; s < 20; s++) {
            bag_tf(&bag, at_step("/tf", "odom", s), "lidar", (bag_pose){0.01 * s});
            bag_tf(&bag, at_step("/tf", rivals[i].parent, s + 0.3), "lidar",
                   (bag_pose){0.01 * s, 1});
        }
        scan(&bag, "/points", "lidar", 19);
        assert_contains(play_well(ended(&bag), NULL)->warnings, rivals[i].warning);
    }
}

static void a_placeholder_on_tf_static_yields_to_timed_transforms(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    drive(&bag, "/tf", "lidar", 4, 0);
    bag_tf(&bag, at_step("/tf_static", "odom", 2.2), "lidar", (bag_pose){0});
    scan(&bag, "/points", "lidar", 4);
    const playback *played = play_well(ended(&bag), NULL);
    assert_drives(played, 4, 0, 0);
    assert_contains(played->warnings, "both static and timed");
}

static bag_writer two_robots(const char *a_static, const char *b_static)
{
    bag_writer bag = begin_drive();
    mount_lidar(&bag, a_static);
    mount_lidar(&bag, b_static);
    drive(&bag, "/b/tf", "base_link", 4, 20);
    drive(&bag, "/a/tf", "base_link", 4, 10);
    return bag;
}

static void each_namespace_has_its_own_tree(void **state)
{
    (void)state;
    static const char *const statics[][2] = {{"/a/tf_static", "/b/tf_static"},
                                             {"/tf_static", "/tf_static"}};
    for (size_t i = 0; i < VXR_COUNT_OF(statics); i++) {
        bag_writer bag = two_robots(statics[i][0], statics[i][1]);
        mount(&bag, statics[0][1], "map", "odom", (bag_pose){.z = 50});
        for (int s = 0; s <= 4; s++)
            bag_odometry(&bag, at_step("/b/odom", "map", s), "odom", (bag_pose){s});
        scan(&bag, "/a/front/points", "lidar", 4);
        const playback *played = play_well(ended(&bag), NULL);
        assert_drives(played, 4, 10, 1);
        assert_quiet(played);
    }
}

static void a_sensor_outside_the_namespaces_needs_a_choice(void **state)
{
    (void)state;
    bag_writer bag = two_robots("/a/tf_static", "/b/tf_static");
    scan(&bag, "/points", "lidar", 4);
    assert_fails(play(ended(&bag), NULL)->status, VXR_ERROR_ARGUMENT, "pose_topic", "/a/tf",
                 "/b/tf");
    assert_drives(play_well(bag.path, OPTIONS(.pose_topic = "/b/tf")), 4, 20, 1);
}

static void a_tree_that_no_other_contradicts_is_borrowed(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    mount_lidar(&bag, "/robot/tf_static");
    drive(&bag, "/mocap/tf", "base_link", 4, 0);
    mount(&bag, "/tf_static", "map", "odom", (bag_pose){.z = 5});
    scan(&bag, "/robot/points", "lidar", 4);
    assert_drives(play_well(ended(&bag), NULL), 4, 0, 6);

    bag = begin_drive();
    mount_lidar(&bag, "/a/tf_static");
    mount_lidar(&bag, "/b/tf_static");
    drive(&bag, "/b/tf", "base_link", 4, 0);
    scan(&bag, "/a/points", "lidar", 4);
    assert_fails(play(ended(&bag), NULL)->status, VXR_ERROR_ARGUMENT, "there are no poses");

    bag = begin_drive();
    mount_lidar(&bag, "/tf_static");
    drive(&bag, "/b/tf", "base_link", 4, 0);
    scan(&bag, "/a/points", "lidar", 4);
    scan(&bag, "/b/points", "lidar", 4);
    assert_contains(
        play_well(ended(&bag), OPTIONS(.topics = (const char *[]){"/a/points"}, 1))->warnings,
        "if that is another robot");
}

static void two_robots_share_a_map_but_not_an_odom(void **state)
{
    (void)state;
    const vxr_recording_options *both =
        OPTIONS(.topics = (const char *[]){"/a/points", "/b/points"}, .topic_count = 2);
    for (int has_map = 0; has_map < 2; has_map++) {
        bag_writer bag = two_robots("/a/tf_static", "/b/tf_static");
        scan(&bag, "/a/points", "lidar", 4);
        scan(&bag, "/b/points", "lidar", 4);
        if (!has_map) {
            assert_fails(play(ended(&bag), both)->status, VXR_ERROR_ARGUMENT, "another namespace");
            continue;
        }
        mount(&bag, "/a/tf_static", "map", "odom", (bag_pose){0});
        mount(&bag, "/b/tf_static", "map", "odom", (bag_pose){.z = 3});
        const playback *played = play_well(ended(&bag), both);
        assert_pose(&played->frames[0].pose, 0.5, 10, 1, 0);
        assert_pose(&played->frames[1].pose, 0.5, 20, 4, 0);
        assert_contains(played->warnings, "taken to be the same");
    }
}

static void a_complete_chain_beats_a_stray_pose_topic(void **state)
{
    (void)state;
    static const char *const strays[] = {"/goal_pose", "/initialpose", "/marker_pose"};
    for (size_t i = 0; i < VXR_COUNT_OF(strays); i++) {
        bag_writer bag = begin_drive();
        mount(&bag, "/tf_static", "world", "lidar", (bag_pose){.z = 2});
        for (int s = 0; s <= 4; s++) {
            bag_pose_stamped(&bag, at_step(strays[i], "world", s), (bag_pose){s});
            bag_odometry(&bag, at_step("/visitor/odom", "world", s), "visitor", (bag_pose){s});
        }
        scan(&bag, "/points", "lidar", 4);
        const playback *played = play_well(ended(&bag), NULL);
        assert_pose(&played->frames[3].pose, 0, 0, 2, 0);
        if (i < 2)
            assert_quiet(played);
        else
            assert_contains(played->warnings, "not from /marker_pose; pose_topic");
    }
}

static void a_goal_or_a_marker_is_not_taken_for_the_sensors_pose(void **state)
{
    (void)state;
    static const char *const strays[][2] = {
        {"/move_base_simple/goal", "map"}, {"/aruco/pose", "lidar"}, {"/object", "base_link"}};
    for (size_t i = 0; i < VXR_COUNT_OF(strays); i++) {
        bag_writer bag = begin_drive();
        mount_lidar(&bag, "/tf_static");
        bag_pose_stamped(&bag, at_step(strays[i][0], strays[i][1], 0), (bag_pose){7});
        scan(&bag, "/points", "lidar", 4);
        assert_fails(play(ended(&bag), NULL)->status, VXR_ERROR_ARGUMENT, "there are no poses",
                     strays[i][0], "pose_topic");
    }
}

static void a_missing_link_is_named(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    drive(&bag, "/tf", "base_link", 4, 0);
    scan(&bag, "/points", "lidar", 4);
    assert_fails(play(ended(&bag), NULL)->status, VXR_ERROR_ARGUMENT, "\"base_link\"", "\"lidar\"",
                 "no /tf_static", "split bag", "mounting");
    assert_null(strstr(vxr_message(), "is_static"));

    bag = begin_drive();
    drive(&bag, "/tf", "base_link", 4, 0);
    for (int s = 0; s <= 4; s++)
        bag_tf(&bag, at_step("/tf", "turret", s), "lidar", (bag_pose){.yaw = s});
    scan(&bag, "/points", "lidar", 4);
    assert_contains(play_well(ended(&bag), NULL)->warnings, "a link is missing");
}

static void a_mounting_joins_a_sensor_to_markers(void **state)
{
    (void)state;
    const char *file = test_path("mounting.txt");
    test_write_text(file, "1 0 0 0\n0 1 0 3\n0 0 1 4\n0 0 0 1\n");
    for (int by_tf = 0; by_tf < 2; by_tf++) {
        bag_writer bag = begin_drive();
        for (int s = 0; s <= 4; s++)
            (by_tf ? bag_tf : bag_odometry)(&bag, at_step(by_tf ? "/tf" : "/mocap", "world", s),
                                            "markers", (bag_pose){s});
        scan(&bag, "/points", "lidar", 4);
        assert_fails(play(ended(&bag), NULL)->status, VXR_ERROR_ARGUMENT,
                     "mounting = FILE with the sensor's pose in \"markers\"");
        assert_drives(play_well(bag.path, OPTIONS(.mounting = file)), 4, 3, 4);
    }
}

static void a_frame_in_another_tf_frame_is_skipped(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    drive(&bag, "/tf", "lidar", 4, 0);
    bag_cloud(&bag, at_step("/points", "", 0), NULL, 0);
    scan(&bag, "/points", "lidar", 3);
    scan_at(&bag, "/points", "rear_lidar", 3.5);
    const playback *played = play_well(ended(&bag), NULL);
    assert_true(played->count == 4 && played->skipped == 1);
    assert_contains(played->warnings, "another tf frame");
}

static const playback *play_depth(const char *frame, bool has_optical, vxr_axes axes)
{
    bag_writer bag = begin_drive();
    mount(&bag, "/tf_static", "world", "camera_link", (bag_pose){.z = 1.2, .pitch = 0.3});
    if (has_optical)
        mount(&bag, "/tf_static", "camera_link", "camera_optical",
              (bag_pose){.yaw = -M_PI / 2, .roll = -M_PI / 2});
    bag_image(&bag, at_step("/depth", frame, 0), "16UC1",
              &(vxr_pixels){(uint16_t[]){900}, 2, 1, 1, VXR_U16});
    return play_well(ended(&bag), OPTIONS(.calibration = "1,1,0.5,0.5", .axes = axes));
}

static void depth_in_a_link_frame_is_named(void **state)
{
    (void)state;
    for (int has_optical = 0; has_optical < 2; has_optical++) {
        assert_contains(play_depth("camera_link", has_optical, VXR_AXES_OPTICAL)->warnings,
                        "axes = ros");
        assert_quiet(play_depth("camera_link", has_optical, VXR_AXES_ROS));
    }
    assert_quiet(play_depth("camera_optical", true, VXR_AXES_OPTICAL));
    assert_contains(play_depth("camera_optical", true, VXR_AXES_ROS)->warnings, "turns it again");
}

static void thousands_of_topics_and_frames_are_told_apart(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    bag.style.chunk_messages = 100;
    for (int i = 0; i < 3000; i++) {
        bag_float(&bag, test_format("/noise%d", i), 1);
        mount(&bag, "/tf_static", "base_link", test_format("part%d", i), (bag_pose){.z = i});
    }
    drive(&bag, "/tf", "base_link", 4, 0);
    scan(&bag, "/points", "part2345", 4);
    assert_drives(play_well(ended(&bag), NULL), 4, 0, 2345);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_late_static_transform_or_an_early_parent_gives_way),
        cmocka_unit_test(a_static_transform_replaced_on_the_way_is_named),
        cmocka_unit_test(a_slow_link_is_interpolated),
        cmocka_unit_test(two_publishers_of_one_child_are_named),
        cmocka_unit_test(a_placeholder_on_tf_static_yields_to_timed_transforms),
        cmocka_unit_test(each_namespace_has_its_own_tree),
        cmocka_unit_test(a_sensor_outside_the_namespaces_needs_a_choice),
        cmocka_unit_test(a_tree_that_no_other_contradicts_is_borrowed),
        cmocka_unit_test(two_robots_share_a_map_but_not_an_odom),
        cmocka_unit_test(a_complete_chain_beats_a_stray_pose_topic),
        cmocka_unit_test(a_goal_or_a_marker_is_not_taken_for_the_sensors_pose),
        cmocka_unit_test(a_missing_link_is_named),
        cmocka_unit_test(a_mounting_joins_a_sensor_to_markers),
        cmocka_unit_test(a_frame_in_another_tf_frame_is_skipped),
        cmocka_unit_test(depth_in_a_link_frame_is_named),
        cmocka_unit_test(thousands_of_topics_and_frames_are_told_apart),
    };
    return test_main(tests);
}
