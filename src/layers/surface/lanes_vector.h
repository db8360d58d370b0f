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

/* Four bytes at each offset, which need not be aligned. */
VXR_LANE_INLINE ints gather_words(const void *from, ints offset)
{
#if VXR_SIMD_BYTES == 64
    return (ints)_mm512_i32gather_epi32((__m512i)offset, from, 1);
#elif VXR_SIMD_BYTES == 32
    return (ints)_mm256_i32gather_epi32(from, (__m256i)offset, 1);
#else
    ints result = {0};
    for (int lane = 0; lane < LANES; lane++) {
        int32_t word;
        memcpy(&word, (const char *)from + offset[lane], sizeof word);
        result[lane] = word;
    }
    return result;
#endif
}

VXR_LANE_INLINE ints gather(const int32_t *from, ints index)
{
    return gather_words(from, index << 2);
}

VXR_LANE_INLINE floats gather_floats(const float *from, ints index)
{
    return (floats)gather_words(from, index << 2);
}

VXR_LANE_INLINE ints gather_bytes(const uint8_t *from, int32_t size, ints offset, int count)
{
    (void)count;
    const ints start = lesser(offset, all_ints(size - 4));
    return gather_words(from, start) >> ((offset - start) << 3);
}

#endif
