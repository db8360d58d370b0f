/* .bt and .ot on their own; test_octomap_files.c has OctoMap read and write them. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "maps.h"

#define BT "# Octomap OcTree binary file\n"
#define OT "# Octomap OcTree file\n"

static const char *const extensions[] = {"bt", "ot"};

static vxr_status decode(const char *header, const void *tree, size_t size, vxr_snapshot **map)
{
    uint8_t bytes[1000];
    const uint8_t *end = mempcpy(mempcpy(bytes, header, strlen(header)), tree, size);
    return vxr_map_file_decode("tree", bytes, (size_t)(end - bytes), map,
                               VXR_OPTIONS(vxr_map_read_options, .listener = test_hear_warnings()));
}

/* An .ot tree of one leaf, `depth` levels down in the corner just above the origin. */
static vxr_status decode_chain(int depth, float log_odds, vxr_snapshot **map)
{
    uint8_t tree[100] = {0};
    for (int i = 0; i < depth; i++)
        tree[5 * i + 4] = i ? 1 : 128;
    memcpy(tree + 5 * depth, &log_odds, sizeof log_odds);
    return decode(test_format(OT "id OcTree\nsize %d\nres 0.1\ndata\n", depth + 1), tree,
                  5 * (size_t)(depth + 1), map);
}

static void ot_keeps_values_and_bt_keeps_kinds(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        vxr_snapshot *map = seed ? test_random_map(seed) : test_map_with(0.1, NULL, 0);
        vxr_snapshot *full = test_load(test_save("map.ot", map, NULL));
        vxr_snapshot *binary = test_load(test_save("map.bt", map, NULL));
        map->frames = 0;
        assert_maps_equal(full, map);
        for (size_t i = 0; i < map->count * VXR_BLOCK_VOXELS; i++) {
            int16_t *value = &map->blocks[i / VXR_BLOCK_VOXELS].log_odds[i % VXR_BLOCK_VOXELS];
            if (*value != VXR_UNKNOWN)
                *value = *value >= 0 ? map->rule.highest : map->rule.lowest;
        }
        assert_maps_equal(binary, map);
        vxr_snapshot_destroy(&map);
        vxr_snapshot_destroy(&full);
        vxr_snapshot_destroy(&binary);
    }
}

static void a_tree_says_what_it_cannot_hold(void **state)
{
    (void)state;
    const vxr_voxel inside[] = {{-32768, -32768, -32768}, {32767, 32767, 32767}};
    const vxr_voxel outside[] = {{32768, 0, 0}, {0, -32769, 0}, {0, 0, 100000000}};
    const char *const places[] = {"x = 1638.4", "y = -1638.8", "z = 5000000.0"};
    for (int format = 0; format < 2; format++) {
        vxr_snapshot *map = test_map_with(0.05, inside, 2);
        const char *path = test_save(test_format("edge.%s", extensions[format]), map, NULL);
        vxr_snapshot_destroy(&map);
        for (int i = 0; i < 3; i++) {
            map = test_map_with(0.05, &outside[i], 1);
            assert_fails(vxr_map_file_write(path, map, NULL), VXR_ERROR_LIMIT, path,
                         "1638.4 m from", places[i], ".vxm");
            vxr_snapshot_destroy(&map);
        }
        map = test_load(path);
        assert_true(vxr_snapshot_voxel(map, inside[0]) > 0 &&
                    vxr_snapshot_voxel(map, inside[1]) > 0);
        vxr_snapshot_destroy(&map);
    }
}

static void a_vast_pruned_tree_is_refused_before_any_allocation(void **state)
{
    (void)state;
    vxr_snapshot *map = NULL;
    vxr_allocation_fail_after(0);
    const vxr_status status = decode(BT "id OcTree\nsize 9\nres 0.1\ndata\n", "\x55\x55", 2, &map);
    assert_true(vxr_allocation_failure_pending());
    vxr_allocation_fail_after(-1);
    assert_fails(status, VXR_ERROR_LIMIT, "tree", "549755813888 blocks", "GiB", "raise max_memory");
    assert_fails(decode_chain(0, 1, &map), VXR_ERROR_LIMIT, "549755813888 blocks");
    assert_fails(decode_chain(5, 1, &map), VXR_ERROR_LIMIT, "16777216 blocks");
    assert_ok(decode_chain(10, 1, &map));
    assert_int_equal(map->count, 512);
    vxr_snapshot_destroy(&map);
}

