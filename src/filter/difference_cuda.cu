/* One launch a frame, which reads and writes each byte once. A thread moves runs of samples as wide
 * words, or sample by sample at an image's edge and where a caller's rows are not aligned. */
#include "core/early_launch.cuh"
#include "filter/difference_words.cuh"

enum {
    THREADS = 256,
    WARP = 32,
    PATCH_WIDTH = 8, /* a thread's pixels of a mask */
    PATCH_HEIGHT = 4,
    MAX_TILE_WARPS = 16,
    TALLY_COUNT_BITS = 36, /* the tally counts changes below, and finished tiles above */
};

/* A thread's samples of any other comparison. Longer runs of a u32 average would leave a warp's
 * accesses too far apart. */
template <vxr_format SAMPLE, bool AVERAGES>
constexpr int run_length = SAMPLE == VXR_U8 && !AVERAGES ? 16 : 8;

template <vxr_format SAMPLE, bool AVERAGES, vxr_comparison COMPARISON, int N>
static __device__ void compare_run(const vxr_difference_work &work, int x, int y)
{
    constexpr int SIZE = size_of<SAMPLE>;
    constexpr int IN = COMPARISON == VXR_COMPARE_WIDE_RESTORE ? 2 * SIZE : SIZE;
    constexpr int OUT = COMPARISON == VXR_COMPARE_WIDE_RESIDUAL ? 2 * SIZE : SIZE;
    const run<IN, N> input = run_at<IN, N>(work.input, x, y);
    const run<SIZE, N> reference = run_at<SIZE, N>(work.reference, x, y);
    const run<OUT, N> output = compare_runs<SAMPLE, COMPARISON, OUT>(work, input, reference);
    run_at<OUT, N>(work.output, x, y) = output;
    if constexpr (COMPARISON == VXR_COMPARE_RESTORE || COMPARISON == VXR_COMPARE_WIDE_RESTORE)
        follow<SAMPLE, AVERAGES>(work, output, reference, x, y);
    else
        follow<SAMPLE, AVERAGES>(work, input, reference, x, y);
}

template <vxr_format SAMPLE, bool AVERAGES, vxr_comparison COMPARISON>
static __global__ void compare(const __grid_constant__ vxr_difference_work work, int row_samples,
                               unsigned row_runs, bool aligned)
{
    constexpr int N = run_length<SAMPLE, AVERAGES>;
    const unsigned index = blockIdx.x * THREADS + threadIdx.x;
    const int y = index / row_runs, x = index % row_runs * N;
    vxr_await_earlier_work();
    if (y >= work.input.height)
        return;
    if (aligned && x + N <= row_samples)
        return compare_run<SAMPLE, AVERAGES, COMPARISON, N>(work, x, y);
#pragma unroll 1
    for (int i = x; i < min(x + N, row_samples); i++)
        compare_run<SAMPLE, AVERAGES, COMPARISON, 1>(work, i, y);
}

struct totals {
    uint32_t count, sum;
};

template <vxr_format SAMPLE, int CHANNELS, int SIZE, int N>
static __device__ run<1, N / CHANNELS> mark(const vxr_difference_work &work, run<SIZE, N> distances,
                                            totals *patch)
{
    run<SIZE, N> changed;
#pragma unroll
    for (int i = 0; i < changed.WORDS; i++) {
        changed.words[i] = above<SAMPLE>(distances.words[i], in_each_lane<SAMPLE>(work.threshold));
        patch->sum = add_lanes<SAMPLE>(distances.words[i], patch->sum);
    }
    run<1, N / CHANNELS> mask;
    if constexpr (SIZE * CHANNELS == 1) {
        mask = changed;
    } else {
#pragma unroll
        for (int i = 0; i < N / CHANNELS; i++) {
            uint32_t any = 0;
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                any |= changed.get(i * CHANNELS + c);
            mask.put(i, any);
        }
    }
#pragma unroll
    for (int i = 0; i < mask.WORDS; i++)
        patch->count = add_lanes<VXR_U8>(mask.words[i] & in_each_lane<VXR_U8>(1), patch->count);
    return mask;
}

