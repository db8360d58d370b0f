/* Moving twisters on without output: by a leap, and round by round. */
#include "random/twister.cuh"

enum {
    THREADS = 512, /* the first ROUND of them run the recurrence, and all share a leap's sum */
    LINE_ROUNDS = 64 * VXR_POLYNOMIAL_LIMBS / ROUND,
    TERM_WORDS = 2 * VXR_POLYNOMIAL_LIMBS,
    LANE_SUMS = 11, /* a warp holds a whole state; an odd number also keeps the banks apart */
};

/* Puts the words of up to LINE_ROUNDS rounds after the state at `x`. */
static __device__ void extend(const recurrence &rule, uint32_t *x, int rounds)
{
    __syncthreads();
    if (threadIdx.x < ROUND) {
        x += threadIdx.x;
#pragma unroll 4
        for (int round = 0; round < rounds; round++, x += ROUND) {
            x[WORDS] = next_word(rule, x[0], x[1], x[rule.parameters.middle]);
            asm volatile("bar.sync 1, %0;" ::"n"((int)ROUND) : "memory");
        }
    }
    __syncthreads();
}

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
        const auto add = [&](bool first, bool second) {
#pragma unroll
            for (int i = 0; i < LANE_SUMS; i++)
                sums[i] ^= (first ? window[term + i] : 0) ^ (second ? window[term + i + 1] : 0);
        };
        if (terms >> term & 1) {
            if (terms >> term & 2)
                add(true, true);
            else
                add(true, false);
        } else if (terms >> term & 2) {
            add(false, true);
        }
    }
}

/* The same in every lane; saying so lets branches on it skip the care for divergence. */
static __device__ uint32_t uniform(uint32_t value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(~0U, value);
#else
    return value;
#endif
}

/* Replaces the state at `x` by the sum of its successors that the polynomial names. */
static __device__ void leap(const recurrence &rule, uint32_t *x, const vxr_polynomial *polynomial)
{
    __shared__ uint32_t terms[TERM_WORDS];
    if (threadIdx.x < TERM_WORDS)
        terms[threadIdx.x] = ((const uint32_t *)polynomial->limbs)[threadIdx.x];
    extend(rule, x, LINE_ROUNDS);

    const int first = threadIdx.x % WARP * LANE_SUMS;
    uint32_t sums[LANE_SUMS] = {0};
    for (int i = uniform(threadIdx.x / WARP); i < TERM_WORDS; i += THREADS / WARP)
        add_successors(sums, x + first + 32 * i, uniform(terms[i]));
    __syncthreads();
    x[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < LANE_SUMS; i++)
        atomicXor(&x[first + i], sums[i]);
    __syncthreads();
}

static __global__ void __launch_bounds__(THREADS, 2) advance_twisters(const vxr_advance advance)
{
    __shared__ uint32_t x[WORDS + LINE_ROUNDS * ROUND];
    const vxr_twister *source = &advance.source[blockIdx.x];
    const recurrence rule = recurrence_of(source);
    if (threadIdx.x < WORDS)
        x[threadIdx.x] = source->words[threadIdx.x];
    if (advance.leaps)
        leap(rule, x, &advance.leaps[blockIdx.x]);
    for (size_t done = 0; done < advance.rounds; done += LINE_ROUNDS) {
        const int rounds = (int)VXR_MIN(advance.rounds - done, (size_t)LINE_ROUNDS);
        extend(rule, x, rounds);
        const uint32_t word = x[rounds * ROUND + threadIdx.x % WORDS];
        __syncthreads();
        x[threadIdx.x] = word;
    }

    vxr_twister *target = &advance.target[blockIdx.x];
    if (threadIdx.x < WORDS)
        target->words[threadIdx.x] = x[threadIdx.x];
    if (threadIdx.x == 0)
        target->parameters = rule.parameters;
}

void vxr_advance_cuda(const vxr_job *job, const vxr_advance *advance)
{
    advance_twisters<<<advance->twister_count, THREADS, 0, job->native>>>(*advance);
}
