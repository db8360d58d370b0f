/* Chooses and checks the two views that a stereo pair is rectified to. */
#include <math.h>

#include "base/intrinsics.h"
#include "sensor/rectify.h"

enum {
    EDGE_SAMPLES = 64
};

static const double degrees = 180 / M_PI;

static void rotate(const vxr_pose *pose, const double in[3], double out[3])
{
    for (int row = 0; row < 3; row++) {
        const double *m = pose->matrix[row];
        out[row] = m[0] * in[0] + m[1] * in[1] + m[2] * in[2];
    }
}

static double position_of(const vxr_pose *pose, double position[3])
{
    for (int i = 0; i < 3; i++)
        position[i] = pose->matrix[i][3];
    return hypot(hypot(position[0], position[1]), position[2]);
}

/* From a quaternion of any length but 0. */
static vxr_pose rotation_of(double x, double y, double z, double w)
{
    const double length = sqrt(x * x + y * y + z * z + w * w);
    vxr_pose pose = vxr_pose_identity();
    vxr_pose_from_quaternion(&pose, (double[3]){0},
                             (double[]){x / length, y / length, z / length, w / length});
    return pose;
}

vxr_view vxr_view_of(const vxr_stereo_calibration *calibration, int side)
{
    const vxr_stereo_geometry *geometry = &calibration->rectified;
    vxr_view view = {calibration->left, geometry->camera, geometry->to_left};
    if (side == VXR_RIGHT) {
        const vxr_pose left_to_right = vxr_pose_invert(&calibration->right_to_left);
        view.raw = calibration->right;
        view.pinhole.cx += geometry->offset;
        view.to_raw = vxr_pose_compose(&left_to_right, &geometry->to_left);
    }
    return view;
}

bool vxr_view_source(const vxr_view *view, double x, double y, double source[2])
{
    const vxr_intrinsics *pinhole = &view->pinhole;
    double ray[3];
    rotate(&view->to_raw,
           (double[]){(x - pinhole->cx) / pinhole->fx, (y - pinhole->cy) / pinhole->fy, 1}, ray);
    return ray[2] > 0 &&
           vxr_intrinsics_project(&view->raw, (double[]){ray[0] / ray[2], ray[1] / ray[2]},
                                  source) &&
           source[0] >= -0.5 && source[0] <= view->raw.width - 0.5 && source[1] >= -0.5 &&
           source[1] <= view->raw.height - 0.5;
}

static bool is_filled(const vxr_view *view)
{
    const double right = view->pinhole.width - 1, bottom = view->pinhole.height - 1;
    for (int i = 0; i <= EDGE_SAMPLES; i++) {
        const double x = right * i / EDGE_SAMPLES, y = bottom * i / EDGE_SAMPLES;
        const double edges[4][2] = {{x, 0}, {x, bottom}, {0, y}, {right, y}};
        for (int edge = 0; edge < 4; edge++) {
            double source[2];
            if (!vxr_view_source(view, edges[edge][0], edges[edge][1], source) || source[0] < 0 ||
                source[1] < 0 || source[0] > view->raw.width - 1 ||
                source[1] > view->raw.height - 1)
                return false;
        }
    }
    return true;
}

/* Bouguet's way: each camera turns half-way to the other, then both turn as little as they can to
 * bring the baseline onto x. */
static vxr_pose choose_rotation(const vxr_pose *right_to_left)
{
    double position[3], q[4], baseline[3];
    vxr_pose_to_quaternion(right_to_left, position, q);
    const vxr_pose half = rotation_of(q[0], q[1], q[2], q[3] + 1), back = vxr_pose_invert(&half);
    rotate(&back, position, baseline);
    const double length = position_of(right_to_left, position);
    const vxr_pose onto_baseline = rotation_of(0, -baseline[2], baseline[1], length + baseline[0]);
    return vxr_pose_compose(&half, &onto_baseline);
}

