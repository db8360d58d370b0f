/* The map as an object: results, refusals, threads and failing allocations. */
#include <math.h>
#include <pthread.h>

#include "scenes.h"

typedef struct fixture {
    vxr_camera *camera;
    vxr_image depth;
    vxr_map *map;
} fixture;

static fixture set_up(vxr_device *device)
{
    uint64_t state = 7;
    const vxr_intrinsics lens = scene_lens(64, 48);
    fixture self = {.map = scene_map(device, 0.05, 0)};
    assert_ok(vxr_camera_create(&self.camera, device, &lens, NULL));
    vxr_pixels depth = scene_rough(&state, &lens, 2);
    self.depth = test_upload(vxr_device_stream(device), &depth);
    vxr_pixels_destroy(&depth);
    return self;
}

static void tear_down(fixture *self)
{
    vxr_map_destroy(&self->map);
    vxr_camera_destroy(&self->camera);
    assert_ok(vxr_image_release(&self->depth));
}

static void an_empty_map_gives_an_empty_result(void **unused)
{
    (void)unused;
    vxr_map *map = scene_map(test_device(), 0, 0);
    vxr_voxels *occupied = NULL;
    assert_ok(vxr_map_occupied(test_stream(), map, &occupied));
    assert_non_null(occupied);
    assert_int_equal(occupied->count, 0);
    assert_fails(vxr_map_occupied(test_stream(), map, &occupied), VXR_ERROR_LEAK, "occupied");
    vxr_snapshot *snapshot = scene_snapshot(test_stream(), map);
    assert_int_equal(snapshot->count, 0);
    assert_true(snapshot->voxel == 0.05);
    vxr_snapshot_destroy(&snapshot);
    vxr_voxels_destroy(&occupied);
    vxr_map_destroy(&map);
}

static void occupied_voxels_come_back_sorted(void **unused)
{
    (void)unused;
    fixture self = set_up(test_device());
    uint64_t state = 8;
    for (int frame = 0; frame < 8; frame++) {
        const vxr_pose pose = scene_random_pose(&state, frame < 4 ? 1 : 9e7); /* all 32 bits vary */
        assert_ok(vxr_map_add_depth(test_stream(), self.map, self.camera, self.depth, &pose, NULL));
    }
    vxr_voxels *occupied = NULL;
    assert_ok(vxr_map_occupied(test_stream(), self.map, &occupied));
    vxr_snapshot *snapshot = scene_snapshot(test_stream(), self.map);
    uint64_t expected = 0;
    for (size_t i = 0; i < snapshot->count * VXR_BLOCK_VOXELS; i++)
        expected += snapshot->blocks[i / VXR_BLOCK_VOXELS].log_odds[i % VXR_BLOCK_VOXELS] >= 0;
    assert_true(expected > 5000);
    assert_int_equal(occupied->count, expected);
    assert_int_equal(scene_stats(test_stream(), self.map).occupied, expected);
    for (size_t i = 0; i < occupied->count; i++) {
        const vxr_voxel a = occupied->voxels[i ? i - 1 : 0], b = occupied->voxels[i];
        assert_true(vxr_snapshot_voxel(snapshot, b) >= 0);
        assert_true(!i || (a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z < b.z));
    }
    vxr_voxels_destroy(&occupied);
    vxr_snapshot_destroy(&snapshot);
    tear_down(&self);
}

