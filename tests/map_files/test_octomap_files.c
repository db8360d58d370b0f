#include <string.h>

#include "maps.h"
#include "octomap_peer.h"

static void assert_octomap_agrees(const char *path, const vxr_snapshot *map)
{
    const char *difference = test_octomap_difference(path, map);
    if (difference)
        fail_msg("%s: %s", path, difference);
}

static void assert_same_tree(const char *path, const char *other)
{
    size_t size, other_size;
    const char *file = test_read_file(path, &size),
               *other_file = test_read_file(other, &other_size);
    const char *tree = strstr(file, "\ndata\n"), *other_tree = strstr(other_file, "\ndata\n");
    size -= (size_t)(tree - file);
    assert_int_equal(size, other_size - (size_t)(other_tree - other_file));
    assert_true(memcmp(tree, other_tree, size) == 0);
}

static void octomap_reads_ours_and_writes_the_same_tree(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        vxr_snapshot *map = seed ? test_random_map(seed) : test_map_with(0.1, NULL, 0);
        if (seed == 3)
            test_shift_map(map, (vxr_voxel){-4092, 4094, 77});
        for (int binary = 0; binary < 2; binary++) {
            const char *ours = test_save(binary ? "ours.bt" : "ours.ot", map, NULL);
            const char *theirs = test_path("theirs.%s", binary ? "bt" : "ot");
            assert_octomap_agrees(ours, map);
            assert_true(test_octomap_write(theirs, "OcTree", map));
            assert_same_tree(ours, theirs);
        }
        vxr_snapshot_destroy(&map);
    }
}

static void the_judge_can_tell_a_difference(void **state)
{
    (void)state;
    vxr_snapshot *map = test_map_with(0.1, &(vxr_voxel){0}, 1);
    const char *path = test_save("one.ot", map, NULL);
    const int16_t others[] = {TEST_OCCUPIED + 1, TEST_FREE, VXR_UNKNOWN};
    for (int i = 0; i < 3; i++) {
        map->blocks[0].log_odds[0] = others[i];
        assert_non_null(test_octomap_difference(path, map));
    }
    vxr_snapshot_destroy(&map);
}

static void every_type_of_tree_is_read(void **state)
{
    (void)state;
    static const char *const types[] = {"OcTree", "OcTreeStamped", "ColorOcTree"};
    vxr_snapshot *map = test_random_map(5);
    map->frames = 0;
    for (int i = 0; i < 3; i++) {
        const char *path = test_path("%s.ot", types[i]);
        assert_true(test_octomap_write(path, types[i], map));
        vxr_snapshot *read = NULL;
        assert_ok(vxr_map_file_read(
            path, &read, VXR_OPTIONS(vxr_map_read_options, .listener = test_hear_warnings())));
        assert_true(!!strstr(test_warnings(), "colours") == (i == 2));
        read->voxel = map->voxel; /* OctoMap keeps six digits of it */
        assert_maps_equal(read, map);
        vxr_snapshot_destroy(&read);
    }
    vxr_snapshot_destroy(&map);
}

static void real_files_are_read_as_octomap_reads_them(void **state)
{
    (void)state;
    static const char *const names[] = {"geb079.bt", "sample.bt", "sample.ot"};
    if (!test_has_data())
        skip();
    for (int i = 0; i < 3; i++) {
        const char *path = test_data_path(test_format("octomap/%s", names[i]));
        vxr_snapshot *map = test_load(path);
        assert_true(map->count > 0);
        assert_octomap_agrees(path, map);
        if (i == 0)
            assert_same_tree(test_save(names[i], map, NULL), path);
        vxr_snapshot_destroy(&map);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(octomap_reads_ours_and_writes_the_same_tree),
        cmocka_unit_test(the_judge_can_tell_a_difference),
        cmocka_unit_test(every_type_of_tree_is_read),
        cmocka_unit_test(real_files_are_read_as_octomap_reads_them),
    };
    return test_main(tests);
}