template <vxr_format SAMPLE, bool AVERAGES, int CHANNELS, int WIDTH, int HEIGHT>
static __device__ void mask_rows(const vxr_difference_work &work, int x, int y, totals *patch)
{
    constexpr int SIZE = size_of<SAMPLE>, N = WIDTH * CHANNELS;
    run<SIZE, N> frame[HEIGHT], reference[HEIGHT];
#pragma unroll
    for (int r = 0; r < HEIGHT; r++) {
        frame[r] = run_at<SIZE, N>(work.input, x * CHANNELS, y + r);
        reference[r] = run_at<SIZE, N>(work.reference, x * CHANNELS, y + r);
    }
#pragma unroll
    for (int r = 0; r < HEIGHT; r++) {
        const run<1, WIDTH> mask = mark<SAMPLE, CHANNELS>(
            work, compare_runs<SAMPLE, VXR_COMPARE_ABSOLUTE, SIZE>(work, frame[r], reference[r]),
            patch);
        /* Before the store, so that the average's load need not wait for the frame's. */
        follow<SAMPLE, AVERAGES>(work, frame[r], reference[r], x * CHANNELS, y + r);
        if (work.output.data)
            run_at<1, WIDTH>(work.output, x, y + r) = mask;
    }
}

/* The thread at each block's top left corner adds up its patches. */
static __device__ void put_block(const vxr_difference_work &work, const totals (*patches)[WARP],
                                 int x, int y)
{
    if (((x | y) & (work.block - 1)) || x >= work.input.width || y >= work.input.height)
        return;
    totals block = {};
    for (int row = 0; row < work.block / PATCH_HEIGHT; row++) {
        for (int column = 0; column < work.block / PATCH_WIDTH; column++) {
            block.count += patches[threadIdx.y + row][threadIdx.x + column].count;
            block.sum += patches[threadIdx.y + row][threadIdx.x + column].sum;
        }
    }
    const int shift = __ffs(work.block) - 1;
    if (work.block_counts.data)
        run_at<4, 1>(work.block_counts, x >> shift, y >> shift).words[0] = block.count;
    if (work.block_sums.data)
        run_at<4, 1>(work.block_sums, x >> shift, y >> shift).words[0] = block.sum;
}

/* By one warp. The last tile to finish hands the tally over, so nothing need be cleared first. */
static __device__ void put_count(const vxr_difference_work &work, const totals (*patches)[WARP])
{
    uint32_t count = 0;
    for (int row = 0; row < blockDim.y; row++)
        count += patches[row][threadIdx.x].count;
    for (int step = WARP / 2; step; step /= 2)
        count += __shfl_down_sync(~0u, count, step);
    if (threadIdx.x != 0)
        return;
    const unsigned long long tile = 1ull << TALLY_COUNT_BITS;
    const uint64_t tally = atomicAdd((unsigned long long *)work.tally, tile + count) + tile + count;
    if (tally / tile == gridDim.x) {
        *work.count = tally % tile;
        *work.tally = 0;
    }
}

template <vxr_format SAMPLE, bool AVERAGES, int CHANNELS>
static __global__ void __launch_bounds__(WARP *MAX_TILE_WARPS)
    mask(const __grid_constant__ vxr_difference_work work, unsigned row_tiles, bool aligned)
{
    constexpr int BATCH = AVERAGES ? 1 : VXR_MAX(PATCH_HEIGHT / (size_of<SAMPLE> * CHANNELS), 1);
    __shared__ totals patches[MAX_TILE_WARPS][WARP];
    const int width = work.input.width, height = work.input.height;
    const int x = (blockIdx.x % row_tiles * WARP + threadIdx.x) * PATCH_WIDTH;
    const int y = (blockIdx.x / row_tiles * blockDim.y + threadIdx.y) * PATCH_HEIGHT;

    vxr_await_earlier_work();
    totals patch = {};
    if (aligned && x + PATCH_WIDTH <= width && y + PATCH_HEIGHT <= height) {
#pragma unroll 1
        for (int row = y; row < y + PATCH_HEIGHT; row += BATCH)
            mask_rows<SAMPLE, AVERAGES, CHANNELS, PATCH_WIDTH, BATCH>(work, x, row, &patch);
    } else {
#pragma unroll 1
        for (int row = y; row < min(y + PATCH_HEIGHT, height); row++)
#pragma unroll 1
            for (int column = x; column < min(x + PATCH_WIDTH, width); column++)
                mask_rows<SAMPLE, AVERAGES, CHANNELS, 1, 1>(work, column, row, &patch);
    }

    patches[threadIdx.y][threadIdx.x] = patch;
    __syncthreads();
    if (work.block_counts.data || work.block_sums.data)
        put_block(work, patches, x, y);
    if (work.count && threadIdx.y == blockDim.y - 1)
        put_count(work, patches);
}

