/* The fusion rule for scans, on a single lane. Points come in no order, so they are first sorted
 * into the sky, a cube of directions around the sensor. There each finds the neighbours that give
 * its normal, and becomes a disc. A voxel takes the mean of its distances to the discs near it. */
#ifndef VXR_SURFACE_SCAN_H
#define VXR_SURFACE_SCAN_H

#include "layers/surface/rule.h"

#define NO_POINT UINT64_MAX
#define SKY_STEP (1.0f / 80) /* radians: about a cell */
#define DISC_RADIUS 1.5f
#define LEAST_SCAN_SLANT 0.0625f

enum {
    SKY_STEPS = 5,    /* which reach from one ring to the next on a lidar with 16 beams */
    SUM_STEPS = 1024, /* of a voxel, in a sum of distances */
};

/* In the sensor's frame. */
VXR_INLINE vectors point_of_scan(const vxr_surface_frame *frame, uint32_t index)
{
    const float *at =
        (const float *)((const char *)frame->points.data + index * frame->points.element_size);
    const vectors point = {at[0], at[1], at[2]};
    return scaled(point, frame->voxels_per_unit);
}

/* False for NaN too. */
VXR_INLINE bool is_reading(const vxr_surface_frame *frame, float range)
{
    return range > 1e-3f && range >= frame->min_range && range < 1e9f;
}

/* `direction` is finite and not 0. */
VXR_INLINE uint64_t *sky_cell(const vxr_surface_frame *frame, vectors direction)
{
    const float x = fabsf(direction.x), y = fabsf(direction.y), z = fabsf(direction.z);
    const int axis = x >= y && x >= z ? 0 : y >= z ? 1 : 2;
    const float out = axis == 0 ? direction.x : axis == 1 ? direction.y : direction.z;
    const float half = VXR_SKY_SIDE * 0.5f, scale = half / fabsf(out), last = VXR_SKY_SIDE - 1;
    const int column = (int)at_most((axis == 0 ? direction.y : direction.x) * scale + half, last);
    const int row = (int)at_most((axis == 2 ? direction.y : direction.z) * scale + half, last);
    return &frame->sky[((2 * axis + (out < 0)) * VXR_SKY_SIDE + row) * VXR_SKY_SIDE + column];
}

VXR_INLINE float range_in_sky(uint64_t cell)
{
    return vxr_float_of((uint32_t)(cell >> 32));
}

/* A unit ray, and two unit vectors across it: round the sensor's z axis, and towards it. */
typedef struct bearing {
    vectors ray, across[2];
} bearing;

VXR_INLINE bearing bearing_of(vectors point, float range)
{
    const vectors ray = scaled(point, 1 / range);
    const float level = root(ray.x * ray.x + ray.y * ray.y);
    const vectors round = {level > 1e-3f ? -ray.y / level : 1, level > 1e-3f ? ray.x / level : 0,
                           0};
    const bearing result = {ray, {round, cross(ray, round)}};
    return result;
}

/* The first point found from `step` steps to one side of a ray, or NO_POINT. */
VXR_INLINE uint64_t point_beside(const vxr_surface_frame *frame, vectors ray, vectors side,
                                 float sign, int step)
{
    uint64_t found = NO_POINT;
    for (; found == NO_POINT && step <= SKY_STEPS; step++)
        found = *sky_cell(frame, minus(ray, scaled(side, sign * SKY_STEP * (float)step)));
    return found;
}

/* Binning */

/* Blocks may share a bin, since a disc adds nothing to a distant voxel. But it must not come twice,
 * so the low bits keep neighbours apart. */
VXR_INLINE vxr_bin *bin_of(const vxr_surface_frame *frame, vxr_place place)
{
    const uint32_t parity = (uint32_t)((place.x & 1) | (place.y & 1) << 1 | (place.z & 1) << 2);
    return &frame->bins[(vxr_place_hash(place) >> (32 - frame->bin_bits) & ~7u) | parity];
}

