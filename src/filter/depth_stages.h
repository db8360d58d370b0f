/* The stages of depth clean-up: their arithmetic for one pixel, and the two back ends.
 *
 * Between stages depth is a plane of floats in the image's units: a reading is above 0, a hole is
 * 0, and "nothing in range" is VXR_CLEAR. An apron of holes surrounds each plane, so no stage tests
 * for the border. */
#ifndef VXR_FILTER_DEPTH_STAGES_H
#define VXR_FILTER_DEPTH_STAGES_H

#include <math.h>

#include <voxrig/depth_filter.h>

#include "base/float_bits.h"
#include "base/simd.h"
#include "base/unroll.h"
#include "core/rows.h"

VXR_BEGIN_C

#define VXR_CLEAR (-1.0f)
#define VXR_SMOOTHING_RADIUS 4

typedef enum vxr_depth_stage {
    VXR_STAGE_LOAD, /* with the range and the decimation */
    VXR_STAGE_FLYING,
    VXR_STAGE_SMOOTH_ROWS,
    VXR_STAGE_SMOOTH_COLUMNS,
    VXR_STAGE_TEMPORAL,
    VXR_STAGE_SURVEY, /* notes what is not a hole, for the next; it writes no plane */
    VXR_STAGE_FILL,
    VXR_STAGE_STORE,
} vxr_depth_stage;

/* The largest step that is not an edge: flat + growth * depth^2. */
typedef struct vxr_edge {
    float flat, growth;
} vxr_edge;

typedef struct vxr_depth_work {
    vxr_pixels source, target;
    const float *in; /* the planes have the target's size */
    float *out;
    ptrdiff_t pitch; /* in floats */

    float nearest, farthest;
    int decimation;
    float flying_step;
    float weights[VXR_SMOOTHING_RADIUS]; /* of neighbours, where the pixel's own is 1 */
    vxr_edge spatial_edge, temporal_edge;

    float temporal_alpha;
    float *last;             /* these two are packed */
    uint8_t *history;        /* a bit for each earlier frame with a reading; bit 0 is the latest */
    int needed, recent_mask; /* a reading persists after so many among these bits */

    vxr_hole_fill fill;
    int fill_radius;
    /* A bit for each pixel that is not a hole, 32 along a row or down a column. */
    uint32_t *row_bits;    /* [x / 32][y] */
    uint32_t *column_bits; /* [y / 32][x] */
} vxr_depth_work;

VXR_INLINE float vxr_select(bool condition, float yes, float no)
{
    return vxr_choose(vxr_mask(condition), yes, vxr_bits_of(no));
}

VXR_INLINE float vxr_edge_at(vxr_edge edge, float depth)
{
    return edge.flat + edge.growth * depth * depth;
}

/* A pixel of the source: 0 for a hole, and +Inf as it is. */
VXR_INLINE float vxr_reading_at(const vxr_depth_work *work, vxr_format format, int x, int y)
{
    const void *row = vxr_pixels_row(&work->source, y);
    const float depth = format == VXR_U16 ? ((const uint16_t *)row)[x] : ((const float *)row)[x];
    const bool wanted = (depth >= work->nearest) & (depth <= work->farthest);
    return vxr_select(wanted | (depth == INFINITY), depth, 0);
}

/* The lower median, so that the result is one of the block's own readings. */
VXR_INLINE float vxr_load_depth(const vxr_depth_work *work, vxr_format format, int side, int x,
                                int y)
{
    uint32_t keys[VXR_MAX_DECIMATION * VXR_MAX_DECIMATION]; /* in order of depth, holes last */
    int readings = 0;
    VXR_UNROLL
    for (int i = 0; i < side * side; i++) {
        const float depth = vxr_reading_at(work, format, x * side + i % side, y * side + i / side);
        keys[i] = vxr_bits_of(depth) - 1;
        readings += depth > 0;
    }
    /* It is the lowest key that at least half of the readings do not exceed. */
    uint32_t median = UINT32_MAX;
    VXR_UNROLL
    for (int i = 0; i < side * side; i++) {
        int rank = 0;
        for (int k = 0; k < side * side; k++)
            rank += keys[k] <= keys[i];
        median = VXR_MIN(median, keys[i] | vxr_mask(2 * rank < readings));
    }
    return vxr_select(median + 1 == VXR_INFINITY_BITS, VXR_CLEAR, vxr_float_of(median + 1));
}

VXR_INLINE float vxr_drop_flying(const vxr_depth_work *work, const float *at)
{
    const float depth = *at, step = work->flying_step * depth;
    const ptrdiff_t axes[] = {1, work->pitch - 1, work->pitch, work->pitch + 1};
    uint32_t hangs = 0, supported = 0;
    VXR_UNROLL
    for (int i = 0; i < 4; i++) {
        const float a = at[-axes[i]], b = at[axes[i]];
        hangs |= vxr_mask(a > 0) & vxr_mask(b > 0) &
                 ((vxr_mask(depth - a > step) & vxr_mask(b - depth > step)) |
                  (vxr_mask(depth - b > step) & vxr_mask(a - depth > step)));
        supported |= (vxr_mask(a > 0) & vxr_mask(fabsf(a - depth) <= step)) |
                     (vxr_mask(b > 0) & vxr_mask(fabsf(b - depth) <= step));
    }
    return vxr_choose(vxr_mask(depth <= 0) | (supported & ~hangs), depth, 0);
}