static bool rows_aligned(const vxr_pixels *pixels, size_t bytes)
{
    return ((uintptr_t)pixels->data | pixels->pitch) % bytes == 0;
}

template <vxr_format SAMPLE, bool AVERAGES>
static void launch_mask(const vxr_job *job, const vxr_difference_work *work)
{
    void (*const kernels[])(vxr_difference_work, unsigned,
                            bool) = {mask<SAMPLE, AVERAGES, 1>, mask<SAMPLE, AVERAGES, 2>,
                                     mask<SAMPLE, AVERAGES, 3>, mask<SAMPLE, AVERAGES, 4>};
    const dim3 tile(WARP, VXR_MAX(work->block / PATCH_HEIGHT, 4));
    const unsigned across = VXR_DIVIDE_UP(work->input.width, WARP * PATCH_WIDTH);
    const unsigned down = VXR_DIVIDE_UP(work->input.height, tile.y * PATCH_HEIGHT);
    const bool aligned =
        rows_aligned(&work->input, WIDEST_ACCESS) && rows_aligned(&work->output, PATCH_WIDTH);
    vxr_launch_early(job, kernels[vxr_format_channels(work->input.format) - 1], across * down, tile,
                     *work, across, aligned);
}

template <vxr_format SAMPLE, bool AVERAGES>
static void launch_comparison(const vxr_job *job, const vxr_difference_work *work)
{
    void (*kernels[VXR_COMPARE_MASK])(vxr_difference_work, int, unsigned,
                                      bool) = {compare<SAMPLE, AVERAGES, VXR_COMPARE_SUBTRACT>,
                                               compare<SAMPLE, AVERAGES, VXR_COMPARE_ABSOLUTE>};
    if constexpr (SAMPLE != VXR_F32) {
        kernels[VXR_COMPARE_RESIDUAL] = compare<SAMPLE, AVERAGES, VXR_COMPARE_RESIDUAL>;
        kernels[VXR_COMPARE_WIDE_RESIDUAL] = compare<SAMPLE, AVERAGES, VXR_COMPARE_WIDE_RESIDUAL>;
        kernels[VXR_COMPARE_RESTORE] = compare<SAMPLE, AVERAGES, VXR_COMPARE_RESTORE>;
        kernels[VXR_COMPARE_WIDE_RESTORE] = compare<SAMPLE, AVERAGES, VXR_COMPARE_WIDE_RESTORE>;
    }
    const int row_samples = work->input.width * vxr_format_channels(work->input.format);
    const unsigned row_runs = VXR_DIVIDE_UP(row_samples, (run_length<SAMPLE, AVERAGES>));
    const bool aligned =
        rows_aligned(&work->input, WIDEST_ACCESS) && rows_aligned(&work->output, WIDEST_ACCESS);
    vxr_launch_early(job, kernels[work->comparison],
                     VXR_DIVIDE_UP(row_runs * work->input.height, THREADS), THREADS, *work,
                     row_samples, row_runs, aligned);
}

template <vxr_format SAMPLE>
static void launch(const vxr_job *job, const vxr_difference_work *work)
{
    const bool averages = work->follow == VXR_FOLLOW_AVERAGE;
    if (work->comparison == VXR_COMPARE_MASK)
        (averages ? launch_mask<SAMPLE, true> : launch_mask<SAMPLE, false>)(job, work);
    else
        (averages ? launch_comparison<SAMPLE, true> : launch_comparison<SAMPLE, false>)(job, work);
}

void vxr_difference_cuda(const vxr_job *job, const vxr_difference_work *work)
{
    switch (vxr_format_sample(work->reference.format)) {
    case VXR_U8:
        return launch<VXR_U8>(job, work);
    case VXR_U16:
        return launch<VXR_U16>(job, work);
    default:
        return launch<VXR_F32>(job, work);
    }
}
