/* Tracking knows when it cannot be believed. */
#include <math.h>

#include "scenery.h"

static const double period = 1 / 15.0;

static void a_covered_lens_is_lost_and_picks_up_again(void **state)
{
    (void)state;
    for (int hand = 0; hand < 2; hand++) { /* it shows nothing, or a hand 26 cm away */
        walk self;
        walk_start(&self, test_device(), NULL, (vxr_track_options){0});
        vxr_tracked result = {0};
        for (int i = 0; i < 25; i++) {
            const bool is_covered = i >= 10 && i < 14;
            if (is_covered) {
                assert_ok(vxr_image_fill(self.stream, self.depth, (uint8_t)hand));
                result = walk_track(&self, (vxr_track_frame){.time = i * period});
                assert_int_equal(result.state, VXR_TRACK_LOST);
                assert_true(result.quality == 0);
            } else if ((result = walk_step(&self, i * period, i * period)).state == VXR_TRACKED) {
                assert_near_pose(result.pose, walk_truth(&self, i * period), 0.02);
            }
        }
        assert_int_equal(result.state, VXR_TRACKED);
        assert_contains(self.heard, "lost at 0.667");
        assert_contains(self.heard, "picks up again");
        walk_end(&self);
    }
}

/* After a whole round of the room, the camera jumps to another part of its loop. */
static void a_jump_is_never_believed_wrongly(void **state)
{
    (void)state;
    walk self;
    walk_start(&self, test_device(), NULL, (vxr_track_options){0});
    int frame = 0, found_again = 0;
    for (; frame < 125; frame++)
        walk_step(&self, frame * period, frame * period);
    for (int jump = 0; jump < 3; jump++) {
        const vxr_pose before = walk_truth(&self, frame * period);
        double ahead = 0;
        vxr_pose after = before;
        while (distance_between(&before, &after) < 1) {
            ahead += 0.01;
            after = walk_truth(&self, frame * period + ahead);
        }
        for (int i = 0; i < 12; i++, frame++) {
            const double seen_at = frame * period + (i < 3 ? ahead : 0);
            const vxr_tracked result = walk_step(&self, frame * period, seen_at);
            if (i == 0)
                assert_int_equal(result.state, VXR_TRACK_LOST);
            if (result.state != VXR_TRACK_LOST)
                assert_near_pose(result.pose, walk_truth(&self, seen_at), 0.04);
            found_again += i == 11 && result.state == VXR_TRACKED;
        }
    }
    assert_int_equal(found_again, 3);
    walk_end(&self);
}

static void a_jump_of_the_odometry_is_reported_and_taken_out(void **state)
{
    (void)state;
    walk self;
    walk_start(&self, test_device(), NULL, (vxr_track_options){0});
    for (int i = 0; i < 16; i++) {
        const vxr_pose truth = walk_truth(&self, i * period);
        vxr_pose odometry = truth;
        odometry.matrix[1][3] += i >= 10;
        assert_ok(vxr_sim_depth(self.stream, self.sim, 0, i * period, self.depth, NULL));
        const vxr_tracked result =
            walk_track(&self, (vxr_track_frame){.time = i * period, .odometry = &odometry});
        assert_int_equal(result.state, i == 10 ? VXR_TRACK_LOST : VXR_TRACKED);
        if (i != 10)
            assert_near_pose(result.pose, truth, 0.02);
    }
    walk_end(&self);
}

static void in_a_bare_corridor_it_keeps_to_the_guess(void **state)
{
    (void)state;
    static const double corridor[3] = {11, 1, 1.2};
    const vxr_pose start = looking(0, 0, 0, 0);
    walk self;
    walk_start(&self, test_device(), NULL, (vxr_track_options){.start_pose = &start});
    vxr_tracked result = {0};
    for (int i = 0; i < 80; i++) {
        const vxr_pose truth = looking(0.1 * i, 0.2 * sin(0.2 * i), 0, 0.1 * sin(0.1 * i));
        vxr_pose odometry = truth;
        odometry.matrix[0][3] *= 1.02;
        odometry.matrix[1][3] += 0.01 * i;
        walk_draw_box(&self, corridor, &truth);
        result = walk_track(&self, (vxr_track_frame){.time = i * period, .odometry = &odometry});
        if (i == 0 || i >= 30)
            continue; /* from there on the far end comes into view */
        assert_int_equal(result.state, VXR_TRACK_UNCONSTRAINED);
        assert_int_equal(result.blind_directions, 1);
        assert_float_equal(result.pose.matrix[0][3], odometry.matrix[0][3], 0.01);
        assert_float_equal(result.pose.matrix[1][3], truth.matrix[1][3], 0.01);
    }
    assert_int_equal(result.state, VXR_TRACKED);
    assert_contains(self.heard, "bare corridor");
    assert_contains(self.heard, "picks up again");
    walk_end(&self);
}

