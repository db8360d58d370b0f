/* The grid under a map: a second layer, stable numbers, and the lists of changed blocks. */
#include <math.h>

#include <voxrig/map_edit.h>

#include "grid/changes.h"
#include "layers/occupancy/occupancy.h"
#include "map/map.h"
#include "scenes.h"
#include "support/late.h"
#include "toy_layer.h"

#define VOXEL 0.125 /* so that a block is a metre */

enum {
    MOST_LISTED = 256,
    POINTS = 200,
    SCANS = 11,
};

typedef struct toy_block {
    vxr_voxel place;
    uint8_t counts[VXR_BLOCK_VOXELS];
} toy_block;

static const vxr_layer_kind *const with_toy[] = {&toy_layer, &vxr_occupancy_layer, NULL};

static vxr_map *toy_map(vxr_device *device, const vxr_snapshot *saved, size_t max_memory)
{
    vxr_map *map = NULL;
    assert_ok(vxr_map_make("a toy map", &map, device, with_toy, saved,
                           VXR_OPTIONS(vxr_map_options, .voxel = VOXEL, .max_memory = max_memory)));
    return map;
}

static vxr_stream *stream_of(const vxr_map *map)
{
    return vxr_device_stream(map->device);
}

/* One ray along x, from the middle of block (0, y, z). */
static vxr_status add_ray(vxr_map *map, float length, int y, int z)
{
    const float point[3] = {length, 0, 0};
    const vxr_pose pose = scene_pose_at(0.56, y + 0.56, z + 0.56);
    vxr_buffer scan = {0};
    assert_ok(vxr_buffer_create(&scan, map->device, float[3], 1, NULL));
    assert_ok(vxr_buffer_upload(stream_of(map), point, sizeof point, scan));
    const vxr_status status = vxr_map_add_points(stream_of(map), map, scan, &pose, NULL);
    assert_ok(vxr_buffer_release(&scan));
    return status;
}

typedef struct listing {
    uint32_t changed_count, removed_count;
    vxr_numbered_block changed[MOST_LISTED];
    vxr_removal removed[MOST_LISTED];
} listing;

/* As a consumer on the device would get them. */
static listing follow(vxr_map *map, const vxr_layer_kind *kind, uint64_t *moment)
{
    listing list = {0};
    vxr_layer_changes changes;
    vxr_job job;
    vxr_map_begin(&job, __func__, stream_of(map), map, VXR_READ);
    assert_ok(vxr_layer_changes_since(&job, vxr_grid_layer(&map->grid, kind), *moment, &changes));
    assert_ok(vxr_job_download(&job, changes.changed_count, &list.changed_count, sizeof(uint32_t)));
    list.removed_count = changes.removed_count;
    assert_true(list.changed_count <= VXR_MIN(changes.most_changed, MOST_LISTED));
    assert_true(list.removed_count <= MOST_LISTED);
    vxr_job_copy(&job, changes.changed, list.changed, list.changed_count * sizeof *list.changed);
    vxr_job_copy(&job, changes.removed, list.removed, list.removed_count * sizeof *list.removed);
    assert_ok(vxr_map_end(&job, map, vxr_job_wait(&job)));
    qsort(list.changed, list.changed_count, sizeof *list.changed, vxr_compare_places);
    *moment = changes.moment;
    return list;
}

/* The count in the toy's only page, which must lie at (3, 0, 1). */
static int only_count(vxr_map *map)
{
    vxr_snapshot *snapshot = scene_snapshot(stream_of(map), map);
    const vxr_snapshot_layer *toy = vxr_snapshot_find_layer(snapshot, "toy");
    assert_int_equal(toy->count, 1);
    assert_int_equal(toy->block_size, sizeof(toy_block));
    const toy_block block = *(const toy_block *)toy->blocks;
    assert_true(block.place.x == 3 && block.place.y == 0 && block.place.z == 1);
    vxr_snapshot_destroy(&snapshot);
    return block.counts[77];
}

