/* A frame's steps on the GPU. They add two launches to a plain map's, and a third for a mask or a
 * surface: the update takes the place of the occupancy layer's. */
#include "grid/update.cuh"
#include "layers/moving/kernels.h"

VXR_MOVING_PASSES(VXR_DEFINE_PASS)

enum {
    THREADS = 256,
    WARPS = THREADS / 32,
    ROUNDS = VXR_BLOCK_VOXELS / 32,
};

static const unsigned whole_warp = 0xFFFFFFFF;

/* A thread takes a reading. */
static void launch_over_readings(const vxr_job *job, void (*kernel)(vxr_moving_frame),
                                 const vxr_moving_frame *frame)
{
    const size_t count = vxr_reading_count(&frame->given);
    vxr_launch_early(job, kernel, VXR_MAX(VXR_DIVIDE_UP(count, THREADS), 1), THREADS, *frame);
}

template <bool IS_IMAGE>
static __global__ void __launch_bounds__(THREADS)
    sift_kernel(const __grid_constant__ vxr_moving_frame frame)
{
    const uint32_t index = blockIdx.x * THREADS + threadIdx.x, width = frame.sifted.width;
    vxr_await_earlier_work();
    if (index >= vxr_reading_count(&frame.given))
        return;
    vxr_spot spot = vxr_spot_nowhere();
    const uint32_t slot = IS_IMAGE ? vxr_sift_pixel(&frame, &spot, index % width, index / width)
                                   : vxr_sift_point(&frame, &spot, index);
    if (frame.slot_of)
        frame.slot_of[index] = slot;
}

static void sift(const vxr_job *job, const vxr_moving_frame *frame)
{
    launch_over_readings(job, frame->sifted.data ? sift_kernel<true> : sift_kernel<false>, frame);
}

static __global__ void __launch_bounds__(THREADS)
    sort_kernel(const __grid_constant__ vxr_moving_frame frame)
{
    const uint32_t index = blockIdx.x * THREADS + threadIdx.x, width = frame.sifted.width;
    vxr_await_earlier_work();
    if (index < vxr_reading_count(&frame.given))
        vxr_sort_reading(&frame, width ? index % width : index, width ? index / width : 0);
}

static void sort(const vxr_job *job, const vxr_moving_frame *frame)
{
    launch_over_readings(job, sort_kernel, frame);
}

static __global__ void __launch_bounds__(THREADS)
    weigh_kernel(const __grid_constant__ vxr_weighing work)
{
    vxr_await_earlier_work();
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == THREADS - 1)
        vxr_open_log(&work.frame);
    const uint32_t count = vxr_find_count(&work.frame);
    for (uint32_t i = blockIdx.x + threadIdx.x / 32 * gridDim.x; i < count; i += gridDim.x * WARPS)
        vxr_weigh_find(&work, i);
}

static void weigh(const vxr_job *job, const vxr_weighing *work)
{
    vxr_launch_early(job, weigh_kernel, job->info->multiprocessors * 4, THREADS, *work);
}

/* A warp takes a block. It does the usual voxels at once, and lists those that need care so that
 * all its threads share them. */
struct moving_updater {
    static constexpr int team = 32;
    static constexpr int HIT = 1 << 14, MISSED = 1 << 15;
    vxr_moving_frame frame;
    int layer;

    __device__ vxr_moving_page *make_page(const vxr_updating &updating,
                                          const vxr_page_update &update) const
    {
        void *made = NULL;
        if (VXR_TEAM_LEADS) {
            uint32_t number = update.number;
            made = vxr_page_add(&frame.own, update.place, &number);
            frame.own.pages.changed_at[number] = updating.revision;
        }
        uint4 *words = (uint4 *)__shfl_sync(whole_warp, (uintptr_t)made, 0);
        VXR_TEAM_FOR (i, sizeof(vxr_moving_page) / sizeof *words)
            words[i] = make_uint4(0, 0, 0, 0);
        __syncwarp();
        return (vxr_moving_page *)words;
    }

