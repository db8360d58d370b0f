/* What frames, forgetting and merging do to a page of log-odds. */
#ifndef VXR_LAYERS_OCCUPANCY_KERNELS_H
#define VXR_LAYERS_OCCUPANCY_KERNELS_H

#include "base/simd.h"
#include "grid/update.h"
#include "layers/occupancy/occupancy.h"

VXR_BEGIN_C

enum {
    VXR_FAINTEST = VXR_LOG_ODDS_ONE / 10
};

VXR_INLINE int16_t vxr_log_odds_add(int16_t log_odds, int amount, vxr_map_rule rule)
{
    const int sum = (log_odds == VXR_UNKNOWN ? 0 : log_odds) + amount;
    return (int16_t)VXR_CLAMP(sum, rule.lowest, rule.highest);
}

/* The same for a hit or a miss, with the clamps moved before the sum so that it fits 16 bits. */
typedef struct vxr_log_odds_step {
    int16_t amount, low, high;
} vxr_log_odds_step;

VXR_INLINE vxr_log_odds_step vxr_step_of(int16_t amount, vxr_map_rule rule)
{
    const vxr_log_odds_step step = {amount, (int16_t)VXR_MAX(rule.lowest - amount, INT16_MIN),
                                    (int16_t)VXR_MIN(rule.highest - amount, INT16_MAX)};
    return step;
}

VXR_INLINE void vxr_forget_log_odds(const vxr_forget_work *work, size_t number)
{
    vxr_voxel_box part;
    int16_t *voxels = (int16_t *)vxr_forget_begin(work, number, &part);
    if (!voxels)
        return;
    bool changed = false, known = false;
    VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
        const int32_t kept = vxr_kept_in_cell(&work->fade, &part, cell);
        int32_t value = voxels[cell];
        if (value != VXR_UNKNOWN && kept != VXR_KEEP_ALL) {
            value = value * kept / VXR_KEEP_ALL;
            if (value < VXR_FAINTEST && value > -VXR_FAINTEST)
                value = VXR_UNKNOWN;
        }
        changed |= value != voxels[cell];
        known |= value != VXR_UNKNOWN;
        voxels[cell] = (int16_t)value;
    }
    vxr_forget_end(work, number, changed, known);
}

typedef struct vxr_log_odds_merge {
    vxr_merge_work merge;
    vxr_map_rule rule;
} vxr_log_odds_merge;

VXR_INLINE void vxr_merge_log_odds(const vxr_log_odds_merge *work, size_t i)
{
    const vxr_arrival arrival = work->merge.arrivals[i];
    int16_t *voxels = (int16_t *)arrival.page;
    bool changed = false;
    VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
        const int16_t ours = arrival.fresh ? (int16_t)VXR_UNKNOWN : voxels[cell];
        const int16_t theirs = ((const int16_t *)arrival.saved)[cell];
        voxels[cell] = theirs == VXR_UNKNOWN ? ours : vxr_log_odds_add(ours, theirs, work->rule);
        changed |= voxels[cell] != ours;
    }
    vxr_merge_end(&work->merge, &arrival, changed);
}

#define VXR_OCCUPANCY_PASSES(X)                                                                    \
    X(vxr_forget_log_odds, vxr_forget_work, 256, VXR_TEAM)                                         \
    X(vxr_merge_log_odds, vxr_log_odds_merge, 256, VXR_TEAM)

VXR_OCCUPANCY_PASSES(VXR_DECLARE_PASS)

/* A frame's hits and misses, of which a hit wins. The CPU's work is the rule. */
VXR_SIMD_DECLARE(vxr_update_fn, vxr_update_log_odds);
void vxr_update_log_odds_cuda(const vxr_job *job, const vxr_updating *updating, vxr_map_rule rule);
void vxr_update_log_odds_load_cuda(void);

/* For the numbers below `end`: add to the counts; or list the occupied voxels, counting in *listed.
 */
void vxr_count_voxels_cuda(const vxr_job *job, const vxr_layer_view *view, uint32_t end,
                           vxr_voxel_counts *counts);
void vxr_list_occupied_cuda(const vxr_job *job, const vxr_layer_view *view, uint32_t end,
                            vxr_voxel *voxels, uint64_t *listed);

VXR_END_C

#endif
