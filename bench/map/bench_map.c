/* The main job on real depth images and lidar scans, for one frame that is already on the device.
 * "Waited" is the median from a call until the device is idle. "Queued" is the mean of frames that
 * are sent back to back. The argument "fine" also runs OctoMap where it needs most of a minute. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <voxrig/map_frames.h>

#include "bench.h"
#include "clip.h"

enum {
    RUNS = 5,
    BATCH = 8
};

typedef struct setting {
    clip_kind kind;
    const char *name;
    double voxel;
    double nvblox, gpu_target; /* waited seconds on an H100; no package supplies nvblox */
    double octomap_target;     /* a ratio; 0 leaves OctoMap to "fine", and -1 out */
} setting;

static const setting settings[] = {
    {CLIP_KITCHEN, "kitchen, 5 cm", 0.05, 85e-6, 20e-6, 40},
    {CLIP_KITCHEN, "kitchen, 2 cm", 0.02, 212e-6, 60e-6, 0},
    {CLIP_KITCHEN, "kitchen, 1 cm", 0.01, 1200e-6, 280e-6, -1},
    {CLIP_KITTI, "KITTI, 20 cm", 0.2, 640e-6, 100e-6, 100},
    {CLIP_KITTI, "KITTI, 10 cm", 0.1, 3640e-6, 300e-6, 0},
};

enum {
    SETTINGS = sizeof settings / sizeof *settings
};

static const char *label(const setting *how, const char *what)
{
    static char text[80];
    snprintf(text, sizeof text, "%s, %s", how->name, what);
    return text;
}

static void add_all(void *data, int round)
{
    (void)round;
    const clip *frames = data;
    for (int i = 0; i < frames->count; i++)
        clip_add(frames, i);
}

/* As if eight sensors, far enough apart to see different things, had each sent a frame. Fewer
 * frames than that make one batch. */
static void add_all_by_eights(void *data, int round)
{
    (void)round;
    const clip *frames = data;
    const int batches = (frames->count + BATCH - 1) / BATCH;
    for (int batch = 0; batch < batches; batch++) {
        vxr_posed_frame posed[BATCH];
        size_t count = 0;
        for (int i = batch; i < frames->count; i += batches)
            posed[count++] = (vxr_posed_frame){sizeof *posed,  frames->poses[i],  &frames->rays,
                                               frames->camera, frames->depths[i], frames->scans[i]};
        BENCH_OK(vxr_map_add_frames(frames->stream, frames->map, posed, count, NULL));
    }
}

/* Each run starts from an empty map, so growing it is counted. By the host's clock. */
static double time_fresh_maps(clip *frames, double voxel, bench_work *add)
{
    double runs[RUNS];
    for (int run = 0; run < RUNS; run++) {
        clip_new_map(frames, voxel);
        const double start = bench_now();
        add(frames, 0);
        BENCH_OK(vxr_stream_wait(frames->stream));
        runs[run] = (bench_now() - start) / frames->count;
    }
    return bench_median(runs, RUNS);
}

static double time_waited(const clip *frames)
{
    double times[RUNS * CLIP_MOST_FRAMES];
    const int count = RUNS * frames->count;
    for (int i = 0; i < count; i++) {
        const double start = bench_now();
        clip_add(frames, i % frames->count);
        BENCH_OK(vxr_stream_wait(frames->stream));
        times[i] = bench_now() - start;
    }
    return bench_median(times, (size_t)count);
}

static double time_queued(clip *frames, bench_work *add)
{
    return bench_time(frames->stream, add, frames, 0.1) / frames->count;
}

static void print_memory(const clip *frames)
{
    vxr_map_stats map = VXR_SIZED(vxr_map_stats);
    BENCH_OK(vxr_map_measure(frames->stream, frames->map, &map));
    printf(
        "    %.2f bytes a voxel of %llu blocks, plus %.1f MiB of marks and %.1f MiB kept ready\n",
        (double)(map.memory - map.spare_memory) / VXR_BLOCK_VOXELS / (double)map.blocks,
        (unsigned long long)map.blocks, (double)map.working_memory / (1 << 20),
        (double)map.spare_memory / (1 << 20));
}

static void list_occupied(void *data, int round)
{
    (void)round;
    const clip *frames = data;
    vxr_voxels *occupied = NULL;
    BENCH_OK(vxr_map_occupied(frames->stream, frames->map, &occupied));
    vxr_voxels_destroy(&occupied);
}

static void compare_checked(const char *which, int threads, double unchecked)
{
    vxr_device *device = NULL;
    BENCH_OK(vxr_device_create(
        &device, which,
        VXR_OPTIONS(vxr_device_options, .threads = threads, .check = VXR_CHECK_AFTER)));
    clip frames = clip_load(device, settings->kind);
    clip_new_map(&frames, settings->voxel);
    const double checked = time_queued(&frames, add_all);
    bench_row(label(settings, "checked mode"), checked, NULL, 0, 0);
    printf("    %.2f times as slow; the target is at most 3\n", checked / unchecked);
    clip_unload(&frames);
    BENCH_OK(vxr_device_destroy(&device));
}

