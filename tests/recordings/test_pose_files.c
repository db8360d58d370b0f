#include <math.h>

#include "io/formats/poses/poses.h"
#include "io/player/plan.h"
#include "playback.h"

static char warning[1000];

static void keep_warning(void *data, const char *text)
{
    snprintf(data, sizeof warning, "%s", text);
}

static vxr_status read_poses(const char *contents, vxr_trajectory **trajectory, bool *timed)
{
    const char *path = test_path("poses.txt");
    test_write_text(path, contents);
    *warning = 0;
    return vxr_pose_file_read(path, trajectory, timed,
                              OPTIONS(.listener = {keep_warning, warning}));
}

#define MATRIX_A "1 0 0 0\n0 1 0 0\n0 0 1 0\n"
#define MATRIX_B "0.28 -0.96 0 1.5\n0.96 0.28 0 2\n0 0 1 -3\n"
#define ROW_A "1 0 0 0 0 1 0 0 0 0 1 0"
#define ROW_B "0.28 -0.96 0 1.5 0.96 0.28 0 2 0 0 1 -3"
#define LAST_ROW "0 0 0 1\n"
#define W_LAST(first, second) first "0,0,0,0,0,0,1\n" second "1.5,2,-3,0,0,0.6,0.8\n"
#define W_FIRST "1,0,0,0,1,0,0,0\n2.5,1.5,2,-3,0.8,0,0,0.6\n"
#define ECHO(stamp, frame, x, y, z, qz, qw)                                                        \
    "header:\n  stamp:\n" stamp "  frame_id: " frame "\npose:\n  position:\n    x: " x             \
    "\n    y: " y "\n    z: " z "\n  orientation:\n    x: 0.0\n    y: 0.0\n    z: " qz             \
    "\n    w: " qw "\n---\n"
#define ECHO_A(stamp) ECHO(stamp, "map", "0", "0", "0", "0", "1")
#define ECHO_B(stamp, frame) ECHO(stamp, frame, "1.5", "2", "-3", "0.6", "0.8")
#define PATH_A                                                                                     \
    "- {header: {stamp: {sec: 1}}, pose: {position: [0, 0, 0], orientation: [0, 0, 0, 1]}}\n"
#define PATH_B                                                                                     \
    "- {header: {stamp: {sec: 3}}, pose: {position: [1.5, 2, -3], orientation: [0, 0, .6, .8]}}\n"

