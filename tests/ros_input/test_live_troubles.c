/* What only happens live: topics come and go, clocks jump, and the map is changed meanwhile. */
#include <math.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "base/common.h"
#include "graph.h"

#define IMAGE "sensor_msgs/Image"
#define COMPRESSED "sensor_msgs/CompressedImage"
#define CLOUD "sensor_msgs/PointCloud2"
#define TF "tf2_msgs/TFMessage"

/* What the rover publishes in each tenth of a second. */
enum {
    FRONT = 1,
    REAR = 2,
    POSES = 4,
    COLOUR = 8,
};

static graph *start_rover(const vxr_ros_input_options *options)
{
    graph *ros = graph_start(options);
    rover_mount(&ros->bag, "/tf_static", &rover_front, 0);
    rover_mount(&ros->bag, "/tf_static", &rover_rear, 0);
    rover_mount(&ros->bag, "/tf_static", &rover_colour, 0);
    return ros;
}

/* Steps are tenths of a second. */
static void drive(graph *ros, int parts, int from, int to)
{
    for (int step = from; step < to; step++) {
        const double time = 0.1 * step;
        if (parts & POSES)
            rover_tf(&ros->bag, time);
        if (parts & FRONT)
            rover_depth(&ros->bag, &rover_front, time + 0.02);
        if (parts & REAR)
            rover_depth(&ros->bag, &rover_rear, time + 0.03);
        if (parts & COLOUR)
            rover_picture(&ros->bag, &rover_colour, time + 0.02);
        graph_wait(ros, 0.05);
        if (parts & POSES)
            rover_tf(&ros->bag, time + 0.05);
        graph_wait(ros, 0.05);
    }
}

/* The share of the occupied voxels that lie on the room's faces, once moved back by `shift` in x.
 */
static double share_on_walls(graph *ros, double shift)
{
    static const double faces[3][2] = {
        {ROOM_BACK, ROOM_FRONT}, {ROOM_RIGHT, ROOM_LEFT}, {0, ROOM_CEILING}};
    vxr_voxels *occupied = NULL;
    assert_ok(vxr_map_occupied(test_stream(), vxr_ros_input_map(ros->input), &occupied));
    size_t on_walls = 0;
    for (size_t i = 0; i < occupied->count; i++) {
        const vxr_voxel voxel = occupied->voxels[i];
        const double at[] = {0.1 * voxel.x + 0.05 - shift, 0.1 * voxel.y + 0.05,
                             0.1 * voxel.z + 0.05};
        double nearest = INFINITY;
        for (int k = 0; k < 6; k++)
            nearest = fmin(nearest, fabs(at[k / 2] - faces[k / 2][k % 2]));
        on_walls += nearest < 0.06;
    }
    const double share = occupied->count > 100 ? (double)on_walls / (double)occupied->count : 0;
    vxr_voxels_destroy(&occupied);
    return share;
}

#define assert_room(ros) assert_true(share_on_walls(ros, 0) == 1)

static void a_frame_waits_only_for_its_pose(void **state)
{
    (void)state;
    graph *ros = start_rover(NULL);
    drive(ros, FRONT | POSES, 0, 12);
    rover_depth(&ros->bag, &rover_front, 1.22);
    assert_int_equal(graph_sensor(ros, rover_front.topic).pending, 1);
    rover_tf(&ros->bag, 1.25);
    assert_ok(vxr_ros_input_flush(ros->input));
    assert_int_equal(graph_sensor(ros, rover_front.topic).integrated, 13);
    assert_int_equal(graph_counts(ros).queue_memory, 0);
    assert_room(ros);
    graph_end(ros);
}

static void copies_and_maps_are_not_sensors(void **state)
{
    (void)state;
    static const char *const copies[][2] = {{"/front/depth/image_raw/compressedDepth", COMPRESSED},
                                            {"/front/depth/image_raw/compressed", COMPRESSED},
                                            {"/front/aligned_depth_to_color/image_raw", IMAGE},
                                            {"/front/depth/color/points", CLOUD},
                                            {"/front/color/image_raw", IMAGE},
                                            {"/front/infra1/image_rect_raw", IMAGE},
                                            {"/octomap_point_cloud_centers", CLOUD},
                                            {"/other/map_cloud", CLOUD},
                                            {"/robot2/tf", TF},
                                            {"/rear/depth/image_raw/compressed", COMPRESSED},
                                            {"/rosout", "rcl_interfaces/Log"}};
    graph *ros = start_rover(NULL);
    for (size_t i = 0; i < VXR_COUNT_OF(copies); i++)
        graph_offer(ros, copies[i][0], copies[i][1]);
    assert_true(graph_wants(ros, "/rear/depth/image_raw/compressedDepth", COMPRESSED));
    assert_true(graph_wants(ros, rover_front.topic, IMAGE));
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < VXR_COUNT_OF(copies); i++)
            if (graph_wants(ros, copies[i][0], copies[i][1]))
                fail_msg("%s is wanted", copies[i][0]);
        drive(ros, FRONT | POSES, 35 * round, 35 * round + 35);
    }
    assert_int_equal(graph_counts(ros).sensor_count, 1);
    graph_end(ros);
}

