/* A block runs one twister, and each of its threads takes one step of a round. The words live in
 * shared memory, and the two tables in the lanes of each warp. */
#include "random/distribution.h"
#include "random/kernels.h"

enum {
    WARP = 32,
    WORDS = VXR_TWISTER_WORDS,
    ROUND = VXR_ROUND_WORDS,
    /* A round reads 351 words of the ring and writes the next 256, so one barrier is enough. */
    PHASES = 4,
    RING = PHASES * ROUND,
    NO_WRAP = 1 << 16,
};

struct recurrence {
    vxr_twister_parameters parameters;
    uint32_t recursion, tempering; /* this lane's entries */
};

static __device__ recurrence begin(const vxr_twister *twister, uint32_t *x)
{
    const vxr_twister_parameters set = twister->parameters;
    for (int i = threadIdx.x; i < WORDS; i += ROUND)
        x[i] = twister->words[i];
    __syncthreads();
    return {set, vxr_twister_product(set.recursion, threadIdx.x),
            vxr_twister_product(set.tempering, threadIdx.x)};
}

static __device__ void save(const recurrence &rule, const uint32_t *ring, size_t rounds,
                            vxr_twister *twister)
{
    if (threadIdx.x == 0)
        twister->parameters = rule.parameters;
    for (unsigned i = threadIdx.x; i < WORDS; i += ROUND)
        twister->words[i] = ring[((unsigned)rounds * ROUND + i) % RING];
}

/* Gives the thread's tempered word, if `tempered`. */
template <bool tempered, unsigned wrap = RING>
static __device__ __forceinline__ uint32_t run_round(const recurrence &rule, uint32_t *x,
                                                     unsigned round)
{
    const unsigned n = round * ROUND + threadIdx.x, middle = n + rule.parameters.middle;
    const uint32_t oldest = x[n % wrap], next = x[(n + 1) % wrap], centre = x[middle % wrap];
    const uint32_t before = x[(middle - 1) % wrap];
    const uint32_t mixed = VXR_TWISTER_MIX(rule.parameters, oldest, next, centre);
    const uint32_t word = mixed ^ __shfl_sync(~0U, rule.recursion, mixed);
    x[(n + WORDS) % wrap] = word;
    __syncthreads();
    return tempered ? word ^ __shfl_sync(~0U, rule.tempering, VXR_TWISTER_FOLD(before)) : 0;
}

template <vxr_distribution distribution>
static __device__ __forceinline__ uint32_t value_of(const vxr_values &values, uint32_t word)
{
    if (distribution == VXR_DISTRIBUTION_NORMAL)
        return vxr_bits_of(fmaf(vxr_normal_of(word), values.deviation, values.mean));
    return distribution == VXR_DISTRIBUTION_UNIFORM ? vxr_bits_of(vxr_uniform_of(word)) : word;
}

template <vxr_distribution distribution>
static __global__ void __launch_bounds__(ROUND)
    draw_segments(const vxr_draw draw, const vxr_segments segments)
{
    __shared__ uint32_t ring[RING];
    const vxr_values &values = draw.values;
    const recurrence rule = begin(&segments.starts[blockIdx.y * gridDim.x + blockIdx.x], ring);
    const bool last = blockIdx.y == gridDim.y - 1;
    const size_t first_round = blockIdx.y * segments.rounds, stride = gridDim.x * ROUND;
    const size_t rounds = last ? draw.rounds - first_round : segments.rounds;

    /* Before the target's start, this wraps round to beyond its end. */
    size_t index = first_round * stride + blockIdx.x * ROUND + threadIdx.x - draw.spent;
    const bool packed = values.width == values.count;
    for (size_t round = 0; round < rounds + last; round++, index += stride) {
        if (round == PHASES && packed) {
            /* The bulk needs no checks, and unrolled, no sums for its places in the ring. */
            uint32_t *target = values.data + index;
            const unsigned turns = (unsigned)((rounds - round) / PHASES);
            for (unsigned turn = 0; turn < turns; turn++) {
#pragma unroll
                for (int phase = 0; phase < PHASES; phase++, target += stride)
                    *target = value_of<distribution>(values, run_round<true>(rule, ring, phase));
            }
            round += (size_t)turns * PHASES;
            index += (size_t)turns * PHASES * stride;
            if (round == rounds + last)
                break;
        }
        const uint32_t word = run_round<true>(rule, ring, (unsigned)round);
        if (index < values.count) {
            const size_t gaps = packed ? 0 : index / values.width * (values.pitch - values.width);
            values.data[index + gaps] = value_of<distribution>(values, word);
        }
    }
    if (last)
        save(rule, ring, rounds, &draw.twisters[blockIdx.x]);
}

