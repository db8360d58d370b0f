/* Situations in which users of other mappers have been bitten. */
#include <math.h>

#include "scenes.h"

static void add_walls(vxr_map *map, float depth, int frames)
{
    const vxr_intrinsics lens = scene_lens(160, 120);
    const vxr_pose pose = scene_pose_at(0.01, 0.02, 0.03);
    vxr_pixels wall = scene_wall(&lens, depth);
    for (int i = 0; i < frames; i++)
        assert_ok(scene_add(test_stream(), map, &lens, 0, &wall, &pose, NULL));
    vxr_pixels_destroy(&wall);
}

static void nothing_in_range_clears_and_no_reading_keeps(void **unused)
{
    (void)unused;
    const struct {
        float depth;
        bool clears;
    } cases[] = {{INFINITY, true}, {1e30F, true}, {0, false},
                 {NAN, false},     {-1, false},   {-INFINITY, false}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        vxr_map *map = scene_map(test_device(), 0.05, 0);
        add_walls(map, 1, 1);
        const vxr_map_stats before = scene_stats(test_stream(), map);
        add_walls(map, cases[i].depth, 3);
        const vxr_map_stats after = scene_stats(test_stream(), map);
        assert_true(before.occupied > 300);
        if (cases[i].clears) {
            /* Rays to other voxel centres may pass just inside the old wall's rim. */
            assert_true(after.occupied < before.occupied / 5);
            vxr_snapshot *snapshot = scene_snapshot(test_stream(), map);
            for (int x = -9; x <= 9; x++)
                assert_in_range(-vxr_snapshot_voxel(snapshot, (vxr_voxel){x, x * 2 / 3, 20}), 1,
                                8192);
            assert_in_range(-vxr_snapshot_voxel(snapshot, (vxr_voxel){0, 0, 99}), 1, 8192);
            assert_int_equal(vxr_snapshot_voxel(snapshot, (vxr_voxel){0, 0, 100}), VXR_UNKNOWN);
            assert_true(after.blocks < 1200); /* a 5 m frustum, and no more */
            vxr_snapshot_destroy(&snapshot);
        } else {
            assert_int_equal(after.occupied, before.occupied);
            assert_int_equal(after.free, before.free);
        }
        vxr_map_destroy(&map);
    }
}

static void wild_points_cast_no_enormous_ray(void **unused)
{
    (void)unused;
    const float points[][3] = {
        {3e38F, 0, 0}, {0, -1e30F, 0}, {INFINITY, 0, 1}, {0, NAN, 1}, {0, 0, 0}};
    vxr_buffer scan = {0};
    assert_ok(vxr_buffer_create(&scan, test_device(), float[3], 5, NULL));
    assert_ok(vxr_buffer_upload(test_stream(), points, sizeof points, scan));
    vxr_map *map = scene_map(test_device(), 1, 0);
    const vxr_pose pose = scene_pose_at(0.5, 0.5, 0.5);
    assert_ok(vxr_map_add_points(test_stream(), map, scan, &pose, NULL));
    const vxr_map_stats stats = scene_stats(test_stream(), map);
    assert_int_equal(stats.occupied, 0);
    assert_int_equal(stats.free, 5 + 4); /* two rays of five voxels from one start */
    vxr_map_destroy(&map);
    assert_ok(vxr_buffer_release(&scan));
}

/* The share of the floor along the way that is occupied, after driving with y down. */
static double floor_left(double metres, double stride, double margin)
{
    const vxr_intrinsics lens = scene_lens(160, 120);
    vxr_pixels depth = scene_wall(&lens, INFINITY);
    for (int v = 60; v < lens.height; v++)
        for (int u = 0; u < lens.width; u++)
            ((float *)depth.data)[v * lens.width + u] = (float)(0.2 * lens.fy / (v - lens.cy));
    vxr_map *map = scene_map(test_device(), 0.05, 0);
    for (int step = 0; step * stride <= metres; step++) {
        const vxr_pose pose = scene_pose_at(0.01, 0.045 - 0.2, step * stride);
        assert_ok(scene_add(test_stream(), map, &lens, 0, &depth, &pose,
                            VXR_OPTIONS(vxr_ray_options, .max_range = 2, .margin = margin)));
    }
    vxr_snapshot *snapshot = scene_snapshot(test_stream(), map);
    int occupied = 0, all = 0;
    for (int z = 20; z < metres / 0.05; z++)
        for (int x = -10; x < 10; x++, all++)
            occupied += vxr_snapshot_voxel(snapshot, (vxr_voxel){x, 0, z}) >= 0;
    vxr_snapshot_destroy(&snapshot);
    vxr_map_destroy(&map);
    vxr_pixels_destroy(&depth);
    return (double)occupied / all;
}

