/* Finds a block's vertices and triangles, a row of voxels at a time, with one bit a voxel.
 *
 * Coordinates count from the block's first voxel. A cube, and an edge, are named after their lowest
 * voxel. The block has the cubes from 0 to 7; a cube is *seen* if all its eight voxels are. */
#ifndef VXR_MESH_SURVEY_H
#define VXR_MESH_SURVEY_H

#include <voxrig/surface.h>

#include "base/snapshot.h"
#include "map/query/mesh/cases.h"
#include "map/query/mesh/squad.h"

#if defined(__AVX2__) && !defined(__CUDACC__)
#include <immintrin.h>
#endif

enum {
    VXR_AROUND = 27, /* a block and its neighbours */
    VXR_ROWS = 10 * 10,
    VXR_NEXT_Y = 1, /* from one row to another */
    VXR_NEXT_Z = 10,
    VXR_FIRST_ROW = VXR_NEXT_Y + VXR_NEXT_Z, /* where y and z are 0 */
    VXR_CUBE_ROWS = 8 * 8,
    VXR_AXIS_ROWS = 96, /* 9 by 9 from the first row on, padded for vectors */
    VXR_EDGE_ROWS = 3 * VXR_AXIS_ROWS,
};

/* Which edges get a vertex. */
typedef enum vxr_border {
    VXR_BORDER_SHARED, /* those from 0 to 7, if any seen cube has them; neighbours have the rest */
    VXR_BORDER_COPIED, /* all that the block's own seen cubes have, so up to 8 */
} vxr_border;

/* What is the same for every block of a mesh. */
typedef struct vxr_mesh_rule {
    const vxr_cube_case *cases;
    double voxel;
    int min_weight; /* at least 1 */
} vxr_mesh_rule;

/* The voxels of the blocks around one, by vxr_neighbour_at; NULL where there are none. */
typedef struct vxr_neighbourhood {
    const vxr_surface_voxels *pages[VXR_AROUND];
} vxr_neighbourhood;

/* For voxels from -8 to 15. */
VXR_INLINE int vxr_neighbour_at(int x, int y, int z)
{
    return (x >> 3) * 9 + (y >> 3) * 3 + (z >> 3) + 13;
}

/* Voxels or cubes from -1 to 8: x is bit x + 1 of a row. Zeros follow, so that loops can look ahead
 * without a test, and the compiler can turn them into vectors. */
typedef uint16_t vxr_bit_rows[128];

VXR_INLINE int vxr_row_at(int y, int z)
{
    return VXR_FIRST_ROW + y * VXR_NEXT_Y + z * VXR_NEXT_Z;
}

typedef struct vxr_survey {
    vxr_bit_rows behind;
    uint8_t crossed[VXR_CUBE_ROWS]; /* cubes with triangles: bit x of row y + 8 z */
    uint16_t edges[VXR_EDGE_ROWS];  /* edges with a vertex: bit x of row vxr_edge_row */
    uint16_t first_triangle[VXR_CUBE_ROWS + 1], first_vertex[VXR_EDGE_ROWS + 1]; /* of each row */
} vxr_survey;

/* What a survey needs only while it is made. */
typedef struct vxr_survey_scratch {
    vxr_bit_rows seen, seen_cubes;
} vxr_survey_scratch;

VXR_INLINE int vxr_edge_row(int y, int z, int axis)
{
    return axis * VXR_AXIS_ROWS + y * VXR_NEXT_Y + z * VXR_NEXT_Z;
}

VXR_INLINE int vxr_survey_vertices(const vxr_survey *survey)
{
    return survey->first_vertex[VXR_EDGE_ROWS];
}

VXR_INLINE int vxr_survey_triangles(const vxr_survey *survey)
{
    return survey->first_triangle[VXR_CUBE_ROWS];
}

VXR_INLINE int vxr_survey_case(const vxr_survey *survey, int x, int y, int z)
{
    const uint16_t *near = &survey->behind[vxr_row_at(y, z)], *far = near + VXR_NEXT_Z;
    return (near[0] >> (x + 1) & 3) | (near[1] >> (x + 1) & 3) << 2 | (far[0] >> (x + 1) & 3) << 4 |
           (far[1] >> (x + 1) & 3) << 6;
}

