#include "joint_file.h"

#include <math.h>
#include <string.h>

static bool names_time(vxr_chars field)
{
    const vxr_simple_name simple = vxr_chars_simplify(field);
    return vxr_name_among(simple.text, strlen(simple.text), "t time stamp timestamp");
}

bool vxr_row_names_joints(const vxr_row *row)
{
    for (int i = 0; i < VXR_MIN(row->count, VXR_MAX_FIELDS); i++)
        if (names_time(row->fields[i]))
            return true;
    return false;
}

vxr_status vxr_joint_columns_read(vxr_joint_columns *columns, const vxr_text *text,
                                  const vxr_row *row)
{
    columns->count = columns->joint_count = 0;
    columns->time_column = -1;
    if (row->count > VXR_MAX_FIELDS)
        return vxr_text_fail(text, "there are more than %d columns, the limit", VXR_MAX_FIELDS);
    columns->count = row->count;
    for (int i = 0; i < row->count; i++) {
        if (columns->time_column < 0 && names_time(row->fields[i])) {
            columns->time_column = i;
            continue;
        }
        snprintf(columns->words[i], sizeof columns->words[i], "%.*s", (int)row->fields[i].length,
                 row->fields[i].start);
        columns->names[columns->joint_count++] = columns->words[i];
    }
    return VXR_OK;
}

vxr_status vxr_joint_row_read(const vxr_joint_columns *columns, const vxr_text *text,
                              const vxr_row *row, double *time, double *values)
{
    if (row->count != columns->count)
        return vxr_text_fail(text, "there are %d values for %d names", row->count, columns->count);
    *time = -INFINITY;
    for (int i = 0; i < row->count; i++)
        VXR_TRY(vxr_row_numbers(text, row, i, 1, i == columns->time_column ? time : values++));
    if (columns->time_column >= 0 && !isfinite(*time))
        return vxr_text_fail(text, "the time is %g", *time);
    return VXR_OK;
}

static vxr_status read_rows(vxr_text *text, vxr_joint_log *log)
{
    vxr_row row = {0};
    if (!vxr_text_skip_header(text, &row) || !row.count)
        return vxr_text_fail(text, "joint values need a row of names, and then rows of numbers");
    vxr_joint_columns columns;
    VXR_TRY(vxr_joint_columns_read(&columns, text, &row));
    for (bool is_first = true; vxr_text_row(text, &row); is_first = false) {
        if (columns.time_column < 0 && !is_first)
            return vxr_text_fail(text, "several rows need a column named \"time\"");
        double time, values[VXR_MAX_FIELDS];
        VXR_TRY(vxr_joint_row_read(&columns, text, &row, &time, values));
        const vxr_status status =
            vxr_joint_log_add(log, time, columns.names, values, columns.joint_count);
        if (status)
            return status == VXR_ERROR_ARGUMENT ? vxr_text_fail(text, "%s", vxr_message()) : status;
    }
    return VXR_OK;
}

vxr_status vxr_joint_file_read(const char *path, vxr_joint_log *log)
{
    vxr_text text = {0};
    vxr_status status = vxr_text_read(&text, path);
    if (!status)
        status = read_rows(&text, log);
    vxr_text_destroy(&text);
    return status;
}
