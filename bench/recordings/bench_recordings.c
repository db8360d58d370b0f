/* From files to the saved map, beside decoding alone; and a recording ten times as long. The frames
 * are 7scenes_kitchen's, over and over, so the map stays the same size. */
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <voxrig/io/image_file.h>
#include <voxrig/io/recording.h>

#include "bench.h"

enum {
    WIDTH = 640,
    HEIGHT = 480,
    MAX_CORES = 256
};

static const char lens[] = "585,585,320,240";
static char scratch[] = "/tmp/voxrig-bench-XXXXXX";
static vxr_image_list *kitchen;
static int cores;

typedef struct file_path {
    char text[4096];
} file_path;

static file_path in_scratch(const char *name)
{
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", scratch, name);
    return path;
}

static void require(bool condition, const char *what)
{
    BENCH_OK(condition ? VXR_OK : vxr_fail(VXR_ERROR_IO, "cannot %s", what));
}

static const vxr_listed_image *image_at(int frame)
{
    return &kitchen->images[(size_t)frame % kitchen->count];
}

static void write_folder(int frames)
{
    FILE *index = fopen(in_scratch("depth.txt").text, "w");
    FILE *poses = fopen(in_scratch("groundtruth.txt").text, "w");
    require(index && poses, "write a recording");
    for (int i = 0; i < frames; i++) {
        double p[3], q[4];
        vxr_pose_to_quaternion(&image_at(i)->pose, p, q);
        fprintf(index, "%d %s\n", i, image_at(i)->path);
        fprintf(poses, "%d %f %f %f %f %f %f %f\n", i, p[0], p[1], p[2], q[0], q[1], q[2], q[3]);
    }
    fclose(index);
    fclose(poses);
}

static void *decode_until_done(void *left)
{
    vxr_pixels depth = {0};
    BENCH_OK(vxr_pixels_create(&depth, WIDTH, HEIGHT, VXR_U16));
    for (int frame; (frame = atomic_fetch_sub((atomic_int *)left, 1)) > 0;)
        BENCH_OK(vxr_image_file_read_into(image_at(frame)->path, &depth));
    vxr_pixels_destroy(&depth);
    return NULL;
}

static double decode_alone(int frames)
{
    pthread_t threads[MAX_CORES];
    atomic_int left = frames;
    const double start = bench_now();
    for (int i = 0; i < cores; i++)
        require(pthread_create(&threads[i], NULL, decode_until_done, &left) == 0, "start a thread");
    for (int i = 0; i < cores; i++)
        pthread_join(threads[i], NULL);
    return bench_now() - start;
}

static double read_alone(const char *path)
{
    const double start = bench_now();
    vxr_recording *recording = NULL;
    BENCH_OK(vxr_recording_open(
        &recording, path,
        VXR_OPTIONS(vxr_recording_options, .calibration = lens, .depth_scale = 0.001)));
    const vxr_recorded_frame *frame;
    do
        BENCH_OK(vxr_recording_next(recording, &frame));
    while (frame);
    vxr_recording_close(&recording);
    return bench_now() - start;
}

typedef struct cost {
    double seconds, mebibytes;
} cost;

/* The whole process, from its start to its exit. */
static cost run_map(const char *voxrig, const char *device, const char *path)
{
    const file_path output = in_scratch("map.vxm");
    const char *const arguments[] = {voxrig,    "map",          path, "--device",      device,
                                     "--quiet", "--intrinsics", lens, "--depth-scale", "0.001",
                                     "-o",      output.text,    NULL};
    const double start = bench_now();
    pid_t child;
    int status;
    struct rusage usage = {0};
    require(posix_spawn(&child, voxrig, NULL, NULL, (char *const *)arguments, environ) == 0 &&
                wait4(child, &status, 0, &usage) == child && status == 0,
            "run voxrig map");
    return (cost){bench_now() - start, (double)usage.ru_maxrss / 1024};
}

static void print_growth(const char *what, int frames, cost brief, cost tenfold)
{
    printf("  %s, %d and %d frames: %.2f and %.2f s (%.1f times; at most 11), %.0f and %.0f MiB\n",
           what, frames / 10, frames, brief.seconds, tenfold.seconds,
           tenfold.seconds / brief.seconds, brief.mebibytes, tenfold.mebibytes);
}

static void measure(const char *voxrig, const char *device, int frames)
{
    write_folder(frames / 10);
    const cost brief = run_map(voxrig, device, scratch);
    write_folder(frames);
    const cost tenfold = run_map(voxrig, device, scratch);
    const double decoding = decode_alone(frames) / frames;
    bench_row("PNG frames in order, with poses", read_alone(scratch) / frames, "decoding", decoding,
              0);
    bench_row("voxrig map, whole process", tenfold.seconds / frames, "decoding", decoding, 0.8);
    bench_row("voxrig map, each further frame", (tenfold.seconds - brief.seconds) / (0.9 * frames),
              "decoding", decoding, 0.8);
    print_growth("PNG folder", frames, brief, tenfold);
}

int main(int argc, char **argv)
{
    const char *data = bench_data_path("7scenes_kitchen");
    char folder[4096], voxrig[4096];
    if (!data || !realpath(data, folder)) {
        puts("recordings: skipped, since VOXRIG_DATA has no 7scenes_kitchen");
        return 0;
    }
    const char *slash = strrchr(argv[0], '/');
    snprintf(voxrig, sizeof voxrig, "%.*s../voxrig", slash ? (int)(slash + 1 - argv[0]) : 0,
             argv[0]);
    cpu_set_t allowed;
    require(sched_getaffinity(0, sizeof allowed, &allowed) == 0 && mkdtemp(scratch), "prepare");
    cores = CPU_COUNT(&allowed) < MAX_CORES ? CPU_COUNT(&allowed) : MAX_CORES;
    BENCH_OK(vxr_image_list_create(&kitchen, folder, NULL));

    static const char *const devices[] = {"cpu", "cuda"};
    for (int i = 0; i < 2; i++) {
        vxr_device *device = bench_open(argc, argv, "Recordings, 640x480", devices[i], 0);
        if (!device)
            continue;
        BENCH_OK(vxr_device_destroy(&device));
        measure(voxrig, devices[i], (i ? 1200 : 200) * cores);
    }

    vxr_image_list_destroy(&kitchen);
    static const char *const made[] = {"depth.txt", "groundtruth.txt", "map.vxm", ""};
    for (size_t i = 0; i < sizeof made / sizeof *made; i++)
        remove(in_scratch(made[i]).text);
    return 0;
}
