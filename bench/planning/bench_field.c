/* The signed field to 2 m over 6 x 3.2 x 4 m of the simulated room, mapped from noisy frames.
 * Times are from the call until the device is idle. bench/python has SciPy beside it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <voxrig/voxrig.h>

#include "bench.h"

enum {
    FRAMES = 16,
    SPHERES = 1000000,
    MOST_ROUNDS = 51
};

typedef struct room {
    vxr_device *device;
    vxr_stream *stream;
    vxr_map *map;
    vxr_field field;
    bool unknown_is_occupied;
    vxr_buffer spheres, distances, gradients;
} room;

static void map_room(room *self)
{
    vxr_sim *sim = NULL;
    vxr_camera *camera = NULL;
    vxr_image depth = {0};
    BENCH_OK(vxr_sim_create(&sim, self->device,
                            VXR_OPTIONS(vxr_sim_options, .width = 640, .height = 480)));
    BENCH_OK(vxr_camera_create(&camera, self->device, vxr_sim_intrinsics(sim), NULL));
    BENCH_OK(vxr_image_create(&depth, self->device, 640, 480, VXR_F32, NULL));
    BENCH_OK(vxr_map_create(&self->map, self->device,
                            VXR_OPTIONS(vxr_map_options, .voxel = self->field.voxel)));
    for (int i = 0; i < FRAMES; i++) {
        const double time = VXR_SIM_TURN * i / FRAMES;
        vxr_pose pose;
        BENCH_OK(vxr_sim_pose(sim, 0, time, &pose));
        BENCH_OK(vxr_sim_depth(self->stream, sim, 0, time, depth, NULL));
        BENCH_OK(vxr_map_add_depth(self->stream, self->map, camera, depth, &pose, NULL));
    }
    BENCH_OK(vxr_image_release(&depth));
    vxr_camera_destroy(&camera);
    vxr_sim_destroy(&sim);
}

/* Anywhere in the box and in no order, which is the worst for the caches. */
static void scatter_spheres(room *self, const double low[3], const double sides[3])
{
    static float spheres[SPHERES][4];
    unsigned short state[3] = {1, 2, 3};
    for (int i = 0; i < SPHERES; i++) {
        for (int axis = 0; axis < 3; axis++)
            spheres[i][axis] = (float)(low[axis] + sides[axis] * erand48(state));
        spheres[i][3] = 0.05F;
    }
    BENCH_OK(vxr_buffer_create(&self->spheres, self->device, float[4], SPHERES, NULL));
    BENCH_OK(vxr_buffer_create(&self->distances, self->device, float, SPHERES, NULL));
    BENCH_OK(vxr_buffer_create(&self->gradients, self->device, float[3], SPHERES, NULL));
    BENCH_OK(vxr_buffer_upload(self->stream, spheres, sizeof spheres, self->spheres));
}

static vxr_status fill(const room *self)
{
    return vxr_map_field(
        self->stream, self->map, &self->field,
        VXR_OPTIONS(vxr_field_options, .unknown_is_occupied = self->unknown_is_occupied));
}

static vxr_status query(const room *self)
{
    return vxr_field_query_spheres(self->stream, &self->field, self->spheres, self->distances,
                                   self->gradients);
}

static void time_waited(const char *what, vxr_status (*work)(const room *), const room *self)
{
    double seconds[MOST_ROUNDS], total = 0;
    size_t rounds = 0;
    for (; rounds < 3 || (rounds < MOST_ROUNDS && total < 0.1); rounds++) {
        BENCH_OK(vxr_stream_wait(self->stream));
        const double start = bench_now();
        BENCH_OK(work(self));
        BENCH_OK(vxr_stream_wait(self->stream));
        seconds[rounds] = bench_now() - start;
        total += rounds ? seconds[rounds] : 0;
    }
    char title[64];
    snprintf(title, sizeof title, "%g cm: %s", 100 * self->field.voxel, what);
    bench_row(title, bench_median(seconds, rounds), NULL, 0, 0);
}

static void run(vxr_device *device, double voxel)
{
    const double low[3] = {-3, -1.6, -0.5}, sides[3] = {6, 3.2, 4};
    room self = {device, vxr_device_stream(device), .field = {sizeof self.field, .voxel = voxel}};
    vxr_region *region = &self.field.region;
    region->first = (vxr_voxel){(int)lround(low[0] / voxel), (int)lround(low[1] / voxel),
                                (int)lround(low[2] / voxel)};
    size_t count = 1;
    for (int axis = 0; axis < 3; axis++) {
        region->size[axis] = (int)lround(sides[axis] / voxel);
        count *= (size_t)region->size[axis];
    }
    map_room(&self);
    scatter_spheres(&self, low, sides);
    BENCH_OK(vxr_buffer_create(&self.field.distances, device, float, count, NULL));

    time_waited("signed distances", fill, &self);
    time_waited("a million spheres, gradients", query, &self);
    self.unknown_is_occupied = true;
    time_waited("with unknown as occupied", fill, &self);

    BENCH_OK(vxr_buffer_release(&self.field.distances));
    BENCH_OK(vxr_buffer_release(&self.spheres));
    BENCH_OK(vxr_buffer_release(&self.distances));
    BENCH_OK(vxr_buffer_release(&self.gradients));
    vxr_map_destroy(&self.map);
}

int main(int argc, char **argv)
{
    vxr_device *device = bench_open(argc, argv, "The signed field", "cuda", 0);
    if (device) {
        run(device, 0.05);
        run(device, 0.02);
        run(device, 0.01);
        puts("    the targets are 100, 450 and 3000 us, and 100 us for the spheres");
        BENCH_OK(vxr_device_destroy(&device));
    }
    device = bench_open(argc, argv, "The signed field", "cpu", 1);
    if (device) {
        run(device, 0.05);
        run(device, 0.02);
        BENCH_OK(vxr_device_destroy(&device));
    }
    return 0;
}
