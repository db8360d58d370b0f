/* The two passes that make a whole mesh, each with a squad for each block: one counts, and the
 * other writes where the counts have made room. */
#ifndef VXR_MESH_WHOLE_ITEMS_H
#define VXR_MESH_WHOLE_ITEMS_H

#include "grid/blocks.h"
#include "map/query/mesh/emit.h"

typedef struct vxr_mesh_source {
    vxr_voxel place;
    const vxr_surface_voxels *voxels;
} vxr_mesh_source;

/* Lists a map's sources, in no fixed order. An item is a block's number. */
typedef struct vxr_source_work {
    vxr_layer_view view;
    vxr_mesh_source *list;
    uint32_t *count;
} vxr_source_work;

VXR_INLINE void vxr_list_source(const vxr_source_work *work, size_t number)
{
    const vxr_place place = work->view.blocks.places[number];
    const vxr_mesh_source source = {{place.x, place.y, place.z},
                                    (const vxr_surface_voxels *)work->view.pages.of_block[number]};
    if (source.voxels)
        work->list[vxr_fetch_add(work->count, 1)] = source;
}

typedef struct vxr_mesh_share {
    uint32_t vertices, triangles;
} vxr_mesh_share;

#define VXR_NO_SOURCE UINT32_MAX

/* What the first pass leaves for the second. */
typedef struct vxr_surveyed_block {
    vxr_survey survey;
    uint32_t neighbours[VXR_AROUND]; /* among the sources */
} vxr_surveyed_block;

typedef struct vxr_whole_work {
    vxr_mesh_rule rule;
    const vxr_mesh_source *sources; /* sorted by place */
    uint32_t count;
    vxr_surveyed_block *surveyed;
    /* count + 1. The first pass gives each block's counts; the second takes the sums before it. */
    vxr_mesh_share *shares;
    vxr_voxel origin;
    vxr_mesh out;
} vxr_whole_work;

/* A squad's own memory. */
typedef struct vxr_whole_scratch {
    vxr_neighbourhood around;
    vxr_vertex_owners owners;
    vxr_survey_scratch survey;
    vxr_emit_scratch items;
} vxr_whole_scratch;

VXR_INLINE bool vxr_place_is_before(vxr_voxel a, vxr_voxel b)
{
    return a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z < b.z;
}

/* Three neighbours that differ only in z follow one another, so one search finds them. */
VXR_INLINE void vxr_find_column(const vxr_whole_work *work, vxr_voxel wanted, uint32_t found[3])
{
    uint32_t at = 0;
    for (uint32_t left = work->count; left;) {
        const uint32_t half = left / 2;
        const bool is_later = vxr_place_is_before(work->sources[at + half].place, wanted);
        at += is_later ? half + 1 : 0;
        left = is_later ? left - half - 1 : half;
    }
    for (int i = 0; i < 3; i++, wanted.z++) {
        const bool exists =
            at < work->count && !vxr_place_is_before(wanted, work->sources[at].place);
        found[i] = exists ? at++ : VXR_NO_SOURCE;
    }
}

VXR_INLINE void vxr_gather_sources(const vxr_whole_work *work, uint32_t index,
                                   vxr_neighbourhood *around)
{
    VXR_SQUAD_EACH (i, VXR_AROUND) {
        const uint32_t neighbour = work->surveyed[index].neighbours[i];
        around->pages[i] = neighbour == VXR_NO_SOURCE ? NULL : work->sources[neighbour].voxels;
    }
    vxr_squad_meet();
}

VXR_INLINE void vxr_count_block(const vxr_whole_work *work, uint32_t index,
                                vxr_whole_scratch *scratch)
{
    vxr_surveyed_block *block = &work->surveyed[index];
    const vxr_voxel place = work->sources[index].place;
    VXR_SQUAD_EACH (column, 9) {
        const vxr_voxel first = {place.x + column / 3 - 1, place.y + column % 3 - 1, place.z - 1};
        vxr_find_column(work, first, block->neighbours + (ptrdiff_t)3 * column);
    }
    vxr_squad_meet();
    vxr_gather_sources(work, index, &scratch->around);
    const bool has_surface = vxr_survey_block(&block->survey, &scratch->survey, &scratch->around,
                                              &work->rule, VXR_BORDER_SHARED);
    if (VXR_SQUAD_RANK == 0) {
        work->shares[index].vertices = has_surface ? vxr_survey_vertices(&block->survey) : 0;
        work->shares[index].triangles = has_surface ? vxr_survey_triangles(&block->survey) : 0;
    }
}

VXR_INLINE void vxr_fill_block(const vxr_whole_work *work, uint32_t index,
                               vxr_whole_scratch *scratch)
{
    const vxr_mesh_share first = work->shares[index], end = work->shares[index + 1];
    if (first.vertices == end.vertices && first.triangles == end.triangles)
        return;
    const vxr_surveyed_block *block = &work->surveyed[index];
    VXR_SQUAD_EACH (i, 8) {
        const uint32_t owner =
            block->neighbours[vxr_neighbour_at((i & 1) * 8, (i & 2) * 4, (i & 4) * 2)];
        const bool exists = owner != VXR_NO_SOURCE;
        const uint32_t first_vertex = exists ? work->shares[owner].vertices : 0;
        const bool has_vertices = exists && work->shares[owner + 1].vertices > first_vertex;
        scratch->owners.surveys[i] = has_vertices ? &work->surveyed[owner].survey : NULL;
        scratch->owners.first_vertex[i] = first_vertex;
    }
    vxr_gather_sources(work, index, &scratch->around);

    vxr_mesh out = work->out;
    out.positions += first.vertices;
    out.normals += first.vertices;
    out.colours += first.vertices;
    out.triangles += first.triangles;
    const vxr_voxel place = work->sources[index].place;
    const vxr_voxel corner = {8 * place.x - work->origin.x, 8 * place.y - work->origin.y,
                              8 * place.z - work->origin.z};
    vxr_emit_block(&out, &scratch->items, &block->survey, &scratch->owners, &scratch->around,
                   &work->rule, corner);
}

#endif
