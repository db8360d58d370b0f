/* Any window: a block sorts its tile's footprint once, and each output then counts along it.
 *
 * The sorted entries are taken in chunks of 32. For a chunk, each column of outputs gets a mask of
 * the entries within its windows' columns, and each row a mask of those within its windows' rows.
 * One AND and one population count then tell how many of the chunk lie in an output's window. */
#include <type_traits>

#include "filter/median_kernels.cuh"

constexpr int DIGITS = 256;
constexpr int OUTPUTS = 4;            /* of a thread, one below another */
constexpr int GROUP = 8;              /* chunks that are counted as one */
constexpr int ROUND = 4 * GROUP;      /* chunks whose masks are held at a time */
constexpr int SMALL = 32, LARGE = 64; /* the sides of tiles */
constexpr int SMALL_FOOTPRINT = 6600; /* beyond this many entries, the large tile is quicker */
constexpr size_t MAX_SCRATCH = 256 << 20;

template <int TILE>
constexpr int THREADS = (TILE / OUTPUTS) * TILE;

template <int TILE>
struct __align__(16) tables
{
    union {
        uint32_t next[THREADS<TILE> / WARP][DIGITS]; /* while sorting */
        uint32_t masks[ROUND][2 * TILE];             /* then the columns' and the rows' */
    };
    uint32_t totals[DIGITS / WARP];
};

/* An entry has its key in the upper half, and its row and column in the two lower quarters. */
template <typename Entry>
constexpr int QUARTER = 2 * sizeof(Entry);

template <typename Entry>
DEVICE uint32_t key_of(Entry entry)
{
    return (uint32_t)(entry >> 2 * QUARTER<Entry>);
}

/* In no window. It fills the last chunk. */
template <typename Entry>
constexpr Entry NOWHERE = ~(Entry)0;

/* Turns each warp's count of each digit into the place where its first such entry goes. */
template <int TILE>
DEVICE void place_digits(tables<TILE> &t)
{
    constexpr int WARPS = THREADS<TILE> / WARP;
    const int digit = threadIdx.x, lane = digit % WARP;
    uint32_t total = 0, through = 0;
    if (digit < DIGITS) {
#pragma unroll
        for (int warp = 0; warp < WARPS; warp++)
            total += t.next[warp][digit];
        through = total;
#pragma unroll
        for (int step = 1; step < WARP; step *= 2) {
            const uint32_t lower = __shfl_up_sync(ALL_LANES, through, step);
            through += lane >= step ? lower : 0;
        }
        if (lane == WARP - 1)
            t.totals[digit / WARP] = through;
    }
    __syncthreads();
    if (digit < DIGITS) {
        uint32_t place = through - total;
#pragma unroll
        for (int i = 0; i < DIGITS / WARP - 1; i++)
            place += i < digit / WARP ? t.totals[i] : 0;
#pragma unroll
        for (int warp = 0; warp < WARPS; warp++) {
            const uint32_t count = t.next[warp][digit];
            t.next[warp][digit] = place;
            place += count;
        }
    }
}

DEVICE uint32_t lanes_with_digit(uint32_t digit)
{
    uint32_t lanes = ALL_LANES;
#pragma unroll
    for (uint32_t bit = 1; bit < DIGITS; bit *= 2) {
        const bool set = digit & bit;
        const uint32_t votes = __ballot_sync(ALL_LANES, set);
        lanes &= set ? votes : ~votes;
    }
    return lanes;
}

/* One pass of a radix sort from the lowest byte. The first need not keep equal digits in order. */
template <int TILE, typename Entry>
DEVICE void sort_by_byte(tables<TILE> &t, const Entry *from, Entry *to, int chunks, int byte)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int first = chunks * warp / (THREADS<TILE> / WARP) * WARP + lane;
    const int end = chunks * (warp + 1) / (THREADS<TILE> / WARP) * WARP;
    const auto digit_of = [=](Entry entry) { return __byte_perm(key_of(entry), 0, 0x4440 + byte); };
    uint32_t *next = t.next[warp];
