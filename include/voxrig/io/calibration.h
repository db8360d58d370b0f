/* Calibration files. The format is told from the contents; docs/cameras.md lists them all. These
 * calls block. */
#ifndef VOXRIG_IO_CALIBRATION_H
#define VOXRIG_IO_CALIBRATION_H

#include <voxrig/option_namer.h>
#include <voxrig/rectify.h>

VXR_BEGIN_API

/* Start from VXR_SIZED(vxr_calibration). A width and height of 0 mean that the source does not say;
 * vxr_intrinsics_fit fills them in. */
typedef struct vxr_calibration {
    size_t struct_size;
    const char *format;        /* "ROS camera_info" and so on; a static string */
    vxr_intrinsics intrinsics; /* the camera; of a pair, the left one */
    double depth_scale;        /* metres a unit, or 0 if the source does not say */

    bool is_stereo; /* whether the rest is filled in */
    vxr_stereo_calibration stereo;
    int disparities; /* the range to search from 0, or 0 if the source does not say */
} vxr_calibration;

typedef struct vxr_calibration_options {
    size_t struct_size;
    vxr_listener listener;
    bool colour; /* of KITTI's four cameras, the colour pair; default the grey one */
    /* Metres, in place of the file's. With one camera alone, it makes a rectified pair. */
    double baseline;
    vxr_option_namer *namer; /* for messages; may be NULL */
    /* Of the images, if known: ZED's and Azure Kinect's files hold several sizes. */
    int width, height;
    bool rectified; /* the images are rectified: `intrinsics` is the file's P, or its K alone */
} vxr_calibration_options;

/* `source` is a file's path, or the text "fx,fy,cx,cy". A file that is no calibration at all gives
 * VXR_ERROR_FORMAT, as a faulty one does. */
vxr_status vxr_calibration_read(const char *source, vxr_calibration *calibration,
                                const vxr_calibration_options *options);

/* A stereo pair, from one source or from several that belong together, in any order. */
vxr_status vxr_calibration_read_stereo(const char *const *sources, int count,
                                       vxr_calibration *calibration,
                                       const vxr_calibration_options *options);

/* vxr_calibration_read for a file's bytes; `name` is for messages. */
vxr_status vxr_calibration_decode(const char *name, const void *bytes, size_t size,
                                  vxr_calibration *calibration,
                                  const vxr_calibration_options *options);

/* Sets the lens from a CameraInfo message's distortion_model and D, in ROS's or RealSense's
 * spelling. A model that voxrig does not have is refused, unless D is all zero. */
vxr_status vxr_intrinsics_set_lens(vxr_intrinsics *intrinsics, const char *model,
                                   const double *distortion, int count);

VXR_END_API

#endif
