/* Pose tables without a header, known by their first row. */
#include <math.h>
#include <string.h>

#include "columns.h"

static bool is_whole(const vxr_row *row, int column, int64_t least)
{
    int64_t value;
    return vxr_chars_integer(row->fields[column], &value) && value >= least;
}

static bool is_number(const vxr_row *row, int column)
{
    double value;
    return vxr_chars_number(row->fields[column], &value);
}

static bool has_quaternion_at(const vxr_row *row, int first)
{
    double squares = 0, value;
    for (int i = first; i < first + 4; i++) {
        if (i >= row->count || !vxr_chars_number(row->fields[i], &value))
            return false;
        squares += value * value;
    }
    return fabs(squares - 1) < 0.01;
}

/* `time` is -1 for none. The quaternion follows the position. */
static void lay_out(vxr_pose_columns *columns, int time, int position, bool w_first)
{
    columns->at[VXR_COLUMN_TIME] = time;
    for (int i = 0; i < 3; i++)
        columns->at[VXR_COLUMN_X + i] = position + i;
    for (int i = 0; i < 4; i++)
        columns->at[VXR_COLUMN_QX + i] = position + 3 + (i + w_first) % 4;
}

static void lay_out_split_stamp(vxr_pose_columns *columns, int position)
{
    lay_out(columns, 0, position, false);
    columns->at[VXR_COLUMN_NANOSECONDS] = 1;
    columns->units[VXR_COLUMN_TIME] = 1;
}

/* `ros2 topic echo --csv` of PoseStamped, PoseWithCovarianceStamped, TransformStamped or Odometry.
 */
static bool lay_out_ros2(vxr_pose_columns *columns, vxr_chars line, char separator)
{
    vxr_row cells;
    vxr_row_split_cells(&cells, line, separator);
    if (cells.count < 10 || !is_whole(&cells, 0, 0) || !is_whole(&cells, 1, 0) ||
        is_number(&cells, 2))
        return false;
    const bool has_child = !is_number(&cells, 3);
    lay_out_split_stamp(columns, 3 + has_child);
    columns->at[VXR_COLUMN_PARENT] = 2;
    columns->at[VXR_COLUMN_CHILD] = has_child ? 3 : -1;
    columns->separator = separator;
    columns->count = VXR_MAX(cells.count, 10 + has_child);
    return true;
}

/* One value more than TUM has, at either end. Where the quaternion lies tells which. */
static const char *lay_out_nine(vxr_pose_columns *columns, const vxr_row *first)
{
    /* An id of 0 or 1 can complete a quaternion too, but then no whole number comes first. */
    const bool starts_whole = is_whole(first, 0, 0);
    if (has_quaternion_at(first, 4) && is_whole(first, 8, 0) &&
        !(starts_whole && has_quaternion_at(first, 5))) {
        lay_out(columns, 0, 1, false);
        columns->at[VXR_COLUMN_ID] = 8;
        return "time x y z qx qy qz qw id";
    }
    if (!starts_whole || !has_quaternion_at(first, 5))
        return NULL;
    if (is_whole(first, 0, 100000000) && is_whole(first, 1, 0)) {
        lay_out_split_stamp(columns, 2);
        return "sec nanosec x y z qx qy qz qw";
    }
    lay_out(columns, 1, 2, false);
    return "row time x y z qx qy qz qw";
}

const char *vxr_columns_by_layout(vxr_pose_columns *columns, const vxr_row *first)
{
    vxr_columns_clear(columns);
    for (const char *separator = ",;\t"; *separator; separator++)
        if (lay_out_ros2(columns, first->line, *separator))
            return "sec nanosec frames x y z qx qy qz qw";
    const int count = columns->count = first->count;
    if (count == 9)
        return lay_out_nine(columns, first);

    /* EuRoC has 17 or 8 values, and VINS 11 or 8. */
    const bool has_commas = memchr(first->line.start, ',', first->line.length) != NULL;
    if (count == 17 ||
        (has_commas && (count == 8 || count == 11) && is_whole(first, 0, (int64_t)1e17))) {
        lay_out(columns, 0, 1, true);
        return "time x y z qw qx qy qz";
    }
    if (count != 7 && count != 8)
        return NULL;
    lay_out(columns, count - 8, count - 7, false);
    return count == 8 ? "time x y z qx qy qz qw" : "x y z qx qy qz qw";
}
