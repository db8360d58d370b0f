/* The memory of a map's blocks, and what the host knows of how full it is.
 *
 * The host cannot know how many blocks a queued frame will add, so it keeps room for the most that
 * it could. The GPU reports its progress through pinned memory, which frees that room again with no
 * round trip. */
#ifndef VXR_MAP_BLOCK_STORE_H
#define VXR_MAP_BLOCK_STORE_H

#include "core/job.h"
#include "map/blocks.h"

VXR_BEGIN_C

enum {
    VXR_MAX_QUEUED_FRAMES = 16
};

/* Pages that were allocated together. */
typedef struct vxr_page_run {
    vxr_buffer buffer;
    int16_t *voxels;
    uint32_t first, count; /* blocks */
} vxr_page_run;

typedef struct vxr_block_store {
    vxr_blocks blocks;
    size_t max_memory, memory;
    uint32_t most_blocks; /* that max_memory allows */
    uint32_t headroom;    /* the most blocks ever kept for queued frames */
    vxr_buffer tables;
    vxr_page_run *runs;
    size_t run_count, run_capacity;

    /* Every job on the map claims this one buffer, which orders all of its memory. */
    vxr_buffer token;
    uint64_t *progress; /* in the token: a revision, and below it the count after that revision */

    uint64_t revision;       /* rises with each change; the device keeps the low 32 bits */
    uint64_t known_revision; /* the latest of which the host has the count */
    uint32_t known_count, last_batch;
    uint32_t could_add[VXR_MAX_QUEUED_FRAMES]; /* by revision */
} vxr_block_store;

vxr_status vxr_block_store_init(vxr_block_store *store, vxr_device *device, size_t max_memory);
void vxr_block_store_finish(vxr_block_store *store); /* waits for the map's work */

/* The rest needs a job that has claimed the token. */

/* Blocks, unless it is known already, until known_count is the map's count. */
vxr_status vxr_block_store_settle(vxr_job *job, vxr_block_store *store);

/* Whether the cap allows `count` blocks in all, and room for them. */
vxr_status vxr_block_store_check(const vxr_block_store *store, uint64_t count);
vxr_status vxr_block_store_reserve(vxr_job *job, vxr_block_store *store, uint64_t count);

/* Tries to make room for `batch` frames, at most half a queue, that each add at most `most` blocks,
 * without waiting for the count. */
vxr_status vxr_block_store_make_headroom(vxr_job *job, vxr_block_store *store, uint32_t most,
                                         uint32_t batch, bool *made);

/* After queueing a change that adds at most `most` blocks, or that leaves exactly `count`. */
void vxr_block_store_queued(vxr_block_store *store, uint32_t most);
void vxr_block_store_changed(vxr_block_store *store, uint32_t count);

/* Makes the index anew from the places and the count on the device. */
vxr_status vxr_block_store_reindex(vxr_job *job, const vxr_blocks *blocks);
void vxr_index_blocks_cuda(const vxr_job *job, const vxr_blocks *blocks);

VXR_END_C

#endif
