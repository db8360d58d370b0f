/* Frames into a map with a surface, per frame, with the images already on the device.
 * bench_surface.py times Open3D beside the CPU. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "shoot.h"

enum {
    PASSES = 3,
    CPU_PASSES = 6,
};

/* A colour camera 25 mm to the side, from which surfaces can be hidden; or at the depth camera. */
static void mount_colour(shoot *self, bool apart)
{
    const vxr_pose mounting = {{{1, 0, 0, 0.025}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    for (int i = 0; i < self->count; i++) {
        self->colour_poses[i] = vxr_pose_compose(&self->frames[i].pose, &mounting);
        self->frames[i].colour_pose = apart ? &self->colour_poses[i] : NULL;
    }
}

/* From the call until the device is idle: the median frame of a new map's later passes. */
static double time_waited(shoot *self)
{
    double times[PASSES * MAX_FRAMES];
    for (int i = 0; i < PASSES * self->count; i++) {
        const double start = bench_now();
        BENCH_OK(
            vxr_map_add_frames(self->stream, self->map, &self->frames[i % self->count], 1, NULL));
        BENCH_OK(vxr_stream_wait(self->stream));
        times[i] = bench_now() - start;
    }
    return bench_median(times + self->count, (size_t)(PASSES - 1) * (size_t)self->count);
}

/* What the surface adds to a frame on the CPU. It is a difference, so noise would swamp it: a map
 * with the layer and one without take turns, and each frame's least processor time counts. */
static double time_surface_alone(shoot *self, double voxel)
{
    shoot_start_map(self, voxel, false);
    vxr_map *plain = self->map;
    self->map = NULL;
    shoot_start_map(self, voxel, true);
    double best[2][MAX_FRAMES], extra = 0;
    for (int turn = 0; turn < 2 * CPU_PASSES; turn++) {
        for (int i = 0; i < self->count; i++) {
            const clock_t start = clock();
            BENCH_OK(vxr_map_add_frames(self->stream, turn % 2 ? self->map : plain,
                                        &self->frames[i], 1, NULL));
            const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
            if (turn < 2 || seconds < best[turn % 2][i])
                best[turn % 2][i] = seconds;
            if (turn == 2 * CPU_PASSES - 1)
                extra += best[1][i] - best[0][i];
        }
    }
    vxr_map_destroy(&plain);
    return extra / self->count;
}

static void add_singly(void *data, int round)
{
    const shoot *self = data;
    BENCH_OK(
        vxr_map_add_frames(self->stream, self->map, &self->frames[round % self->count], 1, NULL));
}

static void add_eight(void *data, int round)
{
    const shoot *self = data;
    BENCH_OK(vxr_map_add_frames(self->stream, self->map,
                                &self->frames[round % (self->count / 8) * 8], 8, NULL));
}

static void render(void *data, int round)
{
    const shoot *self = data;
    BENCH_OK(vxr_map_render_surface(self->stream, self->map, self->camera,
                                    &self->frames[round % self->count].pose, &self->rendered));
}

static double time_rendering(shoot *self)
{
    vxr_device *device = vxr_stream_device(self->stream);
    vxr_surface_images *images = &self->rendered;
    *images = (vxr_surface_images){sizeof *images};
    BENCH_OK(vxr_image_create(&images->depth, device, 640, 480, VXR_F32, NULL));
    BENCH_OK(vxr_image_create(&images->normals, device, 640, 480, VXR_F32C3, NULL));
    BENCH_OK(vxr_image_create(&images->colour, device, 640, 480, VXR_U8C3, NULL));
    const double seconds = bench_time(self->stream, render, self, 0.05);
    BENCH_OK(vxr_image_release(&images->depth));
    BENCH_OK(vxr_image_release(&images->normals));
    BENCH_OK(vxr_image_release(&images->colour));
    return seconds;
}

static size_t used_memory(const shoot *self, uint64_t *surface_blocks)
{
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    BENCH_OK(vxr_map_measure(self->stream, self->map, &stats));
    *surface_blocks = stats.surface_blocks;
    return stats.memory - stats.spare_memory;
}

static void measure(shoot *self, double voxel, bool gpu)
{
    printf("  %g cm\n", 100 * voxel);
    uint64_t blocks;
    shoot_start_map(self, voxel, false);
    const double occupancy = time_waited(self);
    shoot_start_map(self, voxel, true);
    const double all = time_waited(self);
    bench_row("occupancy, waited", occupancy, NULL, 0, 0);
    bench_row("with surface and colour, waited", all, NULL, 0, 0);
    bench_row("surface and colour alone", gpu ? all - occupancy : time_surface_alone(self, voxel),
              NULL, 0, 0);
    mount_colour(self, true);
    bench_row("with the colour camera apart, waited", time_waited(self), NULL, 0, 0);
    mount_colour(self, false);
    if (gpu) {
        bench_row("with surface and colour, queued",
                  bench_time(self->stream, add_singly, self, 0.05), NULL, 0, 0);
        bench_row("the same by eights", bench_time(self->stream, add_eight, self, 0.05) / 8, NULL,
                  0, 0);
    }
    bench_row("rendering depth, normals and colour", time_rendering(self), NULL, 0, 0);
    const size_t memory = used_memory(self, &blocks);
    printf("    %llu surface blocks; the whole map takes %.1f MiB\n", (unsigned long long)blocks,
           (double)memory / (1 << 20));
}

static void measure_lidar(vxr_device *device, double voxel)
{
    size_t count = 0;
    static float points[1 << 17][4];
    FILE *file = fopen(bench_data_path("kitti_00/velodyne/000000.bin"), "rb");
    if (file) {
        count = fread(points, sizeof *points, 1 << 17, file);
        fclose(file);
    }
    const vxr_ray_options rays = *VXR_OPTIONS(vxr_ray_options, .max_range = 100);
    shoot self = {vxr_device_stream(device), .count = 2,
                  .frames = {{sizeof(vxr_posed_frame), vxr_pose_identity(), &rays}}};
    vxr_buffer *scan = &self.frames[0].points;
    BENCH_OK(vxr_buffer_create(scan, device, float[4], count, NULL));
    BENCH_OK(vxr_buffer_upload(self.stream, points, count * sizeof *points, *scan));
    self.frames[1] = self.frames[0];
    self.frames[1].pose.matrix[0][3] = 0.7;
    printf("  a scan of kitti_00 at %g cm, to 100 m\n", 100 * voxel);
    shoot_start_map(&self, voxel, false);
    bench_row("occupancy, waited", time_waited(&self), NULL, 0, 0);
    shoot_start_map(&self, voxel, true);
    bench_row("with surface, waited", time_waited(&self), NULL, 0, 0);
    vxr_map_destroy(&self.map);
    BENCH_OK(vxr_buffer_release(scan));
}

int main(int argc, char **argv)
{
    if (!bench_data_path("7scenes_kitchen_run") || !bench_data_path("kitti_00")) {
        puts("surface: VOXRIG_DATA must hold 7scenes_kitchen, 7scenes_kitchen_run and kitti_00");
        return EXIT_SUCCESS;
    }
    for (int gpu = 0; gpu < 2; gpu++) {
        vxr_device *device = bench_open(
            argc, argv, gpu ? "Surface of 7scenes_kitchen_run" : "Surface of 7scenes_kitchen",
            gpu ? "cuda" : "cpu", 1);
        if (!device)
            continue;
        static shoot self;
        shoot_load(&self, device, gpu ? "7scenes_kitchen_run" : "7scenes_kitchen");
        measure(&self, 0.05, gpu);
        measure(&self, 0.02, gpu);
        if (gpu)
            measure(&self, 0.01, gpu);
        shoot_unload(&self);
        measure_lidar(device, 0.2);
        BENCH_OK(vxr_device_destroy(&device));
    }
    return EXIT_SUCCESS;
}
