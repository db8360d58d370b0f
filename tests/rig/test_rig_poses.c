/* Poses that arrive apart from the frames. */
#include <stdio.h>

#include "rigging.h"

typedef struct warnings {
    _Atomic int count;
    char last[400];
} warnings;

static void hear(void *data, const char *warning)
{
    warnings *heard = data;
    snprintf(heard->last, sizeof heard->last, "%s", warning);
    heard->count++;
}

static void add_pose(const rigging *r, double time, vxr_pose pose)
{
    assert_ok(vxr_rig_add_pose(r->rig, time, &pose));
}

static void a_frame_waits_for_the_pose_after_it(void **unused)
{
    (void)unused;
    gate g = {0};
    rigging r = rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .pose_wait = 1000));
    const vxr_pose mounting = pose_at(1, 0, 0);
    vxr_rig_camera *camera =
        rigging_join(&r, .mounting = &mounting, .tap = gate_tap, .tap_data = &g);
    add_pose(&r, 10, pose_at(0, 0, 0));
    assert_ok(push_wall(camera, 1025, 10.125, NULL));
    sleep_for(0.03);
    assert_int_equal(g.count, 0);

    /* A third of a 90 degree turn about z, and of 3 m along y. */
    add_pose(&r, 10.375, (vxr_pose){{{0, -1, 0, 0}, {1, 0, 0, 3}, {0, 0, 1, 0}}});
    await(stats_of(camera).integrated == 1);
    const double c = 0.8660254038, s = 0.5;
    assert_pose_near(&g.poses[0], (vxr_pose){{{c, -s, 0, c}, {s, c, 0, 1 + s}, {0, 0, 1, 0}}});

    vxr_snapshot *snapshot = snapshot_of(r.device, r.map);
    assert_true(is_occupied(snapshot, c, 1 + s, 1.025));
    vxr_snapshot_destroy(&snapshot);
    rigging_destroy(&r);
}

static void a_frame_may_bring_its_own_pose(void **unused)
{
    (void)unused;
    gate g = {0};
    rigging r = rigging_create(test_device(), NULL);
    const vxr_pose mounting = pose_at(1, 0, 0),
                   body = {{{0, -1, 0, 0}, {1, 0, 0, 3}, {0, 0, 1, 0}}};
    vxr_rig_camera *camera =
        rigging_join(&r, .mounting = &mounting, .tap = gate_tap, .tap_data = &g);
    add_pose(&r, 0, pose_at(9, 9, 9));
    assert_ok(push_wall(camera, 1000, 0, &body));
    assert_ok(vxr_rig_flush(r.rig));
    assert_pose_near(&g.poses[0], (vxr_pose){{{0, -1, 0, 0}, {1, 0, 0, 4}, {0, 0, 1, 0}}});
    rigging_destroy(&r);
}

static void frames_without_a_pose_are_counted_and_warned_of_once(void **unused)
{
    (void)unused;
    for (int replay = 0; replay < 2; replay++) {
        gate g = {0};
        warnings heard = {0};
        rigging r = rigging_create(test_device(),
                                   VXR_OPTIONS(vxr_rig_options, .replay = replay, .max_gap = 2,
                                               .pose_wait = 0.02, .no_moving = true,
                                               .listener = {hear, &heard}));
        vxr_rig_camera *camera = rigging_join(&r, .name = "front", .tap = gate_tap, .tap_data = &g);
        add_pose(&r, 1, pose_at(0, 0, 0));
        add_pose(&r, 2, pose_at(0, 0, 0));
        add_pose(&r, 5, pose_at(0, 0, 0));
        const double before = 0.5, within = 1.5, in_gap = 3, after = 6;
        for (const double *time = (double[]){before, within, in_gap, after, 0}; *time; time++)
            assert_ok(push_wall(camera, 1000, *time, NULL));
        assert_ok(vxr_rig_flush(r.rig));
        assert_int_equal(stats_of(camera).unposed, 3);
        assert_int_equal(stats_of(camera).integrated, 1);
        assert_true(g.times[0] == within);
        rigging_destroy(&r);
        assert_int_equal(heard.count, 1);
        assert_contains(heard.last, "front");
        assert_contains(heard.last, "1.000 to 5.000");
    }
}

static void a_queue_too_short_for_late_poses_says_so(void **unused)
{
    (void)unused;
    warnings heard = {0};
    rigging r =
        rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .pose_wait = 1000,
                                                  .no_moving = true, .listener = {hear, &heard}));
    vxr_rig_camera *camera = rigging_join(&r, .queue = 2, .when_full = VXR_FULL_DROP_OLDEST);
    add_pose(&r, 0, pose_at(0, 0, 0));
    for (int i = 1; i <= 5; i++)
        assert_ok(push_wall(camera, 1000, 0.05 * i, NULL));
    add_pose(&r, 0.4, pose_at(0, 0, 0));
    assert_ok(vxr_rig_flush(r.rig));
    const vxr_rig_stats stats = stats_of(camera);
    assert_int_equal(stats.unposed, 3);
    assert_int_equal(stats.dropped, 0);
    assert_int_equal(stats.integrated, 2);

    assert_ok(push_wall(camera, 1000, 9, NULL)); /* which must not hold up the end */
    rigging_destroy(&r);
    assert_contains(heard.last, "longer queue");
}

static void old_poses_are_forgotten_unless_it_is_a_replay(void **unused)
{
    (void)unused;
    for (int replay = 0; replay < 2; replay++) {
        rigging r = rigging_create(test_device(), VXR_OPTIONS(vxr_rig_options, .replay = replay));
        vxr_rig_camera *camera = rigging_join(&r, .queue = 1);
        for (int i = 0; i <= 100; i++)
            add_pose(&r, 0.25 * i, pose_at(0, 0, 0));
        assert_ok(push_wall(camera, 1000, 1, NULL));
        assert_ok(push_wall(camera, 1000, 16, NULL));
        assert_ok(vxr_rig_flush(r.rig));
        assert_int_equal(stats_of(camera).integrated, 1 + replay);
        rigging_destroy(&r);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_waits_for_the_pose_after_it),
        cmocka_unit_test(a_frame_may_bring_its_own_pose),
        cmocka_unit_test(frames_without_a_pose_are_counted_and_warned_of_once),
        cmocka_unit_test(a_queue_too_short_for_late_poses_says_so),
        cmocka_unit_test(old_poses_are_forgotten_unless_it_is_a_replay),
    };
    return test_main(tests);
}