/* Adds half of the ray, in the view's frame, that the middle of the raw image has. */
static void add_middle(const vxr_view *view, double sum[2])
{
    const double pixel[2] = {(view->raw.width - 1) / 2.0, (view->raw.height - 1) / 2.0};
    double ray[3] = {0, 0, 1}, turned[3];
    vxr_intrinsics_unproject(&view->raw, pixel, ray);
    const vxr_pose to_view = vxr_pose_invert(&view->to_raw);
    rotate(&to_view, ray, turned);
    sum[0] += turned[0] / turned[2] / 2;
    sum[1] += turned[1] / turned[2] / 2;
}

/* Gives the views this focal length, and says whether both cameras then fill them. */
static bool zoom(vxr_view views[2], const double middle[2], double focal)
{
    vxr_intrinsics *pinhole = &views[VXR_LEFT].pinhole;
    pinhole->fx = pinhole->fy = focal;
    pinhole->cx = (pinhole->width - 1) / 2.0 - middle[0] * focal;
    pinhole->cy = (pinhole->height - 1) / 2.0 - middle[1] * focal;
    views[VXR_RIGHT].pinhole = *pinhole;
    return is_filled(&views[VXR_LEFT]) && is_filled(&views[VXR_RIGHT]);
}

static vxr_status choose_camera(vxr_stereo_calibration *calibration)
{
    const int width = calibration->left.width, height = calibration->left.height;
    calibration->rectified.camera = (vxr_intrinsics){.width = width, .height = height};
    vxr_view views[2] = {vxr_view_of(calibration, VXR_LEFT), vxr_view_of(calibration, VXR_RIGHT)};
    double middle[2] = {0, 0};
    add_middle(&views[VXR_LEFT], middle);
    add_middle(&views[VXR_RIGHT], middle);

    double wide = VXR_MAX(width, height) / 2.0 / sqrt(3); /* 120 degrees */
    double narrow = 8 * fmax(wide, fmax(calibration->left.fx, calibration->right.fx));
    if (!zoom(views, middle, narrow))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the calibration's two cameras have almost no view in common; check their "
                        "rotation and principal points");
    for (int i = 0; i < 24; i++) {
        const double focal = sqrt(wide * narrow);
        *(zoom(views, middle, focal) ? &narrow : &wide) = focal;
    }
    zoom(views, middle, narrow);
    calibration->rectified.camera = views[VXR_LEFT].pinhole;
    return VXR_OK;
}

static bool is_rectified(const vxr_stereo_calibration *calibration, double baseline)
{
    const vxr_intrinsics *left = &calibration->left, *right = &calibration->right;
    const double(*m)[4] = calibration->right_to_left.matrix;
    const double turn = fabs(m[0][1]) + fabs(m[0][2]) + fabs(m[1][2]) + fabs(m[0][0] - 1) +
                        fabs(m[1][1] - 1) + (fabs(m[1][3]) + fabs(m[2][3])) / baseline;
    const double pixels = turn * left->fx + fabs(left->fx - right->fx) +
                          fabs(left->fy - right->fy) + fabs(left->cy - right->cy);
    return vxr_is_pinhole(left) && vxr_is_pinhole(right) && pixels < 0.01;
}

static vxr_status choose_geometry(vxr_stereo_calibration *calibration, double baseline)
{
    vxr_stereo_geometry *geometry = &calibration->rectified;
    *geometry = (vxr_stereo_geometry){.baseline = baseline, .to_left = vxr_pose_identity()};
    if (is_rectified(calibration, baseline)) {
        geometry->camera = calibration->left;
        geometry->offset = calibration->right.cx - calibration->left.cx;
        return VXR_OK;
    }
    geometry->to_left = choose_rotation(&calibration->right_to_left);
    return choose_camera(calibration);
}

vxr_status vxr_check_geometry(const vxr_stereo_geometry *geometry)
{
    VXR_TRY(vxr_intrinsics_check(&geometry->camera));
    if (!vxr_is_pinhole(&geometry->camera))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the rectified camera has a %s lens; it must be a pinhole",
                        vxr_lens_name(geometry->camera.lens));
    if (!(geometry->baseline > 0 && isfinite(geometry->baseline)))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the baseline is %g; give metres above 0",
                        geometry->baseline);
    if (!isfinite(geometry->offset))
        return vxr_fail(VXR_ERROR_ARGUMENT, "the disparity offset is %g; it must be finite",
                        geometry->offset);
    return VXR_OK;
}