static void a_layer_has_pages_only_where_it_wishes(void **unused)
{
    (void)unused;
    vxr_map *map = toy_map(test_device(), NULL, 0);
    assert_ok(add_ray(map, 20, 0, 1)); /* through that block, before it has a page, and no hit */
    assert_ok(vxr_map_clear_box(stream_of(map), map, &(vxr_box){{-9, -9, -9}, {9, 9, 9}}));
    assert_ok(add_ray(map, 3, 0, 0));
    assert_int_equal(only_count(map), 1);
    assert_int_equal(scene_stats(stream_of(map), map).blocks, 4); /* occupancy has none there */
    assert_ok(add_ray(map, 20, 0, 1));
    assert_int_equal(only_count(map), 2);

    vxr_snapshot *saved = scene_snapshot(stream_of(map), map);
    vxr_map *copy = toy_map(test_device(), saved, 0), *plain = scene_restore(test_device(), saved);
    assert_int_equal(only_count(copy), 2);
    scene_assert_same(stream_of(plain), plain, saved);
    assert_ok(vxr_map_merge(stream_of(copy), copy, saved));
    assert_int_equal(only_count(copy), 4);
    assert_ok(vxr_map_decay(stream_of(copy), copy, 2, 1));
    assert_int_equal(only_count(copy), 1);
    vxr_snapshot_destroy(&saved);
    vxr_map_destroy(&map);
    vxr_map_destroy(&copy);
    vxr_map_destroy(&plain);
}

static void each_consumer_sees_what_really_changed_in_its_layer(void **unused)
{
    (void)unused;
    vxr_map *map = toy_map(test_device(), NULL, 0);
    uint64_t toy = 0, occupancy = 0, lazy = 0;
    for (int frame = 0; frame < 8; frame++) {
        assert_ok(add_ray(map, 3, 0, 0));
        assert_int_equal(follow(map, &toy_layer, &toy).changed_count, frame < TOY_MOST);
        /* Five misses reach the lower clamp, and five hits the upper. */
        assert_int_equal(follow(map, &vxr_occupancy_layer, &occupancy).changed_count,
                         frame < 5 ? 4 : 0);
        if (frame == 1)
            follow(map, &toy_layer, &lazy);
    }
    assert_int_equal(follow(map, &toy_layer, &lazy).changed_count, 1);

    assert_ok(vxr_map_keep_box(stream_of(map), map, &(vxr_box){{-9, -9, -9}, {9, 9, 0.99}}));
    const listing gone = follow(map, &toy_layer, &toy);
    assert_true(gone.changed_count == 0 && gone.removed_count == 1);
    assert_true(gone.removed[0].place.x == 3 && gone.removed[0].place.z == 1);
    const listing kept = follow(map, &vxr_occupancy_layer, &occupancy);
    assert_true(kept.changed_count == 0 && kept.removed_count == 0);
    vxr_map_destroy(&map);
}

static void a_saturated_still_view_reports_no_changes(void **unused)
{
    (void)unused;
    uint64_t state = 1, moment = 0;
    const vxr_intrinsics lens = scene_lens(64, 48);
    const vxr_pose pose = scene_random_pose(&state, 1);
    vxr_pixels depth = scene_rough(&state, &lens, 2);
    vxr_map *map = scene_map(test_device(), 0.05, 0);
    for (int frame = 0; frame < 7; frame++) {
        assert_ok(scene_add(test_stream(), map, &lens, 0, &depth, &pose, NULL));
        vxr_map_changes *changes = NULL;
        assert_ok(vxr_map_changes_since(test_stream(), map, moment, &changes));
        assert_int_equal(changes->blocks->count,
                         frame < 5 ? scene_stats(test_stream(), map).blocks : 0);
        moment = changes->moment;
        vxr_map_changes_destroy(&changes);
    }
    vxr_map_destroy(&map);
    vxr_pixels_destroy(&depth);
}

static void numbers_last_and_freed_ones_are_used_again(void **unused)
{
    (void)unused;
    vxr_map *map = toy_map(test_device(), NULL, 0);
    assert_ok(add_ray(map, 3, -2, 0));
    assert_ok(add_ray(map, 3, 0, 0));
    const listing first = follow(map, &vxr_occupancy_layer, &(uint64_t){0});
    size_t memory = 0;
    for (int y = 2; y < 300; y++) {
        const vxr_box before = {{-9, y == 2 ? -9 : 1, -9}, {9, y == 2 ? -0.5 : y, 9}};
        assert_ok(vxr_map_clear_box(stream_of(map), map, &before));
        assert_ok(add_ray(map, 3, y, 0));
        if (y == 20)
            memory = scene_stats(stream_of(map), map).memory;
    }
    const listing last = follow(map, &vxr_occupancy_layer, &(uint64_t){0});
    assert_true(first.changed_count == 8 && last.changed_count == 8);
    for (size_t x = 0; x < 4; x++) {
        assert_memory_equal(&last.changed[2 * x], &first.changed[2 * x + 1], sizeof *last.changed);
        assert_true(last.changed[2 * x + 1].number < 10); /* there were never more blocks */
    }
    assert_int_equal(scene_stats(stream_of(map), map).memory, memory);
    vxr_map_destroy(&map);
}

