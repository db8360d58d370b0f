#include "scenery.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    WIDTH = 106,
    HEIGHT = 60
};

static void hear(void *data, const char *warning)
{
    walk *self = data;
    const size_t length = strlen(self->heard);
    snprintf(self->heard + length, sizeof self->heard - length, "%s\n", warning);
}

void walk_start(walk *self, vxr_device *device, vxr_map *map, vxr_track_options options)
{
    *self = (walk){vxr_device_stream(device)};
    assert_ok(vxr_sim_create(&self->sim, device,
                             VXR_OPTIONS(vxr_sim_options, .width = WIDTH, .height = HEIGHT)));
    assert_ok(vxr_camera_create(&self->camera, device, vxr_sim_intrinsics(self->sim), NULL));
    assert_ok(vxr_image_create(&self->depth, device, WIDTH, HEIGHT, VXR_U16, NULL));
    assert_ok(vxr_image_create(&self->colour, device, WIDTH, HEIGHT, VXR_U8, NULL));
    const vxr_pose start = walk_truth(self, 0);
    options.struct_size = sizeof options;
    options.listener = (vxr_listener){hear, self};
    if (!options.start_pose && !options.level)
        options.start_pose = &start;
    assert_ok(vxr_tracker_create(&self->tracker, device, map, &options));
}

void walk_end(walk *self)
{
    vxr_tracker_destroy(&self->tracker);
    assert_ok(vxr_image_release(&self->depth));
    assert_ok(vxr_image_release(&self->colour));
    vxr_camera_destroy(&self->camera);
    vxr_sim_destroy(&self->sim);
}

vxr_pose walk_truth(const walk *self, double time)
{
    vxr_pose pose;
    assert_ok(vxr_sim_pose(self->sim, 0, time, &pose));
    return pose;
}

vxr_tracked walk_track(walk *self, vxr_track_frame frame)
{
    frame.struct_size = sizeof frame;
    frame.camera = self->camera;
    frame.depth = self->depth;
    vxr_tracked result = VXR_SIZED(vxr_tracked);
    assert_ok(vxr_track(self->stream, self->tracker, &frame, &result));
    return result;
}

vxr_tracked walk_step(walk *self, double time, double seen_at)
{
    assert_ok(vxr_sim_depth(self->stream, self->sim, 0, seen_at, self->depth, NULL));
    return walk_track(self, (vxr_track_frame){.time = time});
}

void walk_draw_box(walk *self, const double half[3], const vxr_pose *pose)
{
    static uint16_t depth[HEIGHT][WIDTH];
    static uint8_t gray[HEIGHT][WIDTH];
    static uint64_t seed = 5;
    const vxr_intrinsics *lens = vxr_camera_intrinsics(self->camera);
    for (int v = 0; v < HEIGHT; v++) {
        for (int u = 0; u < WIDTH; u++) {
            double ray[3], z = INFINITY, p[3];
            for (int i = 0; i < 3; i++) {
                const double *row = pose->matrix[i];
                ray[i] = row[0] * (u - lens->cx) / lens->fx + row[1] * (v - lens->cy) / lens->fy +
                         row[2];
                z = fmin(z, (copysign(half[i], ray[i]) - row[3]) / ray[i]);
            }
            for (int i = 0; i < 3; i++)
                p[i] = pose->matrix[i][3] + fmin(z, 8) * ray[i];
            const double noise = 0.003 * z * z * (test_random_unit(&seed) - 0.5);
            depth[v][u] = z < 8 ? (uint16_t)lround(1000 * (z + noise)) : 0;
            gray[v][u] =
                (uint8_t)(128 + 50 * sin(7 * p[0] + 9 * p[1]) + 50 * sin(8 * p[2] + 2 * p[1]));
        }
    }
    assert_ok(vxr_image_upload(self->stream, &(vxr_pixels){depth, 0, WIDTH, HEIGHT, VXR_U16},
                               self->depth));
    assert_ok(vxr_image_upload(self->stream, &(vxr_pixels){gray, 0, WIDTH, HEIGHT, VXR_U8},
                               self->colour));
}

vxr_pose looking(double x, double y, double z, double heading)
{
    const double c = cos(heading), s = sin(heading);
    return (vxr_pose){{{s, 0, c, x}, {-c, 0, s, y}, {0, -1, 0, z}}};
}

double distance_between(const vxr_pose *a, const vxr_pose *b)
{
    double square = 0;
    for (int i = 0; i < 3; i++)
        square += pow(a->matrix[i][3] - b->matrix[i][3], 2);
    return sqrt(square);
}

double degrees_between(const vxr_pose *a, const vxr_pose *b)
{
    double trace = 0;
    for (int i = 0; i < 9; i++)
        trace += a->matrix[i / 3][i % 3] * b->matrix[i / 3][i % 3];
    return acos(fmin((trace - 1) / 2, 1)) * 180 / M_PI;
}
