/* Argument checks that the operations in this folder share. */
#ifndef VXR_SENSOR_CHECKS_H
#define VXR_SENSOR_CHECKS_H

#include <voxrig/camera.h>

#include "base/common.h"

static inline vxr_status vxr_require_format(const char *role, const vxr_pixels *pixels,
                                            vxr_format format)
{
    if (pixels->format == format)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %s; it must be %s", role,
                    vxr_format_name(pixels->format), vxr_format_name(format));
}

static inline vxr_status vxr_require_camera_size(const char *role, const vxr_pixels *pixels,
                                                 const char *owner, const vxr_intrinsics *camera)
{
    if (pixels->width == camera->width && pixels->height == camera->height)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %dx%d, but %s is for %dx%d", role, pixels->width,
                    pixels->height, owner, camera->width, camera->height);
}

static inline vxr_status vxr_require_depth_format(const vxr_pixels *depth)
{
    if (depth->format == VXR_U16 || depth->format == VXR_F32)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT, "depth is %s; a depth image is u16 or f32",
                    vxr_format_name(depth->format));
}

/* The options' depth scale, which may be 0. */
static inline vxr_status vxr_read_depth_scale(const vxr_camera_options *options, double *scale)
{
    vxr_camera_options chosen;
    VXR_TRY(VXR_READ_OPTIONS(&chosen, options));
    *scale = chosen.depth_scale;
    if (*scale == 0 || (*scale >= 1e-9 && *scale <= 1e9))
        return VXR_OK;
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "the depth scale is %g; give metres a unit, such as 0.001 for millimetres",
                    *scale);
}

static inline double vxr_depth_scale_of(double given, vxr_format format)
{
    return given > 0 ? given : format == VXR_U16 ? 0.001 : 1;
}

#endif
