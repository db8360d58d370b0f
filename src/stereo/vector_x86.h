/* vector.h for SSE2, AVX2 and AVX-512. */
#include <immintrin.h>

#if VXR_SIMD_BYTES == 64
typedef __m512i native;
#define NATIVE(operation, a, b) ((vec)_mm512_##operation((native)(a), (native)(b)))
#elif VXR_SIMD_BYTES == 32
typedef __m256i native;
#define NATIVE(operation, a, b) ((vec)_mm256_##operation((native)(a), (native)(b)))
#else
typedef __m128i native;
#define NATIVE(operation, a, b) ((vec)_mm_##operation((native)(a), (native)(b)))
#endif

ALWAYS_INLINE vec vec_min(vec a, vec b, bool wide)
{
    return wide ? NATIVE(min_epi16, a, b) : NATIVE(min_epu8, a, b);
}

ALWAYS_INLINE vec vec_max(vec a, vec b)
{
    return NATIVE(max_epi16, a, b);
}

ALWAYS_INLINE vec vec_add_capped(vec a, vec b, bool wide)
{
    return wide ? NATIVE(add_epi16, a, b) : NATIVE(adds_epu8, a, b);
}

ALWAYS_INLINE vec vec_excess(vec a, vec b, bool wide)
{
    return wide ? NATIVE(subs_epu16, a, b) : NATIVE(subs_epu8, a, b);
}

/* Bytes move only within 16-byte parts, so first the parts themselves move by one. */
#if VXR_SIMD_BYTES == 64
#define PARTS_BELOW(before, v) _mm512_alignr_epi64((native)(v), (native)(before), 6)
#define PARTS_ABOVE(v, after) _mm512_alignr_epi64((native)(after), (native)(v), 2)
#define JOIN(low, high, skip) ((vec)_mm512_alignr_epi8((native)(high), (native)(low), skip))
#elif VXR_SIMD_BYTES == 32
#define PARTS_BELOW(before, v) _mm256_permute2x128_si256((native)(before), (native)(v), 0x21)
#define PARTS_ABOVE(v, after) PARTS_BELOW(v, after)
#define JOIN(low, high, skip) ((vec)_mm256_alignr_epi8((native)(high), (native)(low), skip))
#else
#define PARTS_BELOW(before, v) (before)
#define PARTS_ABOVE(v, after) (after)
#define JOIN(low, high, skip)                                                                      \
    ((vec)(_mm_srli_si128((native)(low), skip) | _mm_slli_si128((native)(high), 16 - (skip))))
#endif

ALWAYS_INLINE vec vec_preceding(vec before, vec v, bool wide)
{
    return wide ? JOIN(PARTS_BELOW(before, v), v, 14) : JOIN(PARTS_BELOW(before, v), v, 15);
}

ALWAYS_INLINE vec vec_following(vec v, vec after, bool wide)
{
    return wide ? JOIN(v, PARTS_ABOVE(v, after), 2) : JOIN(v, PARTS_ABOVE(v, after), 1);
}

ALWAYS_INLINE int vec_lowest(vec v, bool wide)
{
    if (!wide)
        v = vec_min(v, (vec)((unsigned_vec)v >> 8), false);
#if VXR_SIMD_BYTES == 16
    v = vec_min(v, (vec)_mm_shuffle_epi32((native)v, 0x4e), true);
    v = vec_min(v, (vec)_mm_shuffle_epi32((native)v, 0xb1), true);
    return vec_min(v, (vec)_mm_srli_epi32((native)v, 16), true)[0];
#else
#if VXR_SIMD_BYTES == 64
    const __m256i half = _mm256_min_epi16(_mm512_castsi512_si256((native)v),
                                          _mm512_extracti64x4_epi64((native)v, 1));
#else
    const __m256i half = (native)v;
#endif
    const __m128i part =
        _mm_min_epi16(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
    return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(part));
#endif
}

ALWAYS_INLINE vec vec_widen(vec bytes, int half)
{
    const native v = (native)bytes;
#if VXR_SIMD_BYTES == 64
    return (vec)_mm512_cvtepu8_epi16(half ? _mm512_extracti64x4_epi64(v, 1)
                                          : _mm512_castsi512_si256(v));
#elif VXR_SIMD_BYTES == 32
    return (vec)_mm256_cvtepu8_epi16(half ? _mm256_extracti128_si256(v, 1)
                                          : _mm256_castsi256_si128(v));
#else
    return half ? NATIVE(unpackhi_epi8, v, (vec){0}) : NATIVE(unpacklo_epi8, v, (vec){0});
#endif
}

#if VXR_SIMD_BYTES == 64
ALWAYS_INLINE byte_vec count_bits(vec v)
{
    return (byte_vec)_mm512_popcnt_epi8((native)v);
}
#elif VXR_SIMD_BYTES == 32
ALWAYS_INLINE byte_vec count_bits(vec v)
{
    const native table =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    return (byte_vec)NATIVE(shuffle_epi8, table, v & 0x0f0f) +
           (byte_vec)NATIVE(shuffle_epi8, table, v >> 4 & 0x0f0f);
}
#else
ALWAYS_INLINE unsigned_vec count_in_nibbles(vec v)
{
    const unsigned_vec pairs = (unsigned_vec)v - ((unsigned_vec)v >> 1 & 0x5555);
    return (pairs & 0x3333) + (pairs >> 2 & 0x3333);
}
#endif

ALWAYS_INLINE vec vec_count_bits(vec a, vec b, vec c, vec d)
{
#if VXR_SIMD_BYTES == 64
    return (vec)(count_bits(a) + count_bits(b) + count_bits(c) + count_bits(d));
#else
    /* A full adder leaves three vectors to count. */
    const vec ones = a ^ b ^ c, twos = (a & b) | (c & (a ^ b));
#if VXR_SIMD_BYTES == 32
    return (vec)(count_bits(ones) + count_bits(d) + count_bits(twos) + count_bits(twos));
#else
    const unsigned_vec low = count_in_nibbles(ones) + count_in_nibbles(d);
    const unsigned_vec high = count_in_nibbles(twos);
    return (vec)((low & 0x0f0f) + (low >> 4 & 0x0f0f) + 2 * ((high + (high >> 4)) & 0x0f0f));
#endif
#endif
}
