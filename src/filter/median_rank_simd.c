/* Large windows: the tile's footprint is sorted once, and each key replaced by its rank.
 *
 * A window is then a set of ranks, kept as bits: those in its columns AND those in its rows. Each
 * column of outputs remembers the word of that set where its last median lay, and how many of its
 * samples rank below that word. Going down a row changes little, so the next median is near. */
#include <string.h>

#include "filter/median_cpu.h"

#if defined(__BMI2__)
#include <immintrin.h>
#endif

typedef int32_t lanes __attribute__((vector_size(VXR_SIMD_BYTES), aligned(4), may_alias));

enum {
    LANES = VXR_SIMD_BYTES / 4,
    MAX_TILE = 128,
    DIGITS = 256
};

/* Parts of the worker's scratch. */
typedef struct ranking {
    int width, height, word_count; /* of the footprint; of a set */
    uint64_t *sorted, *spare;      /* a key above, its index below */
    uint64_t *in_columns;          /* a set for each column of outputs */
    uint64_t *in_rows;             /* the set for the current row of outputs */
    int32_t *ranks;                /* by index */
} ranking;

static size_t scratch_size(size_t samples, size_t outputs_across)
{
    const size_t sets = (outputs_across + 1) * VXR_DIVIDE_UP(samples, 64);
    return (2 * samples + sets) * sizeof(uint64_t) + (samples + LANES) * sizeof(int32_t);
}

static ranking divide_scratch(const vxr_median_tile *tile)
{
    const int samples = tile->keys.width * tile->keys.height;
    ranking r = {tile->keys.width, tile->keys.height, VXR_DIVIDE_UP(samples, 64), tile->scratch};
    r.spare = r.sorted + samples;
    r.in_rows = r.spare + samples;
    r.in_columns = r.in_rows + r.word_count;
    r.ranks = (int32_t *)(r.in_columns + tile->medians.width * r.word_count);
    return r;
}

/* A radix sort, a byte at a time from the lowest. */
static void rank_keys(ranking *r, const vxr_pixels *keys, int key_size)
{
    const int count = r->width * r->height;
    for (int y = 0; y < r->height; y++) {
        const uint32_t *row = vxr_pixels_row(keys, y);
        uint64_t *entries = r->sorted + y * r->width;
        for (int x = 0, width = r->width; x < width; x++)
            entries[x] = (uint64_t)row[x] << 32 | (uint32_t)(y * width + x);
    }
    for (int shift = 32; shift < 32 + 8 * key_size; shift += 8) {
        uint64_t *from = r->sorted, *to = r->spare;
        uint32_t next[DIGITS] = {0};
        for (int i = 0; i < count; i++)
            next[(uint8_t)(from[i] >> shift)]++;
        for (uint32_t digit = 0, total = 0; digit < DIGITS; digit++) {
            total += next[digit];
            next[digit] = total - next[digit];
        }
        for (int i = 0; i < count; i++)
            to[next[(uint8_t)(from[i] >> shift)]++] = from[i];
        r->sorted = to;
        r->spare = from;
    }
    for (int i = 0; i < count; i++)
        r->ranks[(uint32_t)r->sorted[i]] = i;
}

static void toggle(uint64_t *set, const int32_t *ranks, int count, ptrdiff_t stride)
{
    for (int i = 0; i < count; i++, ranks += stride)
        set[*ranks >> 6] ^= (uint64_t)1 << (*ranks & 63);
}

static void fill_column_sets(const ranking *r, int window_width)
{
    uint64_t *set = r->in_columns;
    memset(set, 0, (size_t)r->word_count * sizeof *set);
    for (int x = 0; x < r->width; x++) {
        if (x >= window_width) {
            set = memcpy(set + r->word_count, set, (size_t)r->word_count * sizeof *set);
            toggle(set, r->ranks + x - window_width, r->height, r->width);
        }
        toggle(set, r->ranks + x, r->height, r->width);
    }
}

