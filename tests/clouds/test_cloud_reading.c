#include <math.h>
#include <string.h>
#include <unistd.h>

#include <voxrig/io/cloud_file.h>

#include "base/common.h"
#include "samples.h"
#include "support/test.h"

static void every_format_gives_the_same_cloud(void **state)
{
    (void)state;
    for (int kind = 0; kind < SAMPLE_KINDS; kind++) {
        const sample_file file = sample_file_of(kind);
        vxr_point_cloud *cloud = NULL;
        assert_ok(vxr_cloud_file_decode(file.name, file.bytes, file.size, &cloud));
        assert_string_equal(cloud->format, file.format);
        assert_int_equal(cloud->count, SAMPLE_POINTS);
        for (int i = 0; i < SAMPLE_POINTS; i++) {
            const sample_point expected = sample_point_at(i);
            assert_memory_equal(cloud->points + 3 * i, expected.position, sizeof expected.position);
            if (kind == SAMPLE_KINDS - 1)
                continue;
            assert_memory_equal(cloud->colours + 3 * i, expected.colour, 3);
            assert_true(cloud->times[i] == expected.time);
        }
        vxr_point_cloud_destroy(&cloud);
    }
}

/* Only the last number of a text can lose digits unnoticed, and only a .bin whole points. */
static void a_file_that_is_cut_anywhere_is_refused(void **state)
{
    (void)state;
    for (int kind = 0; kind < SAMPLE_KINDS; kind++) {
        const sample_file file = sample_file_of(kind);
        const size_t spare = strstr(file.format, "ascii") ? 12 : 0;
        for (size_t size = 1; size < file.size - spare; size += size < 300 ? 1 : 7) {
            vxr_point_cloud *cloud = NULL;
            if (kind < SAMPLE_KINDS - 1 || size % 16)
                assert_fails(vxr_cloud_file_decode(file.name, file.bytes, size, &cloud),
                             VXR_ERROR_FORMAT, file.name);
        }
    }
}

#define XYZ "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\n"
#define PLY "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\n"

static vxr_status decode(const char *text, vxr_point_cloud **cloud)
{
    return vxr_cloud_file_decode("a.pcd", text, strlen(text), cloud);
}

static void a_bad_file_names_its_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "empty"},
        {XYZ "POINTS 2\nDATA ascii\n1 2 3\n", "after 1 of its 2 points"},
        {XYZ "POINTS 1\nDATA ascii\n1 2 3\n4 5 6\n", "line 7: there are more rows"},
        {XYZ "POINTS 1\nDATA ascii\n1 2 z\n", "line 6: value 3"},
        {XYZ "POINTS 1\nDATA ascii\n1 2 3 4\n", "4 values, and should have 3"},
        {XYZ "WIDTH 2\nHEIGHT 2\nPOINTS 3\nDATA ascii\n", "POINTS 3"},
        {XYZ "POINTS -1\nDATA ascii\n", "\"-1\" is not a count"},
        {XYZ "POINTS 200000000\nDATA binary\n", "cut short"},
        {XYZ "POINTS 1\nDATA zip\n", "\"zip\""},
        {"FIELDS x y z\nSIZE 4 4\nDATA ascii\n", "SIZE has 2 values for 3"},
        {"FIELDS x y z\nSIZE 4 4 2\nDATA ascii\n", "the field z"},
        {"FIELDS range angle\nDATA ascii\n", "its fields are: range angle"},
        {PLY "end_header\n1 2\n", "no x, y and z"},
        {PLY "property half z\nend_header\n", "\"half\""},
        {PLY "property list uchar int z\nend_header\n", "list"},
        {"ply\nformat ascii 1.0\nend_header\n", "vertex"},
    };
    vxr_point_cloud *cloud = NULL;
    for (size_t i = 0; i < VXR_COUNT_OF(cases); i++)
        assert_fails(decode(cases[i][0], &cloud), VXR_ERROR_FORMAT, "a.pcd", cases[i][1]);
    assert_fails(decode(XYZ "POINTS 4000000000\nDATA binary\n", &cloud), VXR_ERROR_LIMIT, "limit");
    const char *huge = test_path("huge.bin");
    test_write_text(huge, "");
    assert_int_equal(truncate(huge, VXR_MAX_CLOUD_FILE_BYTES + 1), 0);
    assert_fails(vxr_cloud_file_read(huge, &cloud), VXR_ERROR_LIMIT, "huge.bin");
    const char *weights = "some other program's file";
    assert_fails(vxr_cloud_file_decode("a.bin", weights, 16, &cloud), VXR_ERROR_FORMAT,
                 "not a scan");
}

