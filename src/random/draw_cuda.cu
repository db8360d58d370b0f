/* Shared memory bounds this kernel, so a thread takes neighbouring steps, which share their loads.
 * A turn of four rounds goes once round a ring, and so every place in it is a constant offset. */
#include "random/distribution.h"
#include "random/twister.cuh"

enum {
    STEPS = 2, /* of a round, for each thread */
    THREADS = ROUND / STEPS,
    /* A round reads 351 words of the ring and writes the next 256, so one barrier is enough. */
    TURN = 4,
    RING = TURN * ROUND,
    /* The ring's first words are repeated after its end, so that no read wraps. */
    SLOTS = RING + 128,
};

/* Word n of the ring. Threads that take neighbouring steps still read neighbouring banks. */
static __device__ unsigned slot(unsigned n)
{
    return n % STEPS * (SLOTS / STEPS) + n / STEPS;
}

struct alignas(4 * STEPS) share {
    uint32_t words[STEPS];
};

static __device__ __forceinline__ share run_round(const recurrence &rule, uint32_t *ring, int round)
{
    uint32_t *x = ring + round * THREADS + threadIdx.x, old[STEPS + 1], middle[STEPS + 1];
#pragma unroll
    for (int i = 0; i <= STEPS; i++) {
        old[i] = x[slot(i)];
        middle[i] = x[slot(rule.parameters.middle - 1 + i)];
    }
    share out;
#pragma unroll
    for (int i = 0; i < STEPS; i++) {
        const uint32_t word = next_word(rule, old[i], old[i + 1], middle[i + 1]);
        if (round < TURN - 1)
            x[slot(WORDS + i)] = word;
        if (round == TURN - 1 ||
            (round == TURN - 2 && round * ROUND + threadIdx.x * STEPS + WORDS + i >= RING))
            (x - RING / STEPS)[slot(WORDS + i)] = word;
        out.words[i] = temper(rule, word, middle[i]);
    }
    __syncthreads();
    return out;
}

/* Tails are rare, so the usual path has one branch for the whole turn. */
static __device__ __forceinline__ void make_normals(const vxr_values &values, share (&turn)[TURN])
{
    uint32_t words[TURN * STEPS], least_rank = UINT32_MAX;
#pragma unroll
    for (int i = 0; i < TURN * STEPS; i++) {
        words[i] = turn[i / STEPS].words[i % STEPS];
        least_rank = min(least_rank, vxr_tail_rank(words[i]));
        turn[i / STEPS].words[i % STEPS] =
            vxr_bits_of(fmaf(vxr_normal_centre(words[i]), values.deviation, values.mean));
    }
    if (least_rank >= VXR_TAIL_RANKS)
        return;
#pragma unroll
    for (int i = 0; i < TURN * STEPS; i++)
        if (vxr_normal_is_tail(words[i]))
            turn[i / STEPS].words[i % STEPS] =
                vxr_bits_of(fmaf(vxr_normal_tail(words[i]), values.deviation, values.mean));
}

template <vxr_distribution distribution>
static __device__ __forceinline__ void make_values(const vxr_values &values, share (&turn)[TURN])
{
    if (distribution == VXR_DISTRIBUTION_NORMAL)
        make_normals(values, turn);
#pragma unroll
    for (int i = 0; i < TURN * STEPS; i++) {
        uint32_t &word = turn[i / STEPS].words[i % STEPS];
        word = distribution == VXR_DISTRIBUTION_UNIFORM ? vxr_bits_of(vxr_uniform_of(word)) : word;
    }
}

