/* Floats by their bits. The CPU and the GPU make different NaNs, so a kernel chooses its own; and
 * compilers vectorise a choice between integers more readily than one between floats. */
#ifndef VXR_BASE_FLOAT_BITS_H
#define VXR_BASE_FLOAT_BITS_H

#include <string.h>

#include <voxrig/base.h>

#define VXR_INFINITY_BITS 0x7f800000u
#define VXR_NAN_BITS 0x7fc00000u

VXR_INLINE uint32_t vxr_bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

VXR_INLINE float vxr_float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* All ones for true. */
VXR_INLINE uint32_t vxr_mask(bool condition)
{
    return 0u - (uint32_t)condition;
}

VXR_INLINE uint32_t vxr_finite_mask(float value)
{
    return vxr_mask((vxr_bits_of(value) & VXR_INFINITY_BITS) != VXR_INFINITY_BITS);
}

/* Above 0 and finite. */
VXR_INLINE uint32_t vxr_positive_mask(float value)
{
    return vxr_mask(vxr_bits_of(value) - 1 < VXR_INFINITY_BITS - 1);
}

VXR_INLINE float vxr_choose(uint32_t mask, float value, uint32_t other_bits)
{
    return vxr_float_of((vxr_bits_of(value) & mask) | (other_bits & ~mask));
}

#endif
