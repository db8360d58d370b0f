/* Writes the vertices and triangles that a survey found. */
#ifndef VXR_MESH_EMIT_H
#define VXR_MESH_EMIT_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <voxrig/mesh.h>

#include "map/query/mesh/survey.h"

enum {
    VXR_EDGE_STEPS = 256,         /* the places that a vertex can take along its edge */
    VXR_ORIGIN_SPACING = 1 << 15, /* voxels; within this, a float tells those places apart */
    VXR_TILE_SIDE = 11, /* voxels from -1 to 9: the cubes' corners, and their neighbours */
    VXR_UNCOLOURED_GREY = 200,
};

/* The voxel, on one axis, from which a mesh around `index` is measured. */
VXR_INLINE int32_t vxr_mesh_origin_near(int32_t index)
{
    return (index + VXR_ORIGIN_SPACING / 2) & -VXR_ORIGIN_SPACING;
}

/* Vertices and triangles are listed first, so that a squad shares them out evenly. */
typedef struct __attribute__((aligned(4))) vxr_emit_scratch {
    vxr_surface_sample tile[VXR_TILE_SIDE * VXR_TILE_SIDE * VXR_TILE_SIDE];
    uint32_t vertex_at[VXR_EDGE_SLOTS];
    uint16_t edges[VXR_EDGE_SLOTS]; /* four bits each, from the lowest: x, y, z and the axis */
    /* From the lowest bit: 3 for which of its cube's it is, 8 for the case, then the cube's slot.
     */
    uint32_t triangles[VXR_BLOCK_VOXELS * VXR_CUBE_TRIANGLES];
} vxr_emit_scratch;

/* For the block and the seven after it, by x + 2 y + 4 z: who numbers the edges that start there.
 */
typedef struct vxr_vertex_owners {
    const vxr_survey *surveys[8]; /* NULL for one with no vertices */
    uint32_t first_vertex[8];
} vxr_vertex_owners;

VXR_INLINE int vxr_tile_cell(int x, int y, int z)
{
    return ((z + 1) * VXR_TILE_SIDE + y + 1) * VXR_TILE_SIDE + x + 1;
}

/* Copies `count` samples along x, which lie in one block. */
VXR_INLINE void vxr_fill_tile(vxr_surface_sample *tile, const vxr_neighbourhood *around, int x,
                              int y, int z, int count)
{
    const vxr_surface_voxels *page = around->pages[vxr_neighbour_at(x, y, z)];
    vxr_surface_sample *target = tile + vxr_tile_cell(x, y, z);
#ifdef __CUDA_ARCH__
    for (int i = 0; i < count; i++)
        ((uint32_t *)target)[i] =
            page ? ((const uint32_t *)page->samples)[vxr_cell_of(x, y, z) + i] : 0;
#else
    if (page)
        memcpy(target, &page->samples[vxr_cell_of(x, y, z)], (size_t)count * sizeof *target);
    else
        memset(target, 0, (size_t)count * sizeof *target);
#endif
}

/* How much the distance rises over two voxels, at a voxel of the tile. That belongs to a seen cube,
 * so at least one of its two sides is seen. */
VXR_INLINE int vxr_slope_at(const vxr_surface_sample *here, int stride, int min_weight)
{
    const int has_before = here[-stride].weight >= min_weight;
    const int has_after = here[stride].weight >= min_weight;
    const int rise = here[has_after * stride].distance - here[-has_before * stride].distance;
    return rise * (3 - has_before - has_after);
}

VXR_INLINE vxr_surface_colour vxr_colour_at(const vxr_neighbourhood *around, int x, int y, int z)
{
    return around->pages[vxr_neighbour_at(x, y, z)]->colours[vxr_cell_of(x, y, z)];
}

/* 256 times the value at `step` of the way from one end of an edge to the other. */
VXR_INLINE int vxr_blend(int start, int end, int step)
{
    return start * (VXR_EDGE_STEPS - step) + end * step;
}

VXR_INLINE uint8_t vxr_blend_channel(uint8_t start, uint8_t end, int step)
{
    return (uint8_t)((vxr_blend(start, end, step) + VXR_EDGE_STEPS / 2) / VXR_EDGE_STEPS);
}

