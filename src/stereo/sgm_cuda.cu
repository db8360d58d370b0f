/* Semi-global matching with one volume, written once and read once.
 *
 * Two warps walk a line from its two ends. Up to the middle, each only leaves a checkpoint in every
 * segment of a few pixels. Beyond it, each rebuilds the other's path from the checkpoints, a
 * segment at a time and in registers, and so has both paths without either going through memory.
 * Columns write their sum to the volume; rows add theirs to it and pick the winner. */
#include "stereo/gpu.h"
#include "stereo/pairs.cuh"
#include "stereo/rules.h"

/* Word i of a lane holds index DEPTH * lane + i in its low half, and that plus 32 * DEPTH in its
 * high half. Indices beyond the range cost ABSENT more, which no path or sum can make up. */
enum { ABSENT = 0x800, EXCLUDED = 0x7fff };
static_assert(32 + VXR_MAX_STEREO_PENALTY < ABSENT, "a path's total needs more bits");

#ifndef COLUMNS_A_BLOCK
#define COLUMNS_A_BLOCK 4
#endif

/* Pixels in a segment: what the registers hold. */
static constexpr __host__ __device__ int segment_length(int depth)
{
    return depth <= 4 ? 8 : 4;
}

struct sweep_arguments {
    vxr_stereo_plan plan;
    vxr_gpu_descriptors descriptors;
    vxr_gpu_paths paths;
    vxr_matches matches;
    vxr_axis axis;
    int segments; /* of a line */
};

/* The next 32 pixels in a warp's direction, worked out by one lane each. */
struct alignas(16) itinerary {
    uint32_t descriptor[32];
    uint32_t candidates[32]; /* where the right descriptors start */
    uint32_t p1[32], p2[32]; /* from the pixel before, as pairs */
    uint32_t pixel[32];      /* the volume's spare one, where the line is padded */
};

template <int DEPTH, bool ROWS>
VXR_DEVICE void plan_ahead(itinerary *ahead, const sweep_arguments &sweep, int line, int position,
                           int direction)
{
    const int width = sweep.plan.width, height = sweep.plan.height, lane = threadIdx.x;
    const int length = ROWS ? width : height, on_line = min(max(position, 0), length - 1);
    int x = ROWS ? on_line : line;
    const int y = ROWS ? line : on_line;
    if (!ROWS && sweep.axis != VXR_AXIS_COLUMNS)
        x = (line + sweep.axis * (y % width) + width) % width;
    const int from_x = x - direction * (ROWS ? 1 : sweep.axis), from_y = ROWS ? y : y - direction;
    const bool real = position == on_line;
    const bool linked = real && from_x >= 0 && from_x < width && from_y >= 0 && from_y < height;

    const vxr_left_pixel here = sweep.descriptors.left[y * width + x];
    const uint32_t before = sweep.descriptors.left[linked ? from_y * width + from_x : 0].brightness;
    const vxr_link link = vxr_link_across(&sweep.plan, __usad(here.brightness, before, 0));
    const uint32_t copies = DEPTH < 4 ? DEPTH : 4, entry = width - 1 - x, copy = entry % copies;

    __syncwarp();
    ahead->descriptor[lane] = here.descriptor;
    ahead->candidates[lane] = (y * copies + copy) * sweep.descriptors.pitch + entry - copy;
    ahead->p1[lane] = linked ? pair_of(link.p1) : 0;
    ahead->p2[lane] = linked ? pair_of(link.p2) : 0;
    ahead->pixel[lane] = real ? y * width + x : width * height;
    __syncwarp();
}

template <int DEPTH>
VXR_DEVICE words<DEPTH> match_costs(uint32_t descriptor, const uint32_t *candidates,
                                    const words<DEPTH> &absent)
{
    const words<DEPTH> low = *(const words<DEPTH> *)candidates;
    const words<DEPTH> high = *(const words<DEPTH> *)(candidates + 32 * DEPTH);
    words<DEPTH> costs;
#pragma unroll
    for (int i = 0; i < DEPTH; i++)
        costs.at[i] = __popc(descriptor ^ high.at[i]) * 0x10000 + absent.at[i] +
                      __popc(descriptor ^ low.at[i]);
    return costs;
}