    template <int MOST>
    __device__ void update(const vxr_updating &updating, const vxr_page_update &update) const
    {
        if (MOST > 1) /* the layer takes no batches */
            return;
        __shared__ uint16_t lists[VXR_UPDATE_THREADS / 32][VXR_BLOCK_VOXELS];
        uint16_t *list = lists[threadIdx.x / 32];
        const int lane = threadIdx.x % 32;
        const vxr_mark_table &table = updating.marks.tables[0];
        const size_t slot = update.marks.slots[0];
        int16_t *log_odds = (int16_t *)update.page;
        uint8_t *misses = table.misses + slot * VXR_BLOCK_VOXELS;
        uint32_t *hits = table.hits + slot * VXR_HIT_WORDS;

        vxr_moving_page *page = (vxr_moving_page *)frame.own.pages.of_block[update.number];
        const bool wished = table.wishes[slot] >> layer & 1;
        const uint32_t own_hits = lane < ROUNDS ? hits[lane] : 0;
        int16_t before[ROUNDS];
        uint32_t missed = 0, was_moving = 0;
#pragma unroll
        for (int i = 0; i < ROUNDS; i++) {
            before[i] = update.fresh ? (int16_t)VXR_UNKNOWN : log_odds[32 * i + lane];
            missed |= (misses[32 * i + lane] != 0) << i;
        }
        __syncwarp();
        if (!page && wished)
            page = make_page(updating, update);
        vxr_block_news news = {update.fresh, false};
        if (page && page->has_traces) {
            const int64_t time = page->time;
            vxr_trace traces[ROUNDS];
#pragma unroll
            for (int i = 0; i < ROUNDS; i++)
                traces[i] = page->traces[32 * i + lane];
#pragma unroll
            for (int i = 0; i < ROUNDS; i++) {
                if (!traces[i].kind)
                    continue;
                const vxr_trace aged = page->traces[32 * i + lane] =
                    vxr_aged(&frame, traces[i], time);
                news.has_traces |= aged.kind != VXR_TRACE_NONE;
                was_moving |= vxr_was_moving(aged) << i;
            }
        }
        ((uint4 *)misses)[lane] = make_uint4(0, 0, 0, 0);
        if (lane < ROUNDS)
            hits[lane] = 0;

        int listed = 0;
#pragma unroll
        for (int i = 0; i < ROUNDS; i++) {
            const unsigned hit = __shfl_sync(whole_warp, own_hits, i) >> lane & 1,
                           miss = missed >> i & 1;
            const unsigned occupied = before[i] >= 0, any_told = frame.masks.told.data != NULL;
            const bool care = VXR_NEEDS_CARE(hit, occupied, was_moving >> i, any_told) & 1;
            const unsigned caring = __ballot_sync(whole_warp, care);
            if (care)
                list[listed + __popc(caring & ((1u << lane) - 1))] =
                    (32 * i + lane) | hit * HIT | miss * MISSED;
            listed += __popc(caring);
            const int16_t after =
                care || !(hit | miss)
                    ? before[i]
                    : vxr_log_odds_add(before[i], hit ? frame.rule.hit : frame.rule.miss,
                                       frame.rule);
            news.changed |= after != before[i];
            if (after != before[i] || update.fresh)
                log_odds[32 * i + lane] = after;
        }
        __syncwarp();
        VXR_TEAM_FOR (i, listed)
            vxr_update_with_care(&frame, &update, page, list[i] % VXR_BLOCK_VOXELS, list[i] & HIT,
                                 list[i] & MISSED, &news);
        __syncwarp();
        const bool changed = VXR_TEAM_ANY(news.changed), has_traces = VXR_TEAM_ANY(news.has_traces);
        if (VXR_TEAM_LEADS && changed)
            vxr_page_changed(&updating, &update, 0);
        if (VXR_TEAM_LEADS && page) {
            page->time = frame.moving.now;
            page->has_traces = has_traces;
        }
    }
};

static void update(const vxr_job *job, const vxr_updating *still, const vxr_updating *own,
                   const vxr_moving_frame *frame)
{
    vxr_update_pages_cuda(job, still, moving_updater{*frame, own->layer});
}

const vxr_moving_steps *vxr_moving_steps_cuda(void)
{
    static const vxr_moving_steps steps = {sift, weigh, sort, update};
    cudaFuncAttributes unused;
    cudaFuncGetAttributes(&unused, sift_kernel<true>);
    cudaFuncGetAttributes(&unused, weigh_kernel);
    cudaFuncGetAttributes(&unused, vxr_update_kernel<1, moving_updater>);
    return &steps;
}