static void a_better_topic_replaces_a_cloud(void **state)
{
    (void)state;
    graph *ros = start_rover(INPUT(.in_order = true));
    rover_mount(&ros->bag, "/tf_static", &rover_lidar, 0);
    for (int step = 0; step < 40; step++) {
        rover_sweep(&ros->bag, &rover_lidar, 0.1 * step);
        drive(ros, POSES | (step >= 15 ? FRONT : 0), step, step + 1);
    }
    assert_int_equal(graph_sensor(ros, rover_lidar.topic).state, VXR_ROS_SENSOR_REPLACED);
    assert_false(graph_wants(ros, rover_lidar.topic, CLOUD));
    assert_int_equal(graph_sensor(ros, rover_front.topic).integrated, 25);
    assert_int_equal(graph_told(ros, "taking /front/depth/image_raw, and not /lidar/points"), 1);
    assert_room(ros);
    graph_end(ros);
}

/* Their namespace is the robot's, so the lidar's cloud is not the camera's. */
static void a_lidar_is_mapped_beside_a_camera(void **state)
{
    (void)state;
    rover_sensor lidar = rover_lidar, copy = rover_lidar, oak = rover_rear;
    lidar.topic = "/front/points";
    copy.topic = "/front/points_filtered";
    oak.topic = "/oak/stereo/image_raw";
    oak.info = "/oak/stereo/camera_info";
    graph *ros = start_rover(NULL);
    rover_mount(&ros->bag, "/tf_static", &lidar, 0);
    graph_offer(ros, rover_front.topic, IMAGE);
    for (int step = 0; step < 15; step++) {
        rover_sweep(&ros->bag, &lidar, 0.1 * step);
        rover_sweep(&ros->bag, &copy, 0.1 * step);
        rover_depth(&ros->bag, &oak, 0.1 * step);
        drive(ros, POSES | FRONT, step, step + 1);
    }
    drive(ros, POSES, 15, 17);
    assert_int_equal(graph_counts(ros).sensor_count, 2);
    assert_int_equal(graph_sensor(ros, lidar.topic).integrated, 15);
    assert_int_equal(graph_sensor(ros, rover_front.topic).integrated, 15);
    assert_int_equal(graph_told(ros, "and not /front/points_filtered, /oak/stereo/image_raw"), 1);
    assert_room(ros);
    graph_end(ros);
}

/* A wall of 40 x 10 voxels, two metres ahead. */
static void send_livox(graph *ros, double stamp)
{
    float points[400][3];
    for (int i = 0; i < 400; i++) {
        const int row = i / 40;
        points[i][0] = 2.05F;
        points[i][1] = 0.1F * (float)(i % 40) - 1.95F;
        points[i][2] = 0.1F * (float)row + 0.05F;
    }
    bag_livox(&ros->bag, (bag_stamp){"/livox/lidar", "livox_frame", stamp},
              "livox_ros_driver2/CustomMsg", *points, 400);
    graph_wait(ros, 0.5);
}

static void a_simulated_livox_starts_at_zero_before_the_clock(void **state)
{
    (void)state;
    graph *ros = graph_start(INPUT(.player = PLAYER(.recording = RECORDING(.is_static = true))));
    for (int step = 0; step < 5; step++)
        send_livox(ros, 0.5 * step);
    assert_int_equal(graph_sensor(ros, "/livox/lidar").integrated, 5);
    assert_string_equal(ros->warnings, "");
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    assert_ok(vxr_map_measure(test_stream(), vxr_ros_input_map(ros->input), &stats));
    assert_int_equal(stats.occupied, 400);
    graph_end(ros);
}

static void a_first_frame_at_zero_is_no_second_clock(void **state)
{
    (void)state;
    graph *ros = graph_start(NULL);
    bag_tf(&ros->bag, (bag_stamp){"/tf_static", "base_link"}, "livox_frame", (bag_pose){0});
    send_livox(ros, 0);
    for (int step = 1; step < 6; step++) {
        for (int i = -1; i < 4; i++) {
            const double time = 0.5 * step + 0.1 * i + 0.1;
            bag_tf(&ros->bag, (bag_stamp){"/tf", "odom", time}, "base_link", (bag_pose){0});
        }
        send_livox(ros, 0.5 * step);
    }
    assert_int_equal(graph_sensor(ros, "/livox/lidar").unposed, 1);
    assert_string_equal(ros->warnings, "");
    graph_end(ros);
}

