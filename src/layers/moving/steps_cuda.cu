/* A frame's steps on the GPU. They add two launches to a plain map's, and a third for a mask or a
 * surface: the update takes the place of the occupancy layer's. */
#include "grid/update.cuh"
#include "layers/moving/kernels.h"

VXR_MOVING_PASSES(VXR_DEFINE_PASS)

enum {
    THREADS = VXR_UPDATE_THREADS,
    WARPS = THREADS / 32,
    OWN = VXR_BLOCK_VOXELS / 32, /* voxels of a thread */
};

static const unsigned whole_warp = 0xFFFFFFFF;

/* A thread takes a reading. */
static void launch_over_readings(const vxr_job *job, void (*kernel)(vxr_moving_frame),
                                 const vxr_moving_frame *frame)
{
    const size_t count = vxr_reading_count(&frame->given);
    vxr_launch_early(job, kernel, VXR_MAX(VXR_DIVIDE_UP(count, THREADS), 1), THREADS, *frame);
}

/* With the format known, a pixel's loads have no branches between them. 0 stands for points. */
template <int FORMAT>
static __global__ void __launch_bounds__(THREADS)
    sift_kernel(const __grid_constant__ vxr_moving_frame frame)
{
    const uint32_t index = blockIdx.x * THREADS + threadIdx.x, width = frame.sifted.width;
    vxr_await_earlier_work();
    if (index >= vxr_reading_count(&frame.given) || frame.given.image.depth.format != FORMAT ||
        frame.sifted.format != FORMAT)
        return;
    vxr_spot spot = vxr_spot_nowhere();
    const uint32_t slot = FORMAT ? vxr_sift_pixel(&frame, &spot, index % width, index / width)
                                 : vxr_sift_point(&frame, &spot, index);
    if (frame.slot_of)
        frame.slot_of[index] = slot;
}

static void sift(const vxr_job *job, const vxr_moving_frame *frame)
{
    const vxr_format format = frame->sifted.format;
    launch_over_readings(job,
                         format == VXR_U16 ? sift_kernel<VXR_U16>
                         : format          ? sift_kernel<VXR_F32>
                                           : sift_kernel<0>,
                         frame);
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

/* It needs the finds but not the marks. The marking kernel lets it start only once it has itself
 * waited for the finds, so the two can run side by side, unless they would race for the slots of a
 * hashed table. */
static __global__ void __launch_bounds__(THREADS)
    weigh_kernel(const __grid_constant__ vxr_weighing work)
{
    const bool beside_marking = !work.marks.tables[0].most_probes;
    if (beside_marking)
        __threadfence();
    else
        vxr_await_earlier_work();
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == THREADS - 1)
        vxr_open_log(&work.frame);
    const uint32_t count = vxr_find_count(&work.frame);
    for (uint32_t i = blockIdx.x + threadIdx.x / 32 * gridDim.x; i < count; i += gridDim.x * WARPS)
        vxr_weigh_find(&work, i);
    if (beside_marking)
        vxr_await_earlier_work();
}

static void weigh(const vxr_job *job, const vxr_weighing *work)
{
    const int each = work->marks.tables[0].most_probes ? 4 : 2; /* leaves room for the marking */
    vxr_launch_early(job, weigh_kernel, job->info->multiprocessors * each, THREADS, *work);
}

/* Updating. A warp takes a block, and does its usual voxels. Those that need care are slow and come
 * in clusters, so they go into one list, which the whole thread block shares out. */

struct update_work {
    vxr_updating still;
    vxr_moving_frame frame;
    int layer;
};

struct careful_voxel {
    uint16_t cell : 9, warp : 3, hit : 1, missed : 1;
};

struct update_round {
    vxr_moving_page *pages[WARPS];
    vxr_block_news news[WARPS];
    int listed;
    careful_voxel list[WARPS * VXR_BLOCK_VOXELS];
};

static __device__ vxr_moving_page *make_page(const update_work &work, const vxr_page_update &update)
{
    void *made = NULL;
    if (VXR_TEAM_LEADS) {
        uint32_t number = update.number;
        made = vxr_page_add(&work.frame.own, update.place, &number);
        work.frame.own.pages.changed_at[number] = work.still.revision;
    }
    uint4 *words = (uint4 *)__shfl_sync(whole_warp, (uintptr_t)made, 0);
    VXR_TEAM_FOR (i, sizeof(vxr_moving_page) / sizeof *words)
        words[i] = make_uint4(0, 0, 0, 0);
    return (vxr_moving_page *)words;
}

/* Gives a bit for each of the thread's 16 voxels that was moving. */
static __device__ unsigned age_traces(const vxr_moving_frame &frame, vxr_moving_page *page,
                                      vxr_block_news *news)
{
    union {
        uint4 vectors[OWN / 4];
        vxr_trace at[OWN];
    } traces;
    vxr_trace *own = page->traces + OWN * (threadIdx.x % 32);
    const int64_t time = page->time;
#pragma unroll
    for (int i = 0; i < OWN / 4; i++)
        traces.vectors[i] = ((const uint4 *)own)[i];
    unsigned was_moving = 0;
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        if (!traces.at[i].kind)
            continue;
        const vxr_trace aged = own[i] = vxr_aged(&frame, traces.at[i], time);
        news->has_traces |= aged.kind != VXR_TRACE_NONE;
        was_moving |= vxr_was_moving(aged) << i;
    }
    return was_moving;
}

