/* A bag's messages, taken live in any likely order, give the bag's map to the byte. */
#include <stdio.h>
#include <stdlib.h>

#include "graph.h"

/* What a bag has beside the rover's mounts. */
enum {
    FRONT = 1 << 0,
    REAR = 1 << 1,
    COLOUR = 1 << 2,
    PAIR = 1 << 3,
    LIDAR = 1 << 4,
    TF = 1 << 5,
    ODOMETRY = 1 << 6,
    SLAM = 1 << 7,         /* map to odom, twice a second and dated ahead */
    TIMED_MOUNTS = 1 << 8, /* once a second on /tf, and not on /tf_static */
    LATE_REAR = 1 << 9,
    ARM_JOINTS = 1 << 10,
    ARM_TF = 1 << 11,
};

enum {
    STEPS = 200, /* of 10 ms */
    FRAMES = 18  /* of each sensor that has 10 a second */
};

static void write_poses(bag_writer *bag, int parts, int step)
{
    const double time = 0.01 * step, stamp = ROVER_EPOCH + time;
    const rover_sensor *const all[] = {&rover_front, &rover_rear, &rover_colour, &rover_left,
                                       &rover_lidar};
    for (size_t i = 0;
         i < sizeof all / sizeof(void *) && (parts & TIMED_MOUNTS ? step % 100 == 30 : step == 0);
         i++)
        rover_mount(bag, parts & TIMED_MOUNTS ? "/tf" : "/tf_static", all[i], time);
    if (step % 2)
        return;
    if (parts & TF)
        rover_tf(bag, time);
    if (parts & ODOMETRY)
        bag_odometry(bag, (bag_stamp){"/odom", "odom", stamp}, "base_link", rover_at(time));
    if (parts & SLAM && step % 30 == 0) {
        bag->latency = -0.1;
        bag_tf(bag, (bag_stamp){"/tf", "map", stamp + 0.1}, "odom", (bag_pose){1 + 0.1 * time, 2});
        bag->latency = 0;
    }
    if (parts & ARM_JOINTS)
        bag_joint(bag, (bag_stamp){"/joint_states", "", stamp}, "reach", 0.1 * time);
    if (parts & ARM_TF)
        bag_tf(bag, (bag_stamp){"/tf", "base_link", stamp}, "hand",
               (bag_pose){1.8 + 0.1 * time, 0, 0.2});
}

static const char *write_bag(int parts)
{
    bag_writer bag = bag_begin(test_path("rover.mcap"), (bag_style){BAG_MCAP});
    for (int step = 0; step <= STEPS; step++) {
        const double time = 0.01 * step + 0.003;
        write_poses(&bag, parts, step);
        const int phase = step < 10 * FRAMES ? step % 10 : -1;
        if (parts & FRONT && phase == 1)
            rover_depth(&bag, &rover_front, time);
        if ((parts & REAR || (parts & LATE_REAR && step > 130)) && phase == 1)
            rover_depth(&bag, &rover_rear, time);
        if (parts & COLOUR && step % 7 == 0)
            rover_picture(&bag, &rover_colour, time + 0.001);
        if (parts & PAIR && phase == 2)
            rover_picture(&bag, &rover_left, time);
        if (parts & PAIR && phase == 2 && step != 52)
            rover_picture(&bag, &rover_right, time);
        if (parts & LIDAR && phase == 4)
            rover_sweep(&bag, &rover_lidar, time);
    }
    bag_end(&bag);
    return bag.path;
}

static void check(const char *path, const vxr_ros_input_options *options, uint64_t frames)
{
    static uint64_t seed;
    const char *more = getenv("TEST_SEEDS");
    for (long runs = more ? strtol(more, NULL, 10) : 1; runs > 0; runs--) {
        graph *ros = assert_maps_as_bag(path, options, ++seed);
        assert_int_equal(graph_counts(ros).integrated, frames);
        assert_int_equal(graph_told(ros, "has lost"), 0);
        graph_end(ros);
    }
}

static void one_camera_needs_no_options(void **state)
{
    (void)state;
    graph *ros = assert_maps_as_bag(write_bag(FRONT | TF), NULL, 1);
    assert_string_equal(ros->warnings, "");
    assert_string_equal(graph_counts(ros).map_frame, "odom");
    const vxr_ros_sensor_stats front = graph_sensor(ros, rover_front.topic);
    assert_int_equal(front.integrated, FRAMES);
    assert_int_equal(front.state, VXR_ROS_SENSOR_MAPPING);
    assert_float_equal(front.rate, 10, 0.01);
    graph_end(ros);
}