static void bad_frames_are_refused_by_name(void **unused)
{
    (void)unused;
    fixture self = set_up(test_device());
#define ADD(pose, options)                                                                         \
    vxr_map_add_depth(test_stream(), self.map, self.camera, self.depth, pose, options)
    const vxr_pose good = scene_pose_at(0, 0, 0), nan = scene_pose_at(0, NAN, 0);
    const vxr_pose singular = {{{0}}}, distant = scene_pose_at(0, 0, 1e9);
    assert_fails(ADD(&nan, NULL), VXR_ERROR_ARGUMENT, "vxr_map_add_depth", "pose");
    assert_fails(ADD(&singular, NULL), VXR_ERROR_ARGUMENT, "pose");
    assert_fails(ADD(&distant, NULL), VXR_ERROR_LIMIT, "z = 1e+09");
    assert_fails(ADD(NULL, NULL), VXR_ERROR_ARGUMENT, "pose is NULL");
    assert_fails(ADD(&good, VXR_OPTIONS(vxr_ray_options, .max_range = NAN)), VXR_ERROR_ARGUMENT,
                 "max_range");
    assert_fails(ADD(&good, VXR_OPTIONS(vxr_ray_options, .max_range = 900)), VXR_ERROR_LIMIT,
                 "4000");
    assert_fails(ADD(&good, VXR_OPTIONS(vxr_ray_options, .margin = -1)), VXR_ERROR_ARGUMENT,
                 "margin");
    assert_fails(ADD(&good, VXR_OPTIONS(vxr_ray_options, .min_range = 5)), VXR_ERROR_ARGUMENT,
                 "min_range is 5", "max_range");
    assert_fails(ADD(&good, VXR_OPTIONS(vxr_ray_options, .free_range = -1)), VXR_ERROR_ARGUMENT,
                 "free_range");
    assert_fails(ADD(&good, &(vxr_ray_options){.max_range = 1}), VXR_ERROR_ARGUMENT, "VXR_OPTIONS");
#undef ADD
    assert_fails(vxr_map_add_depth(test_stream(), NULL, self.camera, self.depth, &good, NULL),
                 VXR_ERROR_HANDLE, "map is NULL");

    vxr_image small = {0};
    assert_ok(vxr_image_create(&small, test_device(), 32, 48, VXR_U16, NULL));
    assert_fails(vxr_map_add_depth(test_stream(), self.map, self.camera, small, &good, NULL),
                 VXR_ERROR_ARGUMENT, "32x48", "64x48");
    assert_ok(vxr_image_release(&small));
    vxr_buffer floats = {0};
    assert_ok(vxr_buffer_create(&floats, test_device(), float, 30, NULL));
    assert_fails(vxr_map_add_points(test_stream(), self.map, floats, &good, NULL),
                 VXR_ERROR_ARGUMENT, "4 bytes", "float[3]");
    assert_ok(vxr_buffer_release(&floats));
    assert_int_equal(scene_stats(test_stream(), self.map).frames, 0);
    tear_down(&self);

    assert_fails(
        vxr_map_create(&self.map, test_device(), VXR_OPTIONS(vxr_map_options, .voxel = -1)),
        VXR_ERROR_ARGUMENT, "voxel size");
    assert_fails(vxr_map_create(&self.map, test_device(), VXR_OPTIONS(vxr_map_options, .hit = 0.3)),
                 VXR_ERROR_ARGUMENT, "above 0.5");
    assert_fails(vxr_map_create(&self.map, NULL, NULL), VXR_ERROR_HANDLE, "device");
    assert_null(self.map);
}

enum {
    THREADS = 4,
    FRAMES_EACH = 24
};

typedef struct feeder {
    const fixture *shared;
    int index;
    vxr_status status;
} feeder;

/* Each thread has a room of its own, so their order cannot matter. */
static void *feed(void *data)
{
    feeder *self = data;
    const fixture *shared = self->shared;
    vxr_stream *stream = NULL;
    self->status = vxr_stream_create(&stream, test_device());
    for (int frame = 0; frame < FRAMES_EACH && !self->status; frame++) {
        const vxr_pose pose = scene_pose_at(20.0 * self->index, 0.1 * frame, 0);
        self->status =
            vxr_map_add_depth(stream, shared->map, shared->camera, shared->depth, &pose, NULL);
        vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
        if (frame == 10 && !self->status)
            self->status = vxr_map_measure(stream, shared->map, &stats);
    }
    vxr_stream_destroy(&stream);
    return NULL;
}

