/* The last step of a frame, which takes the place of the occupancy layer's own. Most voxels follow
 * OctoMap's rule; this is for the few that need care. */
#ifndef VXR_LAYERS_MOVING_UPDATE_H
#define VXR_LAYERS_MOVING_UPDATE_H

#include "layers/moving/sight.h"
#include "layers/occupancy/kernels.h"

enum {
    VXR_FRAMES_TO_CLEAR = 3, /* however long a voxel has been occupied */
    /* A ray through a part of a moving voxel clears it only after this, since another sensor may
     * still see the rest. */
    VXR_GRACE_TICKS = VXR_TICKS_A_SECOND * 15 / 100,
};

/* Each argument is a bit for each of some voxels, and so is the result. */
#define VXR_NEEDS_CARE(hit, occupied, was_moving, any_told)                                        \
    (((hit) & (~(occupied) | (any_told))) | (~(hit) & ((occupied) | (was_moving))))

typedef struct vxr_voxel_state {
    int16_t log_odds;
    vxr_trace trace;
} vxr_voxel_state;

VXR_INLINE void vxr_log_voxel(const vxr_moving_frame *frame, vxr_end voxel)
{
    const vxr_voxel in_world = {frame->home[0] + voxel.at[0], frame->home[1] + voxel.at[1],
                                frame->home[2] + voxel.at[2]};
    const uint32_t at = vxr_fetch_add(&frame->log->count, 1);
    if (at - frame->log->starts[frame->serial % VXR_LOGGED_FRAMES] < VXR_LOGGED_VOXELS)
        frame->log->voxels[at % VXR_LOGGED_VOXELS] = in_world;
}

VXR_INLINE vxr_voxel_state vxr_after_hit(const vxr_moving_frame *frame, vxr_end voxel,
                                         vxr_voxel_state was)
{
    const vxr_find *find = vxr_find_at(frame, voxel);
    const vxr_find_kind verdict = find ? vxr_verdict_on(find) : VXR_FIND_STILL;
    if (verdict == VXR_FIND_SPECKLE)
        return was;
    vxr_voxel_state now = {was.log_odds, {VXR_TRACE_NONE, 0, 0}};
    if (verdict != VXR_FIND_STILL) {
        now.trace.kind = VXR_TRACE_OBSTACLE;
        if (vxr_was_moving(was.trace) && !(find->tally & VXR_TALLY_TOLD))
            now.trace.dwell =
                VXR_MIN(was.trace.dwell + was.trace.age, VXR_MOST_DWELL) & VXR_MOST_DWELL;
        vxr_log_voxel(frame, voxel);
        return now;
    }
    now.log_odds =
        vxr_log_odds_add((int16_t)VXR_MAX(was.log_odds, 0), frame->rule.hit, frame->rule);
    if (!find)
        now.trace = was.trace;
    else if (find->kind != VXR_FIND_STILL && vxr_is_well_known_free(frame, was.log_odds))
        now.trace.kind = VXR_TRACE_NEWCOMER;
    return now;
}

VXR_INLINE vxr_voxel_state vxr_after_no_hit(const vxr_moving_frame *frame, vxr_end voxel,
                                            vxr_voxel_state state, bool missed)
{
    const vxr_map_rule rule = frame->rule;
    const bool seen_through = vxr_sees_through(frame, voxel, missed);
    const int step = -rule.hit - 1, most = -VXR_FRAMES_TO_CLEAR * step - 1;
    if (state.log_odds >= 0 && seen_through)
        state.log_odds = vxr_log_odds_add((int16_t)VXR_MIN(state.log_odds, most), step, rule);
    else if (state.log_odds < 0 && missed)
        state.log_odds = vxr_log_odds_add(state.log_odds, rule.miss, rule);
    const vxr_trace none = {VXR_TRACE_NONE, 0, 0};
    if (seen_through && (state.log_odds < 0 || state.trace.kind != VXR_TRACE_NEWCOMER))
        state.trace = none;
    else if (missed && state.trace.kind == VXR_TRACE_OBSTACLE && state.trace.age >= VXR_GRACE_TICKS)
        state.trace.kind = VXR_TRACE_PASSED;
    return state;
}

/* What a block's voxels have come to. */
typedef struct vxr_block_news {
    bool changed, has_traces;
} vxr_block_news;

/* `page` may be NULL; its traces are aged already. */
VXR_INLINE void vxr_update_with_care(const vxr_moving_frame *frame, const vxr_page_update *update,
                                     vxr_moving_page *page, int cell, bool hit, bool missed,
                                     vxr_block_news *news)
{
    const vxr_end voxel = {{update->place.x * VXR_BLOCK_SIDE + (cell & 7) - frame->home[0],
                            update->place.y * VXR_BLOCK_SIDE + (cell >> 3 & 7) - frame->home[1],
                            update->place.z * VXR_BLOCK_SIDE + (cell >> 6) - frame->home[2]}};
    int16_t *log_odds = (int16_t *)update->page + cell;
    vxr_voxel_state state = {*log_odds, {VXR_TRACE_NONE, 0, 0}};
    if (page)
        state.trace = page->traces[cell];
    state =
        hit ? vxr_after_hit(frame, voxel, state) : vxr_after_no_hit(frame, voxel, state, missed);
    news->changed |= state.log_odds != *log_odds;
    news->has_traces |= state.trace.kind != VXR_TRACE_NONE;
    *log_odds = state.log_odds;
    if (page)
        page->traces[cell] = state.trace;
}

/* A fade leaves obstacles alone, since they run out by themselves. */
VXR_INLINE void vxr_forget_traces(const vxr_forget_work *work, size_t number)
{
    vxr_voxel_box part;
    vxr_moving_page *page = (vxr_moving_page *)vxr_forget_begin(work, number, &part);
    if (!page)
        return;
    bool any = false;
    VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
        const vxr_trace none = {VXR_TRACE_NONE, 0, 0};
        if (!vxr_kept_in_cell(&work->fade, &part, cell))
            page->traces[cell] = none;
        any |= page->traces[cell].kind != VXR_TRACE_NONE;
    }
    vxr_forget_end(work, number, true, any);
}

#endif
