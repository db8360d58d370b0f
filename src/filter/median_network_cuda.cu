/* Small windows: generated selection networks, in registers.
 *
 * A block copies its footprint to shared memory as keys, and each thread then computes a tile four
 * outputs wide. Where the GPU has packed 16-bit minima, each word holds two keys, a band of rows
 * apart, so that one pass through the network serves two tiles. */
#include "filter/median_cuda.h"
#include "median_networks_cuda.h"

enum {
    COLUMNS = 4 * WARP, /* outputs across a block */
    BAND = 16,          /* outputs down a block, for each key of a word */
    MARGIN = 4,         /* room for the window on each side, which keeps quads aligned */
    STRIDE = COLUMNS + 2 * MARGIN,
    PACKED_FROM = 90, /* the compute capability that has those minima */
};

template <typename Sample>
constexpr int BANDS = sizeof(Sample) < 4 && ARCHITECTURE >= PACKED_FROM ? 2 : 1;

VXR_INLINE int block_rows(int sample_size)
{
    return sample_size < 4 ? 2 * BAND : BAND;
}

/* Four neighbouring samples. */
template <typename Sample>
struct __align__(4 * sizeof(Sample)) quad
{
    uint32_t words[sizeof(Sample)];
};

/* From one band of four words. */
template <typename Sample>
DEVICE quad<Sample> make_quad(const uint32_t (&w)[4], int band)
{
    const uint32_t pick = (sizeof(Sample) == 1 ? 0x40 : 0x5410) + 0x2222 * band;
    const uint32_t first = __byte_perm(w[0], w[1], pick), second = __byte_perm(w[2], w[3], pick);
    if constexpr (sizeof(Sample) == 1)
        return {{__byte_perm(first, second, 0x5410)}};
    else if constexpr (sizeof(Sample) == 2)
        return {{first, second}};
    else
        return {{w[0], w[1], w[2], w[3]}};
}

/* Sample `index` of each band's quad, in one word. A byte is doubled, which keeps its order. */
template <typename Sample>
DEVICE uint32_t interleave(const quad<Sample> *bands, int index)
{
    const int word = index * sizeof(Sample) / 4;
    const uint32_t low = bands[0].words[word], high = BANDS<Sample> == 2 ? bands[1].words[word] : 0;
    return sizeof(Sample) == 1   ? __byte_perm(low, high, 0x4400 + 0x1111 * index)
           : sizeof(Sample) == 2 ? __byte_perm(low, high, 0x5410 + 0x2222 * (index % 2))
                                 : low;
}

/* Turns the samples of a word into keys, or back. */
template <typename Sample, bool SKIPS_ZEROS, bool TO_KEYS>
DEVICE uint32_t convert(vxr_median_keys keys, uint32_t word)
{
    keys = keys_for<Sample>(keys);
    keys.skips_zeros = SKIPS_ZEROS;
    const auto one = [&](uint32_t value) {
        return TO_KEYS ? vxr_median_key(keys, value) : vxr_median_sample(keys, value);
    };
    if (BANDS<Sample> == 1)
        return one(word);
    return SKIPS_ZEROS ? __byte_perm(one(word & 0xffff), one(word >> 16), 0x5410)
                       : word ^ keys.sign * 0x10001;
}

template <typename Network, typename Sample, bool TO_KEYS, int ROWS, int COUNT>
DEVICE void convert_all(const vxr_median_keys &keys, uint32_t (&words)[ROWS][COUNT])
{
    if (keys.plain || sizeof(Sample) == 1)
        return;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
#pragma unroll
        for (uint32_t &word : words[row])
            word = convert<Sample, Network::SKIPS_ZEROS, TO_KEYS>(keys, word);
}

template <typename Sample>
DEVICE bool is_aligned(const vxr_median_plan &plan, const vxr_pixels &image, int x)
{
    const size_t address = (size_t)image.data + (ptrdiff_t)x * sizeof(Sample);
    return plan.channels == 1 && (address | image.pitch) % sizeof(quad<Sample>) == 0;
}

/* Fills `keys` for the block whose first output is (x, y). Each warp takes whole rows, in quads;
 * the margins and whatever lies beyond the image's sides are then gathered one by one. */
