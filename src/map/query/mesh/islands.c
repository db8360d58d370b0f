/* Drops the small connected parts of a mesh, in place and keeping the order of the rest. */
#include "map/query/mesh/arrays.h"

#include <math.h>
#include <string.h>

#define DROPPED UINT32_MAX

typedef struct vertex_state {
    uint32_t parent; /* a vertex of the same part; its lowest one is its own parent */
    uint32_t new_index;
    double area; /* of the part, at its lowest vertex */
} vertex_state;

static uint32_t part_of(vertex_state *vertices, uint32_t index)
{
    while (vertices[index].parent != index)
        index = vertices[index].parent = vertices[vertices[index].parent].parent;
    return index;
}

static void join(vertex_state *vertices, uint32_t one, uint32_t other)
{
    const uint32_t a = part_of(vertices, one), b = part_of(vertices, other);
    vertices[VXR_MAX(a, b)].parent = VXR_MIN(a, b);
}

static double area_of(const vxr_mesh *mesh, const uint32_t corners[3])
{
    double u[3], v[3];
    for (int axis = 0; axis < 3; axis++) {
        const double start = mesh->positions[corners[0]][axis];
        u[axis] = mesh->positions[corners[1]][axis] - start;
        v[axis] = mesh->positions[corners[2]][axis] - start;
    }
    const double x = u[1] * v[2] - u[2] * v[1], y = u[2] * v[0] - u[0] * v[2],
                 z = u[0] * v[1] - u[1] * v[0];
    return sqrt(x * x + y * y + z * z) / 2;
}

static void measure_parts(const vxr_mesh *mesh, vertex_state *vertices)
{
    for (uint32_t i = 0; i < mesh->vertex_count; i++)
        vertices[i].parent = i;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        join(vertices, mesh->triangles[i][0], mesh->triangles[i][1]);
        join(vertices, mesh->triangles[i][0], mesh->triangles[i][2]);
    }
    for (size_t i = 0; i < mesh->triangle_count; i++)
        vertices[part_of(vertices, mesh->triangles[i][0])].area +=
            area_of(mesh, mesh->triangles[i]);
}

static void keep_vertices(vxr_mesh *mesh, vertex_state *vertices, double min_area)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        vertices[i].new_index = DROPPED;
        if (vertices[part_of(vertices, i)].area < min_area)
            continue;
        memmove(mesh->positions[kept], mesh->positions[i], sizeof *mesh->positions);
        memmove(mesh->normals[kept], mesh->normals[i], sizeof *mesh->normals);
        memmove(mesh->colours[kept], mesh->colours[i], sizeof *mesh->colours);
        vertices[i].new_index = kept++;
    }
    mesh->vertex_count = kept;
}

static void keep_triangles(vxr_mesh *mesh, const vertex_state *vertices)
{
    size_t kept = 0;
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        if (vertices[mesh->triangles[i][0]].new_index == DROPPED)
            continue;
        for (int corner = 0; corner < 3; corner++)
            mesh->triangles[kept][corner] = vertices[mesh->triangles[i][corner]].new_index;
        kept++;
    }
    mesh->triangle_count = kept;
}

vxr_status vxr_mesh_drop_islands(vxr_mesh *mesh, double min_area)
{
    if (min_area == 0)
        return VXR_OK;
    vertex_state *vertices = vxr_alloc(mesh->vertex_count, sizeof *vertices, "a mesh's islands");
    if (!vertices)
        return VXR_ERROR_MEMORY;
    measure_parts(mesh, vertices);
    keep_vertices(mesh, vertices, min_area);
    keep_triangles(mesh, vertices);
    vxr_free(vertices);
    return VXR_OK;
}
