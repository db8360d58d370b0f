/* A plate slides across a camera's view of a wall. However the rig learns of it, only the wall is
 * mapped. */
#include <math.h>
#include <string.h>

#include <voxrig/io.h>
#include <voxrig/map_moving.h>
#include <voxrig/voxrig.h>

#include "io/ros/joint_message.h"
#include "recordings/bag_writer.h"
#include "support/test.h"

enum {
    SIDE = 32,
    FRAMES = 6
};

static const vxr_intrinsics lens = {SIDE, SIDE, 32, 32, 15.5, 15.5};

/* The camera is 1 m along the base's z, and the plate 1 m further. */
static const char urdf[] =
    "<robot><link name='base'/><link name='eye'/><link name='plate'><collision><geometry>"
    "<box size='0.2 0.4 0.1'/></geometry></collision></link>"
    "<joint name='slide' type='prismatic'><parent link='base'/><child link='plate'/>"
    "<origin xyz='0 0 2.05'/></joint><joint name='mount' type='fixed'><parent link='base'/>"
    "<child link='eye'/><origin xyz='0 0 1'/></joint></robot>";

static double slide_at(double time)
{
    return time - 10.3;
}

static vxr_pixels depth_at(double time)
{
    static uint16_t depth[SIDE][SIDE];
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            depth[y][x] =
                fabs((x - 15.5) / 32 - slide_at(time)) < 0.1 && fabs(y - 15.5) < 6 ? 1000 : 2020;
    return (vxr_pixels){depth, SIDE * sizeof **depth, SIDE, SIDE, VXR_U16};
}

/* The camera is at z = 1 in the world. */
static int count_plate(vxr_snapshot **map)
{
    vxr_voxels *occupied = NULL;
    assert_ok(vxr_snapshot_occupied(*map, &occupied));
    assert_true(occupied->count > 500);
    int count = 0;
    for (size_t i = 0; i < occupied->count; i++)
        count += occupied->voxels[i].z < 50;
    if (!count) /* within the plate's last place */
        assert_int_equal(vxr_snapshot_voxel(*map, (vxr_voxel){4, 0, 40}), (*map)->rule.lowest);
    vxr_voxels_destroy(&occupied);
    vxr_snapshot_destroy(map);
    return count;
}

static void a_live_rig_waits_for_the_joints(void **state)
{
    (void)state;
    const vxr_pose eye = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 1}}};
    vxr_robot *robot = NULL;
    assert_ok(vxr_urdf_decode("r.urdf", urdf, sizeof urdf - 1, &robot, NULL));
    for (int rides = 0; rides < 2; rides++) {
        vxr_map *map = NULL;
        vxr_rig *rig = NULL;
        vxr_rig_camera *camera = NULL;
        assert_ok(vxr_map_create(&map, test_device(), NULL));
        assert_ok(vxr_rig_create(&rig, test_device(), map,
                                 VXR_OPTIONS(vxr_rig_options, .robot = robot, .pose_wait = 60,
                                             .robot_link = rides ? "eye" : NULL)));
        assert_ok(
            vxr_rig_join(&camera, rig, VXR_OPTIONS(vxr_rig_camera_options, .intrinsics = &lens)));
        for (int i = 0; i <= FRAMES; i++) {
            const double time = 10 + 0.1 * i, value = slide_at(time - 0.05);
            const vxr_pixels depth = depth_at(time);
            assert_ok(vxr_rig_add_joints(rig, time - 0.05, NULL, &value, 1));
            if (i < FRAMES)
                assert_ok(vxr_rig_push(camera, &depth, time, &eye));
        }
        assert_ok(vxr_rig_flush(rig));
        vxr_snapshot *snapshot = NULL;
        assert_ok(vxr_map_snapshot(test_stream(), map, &snapshot));
        assert_int_equal(snapshot->frames, FRAMES);
        assert_int_equal(count_plate(&snapshot), 0);
        vxr_rig_destroy(&rig);

        vxr_joint_log *log = NULL;
        assert_ok(vxr_joint_log_create(&log, robot, NULL));
        assert_fails(vxr_rig_create(&rig, test_device(), map,
                                    VXR_OPTIONS(vxr_rig_options, .robot = robot,
                                                .robot_link = "eye", .joints = log)),
                     VXR_ERROR_ARGUMENT, "another robot or link");
        vxr_joint_log_destroy(&log);
        vxr_map_destroy(&map);
    }
    vxr_robot_destroy(&robot);
}

static size_t count_between(vxr_map *map, bool in_mesh)
{
    size_t count = 0;
    vxr_mesh *mesh = NULL;
    vxr_voxels *moving = NULL;
    assert_ok(vxr_map_mesh(test_stream(), map, &mesh, NULL));
    assert_ok(vxr_map_moving_voxels(test_stream(), map, &moving));
    for (size_t i = 0; in_mesh && i < mesh->vertex_count; i++)
        count += mesh->positions[i][2] < 1.5;
    count += in_mesh ? 0 : moving->count;
    vxr_mesh_destroy(&mesh);
    vxr_voxels_destroy(&moving);
    return count;
}