template <typename Network, typename Sample>
DEVICE void stage(const vxr_median_plan &plan, const vxr_median_pair &pair, int channel, int x,
                  int y, uint32_t (*keys)[STRIDE])
{
    constexpr int ROWS = BAND + Network::HEIGHT - 1, WARPS = BAND / Network::TILE_HEIGHT;
    constexpr int TURNS = VXR_DIVIDE_UP(ROWS, WARPS), LEFT = Network::WIDTH / 2;
    constexpr int B = BANDS<Sample>;
    static_assert(TURNS * B <= WARP && LEFT <= MARGIN, "the window is too large");
    const vxr_pixels &source = pair.source;
    const int lane = threadIdx.x, warp = threadIdx.y;
    const int left = pair.x + x - plan.anchor_x + LEFT, top = pair.y + y - plan.anchor_y;

    /* The columns, counted from `left`, that whole quads cover, and the end of those needed. */
    const int first = VXR_MAX(3 - left, 0) & ~3;
    const int end = VXR_MAX(VXR_MIN(source.width - left, (int)COLUMNS) & ~3, first);
    const int needed = VXR_MIN(pair.target.width - x, (int)COLUMNS) + Network::WIDTH - 1 - LEFT;
    const bool covered = 4 * lane >= first && 4 * lane < end;

    const Sample *start = (const Sample *)source.data + (left + 4 * lane) * plan.channels + channel;
    const auto has_turn = [=](int turn) {
        return (turn + 1) * WARPS <= ROWS || warp < ROWS % WARPS;
    };
    quad<Sample> quads[TURNS][B];
    if (is_aligned<Sample>(plan, source, left) && top >= 0 &&
        top + ROWS + (B - 1) * BAND <= source.height) {
        const char *at = (const char *)start + (top + warp) * source.pitch;
#pragma unroll
        for (int turn = 0; turn < TURNS; turn++, at += WARPS * source.pitch)
#pragma unroll
            for (int band = 0; band < B; band++)
                if (covered && has_turn(turn))
                    quads[turn][band] =
                        load_global((const quad<Sample> *)(at + band * BAND * source.pitch));
    } else {
        /* Each lane applies the border to one of its warp's rows. */
        const int lane_row = vxr_border_index(
            plan.border, top + warp + lane / B % TURNS * WARPS + lane % B * BAND, source.height);
#pragma unroll
        for (int i = 0; i < TURNS * B; i++) {
            const int row = __shfl_sync(ALL_LANES, lane_row, i);
            const Sample *at = (const Sample *)((const char *)start + (uint32_t)row * source.pitch);
            const auto sample = [&](int index) -> uint32_t {
                return covered && row >= 0 ? __ldg(at + index * plan.channels) : plan.border_sample;
            };
            quads[i / B][i % B] =
                make_quad<Sample>({sample(0), sample(1), sample(2), sample(3)}, 0);
        }
    }

    const int before = LEFT + first, loose = (before + VXR_MAX(needed - end, 0)) * ROWS;
    for (int i = warp * WARP + lane; i < loose; i += WARPS * WARP) {
        const int row = i % ROWS,
                  column = i / ROWS < before ? i / ROWS - LEFT : i / ROWS - before + end;
        quad<Sample> bands[B];
#pragma unroll
        for (int band = 0; band < B; band++)
            bands[band].words[0] =
                fetch<Sample>(plan, source, channel, left + column, top + row + band * BAND);
        uint32_t word[1][1] = {{interleave(bands, 0)}};
        convert_all<Network, Sample, true>(plan.keys, word);
        keys[row][MARGIN + column] = word[0][0];
    }

    uint32_t words[TURNS][4];
#pragma unroll
    for (int i = 0; i < 4 * TURNS; i++)
        words[i / 4][i % 4] = interleave(quads[i / 4], i % 4);
    convert_all<Network, Sample, true>(plan.keys, words);
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++)
        if (covered && has_turn(turn))
            *(uint4 *)&keys[warp + turn * WARPS][MARGIN + 4 * lane] = {
                words[turn][0], words[turn][1], words[turn][2], words[turn][3]};
}

/* Writes a thread's tile, whose first output is (x, y). */
template <typename Network, typename Sample>
DEVICE void write_tile(const vxr_median_plan &plan, const vxr_pixels &target, int channel, int x,
                       int y, uint32_t (&medians)[Network::TILE_HEIGHT][4])
{
    constexpr int B = BANDS<Sample>, ROWS = Network::TILE_HEIGHT;
    convert_all<Network, Sample, false>(plan.keys, medians);
    char *at = (char *)((Sample *)vxr_pixels_row(&target, y) + x * plan.channels + channel);
    if (is_aligned<Sample>(plan, target, 0) && x + 4 <= target.width &&
        y + ROWS + (B - 1) * BAND <= target.height) {
#pragma unroll
        for (int row = 0; row < ROWS; row++, at += target.pitch)
#pragma unroll
            for (int band = 0; band < B; band++)
                store_global((quad<Sample> *)(at + band * BAND * target.pitch),
                             make_quad<Sample>(medians[row], band));
        return;
    }
#pragma unroll
    for (int row = 0; row < ROWS; row++, at += target.pitch)
#pragma unroll
        for (int band = 0; band < B; band++)
#pragma unroll
            for (int i = 0; i < 4; i++)
                if (x + i < target.width && y + row + band * BAND < target.height)
                    store_global((Sample *)(at + band * BAND * target.pitch) + i * plan.channels,
                                 (Sample)(medians[row][i] >> 16 * band));
}

