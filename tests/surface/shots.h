/* Frames in host memory, of a world of balls and boxes whose true shape is known. */
#ifndef TESTS_SURFACE_SHOTS_H
#define TESTS_SURFACE_SHOTS_H

#include <voxrig/map_frames.h>
#include <voxrig/map_surface.h>

#include "map/scenes.h"

/* A box whose corners are all `radius` away from its surface, so a ball if it has no size. */
typedef struct solid {
    double centre[3], half[3], radius;
    uint8_t colour[3];
} solid;

typedef struct world {
    int count;
    solid solids[4];
} world;

/* Metres, below 0 inside. `nearest` may be NULL. */
double world_distance(const world *all, const double point[3], const solid **nearest);

/* Looks from one place at another, with the world's z up. */
vxr_pose pose_towards(const double from[3], const double at[3]);

typedef struct shot {
    vxr_pose pose, colour_pose;
    double min_range, max_range;
    vxr_intrinsics lens, colour_lens;
    vxr_pixels depth, colour;
    size_t point_count;
    float (*points)[3];
    uint8_t (*point_colours)[3];
} shot;

/* f32 depth, with +Inf where there is nothing. The range is 5 m. */
shot shot_of_depth(const world *all, const vxr_intrinsics *lens, const vxr_pose *pose);

/* Rings `ring_step` degrees apart around the sensor's x axis, and columns half a degree apart. */
shot shot_of_scan(const world *all, const vxr_pose *pose, int rings, double ring_step, int columns);

void shot_take_colour(shot *self, const world *all, const vxr_intrinsics *lens,
                      const vxr_pose *pose);
void shot_free(shot *self);

/* Uploads the shots, and gives them to the map in one call. */
vxr_status shots_add(vxr_stream *stream, vxr_map *map, const shot *shots, size_t count,
                     size_t *added);

vxr_map *surface_map(vxr_device *device, double voxel, size_t max_memory);

/* A red ball at the origin before a blue wall, seen in colour from about 1 m. */
extern const world ball_and_wall;
shot shot_of_ball(double aside);
void add_ball(vxr_stream *stream, vxr_map *map, double aside);

/* Both layers. */
void assert_same_maps(vxr_stream *stream, vxr_map *map, const vxr_snapshot *expected);

/* The places where the distance changes sign between two neighbouring known voxels. */
typedef struct crossing {
    double at[3];
    vxr_surface_colour colour; /* of the nearer voxel */
} crossing;

typedef struct crossings {
    size_t count;
    crossing *list; /* free() it */
} crossings;

crossings crossings_of(vxr_map *map);

#endif