/* Adds to each output's count `sign` times the ranks below its limit in one row of its window. */
static void count_below(int32_t *counts, const int32_t *limits, int outputs, const int32_t *row,
                        int window_width, int sign)
{
    for (int x = 0; x < outputs; x += LANES) {
        const lanes limit = *(const lanes *)(limits + x);
        lanes below = {0};
        for (int i = 0; i < window_width; i++)
            below -= *(const lanes *)(row + x + i) < limit;
        *(lanes *)(counts + x) += sign > 0 ? below : -below;
    }
}

/* The place of the set bit that has `lower` set bits below it. */
static int find_bit(uint64_t word, int lower)
{
#if defined(__BMI2__)
    return __builtin_ctzll(_pdep_u64((uint64_t)1 << lower, word));
#else
    while (lower--)
        word &= word - 1;
    return __builtin_ctzll(word);
#endif
}

/* Moves *limit, a multiple of 64 that has *below of the window's ranks under it, to the word that
 * holds the window's sample number `wanted`, and returns that sample's rank. */
static inline int seek(const uint64_t *columns, const uint64_t *rows, int32_t *limit,
                       int32_t *below, int wanted)
{
    int word = *limit >> 6, lower = wanted - *below;
    while (lower < 0) {
        word--;
        lower += __builtin_popcountll(columns[word] & rows[word]);
    }
    for (int here; (here = __builtin_popcountll(columns[word] & rows[word])) <= lower; word++)
        lower -= here;
    *limit = 64 * word;
    *below = wanted - lower;
    return *limit + find_bit(columns[word] & rows[word], lower);
}

static void run(const vxr_median_plan *plan, const vxr_median_tile *tile)
{
    const int outputs = tile->medians.width, samples = plan->width * plan->height;
    ranking r = divide_scratch(tile);
    rank_keys(&r, &tile->keys, plan->sample_size);
    fill_column_sets(&r, plan->width);
    memset(r.in_rows, 0, (size_t)r.word_count * sizeof *r.in_rows);

    int all_zeros = 0;
    while (plan->keys.skips_zeros && all_zeros < r.width * r.height && !(r.sorted[all_zeros] >> 32))
        all_zeros++;
    int32_t limits[MAX_TILE] = {0}, below[MAX_TILE] = {0};
    int32_t zero_limits[MAX_TILE], zeros[MAX_TILE] = {0};
    for (int x = 0; x < MAX_TILE; x++)
        zero_limits[x] = all_zeros;

    for (int y = 0; y < r.height; y++) {
        /* Row y enters the windows, and the row a window's height above it leaves. */
        for (int row = y, sign = 1; row >= 0 && sign >= -1; row -= plan->height, sign -= 2) {
            const int32_t *ranks = r.ranks + row * r.width;
            toggle(r.in_rows, ranks, r.width, 1);
            if (y >= plan->height)
                count_below(below, limits, outputs, ranks, plan->width, sign);
            if (all_zeros)
                count_below(zeros, zero_limits, outputs, ranks, plan->width, sign);
        }
        if (y < plan->height - 1)
            continue;
        uint32_t *out = vxr_pixels_row(&tile->medians, y - (plan->height - 1));
        for (int x = 0; x < outputs; x++) {
            const uint64_t *columns = r.in_columns + x * r.word_count;
            const int wanted = vxr_median_rank(samples, zeros[x], plan->even == VXR_EVEN_UPPER);
            out[x] = r.sorted[seek(columns, r.in_rows, &limits[x], &below[x], wanted)] >> 32;
            if (plan->even == VXR_EVEN_MEAN) {
                const int upper = seek(columns, r.in_rows, &limits[x], &below[x],
                                       vxr_median_rank(samples, zeros[x], true));
                out[x] = vxr_median_mean(plan->keys, out[x], r.sorted[upper] >> 32);
            }
        }
    }
}

/* A larger tile shares the sorting among more outputs, but thins out each window's set. */
static int tile_side(int window_side)
{
    return window_side < 12 ? 32 : window_side < 48 ? 64 : MAX_TILE;
}

bool VXR_SIMD(vxr_median_offer_rank)(const vxr_median_plan *plan, vxr_median_method *method)
{
    const int width = tile_side(plan->width), height = tile_side(plan->height);
    const int samples = (width + plan->width - 1) * (height + plan->height - 1);
    *method = (vxr_median_method){run, VXR_U32, width, height, 1, 1, scratch_size(samples, width)};
    return true;
}
