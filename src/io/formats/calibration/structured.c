/* Calibrations in YAML and JSON: ROS, OpenCV, Open3D, EuRoC, Kalibr and RealSense. */
#include <math.h>
#include <string.h>

#include "draft.h"
#include "io/formats/yaml/tree.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define MATRIX_KEYS "camera_matrix", "cameraMatrix", "intrinsic_matrix", "K", "M", "mtx"
#define DISTORTION_KEYS                                                                            \
    "distortion_coefficients", "distortion_coeffs", "distCoeffs", "dist_coeffs", "dist_coeff",     \
        "distortion", "dist", "coeffs", "D"

/* Puts the node's line in front of a part's complaint. */
#define TRY_AT(node, call)                                                                         \
    do {                                                                                           \
        if ((call) != VXR_OK)                                                                      \
            return vxr_yaml_fail(node, "%s%s%s", (node)->key ? (node)->key : "",                   \
                                 (node)->key ? ": " : "", vxr_message());                          \
    } while (0)

bool vxr_is_structured(vxr_text *text)
{
    vxr_span line;
    if (vxr_text_line(text, &line) && line.start[0] == '{')
        return true;
    vxr_row row;
    for (const char *const *key = KEYS("data", "intrinsics", "fx", "M1", "K1", "T", MATRIX_KEYS);
         *key; key++)
        if (vxr_find_entry(text, *key, &row) && row.line.start[-1] == ':')
            return true;
    return false;
}

static const vxr_yaml *find(const vxr_yaml *map, const char *const *keys)
{
    for (; *keys; keys++)
        if (vxr_yaml_get(map, *keys))
            return vxr_yaml_get(map, *keys);
    return NULL;
}

/* Keeps the matrices K1 and P1 apart from the coefficients k1 and p1. */
static const vxr_yaml *find_matrix(const vxr_yaml *map, const char *const *keys)
{
    const vxr_yaml *node = find(map, keys);
    return node && node->kind != VXR_YAML_SCALAR ? node : NULL;
}

static vxr_status read_size(const vxr_yaml *map, vxr_intrinsics *lens)
{
    const vxr_yaml *width = find(map, KEYS("image_width", "width"));
    const vxr_yaml *both = find(map, KEYS("resolution", "image_size", "imageSize", "size"));
    double size[2] = {0, 0};
    VXR_TRY(vxr_yaml_numbers(width ? NULL : both, size, 2, NULL));
    VXR_TRY(vxr_yaml_number(width, &size[0]));
    VXR_TRY(vxr_yaml_number(find(map, KEYS("image_height", "height")), &size[1]));
    TRY_AT(width ? width : both ? both : map, vxr_set_size(lens, size[0], size[1]));
    return VXR_OK;
}

/* NULL if the file names none. */
static vxr_status read_model(const vxr_yaml *map, const char **model)
{
    static const char *const realsense_models[] = {
        "none",   "modified_brown_conrady", "inverse_brown_conrady",
        "ftheta", "brown_conrady",          "kannala_brandt4"};
    const vxr_yaml *node = find(map, KEYS("distortion_model", "model"));
    const vxr_yaml *flag = find(map, KEYS("fisheye_model", "fisheye"));
    *model = NULL;
    if (node && node->text && node->text[0] >= '0' && node->text[0] <= '9') {
        int index = 0;
        VXR_TRY(vxr_yaml_integer(node, 0, (int)VXR_COUNT_OF(realsense_models) - 1, &index));
        *model = realsense_models[index];
    } else if (node && node->text && *node->text) {
        *model = node->text;
    } else if (flag) {
        bool fisheye = false;
        VXR_TRY(vxr_yaml_flag(flag, &fisheye));
        *model = fisheye ? "equidistant" : "plumb_bob";
    }
    return VXR_OK;
}

/* Either a list, or keys named k1, k2, p1 and so on. */
static vxr_status read_coefficients(const vxr_yaml *map, const vxr_yaml *list, bool fisheye,
                                    double values[14], int *count)
{
    if (list)
        return vxr_yaml_numbers(list, values, 14, count);
    const char *const *keys = fisheye ? KEYS("k1", "k2", "k3", "k4")
                                      : KEYS("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6");
    for (*count = 0; keys[*count]; ++*count) {
        const vxr_yaml *node = vxr_yaml_get(map, keys[*count]);
        VXR_TRY(vxr_yaml_number(node && node->text ? node : NULL, &values[*count]));
    }
    return VXR_OK;
}

