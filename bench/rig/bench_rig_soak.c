/* Cameras join and leave for a long time. Memory must stay flat, and every frame be accounted for.
 * A number among the arguments says how many frames to push. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "crew.h"

enum {
    LOOKS = 10,
    WARMING_LOOKS = 2,
    RESIDENT_SLACK = 8 << 20, /* the C library's and the driver's own heaps breathe a little */
};

static uint64_t goal;
static double hasty_period;

/* Every fourth camera drops, and pushes faster than its share. */
static void *come_and_go(void *data)
{
    crew_member *member = data;
    const crew *crew = member->crew;
    const bool is_hasty = member->index % 4 == 0;
    unsigned seed = (unsigned)member->index;
    while (!crew->is_stopping || !member->joins) {
        vxr_rig_camera *camera =
            crew_join(member, is_hasty ? VXR_FULL_DROP_OLDEST : VXR_FULL_BLOCK);
        if (member->joins == 1)
            crew_meet(member);
        const uint64_t stay = 1 + (uint64_t)rand_r(&seed) % (goal / crew->size / 20 + 1);
        for (uint64_t i = 0; i < stay && !crew->is_stopping; i++) {
            crew_push(member, camera);
            if (is_hasty)
                crew_sleep_until(bench_now() + hasty_period);
        }
        BENCH_OK(vxr_rig_leave(&camera));
    }
    return NULL;
}

typedef struct usage {
    size_t device, pinned, resident;
    uint64_t driver_allocations;
} usage;

static size_t resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file)
        return 0;
    char *second = fgets(line, sizeof line, file) ? line : "";
    fclose(file);
    strtoull(second, &second, 10);
    return strtoull(second, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

static usage measure(vxr_device *device)
{
    vxr_pool_stats on_device = VXR_SIZED(vxr_pool_stats), pinned = VXR_SIZED(vxr_pool_stats);
    BENCH_OK(vxr_pool_measure(device, VXR_MEMORY_DEVICE, &on_device));
    BENCH_OK(vxr_pool_measure(device, VXR_MEMORY_PINNED, &pinned));
    return (usage){on_device.reserved, pinned.reserved, resident_bytes(),
                   on_device.driver_allocations + pinned.driver_allocations};
}

static uint64_t frames_in(const crew *crew)
{
    vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
    BENCH_OK(vxr_map_measure(vxr_device_stream(crew->device), crew->map, &stats));
    return stats.frames;
}

static bool soak(crew *crew)
{
    const uint64_t frames_before = frames_in(crew);
    crew_start(crew, crew->size, come_and_go);
    const double began = bench_now();
    usage warm = {0}, now = {0};
    printf("  %8s %10s %9s %11s %11s %13s %19s\n", "seconds", "integrated", "dropped", "device MiB",
           "pinned MiB", "resident MiB", "driver allocations");
    for (uint64_t look = 1; look <= LOOKS; look++) {
        vxr_rig_stats stats;
        while ((stats = crew_measure(crew)).pushed < goal * look / LOOKS)
            crew_sleep_until(bench_now() + 0.01);
        now = measure(crew->device);
        warm = look <= WARMING_LOOKS ? now : warm;
        printf("  %8.1f %10" PRIu64 " %9" PRIu64 " %11.1f %11.1f %13.1f %19" PRIu64 "\n",
               bench_now() - began, stats.integrated, stats.dropped, (double)now.device / 0x1p20,
               (double)now.pinned / 0x1p20, (double)now.resident / 0x1p20, now.driver_allocations);
    }
    const vxr_rig_stats stats = crew_stop(crew);

    uint64_t pushed = 0, joins = 0;
    for (int i = 0; i < crew->size; i++) {
        pushed += crew->members[i].pushed;
        joins += crew->members[i].joins;
    }
    const uint64_t in_map = frames_in(crew) - frames_before;
    const bool adds_up = in_map == stats.integrated && pushed == in_map + stats.dropped;
    const bool is_flat = now.driver_allocations == warm.driver_allocations &&
                         now.resident <= warm.resident + RESIDENT_SLACK;
    printf("  %" PRIu64 " joins; %" PRIu64 " frames pushed, %" PRIu64 " in the map and %" PRIu64
           " dropped: %s; memory %s\n",
           joins, pushed, in_map, stats.dropped, adds_up ? "all accounted for" : "SOME ARE LOST",
           is_flat ? "is flat" : "GROWS");
    return adds_up && is_flat;
}

static bool soak_on(int argc, char **argv, const char *which, int cameras, uint64_t frames)
{
    static crew crew;
    vxr_device *device = bench_open(argc, argv, "A rig's soak", which, 0);
    if (!device)
        return true;
    goal = frames;
    for (int i = 1; i < argc; i++)
        if (strtoull(argv[i], NULL, 10))
            goal = strtoull(argv[i], NULL, 10);
    hasty_period = vxr_device_describe(device)->kind == VXR_DEVICE_CPU ? 5e-3 : 0.5e-3;
    crew_create(&crew, device, cameras);
    const bool passed = soak(&crew);
    crew_destroy(&crew);
    BENCH_OK(vxr_device_destroy(&device));
    return passed;
}

int main(int argc, char **argv)
{
    const bool gpu_passed = soak_on(argc, argv, "cuda", 32, 60000);
    return soak_on(argc, argv, "cpu", 4, 1000) && gpu_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
