/* Bad frames, the memory cap and failing allocations. */
#include <math.h>
#include <string.h>

#include "shots.h"
#include "support/late.h"

static void assert_refused(vxr_map *map, vxr_posed_frame good, vxr_posed_frame bad,
                           const char *words)
{
    size_t added = 9;
    assert_fails(vxr_map_add_frames(test_stream(), map, (vxr_posed_frame[]){good, bad}, 2, &added),
                 VXR_ERROR_ARGUMENT, "vxr_map_add_frames", "frame 1", words);
    assert_int_equal(added, 0);
    assert_int_equal(scene_stats(test_stream(), map).frames, 0);
}

static void a_bad_frame_is_named_and_nothing_is_added(void **unused)
{
    (void)unused;
    shot given = shot_of_ball(0);
    vxr_map *map = surface_map(test_device(), 0.05, 0);
    vxr_camera *camera = NULL;
    assert_ok(vxr_camera_create(&camera, test_device(), &given.lens, NULL));
    vxr_posed_frame good = {sizeof good, given.pose, .camera = camera,
                            .depth = test_upload(test_stream(), &given.depth),
                            .colour = test_upload(test_stream(), &given.colour)};
    vxr_image small = {0};
    vxr_buffer points = {0}, colours = {0};
    assert_ok(vxr_image_create(&small, test_device(), 48, 36, VXR_U8C3, NULL));
    assert_ok(vxr_buffer_create(&points, test_device(), float[3], 5, NULL));
    assert_ok(vxr_buffer_create(&colours, test_device(), uint8_t[3], 4, NULL));
    const vxr_pose nowhere = {{{NAN}}};

#define REFUSES(words, ...)                                                                        \
    assert_refused(map, good, (vxr_posed_frame){sizeof good, given.pose, __VA_ARGS__}, words)
    REFUSES("48x36, but its camera is for 96x72", NULL, camera, good.depth, .colour = small,
            .colour_camera = camera);
    REFUSES("no colour_camera", NULL, camera, good.depth, .colour = small);
    REFUSES("colour is f32", NULL, camera, good.depth, .colour = good.depth);
    REFUSES("colour_pose", NULL, camera, good.depth, .colour = good.colour,
            .colour_pose = &nowhere);
    REFUSES("neither depth nor points", NULL, camera);
    REFUSES("both depth and points", NULL, camera, good.depth, points);
    REFUSES("camera is NULL", .depth = good.depth);
    REFUSES("needs its colour_camera", .points = points, .colour = small);
    REFUSES("there are 5 points", .points = points, .point_colours = colours);
    REFUSES("are for points", NULL, camera, good.depth, .point_colours = colours);
    assert_refused(map, good, (vxr_posed_frame){0}, "struct_size");
    assert_ok(vxr_map_add_frames(test_stream(), map, NULL, 0, NULL));
    assert_ok(vxr_map_add_frames(test_stream(), map, &good, 1, NULL));
    assert_true(scene_stats(test_stream(), map).surface_blocks > 0);

    assert_ok(vxr_image_release(&small));
    assert_ok(vxr_image_release(&good.depth));
    assert_ok(vxr_image_release(&good.colour));
    assert_ok(vxr_buffer_release(&points));
    assert_ok(vxr_buffer_release(&colours));
    vxr_camera_destroy(&camera);
    vxr_map_destroy(&map);
    shot_free(&given);
}

static void occupancy_is_the_same_with_a_surface(void **unused)
{
    (void)unused;
    vxr_map *plain = scene_map(test_device(), 0.04, 0), *both = surface_map(test_device(), 0.04, 0);
    add_ball(test_stream(), plain, 0.2);
    add_ball(test_stream(), both, 0.2);
    assert_ok(
        shots_add(test_stream(), plain, &(shot){vxr_pose_identity()}, 1, NULL)); /* no points */
    assert_ok(shots_add(test_stream(), both, &(shot){vxr_pose_identity()}, 1, NULL));
    vxr_snapshot *expected = scene_snapshot(test_stream(), plain);
    assert_null(vxr_snapshot_surface(expected, NULL));
    assert_false(vxr_map_has_surface(plain));
    scene_assert_same(test_stream(), both, expected);
    vxr_snapshot_destroy(&expected);
    vxr_map_destroy(&plain);
    vxr_map_destroy(&both);
}

