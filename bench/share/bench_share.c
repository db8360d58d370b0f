/* What a shared map costs: bytes a second for robots that move and that stand, and processor time
 * at both ends. Time is simulated and costs are CPU time, so a busy machine changes little. A
 * second argument picks the rows whose names hold it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <voxrig/io.h>
#include <voxrig/voxrig.h>

#include "bench.h"

enum {
    CROWD = 4 /* senders with the same map, so that every block is merged from as many */
};

static const double PERIOD = 0.5; /* between updates, as in the ROS 2 node */

typedef struct scene {
    const char *name;
    const char *recording; /* or else the simulator */
    double rate, voxel, max_range;
    bool surface, is_plain, is_eager;
    double seconds,
        warm_up; /* bytes are counted after the warm-up, or else after the first frame */
    int loop;    /* frames of the recording, to be taken again and again at random */
    bool is_lidar, is_exact;
    vxr_sim_options sim;
} scene;

typedef struct station {
    vxr_map *shared;
    vxr_map_merger *merger;
    double cpu;
} station;

typedef struct run {
    const scene *scene;
    vxr_device *device;
    vxr_stream *stream;
    vxr_map *map;
    vxr_map_sender *senders[CROWD];
    station alone, crowded;
    int ticks;
    double sender_cpu, bytes, packets;
    double start, bytes_at_start, packets_at_start;
} run;

static double cpu_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define CHARGED(account, call)                                                                     \
    do {                                                                                           \
        (account) -= cpu_now();                                                                    \
        BENCH_OK(call);                                                                            \
        (account) += cpu_now();                                                                    \
    } while (0)

/* Still scenes are about bytes alone. */
static int sender_count(const run *self)
{
    return self->scene->warm_up > 5 ? 1 : CROWD;
}

static void send_all(run *self, int index, double now)
{
    double unused = 0, *cpu = index ? &unused : &self->sender_cpu;
    CHARGED(*cpu, vxr_map_sender_update(self->stream, self->senders[index], now));
    for (vxr_share_packet packet;;) {
        CHARGED(*cpu, vxr_map_sender_next(self->senders[index], now, &packet));
        if (!packet.size)
            return;
        CHARGED(self->crowded.cpu,
                vxr_map_merger_receive(self->crowded.merger, packet.bytes, packet.size, now));
        if (index)
            continue;
        CHARGED(self->alone.cpu,
                vxr_map_merger_receive(self->alone.merger, packet.bytes, packet.size, now));
        self->bytes += (double)packet.size;
        self->packets++;
    }
}

static void tick(run *self)
{
    const double now = self->ticks++ * PERIOD;
    /* Merging after each sender is the worst case: no block is merged once for two changes. */
    for (int i = 0; i < sender_count(self); i++) {
        send_all(self, i, now);
        CHARGED(self->crowded.cpu, vxr_map_merger_update(self->stream, self->crowded.merger));
    }
    CHARGED(self->alone.cpu, vxr_map_merger_update(self->stream, self->alone.merger));
    if (now <= self->scene->warm_up) {
        self->start = now;
        self->bytes_at_start = self->bytes;
        self->packets_at_start = self->packets;
    }
}

static void add_frame(run *self, vxr_posed_frame frame, int number)
{
    const double time = number / self->scene->rate;
    while (self->ticks * PERIOD < time)
        tick(self);
    frame.struct_size = sizeof frame;
    frame.time = 1 + time;
    frame.options = VXR_OPTIONS(vxr_ray_options, .max_range = self->scene->max_range);
    BENCH_OK(vxr_map_add_frames(self->stream, self->map, &frame, 1, NULL));
}

static vxr_image upload(run *self, const vxr_pixels *pixels)
{
    vxr_image image = {0};
    if (pixels->data) {
        BENCH_OK(vxr_image_create(&image, self->device, pixels->width, pixels->height,
                                  pixels->format, NULL));
        BENCH_OK(vxr_image_upload(self->stream, pixels, image));
    }
    return image;
}

static void release_frame(vxr_posed_frame *frame)
{
    vxr_image_release(&frame->depth);
    vxr_image_release(&frame->colour);
    vxr_buffer_release(&frame->points);
}

