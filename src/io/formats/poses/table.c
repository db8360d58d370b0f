/* Rows that each hold a position and a rotation, among any other columns. */
#include <math.h>

#include "parser.h"

/* In metres or radians. */
static vxr_status read_columns(const vxr_pose_parser *parser, vxr_column first, int count,
                               double *values)
{
    const vxr_pose_columns *columns = &parser->columns;
    double unit = 1; /* one that is given only for the first column holds for the rest */
    for (int i = 0; i < count; i++) {
        VXR_TRY(vxr_row_numbers(parser->text, &parser->row, columns->at[first + i], 1, &values[i]));
        unit = columns->units[first + i] ? columns->units[first + i] : unit;
        values[i] /= unit;
    }
    return VXR_OK;
}

static vxr_status read_angles(const vxr_pose_parser *parser, double quaternion[4])
{
    double angles[3];
    VXR_TRY(read_columns(parser, VXR_COLUMN_ROLL, 3, angles));
    for (int i = 0; i < 3; i++) {
        if (!parser->columns.units[VXR_COLUMN_ROLL] && fabs(angles[i]) > 2 * M_PI + 0.01)
            return vxr_text_fail(parser->text,
                                 "an angle of %g looks like degrees; give the unit in the header, "
                                 "as roll_deg or roll_rad",
                                 angles[i]);
    }
    vxr_rpy_to_quaternion(angles, quaternion);
    return VXR_OK;
}

static vxr_status check_frames(vxr_pose_parser *parser)
{
    for (int i = 0; i < 2; i++) {
        const int column = parser->columns.at[VXR_COLUMN_PARENT + i];
        if (column >= 0 && column < parser->row.count &&
            vxr_check_same_frame(&parser->frames[i], parser->row.fields[column]) != VXR_OK)
            return vxr_parser_locate(parser, VXR_ERROR_FORMAT);
    }
    return VXR_OK;
}

static vxr_status read_stamp_and_id(vxr_pose_parser *parser, double *time)
{
    const int *at = parser->columns.at;
    vxr_poses *poses = parser->poses;
    double nanoseconds = 0;
    if (at[VXR_COLUMN_TIME] >= 0)
        VXR_TRY(vxr_parser_read_time(parser, at[VXR_COLUMN_TIME], time));
    if (at[VXR_COLUMN_NANOSECONDS] >= 0)
        VXR_TRY(read_columns(parser, VXR_COLUMN_NANOSECONDS, 1, &nanoseconds));
    if (!(nanoseconds >= 0 && nanoseconds <= 1e9))
        return vxr_text_fail(parser->text, "%g is not the nanoseconds within a second",
                             nanoseconds);
    *time += nanoseconds / 1e9;
    if (at[VXR_COLUMN_ID] < 0)
        return VXR_OK;
    VXR_TRY(vxr_reserve(&poses->ids, &poses->id_capacity, poses->count + 1, sizeof *poses->ids,
                        "poses"));
    return read_columns(parser, VXR_COLUMN_ID, 1, &poses->ids[poses->count]);
}

/* Cells at the end that hold no part of the pose, such as a remark, may be empty. */
static bool lacks_only_remarks(const vxr_pose_parser *parser)
{
    for (int kind = 0; kind <= VXR_COLUMN_ID; kind++)
        if (parser->columns.at[kind] >= parser->row.count)
            return false;
    int separators = 0;
    for (size_t i = 0; i < parser->row.line.length; i++)
        separators += parser->row.line.start[i] == parser->columns.separator;
    return parser->row.count < parser->columns.count && separators >= parser->columns.count - 1;
}

vxr_status vxr_parser_read_table_row(vxr_pose_parser *parser, vxr_timed_pose *pose)
{
    const vxr_pose_columns *columns = &parser->columns;
    if (columns->separator)
        vxr_row_split_cells(&parser->row, parser->row.line, columns->separator);
    if (!lacks_only_remarks(parser))
        VXR_TRY(vxr_parser_expect_width(parser, columns->count));
    double position[3], quaternion[4];
    VXR_TRY(read_columns(parser, VXR_COLUMN_X, 3, position));
    VXR_TRY(vxr_columns_have(columns, VXR_COLUMN_QX, VXR_COLUMN_QW)
                ? read_columns(parser, VXR_COLUMN_QX, 4, quaternion)
                : read_angles(parser, quaternion));
    VXR_TRY(check_frames(parser));
    VXR_TRY(read_stamp_and_id(parser, &pose->time));
    return vxr_parser_locate(parser, vxr_pose_from_quaternion(&pose->pose, position, quaternion));
}

