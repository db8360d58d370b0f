/* The fusion rule for depth images. Each pixel becomes a reading, and then each voxel in view looks
 * up the reading that it projects onto. */
#ifndef VXR_SURFACE_DEPTH_H
#define VXR_SURFACE_DEPTH_H

#include "layers/surface/rule.h"

#define LEAST_SLANT 0.3f    /* noise makes flatter angles too uncertain to scale a distance by */
#define LONGEST_BEHIND 6.0f /* voxels along the ray, so that edges do not trail into shadows */
#define FLAT_RADIUS 2.0f    /* voxels */
#define DEEPEST 8192.0f     /* voxels: beyond any range, and stands in for infinity */

/* A reading is one word, so that a voxel needs one look-up. 0 is none. From the top: its range in
 * 128ths of a voxel, a bit for lying at an edge, and its slant in 255ths. A slant of 0 means that
 * the ray hit nothing up to that range. */
enum {
    RANGE_SHIFT = 12,
    RANGE_STEPS = 128,
    AT_EDGE = 256,
};

typedef struct depth_pixel {
    floats depth; /* in the image's units; above 0 if there is a reading */
    floats ray_x, ray_y;
} depth_pixel;

/* Outside the image, the nearest pixel inside it. */
VXR_INLINE void load_pixel(const vxr_depth_frame *image, int x, int y, float *depth, float *ray_x,
                           float *ray_y)
{
    x = VXR_CLAMP(x, 0, image->depth.width - 1);
    y = VXR_CLAMP(y, 0, image->depth.height - 1);
    const void *row = vxr_pixels_row(&image->depth, y);
    const int pixel = y * image->depth.width + x;
    *depth = image->depth.format == VXR_U16 ? vxr_depth_of_u16(((const uint16_t *)row)[x])
                                            : ((const float *)row)[x];
    *ray_x = image->ray_x[image->pinhole ? x : pixel];
    *ray_y = image->ray_y[image->pinhole ? y : pixel];
}

/* In the camera's frame. Where there is no reading z is 0, or x or y is NaN. */
VXR_LANE_INLINE vectors point_of_pixel(const vxr_surface_frame *frame, depth_pixel pixel)
{
    const floats z = at_most(at_least(pixel.depth, 0) * frame->voxels_per_unit, DEEPEST);
    const vectors point = {pixel.ray_x * z, pixel.ray_y * z, z};
    return point;
}

VXR_LANE_INLINE ints on_same_surface(vectors point, vectors neighbour, floats slack)
{
    return magnitude(neighbour.z - point.z) < slack;
}

VXR_LANE_INLINE vectors pick_vectors(ints mask, vectors if_set, vectors otherwise)
{
    const vectors picked = {pick_floats(mask, if_set.x, otherwise.x),
                            pick_floats(mask, if_set.y, otherwise.y),
                            pick_floats(mask, if_set.z, otherwise.z)};
    return picked;
}

/* `around` are the points to the left, to the right, above and below. */
VXR_LANE_INLINE ints reading_of(const vxr_surface_frame *frame, vectors point,
                                const vectors around[4])
{
    const floats range = root(dot(point, point)), slack = point.z * frame->edge_share;
    const ints same[4] = {
        on_same_surface(point, around[0], slack), on_same_surface(point, around[1], slack),
        on_same_surface(point, around[2], slack), on_same_surface(point, around[3], slack)};
    const ints smooth = same[0] & same[1] & same[2] & same[3];
    /* A reading that all its neighbours contradict is speckle. One that has none may be right. */
    const ints credible = same[0] | same[1] | same[2] | same[3] |
                          (around[0].z + around[1].z + around[2].z + around[3].z == 0);
    const ints exists = credible & (point.z > 0) & (range >= frame->min_range);

    /* The point stands in for a neighbour over an edge. With no normal left, the cosine is NaN. */
    const vectors left = pick_vectors(same[0], around[0], point);
    const vectors right = pick_vectors(same[1], around[1], point);
    const vectors above = pick_vectors(same[2], around[2], point);
    const vectors below = pick_vectors(same[3], around[3], point);
    const vectors normal = cross(minus(right, left), minus(below, above));
    const floats cosine = magnitude(dot(normal, point)) / (root(dot(normal, normal)) * range);
    const ints slant = truncated(at_least(at_most(cosine, 1), LEAST_SLANT) * 255 + 0.5f);

    const ints steps = truncated(at_most(range, frame->max_range) * RANGE_STEPS + 0.5f);
    const ints hit = slant | pick(smooth, all_ints(0), all_ints(AT_EDGE));
    return pick(exists, steps << RANGE_SHIFT | pick(range <= frame->max_range, hit, all_ints(0)),
                all_ints(0));
}

VXR_LANE_INLINE ints is_hit(ints reading)
{
    return (reading & 255) != 0;
}

/* Three spans in one word, which is never 0. */
VXR_INLINE uint64_t span_label(int32_t x, int32_t y, int32_t z)
{
    return (uint64_t)(uint16_t)x | (uint64_t)(uint16_t)y << 16 | (uint64_t)(uint16_t)z << 32 |
           UINT64_C(1) << 48;
}

