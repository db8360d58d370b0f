/* The layer's arithmetic is written once, on lanes: a vector of them in a *_simd.c file, and a
 * single one elsewhere, the GPU included.
 *
 * A comparison gives a mask, whose true is -1 in a vector and 1 in a single lane. So masks are only
 * combined with &, | and ^, and only read by the functions here. */
#ifndef VXR_SURFACE_LANES_H
#define VXR_SURFACE_LANES_H

#include <math.h>

#include "base/float_bits.h"

#ifdef VXR_SIMD_SUFFIX
#include "layers/surface/lanes_vector.h"
#else

#define VXR_LANE_INLINE VXR_INLINE

typedef float floats;
typedef int32_t ints;

VXR_INLINE floats all_floats(float value)
{
    return value;
}

VXR_INLINE ints all_ints(int32_t value)
{
    return value;
}

VXR_INLINE bool any(ints mask)
{
    return mask != 0;
}

VXR_INLINE ints pick(ints mask, ints if_set, ints otherwise)
{
    return mask ? if_set : otherwise;
}

VXR_INLINE floats pick_floats(ints mask, floats if_set, floats otherwise)
{
    return mask ? if_set : otherwise;
}

/* These two give the limit for a NaN. */
VXR_INLINE floats at_most(floats value, float limit)
{
    return value < limit ? value : limit;
}

VXR_INLINE floats at_least(floats value, float limit)
{
    return value > limit ? value : limit;
}

VXR_INLINE ints lesser(ints a, ints b)
{
    return a < b ? a : b;
}

VXR_INLINE ints greater(ints a, ints b)
{
    return a > b ? a : b;
}

VXR_INLINE floats to_floats(ints value)
{
    return (float)value;
}

VXR_INLINE ints truncated(floats value)
{
    return (int32_t)value;
}

VXR_INLINE ints floor_of(floats value)
{
#ifdef __CUDA_ARCH__
    return __float2int_rd(value);
#else
    const int32_t whole = (int32_t)value; /* floorf is a call on plain x86-64 */
    return whole - (value < (float)whole);
#endif
}

VXR_INLINE floats magnitude(floats value)
{
    return fabsf(value);
}

VXR_INLINE floats root(floats value)
{
    return sqrtf(value);
}

VXR_INLINE ints gather(const int32_t *from, ints index)
{
    return from[index];
}

VXR_INLINE floats gather_floats(const float *from, ints index)
{
    return from[index];
}

#endif

typedef struct vectors {
    floats x, y, z;
} vectors;

VXR_LANE_INLINE floats dot(vectors a, vectors b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

VXR_LANE_INLINE vectors cross(vectors a, vectors b)
{
    const vectors product = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return product;
}

VXR_LANE_INLINE vectors minus(vectors a, vectors b)
{
    const vectors difference = {a.x - b.x, a.y - b.y, a.z - b.z};
    return difference;
}

VXR_LANE_INLINE vectors scaled(vectors a, floats factor)
{
    const vectors product = {a.x * factor, a.y * factor, a.z * factor};
    return product;
}

VXR_LANE_INLINE vectors transformed(const float matrix[3][4], vectors a)
{
    const vectors result = {
        (matrix[0][0] * a.x + matrix[0][1] * a.y) + (matrix[0][2] * a.z + matrix[0][3]),
        (matrix[1][0] * a.x + matrix[1][1] * a.y) + (matrix[1][2] * a.z + matrix[1][3]),
        (matrix[2][0] * a.x + matrix[2][1] * a.y) + (matrix[2][2] * a.z + matrix[2][3]),
    };
    return result;
}

#endif
