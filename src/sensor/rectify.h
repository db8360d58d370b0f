/* Rectification's tables and arithmetic, and its two back ends. */
#ifndef VXR_SENSOR_RECTIFY_H
#define VXR_SENSOR_RECTIFY_H

#include <voxrig/rectify.h>

#include "base/float_bits.h"
#include "base/simd.h"
#include "core/rows.h"

VXR_BEGIN_C

enum {
    VXR_LEFT,
    VXR_RIGHT
};

/* On the host (stereo_geometry.c) */

/* One camera, and the rectified image that is made from it. */
typedef struct vxr_view {
    vxr_intrinsics raw, pinhole;
    vxr_pose to_raw;
} vxr_view;

vxr_view vxr_view_of(const vxr_stereo_calibration *calibration, int side);

/* Where a rectified pixel lies in the raw image; false if outside. */
bool vxr_view_source(const vxr_view *view, double x, double y, double source[2]);

vxr_status vxr_check_geometry(const vxr_stereo_geometry *geometry);

/* Resampling */

/* For each rectified pixel, row after row: its place in the raw image, in 256ths of a pixel and
 * never beyond the last pixel's centre. Where the camera saw nothing, x is VXR_UNSEEN and y is 0.
 */
typedef struct vxr_places {
    const int32_t *x, *y;
} vxr_places;

#define VXR_UNSEEN (-1)

typedef struct vxr_resampling {
    vxr_pixels source, target;
    vxr_places places;
} vxr_resampling;

/* Exact for 16-bit samples, in scalars and in vectors of uint32_t. */
#define VXR_BLEND(a, b, c, d, right, down)                                                         \
    ((((a) * (256 - (right)) + (b) * (right)) * (256 - (down)) +                                   \
      ((c) * (256 - (right)) + (d) * (right)) * (down) + 32768) >>                                 \
     16)

VXR_INLINE uint32_t vxr_load_sample(const void *row, int index, bool wide)
{
    return wide ? ((const uint16_t *)row)[index] : ((const uint8_t *)row)[index];
}

/* `wide` is for 16-bit samples. */
VXR_INLINE void vxr_resample_pixel(const vxr_resampling *work, int x, int y, int channels,
                                   bool wide)
{
    const int index = y * work->target.width + x;
    const bool seen = work->places.x[index] != VXR_UNSEEN;
    const int32_t place_x = seen ? work->places.x[index] : 0, place_y = work->places.y[index];
    const uint32_t right = place_x & 255, down = place_y & 255;
    const void *top = vxr_pixels_row(&work->source, place_y >> 8);
    const void *bottom = vxr_pixels_row(&work->source, (place_y + 255) >> 8);
    const int first = (place_x >> 8) * channels, second = ((place_x + 255) >> 8) * channels;

    uint32_t values[4];
    for (int c = 0; c < channels; c++)
        values[c] =
            VXR_BLEND(vxr_load_sample(top, first + c, wide), vxr_load_sample(top, second + c, wide),
                      vxr_load_sample(bottom, first + c, wide),
                      vxr_load_sample(bottom, second + c, wide), right, down) &
            vxr_mask(seen);
    void *row = vxr_pixels_row(&work->target, y);
    for (int c = 0; c < channels; c++) {
        if (wide)
            ((uint16_t *)row)[x * channels + c] = (uint16_t)values[c];
        else
            ((uint8_t *)row)[x * channels + c] = (uint8_t)values[c];
    }
}

VXR_SIMD_DECLARE(vxr_row_fn, vxr_resample_row);
void vxr_resample_cuda(const vxr_job *job, const vxr_resampling sides[2]);

/* Masking */

typedef struct vxr_masking {
    vxr_pixels disparity, confidence; /* the second may have no data */
    const int32_t *left_x, *right_x;
} vxr_masking;

/* A match beyond the right view's edge is a guess of the matcher's, and stays. */
VXR_INLINE void vxr_mask_pixel(const vxr_masking *work, int x, int y)
{
    const int width = work->disparity.width;
    float *disparity = (float *)vxr_pixels_row(&work->disparity, y) + x;
    const float other = (float)x - *disparity + 0.5f;
    const bool inside = other >= 0 && other < (float)width;
    if (work->left_x[y * width + x] != VXR_UNSEEN &&
        !(inside && work->right_x[y * width + (int)other] == VXR_UNSEEN))
        return;
    *disparity = vxr_float_of(VXR_INFINITY_BITS);
    if (work->confidence.data)
        ((uint8_t *)vxr_pixels_row(&work->confidence, y))[x] = 0;
}

void vxr_mask_cuda(const vxr_job *job, const vxr_masking *work);

VXR_END_C

#endif
