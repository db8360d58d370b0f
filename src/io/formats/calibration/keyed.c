/* Calibrations with one key and its numbers on each line: Middlebury's and KITTI's. */
#include <math.h>
#include <stdio.h>

#include "draft.h"
#include "kitti_lidar.h"

static bool next_entry(vxr_text *text, const char *key, vxr_row *values)
{
    for (vxr_chars line; vxr_text_line(text, &line);) {
        size_t length = 0;
        while (length < line.length && line.start[length] != ':' && line.start[length] != '=')
            length++;
        if (length < line.length &&
            vxr_chars_is(vxr_chars_trim((vxr_chars){line.start, length}), key)) {
            vxr_row_split(values, (vxr_chars){line.start + length + 1, line.length - length - 1});
            return true;
        }
    }
    return false;
}

static bool find_entry(vxr_text *text, const char *key, vxr_row *values)
{
    vxr_text_rewind(text);
    return next_entry(text, key, values);
}

static bool has_numbers(vxr_text *text, const char *key)
{
    vxr_row row;
    double first;
    return find_entry(text, key, &row) && row.count && vxr_chars_number(row.fields[0], &first);
}

/* Leaves the text at the entry's line. */
static vxr_status read_entry(vxr_text *text, const char *key, int count, double *values)
{
    vxr_row row;
    if (!find_entry(text, key, &row))
        return vxr_fail(VXR_ERROR_FORMAT, "%s has no line for %s", text->name, key);
    /* Alone, a number with a decimal comma looks like two. */
    if (count == 1 && vxr_chars_number(vxr_chars_trim(row.line), values))
        row = (vxr_row){.count = 1, .fields = {vxr_chars_trim(row.line)}};
    if (row.count != count)
        return vxr_text_fail(text, "%s has %d values, and needs %d", key, row.count, count);
    VXR_TRY(vxr_row_numbers(text, &row, 0, count, values));
    for (int i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return vxr_text_fail(text, "%s holds %g; it must be finite", key, values[i]);

    vxr_text rest = *text;
    if (next_entry(&rest, key, &row))
        return vxr_text_fail(&rest, "%s is already given on line %d", key, text->line);
    return VXR_OK;
}

static vxr_status read_optional(vxr_text *text, const char *key, double *value)
{
    vxr_row row;
    return find_entry(text, key, &row) ? read_entry(text, key, 1, value) : VXR_OK;
}

/* Middlebury: rectified, with the baseline in millimetres. */

bool vxr_is_middlebury(vxr_text *text)
{
    return has_numbers(text, "cam0");
}

static vxr_status read_middlebury_camera(vxr_draft *draft, vxr_text *text, const char *key,
                                         vxr_draft_camera **made)
{
    double matrix[9];
    VXR_TRY(read_entry(text, key, 9, matrix));
    VXR_TRY_AT(text, vxr_draft_next_camera(draft, made));
    vxr_draft_camera *camera = *made;
    VXR_TRY_AT(text, vxr_set_matrix(draft, &camera->lens, matrix, 3));

    double width = 0, height = 0;
    VXR_TRY(read_optional(text, "width", &width));
    VXR_TRY(read_optional(text, "height", &height));
    VXR_TRY_AT(text, vxr_set_size(&camera->lens, width, height));
    camera->view = camera->lens;
    camera->to_view = vxr_pose_identity();
    camera->has_view = true;
    return VXR_OK;
}

vxr_status vxr_draft_middlebury(vxr_draft *draft, vxr_text *text)
{
    draft->format = "Middlebury";
    vxr_draft_camera *left, *right;
    VXR_TRY(read_middlebury_camera(draft, text, "cam0", &left));
    VXR_TRY(read_middlebury_camera(draft, text, "cam1", &right));

    double baseline, offset = right->lens.cx - left->lens.cx, disparities = 0;
    VXR_TRY(read_entry(text, "baseline", 1, &baseline));
    if (!(baseline > 0))
        return vxr_text_fail(text, "baseline is %g; it must be millimetres above 0", baseline);
    VXR_TRY(read_optional(text, "doffs", &offset));
    VXR_TRY(read_optional(text, "ndisp", &disparities));
    if (disparities < 0 || disparities > VXR_MAX_CAMERA_SIDE)
        return vxr_text_fail(text, "ndisp is %g; it must be a count of pixels", disparities);

    right->position[0] = baseline / 1000;
    right->view.cx = right->lens.cx = left->lens.cx + offset;
    draft->disparities = (int)ceil(disparities);
    return VXR_OK;
}

/* KITTI: the benchmarks give P0 to P3 alone, and the raw recordings give everything. */

static bool is_kitti_raw(vxr_text *text)
{
    return has_numbers(text, "P_rect_00") || has_numbers(text, "P_rect_02");
}

bool vxr_is_kitti(vxr_text *text)
{
    return is_kitti_raw(text) || has_numbers(text, "P0") ||
           (has_numbers(text, "P2") && has_numbers(text, "P3"));
}

typedef struct kitti_key {
    char text[16];
} kitti_key;

static kitti_key key_of(const char *stem, int camera)
{
    kitti_key key;
    snprintf(key.text, sizeof key.text, "%s%d", stem, camera);
    return key;
}

static vxr_status read_kitti_size(vxr_text *text, const char *key, vxr_intrinsics *lens)
{
    double size[2];
    VXR_TRY(read_entry(text, key, 2, size));
    VXR_TRY_AT(text, vxr_set_size(lens, size[0], size[1]));
    return VXR_OK;
}

static vxr_status read_kitti_lens(const vxr_draft *draft, vxr_text *text, int index,
                                  vxr_intrinsics *lens)
{
    double matrix[9], distortion[5];
    VXR_TRY(read_entry(text, key_of("K_0", index).text, 9, matrix));
    VXR_TRY_AT(text, vxr_set_matrix(draft, lens, matrix, 3));
    VXR_TRY(read_entry(text, key_of("D_0", index).text, 5, distortion));
    VXR_TRY_AT(text, vxr_intrinsics_set_lens(lens, "plumb_bob", distortion, 5));
    return read_kitti_size(text, key_of("S_0", index).text, lens);
}

static vxr_status read_kitti_camera(vxr_draft *draft, vxr_text *text, int index, bool raw)
{
    const bool has_lens = raw && has_numbers(text, key_of("K_0", index).text);
    double rotation[9], projection[12];
    if (has_lens)
        VXR_TRY(read_entry(text, key_of("R_rect_0", index).text, 9, rotation));
    VXR_TRY(read_entry(text, key_of(raw ? "P_rect_0" : "P", index).text, 12, projection));
    vxr_draft_camera *camera;
    VXR_TRY_AT(text, vxr_draft_next_camera(draft, &camera));
    VXR_TRY_AT(text, vxr_set_matrix(draft, &camera->view, projection, 4));
    VXR_TRY_AT(text, vxr_set_view(draft, camera, has_lens ? rotation : NULL, projection));

    if (has_numbers(text, key_of("S_rect_0", index).text))
        VXR_TRY(read_kitti_size(text, key_of("S_rect_0", index).text, &camera->view));
    camera->lens = camera->view;
    return has_lens ? read_kitti_lens(draft, text, index, &camera->lens) : VXR_OK;
}

vxr_status vxr_draft_kitti(vxr_draft *draft, vxr_text *text)
{
    const bool raw = is_kitti_raw(text);
    const bool has_grey = has_numbers(text, raw ? "P_rect_00" : "P0");
    const bool has_colour = has_numbers(text, raw ? "P_rect_02" : "P2");
    const bool colour = has_colour && (draft->options.colour || !has_grey);
    draft->format = colour ? "KITTI, cameras 2 and 3" : "KITTI, cameras 0 and 1";
    draft->prefer_view = true;
    VXR_TRY(read_kitti_camera(draft, text, colour ? 2 : 0, raw));
    return read_kitti_camera(draft, text, colour ? 3 : 1, raw);
}

static vxr_status read_kitti_lidar(vxr_text *text, vxr_pose *lidar)
{
    double matrix[16] = {[15] = 1};
    VXR_TRY(read_entry(text, "Tr", 12, matrix));
    VXR_TRY_AT(text, vxr_pose_from_matrix(lidar, matrix));
    return VXR_OK;
}

vxr_status vxr_kitti_lidar_read(const char *path, vxr_pose *lidar, bool *found)
{
    vxr_text text;
    vxr_row row;
    VXR_TRY(vxr_text_read(&text, path));
    *found = find_entry(&text, "Tr", &row);
    const vxr_status status = *found ? read_kitti_lidar(&text, lidar) : VXR_OK;
    vxr_text_destroy(&text);
    return status;
}