static void rounding_never_changes_a_voxels_kind(void **state)
{
    (void)state;
    const float given[] = {-1e-9F, 0, 1e-9F, 0.847298F, 100, -100, INFINITY, -INFINITY};
    const int expected[] = {-1, 0, 0, 3471, 32767, -32767, 32767, -32767};
    for (size_t i = 0; i < VXR_COUNT_OF(given); i++) {
        vxr_snapshot *map = NULL;
        assert_ok(decode_chain(16, given[i], &map));
        assert_int_equal(vxr_snapshot_voxel(map, (vxr_voxel){0}), expected[i]);
        vxr_snapshot_destroy(&map);
    }
}

static void faults_are_named(void **state)
{
    (void)state;
    static const char *const headers[][2] = {
        {BT "id OcTree\nsize 0\nres 0.1\n", "\"data\""},
        {BT "size 0\nres 0.1\ndata\n", "\"id\""},
        {BT "id OcTree\nres 0.1\ndata\n", "\"size\""},
        {BT "id OcTree\nsize 0\ndata\n", "\"res\""},
        {BT "id OcTree\nsize -4\nres 0.1\ndata\n", "-4"},
        {BT "id OcTree\nsize 0\nres -0.1\ndata\n", "-0.1"},
        {BT "id OcTree\nsize 0\nres fine\ndata\n", "fine"},
        {BT "id OcTree\nsize 0\nres inf\ndata\n", "inf"},
        {OT "id CountingOcTree\nsize 0\nres 0.1\ndata\n", "CountingOcTree"},
    };
    vxr_snapshot *map = NULL;
    for (size_t i = 0; i < VXR_COUNT_OF(headers); i++)
        assert_fails(decode(headers[i][0], "", 0, &map), VXR_ERROR_FORMAT, "tree", headers[i][1]);
    assert_fails(decode_chain(17, 1, &map), VXR_ERROR_FORMAT, "16 levels");
    assert_fails(decode_chain(16, NAN, &map), VXR_ERROR_FORMAT, "node 17", "NaN");
    assert_fails(decode(BT "id OcTree\nsize 3\nres 1\ndata\n", "\1\0", 2, &map), VXR_ERROR_FORMAT,
                 "2 nodes", "says 3");
    assert_null(map);

    assert_ok(decode(BT "# res 7\r\n\nres\t0,25 \r\nmade by hand\nsize 0\nid MyTree\ndata\r\n",
                     "xyz", 3, &map));
    assert_true(map->voxel == 0.25);
    assert_contains(test_warnings(), "3 bytes follow");
    vxr_snapshot_destroy(&map);

    /* A wrong count matters in an .ot only if the tree also ends too early. */
    uint8_t chain[86] = {0};
    for (int i = 0; i < 16; i++)
        chain[5 * i + 4] = 1;
    const char *miscounted = OT "id OcTree\nsize 99\nres 1\ndata\n";
    assert_fails(decode(miscounted, chain, 86, &map), VXR_ERROR_FORMAT, "17 nodes", "says 99");
    assert_ok(decode(miscounted, chain, 85, &map));
    vxr_snapshot_destroy(&map);
}

static void every_cut_is_noticed(void **state)
{
    (void)state;
    vxr_snapshot *map = test_map_with(0.1, (vxr_voxel[]){{1, 2, 3}, {-70, 9, 4}}, 2), *read = NULL;
    for (int format = 0; format < 2; format++) {
        size_t size;
        const char *path = test_save(test_format("whole.%s", extensions[format]), map, NULL);
        const char *whole = test_read_file(path, &size);
        assert_string_equal(vxr_map_file_kind(path), extensions[format]);
        for (size_t length = strlen(BT); length < size; length++) {
            char *bytes = memcpy(malloc(length), whole, length);
            assert_fails(vxr_map_file_decode("cut", bytes, length, &read, NULL), VXR_ERROR_FORMAT,
                         "cut short");
            free(bytes);
        }
    }
    vxr_snapshot_destroy(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ot_keeps_values_and_bt_keeps_kinds),
        cmocka_unit_test(a_tree_says_what_it_cannot_hold),
        cmocka_unit_test(a_vast_pruned_tree_is_refused_before_any_allocation),
        cmocka_unit_test(rounding_never_changes_a_voxels_kind),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(every_cut_is_noticed),
    };
    return test_main(tests);
}
