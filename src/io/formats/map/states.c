#include "states.h"

#include <stdlib.h>
#include <string.h>

#include "base/snapshot.h"

static vxr_status add_block(void *data, size_t turn, const vxr_block *block)
{
    vxr_state_block *made = &((vxr_states *)data)->blocks[turn];
    made->place = (vxr_voxel){block->x, block->y, block->z};
    for (int row = 0; row < 64; row++) {
        unsigned occupied = 0, known = 0;
        for (int x = 0; x < 8; x++) {
            occupied |= (unsigned)(block->log_odds[8 * row + x] >= 0) << x;
            known |= (unsigned)(block->log_odds[8 * row + x] != VXR_UNKNOWN) << x;
        }
        made->occupied[row / 8][row % 8] = (uint8_t)occupied;
        made->free[row / 8][row % 8] = (uint8_t)(known & ~occupied);
    }
    return VXR_OK;
}

static vxr_status allocate(vxr_states *states, double voxel, size_t count)
{
    *states =
        (vxr_states){voxel, count, vxr_alloc(count, sizeof *states->blocks, "voxels' states")};
    return states->blocks ? VXR_OK : VXR_ERROR_MEMORY;
}

vxr_status vxr_states_create(vxr_states *states, const vxr_saved_map *map)
{
    VXR_TRY(allocate(states, map->voxel, map->count));
    const vxr_status status = vxr_each_block(map, (vxr_block_visitor){add_block, states});
    if (status)
        vxr_states_destroy(states);
    return status;
}

vxr_status vxr_states_copy(vxr_states *copy, const vxr_states *states)
{
    VXR_TRY(allocate(copy, states->voxel, states->count));
    memcpy(copy->blocks, states->blocks, states->count * sizeof *states->blocks);
    return VXR_OK;
}

void vxr_states_destroy(vxr_states *states)
{
    vxr_free(states->blocks);
    *states = (vxr_states){0};
}

const vxr_state_block *vxr_states_find(const vxr_states *states, vxr_voxel place)
{
    return bsearch(&place, states->blocks, states->count, sizeof *states->blocks,
                   vxr_compare_places);
}

int vxr_count_bits(const uint8_t rows[VXR_BLOCK_SIDE][VXR_BLOCK_SIDE])
{
    int count = 0;
    for (int z = 0; z < VXR_BLOCK_SIDE; z++) {
        uint64_t layer;
        memcpy(&layer, rows[z], sizeof layer);
        count += __builtin_popcountll(layer);
    }
    return count;
}

/* Four bits, each the OR of two neighbours. */
static unsigned halved_row(unsigned bits)
{
    bits = (bits | bits >> 1) & 0x55;
    bits = (bits | bits >> 1) & 0x33;
    return (bits | bits >> 2) & 0x0F;
}

/* The coarse block that covers a fine one, with only that one's eighth filled in. */
static vxr_state_block halved(const vxr_state_block *fine)
{
    const vxr_voxel at = fine->place;
    vxr_state_block coarse = {{at.x >> 1, at.y >> 1, at.z >> 1}};
    for (int row = 0; row < 64; row++) {
        const int z = row / 8, y = row % 8, shift = 4 * (at.x & 1);
        const int coarse_z = z / 2 + 4 * (at.z & 1), coarse_y = y / 2 + 4 * (at.y & 1);
        coarse.occupied[coarse_z][coarse_y] |= halved_row(fine->occupied[z][y]) << shift;
        coarse.free[coarse_z][coarse_y] |= halved_row(fine->free[z][y]) << shift;
    }
    return coarse;
}

void vxr_states_coarsen(vxr_states *states)
{
    vxr_state_block *blocks = states->blocks;
    for (size_t i = 0; i < states->count; i++)
        blocks[i] = halved(&blocks[i]);
    qsort(blocks, states->count, sizeof *blocks, vxr_compare_places);
    size_t kept = 0;
    for (size_t i = 0; i < states->count; i++) {
        if (kept == 0 || vxr_compare_places(&blocks[kept - 1], &blocks[i]))
            blocks[kept++] = blocks[i];
        vxr_state_block *into = &blocks[kept - 1];
        for (int row = 0; row < 64; row++) {
            const int z = row / 8, y = row % 8;
            into->occupied[z][y] |= blocks[i].occupied[z][y];
            into->free[z][y] = (into->free[z][y] | blocks[i].free[z][y]) & ~into->occupied[z][y];
        }
    }
    states->count = kept;
    states->voxel *= 2;
}
