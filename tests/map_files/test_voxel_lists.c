/* .csv, .ply and .pcd. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "maps.h"

static void csv_lists_sorted_indices(void **state)
{
    (void)state;
    vxr_snapshot *map =
        test_map_with(0.05, (vxr_voxel[]){{7, 9, 0}, {-1, 100000000, 3}, {6, 20, -1}}, 3);
    map->blocks[0].log_odds[0] = TEST_FREE;
    assert_string_equal(test_read_file(test_save("map.csv", map, NULL), NULL),
                        "x,y,z\n-1,100000000,3\n6,20,-1\n7,9,0\n");
    vxr_snapshot_destroy(&map);
}

static void assert_centres(const char *path, const char *header_end, const vxr_snapshot *map,
                           bool doubles)
{
    size_t size;
    uint64_t occupied, free_voxels;
    vxr_snapshot_count(map, &occupied, &free_voxels);
    const char *file = test_read_file(path, &size),
               *at = strstr(file, header_end) + strlen(header_end);
    assert_int_equal(size - (size_t)(at - file), occupied * (doubles ? 24 : 12));
    for (int32_t last[3] = {INT32_MIN}; at < file + size;) {
        int32_t index[3];
        for (int axis = 0; axis < 3; axis++, at += doubles ? 8 : 4) {
            union {
                float narrow;
                double wide;
            } number;
            memcpy(&number, at, doubles ? 8 : 4);
            const double voxels = (doubles ? number.wide : number.narrow) / map->voxel;
            index[axis] = (int32_t)floor(voxels);
            assert_true(fabs(voxels - index[axis] - 0.5) < 0.004);
        }
        assert_true(vxr_snapshot_voxel(map, (vxr_voxel){index[0], index[1], index[2]}) >= 0);
        const int axis = index[0] != last[0] ? 0 : index[1] != last[1] ? 1 : 2;
        assert_true(index[axis] > last[axis]);
        memcpy(last, index, sizeof last);
    }
}

static void clouds_hold_the_centres_however_far_away(void **state)
{
    (void)state;
    static const int32_t shifts[] = {0, 8180, 8200, -12500000};
    for (int i = 0; i < 4; i++) {
        vxr_snapshot *map = test_random_map(3);
        test_shift_map(map, (vxr_voxel){0, shifts[i], 0});
        const vxr_map_write_options *options =
            VXR_OPTIONS(vxr_map_write_options, .listener = test_hear_warnings());
        assert_centres(test_save("map.ply", map, options), "end_header\n", map, i >= 2);
        assert_centres(test_save("map.pcd", map, options), "DATA binary\n", map, i >= 2);
        assert_true(!!strstr(test_warnings(), "64-bit") == (i >= 2));
        assert_true(!!strstr(test_warnings(), "as zeros, so write .ply") == (i >= 2));
        vxr_snapshot_destroy(&map);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_lists_sorted_indices),
        cmocka_unit_test(clouds_hold_the_centres_however_far_away),
    };
    return test_main(tests);
}
