/* What a layer is to the grid. A kind of layer is one table of these, in a folder of src/layers,
 * and one line in map/layers.c. tests/map/toy_layer.c is a whole small one.
 *
 * The grid owns the pages, the memory cap, the lists of changes and the order of the work. A layer
 * says what a page holds, and what a frame, forgetting and merging do to one. Functions that take a
 * job queue their kernels on it, and do not wait. */
#ifndef VXR_GRID_LAYER_H
#define VXR_GRID_LAYER_H

#include <voxrig/map.h>

#include "grid/grid.h"
#include "grid/voxel_box.h"

VXR_BEGIN_C

struct vxr_frame_batch;

/* Forgetting */

enum {
    VXR_KEEP_ALL = 1 << 16
};

/* How much of what it knows a voxel keeps, from 0 to VXR_KEEP_ALL. */
typedef struct vxr_fade {
    vxr_voxel_box box;
    int32_t kept_inside, kept_outside;
} vxr_fade;

/* For a pass whose items are block numbers. */
typedef struct vxr_forget_work {
    vxr_layer_view view;
    vxr_fade fade;
    int layer;
    uint64_t revision;
    vxr_removal *removals; /* the first `room` of them */
    uint32_t *removal_count, room;
} vxr_forget_work;

/* Ends the work on a page. An empty one is given back, and with its last page a block. The whole
 * team calls it, and any member may have seen a change, or something left. */
VXR_INLINE void vxr_forget_end(const vxr_forget_work *work, size_t number, bool changed,
                               bool anything_left)
{
    const vxr_page_table *pages = &work->view.pages;
    changed = VXR_TEAM_ANY(changed);
    anything_left = VXR_TEAM_ANY(anything_left);
    if (!VXR_TEAM_LEADS)
        return;
    if (changed)
        pages->changed_at[number] = (uint32_t)work->revision;
    if (anything_left)
        return;
    pages->spare[vxr_fetch_add(pages->count, UINT32_MAX) - 1] = pages->of_block[number];
    pages->of_block[number] = NULL;
    const vxr_place place = work->view.blocks.places[number];
    const vxr_removal removal = {
        {place.x, place.y, place.z}, (uint32_t)number, work->layer, work->revision};
    const uint32_t at = vxr_fetch_add(work->removal_count, 1);
    if (at < work->room)
        work->removals[at] = removal;
}

/* Begins that work. Returns NULL if there is no page, or it is kept or dropped whole; otherwise the
 * page, and in *part the fade's box within it. */
VXR_INLINE void *vxr_forget_begin(const vxr_forget_work *work, size_t number, vxr_voxel_box *part)
{
    void *page = work->view.pages.of_block[number];
    if (!page)
        return NULL;
    *part = vxr_box_in_block(&work->fade.box, work->view.blocks.places[number]);
    const uint64_t volume = vxr_box_volume(part);
    if (volume != 0 && volume != VXR_BLOCK_VOXELS)
        return page;
    const int32_t kept = volume ? work->fade.kept_inside : work->fade.kept_outside;
    if (kept == 0)
        vxr_forget_end(work, number, false, false);
    return kept == 0 || kept == VXR_KEEP_ALL ? NULL : page;
}

VXR_INLINE int32_t vxr_kept_in_cell(const vxr_fade *fade, const vxr_voxel_box *part, int cell)
{
    const int x = cell & 7, y = cell >> 3 & 7, z = cell >> 6;
    const bool inside = x >= part->low[0] && x <= part->high[0] && y >= part->low[1] &&
                        y <= part->high[1] && z >= part->low[2] && z <= part->high[2];
    return inside ? fade->kept_inside : fade->kept_outside;
}

/* Saving and merging. A saved block is three int32_t, its place, and then its page. */

typedef struct vxr_saved_blocks {
    void *data;
    size_t count;
} vxr_saved_blocks;

enum {
    VXR_SAVED_PLACE_BYTES = 3 * sizeof(int32_t)
};

/* A saved block on its way in. A fresh page holds rubbish, and must be written whole. */
typedef struct vxr_arrival {
    void *page;
    const void *saved; /* its page, aligned to 4 bytes */
    uint32_t number;
    bool fresh;
} vxr_arrival;

/* For a pass whose items are arrivals. */
typedef struct vxr_merge_work {
    const vxr_arrival *arrivals;
    uint32_t *changed_at, revision;
} vxr_merge_work;

