#include "oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/surface.h>

#include "support/test.h"

typedef struct point {
    int at[3];
} point;

typedef struct edge {
    point start;
    int axis;
} edge;

typedef struct mesher {
    const vxr_surface_block *blocks;
    size_t block_count;
    int min_weight;
    uint32_t (*numbers)[512][3]; /* of the vertex on each edge of each block */
    vxr_mesh mesh;
} mesher;

static point moved(point p, int axis, int steps)
{
    p.at[axis % 3] += steps;
    return p;
}

static const vxr_surface_block *block_of(const mesher *m, point p, int *cell)
{
    *cell = (p.at[0] & 7) + 8 * (p.at[1] & 7) + 64 * (p.at[2] & 7);
    for (size_t i = 0; i < m->block_count; i++) {
        const vxr_surface_block *block = &m->blocks[i];
        if (block->x == p.at[0] >> 3 && block->y == p.at[1] >> 3 && block->z == p.at[2] >> 3)
            return block;
    }
    return NULL;
}

static bool is_seen(const mesher *m, point p)
{
    int cell;
    const vxr_surface_block *block = block_of(m, p, &cell);
    return block && block->voxels.samples[cell].weight >= m->min_weight;
}

static int distance_at(const mesher *m, point p)
{
    int cell;
    const vxr_surface_block *block = block_of(m, p, &cell);
    return block ? block->voxels.samples[cell].distance : 0;
}

static vxr_surface_colour colour_at(const mesher *m, point p)
{
    int cell;
    const vxr_surface_block *block = block_of(m, p, &cell);
    return block ? block->voxels.colours[cell] : (vxr_surface_colour){0};
}

static bool is_cube_seen(const mesher *m, point cube)
{
    for (int i = 0; i < 8; i++)
        if (!is_seen(m, moved(moved(moved(cube, 0, i % 2), 1, i / 2 % 2), 2, i / 4)))
            return false;
    return true;
}

static bool is_crossed(const mesher *m, edge e)
{
    return (distance_at(m, e.start) < 0) != (distance_at(m, moved(e.start, e.axis, 1)) < 0);
}

/* Vertices */

static bool has_vertex(const mesher *m, edge e)
{
    for (int i = 0; i < 4 && is_crossed(m, e); i++)
        if (is_cube_seen(m, moved(moved(e.start, e.axis + 1, -(i % 2)), e.axis + 2, -(i / 2))))
            return true;
    return false;
}

static double slope_at(const mesher *m, point p, int axis)
{
    const point before = moved(p, axis, -1), after = moved(p, axis, 1);
    if (!is_seen(m, before))
        return distance_at(m, after) - distance_at(m, p);
    if (!is_seen(m, after))
        return distance_at(m, p) - distance_at(m, before);
    return (distance_at(m, after) - distance_at(m, before)) / 2.0;
}

static void set_colour(uint8_t out[4], vxr_surface_colour a, vxr_surface_colour b, double part)
{
    if (!a.weight && !b.weight) {
        memcpy(out, (uint8_t[]){200, 200, 200, 0}, 4);
        return;
    }
    a = a.weight ? a : b;
    b = b.weight ? b : a;
    out[0] = (uint8_t)round(a.red + part * (b.red - a.red));
    out[1] = (uint8_t)round(a.green + part * (b.green - a.green));
    out[2] = (uint8_t)round(a.blue + part * (b.blue - a.blue));
    out[3] = 255;
}

static void add_vertex(mesher *m, edge e)
{
    const size_t index = m->mesh.vertex_count++;
    const point end = moved(e.start, e.axis, 1);
    const double from = distance_at(m, e.start), to = distance_at(m, end);
    const double part = fmin(fmax(round(256 * from / (from - to)), 1), 255) / 256;
    float normal[3], square = 0;
    for (int axis = e.axis; axis < e.axis + 3; axis++) {
        const double slope = axis == e.axis ? to - from
                                            : (1 - part) * slope_at(m, e.start, axis) +
                                                  part * slope_at(m, end, axis);
        normal[axis % 3] = (float)slope;
        square += normal[axis % 3] * normal[axis % 3];
    }
    for (int axis = 0; axis < 3; axis++) {
        const double voxels = e.start.at[axis] + 0.5 + (axis == e.axis ? part : 0);
        m->mesh.positions[index][axis] = (float)(voxels * m->mesh.voxel);
        m->mesh.normals[index][axis] = normal[axis] * (1 / sqrtf(square));
    }
    set_colour(m->mesh.colours[index], colour_at(m, e.start), colour_at(m, end), part);
}

static uint32_t *number_of(const mesher *m, edge e)
{
    int cell;
    const vxr_surface_block *block = block_of(m, e.start, &cell);
    assert_non_null(block);
    return &m->numbers[block - m->blocks][cell][e.axis];
}

/* Triangles. Places in a cube are in half voxels from its centre. */

static edge edge_of(point cube, int number)
{
    const int axis = number / 4;
    return (edge){moved(moved(cube, axis + 1, number % 2), axis + 2, number / 2 % 2), axis};
}

