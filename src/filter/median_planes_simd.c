/* Middling windows: the median is found bit by bit from the top, by counting bits.
 *
 * For each bit of the keys, a plane holds that bit of a few whole columns of the window in each
 * 32-bit word. A pixel keeps a mask of the samples that agree with its median so far; counting the
 * ones among them decides the next bit. The lanes of a vector are neighbouring pixels. */
#include "filter/median_cpu.h"

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

#define SPECIALISED static inline __attribute__((always_inline))

typedef uint32_t words __attribute__((vector_size(VXR_SIMD_BYTES), aligned(4), may_alias));
typedef int32_t counts __attribute__((vector_size(VXR_SIMD_BYTES)));

enum {
    LANES = VXR_SIMD_BYTES / 4,
    MAX_WORDS = 20,
    MAX_WIDTH = 32, /* of a window */
    TILE_WIDTH = 192,
    TILE_HEIGHT = 128,
    ROW = TILE_WIDTH + 2 * MAX_WIDTH + LANES,
    VALID = 32, /* the plane that marks keys other than 0 */
};

/* Past this many words a pixel, sorting the tile is quicker; past half, 8-bit histograms are. */
static const int word_limit = VXR_SIMD_BYTES == 64 ? MAX_WORDS : VXR_SIMD_BYTES == 32 ? 8 : 4;

typedef struct planes {
    uint32_t columns[VALID + 1][ROW]; /* one column a word, the newest row in bit 0 */
    uint32_t packed[VALID + 1][ROW];  /* that column and the next few */
} planes;

typedef struct layout {
    int bits, columns; /* of a key; in a word */
    int word_count;
    bool skips_zeros;
    int offsets[MAX_WORDS];
    uint32_t masks[MAX_WORDS]; /* the window's samples in each word; 0 past word_count */
} layout;

/* Bits are counted in two steps, so that several words can share the second. */
SPECIALISED words count_partly(words w)
{
#if defined(__AVX512VPOPCNTDQ__)
    return (words)_mm512_popcnt_epi32((__m512i)w);
#elif VXR_SIMD_BYTES == 32
    const __m256i table =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    return (words)_mm256_shuffle_epi8(table, (__m256i)(w & 0x0f0f0f0f)) +
           (words)_mm256_shuffle_epi8(table, (__m256i)(w >> 4 & 0x0f0f0f0f));
#elif defined(__ARM_NEON)
    return (words)vcntq_u8((uint8x16_t)w);
#else
    w -= w >> 1 & 0x55555555;
    w = (w & 0x33333333) + (w >> 2 & 0x33333333);
    return (w + (w >> 4)) & 0x0f0f0f0f;
#endif
}

SPECIALISED counts finish_count(words w)
{
#if defined(__AVX512VPOPCNTDQ__)
    return (counts)w;
#elif VXR_SIMD_BYTES == 32
    const __m256i halves = _mm256_maddubs_epi16((__m256i)w, _mm256_set1_epi8(1));
    return (counts)_mm256_madd_epi16(halves, _mm256_set1_epi16(1));
#elif defined(__ARM_NEON)
    return (counts)vpaddlq_u16(vpaddlq_u8((uint8x16_t)w));
#else
    w = (w & 0x00ff00ff) + (w >> 8 & 0x00ff00ff);
    return (counts)((w + (w >> 16)) & 0xffff);
#endif
}

static int words_needed(const vxr_median_plan *plan)
{
    return VXR_DIVIDE_UP(plan->width, 32 / plan->height);
}

static layout lay_out(const vxr_median_plan *plan)
{
    layout l = {.bits = 8 * plan->sample_size,
                .word_count = words_needed(plan),
                .skips_zeros = plan->keys.skips_zeros};
    l.columns = VXR_DIVIDE_UP(plan->width, l.word_count);
    for (int i = 0; i < l.word_count; i++) {
        l.offsets[i] = i * l.columns;
        const int samples = VXR_MIN(l.columns, plan->width - l.offsets[i]) * plan->height;
        l.masks[i] = UINT32_MAX >> (32 - samples);
    }
    return l;
}

/* The last vector may reach past the row's keys, into the next row or the tile's medians. */
static void push_row(planes *p, const uint32_t *row, int width, int bits, int height)
{
    const uint32_t kept = UINT32_MAX >> (32 - height);
    for (int x = 0; x < width; x += LANES) {
        words keys = *(const words *)(row + x);
        words *valid = (words *)&p->columns[VALID][x];
        *valid = (*valid << 1 | ((words)(keys != 0) & 1)) & kept;
        for (int bit = 0; bit < bits; bit++, keys >>= 1) {
            words *column = (words *)&p->columns[bit][x];
            *column = (*column << 1 | (keys & 1)) & kept;
        }
    }
}

