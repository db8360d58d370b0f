/* Powers by repeated squaring. Two traits of the modulus make the division quick: only a tenth of
 * its terms are there, and none lies within 256 of the leading one, so that the quotient can be
 * read off 256 terms at a time. */
#include "random/polynomial.h"

#include <string.h>

enum {
    LIMBS = VXR_POLYNOMIAL_LIMBS,
    /* A product is held times t^PADDING, so that its quotient starts at limb LIMBS. */
    PADDING = 64 * LIMBS - VXR_TWISTER_BITS,
    /* Limbs that are worked on at once. A lag that is at least as long allows the wide kind. */
    NARROW = 4,
    WIDE = 16,
    PADDED_LIMBS = 2 * LIMBS + WIDE,
};

typedef uint64_t limb_pair __attribute__((vector_size(16)));

typedef struct division {
    /* How far each other term of the modulus lies below the leading one, in rising order. */
    uint16_t lags[VXR_TWISTER_BITS];
    int lag_count, short_lags;
    uint64_t product[2 * LIMBS + 1];
    uint64_t quotient[8][PADDED_LIMBS]; /* shifted down by 0 to 7, for loads at any bit */
} division;

/* Bit i goes to bit 2 i: over GF(2), that is squaring. */
static uint64_t spread(uint32_t half)
{
    uint64_t bits = half;
    bits = (bits | bits << 16) & 0x0000ffff0000ffff;
    bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits << 2) & 0x3333333333333333;
    return (bits | bits << 1) & 0x5555555555555555;
}

static void note_quotient(division *work, int limb, uint64_t terms)
{
    work->quotient[0][limb] = terms;
    for (int shift = 1; shift < 8; shift++)
        work->quotient[shift][limb] = vxr_limb_at(&work->quotient[0][limb], (size_t)shift);
}

__attribute__((always_inline)) static inline void
subtract_multiples(division *work, int limb, int limbs, int first_lag, int end_lag)
{
    limb_pair sums[WIDE / 2] = {0};
    for (int i = first_lag; i < end_lag; i++) {
        const unsigned lag = work->lags[i];
        const char *terms = (const char *)&work->quotient[lag % 8][limb] + lag / 8;
        for (int k = 0; k < limbs / 2; k++) {
            limb_pair pair;
            memcpy(&pair, terms + k * sizeof pair, sizeof pair);
            sums[k] ^= pair;
        }
    }
    for (int k = 0; k < limbs; k++)
        work->product[limb + k] ^= sums[k / 2][k % 2];
}

/* Leaves the remainder in the product's lower half. */
static void divide(division *work)
{
    int first = work->short_lags, end = first; /* the long lags that reach into the quotient */
    for (int wide = 2 * LIMBS - WIDE; wide >= 0; wide -= WIDE) {
        while (end < work->lag_count && 64 * wide + work->lags[end] < 128 * LIMBS)
            end++;
        while (first < end && 64 * (wide + WIDE) + work->lags[first] <= 64 * LIMBS)
            first++;
        subtract_multiples(work, wide, WIDE, first, end);
        for (int narrow = wide + WIDE - NARROW; narrow >= wide; narrow -= NARROW) {
            subtract_multiples(work, narrow, NARROW, 0, work->short_lags);
            for (int i = narrow + NARROW - 1; i >= narrow && i >= LIMBS - 1; i--)
                note_quotient(work, i, i >= LIMBS ? work->product[i] : 0);
        }
    }
}

static void square(division *work, vxr_polynomial *power, bool times_t)
{
    const int shift = PADDING + times_t;
    uint64_t below = 0;
    for (int i = 0; i < 2 * LIMBS; i++) {
        const uint64_t terms = spread((uint32_t)(power->limbs[i / 2] >> i % 2 * 32));
        work->product[i] = terms << shift | below >> (64 - shift);
        below = terms;
    }
    divide(work);
    work->product[LIMBS] = 0;
    for (size_t i = 0; i < LIMBS; i++)
        power->limbs[i] = vxr_limb_at(work->product, 64 * i + PADDING);
}

void vxr_polynomial_power(const vxr_polynomial *modulus, uint64_t exponent, vxr_polynomial *power)
{
    division work = {0};
    for (int term = VXR_TWISTER_BITS - 1; term >= 0; term--) {
        work.lags[work.lag_count] = (uint16_t)(VXR_TWISTER_BITS - term);
        work.lag_count += (int)(modulus->limbs[term / 64] >> term % 64 & 1);
        if (VXR_TWISTER_BITS - term < 64 * WIDE)
            work.short_lags = work.lag_count;
    }

    int squarings = 0;
    while (exponent >> squarings >= VXR_TWISTER_BITS)
        squarings++;
    const uint64_t start = exponent >> squarings;
    *power = (vxr_polynomial){0};
    power->limbs[start / 64] = (uint64_t)1 << start % 64;
    while (squarings--)
        square(&work, power, exponent >> squarings & 1);
}
