/* One frame's comparison: its arithmetic, and its two back ends.
 * A sample travels as its bits. Floats that are not negative order as their bits do. */
#ifndef VXR_FILTER_DIFFERENCE_WORK_H
#define VXR_FILTER_DIFFERENCE_WORK_H

#include <voxrig/difference.h>

#include "base/float_bits.h"
#include "base/simd.h"
#include "core/job.h"

VXR_BEGIN_C

/* The average and its rate have 16 bits after the point. */
#define VXR_AVERAGE_ONE 65536u

typedef enum vxr_comparison {
    VXR_COMPARE_SUBTRACT,
    VXR_COMPARE_ABSOLUTE,
    VXR_COMPARE_RESIDUAL,
    VXR_COMPARE_WIDE_RESIDUAL,
    VXR_COMPARE_RESTORE,
    VXR_COMPARE_WIDE_RESTORE,
    VXR_COMPARE_MASK,
} vxr_comparison;

typedef struct vxr_difference_work {
    vxr_comparison comparison;
    vxr_pixels input, output, reference;
    vxr_pixels average; /* u32; for f32 the reference is the average */
    vxr_follow follow;
    uint32_t rate, largest; /* `largest` is all ones, in as many bits as a sample uses */
    bool depth;

    /* For masks, where each output may be missing. */
    uint32_t threshold;
    int block;
    vxr_pixels block_counts, block_sums;
    uint64_t *count;
    uint64_t *tally; /* the GPU's running count; 0 between frames */
} vxr_difference_work;

VXR_INLINE bool vxr_restores(vxr_comparison comparison)
{
    return comparison == VXR_COMPARE_RESTORE || comparison == VXR_COMPARE_WIDE_RESTORE;
}

/* The format of a wide residual's samples. */
VXR_INLINE vxr_format vxr_widened(vxr_format sample)
{
    return sample == VXR_U8 ? VXR_S16 : VXR_S32;
}

VXR_INLINE bool vxr_lacks_reading(vxr_format sample, bool depth, uint32_t value)
{
    if (sample == VXR_F32)
        return depth & (value - 1 >= VXR_INFINITY_BITS);
    return sample == VXR_U16 && (depth & ((uint16_t)(value - 1) >= UINT16_MAX - 1));
}

/* max(a - b, 0), which is 0 if either is NaN. */
VXR_INLINE uint32_t vxr_excess(vxr_format sample, uint32_t a, uint32_t b)
{
    if (sample != VXR_F32)
        return VXR_MAX(a, b) - b;
    const float x = vxr_float_of(a), y = vxr_float_of(b);
    return vxr_bits_of(x - y) & vxr_mask(x > y);
}

/* The caller keeps as many of the result's bits as its output has. */
VXR_INLINE uint32_t vxr_compare(const vxr_difference_work *work, vxr_comparison comparison,
                                vxr_format sample, uint32_t input, uint32_t reference)
{
    const uint32_t half = work->largest / 2 + 1;
    const bool blind = (int)vxr_lacks_reading(sample, work->depth, input) |
                       vxr_lacks_reading(sample, work->depth, reference);
    switch (comparison) {
    case VXR_COMPARE_SUBTRACT:
        return vxr_excess(sample, input, reference) & vxr_mask(!blind);
    case VXR_COMPARE_RESIDUAL:
        return (input - reference + half) & work->largest;
    case VXR_COMPARE_WIDE_RESIDUAL:
        return input - reference;
    case VXR_COMPARE_RESTORE:
        return (input + reference - half) & work->largest;
    case VXR_COMPARE_WIDE_RESTORE:
        return input + reference;
    default:
        if (sample != VXR_F32)
            return blind ? 0 : VXR_MAX(input, reference) - VXR_MIN(input, reference);
        return (vxr_excess(sample, input, reference) | vxr_excess(sample, reference, input)) &
               vxr_mask(!blind);
    }
}

/* The three below give the next reference. */

VXR_INLINE uint32_t vxr_follow_previous(const vxr_difference_work *work, vxr_format sample,
                                        uint32_t frame, uint32_t reference)
{
    return vxr_lacks_reading(sample, work->depth, frame) ? reference : frame;
}

VXR_INLINE uint32_t vxr_follow_average(const vxr_difference_work *work, vxr_format sample,
                                       uint32_t frame, uint32_t reference, uint32_t *average)
{
    const uint32_t old = *average, rate = work->rate;
    const uint32_t lost = (old >> 16) * rate + ((old & 0xffff) * rate >> 16);
    const uint32_t next =
        vxr_lacks_reading(sample, work->depth, reference) ? frame << 16 : old - lost + frame * rate;
    *average = vxr_lacks_reading(sample, work->depth, frame) ? old : next;
    return (*average + VXR_AVERAGE_ONE / 2) >> 16;
}

/* Where the blend is not finite, the average starts again from the frame. */
VXR_INLINE uint32_t vxr_follow_float_average(const vxr_difference_work *work, uint32_t frame,
                                             uint32_t reference)
{
    const float old = vxr_float_of(reference), rate = (float)work->rate / VXR_AVERAGE_ONE;
    const float blend = old + rate * (vxr_float_of(frame) - old);
    const uint32_t usable =
        vxr_finite_mask(blend) & vxr_mask(!vxr_lacks_reading(VXR_F32, work->depth, reference));
    const uint32_t next = vxr_bits_of(vxr_choose(usable, blend, frame));
    return vxr_lacks_reading(VXR_F32, work->depth, frame) ? reference : next;
}

/* Rows `first` to before `end`; for a mask, whole rows of blocks. Gives the count of changes. */
typedef uint64_t vxr_difference_rows_fn(const vxr_difference_work *work, int first, int end);
VXR_SIMD_DECLARE(vxr_difference_rows_fn, vxr_difference_rows);

void vxr_difference_cuda(const vxr_job *job, const vxr_difference_work *work);

VXR_END_C

#endif
