/* Deprojection's arithmetic, and its two back ends. */
#ifndef VXR_SENSOR_DEPROJECT_H
#define VXR_SENSOR_DEPROJECT_H

#include "base/float_bits.h"
#include "base/simd.h"
#include "core/rows.h"
#include "sensor/depth.h"

VXR_BEGIN_C

typedef struct vxr_deprojection {
    vxr_depth_frame frame;
    vxr_pixels points;
    float scale, pose[3][4];
} vxr_deprojection;

/* `depth` is in the image's units. */
VXR_INLINE void vxr_deproject_pixel(const vxr_deprojection *work, float depth, float ray_x,
                                    float ray_y, float point[3])
{
    const float(*m)[4] = work->pose;
    const float z = depth * work->scale, x = ray_x * z, y = ray_y * z;
    const float world_x = m[0][0] * x + m[0][1] * y + m[0][2] * z + m[0][3];
    const float world_y = m[1][0] * x + m[1][1] * y + m[1][2] * z + m[1][3];
    const float world_z = m[2][0] * x + m[2][1] * y + m[2][2] * z + m[2][3];
    const uint32_t valid = vxr_positive_mask(depth) & vxr_finite_mask(world_x) &
                           vxr_finite_mask(world_y) & vxr_finite_mask(world_z);
    point[0] = vxr_choose(valid, world_x, VXR_NAN_BITS);
    point[1] = vxr_choose(valid, world_y, VXR_NAN_BITS);
    point[2] = vxr_choose(valid, world_z, VXR_NAN_BITS);
}

VXR_SIMD_DECLARE(vxr_row_fn, vxr_deproject_row);

void vxr_deproject_cuda(const vxr_job *job, const vxr_deprojection *work);

VXR_END_C

#endif
