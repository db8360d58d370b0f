/* The vector operations that the matcher needs and the compiler's vector types cannot say.
 * A vec holds bytes or, where `wide`, 16-bit lanes below 0x8000. `wide` must be a constant. */
#ifndef VXR_STEREO_VECTOR_H
#define VXR_STEREO_VECTOR_H

#include <string.h>

#include "stereo/cpu.h"

enum {
    BYTE_LANES = VXR_SIMD_BYTES,
    WIDE_LANES = VXR_SIMD_BYTES / 2
};

typedef int16_t vec __attribute__((vector_size(VXR_SIMD_BYTES)));
typedef uint16_t unsigned_vec __attribute__((vector_size(VXR_SIMD_BYTES)));
typedef uint8_t byte_vec __attribute__((vector_size(VXR_SIMD_BYTES)));

ALWAYS_INLINE vec vec_load(const void *unaligned)
{
    vec v;
    memcpy(&v, unaligned, sizeof v);
    return v;
}

ALWAYS_INLINE vec vec_splat(int value, bool wide)
{
    return wide ? (vec){0} + (int16_t)value : (vec)((byte_vec){0} + (uint8_t)value);
}

/* Wraps. */
ALWAYS_INLINE vec vec_add(vec a, vec b, bool wide)
{
    return wide ? (vec)((unsigned_vec)a + (unsigned_vec)b) : (vec)((byte_vec)a + (byte_vec)b);
}

ALWAYS_INLINE vec vec_select(vec mask, vec yes, vec no)
{
    return (yes & mask) | (no & ~mask);
}

/* Each back end gives:
 *
 *     vec_min, vec_max       vec_max is for wide lanes only
 *     vec_add_capped         bytes stop at 255
 *     vec_excess             a - b, or 0
 *     vec_preceding          each lane's neighbour below, the first taken from `before`
 *     vec_following          each lane's neighbour above, the last taken from `after`
 *     vec_lowest             the lowest lane
 *     vec_widen              half of the bytes, as wide lanes
 *     vec_count_bits         for each byte, the bits set in that byte of four vectors */
#if defined(__x86_64__)
#include "stereo/vector_x86.h"
#elif defined(__aarch64__)
#include "stereo/vector_neon.h"
#else
#error "the stereo matcher needs x86-64 or aarch64"
#endif

#endif