/* Bit 0: seen. Bit 16: behind the surface. */
VXR_INLINE uint32_t vxr_sample_bits(vxr_surface_sample sample, int min_weight)
{
    return (uint32_t)(sample.weight >= min_weight) | (uint32_t)(sample.distance < 0) << 16;
}

/* The same for eight samples, from those bits up. */
VXR_INLINE uint32_t vxr_row_bits(const vxr_surface_sample *row, int min_weight)
{
#if defined(__AVX2__) && !defined(__CUDACC__)
    const __m256i samples = _mm256_loadu_si256((const __m256i *)row);
    const __m256i seen =
        _mm256_cmpgt_epi32(_mm256_srli_epi32(samples, 16), _mm256_set1_epi32(min_weight - 1));
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(seen)) |
           (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(samples, 16))) << 16;
#else
    uint32_t bits = 0;
    for (int x = 0; x < VXR_BLOCK_SIDE; x++)
        bits |= vxr_sample_bits(row[x], min_weight) << x;
    return bits;
#endif
}

/* Returns whether the row has seen voxels in front (bit 0) and behind (bit 1). */
VXR_INLINE int vxr_survey_voxels(vxr_survey *survey, vxr_survey_scratch *scratch,
                                 const vxr_neighbourhood *around, int min_weight, vxr_border border,
                                 int y, int z)
{
    const bool shared = border == VXR_BORDER_SHARED;
    const int middle = vxr_neighbour_at(0, y, z), cell = vxr_cell_of(0, y, z);
    const vxr_surface_voxels *left = around->pages[middle - 9], *own = around->pages[middle],
                             *right = around->pages[middle + 9];
    uint32_t bits = 0;
    if (own && (shared || (y >= 0 && z >= 0))) {
        bits = vxr_row_bits(&own->samples[cell], min_weight) << 1;
        if (left && shared)
            bits |= vxr_sample_bits(left->samples[cell + 7], min_weight);
        if (right)
            bits |= vxr_sample_bits(right->samples[cell], min_weight) << 9;
    }
    const uint16_t seen = (uint16_t)bits, behind = (uint16_t)(bits >> 16);
    scratch->seen[vxr_row_at(y, z)] = seen;
    survey->behind[vxr_row_at(y, z)] = behind;
    return ((seen & ~behind) != 0) | ((seen & behind) != 0) << 1;
}

/* The cubes of a row that have all their corners among the voxels, and those that have any. */
VXR_INLINE uint16_t vxr_cubes_with_all(const uint16_t *row)
{
    const uint16_t faces =
        row[0] & row[VXR_NEXT_Y] & row[VXR_NEXT_Z] & row[VXR_NEXT_Y + VXR_NEXT_Z];
    return faces & faces >> 1;
}

VXR_INLINE uint16_t vxr_cubes_with_any(const uint16_t *row)
{
    const uint16_t faces =
        row[0] | row[VXR_NEXT_Y] | row[VXR_NEXT_Z] | row[VXR_NEXT_Y + VXR_NEXT_Z];
    return faces | faces >> 1;
}

VXR_INLINE void vxr_survey_cubes(vxr_survey *survey, const vxr_survey_scratch *scratch,
                                 const vxr_cube_case *cases, int y, int z)
{
    const int row = vxr_row_at(y, z);
    const unsigned mixed =
        vxr_cubes_with_any(&survey->behind[row]) & ~vxr_cubes_with_all(&survey->behind[row]);
    const unsigned crossed = (scratch->seen_cubes[row] & mixed) >> 1 & 255;
    int triangles = 0;
    for (unsigned left = crossed; left; left &= left - 1)
        triangles += cases[vxr_survey_case(survey, vxr_lowest_bit(left), y, z)].triangles;
    survey->crossed[y + 8 * z] = (uint8_t)crossed;
    survey->first_triangle[y + 8 * z] = (uint16_t)triangles;
}

