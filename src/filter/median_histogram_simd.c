/* Large windows of 8-bit keys: a window's histogram is the sum of its columns' histograms, so a
 * step to the right adds one and takes one away, whatever the window's size. The method is
 * Perreault and Hébert's.
 *
 * A key is two digits of four bits. One histogram counts the high digits, and each high digit has
 * one for its low digits, which is summed only where the median has that high digit. All are
 * cumulative, so that a single comparison of vectors finds a digit. */
#include <string.h>

#include "filter/median_cpu.h"

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#define SPECIALISED static inline __attribute__((always_inline))

enum {
    DIGITS = 16,
    PART_BYTES = VXR_MIN(VXR_SIMD_BYTES, 2 * DIGITS),
    PARTS = 2 * DIGITS / PART_BYTES,
    TILE_WIDTH = 320,
    LEAST_TILE_HEIGHT = 160,
    COLUMNS = TILE_WIDTH + VXR_MAX_MEDIAN_WINDOW - 1,
    BIAS = 0x8000, /* in a window's counts and in the ranks, as only signed comparisons are quick */
};

typedef uint16_t part __attribute__((vector_size(PART_BYTES), aligned(2), may_alias));
typedef int16_t signed_part __attribute__((vector_size(PART_BYTES)));

/* below[d] counts the digits that are less than d. */
typedef union histogram {
    uint16_t below[DIGITS];
    part parts[PARTS];
} histogram;

/* Over the rows of the current windows. */
typedef struct columns {
    histogram high[COLUMNS];
    histogram low[DIGITS][COLUMNS];
    uint8_t zeros[COLUMNS];
} columns;

SPECIALISED histogram plus(histogram a, histogram b)
{
    for (int i = 0; i < PARTS; i++)
        a.parts[i] += b.parts[i];
    return a;
}

SPECIALISED histogram minus(histogram a, histogram b)
{
    for (int i = 0; i < PARTS; i++)
        a.parts[i] -= b.parts[i];
    return a;
}

