/* The formats of pose files, told apart by their first row of numbers. */
#include <string.h>

#include "poses.h"

typedef struct pose_parser {
    vxr_text *text;
    vxr_poses *poses;
    vxr_row row;
    int width; /* of the first row */
    vxr_pose_columns columns;
} pose_parser;

/* Reads the pose that starts at the current row, and stays on its last row. */
typedef vxr_status pose_reader(pose_parser *parser, vxr_timed_pose *pose);

static vxr_status located(const pose_parser *parser, vxr_status status)
{
    return status == VXR_OK ? VXR_OK : vxr_text_fail(parser->text, "%s", vxr_message());
}

static vxr_status expect_width(const pose_parser *parser, int width)
{
    if (parser->row.count == width)
        return VXR_OK;
    return vxr_text_fail(parser->text, "this row has %d values, and should have %d",
                         parser->row.count, width);
}

static vxr_status read_time(const pose_parser *parser, int column, double *time)
{
    const vxr_span field = parser->row.fields[column];
    if (vxr_span_seconds(field, parser->columns.ticks, time))
        return VXR_OK;
    return vxr_text_fail(parser->text, "the time, \"%.*s\", is not a finite number",
                         VXR_SPAN(field));
}

static vxr_status read_quaternion_row(pose_parser *parser, vxr_timed_pose *pose)
{
    const vxr_pose_columns *columns = &parser->columns;
    double position[3], quaternion[4];
    VXR_TRY(expect_width(parser, columns->count));
    for (int i = 0; i < 3; i++) {
        VXR_TRY(vxr_row_numbers(parser->text, &parser->row, columns->position[i], 1, &position[i]));
        position[i] /= columns->length;
    }
    for (int i = 0; i < 4; i++)
        VXR_TRY(
            vxr_row_numbers(parser->text, &parser->row, columns->quaternion[i], 1, &quaternion[i]));
    if (columns->time >= 0)
        VXR_TRY(read_time(parser, columns->time, &pose->time));
    return located(parser, vxr_pose_from_quaternion(&pose->pose, position, quaternion));
}

/* 12 or 16 values, with a time before them or without. */
static vxr_status read_matrix_row(pose_parser *parser, vxr_timed_pose *pose)
{
    double matrix[16] = {[15] = 1};
    const int first = parser->width % 2;
    VXR_TRY(expect_width(parser, parser->width));
    VXR_TRY(vxr_row_numbers(parser->text, &parser->row, first, parser->width - first, matrix));
    if (first)
        VXR_TRY(read_time(parser, 0, &pose->time));
    return located(parser, vxr_pose_from_matrix(&pose->pose, matrix));
}

static bool ends_matrix(const vxr_row *row)
{
    for (int i = 0; i < 4; i++) {
        double value;
        if (row->count < 4 || row->count > VXR_MAX_FIELDS ||
            !vxr_span_number(row->fields[row->count - 4 + i], &value) || value != (i == 3))
            return false;
    }
    return true;
}

static vxr_status next_matrix_row(pose_parser *parser)
{
    if (vxr_text_row(parser->text, &parser->row))
        return VXR_OK;
    return vxr_text_fail(parser->text, "the file ends in the middle of a 4x4 matrix");
}

static vxr_status read_matrix(pose_parser *parser, int rows, vxr_pose *pose)
{
    double matrix[16] = {[15] = 1};
    for (int i = 0; i < rows; i++) {
        if (i > 0)
            VXR_TRY(next_matrix_row(parser));
        VXR_TRY(expect_width(parser, 4));
        VXR_TRY(vxr_row_numbers(parser->text, &parser->row, 0, 4, matrix + 4 * i));
    }
    return located(parser, vxr_pose_from_matrix(pose, matrix));
}

static vxr_status read_4x4(pose_parser *parser, vxr_timed_pose *pose)
{
    return read_matrix(parser, 4, &pose->pose);
}

static vxr_status read_3x4(pose_parser *parser, vxr_timed_pose *pose)
{
    return read_matrix(parser, 3, &pose->pose);
}

/* Three whole numbers, of which the first is the frame's, and then a matrix. */
static vxr_status read_redwood(pose_parser *parser, vxr_timed_pose *pose)
{
    int64_t frame;
    VXR_TRY(expect_width(parser, 3));
    if (!vxr_span_integer(parser->row.fields[0], &frame))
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

static pose_reader *choose_reader(pose_parser *parser, const vxr_row *header)
{
    const int width = parser->width;
    const bool is_matrix = (width == 16 || width == 17) && ends_matrix(&parser->row);
    if (!is_matrix && vxr_pose_columns_find(&parser->columns, header, &parser->row)) {
        parser->poses->timed = parser->columns.time >= 0;
        return read_quaternion_row;
    }
    if (is_matrix || width == 12 || width == 13 || width == 16) {
        parser->poses->timed = width % 2;
        parser->columns.ticks = vxr_header_ticks(header);
        return read_matrix_row;
    }
    if (width == 4)
        return lacks_last_rows(*parser->text) ? read_3x4 : read_4x4;
    return width == 3 ? read_redwood : NULL;
}

/* Files that were joined repeat their header. */
static bool next_pose_row(pose_parser *parser, const vxr_row *header)
{
    while (vxr_text_row(parser->text, &parser->row)) {
        const vxr_span line = parser->row.line;
        if (line.length != header->line.length ||
            memcmp(line.start, header->line.start, line.length) != 0)
            return true;
    }
    return false;
}

vxr_status vxr_poses_parse(vxr_poses *poses, vxr_text *text)
{
    pose_parser parser = {.text = text, .poses = poses};
    vxr_row header;
    if (!vxr_text_skip_header(text, &header) || !vxr_text_row(text, &parser.row))
        return vxr_fail(VXR_ERROR_FORMAT, "%s holds no poses", text->name);
    parser.width = parser.row.count;
    pose_reader *read = choose_reader(&parser, &header);
    if (!read)
        return vxr_text_fail(text,
                             "%d values make no pose; a row is [time] tx ty tz qx qy qz qw, or a "
                             "matrix's 4, 12 or 16 values, unless a header names those columns",
                             parser.width);
    do {
        vxr_timed_pose pose = {.time = (double)poses->count};
        VXR_TRY(read(&parser, &pose));
        VXR_TRY(
            vxr_reserve(&poses->items, &poses->capacity, poses->count + 1, sizeof pose, "poses"));
        poses->items[poses->count++] = pose;
    } while (next_pose_row(&parser, &header));
    return VXR_OK;
}

void vxr_poses_destroy(vxr_poses *poses)
{
    vxr_free(poses->items);
    *poses = (vxr_poses){0};
}