static void threads_and_streams_share_a_map(void **unused)
{
    (void)unused;
    fixture together = set_up(test_device()), in_turn = set_up(test_device());
    feeder feeders[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        feed(&(feeder){&in_turn, i});
        feeders[i] = (feeder){&together, i};
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, feed, &feeders[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(feeders[i].status, VXR_OK);
    }
    vxr_snapshot *expected = scene_snapshot(test_stream(), in_turn.map);
    assert_int_equal(expected->frames, THREADS * FRAMES_EACH);
    scene_assert_same(test_stream(), together.map, expected);
    vxr_snapshot_destroy(&expected);
    tear_down(&together);
    tear_down(&in_turn);
}

static void a_warm_frame_allocates_nothing(void **unused)
{
    (void)unused;
    fixture self = set_up(test_device());
    vxr_pool_stats stats[3];
    for (int lap = 0; lap < 3; lap++) {
        uint64_t state = 9;
        for (int frame = 0; frame < 20; frame++) {
            const vxr_pose pose = scene_random_pose(&state, 0.5);
            assert_ok(
                vxr_map_add_depth(test_stream(), self.map, self.camera, self.depth, &pose, NULL));
        }
        stats[lap] = VXR_SIZED(vxr_pool_stats);
        assert_ok(vxr_pool_measure(test_device(), VXR_MEMORY_DEVICE, &stats[lap]));
    }
    assert_int_equal(stats[2].allocations, stats[1].allocations);
    tear_down(&self);
}

static vxr_status use_a_map(vxr_device *device, void *data)
{
    uint64_t *checksum = data;
    vxr_status met = VXR_OK;
    vxr_stream *stream = vxr_device_stream(device);
    const vxr_intrinsics lens = scene_lens(16, 12);
    fixture self = {0};
    vxr_map *copy = NULL;
    vxr_snapshot *snapshot = NULL;
    vxr_voxels *occupied = NULL;
    TEST_SURVIVE(met, vxr_camera_create(&self.camera, device, &lens, NULL));
    TEST_SURVIVE(met, vxr_image_create(&self.depth, device, 16, 12, VXR_U16, NULL));
    TEST_SURVIVE(met, vxr_image_fill(stream, self.depth, 0x0F));
    TEST_SURVIVE(met, vxr_map_create(&self.map, device, NULL));
    for (int frame = 0; frame < 3; frame++) {
        const vxr_pose pose = scene_pose_at(frame * 3, 0, 0);
        const vxr_ray_options *rays =
            VXR_OPTIONS(vxr_ray_options, .max_range = frame == 2 ? 50 : 5);
        TEST_SURVIVE(met,
                     vxr_map_add_depth(stream, self.map, self.camera, self.depth, &pose, rays));
    }
    vxr_posed_depth batch[9];
    for (int i = 0; i < 9; i++)
        batch[i] = (vxr_posed_depth){self.camera, self.depth, scene_pose_at(0, i, 0)};
    size_t added = 0;
    TEST_SURVIVE(met, vxr_map_add_depths(stream, self.map, batch + added, 9 - added, &added));
    TEST_SURVIVE(met, vxr_map_snapshot(stream, self.map, &snapshot));
    TEST_SURVIVE(met, vxr_map_restore(&copy, device, snapshot, NULL));
    TEST_SURVIVE(met, vxr_map_occupied(stream, copy, &occupied));

    uint64_t sum = occupied->count;
    for (size_t i = 0; i < snapshot->count * VXR_BLOCK_VOXELS; i++)
        sum = sum * 31 +
              (uint16_t)snapshot->blocks[i / VXR_BLOCK_VOXELS].log_odds[i % VXR_BLOCK_VOXELS];
    if (*checksum)
        assert_int_equal(sum, *checksum);
    *checksum = sum;
    vxr_voxels_destroy(&occupied);
    vxr_snapshot_destroy(&snapshot);
    vxr_map_destroy(&copy);
    tear_down(&self);
    return met;
}

static void any_allocation_may_fail(void **unused)
{
    (void)unused;
    uint64_t checksum = 0;
    assert_ok(use_a_map(test_device(), &checksum));
    test_each_allocation_failing(use_a_map, &checksum);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_map_gives_an_empty_result),
        cmocka_unit_test(occupied_voxels_come_back_sorted),
        cmocka_unit_test(bad_frames_are_refused_by_name),
        cmocka_unit_test(threads_and_streams_share_a_map),
        cmocka_unit_test(a_warm_frame_allocates_nothing),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return test_main(tests);
}
