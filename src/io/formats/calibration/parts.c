/* The pieces that several calibration formats have in common. */
#include <math.h>
#include <string.h>

#include "base/intrinsics.h"
#include "draft.h"

vxr_status vxr_draft_next_camera(vxr_draft *draft, vxr_draft_camera **camera)
{
    *camera = &draft->cameras[draft->cameras[0].has_lens];
    if ((*camera)->has_lens)
        return vxr_fail(VXR_ERROR_FORMAT, "this is a third camera; a calibration has one or two");
    (*camera)->has_lens = true;
    return VXR_OK;
}

static bool is_side(double pixels)
{
    return pixels >= 1 && pixels <= VXR_MAX_CAMERA_SIDE && pixels == floor(pixels);
}

vxr_status vxr_set_size(vxr_intrinsics *lens, double width, double height)
{
    if ((width != 0 || height != 0) && (!is_side(width) || !is_side(height)))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "the image size is %gx%g; each side must be from 1 to %d whole pixels",
                        width, height, VXR_MAX_CAMERA_SIDE);
    lens->width = (int)width;
    lens->height = (int)height;
    return VXR_OK;
}

vxr_status vxr_set_pinhole(vxr_intrinsics *lens, const double fx_fy_cx_cy[4])
{
    lens->fx = fx_fy_cx_cy[0];
    lens->fy = fx_fy_cx_cy[1];
    lens->cx = fx_fy_cx_cy[2];
    lens->cy = fx_fy_cx_cy[3];
    return vxr_check_lens(lens);
}

vxr_status vxr_set_matrix(const vxr_draft *draft, vxr_intrinsics *lens, const double *matrix,
                          int columns)
{
    const double *bottom = matrix + 2 * columns;
    const bool by_columns = matrix[2] == 0 && matrix[columns + 2] == 0 && bottom[0] != 0;
    double k[9];
    bool all_zero = true;
    for (int i = 0; i < 9; i++) {
        k[i] = by_columns ? matrix[i % 3 * columns + i / 3] : matrix[i / 3 * columns + i % 3];
        all_zero &= k[i] == 0;
    }
    if (all_zero)
        return vxr_fail(VXR_ERROR_FORMAT, "the matrix is all zero: the camera is not calibrated");
    if (!(fabs(k[3]) + fabs(k[6]) + fabs(k[7]) + fabs(k[8] - 1) < 1e-6) || !isfinite(k[1]))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "[%g %g %g; %g %g %g; %g %g %g] is not a camera matrix, which is "
                        "[fx 0 cx; 0 fy cy; 0 0 1]",
                        k[0], k[1], k[2], k[3], k[4], k[5], k[6], k[7], k[8]);
    VXR_TRY(vxr_set_pinhole(lens, (double[]){k[0], k[4], k[2], k[5]}));

    const double shift = fabs(k[1] * lens->cy / lens->fy);
    if (shift > 0.1)
        vxr_warn(draft->options.listener,
                 "the camera matrix has a skew of %g, which is left out; that moves pixels by up "
                 "to %.1f",
                 k[1], shift);
    return VXR_OK;
}

vxr_status vxr_pose_from_parts(vxr_pose *pose, const double rotation[9],
                               const double translation[3])
{
    for (int row = 0; row < 3; row++) {
        memcpy(pose->matrix[row], rotation + 3 * row, 3 * sizeof *rotation);
        pose->matrix[row][3] = translation ? translation[row] : 0;
    }
    return vxr_pose_check(pose);
}

vxr_status vxr_pose_from_rotation_vector(vxr_pose *pose, const double rotation[3],
                                         const double translation[3])
{
    const double angle = hypot(hypot(rotation[0], rotation[1]), rotation[2]);
    const double s = angle > 0 ? sin(angle / 2) / angle : 0;
    const double quaternion[4] = {s * rotation[0], s * rotation[1], s * rotation[2],
                                  cos(angle / 2)};
    return vxr_pose_from_quaternion(pose, translation, quaternion);
}

void vxr_draft_relate(vxr_draft *draft, const vxr_pose *first_to_second)
{
    draft->cameras[0].mount = vxr_pose_identity();
    draft->cameras[1].mount = vxr_pose_invert(first_to_second);
    draft->cameras[0].has_mount = draft->cameras[1].has_mount = true;
}

