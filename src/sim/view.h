/* One picture to take, and the arithmetic of a pixel, which both back ends compile. It has no
 * branches, so that a loop over pixels vectorises. */
#ifndef VXR_SIM_VIEW_H
#define VXR_SIM_VIEW_H

#include <math.h>

#include "base/float_bits.h"
#include "base/simd.h"
#include "core/job.h"

VXR_BEGIN_C

#include "sim/scene.h"

/* A solid, measured from the camera along the world's axes. */
typedef struct vxr_seen {
    float centre[3], half[3], gray;
    vxr_shape shape;
    uint16_t left, right, top, bottom; /* it shows in no pixel outside; right and bottom excluded */
} vxr_seen;

typedef struct vxr_view {
    vxr_pixels target; /* u8 for a gray picture, and otherwise depth */
    float origin[3];
    float corner[3], across[3], down[3]; /* the first pixel's ray, and the steps to the next ones */
    float pixel_angle;

    const float *normals;   /* one a pixel, or NULL for no noise */
    const uint32_t *events; /* the same, for dropouts and speckle */
    float noise, units_a_metre;
    uint32_t dropout_below, speckle_below; /* of 2^31 */

    vxr_seen room;
    int count;
    vxr_seen solids[VXR_MAX_SOLIDS];
} vxr_view;

/* It gains a metre of depth for each of its lengths. */
typedef struct vxr_sight {
    float x, y, z;
} vxr_sight;

typedef struct vxr_hit {
    float depth; /* infinite for a miss */
    float gray;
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

VXR_INLINE vxr_sight vxr_sight_of(const vxr_view *view, int x, int y)
{
    /* Keeps a component from being exactly 0, for the divisions. */
    const float u = (float)x, v = (float)y, nudge = 1e-15F;
    const vxr_sight ray = {view->corner[0] + v * view->down[0] + u * view->across[0] + nudge,
                           view->corner[1] + v * view->down[1] + u * view->across[1] + nudge,
                           view->corner[2] + v * view->down[2] + u * view->across[2] + nudge};
    return ray;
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

VXR_INLINE vxr_hit vxr_hit_if(bool met, float depth, float gray)
{
    const vxr_hit hit = {vxr_choose(vxr_mask(met & (depth > 0)), depth, VXR_INFINITY_BITS), gray};
    return hit;
}

VXR_INLINE vxr_hit vxr_hit_room(const vxr_seen *room, vxr_sight ray)
{
    const float x = vxr_crossing(room, 0, ray.x, 1), y = vxr_crossing(room, 1, ray.y, 1);
    const float depth = vxr_lesser(vxr_lesser(x, y), vxr_crossing(room, 2, ray.z, 1));
    const float light = vxr_pick(depth == x, VXR_LIGHT_X, vxr_pick(depth == y, VXR_LIGHT_Y, 1));
    return vxr_hit_if(true, depth, room->gray * light);
}

VXR_INLINE vxr_hit vxr_hit_box(const vxr_seen *box, vxr_sight ray)
{
    const float x = vxr_crossing(box, 0, ray.x, -1), y = vxr_crossing(box, 1, ray.y, -1);
    const float enter = vxr_greater(vxr_greater(x, y), vxr_crossing(box, 2, ray.z, -1));
    const float leave =
        vxr_lesser(vxr_lesser(vxr_crossing(box, 0, ray.x, 1), vxr_crossing(box, 1, ray.y, 1)),
                   vxr_crossing(box, 2, ray.z, 1));
    const float light = vxr_pick(enter == x, VXR_LIGHT_X, vxr_pick(enter == y, VXR_LIGHT_Y, 1));
    return vxr_hit_if(enter <= leave, enter, box->gray * light);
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
    return vxr_hit_if((inside >= 0) & (enter <= leave), enter, pole->gray * light);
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
    return vxr_hit_if(inside >= 0, depth, ball->gray * light);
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
                            vxr_pick(swap, other.gray, hit.gray)};
    return nearer;
}

/* A depth camera's reading, in the image's units. */
VXR_INLINE float vxr_reading(const vxr_view *view, float depth, float normal, uint32_t event)
{
    const float wild = 0.3F + (float)(int)(event & 0xffff) * (5.7F / 65536);
    const float noisy = vxr_greater(depth + view->noise * depth * depth * normal, 0);
    const float metres = vxr_pick(event >> 1 < view->speckle_below, wild, noisy);
    return vxr_pick(event >> 1 < view->dropout_below, 0, metres * view->units_a_metre);
}

VXR_INLINE uint16_t vxr_reading_u16(float reading)
{
    return (uint16_t)(int)vxr_pick(reading < 65534.5F, reading + 0.5F, 0);
}

VXR_INLINE float vxr_between(float from, float to, float fraction)
{
    return from + (to - from) * fraction;
}

/* From -1 to 1, by a hash of the lattice point. */
VXR_INLINE float vxr_lattice_value(uint32_t point)
{
    return (float)(int32_t)((point ^ point >> 15) * 0x2c1b3c6d) * 0x1p-31F;
}

/* Smooth noise in cells of side 1, for coordinates above 0. */
VXR_INLINE float vxr_grain(float x, float y, float z)
{
    const uint32_t east = 0x9e3779b1, north = 0x85ebca77, up = 0xc2b2ae3d;
    const int i = (int)x, j = (int)y, k = (int)z;
    const uint32_t cell = (uint32_t)i * east + (uint32_t)j * north + (uint32_t)k * up;
#define VXR_EDGE(at) vxr_between(vxr_lattice_value(at), vxr_lattice_value(at + east), x - (float)i)
#define VXR_FACE(at) vxr_between(VXR_EDGE(at), VXR_EDGE(at + north), y - (float)j)
    return vxr_between(VXR_FACE(cell), VXR_FACE(cell + up), z - (float)k);
#undef VXR_FACE
#undef VXR_EDGE
}

/* A grain fades as its cells shrink to a pixel, as it would behind a real lens. */
VXR_INLINE float vxr_grain_at(const vxr_view *view, vxr_sight ray, float depth, float cells_a_metre)
{
    const float fade = vxr_greater(1 - depth * view->pixel_angle * cells_a_metre, 0);
    return fade * vxr_grain((view->origin[0] + depth * ray.x + 4) * cells_a_metre,
                            (view->origin[1] + depth * ray.y + 4) * cells_a_metre,
                            (view->origin[2] + depth * ray.z + 4) * cells_a_metre);
}

/* The texture belongs to the point in space, so both views of a pair see the same. */
VXR_INLINE uint8_t vxr_gray(const vxr_view *view, vxr_sight ray, vxr_hit hit, float normal)
{
    const float texture = 0.3F * vxr_grain_at(view, ray, hit.depth, 61) +
                          0.35F * vxr_grain_at(view, ray, hit.depth, 23) +
                          0.15F * vxr_grain_at(view, ray, hit.depth, 9);
    const float gray = hit.gray * (1 + texture) + view->noise * normal;
    return (uint8_t)(int)(vxr_lesser(vxr_greater(gray, 0), 255) + 0.5F);
}

typedef void vxr_render_row_fn(const void *view, int y);
VXR_SIMD_DECLARE(vxr_render_row_fn, vxr_render_row);

void vxr_render_cuda(const vxr_job *job, const vxr_view *view);

/* Fills in everything but the target and the noise. */
void vxr_view_aim(vxr_view *view, const vxr_scene *scene, const vxr_intrinsics *lens,
                  const vxr_pose *pose);

VXR_END_C

#endif