static void options_that_have_no_effect_are_told(void **state)
{
    (void)state;
    graph *ros = graph_start(
        INPUT(.player = PLAYER(.recording = RECORDING(.is_static = true, .depth_scale = 0.01,
                                                      .colour_topic = "/rgb"),
                               .matching = VXR_OPTIONS(vxr_stereo_options, .accurate = true),
                               .median = 3),
              .map_frame = "map", .path_topic = "/path"));
    for (int step = 0; step < 14; step++)
        send_livox(ros, 1 + 0.5 * step);
    static const char *const told[] = {"depth_scale has no effect", "colour_topic has no effect",
                                       "accurate has no effect",    "filters have no effect",
                                       "map_frame has no effect",   "nobody publishes a Path"};
    for (size_t i = 0; i < VXR_COUNT_OF(told); i++)
        assert_int_equal(graph_told(ros, told[i]), 1);
    assert_int_equal(graph_told(ros, "\n"), VXR_COUNT_OF(told));
    graph_end(ros);
}

static void two_lidars_share_a_topic(void **state)
{
    (void)state;
    const rover_sensor other = {rover_lidar.topic, "low_lidar", .mounting = {0.3, 0.2, 0.3, 1}};
    graph *ros = start_rover(NULL);
    rover_mount(&ros->bag, "/tf_static", &rover_lidar, 0);
    rover_mount(&ros->bag, "/tf_static", &other, 0);
    for (int step = 0; step < 20; step++) {
        rover_sweep(&ros->bag, step % 2 ? &other : &rover_lidar,
                    0.1 * step - (step % 2 && step > 2 ? 0.25 : 0));
        drive(ros, POSES, step, step + 1);
    }
    drive(ros, POSES, 20, 22);
    assert_int_equal(graph_sensor(ros, rover_lidar.topic).integrated, 20);
    assert_string_equal(ros->warnings, "");
    assert_room(ros);
    graph_end(ros);
}

static void a_camera_stands_still_until_tf_moves_it(void **state)
{
    (void)state;
    graph *ros = start_rover(NULL);
    drive(ros, FRONT, 0, 15);
    assert_int_equal(graph_told(ros, "mapped as standing still, in the frame \"base_link\""), 1);
    assert_int_equal(graph_sensor(ros, rover_front.topic).integrated, 15);
    assert_true(share_on_walls(ros, 0) < 0.9);

    drive(ros, FRONT | POSES, 15, 20);
    assert_int_equal(graph_told(ros, "starts again"), 1);
    assert_string_equal(graph_counts(ros).map_frame, "odom");
    assert_room(ros);

    bag_tf(&ros->bag, (bag_stamp){"/tf_static", "map"}, "odom", (bag_pose){5});
    drive(ros, FRONT | POSES, 20, 25);
    assert_int_equal(graph_told(ros, "tf now places \"odom\" in \"map\""), 1);
    assert_room(ros);
    graph_end(ros);
}

static void a_missing_link_is_named_and_may_come(void **state)
{
    (void)state;
    graph *ros = graph_start(NULL);
    drive(ros, FRONT | POSES, 0, 25);
    vxr_ros_sensor_stats front = graph_sensor(ros, rover_front.topic);
    assert_int_equal(front.integrated, 0);
    assert_in_range(front.unposed, 9, 11);
    assert_int_equal(front.state, VXR_ROS_SENSOR_WAITING);
    assert_contains(front.trouble,
                    "no transform joins that to \"front_optical\": publish one on /tf_static");
    assert_int_equal(graph_told(ros, "\n"), 1);

    rover_mount(&ros->bag, "/tf_static", &rover_front, 0);
    drive(ros, FRONT | POSES, 25, 30);
    front = graph_sensor(ros, rover_front.topic);
    assert_int_equal(front.integrated + front.unposed, 30);
    assert_room(ros);
    graph_end(ros);
}

static void tf_stops_and_comes_back(void **state)
{
    (void)state;
    graph *ros = start_rover(NULL);
    drive(ros, FRONT | POSES, 0, 12);
    drive(ros, FRONT, 12, 27);
    drive(ros, FRONT | POSES, 27, 32);
    const vxr_ros_sensor_stats front = graph_sensor(ros, rover_front.topic);
    assert_int_equal(front.unposed, 15);
    assert_int_equal(front.integrated, 17);
    assert_int_equal(graph_told(ros, "tf from \"odom\" to \"base_link\" ends"), 1);
    assert_int_equal(graph_told(ros, "\n"), 1);
    assert_room(ros);
    graph_end(ros);
}

static void a_silent_camera_stops_nothing(void **state)
{
    (void)state;
    for (int in_order = 0; in_order < 2; in_order++) {
        graph *ros = start_rover(INPUT(.in_order = in_order));
        drive(ros, FRONT | REAR | POSES, 0, 11);
        vxr_ros_input_withdraw(ros->input, graph_offer(ros, rover_rear.topic, IMAGE));
        drive(ros, FRONT | POSES, 11, 36);
        assert_int_equal(graph_sensor(ros, rover_rear.topic).state, VXR_ROS_SENSOR_SILENT);
        assert_in_range(graph_sensor(ros, rover_front.topic).integrated, in_order ? 30 : 36, 36);
        drive(ros, FRONT | REAR | POSES, 36, 38);
        assert_ok(vxr_ros_input_finish(ros->input));
        const vxr_ros_sensor_stats rear = graph_sensor(ros, rover_rear.topic);
        assert_int_equal(rear.state, VXR_ROS_SENSOR_MAPPING);
        assert_int_equal(rear.integrated, 13);
        assert_int_equal(rear.lost, 0);
        assert_int_equal(
            graph_told(ros, "/rear/depth/image_raw has gone silent; its publisher has gone"), 1);
        assert_int_equal(graph_told(ros, "\n"), 1);
        graph_end(ros);
    }
}