/* The whole team calls it, and any member may have seen a change. */
VXR_INLINE void vxr_merge_end(const vxr_merge_work *work, const vxr_arrival *arrival, bool changed)
{
    if (VXR_TEAM_ANY(changed || arrival->fresh) && VXR_TEAM_LEADS)
        work->changed_at[arrival->number] = work->revision;
}

/* Those marked "optional" may be NULL. */
typedef struct vxr_layer_kind {
    const char *name;   /* of its part of a snapshot; at most 15 characters */
    size_t page_bytes;  /* a multiple of 16 */
    size_t state_bytes; /* of vxr_layer.state, which starts as zeros */

    /* It has a page in every block that a ray touches, and clears the rays' marks as it reads them.
     * This holds for a map's last layer, and no other. */
    bool takes_marks;
    /* What it does before marking depends on the earlier frames, so frames come one at a time. */
    bool no_batches;
    /* Its `update` also does that of the layer that takes the marks, by a rule of its own. */
    bool replaces_last_update;

    /* Optional: whether a new map has it. `saved` is what that map goes on from, or NULL. */
    bool (*wanted)(const vxr_map_options *options, const vxr_snapshot *saved);
    /* Both optional. `finish` comes after all queued work, and also after a failed `start`. */
    vxr_status (*start)(vxr_job *job, vxr_layer *layer, const vxr_map_options *options,
                        const vxr_snapshot *saved);
    void (*finish)(vxr_layer *layer);

    /* A batch takes three steps, each through the layers in order; see frame.h and update.h. It may
     * be refused or begun again after the second, so those two must change nothing that lasts.
     *
     * Optional. Before the rays are marked: take scratch, read the map as it was, or put other
     * readings in the frames' place. */
    vxr_status (*prepare)(vxr_job *job, const vxr_layer *layer, struct vxr_frame_batch *batch);
    /* Optional. Names the blocks in which each frame needs a page, with vxr_wish_for. */
    void (*wish)(const vxr_job *job, const vxr_layer *layer, const struct vxr_frame_batch *batch);
    /* Updates the pages, with vxr_update_pages or its CUDA form. If those find the batch refused
     * they do nothing, and this may be called again; other kernels ask vxr_update_refused. */
    void (*update)(const vxr_job *job, const vxr_layer *layer, const struct vxr_frame_batch *batch);

    /* Optional. The batch is in the grid for good, so the layer's own state may move on. */
    void (*taken)(const vxr_layer *layer);

    /* Runs a pass over `count` numbers, each between vxr_forget_begin and vxr_forget_end. */
    void (*forget)(const vxr_job *job, const vxr_layer *layer, const vxr_forget_work *work,
                   size_t count);
    /* Runs a pass over `count` arrivals, each ending in vxr_merge_end. A layer without it is not
     * saved either. */
    void (*merge)(const vxr_job *job, const vxr_layer *layer, const vxr_merge_work *work,
                  size_t count);

    /* Both optional: where its blocks lie in a snapshot, if not just in a vxr_snapshot_layer of its
     * name. The first makes room for saved->count of them; the second may refuse the snapshot. */
    vxr_status (*make_saved)(const vxr_layer *layer, vxr_snapshot *snapshot,
                             vxr_saved_blocks *saved);
    vxr_status (*find_saved)(const vxr_layer *layer, const vxr_snapshot *snapshot,
                             vxr_saved_blocks *saved);
} vxr_layer_kind;

/* What the map does with all the layers. Each blocks, and changes nothing if it fails. */

vxr_status vxr_grid_forget(vxr_job *job, vxr_grid *grid, const vxr_fade *fade);

/* Drops each layer's pages at sorted places. A layer's list may be NULL. */
vxr_status vxr_grid_drop(vxr_job *job, vxr_grid *grid,
                         const vxr_voxels *const places[VXR_MAX_LAYERS]);

/* Loading takes the pages as they are, in place of any that the grid has there. */
vxr_status vxr_grid_merge(vxr_job *job, vxr_grid *grid, const vxr_snapshot *snapshot);
vxr_status vxr_grid_load(vxr_job *job, vxr_grid *grid, const vxr_snapshot *snapshot);

/* The pages that changed after `moment` (see changes.h), in order of place. The caller destroys
 * *snapshot, even after a failure. */
vxr_status vxr_grid_save(vxr_job *job, const vxr_grid *grid, uint64_t moment,
                         vxr_snapshot **snapshot);

VXR_END_C

#endif