static vxr_status read_distortion(const vxr_draft *draft, const vxr_yaml *map, const vxr_yaml *list,
                                  vxr_intrinsics *lens)
{
    const char *model;
    VXR_TRY(read_model(map, &model));
    const bool fisheye = model && vxr_intrinsics_set_lens(lens, model, NULL, 0) == VXR_OK &&
                         lens->lens == VXR_LENS_KANNALA_BRANDT;
    double values[14] = {0};
    int count = 0;
    VXR_TRY(read_coefficients(map, list, fisheye, values, &count));

    if (!model && count == 4 && (values[0] != 0 || values[1] != 0)) {
        model = "equidistant";
        vxr_warn(draft->options.listener,
                 "%s: %s has four coefficients and no model, so it is taken for OpenCV's fisheye; "
                 "add \"distortion_model: plumb_bob\" if it is k1 k2 p1 p2, or \"distortion_model: "
                 "equidistant\" if that is right",
                 map->file, list ? list->key : "the lens");
    }
    TRY_AT(list ? list : map, vxr_intrinsics_set_lens(lens, model ? model : "", values, count));
    return VXR_OK;
}

static vxr_status read_lens(const vxr_draft *draft, const vxr_yaml *map, const vxr_yaml *matrix,
                            const vxr_yaml *distortion, vxr_intrinsics *lens)
{
    double values[9];
    VXR_TRY(vxr_yaml_numbers(matrix, values, 9, NULL));
    TRY_AT(matrix, vxr_set_matrix(draft, lens, values, 3));
    VXR_TRY(read_size(map, lens));
    return read_distortion(draft, map, distortion, lens);
}

static vxr_status read_view(const vxr_draft *draft, const vxr_yaml *rotation,
                            const vxr_yaml *projection, vxr_draft_camera *camera)
{
    if (!projection)
        return VXR_OK;
    double turn[9] = {0}, values[12];
    VXR_TRY(vxr_yaml_numbers(rotation, turn, 9, NULL));
    VXR_TRY(vxr_yaml_numbers(projection, values, 12, NULL));
    TRY_AT(projection, vxr_set_view(draft, camera, turn, values));
    return VXR_OK;
}

static vxr_status read_pose(const vxr_yaml *node, vxr_pose *pose)
{
    double values[16];
    VXR_TRY(vxr_yaml_numbers(node, values, 16, NULL));
    TRY_AT(node, vxr_pose_from_matrix(pose, values));
    return VXR_OK;
}

/* One camera with a matrix: ROS's camera_info, as a file or a printed message; OpenCV; Open3D. */
static vxr_status read_matrix_camera(vxr_draft *draft, const vxr_yaml *map)
{
    const vxr_yaml *matrix = find(map, KEYS(MATRIX_KEYS));
    const vxr_yaml *projection = find_matrix(map, KEYS("projection_matrix", "P"));
    draft->format = projection                              ? "ROS camera_info"
                    : vxr_yaml_get(map, "intrinsic_matrix") ? "Open3D"
                                                            : "OpenCV";
    vxr_draft_camera *camera;
    TRY_AT(matrix, vxr_draft_next_camera(draft, &camera));
    VXR_TRY(read_lens(draft, map, matrix, find(map, KEYS(DISTORTION_KEYS)), &camera->lens));
    return read_view(draft, find_matrix(map, KEYS("rectification_matrix", "R")), projection,
                     camera);
}

