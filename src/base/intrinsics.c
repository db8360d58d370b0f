/* Checks and names of intrinsics. The arithmetic is in sensor/lens.c. */
#include <math.h>

#include "base/common.h"
#include "base/intrinsics.h"

static const struct {
    const char *name;
    int coefficients;
} lenses[] = {
    [VXR_LENS_PINHOLE] = {"pinhole", 0},
    [VXR_LENS_BROWN_CONRADY] = {"brown-conrady", 14},
    [VXR_LENS_MODIFIED_BROWN_CONRADY] = {"modified-brown-conrady", 5},
    [VXR_LENS_INVERSE_BROWN_CONRADY] = {"inverse-brown-conrady", 5},
    [VXR_LENS_FTHETA] = {"f-theta", 1},
    [VXR_LENS_KANNALA_BRANDT] = {"kannala-brandt", 4},
};

static bool is_lens(vxr_lens lens)
{
    return (unsigned)lens < VXR_COUNT_OF(lenses);
}

const char *vxr_lens_name(vxr_lens lens)
{
    return is_lens(lens) ? lenses[lens].name : "invalid";
}

int vxr_lens_coefficients(vxr_lens lens)
{
    return is_lens(lens) ? lenses[lens].coefficients : 0;
}

bool vxr_is_pinhole(const vxr_intrinsics *intrinsics)
{
    for (int i = 0; i < vxr_lens_coefficients(intrinsics->lens); i++)
        if (intrinsics->distortion[i] != 0)
            return false;
    return intrinsics->lens != VXR_LENS_FTHETA && intrinsics->lens != VXR_LENS_KANNALA_BRANDT;
}

static vxr_status check_distortion(vxr_lens lens, const double distortion[14])
{
    if (!is_lens(lens))
        return vxr_fail(VXR_ERROR_ARGUMENT, "lens is %d, which is no vxr_lens", (int)lens);
    for (int i = 0; i < 14; i++) {
        if (!isfinite(distortion[i]))
            return vxr_fail(VXR_ERROR_ARGUMENT, "distortion[%d] is %g; it must be finite", i,
                            distortion[i]);
        if (i >= lenses[lens].coefficients && distortion[i] != 0)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "distortion[%d] is %g, but a %s lens has %d coefficients; name the "
                            "right lens model",
                            i, distortion[i], lenses[lens].name, lenses[lens].coefficients);
    }
    if (lens == VXR_LENS_FTHETA && !(distortion[0] > 0 && distortion[0] < M_PI))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "distortion[0] is %g; an f-theta lens needs radians between 0 and pi",
                        distortion[0]);
    return VXR_OK;
}

vxr_status vxr_check_lens(const vxr_intrinsics *intrinsics)
{
    const double fx = intrinsics->fx, fy = intrinsics->fy;
    if (!(fx > 0 && fy != 0 && isfinite(fx) && isfinite(fy)))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the focal lengths are fx %g and fy %g; both must be pixels above 0, or fy "
                        "below 0 if y is up",
                        fx, fy);
    if (!isfinite(intrinsics->cx) || !isfinite(intrinsics->cy))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the principal point is cx %g, cy %g; both must be finite", intrinsics->cx,
                        intrinsics->cy);
    /* Wider rays would overflow the floats that they are kept in. */
    if (fabs(intrinsics->cx) + 1 > 1e9 * fx || fabs(intrinsics->cy) + 1 > 1e9 * fabs(fy))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "no lens has the focal lengths fx %g and fy %g with the principal point "
                        "cx %g, cy %g; all are in pixels",
                        fx, fy, intrinsics->cx, intrinsics->cy);
    return check_distortion(intrinsics->lens, intrinsics->distortion);
}

vxr_status vxr_intrinsics_check(const vxr_intrinsics *intrinsics)
{
    VXR_REQUIRE(intrinsics);
    const int width = intrinsics->width, height = intrinsics->height;
    if (width < 1 || height < 1 || width > VXR_MAX_CAMERA_SIDE || height > VXR_MAX_CAMERA_SIDE)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the camera's size is %dx%d; each side must be from 1 to %d pixels", width,
                        height, VXR_MAX_CAMERA_SIDE);
    return vxr_check_lens(intrinsics);
}

static void warn_if_unlikely(const vxr_intrinsics *lens, vxr_listener listener)
{
    const int width = lens->width, height = lens->height;
    /* Half a pixel is allowed for, since some count from a pixel's corner. */
    if (fabs(lens->cx - width / 2.0) > 0.15 * width + 0.5 ||
        fabs(lens->cy - height / 2.0) > 0.15 * height + 0.5)
        vxr_warn(listener,
                 "the principal point (%g, %g) is far from the middle of a %dx%d image; the "
                 "intrinsics look like those of a size near %.0fx%.0f",
                 lens->cx, lens->cy, width, height, 2 * lens->cx, 2 * lens->cy);
    else if (lens->fx < width / 20.0)
        vxr_warn(listener,
                 "the focal length, %g, would give a %dx%d image a view of over 168 degrees; it "
                 "must be in pixels, not millimetres",
                 lens->fx, width, height);
}

vxr_status vxr_intrinsics_fit(vxr_intrinsics *intrinsics, int width, int height,
                              vxr_listener listener)
{
    VXR_REQUIRE(intrinsics);
    const bool sized = intrinsics->width != 0 || intrinsics->height != 0;
    if (sized && (intrinsics->width != width || intrinsics->height != height))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the calibration is for %dx%d images, but the image is %dx%d; use one that "
                        "was made at this size",
                        intrinsics->width, intrinsics->height, width, height);

    vxr_intrinsics fitted = *intrinsics;
    fitted.width = width;
    fitted.height = height;
    VXR_TRY(vxr_intrinsics_check(&fitted));
    warn_if_unlikely(&fitted, listener);
    *intrinsics = fitted;
    return VXR_OK;
}