/* Each file holds the identity, and then the same pose at the given time, or with none. */
static void every_format_and_spelling_gives_the_same_pose(void **state)
{
    (void)state;
    static const struct {
        double time;
        const char *contents;
    } cases[] = {
        {2.5, "# timestamp tx ty tz qx qy qz qw\n1 0 0 0 0 0 0 1\n2.5 1.5 2 -3 0 0 0.6 0.8\n"},
        {2.5, "2.5 1.5 2 -3 0 0 -0.6 -0.8\n\n1 0 0 0 0 0 0 1"},
        {2.5,
         "\xEF\xBB\xBFRun 7\r\n\r\n1\t0\t0\t0\t0\t0\t0\t1\r\n2.5\t1.5\t2\t-3\t0\t0\t.6\t.8\r\n"},
        {2.5, "Time;X;Y;Z;QX;QY;QZ;QW\n1;0;0;0;0;0;0;1\n;;;;;;;\n2,5;1,5;2;-3;0;0;0,6;0,8\n"},
        {2.5, "1 0 0 0 0 0 0 1\n2,5 1,5 2 -3 0 0 0,6 0,8\n"},
        {2.5,
         "t,x,y,z,qw,qx,qy,qz\n1,0,0,0,1,0,0,0\nt,x,y,z,qw,qx,qy,qz\n2.5,1.5,2,-3,.8,0,0,.6\n"},
        {2.5, "# time stamp, x y z qw qx qy qz\n1 0 0 0 1 0 0 0\n2.5 1.5 2 -3 0.8 0 0 0.6\n"},
        {2.5, "qx,qy,qz,qw,note,time_ms,x (mm),y (mm),z (mm)\n0,0,0,1,a,1000,0,0,0\n"
              "0,0,0.6,0.8,\"b c\",2500,1500,2000,-3000\n"},
        {2.5, "#timestamp [ns], p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], "
              "q_RS_y [], q_RS_z [], v_RS_R_x [m s^-1]\n"
              "1000000000,0,0,0,1,0,0,0,9\n2500000000,1.5,2,-3,0.8,0,0,0.6,9\n"},
        {1403715273.25, "1403715272000000000,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0\n"
                        "1403715273250000000,1.5,2,-3,0.8,0,0,0.6,0,0,0,0,0,0,0,0,0\n"},
        {1403715273.25, "1403715272000000000.000000 0 0 0 0 0 0 1\n"
                        "1403715273250000000.000000 1.5 2 -3 0 0 0.6 0.8\n"},
        {2.5, "time,east,north,up,qw,qx,qy,qz\n" W_FIRST},
        {2.5, "time,north,east,down,qw,qx,qy,qz\n" W_FIRST},
        {2.5, "time,pos_x,pos_y,pos_z,ori_w,ori_x,ori_y,ori_z\n" W_FIRST},
        {2.5, "time,x,y,z,q0,q1,q2,q3\n" W_FIRST},
        {2.5, "Time (s),Pos X,Pos Y,Pos Z,Quat W,Quat X,Quat Y,Quat Z\n" W_FIRST},
        {2.5, "# time,x,y,z,qw,qx,qy,qz\n# ------\n" W_FIRST},
        {2.5, "time,x,y,z,qw,qx,qy,qz\nms,cm,cm,cm,-,-,-,-\n1000,0,0,0,1,0,0,0\n2500,150,200,-300,."
              "8,0,0,.6"},
        {2.5, "t [ms] x [cm] y [cm] z [cm] qw qx qy qz\n1000 0 0 0 1 0 0 0\n2500 150 200 -300 .8 0 "
              "0 .6"},
        {2.5, "time,frame,x,y,z,qx,qy,qz,qw\n" W_LAST("1,0,", "2.5,1,")},
        {2.5, ",time,x,y,z,qx,qy,qz,qw\n" W_LAST("0,1,", "1,2.5,")},
        {2.5, ",0,1,2,3,4,5,6,7\n" W_LAST("0,1,", "1,2.5,")},
        {2.5, "sec,nanosec,x,y,z,qx,qy,qz,qw\n" W_LAST("1,000000000,", "2,500000000,")},
        {2.5,
         "time,x,y,z,qx,qy,qz,qw,status\n1,0,0,0,0,0,0,1,\n2.5,1.5,2,-3,0,0,.6,.8,tracking ok\n"},
        {2.5,
         "t,x,y,z,roll_deg,pitch_deg,yaw_deg\n1,0,0,0,0,0,0\n2.5,1.5,2,-3,0,0,73.739795291688\n"},
        {1700000000.25, "time,x,y,z,qx,qy,qz,qw\n" W_LAST("2023-11-14 22:13:19,",
                                                          "2023-11-14T23:13:20.25+01:00,")},
        /* rostopic echo -p with a simulated clock, ros2 topic echo --csv, VINS and RTAB-Map. */
        {2.5,
         "%time,field.header.seq,field.header.stamp,field.header.frame_id,field.pose.position.x,"
         "field.pose.position.y,field.pose.position.z,field.pose.orientation.x,field.pose."
         "orientation.y,"
         "field.pose.orientation.z,field.pose.orientation.w\n" W_LAST("7,0,1000000000,,",
                                                                      "8,1,2500000000,,")},
        {2.5, "1;0;map;0;0;0;0;0;0;1\n2;500000000;map;1,5;2;-3;0;0;0,6;0,8\n"},
        {2.5, "time,sec,nanosec,x,y,z,qx,qy,qz,qw\n" W_LAST("7.1,1,0,", "8.6,2,500000000,")},
        {2.5, "time,x,y,z,qx,qy,qz,qw,\n1,0,0,0,0,0,0,1,0\n2.5,1.5,2,-3,0,0,.6,.8,1\n"},
        {2.5, W_LAST("1,0,map,", "2,500000000,map,")},
        {2.5, W_LAST("1,0,odom,base,", "2,500000000,odom,base,")},
        {1403715273.25, "1403715272000000000,0,0,0,1,0,0,0,0,0,0,\n1403715273250000000,1.5,2,-3,0."
                        "8,0,0,0.6,0,0,0,\n"},
        {2.5, "1.0 0 0 0 0 0 0 1 1\n2.5 1.5 2 -3 0 0 0.6 0.8 3\n"},
        {2.5, ECHO_A("    sec: 1\n    nanosec: 0\n")
                  ECHO_B("    sec: 2\n    nanosec: 500000000\n", "map")},
        {2.5, ECHO_A("    secs: 1\n    nsecs:    0\n")
                  ECHO_B("    secs: 2\n    nsecs: 500000000\n", "\"map\"")},
        {3, "header: {}\nposes:\n" PATH_A "---\nheader: {}\nposes:\n" PATH_A PATH_B},
        /* Open3D: world to camera, by columns. */
        {0, "{\"parameters\": [{\"extrinsic\": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]},\n"
            "{\"extrinsic\": [0.28,-0.96,0,0, 0.96,0.28,0,0, 0,0,1,0, -2.34,0.88,3,1]}]}"},
        {2.5, "1 " ROW_A "\n2.5 " ROW_B},
        {2.5, "1 " ROW_A " " LAST_ROW "2.5 " ROW_B " " LAST_ROW},
        {0, "0 0 0 0 0 0 1\n1.5 2 -3 0 0 0.6 0.8\n"},
        {0, ROW_A "\n" ROW_B "\n"},
        {0, ROW_A " " LAST_ROW ROW_B " " LAST_ROW},
        {0, MATRIX_A LAST_ROW "\n" MATRIX_B LAST_ROW},
        {0, MATRIX_A MATRIX_B},
        {0, "0 0 1\n" MATRIX_A LAST_ROW "1 1 2\n" MATRIX_B LAST_ROW},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++) {
        vxr_trajectory *trajectory = NULL;
        bool timed = false;
        double last = 0;
        vxr_pose pose;
        assert_ok(read_poses(cases[i].contents, &trajectory, &timed));
        assert_string_equal(warning, "");
        assert_int_equal(timed, cases[i].time != 0);
        assert_int_equal(vxr_trajectory_span(trajectory, NULL, &last), 2);
        assert_near(last, timed ? cases[i].time : 1);
        assert_int_equal(vxr_trajectory_find(trajectory, last, &pose), VXR_LOOKUP_FOUND);
        assert_pose(&pose, 1.5, 2, -3, atan2(0.96, 0.28));
        vxr_trajectory_destroy(&trajectory);
    }
}

