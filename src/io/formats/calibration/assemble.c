/* One calibration from what the files say. */
#include <math.h>

#include "base/option_names.h"
#include "draft.h"

/* No rig for one room or road is wider, so such a file is in another unit. */
static const double widest_baseline = 5;

static vxr_intrinsics sized(vxr_intrinsics lens, int width, int height)
{
    if (!lens.width) {
        lens.width = width;
        lens.height = height;
    }
    return lens;
}

/* The camera's pose in the frame of the views. KITTI's colour cameras lie a few millimetres off the
 * x axis, which their views ignore too. */
static vxr_pose mount_of_view(const vxr_draft_camera *camera)
{
    vxr_pose mount = camera->to_view;
    mount.matrix[0][3] = camera->position[0];
    return mount;
}

static vxr_pose relate(const vxr_draft_camera *from, const vxr_draft_camera *to, bool by_views)
{
    const vxr_pose start = by_views ? mount_of_view(from) : from->mount;
    const vxr_pose end = by_views ? mount_of_view(to) : to->mount;
    const vxr_pose back = vxr_pose_invert(&end);
    return vxr_pose_compose(&back, &start);
}

static double length_of(const vxr_pose *pose)
{
    return hypot(hypot(pose->matrix[0][3], pose->matrix[1][3]), pose->matrix[2][3]);
}

/* Whether the two views are a side-by-side rectified pair. */
static bool views_pair_up(const vxr_draft_camera *a, const vxr_draft_camera *b)
{
    const double across = fabs(a->position[0] - b->position[0]);
    return a->has_view && b->has_view && across > fabs(a->position[1] - b->position[1]) &&
           fabs(a->view.fx - b->view.fx) < 1e-3 && fabs(a->view.fy - b->view.fy) < 1e-3 &&
           fabs(a->view.cy - b->view.cy) < 1e-3;
}

static vxr_status explain_no_pair(const vxr_draft *draft)
{
    const vxr_draft_camera *a = &draft->cameras[0], *b = &draft->cameras[1];
    if (!a->has_lens || !b->has_lens)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "there is one camera, and a stereo pair needs two; add the other one's "
                        "file, or for a rectified pair give the baseline");
    if (!a->has_view || !b->has_view)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "nothing says where the second camera is; add the file with R and T "
                        "(OpenCV's extrinsics)");
    if (a->position[0] == b->position[0] && a->position[1] == b->position[1])
        return vxr_fail(VXR_ERROR_FORMAT,
                        "the projection matrices give no baseline; these are not the left and the "
                        "right camera of one stereo calibration");
    return vxr_fail(VXR_ERROR_FORMAT,
                    "the projection matrices are not those of a side-by-side rectified pair, which "
                    "share fx, fy and cy and differ in Tx");
}

/* A file's own rectification is kept, so that results line up with those of its other users. */
static vxr_status pair_cameras(const vxr_draft *draft, vxr_stereo_calibration *stereo)
{
    const vxr_draft_camera *a = &draft->cameras[0], *b = &draft->cameras[1];
    const bool by_views = views_pair_up(a, b);
    if (!a->has_lens || !b->has_lens || (!by_views && !(a->has_mount && b->has_mount)))
        return explain_no_pair(draft);

    const bool reversed = relate(b, a, by_views).matrix[0][3] < 0;
    const vxr_draft_camera *left = reversed ? b : a, *right = reversed ? a : b;
    stereo->left = sized(left->lens, draft->width, draft->height);
    stereo->right = sized(right->lens, draft->width, draft->height);
    stereo->right_to_left = relate(right, left, by_views);
    if (by_views)
        stereo->rectified = (vxr_stereo_geometry){
            .camera = sized(left->view, stereo->left.width, stereo->left.height),
            .baseline = right->position[0] - left->position[0],
            .offset = right->view.cx - left->view.cx,
            .to_left = vxr_pose_invert(&left->to_view),
        };
    const double length = length_of(&stereo->right_to_left);
    if (!(length > 0 && isfinite(length)))
        return vxr_fail(VXR_ERROR_FORMAT, "the two cameras are %g apart; is one file given twice?",
                        length);
    return VXR_OK;
}