/* Returns the number of frames. */
static int play_recording(run *self, const char *path)
{
    const scene *what = self->scene;
    vxr_recording *recording = NULL;
    BENCH_OK(vxr_recording_open(&recording, path,
                                VXR_OPTIONS(vxr_recording_options, .colour = what->surface)));
    const vxr_sensor *sensor = vxr_recording_sensor(recording, 0);
    vxr_camera *camera = NULL;
    if (sensor->kind == VXR_SENSOR_DEPTH)
        BENCH_OK(
            vxr_camera_create(&camera, self->device, &sensor->intrinsics,
                              VXR_OPTIONS(vxr_camera_options, .depth_scale = sensor->depth_scale)));
    vxr_posed_frame kept[16] = {0};
    int count = 0;
    for (const vxr_recorded_frame *next; !what->loop || count < what->loop; count++) {
        BENCH_OK(vxr_recording_next(recording, &next));
        if (!next)
            break;
        vxr_posed_frame frame = {.pose = next->pose,
                                 .camera = camera,
                                 .depth = upload(self, &next->depth),
                                 .colour = upload(self, &next->observation->colour)};
        if (next->points) {
            BENCH_OK(
                vxr_buffer_create(&frame.points, self->device, float[3], next->point_count, NULL));
            BENCH_OK(vxr_buffer_upload(self->stream, next->points,
                                       next->point_count * sizeof(float[3]), frame.points));
        }
        add_frame(self, frame, count);
        if (what->loop)
            kept[count] = frame;
        else
            release_frame(&frame);
    }
    for (unsigned seed = 1; what->loop && count < what->seconds * what->rate; count++)
        add_frame(self, kept[rand_r(&seed) % what->loop], count);
    for (int i = 0; i < what->loop; i++)
        release_frame(&kept[i]);
    vxr_camera_destroy(&camera);
    vxr_recording_close(&recording);
    return count;
}

static int play_simulator(run *self)
{
    const scene *what = self->scene;
    vxr_sim_options options = what->sim;
    options.struct_size = sizeof options;
    options.still = true;
    vxr_sim *sim = NULL;
    vxr_camera *camera = NULL;
    vxr_posed_frame frame = {0};
    BENCH_OK(vxr_sim_create(&sim, self->device, &options));
    const vxr_intrinsics *lens = vxr_sim_intrinsics(sim);
    if (what->is_lidar) {
        BENCH_OK(vxr_buffer_create(&frame.points, self->device, float[3], vxr_sim_point_count(sim),
                                   NULL));
    } else {
        BENCH_OK(vxr_camera_create(&camera, self->device, lens, NULL));
        BENCH_OK(
            vxr_image_create(&frame.depth, self->device, lens->width, lens->height, VXR_U16, NULL));
        frame.camera = camera;
    }
    int count = 0;
    for (; count < what->seconds * what->rate; count++) {
        const double time = count / what->rate;
        if (what->is_lidar) {
            BENCH_OK(vxr_sim_lidar_pose(sim, time, &frame.pose));
            BENCH_OK(vxr_sim_scan(self->stream, sim, time, frame.points, (vxr_buffer){0},
                                  VXR_OPTIONS(vxr_sim_scan_options, .duration = VXR_SIM_NONE)));
        } else {
            BENCH_OK(vxr_sim_pose(sim, 0, time, &frame.pose));
            BENCH_OK(vxr_sim_depth(self->stream, sim, 0, time, frame.depth,
                                   VXR_OPTIONS(vxr_sim_depth_options, .exact = what->is_exact)));
        }
        add_frame(self, frame, count);
    }
    release_frame(&frame);
    vxr_camera_destroy(&camera);
    vxr_sim_destroy(&sim);
    return count;
}

static void start_run(run *self)
{
    const scene *what = self->scene;
    vxr_map_options options = {sizeof options, what->voxel, .surface = what->surface};
    station *const stations[] = {&self->alone, &self->crowded};
    for (int i = 0; i < 2; i++) {
        BENCH_OK(vxr_map_create(&stations[i]->shared, self->device, &options));
        BENCH_OK(
            vxr_map_merger_create(&stations[i]->merger, self->stream, stations[i]->shared, NULL));
    }
    options.moving = !what->is_plain;
    BENCH_OK(vxr_map_create(&self->map, self->device, &options));
    for (int i = 0; i < CROWD; i++) {
        const char name[] = {'r', 'o', 'b', 'o', 't', (char)('1' + i), 0};
        BENCH_OK(vxr_map_sender_create(&self->senders[i], self->stream, self->map,
                                       VXR_OPTIONS(vxr_map_sender_options, .name = name,
                                                   .max_rate = INFINITY,
                                                   .detail_rate = what->is_eager ? INFINITY : 0)));
    }
}

static void end_run(run *self)
{
    for (int i = 0; i < CROWD; i++)
        vxr_map_sender_destroy(&self->senders[i]);
    vxr_map_merger_destroy(&self->alone.merger);
    vxr_map_merger_destroy(&self->crowded.merger);
    vxr_map_destroy(&self->alone.shared);
    vxr_map_destroy(&self->crowded.shared);
    vxr_map_destroy(&self->map);
}

/* Ends the program unless the shared map is the sender's. Returns the size of their file. */
static size_t compare_maps(run *self)
{
    vxr_map *const maps[] = {self->map, self->alone.shared};
    char *files[2];
    size_t sizes[2];
    for (int i = 0; i < 2; i++) {
        vxr_snapshot *snapshot = NULL;
        FILE *file = open_memstream(&files[i], &sizes[i]);
        BENCH_OK(vxr_map_snapshot(self->stream, maps[i], &snapshot));
        BENCH_OK(vxr_snapshot_tidy(snapshot)); /* as reading a file does */
        BENCH_OK(vxr_map_file_encode(file, snapshot));
        fclose(file);
        vxr_snapshot_destroy(&snapshot);
    }
    if (sizes[0] != sizes[1] || memcmp(files[0], files[1], sizes[0]) != 0)
        BENCH_OK(vxr_fail(VXR_ERROR_FORMAT, "the shared map differs from the sender's"));
    free(files[0]);
    free(files[1]);
    return sizes[0];
}

