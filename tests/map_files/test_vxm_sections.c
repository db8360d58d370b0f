/* Version 2 of .vxm, against files put together here from docs/formats.md. */
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/surface.h>

#include "maps.h"

typedef struct bytes {
    size_t size;
    uint32_t sections;
    uint8_t at[8192];
} bytes;

static void append(bytes *file, const void *data, size_t size)
{
    memcpy(file->at + file->size, data, size);
    file->size += size;
}

static void append_word(bytes *file, uint32_t word)
{
    append(file, &word, sizeof word);
}

static bytes start_file(void)
{
    bytes file = {0};
    size_t size;
    const char *first = test_read_file("tests/map_files/version1.vxm", &size);
    append(&file, first, size);
    file.at[8] = 2;
    memcpy(file.at + 44, &(uint32_t){libdeflate_crc32(0, file.at, 44)}, 4);
    return file;
}

static void append_section(bytes *file, const char *tag, const void *contents, size_t size)
{
    const size_t start = file->size;
    append(file, tag, 4);
    append_word(file, (uint32_t)size);
    append(file, contents, size);
    append_word(file, libdeflate_crc32(0, file->at + start, file->size - start));
    file->sections++;
}

static void end_file(bytes *file)
{
    append_section(file, "DONE", &(uint32_t){file->sections}, 4);
}

/* One block, at (-3, 4, 5), in which only the words 1 and 513 are not 0. */
static void append_layer(bytes *file, const char *name, uint32_t words, uint32_t count)
{
    bytes layer = {16};
    memcpy(layer.at, name, strlen(name));
    append_word(&layer, words);
    append_word(&layer, count);
    append(&layer, (int32_t[]){-3, 4, 5}, 12);
    append(&layer, (uint8_t[128]){[0] = 2, [64] = 2}, 128);
    append_word(&layer, 0x0102FFFE);
    append_word(&layer, 0x04030201);
    append_section(file, "LAYR", layer.at, layer.size);
}

static bytes plain_file(void)
{
    bytes file = start_file();
    append_layer(&file, "surface", 1024, 1);
    end_file(&file);
    return file;
}

static void remember(void *data, const char *warning)
{
    *(const char **)data = test_format("%s", warning);
}

/* Returns the warning, and asserts that writing the map again gives `again`. */
static const char *read_and_write(const bytes *file, const bytes *again)
{
    const char *warning = "";
    vxr_snapshot *map = NULL;
    assert_ok(
        vxr_map_file_decode("a.vxm", file->at, file->size, &map,
                            VXR_OPTIONS(vxr_map_read_options, .listener = {remember, &warning})));
    size_t count;
    const vxr_surface_block *blocks = vxr_snapshot_surface(map, &count);
    const vxr_surface_block expected = {
        -3, 4, 5, {.samples[1] = {-2, 258}, .colours[1] = {1, 2, 3, 4}}};
    assert_int_equal(count, 1);
    assert_memory_equal(blocks, &expected, sizeof expected);
    assert_int_equal(map->count, 3);
    test_write_file(test_path("expected.vxm"), again->at, again->size);
    assert_true(test_files_equal(test_save("again.vxm", map, NULL), test_path("expected.vxm")));
    vxr_snapshot_destroy(&map);
    return warning;
}

static vxr_status decode(const bytes *file, size_t size, size_t max_memory)
{
    uint8_t *exact = memcpy(malloc(size), file->at, size);
    vxr_snapshot *map = NULL;
    const vxr_status status = vxr_map_file_decode(
        "odd.vxm", exact, size, &map, VXR_OPTIONS(vxr_map_read_options, .max_memory = max_memory));
    vxr_snapshot_destroy(&map);
    free(exact);
    return status;
}

static vxr_status decode_ended(bytes file)
{
    end_file(&file);
    return decode(&file, file.size, 0);
}

static void the_documented_bytes_are_read_and_written(void **state)
{
    (void)state;
    const bytes file = plain_file();
    assert_string_equal(read_and_write(&file, &file), "");
}

