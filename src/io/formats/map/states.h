/* Whether each voxel is occupied, free or unknown, in a seventh of the map's memory. Pictures and
 * costmaps need no more, and need it in any order. */
#ifndef VXR_IO_MAP_STATES_H
#define VXR_IO_MAP_STATES_H

#include "saved_map.h"

/* Voxel (x, y, z) of the block is bit x of row [z][y]. */
typedef struct vxr_state_block {
    vxr_voxel place;
    uint8_t occupied[VXR_BLOCK_SIDE][VXR_BLOCK_SIDE], free[VXR_BLOCK_SIDE][VXR_BLOCK_SIDE];
} vxr_state_block;

typedef struct vxr_states {
    double voxel;
    size_t count;
    vxr_state_block *blocks; /* sorted by x, then y, then z */
} vxr_states;

/* Leaves nothing to destroy if it fails. */
vxr_status vxr_states_create(vxr_states *states, const vxr_saved_map *map);
vxr_status vxr_states_copy(vxr_states *copy, const vxr_states *states);
void vxr_states_destroy(vxr_states *states);

/* NULL if there is none. */
const vxr_state_block *vxr_states_find(const vxr_states *states, vxr_voxel place);

/* Of a block's `occupied` or `free`. */
int vxr_count_bits(const uint8_t rows[VXR_BLOCK_SIDE][VXR_BLOCK_SIDE]);

/* Doubles the voxel size. A voxel is occupied if any of its eight was, so nothing vanishes. */
void vxr_states_coarsen(vxr_states *states);

#endif
