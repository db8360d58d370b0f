/* Sweeps, against the distance function, which shares no arithmetic with the ray tracer. */
#include <math.h>
#include <stdlib.h>

#include <voxrig/sim.h>

#include "support/test.h"

#define SCENE(...) VXR_OPTIONS(vxr_sim_options, __VA_ARGS__)
#define SCAN(...) VXR_OPTIONS(vxr_sim_scan_options, __VA_ARGS__)

enum {
    BEAMS = 13,
    COLUMNS = 150,
    POINTS = BEAMS * COLUMNS
};

typedef struct sweep {
    float points[POINTS][3], times[POINTS];
} sweep;

static vxr_sim *create(vxr_device *device, vxr_sim_scene scene)
{
    vxr_sim *sim = NULL;
    assert_ok(
        vxr_sim_create(&sim, device, SCENE(.scene = scene, .beams = BEAMS, .columns = COLUMNS)));
    assert_int_equal(vxr_sim_point_count(sim), POINTS);
    return sim;
}

static vxr_status try_sweep(vxr_device *device, const vxr_sim *sim, double time,
                            const vxr_sim_scan_options *options, sweep *taken)
{
    vxr_stream *stream = vxr_device_stream(device);
    vxr_buffer points = {0}, times = {0};
    vxr_status status = vxr_buffer_create(&points, device, float[3], POINTS, NULL);
    if (!status)
        status = vxr_buffer_create(&times, device, float, POINTS, NULL);
    if (!status)
        status = vxr_sim_scan(stream, sim, time, points, times, options);
    if (!status)
        status = vxr_buffer_download(stream, points, taken->points, sizeof taken->points);
    if (!status)
        status = vxr_buffer_download(stream, times, taken->times, sizeof taken->times);
    assert_ok(vxr_buffer_release(&points));
    assert_ok(vxr_buffer_release(&times));
    return status;
}

static sweep take(const vxr_sim *sim, double time, const vxr_sim_scan_options *options)
{
    sweep taken = {0};
    assert_ok(try_sweep(test_device(), sim, time, options, &taken));
    return taken;
}

/* From the surfaces to the place `part` of the way along a beam that was fired at `fired`. */
static double distance_at(const vxr_sim *sim, double start, double fired, const float point[3],
                          double part)
{
    vxr_pose pose;
    assert_ok(vxr_sim_lidar_pose(sim, fired, &pose));
    assert_ok(vxr_pose_check(&pose));
    double place[3];
    for (int axis = 0; axis < 3; axis++) {
        const double *row = pose.matrix[axis];
        place[axis] = row[3] + part * (row[0] * point[0] + row[1] * point[1] + row[2] * point[2]);
    }
    return vxr_sim_distance(sim, start, place);
}

static double range_of(const float point[3])
{
    return hypot(hypot((double)point[0], (double)point[1]), (double)point[2]);
}

static void each_point_is_the_first_surface_at_its_own_time(void **state)
{
    (void)state;
    const struct {
        vxr_sim_scene scene;
        int time, fewest_returns;
    } cases[] = {
        {VXR_SIM_ROOM, 1, POINTS},
        {VXR_SIM_SPHERE, 2, 100},
        {VXR_SIM_STREET, -7, POINTS * 0.8},
        {VXR_SIM_STREET, 200, POINTS * 0.8},
        {VXR_SIM_STREET, 99000, POINTS * 0.8},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        vxr_sim *sim = create(test_device(), cases[k].scene);
        const double time = cases[k].time;
        const sweep taken = take(sim, time, SCAN(.exact = true));
        int returns = 0;
        for (int i = 0; i < POINTS; i++) {
            const int column = i / BEAMS;
            assert_true(fabs(taken.times[i] - 0.1 * column / COLUMNS) < 1e-8);
            if (isnan(taken.points[i][0]))
                continue;
            returns++;
            const double fired = time + taken.times[i];
            assert_true(fabs(distance_at(sim, time, fired, taken.points[i], 1)) < 2e-4);
            for (int step = 0; step < 8; step++)
                assert_true(distance_at(sim, time, fired, taken.points[i], step / 7.1) > 0);
        }
        assert_in_range(returns, cases[k].fewest_returns, POINTS);
        vxr_sim_destroy(&sim);
    }
}

