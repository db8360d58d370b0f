/* Full queues, and cameras that stall, fail, come and go. */
#include "rigging.h"

/* Leaves the rig's thread inside the tap of the frame at time 0. */
static vxr_rig_camera *join_and_jam(rigging *r, gate *g, int queue, vxr_when_full when_full)
{
    g->is_shut = true;
    vxr_rig_camera *camera = rigging_join(r, .is_static = true, .queue = queue,
                                          .when_full = when_full, .tap = gate_tap, .tap_data = g);
    assert_ok(push_wall(camera, 1000, 0, NULL));
    await(g->count == 1);
    return camera;
}

static void a_full_queue_drops_its_oldest(void **unused)
{
    (void)unused;
    gate g = {0};
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *camera = join_and_jam(&r, &g, 3, VXR_FULL_DROP_OLDEST);
    for (int i = 1; i <= 20; i++)
        assert_ok(push_wall(camera, 1025 + 50 * i, i, NULL));
    vxr_rig_stats stats = stats_of(camera);
    assert_int_equal(stats.pushed, 21);
    assert_int_equal(stats.dropped, 17);
    assert_int_equal(stats.pending, 4);

    sleep_for(0.02);
    g.is_shut = false;
    assert_ok(vxr_rig_flush(r.rig));
    stats = stats_of(camera);
    assert_int_equal(stats.integrated, 4);
    assert_int_equal(stats.pending, 0);
    assert_memory_equal(g.times, ((double[]){0, 18, 19, 20}), 4 * sizeof(double));
    assert_true(stats.latency_median >= 0.02 && stats.latency_median <= stats.latency_p99);
    assert_true(stats.latency_p99 == stats.latency_max && stats.rate > 0);

    vxr_snapshot *snapshot = snapshot_of(r.device, r.map);
    assert_true(is_occupied(snapshot, 0, 0, 2.025));
    assert_false(is_occupied(snapshot, 0, 0, 1.875));
    vxr_snapshot_destroy(&snapshot);
    rigging_destroy(&r);
}

static void *push_ten(void *camera)
{
    for (int i = 1; i <= 10; i++)
        push_wall(camera, 1000, i, NULL);
    return NULL;
}

static void a_full_queue_blocks_and_loses_nothing(void **unused)
{
    (void)unused;
    gate g = {0};
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *camera = join_and_jam(&r, &g, 3, VXR_FULL_BLOCK);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, push_ten, camera), 0);
    await(stats_of(camera).pushed >= 4);
    sleep_for(0.03);
    assert_int_equal(stats_of(camera).pushed, 4);

    g.is_shut = false;
    pthread_join(thread, NULL);
    assert_ok(vxr_rig_leave(&camera));
    assert_null(camera);
    assert_int_equal(totals_of(r.rig).integrated, 11);
    for (int i = 0; i <= 10; i++)
        assert_true(g.times[i] == i);
    rigging_destroy(&r);
}

static void threads_may_share_a_camera(void **unused)
{
    (void)unused;
    for (int drops = 0; drops < 2; drops++) {
        rigging r = rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .keep_awake = true));
        vxr_rig_camera *camera =
            rigging_join(&r, .is_static = true, .queue = 1, .when_full = (vxr_when_full)drops);
        pthread_t threads[8];
        for (int i = 0; i < 8; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, push_ten, camera), 0);
        for (int i = 0; i < 8; i++)
            pthread_join(threads[i], NULL);
        assert_ok(vxr_rig_flush(r.rig));
        const vxr_rig_stats stats = stats_of(camera);
        assert_int_equal(stats.integrated + (drops ? stats.dropped : 0), 80);
        rigging_destroy(&r);
    }
}

static void a_flood_does_not_starve_its_neighbour(void **unused)
{
    (void)unused;
    gate g = {0};
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *flood = join_and_jam(&r, &g, 30, VXR_FULL_BLOCK);
    vxr_rig_camera *other = rigging_join(&r, .is_static = true, .tap = gate_tap, .tap_data = &g);
    for (int i = 0; i < 30; i++)
        assert_ok(push_wall(flood, 1000, 0, NULL));
    assert_ok(push_wall(other, 1000, 1, NULL));
    g.is_shut = false;
    assert_ok(vxr_rig_flush(r.rig));
    assert_true(g.times[1] == 1 || g.times[2] == 1);
    rigging_destroy(&r);
}

static vxr_status fail_at_time_one(void *data, vxr_stream *stream, const vxr_rig_frame *frame)
{
    (void)data, (void)stream;
    return frame->time == 1 ? vxr_fail(VXR_ERROR_IO, "the cable is loose") : VXR_OK;
}

static void cameras_that_stall_or_fail_leave_the_others_alone(void **unused)
{
    (void)unused;
    rigging r = rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .pose_wait = 1000));
    vxr_rig_camera *stalled = rigging_join(&r, .is_static = true);
    vxr_rig_camera *lost = rigging_join(&r, .name = "lost");
    vxr_rig_camera *faulty =
        rigging_join(&r, .name = "faulty", .is_static = true, .tap = fail_at_time_one);
    vxr_rig_camera *good = rigging_join(&r, .is_static = true);

    const vxr_rig_buffer *half_filled = NULL;
    assert_ok(vxr_rig_acquire(stalled, &half_filled));
    assert_ok(push_wall(lost, 1000, 0, NULL));
    assert_ok(push_wall(faulty, 1000, 1, NULL));
    for (int i = 0; i < 20; i++)
        assert_ok(push_wall(good, 1000, i, NULL));
    await(stats_of(good).integrated == 20 && stats_of(faulty).failed == 1);
    assert_int_equal(stats_of(lost).pending, 1);

    assert_fails(push_wall(faulty, 1000, 2, NULL), VXR_ERROR_IO, "faulty", "1.000000", "loose");
    assert_ok(push_wall(faulty, 1000, 3, NULL));
    const vxr_pose origin = pose_at(0, 0, 0);
    assert_ok(vxr_rig_add_pose(r.rig, 0, &origin));
    assert_ok(vxr_rig_leave(&stalled));
    assert_fails(vxr_rig_flush(r.rig), VXR_ERROR_IO, "faulty", "loose");
    assert_ok(vxr_rig_flush(r.rig));
    assert_int_equal(totals_of(r.rig).integrated, 22);
    rigging_destroy(&r);
}

