/* From a word to a value, in IEEE operations that round alike on every device. */
#ifndef VXR_RANDOM_DISTRIBUTION_H
#define VXR_RANDOM_DISTRIBUTION_H

#include <math.h>

#include "core/float_bits.h"

VXR_INLINE float vxr_uniform_of(uint32_t word)
{
    return fmaf((float)word, 0x1p-32F, 0x1p-33F);
}

/* A normal is the quantile of its word, (word + 1/2) / 2^32. Unlike a method that makes pairs or
 * rejects, this lets a draw stop and go on anywhere. The polynomials are minimax fits; the change
 * of variable is that of Giles, "Approximating the erfinv function". */

/* For a normal float above 0; within 2.1e-6. */
VXR_INLINE float vxr_rough_log2(float x)
{
    const uint32_t bits = vxr_bits_of(x), root_of_half = 0x3f3504f3;
    const uint32_t exponent = (bits - root_of_half) & 0xff800000;
    const float m = vxr_float_of(bits - exponent) - 1;
    float p = -0.206594378F;
    p = fmaf(p, m, 0.322159111F);
    p = fmaf(p, m, -0.367490619F);
    p = fmaf(p, m, 0.479347646F);
    p = fmaf(p, m, -0.721131802F);
    p = fmaf(p, m, 1.4427135F);
    return fmaf((float)(int32_t)exponent, 0x1p-23F, p * m);
}

/* The outer 1/1024 at each end, beyond 3.1 deviations. */
VXR_INLINE bool vxr_normal_is_tail(uint32_t word)
{
    return word + (1U << 22) < 1U << 23;
}

VXR_INLINE float vxr_normal_centre(uint32_t word)
{
    const float s = fmaf((float)(int32_t)(word ^ 0x80000000), 0x1p-31F, 0x1p-32F);
    const float w = vxr_rough_log2(fmaf(-s, s, 1));
    float p = -3.73636269e-08F;
    p = fmaf(p, w, -1.43849866e-06F);
    p = fmaf(p, w, -1.9932575e-05F);
    p = fmaf(p, w, -6.92543326e-05F);
    p = fmaf(p, w, 0.00105578988F);
    p = fmaf(p, w, 0.00781244505F);
    p = fmaf(p, w, -0.227443904F);
    p = fmaf(p, w, 1.25331366F);
    return p * s;
}

VXR_INLINE float vxr_normal_tail(uint32_t word)
{
    const bool upper = word >> 31;
    const float r = sqrtf(-vxr_rough_log2(vxr_uniform_of(upper ? ~word : word))) - 4;
    float p = -1.74754659e-05F;
    p = fmaf(p, r, 0.000135190319F);
    p = fmaf(p, r, -0.000663254934F);
    p = fmaf(p, r, 0.00318222889F);
    p = fmaf(p, r, -0.0160762537F);
    p = fmaf(p, r, 1.26385367F);
    p = fmaf(p, r, 4.16956902F);
    return upper ? p : -p;
}

VXR_INLINE float vxr_normal_of(uint32_t word)
{
    return __builtin_expect(vxr_normal_is_tail(word), 0) ? vxr_normal_tail(word)
                                                         : vxr_normal_centre(word);
}

#endif
