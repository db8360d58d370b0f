/* A twister's words lie in a line, and a vector takes several steps of the recurrence at once. */
#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "random/distribution.h"
#include "random/kernels.h"

enum {
    WORDS = VXR_TWISTER_WORDS,
    ROUND = VXR_ROUND_WORDS,
    LANES = VXR_SIMD_BYTES / 4,
    BATCH = 8,      /* rounds that a twister runs before the next has its turn */
    LINE_START = 1, /* so that new words are stored aligned */
};

typedef uint32_t vector __attribute__((vector_size(VXR_SIMD_BYTES)));

static inline vector load(const uint32_t *words)
{
    vector value;
    memcpy(&value, words, sizeof value);
    return value;
}

static inline void store(uint32_t *words, vector value)
{
    memcpy(words, &value, sizeof value);
}

/* As much of a matrix's table as one permutation can index, and its rows for the rest. */
typedef struct matrix {
    vector table, rows[4];
} matrix;

static inline matrix matrix_of(const uint32_t rows[4])
{
    matrix result = {0};
    for (int row = 0; row < 4; row++) {
        result.rows[row] += rows[row];
        for (int lane = 0; lane < LANES; lane++)
            result.table[lane] ^= lane >> row & 1 ? rows[row] : 0;
    }
    return result;
}

static inline vector multiply(const matrix *by, vector index)
{
#if VXR_SIMD_BYTES == 64
    return (vector)_mm512_permutexvar_epi32((__m512i)index, (__m512i)by->table);
#else
    typedef int32_t signed_vector __attribute__((vector_size(VXR_SIMD_BYTES)));
#if VXR_SIMD_BYTES == 32
    vector product = (vector)_mm256_permutevar8x32_epi32((__m256i)by->table, (__m256i)index);
    const int first_row = 3;
#else
    vector product = {0};
    const int first_row = 0;
#endif
    for (int row = first_row; row < 4; row++)
        product ^= by->rows[row] & (vector)((signed_vector)(index << (31 - row)) >> 31);
    return product;
#endif
}

typedef struct recurrence {
    matrix recursion, tempering;
    vxr_twister_parameters parameters;
} recurrence;

static inline recurrence recurrence_of(const vxr_twister *twister)
{
    const vxr_twister_parameters *set = &twister->parameters;
    return (recurrence){matrix_of(set->recursion), matrix_of(set->tempering), *set};
}

/* Adds a round's words to the state at `x`, and gives their tempered forms unless `out` is NULL. */
__attribute__((always_inline)) static inline void run_round(const recurrence *rule, uint32_t *x,
                                                            uint32_t *out)
{
    const uint32_t *middle = x + rule->parameters.middle;
#pragma GCC unroll 4
    for (int n = 0; n < ROUND; n += LANES) {
        const vector oldest = load(x + n), next = load(x + n + 1), centre = load(middle + n);
        const vector before = load(middle + n - 1);
        const vector mixed = VXR_TWISTER_MIX(rule->parameters, oldest, next, centre);
        const vector word = mixed ^ multiply(&rule->recursion, mixed);
        store(x + WORDS + n, word);
        if (out)
            store(out + n, word ^ multiply(&rule->tempering, VXR_TWISTER_FOLD(before)));
    }
}

static void make_normals(const uint32_t *restrict words, uint32_t *restrict out, float mean,
                         float deviation)
{
    uint32_t least_rank = UINT32_MAX;
    for (int i = 0; i < ROUND; i++) {
        out[i] = vxr_bits_of(fmaf(vxr_normal_centre(words[i]), deviation, mean));
        least_rank = VXR_MIN(least_rank, vxr_tail_rank(words[i]));
    }
    for (int i = 0; i < ROUND && least_rank < VXR_TAIL_RANKS; i++)
        if (vxr_normal_is_tail(words[i]))
            out[i] = vxr_bits_of(fmaf(vxr_normal_tail(words[i]), deviation, mean));
}

static inline void make_values(const recurrence *rule, uint32_t *x, const vxr_values *values,
                               uint32_t *out)
{
    _Alignas(64) uint32_t words[ROUND];
    run_round(rule, x, values->distribution == VXR_DISTRIBUTION_BITS ? out : words);
    if (values->distribution == VXR_DISTRIBUTION_NORMAL)
        make_normals(words, out, values->mean, values->deviation);
    else if (values->distribution == VXR_DISTRIBUTION_UNIFORM)
        for (int i = 0; i < ROUND; i++)
            out[i] = vxr_bits_of(vxr_uniform_of(words[i]));
}

