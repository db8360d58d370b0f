/* The ring's rules, bad arguments and failing allocations. */
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig/tally.h"
#include "rigging.h"

static void a_driver_holds_buffers_and_returns_them_in_any_order(void **unused)
{
    (void)unused;
    gate g = {0};
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *camera = rigging_join(&r, .name = "front", .is_static = true, .held = 3,
                                          .tap = gate_tap, .tap_data = &g);
    vxr_rig_camera *other = rigging_join(&r, .is_static = true);
    const vxr_rig_buffer *buffers[4] = {NULL};
    for (int i = 0; i < 3; i++) {
        assert_ok(vxr_rig_acquire(camera, &buffers[i]));
        const vxr_pixels *pixels = &buffers[i]->pixels[0];
        for (int y = 0; y < pixels->height; y++)
            for (int x = 0; x < pixels->width; x++)
                ((uint16_t *)vxr_pixels_row(pixels, y))[x] = (uint16_t)(1025 + 1000 * i);
    }
    assert_fails(vxr_rig_acquire(camera, &buffers[3]), VXR_ERROR_LIMIT, "front", "held", "3");
    assert_fails(vxr_rig_acquire(other, &buffers[0]), VXR_ERROR_LEAK, "buffer");
    assert_fails(vxr_rig_submit(other, &buffers[0], 0, NULL), VXR_ERROR_HANDLE, "not acquired");
    assert_fails(vxr_rig_submit(camera, &buffers[0], NAN, NULL), VXR_ERROR_ARGUMENT, "time");

    const vxr_rig_buffer *stale = buffers[2];
    assert_ok(vxr_rig_submit(camera, &buffers[2], 2, NULL));
    assert_ok(vxr_rig_discard(camera, &buffers[1]));
    assert_ok(vxr_rig_submit(camera, &buffers[0], 0, NULL));
    assert_true(!buffers[0] && !buffers[1] && !buffers[2]);
    assert_ok(vxr_rig_discard(camera, &buffers[1]));
    assert_fails(vxr_rig_submit(camera, &stale, 3, NULL), VXR_ERROR_HANDLE, "given back");
    assert_fails(vxr_rig_discard(camera, &stale), VXR_ERROR_HANDLE, "given back");

    assert_ok(vxr_rig_flush(r.rig));
    assert_true(g.count == 2 && g.times[0] == 2 && g.times[1] == 0);
    vxr_snapshot *snapshot = snapshot_of(r.device, r.map);
    assert_true(is_occupied(snapshot, 0.01, 0.01, 1.025) &&
                is_occupied(snapshot, 0.03, 0.03, 3.025));
    assert_false(is_occupied(snapshot, 0.02, 0.02, 2.025));
    vxr_snapshot_destroy(&snapshot);
    rigging_destroy(&r);
}

#define assert_refused(word, ...)                                                                  \
    assert_fails(vxr_rig_join(&camera, r.rig,                                                      \
                              VXR_OPTIONS(vxr_rig_camera_options, .name = "odd", __VA_ARGS__)),    \
                 VXR_ERROR_ARGUMENT, "odd", word)

