/* What depth images and scans share of the fusion rule, which docs/surface.md gives in words. */
#ifndef VXR_SURFACE_RULE_H
#define VXR_SURFACE_RULE_H

#include "layers/surface/frame.h"
#include "layers/surface/lanes.h"

/* In voxels. */
#define TRUNCATION 4.0f
#define THICKNESS 2.5f /* a reading says nothing of what lies farther behind it */
#define COLOUR_REACH 1.5f

#define LEAST_SHARE 0.125f /* of its weight, that a reading has far in front of itself */

enum {
    HEAVIEST_READING = 1023,
    READINGS_REMEMBERED = 64,
    COLOURS_REMEMBERED = 16,
};

/* A voxel's vxr_surface_sample and vxr_surface_colour, each as one word. */
typedef struct voxel_words {
    ints sample, colour;
} voxel_words;

/* A lane's worth, from `cell` on. */
VXR_LANE_INLINE voxel_words load_voxels(const vxr_surface_voxels *page, int cell)
{
    voxel_words voxels;
    memcpy(&voxels.sample, &page->samples[cell], sizeof voxels.sample);
    memcpy(&voxels.colour, &page->colours[cell], sizeof voxels.colour);
    return voxels;
}

VXR_LANE_INLINE void store_voxels(vxr_surface_voxels *page, int cell, voxel_words voxels)
{
    memcpy(&page->samples[cell], &voxels.sample, sizeof voxels.sample);
    memcpy(&page->colours[cell], &voxels.colour, sizeof voxels.colour);
}

VXR_LANE_INLINE ints differences(voxel_words a, voxel_words b)
{
    return (a.sample ^ b.sample) | (a.colour ^ b.colour);
}

VXR_LANE_INLINE ints distance_of(ints sample)
{
    return ((sample & 0xFFFF) ^ 0x8000) - 0x8000;
}

VXR_LANE_INLINE ints weight_of(ints sample)
{
    return sample >> 16 & 0xFFFF;
}

VXR_LANE_INLINE ints is_inside(ints sample)
{
    return (sample & 0x8000) != 0;
}

/* `high` above the low `bits`. Its top bit may become the sign, which a plain shift must not do. */
VXR_LANE_INLINE ints packed(ints low, ints high, int bits)
{
    const int32_t top = 1 << (31 - bits);
    return ((high ^ top) - top) * (1 << bits) | low;
}

/* Local. */
VXR_LANE_INLINE vectors voxel_centre(const vxr_surface_frame *frame, vxr_place place, ints cell)
{
    const vectors centre = {to_floats((cell & 7) + (place.x - frame->home[0]) * 8) + 0.5f,
                            to_floats((cell >> 3 & 7) + (place.y - frame->home[1]) * 8) + 0.5f,
                            to_floats((cell >> 6) + (place.z - frame->home[2]) * 8) + 0.5f};
    return centre;
}

/* A reading needs pages for the four voxels nearest to it on each axis. Those lie in one local
 * block or in two, and their span is the sum of the first block and the last. */
typedef struct spans {
    ints x, y, z;
} spans;

VXR_LANE_INLINE ints first_near(floats coordinate)
{
    return floor_of(coordinate - 1.5f);
}

VXR_LANE_INLINE spans spans_near(vectors local)
{
    const ints x = first_near(local.x), y = first_near(local.y), z = first_near(local.z);
    const spans result = {(x >> 3) + ((x + 3) >> 3), (y >> 3) + ((y + 3) >> 3),
                          (z >> 3) + ((z + 3) >> 3)};
    return result;
}

/* The block at corner 0 to 7 of three spans. False if a lower corner is the same block. */
VXR_INLINE bool spanned_block(const vxr_surface_frame *frame, int32_t x, int32_t y, int32_t z,
                              int corner, vxr_place *place)
{
    const vxr_place block = {frame->home[0] + ((x + (corner & 1)) >> 1),
                             frame->home[1] + ((y + (corner >> 1 & 1)) >> 1),
                             frame->home[2] + ((z + (corner >> 2)) >> 1), 0};
    *place = block;
    return !(corner & ~((x & 1) | (y & 1) << 1 | (z & 1) << 2));
}

/* A reading counts in full within a voxel of itself. Farther off, it may be about another surface,
 * such as the far side of a thin board. */
VXR_LANE_INLINE floats share_at(floats distance)
{
    const floats share = at_most((THICKNESS - magnitude(distance)) * (1 / (THICKNESS - 1)), 1);
    return pick_floats(distance < 0, share, at_least(share, LEAST_SHARE));
}

VXR_LANE_INLINE ints moved_towards(ints old, ints target, floats fraction)
{
    return old + floor_of(to_floats(target - old) * fraction + 0.5f);
}

/* The cap follows the reading, so a still view settles after as many frames at any range. */
VXR_LANE_INLINE ints blend_sample(ints sample, floats distance, ints weight)
{
    const ints old = weight_of(sample), sum = old + weight;
    const ints target =
        lesser(floor_of(distance * VXR_SURFACE_DISTANCE_ONE + 0.5f), all_ints(INT16_MAX));
    const ints mean =
        moved_towards(distance_of(sample), target, to_floats(weight) / to_floats(sum));
    return packed(mean & 0xFFFF, greater(old, lesser(sum, weight * READINGS_REMEMBERED)), 16);
}