/* What a merger that joins now would be sent. */
static double whole_map_bytes(run *self)
{
    vxr_map_sender *sender = NULL;
    BENCH_OK(vxr_map_sender_create(
        &sender, self->stream, self->map,
        VXR_OPTIONS(vxr_map_sender_options, .name = "robot1", .max_rate = INFINITY)));
    BENCH_OK(vxr_map_sender_update(self->stream, sender, 0));
    double bytes = 0;
    vxr_share_packet packet;
    do {
        BENCH_OK(vxr_map_sender_next(sender, 0, &packet));
        bytes += (double)packet.size;
    } while (packet.size);
    vxr_map_sender_destroy(&sender);
    return bytes;
}

static void measure(vxr_device *device, const scene *what)
{
    const char *path = what->recording ? bench_data_path(what->recording) : NULL;
    if (what->recording && !path) {
        printf("%-44s needs VOXRIG_DATA\n", what->name);
        return;
    }
    run self = {what, device, vxr_device_stream(device)};
    start_run(&self);
    const int frames = path ? play_recording(&self, path) : play_simulator(&self);
    tick(&self);
    const double seconds = (frames - 1) / what->rate - self.start;
    const run end = self;
    for (int i = 0; i < 3 / PERIOD; i++)
        tick(&self);
    const size_t file = compare_maps(&self);
    const double rate = (end.bytes - end.bytes_at_start) / seconds,
                 percent = 100 * rate / end.bytes;
    printf("%-44s %5.1f %8.2f %6.1f %8.0f %8.0f %8.0f", what->name, seconds, rate / 1e3,
           (end.packets - end.packets_at_start) / seconds, (self.bytes - end.bytes) / 1e3,
           whole_map_bytes(&self) / 1e3, (double)file / 1e3);
    if (sender_count(&self) == CROWD)
        printf(" %6.2f %6.2f %6.2f", percent * end.sender_cpu, percent * end.alone.cpu,
               percent * end.crowded.cpu / CROWD);
    printf("\n");
    fflush(stdout);
    end_run(&self);
}

#define KITCHEN "7scenes_kitchen_run", 30
#define WALK "7scenes_kitchen", 1.2
#define STILL .seconds = 90, .warm_up = 30
#define PARKED STILL, .sim = {.parked = true}

static const scene scenes[] = {
    {"real camera, 30 Hz, 5 cm", KITCHEN, 0.05, 5},
    {"real camera, 30 Hz, 5 cm, every detail", KITCHEN, 0.05, 5, .is_eager = true},
    {"real camera, 30 Hz, 5 cm, surface", KITCHEN, 0.05, 5, .surface = true},
    {"real camera, 30 Hz, 2 cm", KITCHEN, 0.02, 5},
    {"real camera, 1.2 Hz, 5 cm", WALK, 0.05, 5},
    {"real camera, 1.2 Hz, 5 cm, coloured surface", WALK, 0.05, 5, .surface = true},
    {"real lidar, KITTI, 20 cm to 60 m", "kitti_00", 10, 0.2, 60},
    {"real lidar, cut street, 20 cm", "oncoming_car", 10, 0.2, 60},
    {"simulated lidar, 10 m/s, 20 cm to 60 m", NULL, 10, 0.2, 60, .seconds = 13, .warm_up = 3,
     .is_lidar = true, .sim = {.scene = VXR_SIM_STREET}},
    {"still: exact camera", NULL, 15, 0.05, 5, PARKED, .is_exact = true},
    {"still: noisy camera", NULL, 15, 0.05, 5, PARKED},
    {"still: noisy camera, every detail", NULL, 15, 0.05, 5, PARKED, .is_eager = true},
    {"still: noisy camera, no moving layer", NULL, 15, 0.05, 5, PARKED, .is_plain = true},
    {"still: noisy camera, surface", NULL, 15, 0.05, 5, PARKED, .surface = true},
    {"still: noisy lidar", NULL, 10, 0.05, 10, PARKED, .is_lidar = true},
    {"still: 8 real frames, shuffled", "7scenes_kitchen_run", 15, 0.05, 5, STILL, .loop = 8},
};

int main(int argc, char **argv)
{
    vxr_device *device = bench_open(argc, argv, "Sharing a map", "cpu", 1);
    if (!device)
        return 0;
    printf("%-44s %5s %8s %6s %8s %8s %8s %20s\n", "", "", "", "pack-", "kB once", "whole kB",
           "whole kB", "% of a core a robot");
    printf("%-44s %5s %8s %6s %8s %8s %8s %6s %6s %6s\n", "", "s", "kB/s", "ets/s", "at rest",
           "sent", "as .vxm", "send", "merge", "4 deep");
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (argc < 3 || strstr(scenes[i].name, argv[2]))
            measure(device, &scenes[i]);
    return vxr_device_destroy(&device);
}
