#include "saved_map.h"

#include <stdlib.h>

#include "base/snapshot.h"

enum {
    BLOCKS_AT_ONCE = 1024
};

static size_t number_at(vxr_block_visitor visitor, size_t turn)
{
    return visitor.number_at ? visitor.number_at(visitor.data, turn) : turn;
}

static vxr_status visit_live(const vxr_saved_map *map, vxr_block_visitor visitor, vxr_block *piece)
{
    for (size_t first = 0; first < map->count; first += BLOCKS_AT_ONCE) {
        const size_t count = VXR_MIN(map->count - first, BLOCKS_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            const vxr_voxel place = map->places[number_at(visitor, first + i)];
            piece[i].x = place.x;
            piece[i].y = place.y;
            piece[i].z = place.z;
        }
        VXR_TRY(vxr_map_read_blocks(map->stream, map->live, NULL, piece, count));
        for (size_t i = 0; i < count; i++) {
            if (map->amend)
                map->amend(map->amend_data, &piece[i]);
            VXR_TRY(visitor.visit(visitor.data, first + i, &piece[i]));
        }
    }
    return VXR_OK;
}

vxr_status vxr_each_block(const vxr_saved_map *map, vxr_block_visitor visitor)
{
    if (!map->live) {
        for (size_t turn = 0; turn < map->count; turn++)
            VXR_TRY(visitor.visit(visitor.data, turn,
                                  &map->snapshot->blocks[number_at(visitor, turn)]));
        return VXR_OK;
    }
    vxr_block *piece = vxr_alloc(BLOCKS_AT_ONCE, sizeof *piece, "blocks on their way to a file");
    const vxr_status status = piece ? visit_live(map, visitor, piece) : VXR_ERROR_MEMORY;
    vxr_free(piece);
    return status;
}

vxr_status vxr_saved_surface(const vxr_saved_map *map, vxr_surface_block *blocks, size_t count)
{
    if (map->live)
        return vxr_map_read_blocks(map->stream, map->live, VXR_SURFACE_LAYER, blocks, count);
    size_t held;
    const vxr_surface_block *all = vxr_snapshot_surface(map->snapshot, &held);
    for (size_t i = 0; i < count; i++) {
        const vxr_surface_block *found =
            bsearch(&blocks[i], all, held, sizeof *all, vxr_compare_places);
        blocks[i].voxels = found ? found->voxels : (vxr_surface_voxels){0};
    }
    return VXR_OK;
}