static double worst_from_one_pose(const vxr_sim *sim, const vxr_sim_scan_options *options)
{
    const sweep taken = take(sim, 5, options);
    double worst = 0;
    for (int i = 0; i < POINTS; i++)
        worst = fmax(worst, fabs(distance_at(sim, 5, 5, taken.points[i], 1)));
    return worst;
}

static void motion_skews_a_sweep_unless_it_takes_no_time(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), VXR_SIM_STREET);
    assert_true(worst_from_one_pose(sim, SCAN(.exact = true)) > 0.5);
    assert_true(worst_from_one_pose(sim, SCAN(.exact = true, .duration = VXR_SIM_NONE)) < 2e-4);
    vxr_sim_destroy(&sim);
}

static void the_head_turns_clockwise_from_the_back(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), VXR_SIM_ROOM);
    const sweep taken = take(sim, 0, SCAN(.exact = true));
    const float *first = taken.points[0], *highest = taken.points[BEAMS - 1];
    assert_true(fabs(first[0] / range_of(first) + cos(25 * M_PI / 180)) < 1e-6);
    assert_true(fabs(highest[2] / range_of(highest) - sin(15 * M_PI / 180)) < 1e-6);
    assert_true(taken.points[POINTS / 4][1] > 0 && taken.points[POINTS / 2][0] > 0);
    vxr_sim_destroy(&sim);
}

static void noise_and_dropouts_take_their_amounts(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), VXR_SIM_ROOM);
    const sweep exact = take(sim, 1, SCAN(.exact = true));
    const sweep noisy = take(sim, 1, SCAN(.noise = 0.03, .dropouts = 0.25));
    int returns = 0;
    double squares = 0;
    for (int i = 0; i < POINTS; i++) {
        const double error = range_of(noisy.points[i]) - range_of(exact.points[i]);
        returns += !isnan(error);
        squares += isnan(error) ? 0 : error * error;
    }
    assert_in_range(returns, POINTS * 0.72, POINTS * 0.78);
    assert_true(fabs(sqrt(squares / returns) - 0.03) < 0.002);
    vxr_sim_destroy(&sim);
}

/* Otherwise the vehicle would hit something, or nothing would say how far along it is. */
static void two_kilometres_are_clear_and_have_faces_across_the_way(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), VXR_SIM_STREET);
    for (int step = 0; step < 2000; step++)
        assert_true(distance_at(sim, 0, step * 0.1, (const float[3]){0}, 0) > 1.7);
    for (int time = 0; time <= 200; time += 20) {
        const sweep taken = take(sim, time, SCAN(.exact = true, .duration = VXR_SIM_NONE));
        vxr_pose pose;
        assert_ok(vxr_sim_lidar_pose(sim, time, &pose));
        assert_true(pose.matrix[0][3] == 10.0 * time);
        int off_the_surface = 0;
        for (int i = 0; i < POINTS; i++)
            off_the_surface += fabs(distance_at(sim, 0, time + 0.03, taken.points[i], 1)) > 0.1;
        assert_true(off_the_surface > POINTS / 20);
    }
    vxr_sim_destroy(&sim);
}

