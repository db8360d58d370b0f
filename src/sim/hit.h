/* Where a ray meets a solid. Both back ends compile this. It has no branches, so that a loop over
 * rays vectorises. */
#ifndef VXR_SIM_HIT_H
#define VXR_SIM_HIT_H

#include <math.h>

#include "base/float_bits.h"
#include "base/simd.h"
#include "core/job.h"
#include "sim/scene.h"

VXR_BEGIN_C

/* A solid, measured from the sensor along the world's axes. */
typedef struct vxr_seen {
    float centre[3], half[3], gray;
    uint32_t tint;
    vxr_shape shape;
    uint16_t left, right, top, bottom; /* it shows in no pixel outside; right and bottom excluded */
} vxr_seen;

/* Above the colour in a tint: the solid is one that moves. */
#define VXR_MOVER_TINT 0x1000000U

vxr_seen vxr_seen_from(const vxr_solid *solid, const vxr_pose *pose);

/* Host memory as the job's kernels can read it. NULL, with job->status set, on failure. */
const void *vxr_sim_share(vxr_job *job, const void *elements, size_t count, size_t element_size);

/* Keeps a ray's component from being exactly 0, for the divisions. */
#define VXR_NUDGE 1e-15F

/* It gains a metre of depth for each of its lengths. */
typedef struct vxr_sight {
    float x, y, z;
} vxr_sight;

typedef struct vxr_hit {
    float depth; /* infinite for a miss */
    float gray;
    uint32_t tint;
} vxr_hit;

VXR_INLINE float vxr_pick(bool first, float one, float other)
{
    return vxr_choose(vxr_mask(first), one, vxr_bits_of(other));
}

VXR_INLINE float vxr_lesser(float a, float b)
{
    return vxr_pick(a < b, a, b);
}

VXR_INLINE float vxr_greater(float a, float b)
{
    return vxr_pick(a > b, a, b);
}

/* The depth at which a ray enters (side -1) or leaves (1) the solid's extent on one axis. */
VXR_INLINE float vxr_crossing(const vxr_seen *solid, int axis, float ray, float side)
{
    const float inverse = 1 / ray;
    return solid->centre[axis] * inverse + side * solid->half[axis] * fabsf(inverse);
}

/* Faces are lit by the axis that they face, so that edges show. */
#define VXR_LIGHT_X 0.7F
#define VXR_LIGHT_Y 0.85F

/* The air's own tint is the floor's, and this is the walls'. */
#define VXR_PLASTER_TINT 0xb0a898U

VXR_INLINE vxr_hit vxr_hit_if(bool met, float depth, const vxr_seen *solid, float light)
{
    const vxr_hit hit = {vxr_choose(vxr_mask(met & (depth > 0)), depth, VXR_INFINITY_BITS),
                         solid->gray * light, solid->tint};
    return hit;
}

VXR_INLINE vxr_hit vxr_hit_walls(const vxr_seen *air, vxr_sight ray)
{
    const float x = vxr_crossing(air, 0, ray.x, 1), y = vxr_crossing(air, 1, ray.y, 1);
    const float depth = vxr_lesser(vxr_lesser(x, y), vxr_crossing(air, 2, ray.z, 1));
    const float light = vxr_pick(depth == x, VXR_LIGHT_X, vxr_pick(depth == y, VXR_LIGHT_Y, 1));
    vxr_hit hit = vxr_hit_if(true, depth, air, light);
    const uint32_t is_floor = vxr_mask((light == 1) & (ray.z < 0));
    hit.tint = (hit.tint & is_floor) | (VXR_PLASTER_TINT & ~is_floor);
    return hit;
}

VXR_INLINE vxr_hit vxr_hit_box(const vxr_seen *box, vxr_sight ray)
{
    const float x = vxr_crossing(box, 0, ray.x, -1), y = vxr_crossing(box, 1, ray.y, -1);
    const float enter = vxr_greater(vxr_greater(x, y), vxr_crossing(box, 2, ray.z, -1));
    const float leave =
        vxr_lesser(vxr_lesser(vxr_crossing(box, 0, ray.x, 1), vxr_crossing(box, 1, ray.y, 1)),
                   vxr_crossing(box, 2, ray.z, 1));
    const float light = vxr_pick(enter == x, VXR_LIGHT_X, vxr_pick(enter == y, VXR_LIGHT_Y, 1));
    return vxr_hit_if(enter <= leave, enter, box, light);
}

/* The cross product says how far a ray passes from the axis, without the loss of digits that the
 * usual discriminant has for a thin, distant pole. */
VXR_INLINE vxr_hit vxr_hit_cylinder(const vxr_seen *pole, vxr_sight ray)
{
    const float *c = pole->centre, radius = pole->half[0];
    const float length = ray.x * ray.x + ray.y * ray.y, cross = c[0] * ray.y - c[1] * ray.x;
    const float along = c[0] * ray.x + c[1] * ray.y;
    const float inside = length * radius * radius - cross * cross, root = sqrtf(fabsf(inside));
    const float side = (along - root) / length;
    const float enter = vxr_greater(side, vxr_crossing(pole, 2, ray.z, -1));
    const float leave = vxr_lesser((along + root) / length, vxr_crossing(pole, 2, ray.z, 1));
    const float light = vxr_pick(enter == side, 0.75F + 0.2F * (side * ray.y - c[1]) / radius, 1);
    return vxr_hit_if((inside >= 0) & (enter <= leave), enter, pole, light);
}

VXR_INLINE vxr_hit vxr_hit_ball(const vxr_seen *ball, vxr_sight ray)
{
    const float *c = ball->centre, radius = ball->half[0];
    const float length = ray.x * ray.x + ray.y * ray.y + ray.z * ray.z;
    const float x = c[1] * ray.z - c[2] * ray.y, y = c[2] * ray.x - c[0] * ray.z;
    const float z = c[0] * ray.y - c[1] * ray.x;
    const float inside = length * radius * radius - (x * x + y * y + z * z);
    const float depth =
        (c[0] * ray.x + c[1] * ray.y + c[2] * ray.z - sqrtf(fabsf(inside))) / length;
    const float light = 0.7F + 0.3F * (depth * ray.z - c[2]) / radius;
    return vxr_hit_if(inside >= 0, depth, ball, light);
}

VXR_INLINE vxr_hit vxr_hit_solid(vxr_shape shape, const vxr_seen *solid, vxr_sight ray)
{
    return shape == VXR_SHAPE_BOX        ? vxr_hit_box(solid, ray)
           : shape == VXR_SHAPE_CYLINDER ? vxr_hit_cylinder(solid, ray)
                                         : vxr_hit_ball(solid, ray);
}

VXR_INLINE vxr_hit vxr_nearer(vxr_hit hit, vxr_hit other)
{
    const bool swap = other.depth < hit.depth;
    const vxr_hit nearer = {vxr_pick(swap, other.depth, hit.depth),
                            vxr_pick(swap, other.gray, hit.gray),
                            (other.tint & vxr_mask(swap)) | (hit.tint & ~vxr_mask(swap))};
    return nearer;
}

VXR_END_C

#endif
