/* vector.h for NEON. */
#include <arm_neon.h>

#define BYTES(v) ((uint8x16_t)(v))
#define WIDE(v) ((uint16x8_t)(v))

ALWAYS_INLINE vec vec_min(vec a, vec b, bool wide)
{
    return wide ? (vec)vminq_u16(WIDE(a), WIDE(b)) : (vec)vminq_u8(BYTES(a), BYTES(b));
}

ALWAYS_INLINE vec vec_max(vec a, vec b)
{
    return (vec)vmaxq_u16(WIDE(a), WIDE(b));
}

ALWAYS_INLINE vec vec_add_capped(vec a, vec b, bool wide)
{
    return wide ? vec_add(a, b, true) : (vec)vqaddq_u8(BYTES(a), BYTES(b));
}

ALWAYS_INLINE vec vec_excess(vec a, vec b, bool wide)
{
    return wide ? (vec)vqsubq_u16(WIDE(a), WIDE(b)) : (vec)vqsubq_u8(BYTES(a), BYTES(b));
}

ALWAYS_INLINE vec vec_preceding(vec before, vec v, bool wide)
{
    return wide ? (vec)vextq_u8(BYTES(before), BYTES(v), 14)
                : (vec)vextq_u8(BYTES(before), BYTES(v), 15);
}

ALWAYS_INLINE vec vec_following(vec v, vec after, bool wide)
{
    return wide ? (vec)vextq_u8(BYTES(v), BYTES(after), 2)
                : (vec)vextq_u8(BYTES(v), BYTES(after), 1);
}

ALWAYS_INLINE int vec_lowest(vec v, bool wide)
{
    return wide ? vminvq_u16(WIDE(v)) : vminvq_u8(BYTES(v));
}

ALWAYS_INLINE vec vec_widen(vec bytes, int half)
{
    return half ? (vec)vmovl_high_u8(BYTES(bytes)) : (vec)vmovl_u8(vget_low_u8(BYTES(bytes)));
}

ALWAYS_INLINE vec vec_count_bits(vec a, vec b, vec c, vec d)
{
    return (vec)vaddq_u8(vaddq_u8(vcntq_u8(BYTES(a)), vcntq_u8(BYTES(b))),
                         vaddq_u8(vcntq_u8(BYTES(c)), vcntq_u8(BYTES(d))));
}