static void run_on_gpu(clip *frames, const setting *how)
{
    const double fresh = time_fresh_maps(frames, how->voxel, add_all);
    bench_row(label(how, "waited"), time_waited(frames), "nvblox (quoted)", how->nvblox,
              how->nvblox / how->gpu_target);
    const double queued = time_queued(frames, add_all);
    bench_row("  queued", queued, NULL, 0, 0);
    bench_row("  queued, from an empty map", fresh, NULL, 0, 0);
    print_memory(frames);
    bench_row("  queued, in batches", time_queued(frames, add_all_by_eights), NULL, 0, 0);
    bench_row("  the sorted occupied voxels",
              bench_time(frames->stream, list_occupied, frames, 0.02), NULL, 0, 0);
    if (how == settings)
        compare_checked("cuda", 0, queued);
}

/* In turns, and the best of each, since other work on the machine comes and goes. */
static double race_octomap(clip *frames, const setting *how)
{
    double own = INFINITY, theirs = INFINITY;
    octomap_peer *peer = NULL;
    for (int round = 0; round < (how->octomap_target ? 2 : 1); round++) {
        own = fmin(own, time_fresh_maps(frames, how->voxel, add_all));
        octomap_peer_destroy(peer);
        peer = octomap_peer_create(how->voxel);
        theirs = fmin(theirs, clip_add_to_octomap(frames, peer));
    }
    bench_row(label(how, "from empty"), own, "OctoMap, discretize", theirs, how->octomap_target);
    vxr_snapshot *ours = NULL;
    BENCH_OK(vxr_map_snapshot(frames->stream, frames->map, &ours));
    printf("    IoU %.5f occupied, %.5f free\n", octomap_peer_overlap(peer, ours, true),
           octomap_peer_overlap(peer, ours, false));
    vxr_snapshot_destroy(&ours);
    octomap_peer_destroy(peer);
    return own;
}

static bool fine;
static double on_one_thread[SETTINGS];

static const double replay_voxel = 0.02;
static double replay_on_one_thread;

/* Ten laps into a new map, in batches. */
static double time_replay(clip *frames)
{
    clip_new_map(frames, replay_voxel);
    const double start = bench_now();
    for (int lap = 0; lap < 10; lap++)
        add_all_by_eights(frames, lap);
    return (bench_now() - start) / (10 * frames->count);
}

static void run_on_one_thread(clip *frames, const setting *how)
{
    double *own = &on_one_thread[how - settings];
    if (how->octomap_target > 0 || (how->octomap_target == 0 && fine)) {
        *own = race_octomap(frames, how);
    } else {
        *own = time_fresh_maps(frames, how->voxel, add_all);
        bench_row(label(how, "from empty"), *own, NULL, 0, 0);
    }
    if (how->voxel == replay_voxel)
        replay_on_one_thread = time_replay(frames);
    if (how->voxel == 0.01)
        printf("    %.1f times the cost of 2 cm; the target is at most 10\n", own[0] / own[-1]);
    print_memory(frames);
    if (how == settings)
        compare_checked("cpu", 1, time_queued(frames, add_all));
}

/* A new map's first frames also pay for each thread's memory, which a long replay does not feel. */
static void run_on_all_threads(clip *frames, const setting *how)
{
    const double alone = on_one_thread[how - settings];
    bench_row(label(how, "from empty"), time_fresh_maps(frames, how->voxel, add_all), "one thread",
              alone, 0);
    bench_row("  in batches", time_fresh_maps(frames, how->voxel, add_all_by_eights), "one thread",
              alone, 0);
    if (how->voxel == replay_voxel)
        bench_row("  a replay of 400 frames", time_replay(frames), "one thread",
                  replay_on_one_thread, 6);
}

static void run_each_setting(vxr_device *device, void (*run)(clip *frames, const setting *how))
{
    for (const setting *how = settings; device && how < settings + SETTINGS; how++) {
        if (!clip_exists(how->kind))
            continue;
        clip frames = clip_load(device, how->kind);
        run(&frames, how);
        clip_unload(&frames);
    }
    BENCH_OK(vxr_device_destroy(&device));
}

int main(int argc, char **argv)
{
    fine = argc > 1 && strcmp(argv[argc - 1], "fine") == 0;
    run_each_setting(bench_open(argc, argv, "Map", "cuda", 0), run_on_gpu);
    run_each_setting(bench_open(argc, argv, "Map", "cpu", 1), run_on_one_thread);
    run_each_setting(bench_open(argc, argv, "Map", "cpu", 0), run_on_all_threads);
    return 0;
}