static void a_paused_clock_is_no_silence(void **state)
{
    (void)state;
    graph *ros = start_rover(NULL);
    drive(ros, FRONT | POSES, 0, 11);
    for (int i = 0; i < 8; i++) {
        bag_clock(&ros->bag, ROVER_EPOCH + 1.1);
        graph_wait(ros, 0.5);
    }
    assert_string_equal(ros->warnings, "");
    graph_wait(ros, 3);
    assert_int_equal(graph_told(ros, "gone silent"), 1);
    graph_end(ros);
}

static void damaged_messages_are_counted(void **state)
{
    (void)state;
    const uint8_t junk[] = {0, 1, 0, 0, 9, 9, 9};
    graph *ros = start_rover(NULL);
    const int depth = graph_offer(ros, rover_front.topic, IMAGE), tf = graph_offer(ros, "/tf", TF);
    for (int step = 0; step < 15; step++) {
        assert_ok(
            vxr_ros_input_take(ros->input, depth, junk, (size_t)step % sizeof junk, ros->now));
        assert_ok(vxr_ros_input_take(ros->input, tf, junk, sizeof junk, ros->now));
        drive(ros, FRONT | POSES, step, step + 1);
        bag_image(
            &ros->bag,
            (bag_stamp){rover_front.topic, rover_front.frame, ROVER_EPOCH + 0.1 * step + 0.07},
            "32FC1", &(vxr_pixels){(uint16_t[4]){0}, 4, 2, 2, VXR_U16});
    }
    rover_tf(&ros->bag, 1.5);
    bag_tf(&ros->bag, (bag_stamp){"/tf", "odom", ROVER_EPOCH + 1.5}, "base_link", (bag_pose){NAN});
    assert_ok(vxr_ros_input_finish(ros->input));
    const vxr_ros_sensor_stats front = graph_sensor(ros, rover_front.topic);
    assert_int_equal(front.bad, 30);
    assert_int_equal(front.integrated, 15);
    assert_int_equal(graph_counts(ros).damaged, 16);
    assert_int_equal(graph_told(ros, "cannot be used"), 2);
    assert_int_equal(graph_told(ros, "\n"), 2);
    assert_fails(vxr_ros_input_take(ros->input, 99, junk, 1, ros->now), VXR_ERROR_ARGUMENT, "99");
    assert_room(ros);
    graph_end(ros);
}

static void a_frame_with_too_long_a_name_is_damage(void **state)
{
    (void)state;
    char name[2000] = "";
    rover_sensor misnamed = rover_front;
    misnamed.frame = memset(name, 'a', sizeof name - 1);
    graph *ros = start_rover(NULL);
    rover_depth(&ros->bag, &misnamed, 0);
    drive(ros, FRONT | POSES, 0, 12);
    assert_int_equal(graph_told(ros, "a name has 1999 bytes"), 2);
    assert_int_equal(graph_sensor(ros, rover_front.topic).integrated, 12);
    graph_end(ros);
}

/* The second time round the rover's world lies 1 m further on, and tf comes late. */
static void a_loop_takes_no_pose_from_the_time_before(void **state)
{
    (void)state;
    for (int in_order = 0; in_order < 2; in_order++) {
        graph *ros = start_rover(INPUT(.in_order = in_order));
        for (int loop = 0; loop < 3; loop++)
            drive(ros, FRONT | REAR | POSES, 0, 12);
        assert_ok(vxr_ros_input_finish(ros->input));
        assert_int_equal(graph_counts(ros).integrated, 72);
        assert_ok(vxr_ros_input_reset(ros->input, NULL));
        for (int step = 0; step < 12; step++) {
            drive(ros, FRONT | REAR, step, step + 1);
            for (int half = 0; half < 2; half++) {
                bag_pose pose = rover_at(0.1 * step + 0.05 * half);
                pose.x += 1;
                bag_tf(&ros->bag,
                       (bag_stamp){"/tf", "odom", ROVER_EPOCH + 0.1 * step + 0.05 * half},
                       "base_link", pose);
            }
        }
        assert_ok(vxr_ros_input_finish(ros->input));
        assert_int_equal(graph_counts(ros).integrated, 96);
        assert_int_equal(graph_counts(ros).time_jumps, 3);
        assert_int_equal(graph_told(ros, "went back"), 1);
        assert_int_equal(graph_told(ros, "\n"), 1);
        assert_true(share_on_walls(ros, 1) == 1);
        graph_end(ros);
    }
}

