/* The paths along rows, and the winners; see path.cuh. A row is counted in the entries of its
 * mirrored right descriptors, from its right end. That way a segment's candidates are one aligned
 * window, which slides by a word for each pixel. */
#include "core/early_launch.cuh"
#include "stereo/minimum.cuh"

template <int DEPTH>
struct row_memory {
    /* The next 32 pixels in the warp's direction, worked out by one lane each. */
    words<4> descriptors[8];
    penalties links[32];
    raw_minimum minima[32];
    pixel_sums<DEPTH> sums[VXR_ROW_SEGMENT(DEPTH)];
};

template <int DEPTH, bool WIDE>
struct row_walk {
    static constexpr int SEGMENT = VXR_ROW_SEGMENT(DEPTH), TEAM = 32 / SEGMENT;
    static constexpr int LOAD = VXR_COPIES(DEPTH), LOADS = VXR_DIVIDE_UP(DEPTH + SEGMENT - 1, LOAD);
    using memory = stored<DEPTH, WIDE>;

    const vxr_gpu_sweep &sweep;
    row_memory<DEPTH> *own;
    int y, segments;
    words<DEPTH> absent, totals;
    words<LOAD> low[LOADS], high[LOADS]; /* the window */

    __device__ int place(int end, int segment) const
    {
        return end ? segments - 1 - segment : segment;
    }

    /* Negative in the padding. */
    __device__ int x_of(int end, int step) const
    {
        return sweep.plan.width - 1 - (end ? segments * SEGMENT - 1 - step : step);
    }

    __device__ memory *checkpoint(int end, int segment) const
    {
        return offset_by((memory *)sweep.paths.row_checkpoints + threadIdx.x,
                         y * segments + place(end, segment), sweep.paths.pixel_bytes);
    }

    __device__ void load_window(int end, int segment)
    {
        const words<LOAD> *first = (const words<LOAD> *)offset_by(
            sweep.descriptors.right + DEPTH * threadIdx.x,
            y * sweep.descriptors.pitch + place(end, segment) * (SEGMENT / LOAD),
            sweep.descriptors.load_bytes);
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            low[i] = first[i];
            high[i] = first[i + 32 * DEPTH / LOAD];
        }
    }

    /* Returns where the segment starts in the itinerary. */
    __device__ int enter(int end, int segment)
    {
        const int at = segment * SEGMENT % 32, width = sweep.plan.width, row = y * width;
        if (at > 0)
            return at;
        const int x = x_of(end, segment * SEGMENT + threadIdx.x), from = end ? x - 1 : x + 1;
        const int later = x + (end ? 32 : -32);
        prefetch(sweep.descriptors.left + row + later);
        prefetch(sweep.descriptors.right + y * LOAD * sweep.descriptors.pitch + width - later +
                 (end ? 0 : 64 * DEPTH));
        const vxr_left_pixel left = sweep.descriptors.left[row + min(max(x, 0), width - 1)];
        const bool linked = min(x, from) >= 0 && max(x, from) < width;
        const penalties link = penalties_at(sweep, left, linked ? row + from : -1);
        __syncwarp();
        own->descriptors[threadIdx.x / 4].at[threadIdx.x % 4] = left.descriptor;
        own->links[threadIdx.x] = link;
        __syncwarp();
        return 0;
    }

    template <int END>
    __device__ void slide(int at, words<DEPTH> *costs) const
    {
        const words<SEGMENT> left = *(const words<SEGMENT> *)&own->descriptors[(uint32_t)at / 4];
#pragma unroll
        for (int k = 0; k < SEGMENT; k++)
#pragma unroll
            for (int i = 0; i < DEPTH; i++) {
                const int word = i + (END ? SEGMENT - 1 - k : k);
                costs[k].at[i] = pair_cost(left.at[k], low[word / LOAD].at[word % LOAD],
                                           high[word / LOAD].at[word % LOAD], absent.at[i]);
            }
    }

    __device__ void match_costs(int end, int at, words<DEPTH> *costs) const
    {
        if (end)
            slide<1>(at, costs);
        else
            slide<0>(at, costs);
    }

    __device__ __forceinline__ void leave_checkpoints(int end)
    {
        load_window(end, 0);
        for (int segment = 0; segment < (segments + end) / 2; segment++) {
            const int at = enter(end, segment);
            words<DEPTH> costs[SEGMENT];
            match_costs(end, at, costs);
            load_window(end, min(segment + 1, segments - 1));
#pragma unroll
            for (int k = 0; k < SEGMENT; k++) {
                const words<DEPTH> carried = carry(totals, (own->links + at)[k]);
                if (k == 0)
                    *checkpoint(end, segment) = pack<DEPTH, WIDE>(carried);
                totals = carried + costs[k];
            }
        }
    }

    /* The padding of the top row reads the pixels before the volume. */
    __device__ void load_sums(int end, int segment, memory *earlier) const
    {
        const int pixel = y * sweep.plan.width + x_of(end, segment * SEGMENT);
        const memory *first =
            (const memory *)sweep.paths.volume + (ptrdiff_t)pixel * 32 + threadIdx.x;
#pragma unroll
        for (int k = 0; k < SEGMENT; k++)
            earlier[k] = first[32 * (end ? k : -k)];
        prefetch(first + (end ? SEGMENT : 1 - 2 * SEGMENT) * 32 + (SEGMENT - 1) * threadIdx.x);
    }

    /* Judges the itinerary's pixels in segments `first` to `last`. */
    __device__ void record(int end, int first, int last, uint32_t paths) const
    {
        const int step = last / TEAM * 32 + threadIdx.x, x = x_of(end, step);
        __syncwarp();
        if (step >= first * SEGMENT && step < (last + 1) * SEGMENT && x >= 0)
            vxr_record(&sweep.plan, &sweep.matches, x, y, decode(own->minima[threadIdx.x], paths));
    }

    __device__ __forceinline__ void pick_winners(int end)
    {
        const int middle = (segments + end) / 2, lane = threadIdx.x;
        const uint32_t paths = WIDE ? sweep.plan.paths : 4;
        if (middle == segments)
            return;
        memory left_by_other = *checkpoint(end, middle);
        for (int segment = middle; segment < segments; segment++) {
            const int at = enter(end, segment);
            const penalties *links = own->links + at;
            words<DEPTH> costs[SEGMENT], sums[SEGMENT];
            match_costs(end, at, costs);

            /* The two paths go step by step towards each other, so that each fills the other's
             * waits. The first to reach a pixel starts its sum, and the second ends it. The
             * barriers keep loads from moving up, where registers are short. */
            memory earlier[SEGMENT];
            words<DEPTH> other = unpack<DEPTH, WIDE>(left_by_other) + costs[SEGMENT - 1];
#pragma unroll
            for (int k = 0, back = SEGMENT - 1; k < SEGMENT; k++, back--) {
                totals = carry(totals, links[k]) + costs[k];
                sums[k] = k < back ? totals : sums[k] + totals + costs[k] * (paths - 2);
                sums[back] = k < back ? other : sums[back] + other + costs[back] * (paths - 2);
                if (back > 0)
                    other = carry(other, links[back]) + costs[back - 1];
                if (k == SEGMENT / 2 - 1)
                    __syncwarp();
                if (k == SEGMENT * 5 / 8) {
                    load_sums(end, segment, earlier);
                    __syncwarp();
                }
            }
#pragma unroll
            for (int k = 0; k < SEGMENT; k++)
                own->sums[k].of_lane[lane] = sums[k] + unpack<DEPTH, WIDE>(earlier[k]);

            /* The next segment's loads fly during the search. */
            const int next = min(segment + 1, segments - 1);
            left_by_other = *checkpoint(end, next);
            load_window(end, next);
            __syncwarp();
            const raw_minimum best = find_minimum<DEPTH, TEAM>(&own->sums[lane / TEAM]);
            if (lane % TEAM == 0)
                own->minima[at + lane / TEAM] = best;
            if (at == 32 - SEGMENT || next == segment)
                record(end, middle, segment, paths);
            __syncwarp();
        }
    }
};

