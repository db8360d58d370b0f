/* Writes the vertices and triangles that a survey found. */
#ifndef VXR_MESH_EMIT_H
#define VXR_MESH_EMIT_H

#include <math.h>

#include <voxrig/mesh.h>

#include "map/query/mesh/survey.h"

enum {
    VXR_EDGE_STEPS = 256,         /* the places that a vertex can take along its edge */
    VXR_ORIGIN_SPACING = 1 << 15, /* voxels; within this, a float tells those places apart */
    VXR_UNCOLOURED_GREY = 200,
};

/* The voxel, on one axis, from which a mesh around `index` is measured. */
VXR_INLINE int32_t vxr_mesh_origin_near(int32_t index)
{
    return (index + VXR_ORIGIN_SPACING / 2) & -VXR_ORIGIN_SPACING;
}

/* One item a vertex and one a triangle, so that a squad shares them out evenly. */
typedef struct vxr_emit_scratch {
    uint16_t edges[VXR_EDGE_ROWS * 9];                         /* 16 row + x */
    uint16_t triangles[VXR_BLOCK_VOXELS * VXR_CUBE_TRIANGLES]; /* 8 cube + its triangle */
} vxr_emit_scratch;

/* For the block and the seven after it, by x + 2 y + 4 z: who numbers the edges that start there.
 */
typedef struct vxr_vertex_owners {
    const vxr_survey *surveys[8];
    uint32_t first_vertex[8];
} vxr_vertex_owners;

/* One voxel of a neighbourhood. */
typedef struct vxr_site {
    const vxr_surface_voxels *page;
    int cell;
} vxr_site;

VXR_INLINE vxr_site vxr_site_at(const vxr_neighbourhood *around, int x, int y, int z)
{
    const vxr_site site = {around->pages[vxr_neighbour_at(x, y, z)], vxr_cell_of(x, y, z)};
    return site;
}

VXR_INLINE bool vxr_site_distance(vxr_site site, int min_weight, int *distance)
{
    if (!site.page)
        return false;
    const vxr_surface_sample sample = site.page->samples[site.cell];
    *distance = sample.weight >= min_weight ? sample.distance : *distance;
    return sample.weight >= min_weight;
}

/* How much the distance rises over two voxels along an axis, at a voxel that has distance `here`.
 * It belongs to a seen cube, so at least one side is seen. */