static void what_later_releases_add_is_kept_skipped_or_named(void **state)
{
    (void)state;
    bytes file = start_file();
    append_layer(&file, "labels", 1020, 1);
    append_layer(&file, "surface", 1024, 1);
    end_file(&file);
    assert_contains(read_and_write(&file, &file), "\"labels\"");

    const bytes plain = plain_file();
    file = start_file();
    append_section(&file, "note", "hello", 5);
    append_layer(&file, "surface", 1024, 1);
    end_file(&file);
    assert_contains(read_and_write(&file, &plain), "section note");

    file = start_file();
    append_section(&file, "TILT", "", 0);
    assert_fails(decode_ended(file), VXR_ERROR_FORMAT, "odd.vxm", "TILT", "newer release");
}

static void damage_is_always_noticed(void **state)
{
    (void)state;
    bytes file = plain_file();
    for (size_t at = start_file().size; at < file.size; at++) {
        assert_fails(decode(&file, at, 0), VXR_ERROR_FORMAT, "odd.vxm", "cut short");
        file.at[at] ^= 1 << at % 8;
        assert_fails(decode(&file, file.size, 0), VXR_ERROR_FORMAT, "odd.vxm", "corrupt");
        file.at[at] ^= 1 << at % 8;
    }
    assert_fails(decode(&file, file.size + 1, 0), VXR_ERROR_FORMAT, "1 bytes follow");
    assert_fails(decode(&file, file.size, 6000), VXR_ERROR_LIMIT, "surface", "max_memory");
    file = start_file();
    file.sections++;
    assert_fails(decode_ended(file), VXR_ERROR_FORMAT, "missing");
}

static void nonsense_with_good_checksums_is_refused(void **state)
{
    (void)state;
    const struct {
        const char *name;
        uint32_t words, count;
        const char *fault;
    } cases[] = {{"surface", 1023, 1, "size"},
                 {"other", 0, 1, "size"},
                 {"surface", 1024, 0, "exactly"},
                 {"surface", 1024, UINT32_MAX, "fewer"},
                 {"", 1024, 1, "name"},
                 {"\x1b[2J", 1024, 1, "name"},
                 {"sixteen_letters_", 1024, 1, "name"},
                 {"first", 1024, 1, "twice"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bytes file = start_file();
        append_layer(&file, "first", 1024, 1);
        append_layer(&file, cases[i].name, cases[i].words, cases[i].count);
        assert_fails(decode_ended(file), VXR_ERROR_FORMAT, "odd.vxm", cases[i].fault);
    }
}

/* Over several sections, and with none. */
static void a_live_map_is_saved_as_its_snapshot_is(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (size_t count = 0; count <= 300; count += 300) {
        vxr_snapshot *made = test_random_map(1);
        vxr_surface_block *blocks;
        assert_ok(vxr_snapshot_add_surface(made, count, &blocks));
        for (size_t i = 0; i < count; i++) {
            blocks[i] = (vxr_surface_block){-(int32_t)i % 7, (int32_t)i, 1};
            test_random_bytes(&seed, &blocks[i].voxels, i % 2 ? sizeof blocks->voxels : 8 + i);
        }
        assert_ok(vxr_snapshot_tidy(made));
        vxr_map *map = NULL;
        assert_ok(vxr_map_restore(&map, test_device(), made, NULL));
        assert_ok(vxr_map_file_save(test_path("live.vxm"), test_stream(), map, NULL));
        assert_true(test_files_equal(test_save("copy.vxm", made, NULL), test_path("live.vxm")));

        vxr_snapshot *read = test_load(test_path("live.vxm"));
        size_t read_count;
        const vxr_surface_block *read_blocks = vxr_snapshot_surface(read, &read_count);
        assert_non_null(read_blocks);
        assert_int_equal(read_count, count);
        assert_memory_equal(read_blocks, blocks, count * sizeof *blocks);
        vxr_map_destroy(&map);
        vxr_snapshot_destroy(&read);
        vxr_snapshot_destroy(&made);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_documented_bytes_are_read_and_written),
        cmocka_unit_test(what_later_releases_add_is_kept_skipped_or_named),
        cmocka_unit_test(damage_is_always_noticed),
        cmocka_unit_test(nonsense_with_good_checksums_is_refused),
        cmocka_unit_test(a_live_map_is_saved_as_its_snapshot_is),
    };
    return test_main(tests);
}
