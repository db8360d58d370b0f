/* One camera's lens, from the keys that belong to it. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "keys.h"

void vxr_warn_left_out(const vxr_draft *draft, const vxr_yaml *node)
{
    if (node && vxr_holds_nonzero(node))
        vxr_warn(draft->options.listener,
                 "%s, line %d: %.80s looks like distortion, but is not understood and is left out; "
                 "if it matters, give the lens as distortion_coefficients with a distortion_model",
                 node->file, node->line, node->key);
}

vxr_status vxr_section_size(const vxr_section *section, vxr_intrinsics *lens)
{
    const vxr_yaml *width = section->parts[VXR_PART_WIDTH],
                   *height = section->parts[VXR_PART_HEIGHT];
    const vxr_yaml *both = width ? NULL : section->parts[VXR_PART_SIZE];
    const vxr_yaml *first = width ? width : both ? both : height;
    if (!first)
        return VXR_OK;
    double size[2] = {0, 0};
    VXR_TRY(vxr_yaml_numbers(both, size, 2, NULL));
    VXR_TRY(vxr_yaml_number(width, &size[0]));
    VXR_TRY(vxr_yaml_number(height, &size[1]));
    VXR_TRY_AT_NODE(first, vxr_set_size(lens, size[0], size[1]));
    return VXR_OK;
}

static vxr_status read_pinhole(const vxr_draft *draft, const vxr_section *camera,
                               vxr_intrinsics *lens)
{
    static const char *const names[] = {"fx", "fy", "ppx (or cx)", "ppy (or cy)"};
    const vxr_yaml *matrix = camera->parts[VXR_PART_MATRIX],
                   *list = camera->parts[VXR_PART_PINHOLE];
    const vxr_yaml *node = vxr_section_lens(camera);
    double values[9] = {0};
    int count = matrix ? 9 : 4;
    if (matrix || list)
        VXR_TRY(vxr_yaml_numbers(node, values, 9, matrix ? NULL : &count));
    for (int i = 0; !matrix && !list && i < 4; i++) {
        if (!camera->parts[VXR_PART_FX + i])
            return vxr_yaml_fail(node, "%s is missing", names[i]);
        VXR_TRY(vxr_yaml_number(camera->parts[VXR_PART_FX + i], &values[i]));
    }
    if (count != 4 && count != 9)
        return vxr_yaml_fail(node, "%s has %d numbers, and needs 4 or 9", node->key, count);
    VXR_TRY_AT_NODE(node, count == 9 ? vxr_set_matrix(draft, lens, values, 3)
                                     : vxr_set_pinhole(lens, values));
    return VXR_OK;
}

/* A camera's model, as Kalibr, ORB-SLAM, VINS and COLMAP name it, implies that of its distortion.
 */
static vxr_status read_camera_model(const vxr_draft *draft, const vxr_yaml *node,
                                    const char **model)
{
    if (!node)
        return VXR_OK;
    const vxr_simple_name name = vxr_chars_simplify(vxr_chars_of(node->text));
    const size_t length = strlen(name.text);
    if (vxr_name_among(name.text, length, "kannalabrandt kannalabrandt8 kb4 *fisheye *equidistant"))
        *model = "equidistant";
    else if (vxr_name_among(name.text, length,
                            "*pinhole pinholefull rectified perspective *opencv *radtan"))
        *model = "plumb_bob";
    else if (vxr_name_among(name.text, length,
                            "*omni mei ds doublesphere ucm eucm scaramuzza fov equirectangular"))
        return vxr_yaml_fail(node, "%s is \"%.60s\"; only pinhole and Kannala-Brandt are supported",
                             node->key, node->text);
    else if (length)
        vxr_warn(draft->options.listener,
                 "%s, line %d: %.80s is \"%.60s\", which is not known and is taken for a pinhole",
                 node->file, node->line, node->key, node->text);
    return VXR_OK;
}

/* NULL if the file names none. */
static vxr_status read_model(const vxr_draft *draft, const vxr_section *camera, const char **model)
{
    static const char *const realsense_models[] = {
        "none",   "modified_brown_conrady", "inverse_brown_conrady",
        "ftheta", "brown_conrady",          "kannala_brandt4"};
    const vxr_yaml *node = camera->parts[VXR_PART_DISTORTION_MODEL],
                   *flag = camera->parts[VXR_PART_IS_FISHEYE];
    *model = NULL;
    VXR_TRY(read_camera_model(draft, camera->parts[VXR_PART_CAMERA_MODEL], model));
    if (node && node->text[0] >= '0' && node->text[0] <= '9') {
        int index = 0;
        VXR_TRY(vxr_yaml_integer(node, 0, (int)VXR_COUNT_OF(realsense_models) - 1, &index));
        *model = realsense_models[index];
    } else if (node && *node->text) {
        *model = node->text;
    } else if (flag && !*model) { /* beside a model, VINS's "fisheye" only masks the image */
        bool fisheye = false;
        VXR_TRY(vxr_yaml_flag(flag, &fisheye));
        *model = fisheye ? "equidistant" : "plumb_bob";
    }
    return VXR_OK;
}

