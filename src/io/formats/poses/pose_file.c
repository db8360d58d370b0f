/* The formats of pose files, told apart by their first row of numbers. */
#include <string.h>

#include "parser.h"

/* Reads the pose that starts at the current row, and stays on its last row. */
typedef vxr_status pose_reader(vxr_pose_parser *parser, vxr_timed_pose *pose);

vxr_status vxr_parser_locate(const vxr_pose_parser *parser, vxr_status status)
{
    return status == VXR_OK ? VXR_OK : vxr_text_fail(parser->text, "%s", vxr_message());
}

vxr_status vxr_parser_expect_width(const vxr_pose_parser *parser, int width)
{
    if (parser->row.count == width)
        return VXR_OK;
    return vxr_text_fail(parser->text, "this row has %d values, and should have %d",
                         parser->row.count, width);
}

vxr_status vxr_parser_read_time(const vxr_pose_parser *parser, int column, double *time)
{
    const vxr_chars field = parser->row.fields[column];
    if (vxr_chars_seconds(field, parser->columns.units[VXR_COLUMN_TIME], time))
        return VXR_OK;
    return vxr_text_fail(parser->text, "the time, \"%.*s\", is not a finite number",
                         VXR_CHARS(field));
}

/* 12 or 16 values, with a time before them or without. */
static vxr_status read_matrix_row(vxr_pose_parser *parser, vxr_timed_pose *pose)
{
    double matrix[16] = {[15] = 1};
    const int first = parser->width % 2;
    VXR_TRY(vxr_parser_expect_width(parser, parser->width));
    VXR_TRY(vxr_row_numbers(parser->text, &parser->row, first, parser->width - first, matrix));
    if (first)
        VXR_TRY(vxr_parser_read_time(parser, 0, &pose->time));
    return vxr_parser_locate(parser, vxr_pose_from_matrix(&pose->pose, matrix));
}

static bool ends_matrix(const vxr_row *row)
{
    for (int i = 0; i < 4; i++) {
        double value;
        if (row->count < 4 || row->count > VXR_MAX_FIELDS ||
            !vxr_chars_number(row->fields[row->count - 4 + i], &value) || value != (i == 3))
            return false;
    }
    return true;
}

static vxr_status next_matrix_row(vxr_pose_parser *parser)
{
    if (vxr_text_row(parser->text, &parser->row))
        return VXR_OK;
    return vxr_text_fail(parser->text, "the file ends in the middle of a 4x4 matrix");
}

static vxr_status read_matrix(vxr_pose_parser *parser, int rows, vxr_pose *pose)
{
    double matrix[16] = {[15] = 1};
    for (int i = 0; i < rows; i++) {
        if (i > 0)
            VXR_TRY(next_matrix_row(parser));
        VXR_TRY(vxr_parser_expect_width(parser, 4));
        VXR_TRY(vxr_row_numbers(parser->text, &parser->row, 0, 4, matrix + 4 * i));
    }
    return vxr_parser_locate(parser, vxr_pose_from_matrix(pose, matrix));
}

static vxr_status read_4x4(vxr_pose_parser *parser, vxr_timed_pose *pose)
{
    return read_matrix(parser, 4, &pose->pose);
}

static vxr_status read_3x4(vxr_pose_parser *parser, vxr_timed_pose *pose)
{
    return read_matrix(parser, 3, &pose->pose);
}

/* Three whole numbers, of which the first is the frame's, and then a matrix. */
static vxr_status read_redwood(vxr_pose_parser *parser, vxr_timed_pose *pose)
{
    int64_t frame;
    VXR_TRY(vxr_parser_expect_width(parser, 3));
    if (!vxr_chars_integer(parser->row.fields[0], &frame))
        return vxr_text_fail(parser->text,
                             "three values make no pose; a Redwood .log starts with a frame's "
                             "number, and other poses need a rotation");
    VXR_TRY(next_matrix_row(parser));
    return read_4x4(parser, pose);
}

/* Rows of four belong to 3x4 matrices if they come in threes and none is 0 0 0 1. */
static bool lacks_last_rows(vxr_text rest)
{
    size_t rows = 1;
    for (vxr_row row; vxr_text_row(&rest, &row); rows++)
        if (ends_matrix(&row))
            return false;
    return rows % 3 == 0;
}

static vxr_status choose_reader(vxr_pose_parser *parser, vxr_text above, const vxr_row *header,
                                pose_reader **read)
{
    const int width = parser->width;
    const bool is_matrix = (width == 16 || width == 17) && ends_matrix(&parser->row);
    bool is_table = false;
    if (!is_matrix)
        VXR_TRY(vxr_parser_find_columns(parser, above, &is_table));
    if (is_table) {
        parser->poses->timed = parser->columns.at[VXR_COLUMN_TIME] >= 0;
        *read = vxr_parser_read_table_row;
    } else if (is_matrix || width == 12 || width == 13 || width == 16) {
        parser->poses->timed = width % 2;
        parser->columns.units[VXR_COLUMN_TIME] = vxr_header_ticks(header);
        *read = read_matrix_row;
    } else if (width == 4) {
        *read = lacks_last_rows(*parser->text) ? read_3x4 : read_4x4;
    } else if (width == 3) {
        *read = read_redwood;
    } else {
        return vxr_text_fail(
            parser->text,
            "%d values make no pose; a row is [time] tx ty tz qx qy qz qw, or a "
            "matrix's 4, 12 or 16 values, unless a header names those columns%s%.*s%s",
            width, header->count ? ", which \"" : "", VXR_CHARS(header->line),
            header->count ? "\" does not" : "");
    }
    return VXR_OK;
}

/* pandas calls columns without names 0, 1, 2... */
static bool numbers_the_columns(const vxr_row *row)
{
    int64_t value;
    for (int i = 0; i < VXR_MIN(row->count, VXR_MAX_FIELDS); i++)
        if (!vxr_chars_integer(row->fields[i], &value) || value != i)
            return false;
    return row->count > 3;
}

/* Files that were joined repeat their titles and headers. */
static bool next_pose_row(vxr_pose_parser *parser, const vxr_text *above)
{
    const size_t searched = VXR_MIN(above->size, 4096);
    while (vxr_text_row(parser->text, &parser->row)) {
        const vxr_chars line = parser->row.line;
        const char *same =
            memmem(above->data + above->size - searched, searched, line.start, line.length);
        if (!same || (vxr_row_holds_data(&parser->row) && !numbers_the_columns(&parser->row)))
            return true;
    }
    return false;
}

vxr_status vxr_poses_parse(vxr_poses *poses, vxr_text *text)
{
    if (vxr_is_pose_tree(*text))
        return vxr_poses_parse_tree(poses, text);
    vxr_pose_parser parser = {.text = text, .poses = poses};
    vxr_text above = *text;
    vxr_row header;
    do {
        const bool has_data = vxr_text_skip_header(text, &header);
        above.size = text->next;
        if (!has_data || !vxr_text_row(text, &parser.row))
            return vxr_fail(VXR_ERROR_FORMAT, "%s holds no poses", text->name);
    } while (numbers_the_columns(&parser.row));
    parser.width = parser.row.count;
    pose_reader *read;
    VXR_TRY(choose_reader(&parser, above, &header, &read));
    do {
        vxr_timed_pose pose = {.time = (double)poses->count};
        VXR_TRY(read(&parser, &pose));
        VXR_TRY(vxr_poses_add(poses, &pose, text->line));
    } while (next_pose_row(&parser, &above));
    return VXR_OK;
}
