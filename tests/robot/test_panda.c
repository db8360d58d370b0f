/* Franka's Panda, from its real URDF and meshes. */
#include <math.h>

#include <voxrig/io/urdf.h>

#include "support/test.h"
#include "workplace.h"

static vxr_robot *panda;

static void its_flange_is_right_in_the_ready_pose(void **state)
{
    (void)state;
    vxr_pose links[16];
    int flange;
    assert_int_equal(vxr_robot_describe(panda)->joint_count, 8);
    assert_ok(vxr_robot_find_link(panda, "panda_link8", &flange));
    const double ready[8] = {0, -M_PI / 4, 0, -3 * M_PI / 4, 0, M_PI / 2, M_PI / 4};
    assert_ok(vxr_robot_pose_links(panda, ready, links));
    assert_true(fabs(links[flange].matrix[0][3] - 0.307) < 1e-3);
    assert_true(fabs(links[flange].matrix[2][3] - 0.590) < 1e-3);
}

static void it_leaves_no_voxel(void **state)
{
    (void)state;
    assert_leaves_no_voxel(panda, "panda_hand", 0.1122); /* to its fingertips */
}

int main(void)
{
    if (!test_has_data())
        return TEST_SKIPPED;
    if (vxr_urdf_read(test_data_path("urdf/panda_description/urdf/panda.urdf"), &panda, NULL)) {
        print_error("%s\n", vxr_message());
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_flange_is_right_in_the_ready_pose),
        cmocka_unit_test(it_leaves_no_voxel),
    };
    const int status = test_main(tests);
    vxr_robot_destroy(&panda);
    return status;
}