void vxr_draw_cuda(const vxr_job *job, const vxr_draw *draw, const vxr_segments *segments)
{
    const vxr_distribution distribution = draw->values.distribution;
    const auto kernel =
        distribution == VXR_DISTRIBUTION_NORMAL    ? draw_segments<VXR_DISTRIBUTION_NORMAL>
        : distribution == VXR_DISTRIBUTION_UNIFORM ? draw_segments<VXR_DISTRIBUTION_UNIFORM>
                                                   : draw_segments<VXR_DISTRIBUTION_BITS>;
    kernel<<<dim3(draw->twister_count, segments->count), ROUND, 0, job->native>>>(*draw, *segments);
}

enum {
    LEAP_ROUNDS = 64 * VXR_POLYNOMIAL_LIMBS / ROUND,
    LINE = WORDS + LEAP_ROUNDS * ROUND,
    WARPS = ROUND / WARP,
    LANE_SUMS = 11, /* a warp holds a whole state; an odd number also keeps the banks apart */
};

/* Adds the successors that 32 terms name. Their words pass through registers, two terms a step. */
static __device__ __forceinline__ void add_successors(uint32_t (&sums)[LANE_SUMS],
                                                      const uint32_t *x, uint32_t terms)
{
    uint32_t window[LANE_SUMS + 31];
#pragma unroll
    for (int i = 0; i < LANE_SUMS + 31; i++)
        window[i] = x[i];
#pragma unroll
    for (int term = 0; term < 32; term += 2) {
        const uint32_t pair = terms >> term & 3;
        if (pair == 3) {
#pragma unroll
            for (int i = 0; i < LANE_SUMS; i++)
                sums[i] ^= window[term + i] ^ window[term + i + 1];
        } else if (pair == 2) {
#pragma unroll
            for (int i = 0; i < LANE_SUMS; i++)
                sums[i] ^= window[term + i + 1];
        } else if (pair == 1) {
#pragma unroll
            for (int i = 0; i < LANE_SUMS; i++)
                sums[i] ^= window[term + i];
        }
    }
}

/* Replaces the state at `x` by the sum of its successors that the polynomial names. */
static __device__ void leap(const recurrence &rule, uint32_t *x, const vxr_polynomial *polynomial)
{
    __shared__ uint32_t terms[2 * VXR_POLYNOMIAL_LIMBS];
    for (int i = threadIdx.x; i < 2 * VXR_POLYNOMIAL_LIMBS; i += ROUND)
        terms[i] = ((const uint32_t *)polynomial->limbs)[i];
    for (int round = 0; round < LEAP_ROUNDS; round++)
        run_round<false, NO_WRAP>(rule, x, round);

    const int first = threadIdx.x % WARP * LANE_SUMS;
    uint32_t sums[LANE_SUMS] = {0};
    for (int i = threadIdx.x / WARP; i < 2 * VXR_POLYNOMIAL_LIMBS; i += WARPS)
        add_successors(sums, x + first + 32 * i, terms[i]);
    __syncthreads();
    for (int i = threadIdx.x; i < WARP * LANE_SUMS; i += ROUND)
        x[i] = 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < LANE_SUMS; i++)
        atomicXor(&x[first + i], sums[i]);
    __syncthreads();
}

template <bool leaping>
static __global__ void __launch_bounds__(ROUND) advance_twisters(const vxr_advance advance)
{
    __shared__ uint32_t x[leaping ? LINE : RING];
    const recurrence rule = begin(&advance.source[blockIdx.x], x);
    if (leaping)
        leap(rule, x, &advance.leaps[blockIdx.x]);
#pragma unroll PHASES
    for (unsigned round = 0; round < (unsigned)advance.rounds; round++)
        run_round<false>(rule, x, round);
    save(rule, x, advance.rounds, &advance.target[blockIdx.x]);
}

void vxr_advance_cuda(const vxr_job *job, const vxr_advance *advance)
{
    const auto kernel = advance->leaps ? advance_twisters<true> : advance_twisters<false>;
    kernel<<<advance->twister_count, ROUND, 0, job->native>>>(*advance);
}
