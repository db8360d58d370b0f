#include "sensor/triangulate.h"

void VXR_SIMD(vxr_triangulate_row)(const void *data, int y)
{
    const vxr_triangulation work = *(const vxr_triangulation *)data;
    const float *disparity = vxr_pixels_row(&work.disparity, y);
    void *depth = vxr_pixels_row(&work.depth, y);
    if (work.depth.format == VXR_U16)
        for (int x = 0; x < work.depth.width; x++)
            ((uint16_t *)depth)[x] = vxr_triangulate_u16(&work, disparity[x]);
    else
        for (int x = 0; x < work.depth.width; x++)
            ((float *)depth)[x] = vxr_triangulate_f32(&work, disparity[x]);
}
