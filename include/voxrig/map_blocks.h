/* Reading a map a few blocks at a time, where a snapshot would be too large. The calls block, and
 * hold the map only while they run, so other threads may change it in between. */
#ifndef VOXRIG_MAP_BLOCKS_H
#define VOXRIG_MAP_BLOCKS_H

#include <voxrig/map.h>

VXR_BEGIN_API

/* Where one layer has blocks. Only the library makes these, so fields may be added at the end. */
typedef struct vxr_block_list {
    double voxel;
    vxr_map_rule rule;
    uint64_t frames;
    size_t count;
    vxr_voxel *places; /* as vxr_block has them, sorted by x, then y, then z */
    size_t block_size; /* in bytes, with its place; 0 if the map has no such layer */
    uint64_t moment;   /* to ask for changes from next time */
    bool whole;        /* these are all of its blocks, and any others have gone */
} vxr_block_list;

/* The names of the layers other than occupancy that the map saves: static strings, for an `index`
 * from 0, and then NULL. They never change, and this call does not block. */
const char *vxr_map_layer_name(const vxr_map *map, size_t index);

/* `layer` is a name as in vxr_snapshot_layer, or NULL for occupancy. The caller owns the list. */
vxr_status vxr_map_list_blocks(vxr_stream *stream, vxr_map *map, const char *layer,
                               vxr_block_list **list);

/* Only the blocks that changed or went after `moment`, which is 0 or an earlier list's. It gives
 * all at 0, and after very many removals. */
vxr_status vxr_map_list_changes(vxr_stream *stream, vxr_map *map, const char *layer,
                                uint64_t moment, vxr_block_list **list);
void vxr_block_list_destroy(vxr_block_list **list);

/* `blocks` are vxr_blocks, or another layer's, in host memory. The caller has set their places, in
 * any order, and gets their voxels. Where the map has no block they are all VXR_UNKNOWN, or for
 * another layer all bytes 0. It takes as much of the device's memory as `blocks` do. */
vxr_status vxr_map_read_blocks(vxr_stream *stream, vxr_map *map, const char *layer, void *blocks,
                               size_t count);

VXR_END_API

#endif
