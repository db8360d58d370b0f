/* A simulated lidar on a street. */
#include <math.h>

#include <voxrig/map_edit.h>
#include <voxrig/map_frames.h>
#include <voxrig/sim.h>

#include "scenes.h"

enum {
    SCANS = 11
};

static const double speed = 10; /* the simulator's, in metres a second */

static vxr_sim *street(void)
{
    vxr_sim *sim = NULL;
    assert_ok(vxr_sim_create(
        &sim, test_device(),
        VXR_OPTIONS(vxr_sim_options, .scene = VXR_SIM_STREET, .beams = 12, .columns = 96)));
    return sim;
}

static vxr_posed_frame scan_at(const vxr_sim *sim, double metres, const vxr_ray_options *rays)
{
    vxr_posed_frame frame = {sizeof frame, .options = rays};
    assert_ok(
        vxr_buffer_create(&frame.points, test_device(), float[3], vxr_sim_point_count(sim), NULL));
    assert_ok(vxr_sim_scan(test_stream(), sim, metres / speed, frame.points, (vxr_buffer){0},
                           VXR_OPTIONS(vxr_sim_scan_options, .duration = VXR_SIM_NONE)));
    assert_ok(vxr_sim_lidar_pose(sim, metres / speed, &frame.pose));
    return frame;
}

static void two_kilometres_with_a_window_take_no_more_than_the_start(void **unused)
{
    (void)unused;
    vxr_sim *sim = street();
    vxr_map *map = scene_map(test_device(), 0.25, 0);
    const vxr_ray_options *rays = VXR_OPTIONS(vxr_ray_options, .max_range = 60);
    vxr_map_stats early = {0};
    for (int metres = 0; metres <= 2000; metres += 10) {
        vxr_posed_frame frame = scan_at(sim, metres, rays);
        assert_ok(vxr_map_add_frames(test_stream(), map, &frame, 1, NULL));
        assert_ok(vxr_buffer_release(&frame.points));
        const double x = frame.pose.matrix[0][3];
        const vxr_box window = {{x - 60, -INFINITY, -INFINITY}, {x + 60, INFINITY, INFINITY}};
        assert_ok(vxr_map_keep_box(test_stream(), map, &window));
        if (metres == 400)
            early = scene_stats(test_stream(), map);
    }
    const vxr_map_stats last = scene_stats(test_stream(), map);
    assert_true(early.blocks > 1000 && last.blocks > 1000);
    /* The street varies. Without reuse, there would be five times as much. */
    assert_true(last.memory <= early.memory * 3 / 2);
    assert_true(last.working_memory <= early.working_memory * 3 / 2);
    vxr_map_destroy(&map);
    vxr_sim_destroy(&sim);
}

static void a_batch_of_scans_equals_them_in_turn(void **unused)
{
    (void)unused;
    vxr_sim *sim = street();
    const vxr_ray_options rays[2] = {
        *VXR_OPTIONS(vxr_ray_options, .max_range = 100, .free_range = 30),
        *VXR_OPTIONS(vxr_ray_options, .max_range = 9, .min_range = 5)};
    vxr_map *batched = scene_map(test_device(), 0.2, 0),
            *in_turn = scene_map(test_device(), 0.2, 0);
    vxr_posed_frame frames[SCANS];
    for (int i = 0; i < SCANS; i++) {
        frames[i] = scan_at(sim, i, &rays[i % 3 == 1]);
        assert_ok(vxr_map_add_points(test_stream(), in_turn, frames[i].points, &frames[i].pose,
                                     frames[i].options));
    }
    assert_ok(vxr_map_add_frames(test_stream(), batched, frames, SCANS, NULL));
    vxr_snapshot *expected = scene_snapshot(test_stream(), in_turn);
    assert_true(expected->count > 500);
    scene_assert_same(test_stream(), batched, expected);
    for (int i = 0; i < SCANS; i++)
        assert_ok(vxr_buffer_release(&frames[i].points));
    vxr_snapshot_destroy(&expected);
    vxr_map_destroy(&batched);
    vxr_map_destroy(&in_turn);
    vxr_sim_destroy(&sim);
}

/* The box around this range has 10^9 blocks. */
static void working_memory_follows_the_rays_and_not_the_range(void **unused)
{
    (void)unused;
    vxr_sim *sim = street();
    size_t bytes[2];
    for (int i = 0; i < 2; i++) {
        vxr_map *map = scene_map(test_device(), 0.5, 0);
        vxr_posed_frame frame =
            scan_at(sim, 0, VXR_OPTIONS(vxr_ray_options, .max_range = i ? 2000 : 300));
        assert_ok(vxr_map_add_frames(test_stream(), map, &frame, 1, NULL));
        const vxr_map_stats stats = scene_stats(test_stream(), map);
        bytes[i] = stats.working_memory + stats.spare_memory;
        assert_ok(vxr_buffer_release(&frame.points));
        vxr_map_destroy(&map);
    }
    assert_true(bytes[0] < 16 << 20 && bytes[1] < 16 << 20);
    vxr_sim_destroy(&sim);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_kilometres_with_a_window_take_no_more_than_the_start),
        cmocka_unit_test(a_batch_of_scans_equals_them_in_turn),
        cmocka_unit_test(working_memory_follows_the_rays_and_not_the_range),
    };
    return test_main(tests);
}