static void check_cap(vxr_device *device)
{
    vxr_stream *stream = vxr_device_stream(device);
    shot frames[6];
    for (int i = 0; i < 6; i++) {
        frames[i] = shot_of_ball(0);
        frames[i].colour_pose.matrix[1][3] = frames[i].pose.matrix[1][3] = 3.2 * i;
    }

    vxr_map *capped = surface_map(device, 0.04, 1 << 20), *unlimited = surface_map(device, 0.04, 0);
    size_t added;
    assert_fails(shots_add(stream, capped, frames, 6, &added), VXR_ERROR_LIMIT, "memory cap",
                 "raise");
    assert_in_range(added, 1, 5);
    assert_true(scene_stats(stream, capped).memory <= 1 << 20);
    assert_ok(shots_add(stream, unlimited, frames, added, NULL));
    for (int again = 0; again < 2; again++) { /* what needs no more room still goes in */
        vxr_snapshot *expected = scene_snapshot(stream, unlimited);
        assert_same_maps(stream, capped, expected);
        vxr_snapshot_destroy(&expected);
        assert_ok(shots_add(stream, capped, frames, 1, NULL));
        assert_ok(shots_add(stream, unlimited, frames, 1, NULL));
    }
    for (int i = 0; i < 6; i++)
        shot_free(&frames[i]);
    vxr_map_destroy(&capped);
    vxr_map_destroy(&unlimited);
}

static void a_full_cap_loses_nothing(void **unused)
{
    (void)unused;
    check_cap(test_device());
    vxr_device *late = late_kernel_device(NULL);
    check_cap(late);
    assert_ok(vxr_device_destroy(&late));
}

typedef struct expectation {
    shot given;
    vxr_snapshot *map;
} expectation;

static vxr_status add_and_save(vxr_device *device, void *data)
{
    const expectation *expected = data;
    const shot *given = &expected->given;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_status met = VXR_OK;
    vxr_map *map = NULL;
    vxr_camera *camera = NULL;
    vxr_snapshot *snapshot = NULL;
    vxr_posed_frame frame = {sizeof frame, given->pose,
                             VXR_OPTIONS(vxr_ray_options, .max_range = given->max_range)};
    TEST_SURVIVE(met, vxr_map_create(&map, device,
                                     VXR_OPTIONS(vxr_map_options, .voxel = 0.1, .surface = true)));
    TEST_SURVIVE(met, vxr_camera_create(&camera, device, &given->lens, NULL));
    TEST_SURVIVE(met, vxr_image_create(&frame.depth, device, given->lens.width, given->lens.height,
                                       VXR_F32, NULL));
    TEST_SURVIVE(met, vxr_image_upload(stream, &given->depth, frame.depth));
    frame.camera = camera;
    TEST_SURVIVE(met, vxr_map_add_frames(stream, map, &frame, 1, NULL));
    TEST_SURVIVE(met, vxr_map_snapshot(stream, map, &snapshot));
    assert_int_equal(snapshot->layers->count, expected->map->layers->count);
    assert_true(memcmp(snapshot->layers->blocks, expected->map->layers->blocks,
                       snapshot->layers->count * sizeof(vxr_surface_block)) == 0);
    vxr_snapshot_destroy(&snapshot);
    assert_ok(vxr_image_release(&frame.depth));
    vxr_camera_destroy(&camera);
    vxr_map_destroy(&map);
    return met;
}

static void a_failed_allocation_changes_nothing(void **unused)
{
    (void)unused;
    expectation expected = {shot_of_ball(0)};
    vxr_pixels_destroy(&expected.given.colour);
    vxr_map *map = surface_map(test_device(), 0.1, 0);
    assert_ok(shots_add(test_stream(), map, &expected.given, 1, NULL));
    expected.map = scene_snapshot(test_stream(), map);
    vxr_map_destroy(&map);
    test_each_allocation_failing(add_and_save, &expected);
    vxr_snapshot_destroy(&expected.map);
    shot_free(&expected.given);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_frame_is_named_and_nothing_is_added),
        cmocka_unit_test(occupancy_is_the_same_with_a_surface),
        cmocka_unit_test(a_full_cap_loses_nothing),
        cmocka_unit_test(a_failed_allocation_changes_nothing),
    };
    return test_main(tests);
}