VXR_INLINE void vxr_emit_colour(uint8_t colour[4], vxr_surface_colour start, vxr_surface_colour end,
                                int step)
{
    const bool seen = start.weight || end.weight;
    const uint8_t grey = VXR_UNCOLOURED_GREY;
    step = !end.weight ? 0 : !start.weight ? VXR_EDGE_STEPS : step;
    colour[0] = seen ? vxr_blend_channel(start.red, end.red, step) : grey;
    colour[1] = seen ? vxr_blend_channel(start.green, end.green, step) : grey;
    colour[2] = seen ? vxr_blend_channel(start.blue, end.blue, step) : grey;
    colour[3] = seen ? 255 : 0;
}

/* The slope along the edge is never zero, so neither is the normal. */
VXR_INLINE void vxr_emit_normal(float normal[3], const vxr_surface_sample *start, int axis,
                                int step, int min_weight)
{
    const int plane = VXR_TILE_SIDE * VXR_TILE_SIDE;
    const int along = axis == 0 ? 1 : axis == 1 ? VXR_TILE_SIDE : plane;
    const int across[2] = {axis == 0   ? VXR_TILE_SIDE
                           : axis == 1 ? plane
                                       : 1,
                           axis == 0   ? plane
                           : axis == 1 ? 1
                                       : VXR_TILE_SIDE};
    float slopes[3] = {(float)((start[along].distance - start->distance) * 2 * VXR_EDGE_STEPS)};
    for (int i = 0; i < 2; i++)
        slopes[1 + i] = (float)vxr_blend(vxr_slope_at(start, across[i], min_weight),
                                         vxr_slope_at(start + along, across[i], min_weight), step);
    const float scale =
        1 / sqrtf(slopes[0] * slopes[0] + slopes[1] * slopes[1] + slopes[2] * slopes[2]);
    normal[axis] = slopes[0] * scale;
    normal[axis == 2 ? 0 : axis + 1] = slopes[1] * scale;
    normal[axis == 0 ? 2 : axis - 1] = slopes[2] * scale;
}

/* `corner` is the block's first voxel, counted from the mesh's origin. */
VXR_INLINE void vxr_emit_vertex(const vxr_mesh *out, int index, const vxr_emit_scratch *scratch,
                                const vxr_neighbourhood *around, const vxr_mesh_rule *rule,
                                vxr_voxel corner)
{
    const int edge = scratch->edges[index];
    const int x = edge & 15, y = edge >> 4 & 15, z = edge >> 8 & 15, axis = edge >> 12;
    const int dx = axis == 0, dy = axis == 1, dz = axis == 2;
    const vxr_surface_sample *start = scratch->tile + vxr_tile_cell(x, y, z);
    const int from = start->distance;
    const int to = scratch->tile[vxr_tile_cell(x + dx, y + dy, z + dz)].distance;

    /* A vertex keeps off the ends, where it would fall on those of other edges. */
    const unsigned gone = (unsigned)abs(from), span = (unsigned)abs(to - from);
    const int nearest = (int)((gone * VXR_EDGE_STEPS + span / 2) / span);
    const int step = VXR_CLAMP(nearest, 1, VXR_EDGE_STEPS - 1);
    const int steps[3] = {(corner.x + x) * VXR_EDGE_STEPS + dx * step,
                          (corner.y + y) * VXR_EDGE_STEPS + dy * step,
                          (corner.z + z) * VXR_EDGE_STEPS + dz * step};
    const int to_centre = VXR_EDGE_STEPS / 2;
    const double step_length = rule->voxel / VXR_EDGE_STEPS;
    for (int i = 0; i < 3; i++)
        out->positions[index][i] = (float)((steps[i] + to_centre) * step_length);
    vxr_emit_normal(out->normals[index], start, axis, step, rule->min_weight);
    vxr_emit_colour(out->colours[index], vxr_colour_at(around, x, y, z),
                    vxr_colour_at(around, x + dx, y + dy, z + dz), step);
}