/* The plate is mapped unfiltered: as a surface in new space, or as a moving thing in free space. */
static void clearing_empties_the_surface_and_the_moving_layer(void **state)
{
    (void)state;
    const vxr_robot_shape box = {"a", VXR_ROBOT_BOX, .size = {1, 1, 0.6}};
    const vxr_pose origin = vxr_pose_identity(),
                   place = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 1}}};
    vxr_robot *robot = NULL;
    vxr_self_filter *filter = NULL;
    vxr_camera *camera = NULL;
    assert_ok(
        vxr_robot_create(&robot, VXR_OPTIONS(vxr_robot_options, .links = &(vxr_robot_link){"a"},
                                             .link_count = 1, .shapes = &box, .shape_count = 1)));
    assert_ok(vxr_self_filter_create(&filter, test_device(), robot));
    assert_ok(vxr_camera_create(&camera, test_device(), &lens, NULL));
    for (int in_mesh = 0; in_mesh < 2; in_mesh++) {
        vxr_map *map = NULL;
        assert_ok(vxr_map_create(&map, test_device(),
                                 VXR_OPTIONS(vxr_map_options, .surface = true, .moving = true)));
        for (int i = 0; i < 10; i++) {
            const vxr_pixels pixels = depth_at(in_mesh || i == 9 ? 10.3 : 0);
            vxr_image depth = test_upload(test_stream(), &pixels);
            assert_ok(vxr_map_add_depth(test_stream(), map, camera, depth, &origin, NULL));
            assert_ok(vxr_image_release(&depth));
        }
        assert_true(count_between(map, in_mesh) > 10);
        assert_ok(vxr_self_filter_clear(test_stream(), filter, &place, map));
        assert_int_equal(count_between(map, in_mesh), 0);
        vxr_map_destroy(&map);
    }
    vxr_camera_destroy(&camera);
    vxr_self_filter_destroy(&filter);
    vxr_robot_destroy(&robot);
}

static void add_joint_state(bag_writer *bag, double time)
{
    const double values[] = {7, slide_at(time)};
    bag_bytes message = {0};
    bag_put_number(&message, 0, 4);
    bag_put_number(&message, (uint64_t)time, 4);
    bag_put_number(&message, (uint64_t)llround(fmod(time, 1) * 1e9), 4);
    static const char names[] = "\0\0\0\0\2\0\0\0\5\0\0\0other\5\0\0\0slide\2\0\0\0";
    bag_put(&message, names, sizeof names - 1);
    bag_put(&message, values, sizeof values);
    bag_put_number(&message, 0, 8);
    bag_add(bag, "/joint_states", "sensor_msgs/JointState", time, &message);
}

static void a_joint_state_of_ros_2_is_read(void **state)
{
    (void)state;
    /* As the rosbags package writes it: at 10 s, "other" is 7 and "slide" 0.25. */
    static const uint8_t bytes[] = {
        0, 1,  0,   0,   10,  0,   0,   0, 0, 0,   0,   0,   1,   0,   0, 0, 0, 0, 0,
        0, 2,  0,   0,   0,   6,   0,   0, 0, 111, 116, 104, 101, 114, 0, 0, 0, 6, 0,
        0, 0,  115, 108, 105, 100, 101, 0, 0, 0,   2,   0,   0,   0,   0, 0, 0, 0, 0,
        0, 28, 64,  0,   0,   0,   0,   0, 0, 208, 63,  0,   0,   0,   0, 0, 0, 0, 0};
    vxr_ros_message message = {.encoding = VXR_ENCODING_CDR,
                               .data = {(const char *)bytes, sizeof bytes}};
    vxr_robot *robot = NULL;
    vxr_joint_log *log = NULL;
    vxr_pose links[3];
    assert_ok(vxr_urdf_decode("r.urdf", urdf, sizeof urdf - 1, &robot, NULL));
    assert_ok(vxr_joint_log_create(&log, robot, NULL));
    assert_ok(vxr_message_joints(&message, robot, 1, log));
    assert_int_equal(vxr_joint_log_find(log, 11, links, NULL), VXR_LOOKUP_FOUND);
    assert_true(links[2].matrix[0][3] == 0.25);
    message.data.length -= 12;
    assert_fails(vxr_message_joints(&message, robot, 0, log), VXR_ERROR_FORMAT, "damaged");
    vxr_joint_log_destroy(&log);
    vxr_robot_destroy(&robot);
}

