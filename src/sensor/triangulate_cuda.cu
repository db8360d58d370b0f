#include "sensor/triangulate.h"

enum {
    BLOCK_WIDTH = 64,
    BLOCK_HEIGHT = 4
};

static __global__ void triangulate(const __grid_constant__ vxr_triangulation work)
{
    const int x = blockIdx.x * BLOCK_WIDTH + threadIdx.x;
    const int y = blockIdx.y * BLOCK_HEIGHT + threadIdx.y;
    if (x >= work.depth.width || y >= work.depth.height)
        return;
    const float disparity = ((const float *)vxr_pixels_row(&work.disparity, y))[x];
    void *depth = vxr_pixels_row(&work.depth, y);
    if (work.depth.format == VXR_U16)
        ((uint16_t *)depth)[x] = vxr_triangulate_u16(&work, disparity);
    else
        ((float *)depth)[x] = vxr_triangulate_f32(&work, disparity);
}

void vxr_triangulate_cuda(const vxr_job *job, const vxr_triangulation *work)
{
    const dim3 grid(VXR_DIVIDE_UP(work->depth.width, BLOCK_WIDTH),
                    VXR_DIVIDE_UP(work->depth.height, BLOCK_HEIGHT));
    triangulate<<<grid, dim3(BLOCK_WIDTH, BLOCK_HEIGHT), 0, job->native>>>(*work);
}
