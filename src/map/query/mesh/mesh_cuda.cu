/* The mesher on a GPU, where a squad is a block of threads. */
#include "map/query/mesh/kernels.h"

enum {
    SQUADS_A_MULTIPROCESSOR = 6
};

VXR_MESH_PASSES(VXR_DEFINE_PASS)

template <vxr_whole_pass pass>
static __global__ void __launch_bounds__(VXR_SQUAD_THREADS)
    whole_kernel(const __grid_constant__ vxr_whole_work work)
{
    __shared__ vxr_whole_scratch scratch;
    if (pass == VXR_PASS_COUNT)
        vxr_count_block(&work, blockIdx.x, &scratch);
    else
        vxr_fill_block(&work, blockIdx.x, &scratch);
}

void vxr_mesh_whole_pass_cuda(const vxr_job *job, const vxr_whole_work *work, vxr_whole_pass pass)
{
    const auto kernel =
        pass == VXR_PASS_COUNT ? whole_kernel<VXR_PASS_COUNT> : whole_kernel<VXR_PASS_FILL>;
    kernel<<<work->count, VXR_SQUAD_THREADS, 0, job->native>>>(*work);
}

/* Only the device knows how many blocks are due, so squads take one after another. */
static __global__ void __launch_bounds__(VXR_SQUAD_THREADS)
    pieces_kernel(const __grid_constant__ vxr_piece_work work)
{
    __shared__ vxr_piece_scratch scratch;
    __shared__ uint32_t next;
    const uint32_t due = work.tally->due;
    if (blockIdx.x == 0 && threadIdx.x == 0)
        work.log->count = due;
    for (uint32_t index = blockIdx.x; index < due; index = next) {
        vxr_make_piece(&work, index, &scratch);
        if (threadIdx.x == 0)
            next = gridDim.x + atomicAdd(&work.tally->taken, 1);
        __syncthreads();
    }
}

void vxr_mesh_pieces_cuda(const vxr_job *job, const vxr_piece_work *work)
{
    const uint32_t most = job->info->multiprocessors * SQUADS_A_MULTIPROCESSOR;
    const uint32_t squads = VXR_CLAMP(work->changes.most_changed, 1, most);
    pieces_kernel<<<squads, VXR_SQUAD_THREADS, 0, job->native>>>(*work);
}
