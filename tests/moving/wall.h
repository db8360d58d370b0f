/* A camera at the origin that looks along z at a wall, before which a test may put a board. Every
 * depth is known exactly, so no simulator is needed. */
#ifndef TESTS_MOVING_WALL_H
#define TESTS_MOVING_WALL_H

#include <stdlib.h>

#include "stage.h"
#include "support/test.h"

enum {
    WIDTH = 96,
    HEIGHT = 72,
    WALL = 3020, /* millimetres */
};

static const vxr_intrinsics wall_lens = {WIDTH, HEIGHT, 80, 80, 47.5, 35.5};

typedef struct wall {
    vxr_map *map;
    vxr_camera *camera;
    vxr_posed_frame frame;
    uint16_t depth[HEIGHT][WIDTH];
} wall;

/* The wall, with the board over the middle 24 by 24 pixels unless its depth is 0. */
static inline void wall_draw(wall *self, int board)
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            self->depth[y][x] =
                (uint16_t)(board && x >= 36 && x < 60 && y >= 24 && y < 48 ? board : WALL);
}

static inline vxr_status wall_add(wall *self, double time)
{
    const vxr_pixels pixels = {
        .data = self->depth, .width = WIDTH, .height = HEIGHT, .format = VXR_U16};
    assert_ok(vxr_image_upload(test_stream(), &pixels, self->frame.depth));
    self->frame.time = time;
    return vxr_map_add_frames(test_stream(), self->map, &self->frame, 1, NULL);
}

static inline void wall_show(wall *self, int board, double time)
{
    wall_draw(self, board);
    assert_ok(wall_add(self, time));
}

/* It has seen the bare wall until the time 1, for so long that OctoMap's rule needs three hits. */
static inline void wall_open(wall *self, const vxr_map_options *options)
{
    *self = (wall){.frame = {sizeof self->frame, vxr_pose_identity()}};
    assert_ok(vxr_map_create(&self->map, test_device(), options));
    assert_ok(vxr_camera_create(&self->camera, test_device(), &wall_lens, NULL));
    assert_ok(vxr_image_create(&self->frame.depth, test_device(), WIDTH, HEIGHT, VXR_U16, NULL));
    self->frame.camera = self->camera;
    for (int i = 5; i <= 10; i++)
        wall_show(self, 0, i / 10.0);
}

static inline void wall_close(wall *self)
{
    vxr_map_destroy(&self->map);
    vxr_camera_destroy(&self->camera);
    assert_ok(vxr_image_release(&self->frame.depth));
}

/* On the camera's axis, or nearly. */
static inline bool is_obstacle(const wall *self, int millimetres)
{
    int16_t *log_odds =
        stage_ask(test_device(), self->map, (double[]){0.01, 0.01, millimetres / 1000.0}, 1);
    const bool is = *log_odds >= 0;
    free(log_odds);
    return is;
}

/* Of vxr_map_occupied or vxr_map_moving_voxels: how many lie before the wall. */
static inline size_t count_before_wall(const wall *self,
                                       vxr_status (*lister)(vxr_stream *, vxr_map *, vxr_voxels **))
{
    vxr_voxels *list = NULL;
    assert_ok(lister(test_stream(), self->map, &list));
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += list->voxels[i].z != WALL / 50;
    vxr_voxels_destroy(&list);
    return count;
}

#define MOVING(...) VXR_OPTIONS(vxr_map_options, .moving = true, __VA_ARGS__)

#endif