static void a_bin_may_have_three_to_six_floats_a_point(void **state)
{
    (void)state;
    enum {
        POINTS = 240
    }; /* so that every width divides the size */
    uint64_t seed = 3;
    for (size_t width = 3; width <= 6; width++) {
        float values[6 * POINTS];
        for (size_t i = 0; i < POINTS; i++) {
            const float angle = (float)i / 40, range = 8 + (float)test_random_unit(&seed) / 10;
            const float point[6] = {range * cosf(angle),
                                    range * sinf(angle),
                                    -1.5f,
                                    (float)test_random_between(&seed, 0, 255),
                                    (float)(i % 32),
                                    0};
            memcpy(values + width * i, point, width * sizeof(float));
        }
        vxr_point_cloud *cloud = NULL;
        assert_ok(vxr_cloud_file_decode("a.bin", values, width * POINTS * sizeof(float), &cloud));
        assert_int_equal(cloud->count, POINTS);
        assert_true(cloud->points[3 * POINTS - 1] == -1.5f);
        vxr_point_cloud_destroy(&cloud);
    }
}

static void far_points_keep_their_millimetres(void **state)
{
    (void)state;
    vxr_point_cloud *cloud = NULL;
    assert_ok(decode(XYZ "POINTS 2\nDATA ascii\nnan nan nan\n500000.001 5400000.002 30\n", &cloud));
    assert_true(isnan(cloud->points[0]));
    assert_true(fabs(cloud->origin[1] + cloud->points[4] - 5400000.002) < 1e-6);
    vxr_point_cloud_destroy(&cloud);
}

static void info_describes_voxrig_s_own_clouds(void **state)
{
    (void)state;
    test_write_text(test_path("two.pcd"),
                    XYZ "POINTS 2\nDATA ascii\n1.01 0.01 0.01\n0.01 -2.01 0.01\n");
    for (int i = 0; i < 2; i++) {
        const char *out = i ? "map.pcd" : "map.ply";
        const test_outcome outcome = test_shell(
            "voxrig map two.pcd --static --voxel 0.1 -o %s && voxrig info %s --json", out, out);
        assert_contains(outcome.out, "\"kind\": \"cloud\"");
        assert_contains(outcome.out, "\"points\": 2,");
        assert_contains(outcome.out, "\"min\": [0.05, -2.05, 0.05], \"max\": [1.05, 0.05, 0.05]");
    }
}

static vxr_status read_each(vxr_device *device, void *data)
{
    (void)device, (void)data;
    for (int kind = 0; kind < SAMPLE_KINDS; kind++) {
        const sample_file file = sample_file_of(kind);
        vxr_point_cloud *cloud = NULL;
        VXR_TRY(vxr_cloud_file_decode(file.name, file.bytes, file.size, &cloud));
        vxr_point_cloud_destroy(&cloud);
    }
    return VXR_OK;
}

static void lack_of_memory_is_survived(void **state)
{
    (void)state;
    test_each_allocation_failing(read_each, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_the_same_cloud),
        cmocka_unit_test(a_file_that_is_cut_anywhere_is_refused),
        cmocka_unit_test(a_bad_file_names_its_cause),
        cmocka_unit_test(a_bin_may_have_three_to_six_floats_a_point),
        cmocka_unit_test(far_points_keep_their_millimetres),
        cmocka_unit_test(info_describes_voxrig_s_own_clouds),
        cmocka_unit_test(lack_of_memory_is_survived),
    };
    return test_main(tests);
}