template <int N>
VXR_DEVICE words<N> operator+(words<N> a, const words<N> &b)
{
#pragma unroll
    for (int i = 0; i < N; i++)
        a.at[i] += b.at[i];
    return a;
}

/* What a path with these totals at one pixel adds to the next pixel's costs. */
template <int DEPTH>
VXR_DEVICE words<DEPTH> carry(const words<DEPTH> &totals, uint32_t p1, uint32_t p2)
{
    const int lane = threadIdx.x;
    uint32_t lowest = totals.at[0], stepped[DEPTH + 2];
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
        lowest = i ? pair_min(lowest, totals.at[i]) : lowest;
        stepped[i + 1] = totals.at[i] + p1;
    }
    lowest = pair_warp_min(lowest);

    /* The low halves go on in the high ones. At the range's ends, an index is its own neighbour. */
    const uint32_t before = __shfl_sync(~0U, stepped[DEPTH], lane + 31);
    const uint32_t after = __shfl_sync(~0U, stepped[1], lane + 1);
    stepped[0] = __byte_perm(before, stepped[1], lane == 0 ? 0x1054 : 0x3210);
    stepped[DEPTH + 1] = __byte_perm(after, stepped[DEPTH], lane == 31 ? 0x7632 : 0x3210);

    words<DEPTH> carried;
#pragma unroll
    for (int i = 0; i < DEPTH; i++)
        carried.at[i] =
            pair_excess(pair_min3(stepped[i], totals.at[i], stepped[i + 2]), lowest, p2);
    return carried;
}

/* A lane's share of a pixel in memory. */
template <int DEPTH, bool WIDE>
using stored = words<WIDE ? DEPTH : DEPTH / 2>;

template <int DEPTH, bool WIDE>
VXR_DEVICE stored<DEPTH, WIDE> pack(const words<DEPTH> &values)
{
    stored<DEPTH, WIDE> packed;
#pragma unroll
    for (int i = 0; i < (WIDE ? DEPTH : DEPTH / 2); i++)
        packed.at[i] = WIDE ? values.at[i] : values.at[2 * i] + 256 * values.at[2 * i + 1];
    return packed;
}

template <int DEPTH, bool WIDE>
VXR_DEVICE words<DEPTH> unpack(const stored<DEPTH, WIDE> &packed)
{
    words<DEPTH> values;
#pragma unroll
    for (int i = 0; i < DEPTH; i++)
        values.at[i] =
            WIDE ? packed.at[i] : __byte_perm(packed.at[i / 2], 0, i % 2 ? 0x4341 : 0x4240);
    return values;
}

/* A pixel's sums in shared memory. The padding keeps two pixels' readers in different banks. */
template <int DEPTH>
union alignas(16) pixel_sums {
    words<DEPTH> of_lane[32];
    uint4 chunks[8 * DEPTH + 4];
    uint16_t halves[64 * DEPTH];
};

VXR_DEVICE uint32_t chunk_min(uint4 chunk)
{
    return pair_min(pair_min3(chunk.x, chunk.y, chunk.z), chunk.w);
}

/* A team of neighbouring lanes searches each pixel, so that a whole segment shares the work that
 * is not per disparity. Spoils the sums. */