static void lost_frames_are_counted_with_the_cure(void **state)
{
    (void)state;
    graph *ros = start_rover(NULL);
    for (int step = 0; step < 40; step++)
        drive(ros, POSES | REAR | (step > 10 && step % 5 < 2 ? 0 : FRONT), step, step + 1);
    assert_int_equal(graph_sensor(ros, rover_front.topic).lost, 11);
    assert_int_equal(graph_sensor(ros, rover_rear.topic).lost, 0);
    assert_int_equal(graph_told(ros, "net.core.rmem_max"), 1);
    vxr_ros_input_lose(ros->input, graph_offer(ros, rover_rear.topic, IMAGE), 7);
    assert_contains(graph_sensor(ros, rover_rear.topic).trouble, "lost 7 of 47");
    graph_end(ros);
}

static void a_camera_changes_its_size_and_gains_colour(void **state)
{
    (void)state;
    graph *ros = start_rover(
        INPUT(.player =
                  PLAYER(.map = VXR_OPTIONS(vxr_map_options, .voxel = 0.1, .surface = true))));
    drive(ros, FRONT | POSES, 0, 12);
    rover_sensor larger = rover_front;
    larger.width = 48;
    for (int step = 12; step < 18; step++) {
        rover_depth(&ros->bag, &larger, 0.1 * step + 0.02);
        drive(ros, POSES | COLOUR, step, step + 1);
    }
    drive(ros, FRONT | POSES, 18, 28);
    const vxr_ros_sensor_stats front = graph_sensor(ros, rover_front.topic);
    assert_int_equal(front.integrated, 28);
    assert_int_equal(front.colourless, 10);
    assert_int_equal(graph_told(ros, "without colour"), 1);
    assert_room(ros);
    graph_end(ros);
}

static void waiting_takes_bounded_memory(void **state)
{
    (void)state;
    graph *ros = start_rover(INPUT(.queue_memory = 5000));
    for (int step = 0; step < 15; step++) {
        drive(ros, FRONT | POSES, step, step + 1);
        assert_in_range(graph_counts(ros).queue_memory, 0, 5000);
    }
    const vxr_ros_sensor_stats front = graph_sensor(ros, rover_front.topic);
    assert_in_range(front.dropped, 7, 8);
    assert_int_equal(front.dropped + front.integrated, 15);
    assert_int_equal(graph_told(ros, "queue_memory"), 1);
    graph_end(ros);
}

typedef struct turns {
    sem_t given, taken;
} turns;

static void wait_for_turn(void *data, const vxr_ros_frame *frame)
{
    (void)frame;
    sem_post(&((turns *)data)->taken);
    sem_wait(&((turns *)data)->given);
}

/* Straight to an input, and without waiting for its mapper. */
static void take_anyhow(void *data, const char *topic, const char *type, double time,
                        bag_bytes message)
{
    char full[64];
    int number = -1;
    snprintf(full, sizeof full, "%.*s/msg%s", (int)strcspn(type, "/"), type, strchr(type, '/'));
    vxr_status status = vxr_ros_input_offer(data, topic, full, &number);
    if (!status)
        status = vxr_ros_input_take(data, number, message.data, message.size, time);
    assert_true(status == VXR_OK || status == VXR_ERROR_MEMORY);
}

/* The mapper gets through one frame while four come. */
static void a_slow_mapper_skips_frames_and_starves_no_sensor(void **state)
{
    (void)state;
    turns mapper;
    sem_init(&mapper.given, 0, 22);
    sem_init(&mapper.taken, 0, 0);
    graph *ros = start_rover(INPUT(.on_frame = wait_for_turn, .data = &mapper));
    drive(ros, FRONT | REAR | POSES, 0, 11);
    for (int i = 0; i < 22; i++)
        sem_wait(&mapper.taken);
    bag_writer hasty = bag_begin(NULL, (bag_style){BAG_LIVE});
    hasty.take = take_anyhow;
    hasty.data = ros->input;
    hasty.latency = ros->now - (ROVER_EPOCH + 1.1);
    for (int step = 0; step < 120; step++) {
        const double time = 1.1 + 0.05 * step;
        rover_tf(&hasty, time);
        rover_depth(&hasty, &rover_front, time);
        rover_depth(&hasty, &rover_rear, time);
        if (step % 2) {
            sem_wait(&mapper.taken);
            sem_post(&mapper.given);
        }
    }
    const vxr_ros_sensor_stats front = graph_sensor(ros, rover_front.topic),
                               rear = graph_sensor(ros, rover_rear.topic);
    const int told = graph_told(ros, "faster than they are mapped");
    for (int i = 0; i < 240; i++)
        sem_post(&mapper.given);
    graph_end(ros);
    sem_destroy(&mapper.given);
    sem_destroy(&mapper.taken);
    assert_int_equal(told, 2);
    assert_in_range(front.integrated, 11 + 24, 11 + 36);
    assert_in_range(rear.integrated, 11 + 24, 11 + 36);
    assert_in_range(front.pending + rear.pending, 0, 20);
}

static void frames_that_do_not_line_up_are_told(void **state)
{
    (void)state;
    graph *ros = start_rover(INPUT(.player = PLAYER(.recording = RECORDING(.depth_scale = 0.1))));
    drive(ros, FRONT | POSES, 0, 15);
    assert_ok(vxr_ros_input_finish(ros->input));
    assert_true(graph_told(ros, "depth_scale") > 0);
    graph_end(ros);
}

