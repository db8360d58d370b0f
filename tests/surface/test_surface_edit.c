/* Forgetting, merging, resuming and following changes. */
#include <math.h>
#include <string.h>

#include <voxrig/map_edit.h>

#include "shots.h"

static const double voxel = 0.04;

static vxr_map *ball_map(double aside)
{
    vxr_map *map = surface_map(test_device(), voxel, 0);
    add_ball(test_stream(), map, aside);
    return map;
}

typedef struct voxel_copy {
    vxr_surface_sample sample;
    vxr_surface_colour colour;
} voxel_copy;

static voxel_copy voxel_in(const vxr_snapshot *snapshot, const vxr_surface_block *place, int cell)
{
    size_t count;
    const vxr_surface_block *blocks = vxr_snapshot_surface(snapshot, &count);
    for (size_t i = 0; i < count; i++)
        if (blocks[i].x == place->x && blocks[i].y == place->y && blocks[i].z == place->z)
            return (voxel_copy){blocks[i].voxels.samples[cell], blocks[i].voxels.colours[cell]};
    return (voxel_copy){{0}};
}

#define FOR_VOXELS(snapshot, block, cell)                                                          \
    for (const vxr_surface_block *block = (snapshot)->layers->blocks,                              \
                                 *end = block + (snapshot)->layers->count;                         \
         block < end; block++)                                                                     \
        for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)

static void boxes_cut_the_surface_at_their_voxels(void **unused)
{
    (void)unused;
    const vxr_box box = {{-INFINITY, 0.05, -INFINITY}, {INFINITY, INFINITY, INFINITY}};
    for (int keep = 0; keep < 2; keep++) {
        vxr_map *map = ball_map(0);
        vxr_snapshot *before = scene_snapshot(test_stream(), map);
        assert_ok((keep ? vxr_map_keep_box : vxr_map_clear_box)(test_stream(), map, &box));
        vxr_snapshot *after = scene_snapshot(test_stream(), map);
        assert_in_range(after->layers->count, 1, before->layers->count - 1);
        FOR_VOXELS(before, block, cell)
        {
            const bool inside = block->y * 8 + cell / 8 % 8 >= 1;
            const voxel_copy expected =
                inside == keep ? voxel_in(before, block, cell) : (voxel_copy){{0}};
            const voxel_copy actual = voxel_in(after, block, cell);
            assert_memory_equal(&actual, &expected, sizeof actual);
        }
        vxr_snapshot_destroy(&before);
        vxr_snapshot_destroy(&after);
        vxr_map_destroy(&map);
    }
}

static void decay_fades_weights_and_at_last_frees_every_page(void **unused)
{
    (void)unused;
    vxr_map *map = ball_map(0);
    vxr_snapshot *before = scene_snapshot(test_stream(), map);
    assert_ok(vxr_map_decay(test_stream(), map, 2, 2));
    vxr_snapshot *after = scene_snapshot(test_stream(), map);
    assert_true(after->layers->count > 0);
    FOR_VOXELS(before, block, cell)
    {
        const voxel_copy old = voxel_in(before, block, cell), now = voxel_in(after, block, cell);
        assert_int_equal(now.sample.weight, old.sample.weight / 8);
        assert_int_equal(now.sample.distance, now.sample.weight ? old.sample.distance : 0);
        assert_int_equal(now.colour.red, now.sample.weight ? old.colour.red : 0);
        assert_int_equal(now.colour.weight > 0, now.sample.weight && old.colour.weight);
    }
    assert_ok(vxr_map_decay(test_stream(), map, 9, 2));
    assert_int_equal(scene_stats(test_stream(), map).surface_blocks, 0);

    /* The pages that were given back are as good as new. */
    add_ball(test_stream(), map, 0);
    before->frames++;
    assert_same_maps(test_stream(), map, before);
    vxr_snapshot_destroy(&before);
    vxr_snapshot_destroy(&after);
    vxr_map_destroy(&map);
}

