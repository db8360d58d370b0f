/* Surfaces for the mesh's tests, and what is asked of their meshes. */
#ifndef TESTS_MESH_SHAPES_H
#define TESTS_MESH_SHAPES_H

#include <voxrig/mesh.h>
#include <voxrig/surface.h>

#include "support/test.h"

/* Sets one voxel, which starts as unknown. */
typedef void shape_field(void *data, vxr_voxel voxel, vxr_surface_sample *sample,
                         vxr_surface_colour *colour);

/* A tidy snapshot of `side` blocks each way from the block `first`. The field counts its voxels
 * from there. */
vxr_snapshot *shape_snapshot(double voxel, vxr_voxel first, int side, shape_field *field,
                             void *data);

/* In voxels. It is seen within four voxels of its skin, and coloured by place. */
typedef struct shape_ball {
    double centre[3], radius;
} shape_ball;

shape_field shape_ball_field;

/* Any distances, weights and colours, with some voxels and whole blocks unknown. Its data is a
 * random state. */
shape_field shape_noise_field;

vxr_map *shape_restore(vxr_device *device, const vxr_snapshot *snapshot);
vxr_mesh *shape_mesh(vxr_stream *stream, vxr_map *map, const vxr_mesh_options *options);

void assert_meshes_equal(const vxr_mesh *actual, const vxr_mesh *expected);

/* No vertex is unused or lies on another, and no two triangles run along an edge in the same
 * direction. Returns how many edges have only one triangle. */
size_t assert_manifold(const vxr_mesh *mesh);

#endif