/* By shifts, which unlike an instruction for it every kind of vector has. */
VXR_INLINE uint16_t vxr_bits_in_row(uint16_t bits)
{
    const uint16_t pairs = (uint16_t)(bits - (bits >> 1 & 0x5555));
    const uint16_t fours = (uint16_t)((pairs & 0x3333) + (pairs >> 2 & 0x3333));
    const uint16_t eights = (uint16_t)((fours + (fours >> 4)) & 0x0F0F);
    return (uint16_t)((eights + (eights >> 8)) & 31);
}

/* An edge has a vertex if its ends lie on two sides and one of its four cubes is seen. `index`
 * counts from the first row. */
VXR_INLINE void vxr_survey_edges(vxr_survey *survey, const vxr_survey_scratch *scratch,
                                 vxr_border border, int index)
{
    const uint16_t *cubes = &scratch->seen_cubes[VXR_FIRST_ROW + index];
    const uint16_t *behind = &survey->behind[VXR_FIRST_ROW + index];
    const uint16_t beside_y = cubes[0] | cubes[-VXR_NEXT_Z],
                   beside_z = cubes[0] | cubes[-VXR_NEXT_Y];
    const uint16_t edges[3] = {
        (uint16_t)((beside_y | beside_z | cubes[-VXR_FIRST_ROW]) & (behind[0] ^ behind[0] >> 1)),
        (uint16_t)((beside_y | beside_y << 1) & (behind[0] ^ behind[VXR_NEXT_Y])),
        (uint16_t)((beside_z | beside_z << 1) & (behind[0] ^ behind[VXR_NEXT_Z])),
    };
    const int side = border == VXR_BORDER_COPIED ? 9 : 8;
    const bool is_own = (index % VXR_NEXT_Z < side) & (index < side * VXR_NEXT_Z);
    const uint16_t own = (uint16_t)(is_own ? (1 << side) - 1 : 0);
    for (int axis = 0; axis < 3; axis++) {
        const uint16_t with_vertex = edges[axis] >> 1 & own;
        survey->edges[axis * VXR_AXIS_ROWS + index] = with_vertex;
        survey->first_vertex[axis * VXR_AXIS_ROWS + index] = vxr_bits_in_row(with_vertex);
    }
}

/* Returns false, with the survey unfinished, if the block plainly has no surface. */
VXR_INLINE bool vxr_survey_block(vxr_survey *survey, vxr_survey_scratch *scratch,
                                 const vxr_neighbourhood *around, const vxr_mesh_rule *rule,
                                 vxr_border border)
{
    int sides = 0;
    VXR_SQUAD_EACH_ROW (y, z, 10)
        sides |= vxr_survey_voxels(survey, scratch, around, rule->min_weight, border, y - 1, z - 1);
    VXR_SQUAD_EACH (i, (int)VXR_COUNT_OF(scratch->seen) - VXR_ROWS)
        scratch->seen[VXR_ROWS + i] = survey->behind[VXR_ROWS + i] = 0;
    if (!vxr_squad_any(sides & 1) || !vxr_squad_any(sides & 2))
        return false;

    VXR_SQUAD_EACH (row, VXR_ROUND_UP(VXR_FIRST_ROW + VXR_AXIS_ROWS, 16)) {
        const uint16_t cubes = vxr_cubes_with_all(&scratch->seen[row]);
        scratch->seen_cubes[row] = row % VXR_NEXT_Z < 9 ? cubes : 0;
    }
    vxr_squad_meet();
    VXR_SQUAD_EACH (index, VXR_AXIS_ROWS)
        vxr_survey_edges(survey, scratch, border, index);
    VXR_SQUAD_EACH_ROW (y, z, 8)
        vxr_survey_cubes(survey, scratch, rule->cases, y, z);
    vxr_squad_meet();
    vxr_squad_sum_up(survey->first_vertex, VXR_EDGE_ROWS, 0);
    vxr_squad_sum_up(survey->first_triangle, VXR_CUBE_ROWS, 1);
    vxr_squad_meet();
    return true;
}

#endif