static void assert_merged(voxel_copy merged, voxel_copy a, voxel_copy b)
{
    const double total = a.sample.weight + b.sample.weight,
                 painted = a.colour.weight + b.colour.weight;
    const int low = a.sample.distance < b.sample.distance ? a.sample.distance : b.sample.distance;
    if (a.sample.weight && b.sample.weight && low >= 0 &&
        (a.sample.distance == INT16_MAX) != (b.sample.distance == INT16_MAX)) {
        assert_int_equal(merged.sample.distance, low);
        return;
    }
    assert_int_equal(merged.sample.weight, total);
    assert_int_equal(merged.colour.weight, painted);
    const double distance =
        (double)a.sample.distance * a.sample.weight + b.sample.distance * b.sample.weight;
    const double blue = a.colour.blue * a.colour.weight + b.colour.blue * b.colour.weight;
    assert_true(fabs(merged.sample.distance * total - distance) <= total / 2);
    assert_true(fabs(merged.colour.blue * painted - blue) <= painted / 2);
}

static void merging_takes_the_weighted_mean_either_way_round(void **unused)
{
    (void)unused;
    vxr_map *maps[2] = {ball_map(-0.5), ball_map(0.4)};
    vxr_snapshot *parts[2] = {scene_snapshot(test_stream(), maps[0]),
                              scene_snapshot(test_stream(), maps[1])};
    for (int i = 0; i < 2; i++)
        assert_ok(vxr_map_merge(test_stream(), maps[i], parts[1 - i]));
    vxr_snapshot *merged = scene_snapshot(test_stream(), maps[0]);
    assert_same_maps(test_stream(), maps[1], merged);
    assert_true(merged->layers->count > parts[0]->layers->count);
    FOR_VOXELS(merged, block, cell)
    assert_merged(voxel_in(merged, block, cell), voxel_in(parts[0], block, cell),
                  voxel_in(parts[1], block, cell));
    vxr_snapshot_destroy(&merged);
    for (int i = 0; i < 2; i++) {
        vxr_snapshot_destroy(&parts[i]);
        vxr_map_destroy(&maps[i]);
    }
}

static void a_resumed_map_goes_on_as_if_never_stopped(void **unused)
{
    (void)unused;
    vxr_map *whole = ball_map(-0.3);
    vxr_snapshot *snapshot = scene_snapshot(test_stream(), whole);
    vxr_map *resumed = scene_restore(test_device(), snapshot);
    assert_true(vxr_map_has_surface(resumed));
    add_ball(test_stream(), whole, 0.3);
    add_ball(test_stream(), resumed, 0.3);
    vxr_snapshot_destroy(&snapshot);
    snapshot = scene_snapshot(test_stream(), whole);
    assert_same_maps(test_stream(), resumed, snapshot);
    vxr_snapshot_destroy(&snapshot);
    vxr_map_destroy(&whole);
    vxr_map_destroy(&resumed);
}

static size_t changed_pages(vxr_map *map, uint64_t *moment)
{
    vxr_map_changes *changes = NULL;
    assert_ok(vxr_map_changes_since(test_stream(), map, *moment, &changes));
    size_t count;
    assert_non_null(vxr_snapshot_surface(changes->blocks, &count));
    *moment = changes->moment;
    vxr_map_changes_destroy(&changes);
    return count;
}

static void a_still_view_settles_and_then_changes_nothing(void **unused)
{
    (void)unused;
    const vxr_pose level = scene_pose_at(-1, 0, 0);
    shot frames[2] = {shot_of_ball(0), shot_of_scan(&ball_and_wall, &level, 16, 2, 60)};
    for (shot *frame = frames; frame < frames + 2; frame++) {
        vxr_map *map = surface_map(test_device(), voxel, 0);
        uint64_t moment = 0;
        for (int i = 1; i <= 65; i++) {
            assert_ok(shots_add(test_stream(), map, frame, 1, NULL));
            if (i >= 63)
                assert_int_equal(changed_pages(map, &moment) > 0, i <= 64);
        }
        frame->pose.matrix[0][3] += 0.01;
        assert_ok(shots_add(test_stream(), map, frame, 1, NULL));
        assert_true(changed_pages(map, &moment) > 0);
        shot_free(frame);
        vxr_map_destroy(&map);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_cut_the_surface_at_their_voxels),
        cmocka_unit_test(decay_fades_weights_and_at_last_frees_every_page),
        cmocka_unit_test(merging_takes_the_weighted_mean_either_way_round),
        cmocka_unit_test(a_resumed_map_goes_on_as_if_never_stopped),
        cmocka_unit_test(a_still_view_settles_and_then_changes_nothing),
    };
    return test_main(tests);
}