static void the_streets_true_map_holds_the_points(void **state)
{
    (void)state;
    vxr_sim *sim = create(test_device(), VXR_SIM_STREET);
    const sweep taken = take(sim, 150, SCAN(.exact = true, .duration = VXR_SIM_NONE));
    vxr_snapshot *truth = NULL;
    vxr_pose pose;
    assert_ok(vxr_sim_occupancy(sim, 150, 0.4, &truth));
    assert_ok(vxr_sim_lidar_pose(sim, 150, &pose));
    int near = 0, occupied = 0;
    for (int i = 0; i < POINTS; i++) {
        const float *point = taken.points[i];
        if (!(range_of(point) < 11))
            continue;
        int index[3];
        for (int axis = 0; axis < 3; axis++) {
            const double *row = pose.matrix[axis];
            index[axis] = (int)floor(
                (row[3] + row[0] * point[0] + row[1] * point[1] + row[2] * point[2]) / 0.4);
        }
        near++;
        occupied += vxr_snapshot_voxel(truth, (vxr_voxel){index[0], index[1], index[2]}) >= 0;
    }
    assert_true(near > POINTS / 4 && occupied > near * 0.99);
    vxr_snapshot_destroy(&truth);
    vxr_sim_destroy(&sim);
}

static void every_device_gives_the_same_bits(void **state)
{
    (void)state;
    vxr_device *cpu = NULL;
    assert_ok(vxr_device_create(&cpu, "cpu", VXR_OPTIONS(vxr_device_options, .threads = 1)));
    for (vxr_sim_scene scene = VXR_SIM_ROOM; scene <= VXR_SIM_SPHERE; scene++) {
        sweep expected, actual;
        vxr_sim *sim = create(cpu, scene);
        assert_ok(try_sweep(cpu, sim, 33.3, NULL, &expected));
        vxr_sim_destroy(&sim);
        for (vxr_device *const *device = test_variants(); *device; device++) {
            sim = create(*device, scene);
            assert_ok(try_sweep(*device, sim, 33.3, NULL, &actual));
            assert_memory_equal(&actual, &expected, sizeof actual);
            vxr_sim_destroy(&sim);
        }
    }
    assert_ok(vxr_device_destroy(&cpu));
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    vxr_device *device = test_device();
    vxr_sim *sim = NULL;
    assert_fails(vxr_sim_create(&sim, device, SCENE(.beams = 257)), VXR_ERROR_ARGUMENT,
                 "256 beams");
    assert_fails(vxr_sim_create(&sim, device, SCENE(.speed = 3)), VXR_ERROR_ARGUMENT, "street");
    assert_fails(vxr_sim_create(&sim, device, SCENE(.scene = 9)), VXR_ERROR_ARGUMENT, "scene is 9");

    sweep taken;
    assert_ok(vxr_sim_create(&sim, device, NULL));
    assert_fails(try_sweep(device, sim, 0, NULL, &taken), VXR_ERROR_ARGUMENT, "points", "32768");
    vxr_sim_destroy(&sim);
    sim = create(device, VXR_SIM_STREET);
    assert_fails(try_sweep(device, sim, 1e9, NULL, &taken), VXR_ERROR_ARGUMENT, "street ends");
    assert_fails(try_sweep(device, sim, 0, SCAN(.duration = 2), &taken), VXR_ERROR_ARGUMENT,
                 "duration is 2");
    vxr_sim_destroy(&sim);
}

static vxr_status sweep_once(vxr_device *device, void *data)
{
    vxr_sim *sim = NULL;
    VXR_TRY(vxr_sim_create(&sim, device, SCENE(.beams = BEAMS, .columns = COLUMNS)));
    const vxr_status status = try_sweep(device, sim, 0, NULL, data);
    vxr_sim_destroy(&sim);
    return status;
}

static void running_out_of_memory_leaks_nothing(void **state)
{
    (void)state;
    sweep taken;
    test_each_allocation_failing(sweep_once, &taken);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_point_is_the_first_surface_at_its_own_time),
        cmocka_unit_test(motion_skews_a_sweep_unless_it_takes_no_time),
        cmocka_unit_test(the_head_turns_clockwise_from_the_back),
        cmocka_unit_test(noise_and_dropouts_take_their_amounts),
        cmocka_unit_test(two_kilometres_are_clear_and_have_faces_across_the_way),
        cmocka_unit_test(the_streets_true_map_holds_the_points),
        cmocka_unit_test(every_device_gives_the_same_bits),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(running_out_of_memory_leaks_nothing),
    };
    return test_main(tests);
}
