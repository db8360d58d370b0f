/* Passes over all of a map's blocks, on the GPU. */
#include "map/map.h"

static __global__ void index_kernel(vxr_blocks blocks)
{
    const uint32_t number = blockIdx.x * blockDim.x + threadIdx.x;
    if (number < *blocks.count)
        vxr_block_enter(&blocks, number);
}

void vxr_index_blocks_cuda(const vxr_job *job, const vxr_blocks *blocks)
{
    index_kernel<<<VXR_DIVIDE_UP(blocks->capacity, 256), 256, 0, job->native>>>(*blocks);
}

static __global__ void tally_kernel(vxr_blocks blocks, uint32_t count, unsigned long long *totals)
{
    unsigned long long occupied = 0, known = 0;
    for (uint32_t number = blockIdx.x; number < count; number += gridDim.x) {
        const int16_t log_odds = vxr_block_voxels(&blocks, number)[threadIdx.x];
        occupied += __syncthreads_count(log_odds >= 0);
        known += __syncthreads_count(log_odds != VXR_UNKNOWN);
    }
    if (threadIdx.x == 0) {
        atomicAdd(&totals[0], occupied);
        atomicAdd(&totals[1], known);
    }
}

void vxr_tally_cuda(const vxr_job *job, const vxr_blocks *blocks, uint32_t count, uint64_t *totals)
{
    const uint32_t grid = VXR_MIN(count, (uint32_t)job->info->multiprocessors * 4);
    tally_kernel<<<grid, VXR_BLOCK_VOXELS, 0, job->native>>>(*blocks, count,
                                                             (unsigned long long *)totals);
}

static __global__ void list_kernel(vxr_blocks blocks, vxr_voxel *voxels, unsigned long long *listed)
{
    const bool occupied = vxr_block_voxels(&blocks, blockIdx.x)[threadIdx.x] >= 0;
    const unsigned lanes = __ballot_sync(0xFFFFFFFF, occupied), lane = threadIdx.x % 32;
    unsigned long long first = 0;
    if (lane == 0 && lanes)
        first = atomicAdd(listed, __popc(lanes));
    first = __shfl_sync(0xFFFFFFFF, first, 0);
    if (occupied) {
        const vxr_place place = blocks.places[blockIdx.x];
        voxels[first + __popc(lanes & ((1u << lane) - 1))] =
            vxr_voxel_of(place.x, place.y, place.z, threadIdx.x);
    }
}

void vxr_list_occupied_cuda(const vxr_job *job, const vxr_blocks *blocks, uint32_t count,
                            vxr_voxel *voxels, uint64_t *listed)
{
    list_kernel<<<count, VXR_BLOCK_VOXELS, 0, job->native>>>(*blocks, voxels,
                                                             (unsigned long long *)listed);
}