/* Every block of the columns has started before any of the rows does, so this cannot wait for ever.
 */
VXR_DEVICE void await_volume(const vxr_gpu_sweep &sweep, int y)
{
    const int segments = VXR_DIVIDE_UP(sweep.plan.height, VXR_COLUMN_SEGMENT);
    const int end = y < segments / 2 * VXR_COLUMN_SEGMENT;
    const uint32_t *counter =
        band_counter(sweep.paths, end, end ? segments * VXR_COLUMN_SEGMENT - 1 - y : y);
    const uint32_t lines = sweep.plan.width * (sweep.plan.paths / 2 - 1);
    for (uint32_t done;; __nanosleep(1000)) {
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(done) : "l"(counter) : "memory");
        if (done == lines)
            return;
    }
}

/* Rows go from the middle outwards. threadIdx.y is the end that a warp starts from. */
template <int DEPTH, bool WIDE, bool FULL>
static __global__ void __launch_bounds__(64, DEPTH > 4 || WIDE ? 6 : VXR_RESIDENT_ROWS)
    sweep_rows(const __grid_constant__ vxr_gpu_sweep sweep)
{
    __shared__ row_memory<DEPTH> memories[2];
    const int end = uniform(threadIdx.y), outwards = blockIdx.x / 2;
    const int y = sweep.plan.height / 2 + (blockIdx.x % 2 ? ~outwards : outwards);
    row_walk<DEPTH, WIDE> walk = {sweep, &memories[end], y,
                                  VXR_DIVIDE_UP(sweep.plan.width, VXR_ROW_SEGMENT(DEPTH)),
                                  absent_costs<DEPTH, FULL>(sweep.plan.disparities)};
    /* The first half needs only the descriptors. */
    if (end)
        walk.leave_checkpoints(1);
    else
        walk.leave_checkpoints(0);
    if (blockIdx.x == gridDim.x - 1)
        vxr_await_earlier_work(); /* so that this kernel ends after the columns' */
    else if (threadIdx.x + threadIdx.y == 0)
        await_volume(sweep, y);
    __syncthreads();
    walk.pick_winners(end);
}

void vxr_launch_rows(const vxr_job *job, const vxr_gpu_sweep *sweep)
{
    vxr_launch_early(job, SPECIALISED(sweep_rows, sweep->paths), sweep->plan.height, dim3(32, 2),
                     *sweep);
}
