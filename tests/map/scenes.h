/* Small frames and maps for the map's tests. */
#ifndef TESTS_MAP_SCENES_H
#define TESTS_MAP_SCENES_H

#include <voxrig/map.h>

#include "support/test.h"

/* Centred, about 60 degrees across. */
vxr_intrinsics scene_lens(int width, int height);

vxr_pose scene_pose_at(double x, double y, double z);

/* Any rotation, a little off orthonormal, within `spread` metres of the origin. */
vxr_pose scene_random_pose(uint64_t *state, double spread);

/* f32, all of one value. */
vxr_pixels scene_wall(const vxr_intrinsics *lens, float depth);

/* u16 millimetres: a slanted, rough surface around `metres`, with holes. */
vxr_pixels scene_rough(uint64_t *state, const vxr_intrinsics *lens, double metres);

vxr_map *scene_map(vxr_device *device, double voxel, size_t max_memory);

/* Blocks at about two thirds of the places from -2 to 1 on each axis, with random voxels of which
 * one in `one_in` is occupied, and the rest are free or unknown. */
vxr_snapshot *scene_random_snapshot(uint64_t *state, double voxel, int one_in);
vxr_map *scene_restore(vxr_device *device, const vxr_snapshot *snapshot);

/* Makes a camera, uploads and integrates. */
vxr_status scene_add(vxr_stream *stream, vxr_map *map, const vxr_intrinsics *lens, double scale,
                     const vxr_pixels *depth, const vxr_pose *pose, const vxr_ray_options *options);

vxr_snapshot *scene_snapshot(vxr_stream *stream, vxr_map *map);
vxr_map_stats scene_stats(vxr_stream *stream, vxr_map *map);
void scene_assert_same(vxr_stream *stream, vxr_map *map, const vxr_snapshot *expected);

#endif