static void a_bad_pose_is_named_by_file_line_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"# nothing\n", "poses.txt", "no poses"},
        {"1 0 0 0 0 0 0 1\n2 0 0 0 0 0 1\n", "poses.txt, line 2", "7 values"},
        {"1 0 0 0 0 0 0 1\n2 0 nan 0 0 0 0 1\n", "line 2", "not finite"},
        {"1 0 0 0 0 0 0 1\n2 0 x 0 0 0 0 1\n", "line 2", "\"x\""},
        {"l 0 0 0 0 0 0 1\n2 0 0 0 0 0 0 1\n", "line 1", "\"l\""},
        {"1,0,(0.5),0,0,0,0,1\n", "line 1", "\"(0.5)\""},
        {"#N/A,0,0,0,0,0,0,1\n2,0,0,0,0,0,0,1\n", "line 1", "#N/A"},
        {"t,x,y,z,qx,qy,qz,qw\n1,,0,0,0,0,0,1\n", "line 2", "value 2, \"\""},
        {"t x y z qx qy qz qw\n1 0 0 0 0 0 1\n", "line 2", "7 values, and should have 8"},
        {"a,b,c,d,x,y,z,time\n1,0,0,0,0,0,0,1\n", "\"a,b,c,d,x,y,z,time\"", "not understood"},
        {"t,x,y,z,roll,pitch,yaw\n1,0,0,0,0,0,90\n", "line 2", "roll_deg"},
        {W_LAST("1,0,odom,base,", "2,0,odom,wheel,"), "line 2", "\"wheel\""},
        {ECHO_A("    sec: 1\n") ECHO_B("    sec: 2\n", "odom"), "line 19", "\"odom\""},
        {"{\"frames\": []}", "poses.txt", "no poses"},
        {"inf 0 0 0 0 0 0 1\n", "line 1", "time"},
        {"1 0 0 0 0 0 0 0\n", "line 1", "length 0"},
        {"1 2 3 4 5 6\n", "6 values", "tx ty tz"},
        {"0.5 2 3\n", "line 1", "rotation"},
        {"1 0 0 0\n0 1 0 0\n", "line 2", "middle of a 4x4"},
        {"1 0 0 0\n0 1 0 0\n0 0 0 0\n" LAST_ROW, "line 4", "singular"},
        {MATRIX_A "5 6 7 1\n", "line 4", "transpose"},
        {"1.3E+09 0 0 0 0 0 0 1\n1.3E+09 1 0 0 0 0 0 1\n1.3E+09 2 0 0 0 0 0 1\n"
         "1.3E+09 3 0 0 0 0 0 1\n",
         "poses.txt", "lost digits"},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++) {
        vxr_trajectory *trajectory = NULL;
        assert_fails(read_poses(cases[i][0], &trajectory, NULL), VXR_ERROR_FORMAT, cases[i][1],
                     cases[i][2]);
        assert_null(trajectory);
    }
}

