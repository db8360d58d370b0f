/* Takes the readings under a mask out of a depth image. */
#ifndef VXR_SENSOR_MASK_H
#define VXR_SENSOR_MASK_H

#include "core/rows.h"

VXR_BEGIN_C

/* The mask is u8, and `decimation` times as fine as the depth. A reading goes if any of its mask's
 * pixels is set. `masked` has the depth's size and format. */
vxr_status vxr_mask_depth(vxr_stream *stream, vxr_image depth, vxr_image mask, int decimation,
                          vxr_image masked);

typedef struct vxr_masking {
    vxr_pixels depth, mask, masked;
    int decimation;
} vxr_masking;

VXR_INLINE void vxr_mask_pixel(const vxr_masking *work, int x, int y)
{
    const int step = work->decimation;
    bool is_masked = false;
    for (int v = y * step; v < VXR_MIN((y + 1) * step, work->mask.height); v++)
        for (int u = x * step; u < VXR_MIN((x + 1) * step, work->mask.width); u++)
            is_masked |= ((const uint8_t *)vxr_pixels_row(&work->mask, v))[u] != 0;

    const void *source = vxr_pixels_row(&work->depth, y);
    void *target = vxr_pixels_row(&work->masked, y);
    if (work->depth.format == VXR_U16)
        ((uint16_t *)target)[x] = is_masked ? 0 : ((const uint16_t *)source)[x];
    else
        ((float *)target)[x] = is_masked ? 0 : ((const float *)source)[x];
}

void vxr_mask_depth_cuda(const vxr_job *job, const vxr_masking *work);

VXR_END_C

#endif