/* Reading the whole quad lets the compiler merge a row's loads. */
DEVICE uint32_t read_key(const uint32_t *row, int column)
{
    const uint4 q = ((const uint4 *)row)[column / 4];
    return column % 4 == 0 ? q.x : column % 4 == 1 ? q.y : column % 4 == 2 ? q.z : q.w;
}

/* Minima and additions share one unit, while the multiplier idles. So two maxima in three are taken
 * as a + b - minimum, multiplying by a 1 that the compiler cannot see. */
DEVICE uint32_t multiply_add(uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t result;
    asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
}

#define KEYS uint32_t
#define INPUT(x, y) read_key(keys + (y)*STRIDE, MARGIN - WIDTH / 2 + (x))
#define OUTPUT(x, y, value) medians[y][x] = (value)
#define LESSER(a, b) (PACKED ? __vminu2(a, b) : min(a, b))
#define GREATER(a, b) (PACKED ? __vmaxu2(a, b) : max(a, b))
#define OTHER(a, b, lesser, serial)                                                                \
    ((serial) % 3 < 2 ? multiply_add(lesser, -unit, multiply_add(a, unit, b)) : GREATER(a, b))
#define ONE() (PACKED ? 0x10001u : 1u)
#define SUM(a, b) ((a) + (b))
#define BIT(value, number) (((value) >> (number)&ONE()) * (PACKED ? 0xffffu : ~0u))
#define PICK(mask, set, clear) (((set) & (mask)) | ((clear) & ~(mask)))

#define DEFINE_NETWORK(name, window_width, window_height, tile_width, tile_height, skips_zeros)    \
    struct network_##name {                                                                        \
        static constexpr int WIDTH = window_width, HEIGHT = window_height;                         \
        static constexpr int TILE_HEIGHT = tile_height;                                            \
        static constexpr bool SKIPS_ZEROS = skips_zeros;                                           \
        static_assert(tile_width == 4, "a thread writes quads");                                   \
        template <bool PACKED>                                                                     \
        DEVICE void run(const uint32_t *keys, uint32_t unit, uint32_t (*medians)[4])               \
        {                                                                                          \
            VXR_MEDIAN_STEPS_##name                                                                \
        }                                                                                          \
    };
VXR_MEDIAN_NETWORKS(DEFINE_NETWORK)

template <typename Network, typename Sample>
static __global__ void __launch_bounds__(WARP *BAND / Network::TILE_HEIGHT)
    median_network(const __grid_constant__ vxr_median_work work, grid_start start, uint32_t unit)
{
    __shared__ __align__(16) uint32_t keys[BAND + Network::HEIGHT - 1][STRIDE];
    const block_place block = place_block(work, start, COLUMNS, block_rows(sizeof(Sample)));
    const vxr_pixels &target = block.pair.target;
    const int column = 4 * threadIdx.x, row = Network::TILE_HEIGHT * threadIdx.y;

    /* A block has the same rows on every GPU, so without packed minima it may take two passes. */
#pragma unroll 1
    for (int pass = 0; pass < block_rows(sizeof(Sample)); pass += BAND * BANDS<Sample>) {
        const int x = block.x, y = block.y + pass;
        if (x >= target.width || y >= target.height)
            return;
        if (pass)
            __syncthreads();
        stage<Network, Sample>(work.plan, block.pair, block.channel, x, y, keys);
        __syncthreads();
        uint32_t medians[Network::TILE_HEIGHT][4];
        Network::template run<BANDS<Sample> == 2>(&keys[row][column], unit, medians);
        write_tile<Network, Sample>(work.plan, target, block.channel, x + column, y + row, medians);
    }
}

template <typename Network>
static bool launch(const vxr_job *job, const vxr_median_work *work)
{
    const vxr_median_plan *plan = &work->plan;
    if (plan->width != Network::WIDTH || plan->height != Network::HEIGHT ||
        plan->keys.skips_zeros != Network::SKIPS_ZEROS || plan->even != VXR_EVEN_LOWER)
        return false;
    const auto kernel = plan->sample_size == 1   ? median_network<Network, uint8_t>
                        : plan->sample_size == 2 ? median_network<Network, uint16_t>
                                                 : median_network<Network, uint32_t>;
    const dim3 block(WARP, BAND / Network::TILE_HEIGHT);
    each_grid(work, COLUMNS, block_rows(plan->sample_size), [&](dim3 grid, grid_start start) {
        kernel<<<grid, block, 0, job->native>>>(*work, start, 1);
    });
    return true;
}

bool vxr_median_network_cuda(const vxr_job *job, const vxr_median_work *work)
{
#define TRY_NETWORK(name, ...) launch<network_##name>(job, work) ||
    return VXR_MEDIAN_NETWORKS(TRY_NETWORK) false;
}
