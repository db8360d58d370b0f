/* A live input as a whole. The first byte picks its options. Each message then has a byte for its
 * topic, one for the hundredths of a second before it, and two for its size. */
#include <stdlib.h>
#include <string.h>

#include <voxrig/io/ros_input.h>

#include "fuzz/fuzz.h"
#include "rover.h"

static const char *const topics[][2] = {{"/tf", "tf2_msgs/msg/TFMessage"},
                                        {"/tf_static", "tf2_msgs/msg/TFMessage"},
                                        {"/odom", "nav_msgs/msg/Odometry"},
                                        {"/front/depth/image_raw", "sensor_msgs/msg/Image"},
                                        {"/front/depth/camera_info", "sensor_msgs/msg/CameraInfo"},
                                        {"/front/color/image_raw", "sensor_msgs/msg/Image"},
                                        {"/front/color/camera_info", "sensor_msgs/msg/CameraInfo"},
                                        {"/pair/left/image_rect", "sensor_msgs/msg/Image"},
                                        {"/pair/left/camera_info", "sensor_msgs/msg/CameraInfo"},
                                        {"/pair/right/image_rect", "sensor_msgs/msg/Image"},
                                        {"/pair/right/camera_info", "sensor_msgs/msg/CameraInfo"},
                                        {"/lidar/points", "sensor_msgs/msg/PointCloud2"},
                                        {"/scan", "sensor_msgs/msg/LaserScan"},
                                        {"/clock", "rosgraph_msgs/msg/Clock"},
                                        {"/path", "nav_msgs/msg/Path"},
                                        {"/joint_states", "sensor_msgs/msg/JointState"},
                                        {"/robot_description", "std_msgs/msg/String"}};

enum {
    IN_ORDER = 1,
    SURFACE = 2,
    STATIC = 4,
    PATH = 8,
    ROBOT = 16,
    TIGHT = 32,
    WITHDRAWS = 128, /* in a topic's byte */
};

static vxr_ros_input *make_input(vxr_device *device, int flags)
{
    const vxr_rig_player_options *player =
        VXR_OPTIONS(vxr_rig_player_options, .rays = VXR_OPTIONS(vxr_ray_options, .max_range = 3),
                    .recording = VXR_OPTIONS(vxr_recording_options, .is_static = flags & STATIC),
                    .map = VXR_OPTIONS(vxr_map_options, .voxel = 0.5, .max_memory = 4 << 20,
                                       .surface = flags & SURFACE));
    vxr_ros_input *input = NULL;
    fuzz_require(
        vxr_ros_input_create(&input, device,
                             VXR_OPTIONS(vxr_ros_input_options, .player = player,
                                         .in_order = flags & IN_ORDER,
                                         .queue_memory = flags & TIGHT ? 1000 : 0,
                                         .robot_topic = flags & ROBOT ? "/robot_description" : NULL,
                                         .path_topic = flags & PATH ? "/path" : NULL)) == VXR_OK);
    return input;
}

static void require_all_counted(vxr_ros_input *input)
{
    vxr_ros_sensor_stats stats = VXR_SIZED(vxr_ros_sensor_stats);
    for (int i = 0; vxr_ros_input_measure_sensor(input, i, &stats) == VXR_OK; i++)
        fuzz_require(stats.state == VXR_ROS_SENSOR_REPLACED ? stats.pending <= stats.received
                                                            : stats.pending == 0);
}

