/* A batch's hits and misses into a page, on the GPU. A warp takes a page, and a thread 16 voxels.
 */
#include "grid/update.cuh"
#include "layers/occupancy/kernels.h"

VXR_OCCUPANCY_PASSES(VXR_DEFINE_PASS)

struct thread_marks {
    union {
        uint4 vector;
        uint8_t at[16];
    } misses;
    unsigned hits;
};

static __device__ thread_marks take_marks(const vxr_mark_table &table, uint32_t slot)
{
    uint4 *misses = (uint4 *)(table.misses + (size_t)slot * VXR_BLOCK_VOXELS) + threadIdx.x % 32;
    uint16_t *hits = (uint16_t *)(table.hits + (size_t)slot * VXR_HIT_WORDS) + threadIdx.x % 32;
    const thread_marks taken = {{*misses}, *hits};
    *misses = make_uint4(0, 0, 0, 0);
    *hits = 0;
    return taken;
}

struct log_odds_updater {
    static constexpr int team = 32;
    vxr_map_rule rule;

    template <int MOST>
    __device__ void update(const vxr_updating &updating, const vxr_page_update &update) const
    {
        const unsigned frames = MOST > 1 ? update.frames : 1,
                       unknown = (uint16_t)VXR_UNKNOWN * 0x10001u;
        uint4 *own = (uint4 *)update.page + 2 * (threadIdx.x % 32);
        union {
            uint4 vectors[2];
            int16_t at[16];
        } voxels;
#pragma unroll
        for (int i = 0; i < 2; i++)
            voxels.vectors[i] =
                update.fresh ? make_uint4(unknown, unknown, unknown, unknown) : own[i];
        thread_marks marks[MOST] = {};
#pragma unroll
        for (int frame = 0; frame < MOST; frame++)
            if (frames >> frame & 1)
                marks[frame] = take_marks(updating.marks.tables[frame], update.marks.slots[frame]);

        int last_change = -1;
#pragma unroll
        for (int frame = 0; frame < MOST; frame++) {
            if (!(frames >> frame & 1))
                continue;
            bool changed = false;
#pragma unroll
            for (int cell = 0; cell < 16; cell++) {
                const bool hit = marks[frame].hits >> cell & 1;
                const int16_t before = voxels.at[cell];
                const int16_t sum = vxr_log_odds_add(before, hit ? rule.hit : rule.miss, rule);
                voxels.at[cell] = hit | marks[frame].misses.at[cell] ? sum : before;
                changed |= voxels.at[cell] != before;
            }
            if (VXR_TEAM_ANY(changed))
                last_change = frame;
        }
        if (last_change < 0)
            return;
        own[0] = voxels.vectors[0];
        own[1] = voxels.vectors[1];
        if (VXR_TEAM_LEADS)
            vxr_page_changed(&updating, &update, last_change);
    }
};

void vxr_update_log_odds_cuda(const vxr_job *job, const vxr_updating *updating, vxr_map_rule rule)
{
    vxr_update_pages_cuda(job, updating, log_odds_updater{rule});
}

/* The driver loads a kernel at its first launch, which would hold the first frame up. */
void vxr_update_log_odds_load_cuda(void)
{
    cudaFuncAttributes unused;
    cudaFuncGetAttributes(&unused, vxr_update_kernel<1, log_odds_updater>);
}