/* A turn that lies wholly inside a target without gaps. */
template <vxr_distribution distribution>
static __device__ __forceinline__ void plain_turn(const recurrence &rule, uint32_t *ring,
                                                  const vxr_values &values, uint32_t *target,
                                                  size_t stride)
{
    share turn[TURN];
#pragma unroll
    for (int round = 0; round < TURN; round++)
        turn[round] = run_round(rule, ring, round);
    make_values<distribution>(values, turn);
    if ((uintptr_t)target % sizeof(share) == 0) {
#pragma unroll
        for (int round = 0; round < TURN; round++)
            *(share *)(target + round * stride) = turn[round];
    } else {
#pragma unroll
        for (int i = 0; i < TURN * STEPS; i++)
            target[i / STEPS * stride + i % STEPS] = turn[i / STEPS].words[i % STEPS];
    }
}

/* Any turn. Only `left` more rounds are this block's, and after them it keeps the state in `end`,
 * if there is one. The round that follows is then drawn too, as far as the target reaches. */
template <vxr_distribution distribution>
static __device__ __forceinline__ void
careful_turn(const recurrence &rule, uint32_t *ring, const vxr_values &values, size_t first,
             size_t stride, size_t left, vxr_twister *end, uint64_t inverse_width)
{
    share turn[TURN];
#pragma unroll
    for (int round = 0; round < TURN; round++) {
        if (left == round && end)
            for (unsigned i = threadIdx.x; i < WORDS; i += THREADS)
                end->words[i] = ring[slot(round * ROUND + i)];
        turn[round] = run_round(rule, ring, round);
    }
    make_values<distribution>(values, turn);
#pragma unroll
    for (int i = 0; i < TURN * STEPS; i++) {
        const size_t index = first + i / STEPS * stride + i % STEPS;
        const size_t row = __umul64hi(index + 1, inverse_width);
        if (index < values.count && (end || i / STEPS < left))
            values.data[index + row * (values.pitch - values.width)] =
                turn[i / STEPS].words[i % STEPS];
    }
}

template <vxr_distribution distribution>
static __global__ void __launch_bounds__(THREADS, 3)
    draw_segments(const vxr_draw draw, const vxr_segments segments, uint64_t inverse_width)
{
    __shared__ uint32_t ring[SLOTS];
    const vxr_twister *start = &segments.starts[blockIdx.y * gridDim.x + blockIdx.x];
    const recurrence rule = recurrence_of(start);
    for (unsigned i = threadIdx.x; i < WORDS; i += THREADS)
        ring[slot(i)] = start->words[i];
    __syncthreads();

    const vxr_values &values = draw.values;
    vxr_twister *end = blockIdx.y == gridDim.y - 1 ? &draw.twisters[blockIdx.x] : NULL;
    const size_t first_round = blockIdx.y * segments.rounds, stride = gridDim.x * ROUND;
    const size_t rounds = end ? draw.rounds - first_round : segments.rounds;
    /* Before the target's start, this wraps round to beyond its end. */
    const size_t first =
        first_round * stride + blockIdx.x * ROUND + threadIdx.x * STEPS - draw.spent;
    for (size_t done = 0; done <= rounds; done += TURN) {
        if (done == TURN && values.width == values.count) {
            uint32_t *target = values.data + first + done * stride;
            for (unsigned turns = rounds / TURN - 1; turns; turns--, target += TURN * stride)
                plain_turn<distribution>(rule, ring, values, target, stride);
            done = rounds / TURN * TURN;
        }
        careful_turn<distribution>(rule, ring, values, first + done * stride, stride, rounds - done,
                                   end, inverse_width);
    }
}

void vxr_draw_cuda(const vxr_job *job, const vxr_draw *draw, const vxr_segments *segments)
{
    const vxr_distribution distribution = draw->values.distribution;
    const auto kernel =
        distribution == VXR_DISTRIBUTION_NORMAL    ? draw_segments<VXR_DISTRIBUTION_NORMAL>
        : distribution == VXR_DISTRIBUTION_UNIFORM ? draw_segments<VXR_DISTRIBUTION_UNIFORM>
                                                   : draw_segments<VXR_DISTRIBUTION_BITS>;
    kernel<<<dim3(draw->twister_count, segments->count), THREADS, 0, job->native>>>(
        *draw, *segments, UINT64_MAX / draw->values.width);
}
