/* The arithmetic of disparity to depth, and its two back ends. */
#ifndef VXR_SENSOR_TRIANGULATE_H
#define VXR_SENSOR_TRIANGULATE_H

#include "base/float_bits.h"
#include "base/simd.h"
#include "core/rows.h"

VXR_BEGIN_C

typedef struct vxr_triangulation {
    vxr_pixels disparity, depth;
    float product; /* depth, in the image's units, times disparity */
    float offset;
} vxr_triangulation;

VXR_INLINE float vxr_triangulate_f32(const vxr_triangulation *work, float disparity)
{
    /* Adding 0 turns -0 into +0, which divides to +Inf. */
    const float shifted = disparity + work->offset + 0.0f;
    const uint32_t valid = vxr_mask(vxr_bits_of(shifted) < VXR_INFINITY_BITS);
    return vxr_choose(valid, work->product / shifted, VXR_NAN_BITS);
}

VXR_INLINE uint16_t vxr_triangulate_u16(const vxr_triangulation *work, float disparity)
{
    const float rounded = vxr_triangulate_f32(work, disparity) + 0.5f;
    const uint32_t fits = vxr_mask(vxr_bits_of(rounded) < vxr_bits_of((float)UINT16_MAX));
    return (uint16_t)(int32_t)vxr_choose(fits, rounded, 0);
}

VXR_SIMD_DECLARE(vxr_row_fn, vxr_triangulate_row);
void vxr_triangulate_cuda(const vxr_job *job, const vxr_triangulation *work);

VXR_END_C

#endif