void fuzz_input(const uint8_t *data, size_t size)
{
    if (size == 0)
        return;
    vxr_device *device = NULL;
    fuzz_require(vxr_device_create(&device, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 1)) ==
                 VXR_OK);
    vxr_ros_input *input = make_input(device, data[0]);
    double now = 100;
    for (size_t at = 1, length; at + 4 <= size; at += 4 + length) {
        const char *const *topic = topics[data[at] % WITHDRAWS % VXR_COUNT_OF(topics)];
        length = VXR_MIN((size_t)(data[at + 2] | data[at + 3] << 8), size - at - 4);
        now += data[at + 1] / 100.0;
        int number;
        fuzz_require(vxr_ros_input_offer(input, topic[0], topic[1], &number) == VXR_OK);
        if (vxr_ros_input_wants(input, number))
            fuzz_require(vxr_ros_input_take(input, number, data + at + 4, length, now) == VXR_OK);
        if (data[at] & WITHDRAWS)
            vxr_ros_input_withdraw(input, number);
    }
    fuzz_require(vxr_ros_input_finish(input) == VXR_OK);
    require_all_counted(input);
    vxr_ros_input_destroy(&input);
    fuzz_require(vxr_device_destroy(&device) == VXR_OK);
}

static void add_message(void *data, const char *topic, const char *type, double time,
                        bag_bytes message)
{
    (void)type;
    (void)time;
    size_t number = 0;
    while (strcmp(topics[number][0], topic) != 0)
        number++;
    bag_put_number(data, number, 1);
    bag_put_number(data, 8, 1);
    bag_put_number(data, message.size, 2);
    bag_put(data, message.data, message.size);
}

static void add_step(bag_writer *bag, int flags, double time)
{
    const double stamp = ROVER_EPOCH + time;
    rover_sensor small[] = {rover_front, rover_colour, rover_left, rover_right};
    for (size_t i = 0; i < VXR_COUNT_OF(small); i++)
        small[i].width = 8;
    if (flags & TIGHT)
        bag_odometry(bag, (bag_stamp){"/odom", "odom", stamp}, "base_link", rover_at(time));
    else
        rover_tf(bag, time);
    if (flags & STATIC) {
        rover_picture(bag, &small[2], time);
        rover_picture(bag, &small[3], time);
    } else if (flags & TIGHT) {
        bag_laser_scan(bag, (bag_stamp){"/scan", "lidar", stamp},
                       (bag_scan){-1, 1, 0.01F, 0.1F, 5, (float[]){1, 2, 1}, 3});
        bag_cloud(bag, (bag_stamp){rover_lidar.topic, "odom", stamp}, (float[]){1, 2, 1}, 1);
    } else {
        rover_depth(bag, &small[0], time);
        rover_picture(bag, &small[1], time);
    }
    bag_clock(bag, stamp);
    bag_joint(bag, (bag_stamp){"/joint_states", "", stamp}, "j", time);
}

void fuzz_make_seeds(void)
{
    static const int choices[] = {0, SURFACE | IN_ORDER, STATIC, PATH | ROBOT, TIGHT};
    const rover_sensor mounted[] = {rover_front, rover_colour, rover_lidar};
    for (size_t i = 0; i < VXR_COUNT_OF(choices); i++) {
        bag_bytes seed = {0};
        bag_writer bag = bag_begin(NULL, (bag_style){BAG_LIVE});
        bag.take = add_message;
        bag.data = &seed;
        bag_put_number(&seed, (uint64_t)choices[i], 1);
        bag_string(
            &bag, (bag_stamp){"/robot_description"},
            "<robot name='r'><link name='base_link'/><link name='a'><collision><geometry><sphere "
            "radius='1'/></geometry></collision></link>"
            "<joint name='j' type='continuous'><parent link='base_link'/><child "
            "link='a'/></joint></robot>");
        for (size_t k = 0; k < VXR_COUNT_OF(mounted); k++)
            rover_mount(&bag, "/tf_static", &mounted[k], 0);
        for (int step = 0; step < 5; step++)
            add_step(&bag, choices[i], 0.2 * (step % 4));
        bag_path(&bag, (bag_stamp){"/path", "odom", 1}, (double[]){ROVER_EPOCH, ROVER_EPOCH + 0.4},
                 (bag_pose[]){{1}, {2}}, 2);
        fuzz_seed(seed.data, seed.size);
        free(seed.data);
    }
}