/* One camera stands for both views of a rectified pair, a unit apart. */
static vxr_status pair_with_itself(const vxr_draft *draft, vxr_stereo_calibration *stereo)
{
    const vxr_draft_camera *camera = &draft->cameras[0];
    if (camera->lens.lens != VXR_LENS_PINHOLE)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "this one camera has distortion, so it is not that of a rectified pair; "
                        "add the other one's file");
    stereo->left = stereo->right = camera->lens;
    stereo->right_to_left = vxr_pose_identity();
    stereo->right_to_left.matrix[0][3] = 1;
    return VXR_OK;
}

static vxr_status make_pair(const vxr_draft *draft, vxr_stereo_calibration *stereo)
{
    const bool has_two = draft->cameras[1].has_lens;
    const double baseline =
        draft->options.baseline > 0 || has_two ? draft->options.baseline : draft->baseline;
    const bool alone = baseline > 0 && !has_two;
    VXR_TRY(alone ? pair_with_itself(draft, stereo) : pair_cameras(draft, stereo));
    if (baseline > 0) {
        const double length = length_of(&stereo->right_to_left);
        for (int i = 0; i < 3; i++)
            stereo->right_to_left.matrix[i][3] =
                stereo->right_to_left.matrix[i][3] / length * baseline;
        stereo->rectified.baseline = stereo->rectified.baseline > 0 ? baseline : 0;
    }
    return VXR_OK;
}

/* With no projection matrix, rectifying keeps the camera matrix and removes the distortion. */
static vxr_intrinsics rectified_view(const vxr_calibration *made, const vxr_draft_camera *first)
{
    const vxr_intrinsics *raw = &made->intrinsics;
    if (made->stereo.rectified.baseline > 0)
        return made->stereo.rectified.camera;
    if (first->has_view)
        return sized(first->view, raw->width, raw->height);
    return (vxr_intrinsics){raw->width, raw->height, raw->fx, raw->fy, raw->cx, raw->cy};
}

vxr_status vxr_draft_assemble(const vxr_draft *draft, const char *name, bool needs_pair,
                              vxr_calibration *calibration)
{
    const vxr_draft_camera *first = &draft->cameras[0];
    if (!first->has_lens)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s: there is no camera matrix M1; OpenCV's extrinsics go together with "
                        "its file of intrinsics",
                        name);

    vxr_calibration made = {.struct_size = sizeof made,
                            .format = draft->format,
                            .intrinsics = sized(first->lens, draft->width, draft->height),
                            .depth_scale = draft->depth_scale};
    vxr_stereo_calibration stereo = {0};
    made.is_stereo = make_pair(draft, &stereo) == VXR_OK;
    if (needs_pair && !made.is_stereo)
        return vxr_fail(VXR_ERROR_FORMAT, "%s: %s", name, vxr_message());
    if (made.is_stereo) {
        made.stereo = stereo;
        made.intrinsics = stereo.left;
        made.disparities = draft->disparities;
    }
    if (draft->prefer_view)
        made.intrinsics = first->view;
    else if (draft->options.rectified)
        made.intrinsics = rectified_view(&made, first);

    if (draft->is_for_raw_pairs && !needs_pair && draft->options.width)
        vxr_warn(draft->options.listener,
                 "%s describes a %s's raw views. Its SDK's depth and images are rectified, with "
                 "another lens; for those, give the intrinsics that the SDK reports",
                 name, draft->format);

    const double baseline = length_of(&made.stereo.right_to_left);
    if (needs_pair && baseline > widest_baseline && draft->options.baseline == 0)
        vxr_warn(draft->options.listener,
                 "%s: the baseline is %.4g, which is unlikely to be metres, and depths will be in "
                 "its unit; if that is millimetres, give %s",
                 name, baseline,
                 VXR_OPTION_SET(draft->options.namer, "baseline",
                                vxr_number_format(baseline / 1000).text));
    return VXR_WRITE_RESULT(calibration, &made);
}