SPECIALISED histogram of_one(unsigned digit)
{
    static const uint16_t ramp[2 * DIGITS] = {
        [DIGITS] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    histogram one;
    for (int i = 0; i < PARTS; i++)
        one.parts[i] = ((const part *)(ramp + DIGITS - 1 - digit))[i];
    return one;
}

/* The digit of a window's sample number `rank`. */
SPECIALISED unsigned digit_at(histogram window, uint16_t rank)
{
    signed_part past[PARTS];
    for (int i = 0; i < PARTS; i++)
        past[i] = (signed_part)window.parts[i] > (int16_t)rank;
#if defined(__AVX2__)
    return DIGITS - 1 - (unsigned)__builtin_popcount(_mm256_movemask_epi8((__m256i)past[0])) / 2;
#elif defined(__SSE2__)
    const int bits = _mm_movemask_epi8(_mm_packs_epi16((__m128i)past[0], (__m128i)past[1]));
    return (unsigned)__builtin_ctz(bits | 1 << DIGITS) - 1;
#else
    const signed_part both = past[0] + past[1];
    int16_t digit = DIGITS - 1;
    for (int i = 0; i < DIGITS / 2; i++)
        digit += both[i]; /* true is -1 */
    return (unsigned)digit;
#endif
}

/* One channel of a row enters the columns, and of another, if there is one, leaves them. */
SPECIALISED void exchange_rows(columns *c, const uint8_t *entering, const uint8_t *leaving,
                               ptrdiff_t width, ptrdiff_t stride)
{
    for (ptrdiff_t x = 0; x < width; x++) {
        const unsigned in = entering[x * stride], out = leaving ? leaving[x * stride] : 0;
        histogram high = plus(c->high[x], of_one(in / DIGITS));
        c->low[in / DIGITS][x] = plus(c->low[in / DIGITS][x], of_one(in % DIGITS));
        if (leaving) {
            high = minus(high, of_one(out / DIGITS));
            c->low[out / DIGITS][x] = minus(c->low[out / DIGITS][x], of_one(out % DIGITS));
        }
        c->high[x] = high;
    }
}

static void count_zeros(columns *c, const uint8_t *row, int width, int stride, int sign)
{
    for (int x = 0; x < width; x++)
        c->zeros[x] += row[x * stride] ? 0 : sign;
}

SPECIALISED histogram window_at(const histogram *columns, ptrdiff_t x, ptrdiff_t width)
{
    histogram window;
    for (int i = 0; i < PARTS; i++)
        window.parts[i] = (part){0} + BIAS;
    for (ptrdiff_t i = 0; i < width; i++)
        window = plus(window, columns[x + i]);
    return window;
}

/* From the window at x - 1 to that at x. */
SPECIALISED histogram step(histogram window, const histogram *columns, ptrdiff_t x, ptrdiff_t width)
{
    return plus(window, minus(columns[x + width - 1], columns[x - 1]));
}

/* From the window at `from` to that at x, by the shorter way. */
SPECIALISED histogram catch_up(const histogram *earlier, ptrdiff_t from, const histogram *columns,
                               ptrdiff_t x, ptrdiff_t width)
{
    if (2 * (x - from) >= width)
        return window_at(columns, x, width);
    histogram window = *earlier;
    while (from < x)
        window = step(window, columns, ++from, width);
    return window;
}

static void select_row(const columns *c, ptrdiff_t width, const uint16_t *ranks, uint8_t *out,
                       ptrdiff_t outputs, ptrdiff_t stride)
{
    /* Each high digit's window of low digits, as it was when the median last had that digit. */
    histogram lows[DIGITS];
    ptrdiff_t left_at[DIGITS];
    for (int digit = 0; digit < DIGITS; digit++)
        left_at[digit] = -width;

    histogram high = window_at(c->high, 0, width);
    for (ptrdiff_t x = 0;;) {
        const unsigned digit = digit_at(high, ranks[x]);
        histogram low = catch_up(&lows[digit], left_at[digit], c->low[digit], x, width);
        for (;;) {
            const histogram spilled = high;
            const uint16_t rank = ranks[x] - spilled.below[digit] + BIAS;
            out[x * stride] = (uint8_t)(digit * DIGITS + digit_at(low, rank));
            if (++x == outputs)
                return;
            high = step(high, c->high, x, width);
            if (digit_at(high, ranks[x]) != digit)
                break;
            low = step(low, c->low[digit], x, width);
        }
        lows[digit] = low;
        left_at[digit] = x - 1;
    }
}

static void find_ranks(const vxr_median_plan *plan, const columns *c, bool upper, uint16_t *ranks,
                       int outputs)
{
    int zeros = 0;
    for (int x = 0; x < plan->width - 1; x++)
        zeros += c->zeros[x];
    for (int x = 0; x < outputs; x++) {
        zeros += c->zeros[x + plan->width - 1];
        ranks[x] = (uint16_t)(vxr_median_rank(plan->width * plan->height, zeros, upper) + BIAS);
        zeros -= c->zeros[x];
    }
}

static void run_channel(const vxr_median_plan *plan, const vxr_median_tile *tile, int channel)
{
    const int width = tile->keys.width, outputs = tile->medians.width, stride = plan->channels;
    const bool skips_zeros = plan->keys.skips_zeros, takes_mean = plan->even == VXR_EVEN_MEAN;
    columns *c = memset(tile->scratch, 0, sizeof *c);
    uint16_t ranks[TILE_WIDTH], upper_ranks[TILE_WIDTH];
    for (int y = 0; y < tile->keys.height; y++) {
        const uint8_t *row = (uint8_t *)vxr_pixels_row(&tile->keys, y) + channel;
        if (y < plan->height) {
            exchange_rows(c, row, NULL, width, stride);
        } else {
            const uint8_t *leaving = row - plan->height * tile->keys.pitch;
            exchange_rows(c, row, leaving, width, stride);
            if (skips_zeros)
                count_zeros(c, leaving, width, stride, -1);
        }
        if (skips_zeros)
            count_zeros(c, row, width, stride, 1);

        const int out_y = y - (plan->height - 1);
        if (out_y < 0)
            continue;
        if (out_y == 0 || skips_zeros) {
            find_ranks(plan, c, plan->even == VXR_EVEN_UPPER, ranks, outputs);
            if (takes_mean)
                find_ranks(plan, c, true, upper_ranks, outputs);
        }
        uint8_t *out = (uint8_t *)vxr_pixels_row(&tile->medians, out_y) + channel;
        select_row(c, plan->width, ranks, out, outputs, stride);
        if (takes_mean) {
            uint8_t uppers[TILE_WIDTH];
            select_row(c, plan->width, upper_ranks, uppers, outputs, 1);
            for (int x = 0; x < outputs; x++) /* an 8-bit key is its sample */
                out[x * stride] =
                    (uint8_t)vxr_median_mean((vxr_median_keys){0}, out[x * stride], uppers[x]);
        }
    }
}

static void run(const vxr_median_plan *plan, const vxr_median_tile *tile)
{
    for (int channel = 0; channel < plan->channels; channel++)
        run_channel(plan, tile, channel);
}

bool VXR_SIMD(vxr_median_offer_histogram)(const vxr_median_plan *plan, vxr_median_method *method)
{
    if (plan->sample_size != 1)
        return false;
    /* Each tile fills its columns anew, which takes a window's height of rows. */
    const int height = VXR_MAX(LEAST_TILE_HEIGHT, 2 * plan->height);
    *method = (vxr_median_method){run,
                                  vxr_format_with_channels(VXR_U8, plan->channels),
                                  TILE_WIDTH,
                                  height,
                                  1,
                                  1,
                                  sizeof(columns)};
    return true;
}
