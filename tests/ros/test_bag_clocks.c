/* Time that goes back, jumps, repeats or has two sources. */
#include "drive.h"

typedef struct stretch {
    int first, end;          /* steps */
    double y;                /* of the robot */
    double tf_lag, scan_lag; /* steps by which the stamps are behind the recorder */
    double recorder_lag;     /* and by which that is behind the world */
} stretch;

static void record(bag_writer *bag, stretch part)
{
    for (int s = part.first; s < part.end; s++) {
        const double now = s - part.recorder_lag;
        bag->latency = 0.1 * part.tf_lag;
        for (int i = 0; i < 2; i++)
            bag_tf(bag, at_step("/tf", "odom", now + 0.6 * i - part.tf_lag), "lidar",
                   (bag_pose){s + 0.6 * i, part.y});
        bag->latency = 0.1 * part.scan_lag;
        scan_at(bag, "/points", "lidar", now + 0.5 - part.scan_lag);
    }
}

static void each_run_of_a_restarted_clock_has_its_own_poses(void **state)
{
    (void)state;
    for (int recorder_too = 0; recorder_too < 2; recorder_too++) {
        bag_writer bag = begin_drive();
        for (int run = 0; run < 3; run++) {
            const double lag = recorder_too ? 0 : 30 * run;
            record(&bag, (stretch){30 * run, 30 * run + 30, run, lag, lag, 30 * run - lag});
        }
        const playback *played = play_well(ended(&bag), NULL);
        assert_int_equal(played->count, 90);
        for (int s = 0; s < 90; s++) {
            const int run = s / 30;
            assert_pose(&played->frames[s].pose, s + 0.5, run, 0, 0);
            assert_true(s == 0 || played->frames[s].time > played->frames[s - 1].time);
        }
        assert_contains(played->warnings, "time went back from 102.950 to 100.050 s on /points");
        play_without_memory(bag.path, NULL);
    }
}

static void a_slow_link_is_not_interpolated_from_one_run_to_the_next(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    for (int run = 0; run < 2; run++) {
        for (int s = 10; s <= 30; s += 10) {
            record(&bag, (stretch){30 * run + s - 10, 30 * run + s, 0, 30 * run, 30 * run});
            bag_tf(&bag, at_step("/tf", "map", s), "odom", (bag_pose){.z = 100 * run + s});
        }
    }
    const playback *played = play_well(ended(&bag), NULL);
    assert_true(played->count == 40 && played->skipped == 20);
    assert_pose(&played->frames[20].pose, 40.5, 0, 110.5, 0);
}

static void a_sensor_that_misses_a_run_gets_the_poses_of_its_own(void **state)
{
    (void)state;
    for (int run_with_scans = 0; run_with_scans < 3; run_with_scans++) {
        bag_writer bag = begin_drive();
        for (int run = 0; run < 3; run++) {
            bag.latency = 3 * run;
            drive(&bag, "/tf", "lidar", 28, run);
            if (run == run_with_scans)
                scan(&bag, "/points", "lidar", 28);
        }
        assert_drives(play_well(ended(&bag), NULL), 28, run_with_scans, 0);
    }
}

static void a_clock_that_goes_back_on_one_topic_alone_is_refused(void **state)
{
    (void)state;
    for (int on_tf = 0; on_tf < 2; on_tf++) {
        bag_writer bag = begin_drive();
        record(&bag, (stretch){0, 30});
        record(&bag, (stretch){30, 60, 0, 25 * on_tf, 25 * !on_tf});
        assert_fails(play(ended(&bag), NULL)->status, VXR_ERROR_FORMAT, "time went back", "/points",
                     "tf from \"odom\" to \"lidar\"");
    }
}

static void a_small_step_costs_only_the_frames_near_it(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    record(&bag, (stretch){0, 30});
    record(&bag, (stretch){30, 60, .tf_lag = 3});
    const playback *played = play_well(ended(&bag), NULL);
    assert_in_range(played->skipped, 5, 7);
    assert_contains(played->warnings, "time went back");
    assert_contains(played->warnings, "its time came twice");
}

static void a_pose_file_cannot_serve_two_runs(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    record(&bag, (stretch){0, 30});
    record(&bag, (stretch){30, 60, 0, 30, 30});
    const char *file = test_path("poses.txt");
    test_write_text(file, "100 0 0 0 0 0 0 1\n100.4 4 0 0 0 0 0 1\n");
    assert_fails(play(ended(&bag), OPTIONS(.poses = file))->status, VXR_ERROR_FORMAT,
                 "time went back", "the pose file");
}

static void one_wrong_stamp_costs_at_most_its_frame(void **state)
{
    (void)state;
    static const double strays[] = {36000, -900};
    for (int where = 0; where < 20; where += 5) {
        for (size_t i = 0; i < VXR_COUNT_OF(strays); i++) {
            bag_writer bag = begin_drive();
            record(&bag, (stretch){0, where});
            bag.latency = -0.1 * strays[i];
            bag_tf(&bag, at_step("/tf", "odom", where + strays[i]), "lidar", (bag_pose){-50});
            scan_at(&bag, "/points", "lidar", where + strays[i] + 7);
            record(&bag, (stretch){where, 20});
            const playback *played = play_well(ended(&bag), NULL);
            assert_drives(played, 20, 0, 0);
            assert_int_equal(played->skipped, 1);
        }
    }
}

static void stamps_from_two_clocks_are_named(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    record(&bag, (stretch){0, 60, .scan_lag = 15});
    assert_contains(play_well(ended(&bag), NULL)->warnings,
                    "/points are 1.500 s behind those of tf");

    bag = begin_drive();
    for (int s = 0; s < 60; s++)
        record(&bag, (stretch){s, s + 1, .scan_lag = s % 2 * 20});
    assert_contains(play_well(ended(&bag), NULL)->warnings,
                    "the time on /points jumps back and forth");
}

static void a_stamp_that_stands_still_is_named(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    drive(&bag, "/tf", "lidar", 10, 0);
    for (int s = 0; s < 10; s++)
        scan_at(&bag, "/points", "lidar", 2);
    assert_contains(play_well(ended(&bag), NULL)->warnings,
                    "9 of the 10 frames of /points repeat the time");
}

static void usual_latency_and_a_link_dated_ahead_are_not(void **state)
{
    (void)state;
    bag_writer bag = begin_drive();
    for (int s = -10; s < 40; s++) {
        if (s >= 0)
            record(&bag, (stretch){s, s + 1, .tf_lag = 0.1, .scan_lag = s < 2 ? 0 : 0.2});
        bag.latency = -1;
        bag_tf(&bag, at_step("/tf", "map", s + 10), "odom", (bag_pose){0.001 * s});
    }
    assert_quiet(play_well(ended(&bag), NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_run_of_a_restarted_clock_has_its_own_poses),
        cmocka_unit_test(a_slow_link_is_not_interpolated_from_one_run_to_the_next),
        cmocka_unit_test(a_sensor_that_misses_a_run_gets_the_poses_of_its_own),
        cmocka_unit_test(a_clock_that_goes_back_on_one_topic_alone_is_refused),
        cmocka_unit_test(a_small_step_costs_only_the_frames_near_it),
        cmocka_unit_test(a_pose_file_cannot_serve_two_runs),
        cmocka_unit_test(one_wrong_stamp_costs_at_most_its_frame),
        cmocka_unit_test(stamps_from_two_clocks_are_named),
        cmocka_unit_test(a_stamp_that_stands_still_is_named),
        cmocka_unit_test(usual_latency_and_a_link_dated_ahead_are_not),
    };
    return test_main(tests);
}
