/* Links and joints, against poses that are worked out by hand. */
#include <math.h>

#include <voxrig/sim_robot.h>

#include "support/test.h"

enum {
    LINKS = 7,
    HAND = 4,
    RIGHT_FINGER = 6
};

static void assert_at(const vxr_pose *pose, double x, double y, double z)
{
    assert_true(fabs(pose->matrix[0][3] - x) + fabs(pose->matrix[1][3] - y) +
                    fabs(pose->matrix[2][3] - z) <
                1e-9);
}

static void joints_move_links_and_mimics_follow(void **state)
{
    (void)state;
    vxr_robot *arm = NULL;
    assert_ok(vxr_sim_arm(&arm));
    assert_int_equal(vxr_robot_describe(arm)->joint_count, 5);
    vxr_pose links[LINKS];
    assert_ok(vxr_robot_pose_links(arm, (double[]){M_PI / 2, 0, M_PI / 2, 0, 0.03}, links));
    assert_at(&links[HAND], 0, 0.35, 0.6);
    assert_at(&links[RIGHT_FINGER], 0.04, 0.43, 0.6);
    assert_fails(vxr_robot_pose_links(arm, (double[]){0, NAN, 0, 0, 0}, links), VXR_ERROR_ARGUMENT,
                 "shoulder");
    vxr_robot_destroy(&arm);
}

static void a_log_interpolates_and_names_what_it_lacks(void **state)
{
    (void)state;
    vxr_robot *arm = NULL;
    vxr_joint_log *log = NULL;
    assert_ok(vxr_sim_arm(&arm));
    assert_ok(vxr_joint_log_create(&log, arm, VXR_OPTIONS(vxr_joint_log_options, .history = 5)));
    const char *names[] = {"waist", "shoulder", "elbow", "wrist"}, *lacking = NULL;
    assert_ok(vxr_joint_log_add(log, 10.2, names, (double[]){-3, 0, M_PI / 2, 0}, 4));
    assert_ok(vxr_joint_log_add(log, 10, names, (double[]){3, 0, M_PI / 2, 0}, 4));
    assert_ok(vxr_joint_log_add(log, 12, names, (double[]){0, 0, 0, 0}, 4));
    vxr_pose links[LINKS];
    assert_int_equal(vxr_joint_log_find(log, 10.1, links, &lacking), VXR_LOOKUP_NOT_YET);
    assert_string_equal(lacking, "grip");
    assert_string_equal(vxr_joint_log_lacking(log), "grip");
    assert_fails(vxr_joint_log_add(log, 10, (const char *[]){"grip", "knee"}, (double[]){0, 0}, 2),
                 VXR_ERROR_ARGUMENT, "\"knee\"", "waist, shoulder");
    assert_non_null(vxr_joint_log_lacking(log));

    assert_ok(vxr_joint_log_add(log, -INFINITY, (const char *[]){"grip", "other_grip"},
                                (double[]){0, 9}, 2));
    assert_int_equal(vxr_joint_log_find(log, 10.1, links, NULL), VXR_LOOKUP_FOUND);
    assert_at(&links[HAND], -0.35, 0, 0.6); /* the waist went the short way round */
    assert_int_equal(vxr_joint_log_find(log, 9, links, NULL), VXR_LOOKUP_BEFORE_FIRST);
    assert_int_equal(vxr_joint_log_find(log, 11, links, NULL), VXR_LOOKUP_IN_GAP);
    assert_int_equal(vxr_joint_log_find(log, 13, links, NULL), VXR_LOOKUP_NOT_YET);

    assert_ok(vxr_joint_log_add(log, 2, names, (double[]){0, 0, 0, 0}, 4));
    assert_int_equal(vxr_joint_log_find(log, 10.1, links, NULL), VXR_LOOKUP_NOT_YET);
    assert_int_equal(vxr_joint_log_find(log, 2, links, NULL), VXR_LOOKUP_FOUND);
    assert_at(&links[HAND], 0, 0, 0.95);
    vxr_joint_log_destroy(&log);
    vxr_robot_destroy(&arm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joints_move_links_and_mimics_follow),
        cmocka_unit_test(a_log_interpolates_and_names_what_it_lacks),
    };
    return test_main(tests);
}