static __device__ void update_usual_voxels(const update_work &work, const vxr_page_update &update,
                                           update_round *round)
{
    const vxr_moving_frame &frame = work.frame;
    const vxr_mark_table &table = work.still.marks.tables[0];
    const size_t slot = update.marks.slots[0];
    const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32,
                   unknown = (uint16_t)VXR_UNKNOWN * 0x10001u;
    uint4 *own = (uint4 *)update.page + 2 * lane,
          *own_misses = (uint4 *)(table.misses + slot * VXR_BLOCK_VOXELS) + lane;
    uint16_t *own_hits = (uint16_t *)(table.hits + slot * VXR_HIT_WORDS) + lane;
    vxr_moving_page *page = (vxr_moving_page *)frame.own.pages.of_block[update.number];
    const bool wished = table.wishes[slot] >> work.layer & 1;
    const unsigned hits = *own_hits;
    const union {
        uint4 vector;
        uint8_t at[OWN];
    } misses = {*own_misses};
    union {
        uint4 vectors[2];
        int16_t at[OWN];
    } voxels;
#pragma unroll
    for (int i = 0; i < 2; i++)
        voxels.vectors[i] = update.fresh ? make_uint4(unknown, unknown, unknown, unknown) : own[i];
    vxr_block_news news = {update.fresh, false};
    const unsigned was_moving = page ? age_traces(frame, page, &news) : 0;
    *own_misses = make_uint4(0, 0, 0, 0);
    *own_hits = 0;
    __syncwarp();
    if (!page && wished)
        page = make_page(work, update);

    unsigned occupied = 0, missed = 0;
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        occupied |= (voxels.at[i] >= 0) << i;
        missed |= (misses.at[i] != 0) << i;
    }
    unsigned care = VXR_NEEDS_CARE(hits, occupied, was_moving, frame.masks.told.data ? ~0u : 0);
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        const int16_t before = voxels.at[i];
        const int16_t sum =
            vxr_log_odds_add(before, hits >> i & 1 ? frame.rule.hit : frame.rule.miss, frame.rule);
        voxels.at[i] = ((hits | missed) & ~care) >> i & 1 ? sum : before;
        news.changed |= voxels.at[i] != before;
    }
    if (news.changed) {
        own[0] = voxels.vectors[0];
        own[1] = voxels.vectors[1];
    }
    for (int at = care ? atomicAdd(&round->listed, __popc(care)) : 0; care; care &= care - 1) {
        const unsigned i = __ffs(care) - 1;
        round->list[at++] = {(uint16_t)(OWN * lane + i), (uint16_t)warp, (uint16_t)(hits >> i & 1),
                             (uint16_t)(missed >> i & 1)};
    }
    news = {(bool)VXR_TEAM_ANY(news.changed), (bool)VXR_TEAM_ANY(news.has_traces)};
    if (VXR_TEAM_LEADS) {
        round->pages[warp] = page;
        round->news[warp] = news;
    }
}

static __device__ void update_careful_voxels(const vxr_moving_frame &frame,
                                             const vxr_page_update *updates, update_round *round)
{
    for (int i = threadIdx.x; i < round->listed; i += THREADS) {
        const careful_voxel voxel = round->list[i];
        vxr_block_news news = {false, false};
        vxr_update_with_care(&frame, &updates[voxel.warp], round->pages[voxel.warp], voxel.cell,
                             voxel.hit, voxel.missed, &news);
        if (news.changed)
            round->news[voxel.warp].changed = true;
        if (news.has_traces)
            round->news[voxel.warp].has_traces = true;
    }
}

static __global__ void __launch_bounds__(THREADS, 4)
    update_kernel(const __grid_constant__ update_work work)
{
    __shared__ vxr_page_update updates[THREADS];
    __shared__ update_round round;
    const int count = vxr_gather_updates<1>(work.still, updates), warp = threadIdx.x / 32;
    for (int first = 0; first < count; first += WARPS) {
        const bool has_block = first + warp < count;
        if (threadIdx.x == 0)
            round.listed = 0;
        __syncthreads();
        if (has_block)
            update_usual_voxels(work, updates[first + warp], &round);
        __syncthreads();
        update_careful_voxels(work.frame, updates + first, &round);
        __syncthreads();
        if (!has_block || !VXR_TEAM_LEADS)
            continue;
        if (round.news[warp].changed)
            vxr_page_changed(&work.still, &updates[first + warp], 0);
        if (vxr_moving_page *page = round.pages[warp]) {
            page->time = work.frame.moving.now;
            page->has_traces = round.news[warp].has_traces;
        }
    }
}

static void update(const vxr_job *job, const vxr_updating *still, const vxr_updating *own,
                   const vxr_moving_frame *frame)
{
    const uint32_t slots = still->marks.tables[0].slots, resident = job->info->multiprocessors * 4;
    vxr_launch_early(job, update_kernel, VXR_MAX(resident, VXR_DIVIDE_UP(slots, THREADS)), THREADS,
                     update_work{*still, *frame, own->layer});
}

const vxr_moving_steps *vxr_moving_steps_cuda(void)
{
    static const vxr_moving_steps steps = {sift, weigh, sort, update};
    cudaFuncAttributes unused;
    cudaFuncGetAttributes(&unused, sift_kernel<VXR_U16>);
    cudaFuncGetAttributes(&unused, weigh_kernel);
    cudaFuncGetAttributes(&unused, update_kernel);
    return &steps;
}
