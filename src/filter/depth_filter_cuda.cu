/* A launch for each stage and a thread for each pixel. A camera's planes stay in the L2 cache. */
#include "core/early_launch.cuh"
#include "filter/depth_stages.h"

enum {
    WARP = 32,
    ROWS = 8,
};

/* A SIDE of 0 reads the decimation from `work`. */
template <vxr_depth_stage STAGE, int SIDE = 0>
static __global__ void run_stage(const __grid_constant__ vxr_depth_work work)
{
    const int x = blockIdx.x * WARP + threadIdx.x, y = blockIdx.y * ROWS + threadIdx.y;
    vxr_await_earlier_work();
    if (x >= work.target.width || y >= work.target.height)
        return;
    const float *in = work.in + y * work.pitch + x;
    float *out = work.out + y * work.pitch + x;
    const size_t packed = (size_t)y * work.target.width + x;

    if (STAGE == VXR_STAGE_LOAD)
        *out = vxr_load_depth(&work, work.source.format, SIDE ? SIDE : work.decimation, x, y);
    else if (STAGE == VXR_STAGE_FLYING)
        *out = vxr_drop_flying(&work, in);
    else if (STAGE == VXR_STAGE_SMOOTH_ROWS)
        *out = vxr_smooth(&work, in, 1);
    else if (STAGE == VXR_STAGE_SMOOTH_COLUMNS)
        *out = vxr_smooth(&work, in, work.pitch);
    else if (STAGE == VXR_STAGE_TEMPORAL)
        *out = vxr_blend(&work, *in, work.last + packed, work.history + packed);
    else if (STAGE == VXR_STAGE_FILL)
        *out = *in != 0 ? *in : vxr_fill_hole(&work, x, y);
    else
        vxr_store_depth(work.target.format, *in, vxr_pixels_row(&work.target, y), x);
}

/* A warp takes a square of 32 pixels a side. */
static __global__ void survey(const __grid_constant__ vxr_depth_work work)
{
    const int width = work.target.width, height = work.target.height, lane = threadIdx.x;
    const int x = blockIdx.x * WARP + lane, top = blockIdx.y * WARP;
    vxr_await_earlier_work();
    uint32_t column = 0, row = 0;
#pragma unroll
    for (int i = 0; i < WARP; i++)
        column |= (uint32_t)(top + i < height && work.in[(top + i) * work.pitch + x] != 0) << i;
#pragma unroll
    for (int i = 0; i < WARP; i++) {
        const uint32_t across = __ballot_sync(~0u, column >> i & 1);
        row = i == lane ? across : row;
    }
    if (x < width)
        work.column_bits[(size_t)blockIdx.y * width + x] = column;
    if (top + lane < height)
        work.row_bits[(size_t)blockIdx.x * height + top + lane] = row;
}

typedef void kernel(vxr_depth_work work);

static kernel *load_kernel(int decimation)
{
    kernel *const unrolled[] = {run_stage<VXR_STAGE_LOAD, 1>, run_stage<VXR_STAGE_LOAD, 2>,
                                run_stage<VXR_STAGE_LOAD, 3>, run_stage<VXR_STAGE_LOAD, 4>};
    return decimation <= 4 ? unrolled[decimation - 1] : run_stage<VXR_STAGE_LOAD>;
}

void vxr_depth_stage_cuda(const vxr_job *job, const vxr_depth_work *work, vxr_depth_stage stage)
{
    kernel *const kernels[] = {
        load_kernel(work->decimation),    run_stage<VXR_STAGE_FLYING>,
        run_stage<VXR_STAGE_SMOOTH_ROWS>, run_stage<VXR_STAGE_SMOOTH_COLUMNS>,
        run_stage<VXR_STAGE_TEMPORAL>,    survey,
        run_stage<VXR_STAGE_FILL>,        run_stage<VXR_STAGE_STORE>,
    };
    const bool surveys = stage == VXR_STAGE_SURVEY;
    const dim3 grid(VXR_DIVIDE_UP(work->target.width, WARP),
                    VXR_DIVIDE_UP(work->target.height, surveys ? WARP : ROWS));
    vxr_launch_early(job, kernels[stage], grid, dim3(WARP, surveys ? 1 : ROWS), *work);
}
