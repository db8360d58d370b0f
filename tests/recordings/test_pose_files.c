#include <math.h>

#include "base/common.h"
#include "playback.h"

static vxr_status read_poses(const char *contents, vxr_trajectory **trajectory, bool *timed)
{
    const char *path = test_path("poses.txt");
    test_write_text(path, contents);
    return vxr_pose_file_read(path, trajectory, timed, NULL);
}

#define MATRIX_A "1 0 0 0\n0 1 0 0\n0 0 1 0\n"
#define MATRIX_B "0.28 -0.96 0 1.5\n0.96 0.28 0 2\n0 0 1 -3\n"
#define ROW_A "1 0 0 0 0 1 0 0 0 0 1 0"
#define ROW_B "0.28 -0.96 0 1.5 0.96 0.28 0 2 0 0 1 -3"
#define LAST_ROW "0 0 0 1\n"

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
        {"t,x,y,z,qx,qy,qz,qw\n1,,0,0,0,0,0,1\n", "line 2", "7 values, and should have 8"},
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
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_and_spelling_gives_the_same_pose),
        cmocka_unit_test(a_bad_pose_is_named_by_file_line_and_cause),
        cmocka_unit_test(other_conventions_are_converted),
        cmocka_unit_test(lack_of_memory_is_survived),
    };
    return test_main(tests);
}