VXR_INLINE void vxr_sight_point(const vxr_surface_reading *reading, size_t item)
{
    const vxr_surface_frame *frame = &reading->frame;
    const uint32_t index = (uint32_t)item;
    const vectors point = point_of_scan(frame, index);
    const float range = root(dot(point, point));
    if (!is_reading(frame, range))
        return;
    uint64_t *cell = sky_cell(frame, point);
    const uint64_t entry = (uint64_t)vxr_bits_of(range) << 32 | index;
#ifdef __CUDA_ARCH__
    atomicMin((unsigned long long *)cell, entry);
#else
    uint64_t seen = __atomic_load_n(cell, __ATOMIC_RELAXED);
    while (entry < seen && !__atomic_compare_exchange_n(cell, &seen, entry, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        ;
#endif
    if (range > frame->max_range)
        return;
    const vectors local = transformed(frame->to_local, point);
    const spans near = spans_near(local);
    for (int corner = 0; corner < 8; corner++) {
        vxr_place place;
        if (spanned_block(frame, near.x, near.y, near.z, corner, &place)) {
            vxr_wish_for(&reading->marks, reading->layer, reading->index, place);
            vxr_fetch_add(&bin_of(frame, place)->count, 1);
        }
    }
    if (frame->colour.shadows.ranges) {
        const shadow cast = shadow_of(&frame->colour, local);
        if (cast.falls)
            darken(&frame->colour.shadows, cast.first, cast.range);
    }
}

/* Leaves the bin's end at its start, to rise as it is filled. */
VXR_INLINE void vxr_open_bin(const vxr_surface_reading *reading, size_t item)
{
    vxr_bin *bin = &reading->frame.bins[item];
    if (bin->count)
        bin->end = vxr_fetch_add(reading->frame.entry_count, bin->count);
    if (item == 0 && reading->copy)
        *reading->copy = reading->frame;
}

/* Discs */

/* Whether `a` lies within the angle whose squared cosine is given of the line along `b`. */
VXR_INLINE bool lies_along(vectors a, vectors b, float cosine_squared)
{
    const float product = dot(a, b);
    return product * product >= cosine_squared * dot(a, a) * dot(b, b);
}

/* A direction within the surface, from the neighbours on both sides if they are in line with the
 * point, as on a distant road. Otherwise from the nearer one, unless that lies nearly along the
 * ray, as the wall behind a pole does. */
VXR_INLINE bool find_tangent(const vxr_surface_frame *frame, vectors point, vectors ray,
                             vectors side, vectors *tangent)
{
    /* Two steps away, since the noise of nearer points would turn the normal. */
    const uint64_t one = point_beside(frame, ray, side, 1, 2);
    const uint64_t other = point_beside(frame, ray, side, -1, 2);
    if (one == NO_POINT && other == NO_POINT)
        return false;
    const vectors a = minus(point_of_scan(frame, (uint32_t)(one == NO_POINT ? other : one)), point);
    const vectors b =
        minus(point_of_scan(frame, (uint32_t)(other == NO_POINT ? one : other)), point);
    if (dot(a, b) < 0 && lies_along(a, b, 0.9f)) {
        *tangent = minus(a, b);
        return true;
    }
    *tangent = dot(a, a) <= dot(b, b) ? a : b;
    return !lies_along(*tangent, ray, 0.95f);
}

VXR_INLINE vxr_disc disc_of(const vxr_surface_frame *frame, uint32_t index, vectors point,
                            float range)
{
    const bearing view = bearing_of(point, range);
    vectors tangents[2];
    float trust = 1;
    for (int i = 0; i < 2; i++)
        if (!find_tangent(frame, point, view.ray, view.across[i], &tangents[i])) {
            tangents[i] = view.across[i];
            trust *= 0.25f;
        }
    vectors normal = cross(tangents[0], tangents[1]);
    if (!(dot(normal, normal) > 1e-20f && dot(normal, normal) < 1e30f))
        normal = view.ray;
    normal = scaled(normal, (dot(normal, view.ray) > 0 ? -1 : 1) / root(dot(normal, normal)));
    const float slant = at_least(-dot(normal, view.ray), LEAST_SCAN_SLANT);

    const vectors centre = transformed(frame->to_local, point);
    vxr_disc disc = {{centre.x, centre.y, centre.z}, {0, 0, 0}, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        const float *row = frame->to_local[axis];
        disc.normal[axis] = row[0] * normal.x + row[1] * normal.y + row[2] * normal.z;
    }
    const float by_range = at_most(10 * frame->voxels_per_metre / range, 1);
    disc.weight = VXR_SURFACE_WEIGHT_ONE * by_range * at_least(slant, 0.25f) * trust;
    if (frame->point_colours.data) {
        const uint8_t *own =
            (const uint8_t *)frame->point_colours.data + index * frame->point_colours.element_size;
        disc.colour = 1 << 24 | own[2] << 16 | own[1] << 8 | own[0];
    } else if (frame->colour.pixels) {
        ints visible = 1;
        const ints offset = colour_offset(&frame->colour, centre, slant, &visible);
        disc.colour = visible ? 1 << 24 | colour_at(&frame->colour, offset) : 0;
    }
    return disc;
}

VXR_INLINE void vxr_bin_point(const vxr_surface_reading *reading, size_t item)
{
    const vxr_surface_frame *frame = &reading->frame;
    const uint32_t index = (uint32_t)item;
    const vectors point = point_of_scan(frame, index);
    const float range = root(dot(point, point));
    if (!is_reading(frame, range) || range > frame->max_range)
        return;
    frame->discs[index] = disc_of(frame, index, point, range);
    const spans near = spans_near(transformed(frame->to_local, point));
    for (int corner = 0; corner < 8; corner++) {
        vxr_place place;
        if (spanned_block(frame, near.x, near.y, near.z, corner, &place))
            frame->entries[vxr_fetch_add(&bin_of(frame, place)->end, 1)] = index;
    }
}

#define VXR_SCAN_PASSES(X)                                                                         \
    X(vxr_sight_point, vxr_surface_reading, 8192, 1)                                               \
    X(vxr_open_bin, vxr_surface_reading, VXR_ONE_THREAD, 1)                                        \
    X(vxr_bin_point, vxr_surface_reading, 4096, 1)

VXR_BEGIN_C
VXR_SCAN_PASSES(VXR_DECLARE_PASS)
VXR_END_C

/* Voxels */

/* In integers, so that the order of the points does not matter. */
typedef struct disc_sums {
    int64_t weight, distance, colour_weight, colour[3];
} disc_sums;

/* Reaches less than two voxels from the disc's centre. */
VXR_INLINE void add_disc(disc_sums *sums, const vxr_disc *disc, vectors voxel)
{
    const vectors centre = {disc->centre[0], disc->centre[1], disc->centre[2]};
    const vectors normal = {disc->normal[0], disc->normal[1], disc->normal[2]};
    const vectors offset = minus(voxel, centre);
    const float squared = dot(offset, offset);
    if (squared >= 3.9f)
        return;
    const float distance = dot(offset, normal);
    const float inwards = 1 - (squared - distance * distance) * (1 / (DISC_RADIUS * DISC_RADIUS));
    if (inwards <= 0)
        return;
    const int32_t weight = truncated(disc->weight * inwards * share_at(distance)) + 1;
    sums->weight += weight;
    sums->distance += weight * floor_of(distance * SUM_STEPS + 0.5f);
    if (disc->colour && fabsf(distance) < COLOUR_REACH) {
        sums->colour_weight += weight;
        for (int i = 0; i < 3; i++)
            sums->colour[i] += weight * (disc->colour >> 8 * i & 255);
    }
}

VXR_INLINE voxel_words fuse_sums(const disc_sums *sums, voxel_words voxel)
{
    if (sums->weight)
        voxel.sample =
            blend_sample(voxel.sample, (float)sums->distance / (float)sums->weight / SUM_STEPS,
                         (int32_t)VXR_MIN(sums->weight, (int64_t)HEAVIEST_READING));
    if (sums->colour_weight) {
        int32_t colour = 0;
        for (int i = 0; i < 3; i++)
            colour |= truncated((float)sums->colour[i] / (float)sums->colour_weight + 0.5f)
                      << 8 * i;
        voxel.colour = blend_colour(
            voxel.colour, colour, (int32_t)VXR_MIN(sums->colour_weight, (int64_t)HEAVIEST_READING));
    }
    return voxel;
}

/* An inside voxel wears away if the scan passes it on all four sides. Rays that graze a road have
 * a nearer point below them, so they spare it. */
VXR_INLINE voxel_words wear_voxel(const vxr_surface_frame *frame, vectors centre, voxel_words voxel)
{
    if (!is_inside(voxel.sample))
        return voxel;
    const vectors point = transformed(frame->from_local, centre);
    const float range = root(dot(point, point)), beyond = range + TRUNCATION;
    if (!is_reading(frame, range) || beyond > frame->max_range ||
        range_in_sky(*sky_cell(frame, point)) <= beyond) /* NO_POINT's range is NaN */
        return voxel;
    const bearing view = bearing_of(point, range);
    for (int i = 0; i < 4; i++)
        if (!(range_in_sky(point_beside(frame, view.ray, view.across[i >> 1], i & 1 ? -1 : 1, 1)) >
              beyond))
            return voxel;
    const voxel_words worn = {
        blend_sample(halve_weight(voxel.sample), TRUNCATION, VXR_SURFACE_WEIGHT_ONE / 8), 0};
    return worn;
}

#endif