#pragma unroll
    for (int i = 0; i < DIGITS; i += WARP)
        next[i + lane] = 0;
    __syncwarp();
    for (int i = first; i < end; i += WARP)
        atomicAdd(&next[digit_of(from[i])], 1);
    __syncthreads();
    place_digits(t);
    __syncthreads();

    if (byte == 0) {
        for (int i = first; i < end; i += WARP)
            to[atomicAdd(&next[digit_of(from[i])], 1)] = from[i];
        return;
    }
    for (int i = first; i < end; i += WARP) {
        const Entry entry = from[i];
        const uint32_t digit = digit_of(entry), alike = lanes_with_digit(digit);
        const uint32_t place = next[digit] + __popc(alike & ((1u << lane) - 1));
        to[place] = entry;
        __syncwarp();
        if (alike >> lane == 1)
            next[digit] = place + 1;
        __syncwarp();
    }
}

/* Bit j of lane i's word becomes bit i of lane j's. */
DEVICE uint32_t transpose(uint32_t word)
{
    const uint32_t lane = threadIdx.x;
    word = __byte_perm(word, __shfl_xor_sync(ALL_LANES, word, 16), lane & 16 ? 0x3276 : 0x5410);
    word = __byte_perm(word, __shfl_xor_sync(ALL_LANES, word, 8), lane & 8 ? 0x3715 : 0x6240);
#pragma unroll
    for (int step = 4; step; step /= 2) {
        const uint32_t lower = ALL_LANES / ((1u << step) + 1), kept = lane & step ? ~lower : lower;
        const uint32_t other = __shfl_xor_sync(ALL_LANES, word, step);
        const uint32_t moved = __funnelshift_l(other, other, lane & step ? 32 - step : step);
        word = (word & kept) | (moved & ~kept);
    }
    return word;
}

/* The outputs, of 32 in a line, whose windows of `size` hold the sample at `at`. */
DEVICE uint32_t outputs_reaching(int at, int size)
{
    return __funnelshift_lc(ALL_LANES, 0, max(at + 1, 0)) &
           ~__funnelshift_lc(ALL_LANES, 0, max(at + 1 - size, 0));
}

/* Fills the masks for a round of the `chunks` that are left, to the end of a group. */
template <int TILE, typename Entry>
DEVICE void fill_masks(tables<TILE> &t, const vxr_median_plan &plan, const Entry *entries,
                       int chunks, bool only_zeros)
{
    const int lane = threadIdx.x % WARP, end = VXR_MIN(VXR_ROUND_UP(chunks, GROUP), ROUND);
    for (int chunk = threadIdx.x / WARP; chunk < end; chunk += THREADS<TILE> / WARP) {
        Entry entry = chunk < chunks ? entries[chunk * WARP + lane] : NOWHERE<Entry>;
        if (only_zeros && key_of(entry))
            entry = NOWHERE<Entry>;
        constexpr uint32_t PLACE = (1 << QUARTER<Entry>)-1;
        const int x = entry & PLACE, y = entry >> QUARTER<Entry> & PLACE;
#pragma unroll
        for (int i = 0; i < TILE; i += WARP) {
            t.masks[chunk][i + lane] = transpose(outputs_reaching(x - i, plan.width));
            t.masks[chunk][TILE + i + lane] = transpose(outputs_reaching(y - i, plan.height));
        }
    }
}

/* Adds up how many of a group's entries lie in each of this thread's windows. */
template <int TILE>
DEVICE void count_group(const tables<TILE> &t, int first_chunk, int *counts)
{
#pragma unroll
    for (int chunk = first_chunk; chunk < first_chunk + GROUP; chunk++) {
        const uint32_t columns = t.masks[chunk][threadIdx.x % TILE];
        const uint4 rows = ((const uint4 *)&t.masks[chunk][TILE])[threadIdx.x / TILE];
        counts[0] += __popc(columns & rows.x);
        counts[1] += __popc(columns & rows.y);
        counts[2] += __popc(columns & rows.z);
        counts[3] += __popc(columns & rows.w);
    }
}

/* The place in the round of the entry that has `lower` of an output's window before it, counting
 * from `chunk`. */
template <int TILE>
DEVICE int locate(const tables<TILE> &t, int output, int chunk, int lower)
{
    const int column = threadIdx.x % TILE, row = TILE + threadIdx.x / TILE * OUTPUTS + output;
    uint32_t held = t.masks[chunk][column] & t.masks[chunk][row];
    while (__popc(held) <= lower) {
        lower -= __popc(held);
        chunk++;
        held = t.masks[chunk][column] & t.masks[chunk][row];
    }
    int bit = 0;
#pragma unroll
    for (int step = WARP / 2; step; step /= 2)
        bit += __popc(held & ~(ALL_LANES << (bit + step))) <= lower ? step : 0;
    return chunk * WARP + bit;
}

