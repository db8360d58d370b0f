/* Any window of a few samples: each output runs them through the next larger network of its own.
 *
 * The spare inputs, and the samples that are left out, become the least and the greatest key in
 * turn, which leaves the median where it was. */
#include "filter/median_kernels.cuh"
#include "median_networks_padded.h"

constexpr int MAX_SAMPLES = 25;
constexpr int COLUMNS = 2 * WARP, ROWS = 16; /* of a block's outputs */
constexpr int THREAD_ROWS = 4, THREADS = COLUMNS * THREAD_ROWS;
constexpr int MAX_FOOTPRINT = COLUMNS * (ROWS + MAX_SAMPLES - 1);

/* Bytes from a window's first key to each of its others. */
struct offsets {
    int of[MAX_SAMPLES];
};

#define KEYS uint32_t
#define INPUT(x, y) keys[(y)*WIDTH + (x)]
#define OUTPUT(x, y, value) middle[y] = (value)
#define LESSER(a, b) min(a, b)
#define GREATER(a, b) max(a, b)
#define OTHER(a, b, lesser, serial) max(a, b)

#define DEFINE_NETWORK(name, window_width, window_height, ...)                                     \
    struct padded_##name {                                                                         \
        static constexpr int WIDTH = window_width, INPUTS = window_width * window_height;          \
        static_assert(INPUTS % 2 && INPUTS <= MAX_SAMPLES, "not a size that can be padded");       \
        DEVICE void run(const uint32_t *keys, uint32_t *middle)                                    \
        {                                                                                          \
            VXR_MEDIAN_STEPS_##name                                                                \
        }                                                                                          \
    };
VXR_MEDIAN_NETWORKS(DEFINE_NETWORK)

template <typename Network, typename Sample, bool SKIPS_ZEROS>
DEVICE uint32_t select_median(const vxr_median_plan &plan, const uint32_t *window,
                              const offsets &offset)
{
    uint32_t keys[Network::INPUTS], middle[2], filler = 0;
#pragma unroll
    for (int i = 0; i < Network::INPUTS; i++) {
        const uint32_t key = *(const uint32_t *)((const char *)window + offset.of[i]);
        const bool spare = i >= plan.width * plan.height || (SKIPS_ZEROS && key == 0);
        keys[i] = spare ? filler : key;
        filler = spare ? ~filler : filler;
    }
    Network::run(keys, middle);

    /* An odd number of fillers leaves an even count, or else none at all. */
    if (plan.even == VXR_EVEN_LOWER || !filler || (SKIPS_ZEROS && middle[0] == 0))
        return middle[0];
    return plan.even == VXR_EVEN_UPPER
               ? middle[1]
               : vxr_median_mean(keys_for<Sample>(plan.keys), middle[0], middle[1]);
}

template <typename Network, typename Sample>
static __global__ void __launch_bounds__(THREADS)
    median_padded(const __grid_constant__ vxr_median_work work, grid_start start,
                  const __grid_constant__ offsets offset)
{
    __shared__ uint32_t keys[MAX_FOOTPRINT];
    const vxr_median_plan &plan = work.plan;
    vxr_await_earlier_work();
    const block_place block = place_block(work, start, COLUMNS, ROWS);
    const vxr_median_pair &pair = block.pair;
    if (block.x >= pair.target.width || block.y >= pair.target.height)
        return;
    const vxr_rect footprint = footprint_of(plan, block, COLUMNS, ROWS);
    gather<THREADS, Sample>(plan, pair.source, block.channel, footprint,
                            [](int index, int, int, uint32_t key) { keys[index] = key; });
    __syncthreads();

    const int x = threadIdx.x % COLUMNS;
    const int rows = block.x + x < pair.target.width ? min(ROWS, pair.target.height - block.y) : 0;
#pragma unroll 1
    for (int y = threadIdx.x / COLUMNS; y < rows; y += THREAD_ROWS) {
        const uint32_t *window = &keys[y * footprint.width + x];
        put<Sample>(plan, block, x, y,
                    plan.keys.skips_zeros
                        ? select_median<Network, Sample, true>(plan, window, offset)
                        : select_median<Network, Sample, false>(plan, window, offset));
    }
}

template <typename Network>
static bool launch(const vxr_job *job, const vxr_median_work *work)
{
    const vxr_median_plan *plan = &work->plan;
    if (plan->width * plan->height > Network::INPUTS)
        return false;
    offsets offset = {};
    for (int i = 0; i < plan->width * plan->height; i++)
        offset.of[i] =
            (i / plan->width * (COLUMNS + plan->width - 1) + i % plan->width) * sizeof(uint32_t);
    const auto kernel = plan->sample_size == 1   ? median_padded<Network, uint8_t>
                        : plan->sample_size == 2 ? median_padded<Network, uint16_t>
                                                 : median_padded<Network, uint32_t>;
    each_grid(work, COLUMNS, ROWS, [&](dim3 grid, grid_start start) {
        vxr_launch_early(job, kernel, grid, THREADS, *work, start, offset);
    });
    return true;
}

bool vxr_median_padded_cuda(const vxr_job *job, const vxr_median_work *work)
{
#define TRY_NETWORK(name, ...) launch<padded_##name>(job, work) ||
    return VXR_MEDIAN_NETWORKS(TRY_NETWORK) false;
}
