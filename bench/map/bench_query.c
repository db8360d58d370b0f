/* Queries on the simulated room's true map at 5 cm. No peer has the same ones. */
#include <stdio.h>

#include <voxrig/voxrig.h>

#include "bench.h"

typedef struct room {
    vxr_stream *stream;
    vxr_map *map;
    vxr_region region;
    vxr_buffer distances, gradients;
    vxr_camera *camera;
    vxr_pose pose;
    vxr_image view, cells;
} room;

static void distances(void *data, int round)
{
    (void)round;
    const room *self = data;
    BENCH_OK(vxr_map_distances(self->stream, self->map, &self->region, self->distances,
                               self->gradients, NULL));
}

static void render(void *data, int round)
{
    (void)round;
    const room *self = data;
    BENCH_OK(vxr_map_render(self->stream, self->map, self->camera, &self->pose, self->view, NULL));
}

static void costmap(void *data, int round)
{
    (void)round;
    const room *self = data;
    BENCH_OK(vxr_map_costmap(self->stream, self->map, self->cells,
                             VXR_OPTIONS(vxr_costmap_options, .origin = {-5, -5})));
}

static void run(vxr_device *device)
{
    enum {
        VOXELS = 200 * 200 * 60
    };
    room self = {vxr_device_stream(device)};
    vxr_sim *sim = NULL;
    vxr_snapshot *truth = NULL;
    BENCH_OK(
        vxr_sim_create(&sim, device, VXR_OPTIONS(vxr_sim_options, .width = 640, .height = 480)));
    BENCH_OK(vxr_sim_occupancy(sim, 0, 0.05, &truth));
    BENCH_OK(vxr_sim_pose(sim, 0, 0, &self.pose));
    BENCH_OK(vxr_map_restore(&self.map, device, truth, NULL));
    BENCH_OK(vxr_camera_create(&self.camera, device, vxr_sim_intrinsics(sim), NULL));
    BENCH_OK(vxr_image_create(&self.view, device, 640, 480, VXR_F32, NULL));
    BENCH_OK(vxr_image_create(&self.cells, device, 200, 200, VXR_U8, NULL));
    BENCH_OK(vxr_buffer_create(&self.distances, device, float, VOXELS, NULL));
    BENCH_OK(vxr_buffer_create(&self.gradients, device, float[3], VOXELS, NULL));

    self.region = (vxr_region){{-100, -100, -2}, {200, 200, 60}};
    bench_row("10 x 10 x 3 m distances, gradients", bench_time(self.stream, distances, &self, 0.1),
              NULL, 0, 0);
    if (vxr_device_describe(device)->kind == VXR_DEVICE_CUDA)
        puts("    the target is 300 us");
    self.region.first.x = 1000;
    bench_row("the same with no obstacle (worst)", bench_time(self.stream, distances, &self, 0.1),
              NULL, 0, 0);
    bench_row("640x480 rendered view", bench_time(self.stream, render, &self, 0.1), NULL, 0, 0);
    bench_row("10 x 10 m costmap", bench_time(self.stream, costmap, &self, 0.1), NULL, 0, 0);

    BENCH_OK(vxr_buffer_release(&self.distances));
    BENCH_OK(vxr_buffer_release(&self.gradients));
    BENCH_OK(vxr_image_release(&self.view));
    BENCH_OK(vxr_image_release(&self.cells));
    vxr_camera_destroy(&self.camera);
    vxr_map_destroy(&self.map);
    vxr_snapshot_destroy(&truth);
    vxr_sim_destroy(&sim);
    BENCH_OK(vxr_device_destroy(&device));
}

int main(int argc, char **argv)
{
    vxr_device *device;
    if ((device = bench_open(argc, argv, "Queries", "cuda", 0)))
        run(device);
    if ((device = bench_open(argc, argv, "Queries", "cpu", 1)))
        run(device);
    return 0;
}