/* From keys named k1, k2, p1 and so on. VINS numbers a fisheye's from k2. */
static vxr_status read_named_coefficients(const vxr_draft *draft, vxr_section *camera, bool fisheye,
                                          double values[14], int *count)
{
    static const vxr_part radial[] = {VXR_PART_K1, VXR_PART_K2, VXR_PART_K3, VXR_PART_K4,
                                      VXR_PART_K5};
    const bool from_k2 = !camera->parts[VXR_PART_K1] && camera->parts[VXR_PART_K5];
    *count = fisheye ? 4 : 8;
    for (int i = 0; i < *count; i++) {
        const vxr_yaml **node =
            &camera->parts[fisheye ? radial[i + from_k2] : (vxr_part)(VXR_PART_K1 + i)];
        VXR_TRY(vxr_yaml_number(*node, &values[i]));
        *node = NULL;
    }
    for (vxr_part part = VXR_PART_K1; part <= VXR_PART_K6; part++)
        vxr_warn_left_out(draft, camera->parts[part]);
    return VXR_OK;
}

/* Beside a list, single coefficients usually repeat it. */
static void warn_of_more_coefficients(const vxr_draft *draft, const vxr_section *camera,
                                      const double *list, int count)
{
    for (vxr_part part = VXR_PART_K1; part <= VXR_PART_K6; part++) {
        const vxr_yaml *node = camera->parts[part];
        double value;
        bool is_listed = !node || !vxr_chars_number(vxr_chars_of(node->text), &value);
        for (int i = 0; !is_listed && i < count; i++)
            is_listed = fabs(list[i] - value) < 1e-4;
        if (!is_listed)
            vxr_warn_left_out(draft, node);
    }
}

/* For a lens whose coefficients have a key each. Newer ZED Minis give k1 to k4 and no model; as the
 * start of a rational model, those would be off by a tenth at the image's edge. */
static const char *model_of_named(const vxr_draft *draft, const vxr_section *camera,
                                  const char *model)
{
    const vxr_yaml *const *parts = camera->parts, *last = parts[VXR_PART_K4];
    if (model)
        return strcasecmp(model, "perspective") == 0 ? "plumb_bob" : model;
    if (!last || !vxr_holds_nonzero(last) || parts[VXR_PART_P1] || parts[VXR_PART_P2] ||
        parts[VXR_PART_K5])
        return NULL;
    vxr_warn(draft->options.listener,
             "%s, line %d: k1 to k4 with no p1, p2 or model are taken for OpenCV's fisheye; give "
             "distortion_model beside them, as equidistant if that is right",
             last->file, last->line);
    return "equidistant";
}

static vxr_status read_distortion(const vxr_draft *draft, vxr_section *camera, const char *model,
                                  const vxr_yaml *place, vxr_intrinsics *lens)
{
    const vxr_yaml *list = camera->parts[VXR_PART_DISTORTION];
    if (!list)
        model = model_of_named(draft, camera, model);
    const bool fisheye = model && vxr_intrinsics_set_lens(lens, model, NULL, 0) == VXR_OK &&
                         lens->lens == VXR_LENS_KANNALA_BRANDT;
    double values[14] = {0};
    int count = 0;
    VXR_TRY(vxr_yaml_numbers(list, values, 14, &count));
    if (list && vxr_holds_nonzero(list))
        warn_of_more_coefficients(draft, camera, values, count);
    else
        VXR_TRY(read_named_coefficients(draft, camera, fisheye, values, &count));
    if (list && !model && count == 4 && (values[0] != 0 || values[1] != 0)) {
        model = "equidistant";
        vxr_warn(draft->options.listener,
                 "%s: %s has four coefficients and no model, so it is taken for OpenCV's fisheye; "
                 "add \"distortion_model: plumb_bob\" if it is k1 k2 p1 p2, or \"distortion_model: "
                 "equidistant\" if that is right",
                 list->file, list->key);
    }
    VXR_TRY_AT_NODE(list ? list : place,
                    vxr_intrinsics_set_lens(lens, model ? model : "", values, count));
    vxr_warn_left_out(draft, camera->parts[VXR_PART_UNKNOWN_DISTORTION]);
    return VXR_OK;
}

vxr_status vxr_draft_lens(const vxr_draft *draft, const vxr_section *own, const vxr_section *file,
                          vxr_intrinsics *lens)
{
    vxr_section camera = *own;
    /* The file's distortion is its own camera's, if it has one. */
    const vxr_part shared =
        vxr_section_lens(file) ? VXR_PART_DISTORTION_MODEL : VXR_PART_DISTORTION;
    for (vxr_part part = shared; part <= VXR_PART_DEPTH_SCALE; part++)
        camera.parts[part] = own->parts[part] ? own->parts[part] : file->parts[part];
    if (own->parts[VXR_PART_SIZE] && !own->parts[VXR_PART_WIDTH])
        camera.parts[VXR_PART_WIDTH] = camera.parts[VXR_PART_HEIGHT] = NULL;

    const char *model;
    VXR_TRY(read_model(draft, &camera, &model));
    VXR_TRY(read_pinhole(draft, &camera, lens));
    VXR_TRY(vxr_section_size(&camera, lens));
    return read_distortion(draft, &camera, model, vxr_section_lens(own), lens);
}