/* A third of the view is something near that comes closer. */
static void a_thing_that_moves_does_not_carry_it_along(void **state)
{
    (void)state;
    walk self;
    walk_start(&self, test_device(), NULL, (vxr_track_options){0});
    for (int i = 0; i < 30; i++) {
        assert_ok(vxr_sim_depth(self.stream, self.sim, 0, i * period / 2, self.depth, NULL));
        vxr_pixels depth = test_download(self.stream, self.depth);
        for (int y = 10; y < depth.height; y++)
            for (int x = 0; x < (i < 15 ? 3 * i : 45); x++)
                ((uint16_t *)vxr_pixels_row(&depth, y))[x] = (uint16_t)(1500 - 30 * i);
        assert_ok(vxr_image_upload(self.stream, &depth, self.depth));
        vxr_pixels_destroy(&depth);
        const vxr_tracked result = walk_track(&self, (vxr_track_frame){.time = i * period});
        assert_int_equal(result.state, VXR_TRACKED);
        assert_near_pose(result.pose, walk_truth(&self, i * period / 2), 0.03);
    }
    walk_end(&self);
}

static void mistakes_are_named(void **state)
{
    (void)state;
    vxr_tracker *tracker = NULL;
    const vxr_pose flat = {{{0}}}, start = vxr_pose_identity();
#define CREATE(...)                                                                                \
    vxr_tracker_create(&tracker, test_device(), NULL, VXR_OPTIONS(vxr_track_options, __VA_ARGS__))
    assert_fails(CREATE(.localise = true), VXR_ERROR_ARGUMENT, "no map");
    assert_fails(CREATE(.start_pose = &flat), VXR_ERROR_ARGUMENT, "start");
    assert_fails(CREATE(.start_pose = &start, .level = true), VXR_ERROR_ARGUMENT, "levelled");

    walk self;
    walk_start(&self, test_device(), NULL, (vxr_track_options){0});
    vxr_buffer points = {0}, times = {0};
    assert_ok(vxr_buffer_create(&points, test_device(), float[3], 0, NULL));
    assert_ok(vxr_buffer_create(&times, test_device(), float, 5, NULL));
    vxr_tracked result = VXR_SIZED(vxr_tracked);
#define TRACK(...)                                                                                 \
    vxr_track(self.stream, self.tracker, VXR_OPTIONS(vxr_track_frame, __VA_ARGS__), &result)
    assert_fails(TRACK(.time = 0), VXR_ERROR_ARGUMENT, "either");
    assert_fails(TRACK(.time = NAN, .points = points), VXR_ERROR_ARGUMENT, "time");
    assert_fails(TRACK(.sensor = -1, .points = points), VXR_ERROR_ARGUMENT, "sensor");
    assert_fails(TRACK(.points = times), VXR_ERROR_ARGUMENT, "4 bytes");
    assert_fails(TRACK(.points = points, .point_times = times), VXR_ERROR_ARGUMENT, "5 times");
    assert_fails(TRACK(.points = points, .odometry = &flat), VXR_ERROR_ARGUMENT, "odometry");
    assert_fails(TRACK(.camera = self.camera, .depth = self.depth, .colour = self.depth),
                 VXR_ERROR_ARGUMENT, "colour", "u16");
    assert_ok(TRACK(.points = points));
    assert_int_equal(result.state, VXR_TRACK_LOST);
    assert_int_equal(walk_step(&self, 1, 0).state, VXR_TRACKED);
    assert_ok(vxr_buffer_release(&points));
    assert_ok(vxr_buffer_release(&times));
    walk_end(&self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_covered_lens_is_lost_and_picks_up_again),
        cmocka_unit_test(a_jump_is_never_believed_wrongly),
        cmocka_unit_test(a_jump_of_the_odometry_is_reported_and_taken_out),
        cmocka_unit_test(in_a_bare_corridor_it_keeps_to_the_guess),
        cmocka_unit_test(a_thing_that_moves_does_not_carry_it_along),
        cmocka_unit_test(mistakes_are_named),
    };
    return test_main(tests);
}
