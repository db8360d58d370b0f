/* Bad time stamps in a live rig. The body moves along x, at 1 m/s. */
#include <stdio.h>
#include <string.h>

#include "rigging.h"

typedef struct live {
    rigging rigged;
    vxr_rig_camera *camera;
    gate tap;
    char heard[4096];
    int warnings;
} live;

static void hear(void *data, const char *warning)
{
    live *self = data;
    const size_t length = strlen(self->heard);
    snprintf(self->heard + length, sizeof self->heard - length, "%s\n", warning);
    self->warnings++;
}

static void start(live *self, vxr_rig_options options)
{
    *self = (live){0};
    options.struct_size = sizeof options;
    options.listener = (vxr_listener){hear, self};
    options.no_moving = true;
    self->rigged = rigging_create(test_device(), &options);
    self->camera = rigging_join(&self->rigged, .tap = gate_tap, .tap_data = &self->tap);
}

static void add_pose(live *self, double time, double x)
{
    const vxr_pose pose = pose_at(x, 0, 0);
    assert_ok(vxr_rig_add_pose(self->rigged.rig, time, &pose));
}

/* A frame, and then the pose that it waits for. It must be mapped at x. */
static void step(live *self, double time, double x)
{
    const int before = self->tap.count;
    assert_ok(push_wall(self->camera, 1000, time, NULL));
    add_pose(self, time + 0.05, x + 0.05);
    assert_ok(vxr_rig_flush(self->rigged.rig));
    assert_int_equal(self->tap.count, before + 1);
    assert_pose_near(&self->tap.poses[before % 64], pose_at(x, 0, 0));
}

static void one_stray_pose_loses_no_frame(void **state)
{
    (void)state;
    static const double strays[] = {3700, 103, 1e18, 0, -1e9};
    for (size_t i = 0; i < sizeof strays / sizeof *strays; i++) {
        live self;
        start(&self, (vxr_rig_options){.pose_wait = 60});
        add_pose(&self, 99.95, -0.05);
        for (int k = 0; k < 40; k++) {
            if (k == 5)
                add_pose(&self, strays[i], 77);
            step(&self, 100 + 0.1 * k, 0.1 * k);
        }
        assert_int_equal(self.warnings, 1);
        assert_contains(self.heard, strays[i] > 100 ? "ahead of the others" : "behind the others");
        rigging_destroy(&self.rigged);
    }
}

static void a_stray_first_pose_is_outlived(void **state)
{
    (void)state;
    live self;
    start(&self, (vxr_rig_options){.pose_wait = 60});
    add_pose(&self, 3700, 77);
    add_pose(&self, 99.85, -0.15);
    add_pose(&self, 99.95, -0.05);
    step(&self, 100, 0);
    assert_contains(self.heard, "starts again");
    rigging_destroy(&self.rigged);
}

static void a_clock_that_starts_again_gets_its_own_poses(void **state)
{
    (void)state;
    live self;
    start(&self, (vxr_rig_options){.pose_wait = 1e9}); /* longer than the machine has been up */
    add_pose(&self, -0.05, -0.05);
    for (int k = 0; k < 30; k++)
        step(&self, 0.1 * k, 0.1 * k);

    /* The second run is elsewhere, and its first frame comes before its poses. */
    assert_ok(push_wall(self.camera, 1000, 0, NULL));
    sleep_for(0.02);
    add_pose(&self, -0.05, 49.95);
    add_pose(&self, 0.05, 50.05);
    assert_ok(vxr_rig_flush(self.rigged.rig));
    assert_pose_near(&self.tap.poses[30], pose_at(50, 0, 0));
    for (int k = 1; k < 30; k++)
        step(&self, 0.1 * k, 50 + 0.1 * k);
    assert_contains(self.heard, "the poses' time went back");
    assert_contains(self.heard, "the frames' time went back");
    rigging_destroy(&self.rigged);
}

static void pauses_and_small_disorder_are_no_trouble(void **state)
{
    (void)state;
    live self;
    start(&self, (vxr_rig_options){.pose_wait = 60});
    for (int k = 0; k < 4; k++) {
        add_pose(&self, 20 * k - 0.05, k - 0.05);
        add_pose(&self, 20 * k - 0.3, k - 0.3);
        step(&self, 20 * k, k);
    }
    assert_string_equal(self.heard, "");
    rigging_destroy(&self.rigged);
}

static void push_at(live *self, vxr_rig_camera *camera, double time, double x)
{
    const vxr_pose pose = pose_at(x, 0, 0);
    assert_ok(push_wall(camera, 1020, time, &pose));
    assert_ok(vxr_rig_flush(self->rigged.rig));
}

static bool has_wall_at(live *self, double x)
{
    vxr_snapshot *snapshot = snapshot_of(self->rigged.device, self->rigged.map);
    const bool has = is_occupied(snapshot, x, 0, 1.02);
    vxr_snapshot_destroy(&snapshot);
    return has;
}

static void the_window_outlives_a_jump(void **state)
{
    (void)state;
    static const double jumps[] = {3600, 30, -90, -1e9};
    for (size_t i = 0; i < 2 * sizeof jumps / sizeof *jumps; i++) {
        const bool lasts = i % 2;
        live self;
        start(&self, (vxr_rig_options){.window = 2});
        for (int k = 0; k < 30; k++)
            push_at(&self, self.camera, 100 + 0.5 * k + (k == 3 || (k > 3 && lasts)) * jumps[i / 2],
                    2 * k);
        assert_false(has_wall_at(&self, 30));
        assert_true(has_wall_at(&self, 58));
        rigging_destroy(&self.rigged);
    }
}

static void neither_a_jump_nor_a_second_clock_fades_the_map(void **state)
{
    (void)state;
    live self;
    start(&self, (vxr_rig_options){.half_life = 10});
    vxr_rig_camera *other = rigging_join(&self.rigged, .name = "other");
    for (int k = 0; k < 8; k++) {
        push_at(&self, self.camera, 0.1 * k + (k == 4 ? 3600 : 0), 2 * k);
        push_at(&self, other, 1.7e9 + 0.1 * k, -2 - 2 * k);
    }
    assert_true(has_wall_at(&self, 0));
    assert_contains(self.heard, "two clocks");
    assert_contains(self.heard, "went ahead");
    assert_int_equal(self.warnings, 2);
    rigging_destroy(&self.rigged);
}

static void stopped_and_broken_clocks_are_told_sparingly(void **state)
{
    (void)state;
    live self;
    start(&self, (vxr_rig_options){0});
    for (int k = 0; k < 30; k++) {
        add_pose(&self, 5, k);
        assert_ok(push_wall(self.camera, 1000, 5, NULL));
    }
    assert_int_equal(self.warnings, 2);
    assert_contains(self.heard, "the poses' clock has stopped");
    assert_contains(self.heard, "the frames' clock has stopped");
    for (int k = 0; k < 1000; k++)
        add_pose(&self, k % 2 ? 5 + 0.01 * k : 1e6, 0);
    assert_in_range(self.warnings, 3, 12);
    rigging_destroy(&self.rigged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_stray_pose_loses_no_frame),
        cmocka_unit_test(a_stray_first_pose_is_outlived),
        cmocka_unit_test(a_clock_that_starts_again_gets_its_own_poses),
        cmocka_unit_test(pauses_and_small_disorder_are_no_trouble),
        cmocka_unit_test(the_window_outlives_a_jump),
        cmocka_unit_test(neither_a_jump_nor_a_second_clock_fades_the_map),
        cmocka_unit_test(stopped_and_broken_clocks_are_told_sparingly),
    };
    return test_main(tests);
}