/* Rows line up only if the views' x runs along the baseline. */
static vxr_status check_given_geometry(vxr_stereo_geometry *geometry, const vxr_intrinsics *left,
                                       const double position[3], double baseline)
{
    if (!geometry->camera.width && !geometry->camera.height) {
        geometry->camera.width = left->width;
        geometry->camera.height = left->height;
    }
    VXR_TRY(vxr_check_geometry(geometry));
    if (vxr_pose_check(&geometry->to_left) != VXR_OK)
        return vxr_fail(VXR_ERROR_ARGUMENT, "rectified.to_left: %s", vxr_message());
    double axis[3], miss = 0;
    rotate(&geometry->to_left, (double[]){geometry->baseline, 0, 0}, axis);
    for (int i = 0; i < 3; i++)
        miss = hypot(miss, axis[i] - position[i]);
    if (miss > 0.01 * baseline)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the rectified views put the right camera at (%g, %g, %g), but "
                        "right_to_left puts it at (%g, %g, %g); zero `rectified` to have it chosen",
                        axis[0], axis[1], axis[2], position[0], position[1], position[2]);
    return VXR_OK;
}

vxr_status vxr_stereo_calibration_fit(vxr_stereo_calibration *calibration, int width, int height,
                                      vxr_listener listener)
{
    VXR_REQUIRE(calibration);
    vxr_stereo_calibration fitted = *calibration;
    VXR_TRY(vxr_intrinsics_fit(&fitted.left, width, height, listener));
    VXR_TRY(vxr_intrinsics_fit(&fitted.right, width, height, (vxr_listener){0}));
    if (vxr_pose_check(&fitted.right_to_left) != VXR_OK)
        return vxr_fail(VXR_ERROR_ARGUMENT, "right_to_left: %s", vxr_message());

    double position[3];
    const double baseline = position_of(&fitted.right_to_left, position);
    if (!(position[0] > hypot(position[1], position[2])))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the calibration puts the right camera at (%g, %g, %g) from the left one, "
                        "%.0f degrees off its x axis; the cameras must be side by side",
                        position[0], position[1], position[2],
                        atan2(hypot(position[1], position[2]), position[0]) * degrees);
    VXR_TRY(fitted.rectified.camera.fx == 0
                ? choose_geometry(&fitted, baseline)
                : check_given_geometry(&fitted.rectified, &fitted.left, position, baseline));
    *calibration = fitted;
    return VXR_OK;
}

/* The calibration of the images that this one's rectification makes. */
static vxr_stereo_calibration after_rectification(vxr_stereo_geometry geometry)
{
    geometry.to_left = vxr_pose_identity();
    vxr_stereo_calibration pair = {geometry.camera, geometry.camera, geometry.to_left, geometry};
    pair.right.cx += geometry.offset;
    pair.right_to_left.matrix[0][3] = geometry.baseline;
    return pair;
}

vxr_status vxr_stereo_calibration_fit_views(vxr_stereo_calibration *calibration, int width,
                                            int height, bool *rectified, vxr_listener listener)
{
    VXR_REQUIRE(calibration);
    VXR_REQUIRE(rectified);
    vxr_stereo_calibration pair = *calibration;
    const vxr_intrinsics *raw = &pair.left, *view = &pair.rectified.camera;
    const bool has_two_sizes =
        view->width && (view->width != raw->width || view->height != raw->height);
    const bool only_view_may_fit = has_two_sizes && (raw->width != width || raw->height != height);
    if (only_view_may_fit && (view->width != width || view->height != height))
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "the calibration is for raw images of %dx%d or rectified ones of %dx%d, "
                        "but the image is %dx%d",
                        raw->width, raw->height, view->width, view->height, width, height);
    if (*rectified || only_view_may_fit) {
        if (view->fx == 0)
            VXR_TRY(vxr_stereo_calibration_fit(&pair, width, height, (vxr_listener){0}));
        pair = after_rectification(pair.rectified);
    }
    VXR_TRY(vxr_stereo_calibration_fit(&pair, width, height, listener));
    *calibration = pair;
    *rectified |= only_view_may_fit;
    return VXR_OK;
}
