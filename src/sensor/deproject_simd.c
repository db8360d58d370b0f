#include "sensor/deproject.h"

/* Inlined with constant flags, which leaves four loops that the compiler vectorises. */
__attribute__((always_inline)) static inline void deproject_row(const vxr_deprojection *work, int y,
                                                                bool pinhole, bool is_u16)
{
    const int width = work->points.width;
    const size_t start = pinhole ? 0 : (size_t)y * (size_t)width;
    const float *ray_x = work->frame.ray_x + start, *ray_y = work->frame.ray_y + start;
    const float row_ray = pinhole ? ray_y[y] : 0;
    const void *row = vxr_pixels_row(&work->frame.depth, y);
    float *restrict points = vxr_pixels_row(&work->points, y);
    for (ptrdiff_t x = 0; x < width; x++) {
        const float depth =
            is_u16 ? vxr_depth_of_u16(((const uint16_t *)row)[x]) : ((const float *)row)[x];
        vxr_deproject_pixel(work, depth, ray_x[x], pinhole ? row_ray : ray_y[x], points + 3 * x);
    }
}

void VXR_SIMD(vxr_deproject_row)(const void *data, int y)
{
    /* A copy, which the stores cannot change. */
    const vxr_deprojection work = *(const vxr_deprojection *)data;
    const bool is_u16 = work.frame.depth.format == VXR_U16;
    if (work.frame.pinhole && is_u16)
        deproject_row(&work, y, true, true);
    else if (work.frame.pinhole)
        deproject_row(&work, y, true, false);
    else if (is_u16)
        deproject_row(&work, y, false, true);
    else
        deproject_row(&work, y, false, false);
}
