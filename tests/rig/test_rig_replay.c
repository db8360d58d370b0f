/* A replay gives the map of one thread that adds the frames by time and then by camera. */
#include <math.h>
#include <stdlib.h>

#include "rigging.h"

enum {
    CAMERAS = 5,
    FRAMES = 24,
};

typedef struct shot {
    int camera, millimetres;
    double time;
} shot;

/* One hit reaches the clamp, so a hit and a miss give another value than a miss and a hit. */
static const vxr_map_options tight_clamps = {sizeof tight_clamps, .highest = 0.6};

/* The body moves on every second, so that later frames cannot bury a mistake. */
static vxr_pose body_at(double time)
{
    return pose_at(0, 2 * floor(time), 0);
}

/* Walls at a few distances clear one another. The cameras run at different rates, and many of their
 * times are equal. */
static void plan_shots(shot shots[CAMERAS][FRAMES])
{
    uint64_t state = 7;
    for (int camera = 0; camera < CAMERAS; camera++)
        for (int i = 0; i < FRAMES; i++)
            shots[camera][i] = (shot){camera, 1025 + 200 * test_random_between(&state, 0, 2),
                                      0.25 * (camera % 3 + 1) * i};
}

static int by_time_then_camera(const void *first, const void *second)
{
    const shot *a = first, *b = second;
    return a->time != b->time ? (a->time < b->time ? -1 : 1) : a->camera - b->camera;
}

static int by_time_then_last_camera(const void *first, const void *second)
{
    const shot *a = first, *b = second;
    return a->time != b->time ? by_time_then_camera(a, b) : b->camera - a->camera;
}

static void sort_shots(shot shots[CAMERAS * FRAMES], int (*order)(const void *, const void *))
{
    plan_shots((shot(*)[FRAMES])shots);
    qsort(shots, (size_t)CAMERAS * FRAMES, sizeof *shots, order);
}

/* With no rig, and always on the CPU. */
static vxr_snapshot *map_in_order(int (*order)(const void *, const void *))
{
    shot shots[CAMERAS * FRAMES];
    sort_shots(shots, order);
    vxr_device *device = NULL;
    vxr_map *map = NULL;
    vxr_camera *camera = NULL;
    assert_ok(vxr_device_create(&device, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 1)));
    assert_ok(vxr_map_create(&map, device, &tight_clamps));
    assert_ok(vxr_camera_create(&camera, device, &small_lens, NULL));
    for (int i = 0; i < CAMERAS * FRAMES; i++) {
        vxr_pixels pixels = wall_pixels(&small_lens, shots[i].millimetres);
        vxr_image depth = test_upload(vxr_device_stream(device), &pixels);
        vxr_pose pose = body_at(shots[i].time);
        pose.matrix[0][3] = 0.02 * shots[i].camera;
        assert_ok(vxr_map_add_depth(vxr_device_stream(device), map, camera, depth, &pose, NULL));
        assert_ok(vxr_image_release(&depth));
        vxr_pixels_destroy(&pixels);
    }
    vxr_snapshot *snapshot = snapshot_of(device, map);
    vxr_camera_destroy(&camera);
    vxr_map_destroy(&map);
    assert_ok(vxr_device_destroy(&device));
    return snapshot;
}

static rigging make_replay(vxr_device *device, vxr_rig_camera *cameras[CAMERAS])
{
    rigging r = {device};
    assert_ok(vxr_map_create(&r.map, device, &tight_clamps));
    assert_ok(vxr_rig_create(&r.rig, device, r.map, VXR_OPTIONS(vxr_rig_options, .replay = true)));
    for (int i = 0; i < CAMERAS; i++) {
        const vxr_pose mounting = pose_at(0.02 * i, 0, 0);
        cameras[i] = rigging_join(&r, .mounting = &mounting, .queue = 1 + i,
                                  .when_full = VXR_FULL_DROP_OLDEST);
    }
    return r;
}

static void assert_maps_as_in_order(rigging *r)
{
    assert_ok(vxr_rig_flush(r->rig));
    vxr_snapshot *actual = snapshot_of(r->device, r->map);
    vxr_snapshot *expected = map_in_order(by_time_then_camera);
    assert_true(snapshots_equal(actual, expected));
    vxr_snapshot_destroy(&actual);
    vxr_snapshot_destroy(&expected);
    rigging_destroy(r);
}

static void the_order_matters_to_these_shots(void **unused)
{
    (void)unused;
    vxr_snapshot *right = map_in_order(by_time_then_camera);
    vxr_snapshot *wrong = map_in_order(by_time_then_last_camera);
    assert_false(snapshots_equal(right, wrong));
    vxr_snapshot_destroy(&right);
    vxr_snapshot_destroy(&wrong);
}

