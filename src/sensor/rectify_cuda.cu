#include "sensor/rectify.h"

enum {
    BLOCK_WIDTH = 32,
    BLOCK_HEIGHT = 8
};

struct resampling_pair {
    vxr_resampling sides[2];
};

template <bool wide>
static __device__ __forceinline__ void resample_pixel(const vxr_resampling *work, int x, int y)
{
    switch (vxr_format_channels(work->source.format)) {
    case 1:
        return vxr_resample_pixel(work, x, y, 1, wide);
    case 2:
        return vxr_resample_pixel(work, x, y, 2, wide);
    case 3:
        return vxr_resample_pixel(work, x, y, 3, wide);
    default:
        return vxr_resample_pixel(work, x, y, 4, wide);
    }
}

/* Both views in one launch, which at camera sizes costs more than the pixels do. */
static __global__ void resample(const __grid_constant__ resampling_pair pair)
{
    const vxr_resampling *work = &pair.sides[blockIdx.z];
    const int x = blockIdx.x * BLOCK_WIDTH + threadIdx.x;
    const int y = blockIdx.y * BLOCK_HEIGHT + threadIdx.y;
    if (x >= work->target.width || y >= work->target.height)
        return;
    if (vxr_format_sample(work->source.format) == VXR_U16)
        resample_pixel<true>(work, x, y);
    else
        resample_pixel<false>(work, x, y);
}

static __global__ void mask(const __grid_constant__ vxr_masking work)
{
    const int x = blockIdx.x * BLOCK_WIDTH + threadIdx.x;
    const int y = blockIdx.y * BLOCK_HEIGHT + threadIdx.y;
    if (x < work.disparity.width && y < work.disparity.height)
        vxr_mask_pixel(&work, x, y);
}

static dim3 grid_over(const vxr_pixels *pixels, int layers)
{
    return dim3(VXR_DIVIDE_UP(pixels->width, BLOCK_WIDTH),
                VXR_DIVIDE_UP(pixels->height, BLOCK_HEIGHT), layers);
}

void vxr_resample_cuda(const vxr_job *job, const vxr_resampling sides[2])
{
    const resampling_pair pair = {{sides[VXR_LEFT], sides[VXR_RIGHT]}};
    resample<<<grid_over(&sides->target, 2), dim3(BLOCK_WIDTH, BLOCK_HEIGHT), 0, job->native>>>(
        pair);
}

void vxr_mask_cuda(const vxr_job *job, const vxr_masking *work)
{
    mask<<<grid_over(&work->disparity, 1), dim3(BLOCK_WIDTH, BLOCK_HEIGHT), 0, job->native>>>(
        *work);
}
