/* Stereo pairs: from raw images to ones whose rows line up, and from disparity to depth.
 *
 * In a rectified pair x_right = x_left - disparity. A disparity that is not finite means no
 * match. */
#ifndef VOXRIG_RECTIFY_H
#define VOXRIG_RECTIFY_H

#include <voxrig/camera.h>

VXR_BEGIN_API

typedef struct vxr_stereo_calibration {
    vxr_intrinsics left, right;
    vxr_pose right_to_left; /* the right camera's pose in the left one's frame; its x is above 0 */
} vxr_stereo_calibration;

VXR_END_API

#endif
