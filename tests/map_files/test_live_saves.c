/* Saving straight from a map, with no snapshot in between. */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/common.h"
#include "maps.h"
#include "support/late.h"

/* The 3D formats come first. */
static const char *const extensions[] = {"vxm", "bt", "ot", "ply", "pcd", "csv", "yaml", "html"};

enum {
    FORMATS_IN_3D = 6
};

static void every_format_has_the_bytes_of_a_snapshots(void **state)
{
    (void)state;
    vxr_device *late = late_kernel_device(NULL), *const devices[] = {test_device(), late};
    for (int round = 0; round < 2; round++) {
        vxr_snapshot *snapshot = test_random_map(round + 1);
        vxr_map *map = NULL;
        assert_ok(vxr_map_restore(&map, devices[round], snapshot, NULL));
        for (size_t i = 0; i < VXR_COUNT_OF(extensions); i++) {
            const char *path = test_path("live/map.%s", extensions[i]);
            assert_ok(vxr_map_file_save(path, vxr_device_stream(devices[round]), map, NULL));
            assert_true(test_files_equal(
                path, test_save(test_format("copy/map.%s", extensions[i]), snapshot, NULL)));
        }
        vxr_map_destroy(&map);
        vxr_snapshot_destroy(&snapshot);
    }
    assert_ok(vxr_device_destroy(&late));
    assert_fails(vxr_map_file_save(test_path("none.vxm"), test_stream(), NULL, NULL),
                 VXR_ERROR_HANDLE, "map");
}

static void blocks_are_read_in_any_order_whether_or_not_they_exist(void **state)
{
    (void)state;
    const vxr_voxel places[] = {{9, 0, 0}, {-1, 0, 0}};
    for (size_t count = 0; count <= 2; count += 2) {
        vxr_snapshot *snapshot = test_map_with(0.1, places, count);
        vxr_map *map = NULL;
        assert_ok(vxr_map_restore(&map, test_device(), snapshot, NULL));
        vxr_block blocks[] = {{1, 0, 0}, {7, 7, 7}, {-1, 0, 0}};
        assert_ok(vxr_map_read_blocks(test_stream(), map, NULL, blocks, 3));
        for (size_t i = 0; i < count; i++)
            assert_memory_equal(&blocks[2 - 2 * i], &snapshot->blocks[i], sizeof *blocks);
        assert_true(blocks[1].x == 7 && blocks[1].log_odds[511] == VXR_UNKNOWN);
        assert_fails(vxr_map_read_blocks(test_stream(), map, "smell", blocks, 3),
                     VXR_ERROR_ARGUMENT, "smell");
        vxr_map_destroy(&map);
        vxr_snapshot_destroy(&snapshot);
    }
}

static void a_map_is_encoded_in_memory(void **state)
{
    (void)state;
    vxr_snapshot *snapshot = test_random_map(5), *decoded = NULL;
    char *bytes;
    size_t size;
    FILE *file = open_memstream(&bytes, &size);
    assert_ok(vxr_map_file_encode(file, snapshot));
    assert_ok(vxr_map_file_decode("memory", bytes, size, &decoded, NULL));
    assert_maps_equal(decoded, snapshot);
    fclose(file);
    free(bytes);
    vxr_snapshot_destroy(&decoded);
    vxr_snapshot_destroy(&snapshot);
}

/* One wall, so that no part of the lists can be finished early; each block has an obstacle. */
static vxr_map *wall_of_blocks(size_t count)
{
    vxr_snapshot *snapshot = NULL;
    assert_ok(vxr_snapshot_create(&snapshot, 0.05, count));
    for (size_t i = 0; i < count; i++) {
        vxr_block *block = &snapshot->blocks[i];
        block->y = (int32_t)(i / 256);
        block->z = (int32_t)(i % 256);
        for (size_t cell = 0; cell < 64; cell++)
            block->log_odds[cell] = (int16_t)(cell == i % 64 ? TEST_OCCUPIED : -1 - (int)cell);
    }
    vxr_map *map = NULL;
    assert_ok(vxr_map_restore(&map, test_device(), snapshot, NULL));
    vxr_snapshot_destroy(&snapshot);
    return map;
}

typedef struct watch {
    _Atomic bool is_over;
    size_t most;
} watch;

static size_t heap_in_use(void)
{
    const struct mallinfo2 now = mallinfo2();
    return now.uordblks + now.hblkhd;
}

static void *watch_the_heap(void *data)
{
    watch *self = data;
    for (; !self->is_over; usleep(200))
        self->most = VXR_MAX(self->most, heap_in_use());
    return NULL;
}

static void a_3d_format_takes_a_tenth_of_the_maps_memory(void **state)
{
    (void)state;
    enum {
        BLOCKS = 1 << 15,
        FIXED_BYTES = 2 << 20
    };
    if (heap_in_use() == 0)
        skip(); /* a sanitizer has replaced malloc */
    vxr_map *map = wall_of_blocks(BLOCKS);
    assert_ok(
        vxr_map_file_save(test_path("wall.vxm"), test_stream(), map, NULL)); /* fills the pool */
    for (int i = 0; i < FORMATS_IN_3D; i++) {
        const size_t before = heap_in_use();
        watch heap = {.most = before};
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, watch_the_heap, &heap), 0);
        assert_ok(vxr_map_file_save(test_path("wall.%s", extensions[i]), test_stream(), map, NULL));
        heap.is_over = true;
        pthread_join(thread, NULL);
        assert_in_range(heap.most - before, 0, BLOCKS * sizeof(vxr_block) / 10 + FIXED_BYTES);
    }
    vxr_map_destroy(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_has_the_bytes_of_a_snapshots),
        cmocka_unit_test(blocks_are_read_in_any_order_whether_or_not_they_exist),
        cmocka_unit_test(a_map_is_encoded_in_memory),
        cmocka_unit_test(a_3d_format_takes_a_tenth_of_the_maps_memory),
    };
    return test_main(tests);
}
