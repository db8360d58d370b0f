/* Polynomials over GF(2), for leaping ahead. A twister's words obey its characteristic polynomial,
 * so with g = t^n modulo that, x[n + j] is the sum of x[i + j] over the terms t^i of g. */
#ifndef VXR_RANDOM_POLYNOMIAL_H
#define VXR_RANDOM_POLYNOMIAL_H

#include "random/twister.h"

VXR_BEGIN_C

enum {
    VXR_POLYNOMIAL_LIMBS = 176
};

/* Of degree up to VXR_TWISTER_BITS, lowest term first. */
typedef struct vxr_polynomial {
    uint64_t limbs[VXR_POLYNOMIAL_LIMBS];
} vxr_polynomial;

/* t^exponent modulo a twister's characteristic polynomial. */
void vxr_polynomial_power(const vxr_polynomial *modulus, uint64_t exponent, vxr_polynomial *power);

/* The 64 terms from `first` up. */
static inline uint64_t vxr_limb_at(const uint64_t *limbs, size_t first)
{
    const uint64_t *limb = limbs + first / 64;
    return limb[0] >> first % 64 | limb[1] << 1 << (63 - first % 64);
}

/* Tables that tables_generator.c makes at build time. Leap k is VXR_LEAP_ROUNDS << k rounds long:
 * just under 2^25, 2^26 and 2^27 words of the default ordering, since counts tend to be such. */
enum {
    VXR_LEAPS = 3,
    VXR_LEAP_ROUNDS = 682,
};

extern const vxr_polynomial vxr_characteristics[VXR_MAX_TWISTERS];
extern const vxr_polynomial vxr_leaps[VXR_LEAPS][VXR_MAX_TWISTERS];

VXR_END_C

#endif