static void pack_plane(planes *p, int plane, int width, int columns, int height)
{
    for (int x = 0; x < width; x += LANES) {
        words word = *(const words *)&p->columns[plane][x + columns - 1];
        for (int i = columns - 2; i >= 0; i--)
            word = word << height | *(const words *)&p->columns[plane][x + i];
        *(words *)&p->packed[plane][x] = word;
    }
}

/* `vectors` neighbouring vectors go together, since each alone is one long chain of results. */
SPECIALISED void select_row(const planes *p, const layout *l, bool upper, uint32_t *out, int width,
                            int word_count, int vectors)
{
    for (int x = 0; x < width; x += vectors * LANES) {
        words masks[2][MAX_WORDS], medians[2];
        counts above[2]; /* how many of the masked samples sort after the median */
        for (int v = 0; v < vectors; v++) {
            words valid = {0};
#pragma GCC unroll 20
            for (int i = 0; i < word_count; i++) {
                masks[v][i] = (words){0} + l->masks[i];
                if (l->skips_zeros)
                    masks[v][i] &= *(const words *)&p->packed[VALID][x + v * LANES + l->offsets[i]];
                valid += count_partly(masks[v][i]);
            }
            const counts samples = finish_count(valid);
            above[v] = (upper ? samples + (samples > 0) : samples) >> 1; /* true is -1 */
            medians[v] = (words){0};
        }
        for (int bit = l->bits - 1; bit >= 0; bit--) {
#pragma GCC unroll 2
            for (int v = 0; v < vectors; v++) {
                const uint32_t *plane = &p->packed[bit][x + v * LANES];
                words set[MAX_WORDS], sum = {0};
#pragma GCC unroll 20
                for (int i = 0; i < word_count; i++) {
                    set[i] = masks[v][i] & *(const words *)(plane + l->offsets[i]);
                    sum += count_partly(set[i]);
                }
                const counts ones = finish_count(sum), is_set = (above[v] - ones) >> 31;
                above[v] -= ones & ~is_set;
                medians[v] += medians[v] - (words)is_set;
#pragma GCC unroll 20
                for (int i = 0; i < word_count; i++)
                    masks[v][i] = set[i] ^ (masks[v][i] & ~(words)is_set);
            }
        }
        for (int v = 0; v < vectors; v++)
            *(words *)(out + x + v * LANES) = medians[v];
    }
}

static void select_any_row(const planes *p, const layout *l, bool upper, uint32_t *out, int width)
{
    if (l->word_count <= 1)
        select_row(p, l, upper, out, width, 1, 2);
    else if (l->word_count <= 2)
        select_row(p, l, upper, out, width, 2, 2);
    else if (l->word_count <= 4)
        select_row(p, l, upper, out, width, 4, 2);
    else if (l->word_count <= 6)
        select_row(p, l, upper, out, width, 6, 2);
    else if (l->word_count <= 8 || word_limit <= 8)
        select_row(p, l, upper, out, width, 8, 2);
    else if (l->word_count <= 12)
        select_row(p, l, upper, out, width, 12, 1);
    else
        select_row(p, l, upper, out, width, MAX_WORDS, 1);
}

static void run(const vxr_median_plan *plan, const vxr_median_tile *tile)
{
    const layout l = lay_out(plan);
    const int width = tile->keys.width;
    planes *p = tile->scratch;
    for (int y = 0; y < tile->keys.height; y++) {
        push_row(p, vxr_pixels_row(&tile->keys, y), width, l.bits, plan->height);
        if (y < plan->height - 1)
            continue;
        for (int bit = 0; bit < l.bits; bit++)
            pack_plane(p, bit, width, l.columns, plan->height);
        if (plan->keys.skips_zeros)
            pack_plane(p, VALID, width, l.columns, plan->height);
        uint32_t *out = vxr_pixels_row(&tile->medians, y - (plan->height - 1));
        select_any_row(p, &l, plan->even == VXR_EVEN_UPPER, out, tile->medians.width);
        if (plan->even == VXR_EVEN_MEAN) {
            const vxr_median_keys keys = plan->keys;
            uint32_t uppers[TILE_WIDTH];
            select_any_row(p, &l, true, uppers, tile->medians.width);
            for (int x = 0; x < tile->medians.width; x++)
                out[x] = vxr_median_mean(keys, out[x], uppers[x]);
        }
    }
}

bool VXR_SIMD(vxr_median_offer_planes)(const vxr_median_plan *plan, vxr_median_method *method)
{
    const int limit = plan->sample_size == 1 ? word_limit / 2 : word_limit;
    if (plan->height > 32 || plan->width > MAX_WIDTH || words_needed(plan) > limit)
        return false;
    *method =
        (vxr_median_method){run, VXR_U32, TILE_WIDTH, TILE_HEIGHT, 2 * LANES, 1, sizeof(planes)};
    return true;
}
