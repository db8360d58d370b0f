/* From a reading to the voxels of its ray: the arithmetic that the CPU and the GPU share.
 *
 * Voxels are counted from the sensor's own, so floats stay exact far from the world's origin. A ray
 * is not walked. Each voxel but the last is left through one face, so a ray is three runs of
 * crossings, one an axis, and each crossing's voxel has a closed form. That needs no comparisons,
 * and lets any number of threads share a ray. */
#ifndef VXR_GRID_RAY_H
#define VXR_GRID_RAY_H

#include <math.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/float_bits.h"

enum {
    VXR_SUBVOXELS = 1 << 14, /* the sensor's position is rounded to these */
    VXR_FARTHEST_END = 1 << 19,
    VXR_RUN_FRACTION_BITS = 50, /* enough for exact ties along rays of up to 1,400 voxels */
};

#define VXR_NO_END INT32_MIN

/* One frame's geometry. */
typedef struct vxr_viewpoint {
    float matrix[3][3]; /* from the sensor's frame and units to voxels */
    float origin[3];    /* the sensor in its voxel, from 0 to below 1 */
    int32_t sub_origin[3];
    int32_t start[3];                 /* the sensor's voxel, from the corner of the frame's box */
    double range, free_range, margin; /* in subvoxels */
    uint32_t farthest_bits;           /* a float: deeper readings would pass VXR_FARTHEST_END */
    float clearing_depth;             /* stands in for those, and for +Inf: just out of range */
    float nearest_squared;            /* in the sensor's units: nearer readings are passed over */
    float near_depth;                 /* up to this depth, every pixel's end is near */
} vxr_viewpoint;

typedef struct vxr_end {
    int32_t at[3]; /* at[0] is VXR_NO_END if there is no reading */
} vxr_end;

VXR_INLINE int32_t vxr_floor(float value)
{
#ifdef __CUDA_ARCH__
    return __float2int_rd(value);
#else
    const int32_t whole = (int32_t)value;
    return whole - (value < (float)whole);
#endif
}

/* The coordinate, in voxels, at depth z along the ray (x, y, 1); for floats or vectors of them. */
#define VXR_END_COORDINATE(viewpoint, axis, x, y, z)                                               \
    (((viewpoint)->matrix[axis][0] * (x) +                                                         \
      ((viewpoint)->matrix[axis][1] * (y) + (viewpoint)->matrix[axis][2])) *                       \
         (z) +                                                                                     \
     (viewpoint)->origin[axis])

/* Whether that reading is nearer than the least range; likewise. */
#define VXR_TOO_NEAR(viewpoint, x, y, z)                                                           \
    (((x) * (x) + ((y) * (y) + 1)) * ((z) * (z)) < (viewpoint)->nearest_squared)

/* The CPU does the same to whole vectors, in pixel_ends.h. */
VXR_INLINE vxr_end vxr_end_of_pixel(const vxr_viewpoint *viewpoint, float ray_x, float ray_y,
                                    float depth)
{
    vxr_end end = {{VXR_NO_END, 0, 0}};
    if (!(depth > 0) || !vxr_finite_mask(ray_x) || VXR_TOO_NEAR(viewpoint, ray_x, ray_y, depth))
        return end;
    const float z =
        vxr_bits_of(depth) <= viewpoint->farthest_bits ? depth : viewpoint->clearing_depth;
    for (int axis = 0; axis < 3; axis++)
        end.at[axis] = vxr_floor(VXR_END_COORDINATE(viewpoint, axis, ray_x, ray_y, z));
    return end;
}

/* The same two for a point; likewise. */
#define VXR_POINT_COORDINATE(viewpoint, axis, point)                                               \
    ((viewpoint)->matrix[axis][0] * (point)[0] +                                                   \
     ((viewpoint)->matrix[axis][1] * (point)[1] + (viewpoint)->matrix[axis][2] * (point)[2]) +     \
     (viewpoint)->origin[axis])
#define VXR_POINT_TOO_NEAR(viewpoint, point)                                                       \
    ((point)[0] * (point)[0] + ((point)[1] * (point)[1] + (point)[2] * (point)[2]) <               \
     (viewpoint)->nearest_squared)

