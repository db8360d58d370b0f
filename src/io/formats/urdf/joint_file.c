#include "joint_file.h"

#include <math.h>
#include <string.h>

#include "io/formats/text/text.h"

typedef struct heading {
    int count, first_joint;
    char words[VXR_MAX_FIELDS][256];
    const char *names[VXR_MAX_FIELDS];
} heading;

static vxr_status read_heading(vxr_text *text, heading *head)
{
    vxr_row row = {0};
    if (!vxr_text_skip_header(text, &row) || !row.count)
        return vxr_text_fail(text, "joint values need a row of names, and then rows of numbers");
    if (row.count > VXR_MAX_FIELDS)
        return vxr_text_fail(text, "there are more than %d columns, the limit", VXR_MAX_FIELDS);
    head->count = row.count;
    for (int i = 0; i < row.count; i++) {
        snprintf(head->words[i], sizeof head->words[i], "%.*s", (int)row.fields[i].length,
                 row.fields[i].start);
        head->names[i] = head->words[i];
    }
    const vxr_simple_name first = vxr_chars_simplify(row.fields[0]);
    head->first_joint = vxr_name_among(first.text, strlen(first.text), "t time stamp timestamp");
    return VXR_OK;
}

static vxr_status read_rows(vxr_text *text, vxr_joint_log *log)
{
    heading head;
    VXR_TRY(read_heading(text, &head));
    const int first = head.first_joint;
    vxr_row row;
    for (bool is_first = true; vxr_text_row(text, &row); is_first = false) {
        double values[VXR_MAX_FIELDS];
        if (row.count != head.count)
            return vxr_text_fail(text, "there are %d values for %d names", row.count, head.count);
        if (!first && !is_first)
            return vxr_text_fail(text, "several rows need a first column named \"time\"");
        VXR_TRY(vxr_row_numbers(text, &row, 0, row.count, values));
        VXR_TRY(vxr_blame(text->name,
                          vxr_joint_log_add(log, first ? values[0] : -INFINITY, head.names + first,
                                            values + first, row.count - first)));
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
