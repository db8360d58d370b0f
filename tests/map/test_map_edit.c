/* Forgetting, merging and following changes, against a dense array that is edited by hand. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/map_edit.h>
#include <voxrig/query.h>

#include "scenes.h"

#define VOXEL 0.125

enum {
    SIDE = 32,
    CELLS = SIDE * SIDE * SIDE
};

typedef struct grid {
    int16_t at[CELLS];
} grid;

static vxr_voxel voxel_of(int cell)
{
    return (vxr_voxel){cell % SIDE - 16, cell / SIDE % SIDE - 16, cell / SIDE / SIDE - 16};
}

static void read_grid(const vxr_snapshot *snapshot, grid *dense)
{
    for (int cell = 0; cell < CELLS; cell++)
        dense->at[cell] = vxr_snapshot_voxel(snapshot, voxel_of(cell));
}

static void assert_map_is(vxr_map *map, const grid *expected)
{
    static grid actual;
    vxr_snapshot *snapshot = scene_snapshot(test_stream(), map);
    read_grid(snapshot, &actual);
    assert_memory_equal(&actual, expected, sizeof actual);
    assert_int_equal(scene_stats(test_stream(), map).blocks, snapshot->count); /* none is empty */
    vxr_snapshot_destroy(&snapshot);
}

static bool holds_block(const vxr_voxels *places, vxr_voxel voxel)
{
    const vxr_voxel place = {voxel.x >> 3, voxel.y >> 3, voxel.z >> 3};
    for (size_t i = 0; i < places->count; i++)
        if (memcmp(&places->voxels[i], &place, sizeof place) == 0)
            return true;
    return false;
}

/* As a remote viewer would. */
static void catch_up(vxr_map *map, grid *copy, uint64_t *moment)
{
    vxr_map_changes *changes = NULL;
    assert_ok(vxr_map_changes_since(test_stream(), map, *moment, &changes));
    assert_int_equal(changes->whole, *moment == 0);
    for (int cell = 0; cell < CELLS; cell++)
        if (changes->whole || holds_block(changes->removed, voxel_of(cell)))
            copy->at[cell] = VXR_UNKNOWN;
    for (size_t i = 0; i < changes->blocks->count * VXR_BLOCK_VOXELS; i++) {
        const vxr_block *block = &changes->blocks->blocks[i / 512];
        const int x = block->x * 8 + (int)(i % 8), y = block->y * 8 + (int)(i / 8 % 8);
        const int z = block->z * 8 + (int)(i / 64 % 8);
        copy->at[x + 16 + SIDE * (y + 16 + SIDE * (z + 16))] = block->log_odds[i % 512];
    }
    *moment = changes->moment;
    vxr_map_changes_destroy(&changes);
}

static void merge_randomly(uint64_t *state, vxr_map *map, grid *model)
{
    vxr_snapshot *other = scene_random_snapshot(state, VOXEL, 3);
    assert_ok(vxr_map_merge(test_stream(), map, other));
    for (int cell = 0; cell < CELLS; cell++) {
        const int theirs = vxr_snapshot_voxel(other, voxel_of(cell));
        const int sum = theirs + (model->at[cell] == VXR_UNKNOWN ? 0 : model->at[cell]);
        if (theirs != VXR_UNKNOWN)
            model->at[cell] = (int16_t)fmin(fmax(sum, other->rule.lowest), other->rule.highest);
    }
    vxr_snapshot_destroy(&other);
}

static void cut_randomly(uint64_t *state, vxr_map *map, grid *model, bool keep)
{
    int low[3], high[3];
    vxr_box box;
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = ((low[axis] = test_random_between(state, -20, 0)) + 0.3) * VOXEL;
        box.high[axis] = ((high[axis] = test_random_between(state, 0, 20)) + 0.6) * VOXEL;
    }
    assert_ok((keep ? vxr_map_keep_box : vxr_map_clear_box)(test_stream(), map, &box));
    for (int cell = 0; cell < CELLS; cell++) {
        const vxr_voxel v = voxel_of(cell);
        if (keep != (v.x >= low[0] && v.x <= high[0] && v.y >= low[1] && v.y <= high[1] &&
                     v.z >= low[2] && v.z <= high[2]))
            model->at[cell] = VXR_UNKNOWN;
    }
}

static void decay_randomly(uint64_t *state, vxr_map *map, grid *model)
{
    const int halvings = test_random_between(state, 1, 5);
    assert_ok(vxr_map_decay(test_stream(), map, 30.0 * halvings, 30));
    for (int cell = 0; cell < CELLS; cell++) {
        const int faded = model->at[cell] / (1 << halvings);
        model->at[cell] =
            (int16_t)(model->at[cell] == VXR_UNKNOWN || abs(faded) < 409 ? VXR_UNKNOWN : faded);
    }
}

static void any_edits_match_the_model_and_so_does_a_follower(void **unused)
{
    (void)unused;
    static grid model, copy;
    uint64_t state = 1, moment = 0;
    vxr_snapshot *start = scene_random_snapshot(&state, VOXEL, 3);
    vxr_map *map = scene_restore(test_device(), start);
    read_grid(start, &model);
    for (int step = 0; step < 60; step++) {
        const int action = test_random_between(&state, 0, 4);
        if (action < 2)
            merge_randomly(&state, map, &model);
        else if (action < 4)
            cut_randomly(&state, map, &model, action == 3);
        else
            decay_randomly(&state, map, &model);
        assert_map_is(map, &model);
        if (test_random_between(&state, 0, 2) == 0) {
            catch_up(map, &copy, &moment);
            assert_memory_equal(&copy, &model, sizeof copy);
        }
    }
    vxr_snapshot_destroy(&start);
    vxr_map_destroy(&map);
}