static void a_description_comes_on_a_topic(void **state)
{
    (void)state;
    graph *ros = start_rover(INPUT(.robot_topic = "/robot_description"));
    bag_string(&ros->bag, (bag_stamp){"/robot_description"}, "<robot");
    drive(ros, FRONT | POSES, 0, 12);
    assert_int_equal(graph_told(ros, "is not kept out of the map"), 1);
    assert_room(ros);
    bag_string(&ros->bag, (bag_stamp){"/robot_description"},
               "<robot name='r'><link name='base_link'><collision><geometry><box size='9 9 "
               "4'/></geometry></collision></link></robot>");
    drive(ros, FRONT | POSES, 12, 13);
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    assert_ok(vxr_map_measure(test_stream(), vxr_ros_input_map(ros->input), &stats));
    assert_int_equal(stats.occupied, 0);
    assert_int_equal(graph_counts(ros).integrated, 13);
    graph_end(ros);
}

static void send_path(graph *ros, const char *frame, double shift)
{
    double times[41];
    bag_pose poses[41];
    for (int i = 0; i < 41; i++) {
        times[i] = ROVER_EPOCH + 0.05 * i;
        poses[i] = rover_at(0.05 * i);
        poses[i].x += shift;
    }
    bag_path(&ros->bag, (bag_stamp){"/path", frame, times[40]}, times, poses, 41);
    assert_ok(vxr_ros_input_flush(ros->input));
}

static void only_a_corrected_path_rebuilds(void **state)
{
    (void)state;
    graph *ros = start_rover(INPUT(.path_topic = "/path"));
    drive(ros, FRONT | REAR | POSES, 0, 20);
    send_path(ros, "odom", 0);
    assert_int_equal(graph_counts(ros).rebuilds, 0);
    assert_room(ros);
    send_path(ros, "map", 1);
    assert_int_equal(graph_told(ros, "it is in the frame \"map\" and the map in \"odom\""), 1);
    send_path(ros, "odom", 1);
    send_path(ros, "odom", 1);
    assert_int_equal(graph_counts(ros).rebuilds, 1);
    assert_true(share_on_walls(ros, 1) == 1);
    graph_end(ros);
}

/* A SLAM system's first path has one pose, with the very stamp of a frame. */
static void a_path_of_one_pose_is_checked_too(void **state)
{
    (void)state;
    graph *ros = start_rover(INPUT(.path_topic = "/path"));
    drive(ros, FRONT | POSES, 0, 20);
    const double time = graph_counts(ros).time - 0.5;
    bag_path(&ros->bag, (bag_stamp){"/path", "map", time}, &time, &(bag_pose){5}, 1);
    assert_ok(vxr_ros_input_flush(ros->input));
    assert_int_equal(graph_counts(ros).rebuilds, 0);
    assert_int_equal(graph_told(ros, "it is in the frame \"map\" and the map in \"odom\""), 1);
    assert_room(ros);
    graph_end(ros);
}

static void a_refused_map_leaves_the_key_frames(void **state)
{
    (void)state;
    graph *ros = start_rover(INPUT(.path_topic = "/path"));
    drive(ros, FRONT | POSES, 0, 20);
    vxr_snapshot *untidy = NULL;
    assert_ok(vxr_snapshot_create(&untidy, 0.1, 2));
    assert_fails(vxr_ros_input_reset(ros->input, untidy), VXR_ERROR_ARGUMENT, "comes twice");
    vxr_snapshot_destroy(&untidy);
    send_path(ros, "odom", 1);
    assert_true(share_on_walls(ros, 1) == 1);
    graph_end(ros);
}

typedef struct tracked_frames {
    int count;
    double worst; /* of base_link's place in the map, in metres */
    char root[32];
} tracked_frames;

/* The odometry is that of a rover that goes a tenth too far. */
static void see_tracked(void *data, const vxr_ros_frame *frame)
{
    tracked_frames *seen = data;
    const bag_pose truth = rover_at(frame->time - ROVER_EPOCH);
    const double(*root)[4] = frame->root_pose.matrix;
    const double x = root[0][0] * 1.1 * truth.x + root[0][1] * truth.y + root[0][3];
    seen->count += frame->tracked && frame->is_mapped && strcmp(frame->map_frame, "map") == 0;
    seen->worst = fmax(seen->worst, fabs(x - truth.x));
    snprintf(seen->root, sizeof seen->root, "%s", frame->root_frame);
}

