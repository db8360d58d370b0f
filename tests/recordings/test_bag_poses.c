/* Where a bag's poses come from. The robot drives along x at 10 m/s facing y, so a camera that is
 * mounted 1 m ahead of its base is at (10 t, 1), at the time 100 + t. */
#include <math.h>

#include "bag_writer.h"
#include "playback.h"

static const double left = M_PI / 2;

static bag_pose base_at(int step)
{
    return (bag_pose){step, 0, 0, left};
}

static bag_stamp stamp_at(const char *topic, const char *frame, double step)
{
    return (bag_stamp){topic, frame, 100 + 0.1 * step};
}

/* Three scans, at steps 0.5, 1.5 and 2.5. */
static bag_writer begin(const char *mount)
{
    bag_writer bag = bag_begin(test_path("poses.bag"), (bag_style){BAG_ROS1, "lz4"});
    for (int i = 0; i < 3; i++)
        bag_cloud(&bag, stamp_at("/points", "/camera", i + 0.5), (float[]){1, 2, 3}, 1);
    if (mount)
        bag_tf(&bag, (bag_stamp){"/tf_static", mount}, "camera", (bag_pose){1});
    return bag;
}

static void add_tf(bag_writer *bag, const char *parent, const char *child)
{
    for (int i = 0; i < 4; i++)
        bag_tf(bag, stamp_at("/tf", parent, i), child, base_at(i));
}

static void add_odometry(bag_writer *bag, const char *topic, const char *child)
{
    for (int i = 0; i < 4; i++)
        bag_odometry(bag, stamp_at(topic, "odom", i), child, base_at(i));
}

static void assert_drives(const playback *played, double y, double z)
{
    assert_int_equal(played->count, 3);
    for (int i = 0; i < 3; i++)
        assert_pose(&played->frames[i].pose, i + 0.5, y, z, left);
}

static void a_tf_chain_leads_to_its_root_or_to_the_chosen_frame(void **state)
{
    (void)state;
    bag_writer bag = begin("base_link");
    add_tf(&bag, "/odom", "base_link");
    add_odometry(&bag, "/wheels", "base_link");
    bag_tf(&bag, stamp_at("/tf", "map", 90), "odom", (bag_pose){0, 0, 5});
    bag_tf(&bag, (bag_stamp){"/tf_static", "odom"}, "dock", (bag_pose){0, 3, 0});
    bag_end(&bag);
    assert_drives(play_well(bag.path, NULL), 1, 5);
    assert_drives(play_well(bag.path, OPTIONS(.world_frame = "odom")), 1, 0);
    assert_drives(play_well(bag.path, OPTIONS(.world_frame = "dock")), -2, 0);
    assert_drives(play_well(bag.path, OPTIONS(.pose_topic = "/wheels", .world_frame = "map")), 1,
                  5);
    assert_pose(&play_well(bag.path, OPTIONS(.is_static = true))->frames[2].pose, 1, 0, 0, 0);
    assert_fails(play(bag.path, OPTIONS(.world_frame = "earth"))->status, VXR_ERROR_ARGUMENT,
                 "poses.bag", "earth", "world_frame can be", "odom");
    assert_fails(play(bag.path, OPTIONS(.invert_poses = true))->status, VXR_ERROR_ARGUMENT,
                 "invert_poses");
}

static void a_pose_topic_is_found_where_tf_does_not_move(void **state)
{
    (void)state;
    bag_writer bag = begin("base_link");
    add_odometry(&bag, "/odom", "base_link");
    bag_end(&bag);
    assert_drives(play_well(bag.path, NULL), 1, 0);
    assert_pose(&play_well(bag.path, OPTIONS(.invert_poses = true))->frames[0].pose, 0, -0.5, 0,
                -left);
    play_without_memory(bag.path, NULL);

    bag = begin("base_link");
    for (int i = 0; i < 4; i++)
        bag_pose_stamped(&bag, stamp_at("/pose", "map", i), base_at(i));
    bag_end(&bag);
    const playback *played = play_well(bag.path, NULL);
    assert_drives(played, 1, 0);
    assert_contains(played->warnings, "taking \"base_link\", unless body_frame");
    assert_drives(play_well(bag.path, OPTIONS(.body_frame = "camera")), 0, 0);
}

