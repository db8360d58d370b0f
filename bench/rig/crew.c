#include "crew.h"

#include <math.h>
#include <time.h>

#include <voxrig/sim.h>

static void film(crew_member *member, const vxr_sim *sim, vxr_image depth)
{
    const crew *crew = member->crew;
    vxr_stream *stream = vxr_device_stream(crew->device);
    for (int i = 0; i < CREW_FOOTAGE; i++) {
        const double time = VXR_SIM_TURN * i / CREW_FOOTAGE + 0.01 * member->index;
        BENCH_OK(
            vxr_pixels_create(&member->frames[i], crew->lens.width, crew->lens.height, VXR_U16));
        BENCH_OK(vxr_sim_pose(sim, member->index, time, &member->poses[i]));
        BENCH_OK(vxr_sim_depth(stream, sim, member->index, time, depth, NULL));
        BENCH_OK(vxr_image_download(stream, depth, &member->frames[i]));
    }
}

static void *warm_up(void *data)
{
    vxr_rig_camera *camera = crew_join(data, VXR_FULL_BLOCK);
    crew_meet(data);
    for (int i = 0; i < CREW_FOOTAGE; i++)
        crew_push(data, camera);
    BENCH_OK(vxr_rig_leave(&camera));
    return NULL;
}

void crew_create(crew *crew, vxr_device *device, int size)
{
    *crew = (struct crew){.device = device, .options = VXR_SIZED(vxr_rig_options), .size = size};
    vxr_sim *sim = NULL;
    vxr_image depth = {0};
    BENCH_OK(vxr_sim_create(
        &sim, device, VXR_OPTIONS(vxr_sim_options, .cameras = size, .width = 848, .height = 480)));
    crew->lens = *vxr_sim_intrinsics(sim);
    BENCH_OK(vxr_image_create(&depth, device, crew->lens.width, crew->lens.height, VXR_U16, NULL));
    for (int i = 0; i < size; i++) {
        crew->members[i] = (crew_member){crew, i};
        film(&crew->members[i], sim, depth);
    }
    BENCH_OK(vxr_image_release(&depth));
    vxr_sim_destroy(&sim);

    BENCH_OK(vxr_map_create(&crew->map, device, VXR_OPTIONS(vxr_map_options, .voxel = 0.05)));
    crew_start(crew, size, warm_up);
    crew_stop(crew);
}

void crew_destroy(crew *crew)
{
    vxr_map_destroy(&crew->map);
    for (int i = 0; i < crew->size; i++)
        for (int frame = 0; frame < CREW_FOOTAGE; frame++)
            vxr_pixels_destroy(&crew->members[i].frames[frame]);
}

void crew_start(crew *crew, int count, void *(*work)(void *member))
{
    BENCH_OK(vxr_rig_create(&crew->rig, crew->device, crew->map, &crew->options));
    crew->working = count;
    crew->is_stopping = false;
    pthread_barrier_init(&crew->all_joined, NULL, (unsigned)count + 1);
    for (crew_member *member = crew->members; member < crew->members + count; member++) {
        member->pushed = member->joins = 0;
        if (pthread_create(&member->thread, NULL, work, member))
            BENCH_OK(vxr_fail(VXR_ERROR_DRIVER, "no more threads"));
    }
    pthread_barrier_wait(&crew->all_joined);
}

void crew_meet(crew_member *member)
{
    pthread_barrier_wait(&member->crew->all_joined);
}

vxr_rig_stats crew_stop(crew *crew)
{
    crew->is_stopping = true;
    for (int i = 0; i < crew->working; i++)
        pthread_join(crew->members[i].thread, NULL);
    pthread_barrier_destroy(&crew->all_joined);
    BENCH_OK(vxr_rig_flush(crew->rig));
    const vxr_rig_stats stats = crew_measure(crew);
    vxr_rig_destroy(&crew->rig);
    return stats;
}

vxr_rig_camera *crew_join(crew_member *member, vxr_when_full when_full)
{
    const vxr_rig_filter median = {VXR_RIG_MEDIAN,
                                   .median = VXR_OPTIONS(vxr_median_options, .width = 5)};
    vxr_rig_camera *camera = NULL;
    BENCH_OK(
        vxr_rig_join(&camera, member->crew->rig,
                     VXR_OPTIONS(vxr_rig_camera_options, .intrinsics = &member->crew->lens,
                                 .filters = &median, .filter_count = 1, .when_full = when_full)));
    member->joins++;
    return camera;
}

void crew_push(crew_member *member, vxr_rig_camera *camera)
{
    const uint64_t frame = member->pushed++ % CREW_FOOTAGE;
    BENCH_OK(vxr_rig_push(camera, &member->frames[frame], bench_now(), &member->poses[frame]));
}

vxr_rig_stats crew_measure(crew *crew)
{
    vxr_rig_stats stats = VXR_SIZED(vxr_rig_stats);
    BENCH_OK(vxr_rig_measure(crew->rig, &stats));
    return stats;
}

void crew_sleep_until(double time)
{
    const struct timespec until = {(time_t)time, (long)((time - floor(time)) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}
