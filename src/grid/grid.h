/* The grid on the host: its memory, and what is known of how full it is.
 *
 * Blocks and each layer's pages are its stocks. The host cannot know how much of them a queued
 * frame will use, so it keeps room for the most that it could. Kernels report their progress
 * through pinned memory, which frees that room again with no round trip. */
#ifndef VXR_GRID_GRID_H
#define VXR_GRID_GRID_H

#include "grid/blocks.h"

VXR_BEGIN_C

enum {
    VXR_MAX_BATCH = 8, /* frames in one launch, whose arguments must fit 4 KiB */
    VXR_MAX_QUEUED_FRAMES = 2 * VXR_MAX_BATCH,
    VXR_MAX_OVERREACH = 64,
    VXR_BLOCK_STOCK = 0,
    VXR_FIRST_PAGE_STOCK = 1, /* the first layer's; the others follow */
    VXR_MAX_STOCKS = VXR_FIRST_PAGE_STOCK + VXR_MAX_LAYERS,
};

typedef struct vxr_counts {
    uint32_t of[VXR_MAX_STOCKS];
} vxr_counts;

/* What a batch of frames needs, learnt from its marks before the grid is changed. */
typedef struct vxr_verdict {
    vxr_counts needed;   /* in all */
    uint32_t marked;     /* blocks, in the frame that has the most */
    uint32_t overflowed; /* the marks had too little room, so the counts are too low */
    uint32_t refused;    /* for that reason, or for want of room in the grid */
} vxr_verdict;

/* In pinned memory. */
typedef struct vxr_grid_reports {
    uint64_t progress[VXR_MAX_STOCKS]; /* high 32 bits: a finished revision; low: the count then */
    uint64_t verdicts;                 /* how many have been given; written after `verdict` */
    vxr_verdict verdict;
} vxr_grid_reports;

/* In device memory. */
typedef struct vxr_ledger {
    vxr_counts counts;
    uint32_t refused; /* by the last verdict */
} vxr_ledger;

typedef struct vxr_layer {
    const struct vxr_layer_kind *kind; /* see layer.h */
    struct vxr_grid *grid;
    int index;
    void *state; /* the kind's own */
    /* How many voxels outside a frame's field of view and range it may wish for a page; at most
     * VXR_MAX_OVERREACH. */
    int overreach;
    size_t working_memory; /* bytes that it keeps for frames to work in */
} vxr_layer;

/* A page that was dropped, and the number that its block had then. */
typedef struct vxr_removal {
    vxr_voxel place;
    uint32_t number;
    int layer;
    uint64_t revision;
} vxr_removal;

/* The latest of them, for those who follow the changes. */
typedef struct vxr_removals {
    vxr_removal *list;
    size_t count, capacity;
    uint64_t lost_until; /* the last revision of which some have left the list */
} vxr_removals;

/* All that is made anew when the grid grows. */
typedef struct vxr_grid_tables {
    vxr_ledger *ledger;
    vxr_blocks blocks;
    vxr_page_table pages[VXR_MAX_LAYERS];
    vxr_counts capacity;
    vxr_counts peak; /* the most of each stock before any forgetting */
    int layer_count;
} vxr_grid_tables;

/* What counts cost under the memory cap. */
VXR_INLINE uint64_t vxr_charge(const vxr_grid_tables *tables,
                               const uint32_t item_bytes[VXR_MAX_STOCKS], const vxr_counts *counts)
{
    uint64_t bytes = 0;
    for (int stock = 0; stock < VXR_MAX_STOCKS; stock++)
        bytes += (uint64_t)VXR_MAX(counts->of[stock], tables->peak.of[stock]) * item_bytes[stock];
    return bytes;
}

typedef struct vxr_grid {
    double voxel;
    vxr_layer layers[VXR_MAX_LAYERS];
    vxr_grid_tables tables;

    size_t max_memory, memory;
    uint32_t item_bytes[VXR_MAX_STOCKS]; /* what one more of each stock costs, at most */
    vxr_buffer table_memory, *page_memory;
    size_t page_memory_count, page_memory_capacity;

    /* Every job on the grid claims this one buffer, which orders all of its memory. */
    vxr_buffer token;
    vxr_grid_reports *reports; /* in the token */
    uint64_t verdicts;         /* how many have been asked for */

    uint64_t frames;
    uint64_t revision;       /* rises with each frame or edit; the device keeps the low 32 bits */
    uint64_t known_revision; /* the latest of which the host has the counts */
    vxr_counts known;
    uint32_t could_add[VXR_MAX_QUEUED_FRAMES]; /* to each stock, by revision */
    vxr_counts lately_added;                   /* by a batch that had a verdict */
    uint32_t last_batch;
    uint32_t headroom; /* the most items of a stock ever kept for coming frames */

    vxr_removals removals;
    struct vxr_mark_memory *mark_memory; /* on a GPU */
    struct vxr_host_marks *host_marks;   /* on the CPU */
} vxr_grid;

