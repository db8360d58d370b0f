/* Vectors of 32-bit lanes, for cast_simd.c. A mask has all of a lane's bits set, or none. */
#ifndef VXR_GRID_VECTORS_H
#define VXR_GRID_VECTORS_H

#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "base/simd.h"

enum {
    LANES = VXR_SIMD_BYTES / 4
};

typedef float floats __attribute__((vector_size(VXR_SIMD_BYTES)));
typedef int32_t ints __attribute__((vector_size(VXR_SIMD_BYTES)));
typedef uint32_t words __attribute__((vector_size(VXR_SIMD_BYTES)));
typedef uint16_t halves __attribute__((vector_size(VXR_SIMD_BYTES / 2)));

static inline ints floor_of(floats value)
{
#if VXR_SIMD_BYTES == 64
    return (ints)_mm512_cvt_roundps_epi32(value, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#elif VXR_SIMD_BYTES == 32
    return __builtin_convertvector((floats)_mm256_floor_ps(value), ints);
#else
    const ints whole = __builtin_convertvector(value, ints);
    return whole + (value < __builtin_convertvector(whole, floats));
#endif
}

static inline ints widened(halves value)
{
#if VXR_SIMD_BYTES == 64
    return (ints)_mm512_cvtepu16_epi32((__m256i)value);
#elif VXR_SIMD_BYTES == 32
    return (ints)_mm256_cvtepu16_epi32((__m128i)value);
#else
    return __builtin_convertvector(value, ints);
#endif
}

static inline ints pick(ints mask, ints if_set, ints otherwise)
{
#if VXR_SIMD_BYTES == 32
    return (ints)_mm256_blendv_ps((__m256)otherwise, (__m256)if_set, (__m256)mask);
#else
    return (if_set & mask) | (otherwise & ~mask);
#endif
}

static inline uint64_t lane_bits(ints mask)
{
#if VXR_SIMD_BYTES == 64
    return _mm512_movepi32_mask((__m512i)mask);
#elif VXR_SIMD_BYTES == 32
    return (uint64_t)_mm256_movemask_ps((__m256)mask);
#elif defined(__SSE2__)
    return (uint64_t)_mm_movemask_ps((__m128)mask);
#else
    const ints bits = mask & (ints){1, 2, 4, 8};
    return (uint64_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

static inline ints lane_numbers(void)
{
    ints numbers;
    for (int lane = 0; lane < LANES; lane++)
        numbers[lane] = lane;
    return numbers;
}

/* A choice of lanes, for the inner loops. AVX-512 has registers for these, and the compiler makes
 * poor use of them for masks.  */
#if VXR_SIMD_BYTES == 64
typedef __mmask16 choice;

static inline choice less_than(ints a, ints b)
{
    return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b);
}

static inline choice equal(ints a, ints b)
{
    return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
}

static inline choice neither(choice a, choice b)
{
    return _knot_mask16(_kor_mask16(a, b));
}

static inline ints choose(choice lanes, ints chosen, ints otherwise)
{
    return (ints)_mm512_mask_mov_epi32((__m512i)otherwise, lanes, (__m512i)chosen);
}

static inline ints add_in(choice lanes, ints value, ints amount)
{
    return (ints)_mm512_mask_add_epi32((__m512i)value, lanes, (__m512i)value, (__m512i)amount);
}
#else
typedef ints choice;

static inline choice less_than(ints a, ints b)
{
    return a < b;
}

static inline choice equal(ints a, ints b)
{
    return a == b;
}

static inline choice neither(choice a, choice b)
{
    return ~(a | b);
}

static inline ints choose(choice lanes, ints chosen, ints otherwise)
{
    return pick(lanes, chosen, otherwise);
}

static inline ints add_in(choice lanes, ints value, ints amount)
{
    return value + (amount & lanes);
}
#endif

/* The top bits of 64 bytes, each of which is 0xFF or 0. */
static inline uint64_t byte_bits(const uint8_t *bytes)
{
#if VXR_SIMD_BYTES == 64
    return _mm512_movepi8_mask(_mm512_loadu_si512(bytes));
#else
    uint64_t bits = 0;
#ifdef __SSE2__
    for (int i = 0; i < 64; i += 16)
        bits |= (uint64_t)_mm_movemask_epi8(_mm_loadu_si128((const __m128i *)(bytes + i))) << i;
#else
    for (int i = 0; i < 64; i += 8) {
        uint64_t eight;
        memcpy(&eight, bytes + i, sizeof eight);
        bits |= (eight & UINT64_C(0x8040201008040201)) * UINT64_C(0x0101010101010101) >> 56 << i;
    }
#endif
    return bits;
#endif
}

static inline int32_t largest_lane(ints value)
{
    int32_t largest = value[0];
    for (int lane = 1; lane < LANES; lane++)
        largest = value[lane] > largest ? value[lane] : largest;
    return largest;
}

#endif
