/* How the time to map a bag grows with its tf frames, topics and cameras. Ten times as many should
 * take at most twelve times as long. */
#include <libgen.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <voxrig/io/recording.h>

#include "bench.h"
#include "recordings/bag_writer.h"

enum {
    STEPS = 20,
    MOST_NAMES = 20000
};

typedef struct bag_shape {
    const char *what;
    int frames, topics, cameras; /* tf frames that move, and topics that are of no use */
    bool has_namespaces;         /* one for each camera, with the same frame names */
} bag_shape;

/* The writer keeps the topics' names. */
static const char *name_of(const char *prefix, int number, const char *suffix)
{
    static char names[MOST_NAMES][40];
    static int used;
    char *name = names[used++ % MOST_NAMES];
    snprintf(name, sizeof *names, "%s%d%s", prefix, number, suffix);
    return name;
}

static void write_camera(bag_writer *bag, bag_shape shape, int camera)
{
    const vxr_pixels depth = {(uint16_t[16]){1000}, 8, 4, 4, VXR_U16};
    const char *frame = name_of("optical", camera, ""), *images = name_of("/c", camera, "/depth");
    const char *tf = shape.has_namespaces ? name_of("/c", camera, "/tf") : "/tf_static";
    bag_camera_info(bag, (bag_stamp){name_of("/c", camera, "/camera_info"), frame, 1},
                    (bag_camera){4, 4, 3});
    bag_tf(bag, (bag_stamp){tf, "base_link", 1}, frame, (bag_pose){camera});
    for (int step = 0; step < STEPS; step++)
        bag_image(bag, (bag_stamp){images, frame, 1 + 0.1 * step}, "16UC1", &depth);
}

static void write_bag(const char *path, bag_shape shape)
{
    bag_writer bag = bag_begin(path, (bag_style){BAG_MCAP, "lz4", .chunk_messages = 1000});
    for (int step = 0; step <= STEPS; step++) {
        const double time = 1 + 0.1 * step;
        bag_tf(&bag, (bag_stamp){"/tf", "odom", time}, "base_link", (bag_pose){step});
        for (int i = 0; i < shape.frames; i++)
            bag_tf(&bag, (bag_stamp){"/tf", "base_link", time}, name_of("joint", i, ""),
                   (bag_pose){.yaw = step});
    }
    for (int i = 0; i < shape.topics; i++) {
        const char *topic = name_of("/other", i, "");
        for (int step = 0; step < STEPS / 4; step++)
            bag_float(&bag, topic, 1);
    }
    for (int i = 0; i < shape.cameras; i++)
        write_camera(&bag, shape, i);
    bag_end(&bag);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static double map_bag(const char *voxrig, const char *path)
{
    char output[100];
    snprintf(output, sizeof output, "%s.vxm", path);
    const char *const arguments[] = {voxrig,      "map", path, "--quiet", "--device", "cpu",
                                     "--threads", "1",   "-o", output,    NULL};
    pid_t child;
    int status = -1;
    struct rusage usage = {0};
    if (posix_spawn(&child, voxrig, NULL, NULL, (char *const *)arguments, environ) == 0)
        wait4(child, &status, 0, &usage);
    BENCH_OK(status == 0 ? VXR_OK : vxr_fail(VXR_ERROR_IO, "cannot run %s", voxrig));
    unlink(output);
    return seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
}

static double read_bag(const char *path)
{
    const clock_t start = clock();
    vxr_recording *recording = NULL;
    const vxr_recorded_frame *frame;
    BENCH_OK(
        vxr_recording_open(&recording, path, VXR_OPTIONS(vxr_recording_options, .threads = 1)));
    do
        BENCH_OK(vxr_recording_next(recording, &frame));
    while (frame);
    vxr_recording_close(&recording);
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

/* The least processor time of several runs, in milliseconds. */
typedef struct bag_cost {
    double mapping, reading;
} bag_cost;

static bag_cost measure(const char *voxrig, const char *path, bag_shape shape)
{
    write_bag(path, shape);
    bag_cost least = {INFINITY, INFINITY};
    for (int run = 0; run < 3; run++) {
        least.mapping = fmin(least.mapping, 1e3 * map_bag(voxrig, path));
        least.reading = fmin(least.reading, 1e3 * read_bag(path));
    }
    return least;
}

int main(int argc, char **argv)
{
    vxr_device *device = bench_open(argc, argv, "Growth of bags", "cpu", 1);
    if (!device)
        return 0;
    vxr_device_destroy(&device);
    char voxrig[4096];
    snprintf(voxrig, sizeof voxrig, "%s/../voxrig", dirname(argv[0]));
    char path[] = "/tmp/voxrig-bench-XXXXXX";
    BENCH_OK(close(mkstemp(path)) == 0 ? VXR_OK : vxr_fail(VXR_ERROR_IO, "cannot make %s", path));

    static const bag_shape shapes[] = {
        {"100 and 1,000 tf frames", 100, 0, 1},
        {"900 and 9,000 topics", 0, 900, 1},
        {"100 and 1,000 cameras", 0, 0, 100},
        {"the same, in a namespace each", 0, 0, 100, true},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        bag_shape large = shapes[i];
        large.frames *= 10;
        large.topics *= 10;
        large.cameras *= large.cameras > 1 ? 10 : 1;
        const bag_cost few = measure(voxrig, path, shapes[i]), many = measure(voxrig, path, large);
        printf("  %-30s voxrig map %5.1f and %5.1f ms (%4.1f times; at most 12); reading alone "
               "%4.1f and %4.1f ms\n",
               large.what, few.mapping, many.mapping, many.mapping / few.mapping, few.reading,
               many.reading);
    }
    unlink(path);
    return 0;
}
