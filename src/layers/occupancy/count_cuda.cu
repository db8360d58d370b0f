#include "layers/occupancy/kernels.h"

/* A thread block takes a page, and a thread one voxel. */
static __device__ int16_t own_voxel(const vxr_layer_view &view, uint32_t number)
{
    const int16_t *voxels = (const int16_t *)view.pages.of_block[number];
    return voxels ? voxels[threadIdx.x] : VXR_UNKNOWN;
}

static __global__ void count_kernel(vxr_layer_view view, uint32_t end, vxr_voxel_counts *counts)
{
    unsigned long long occupied = 0, known = 0;
    for (uint32_t number = blockIdx.x; number < end; number += gridDim.x) {
        const int16_t log_odds = own_voxel(view, number);
        occupied += __syncthreads_count(log_odds >= 0);
        known += __syncthreads_count(log_odds != VXR_UNKNOWN);
    }
    if (threadIdx.x == 0) {
        atomicAdd((unsigned long long *)&counts->occupied, occupied);
        atomicAdd((unsigned long long *)&counts->known, known);
    }
}

void vxr_count_voxels_cuda(const vxr_job *job, const vxr_layer_view *view, uint32_t end,
                           vxr_voxel_counts *counts)
{
    const uint32_t grid = VXR_MIN(end, (uint32_t)job->info->multiprocessors * 4);
    count_kernel<<<grid, VXR_BLOCK_VOXELS, 0, job->native>>>(*view, end, counts);
}

static __global__ void list_kernel(vxr_layer_view view, vxr_voxel *voxels,
                                   unsigned long long *listed)
{
    const bool occupied = own_voxel(view, blockIdx.x) >= 0;
    const unsigned lanes = __ballot_sync(0xFFFFFFFF, occupied), lane = threadIdx.x % 32;
    unsigned long long first = 0;
    if (lane == 0 && lanes)
        first = atomicAdd(listed, __popc(lanes));
    first = __shfl_sync(0xFFFFFFFF, first, 0);
    if (occupied) {
        const vxr_place place = view.blocks.places[blockIdx.x];
        voxels[first + __popc(lanes & ((1u << lane) - 1))] =
            vxr_voxel_of(place.x, place.y, place.z, threadIdx.x);
    }
}

void vxr_list_occupied_cuda(const vxr_job *job, const vxr_layer_view *view, uint32_t end,
                            vxr_voxel *voxels, uint64_t *listed)
{
    list_kernel<<<end, VXR_BLOCK_VOXELS, 0, job->native>>>(*view, voxels,
                                                           (unsigned long long *)listed);
}