static vxr_map_changes *changes_since(vxr_map *map, uint64_t moment)
{
    vxr_map_changes *changes = NULL;
    assert_ok(vxr_map_changes_since(test_stream(), map, moment, &changes));
    return changes;
}

static void a_window_bounds_memory_and_changes_stay_local(void **unused)
{
    (void)unused;
    const vxr_intrinsics lens = scene_lens(24, 18);
    vxr_pixels wall = scene_wall(&lens, 3.01F);
    vxr_map *map = scene_map(test_device(), 0.0625, 700 << 10);
    size_t frame_blocks = 0;
    uint64_t moment = 0, early = 0;
    for (int step = 0; step < 900; step++) {
        const vxr_pose pose = scene_pose_at(0, 0, 4.0 * step);
        const vxr_box window = {{-9, -9, 4.0 * step - 4}, {9, 9, 4.0 * step + 4}};
        assert_ok(scene_add(test_stream(), map, &lens, 0, &wall, &pose, NULL));
        assert_ok(vxr_map_keep_box(test_stream(), map, &window));
        vxr_map_changes *changes = changes_since(map, moment);
        if (step == 0) {
            frame_blocks = changes->blocks->count;
            early = changes->moment;
        }
        assert_int_equal(changes->blocks->count, frame_blocks);
        assert_int_equal(changes->removed->count, step < 2 ? 0 : frame_blocks);
        moment = changes->moment;
        vxr_map_changes_destroy(&changes);
    }
    assert_int_equal(scene_stats(test_stream(), map).blocks, 2 * frame_blocks);

    vxr_map_changes *nothing = changes_since(map, moment), *long_ago = changes_since(map, early);
    assert_true(!nothing->whole && !nothing->blocks->count && !nothing->removed->count);
    assert_true(long_ago->whole && long_ago->blocks->count == 2 * frame_blocks);
    vxr_map_changes_destroy(&nothing);
    vxr_map_changes_destroy(&long_ago);
    assert_fails(vxr_map_changes_since(test_stream(), map, moment + 1, &nothing),
                 VXR_ERROR_ARGUMENT, "not come yet");
    vxr_map_destroy(&map);
    vxr_pixels_destroy(&wall);
}

static void bad_edits_change_nothing(void **unused)
{
    (void)unused;
    uint64_t state = 2;
    vxr_snapshot *other = scene_random_snapshot(&state, VOXEL, 3);
    vxr_map *small = scene_map(test_device(), VOXEL, 9000),
            *fine = scene_map(test_device(), 0.05, 0);
    assert_fails(vxr_map_merge(test_stream(), small, other), VXR_ERROR_LIMIT, "memory cap");
    assert_int_equal(scene_stats(test_stream(), small).blocks, 0);
    assert_fails(vxr_map_merge(test_stream(), fine, other), VXR_ERROR_ARGUMENT, "0.125", "0.05");
    assert_fails(vxr_map_keep_box(test_stream(), fine, &(vxr_box){{0, NAN, 0}, {1, 1, 1}}),
                 VXR_ERROR_ARGUMENT, "along y");
    assert_fails(vxr_map_decay(test_stream(), fine, 1, 0), VXR_ERROR_ARGUMENT, "half_life");
    assert_ok(vxr_map_decay(test_stream(), fine, 1, 1));
    vxr_map_destroy(&small);
    vxr_map_destroy(&fine);
    vxr_snapshot_destroy(&other);
}

static vxr_status edit_and_query(vxr_device *device, void *data)
{
    const vxr_snapshot *other = data;
    static uint64_t expected;
    vxr_status met = VXR_OK;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_map *map = NULL;
    vxr_map_changes *changes = NULL;
    vxr_buffer distances = {0};
    TEST_SURVIVE(met, vxr_map_create(&map, device, VXR_OPTIONS(vxr_map_options, .voxel = VOXEL)));
    TEST_SURVIVE(met, vxr_map_merge(stream, map, other));
    TEST_SURVIVE(met, vxr_map_decay(stream, map, 3, 1));
    TEST_SURVIVE(met, vxr_map_clear_box(stream, map, &(vxr_box){{-9, -9, -9}, {0.3, 9, 9}}));
    TEST_SURVIVE(met, vxr_map_changes_since(stream, map, 1, &changes));
    TEST_SURVIVE(met, vxr_buffer_create(&distances, device, float, 8, NULL));
    TEST_SURVIVE(met, vxr_map_distances(stream, map, &(vxr_region){{0}, {2, 2, 2}}, distances,
                                        (vxr_buffer){0}, NULL));
    uint64_t occupied;
    vxr_snapshot_count(changes->blocks, &occupied, NULL);
    assert_true(occupied > 0 && (!expected || occupied == expected));
    expected = occupied;
    assert_ok(vxr_buffer_release(&distances));
    vxr_map_changes_destroy(&changes);
    vxr_map_destroy(&map);
    return met;
}

static void any_allocation_may_fail(void **unused)
{
    (void)unused;
    uint64_t state = 3;
    vxr_snapshot *other = scene_random_snapshot(&state, VOXEL, 3);
    test_each_allocation_failing(edit_and_query, other);
    vxr_snapshot_destroy(&other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_edits_match_the_model_and_so_does_a_follower),
        cmocka_unit_test(a_window_bounds_memory_and_changes_stay_local),
        cmocka_unit_test(bad_edits_change_nothing),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return test_main(tests);
}
