/* The order in which a CPU thread walks its rays, for cast_simd.c: by direction, so that the
 * patches in use stay in its cache, and then by length, since a bundle takes as long as its longest
 * ray. */
#ifndef VXR_GRID_RAY_ORDER_H
#define VXR_GRID_RAY_ORDER_H

#include "grid/sheet.h"

enum {
    LENGTH_BITS = 7,
    DIRECTION_BITS = 9
};

/* `end` is not the sensor's own voxel, and lies within 1024 of it on each axis. */
static inline vxr_waiting_ray waiting_ray(vxr_end end)
{
    const int32_t x = end.at[0], y = end.at[1], z = end.at[2];
    const float length = (float)(abs(x) + abs(y) + abs(z)), scale = 7.99F / length;
    const int direction = ((x < 0) << 2 | (y < 0) << 1 | (z < 0)) << 6 |
                          (int)((float)abs(x) * scale) << 3 | (int)((float)abs(y) * scale);
    /* A float's top bits are a logarithm. Lengths rise and fall in turn, so that they never jump.
     */
    const int eighths_of_octaves = (int)((vxr_bits_of(length) - vxr_bits_of(1)) >> 20);
    const int rank = (eighths_of_octaves ^ -(direction & 1)) & ((1 << LENGTH_BITS) - 1);
    return (vxr_waiting_ray){{(int16_t)x, (int16_t)y, (int16_t)z},
                             (uint16_t)(direction << LENGTH_BITS | rank)};
}

static inline void sort_by_digit(const vxr_waiting_ray *restrict from, vxr_waiting_ray *restrict to,
                                 int count, int shift, int bits)
{
    const int digits = 1 << bits;
    int starts[(1 << DIRECTION_BITS) + 1] = {0};
    for (int i = 0; i < count; i++)
        starts[(from[i].order >> shift & (digits - 1)) + 1]++;
    for (int digit = 1; digit < digits; digit++)
        starts[digit] += starts[digit - 1];
    for (int i = 0; i < count; i++)
        to[starts[from[i].order >> shift & (digits - 1)]++] = from[i];
}

/* As many again after them serve as room to work. */
static inline void sort_rays(vxr_waiting_ray *rays, int count)
{
    sort_by_digit(rays, rays + count, count, 0, LENGTH_BITS);
    sort_by_digit(rays + count, rays, count, LENGTH_BITS, DIRECTION_BITS);
}

#endif