static void a_full_map_is_reported_and_kept(void **unused)
{
    (void)unused;
    rigging r = {test_device()};
    assert_ok(
        vxr_map_create(&r.map, r.device, VXR_OPTIONS(vxr_map_options, .max_memory = 1 << 20)));
    assert_ok(vxr_rig_create(&r.rig, r.device, r.map, NULL));
    vxr_rig_camera *camera = rigging_join(&r, .name = "roving");
    vxr_status status = VXR_OK;
    for (int i = 0; i < 1000 && !status; i++) {
        const vxr_pose pose = pose_at(5.0 * i, 0, 0);
        status = push_wall(camera, 3025, i, &pose);
    }
    assert_fails(status, VXR_ERROR_LIMIT, "roving");
    assert_fails(vxr_rig_flush(r.rig), VXR_ERROR_LIMIT, "roving");
    vxr_snapshot *snapshot = snapshot_of(r.device, r.map);
    assert_true(is_occupied(snapshot, 0.03, 0.03, 3.025));
    assert_int_equal(snapshot->frames, stats_of(camera).integrated);
    vxr_snapshot_destroy(&snapshot);
    rigging_destroy(&r);
}

enum {
    VISITORS = 6
};

typedef struct visitor {
    pthread_t thread;
    vxr_rig *rig;
    uint64_t state, pushed;
    vxr_status status;
} visitor;

static vxr_status visit(visitor *self)
{
    const vxr_rig_filter median = {VXR_RIG_MEDIAN};
    const vxr_when_full when_full = (vxr_when_full)test_random_between(&self->state, 0, 1);
    vxr_rig_camera *camera = NULL;
    VXR_TRY(
        vxr_rig_join(&camera, self->rig,
                     VXR_OPTIONS(vxr_rig_camera_options, .intrinsics = &small_lens, .queue = 2,
                                 .filters = &median, .filter_count = 1, .when_full = when_full)));
    for (int left = test_random_between(&self->state, 0, 12); left > 0; left--, self->pushed++) {
        const vxr_pose pose = pose_at(0, 0, 0);
        VXR_TRY(vxr_rig_add_pose(self->rig, 0, &pose));
        VXR_TRY(push_wall(camera, 500, 0, left % 2 ? &pose : NULL));
    }
    return vxr_rig_leave(&camera);
}

static void *keep_visiting(void *data)
{
    visitor *self = data;
    for (int i = 0; i < 15 && !self->status; i++)
        self->status = visit(self);
    return NULL;
}

/* Returns the frames pushed. Meanwhile the map is read, and the rig flushed. */
static uint64_t churn(rigging *r, uint64_t seed)
{
    visitor visitors[VISITORS];
    for (int i = 0; i < VISITORS; i++) {
        visitors[i] = (visitor){.rig = r->rig, .state = seed + (uint64_t)i};
        assert_int_equal(pthread_create(&visitors[i].thread, NULL, keep_visiting, &visitors[i]), 0);
    }
    uint64_t pushed = 0;
    for (int i = 0; i < VISITORS; i++) {
        vxr_snapshot *snapshot = snapshot_of(r->device, r->map);
        vxr_snapshot_destroy(&snapshot);
        assert_ok(vxr_rig_flush(r->rig));
        pthread_join(visitors[i].thread, NULL);
        assert_int_equal(visitors[i].status, VXR_OK);
        pushed += visitors[i].pushed;
    }
    return pushed;
}

static size_t live_bytes(vxr_device *device, vxr_memory memory)
{
    vxr_pool_stats stats = VXR_SIZED(vxr_pool_stats);
    assert_ok(vxr_pool_measure(device, memory, &stats));
    return stats.live;
}

static void cameras_come_and_go_and_every_frame_is_counted(void **unused)
{
    (void)unused;
    rigging r = rigging_create(test_device(), NULL);
    uint64_t pushed = churn(&r, 100);
    const size_t pinned = live_bytes(r.device, VXR_MEMORY_PINNED);
    pushed += churn(&r, 200);
    assert_int_equal(live_bytes(r.device, VXR_MEMORY_PINNED), pinned);

    const vxr_rig_stats stats = totals_of(r.rig);
    vxr_snapshot *snapshot = snapshot_of(r.device, r.map);
    assert_true(stats.dropped > 0);
    assert_int_equal(stats.pushed, pushed);
    assert_int_equal(stats.integrated + stats.dropped, pushed);
    assert_int_equal(snapshot->frames, stats.integrated);
    vxr_snapshot_destroy(&snapshot);
    rigging_destroy(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_queue_drops_its_oldest),
        cmocka_unit_test(a_full_queue_blocks_and_loses_nothing),
        cmocka_unit_test(threads_may_share_a_camera),
        cmocka_unit_test(a_flood_does_not_starve_its_neighbour),
        cmocka_unit_test(cameras_that_stall_or_fail_leave_the_others_alone),
        cmocka_unit_test(a_full_map_is_reported_and_kept),
        cmocka_unit_test(cameras_come_and_go_and_every_frame_is_counted),
    };
    return test_main(tests);
}
