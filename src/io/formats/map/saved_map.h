/* The map that a writer is given: a snapshot, or a live map whose blocks are fetched a few at a
 * time, so that saving needs no second copy. */
#ifndef VXR_IO_MAP_SAVED_MAP_H
#define VXR_IO_MAP_SAVED_MAP_H

#include <voxrig/map_blocks.h>
#include <voxrig/map_surface.h>
#include <voxrig/surface.h>

#include "base/common.h"

/* Blocks are numbered in a tidy snapshot's order. A live map may change meanwhile, and a block may
 * then come wholly unknown, so a writer reads each block once. */
typedef struct vxr_saved_map {
    double voxel;
    vxr_map_rule rule;
    uint64_t frames;
    size_t count;

    const vxr_snapshot *snapshot; /* or else these three: */
    const vxr_voxel *places;
    vxr_map *live;
    vxr_stream *stream;

    /* May change each of a live map's blocks before a writer sees it; or NULL. */
    void (*amend)(const void *data, vxr_block *block);
    const void *amend_data;
} vxr_saved_map;

static inline vxr_voxel vxr_saved_place(const vxr_saved_map *map, size_t number)
{
    if (map->live)
        return map->places[number];
    const vxr_block *block = &map->snapshot->blocks[number];
    return (vxr_voxel){block->x, block->y, block->z};
}

static inline bool vxr_saved_has_surface(const vxr_saved_map *map)
{
    return map->live ? vxr_map_has_surface(map->live)
                     : vxr_snapshot_surface(map->snapshot, NULL) != NULL;
}

/* For a map that has a surface: fills blocks whose places are set, with zeros where it has none. */
vxr_status vxr_saved_surface(const vxr_saved_map *map, vxr_surface_block *blocks, size_t count);

typedef struct vxr_block_visitor {
    vxr_status (*visit)(void *data, size_t turn, const vxr_block *block);
    void *data;
    size_t (*number_at)(void *data, size_t turn); /* NULL for the map's own order */
} vxr_block_visitor;

/* Takes map->count turns, or stops at the first failure. */
vxr_status vxr_each_block(const vxr_saved_map *map, vxr_block_visitor visitor);

#endif
