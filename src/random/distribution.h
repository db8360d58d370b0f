/* From a word to a value, in IEEE operations that round alike on every device. */
#ifndef VXR_RANDOM_DISTRIBUTION_H
#define VXR_RANDOM_DISTRIBUTION_H

#include <math.h>

#include "base/float_bits.h"

VXR_INLINE float vxr_uniform_of(uint32_t word)
{
    return fmaf((float)word, 0x1p-32F, 0x1p-33F);
}

/* A normal is the quantile of its word, (word + 1/2) / 2^32. Unlike a method that makes pairs or
 * rejects, this lets a draw stop and go on anywhere. The polynomials are minimax fits; the change
 * of variable is that of Giles, "Approximating the erfinv function". */

/* log2(x) - less, within 2.1e-6. */
VXR_INLINE float vxr_rough_log2(float x, int less)
{
    const uint32_t bits = vxr_bits_of(x);
    const float exponent = vxr_float_of(bits >> 23 | 0x4b000000) - (float)(0x800000 + 127 + less);
    const float m = vxr_float_of((bits & 0x7fffff) | 0x3f800000) - 1;
    float p = -0.0264539868F;
    p = fmaf(p, m, 0.123441964F);
    p = fmaf(p, m, -0.279528409F);
    p = fmaf(p, m, 0.458266288F);
    p = fmaf(p, m, -0.718280971F);
    p = fmaf(p, m, 1.44255304F);
    return fmaf(p, m, exponent);
}

/* The tails are the outer 2^18 words at each end, beyond 3.84 deviations. Some words hold one from
 * a tail exactly if the least of their ranks is below VXR_TAIL_RANKS. */
#define VXR_TAIL_RANKS (1U << 19)

VXR_INLINE uint32_t vxr_tail_rank(uint32_t word)
{
    return word + VXR_TAIL_RANKS / 2;
}

VXR_INLINE bool vxr_normal_is_tail(uint32_t word)
{
    return vxr_tail_rank(word) < VXR_TAIL_RANKS;
}

VXR_INLINE float vxr_normal_centre(uint32_t word)
{
    const float below = (float)word, above = (float)~word, unit = 0x1p-32F;
    const float w = vxr_rough_log2(below * above, 56);
    float p = -1.39158118e-09F * unit;
    p = fmaf(p, w, -1.84318711e-08F * unit);
    p = fmaf(p, w, 7.18404536e-08F * unit);
    p = fmaf(p, w, 3.4383354e-06F * unit);
    p = fmaf(p, w, 3.52854004e-05F * unit);
    p = fmaf(p, w, 6.19711063e-05F * unit);
    p = fmaf(p, w, -0.00496272929F * unit);
    p = fmaf(p, w, -0.221583232F * unit);
    p = fmaf(p, w, 2.67976332F * unit);
    return p * (below - above);
}

VXR_INLINE float vxr_normal_tail(uint32_t word)
{
    const bool upper = word >> 31;
    const float r = sqrtf(-vxr_rough_log2(vxr_uniform_of(upper ? ~word : word), 0)) - 4;
    float p = 6.05834539e-05F;
    p = fmaf(p, r, -0.000558149011F);
    p = fmaf(p, r, 0.00313448394F);
    p = fmaf(p, r, -0.0160809327F);
    p = fmaf(p, r, 1.26385796F);
    p = fmaf(p, r, 4.16956949F);
    return upper ? p : -p;
}

#endif
