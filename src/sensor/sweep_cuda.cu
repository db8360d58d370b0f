#include "sensor/sweep.h"

static __global__ void correct(const __grid_constant__ vxr_sweep_work work)
{
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < work.count)
        vxr_sweep_correct_point(&work, i);
}

void vxr_sweep_correct_cuda(const vxr_job *job, const vxr_sweep_work *work)
{
    const unsigned threads = 256;
    correct<<<VXR_DIVIDE_UP(work->count, threads), threads, 0, job->native>>>(*work);
}