static void bad_cameras_are_refused_by_name(void **unused)
{
    (void)unused;
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *camera = NULL;
    const vxr_intrinsics *lens = &small_lens;
    const vxr_stereo_calibration pair = {small_lens, small_lens, pose_at(0.1, 0, 0)};
    const vxr_rig_filter negative = {VXR_RIG_MEDIAN,
                                     .median = VXR_OPTIONS(vxr_median_options, .width = -99)};
    const vxr_difference_options change = VXR_SIZED(vxr_difference_options);
    assert_refused("either", .queue = 1);
    assert_refused("either", .intrinsics = lens, .stereo = &pair);
    assert_refused("fx", .intrinsics = &(vxr_intrinsics){32, 24});
    assert_refused("u8", .intrinsics = lens, .format = VXR_U8);
    assert_refused("depth scale", .intrinsics = lens, .depth_scale = -1);
    assert_refused("depth_scale", .stereo = &pair, .depth_scale = 1);
    assert_refused("f32", .stereo = &pair, .format = VXR_F32);
    assert_refused("paths", .stereo = &pair,
                   .matching = VXR_OPTIONS(vxr_stereo_options, .paths = 5));
    assert_refused("stereo", .intrinsics = lens, .matching = &VXR_SIZED(vxr_stereo_options));
    assert_refused("mounting", .intrinsics = lens, .mounting = &(vxr_pose){{{0}}});
    assert_refused("-99", .intrinsics = lens, .filters = &negative, .filter_count = 1);
    assert_refused("kind", .intrinsics = lens, .filters = &(vxr_rig_filter){0}, .filter_count = 1);
    assert_refused("NULL", .intrinsics = lens, .filter_count = 1);
    assert_refused("filter_count", .intrinsics = lens, .filters = &negative, .filter_count = 9);
    assert_refused("queue", .intrinsics = lens, .queue = -1);
    assert_refused("held", .intrinsics = lens, .held = 1000);
    assert_refused("when_full", .intrinsics = lens, .when_full = (vxr_when_full)7);
    assert_refused("tap", .intrinsics = lens, .change = &change);
    assert_refused("change_threshold", .intrinsics = lens, .change = &change, .tap = gate_tap,
                   .change_threshold = NAN);
    assert_null(camera);
    rigging_destroy(&r);
}

static void bad_frames_are_refused_and_not_counted(void **unused)
{
    (void)unused;
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *camera = rigging_join(&r, .name = "front");
    vxr_rig_camera *fixed = rigging_join(&r, .is_static = true);
    const vxr_pose pose = pose_at(0, 0, 0), nowhere = pose_at(NAN, 0, 0);
    vxr_pixels other = wall_pixels(&(vxr_intrinsics){24, 32}, 1000);
    assert_fails(vxr_rig_push(camera, &other, 0, &pose), VXR_ERROR_ARGUMENT, "front", "24x32",
                 "32x24");
    assert_fails(vxr_rig_push_pair(camera, &other, &other, 0, &pose), VXR_ERROR_ARGUMENT,
                 "depth camera");
    assert_fails(vxr_rig_push(camera, NULL, 0, &pose), VXR_ERROR_ARGUMENT, "depth");
    assert_fails(vxr_rig_push(NULL, &other, 0, &pose), VXR_ERROR_ARGUMENT, "camera");
    assert_fails(push_wall(camera, 1000, INFINITY, &pose), VXR_ERROR_ARGUMENT, "front", "time");
    assert_fails(push_wall(camera, 1000, 0, &nowhere), VXR_ERROR_ARGUMENT, "front", "pose");
    assert_fails(push_wall(fixed, 1000, 0, &pose), VXR_ERROR_ARGUMENT, "camera 1", "static");
    assert_fails(vxr_rig_add_pose(r.rig, 0, &nowhere), VXR_ERROR_ARGUMENT, "pose");
    assert_fails(vxr_rig_advance(camera, NAN), VXR_ERROR_ARGUMENT, "NaN");
    assert_int_equal(totals_of(r.rig).pushed, 0);
    vxr_pixels_destroy(&other);

    vxr_rig *rig = NULL;
    assert_fails(vxr_rig_create(&rig, r.device, NULL, NULL), VXR_ERROR_ARGUMENT, "map");
    assert_fails(vxr_rig_create(&r.rig, r.device, r.map, NULL), VXR_ERROR_LEAK, "rig");
    assert_fails(
        vxr_rig_create(&rig, r.device, r.map, VXR_OPTIONS(vxr_rig_options, .pose_wait = -1)),
        VXR_ERROR_ARGUMENT, "pose_wait");
    rigging_destroy(&r);
}

static vxr_status flush_from_tap(void *rig, vxr_stream *stream, const vxr_rig_frame *frame)
{
    (void)stream, (void)frame;
    return vxr_rig_flush(rig);
}

static void waiting_in_a_tap_is_an_error_not_a_hang(void **unused)
{
    (void)unused;
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *camera =
        rigging_join(&r, .is_static = true, .tap = flush_from_tap, .tap_data = r.rig);
    assert_ok(push_wall(camera, 1000, 0, NULL));
    assert_fails(vxr_rig_flush(r.rig), VXR_ERROR_ARGUMENT, "own thread");
    rigging_destroy(&r);
}

