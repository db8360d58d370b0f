/* A layer that lives wholly outside the library. It has a page one block above each point that
 * hits, whose bytes count the frames that have concerned the page since, up to TOY_MOST. */
#ifndef TESTS_MAP_TOY_LAYER_H
#define TESTS_MAP_TOY_LAYER_H

#include "grid/update.h"

VXR_BEGIN_C

enum {
    TOY_MOST = 5
};

extern const vxr_layer_kind toy_layer;

typedef struct toy_wish_work {
    vxr_marks marks;
    vxr_readings readings;
    int layer, frame;
} toy_wish_work;

VXR_INLINE void toy_wish(const toy_wish_work *work, size_t i)
{
    const vxr_viewpoint *viewpoint = &work->readings.viewpoint;
    const vxr_end end =
        vxr_end_of_point(viewpoint, (const float *)work->readings.points.data + 3 * i);
    if (end.at[0] == VXR_NO_END || !vxr_ray_to(viewpoint, end).hits)
        return;
    const int32_t *corner = work->marks.tables[work->frame].box.corner, *start = viewpoint->start;
    const vxr_place above = {corner[0] + ((start[0] + end.at[0]) >> 3),
                             corner[1] + ((start[1] + end.at[1]) >> 3),
                             corner[2] + ((start[2] + end.at[2]) >> 3) + 1, 0};
    vxr_wish_for(&work->marks, work->layer, work->frame, above);
}

VXR_INLINE void toy_update(const vxr_updating *updating, const vxr_page_update *update,
                           const void *unused)
{
    (void)unused;
    uint8_t *counts = (uint8_t *)update->page;
    bool fresh = update->fresh;
    for (int frame = 0; frame < VXR_MAX_BATCH; frame++) {
        if (!(update->frames >> frame & 1))
            continue;
        bool changed = false;
        VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
            const int before = fresh ? 0 : counts[cell];
            counts[cell] = (uint8_t)VXR_MIN(before + 1, TOY_MOST);
            changed |= counts[cell] != before;
        }
        if (VXR_TEAM_ANY(changed) && VXR_TEAM_LEADS)
            vxr_page_changed(updating, update, frame);
        fresh = false;
    }
}

VXR_INLINE void toy_forget(const vxr_forget_work *work, size_t number)
{
    vxr_voxel_box part;
    uint8_t *counts = (uint8_t *)vxr_forget_begin(work, number, &part);
    if (!counts)
        return;
    bool changed = false, any = false;
    VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
        const int left = counts[cell] * vxr_kept_in_cell(&work->fade, &part, cell) / VXR_KEEP_ALL;
        changed |= left != counts[cell];
        any |= left != 0;
        counts[cell] = (uint8_t)left;
    }
    vxr_forget_end(work, number, changed, any);
}

VXR_INLINE void toy_merge(const vxr_merge_work *work, size_t i)
{
    const vxr_arrival arrival = work->arrivals[i];
    uint8_t *counts = (uint8_t *)arrival.page;
    bool changed = false;
    VXR_TEAM_FOR (cell, VXR_BLOCK_VOXELS) {
        const int before = arrival.fresh ? 0 : counts[cell];
        counts[cell] = (uint8_t)VXR_MIN(before + ((const uint8_t *)arrival.saved)[cell], TOY_MOST);
        changed |= counts[cell] != before;
    }
    vxr_merge_end(work, &arrival, changed);
}

#define TOY_PASSES(X)                                                                              \
    X(toy_wish, toy_wish_work, 64, 1)                                                              \
    X(toy_forget, vxr_forget_work, 256, VXR_TEAM)                                                  \
    X(toy_merge, vxr_merge_work, 256, VXR_TEAM)

TOY_PASSES(VXR_DECLARE_PASS)
void toy_update_cuda(const vxr_job *job, const vxr_updating *updating);

VXR_END_C

#endif