/* Numbers the vertices of three rows of edges, and lists those that are the block's own. */
VXR_INLINE void vxr_list_vertices(vxr_emit_scratch *scratch, const vxr_survey *survey,
                                  uint32_t first, int y, int z)
{
    for (int axis = 0; axis < 3; axis++) {
        const int row = vxr_edge_row(y, z, axis);
        int next = survey->first_vertex[row];
        for (unsigned left = survey->edges[row]; left; left &= left - 1, next++) {
            const int x = vxr_lowest_bit(left);
            scratch->edges[next] = (uint16_t)(x | y << 4 | z << 8 | axis << 12);
            scratch->vertex_at[vxr_edge_slot(x, y, z, axis)] = first + (uint32_t)next;
        }
    }
}

/* Takes the numbers of the vertices at 8, on any axis, from the blocks that own them. */
VXR_INLINE void vxr_borrow_vertices(vxr_emit_scratch *scratch, const vxr_vertex_owners *owners,
                                    int y, int z)
{
    const int owner = y >> 3 << 1 | z >> 3 << 2;
    const vxr_survey *above = owner ? owners->surveys[owner] : NULL;
    const vxr_survey *beside = owners->surveys[owner + 1];
    for (int axis = 0; axis < 3; axis++) {
        const int row = vxr_edge_row(y & 7, z & 7, axis);
        uint32_t *slots = scratch->vertex_at + vxr_edge_slot(0, y, z, axis);
        if (beside)
            slots[8] = owners->first_vertex[owner + 1] + beside->first_vertex[row];
        if (!above)
            continue;
        uint32_t next = owners->first_vertex[owner] + above->first_vertex[row];
        for (unsigned left = above->edges[row]; left; left &= left - 1)
            slots[vxr_lowest_bit(left)] = next++;
    }
}

VXR_INLINE void vxr_list_triangles(vxr_emit_scratch *scratch, const vxr_survey *survey,
                                   const vxr_cube_case *cases, int y, int z)
{
    uint32_t *next = scratch->triangles + survey->first_triangle[y + 8 * z];
    for (unsigned left = survey->crossed[y + 8 * z]; left; left &= left - 1) {
        const int x = vxr_lowest_bit(left), number = vxr_survey_case(survey, x, y, z);
        for (int i = 0; i < cases[number].triangles; i++)
            *next++ = (uint32_t)(i | number << 3 | vxr_edge_slot(x, y, z, 0) << 11);
    }
}

/* The arrays of `out` start at this block's first vertex and triangle. Without `owners`, the block
 * has copied its border. */
VXR_INLINE void vxr_emit_block(const vxr_mesh *out, vxr_emit_scratch *scratch,
                               const vxr_survey *survey, const vxr_vertex_owners *owners,
                               const vxr_neighbourhood *around, const vxr_mesh_rule *rule,
                               vxr_voxel corner)
{
    VXR_SQUAD_EACH_ROW (y, z, VXR_TILE_SIDE) {
        vxr_fill_tile(scratch->tile, around, -1, y - 1, z - 1, 1);
        vxr_fill_tile(scratch->tile, around, 0, y - 1, z - 1, 8);
        vxr_fill_tile(scratch->tile, around, 8, y - 1, z - 1, 2);
    }
    VXR_SQUAD_EACH_ROW (y, z, 9) {
        vxr_list_vertices(scratch, survey, owners ? owners->first_vertex[0] : 0, y, z);
        if (owners)
            vxr_borrow_vertices(scratch, owners, y, z);
    }
    VXR_SQUAD_EACH_ROW (y, z, 8)
        vxr_list_triangles(scratch, survey, rule->cases, y, z);
    vxr_squad_meet();

    VXR_SQUAD_EACH (i, vxr_survey_vertices(survey))
        vxr_emit_vertex(out, i, scratch, around, rule, corner);
    VXR_SQUAD_EACH (i, vxr_survey_triangles(survey)) {
        const uint32_t item = scratch->triangles[i];
        const uint16_t *slots = rule->cases[item >> 3 & 255].slots[item & 7];
        for (int k = 0; k < 3; k++)
            out->triangles[i][k] = scratch->vertex_at[(item >> 11) + slots[k]];
    }
}

#endif