template <int DEPTH, int TEAM>
VXR_DEVICE vxr_minimum find_minimum(pixel_sums<DEPTH> *sums, uint32_t paths)
{
    const auto or_no_cost = [paths](uint32_t sum) { return sum < paths * ABSENT ? sum : VXR_NO_COST; };
    const int member = threadIdx.x % TEAM, chunks = 8 * DEPTH;
    uint32_t key = ~0U; /* the cost above, and index / 4 below */
#pragma unroll
    for (int chunk = 0; chunk < chunks; chunk += TEAM) {
        const uint32_t lowest = chunk_min(sums->chunks[chunk + member]);
        key = __vimin3_u32(key, lowest * 0x10000 + chunk, (lowest & 0xffff0000) | (chunks + chunk));
    }
    key += member;
#pragma unroll
    for (int distance = 1; distance < TEAM; distance *= 2)
        key = min(key, __shfl_xor_sync(~0U, key, distance));

    const auto sum_at = [sums](uint32_t index) -> uint16_t & {
        return sums->halves[index % (32 * DEPTH) * 2 + index / (32 * DEPTH)];
    };
    vxr_minimum best;
    best.cost = key >> 16;
    const int first = (key & 0xffff) * 4;
    const uint16_t *four = &sum_at(first);
    best.index = first + (four[0] == best.cost   ? 0
                          : four[2] == best.cost ? 1
                          : four[4] == best.cost ? 2
                                                 : 3);
    uint16_t &below = sum_at(max(best.index - 1, 0));
    uint16_t &above = sum_at(min(best.index + 1, 64 * DEPTH - 1));
    best.below = best.index > 0 ? below : VXR_NO_COST;
    best.above = best.index < 64 * DEPTH - 1 ? or_no_cost(above) : VXR_NO_COST;

    __syncwarp();
    if (member == 0)
        below = above = sum_at(best.index) = EXCLUDED;
    __syncwarp();
    uint32_t rival = pair_of(EXCLUDED);
#pragma unroll
    for (int chunk = 0; chunk < chunks; chunk += TEAM) {
        const uint4 rest = sums->chunks[chunk + member];
        rival = pair_min3(pair_min3(rival, rest.x, rest.y), rest.z, rest.w);
    }
#pragma unroll
    for (int distance = 1; distance < TEAM; distance *= 2)
        rival = pair_min(rival, __shfl_xor_sync(~0U, rival, distance));
    best.rival = or_no_cost(min(rival >> 16, rival & 0xffff));
    return best;
}

