/* Calibrations that are rows of numbers: a bare matrix, "fx,fy,cx,cy", and ROS's ost.txt. */
#include "draft.h"

static vxr_status add_camera(vxr_draft *draft, const double *values, int count)
{
    vxr_draft_camera *camera;
    VXR_TRY(vxr_draft_next_camera(draft, &camera));
    draft->format = count == 4 ? "fx,fy,cx,cy" : "camera matrix";
    if (count == 4)
        return vxr_set_pinhole(&camera->lens, values);
    VXR_TRY(vxr_set_matrix(draft, &camera->lens, values, count == 9 ? 3 : 4));
    return count == 12 ? vxr_set_view(draft, camera, NULL, values) : VXR_OK;
}

vxr_status vxr_draft_numbers(vxr_draft *draft, const char *numbers)
{
    vxr_row row;
    vxr_row_split(&row, vxr_chars_of(numbers));
    double values[4];
    bool usable = row.count == 4;
    for (int i = 0; usable && i < 4; i++)
        usable = vxr_chars_number(row.fields[i], &values[i]);
    if (!usable)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "\"%.200s\" is neither a file nor the four numbers fx,fy,cx,cy, such as "
                        "525,525,319.5,239.5",
                        numbers);
    if (add_camera(draft, values, 4) != VXR_OK)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%.200s: %s", numbers, vxr_message());
    return VXR_OK;
}

vxr_status vxr_draft_matrix(vxr_draft *draft, vxr_text *text)
{
    if (!vxr_text_skip_header(text, NULL))
        return vxr_fail(VXR_ERROR_FORMAT, "%s is not a calibration: it holds no camera matrix",
                        text->name);
    double values[16];
    int count;
    if (vxr_text_numbers(text, values, 16, &count) != VXR_OK)
        return vxr_fail(VXR_ERROR_FORMAT, "%s, so this is not a camera matrix", vxr_message());
    if (count != 4 && count != 9 && count != 12 && count != 16)
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s is not a calibration: it has %d numbers, and a camera matrix has 9 "
                        "(or 12 or 16; fx fy cx cy are 4)",
                        text->name, count);
    if (add_camera(draft, values, count) != VXR_OK)
        return vxr_fail(VXR_ERROR_FORMAT, "%s: %s", text->name, vxr_message());
    return VXR_OK;
}

/* ost.txt: each heading is followed by its rows, and a camera starts at its matrix. */

typedef struct ost_state {
    vxr_draft_camera *camera;
    double width, height, rotation[9];
    int undistorted; /* cameras whose distortion is still to come */
} ost_state;

static bool is_camera_matrix(const vxr_row *row)
{
    return row->count == 2 && vxr_chars_is(row->fields[0], "camera") &&
           vxr_chars_is(row->fields[1], "matrix");
}

bool vxr_is_ost(vxr_text *text)
{
    bool has_matrix = false;
    for (vxr_row row; vxr_text_row(text, &row);) {
        has_matrix |= is_camera_matrix(&row);
        if (has_matrix && row.count == 1 && vxr_chars_is(row.fields[0], "distortion"))
            return true;
    }
    return false;
}

static vxr_status read_rows(vxr_text *text, int rows, int columns, double *values)
{
    for (int i = 0; i < rows; i++) {
        vxr_row row;
        if (!vxr_text_row(text, &row))
            return vxr_text_fail(text, "the file ends where a row of numbers should be");
        if (row.count > columns)
            return vxr_text_fail(text, "it has %d values, and needs %d", row.count, columns);
        VXR_TRY(vxr_row_numbers(text, &row, 0, columns, values + i * columns));
    }
    return VXR_OK;
}

static vxr_status read_ost_camera(vxr_draft *draft, vxr_text *text, ost_state *state)
{
    double matrix[9];
    VXR_TRY(read_rows(text, 3, 3, matrix));
    VXR_TRY_AT(text, vxr_draft_next_camera(draft, &state->camera));
    VXR_TRY_AT(text, vxr_set_matrix(draft, &state->camera->lens, matrix, 3));
    VXR_TRY_AT(text, vxr_set_size(&state->camera->lens, state->width, state->height));
    state->undistorted++;
    return VXR_OK;
}

/* The file names no model. ROS's calibrator writes four coefficients only for a fisheye. */
static vxr_status read_ost_distortion(vxr_text *text, ost_state *state)
{
    double values[14];
    vxr_row row;
    if (!vxr_text_row(text, &row) || row.count < 4 || row.count > 14)
        return vxr_text_fail(text, "distortion needs a row of 4 to 14 numbers");
    VXR_TRY(vxr_row_numbers(text, &row, 0, row.count, values));
    const char *model = row.count == 4 ? "equidistant" : "plumb_bob";
    VXR_TRY_AT(text, vxr_intrinsics_set_lens(&state->camera->lens, model, values, row.count));
    state->undistorted--;
    return VXR_OK;
}

static vxr_status read_ost_part(vxr_draft *draft, vxr_text *text, const vxr_row *heading,
                                ost_state *state)
{
    const vxr_chars word = heading->fields[0];
    if (is_camera_matrix(heading))
        return read_ost_camera(draft, text, state);
    if (vxr_chars_is(word, "width"))
        return read_rows(text, 1, 1, &state->width);
    if (vxr_chars_is(word, "height"))
        return read_rows(text, 1, 1, &state->height);
    if (state->camera && vxr_chars_is(word, "distortion"))
        return read_ost_distortion(text, state);
    if (vxr_chars_is(word, "rectification"))
        return read_rows(text, 3, 3, state->rotation);
    if (state->camera && vxr_chars_is(word, "projection")) {
        double projection[12];
        VXR_TRY(read_rows(text, 3, 4, projection));
        VXR_TRY_AT(text, vxr_set_view(draft, state->camera, state->rotation, projection));
    }
    return VXR_OK;
}

vxr_status vxr_draft_ost(vxr_draft *draft, vxr_text *text)
{
    ost_state state = {0};
    draft->format = "ROS ost.txt";
    for (vxr_row heading; vxr_text_row(text, &heading);)
        VXR_TRY(read_ost_part(draft, text, &heading, &state));
    if (state.undistorted != 0)
        return vxr_text_fail(text, "each camera matrix must be followed by one distortion");
    return VXR_OK;
}
