/* Lens models, and depth images turned into points.
 *
 * Pixel centres lie at integer coordinates. Depth is along z, as u16 or f32. In u16, 0 and 65535
 * mean no reading. In f32, NaN and anything not above 0 mean no reading, and +Inf means nothing in
 * range. */
#ifndef VOXRIG_CAMERA_H
#define VOXRIG_CAMERA_H

#include <voxrig/image.h>
#include <voxrig/pose.h>

VXR_BEGIN_API

typedef enum vxr_lens {
    VXR_LENS_PINHOLE = 0,
    /* OpenCV's model, ROS's plumb_bob and rational_polynomial, and RealSense's Brown-Conrady:
     * k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4 tx ty */
    VXR_LENS_BROWN_CONRADY,
    VXR_LENS_MODIFIED_BROWN_CONRADY, /* RealSense: k1 k2 p1 p2 k3 */
    VXR_LENS_INVERSE_BROWN_CONRADY,  /* RealSense: k1 k2 p1 p2 k3 */
    VXR_LENS_FTHETA,                 /* RealSense: the field-of-view parameter */
    VXR_LENS_KANNALA_BRANDT,         /* OpenCV's fisheye, ROS's equidistant: k1 k2 k3 k4 */
} vxr_lens;

/* The longest side of a camera's images. */
#define VXR_MAX_CAMERA_SIDE 32767

/* Coefficients that the lens does not have must be 0. A negative fy turns y up, as in ICL-NUIM. */
typedef struct vxr_intrinsics {
    int width, height;
    double fx, fy, cx, cy;
    vxr_lens lens;
    double distortion[14];
} vxr_intrinsics;

vxr_status vxr_intrinsics_check(const vxr_intrinsics *intrinsics);

/* For a calibration that may not say its size: takes the images' size if it has none, and refuses
 * images of another. Warns of a principal point or a focal length that does not suit them. Every
 * lens should pass through this, wherever it came from. */
vxr_status vxr_intrinsics_fit(vxr_intrinsics *intrinsics, int width, int height,
                              vxr_listener listener);

/* "pinhole", "brown-conrady" and so on, or "invalid"; a static string. */
const char *vxr_lens_name(vxr_lens lens);

/* How many distortion coefficients the model has. */
int vxr_lens_coefficients(vxr_lens lens);

/* Between a pixel and its ray (x / z, y / z), on the host. False where the lens has no answer. */
bool vxr_intrinsics_project(const vxr_intrinsics *intrinsics, const double ray[2], double pixel[2]);
bool vxr_intrinsics_unproject(const vxr_intrinsics *intrinsics, const double pixel[2],
                              double ray[2]);

/* A lens as a table of rays on a device. It never changes, so threads may share it. */
typedef struct vxr_camera vxr_camera;

typedef struct vxr_camera_options {
    size_t struct_size;
    double depth_scale; /* metres a unit; default 0.001 for u16 depth and 1 for f32 */
} vxr_camera_options;

/* Blocks. */
vxr_status vxr_camera_create(vxr_camera **camera, vxr_device *device,
                             const vxr_intrinsics *intrinsics, const vxr_camera_options *options);

/* Safe while queued work still uses the camera. */
void vxr_camera_destroy(vxr_camera **camera);
#define vxr_camera_destroy(...) vxr_camera_destroy_at(VXR_HERE, __VA_ARGS__)
void vxr_camera_destroy_at(const char *site, vxr_camera **camera);

/* Belongs to the camera. */
const vxr_intrinsics *vxr_camera_intrinsics(const vxr_camera *camera);

/* Fills `points`, an f32c3 image of the camera's size, with metres in the world, or in the camera's
 * frame if `pose` is NULL. A pixel with no finite reading gives three NaNs. */
vxr_status vxr_deproject(vxr_stream *stream, const vxr_camera *camera, vxr_image depth,
                         const vxr_pose *pose, vxr_image points);

VXR_END_API

#endif