static bool all_zero(const double *values, int count)
{
    for (int i = 0; i < count; i++)
        if (values[i] != 0)
            return false;
    return true;
}

vxr_status vxr_set_view(const vxr_draft *draft, vxr_draft_camera *camera, const double rotation[9],
                        const double projection[12])
{
    if (all_zero(projection, 12))
        return VXR_OK;
    camera->to_view = vxr_pose_identity();
    if (rotation && !all_zero(rotation, 9))
        VXR_TRY(vxr_pose_from_parts(&camera->to_view, rotation, NULL));
    VXR_TRY(vxr_set_matrix(draft, &camera->view, projection, 4));
    camera->position[0] = -projection[3] / camera->view.fx;
    camera->position[1] = -projection[7] / camera->view.fy;
    camera->has_view = true;
    return VXR_OK;
}

static bool find_lens(const char *model, vxr_lens *lens)
{
    static const struct {
        const char *name;
        vxr_lens lens;
    } names[] = {
        {"none", VXR_LENS_PINHOLE},
        {"pinhole", VXR_LENS_PINHOLE},
        {"", VXR_LENS_BROWN_CONRADY},
        {"plumbbob", VXR_LENS_BROWN_CONRADY},
        {"rationalpolynomial", VXR_LENS_BROWN_CONRADY},
        {"radialtangential", VXR_LENS_BROWN_CONRADY},
        {"radtan", VXR_LENS_BROWN_CONRADY},
        {"brownconrady", VXR_LENS_BROWN_CONRADY},
        {"unmodifiedbrownconrady", VXR_LENS_BROWN_CONRADY},
        {"modifiedbrownconrady", VXR_LENS_MODIFIED_BROWN_CONRADY},
        {"inversebrownconrady", VXR_LENS_INVERSE_BROWN_CONRADY},
        {"ftheta", VXR_LENS_FTHETA},
        {"equidistant", VXR_LENS_KANNALA_BRANDT},
        {"equi", VXR_LENS_KANNALA_BRANDT},
        {"fisheye", VXR_LENS_KANNALA_BRANDT},
        {"kannalabrandt", VXR_LENS_KANNALA_BRANDT},
        {"kannalabrandt4", VXR_LENS_KANNALA_BRANDT},
    };
    const vxr_simple_name name = vxr_chars_simplify(vxr_chars_of(model));
    const char *prefix = strstr(name.text, "distortion"); /* of librealsense's enumerations */
    const char *simple = prefix ? prefix + strlen("distortion") : name.text;
    for (size_t i = 0; i < VXR_COUNT_OF(names); i++) {
        if (strcmp(simple, names[i].name) == 0) {
            *lens = names[i].lens;
            return true;
        }
    }
    return false;
}

vxr_status vxr_intrinsics_set_lens(vxr_intrinsics *intrinsics, const char *model,
                                   const double *distortion, int count)
{
    VXR_REQUIRE(intrinsics);
    VXR_REQUIRE(model);
    if (count < 0 || (count > 0 && !distortion))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: count is %d, and distortion is %s", __func__,
                        count, distortion ? "given" : "NULL");

    vxr_intrinsics made = {.fx = 1, .fy = 1};
    if (!find_lens(model, &made.lens) && !all_zero(distortion, count))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "the lens model \"%.60s\" is not supported; the models are plumb_bob, "
                        "rational_polynomial, equidistant and RealSense's",
                        model);
    /* RealSense's f-theta lenses come with further numbers, which librealsense does not use. */
    const int kept = VXR_MIN(count, vxr_lens_coefficients(made.lens));
    if (count > kept && made.lens != VXR_LENS_FTHETA && !all_zero(distortion + kept, count - kept))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "there are %d distortion coefficients, but a \"%.60s\" lens has %d", count,
                        model, kept);
    for (int i = 0; i < kept; i++)
        made.distortion[i] = distortion[i];
    if (vxr_check_lens(&made) != VXR_OK)
        return VXR_ERROR_FORMAT;

    intrinsics->lens = vxr_is_pinhole(&made) ? VXR_LENS_PINHOLE : made.lens;
    memcpy(intrinsics->distortion, made.distortion, sizeof made.distortion);
    return VXR_OK;
}
