/* A spread of the distance field. A thread takes GROUP voxels in a row along the spread's axis, so
 * that each value that it loads serves them all. */
#include "map/query/distance_items.h"

enum {
    THREADS = 128,
    GROUP = 4
};

static __global__ void __launch_bounds__(THREADS)
    spread_kernel(const __grid_constant__ vxr_distance_work work, uint32_t threads)
{
    const uint32_t thread = blockIdx.x * THREADS + threadIdx.x;
    if (thread >= threads)
        return;
    const int side = vxr_region_side(&work.region, work.axis);
    const uint32_t stride = vxr_region_stride(&work.region, work.axis),
                   groups = VXR_DIVIDE_UP(side, GROUP);
    const int first = thread / stride % groups * GROUP, last = side - 1;
    const uint32_t line = thread / stride / groups * side * stride + thread % stride;

    int32_t best[GROUP];
    /* An index that is clamped to the region only offers a worse value than its own offset does. */
    const auto offer = [&](int offset) {
        const int32_t value = __ldg(&work.from[line + VXR_CLAMP(first + offset, 0, last) * stride]);
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            best[i] = min(best[i], value + (offset - i) * (offset - i));
    };
#pragma unroll
    for (int i = 0; i < GROUP; i++)
        best[i] = work.far;
#pragma unroll
    for (int i = 0; i < GROUP; i++)
        offer(i);
    for (int gap = 1; gap <= max(first, last - first); gap += 2) {
        if (gap * gap >= max(max(best[0], best[1]), max(best[2], best[3])))
            break;
        offer(-gap);
        offer(-gap - 1);
        offer(GROUP - 1 + gap);
        offer(GROUP + gap);
    }
#pragma unroll
    for (int i = 0; i < GROUP && first + i <= last; i++) {
        const uint32_t place = line + (first + i) * stride;
        if (work.axis == 0)
            work.distances[place] = vxr_distance_of(&work, best[i]);
        else
            work.to[place] = best[i];
    }
}

void vxr_distance_spread_cuda(const vxr_job *job, const vxr_distance_work *work)
{
    uint32_t threads = 1;
    for (int axis = 0; axis < 3; axis++)
        threads *= VXR_DIVIDE_UP(work->region.size[axis], axis == work->axis ? GROUP : 1);
    spread_kernel<<<VXR_DIVIDE_UP(threads, THREADS), THREADS, 0, job->native>>>(*work, threads);
}
