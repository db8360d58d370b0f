/* Counting what a batch needs, on the GPU. The last thread block to finish gives the verdict. */
#include "grid/mark_tables.h"
#include "grid/update.cuh"

enum {
    THREADS = 256
};

template <int MOST>
static __global__ void __launch_bounds__(THREADS)
    judge_kernel(const __grid_constant__ vxr_marks marks,
                 const __grid_constant__ vxr_judging judging)
{
    vxr_await_earlier_work();
    const int own = MOST > 1 ? blockIdx.y : 0;
    const vxr_mark_table &table = marks.tables[own];
    const uint32_t slot = blockIdx.x * THREADS + threadIdx.x;
    const uint32_t key = slot < table.slots ? table.keys[slot] : 0;
    vxr_marked_block block;
    uint32_t slots[MOST];
    unsigned lacking = 0;
    if (vxr_read_marked_block<MOST>(marks, own, slot, key, &block, slots))
        lacking = vxr_stocks_lacking(&judging.tables, &block,
                                     vxr_block_find(&judging.tables.blocks, block.place));

    vxr_mark_tally *tally = marks.tally;
    for (int stock = 0; stock < VXR_FIRST_PAGE_STOCK + judging.tables.layer_count; stock++) {
        const int fresh = __syncthreads_count(lacking >> stock & 1);
        if (threadIdx.x == 0 && fresh)
            atomicAdd(&tally->fresh.of[stock], fresh);
    }
    const int marked = __syncthreads_count(key);
    if (threadIdx.x)
        return;
    atomicAdd(&tally->marked[own], marked);
    __threadfence();
    if (atomicAdd(&tally->finished, 1) + 1 < gridDim.x * gridDim.y)
        return;
    __threadfence();
    vxr_give_verdict(&judging, tally);
    __threadfence_system();
    *(volatile uint64_t *)&judging.reports->verdicts = judging.verdict_number;
}

void vxr_judge_cuda(const vxr_job *job, const vxr_marks *marks, const vxr_judging *judging)
{
    uint32_t slots = 0;
    for (int frame = 0; frame < marks->count; frame++)
        slots = VXR_MAX(slots, marks->tables[frame].slots);
    vxr_launch_early(job, marks->count > 1 ? judge_kernel<VXR_MAX_BATCH> : judge_kernel<1>,
                     dim3(VXR_DIVIDE_UP(slots, THREADS), marks->count), THREADS, *marks, *judging);
}
