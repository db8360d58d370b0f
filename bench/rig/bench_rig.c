/* A rig's throughput and latency, beside what its slowest part could do alone. */
#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>

#include "crew.h"

static struct {
    double rate;
    bool is_staggered;
} pace;

static void *push_flat_out(void *data)
{
    crew_member *member = data;
    vxr_rig_camera *camera = crew_join(member, VXR_FULL_BLOCK);
    crew_meet(member);
    while (!member->crew->is_stopping)
        crew_push(member, camera);
    BENCH_OK(vxr_rig_leave(&camera));
    return NULL;
}

static void *push_paced(void *data)
{
    crew_member *member = data;
    vxr_rig_camera *camera = crew_join(member, VXR_FULL_DROP_OLDEST);
    crew_meet(member);
    const double phase = pace.is_staggered ? (double)member->index / member->crew->working : 0;
    for (int64_t tick = llround(bench_now() * pace.rate) + 1; !member->crew->is_stopping; tick++) {
        crew_sleep_until(((double)tick + phase) / pace.rate);
        crew_push(member, camera);
    }
    BENCH_OK(vxr_rig_leave(&camera));
    return NULL;
}

/* Frames a second into the map, once the queues have filled. */
static double watch(crew *crew, double seconds)
{
    crew_sleep_until(bench_now() + 0.1);
    const uint64_t before = crew_measure(crew).integrated;
    const double began = bench_now();
    crew_sleep_until(began + seconds);
    return (double)(crew_measure(crew).integrated - before) / (bench_now() - began);
}

static void flat_out(crew *crew, int cameras, double target)
{
    crew_start(crew, cameras, push_flat_out);
    const double rate = watch(crew, 1);
    crew_stop(crew);
    printf("  %2d cameras, flat out      %8.0f frames/s in all", cameras, rate);
    if (target > 0)
        printf("   target %.0f: %s", target, rate >= target ? "met" : "MISSED");
    putchar('\n');
}

static void paced(crew *crew, int cameras, double rate, bool is_staggered, double target)
{
    pace.rate = rate;
    pace.is_staggered = is_staggered;
    crew_start(crew, cameras, push_paced);
    const double reached = watch(crew, 1.5) / cameras;
    const vxr_rig_stats stats = crew_stop(crew);
    printf("  %2d at %.0f/s, %-13s %8.1f frames/s each, %" PRIu64 " of %" PRIu64
           " dropped; latency: median %.2f, 99%% %.2f, worst %.2f ms",
           cameras, rate, is_staggered ? "in turn" : "all at once", reached, stats.dropped,
           stats.pushed, 1e3 * stats.latency_median, 1e3 * stats.latency_p99,
           1e3 * stats.latency_max);
    if (target > 0)
        printf("   target %.0f ms: %s", 1e3 * target,
               stats.latency_p99 < target ? "met" : "MISSED");
    putchar('\n');
}

/* The parts alone */

typedef struct parts {
    const crew *crew;
    vxr_stream *stream;
    vxr_camera *camera;
    vxr_image pinned, raw, filtered[CREW_FOOTAGE];
} parts;

static void upload(void *data, int round)
{
    const parts *p = data;
    (void)round;
    BENCH_OK(vxr_image_copy(p->stream, p->pinned, p->raw));
}

static void filter(void *data, int round)
{
    const parts *p = data;
    BENCH_OK(vxr_median(p->stream, p->raw, p->filtered[round % CREW_FOOTAGE],
                        VXR_OPTIONS(vxr_median_options, .width = 5, .depth = true)));
}

static void integrate(void *data, int round)
{
    const parts *p = data;
    BENCH_OK(vxr_map_add_depth(p->stream, p->crew->map, p->camera,
                               p->filtered[round % CREW_FOOTAGE],
                               &p->crew->members[0].poses[round % CREW_FOOTAGE], NULL));
}

static void time_parts(const crew *crew)
{
    vxr_device *device = crew->device;
    const int width = crew->lens.width, height = crew->lens.height;
    parts p = {crew, vxr_device_stream(device)};
    BENCH_OK(vxr_camera_create(&p.camera, device, &crew->lens, NULL));
    BENCH_OK(vxr_image_create(&p.pinned, device, width, height, VXR_U16,
                              VXR_OPTIONS(vxr_memory_options, .memory = VXR_MEMORY_PINNED)));
    BENCH_OK(vxr_image_create(&p.raw, device, width, height, VXR_U16, NULL));
    for (int i = 0; i < CREW_FOOTAGE; i++) {
        BENCH_OK(vxr_image_create(&p.filtered[i], device, width, height, VXR_U16, NULL));
        BENCH_OK(vxr_image_upload(p.stream, &crew->members[0].frames[i], p.raw));
        filter(&p, i);
    }
    const double map = bench_time(p.stream, integrate, &p, 0.2);
    const double median = bench_time(p.stream, filter, &p, 0.05);
    const double copy = bench_time(p.stream, upload, &p, 0.05);
    printf("  alone, a frame: copy %.1f, median %.1f, map %.1f us; so at most %.0f frames/s\n",
           1e6 * copy, 1e6 * median, 1e6 * map, 1 / fmax(copy, map));

    for (int i = 0; i < CREW_FOOTAGE; i++)
        BENCH_OK(vxr_image_release(&p.filtered[i]));
    BENCH_OK(vxr_image_release(&p.raw));
    BENCH_OK(vxr_image_release(&p.pinned));
    vxr_camera_destroy(&p.camera);
}

/* This thread, and all that it starts from now on. */
static void keep_to_two_cores(void)
{
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    for (int core = CPU_SETSIZE - 1; CPU_COUNT(&cores) > 2; core--)
        CPU_CLR(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

int main(int argc, char **argv)
{
    static crew crew;
    const char *title = "A rig of 848x480 depth, 5x5 median, 5 cm map";
    vxr_device *device = bench_open(argc, argv, title, "cuda", 0);
    if (device) {
        crew_create(&crew, device, 32);
        time_parts(&crew);
        flat_out(&crew, 32, 20000);
        paced(&crew, 8, 90, true, 1e-3);
        paced(&crew, 8, 90, false, 1e-3);
        puts("  with keep_awake:");
        crew.options.keep_awake = true;
        paced(&crew, 8, 90, false, 1e-3);
        crew_destroy(&crew);
        BENCH_OK(vxr_device_destroy(&device));
    }

    keep_to_two_cores();
    if ((device = bench_open(argc, argv, title, "cpu", 2))) {
        crew_create(&crew, device, 4);
        time_parts(&crew);
        flat_out(&crew, 4, 4 * 30);
        paced(&crew, 4, 30, false, 0);
        crew_destroy(&crew);
        BENCH_OK(vxr_device_destroy(&device));
    }
    return 0;
}