VXR_LANE_INLINE floats range_of(ints reading)
{
    return to_floats(reading >> RANGE_SHIFT) * (1.0f / RANGE_STEPS);
}

/* Whether the rays a voxel's width to each side pass it too. A ray that only slips past an outline,
 * as it will when a pose is a little off, must not wipe a thin thing out. */
VXR_LANE_INLINE ints plainly_free(const vxr_surface_frame *frame, ints x, ints y, floats range)
{
    const vxr_projection *lens = &frame->lens;
    const ints step = truncated(at_most(lens->focal_length / range, VXR_MAX_CAMERA_SIDE)) + 2;
    const ints zero = all_ints(0), row = y * lens->width;
    const ints left = row + greater(x - step, zero);
    const ints right = row + lesser(x + step, all_ints(lens->width - 1));
    const ints above = greater(y - step, zero) * lens->width + x;
    const ints below = lesser(y + step, all_ints(lens->height - 1)) * lens->width + x;
    const int32_t *readings = frame->readings;
    const ints nearest = lesser(lesser(gather(readings, left), gather(readings, right)),
                                lesser(gather(readings, above), gather(readings, below)));
    return range_of(nearest) - range > TRUNCATION;
}

/* A voxel takes a frame in three steps, with a look-up after the first two: of its reading, and of
 * its colour. Kernels take several voxels through each step, so that the look-ups overlap. */

typedef struct sighting {
    ints x, y, visible;
    floats range;
} sighting;

VXR_LANE_INLINE sighting sight_voxel(const vxr_surface_frame *frame, vectors centre)
{
    const vectors point = transformed(frame->from_local, centre);
    const image_place place = project(&frame->lens, point);
    const sighting seen = {truncated(place.x), truncated(place.y), place.visible,
                           root(dot(point, point))};
    return seen;
}

/* The index of a reading, even for a voxel that is not visible. */
VXR_LANE_INLINE ints pixel_of(const vxr_surface_frame *frame, sighting seen)
{
    return seen.y * frame->lens.width + seen.x;
}

VXR_LANE_INLINE ints is_reached(sighting seen, ints reading)
{
    return seen.visible & (range_of(reading) - seen.range > -LONGEST_BEHIND);
}

/* The colour that a voxel is to take. Both are 0 if it takes none. */
typedef struct brush {
    ints offset, weight;
} brush;

VXR_LANE_INLINE brush fuse_reading(const vxr_surface_frame *frame, vectors centre, sighting seen,
                                   ints reading, voxel_words *voxel)
{
    reading = pick(is_reached(seen, reading), reading, all_ints(0));
    brush paint = {all_ints(0), all_ints(0)};
    const ints hit = is_hit(reading), zero = all_ints(0);
    const floats slant = pick_floats(hit, to_floats(reading & 255) * (1.0f / 255), all_floats(1));
    const floats along = range_of(reading) - seen.range, distance = along * slant;
    const ints near = hit & (distance > -THICKNESS) & (distance < TRUNCATION);

    /* A ray that passes by says only that the voxel is outside, not how far. It leaves a voxel that
     * already knows better alone, so outlines keep their shape. */
    const ints passed = distance >= TRUNCATION;
    const ints contradicted = passed & is_inside(voxel->sample);
    const ints updated = near | contradicted | (passed & (weight_of(voxel->sample) == 0));
    if (!any(updated))
        return paint;
    if (any(contradicted)) {
        const ints gone = contradicted & plainly_free(frame, seen.x, seen.y, seen.range);
        voxel->sample = pick(gone, halve_weight(voxel->sample), voxel->sample);
        voxel->colour = pick(gone, zero, voxel->colour);
    }

    const floats nearness = frame->voxels_per_metre / seen.range;
    const floats by_range =
        at_most(nearness * nearness * VXR_SURFACE_WEIGHT_ONE, HEAVIEST_READING - 1);
    const floats by_angle = pick_floats((reading & AT_EDGE) != 0, slant * 0.25f, slant);
    const floats kept = at_most(at_least(distance, -THICKNESS), TRUNCATION);
    /* The distance is to the reading's tangent plane, from which a curved surface bends away. */
    const floats aside = along * along - distance * distance;
    const floats by_place =
        share_at(kept) * at_least(1 - aside * (1 / (FLAT_RADIUS * FLAT_RADIUS)), LEAST_SHARE);
    const ints weight = truncated(by_range * by_angle * by_place) + 1;
    voxel->sample = pick(updated, blend_sample(voxel->sample, kept, weight), voxel->sample);

    ints coloured = near & (magnitude(distance) < COLOUR_REACH);
    if (frame->colour.pixels && any(coloured)) {
        paint.offset = colour_offset(&frame->colour, centre, slant, &coloured);
        paint.weight = pick(coloured, weight, zero);
    }
    return paint;
}

VXR_LANE_INLINE ints painted(ints colour, brush paint, ints seen)
{
    return pick(paint.weight != 0, blend_colour(colour, seen, paint.weight), colour);
}

#endif
