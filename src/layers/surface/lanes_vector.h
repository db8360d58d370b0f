/* The vector form of lanes.h, which says what each function does. */
#ifndef VXR_SURFACE_LANES_VECTOR_H
#define VXR_SURFACE_LANES_VECTOR_H

#include <math.h>
#include <string.h>

#include "grid/vectors.h"

#define VXR_LANE_INLINE static inline __attribute__((always_inline))

/* An x86 instruction on vectors of this width, such as X86(sqrt_ps). */
#if VXR_SIMD_BYTES == 64
#define X86(name) _mm512_##name
typedef __m512i x86_ints;
#elif VXR_SIMD_BYTES == 32
#define X86(name) _mm256_##name
typedef __m256i x86_ints;
#elif defined(__SSE2__)
#define X86(name) _mm_##name
#endif

VXR_LANE_INLINE floats all_floats(float value)
{
    return value - (floats){0};
}

VXR_LANE_INLINE ints all_ints(int32_t value)
{
    return value + (ints){0};
}

VXR_LANE_INLINE bool any(ints mask)
{
    return lane_bits(mask) != 0;
}

VXR_LANE_INLINE floats pick_floats(ints mask, floats if_set, floats otherwise)
{
    return (floats)pick(mask, (ints)if_set, (ints)otherwise);
}

VXR_LANE_INLINE floats at_most(floats value, float limit)
{
#ifdef X86
    return X86(min_ps)(value, all_floats(limit));
#else
    return pick_floats(value < limit, value, all_floats(limit));
#endif
}

VXR_LANE_INLINE floats at_least(floats value, float limit)
{
#ifdef X86
    return X86(max_ps)(value, all_floats(limit));
#else
    return pick_floats(value > limit, value, all_floats(limit));
#endif
}

VXR_LANE_INLINE ints lesser(ints a, ints b)
{
#if VXR_SIMD_BYTES >= 32
    return (ints)X86(min_epi32)((x86_ints)a, (x86_ints)b);
#else
    return pick(a < b, a, b);
#endif
}

VXR_LANE_INLINE ints greater(ints a, ints b)
{
#if VXR_SIMD_BYTES >= 32
    return (ints)X86(max_epi32)((x86_ints)a, (x86_ints)b);
#else
    return pick(a > b, a, b);
#endif
}

VXR_LANE_INLINE floats to_floats(ints value)
{
    return __builtin_convertvector(value, floats);
}

VXR_LANE_INLINE ints truncated(floats value)
{
    return __builtin_convertvector(value, ints);
}

VXR_LANE_INLINE floats magnitude(floats value)
{
    return (floats)((ints)value & INT32_MAX);
}

VXR_LANE_INLINE floats root(floats value)
{
#ifdef X86
    return X86(sqrt_ps)(value);
#else
    for (int lane = 0; lane < LANES; lane++)
        value[lane] = sqrtf(value[lane]);
    return value;
#endif
}

VXR_LANE_INLINE ints gather(const int32_t *from, ints index)
{
    for (int lane = 0; lane < LANES; lane++)
        index[lane] = from[index[lane]];
    return index;
}

VXR_LANE_INLINE floats gather_floats(const float *from, ints index)
{
#if VXR_SIMD_BYTES == 64
    return _mm512_i32gather_ps((__m512i)index, from, 4);
#elif VXR_SIMD_BYTES == 32
    return _mm256_i32gather_ps(from, (__m256i)index, 4);
#else
    floats result = {0};
    for (int lane = 0; lane < LANES; lane++)
        result[lane] = from[index[lane]];
    return result;
#endif
}

#endif
