/* One picture to take, and the arithmetic of a pixel, which both back ends compile. */
#ifndef VXR_SIM_VIEW_H
#define VXR_SIM_VIEW_H

#include "sim/hit.h"

VXR_BEGIN_C

/* Beyond this depth there is only sky. A picture's corners then stay within VXR_SIM_REACH. */
#define VXR_FARTHEST_DEPTH 70.0F

typedef struct vxr_view {
    vxr_pixels target; /* u8 for a gray picture, u8c3 for colour, and otherwise depth */
    float corner[3], across[3], down[3]; /* the first pixel's ray, and the steps to the next ones */
    float pixel_angle;

    /* The camera's place, for the texture. Far from the world's origin a float would lose the
     * grain, so whole metres are taken off and hashed into `anchor`. */
    float origin[3];
    uint32_t anchor;

    const float *normals;   /* one a sample, or NULL for no noise */
    const uint32_t *events; /* the same, for dropouts and speckle */
    float noise, units_a_metre;
    uint32_t dropout_below, speckle_below; /* of 2^31 */
    vxr_pixels moving;                     /* beside depth, if it has data */

    vxr_seen air;
    int count;
    const vxr_seen *solids;
} vxr_view;

VXR_INLINE vxr_sight vxr_sight_of(const vxr_view *view, int x, int y)
{
    const float u = (float)x, v = (float)y;
    const vxr_sight ray = {view->corner[0] + v * view->down[0] + u * view->across[0] + VXR_NUDGE,
                           view->corner[1] + v * view->down[1] + u * view->across[1] + VXR_NUDGE,
                           view->corner[2] + v * view->down[2] + u * view->across[2] + VXR_NUDGE};
    return ray;
}

/* A depth camera's reading, in the image's units. */
VXR_INLINE float vxr_reading(const vxr_view *view, float depth, float normal, uint32_t event)
{
    const float wild = 0.3F + (float)(int)(event & 0xffff) * (5.7F / 65536);
    const float noisy = vxr_greater(depth + view->noise * depth * depth * normal, 0);
    const float metres = vxr_pick(event >> 1 < view->speckle_below, wild, noisy);
    return vxr_pick((event >> 1 < view->dropout_below) | (depth > VXR_FARTHEST_DEPTH), 0,
                    metres * view->units_a_metre);
}

/* 255 if that reading is of something that moves, and neither a dropout nor speckle. */
VXR_INLINE uint8_t vxr_mover_label(const vxr_view *view, vxr_hit hit, uint32_t event)
{
    return (uint8_t)vxr_mask((hit.tint >= VXR_MOVER_TINT) & (event >> 1 >= view->speckle_below) &
                             (hit.depth <= VXR_FARTHEST_DEPTH));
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

/* The steps of a lattice point's hash along each axis. */
#define VXR_HASH_EAST 0x9e3779b1U
#define VXR_HASH_NORTH 0x85ebca77U
#define VXR_HASH_UP 0xc2b2ae3dU

/* Smooth noise in cells of side 1, for coordinates above 0. `first` is the hash of cell 0. */
VXR_INLINE float vxr_grain(uint32_t first, float x, float y, float z)
{
    const uint32_t east = VXR_HASH_EAST, north = VXR_HASH_NORTH, up = VXR_HASH_UP;
    const int i = (int)x, j = (int)y, k = (int)z;
    const uint32_t cell = first + (uint32_t)i * east + (uint32_t)j * north + (uint32_t)k * up;
#define VXR_EDGE(at) vxr_between(vxr_lattice_value(at), vxr_lattice_value(at + east), x - (float)i)
#define VXR_FACE(at) vxr_between(VXR_EDGE(at), VXR_EDGE(at + north), y - (float)j)
    return vxr_between(VXR_FACE(cell), VXR_FACE(cell + up), z - (float)k);
#undef VXR_FACE
#undef VXR_EDGE
}

/* A grain fades as its cells shrink to a pixel, as it would behind a real lens. */
VXR_INLINE float vxr_grain_at(const vxr_view *view, vxr_sight ray, float depth, int cells_a_metre)
{
    const float cells = (float)cells_a_metre;
    const float fade = vxr_greater(1 - depth * view->pixel_angle * cells, 0);
    return fade * vxr_grain(view->anchor * (uint32_t)cells_a_metre,
                            (view->origin[0] + depth * ray.x + 4) * cells,
                            (view->origin[1] + depth * ray.y + 4) * cells,
                            (view->origin[2] + depth * ray.z + 4) * cells);
}

VXR_INLINE uint8_t vxr_level(const vxr_view *view, vxr_hit hit, float light, float sky,
                             float normal)
{
    const float level = vxr_pick(hit.depth > VXR_FARTHEST_DEPTH, sky, light) + view->noise * normal;
    return (uint8_t)(int)(vxr_lesser(vxr_greater(level, 0), 255) + 0.5F);
}

/* The texture belongs to the point in space, so both views of a pair see the same. */
VXR_INLINE uint8_t vxr_gray(const vxr_view *view, vxr_sight ray, vxr_hit hit, float normal)
{
    const float texture = 0.3F * vxr_grain_at(view, ray, hit.depth, 61) +
                          0.35F * vxr_grain_at(view, ray, hit.depth, 23) +
                          0.15F * vxr_grain_at(view, ray, hit.depth, 9);
    return vxr_level(view, hit, hit.gray * (1 + texture), 200, normal);
}

VXR_INLINE float vxr_tinted(vxr_hit hit, int channel)
{
    return hit.gray * (float)(int)(hit.tint >> (16 - 8 * channel) & 255) * (1.0F / 128);
}

/* Coarser than the gray, so that it outlasts a map's voxels. One grain shifts red against blue. */
VXR_INLINE void vxr_colour(const vxr_view *view, vxr_sight ray, vxr_hit hit, const float *normals,
                           uint8_t *rgb)
{
    const float light = 1 + 0.15F * vxr_grain_at(view, ray, hit.depth, 19) +
                        0.25F * vxr_grain_at(view, ray, hit.depth, 7) +
                        0.2F * vxr_grain_at(view, ray, hit.depth, 2);
    const float warmth = 0.08F * vxr_grain_at(view, ray, hit.depth, 3);
    rgb[0] = vxr_level(view, hit, vxr_tinted(hit, 0) * (light + warmth), 160, normals[0]);
    rgb[1] = vxr_level(view, hit, vxr_tinted(hit, 1) * light, 195, normals[1]);
    rgb[2] = vxr_level(view, hit, vxr_tinted(hit, 2) * (light - warmth), 240, normals[2]);
}

typedef void vxr_render_row_fn(const void *view, int y);
VXR_SIMD_DECLARE(vxr_render_row_fn, vxr_render_row);

void vxr_render_cuda(const vxr_job *job, const vxr_view *view);

/* Fills in everything but the target and the noise. `solids` has room for all of the scene's. */
void vxr_view_place(vxr_view *view, const vxr_scene *scene, const vxr_intrinsics *lens,
                    const vxr_pose *pose, vxr_seen *solids);

VXR_END_C

#endif