static void several_choices_are_listed_with_their_flag(void **state)
{
    (void)state;
    bag_writer bag = begin("base_link");
    add_odometry(&bag, "/wheels", "base_link");
    add_odometry(&bag, "/visual", "camera");
    bag_end(&bag);
    assert_fails(play(bag.path, NULL)->status, VXR_ERROR_ARGUMENT, "pose_topic", "/wheels",
                 "/visual");
    assert_drives(play_well(bag.path, OPTIONS(.pose_topic = "visual")), 0, 0);
    assert_fails(play(bag.path, OPTIONS(.pose_topic = "/tf"))->status, VXR_ERROR_ARGUMENT,
                 "/wheels");

    bag = begin(NULL);
    add_tf(&bag, "slam", "camera");
    add_tf(&bag, "mocap", "camera");
    bag_end(&bag);
    assert_fails(play(bag.path, NULL)->status, VXR_ERROR_ARGUMENT, "world_frame", "slam, mocap");
    assert_drives(play_well(bag.path, OPTIONS(.world_frame = "mocap")), 0, 0);
}

static void missing_poses_are_never_guessed(void **state)
{
    (void)state;
    bag_writer bag = begin("camera_link");
    bag_end(&bag);
    assert_fails(play(bag.path, NULL)->status, VXR_ERROR_ARGUMENT, "no poses", "poses",
                 "is_static");

    bag = begin(NULL);
    add_odometry(&bag, "/odom", "base_link");
    bag_end(&bag);
    assert_fails(play(bag.path, NULL)->status, VXR_ERROR_ARGUMENT, "base_link",
                 "body_frame \"camera\"");

    bag = begin(NULL);
    for (int i = 0; i < 2; i++)
        bag_tf(&bag, stamp_at("/tf", "map", 500 + i), "camera", base_at(i));
    bag_end(&bag);
    assert_fails(play(bag.path, NULL)->status, VXR_ERROR_FORMAT, "150.000", "100.050", "one clock");
}

static void frames_outside_the_poses_are_skipped_and_bad_poses_passed_over(void **state)
{
    (void)state;
    bag_writer bag = begin(NULL);
    bag_tf(&bag, stamp_at("/tf", "map", 1), "camera", base_at(1));
    bag_tf(&bag, stamp_at("/tf", "map", 1.2), "camera", (bag_pose){NAN});
    bag_tf(&bag, stamp_at("/tf", "map", 2), "camera", base_at(2));
    bag_tf(&bag, stamp_at("/tf", "map", 20), "camera", base_at(20));
    bag_end(&bag);
    const playback *played = play_well(bag.path, NULL);
    assert_true(played->count == 1 && played->skipped == 2);
    assert_pose(&played->frames[0].pose, 1.5, 0, 0, left);
    assert_contains(played->warnings, "1 poses of tf from \"map\" to \"camera\"");
    assert_contains(played->warnings, "before the first pose");
    assert_int_equal(play_well(bag.path, OPTIONS(.max_gap = 2))->skipped, 1);
    assert_fails(play(bag.path, OPTIONS(.max_gap = 0.01))->status, VXR_ERROR_FORMAT,
                 "none of the frames");
}

static void a_pose_file_serves_a_bag(void **state)
{
    (void)state;
    bag_writer bag = begin("base_link");
    bag_end(&bag);
    const char *file = test_path("poses.txt");
    test_write_text(file,
                    "100 0 0 0 0 0 .70710678 .70710678\n100.4 4 0 0 0 0 .70710678 .70710678\n");
    assert_drives(play_well(bag.path, OPTIONS(.poses = file)), 0, 0);
    assert_drives(play_well(bag.path, OPTIONS(.poses = file, .body_frame = "base_link")), 1, 0);
    test_write_text(
        file, "0 -1 0 .5 1 0 0 0 0 0 1 0\n0 -1 0 1.5 1 0 0 0 0 0 1 0\n0 -1 0 2.5 1 0 0 0 0 0 1 0");
    assert_drives(play_well(bag.path, OPTIONS(.poses = file)), 0, 0);
    test_write_text(file, "0 0 0 0 0 0 1");
    assert_fails(play(bag.path, OPTIONS(.poses = file))->status, VXR_ERROR_FORMAT, "1 poses",
                 "3 frames");
}

static void loops_and_endless_chains_end(void **state)
{
    (void)state;
    bag_writer bag = begin("link0");
    for (int i = 0; i < 70; i++)
        add_tf(&bag, test_format("link%d", i + 1), test_format("link%d", i));
    add_tf(&bag, "link3", "link5");
    add_tf(&bag, "link9", "link9");
    bag_end(&bag);
    assert_fails(play(bag.path, NULL)->status, VXR_ERROR_LIMIT, "longer than 64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tf_chain_leads_to_its_root_or_to_the_chosen_frame),
        cmocka_unit_test(a_pose_topic_is_found_where_tf_does_not_move),
        cmocka_unit_test(several_choices_are_listed_with_their_flag),
        cmocka_unit_test(missing_poses_are_never_guessed),
        cmocka_unit_test(frames_outside_the_poses_are_skipped_and_bad_poses_passed_over),
        cmocka_unit_test(a_pose_file_serves_a_bag),
        cmocka_unit_test(loops_and_endless_chains_end),
    };
    return test_main(tests);
}