static void tracking_gives_the_transform_to_publish(void **state)
{
    (void)state;
    tracked_frames seen = {0};
    rover_sensor fine = rover_front;
    fine.width = 96;
    graph *ros =
        start_rover(INPUT(.player = PLAYER(.track = true), .on_frame = see_tracked, .data = &seen));
    for (int step = 0; step < 16; step++) {
        bag_pose pose = rover_at(0.1 * step);
        pose.x *= 1.1;
        bag_tf(&ros->bag, (bag_stamp){"/tf", "odom", ROVER_EPOCH + 0.1 * step}, "base_link", pose);
        rover_depth(&ros->bag, &fine, 0.1 * step);
        if (seen.count)
            bag_tf(&ros->bag, (bag_stamp){"/tf", "map", ROVER_EPOCH + 0.1 * step}, "odom",
                   (bag_pose){0});
        graph_wait(ros, 0.1);
    }
    assert_int_equal(seen.count, 16);
    assert_string_equal(seen.root, "odom");
    assert_true(seen.worst < 0.015); /* the odometry is 0.045 out */
    assert_string_equal(ros->warnings, "");
    graph_end(ros);
}

typedef struct meddler {
    vxr_ros_input *input;
    const vxr_snapshot *snapshot;
    const char *path;
    atomic_bool stops;
    vxr_status status;
} meddler;

static void *meddle(void *data)
{
    meddler *self = data;
    do {
        vxr_ros_sensor_stats stats = VXR_SIZED(vxr_ros_sensor_stats);
        if (!(self->status = vxr_ros_input_reset(self->input, self->snapshot)) &&
            !(self->status = vxr_ros_input_save(self->input, &self->path, 1, NULL)))
            self->status = vxr_ros_input_measure_sensor(self->input, 0, &stats);
    } while (!self->stops && !self->status);
    return NULL;
}

static void the_map_is_loaded_and_saved_while_sensors_run(void **state)
{
    (void)state;
    graph *ros = start_rover(
        INPUT(.player = PLAYER(.map = VXR_OPTIONS(vxr_map_options, .voxel = 0.1, .surface = true)),
              .path_topic = "/path"));
    drive(ros, FRONT | COLOUR | POSES, 0, 12);
    const char *const files[] = {test_path("before.vxm"), test_path("after.vxm")};
    assert_ok(vxr_ros_input_save(ros->input, files, 1, NULL));
    vxr_snapshot *snapshot = NULL, *again = NULL;
    assert_ok(vxr_map_snapshot(test_stream(), vxr_ros_input_map(ros->input), &snapshot));
    meddler other = {ros->input, snapshot, test_path("meanwhile.bt")};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, meddle, &other), 0);
    drive(ros, FRONT | POSES, 12, 18);
    send_path(ros, "odom", 1);
    other.stops = true;
    pthread_join(thread, NULL);
    assert_int_equal(other.status, VXR_OK);
    assert_int_equal(graph_counts(ros).integrated, 18);

    assert_ok(vxr_ros_input_reset(ros->input, snapshot));
    snapshot->voxel *= 2;
    assert_fails(vxr_ros_input_reset(ros->input, snapshot), VXR_ERROR_ARGUMENT, "voxel 0.2");
    assert_ok(vxr_map_snapshot(test_stream(), vxr_ros_input_map(ros->input), &again));
    assert_ok(vxr_ros_input_save(ros->input, files + 1, 1, NULL));
    assert_true(test_files_equal(files[0], files[1]));
    graph_end(ros);

    /* A loaded map is in some frame, so nothing is guessed to stand still in it. */
    ros = start_rover(INPUT(.snapshot = again));
    drive(ros, FRONT, 0, 20);
    assert_int_equal(graph_counts(ros).integrated, 0);
    assert_int_equal(graph_told(ros, "there are no poses"), 1);
    graph_end(ros);
    vxr_snapshot_destroy(&snapshot);
    vxr_snapshot_destroy(&again);
}

static void bad_options_are_refused_at_once(void **state)
{
    (void)state;
    vxr_ros_input *input = NULL;
    vxr_device *device = test_device();
    assert_fails(vxr_ros_input_create(&input, device, INPUT(.pose_wait = -1)), VXR_ERROR_ARGUMENT,
                 "pose_wait");
    assert_fails(
        vxr_ros_input_create(&input, device,
                             INPUT(.player = PLAYER(.recording = RECORDING(.poses = "a.txt")))),
        VXR_ERROR_ARGUMENT, "pose_topic");
    assert_fails(
        vxr_ros_input_create(
            &input, device,
            INPUT(.player = PLAYER(.rays = VXR_OPTIONS(vxr_ray_options, .max_range = 1000)))),
        VXR_ERROR_LIMIT, "a range of 1000 m");
    assert_fails(vxr_ros_input_create(&input, device, INPUT(.player = PLAYER(.padding = 0.1))),
                 VXR_ERROR_ARGUMENT, "robot_topic");
    assert_fails(
        vxr_ros_input_create(&input, device,
                             INPUT(.player = PLAYER(.robot = "r.urdf", .joints = "/dev/null"))),
        VXR_ERROR_ARGUMENT, "JointStates");
    assert_null(input);

    graph *ros = graph_start(
        INPUT(.player = PLAYER(.recording = RECORDING(.topics = (const char *[]){"/dept"},
                                                      .topic_count = 1))));
    graph_wait(ros, 10);
    assert_int_equal(graph_told(ros, "nobody publishes depth images or points on /dept"), 1);
    graph_end(ros);
}