template <int TILE, typename Entry>
DEVICE void count_zeros(tables<TILE> &t, const vxr_median_plan &plan, const Entry *sorted,
                        int chunks, int *zeros)
{
    const auto has_zeros = [=](int chunk) {
        return chunk < chunks && !key_of(sorted[chunk * WARP]);
    };
    for (int round = 0; has_zeros(round); round += ROUND) {
        fill_masks(t, plan, sorted + round * WARP, chunks - round, true);
        __syncthreads();
        for (int group = 0; group < ROUND && has_zeros(round + group); group += GROUP)
            count_group(t, group, zeros);
        __syncthreads();
    }
}

/* `lower` is how many samples of each window sort before its median, or -1 for no output. */
template <int TILE, typename Entry>
DEVICE void find_medians(tables<TILE> &t, const vxr_median_plan &plan, const Entry *sorted,
                         int chunks, int *lower, uint32_t *medians)
{
    const auto is_searching = [=] { return (lower[0] & lower[1] & lower[2] & lower[3]) >= 0; };
    int round = 0;
    do {
        fill_masks(t, plan, sorted + round * WARP, chunks - round, false);
        __syncthreads();
        int last[OUTPUTS] = {-1, -1, -1,
                             -1}; /* `lower` at the last group searched, and its chunk */
        const int end = VXR_MIN(chunks - round, ROUND);
        for (int group = 0; group < end && is_searching(); group += GROUP) {
            int counts[OUTPUTS] = {0};
            count_group(t, group, counts);
#pragma unroll
            for (int i = 0; i < OUTPUTS; i++) {
                last[i] = lower[i] >= 0 ? lower[i] * ROUND + group : last[i];
                lower[i] -= counts[i];
            }
        }
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++)
            if (last[i] >= 0 && lower[i] < 0)
                medians[i] = key_of(
                    sorted[round * WARP + locate(t, i, last[i] & (ROUND - 1), last[i] / ROUND)]);
        round += ROUND;
    } while (__syncthreads_or(is_searching()));
}

template <int TILE, typename Sample, typename Entry>
DEVICE void filter_tile(tables<TILE> &t, const vxr_median_plan &plan, const block_place &block,
                        Entry *entries, Entry *spare)
{
    const int width = VXR_MIN(TILE, block.pair.target.width - block.x);
    const int height = VXR_MIN(TILE, block.pair.target.height - block.y);
    const vxr_rect footprint = footprint_of(plan, block, width, height);
    const int count = footprint.width * footprint.height, chunks = VXR_DIVIDE_UP(count, WARP);
    gather<THREADS<TILE>, Sample>(
        plan, block.pair.source, block.channel, footprint, [=](int index, int x, int y, Entry key) {
            entries[index] = key << 2 * QUARTER<Entry> | (uint32_t)(y << QUARTER<Entry> | x);
        });
    if (count + (int)threadIdx.x < chunks * WARP)
        entries[count + threadIdx.x] = NOWHERE<Entry>;
    __syncthreads();
    for (int byte = 0; byte < (int)sizeof(Sample); byte++) {
        sort_by_byte(t, entries, spare, chunks, byte);
        __syncthreads();
        Entry *sorted = spare;
        spare = entries;
        entries = sorted;
    }

    int zeros[OUTPUTS] = {0};
    if (plan.keys.skips_zeros)
        count_zeros(t, plan, entries, chunks, zeros);
    const int x = threadIdx.x % TILE, y = threadIdx.x / TILE * OUTPUTS;
    uint32_t medians[OUTPUTS] = {0};
#pragma unroll 1
    for (int pass = 0; pass <= (plan.even == VXR_EVEN_MEAN); pass++) {
        const bool upper = pass || plan.even == VXR_EVEN_UPPER;
        int lower[OUTPUTS];
        uint32_t found[OUTPUTS] = {0};
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++)
            lower[i] = x < width && y + i < height
                           ? vxr_median_rank(plan.width * plan.height, zeros[i], upper)
                           : -1;
        find_medians(t, plan, entries, chunks, lower, found);
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++)
            medians[i] = pass ? vxr_median_mean(keys_for<Sample>(plan.keys), medians[i], found[i])
                              : found[i];
    }
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++)
        if (x < width && y + i < height)
            put<Sample>(plan, block, x, y + i, medians[i]);
}

