/* What the moving layer costs, and how it scores against the simulator's truth. The arguments
 * "time", "people", "empty" and "street" pick parts. */
#include <stdio.h>
#include <string.h>

#include "../../tests/moving/scores.h"
#include "bench.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const char *const sensor_names[] = {"camera", "lidar", "cloud"};

/* Median seconds from the call until the device is idle, while two people walk about. All frames
 * are on the device beforehand. */
static double time_frames(vxr_device *device, stage_plan plan, bool with_mask)
{
    enum {
        UNTIMED = 20,
        FRAMES = 80,
    };
    const vxr_sim_options *size = &plan.sim;
    stage self = stage_open(device, &plan);
    vxr_posed_frame frames[FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        stage_shoot(&self, self.sim, i / (plan.sensor == LIDAR ? 10.0 : 30.0));
        vxr_posed_frame *frame = &frames[i];
        *frame = (vxr_posed_frame){sizeof *frame, self.frame.pose, &self.plan.rays, self.camera,
                                   .time = self.frame.time};
        if (with_mask) {
            frame->found_moving = self.frame.found_moving;
            frame->found_moving_points = self.frame.found_moving_points;
        }
        if (plan.sensor == LIDAR) {
            BENCH_OK(vxr_buffer_create(&frame->points, device, float[3], self.count, NULL));
            BENCH_OK(vxr_buffer_copy(self.stream, self.frame.points, frame->points));
        } else {
            BENCH_OK(
                vxr_image_create(&frame->depth, device, size->width, size->height, VXR_U16, NULL));
            BENCH_OK(vxr_image_copy(self.stream, self.frame.depth, frame->depth));
        }
    }
    double times[FRAMES];
    BENCH_OK(vxr_stream_wait(self.stream));
    for (int i = 0; i < FRAMES; i++) {
        const double start = bench_now();
        BENCH_OK(vxr_map_add_frames(self.stream, self.map, &frames[i], 1, NULL));
        BENCH_OK(vxr_stream_wait(self.stream));
        times[i] = bench_now() - start;
    }
    for (int i = 0; i < FRAMES; i++) {
        BENCH_OK(vxr_image_release(&frames[i].depth));
        BENCH_OK(vxr_buffer_release(&frames[i].points));
    }
    stage_close(&self);
    return bench_median(times + UNTIMED, FRAMES - UNTIMED);
}

static void time_plan(vxr_device *device, const char *what, stage_plan plan)
{
    const double moving = time_frames(device, plan, false),
                 masked = time_frames(device, plan, true);
    plan.plain = true;
    const double plain = time_frames(device, plan, false);
    printf("%-34s plain %9.1f us, moving %+9.1f us, with its mask %+9.1f us\n", what, plain * 1e6,
           (moving - plain) * 1e6, (masked - plain) * 1e6);
}

static void time_all(vxr_device *device)
{
    const vxr_sim_options room = {.width = 640, .height = 480, .people = 2};
    time_plan(device, "640x480, 5 cm", (stage_plan){.sim = room});
    time_plan(device, "640x480, 5 cm, with a surface",
              (stage_plan){.sim = room, .map.surface = true});
    time_plan(device, "640x480, 2 cm", (stage_plan){.sim = room, .map.voxel = 0.02});
    time_plan(device, "64x2048 scan, 20 cm, 60 m",
              (stage_plan){LIDAR, .map.voxel = 0.2, .rays.max_range = 60,
                           .sim = {.scene = VXR_SIM_STREET,
                                   .beams = 64,
                                   .columns = 2048,
                                   .people = 4,
                                   .traffic = true}});
}

static void score_people(vxr_device *device)
{
    static const struct {
        double speed, rate;
        bool parked;
        int lead_in;
    } cases[] = {{0.5, 30, true, 8}, {2.5, 6, true, 8},   {1.4, 15, false, 8},
                 {0.5, 6, true, 0},  {2.5, 30, false, 0}, {1.4, 15, true, 0}};
    puts("sensor  m/s  Hz  sensor  first seen   worst frame   frames with a trail   mask's recall, "
         "precision");
    for (sensor_kind sensor = CAMERA; sensor <= CAMERA_POINTS; sensor++) {
        for (int i = 0; i < (int)COUNT_OF(cases); i++) {
            const stage_plan plan = {sensor, 1 + i % 5,
                                     .sim = {.cameras = COUNT_OF(cases),
                                             .people = 3,
                                             .walking_speed = cases[i].speed,
                                             .parked = cases[i].parked}};
            const room_score score = score_room(device, &plan, cases[i].rate, cases[i].lead_in,
                                                (int)(4 * cases[i].rate));
            printf("%-7s %3.1f %3.0f  %-7s %-10s %10.2f%% %14d of %3d %15.1f%% %9.1f%%\n",
                   sensor_names[sensor], cases[i].speed, cases[i].rate,
                   cases[i].parked ? "stands" : "moves", cases[i].lead_in ? "empty" : "peopled",
                   100 * score.obstacles, score.with_trail, score.frames, 100 * score.recall,
                   100 * score.precision);
        }
    }
}

static void score_empty_rooms(vxr_device *device)
{
    for (int i = 0; i < 6; i++) {
        const stage_plan plan = {(sensor_kind)(i / 2), .sim.parked = i % 2};
        const room_score score = score_room(device, &plan, 15, 0, 200);
        printf("empty room, a %-6s that %s: of %d frames, %d have a false obstacle and %d a moving "
               "voxel\n",
               sensor_names[plan.sensor], i % 2 ? "stands" : "moves ", score.frames,
               score.with_false, score.with_moving);
    }
}

static void score_streets(vxr_device *device)
{
    static const struct {
        double voxel, speed;
        int beams;
        bool plain;
    } cases[] = {{0.1, 10, 32}, {0.1, 7, 32}, {0.1, 13, 32}, {0.2, 10, 64}, {0.1, 10, 32, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const stage_plan plan = {LIDAR, .map.voxel = cases[i].voxel, .rays.max_range = 40,
                                 .plain = cases[i].plain,
                                 .sim = {.scene = VXR_SIM_STREET,
                                         .speed = cases[i].speed,
                                         .beams = cases[i].beams,
                                         .people = 6,
                                         .traffic = true}};
        const street_score score = score_street(device, &plan, 100);
        printf("street, %2.0f cm, %2.0f m/s, %d beams, %-6s: keeps %.2f%% of still, loses %.2f%% "
               "of moving, "
               "%.2f%% obstacles at once; mask %.1f%%, %.1f%%\n",
               100 * cases[i].voxel, cases[i].speed, cases[i].beams,
               plan.plain ? "plain" : "moving", 100 * score.still_kept, 100 * score.moving_lost,
               100 * score.obstacles, 100 * score.recall, 100 * score.precision);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(vxr_device *device);
    } parts[] = {{"time", time_all},
                 {"people", score_people},
                 {"empty", score_empty_rooms},
                 {"street", score_streets}};
    unsigned picked = 0;
    for (int i = 1; i < argc; i++)
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            picked |= (unsigned)!strcmp(argv[i], parts[part].name) << part;
    for (int gpu = 0; gpu < 2; gpu++) {
        vxr_device *device = bench_open(argc, argv, "The moving layer", gpu ? "cuda" : "cpu", 1);
        for (size_t part = 0; device && part < COUNT_OF(parts); part++)
            if (picked ? picked >> part & 1
                       : part == 0 || !gpu) /* the scores are the same on both */
                parts[part].run(device);
        BENCH_OK(vxr_device_destroy(&device));
    }
    return 0;
}
