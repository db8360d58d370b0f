/* Real files, against the counts and means that come with the data. */
#include <math.h>
#include <string.h>

#include <voxrig/io/cloud_file.h>

#include "base/common.h"
#include "support/test.h"

static void real_clouds_have_their_known_means(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        size_t count;
        double mean[3];
        bool coloured;
    } files[] = {
        {"lamppost.pcd", 1771, {-10.1042, 0.0740, -2.1447}},
        {"bun0.pcd", 397, {-0.0291, 0.1027, 0.0273}},
        {"colored_cloud.pcd", 1000, {-0.2185, -0.5138, 1.2101}, true},
        {"car6.pcd", 10031, {-37.3937, -64.5617, -6.2960}},
        {"milk_color.pcd", 13704, {-0.0562, -0.1368, 0.7742}, true},
        {"vlp16/1673400472138016708.pcd", 14831, {-1.0772, 0.3707, 0.3840}},
        {"bun_zipper_res4.ply", 453, {-0.0254, 0.0923, 0.0084}},
        {"color.ply", 3017, {0.3970, 0.3025, 0.4249}, true},
    };
    for (size_t i = 0; i < VXR_COUNT_OF(files); i++) {
        vxr_point_cloud *cloud = NULL;
        assert_ok(
            vxr_cloud_file_read(test_data_path(test_format("clouds/%s", files[i].path)), &cloud));
        assert_int_equal(cloud->count, files[i].count);
        assert_true(!cloud->times && !!cloud->colours == files[i].coloured);
        for (size_t axis = 0; axis < 3; axis++) {
            double sum = 0;
            for (size_t k = 0; k < cloud->count; k++)
                sum += cloud->points[3 * k + axis];
            assert_true(fabs(sum / (double)cloud->count - files[i].mean[axis]) < 1e-4);
        }
        vxr_point_cloud_destroy(&cloud);
    }
}

static void a_bin_of_three_floats_is_told_and_one_of_times_is_refused(void **state)
{
    (void)state;
    vxr_point_cloud *cloud = NULL;
    assert_fails(vxr_cloud_file_read(test_data_path("newer_college/times_01.bin"), &cloud),
                 VXR_ERROR_FORMAT, "not a scan");
    assert_ok(vxr_cloud_file_read(test_data_path("newer_college/raw_01.bin"), &cloud));
    assert_int_equal(cloud->count, 20061);
    vxr_point_cloud_destroy(&cloud);
}

static void real_drives_map_without_a_warning(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        const test_outcome outcome =
            test_shell("voxrig map \"$DATA/%s\" --voxel 0.5 --max-range 40 -o a.vxm --json",
                       i ? "oncoming_car" : "kitti_00");
        assert_int_equal(outcome.status, 0);
        assert_null(strstr(outcome.err, "warning"));
        assert_true(test_json_number(outcome.out, "frames") == (i ? 13 : 5));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_clouds_have_their_known_means),
        cmocka_unit_test(a_bin_of_three_floats_is_told_and_one_of_times_is_refused),
        cmocka_unit_test(real_drives_map_without_a_warning),
    };
    return test_has_data() ? test_main(tests) : TEST_SKIPPED;
}