static void the_cap_counts_every_layer(void **unused)
{
    (void)unused;
    const size_t cap = 52000;
    vxr_map *map = toy_map(test_device(), NULL, cap), *plain = scene_map(test_device(), VOXEL, cap);
    int rays = 0, plain_rays = 0;
    while (add_ray(map, 3, rays, 0) == VXR_OK)
        rays++;
    assert_contains(vxr_message(), "memory cap");
    while (add_ray(plain, 3, plain_rays, 0) == VXR_OK)
        plain_rays++;
    assert_true(rays == 9 && plain_rays == 11);
    assert_int_equal(follow(map, &toy_layer, &(uint64_t){0}).changed_count, rays);
    assert_int_equal(scene_stats(stream_of(map), map).blocks, 4 * rays);
    assert_true(scene_stats(stream_of(map), map).memory <= cap);

    /* Occupancy cannot use the pages that the toy gives back. */
    assert_ok(vxr_map_decay(stream_of(map), map, 99, 1));
    for (int y = 0; add_ray(map, 20, y, 0) == VXR_OK; y++)
        assert_true(scene_stats(stream_of(map), map).memory <= cap);
    vxr_map_destroy(&map);
    vxr_map_destroy(&plain);
}

static vxr_snapshot *map_of_scans(vxr_device *device, size_t at_once, double range)
{
    uint64_t state = 2;
    vxr_map *map = toy_map(device, NULL, 0);
    vxr_buffer scans[SCANS] = {{0}};
    vxr_map_frame frames[SCANS] = {0};
    for (int i = 0; i < SCANS; i++) {
        float points[POINTS * 3];
        for (int j = 0; j < POINTS * 3; j++)
            points[j] = (float)(8 * test_random_unit(&state) - 4);
        assert_ok(vxr_buffer_create(&scans[i], device, float[3], POINTS, NULL));
        assert_ok(vxr_buffer_upload(stream_of(map), points, sizeof points, scans[i]));
    }
    vxr_job job;
    vxr_map_begin(&job, __func__, stream_of(map), map, VXR_WRITE);
    for (int i = 0; i < SCANS; i++) {
        const vxr_pose pose = scene_random_pose(&state, 4);
        frames[i].readings.points = vxr_job_buffer(&job, "points", scans[i], VXR_READ);
        assert_ok(vxr_map_frame_plan(&frames[i], &map->grid, &pose,
                                     VXR_OPTIONS(vxr_ray_options, .max_range = range)));
    }
    for (size_t i = 0; i < SCANS; i += at_once)
        assert_ok(vxr_grid_integrate(&job, &map->grid, frames + i, at_once, &(size_t){0}));
    assert_ok(vxr_map_end(&job, map, VXR_OK));
    for (int i = 0; i < SCANS; i++)
        assert_ok(vxr_buffer_release(&scans[i]));
    vxr_snapshot *snapshot = scene_snapshot(stream_of(map), map);
    vxr_map_destroy(&map);
    return snapshot;
}

/* At the longer range there is no room for the most that a scan could add, so batches are judged.
 */
static void batches_give_every_layer_the_same_pages(void **unused)
{
    (void)unused;
    vxr_device *cpu = NULL, *late = late_kernel_device(NULL);
    assert_ok(vxr_device_create(&cpu, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 1)));
    for (int round = 0; round < 4; round++) {
        const double range = round % 2 ? 90 : 4;
        vxr_snapshot *expected = map_of_scans(cpu, 1, range);
        vxr_snapshot *actual = map_of_scans(round < 2 ? test_device() : late, SCANS, range);
        assert_true(expected->layers->count > 100);
        assert_int_equal(actual->count, expected->count);
        assert_memory_equal(actual->blocks, expected->blocks, actual->count * sizeof(vxr_block));
        assert_int_equal(actual->layers->count, expected->layers->count);
        assert_memory_equal(actual->layers->blocks, expected->layers->blocks,
                            actual->layers->count * sizeof(toy_block));
        vxr_snapshot_destroy(&expected);
        vxr_snapshot_destroy(&actual);
    }
    assert_ok(vxr_device_destroy(&cpu));
    assert_ok(vxr_device_destroy(&late));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_layer_has_pages_only_where_it_wishes),
        cmocka_unit_test(each_consumer_sees_what_really_changed_in_its_layer),
        cmocka_unit_test(a_saturated_still_view_reports_no_changes),
        cmocka_unit_test(numbers_last_and_freed_ones_are_used_again),
        cmocka_unit_test(the_cap_counts_every_layer),
        cmocka_unit_test(batches_give_every_layer_the_same_pages),
    };
    return test_main(tests);
}