static void write_bag(const char *name, bool has_tf, bool has_joints)
{
    bag_writer bag = bag_begin(test_path("%s", name), (bag_style){BAG_ROS1});
    for (int i = 0; i < FRAMES; i++) {
        const double time = 10 + 0.1 * i;
        const vxr_pixels depth = depth_at(time);
        bag_tf(&bag, (bag_stamp){"/tf", "odom", time}, "base", (bag_pose){0});
        bag_tf(&bag, (bag_stamp){"/tf", "base", time}, "eye_optical_frame", (bag_pose){.z = 1});
        if (has_tf)
            bag_tf(&bag, (bag_stamp){"/tf", "base", time}, "plate",
                   (bag_pose){slide_at(time), 0, 2.05});
        if (has_joints)
            add_joint_state(&bag, time);
        bag_image(&bag, (bag_stamp){"/depth", "eye_optical_frame", time}, "16UC1", &depth);
    }
    bag_end(&bag);
}

#define MAP "voxrig map -o m.vxm --intrinsics 32,32,15.5,15.5 "

static int plate_after(const char *line)
{
    const test_outcome outcome = test_shell("%s", line);
    if (outcome.status)
        fail_msg("%s: %s", line, outcome.err);
    vxr_snapshot *map = NULL;
    assert_ok(vxr_map_file_read(test_path("m.vxm"), &map, NULL));
    return count_plate(&map);
}

static void the_command_poses_it_by_tf_by_joint_states_or_by_a_file(void **state)
{
    (void)state;
    test_write_text(test_path("r.urdf"), urdf);
    test_write_text(test_path("j.csv"), "slide;Time\n-0,3;10\n-0,05;10,25\n0,2;10,5\n");
    test_write_text(test_path("k.csv"), "time,slider\n10,0\n");
    test_write_text(test_path("rig.yaml"),
                    "robot: r.urdf\njoints: j.csv\npadding: 0.03\ncameras:\n"
                    "- recording: bare.bag\n  intrinsics: [32, 32, 15.5, 15.5]\n");
    write_bag("tf.bag", true, false);
    write_bag("joints.bag", false, true);
    write_bag("bare.bag", false, false);
    assert_true(plate_after(MAP "tf.bag") > 10);
    assert_int_equal(plate_after(MAP "tf.bag --robot r.urdf"), 0);
    assert_int_equal(plate_after(MAP "joints.bag --robot r.urdf"), 0);
    assert_int_equal(plate_after(MAP "bare.bag --robot r.urdf --joints j.csv"), 0);
    assert_int_equal(plate_after("voxrig rig rig.yaml -o m.vxm"), 0);
    assert_contains(test_shell(MAP "bare.bag --robot r.urdf").err, "joint slide");
    assert_contains(test_shell(MAP "bare.bag --robot r.urdf --joints k.csv").err, "\"slider\"");
    assert_contains(test_shell(MAP "bare.bag --joints j.csv").err, "--robot");
}

/* The joints come after the frames, from a writer that goes and comes again. */
static void a_live_rig_takes_joints_from_a_pipe(void **state)
{
    (void)state;
    static uint16_t frames[FRAMES][SIDE * SIDE];
    for (int i = 0; i < FRAMES; i++)
        memcpy(frames[i], depth_at(10 + 0.1 * i).data, sizeof frames[i]);
    test_write_file(test_path("frames.raw"), frames, sizeof frames);
    test_write_text(test_path("r.urdf"), urdf);
    test_write_text(test_path("live.yaml"),
                    "robot: r.urdf\npose_wait: 60\nmap: {moving: false}\ncameras:\n"
                    "- {frames: '-', size: 32x32, rate: 10, intrinsics: [32, 32, 15.5, 15.5], "
                    "queue: 8, when_full: block, static: true, mounting: {position: [0, 0, 1]}}\n");
    assert_int_equal(
        plate_after("mkfifo joints.fifo; "
                    "{ printf 'time slide\\n0 -0.3\\nlost\\n0.25 -0.05\\n' >joints.fifo; "
                    "printf 'slide,t\\n0.3,0.6' >joints.fifo; } & "
                    "cat frames.raw | voxrig rig live.yaml --joints joints.fifo -o m.vxm 2>log"),
        0);
    assert_contains((const char *)test_read_file(test_path("log"), NULL), "joints.fifo, line 3");
    assert_contains(test_shell("cat frames.raw | voxrig rig live.yaml --joints - -o m.vxm").err,
                    "standard input");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_live_rig_waits_for_the_joints),
        cmocka_unit_test(clearing_empties_the_surface_and_the_moving_layer),
        cmocka_unit_test(a_joint_state_of_ros_2_is_read),
        cmocka_unit_test(the_command_poses_it_by_tf_by_joint_states_or_by_a_file),
        cmocka_unit_test(a_live_rig_takes_joints_from_a_pipe),
    };
    return test_main(tests);
}
