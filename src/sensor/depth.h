/* A depth image with its camera's rays, as kernels take it. */
#ifndef VXR_SENSOR_DEPTH_H
#define VXR_SENSOR_DEPTH_H

#include <voxrig/camera.h>

#include "core/job.h"

VXR_BEGIN_C

/* Pixels whose x / z or y / z would be larger than this (over 89 degrees) have no ray. */
#define VXR_LONGEST_RAY 64

typedef struct vxr_depth_frame {
    vxr_pixels depth; /* u16 or f32 */
    double scale;     /* metres a unit */

    /* x / z and y / z, NaN where there is no ray. A pinhole has one ray_x a column and one ray_y a
     * row; any other lens has both for each pixel, row after row. */
    const float *ray_x, *ray_y;
    bool pinhole;
    double ray_min[2], ray_max[2]; /* bounds of the two tables */
} vxr_depth_frame;

/* Claims the rays and the image for reading, and checks that they belong together. */
vxr_depth_frame vxr_job_depth(vxr_job *job, const vxr_camera *camera, vxr_image depth);

/* The rays alone, with no image and no scale. */
vxr_depth_frame vxr_job_rays(vxr_job *job, const vxr_camera *camera);

/* Depth in the image's units: there is a reading if the result is above 0. */
VXR_INLINE float vxr_depth_of_u16(uint16_t value)
{
    /* 65535 gives 0, without a branch that would keep loops from being vectorised. */
    return (float)(value & (((value + 1) >> 16) - 1));
}

VXR_END_C

#endif