static void assert_warns(const char *contents, const char *expected)
{
    vxr_trajectory *trajectory = NULL;
    assert_ok(read_poses(contents, &trajectory, NULL));
    vxr_trajectory_destroy(&trajectory);
    if (*expected)
        assert_contains(warning, expected);
    else
        assert_string_equal(warning, "");
}

static void a_guess_about_the_columns_is_said(void **state)
{
    (void)state;
    assert_warns("zeit,a,b,c,d,e,f,g\n" W_FIRST, "\"zeit,a,b,c,d,e,f,g\" is not understood");
    assert_warns("time x y z q1 q2 q3 q4\n1 0 0 0 0 0 0 1\n", "taken for time x y z qx qy qz qw");
    assert_warns("t,x,y,z,roll,pitch,yaw\n1,0,0,0,0,0,1\n", "radians");
    assert_warns("# the walk round our lab on Monday morning\n1 0 0 0 0 0 0 1\n", "");
}

/* A walk of 40 steps along x, each a twentieth of a second. */
static const char *walk(int (*step_of_row)(int row), int (*tick_of_step)(int step))
{
    const char *rows = "";
    for (int row = 0; row < 40; row++) {
        const int step = step_of_row(row);
        rows = test_format("%s%g %g 0 0 0 0 0 1\n", rows, 100 + tick_of_step(step) / 20.0,
                           step / 40.0);
    }
    return rows;
}

static int in_order(int i)
{
    return i;
}

static int shuffled(int i)
{
    return i * 17 % 40;
}

static int halves_swapped(int i)
{
    return (i + 20) % 40;
}

static int stepping_back(int i)
{
    return i < 25 ? i : i - 10;
}

static int stalling(int i)
{
    return i == 7 ? 6 : i;
}

static void a_clock_that_steps_back_is_told_from_rows_out_of_order(void **state)
{
    (void)state;
    assert_warns(walk(shuffled, in_order), "");
    assert_warns(walk(halves_swapped, in_order), "");
    assert_warns(walk(stepping_back, in_order), ""); /* rows that were written twice */
    assert_warns(walk(in_order, stalling), "time repeats");
    vxr_trajectory *trajectory = NULL;
    assert_fails(read_poses(walk(in_order, stepping_back), &trajectory, NULL), VXR_ERROR_FORMAT,
                 "line 26", "time went back");
}

static void a_column_of_ids_is_kept(void **state)
{
    (void)state;
    const char *path = test_path("ids.txt");
    test_write_text(path,
                    "#timestamp x y z qx qy qz qw id\n1.5 0 0 0 0 0 0 1 4\n2.5 0 0 0 0 0 0 1 6\n");
    vxr_poses poses = {0};
    assert_ok(vxr_poses_read(&poses, path, OPTIONS(.max_gap = 1)));
    assert_true(poses.count == 2 && poses.ids[1] == 6 && poses.items[1].time == 2.5);
    vxr_poses_destroy(&poses);
}

