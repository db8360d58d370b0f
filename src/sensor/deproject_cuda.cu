#include "sensor/deproject.h"

enum {
    WARP = 32,
    ROWS = 8
};

/* A warp makes 32 points of a row, and turns them in shared memory so that it stores whole lines.
 */
static __global__ void deproject(const __grid_constant__ vxr_deprojection work)
{
    __shared__ float staged[ROWS][3 * WARP];
    const vxr_depth_frame *frame = &work.frame;
    const int width = work.points.width, lane = threadIdx.x;
    const int first = blockIdx.x * WARP, x = first + lane, y = blockIdx.y * ROWS + threadIdx.y;
    if (y >= work.points.height)
        return;

    float *points = staged[threadIdx.y];
    if (x < width) {
        const void *row = vxr_pixels_row(&frame->depth, y);
        const float depth = frame->depth.format == VXR_U16
                                ? vxr_depth_of_u16(((const uint16_t *)row)[x])
                                : ((const float *)row)[x];
        const int index = y * width + x;
        vxr_deproject_pixel(&work, depth, frame->ray_x[frame->pinhole ? x : index],
                            frame->ray_y[frame->pinhole ? y : index], points + 3 * lane);
    }
    __syncwarp();

    float *target = (float *)vxr_pixels_row(&work.points, y) + 3 * first;
#pragma unroll
    for (int part = 0; part < 3; part++) {
        const int i = part * WARP + lane;
        if (i < 3 * (width - first))
            target[i] = points[i];
    }
}

void vxr_deproject_cuda(const vxr_job *job, const vxr_deprojection *work)
{
    const dim3 grid(VXR_DIVIDE_UP(work->points.width, WARP),
                    VXR_DIVIDE_UP(work->points.height, ROWS));
    deproject<<<grid, dim3(WARP, ROWS), 0, job->native>>>(*work);
}