static void a_margin_keeps_a_grazed_floor(void **unused)
{
    (void)unused;
    assert_float_equal(floor_left(10, 0.05, 0), 1, 0);
    /* At a crawl, each voxel is grazed for many frames just after it has left the view. */
    const double plain = floor_left(1.5, 0.003, 0), spared = floor_left(1.5, 0.003, 0.15);
    print_message("floor occupied at a crawl: %.3f, and with a margin %.3f\n", plain, spared);
    assert_true(plain < 0.9 && spared == 1);
}

static vxr_map *map_of_rough_frames(vxr_map *map, int first, int end, const double shift[3])
{
    const vxr_intrinsics lens = scene_lens(64, 48);
    for (int frame = first; frame < end; frame++) {
        uint64_t state = 100 + (uint64_t)frame;
        vxr_pose pose = scene_random_pose(&state, 1);
        for (int axis = 0; shift && axis < 3; axis++)
            pose.matrix[axis][3] += shift[axis];
        vxr_pixels depth = scene_rough(&state, &lens, 3);
        assert_ok(scene_add(test_stream(), map, &lens, 0, &depth, &pose, NULL));
        vxr_pixels_destroy(&depth);
    }
    return map;
}

static void a_far_map_is_the_same_map_shifted(void **unused)
{
    (void)unused;
    const double shift[3] = {5e6, -4e6, 3.2e6};
    vxr_map *near = map_of_rough_frames(scene_map(test_device(), 0.05, 0), 0, 6, NULL);
    vxr_map *far = map_of_rough_frames(scene_map(test_device(), 0.05, 0), 0, 6, shift);
    vxr_snapshot *expected = scene_snapshot(test_stream(), near);
    for (size_t i = 0; i < expected->count; i++) {
        expected->blocks[i].x += 12500000;
        expected->blocks[i].y -= 10000000;
        expected->blocks[i].z += 8000000;
    }
    scene_assert_same(test_stream(), far, expected);
    vxr_snapshot_destroy(&expected);
    vxr_map_destroy(&near);
    vxr_map_destroy(&far);
}

static void a_restored_map_goes_on_as_if_never_saved(void **unused)
{
    (void)unused;
    vxr_map *whole = map_of_rough_frames(scene_map(test_device(), 0.04, 0), 0, 4, NULL),
            *resumed = NULL;
    vxr_snapshot *half = scene_snapshot(test_stream(), whole);
    assert_fails(
        vxr_map_restore(&resumed, test_device(), half, VXR_OPTIONS(vxr_map_options, .voxel = 0.05)),
        VXR_ERROR_ARGUMENT, "0.04", "0.05");
    assert_fails(
        vxr_map_restore(&resumed, test_device(), half, VXR_OPTIONS(vxr_map_options, .hit = 0.9)),
        VXR_ERROR_ARGUMENT, "probabilities");
    assert_fails(vxr_map_restore(&resumed, test_device(), half,
                                 VXR_OPTIONS(vxr_map_options, .max_memory = 9000)),
                 VXR_ERROR_LIMIT, "cap");
    assert_ok(vxr_map_restore(&resumed, test_device(), half, NULL));
    vxr_snapshot *expected = scene_snapshot(test_stream(), map_of_rough_frames(whole, 4, 8, NULL));
    scene_assert_same(test_stream(), map_of_rough_frames(resumed, 4, 8, NULL), expected);
    vxr_snapshot_destroy(&half);
    vxr_snapshot_destroy(&expected);
    vxr_map_destroy(&whole);
    vxr_map_destroy(&resumed);
}

