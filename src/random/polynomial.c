/* Powers by repeated squaring. Two traits of the modulus make the division quick: only a tenth of
 * its terms are there, and none lies within 256 of the leading one, so that the quotient can be
 * read off 256 terms at a time. */
#include "random/polynomial.h"

#include <string.h>

enum {
    LIMBS = VXR_POLYNOMIAL_LIMBS,
    /* A product is held times t^PADDING, so that its quotient starts at limb LIMBS. */
    PADDING = 64 * LIMBS - VXR_TWISTER_BITS,
    CHUNK = 4, /* limbs */
};

typedef uint64_t half_chunk __attribute__((vector_size(16)));

typedef struct division {
    int lag_count;
    uint16_t
        lags[VXR_TWISTER_BITS]; /* how far each other term lies below the leading one; rising */
    uint64_t product[2 * LIMBS + 1];
    uint64_t quotient[8][2 * LIMBS + CHUNK]; /* shifted down by 0 to 7, for loads at any bit */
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

static void subtract_multiples(division *work, int limb, int first_lag, int end_lag)
{
    half_chunk sum[2];
    memcpy(sum, &work->product[limb], sizeof sum);
    for (int i = first_lag; i < end_lag; i++) {
        const unsigned lag = work->lags[i];
        const char *terms = (const char *)&work->quotient[lag % 8][limb] + lag / 8;
        half_chunk low, high;
        memcpy(&low, terms, sizeof low);
        memcpy(&high, terms + sizeof low, sizeof high);
        sum[0] ^= low;
        sum[1] ^= high;
    }
    memcpy(&work->product[limb], sum, sizeof sum);
}

/* Leaves the remainder in the product's lower half. */
static void divide(division *work)
{
    int first = 0, end = 0; /* the lags that reach from this chunk into the quotient */
    for (int limb = 2 * LIMBS - CHUNK; limb >= 0; limb -= CHUNK) {
        while (end < work->lag_count && 64 * limb + work->lags[end] < 128 * LIMBS)
            end++;
        while (first < end && 64 * (limb + CHUNK) + work->lags[first] <= 64 * LIMBS)
            first++;
        subtract_multiples(work, limb, first, end);
        if (limb + CHUNK >= LIMBS)
            for (int i = limb + CHUNK - 1; i >= limb; i--)
                note_quotient(work, i, i >= LIMBS ? work->product[i] : 0);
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