/* `sample_weight` is what the reading weighed for the distance. */
VXR_LANE_INLINE ints blend_colour(ints colour, ints seen, ints sample_weight)
{
    const ints weight = lesser((sample_weight >> 3) + 1, all_ints(32));
    const ints old = colour >> 24 & 255, sum = old + weight;
    const floats fraction = to_floats(weight) / to_floats(sum);
    const ints mean = moved_towards(colour & 255, seen & 255, fraction) |
                      moved_towards(colour >> 8 & 255, seen >> 8 & 255, fraction) << 8 |
                      moved_towards(colour >> 16 & 255, seen >> 16 & 255, fraction) << 16;
    const ints cap = lesser(weight * COLOURS_REMEMBERED, all_ints(255));
    return packed(mean, greater(old, lesser(sum, cap)), 24);
}

/* For an inside voxel that is plainly seen through. Halving forgets even a surface that was watched
 * from close by within a few frames. */
VXR_LANE_INLINE ints halve_weight(ints sample)
{
    return (sample & 0xFFFF) | weight_of(sample) >> 1 << 16;
}

/* A place in an image, counted from its corner, so that truncation gives the pixel. */
typedef struct image_place {
    floats x, y;
    ints visible; /* elsewhere x and y are 0 */
} image_place;

VXR_LANE_INLINE floats bilinear(const float *table, ints node, floats across, floats down)
{
    const floats a = gather_floats(table, node), b = gather_floats(table, node + 1);
    const floats c = gather_floats(table, node + VXR_PROJECTION_SIDE);
    const floats d = gather_floats(table, node + (VXR_PROJECTION_SIDE + 1));
    const floats top = a + (b - a) * across, bottom = c + (d - c) * across;
    return top + (bottom - top) * down;
}

VXR_LANE_INLINE image_place place_within(floats x, floats y, ints visible, float width,
                                         float height)
{
    visible = visible & (x >= 0) & (y >= 0) & (x < width) & (y < height);
    const image_place place = {pick_floats(visible, x, all_floats(0)),
                               pick_floats(visible, y, all_floats(0)), visible};
    return place;
}

/* `point` is in the camera's frame. */
VXR_LANE_INLINE image_place project(const vxr_projection *lens, vectors point)
{
    const floats inverse = 1 / (lens->table ? point.z + root(dot(point, point)) : point.z);
    floats x = point.x * inverse * lens->scale[0] + lens->offset[0];
    floats y = point.y * inverse * lens->scale[1] + lens->offset[1];
    ints visible = point.z > 0;
    if (lens->table) {
        const float cells = VXR_PROJECTION_SIDE - 1;
        const image_place node = place_within(x, y, visible, cells, cells);
        const ints column = truncated(node.x), row = truncated(node.y);
        const ints first = row * VXR_PROJECTION_SIDE + column;
        const floats across = node.x - to_floats(column), down = node.y - to_floats(row);
        x = bilinear(lens->table, first, across, down);
        y = bilinear(lens->table + VXR_PROJECTION_NODES, first, across, down);
        visible = node.visible;
    }
    return place_within(x, y, visible, (float)lens->width, (float)lens->height);
}

/* A reading darkens the four cells nearest to it, starting at `first`. */
typedef struct shadow {
    ints first, falls;
    floats range;
} shadow;

/* The cells have a border, one cell wide. */
VXR_LANE_INLINE ints shadow_cell(const vxr_shadows *shadows, image_place place, float shift)
{
    return truncated(place.y * shadows->cells_per_pixel + shift) * shadows->width +
           truncated(place.x * shadows->cells_per_pixel + shift);
}

VXR_LANE_INLINE shadow shadow_of(const vxr_colour_view *view, vectors local)
{
    const vectors point = transformed(view->from_local, local);
    const image_place place = project(&view->lens, point);
    const shadow cast = {shadow_cell(&view->shadows, place, 0.5f), place.visible,
                         root(dot(point, point))};
    return cast;
}

VXR_INLINE void darken(const vxr_shadows *shadows, int32_t first, float range)
{
    const uint32_t bits = vxr_bits_of(range); /* which are ordered as the floats are */
    for (int i = 0; i < 4; i++) {
        uint32_t *cell = (uint32_t *)shadows->ranges + first + (i & 1) + (i >> 1) * shadows->width;
#ifdef __CUDA_ARCH__
        atomicMin(cell, bits);
#else
        uint32_t seen = __atomic_load_n(cell, __ATOMIC_RELAXED);
        while (bits < seen && !__atomic_compare_exchange_n(cell, &seen, bits, true,
                                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            ;
#endif
    }
}

/* Where a local point's colour lies in the image, or else some other pixel's. Takes what the colour
 * camera cannot see out of *wanted. `slant` is the cosine between the surface's normal and the
 * sensor's ray. */
VXR_LANE_INLINE ints colour_offset(const vxr_colour_view *view, vectors local, floats slant,
                                   ints *wanted)
{
    const vectors point = transformed(view->from_local, local);
    const image_place place = project(&view->lens, point);
    *wanted &= place.visible;
    if (view->shadows.ranges) {
        /* A slanted surface would shade itself, so it gets more slack. */
        const floats range = root(dot(point, point));
        const floats nearest =
            gather_floats(view->shadows.ranges, shadow_cell(&view->shadows, place, 1));
        *wanted &= (range - nearest) * slant < 2 + 2 * view->shadows.cell_angle * range;
    }
    return truncated(place.y) * view->pitch + truncated(place.x) * view->channels;
}

/* Red, green and blue, from the low byte up. */
VXR_INLINE int32_t colour_at(const vxr_colour_view *view, int32_t offset)
{
    const uint8_t *pixel = view->pixels + offset;
    return view->channels == 1 ? pixel[0] * 0x010101 : pixel[0] | pixel[1] << 8 | pixel[2] << 16;
}

#endif