VXR_INLINE vxr_end vxr_end_of_point(const vxr_viewpoint *viewpoint, const float point[3])
{
    vxr_end end = {{VXR_NO_END, 0, 0}};
    if (!(vxr_finite_mask(point[0]) & vxr_finite_mask(point[1]) & vxr_finite_mask(point[2])))
        return end;
    const float size = fmaxf(fabsf(point[0]), fmaxf(fabsf(point[1]), fabsf(point[2])));
    if (size == 0 || VXR_POINT_TOO_NEAR(viewpoint, point))
        return end;
    float near[3];
    for (int axis = 0; axis < 3; axis++)
        near[axis] = vxr_bits_of(size) <= viewpoint->farthest_bits
                         ? point[axis]
                         : point[axis] / size * viewpoint->clearing_depth;
    for (int axis = 0; axis < 3; axis++)
        end.at[axis] = vxr_floor(VXR_POINT_COORDINATE(viewpoint, axis, near));
    return end;
}

/* An end as one word that is never 0, for finding repeats, and back. */
VXR_INLINE uint64_t vxr_end_pack(vxr_end end)
{
    const int32_t bias = 1 << 20;
    return (uint64_t)(end.at[0] + bias) << 42 | (uint64_t)(end.at[1] + bias) << 21 |
           (uint64_t)(end.at[2] + bias);
}

VXR_INLINE vxr_end vxr_end_unpack(uint64_t word)
{
    const int32_t bias = 1 << 20, mask = (1 << 21) - 1;
    const vxr_end end = {{(int32_t)(word >> 42) - bias, ((int32_t)(word >> 21) & mask) - bias,
                          ((int32_t)word & mask) - bias}};
    return end;
}

/* A near end fits a shorter word: the sum of its coordinates, ten bits apart, and VXR_NEAR_BIAS.
 * That is never 0, and below any word of vxr_end_pack. At 500 voxels a pixel is about as wide as a
 * voxel, so farther ends seldom repeat. */
enum {
    VXR_NEAR = 512,
    VXR_NEAR_BIAS = VXR_NEAR | VXR_NEAR << 10 | VXR_NEAR << 20,
};

VXR_INLINE vxr_end vxr_near_end(uint32_t word)
{
    const int32_t all = (int32_t)word;
    const vxr_end end = {
        {(all & 1023) - VXR_NEAR, (all >> 10 & 1023) - VXR_NEAR, (all >> 20) - VXR_NEAR}};
    return end;
}

VXR_INLINE uint32_t vxr_end_hash(uint64_t word, int bits)
{
    return (uint32_t)(word * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits));
}

/* From the sensor to the centre of the end voxel. */
typedef struct vxr_ray {
    double reach[3]; /* in subvoxels; whole numbers */
    double length_squared;
    bool hits; /* the end is in range */
} vxr_ray;

VXR_INLINE vxr_ray vxr_ray_to(const vxr_viewpoint *viewpoint, vxr_end end)
{
    vxr_ray ray;
    ray.length_squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        ray.reach[axis] = (end.at[axis] + 0.5) * VXR_SUBVOXELS - viewpoint->sub_origin[axis];
        ray.length_squared += ray.reach[axis] * ray.reach[axis];
    }
    ray.hits = ray.length_squared <= viewpoint->range * viewpoint->range;
    return ray;
}

/* The share of the ray that frees voxels. */
VXR_INLINE double vxr_ray_share(const vxr_viewpoint *viewpoint, const vxr_ray *ray)
{
    const double most = viewpoint->free_range;
    if (viewpoint->margin == 0 && ray->length_squared <= most * most)
        return 1;
    const double length = sqrt(ray->length_squared);
    const double freeing = ray->hits ? VXR_CLAMP(length - viewpoint->margin, 0, most) : most;
    return freeing > 0 ? freeing / length : 0;
}

/* The voxel in which that share ends. It is not freed. */
VXR_INLINE int32_t vxr_ray_stop(int32_t sub_origin, double reach, double share)
{
    const double stop = (sub_origin + reach * share) * (1.0 / VXR_SUBVOXELS);
    const int32_t whole = (int32_t)stop;
    return whole - (stop < whole);
}

