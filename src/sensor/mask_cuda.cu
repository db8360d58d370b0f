#include "sensor/mask.h"

static __global__ void mask_depth(const __grid_constant__ vxr_masking work)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x < work.depth.width)
        vxr_mask_pixel(&work, x, blockIdx.y);
}

void vxr_mask_depth_cuda(const vxr_job *job, const vxr_masking *work)
{
    const int threads = 256;
    const dim3 grid(VXR_DIVIDE_UP(work->depth.width, threads), work->depth.height);
    mask_depth<<<grid, threads, 0, job->native>>>(*work);
}
