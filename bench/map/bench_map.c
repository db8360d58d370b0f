/* The main job on 7scenes_kitchen, per frame, with the depth already on the device. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/map.h>

#include "bench.h"
#include "octomap_peer.h"

enum {
    MAX_FRAMES = 64,
    RUNS = 5
};

typedef struct kitchen {
    vxr_stream *stream;
    vxr_camera *camera;
    vxr_map *map;
    int count;
    vxr_image depths[MAX_FRAMES];
    vxr_pose poses[MAX_FRAMES];
} kitchen;

static vxr_recording *open_kitchen(void)
{
    vxr_recording *recording = NULL;
    BENCH_OK(vxr_recording_open(&recording, bench_data_path("7scenes_kitchen"),
                                VXR_OPTIONS(vxr_recording_options, .threads = 1)));
    return recording;
}

static const vxr_recorded_frame *next_frame(vxr_recording *recording)
{
    const vxr_recorded_frame *frame;
    BENCH_OK(vxr_recording_next(recording, &frame));
    return frame;
}

static kitchen load(vxr_device *device)
{
    kitchen scene = {vxr_device_stream(device)};
    vxr_recording *recording = open_kitchen();
    BENCH_OK(vxr_camera_create(&scene.camera, device,
                               &vxr_recording_sensor(recording, 0)->intrinsics, NULL));
    for (const vxr_recorded_frame *frame;
         scene.count < MAX_FRAMES && (frame = next_frame(recording));) {
        vxr_image *depth = &scene.depths[scene.count];
        BENCH_OK(vxr_image_create(depth, device, frame->depth.width, frame->depth.height, VXR_U16,
                                  NULL));
        BENCH_OK(vxr_image_upload(scene.stream, &frame->depth, *depth));
        scene.poses[scene.count++] = frame->pose;
    }
    vxr_recording_close(&recording);
    return scene;
}

static void unload(kitchen *scene)
{
    vxr_device *device = vxr_stream_device(scene->stream);
    vxr_map_destroy(&scene->map);
    vxr_camera_destroy(&scene->camera);
    for (int i = 0; i < scene->count; i++)
        BENCH_OK(vxr_image_release(&scene->depths[i]));
    BENCH_OK(vxr_device_destroy(&device));
}

static void add_all(void *data, int round)
{
    (void)round;
    const kitchen *scene = data;
    for (int i = 0; i < scene->count; i++)
        BENCH_OK(vxr_map_add_depth(scene->stream, scene->map, scene->camera, scene->depths[i],
                                   &scene->poses[i], NULL));
}

/* As if eight cameras, far enough apart to see different things, had each sent a frame. */
static void add_all_by_eights(void *data, int round)
{
    (void)round;
    const kitchen *scene = data;
    const int batches = scene->count / 8;
    for (int batch = 0; batch < batches; batch++) {
        vxr_posed_depth frames[8];
        for (int camera = 0; camera < 8; camera++) {
            const int i = camera * batches + batch;
            frames[camera] = (vxr_posed_depth){scene->camera, scene->depths[i], scene->poses[i]};
        }
        BENCH_OK(vxr_map_add_depths(scene->stream, scene->map, frames, 8, NULL));
    }
}

/* Each run starts from an empty map, so growing it is counted. By the host's clock. */
static double time_fresh_maps(kitchen *scene, double voxel)
{
    double runs[RUNS];
    for (int run = 0; run < RUNS; run++) {
        vxr_map_destroy(&scene->map);
        BENCH_OK(vxr_map_create(&scene->map, vxr_stream_device(scene->stream),
                                VXR_OPTIONS(vxr_map_options, .voxel = voxel)));
        BENCH_OK(vxr_stream_wait(scene->stream));
        const double start = bench_now();
        add_all(scene, 0);
        BENCH_OK(vxr_stream_wait(scene->stream));
        runs[run] = (bench_now() - start) / scene->count;
    }
    return bench_median(runs, RUNS);
}

static double time_octomap(double voxel)
{
    vxr_recording *recording = open_kitchen();
    octomap_peer *peer = octomap_peer_create(voxel);
    double seconds = 0;
    int count = 0;
    for (const vxr_recorded_frame *frame; (frame = next_frame(recording)); count++)
        seconds += octomap_peer_add(peer, vxr_recording_sensor(recording, 0), frame, 5);
    octomap_peer_destroy(peer);
    vxr_recording_close(&recording);
    return seconds / count;
}

