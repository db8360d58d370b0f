/* The self-filter, on a Panda a metre from a camera in the simulator's room. Each call is waited
 * for. Without the data, the simulator's own arm takes the Panda's place. */
#include <stdio.h>

#include <voxrig/io/urdf.h>
#include <voxrig/self_filter.h>
#include <voxrig/sim_robot.h>

#include "bench.h"

enum {
    WIDTH = 640,
    HEIGHT = 480,
    MOST_LINKS = 16,
};

typedef struct scene {
    vxr_stream *stream;
    vxr_self_filter *filter;
    vxr_camera *camera;
    vxr_image depth, filtered, mask;
    vxr_map *map;
    vxr_pose links[MOST_LINKS], pose;
} scene;

static void mask(void *data, int round)
{
    (void)round;
    const scene *s = data;
    BENCH_OK(vxr_self_filter_depth(s->stream, s->filter, s->links, s->camera, s->depth, &s->pose,
                                   s->filtered, s->mask));
    BENCH_OK(vxr_stream_wait(s->stream));
}

static void clear(void *data, int round)
{
    (void)round;
    const scene *s = data;
    BENCH_OK(vxr_self_filter_clear(s->stream, s->filter, s->links, s->map));
    BENCH_OK(vxr_stream_wait(s->stream));
}

static void draw(scene *s, vxr_device *device, const vxr_robot *robot)
{
    vxr_sim *sim = NULL;
    double values[MOST_LINKS];
    BENCH_OK(vxr_sim_create(&sim, device,
                            VXR_OPTIONS(vxr_sim_options, .width = WIDTH, .height = HEIGHT)));
    BENCH_OK(vxr_camera_create(&s->camera, device, vxr_sim_intrinsics(sim), NULL));
    BENCH_OK(vxr_sim_pose(sim, 0, 0, &s->pose));
    BENCH_OK(vxr_sim_joints(robot, 0, values));
    BENCH_OK(vxr_robot_pose_links(robot, values, s->links));
    for (int i = 0; i < vxr_robot_describe(robot)->link_count; i++)
        for (int axis = 0; axis < 3; axis++)
            s->links[i].matrix[axis][3] +=
                s->pose.matrix[axis][3] + s->pose.matrix[axis][2] - (axis == 2 ? 0.5 : 0);
    BENCH_OK(vxr_sim_depth(s->stream, sim, 0, 0, s->depth, NULL));
    BENCH_OK(vxr_sim_add_robot_depth(s->stream, sim, robot, s->links, 0, 0, s->depth, NULL));
    vxr_sim_destroy(&sim);
}

static void say_share(const scene *s)
{
    static uint8_t pixels[WIDTH * HEIGHT];
    BENCH_OK(
        vxr_image_download(s->stream, s->mask, &(vxr_pixels){pixels, 0, WIDTH, HEIGHT, VXR_U8}));
    int count = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        count += pixels[i] != 0;
    printf("  the robot has %.1f%% of the pixels\n", 100.0 * count / (WIDTH * HEIGHT));
}

static void time_on(vxr_device *device, const vxr_robot *robot)
{
    scene s = {vxr_device_stream(device)};
    BENCH_OK(vxr_self_filter_create(&s.filter, device, robot));
    BENCH_OK(vxr_image_create(&s.depth, device, WIDTH, HEIGHT, VXR_U16, NULL));
    BENCH_OK(vxr_image_create(&s.filtered, device, WIDTH, HEIGHT, VXR_U16, NULL));
    BENCH_OK(vxr_image_create(&s.mask, device, WIDTH, HEIGHT, VXR_U8, NULL));
    draw(&s, device, robot);
    bench_row("mask, 640x480 (a GPU's target: 20 us)", bench_time(s.stream, mask, &s, 0.1), NULL, 0,
              0);
    say_share(&s);
    for (int fine = 0; fine < 2; fine++) {
        BENCH_OK(vxr_map_create(&s.map, device,
                                VXR_OPTIONS(vxr_map_options, .voxel = fine ? 0.02 : 0.05)));
        bench_row(fine ? "clearing at 2 cm" : "clearing at 5 cm",
                  bench_time(s.stream, clear, &s, 0.1), NULL, 0, 0);
        vxr_map_destroy(&s.map);
    }
    BENCH_OK(vxr_image_release(&s.depth));
    BENCH_OK(vxr_image_release(&s.filtered));
    BENCH_OK(vxr_image_release(&s.mask));
    vxr_camera_destroy(&s.camera);
    vxr_self_filter_destroy(&s.filter);
}

int main(int argc, char **argv)
{
    const char *panda = bench_data_path("urdf/panda_description/urdf/panda.urdf");
    vxr_robot *robot = NULL;
    BENCH_OK(panda ? vxr_urdf_read(panda, &robot, NULL) : vxr_sim_arm(&robot));
    for (int gpu = 0; gpu < 2; gpu++) {
        vxr_device *device =
            bench_open(argc, argv, panda ? "A Panda's self-filter" : "A simple arm's self-filter",
                       gpu ? "cuda" : "cpu", gpu ? 0 : 1);
        if (!device)
            continue;
        time_on(device, robot);
        BENCH_OK(vxr_device_destroy(&device));
    }
    vxr_robot_destroy(&robot);
    return 0;
}
