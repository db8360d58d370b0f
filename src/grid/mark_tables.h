/* Marking on a GPU: the memory of the tables, and the kernels that fill and count them. */
#ifndef VXR_GRID_MARK_TABLES_H
#define VXR_GRID_MARK_TABLES_H

#include "grid/frame.h"

VXR_BEGIN_C

typedef struct vxr_mark_memory vxr_mark_memory;

vxr_status vxr_mark_memory_create(vxr_mark_memory **memory);
void vxr_mark_memory_destroy(vxr_mark_memory *memory);
size_t vxr_mark_memory_bytes(const vxr_mark_memory *memory);

/* How many of these frames can share launches. Large ones fill a GPU alone. */
int vxr_tables_batch_length(const vxr_mark_memory *memory, const vxr_map_frame *frames, int count);

/* Gives each frame a table, and queues its marking. Tables of a judged batch may overflow. */
vxr_status vxr_tables_mark(vxr_job *job, vxr_grid *grid, vxr_frame_batch *batch);

/* Sizes later tables by a verdict. Fails if they overflowed and cannot be larger. */
vxr_status vxr_tables_learn(vxr_mark_memory *memory, const vxr_verdict *verdict);

/* Call it when the updates that clear the marks are queued. Otherwise the next batch wipes them. */
void vxr_tables_taken(vxr_mark_memory *memory);

/* What the first kernel of a batch does on the side. */
typedef struct vxr_mark_chores {
    uint32_t *stale, stale_words; /* the last batch's keys, to clear */
    const vxr_ledger *ledger;     /* to report */
    vxr_grid_reports *reports;
    uint32_t finished_revision;
    int stocks;
    uint64_t *rays; /* to fill; room for the most rays of every frame whose table has probes */
} vxr_mark_chores;

size_t vxr_most_rays_cuda(const vxr_readings *readings);
void vxr_mark_cuda(const vxr_job *job, const vxr_frame_batch *batch, const vxr_mark_chores *chores);
void vxr_judge_cuda(const vxr_job *job, const vxr_marks *marks, const vxr_judging *judging);

/* The driver loads a kernel at its first launch, which would hold the first frame up. */
void vxr_mark_kernels_load_cuda(void);

VXR_END_C

#endif