/* Before crossing k, the ray has made ((first + k * slope) >> VXR_RUN_FRACTION_BITS) - 1 steps on
 * each axis. */
typedef struct vxr_run {
    int count;
    int32_t backwards[3]; /* -1 or 0 */
    uint64_t first[3], slope[3];
} vxr_run;

/* Indexing an array instead would move it out of a GPU's registers. */
VXR_INLINE double vxr_on_axis(int axis, double x, double y, double z)
{
    return axis == 0 ? x : axis == 1 ? y : z;
}

VXR_INLINE vxr_run vxr_run_along(const vxr_viewpoint *viewpoint, const vxr_ray *ray, double share,
                                 int along)
{
    const double one = (double)((uint64_t)1 << VXR_RUN_FRACTION_BITS);
    vxr_run run;
    double reach[3], gap[3]; /* gap: from the sensor to the first face */
    for (int axis = 0; axis < 3; axis++) {
        run.backwards[axis] = -(ray->reach[axis] < 0);
        reach[axis] = fabs(ray->reach[axis]);
        gap[axis] = abs((VXR_SUBVOXELS & ~run.backwards[axis]) - viewpoint->sub_origin[axis]);
    }
    const double own_way = vxr_on_axis(along, ray->reach[0], ray->reach[1], ray->reach[2]);
    const double own_reach = fabs(own_way), own_gap = vxr_on_axis(along, gap[0], gap[1], gap[2]);
    const int32_t own_origin = viewpoint->sub_origin[along];
    run.count = abs(vxr_ray_stop(own_origin, own_way, share));

    const double inverse = run.count ? 1 / own_reach : 0;
    for (int axis = 0; axis < 3; axis++) {
        /* Cross-multiplied, the times of two crossings are whole numbers. Half a unit breaks their
         * tie in favour of the later axis, and absorbs the rounding. */
        const double lead =
            own_gap * reach[axis] - gap[axis] * own_reach + (axis > along ? 0.5 : -0.5);
        const double first = lead * inverse * (1.0 / VXR_SUBVOXELS) + 2,
                     slope = reach[axis] * inverse;
        run.first[axis] = (uint64_t)(int64_t)((axis == along ? 1 : first) * one);
        run.slope[axis] = (uint64_t)(int64_t)((axis == along ? 1 : VXR_MIN(slope, 4096)) * one);
    }
    return run;
}

/* One coordinate in the frame's box, from first + k * slope shifted down. */
VXR_INLINE int32_t vxr_run_coordinate(const vxr_viewpoint *viewpoint, const vxr_run *run, int axis,
                                      int32_t whole)
{
    /* The steps are below 0 only at the start, from a sensor on the edge of its voxel. */
    const int32_t steps = VXR_MAX(whole, 1) - 1;
    return viewpoint->start[axis] + ((steps ^ run->backwards[axis]) - run->backwards[axis]);
}

/* That coordinate of the voxel that crossing k leaves. */
VXR_INLINE int32_t vxr_run_voxel(const vxr_viewpoint *viewpoint, const vxr_run *run, int axis,
                                 uint32_t k)
{
    const uint64_t progress = run->first[axis] + k * run->slope[axis];
    return vxr_run_coordinate(viewpoint, run, axis, (int32_t)(progress >> VXR_RUN_FRACTION_BITS));
}

/* A run with its signs and its start folded in: a coordinate of the voxel that crossing k leaves is
 * (at + k * step) >> VXR_RUN_FRACTION_BITS. That does not hold for k = 0. */
typedef struct vxr_run_line {
    uint64_t at[3], step[3];
} vxr_run_line;

VXR_INLINE vxr_run_line vxr_line_of(const vxr_viewpoint *viewpoint, const vxr_run *run)
{
    vxr_run_line line;
    for (int axis = 0; axis < 3; axis++) {
        const uint64_t flip = (uint64_t)(int64_t)run->backwards[axis];
        const int64_t whole = viewpoint->start[axis] + (flip ? 2 : -1);
        line.at[axis] = ((uint64_t)whole << VXR_RUN_FRACTION_BITS) + (run->first[axis] ^ flip);
        line.step[axis] = (run->slope[axis] ^ flip) - flip;
    }
    return line;
}

#endif
