#include "bench.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <voxrig/buffer.h>

enum {
    MAX_BATCHES = 31
};

void bench_require(vxr_status status, const char *call)
{
    if (status == VXR_OK)
        return;
    fprintf(stderr, "%s: %s\n", call, vxr_message());
    exit(EXIT_FAILURE);
}

vxr_device *bench_open(int argc, char **argv, const char *title, const char *which, int threads)
{
    const char *other = strcmp(which, "cpu") == 0 ? "cuda" : "cpu";
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], other) == 0)
            return NULL;
    setvbuf(stdout, NULL, _IOLBF, 0);
    vxr_device *device = NULL;
    if (vxr_device_create(&device, which, VXR_OPTIONS(vxr_device_options, .threads = threads))) {
        printf("\n%s on %s: skipped, since %s\n", title, which, vxr_message());
        return NULL;
    }
    const vxr_device_info *info = vxr_device_describe(device);
    printf("\n%s on %s", title, info->name);
    if (info->kind == VXR_DEVICE_CPU)
        printf(", %s, %d %s", vxr_isa_name(info->isa), info->threads,
               info->threads == 1 ? "thread" : "threads");
    putchar('\n');
    return device;
}

double bench_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double bench_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double time_batch(vxr_stream *stream, vxr_timer *timer, bench_work *work, void *data,
                         int *round, int count)
{
    BENCH_OK(vxr_timer_start(stream, timer));
    for (int i = 0; i < count; i++)
        work(data, (*round)++);
    BENCH_OK(vxr_timer_stop(stream, timer));
    double seconds;
    BENCH_OK(vxr_timer_read(timer, &seconds));
    return seconds / count;
}

double bench_time(vxr_stream *stream, bench_work *work, void *data, double budget)
{
    vxr_timer *timer = NULL;
    BENCH_OK(vxr_timer_create(&timer, vxr_stream_device(stream)));
    int round = 0;
    time_batch(stream, timer, work, data, &round, 1);

    double samples[MAX_BATCHES];
    samples[0] = time_batch(stream, timer, work, data, &round, 1);
    const double fitting = budget / 11 / (samples[0] + 1e-7);
    const int units = fitting < 1 ? 1 : fitting > 500 ? 500 : (int)fitting;
    size_t count = units == 1;
    for (const double end = bench_now() + budget;
         count < 3 || (count < MAX_BATCHES && bench_now() < end);)
        samples[count++] = time_batch(stream, timer, work, data, &round, units);
    vxr_timer_destroy(&timer);
    return bench_median(samples, count);
}

typedef struct copying {
    vxr_stream *stream;
    vxr_buffer source, target;
} copying;

static void copy(void *data, int round)
{
    (void)round;
    const copying *job = data;
    BENCH_OK(vxr_buffer_copy(job->stream, job->source, job->target));
}

double bench_copy_bandwidth(vxr_stream *stream)
{
    vxr_device *device = vxr_stream_device(stream);
    const size_t bytes = (size_t)(vxr_device_describe(device)->kind == VXR_DEVICE_CPU ? 128 : 512)
                         << 20;
    copying job = {stream};
    BENCH_OK(vxr_buffer_create(&job.source, device, char, bytes, NULL));
    BENCH_OK(vxr_buffer_create(&job.target, device, char, bytes, NULL));
    BENCH_OK(vxr_buffer_fill(stream, job.source, 0x5A));
    const double seconds = bench_time(stream, copy, &job, 0.05);
    BENCH_OK(vxr_buffer_release(&job.source));
    BENCH_OK(vxr_buffer_release(&job.target));
    return 2 * (double)bytes / seconds;
}

static void print_time(double seconds)
{
    if (seconds < 1e-6)
        printf("%8.1f ns", seconds * 1e9);
    else if (seconds < 1e-2)
        printf("%8.1f us", seconds * 1e6);
    else
        printf("%8.1f ms", seconds * 1e3);
}

void bench_row(const char *what, double seconds, const char *peer, double peer_seconds,
               double target)
{
    printf("  %-38s", what);
    print_time(seconds);
    if (peer) {
        printf("   %-22s", peer);
        print_time(peer_seconds);
        const double ratio = peer_seconds / seconds;
        printf(" %7.2fx", ratio);
        if (target > 0)
            printf("  target %gx %s", target, ratio >= target ? "met" : "MISSED");
    }
    putchar('\n');
}

const char *bench_data_path(const char *relative)
{
    static char path[PATH_MAX];
    const char *folder = getenv("VOXRIG_DATA");
    snprintf(path, sizeof path, "%s/%s", folder && *folder ? folder : "../shared/data", relative);
    return access(path, R_OK) == 0 ? path : NULL;
}
