/* Stereo pairs: from raw images to ones whose rows line up, and from disparity to depth.
 *
 * In a rectified pair x_right = x_left - disparity. Disparity is an f32 image that belongs to the
 * left view, and is +Inf where there is no match. */
#ifndef VOXRIG_RECTIFY_H
#define VOXRIG_RECTIFY_H

#include <voxrig/camera.h>

VXR_BEGIN_API

/* A rectified pair: depth = camera.fx * baseline / (disparity + offset). */
typedef struct vxr_stereo_geometry {
    vxr_intrinsics camera; /* the left view, which the depth belongs to; a pinhole */
    double baseline;       /* metres */
    double offset;         /* the right view's cx less the left one's: Middlebury's doffs */
    vxr_pose to_left;      /* a rotation: the left view's pose in the raw left camera's frame */
} vxr_stereo_geometry;

typedef struct vxr_stereo_calibration {
    vxr_intrinsics left, right;
    vxr_pose right_to_left;        /* the right camera's pose in the left one's frame */
    vxr_stereo_geometry rectified; /* all zero to have it chosen */
} vxr_stereo_calibration;

/* Completes and checks a calibration for raw images of this size, as vxr_intrinsics_fit does. If
 * `rectified` is to be chosen, a pair that is already rectified stays as it is; any other gets the
 * widest view, up to 120 degrees, that both cameras fill. Runs on the host. */
vxr_status vxr_stereo_calibration_fit(vxr_stereo_calibration *calibration, int width, int height,
                                      vxr_listener listener);

/* The same for images that may have been rectified with this calibration already. They have if
 * *rectified is true, or if they have the size of its rectified views and not of its raw ones, as
 * KITTI's do. Then *rectified is set, and the calibration becomes that of the rectified views. */
vxr_status vxr_stereo_calibration_fit_views(vxr_stereo_calibration *calibration, int width,
                                            int height, bool *rectified, vxr_listener listener);

/* Where each rectified pixel lies in the raw images, as tables on a device. It never changes, so
 * threads may share it. */
typedef struct vxr_rectifier vxr_rectifier;

/* The calibration needs its sizes, and is completed as above. Blocks. */
vxr_status vxr_rectifier_create(vxr_rectifier **rectifier, vxr_device *device,
                                const vxr_stereo_calibration *calibration);

/* Safe while queued work still uses the rectifier. */
void vxr_rectifier_destroy(vxr_rectifier **rectifier);

/* Belongs to the rectifier. */
const vxr_stereo_geometry *vxr_rectifier_geometry(const vxr_rectifier *rectifier);

/* Images are u8 or u16 with 1 to 4 channels. Each output has its input's format and the geometry's
 * size. Pixels are interpolated bilinearly, and are 0 where the camera saw nothing. */
vxr_status vxr_rectify(vxr_stream *stream, const vxr_rectifier *rectifier, vxr_image left,
                       vxr_image right, vxr_image left_out, vxr_image right_out);

/* Removes each match that involves a pixel which its camera did not see. `confidence`, a u8 image
 * or an empty handle, becomes 0 there. */
vxr_status vxr_rectify_mask(vxr_stream *stream, const vxr_rectifier *rectifier, vxr_image disparity,
                            vxr_image confidence);

/* Fills `depth` for a camera made from geometry->camera with the same options. In f32, which may be
 * `disparity` itself, no match and a match beyond infinity give NaN. In u16 they give 0, as does a
 * depth that is too large for it. */
vxr_status vxr_disparity_to_depth(vxr_stream *stream, const vxr_stereo_geometry *geometry,
                                  vxr_image disparity, vxr_image depth,
                                  const vxr_camera_options *options);

VXR_END_API

#endif
