/* What the rest of this folder needs to know about lenses. */
#ifndef VXR_SENSOR_LENS_H
#define VXR_SENSOR_LENS_H

#include <voxrig/camera.h>

VXR_BEGIN_C

/* Also true of a Brown-Conrady lens whose coefficients are all 0, as RealSense's depth ones are. */
bool vxr_is_pinhole(const vxr_intrinsics *intrinsics);

/* vxr_intrinsics_check without the size, which a calibration file may leave out. */
vxr_status vxr_check_lens(const vxr_intrinsics *intrinsics);

VXR_END_C

#endif