static vxr_status push_shot(vxr_rig_camera *camera, const shot *s)
{
    const vxr_pose body = body_at(s->time);
    return push_wall(camera, s->millimetres, s->time, &body);
}

typedef struct feeder {
    pthread_t thread;
    vxr_rig_camera *camera;
    const shot *shots;
    uint64_t state;
    vxr_status status;
} feeder;

static void *feed_by_fits(void *data)
{
    feeder *self = data;
    for (int i = 0; i < FRAMES && !self->status; i++) {
        if (test_random_between(&self->state, 0, 5) == 0)
            sleep_for(0.001);
        self->status = push_shot(self->camera, &self->shots[i]);
    }
    vxr_rig_leave(&self->camera);
    return NULL;
}

static void threads_at_any_pace_give_one_map(void **unused)
{
    (void)unused;
    shot shots[CAMERAS][FRAMES];
    plan_shots(shots);
    uint64_t seed = 1;
    for (vxr_device *const *device = test_variants(); *device; device++) {
        for (int run = 0; run < 2; run++) {
            vxr_rig_camera *cameras[CAMERAS];
            rigging r = make_replay(*device, cameras);
            feeder feeders[CAMERAS];
            for (int i = CAMERAS - 1; i >= 0; i--) {
                feeders[i] = (feeder){.camera = cameras[i], .shots = shots[i], .state = seed++};
                assert_int_equal(
                    pthread_create(&feeders[i].thread, NULL, feed_by_fits, &feeders[i]), 0);
            }
            for (int i = 0; i < CAMERAS; i++) {
                pthread_join(feeders[i].thread, NULL);
                assert_int_equal(feeders[i].status, VXR_OK);
            }
            assert_maps_as_in_order(&r);
        }
    }
}

static void one_thread_feeds_all_by_advancing(void **unused)
{
    (void)unused;
    shot shots[CAMERAS * FRAMES];
    sort_shots(shots, by_time_then_camera);
    vxr_rig_camera *cameras[CAMERAS];
    rigging r = make_replay(test_device(), cameras);
    for (const shot *s = shots; s < shots + CAMERAS * FRAMES; s++) {
        for (int i = 0; i < CAMERAS; i++)
            assert_ok(vxr_rig_advance(cameras[i], s->time));
        assert_ok(push_shot(cameras[s->camera], s));
    }
    for (int i = 0; i < CAMERAS; i++)
        assert_ok(vxr_rig_leave(&cameras[i]));
    assert_maps_as_in_order(&r);
}

static void a_frame_waits_for_a_silent_camera(void **unused)
{
    (void)unused;
    rigging r = rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .replay = true));
    vxr_rig_camera *silent = rigging_join(&r, .is_static = true, .name = "silent");
    vxr_rig_camera *busy = rigging_join(&r, .is_static = true);
    assert_ok(push_wall(busy, 1000, 5, NULL));
    assert_ok(vxr_rig_advance(silent, 5));
    sleep_for(0.03);
    assert_int_equal(stats_of(busy).pending, 1);
    assert_ok(vxr_rig_advance(silent, 5.5));
    await(stats_of(busy).integrated == 1);

    assert_fails(push_wall(silent, 1000, 5.25, NULL), VXR_ERROR_ARGUMENT, "silent", "5.25", "fall");
    assert_int_equal(stats_of(silent).pushed, 0);

    assert_ok(push_wall(busy, 1000, 9, NULL));
    vxr_rig_destroy(&r.rig);
    vxr_snapshot *snapshot = snapshot_of(r.device, r.map);
    assert_int_equal(snapshot->frames, 2);
    vxr_snapshot_destroy(&snapshot);
    rigging_destroy(&r);
}

static void a_window_follows_the_cameras(void **unused)
{
    (void)unused;
    rigging r =
        rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .replay = true, .window = 3));
    const vxr_pose far_left = pose_at(0, 20, 0);
    vxr_rig_camera *cameras[] = {rigging_join(&r, .mounting = NULL),
                                 rigging_join(&r, .mounting = &far_left)};
    for (int i = 0; i <= 40; i++) {
        const vxr_pose body = pose_at(i, 0, 0);
        assert_ok(push_wall(cameras[0], 1025, 0.5 * i, &body));
        assert_ok(push_wall(cameras[1], 1025, 0.5 * i, &body));
    }
    assert_ok(vxr_rig_flush(r.rig));
    /* The last second began at x = 38. */
    vxr_snapshot *snapshot = snapshot_of(r.device, r.map);
    for (int x = 0; x <= 40; x++) {
        assert_int_equal(is_occupied(snapshot, x + 0.11, 0.01, 1.025), x >= 35);
        assert_int_equal(is_occupied(snapshot, x + 0.11, 20.01, 1.025), x >= 35);
    }
    vxr_snapshot_destroy(&snapshot);
    rigging_destroy(&r);
}