static void every_kind_of_route(void **state)
{
    (void)state;
    check(write_bag(FRONT | ODOMETRY), NULL, FRAMES);
    check(write_bag(FRONT | TF | ODOMETRY | TIMED_MOUNTS), NULL, FRAMES);
    const char *slam = write_bag(FRONT | TF | SLAM);
    check(slam, NULL, FRAMES - 1);
    check(slam, INPUT(.player = PLAYER(.recording = RECORDING(.world_frame = "odom"))), FRAMES);
    check(write_bag(FRONT), INPUT(.player = PLAYER(.recording = RECORDING(.is_static = true))),
          FRAMES);

    const char *mounting = test_path("mounting.yaml");
    test_write_text(mounting, "position: [0.2, 0, 0.5]\nrpy: [0, 0, 0.3]\n");
    check(
        write_bag(FRONT | ODOMETRY),
        INPUT(.player = PLAYER(.recording = RECORDING(.mounting = mounting, .axes = VXR_AXES_ROS))),
        FRAMES);
}

static void the_options_of_a_bag(void **state)
{
    (void)state;
    check(
        write_bag(FRONT | TF),
        INPUT(.player =
                  PLAYER(.rays = VXR_OPTIONS(vxr_ray_options, .max_range = 2), .median = 3,
                         .clean_up = VXR_OPTIONS(vxr_depth_filter_options, .temporal = true),
                         .map = VXR_OPTIONS(vxr_map_options, .voxel = 0.1, .moving = true),
                         .half_life = 4,
                         .recording = RECORDING(.calibration = "15,15,16,12", .depth_scale = 0.0009,
                                                .start = 0.25, .end = 1.5, .every = 2))),
        6);
}

static void colour_of_another_time(void **state)
{
    (void)state;
    check(
        write_bag(FRONT | COLOUR | TF),
        INPUT(.player = PLAYER(.map = VXR_OPTIONS(vxr_map_options, .voxel = 0.1, .surface = true))),
        FRAMES);
}

static void a_pair_that_lacks_one_view(void **state)
{
    (void)state;
    check(write_bag(PAIR | TF),
          INPUT(.player = PLAYER(.matching = VXR_OPTIONS(vxr_stereo_options, .disparities = 16))),
          FRAMES - 1);
}

static void sweeps_and_the_range_of_a_lidar(void **state)
{
    (void)state;
    check(write_bag(LIDAR | TF), INPUT(.player = PLAYER(.map = &VXR_SIZED(vxr_map_options))),
          FRAMES);
}

static void several_sensors_in_order(void **state)
{
    (void)state;
    const char *const topics[] = {rover_rear.topic, rover_lidar.topic, rover_front.topic};
    const vxr_sensor_rays short_rays = {"lidar/points",
                                        VXR_OPTIONS(vxr_ray_options, .max_range = 1.9)};
    const vxr_map_options *moving = VXR_OPTIONS(vxr_map_options, .voxel = 0.1, .moving = true);
    const char *path = write_bag(FRONT | REAR | LIDAR | TF);
    check(path, INPUT(.in_order = true), 2 * (uint64_t)FRAMES);
    check(path,
          INPUT(.player = PLAYER(.map = moving, .sensor_rays = &short_rays, .sensor_ray_count = 1,
                                 .recording = RECORDING(.topics = topics, .topic_count = 3)),
                .in_order = true),
          3 * (uint64_t)FRAMES);
    check(write_bag(FRONT | LATE_REAR | TF),
          INPUT(.player = PLAYER(.map = moving), .in_order = true), FRAMES + 5);
}

static void tracking_with_odometry_and_without(void **state)
{
    (void)state;
    const vxr_ros_input_options *options =
        INPUT(.player = PLAYER(.track = true, .recording = RECORDING(.end = 0.6)),
              .in_order = true);
    graph_end(assert_maps_as_bag(write_bag(FRONT | REAR | TF), options, 2));
    graph_end(assert_maps_as_bag(write_bag(FRONT | COLOUR), options, 3));
}

static void a_robot_by_joints_and_by_tf(void **state)
{
    (void)state;
    const char *urdf = test_path("rover.urdf"), *plain = test_path("plain.vxm");
    test_write_text(
        urdf, "<robot name='r'><link name='base_link'/><link name='hand'><collision><geometry><box "
              "size='0.8 0.8 0.6'/></geometry></collision></link>"
              "<joint name='reach' type='prismatic'><parent link='base_link'/><child "
              "link='hand'/><origin xyz='1.8 0 0.2'/><axis xyz='1 0 0'/></joint></robot>");
    check(write_bag(FRONT | TF), NULL, FRAMES);
    assert_int_equal(rename(test_path("live.vxm"), plain), 0);
    for (int arm = ARM_JOINTS; arm <= ARM_TF; arm *= 2) {
        check(write_bag(FRONT | TF | arm), INPUT(.player = PLAYER(.robot = urdf)), FRAMES);
        assert_false(test_files_equal(test_path("live.vxm"), plain));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_camera_needs_no_options),
        cmocka_unit_test(every_kind_of_route),
        cmocka_unit_test(the_options_of_a_bag),
        cmocka_unit_test(colour_of_another_time),
        cmocka_unit_test(a_pair_that_lacks_one_view),
        cmocka_unit_test(sweeps_and_the_range_of_a_lidar),
        cmocka_unit_test(several_sensors_in_order),
        cmocka_unit_test(tracking_with_odometry_and_without),
        cmocka_unit_test(a_robot_by_joints_and_by_tf),
    };
    return test_main(tests);
}
