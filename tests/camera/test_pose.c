#include "lenses.h"

static vxr_pose random_pose(uint64_t *seed)
{
    double v[6];
    for (int i = 0; i < 6; i++)
        v[i] = 4 * test_random_unit(seed) - 2;
    return turned(v[0], v[1], v[2], v[3], v[4], v[5]);
}

static void a_quaternion_turns_the_right_way(void **state)
{
    (void)state;
    vxr_pose pose;
    assert_ok(
        vxr_pose_from_quaternion(&pose, (double[]){1, 2, 3}, (double[]){0, 0, 0.7071, 0.7071}));
    assert_poses_near(pose, (vxr_pose){{{0, -1, 0, 1}, {1, 0, 0, 2}, {0, 0, 1, 3}}}, 1e-15);
}

static void quaternions_round_trip_even_for_half_turns(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 1000; i++) {
        const vxr_pose pose =
            i < 3 ? turned(M_PI * (i == 0), M_PI * (i == 1), M_PI * (i == 2), 0, 0, 0)
                  : random_pose(&seed);
        double position[3], quaternion[4];
        vxr_pose_to_quaternion(&pose, position, quaternion);
        vxr_pose back;
        assert_ok(vxr_pose_from_quaternion(&back, position, quaternion));
        assert_poses_near(back, pose, 1e-14);
    }
}

static void a_nearly_orthonormal_matrix_is_kept_and_inverted_exactly(void **state)
{
    (void)state;
    const double matrix[16] = {0.9996, 0.0003, 0, 5e6, 0, 1.0004, 0, -4e6, 0, 0, 1, 7, 0, 0, 0, 1};
    vxr_pose pose;
    assert_ok(vxr_pose_from_matrix(&pose, matrix));
    assert_memory_equal(pose.matrix, matrix, sizeof pose.matrix);
    const vxr_pose inverse = vxr_pose_invert(&pose);
    assert_poses_near(vxr_pose_compose(&inverse, &pose), vxr_pose_identity(), 1e-8);
}

static void composing_applies_the_inner_pose_first(void **state)
{
    (void)state;
    const vxr_pose turn = turned(0, 0, M_PI_2, 0, 0, 0), step = turned(0, 0, 0, 1, 0, 0);
    assert_poses_near(vxr_pose_compose(&turn, &step), turned(0, 0, M_PI_2, 0, 1, 0), 1e-15);
}

static void interpolation_takes_the_shorter_arc_at_even_speed(void **state)
{
    (void)state;
    const vxr_pose from = turned(0, 3, 0, 0, 0, 0), to = turned(0, -2.5, 0, 4, 8, -4);
    const double arc = 2 * M_PI - 5.5;
    assert_poses_near(vxr_pose_interpolate(&from, &to, 0.25), turned(0, 3 + arc / 4, 0, 1, 2, -1),
                      1e-14);
    assert_poses_near(vxr_pose_interpolate(&from, &to, 0), from, 0);
    assert_poses_near(vxr_pose_interpolate(&from, &to, 1), to, 0);
    assert_poses_near(vxr_pose_interpolate(&to, &to, 0.3), to, 1e-14);
}

static void bad_poses_are_refused_by_name(void **state)
{
    (void)state;
    static const struct {
        double matrix[16];
        const char *word;
    } cases[] = {
        {{1, 0, 0, NAN, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}, "not finite"},
        {{1, 0, 0, 0, 0, -INFINITY, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}, "not finite"},
        {{0}, "singular"},
        {{2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1}, "scaled"},
        {{1e200, 0, 0, 0, 0, 1e200, 0, 0, 0, 0, 1e200, 0, 0, 0, 0, 1}, "scaled"},
        {{1, 0.6, 0, 0, 0, 0.8, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}, "sheared"},
        {{1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}, "mirrored"},
        {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 3, 4, 5, 1}, "column-major"},
        {{1, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, NAN}, "last row"},
    };
    vxr_pose pose = vxr_pose_identity();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(vxr_pose_from_matrix(&pose, cases[i].matrix), VXR_ERROR_ARGUMENT,
                     cases[i].word);
    assert_fails(vxr_pose_from_quaternion(&pose, (double[3]){0}, (double[4]){0}),
                 VXR_ERROR_ARGUMENT, "length 0");
    assert_fails(vxr_pose_from_quaternion(&pose, (double[3]){NAN}, (double[]){0, 0, 0, 1}),
                 VXR_ERROR_ARGUMENT, "not finite");
    assert_fails(vxr_pose_check(NULL), VXR_ERROR_ARGUMENT, "NULL");
    assert_poses_near(pose, turned(0, 0, 0, 0, 0, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quaternion_turns_the_right_way),
        cmocka_unit_test(quaternions_round_trip_even_for_half_turns),
        cmocka_unit_test(a_nearly_orthonormal_matrix_is_kept_and_inverted_exactly),
        cmocka_unit_test(composing_applies_the_inner_pose_first),
        cmocka_unit_test(interpolation_takes_the_shorter_arc_at_even_speed),
        cmocka_unit_test(bad_poses_are_refused_by_name),
    };
    return test_main(tests);
}