static void the_map_decays_by_the_frames_times(void **unused)
{
    (void)unused;
    rigging r =
        rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .replay = true, .half_life = 8));
    vxr_rig_camera *camera = rigging_join(&r, .is_static = true);
    for (int i = 0; i <= 80; i++)
        assert_ok(push_wall(camera, i == 0 ? 1025 : 0, 1000 + i / 10.0, NULL));
    assert_ok(vxr_rig_flush(r.rig));
    vxr_snapshot *snapshot = snapshot_of(r.device, r.map);
    const int half = snapshot->rule.hit / 2;
    assert_in_range(vxr_snapshot_voxel(snapshot, (vxr_voxel){0, 0, 20}), half - 16, half);
    vxr_snapshot_destroy(&snapshot);
    rigging_destroy(&r);
}

static vxr_intrinsics lens_of(int camera)
{
    static const struct {
        vxr_lens model;
        double k1;
    } lenses[] = {
        {VXR_LENS_PINHOLE, 0},
        {VXR_LENS_BROWN_CONRADY, -0.2},
        {VXR_LENS_KANNALA_BRANDT, 0.05},
        {VXR_LENS_INVERSE_BROWN_CONRADY, 0.2},
    };
    const int width = 80 + 7 * camera, height = 60 + camera;
    const double focal = 70.0 + 5 * camera;
    return (vxr_intrinsics){width,
                            height,
                            focal,
                            focal,
                            width / 2.0,
                            height / 2.0,
                            lenses[camera / 2].model,
                            {lenses[camera / 2].k1}};
}

static void eight_cameras_with_equal_times_keep_their_lenses_and_scales(void **unused)
{
    (void)unused;
    for (int replay = 0; replay < 2; replay++) {
        rigging r = rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .replay = replay));
        vxr_rig_camera *cameras[8] = {NULL};
        const vxr_pose origin = pose_at(0, 0, 0);
        assert_ok(vxr_rig_add_pose(r.rig, 1.7e9, &origin));
        for (int i = 0; i < 8; i++) {
            const vxr_intrinsics lens = lens_of(i);
            const vxr_pose mounting = pose_at(10.0 * i, 0, 0);
            cameras[i] = rigging_join_with(
                &r, VXR_OPTIONS(vxr_rig_camera_options, .intrinsics = &lens, .mounting = &mounting,
                                .depth_scale = i % 2 ? 0.0001 : 0.001));
        }
        for (int i = 0; i < 8; i++) {
            const vxr_intrinsics lens = lens_of(i);
            vxr_pixels wall = wall_pixels(&lens, (2025 + 100 * i) * (i % 2 ? 10 : 1));
            assert_ok(vxr_rig_push(cameras[i], &wall, 1.7e9, NULL));
            vxr_pixels_destroy(&wall);
        }
        assert_ok(vxr_rig_flush(r.rig));

        vxr_snapshot *snapshot = snapshot_of(r.device, r.map);
        vxr_voxels *occupied = NULL;
        assert_int_equal(snapshot->frames, 8);
        assert_ok(vxr_snapshot_occupied(snapshot, &occupied));
        double reach[8] = {0};
        for (const vxr_voxel *v = occupied->voxels; v < occupied->voxels + occupied->count; v++) {
            const int camera = (v->x + 100) / 200;
            assert_int_equal(v->z, 40 + 2 * camera);
            reach[camera] = fmax(reach[camera], 10.0 * camera - (v->x + 0.5) * 0.05);
        }
        /* How far to the left a wall reaches tells the lenses apart, by 5 cm and more. */
        for (int i = 0; i < 8; i++) {
            const vxr_intrinsics lens = lens_of(i);
            double corner[2], middle[2];
            assert_true(vxr_intrinsics_unproject(&lens, (double[]){0, 0}, corner));
            assert_true(vxr_intrinsics_unproject(&lens, (double[]){0, lens.cy}, middle));
            assert_float_equal(reach[i], -fmin(corner[0], middle[0]) * (2.025 + 0.1 * i), 0.026);
        }
        vxr_voxels_destroy(&occupied);
        vxr_snapshot_destroy(&snapshot);
        rigging_destroy(&r);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_order_matters_to_these_shots),
        cmocka_unit_test(threads_at_any_pace_give_one_map),
        cmocka_unit_test(one_thread_feeds_all_by_advancing),
        cmocka_unit_test(a_frame_waits_for_a_silent_camera),
        cmocka_unit_test(a_window_follows_the_cameras),
        cmocka_unit_test(the_map_decays_by_the_frames_times),
        cmocka_unit_test(eight_cameras_with_equal_times_keep_their_lenses_and_scales),
    };
    return test_main(tests);
}