/* A block sorts between two lists of `capacity` entries: in shared memory after the tables, or
 * else in its part of `scratch`. */
template <int TILE, typename Sample, typename Entry>
static __global__ void __launch_bounds__(THREADS<TILE>, 1024 / THREADS<TILE>)
    median_rank(const __grid_constant__ vxr_median_work work, int capacity, void *scratch)
{
    extern __shared__ uint4 shared[];
    tables<TILE> &t = *(tables<TILE> *)shared;
    Entry *entries = TILE == LARGE && scratch ? (Entry *)scratch + (size_t)blockIdx.x * 2 * capacity
                                              : (Entry *)(&t + 1);
    const int channels = work.plan.channels;
    const int across = VXR_DIVIDE_UP(work.width, TILE) * channels;
    const int64_t each = (int64_t)across * VXR_DIVIDE_UP(work.height, TILE);
    for (int64_t index = blockIdx.x; index < each * work.count; index += gridDim.x) {
        const int column = (int)(index % each % across), row = (int)(index % each / across);
        const block_place block = {vxr_median_pair_at(&work, (int)(index / each)),
                                   column % channels, column / channels * TILE, row * TILE};
        if (block.x < block.pair.target.width && block.y < block.pair.target.height)
            filter_tile<TILE, Sample>(t, work.plan, block, entries, entries + capacity);
    }
}

static int footprint_entries(const vxr_median_plan *plan, int tile)
{
    return VXR_ROUND_UP((tile + plan->width - 1) * (tile + plan->height - 1), WARP);
}

template <int TILE, typename Sample, typename Entry>
static vxr_status launch(vxr_job *job, const vxr_median_work *work, int shared_limit)
{
    const int capacity = footprint_entries(&work->plan, TILE);
    const size_t lists = 2 * (size_t)capacity * sizeof(Entry);
    int64_t blocks = (int64_t)VXR_DIVIDE_UP(work->width, TILE) * VXR_DIVIDE_UP(work->height, TILE) *
                     work->plan.channels * work->count;
    size_t shared = sizeof(tables<TILE>) + lists;
    void *scratch = NULL;
    if (shared > (size_t)shared_limit) {
        shared = sizeof(tables<TILE>);
        blocks = VXR_MIN(blocks, job->info->multiprocessors);
        blocks = VXR_MIN(blocks, (int64_t)(MAX_SCRATCH / lists));
        scratch = vxr_job_scratch(job, blocks, lists);
        VXR_TRY(job->status);
    }
    const auto kernel = median_rank<TILE, Sample, Entry>;
    if (shared > 48 << 10)
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_limit);
    kernel<<<(unsigned)VXR_MIN(blocks, INT32_MAX), THREADS<TILE>, shared, job->native>>>(
        *work, capacity, scratch);
    return VXR_OK;
}

template <typename Sample>
static vxr_status choose_tile(vxr_job *job, const vxr_median_work *work)
{
    const vxr_median_plan *plan = &work->plan;
    int shared_limit = 0;
    cudaDeviceGetAttribute(&shared_limit, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                           job->info->index);

    /* A short entry has a byte for each coordinate, and 255 belongs to NOWHERE. */
    static_assert(SMALL_FOOTPRINT / SMALL <= UINT8_MAX, "a small tile's entries must be short");
    using Short = std::conditional_t<sizeof(Sample) < 4, uint32_t, uint64_t>;
    const int longest = VXR_MAX(plan->width, plan->height),
              entries = footprint_entries(plan, SMALL);
    if (entries <= SMALL_FOOTPRINT &&
        sizeof(tables<SMALL>) + 2 * entries * sizeof(Short) <= (size_t)shared_limit)
        return launch<SMALL, Sample, Short>(job, work, shared_limit);
    if (LARGE + longest - 1 <= UINT8_MAX)
        return launch<LARGE, Sample, Short>(job, work, shared_limit);
    return launch<LARGE, Sample, uint64_t>(job, work, shared_limit);
}

vxr_status vxr_median_rank_cuda(vxr_job *job, const vxr_median_work *work)
{
    return work->plan.sample_size == 1   ? choose_tile<uint8_t>(job, work)
           : work->plan.sample_size == 2 ? choose_tile<uint16_t>(job, work)
                                         : choose_tile<uint32_t>(job, work);
}
