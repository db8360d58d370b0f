#include "shapes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

vxr_snapshot *shape_snapshot(double voxel, vxr_voxel first, int side, shape_field *field,
                             void *data)
{
    vxr_snapshot *snapshot = NULL;
    assert_ok(vxr_snapshot_create(&snapshot, voxel, 0));
    vxr_surface_block *blocks;
    assert_ok(vxr_snapshot_add_surface(snapshot, (size_t)side * side * side, &blocks));
    for (int i = 0; i < side * side * side; i++) {
        const vxr_voxel place = {i % side, i / side % side, i / side / side};
        vxr_surface_block *block = &blocks[i];
        block->x = first.x + place.x;
        block->y = first.y + place.y;
        block->z = first.z + place.z;
        for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
            field(data,
                  (vxr_voxel){8 * place.x + cell % 8, 8 * place.y + cell / 8 % 8,
                              8 * place.z + cell / 64},
                  &block->voxels.samples[cell], &block->voxels.colours[cell]);
    }
    assert_ok(vxr_snapshot_tidy(snapshot));
    return snapshot;
}

void shape_ball_field(void *data, vxr_voxel voxel, vxr_surface_sample *sample,
                      vxr_surface_colour *colour)
{
    const shape_ball *ball = data;
    const double x = voxel.x + 0.5 - ball->centre[0], y = voxel.y + 0.5 - ball->centre[1],
                 z = voxel.z + 0.5 - ball->centre[2];
    const double distance = sqrt(x * x + y * y + z * z) - ball->radius;
    if (fabs(distance) >= 3.9)
        return;
    *sample = (vxr_surface_sample){(int16_t)lround(distance * VXR_SURFACE_DISTANCE_ONE),
                                   VXR_SURFACE_WEIGHT_ONE};
    *colour = (vxr_surface_colour){(uint8_t)(8 * voxel.x), (uint8_t)(8 * voxel.y), 40, 1};
}

void shape_noise_field(void *data, vxr_voxel voxel, vxr_surface_sample *sample,
                       vxr_surface_colour *colour)
{
    static const int16_t extremes[] = {0, -1, 1, INT16_MAX, -INT16_MAX};
    if ((voxel.x / 8 + 2 * (voxel.y / 8) + 4 * (voxel.z / 8)) % 9 == 5 ||
        test_random_between(data, 0, 24) == 0)
        return;
    const int kind = test_random_between(data, 0, 19);
    sample->distance =
        (int16_t)(kind < 5 ? extremes[kind] : test_random_between(data, -INT16_MAX, INT16_MAX));
    sample->weight = (uint16_t)test_random_between(data, 1,
                                                   kind == 9  ? 5
                                                   : kind % 2 ? 2000
                                                              : UINT16_MAX);
    if (test_random_between(data, 0, 2)) {
        test_random_bytes(data, colour, sizeof *colour);
        colour->weight |= 1;
    }
}

vxr_map *shape_restore(vxr_device *device, const vxr_snapshot *snapshot)
{
    vxr_map *map = NULL;
    assert_ok(vxr_map_restore(&map, device, snapshot, NULL));
    return map;
}

vxr_mesh *shape_mesh(vxr_stream *stream, vxr_map *map, const vxr_mesh_options *options)
{
    vxr_mesh *mesh = NULL;
    assert_ok(vxr_map_mesh(stream, map, &mesh, options));
    return mesh;
}

void assert_meshes_equal(const vxr_mesh *actual, const vxr_mesh *expected)
{
    const size_t vertices = expected->vertex_count, triangles = expected->triangle_count;
    assert_true(actual->voxel == expected->voxel);
    assert_memory_equal(actual->origin, expected->origin, sizeof actual->origin);
    assert_int_equal(actual->vertex_count, vertices);
    assert_int_equal(actual->triangle_count, triangles);
    assert_memory_equal(actual->positions, expected->positions, vertices * sizeof(float[3]));
    assert_memory_equal(actual->normals, expected->normals, vertices * sizeof(float[3]));
    assert_memory_equal(actual->colours, expected->colours, vertices * sizeof(uint8_t[4]));
    assert_memory_equal(actual->triangles, expected->triangles, triangles * sizeof(uint32_t[3]));
}

static int edge_order(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t[2]));
}

static int position_order(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint32_t[3]));
}

static void assert_vertices_differ(const vxr_mesh *mesh)
{
    float(*positions)[3] = calloc(mesh->vertex_count + 1, sizeof *positions);
    memcpy(positions, mesh->positions, mesh->vertex_count * sizeof *positions);
    qsort(positions, mesh->vertex_count, sizeof *positions, position_order);
    for (size_t i = 1; i < mesh->vertex_count; i++)
        assert_true(position_order(positions[i - 1], positions[i]) != 0);
    free(positions);
}

size_t assert_manifold(const vxr_mesh *mesh)
{
    assert_vertices_differ(mesh);
    const size_t count = 3 * mesh->triangle_count;
    uint32_t(*edges)[2] = calloc(count + 1, sizeof *edges);
    for (size_t i = 0; i < count; i++) {
        edges[i][0] = mesh->triangles[i / 3][i % 3];
        edges[i][1] = mesh->triangles[i / 3][(i + 1) % 3];
        assert_true(edges[i][0] < mesh->vertex_count && edges[i][0] != edges[i][1]);
    }
    qsort(edges, count, sizeof *edges, edge_order);
    size_t open = 0, used = 0;
    for (size_t i = 0; i < count; i++) {
        assert_true(i == 0 || edge_order(edges[i - 1], edges[i]) != 0);
        used += i == 0 || edges[i - 1][0] != edges[i][0];
        const uint32_t back[2] = {edges[i][1], edges[i][0]};
        open += !bsearch(back, edges, count, sizeof *edges, edge_order);
    }
    assert_int_equal(used, mesh->vertex_count);
    free(edges);
    return open;
}