static point middle_of(int number)
{
    const edge e = edge_of((point){{0}}, number);
    point middle;
    for (int axis = 0; axis < 3; axis++)
        middle.at[axis] = axis == e.axis ? 0 : 2 * e.start.at[axis] - 1;
    return middle;
}

static point front_end_of(const mesher *m, point cube, int number)
{
    const edge e = edge_of(cube, number);
    return moved(middle_of(number), e.axis, distance_at(m, e.start) < 0 ? 1 : -1);
}

/* The axis of a face that holds both edges, or -1. */
static int shared_face(int one, int other)
{
    for (int axis = 0; axis < 3; axis++)
        if (middle_of(one).at[axis] && middle_of(one).at[axis] == middle_of(other).at[axis])
            return axis;
    return -1;
}

/* Whether the surface's outline runs from one crossed edge straight to another. */
static bool leads_to(const mesher *m, point cube, const bool crossed[12], int from, int to)
{
    const int face = from == to ? -1 : shared_face(from, to);
    if (face < 0)
        return false;
    const point a = middle_of(from), b = middle_of(to), front = front_end_of(m, cube, from),
                other_front = front_end_of(m, cube, to);
    int crossings = 0;
    for (int i = 0; i < 12; i++)
        crossings += crossed[i] && middle_of(i).at[face] == a.at[face];
    if (crossings == 4 && memcmp(front.at, other_front.at, sizeof front.at) != 0)
        return false;
    const int u = (face + 1) % 3, v = (face + 2) % 3;
    const int left = (b.at[u] - a.at[u]) * (front.at[v] - a.at[v]) -
                     (b.at[v] - a.at[v]) * (front.at[u] - a.at[u]);
    return left * a.at[face] > 0;
}

static void add_fan(mesher *m, point cube, const int *loop, int length)
{
    for (int hub = 0; hub < length; hub++) {
        int in_its_faces = 0;
        for (int i = 0; i < length; i++)
            in_its_faces += i != hub && shared_face(loop[hub], loop[i]) >= 0;
        if (in_its_faces > 2)
            continue;
        for (int i = hub + 1; i < hub + length - 1; i++) {
            uint32_t *corners = m->mesh.triangles[m->mesh.triangle_count++];
            corners[0] = *number_of(m, edge_of(cube, loop[hub]));
            corners[1] = *number_of(m, edge_of(cube, loop[i % length]));
            corners[2] = *number_of(m, edge_of(cube, loop[(i + 1) % length]));
        }
        return;
    }
    fail_msg("a loop of %d edges has no fan", length);
}

static void add_cube(mesher *m, point cube)
{
    bool crossed[12], done[12] = {0};
    for (int i = 0; i < 12; i++)
        crossed[i] = is_crossed(m, edge_of(cube, i));
    for (int first = 0; first < 12; first++) {
        int loop[12], length = 0;
        for (int at = first; crossed[at] && !done[at];) {
            done[at] = true;
            loop[length++] = at;
            for (int next = 0; next < 12; next++)
                if (crossed[next] && leads_to(m, cube, crossed, loop[length - 1], next))
                    at = next;
        }
        if (length)
            add_fan(m, cube, loop, length);
    }
}

static point voxel_of(const vxr_surface_block *block, int x, int y, int z)
{
    return (point){{8 * block->x + x, 8 * block->y + y, 8 * block->z + z}};
}

vxr_mesh oracle_mesh(const vxr_snapshot *snapshot, int min_weight)
{
    mesher m = {.min_weight = min_weight, .mesh = {snapshot->voxel}};
    m.blocks = vxr_snapshot_surface(snapshot, &m.block_count);
    const size_t blocks = m.block_count, voxels = 512 * blocks + 1;
    m.numbers = calloc(blocks + 1, sizeof *m.numbers);
    m.mesh.positions = calloc(3 * voxels, sizeof *m.mesh.positions);
    m.mesh.normals = calloc(3 * voxels, sizeof *m.mesh.normals);
    m.mesh.colours = calloc(3 * voxels, sizeof *m.mesh.colours);
    m.mesh.triangles = calloc(10 * voxels, sizeof *m.mesh.triangles);
    for (size_t i = 0; i < blocks * 512 * 3; i++) {
        const int row = (int)(i / 8 % 64);
        const edge e = {voxel_of(&m.blocks[i / 1536], (int)(i % 8), row % 8, row / 8),
                        (int)(i / 512 % 3)};
        if (has_vertex(&m, e)) {
            *number_of(&m, e) = (uint32_t)m.mesh.vertex_count;
            add_vertex(&m, e);
        }
    }
    for (size_t i = 0; i < blocks * 512; i++) {
        const int cell = (int)(i % 512);
        const point cube = voxel_of(&m.blocks[i / 512], cell % 8, cell / 8 % 8, cell / 64);
        if (is_cube_seen(&m, cube))
            add_cube(&m, cube);
    }
    free(m.numbers);
    return m.mesh;
}

void oracle_mesh_free(vxr_mesh *mesh)
{
    free(mesh->positions);
    free(mesh->normals);
    free(mesh->colours);
    free(mesh->triangles);
}
