/* Directions and places in a view of a map. */
#ifndef VXR_IO_MAP_VECTOR_H
#define VXR_IO_MAP_VECTOR_H

#include <math.h>

#define VXR_DEGREE ((float)M_PI / 180)

typedef struct vxr_vector {
    float x, y, z;
} vxr_vector;

static inline vxr_vector vxr_scaled(vxr_vector a, float factor)
{
    return (vxr_vector){a.x * factor, a.y * factor, a.z * factor};
}

/* a + factor b */
static inline vxr_vector vxr_moved(vxr_vector a, vxr_vector b, float factor)
{
    return (vxr_vector){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static inline float vxr_dot(vxr_vector a, vxr_vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vxr_vector vxr_cross(vxr_vector a, vxr_vector b)
{
    return (vxr_vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline float vxr_length(vxr_vector a)
{
    return sqrtf(vxr_dot(a, a));
}

/* Zero stays zero. */
static inline vxr_vector vxr_unit(vxr_vector a)
{
    const float length = vxr_length(a);
    return length > 0 ? vxr_scaled(a, 1 / length) : a;
}

/* `from` turned by `angle` towards `to`, which is at right angles to it. */
static inline vxr_vector vxr_turned(vxr_vector from, vxr_vector to, float angle)
{
    return vxr_moved(vxr_scaled(from, cosf(angle)), to, sinf(angle));
}

/* Some unit vector at right angles to a unit vector; an axis, if that is one. */
static inline vxr_vector vxr_across(vxr_vector a)
{
    const vxr_vector axis = fabsf(a.x) < 0.8F ? (vxr_vector){1, 0, 0} : (vxr_vector){0, 1, 0};
    return vxr_unit(vxr_moved(axis, a, -vxr_dot(axis, a)));
}

#endif
