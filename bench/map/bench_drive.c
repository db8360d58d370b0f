/* 2 km along the simulator's street, at 20 cm and 100 m, with a window that is moved once a second.
 * Time and memory should be the same all along. */
#include <math.h>
#include <stdio.h>

#include <voxrig/map_edit.h>
#include <voxrig/sim.h>

#include "bench.h"

enum {
    RATE = 10, /* scans a second, and so one a metre */
    STRETCHES = 4,
    SCANS_A_STRETCH = 500,
};

static const double range = 100;

/* Returns the seconds that the map took, waited. */
static double take_scan(vxr_stream *stream, const vxr_sim *sim, vxr_buffer points, vxr_map *map,
                        int scan)
{
    vxr_pose pose;
    BENCH_OK(vxr_sim_lidar_pose(sim, (double)scan / RATE, &pose));
    BENCH_OK(vxr_sim_scan(stream, sim, (double)scan / RATE, points, (vxr_buffer){0},
                          VXR_OPTIONS(vxr_sim_scan_options, .duration = VXR_SIM_NONE)));
    BENCH_OK(vxr_stream_wait(stream));
    const double start = bench_now(), x = pose.matrix[0][3];
    BENCH_OK(vxr_map_add_points(stream, map, points, &pose,
                                VXR_OPTIONS(vxr_ray_options, .max_range = range)));
    const vxr_box window = {{x - range, -INFINITY, -INFINITY}, {x + range, INFINITY, INFINITY}};
    if (scan % RATE == 0)
        BENCH_OK(vxr_map_keep_box(stream, map, &window));
    BENCH_OK(vxr_stream_wait(stream));
    return bench_now() - start;
}

static void drive(vxr_device *device)
{
    if (!device)
        return;
    vxr_stream *stream = vxr_device_stream(device);
    vxr_sim *sim = NULL;
    vxr_map *map = NULL;
    vxr_buffer points = {0};
    BENCH_OK(vxr_sim_create(&sim, device, VXR_OPTIONS(vxr_sim_options, .scene = VXR_SIM_STREET)));
    BENCH_OK(vxr_map_create(&map, device, VXR_OPTIONS(vxr_map_options, .voxel = 0.2)));
    BENCH_OK(vxr_buffer_create(&points, device, float[3], vxr_sim_point_count(sim), NULL));
    for (int scan = 0; scan < STRETCHES * SCANS_A_STRETCH;) {
        double seconds = 0;
        for (int i = 0; i < SCANS_A_STRETCH; i++)
            seconds += take_scan(stream, sim, points, map, scan++);
        vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
        BENCH_OK(vxr_map_measure(stream, map, &stats));
        char name[64];
        snprintf(name, sizeof name, "to %4d m: %.1f MiB + %.1f of marks", scan,
                 (double)stats.memory / (1 << 20), (double)stats.working_memory / (1 << 20));
        bench_row(name, seconds / SCANS_A_STRETCH, NULL, 0, 0);
    }
    BENCH_OK(vxr_buffer_release(&points));
    vxr_map_destroy(&map);
    vxr_sim_destroy(&sim);
    BENCH_OK(vxr_device_destroy(&device));
}

int main(int argc, char **argv)
{
    drive(bench_open(argc, argv, "A drive", "cuda", 0));
    drive(bench_open(argc, argv, "A drive", "cpu", 1));
    return 0;
}