static void print_memory(const kitchen *scene)
{
    vxr_map_stats map = VXR_SIZED(vxr_map_stats);
    BENCH_OK(vxr_map_measure(scene->stream, scene->map, &map));
    printf(
        "    %.2f bytes a voxel of %llu blocks, plus %.1f MiB of marks and %.1f MiB kept ready\n",
        (double)(map.memory - map.spare_memory) / VXR_BLOCK_VOXELS / (double)map.blocks,
        (unsigned long long)map.blocks, (double)map.working_memory / (1 << 20),
        (double)map.spare_memory / (1 << 20));
}

static void list_occupied(void *data, int round)
{
    (void)round;
    const kitchen *scene = data;
    vxr_voxels *occupied = NULL;
    BENCH_OK(vxr_map_occupied(scene->stream, scene->map, &occupied));
    vxr_voxels_destroy(&occupied);
}

static void compare_checked(const char *which, int threads, double unchecked)
{
    vxr_device *device = NULL;
    BENCH_OK(vxr_device_create(
        &device, which,
        VXR_OPTIONS(vxr_device_options, .threads = threads, .check = VXR_CHECK_AFTER)));
    kitchen scene = load(device);
    BENCH_OK(vxr_map_create(&scene.map, device, NULL));
    const double checked = bench_time(scene.stream, add_all, &scene, 0.1) / scene.count;
    bench_row("5 cm, checked mode", checked, NULL, 0, 0);
    printf("    %.2f times as slow; the target is at most 3\n", checked / unchecked);
    unload(&scene);
}

static void run_on_gpu(vxr_device *device)
{
    /* nvblox 0.0.5 on an H200, with its blocks already allocated; no package supplies it. */
    static const struct {
        const char *fresh, *grown, *batched;
        double voxel, nvblox, target, batched_target;
    } cases[] = {{"5 cm, from an empty map", "5 cm, blocks allocated", "5 cm, eight at once", 0.05,
                  101e-6, 4, 10.1},
                 {"2 cm, from an empty map", "2 cm, blocks allocated", "2 cm, eight at once", 0.02,
                  230e-6, 230.0 / 60, 0}};
    kitchen scene = load(device);
    double grown[2];
    for (int i = 0; i < 2; i++) {
        bench_row(cases[i].fresh, time_fresh_maps(&scene, cases[i].voxel), NULL, 0, 0);
        grown[i] = bench_time(scene.stream, add_all, &scene, 0.1) / scene.count;
        bench_row(cases[i].grown, grown[i], "nvblox (quoted)", cases[i].nvblox, cases[i].target);
        print_memory(&scene);
        const double batches = bench_time(scene.stream, add_all_by_eights, &scene, 0.1);
        bench_row(cases[i].batched, batches / (scene.count - scene.count % 8), "nvblox (quoted)",
                  cases[i].nvblox, cases[i].batched_target);
        bench_row("  the sorted occupied voxels",
                  bench_time(scene.stream, list_occupied, &scene, 0.02), NULL, 0, 0);
    }
    compare_checked("cuda", 0, grown[0]);
    unload(&scene);
}

static void run_on_one_thread(vxr_device *device, bool fine)
{
    kitchen scene = load(device);
    /* In turns, and the best of each, since other work on the machine comes and goes. */
    double own = INFINITY, peer = INFINITY;
    for (int round = 0; round < 3; round++) {
        own = fmin(own, time_fresh_maps(&scene, 0.05));
        peer = fmin(peer, time_octomap(0.05));
    }
    bench_row("5 cm, from an empty map", own, "OctoMap, discretize", peer, 40);
    print_memory(&scene);
    compare_checked("cpu", 1, bench_time(scene.stream, add_all, &scene, 0.1) / scene.count);
    if (fine)
        bench_row("2 cm, from an empty map", time_fresh_maps(&scene, 0.02), "OctoMap, discretize",
                  time_octomap(0.02), 0);
    unload(&scene);
}

int main(int argc, char **argv)
{
    if (!bench_data_path("7scenes_kitchen")) {
        puts("\nMap: skipped, since VOXRIG_DATA has no 7scenes_kitchen");
        return 0;
    }
    vxr_device *device;
    if ((device = bench_open(argc, argv, "Map", "cuda", 0)))
        run_on_gpu(device);
    /* "fine" adds 2 cm on the CPU, where OctoMap needs most of a minute. */
    if ((device = bench_open(argc, argv, "Map", "cpu", 1)))
        run_on_one_thread(device, argc > 1 && strcmp(argv[argc - 1], "fine") == 0);
    if ((device = bench_open(argc, argv, "Map", "cpu", 0))) {
        kitchen scene = load(device);
        bench_row("5 cm, from an empty map", time_fresh_maps(&scene, 0.05), NULL, 0, 0);
        unload(&scene);
    }
    return 0;
}
