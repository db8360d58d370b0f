/* What each ROS message costs after an 848x480 frame of the simulated room with two people, at 5
 * cm: first with the room alone, and then with a hall of 50 x 50 m beside it. Times are the
 * process's own on the CPU, and from the call until it returns on a GPU. */
#include <stdio.h>
#include <time.h>

#include <voxrig/io/ros_output.h>
#include <voxrig/map_edit.h>

#include "../../tests/moving/stage.h"
#include "bench.h"

enum {
    ROUNDS = 7,
    HALL_SIDE = 125, /* blocks */
    HALL_HEIGHT = 4,
};

static const vxr_costmap_options on_ground = {sizeof on_ground, .local_ground = true};

static const struct {
    const char *name;
    vxr_ros_output_kind kind;
    vxr_ros_want want;
    const vxr_costmap_options *costmap;
} topics[] = {
    {"grid, update", VXR_ROS_GRID},
    {"... with local_ground", VXR_ROS_GRID, .costmap = &on_ground},
    {"grid, whole", VXR_ROS_GRID, VXR_ROS_WHOLE},
    {"distance slice", VXR_ROS_DISTANCE_SLICE},
    {"mesh, changes", VXR_ROS_MESH},
    {"binary Octomap", VXR_ROS_OCTOMAP_BINARY},
    {"occupied cubes", VXR_ROS_OCCUPIED_CUBES},
};

static double seconds_now(bool on_gpu)
{
    return on_gpu ? bench_now() : (double)clock() / CLOCKS_PER_SEC;
}

/* A floor, with 1.55 m of free air over it. */
static void add_hall(const stage *room)
{
    vxr_snapshot *hall = NULL;
    BENCH_OK(vxr_snapshot_create(&hall, 0.05, (size_t)HALL_SIDE * HALL_SIDE * HALL_HEIGHT));
    for (int i = 0; i < (int)hall->count; i++) {
        vxr_block *block = &hall->blocks[i];
        block->x = 20 + i / HALL_HEIGHT / HALL_SIDE;
        block->y = i / HALL_HEIGHT % HALL_SIDE;
        block->z = i % HALL_HEIGHT;
        for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
            block->log_odds[cell] =
                block->z == 0 && cell < 64 ? hall->rule.highest : hall->rule.lowest;
    }
    BENCH_OK(vxr_map_merge(room->stream, room->map, hall));
    vxr_snapshot_destroy(&hall);
}

static void time_topics(stage *room, double time, bool on_gpu)
{
    vxr_ros_packet packet = {0};
    for (size_t i = 0; i < sizeof topics / sizeof *topics; i++) {
        vxr_ros_output *output = NULL;
        BENCH_OK(vxr_ros_output_create(
            &output, room->stream, room->map, topics[i].kind,
            VXR_OPTIONS(vxr_ros_output_options, .costmap = topics[i].costmap)));
        double seconds[1 + ROUNDS], bytes[1 + ROUNDS];
        for (int round = 0; round <= ROUNDS; round++) {
            time = stage_run(room, room->sim, time, 30, 1);
            BENCH_OK(vxr_stream_wait(room->stream));
            const double began = seconds_now(on_gpu);
            BENCH_OK(vxr_ros_output_next(room->stream, output, topics[i].want, time, &packet));
            seconds[round] = seconds_now(on_gpu) - began;
            bytes[round] = (double)packet.size;
        }
        printf("  %-24s first %8.1f ms, then %8.2f ms and %8.1f kB\n", topics[i].name,
               1e3 * seconds[0], 1e3 * bench_median(seconds + 1, ROUNDS),
               1e-3 * bench_median(bytes + 1, ROUNDS));
        vxr_ros_output_destroy(&output);
    }
    vxr_ros_packet_destroy(&packet);
}

static void bench_on(vxr_device *device, bool on_gpu)
{
    for (int has_hall = 0; has_hall < 2; has_hall++) {
        stage room = stage_open(
            device, &(stage_plan){CAMERA, .sim = {.width = 848, .height = 480, .people = 2},
                                  .map.surface = true});
        const double time = stage_run(&room, room.empty, 0, 2, 16);
        if (has_hall)
            add_hall(&room);
        vxr_map_stats stats = VXR_SIZED(vxr_map_stats);
        BENCH_OK(vxr_map_measure(room.stream, room.map, &stats));
        printf("%s: %llu blocks\n", has_hall ? "With the hall" : "The room",
               (unsigned long long)stats.blocks);
        time_topics(&room, time, on_gpu);
        stage_close(&room);
    }
}

int main(int argc, char **argv)
{
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        vxr_device *device = bench_open(argc, argv, "ROS messages", on_gpu ? "cuda" : "cpu", 1);
        if (device)
            bench_on(device, on_gpu);
        BENCH_OK(vxr_device_destroy(&device));
    }
    return 0;
}