/* Copies the part of a round that the target wants; `first` may lie before it. */
static void scatter(const vxr_values *values, ptrdiff_t first, const uint32_t *round)
{
    const ptrdiff_t end = VXR_MIN(first + ROUND, (ptrdiff_t)values->count);
    for (ptrdiff_t index = VXR_MAX(first, 0); index < end;) {
        const size_t y = (size_t)index / values->width, x = (size_t)index % values->width;
        const size_t run = VXR_MIN(values->width - x, (size_t)(end - index));
        memcpy(values->data + y * values->pitch + x, round + (index - first), run * sizeof *round);
        index += (ptrdiff_t)run;
    }
}

/* Up to BATCH rounds of one twister, counting the one that the draw may leave unfinished. */
static void draw_batch(const vxr_draw *draw, int index, size_t first_round)
{
    const vxr_values *values = &draw->values;
    const ptrdiff_t stride = (ptrdiff_t)draw->twister_count * ROUND;
    const ptrdiff_t count = (ptrdiff_t)values->count;
    ptrdiff_t first = (ptrdiff_t)first_round * stride + index * ROUND - (ptrdiff_t)draw->spent;
    const size_t finished = VXR_MIN(draw->rounds - first_round, BATCH);
    if (finished == 0 && (first >= count || first + ROUND <= 0))
        return;

    vxr_twister *twister = &draw->twisters[index];
    const recurrence rule = recurrence_of(twister);
    _Alignas(64) uint32_t line[LINE_START + WORDS + BATCH * ROUND], round[ROUND];
    uint32_t *x = line + LINE_START;
    memcpy(x, twister->words, sizeof twister->words);
    for (size_t r = 0; r < BATCH && (r < finished || first < count); r++, first += stride) {
        const bool direct = values->width == values->count && first >= 0 && first + ROUND <= count;
        if (direct && first + 2 * ROUND <= count) /* where the next twister will write */
            for (int i = 0; i < ROUND; i += 16)
                __builtin_prefetch(values->data + first + ROUND + i, 1, 2);
        make_values(&rule, x + r * ROUND, values, direct ? values->data + first : round);
        if (!direct)
            scatter(values, first, round);
    }
    memcpy(twister->words, x + finished * ROUND, sizeof twister->words);
}

/* Neighbouring twisters take turns, so that memory is written in a few long runs. */
static void draw_twisters(const vxr_draw *draw, int first_twister, int end_twister)
{
    for (size_t round = 0; round <= draw->rounds; round += BATCH)
        for (int index = first_twister; index < end_twister; index++)
            draw_batch(draw, index, round);
}

enum {
    LEAP_ROUNDS = VXR_DIVIDE_UP(VXR_TWISTER_BITS, ROUND),
    SUM_VECTORS = 11, /* that stay in registers */
};

/* Replaces the state at `x` by the sum of its successors that the polynomial names. */
static void leap(const recurrence *rule, uint32_t *x, const vxr_polynomial *polynomial)
{
    for (int round = 0; round < LEAP_ROUNDS; round++)
        run_round(rule, x + round * ROUND, NULL);
    for (int first = 0; first < WORDS; first += SUM_VECTORS * LANES) {
        vector sum[SUM_VECTORS] = {0};
        for (int limb = 0; limb < VXR_POLYNOMIAL_LIMBS; limb++) {
            for (uint64_t terms = polynomial->limbs[limb]; terms; terms &= terms - 1) {
                const uint32_t *successor = x + first + 64 * limb + __builtin_ctzll(terms);
                for (int i = 0; i < SUM_VECTORS; i++)
                    sum[i] ^= load(successor + i * LANES);
            }
        }
        for (int i = 0; i < SUM_VECTORS; i++)
            store(x + first + i * LANES, sum[i]);
    }
}

static void advance_twister(const vxr_advance *advance, int index)
{
    const vxr_twister *source = &advance->source[index];
    const recurrence rule = recurrence_of(source);
    _Alignas(64) uint32_t line[LINE_START + WORDS + LEAP_ROUNDS * ROUND];
    uint32_t *x = line + LINE_START;
    memcpy(x, source->words, sizeof source->words);
    if (advance->leaps)
        leap(&rule, x, &advance->leaps[index]);
    for (size_t done = 0; done < advance->rounds; done += BATCH) {
        const size_t rounds = VXR_MIN(advance->rounds - done, BATCH);
        for (size_t round = 0; round < rounds; round++)
            run_round(&rule, x + round * ROUND, NULL);
        memmove(x, x + rounds * ROUND, sizeof source->words);
    }
    advance->target[index].parameters = rule.parameters;
    memcpy(advance->target[index].words, x, sizeof source->words);
}

const vxr_twister_kernels VXR_SIMD(vxr_twister_cpu) = {draw_twisters, advance_twister};