VXR_INLINE int vxr_slope_at(const vxr_neighbourhood *around, int min_weight, int x, int y, int z,
                            int here, int axis)
{
    const int dx = axis == 0, dy = axis == 1, dz = axis == 2;
    int before = here, after = here;
    const bool has_before =
        vxr_site_distance(vxr_site_at(around, x - dx, y - dy, z - dz), min_weight, &before);
    const bool has_after =
        vxr_site_distance(vxr_site_at(around, x + dx, y + dy, z + dz), min_weight, &after);
    return (after - before) * (has_before && has_after ? 1 : 2);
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

/* `corner` is the block's first voxel, counted from the mesh's origin. */
VXR_INLINE void vxr_emit_vertex(const vxr_mesh *out, int index, const vxr_neighbourhood *around,
                                const vxr_mesh_rule *rule, vxr_voxel corner, int edge)
{
    const int x = edge % 16, row = edge / 16, axis = row % 3, y = row / 3 % 9, z = row / 27;
    const int dx = axis == 0, dy = axis == 1, dz = axis == 2;
    const vxr_site start = vxr_site_at(around, x, y, z);
    const vxr_site end = vxr_site_at(around, x + dx, y + dy, z + dz);
    const int from = start.page->samples[start.cell].distance;
    const int to = end.page->samples[end.cell].distance;

    /* A vertex keeps off the ends, where it would fall on those of other edges. */
    const unsigned gone = (unsigned)(from < 0 ? -from : from);
    const unsigned span = (unsigned)(from < to ? to - from : from - to);
    const int nearest = (int)((gone * VXR_EDGE_STEPS + span / 2) / span);
    const int step = VXR_CLAMP(nearest, 1, VXR_EDGE_STEPS - 1);
    const int voxel[3] = {corner.x + x, corner.y + y, corner.z + z};
    for (int i = 0; i < 3; i++) {
        const int steps = voxel[i] * VXR_EDGE_STEPS + VXR_EDGE_STEPS / 2 + (i == axis ? step : 0);
        out->positions[index][i] = (float)(steps * (rule->voxel / VXR_EDGE_STEPS));
    }

    /* The slope along the edge is never zero, so neither is the normal. */
    float slopes[3] = {(float)((to - from) * 2 * VXR_EDGE_STEPS)};
    for (int turn = 1; turn < 3; turn++) {
        const int across = (axis + turn) % 3;
        slopes[turn] = (float)vxr_blend(
            vxr_slope_at(around, rule->min_weight, x, y, z, from, across),
            vxr_slope_at(around, rule->min_weight, x + dx, y + dy, z + dz, to, across), step);
    }
    const float scale =
        1 / sqrtf(slopes[0] * slopes[0] + slopes[1] * slopes[1] + slopes[2] * slopes[2]);
    for (int turn = 0; turn < 3; turn++)
        out->normals[index][(axis + turn) % 3] = slopes[turn] * scale;

    vxr_emit_colour(out->colours[index], start.page->colours[start.cell],
                    end.page->colours[end.cell], step);
}

/* Without `owners`, the block has copied its border. */
VXR_INLINE void vxr_emit_triangle(uint32_t corners[3], const vxr_survey *survey,
                                  const vxr_vertex_owners *owners, const vxr_cube_case *cases,
                                  int triangle)
{
    const int cube_x = triangle >> 3 & 7, cube_y = triangle >> 6 & 7, cube_z = triangle >> 9;
    const vxr_cube_case cube = cases[vxr_survey_case(survey, cube_x, cube_y, cube_z)];
    for (int i = 0; i < 3; i++) {
        const int edge = vxr_case_edge(cube, triangle & 7, i), start = vxr_edge_start(edge);
        const int x = cube_x + (start & 1), y = cube_y + (start >> 1 & 1),
                  z = cube_z + (start >> 2);
        if (owners) {
            const int owner = x >> 3 | y >> 3 << 1 | z >> 3 << 2;
            corners[i] =
                owners->first_vertex[owner] +
                (uint32_t)vxr_survey_vertex(owners->surveys[owner], x & 7, y & 7, z & 7, edge >> 2);
        } else {
            corners[i] = (uint32_t)vxr_survey_vertex(survey, x, y, z, edge >> 2);
        }
    }
}

VXR_INLINE void vxr_list_items(vxr_emit_scratch *items, const vxr_survey *survey,
                               const vxr_cube_case *cases)
{
    VXR_SQUAD_EACH (row, VXR_EDGE_ROWS) {
        uint16_t *next = items->edges + survey->first_vertex[row];
        for (unsigned left = survey->edges[row]; left; left &= left - 1)
            *next++ = (uint16_t)(16 * row + vxr_lowest_bit(left));
    }
    VXR_SQUAD_EACH (row, VXR_CUBE_ROWS) {
        uint16_t *next = items->triangles + survey->first_triangle[row];
        for (unsigned left = survey->crossed[row]; left; left &= left - 1) {
            const int x = vxr_lowest_bit(left);
            const vxr_cube_case cube = cases[vxr_survey_case(survey, x, row % 8, row / 8)];
            for (int i = 0; i < vxr_case_triangles(cube); i++)
                *next++ = (uint16_t)(8 * (x + 8 * row) + i);
        }
    }
}

/* The arrays of `out` start at this block's first vertex and triangle. */
VXR_INLINE void vxr_emit_block(const vxr_mesh *out, vxr_emit_scratch *items,
                               const vxr_survey *survey, const vxr_vertex_owners *owners,
                               const vxr_neighbourhood *around, const vxr_mesh_rule *rule,
                               vxr_voxel corner)
{
    vxr_list_items(items, survey, rule->cases);
    vxr_squad_meet();
    VXR_SQUAD_EACH (i, vxr_survey_vertices(survey))
        vxr_emit_vertex(out, i, around, rule, corner, items->edges[i]);
    VXR_SQUAD_EACH (i, vxr_survey_triangles(survey))
        vxr_emit_triangle(out->triangles[i], survey, owners, rule->cases, items->triangles[i]);
}

#endif