#ifndef STASH
#define STASH 1
#endif
#ifndef PF
#define PF 1
#endif
#ifndef ROWB
#define ROWB 9
#endif
#ifndef COLB
#define COLB 2
#endif
VXR_DEVICE void prefetch(const void *address)
{
    if (PF == 1)
        asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
    if (PF == 2)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* threadIdx.y is the end that a warp starts from, and threadIdx.z its line in the block. */
template <int DEPTH, bool WIDE, bool ROWS>
static __global__ void __launch_bounds__(ROWS ? 64 : 64 * COLUMNS_A_BLOCK,
                                         ROWS ? (DEPTH > 4 ? 8 : ROWB) : COLB)
    sweep_lines(const __grid_constant__ sweep_arguments sweep)
{
    constexpr int SEGMENT = segment_length(DEPTH), TEAM = 32 / SEGMENT;
    constexpr int COPIES = DEPTH < 4 ? DEPTH : 4;
    using memory = stored<DEPTH, WIDE>;
    __shared__ itinerary itineraries[ROWS ? 1 : COLUMNS_A_BLOCK][2];
    __shared__ pixel_sums<DEPTH> all_sums[ROWS ? 2 * SEGMENT : 1];

    /* A block's columns use the same copy of the right descriptors, and so share them in cache. */
    const int lane = threadIdx.x, end = __shfl_sync(~0U, threadIdx.y, 0), direction = end ? -1 : 1;
    const int slot = ROWS ? 0 : __shfl_sync(~0U, threadIdx.z, 0);
    const int line = ROWS ? blockIdx.x
                          : (blockIdx.x / COPIES * COLUMNS_A_BLOCK + slot) * COPIES +
                                blockIdx.x % COPIES;
    const int segments = ROWS || line < sweep.plan.width ? sweep.segments : 0;
    const int middle = (segments + end) / 2;
    const int start = end ? segments * SEGMENT - 1 : 0;
    itinerary *ahead = &itineraries[slot][end];
    pixel_sums<DEPTH> *sums = &all_sums[ROWS ? end * SEGMENT : 0];
    const uint32_t *right = sweep.descriptors.right + DEPTH * lane;
    memory *volume = (memory *)sweep.paths.volume + lane;
    memory *checkpoints = (memory *)sweep.paths.checkpoints + lane;
    const uint32_t paths = WIDE ? sweep.plan.paths : 4;
    uint32_t checkpoint = line * segments + start / SEGMENT;

    words<DEPTH> absent, totals = {};
#pragma unroll
    for (int i = 0; i < DEPTH; i++)
        absent.at[i] = held((DEPTH * lane + i < sweep.plan.disparities ? 0 : ABSENT) |
                       (DEPTH * (lane + 32) + i < sweep.plan.disparities ? 0 : ABSENT << 16));

    const auto enter = [&](int segment) {
        const int at = segment % TEAM * SEGMENT;
        if (at == 0)
            plan_ahead<DEPTH, ROWS>(ahead, sweep, line,
                                    start + direction * (segment * SEGMENT + lane), direction);
        if (PF && ROWS && at == 0) {
            prefetch(sweep.descriptors.right + ahead->candidates[lane] + (end ? 64 * DEPTH + 32 : -32));
            prefetch(sweep.descriptors.left + ahead->pixel[lane] + 32 * direction);
        }
        if (PF && !ROWS) {
            const uint32_t *next = sweep.descriptors.right + ahead->candidates[at + lane / TEAM] +
                                   direction * SEGMENT * COPIES * sweep.descriptors.pitch;
            if (slot * TEAM + lane % TEAM <= 2 * DEPTH)
                prefetch(next + (slot * TEAM + lane % TEAM) * 32);
            if (at == 0)
                prefetch(sweep.descriptors.left + ahead->pixel[lane] + 32 * direction * sweep.plan.width);
        }
        return at;
    };

    int segment = 0;
    for (; segment < middle; segment++, checkpoint += direction) {
        const int at = enter(segment);
#pragma unroll
        for (int k = 0; k < SEGMENT; k++) {
            const words<DEPTH> carried = carry(totals, ahead->p1[at + k], ahead->p2[at + k]);
            if (k == 0)
                *offset_by(checkpoints, checkpoint, 32) = pack<DEPTH, WIDE>(carried);
            totals = carried + match_costs(ahead->descriptor[at + k],
                                           offset_by(right, ahead->candidates[at + k]), absent);
        }
    }
    __syncthreads();

    for (; segment < segments; segment++, checkpoint += direction) {
        const int at = enter(segment);
        const memory left_by_other = *offset_by(checkpoints, checkpoint, 32);
        memory earlier[SEGMENT] = {};
        if (ROWS || (WIDE && sweep.axis != VXR_AXIS_COLUMNS)) {
#pragma unroll
            for (int k = 0; k < SEGMENT; k++)
                if (ROWS || ahead->pixel[at + k] < (uint32_t)(sweep.plan.width * sweep.plan.height))
                    earlier[k] = *offset_by(volume, ahead->pixel[at + k], 32);
        }

        words<DEPTH> costs[SEGMENT], others[SEGMENT];
#pragma unroll
        for (int k = 0; k < SEGMENT; k++) {
            costs[k] = match_costs(ahead->descriptor[at + k],
                                   offset_by(right, ahead->candidates[at + k]), absent);
            others[k] = carry(totals, ahead->p1[at + k], ahead->p2[at + k]);
            totals = others[k] + costs[k];
            if (ROWS) {
#pragma unroll
                for (int i = 0; i < DEPTH; i++)
                    others[k].at[i] += paths * costs[k].at[i];
                if (STASH && DEPTH >= 4)
                    sums[k].of_lane[lane] = others[k];
            } else if (!WIDE) {
                earlier[k] = pack<DEPTH, WIDE>(others[k]);
            } else {
                earlier[k] = earlier[k] + pack<DEPTH, WIDE>(others[k]);
            }
        }
        if (STASH)
            __syncwarp();

        words<DEPTH> carried = unpack<DEPTH, WIDE>(left_by_other);
#pragma unroll
        for (int k = SEGMENT - 1; k >= 0; k--) {
            if (ROWS) {
                sums[k].of_lane[lane] = carried + (STASH && DEPTH >= 4 ? sums[k].of_lane[lane] : others[k]) + unpack<DEPTH, WIDE>(earlier[k]);
            } else {
                *offset_by(volume, ahead->pixel[at + k], 32) = pack<DEPTH, WIDE>(carried) + earlier[k];
            }
            if (k > 0)
                carried = carry(carried + costs[k], ahead->p1[at + k], ahead->p2[at + k]);
        }

        if (ROWS) {
            __syncwarp();
            const vxr_minimum best = find_minimum<DEPTH, TEAM>(&sums[lane / TEAM], paths);
            const int x = start + direction * (segment * SEGMENT + lane / TEAM);
            if (lane % TEAM == 0 && x < sweep.plan.width)
                vxr_record(&sweep.plan, &sweep.matches, x, line, best);
            __syncwarp();
        }
    }
}

template <int DEPTH, bool WIDE>
static void launch(const vxr_job *job, sweep_arguments sweep)
{
    const int width = sweep.plan.width, height = sweep.plan.height;
    const int copies = sweep.descriptors.copies;
    const int blocks = VXR_DIVIDE_UP(width, COLUMNS_A_BLOCK * copies) * copies;
    const vxr_axis axes[] = {VXR_AXIS_COLUMNS, VXR_AXIS_DOWN_LEFT, VXR_AXIS_DOWN_RIGHT};
    sweep.segments = VXR_DIVIDE_UP(height, segment_length(DEPTH));
    for (int i = 0; i < sweep.plan.paths / 2 - 1; i++) {
        sweep.axis = axes[i];
        sweep_lines<DEPTH, WIDE, false>
            <<<blocks, dim3(32, 2, COLUMNS_A_BLOCK), 0, job->native>>>(sweep);
    }
    sweep.axis = VXR_AXIS_ROWS;
    sweep.segments = VXR_DIVIDE_UP(width, segment_length(DEPTH));
    sweep_lines<DEPTH, WIDE, true><<<height, dim3(32, 2), 0, job->native>>>(sweep);
}

vxr_gpu_paths vxr_gpu_paths_take(vxr_layout *layout, const vxr_stereo_plan *plan)
{
    vxr_gpu_paths paths = {};
    for (paths.depth = 1; 64 * paths.depth < plan->disparities;)
        paths.depth *= 2;
    paths.wide = paths.depth == 1 || !vxr_paths_fit_bytes(plan);

    const size_t width = plan->width, height = plan->height, segment = segment_length(paths.depth);
    const size_t pixel_bytes = (paths.wide ? 128 : 64) * paths.depth;
    const size_t checkpoints =
        VXR_MAX(width * VXR_DIVIDE_UP(height, segment), height * VXR_DIVIDE_UP(width, segment));
    paths.volume = (uint32_t *)vxr_layout_take(layout, width * height + 1, pixel_bytes);
    paths.checkpoints = (uint32_t *)vxr_layout_take(layout, checkpoints, pixel_bytes);
    return paths;
}

void vxr_launch_sgm(const vxr_job *job, const vxr_stereo_plan *plan,
                    const vxr_gpu_descriptors *descriptors, const vxr_gpu_paths *paths,
                    const vxr_matches *matches)
{
    const sweep_arguments sweep = {*plan, *descriptors, *paths, *matches};
    switch (paths->depth) {
    case 1:
        return launch<1, true>(job, sweep);
    case 2:
        return (paths->wide ? launch<2, true> : launch<2, false>)(job, sweep);
    case 4:
        return (paths->wide ? launch<4, true> : launch<4, false>)(job, sweep);
    default:
        return (paths->wide ? launch<8, true> : launch<8, false>)(job, sweep);
    }
}
