/* The paths along columns and diagonals; see path.cuh. */
#include "core/early_launch.cuh"
#include "stereo/path.cuh"

enum {
    FEWEST_LINES = 4 /* in a block */
};

/* As many as a multiprocessor has registers for. */
#define MOST_LINES(depth, wide) ((depth) > 4 || ((wide) && (depth) == 4) ? 8 : 16)

/* The next 32 pixels in a warp's direction, worked out by one lane each. */
struct column_itinerary {
    struct alignas(16) onward_step {
        penalties link;
        uint32_t descriptor;
        uint32_t candidates; /* the first load of the pixel that is LEAD further on */
    } onward[32];
    struct alignas(16) backward_step {
        penalties link;
        uint32_t pixel; /* the volume's spare one, where the line is padded */
    } backward[32];
};

template <int DEPTH>
struct candidate_words {
    words<DEPTH> low, high;
};

template <int DEPTH, bool WIDE>
struct column_walk {
    static constexpr int SEGMENT = VXR_COLUMN_SEGMENT, COPIES = VXR_COPIES(DEPTH);
    static constexpr int LEAD = VXR_MAX(4 / DEPTH, 1); /* steps from a load to its use */
    using memory = stored<DEPTH, WIDE>;

    const vxr_gpu_sweep &sweep;
    column_itinerary *ahead;
    int axis, line, start, direction;
    words<DEPTH> absent, totals;
    candidate_words<DEPTH> loaded[LEAD];

    /* Padding repeats the line's end. */
    __device__ int2 place(int step) const
    {
        const int width = sweep.plan.width;
        const int y = min(max(start + direction * step, 0), sweep.plan.height - 1);
        return {WIDE && axis ? (line + axis * (y % width) + width) % width : line, y};
    }

    __device__ uint32_t candidates_at(int step) const
    {
        const int2 at = place(step);
        const uint32_t entry = sweep.plan.width - 1 - at.x, copy = entry % COPIES;
        return (at.y * COPIES + copy) * ((uint32_t)sweep.descriptors.pitch / COPIES) +
               entry / COPIES;
    }

    __device__ candidate_words<DEPTH> load(uint32_t candidates) const
    {
        const words<DEPTH> *first =
            (const words<DEPTH> *)offset_by(sweep.descriptors.right + DEPTH * threadIdx.x,
                                            candidates, sweep.descriptors.load_bytes);
        return {first[0], first[32]};
    }

    __device__ void plan_ahead(int segment)
    {
        const int lane = threadIdx.x, width = sweep.plan.width;
        const int step = segment * SEGMENT + lane, height = sweep.plan.height;
        const int2 here = place(step), from = {here.x - direction * axis, here.y - direction};
        const bool real = here.y == start + direction * step;
        const bool linked = real && from.x >= 0 && from.x < width && from.y >= 0 && from.y < height;
        const int2 later = place(step + 32);
        prefetch(sweep.descriptors.left + later.y * width + later.x);
        const uint32_t *candidates = sweep.descriptors.right + COPIES * candidates_at(step + 32);
#pragma unroll
        for (int i = 0; i <= 2 * DEPTH; i += FEWEST_LINES)
            prefetch(candidates + 32 * min(i + threadIdx.z % FEWEST_LINES, 2 * DEPTH));

        const uint32_t pixel = here.y * width + here.x;
        const vxr_left_pixel left = sweep.descriptors.left[pixel];
        const penalties link = penalties_at(sweep, left, linked ? from.y * width + from.x : -1);
        __syncwarp();
        ahead->onward[lane] = {link, left.descriptor, candidates_at(step + LEAD)};
        ahead->backward[lane] = {link, real ? pixel : width * height};
        __syncwarp();
    }

    /* Moves on to pixel k of the segment. Returns what the path carried there. */
    __device__ words<DEPTH> advance(uint32_t at, int k, words<DEPTH> &costs)
    {
        const column_itinerary::onward_step step = (ahead->onward + at)[k];
        candidate_words<DEPTH> &candidates = loaded[k % LEAD];
#pragma unroll
        for (int i = 0; i < DEPTH; i++)
            costs.at[i] = pair_cost(step.descriptor, candidates.low.at[i], candidates.high.at[i],
                                    absent.at[i]);
        candidates = load(step.candidates);
        const words<DEPTH> carried = carry(totals, step.link);
        totals = carried + costs;
        return carried;
    }

    __device__ void leave_checkpoint(int segment, memory *checkpoint)
    {
        const uint32_t at = (uint32_t)segment * SEGMENT % 32;
        if (at == 0)
            plan_ahead(segment);
        words<DEPTH> costs;
        const memory first = pack<DEPTH, WIDE>(advance(at, 0, costs));
#pragma unroll
        for (int k = 1; k < SEGMENT; k++)
            advance(at, k, costs);
        *checkpoint = first;
    }