/* A weighted mean along one axis, which on each side ends at the first edge or hole. */
VXR_INLINE float vxr_smooth(const vxr_depth_work *work, const float *at, ptrdiff_t stride)
{
    const float depth = *at, edge = vxr_edge_at(work->spatial_edge, depth);
    float sum = 0, total = 1;
    VXR_UNROLL
    for (int side = -1; side <= 1; side += 2) {
        uint32_t open = vxr_mask(depth > 0);
        VXR_UNROLL
        for (int i = 0; i < VXR_SMOOTHING_RADIUS; i++) {
            const float inner = at[side * i * stride], outer = at[side * (i + 1) * stride];
            open &= vxr_mask(outer > 0) & vxr_mask(fabsf(outer - inner) <= edge);
            const float weight = vxr_choose(open, work->weights[i], 0);
            sum += weight * (outer - depth);
            total += weight;
        }
    }
    return depth + sum / total;
}

VXR_INLINE int vxr_count_byte_bits(int bits)
{
    bits -= bits >> 1 & 0x55;
    bits = (bits & 0x33) + (bits >> 2 & 0x33);
    return (bits + (bits >> 4)) & 15;
}

VXR_INLINE float vxr_blend(const vxr_depth_work *work, float depth, float *last, uint8_t *history)
{
    const float before = *last;
    const int seen = *history;
    const bool hole = depth == 0;
    const bool steady = (depth > 0) & (before > 0) &
                        (fabsf(depth - before) <= vxr_edge_at(work->temporal_edge, depth));
    const bool persists =
        (before > 0) & (vxr_count_byte_bits(seen & work->recent_mask) >= work->needed);
    const float now = vxr_select(steady, before + work->temporal_alpha * (depth - before), depth);

    /* A new surface starts a new history. */
    *history = (uint8_t)((seen << 1 & vxr_mask(hole | steady)) | !hole);
    *last = vxr_select(hole, before, now);
    return vxr_select(hole & persists, before, now);
}

VXR_INLINE int vxr_leading_zeros(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __clz(bits);
#else
    return __builtin_clz(bits);
#endif
}

/* Steps from `place` to the first set bit in a direction, or 0 if there is none within `reach`. */
VXR_INLINE int vxr_steps_to_bit(const uint32_t *words, ptrdiff_t stride, int place, int direction,
                                int reach)
{
    const int last = (place + direction * reach) / 32;
    const uint32_t below = (1u << place % 32) - 1;
    int word = place / 32;
    uint32_t bits = words[word * stride] & (direction < 0 ? below : ~below);
    while (!bits && word != last) {
        word += direction;
        bits = words[word * stride];
    }
    if (!bits)
        return 0;
    const int bit = 31 - vxr_leading_zeros(direction < 0 ? bits : bits & (0u - bits));
    const int steps = (word * 32 + bit - place) * direction;
    return steps <= reach ? steps : 0;
}

VXR_INLINE float vxr_fill_hole(const vxr_depth_work *work, int x, int y)
{
    const int width = work->target.width, height = work->target.height, radius = work->fill_radius;
    const uint32_t *row = work->row_bits + y, *column = work->column_bits + x;
    const float *at = work->in + y * work->pitch + x;
    float found[4] = {at[-vxr_steps_to_bit(row, height, x, -1, VXR_MIN(radius, x))]};
    if (work->fill != VXR_FILL_LEFT) {
        found[1] = at[vxr_steps_to_bit(row, height, x, 1, VXR_MIN(radius, width - 1 - x))];
        found[2] = at[-work->pitch * vxr_steps_to_bit(column, width, y, -1, VXR_MIN(radius, y))];
        found[3] = at[work->pitch *
                      vxr_steps_to_bit(column, width, y, 1, VXR_MIN(radius, height - 1 - y))];
    }
    float best = 0;
    for (int i = 0; i < 4; i++) {
        const bool better = work->fill == VXR_FILL_NEAREST ? found[i] < best : found[i] > best;
        best = vxr_select((found[i] > 0) & ((best == 0) | better), found[i], best);
    }
    return best;
}

VXR_INLINE void vxr_store_depth(vxr_format format, float depth, void *row, int x)
{
    const uint32_t other = depth < 0 ? VXR_INFINITY_BITS : VXR_NAN_BITS;
    if (format == VXR_U16)
        ((uint16_t *)row)[x] = (uint16_t)(int)(depth + 0.5f);
    else
        ((float *)row)[x] = vxr_choose(vxr_mask(depth > 0), depth, other);
}

typedef void vxr_depth_stage_fn(const vxr_job *job, const vxr_depth_work *work,
                                vxr_depth_stage stage);
VXR_SIMD_DECLARE(vxr_depth_stage_fn, vxr_depth_stage_cpu);
vxr_depth_stage_fn vxr_depth_stage_cuda;

VXR_END_C

#endif
