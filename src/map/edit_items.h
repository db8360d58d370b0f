/* What editing does to one block. */
#ifndef VXR_MAP_EDIT_ITEMS_H
#define VXR_MAP_EDIT_ITEMS_H

#include "map/lookup.h"

enum {
    VXR_DECAY_ONE = 1 << 16,
    VXR_FAINTEST = VXR_LOG_ODDS_ONE / 10,
};

typedef struct vxr_forget_work {
    vxr_blocks blocks;
    uint32_t revision;
    vxr_voxel_box box;
    int32_t kept_inside, kept_outside; /* of a log-odds, where VXR_DECAY_ONE is all */
    bool trying;                       /* only find out which blocks would be left empty */
    uint8_t *emptied;
} vxr_forget_work;

VXR_INLINE void vxr_forget_block(const vxr_forget_work *work, size_t number)
{
    const vxr_voxel_box part = vxr_box_in_block(&work->box, work->blocks.places[number]);
    const uint64_t volume = vxr_box_volume(&part);
    if (volume == 0 || volume == VXR_BLOCK_VOXELS) {
        const int32_t kept = volume ? work->kept_inside : work->kept_outside;
        work->emptied[number] = kept == 0;
        if (kept == 0 || kept == VXR_DECAY_ONE)
            return;
    }
    int16_t *voxels = vxr_block_voxels(&work->blocks, (uint32_t)number);
    bool changed = false, known = false;
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
        const int x = cell & 7, y = cell >> 3 & 7, z = cell >> 6;
        const bool inside = x >= part.low[0] && x <= part.high[0] && y >= part.low[1] &&
                            y <= part.high[1] && z >= part.low[2] && z <= part.high[2];
        const int32_t kept = inside ? work->kept_inside : work->kept_outside;
        int32_t value = voxels[cell];
        if (value != VXR_UNKNOWN && kept != VXR_DECAY_ONE) {
            value = value * kept / VXR_DECAY_ONE;
            if (value < VXR_FAINTEST && value > -VXR_FAINTEST)
                value = VXR_UNKNOWN;
        }
        changed |= value != voxels[cell];
        known |= value != VXR_UNKNOWN;
        if (!work->trying)
            voxels[cell] = (int16_t)value;
    }
    work->emptied[number] = !known;
    if (changed && !work->trying)
        work->blocks.places[number].revision = work->revision;
}

/* Blocks on their way within the map, out of it or into it. */
typedef struct vxr_move_work {
    vxr_blocks blocks;
    uint32_t revision;
    vxr_map_rule rule;
    uint32_t *numbers;
    vxr_block *outside;
} vxr_move_work;

/* `numbers` holds pairs: from, to. */
VXR_INLINE void vxr_move_block(const vxr_move_work *work, size_t i)
{
    const uint32_t from = work->numbers[2 * i], to = work->numbers[2 * i + 1];
    work->blocks.places[to] = work->blocks.places[from];
    const int16_t *source = vxr_block_voxels(&work->blocks, from);
    int16_t *target = vxr_block_voxels(&work->blocks, to);
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
        target[cell] = source[cell];
}

VXR_INLINE void vxr_gather_block(const vxr_move_work *work, size_t i)
{
    const vxr_place place = work->blocks.places[work->numbers[i]];
    const int16_t *voxels = vxr_block_voxels(&work->blocks, work->numbers[i]);
    vxr_block *block = &work->outside[i];
    block->x = place.x;
    block->y = place.y;
    block->z = place.z;
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++)
        block->log_odds[cell] = voxels[cell];
}

VXR_INLINE vxr_place vxr_place_of(const vxr_move_work *work, size_t i)
{
    const vxr_place place = {work->outside[i].x, work->outside[i].y, work->outside[i].z,
                             work->revision};
    return place;
}

VXR_INLINE void vxr_match_block(const vxr_move_work *work, size_t i)
{
    work->numbers[i] = vxr_block_find(&work->blocks, vxr_place_of(work, i));
}

VXR_INLINE void vxr_merge_block(const vxr_move_work *work, size_t i)
{
    const bool fresh = work->numbers[i] == VXR_NO_BLOCK;
    const uint32_t number =
        fresh ? vxr_block_add(&work->blocks, vxr_place_of(work, i)) : work->numbers[i];
    work->blocks.places[number].revision = work->revision;
    int16_t *voxels = vxr_block_voxels(&work->blocks, number);
    for (int cell = 0; cell < VXR_BLOCK_VOXELS; cell++) {
        const int ours = fresh ? VXR_UNKNOWN : voxels[cell],
                  theirs = work->outside[i].log_odds[cell];
        const int sum = (ours == VXR_UNKNOWN ? 0 : ours) + theirs;
        voxels[cell] = (int16_t)(theirs == VXR_UNKNOWN
                                     ? ours
                                     : VXR_CLAMP(sum, work->rule.lowest, work->rule.highest));
    }
}

#endif