/* One camera with fx, fy, ppx and ppy as keys. */
static vxr_status read_realsense(vxr_draft *draft, const vxr_yaml *map)
{
    const vxr_yaml *parts[4] = {vxr_yaml_get(map, "fx"), vxr_yaml_get(map, "fy"),
                                find(map, KEYS("ppx", "cx")), find(map, KEYS("ppy", "cy"))};
    double values[4] = {0};
    for (int i = 0; i < 4; i++) {
        if (!parts[i])
            return vxr_yaml_fail(map, "%s is missing",
                                 KEYS("fx", "fy", "ppx (or cx)", "ppy (or cy)")[i]);
        VXR_TRY(vxr_yaml_number(parts[i], &values[i]));
    }
    draft->format = "RealSense";
    vxr_draft_camera *camera;
    TRY_AT(map, vxr_draft_next_camera(draft, &camera));
    TRY_AT(map, vxr_set_pinhole(&camera->lens, values));
    VXR_TRY(read_size(map, &camera->lens));
    return read_distortion(draft, map, find(map, KEYS(DISTORTION_KEYS)), &camera->lens);
}

/* EuRoC's sensor.yaml, or one camera of Kalibr's chain. */
static vxr_status read_sensor(vxr_draft *draft, const vxr_yaml *map, vxr_draft_camera **made)
{
    const vxr_yaml *kind = vxr_yaml_get(map, "camera_model");
    const vxr_yaml *list = vxr_yaml_get(map, "intrinsics"), *mount = vxr_yaml_get(map, "T_BS");
    if (kind && kind->text && !vxr_span_is(vxr_span_of(kind->text), "pinhole"))
        return vxr_yaml_fail(kind, "camera_model is \"%.60s\"; only pinhole is supported",
                             kind->text);
    if (!list)
        return vxr_yaml_fail(map, "intrinsics is missing");
    double values[4];
    VXR_TRY(vxr_yaml_numbers(list, values, 4, NULL));
    TRY_AT(list, vxr_draft_next_camera(draft, made));
    vxr_draft_camera *camera = *made;
    TRY_AT(list, vxr_set_pinhole(&camera->lens, values));
    VXR_TRY(read_size(map, &camera->lens));
    VXR_TRY(read_distortion(draft, map, find(map, KEYS(DISTORTION_KEYS)), &camera->lens));
    camera->has_mount |= mount != NULL;
    return mount ? read_pose(mount, &camera->mount) : VXR_OK;
}

static void set_first_to_second(vxr_draft *draft, const vxr_pose *first_to_second)
{
    draft->cameras[0].mount = vxr_pose_identity();
    draft->cameras[1].mount = vxr_pose_invert(first_to_second);
    draft->cameras[0].has_mount = draft->cameras[1].has_mount = true;
}

static vxr_status read_kalibr(vxr_draft *draft, const vxr_yaml *root)
{
    const vxr_yaml *second = vxr_yaml_get(root, "cam1"), *step = vxr_yaml_get(second, "T_cn_cnm1");
    draft->format = "Kalibr";
    vxr_draft_camera *camera;
    VXR_TRY(read_sensor(draft, vxr_yaml_get(root, "cam0"), &camera));
    if (second)
        VXR_TRY(read_sensor(draft, second, &camera));
    if (step) {
        vxr_pose pose;
        VXR_TRY(read_pose(step, &pose));
        set_first_to_second(draft, &pose);
    }
    return VXR_OK;
}

/* OpenCV's R, a matrix or a rotation vector, and T take points from camera 1 to camera 2. */
static vxr_status read_opencv_extrinsics(vxr_draft *draft, const vxr_yaml *r, const vxr_yaml *t)
{
    if (draft->cameras[1].has_mount)
        return vxr_yaml_fail(t, "another file already gives the cameras' positions");
    double rotation[9], translation[3];
    int count;
    VXR_TRY(vxr_yaml_numbers(r, rotation, 9, &count));
    VXR_TRY(vxr_yaml_numbers(t, translation, 3, NULL));
    vxr_pose pose;
    if (count == 9) {
        TRY_AT(r, vxr_pose_from_parts(&pose, rotation, translation));
    } else if (count == 3) {
        const double angle = hypot(hypot(rotation[0], rotation[1]), rotation[2]);
        const double s = angle > 0 ? sin(angle / 2) / angle : 0;
        const double quaternion[4] = {s * rotation[0], s * rotation[1], s * rotation[2],
                                      cos(angle / 2)};
        TRY_AT(r, vxr_pose_from_quaternion(&pose, translation, quaternion));
    } else {
        return vxr_yaml_fail(r, "%s has %d numbers, and needs 9 or 3", r->key, count);
    }
    set_first_to_second(draft, &pose);
    return VXR_OK;
}

