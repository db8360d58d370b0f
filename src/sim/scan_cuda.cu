#include "sim/scan.h"

enum {
    WARP = 32,
    COLUMNS = 4
};

static_assert(sizeof(vxr_scan) <= 4096, "a scan is a kernel's argument");

/* A warp's beams share a column, and so pass over the same solids. */
static __global__ void sweep(const __grid_constant__ vxr_scan scan)
{
    const int beam = blockIdx.x * WARP + threadIdx.x, index = blockIdx.y * COLUMNS + threadIdx.y;
    if (beam >= scan.beam_count || index >= scan.column_count)
        return;

    const vxr_column column = scan.columns[index];
    const vxr_sight ray = vxr_beam_of(&scan, &column, beam);
    const vxr_seen air = vxr_seen_by(&column, &scan.air);
    float still = vxr_hit_walls(&air, ray).depth, mover = INFINITY;
    for (int i = 0; i < scan.count; i++) {
        const vxr_seen solid = vxr_seen_by(&column, &scan.solids[i]);
        if (!vxr_column_may_meet(&column, &solid))
            continue;
        const float range = vxr_hit_solid(solid.shape, &solid, ray).depth;
        if (solid.tint & VXR_MOVER_TINT)
            mover = vxr_lesser(range, mover);
        else
            still = vxr_lesser(range, still);
    }
    vxr_scan_store(&scan, index, beam, still, mover);
}

void vxr_scan_cuda(const vxr_job *job, const vxr_scan *scan)
{
    const dim3 grid(VXR_DIVIDE_UP(scan->beam_count, WARP),
                    VXR_DIVIDE_UP(scan->column_count, COLUMNS));
    sweep<<<grid, dim3(WARP, COLUMNS), 0, job->native>>>(*scan);
}