/* A grid starts as zeros. Layers are added after vxr_grid_init, and then vxr_grid_start makes it
 * usable. It may be finished at any point, which waits for its work. */
vxr_status vxr_grid_init(vxr_grid *grid, vxr_device *device, double voxel, size_t max_memory);
vxr_status vxr_grid_add_layer(vxr_grid *grid, const struct vxr_layer_kind *kind, vxr_layer **layer);
void vxr_grid_finish(vxr_grid *grid);

static inline int vxr_stock_count(const vxr_grid *grid)
{
    return VXR_FIRST_PAGE_STOCK + grid->tables.layer_count;
}

static inline vxr_layer_view vxr_view_of(const vxr_layer *layer)
{
    const vxr_grid_tables *tables = &layer->grid->tables;
    const vxr_layer_view view = {tables->blocks, tables->pages[layer->index]};
    return view;
}

/* NULL if the grid has no such layer. */
const vxr_layer *vxr_grid_layer(const vxr_grid *grid, const struct vxr_layer_kind *kind);

/* Every block's number is below this. It does not wait. */
uint32_t vxr_grid_numbers_end(const vxr_grid *grid);

/* Bytes held ready for coming frames, which are part of `memory`; and for marks, which are not. */
size_t vxr_grid_spare_memory(const vxr_grid *grid);
size_t vxr_grid_working_memory(const vxr_grid *grid);

/* The rest needs a job that has claimed the token. */

vxr_status vxr_grid_start(vxr_job *job, vxr_grid *grid);

/* Blocks, unless they are known already, until `known` has the grid's counts. */
vxr_status vxr_grid_settle(vxr_job *job, vxr_grid *grid);

/* The memory cap. One layer cannot use the pages that another has freed, so each stock is charged
 * for its peak. With several layers a sixteenth of the cap is set aside for spare room, which
 * differs between devices and so must not decide what is refused. */
uint64_t vxr_grid_bytes(const vxr_grid *grid, const vxr_counts *counts);
uint64_t vxr_grid_allowance(const vxr_grid *grid);
uint64_t vxr_grid_set_aside(const vxr_grid *grid);
bool vxr_grid_cap_allows(const vxr_grid *grid, const vxr_counts *counts);
vxr_status vxr_grid_check_cap(const vxr_grid *grid, const vxr_counts *counts);

/* Checks the cap, and makes room for counts that the grid is about to have. */
vxr_status vxr_grid_reserve(vxr_job *job, vxr_grid *grid, const vxr_counts *counts);

/* Makes room for `wanted`, and for up to `extra` more of each stock, unless the cap forbids that
 * for a grid that has `certain`. */
vxr_status vxr_grid_grow(vxr_job *job, vxr_grid *grid, const vxr_counts *certain,
                         const vxr_counts *wanted, uint32_t extra);
bool vxr_grid_has_room(const vxr_grid *grid, const vxr_counts *counts);

/* Tries to make room for `batch` frames that each add at most `most` of every stock, without
 * waiting for the counts. *made is false if that would be too much to keep, or cannot be had. */
vxr_status vxr_grid_room_for_most(vxr_job *job, vxr_grid *grid, uint32_t most, uint32_t batch,
                                  bool *made);

/* Tries to make room for a batch that adds about as much as the last. */
vxr_status vxr_grid_room_for_usual(vxr_job *job, vxr_grid *grid);

/* After queueing a frame that adds at most `most`, or changes that leave exactly `counts`. */
void vxr_grid_queued(vxr_grid *grid, uint32_t most);
void vxr_grid_changed(vxr_grid *grid, int revisions, const vxr_counts *counts);

/* Blocks until the kernels have given the verdict that was last asked for. */
vxr_status vxr_grid_await_verdict(vxr_job *job, vxr_grid *grid, vxr_verdict *verdict);

VXR_END_C

#endif