/* Whatever it has of a pair; stereo_calib writes the lenses and the rest to two files. */
static vxr_status read_opencv_pair(vxr_draft *draft, const vxr_yaml *map, bool *found)
{
    const vxr_yaml *matrices[2] = {
        find_matrix(map, KEYS("M1", "K1", "cameraMatrix1", "camera_matrix_left")),
        find_matrix(map, KEYS("M2", "K2", "cameraMatrix2", "camera_matrix_right"))};
    const vxr_yaml *distortions[2] = {find(map, KEYS("D1", "distCoeffs1", "dist_coeffs_left")),
                                      find(map, KEYS("D2", "distCoeffs2", "dist_coeffs_right"))};
    const vxr_yaml *r = find_matrix(map, KEYS("R", "rotation_matrix"));
    const vxr_yaml *t = find_matrix(map, KEYS("T", "translation_matrix"));
    *found = matrices[0] || matrices[1] || (r && t);
    if (!*found)
        return VXR_OK;

    draft->format = "OpenCV";
    for (int i = 0; i < 2; i++) {
        vxr_draft_camera *camera = &draft->cameras[i];
        if (matrices[i] && camera->has_lens)
            return vxr_yaml_fail(matrices[i], "another file already gives camera %d", i + 1);
        if (matrices[i] && !distortions[i])
            return vxr_yaml_fail(matrices[i], "%s has no distortion D%d beside it",
                                 matrices[i]->key, i + 1);
        if (matrices[i])
            VXR_TRY(read_lens(draft, map, matrices[i], distortions[i], &camera->lens));
        camera->has_lens |= matrices[i] != NULL;
        const vxr_yaml *rotation = find_matrix(map, KEYS(i ? "R2" : "R1"));
        if (rotation)
            VXR_TRY(read_view(draft, rotation, find_matrix(map, KEYS(i ? "P2" : "P1")), camera));
    }
    vxr_intrinsics size = {0};
    VXR_TRY(read_size(map, &size));
    if (size.width) {
        draft->width = size.width;
        draft->height = size.height;
    }
    return r && t ? read_opencv_extrinsics(draft, r, t) : VXR_OK;
}

/* RealSense gives metres a unit, and Open3D units a metre. No sensor's unit is over a metre. */
static vxr_status read_depth_scale(vxr_draft *draft, const vxr_yaml *node)
{
    if (!node)
        return VXR_OK;
    double scale = 0;
    VXR_TRY(vxr_yaml_number(node, &scale));
    if (!(scale > 0))
        return vxr_yaml_fail(node, "%s is %g; it must be above 0", node->key, scale);
    draft->depth_scale = scale > 1 ? 1 / scale : scale;
    return VXR_OK;
}

static vxr_status read_tree(vxr_draft *draft, const vxr_yaml *root)
{
    VXR_TRY(read_depth_scale(draft, vxr_yaml_get(root, "depth_scale")));
    if (find(root, KEYS(MATRIX_KEYS)))
        return read_matrix_camera(draft, root);
    if (vxr_yaml_get(root, "fx"))
        return read_realsense(draft, root);
    if (vxr_yaml_get(root, "cam0"))
        return read_kalibr(draft, root);
    if (vxr_yaml_get(root, "intrinsics")) {
        vxr_draft_camera *camera;
        draft->format = "EuRoC";
        return read_sensor(draft, root, &camera);
    }
    bool found;
    VXR_TRY(read_opencv_pair(draft, root, &found));
    if (!found)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s is not a calibration: it has none of the keys camera_matrix, K, M1, "
                        "intrinsics, intrinsic_matrix and fx",
                        root->file);
    return VXR_OK;
}

vxr_status vxr_draft_structured(vxr_draft *draft, vxr_text *text)
{
    vxr_yaml *root = NULL;
    VXR_TRY(vxr_yaml_parse(&root, text));
    const vxr_status status = read_tree(draft, root);
    vxr_yaml_destroy(&root);
    return status;
}
