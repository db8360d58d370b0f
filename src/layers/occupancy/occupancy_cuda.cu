/* A batch's hits and misses into a page, on the GPU. A warp takes a page, and a thread 16 voxels,
 * two to a word.
 */
#include "grid/update.cuh"
#include "layers/occupancy/kernels.h"

VXR_OCCUPANCY_PASSES(VXR_DEFINE_PASS)

struct thread_marks {
    union {
        uint4 vector;
        uint32_t words[4];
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

static const uint32_t unknown = (uint16_t)VXR_UNKNOWN * 0x10001u;

struct pair_step {
    uint32_t amount, low, high;
};

static pair_step in_pairs(vxr_log_odds_step step)
{
    return {(uint16_t)step.amount * 0x10001u, (uint16_t)step.low * 0x10001u,
            (uint16_t)step.high * 0x10001u};
}

static __device__ uint32_t pick(uint32_t mask, uint32_t if_set, uint32_t otherwise)
{
    return (if_set & mask) | (otherwise & ~mask);
}

struct log_odds_updater {
    static constexpr int team = 32;
    pair_step hit, miss;

    template <int MOST>
    __device__ void update(const vxr_updating &updating, const vxr_page_update &update) const
    {
        const unsigned frames = MOST > 1 ? update.frames : 1;
        uint4 *own = (uint4 *)update.page + 2 * (threadIdx.x % 32);
        union {
            uint4 vectors[2];
            uint32_t pairs[8];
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
            uint32_t changed = 0;
#pragma unroll
            for (int i = 0; i < 8; i++) {
                const uint32_t hits =
                    ((marks[frame].hits >> 2 * i & 3) * 0x8001 & 0x10001) * 0xFFFF;
                const uint32_t misses =
                    __byte_perm(marks[frame].misses.words[i / 2], 0, i % 2 ? 0x3322 : 0x1100);
                const uint32_t before = voxels.pairs[i],
                               known = before & __vcmpne2(before, unknown);
                const uint32_t clamped = __vmins2(__vmaxs2(known, pick(hits, hit.low, miss.low)),
                                                  pick(hits, hit.high, miss.high));
                voxels.pairs[i] = pick(
                    hits | misses, __vadd2(clamped, pick(hits, hit.amount, miss.amount)), before);
                changed |= voxels.pairs[i] ^ before;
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
    vxr_update_pages_cuda(job, updating,
                          log_odds_updater{in_pairs(vxr_step_of(rule.hit, rule)),
                                           in_pairs(vxr_step_of(rule.miss, rule))});
}

/* The driver loads a kernel at its first launch, which would hold the first frame up. */
void vxr_update_log_odds_load_cuda(void)
{
    cudaFuncAttributes unused;
    cudaFuncGetAttributes(&unused, vxr_update_kernel<1, log_odds_updater>);
}