static void a_mounting_is_read_from_what_calibration_tools_write(void **state)
{
    (void)state;
#define LIST_B "[0.28, -0.96, 0, 1.5, 0.96, 0.28, 0, 2, 0, 0, 1, -3"
    static const char *const files[] = {
        MATRIX_B LAST_ROW,
        "x y z qw qx qy qz\n1.5 2 -3 0.8 0 0 0.6\n",
        "translation: {x: 1.5, y: 2, z: -3}\nrotation: {w: 0.8, x: 0, y: 0, z: 0.6}\n",
        "sensor_type: camera\nT_BS:\n  rows: 4\n  data: " LIST_B ", 0, 0, 0, 1]\n",
        "%YAML:1.0\n---\nlocal_transform:\n  data:" LIST_B "]\n",
        "cam0:\n  T_cam_imu:\n  - [0.28, 0.96, 0, -2.34]\n  - [-0.96, 0.28, 0, 0.88]\n  - [0, 0, "
        "1, 3]\n"
        "  - [0, 0, 0, 1]\ncam1:\n  T_cam_imu: " LIST_B "]\n",
    };
    for (size_t i = 0; i < VXR_COUNT_OF(files); i++) {
        const char *path = test_path(i < 2 ? "mounting.txt" : "mounting.yaml");
        test_write_text(path, files[i]);
        vxr_pose pose;
        assert_ok(vxr_mounting_read(path, &pose, OPTIONS(.mounting = path)));
        assert_pose(&pose, 1.5, 2, -3, atan2(0.96, 0.28));
    }
}

static vxr_pose first_pose(const char *contents, const vxr_recording_options *options)
{
    const char *path = test_path("one.txt");
    test_write_text(path, contents);
    vxr_trajectory *trajectory = NULL;
    vxr_pose pose;
    assert_ok(vxr_pose_file_read(path, &trajectory, NULL, options));
    assert_int_equal(vxr_trajectory_find(trajectory, 0, &pose), VXR_LOOKUP_FOUND);
    vxr_trajectory_destroy(&trajectory);
    return pose;
}

static void other_conventions_are_converted(void **state)
{
    (void)state;
    vxr_pose pose = first_pose("0 -1 0 1 1 0 0 2 0 0 1 3", OPTIONS(.invert_poses = true));
    assert_pose(&pose, -2, 1, -3, -M_PI / 2);

    /* Columns are the camera's right, down and forward. */
    pose = first_pose(ROW_A, OPTIONS(.axes = VXR_AXES_ROS));
    assert_true(pose.matrix[1][0] == -1 && pose.matrix[2][1] == -1 && pose.matrix[0][2] == 1);
    pose = first_pose(ROW_A, OPTIONS(.axes = VXR_AXES_OPENGL));
    assert_true(pose.matrix[0][0] == 1 && pose.matrix[1][1] == -1 && pose.matrix[2][2] == -1);
}

static vxr_status read_and_drop(vxr_device *device, void *contents)
{
    (void)device;
    vxr_trajectory *trajectory = NULL;
    const vxr_status status = read_poses(contents, &trajectory, NULL);
    vxr_trajectory_destroy(&trajectory);
    return status;
}

static void lack_of_memory_is_survived(void **state)
{
    (void)state;
    test_each_allocation_failing(read_and_drop, ROW_A "\n" ROW_B);
    test_each_allocation_failing(read_and_drop, ECHO_A("    sec: 2\n") ECHO_A("    sec: 1\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_and_spelling_gives_the_same_pose),
        cmocka_unit_test(a_bad_pose_is_named_by_file_line_and_cause),
        cmocka_unit_test(a_guess_about_the_columns_is_said),
        cmocka_unit_test(a_clock_that_steps_back_is_told_from_rows_out_of_order),
        cmocka_unit_test(a_column_of_ids_is_kept),
        cmocka_unit_test(a_mounting_is_read_from_what_calibration_tools_write),
        cmocka_unit_test(other_conventions_are_converted),
        cmocka_unit_test(lack_of_memory_is_survived),
    };
    return test_main(tests);
}