static void a_frame_with_no_stamp_is_of_the_present(void **state)
{
    (void)state;
    graph *ros = start_rover(NULL);
    uint16_t depth[24][32] = {{1000}};
    drive(ros, FRONT | POSES, 0, 12);
    bag_image(&ros->bag, (bag_stamp){rover_front.topic, rover_front.frame}, "16UC1",
              &(vxr_pixels){depth, sizeof *depth, 32, 24, VXR_U16});
    assert_true(fabs(graph_counts(ros).time - (ROVER_EPOCH + 1.15)) < 1e-6);
    graph_end(ros);
}

static void a_named_topic_of_pictures_is_told(void **state)
{
    (void)state;
    graph *ros = start_rover(
        INPUT(.player =
                  PLAYER(.recording = RECORDING(.topics = &rover_left.topic, .topic_count = 1))));
    for (int step = 0; step < 15; step++) {
        rover_picture(&ros->bag, &rover_left, 0.1 * step);
        graph_wait(ros, 0.1);
    }
    assert_int_equal(graph_told(ros, "no topic is named as their right view"), 1);
    graph_end(ros);
}

/* A frame that the mapper has no memory for is only counted, so no status need show the failure. */
static void lack_of_memory_leaks_nothing(void **state)
{
    (void)state;
    const vxr_ros_input_options *options =
        INPUT(.player = PLAYER(.map = VXR_OPTIONS(vxr_map_options, .voxel = 1), .no_moving = true));
    bool has_failed = true;
    for (long successes = 0; has_failed; successes++) {
        const long before = vxr_live_host_allocations();
        vxr_device *device = NULL;
        vxr_ros_input *input = NULL;
        assert_ok(vxr_device_create(&device, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 1)));
        vxr_allocation_fail_after(successes);
        if (vxr_ros_input_create(&input, device, options) == VXR_OK) {
            bag_writer bag = bag_begin(NULL, (bag_style){BAG_LIVE});
            bag.take = take_anyhow;
            bag.data = input;
            rover_mount(&bag, "/tf_static", &rover_front, 0);
            rover_tf(&bag, 0);
            rover_depth(&bag, &rover_front, 0);
            vxr_ros_input_finish(input);
        }
        has_failed = !vxr_allocation_failure_pending();
        vxr_allocation_fail_after(-1);
        vxr_ros_input_stats stats = VXR_SIZED(vxr_ros_input_stats);
        assert_true(has_failed ||
                    (vxr_ros_input_measure(input, &stats) == VXR_OK && stats.integrated == 1));
        vxr_ros_input_destroy(&input);
        assert_ok(vxr_device_destroy(&device));
        assert_int_equal(vxr_live_host_allocations(), before);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_waits_only_for_its_pose),
        cmocka_unit_test(copies_and_maps_are_not_sensors),
        cmocka_unit_test(a_better_topic_replaces_a_cloud),
        cmocka_unit_test(a_lidar_is_mapped_beside_a_camera),
        cmocka_unit_test(a_simulated_livox_starts_at_zero_before_the_clock),
        cmocka_unit_test(a_first_frame_at_zero_is_no_second_clock),
        cmocka_unit_test(options_that_have_no_effect_are_told),
        cmocka_unit_test(two_lidars_share_a_topic),
        cmocka_unit_test(a_camera_stands_still_until_tf_moves_it),
        cmocka_unit_test(a_missing_link_is_named_and_may_come),
        cmocka_unit_test(tf_stops_and_comes_back),
        cmocka_unit_test(a_silent_camera_stops_nothing),
        cmocka_unit_test(a_paused_clock_is_no_silence),
        cmocka_unit_test(damaged_messages_are_counted),
        cmocka_unit_test(a_frame_with_too_long_a_name_is_damage),
        cmocka_unit_test(a_loop_takes_no_pose_from_the_time_before),
        cmocka_unit_test(lost_frames_are_counted_with_the_cure),
        cmocka_unit_test(a_camera_changes_its_size_and_gains_colour),
        cmocka_unit_test(waiting_takes_bounded_memory),
        cmocka_unit_test(a_slow_mapper_skips_frames_and_starves_no_sensor),
        cmocka_unit_test(frames_that_do_not_line_up_are_told),
        cmocka_unit_test(a_description_comes_on_a_topic),
        cmocka_unit_test(only_a_corrected_path_rebuilds),
        cmocka_unit_test(a_path_of_one_pose_is_checked_too),
        cmocka_unit_test(a_refused_map_leaves_the_key_frames),
        cmocka_unit_test(tracking_gives_the_transform_to_publish),
        cmocka_unit_test(the_map_is_loaded_and_saved_while_sensors_run),
        cmocka_unit_test(bad_options_are_refused_at_once),
        cmocka_unit_test(a_frame_with_no_stamp_is_of_the_present),
        cmocka_unit_test(a_named_topic_of_pictures_is_told),
        cmocka_unit_test(lack_of_memory_leaks_nothing),
    };
    return test_main(tests);
}