/* At 8 mm the box around a frame is large, and at 5 cm small. */
static void the_cap_refuses_a_frame_and_harms_nothing(void **unused)
{
    (void)unused;
    const vxr_intrinsics lens = scene_lens(64, 48);
    const vxr_pose pose = scene_pose_at(0, 0, 0);
    for (int fine = 0; fine < 2; fine++) {
        const double voxel = fine ? 0.008 : 0.05;
        const size_t cap = fine ? 2 << 20 : 300 << 10;
        vxr_pixels near = scene_wall(&lens, 0.5F), far = scene_wall(&lens, 4.2F);
        vxr_map *capped = scene_map(test_device(), voxel, cap),
                *plain = scene_map(test_device(), voxel, 0);
        assert_ok(scene_add(test_stream(), capped, &lens, 0, &near, &pose, NULL));
        assert_fails(scene_add(test_stream(), capped, &lens, 0, &far, &pose, NULL), VXR_ERROR_LIMIT,
                     "memory cap", "larger voxels");
        assert_ok(scene_add(test_stream(), capped, &lens, 0, &near, &pose, NULL));
        assert_true(scene_stats(test_stream(), capped).memory <= cap);

        for (int i = 0; i < 2; i++)
            assert_ok(scene_add(test_stream(), plain, &lens, 0, &near, &pose, NULL));
        vxr_snapshot *expected = scene_snapshot(test_stream(), plain);
        scene_assert_same(test_stream(), capped, expected);
        vxr_snapshot_destroy(&expected);
        vxr_map_destroy(&capped);
        vxr_map_destroy(&plain);
        vxr_pixels_destroy(&near);
        vxr_pixels_destroy(&far);
    }
}

/* Nothing is waited for between frames, so on a GPU the map grows with frames in flight. */
static void a_corridor_costs_the_same_all_along(void **unused)
{
    (void)unused;
    const vxr_intrinsics lens = scene_lens(32, 24);
    vxr_camera *camera = NULL;
    assert_ok(vxr_camera_create(&camera, test_device(), &lens, NULL));
    vxr_pixels wall = scene_wall(&lens, 3.01F);
    vxr_image depth = test_upload(test_stream(), &wall);
    vxr_map *map = scene_map(test_device(), 0.0625, 0);
    vxr_map_stats first = {0};
    for (int step = 0; step < 250; step++) {
        const vxr_pose pose = scene_pose_at(0, 0, 4.0 * step);
        assert_ok(vxr_map_add_depth(test_stream(), map, camera, depth, &pose, NULL));
        if (step == 0)
            first = scene_stats(test_stream(), map);
    }
    const vxr_map_stats last = scene_stats(test_stream(), map);
    assert_int_equal(last.blocks, 250 * first.blocks);
    assert_int_equal(last.free, 250 * first.free);
    assert_int_equal(last.occupied, 250 * first.occupied);
    assert_int_equal(last.working_memory, first.working_memory);
    assert_true(last.spare_memory < 32 << 20);
    assert_true(last.memory - last.spare_memory < 3 * last.blocks * VXR_BLOCK_VOXELS);
    vxr_map_destroy(&map);
    vxr_camera_destroy(&camera);
    assert_ok(vxr_image_release(&depth));
    vxr_pixels_destroy(&wall);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_in_range_clears_and_no_reading_keeps),
        cmocka_unit_test(wild_points_cast_no_enormous_ray),
        cmocka_unit_test(a_margin_keeps_a_grazed_floor),
        cmocka_unit_test(a_far_map_is_the_same_map_shifted),
        cmocka_unit_test(a_restored_map_goes_on_as_if_never_saved),
        cmocka_unit_test(the_cap_refuses_a_frame_and_harms_nothing),
        cmocka_unit_test(a_corridor_costs_the_same_all_along),
    };
    return test_main(tests);
}
