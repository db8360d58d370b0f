#include <stdlib.h>
#include <string.h>

#include <voxrig/surface.h>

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
        assert_string_equal(test_warnings(), "");
        assert_null(vxr_snapshot_surface(read, NULL));
        read->voxel = map->voxel; /* OctoMap keeps six digits of it */
        assert_maps_equal(read, map);
        vxr_snapshot_destroy(&read);
    }
    vxr_snapshot_destroy(&map);
}

/* Every other block has one colour, so that its cubes can be pruned; the rest have noise. */
static void paint(vxr_snapshot *map, uint32_t *expected)
{
    uint64_t state = 9;
    vxr_surface_block *surface;
    assert_ok(vxr_snapshot_add_surface(map, map->count, &surface));
    for (size_t i = 0; i < map->count * VXR_BLOCK_VOXELS; i++) {
        const size_t block = i / VXR_BLOCK_VOXELS, cell = i % VXR_BLOCK_VOXELS;
        memcpy(&surface[block], &map->blocks[block], sizeof(vxr_voxel));
        vxr_surface_colour colour = {10, 20, 30, 1};
        if (block % 2)
            colour = (vxr_surface_colour){255, 255, (uint8_t)test_random_between(&state, 250, 255),
                                          (uint8_t)test_random_between(&state, 0, 3)};
        surface[block].voxels.colours[cell] = colour;
        expected[i] =
            colour.weight && map->blocks[block].log_odds[cell] >= 0
                ? colour.red << 16 | colour.green << 8 | (colour.blue < 255 ? colour.blue : 254)
                : 0xFFFFFF;
    }
    assert_ok(vxr_snapshot_tidy(map));
}

static void a_colour_tree_keeps_its_colours(void **state)
{
    (void)state;
    vxr_snapshot *map = test_random_map(6);
    const size_t voxels = map->count * VXR_BLOCK_VOXELS;
    uint32_t *expected = calloc(voxels, sizeof *expected), *found = calloc(voxels, sizeof *found);
    paint(map, expected);
    const char *path = test_save("painted.ot", map, NULL);
    assert_null(test_octomap_difference(path, map));
    assert_true(test_octomap_colours(path, map, found));
    assert_memory_equal(found, expected, voxels * sizeof *found);

    vxr_snapshot *read = test_load(path);
    assert_true(test_files_equal(path, test_save("again.ot", read, NULL)));
    vxr_map *live = NULL;
    assert_ok(vxr_map_restore(&live, test_device(), read, NULL));
    assert_ok(vxr_map_file_save(test_path("live.ot"), test_stream(), live, NULL));
    assert_true(test_files_equal(path, test_path("live.ot")));
    vxr_map_destroy(&live);
    vxr_snapshot_destroy(&read);
    assert_fails(vxr_map_file_read(path, &read,
                                   VXR_OPTIONS(vxr_map_read_options,
                                               .max_memory = (map->count + 1) * sizeof(vxr_block))),
                 VXR_ERROR_LIMIT, "with its colours");
    free(expected);
    free(found);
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
        cmocka_unit_test(a_colour_tree_keeps_its_colours),
        cmocka_unit_test(real_files_are_read_as_octomap_reads_them),
    };
    return test_main(tests);
}