static void a_forked_child_is_refused(void **unused)
{
    (void)unused;
    rigging r = rigging_create(test_device(), NULL);
    vxr_rig_camera *camera = rigging_join(&r, .is_static = true);
    const pid_t child = fork();
    if (child == 0) {
        const bool is_refused = push_wall(camera, 1000, 0, NULL) == VXR_ERROR_FORKED &&
                                vxr_rig_flush(r.rig) == VXR_ERROR_FORKED &&
                                vxr_rig_leave(&camera) == VXR_ERROR_FORKED;
        vxr_rig_destroy(&r.rig);
        _exit(!is_refused);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    rigging_destroy(&r);
}

static void latencies_and_rates_are_right_to_three_percent(void **unused)
{
    (void)unused;
    static vxr_tally tally;
    for (int i = 1; i <= 1000; i++) {
        const double now = 100 + 0.01 * i, latency = 1e-5 * i;
        vxr_tally_push(&tally, now - latency);
        vxr_tally_end(&tally, &(vxr_ending){VXR_FATE_INTEGRATED, now - latency, now});
    }
    const vxr_rig_stats stats = vxr_tally_read(&tally, 110);
    assert_true(stats.latency_median >= 0.005 && stats.latency_median <= 0.005 * 1.03);
    assert_true(stats.latency_p99 >= 0.0099 && stats.latency_p99 <= stats.latency_max);
    assert_float_equal(stats.latency_max, 0.01, 1e-8);
    assert_float_equal(stats.rate, 100, 3);
    assert_true(vxr_tally_read(&tally, 115).rate == 0);
}

static vxr_status use_everything(vxr_rig *rig)
{
    static gate g;
    static uint8_t gray[24][32];
    const vxr_stereo_calibration pair = {small_lens, small_lens, pose_at(0.1, 0, 0)};
    const vxr_rig_filter chain[] = {
        {VXR_RIG_MEDIAN},
        {VXR_RIG_CLEAN_UP, .clean_up = VXR_OPTIONS(vxr_depth_filter_options, .temporal = true)},
    };
    vxr_rig_camera *depth = NULL, *stereo = NULL;
    VXR_TRY(
        vxr_rig_join(&depth, rig,
                     VXR_OPTIONS(vxr_rig_camera_options, .intrinsics = &small_lens, .queue = 1,
                                 .filters = chain, .filter_count = 2, .tap = gate_tap,
                                 .tap_data = &g, .change = &VXR_SIZED(vxr_difference_options))));
    VXR_TRY(
        vxr_rig_join(&stereo, rig,
                     VXR_OPTIONS(vxr_rig_camera_options, .stereo = &pair, .queue = 1,
                                 .matching = VXR_OPTIONS(vxr_stereo_options, .disparities = 8))));
    const vxr_pose pose = pose_at(0, 0, 0);
    const vxr_pixels view = {gray, 0, 32, 24, VXR_U8};
    VXR_TRY(vxr_rig_add_pose(rig, 0, &pose));
    VXR_TRY(push_wall(depth, 1000, 0, NULL));
    VXR_TRY(vxr_rig_push_pair(stereo, &view, &view, 0, NULL));
    VXR_TRY(vxr_rig_leave(&depth));
    return vxr_rig_flush(rig);
}

static vxr_status scenario(vxr_device *device, void *data)
{
    (void)data;
    rigging r = {device};
    vxr_status status = vxr_map_create(&r.map, device, NULL);
    if (!status)
        status = vxr_rig_create(&r.rig, device, r.map, NULL);
    if (!status)
        status = use_everything(r.rig);
    rigging_destroy(&r);
    return status;
}

static void each_allocation_may_fail(void **unused)
{
    (void)unused;
    test_each_allocation_failing(scenario, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_driver_holds_buffers_and_returns_them_in_any_order),
        cmocka_unit_test(bad_cameras_are_refused_by_name),
        cmocka_unit_test(bad_frames_are_refused_and_not_counted),
        cmocka_unit_test(waiting_in_a_tap_is_an_error_not_a_hang),
        cmocka_unit_test(a_forked_child_is_refused),
        cmocka_unit_test(latencies_and_rates_are_right_to_three_percent),
        cmocka_unit_test(each_allocation_may_fail),
    };
    return test_main(tests);
}
