/* What forgetting and merging do to a page. */
#ifndef VXR_SURFACE_EDIT_H
#define VXR_SURFACE_EDIT_H

#include "layers/surface/surface.h"

VXR_BEGIN_C

/* Weights span 16 bits where log-odds span 5, so they fade three times as fast, and a surface goes
 * about when its occupancy does. */
VXR_INLINE int vxr_faded_weight(int weight, int32_t kept)
{
    const uint64_t share = (uint64_t)kept;
    return (int)((uint64_t)weight * share * share * share >> 48);
}

VXR_INLINE void vxr_forget_surface(const vxr_forget_work *work, size_t number)
{
    vxr_voxel_box part;
    vxr_surface_voxels *page = (vxr_surface_voxels *)vxr_forget_begin(work, number, &part);
    if (!page)
        return;
    bool changed = false, known = false;
    VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
        const int32_t kept = vxr_kept_in_cell(&work->fade, &part, cell);
        vxr_surface_sample *sample = &page->samples[cell];
        vxr_surface_colour *colour = &page->colours[cell];
        const int weight = vxr_faded_weight(sample->weight, kept);
        /* A surface keeps its colour for as long as it lasts. */
        const int colour_weight =
            VXR_MAX(colour->weight * kept / VXR_KEEP_ALL, weight && colour->weight ? 1 : 0);
        const bool lost = sample->weight ? !weight : !colour_weight;
        changed |= weight != sample->weight || colour_weight != colour->weight;
        known |= !lost;
        sample->weight = (uint16_t)weight;
        colour->weight = (uint8_t)colour_weight;
        if (lost) {
            const vxr_surface_colour none = {0, 0, 0, 0};
            sample->distance = 0;
            *colour = none;
        }
    }
    vxr_forget_end(work, number, changed, known);
}

/* Rounds half up, so it is the same either way round. */
VXR_INLINE int vxr_weighted_mean(int a, int a_weight, int b, int b_weight)
{
    const int64_t total = a_weight + b_weight, bias = -INT16_MIN;
    return (int)(((a + bias) * a_weight + (b + bias) * b_weight + total / 2) / total - bias);
}

/* As in a frame, a voxel that rays have only passed gives way to one that knows how far outside it
 * is. */
VXR_INLINE bool vxr_gives_way(vxr_surface_sample sample, vxr_surface_sample other)
{
    return other.weight && (!sample.weight || (sample.distance == INT16_MAX &&
                                               other.distance >= 0 && other.distance < INT16_MAX));
}

VXR_INLINE vxr_surface_sample vxr_merged_sample(vxr_surface_sample a, vxr_surface_sample b)
{
    if (vxr_gives_way(a, b))
        return b;
    if (!b.weight || vxr_gives_way(b, a))
        return a;
    const vxr_surface_sample mean = {
        (int16_t)vxr_weighted_mean(a.distance, a.weight, b.distance, b.weight),
        (uint16_t)VXR_MIN(a.weight + b.weight, UINT16_MAX)};
    return mean;
}

VXR_INLINE vxr_surface_colour vxr_merged_colour(vxr_surface_colour a, vxr_surface_colour b)
{
    if (!b.weight)
        return a;
    const vxr_surface_colour mean = {
        (uint8_t)vxr_weighted_mean(a.red, a.weight, b.red, b.weight),
        (uint8_t)vxr_weighted_mean(a.green, a.weight, b.green, b.weight),
        (uint8_t)vxr_weighted_mean(a.blue, a.weight, b.blue, b.weight),
        (uint8_t)VXR_MIN(a.weight + b.weight, UINT8_MAX)};
    return mean;
}

VXR_INLINE void vxr_merge_surface(const vxr_merge_work *work, size_t i)
{
    const vxr_arrival arrival = work->arrivals[i];
    vxr_surface_voxels *ours = (vxr_surface_voxels *)arrival.page;
    const vxr_surface_voxels *theirs = (const vxr_surface_voxels *)arrival.saved;
    bool changed = false;
    VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
        vxr_surface_sample sample = theirs->samples[cell];
        vxr_surface_colour colour = theirs->colours[cell];
        if (!arrival.fresh) {
            const vxr_surface_sample old = ours->samples[cell];
            const vxr_surface_colour old_colour = ours->colours[cell];
            sample = vxr_merged_sample(old, sample);
            colour = vxr_merged_colour(old_colour, colour);
            changed |= sample.distance != old.distance || sample.weight != old.weight ||
                       colour.red != old_colour.red || colour.green != old_colour.green ||
                       colour.blue != old_colour.blue || colour.weight != old_colour.weight;
        }
        ours->samples[cell] = sample;
        ours->colours[cell] = colour;
    }
    vxr_merge_end(work, &arrival, changed);
}

#define VXR_SURFACE_EDIT_PASSES(X)                                                                 \
    X(vxr_forget_surface, vxr_forget_work, 256, VXR_TEAM)                                          \
    X(vxr_merge_surface, vxr_merge_work, 64, VXR_TEAM)

VXR_SURFACE_EDIT_PASSES(VXR_DECLARE_PASS)

VXR_END_C

#endif
