/* Meshes of the kitchen, from the call until they are on the host. On the CPU it is one thread. */
#include <stdio.h>
#include <stdlib.h>

#include "shoot.h"

enum {
    WHOLE_RUNS = 9
};

static void add_frame(const shoot *self, int index)
{
    BENCH_OK(vxr_map_add_frames(self->stream, self->map, &self->frames[index], 1, NULL));
    BENCH_OK(vxr_stream_wait(self->stream));
}

/* After each frame, as the map grows from nothing. */
static void time_changes(shoot *self)
{
    double times[MAX_FRAMES], pieces = 0, triangles = 0, bytes = 0;
    vxr_mesh_watch *watch = NULL;
    BENCH_OK(vxr_mesh_watch_create(&watch, self->map, NULL));
    for (int i = 0; i < self->count; i++) {
        vxr_mesh_changes changes;
        add_frame(self, i);
        const double start = bench_now();
        BENCH_OK(vxr_mesh_watch_update(self->stream, watch, &changes));
        times[i] = bench_now() - start;
        pieces += (double)changes.count;
        for (size_t k = 0; k < changes.count; k++) {
            const vxr_mesh *mesh = &changes.pieces[k].mesh;
            triangles += (double)mesh->triangle_count;
            bytes += (double)(28 * mesh->vertex_count + 12 * mesh->triangle_count);
        }
    }
    bench_row("the changed blocks' mesh", bench_median(times, (size_t)self->count), NULL, 0, 0);
    printf("    a frame changes %.0f pieces, with %.0f triangles in %.2f MB\n",
           pieces / self->count, triangles / self->count, bytes / self->count / 1e6);
    for (int i = 0; i < WHOLE_RUNS; i++) {
        const double start = bench_now();
        BENCH_OK(vxr_mesh_watch_update(self->stream, watch, &(vxr_mesh_changes){0}));
        times[i] = bench_now() - start;
    }
    bench_row("the same with no frame between", bench_median(times, WHOLE_RUNS), NULL, 0, 0);
    vxr_mesh_watch_destroy(&watch);
}

static void time_whole(const shoot *self)
{
    double on_host[WHOLE_RUNS], on_device[WHOLE_RUNS];
    size_t triangles = 0;
    for (int i = 0; i < WHOLE_RUNS; i++) {
        vxr_mesh *mesh = NULL;
        vxr_mesh_buffers buffers = VXR_SIZED(vxr_mesh_buffers);
        const double start = bench_now();
        BENCH_OK(vxr_map_mesh(self->stream, self->map, &mesh, NULL));
        on_host[i] = bench_now() - start;
        BENCH_OK(vxr_map_mesh_buffers(self->stream, self->map, &buffers, NULL));
        BENCH_OK(vxr_stream_wait(self->stream));
        on_device[i] = bench_now() - start - on_host[i];
        triangles = mesh->triangle_count;
        vxr_mesh_destroy(&mesh);
        BENCH_OK(vxr_buffer_release(&buffers.positions));
        BENCH_OK(vxr_buffer_release(&buffers.normals));
        BENCH_OK(vxr_buffer_release(&buffers.colours));
        BENCH_OK(vxr_buffer_release(&buffers.triangles));
    }
    bench_row("the whole mesh", bench_median(on_host, WHOLE_RUNS), NULL, 0, 0);
    bench_row("the same left on the device", bench_median(on_device, WHOLE_RUNS), NULL, 0, 0);
    printf("    %zu triangles\n", triangles);
}

int main(int argc, char **argv)
{
    static const double voxels[] = {0.05, 0.02, 0.01};
    if (!bench_data_path("7scenes_kitchen_run") || !bench_data_path("7scenes_kitchen")) {
        puts("mesh: VOXRIG_DATA must hold 7scenes_kitchen and 7scenes_kitchen_run");
        return EXIT_SUCCESS;
    }
    for (int gpu = 0; gpu < 2; gpu++) {
        vxr_device *device =
            bench_open(argc, argv, gpu ? "Mesh of 7scenes_kitchen_run" : "Mesh of 7scenes_kitchen",
                       gpu ? "cuda" : "cpu", 1);
        if (!device)
            continue;
        static shoot self;
        shoot_load(&self, device, gpu ? "7scenes_kitchen_run" : "7scenes_kitchen");
        for (int i = 0; i < (gpu ? 3 : 2); i++) {
            printf("  %g cm\n", 100 * voxels[i]);
            shoot_start_map(&self, voxels[i], true);
            time_changes(&self);
            time_whole(&self);
        }
        shoot_unload(&self);
        BENCH_OK(vxr_device_destroy(&device));
    }
    return EXIT_SUCCESS;
}
