#include "joint_file.h"

#include <math.h>
#include <string.h>

#include "io/formats/text/text.h"

typedef struct heading {
    int count, time_column; /* the latter is -1 if there is none */
    char words[VXR_MAX_FIELDS][256];
    const char *names[VXR_MAX_FIELDS]; /* of the other columns */
} heading;

static vxr_status read_heading(vxr_text *text, heading *head)
{
    vxr_row row = {0};
    if (!vxr_text_skip_header(text, &row) || !row.count)
        return vxr_text_fail(text, "joint values need a row of names, and then rows of numbers");
    if (row.count > VXR_MAX_FIELDS)
        return vxr_text_fail(text, "there are more than %d columns, the limit", VXR_MAX_FIELDS);
    head->count = row.count;
    head->time_column = -1;
    for (int i = 0, joint = 0; i < row.count; i++) {
        const vxr_simple_name simple = vxr_chars_simplify(row.fields[i]);
        if (head->time_column < 0 &&
            vxr_name_among(simple.text, strlen(simple.text), "t time stamp timestamp")) {
            head->time_column = i;
            continue;
        }
        snprintf(head->words[i], sizeof head->words[i], "%.*s", (int)row.fields[i].length,
                 row.fields[i].start);
        head->names[joint++] = head->words[i];
    }
    return VXR_OK;
}

static vxr_status read_row(const vxr_text *text, const heading *head, const vxr_row *row,
                           vxr_joint_log *log)
{
    if (row->count != head->count)
        return vxr_text_fail(text, "there are %d values for %d names", row->count, head->count);
    double time = -INFINITY, values[VXR_MAX_FIELDS];
    int count = 0;
    for (int i = 0; i < row->count; i++)
        VXR_TRY(
            vxr_row_numbers(text, row, i, 1, i == head->time_column ? &time : &values[count++]));
    if (head->time_column >= 0 && !isfinite(time))
        return vxr_text_fail(text, "the time is %g", time);
    const vxr_status status = vxr_joint_log_add(log, time, head->names, values, count);
    return status == VXR_ERROR_ARGUMENT ? vxr_text_fail(text, "%s", vxr_message()) : status;
}

static vxr_status read_rows(vxr_text *text, vxr_joint_log *log)
{
    heading head;
    VXR_TRY(read_heading(text, &head));
    vxr_row row;
    for (bool is_first = true; vxr_text_row(text, &row); is_first = false) {
        if (head.time_column < 0 && !is_first)
            return vxr_text_fail(text, "several rows need a column named \"time\"");
        VXR_TRY(read_row(text, &head, &row, log));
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