    __device__ void add_both_paths(int segment, memory checkpoint)
    {
        const uint32_t at = (uint32_t)segment * SEGMENT % 32;
        if (at == 0)
            plan_ahead(segment);
        memory *volume = (memory *)sweep.paths.volume + threadIdx.x;
        memory sums[SEGMENT] = {};
        words<DEPTH> costs[SEGMENT];
        if (WIDE && axis != VXR_AXIS_COLUMNS) {
#pragma unroll
            for (int k = 0; k < SEGMENT; k++)
                if (ahead->backward[at + k].pixel <
                    (uint32_t)(sweep.plan.width * sweep.plan.height))
                    sums[k] =
                        *offset_by(volume, ahead->backward[at + k].pixel, sweep.paths.pixel_bytes);
        }
#pragma unroll
        for (int k = 0; k < SEGMENT; k++)
            sums[k] = sums[k] + pack<DEPTH, WIDE>(advance(at, k, costs[k]));

        words<DEPTH> carried = unpack<DEPTH, WIDE>(checkpoint);
#pragma unroll
        for (int k = SEGMENT - 1; k >= 0; k--) {
            const column_itinerary::backward_step step = (ahead->backward + at)[k];
            *offset_by(volume, step.pixel, sweep.paths.pixel_bytes) =
                sums[k] + pack<DEPTH, WIDE>(carried);
            if (k > 0)
                carried = carry(carried + costs[k], step.link);
        }
    }
};

/* Whoever sees the new count also sees the warp's stores. */
VXR_DEVICE void announce(uint32_t *counter)
{
    __syncwarp();
    if (threadIdx.x == 0)
        asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
}

/* threadIdx.y is the end that a warp starts from, and threadIdx.z its line in the block. */
template <int DEPTH, bool WIDE, bool FULL>
static __global__ void __launch_bounds__(64 * MOST_LINES(DEPTH, WIDE), 1)
    sweep_columns(const __grid_constant__ vxr_gpu_sweep sweep, vxr_axis axis)
{
    using walker = column_walk<DEPTH, WIDE>;
    using memory = typename walker::memory;
    constexpr int SEGMENT = walker::SEGMENT, COPIES = walker::COPIES;
    extern __shared__ column_itinerary itineraries[][2];
    vxr_await_earlier_work(); /* which also lets the rows start */

    /* A block's lines use one copy of the right descriptors, and so share it in the cache. */
    const int end = uniform(threadIdx.y), slot = uniform(threadIdx.z), direction = end ? -1 : 1;
    const int line = (blockIdx.x / COPIES * blockDim.z + slot) * COPIES + blockIdx.x % COPIES;
    const int segments = line < sweep.plan.width ? VXR_DIVIDE_UP(sweep.plan.height, SEGMENT) : 0;
    const int middle = (segments + end) / 2;
    walker walk = {sweep,
                   &itineraries[slot][end],
                   WIDE ? axis : 0,
                   min(line, sweep.plan.width - 1),
                   end ? segments * SEGMENT - 1 : 0,
                   direction,
                   absent_costs<DEPTH, FULL>(sweep.plan.disparities)};
#pragma unroll
    for (int k = 0; k < walker::LEAD; k++)
        walk.loaded[k] = walk.load(walk.candidates_at(k));

    const auto checkpoint = [&](int segment) {
        return offset_by((memory *)sweep.paths.column_checkpoints + threadIdx.x,
                         line * segments + (end ? segments - 1 - segment : segment),
                         sweep.paths.pixel_bytes);
    };
    for (int segment = 0; segment < middle; segment++)
        walk.leave_checkpoint(segment, checkpoint(segment));
    __syncthreads();
    if (middle == segments)
        return;
    memory next = *checkpoint(middle);
    for (int segment = middle; segment < segments; segment++) {
        const memory current = next;
        next = *checkpoint(min(segment + 1, segments - 1));
        walk.add_both_paths(segment, current);
        if ((segment + 1) % (VXR_BAND_ROWS / SEGMENT) == 0 || segment + 1 == segments)
            announce(band_counter(sweep.paths, end, segment * SEGMENT));
    }
}

/* With more rows than the card holds at once, the last would start late and run alone. Packing the
 * lines into one block a multiprocessor leaves a few wholly free, for the first rows to get done.
 */
static int lines_in_a_block(const vxr_job *job, const vxr_gpu_sweep *sweep)
{
    const int copies = sweep->descriptors.copies, multiprocessors = job->info->multiprocessors;
    const int blocks = VXR_MAX(multiprocessors / copies, 1) * copies;
    const int lines = VXR_ROUND_UP(VXR_DIVIDE_UP(sweep->plan.width, blocks), 2);
    const bool worthwhile = sweep->plan.height > multiprocessors * VXR_RESIDENT_ROWS &&
                            lines <= MOST_LINES(sweep->paths.depth, sweep->paths.wide);
    return worthwhile ? VXR_MAX(lines, FEWEST_LINES) : FEWEST_LINES;
}

void vxr_launch_columns(const vxr_job *job, const vxr_gpu_sweep *sweep, vxr_axis axis)
{
    const int copies = sweep->descriptors.copies, lines = lines_in_a_block(job, sweep);
    const int blocks = VXR_DIVIDE_UP(sweep->plan.width, lines * copies) * copies;
    SPECIALISED(sweep_columns,
                sweep->paths)<<<blocks, dim3(32, 2, lines), lines * sizeof(column_itinerary[2]),
                                job->native>>>(*sweep, axis);
}
