/* What cameras and calibration files both need to know about lenses. */
#ifndef VXR_BASE_INTRINSICS_H
#define VXR_BASE_INTRINSICS_H

#include <voxrig/camera.h>

VXR_BEGIN_C

/* Also true of a Brown-Conrady lens whose coefficients are all 0, as RealSense's depth ones are. */
bool vxr_is_pinhole(const vxr_intrinsics *intrinsics);

/* vxr_intrinsics_check without the size, which a calibration file may leave out. */
vxr_status vxr_check_lens(const vxr_intrinsics *intrinsics);

VXR_END_C

#endif