/* A column of ids may hold the name of a tf frame instead. With no times, ids stand in for them. */
static void settle_ids(vxr_pose_columns *columns, const vxr_row *first)
{
    vxr_row cells = *first;
    if (columns->separator)
        vxr_row_split_cells(&cells, first->line, columns->separator);
    int *id = &columns->at[VXR_COLUMN_ID];
    double number;
    if (*id >= 0 && (*id >= cells.count || !vxr_chars_number(cells.fields[*id], &number)))
        *id = -1;
    if (columns->at[VXR_COLUMN_TIME] < 0) {
        columns->at[VXR_COLUMN_TIME] = *id;
        *id = -1;
    }
}

/* The header is no whole guide, so the row's layout must do, unless the header speaks against it.
 */
static vxr_status use_layout(vxr_pose_parser *parser, const vxr_pose_columns *named,
                             vxr_chars header, const char *layout)
{
    vxr_pose_columns *columns = &parser->columns;
    int *quaternion = &columns->at[VXR_COLUMN_QX];
    columns->units[VXR_COLUMN_X] = named->units[VXR_COLUMN_X];
    if (!columns->units[VXR_COLUMN_TIME])
        columns->units[VXR_COLUMN_TIME] = named->units[VXR_COLUMN_TIME];
    /* A header of several words to a column, or of more columns, still gives the order of w. */
    if (vxr_columns_have(named, VXR_COLUMN_X, VXR_COLUMN_QW)) {
        const bool w_first = named->at[VXR_COLUMN_QW] < named->at[VXR_COLUMN_QX];
        const int first = VXR_MIN(quaternion[0], quaternion[3]);
        for (int i = 0; i < 4; i++)
            quaternion[i] = first + (i + w_first) % 4;
        if (named->at[VXR_COLUMN_X] < named->at[VXR_COLUMN_QX])
            return VXR_OK;
    }
    for (int kind = 0; named->count == columns->count && kind <= VXR_COLUMN_TIME; kind++)
        if (named->at[kind] >= 0 && named->at[kind] != columns->at[kind])
            return vxr_text_fail(parser->text,
                                 "the header \"%.*s\" is not understood; name the columns time, x, "
                                 "y, z, qx, qy, qz and qw, in any order",
                                 VXR_CHARS(header));
    if (header.length)
        snprintf(parser->poses->warning, sizeof parser->poses->warning,
                 "%.300s: the header \"%.*s\" is not understood, so the columns are taken for %s; "
                 "give them those names, in their true order",
                 parser->text->name, VXR_CHARS(header), layout);
    return VXR_OK;
}

vxr_status vxr_parser_find_columns(vxr_pose_parser *parser, vxr_text above, bool *is_table)
{
    vxr_pose_columns named, *columns = &parser->columns;
    vxr_chars header;
    const bool understood = vxr_columns_by_header(&named, above, &parser->row, &header);
    const char *layout = vxr_columns_by_layout(columns, &parser->row);
    const bool lost_a_value = parser->width == 7 && named.at[VXR_COLUMN_TIME] >= 0;
    *is_table = understood || layout;
    if (understood && (named.separator || named.count == parser->width || !layout || lost_a_value))
        *columns = named;
    else if (layout)
        VXR_TRY(use_layout(parser, &named, header, layout));
    settle_ids(columns, &parser->row);
    if (*is_table && !vxr_columns_have(columns, VXR_COLUMN_QX, VXR_COLUMN_QW) &&
        !columns->units[VXR_COLUMN_ROLL])
        snprintf(
            parser->poses->warning, sizeof parser->poses->warning,
            "%.300s: roll, pitch and yaw are taken for radians about the fixed x, y and z axes; "
            "give the unit in the header, as roll_rad or roll_deg",
            parser->text->name);
    return VXR_OK;
}
