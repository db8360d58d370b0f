/* The simulator's own arm. */
#include <math.h>

#include <voxrig/self_filter.h>
#include <voxrig/sim_robot.h>

#include "support/test.h"
#include "workplace.h"

static void a_moving_arm_leaves_no_voxel(void **state)
{
    (void)state;
    vxr_robot *arm = NULL;
    assert_ok(vxr_sim_arm(&arm));
    assert_leaves_no_voxel(arm, "hand", 0.11);
    vxr_robot_destroy(&arm);
}

static void a_lidar_loses_just_the_points_on_the_arm(void **state)
{
    (void)state;
    enum {
        POINTS = 16 * 256
    };
    static float scans[3][POINTS][3]; /* of the room, with the arm, and filtered */
    vxr_stream *stream = test_stream();
    vxr_robot *arm = NULL;
    vxr_sim *sim = NULL;
    vxr_self_filter *filter = NULL;
    vxr_buffer points = {0};
    vxr_pose links[7], pose;
    const vxr_sim_scan_options *exact =
        VXR_OPTIONS(vxr_sim_scan_options, .duration = VXR_SIM_NONE, .exact = true);
    assert_ok(vxr_sim_arm(&arm));
    assert_ok(vxr_robot_pose_links(arm, (double[]){0, 0.3, 0.3, 0, 0}, links));
    for (int i = 0; i < 7; i++)
        links[i].matrix[2][3] += 0.7;
    assert_ok(vxr_sim_create(&sim, test_device(),
                             VXR_OPTIONS(vxr_sim_options, .beams = 16, .columns = 256)));
    assert_ok(vxr_self_filter_create(&filter, test_device(), arm));
    assert_ok(vxr_buffer_create(&points, test_device(), float[3], POINTS, NULL));
    assert_ok(vxr_sim_lidar_pose(sim, 1, &pose));
    assert_ok(vxr_sim_scan(stream, sim, 1, points, (vxr_buffer){0}, exact));
    assert_ok(vxr_buffer_download(stream, points, scans[0], sizeof scans[0]));
    assert_ok(vxr_sim_add_robot_scan(stream, sim, arm, links, 1, points, exact));
    assert_ok(vxr_buffer_download(stream, points, scans[1], sizeof scans[1]));
    assert_ok(vxr_self_filter_points(stream, filter, links, points, &pose));
    assert_ok(vxr_buffer_download(stream, points, scans[2], sizeof scans[2]));
    int on_arm = 0;
    for (int i = 0; i < POINTS; i++) {
        on_arm += scans[1][i][0] != scans[0][i][0];
        assert_int_equal(!!isnan(scans[2][i][0]), scans[1][i][0] != scans[0][i][0]);
    }
    assert_in_range(on_arm, 10, POINTS / 10);
    assert_ok(vxr_buffer_release(&points));
    vxr_self_filter_destroy(&filter);
    vxr_sim_destroy(&sim);
    vxr_robot_destroy(&arm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_moving_arm_leaves_no_voxel),
        cmocka_unit_test(a_lidar_loses_just_the_points_on_the_arm),
    };
    return test_main(tests);
}
