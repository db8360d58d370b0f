#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "maps.h"

#define VERSION_1 "tests/map_files/version1.vxm"

/* What version1.vxm holds: blocks of 1, 3 and 512 different values. */
static vxr_snapshot *version_1_map(void)
{
    vxr_snapshot *map = NULL;
    assert_ok(vxr_snapshot_create(&map, 0.025, 3));
    map->rule = (vxr_map_rule){3000, -1500, -8000, 14000};
    map->frames = 5000000000;
    map->blocks[0] = (vxr_block){-12500000, 7, -1};
    map->blocks[1] = (vxr_block){0, -1, 2};
    map->blocks[2] = (vxr_block){0, 0, 0};
    for (int i = 0; i < VXR_BLOCK_VOXELS; i++) {
        map->blocks[0].log_odds[i] = -8000;
        map->blocks[1].log_odds[i] = i % 7 == 0 ? 3000 : i < 300 ? -1500 : VXR_UNKNOWN;
        map->blocks[2].log_odds[i] = (int16_t)(14000 - 43 * i);
    }
    assert_ok(vxr_snapshot_tidy(map));
    return map;
}

static void seal(uint8_t *bytes, size_t from, size_t to)
{
    uint32_t sum = UINT32_MAX;
    for (size_t i = from; i < to; i++) {
        sum ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (sum & 1 ? 0xedb88320 : 0);
    }
    sum = ~sum;
    memcpy(bytes + to, &sum, sizeof sum);
}

/* The version 1 file with some bytes changed, and checksums that match. */
static vxr_status decode_altered(size_t offset, const void *change, size_t length)
{
    size_t size;
    uint8_t bytes[4096];
    const char *original = test_read_file(VERSION_1, &size);
    memcpy(bytes, original, size);
    memcpy(bytes + offset, change, length);
    seal(bytes, 0, 44);
    seal(bytes, 48, size - 4);
    vxr_snapshot *map = NULL;
    const vxr_status status = vxr_map_file_decode("odd.vxm", bytes, size, &map, NULL);
    assert_true((status == VXR_OK) == (map != NULL));
    vxr_snapshot_destroy(&map);
    return status;
}

static void version_1_is_read_and_written_as_ever(void **state)
{
    (void)state;
    vxr_snapshot *expected = version_1_map(), *read = test_load(VERSION_1);
    assert_maps_equal(read, expected);
    assert_true(test_files_equal(test_save("again.VXM", expected, NULL), VERSION_1));
    assert_string_equal(vxr_map_file_kind(VERSION_1), "vxm");
    vxr_snapshot_destroy(&read);
    vxr_snapshot_destroy(&expected);
}

static int16_t as_many_values_as_x(vxr_voxel at, void *data)
{
    (void)data;
    return (int16_t)((at.x % 8 + 8 * at.y + 64 * at.z) % (at.x / 8 + 1) * 128 - 32767);
}

static void nothing_is_lost(void **state)
{
    (void)state;
    const vxr_voxel corners[] = {{-1999999999, 1999999990, 0}, {1999999990, -1, -1999999999}};
    vxr_snapshot *maps[5] = {
        test_random_map(1),
        test_random_map(2),
        test_map_with(1e-3, NULL, 0),
        test_map_with(3, corners, 2),
        test_map_of(0.1, (vxr_voxel){0}, (vxr_voxel){4095, 7, 7}, as_many_values_as_x, NULL),
    };
    for (size_t i = 0; i < 5; i++) {
        vxr_snapshot *read = test_load(test_save("map.vxm", maps[i], NULL));
        assert_maps_equal(read, maps[i]);
        vxr_snapshot_destroy(&read);
        vxr_snapshot_destroy(&maps[i]);
    }
}

static void every_cut_and_every_flipped_bit_is_noticed(void **state)
{
    (void)state;
    size_t size;
    const char *original = test_read_file(VERSION_1, &size);
    vxr_snapshot *map = NULL;
    for (size_t length = 1; length <= size; length++) {
        char *bytes = memcpy(malloc(length), original, length);
        if (length < size)
            assert_fails(vxr_map_file_decode("cut.vxm", bytes, length, &map, NULL),
                         VXR_ERROR_FORMAT, "cut.vxm", length < 8 ? "not a map" : "cut short");
        for (size_t bit = 0; length == size && bit < 8 * size; bit++) {
            bytes[bit / 8] ^= (char)(1 << bit % 8);
            assert_fails(vxr_map_file_decode("bad.vxm", bytes, size, &map, NULL), VXR_ERROR_FORMAT,
                         "bad.vxm", bit < 64 ? "not a map" : "corrupt");
            bytes[bit / 8] = original[bit / 8];
        }
        free(bytes);
    }
    assert_fails(vxr_map_file_decode("long.vxm", original, size + 1, &map, NULL), VXR_ERROR_FORMAT,
                 "long.vxm", "1 bytes follow");
    assert_null(map);
}

static void nonsense_with_good_checksums_is_refused(void **state)
{
    (void)state;
    assert_ok(decode_altered(0, "", 0));
    assert_fails(decode_altered(8, &(uint32_t){3}, 4), VXR_ERROR_FORMAT, "odd.vxm", "version 3",
                 "newer");
    const double voxels[] = {0, -1, NAN, INFINITY};
    for (int i = 0; i < 4; i++)
        assert_fails(decode_altered(12, &voxels[i], 8), VXR_ERROR_FORMAT, "odd.vxm", "voxel");
    assert_fails(decode_altered(20, &(int16_t){-5}, 2), VXR_ERROR_FORMAT, "odd.vxm");
    assert_fails(decode_altered(36, &(uint64_t){UINT64_MAX}, 8), VXR_ERROR_FORMAT, "cut short");
    assert_fails(decode_altered(48, &(int32_t){INT32_MIN}, 4), VXR_ERROR_FORMAT, "odd.vxm");
    assert_fails(decode_altered(48, (int32_t[]){0, -1, 2}, 12), VXR_ERROR_FORMAT, "twice");
    assert_fails(decode_altered(60, &(uint16_t){513}, 2), VXR_ERROR_FORMAT, "block 1", "513");
    assert_fails(decode_altered(84, "\xff", 1), VXR_ERROR_FORMAT, "block 2", "palette");
}

static void the_limit_on_memory_is_exact(void **state)
{
    (void)state;
    vxr_snapshot *map = NULL;
    vxr_map_read_options options = VXR_SIZED(vxr_map_read_options);
    options.max_memory = 3 * sizeof(vxr_block) - 1;
    assert_fails(vxr_map_file_read(VERSION_1, &map, &options), VXR_ERROR_LIMIT, "version1.vxm",
                 "3 blocks", "raise max_memory");
    options.max_memory++;
    assert_ok(vxr_map_file_read(VERSION_1, &map, &options));
    assert_fails(vxr_map_file_read(VERSION_1, &map, NULL), VXR_ERROR_LEAK, "snapshot");
    vxr_snapshot_destroy(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_is_read_and_written_as_ever),
        cmocka_unit_test(nothing_is_lost),
        cmocka_unit_test(every_cut_and_every_flipped_bit_is_noticed),
        cmocka_unit_test(nonsense_with_good_checksums_is_refused),
        cmocka_unit_test(the_limit_on_memory_is_exact),
    };
    return test_main(tests);
}
