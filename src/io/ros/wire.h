/* Values taken one after another from bytes that cannot be trusted. Past the end every value is
 * zero or empty and `overrun` is set, so a parser needs to look only once, when it is done. */
#ifndef VXR_IO_ROS_WIRE_H
#define VXR_IO_ROS_WIRE_H

#include <string.h>

#include "io/formats/text/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only big-endian values are swapped");

typedef struct vxr_wire {
    const uint8_t *start;
    size_t size, at;
    size_t alignment; /* values lie at multiples of their size, up to this; 1 if they are packed */
    bool big_endian;
    bool overrun;
} vxr_wire;

static inline vxr_wire vxr_wire_of(const void *bytes, size_t size)
{
    return (vxr_wire){.start = bytes, .size = size, .alignment = 1};
}

static inline size_t vxr_wire_left(const vxr_wire *wire)
{
    return wire->size - wire->at;
}

static inline vxr_chars vxr_wire_bytes(vxr_wire *wire, uint64_t count)
{
    wire->overrun |= count > vxr_wire_left(wire);
    if (wire->overrun || count == 0)
        return (vxr_chars){"", 0};
    wire->at += count;
    return (vxr_chars){(const char *)wire->start + wire->at - count, count};
}

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t vxr_wire_number(vxr_wire *wire, size_t size)
{
    vxr_wire_bytes(wire, -wire->at & (VXR_MIN(size, wire->alignment) - 1));
    const vxr_chars bytes = vxr_wire_bytes(wire, size);
    uint64_t value = 0;
    if (bytes.length)
        memcpy(&value, bytes.start, size);
    return wire->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static inline uint32_t vxr_wire_u32(vxr_wire *wire)
{
    return (uint32_t)vxr_wire_number(wire, 4);
}

static inline float vxr_wire_f32(vxr_wire *wire)
{
    const uint32_t bits = vxr_wire_u32(wire);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double vxr_wire_f64(vxr_wire *wire)
{
    const uint64_t bits = vxr_wire_number(wire, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline void vxr_wire_f64s(vxr_wire *wire, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = vxr_wire_f64(wire);
}

/* Bytes that follow their 32-bit count. */
static inline vxr_chars vxr_wire_counted(vxr_wire *wire)
{
    return vxr_wire_bytes(wire, vxr_wire_u32(wire));
}

/* The same, up to a NUL if there is one. */
static inline vxr_chars vxr_wire_string(vxr_wire *wire)
{
    const vxr_chars bytes = vxr_wire_counted(wire);
    return (vxr_chars){bytes.start, strnlen(bytes.start, bytes.length)};
}

static inline bool vxr_same_bytes(vxr_chars a, vxr_chars b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

static inline double vxr_seconds_of(int64_t nanoseconds)
{
    const int64_t seconds = nanoseconds / 1000000000;
    return (double)seconds + (double)(nanoseconds % 1000000000) / 1e9;
}

#endif
