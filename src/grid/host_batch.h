/* The CPU's marks, for host_marks.c, which makes them, and host_gather.c, which uses them. */
#ifndef VXR_GRID_HOST_BATCH_H
#define VXR_GRID_HOST_BATCH_H

#include "base/spin.h"
#include "grid/host_marks.h"
#include "grid/sheet.h"

/* An array that only grows, so that a warm frame allocates nothing. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }
#define MAKE_ROOM(array, wanted)                                                                   \
    vxr_reserve(&(array).at, &(array).capacity, wanted, sizeof *(array).at, "a frame's marks")

/* Rows or points of one frame, which one thread marks. */
typedef struct frame_part {
    int frame;
    size_t first, end;
    vxr_packed_marks packed;
} frame_part;

typedef struct gathered_block {
    vxr_marked_block block;
    uint32_t number;
    vxr_mark_link *first, *last;
} gathered_block;

/* Some of the batch's blocks, which one thread gathers from all the parts. */
typedef struct block_share {
    ARRAY(gathered_block) blocks;
    ARRAY(vxr_mark_link) links;
    ARRAY(uint32_t) index; /* open-addressed: a position in `blocks` plus 1, or 0 */
    vxr_counts fresh;      /* what they need of each stock */
    bool failed;
} block_share;

typedef struct page_wish {
    uint32_t key;
    uint8_t layer, frame;
} page_wish;

enum {
    RECENT_WISH_BITS = 12
};

struct vxr_host_marks {
    int threads;
    vxr_sheet *sheets; /* one a thread */
    ARRAY(frame_part) parts;
    ARRAY(block_share) shares;

    uint64_t recent_wishes[1 << RECENT_WISH_BITS];
    vxr_spin lock; /* for the next two */
    ARRAY(page_wish) wishes;
    bool wishes_lost;
};

#endif
