/* Text files that give a folder's images their times. */
#include <string.h>

#include <voxrig/io/image_file.h>

#include "folder.h"
#include "io/formats/poses/poses.h"

/* The rest of the row, since a path may hold spaces and commas. */
static vxr_chars path_in(const vxr_row *row)
{
    if (row->count == 2)
        return row->fields[1];
    const vxr_chars last = row->fields[VXR_MIN(row->count, VXR_MAX_FIELDS) - 1];
    const char *start = row->fields[1].start;
    return (vxr_chars){start, (size_t)(last.start + last.length - start)};
}

static char *resolve(const char *base, vxr_chars name)
{
    char *copy = vxr_alloc(name.length + 1, 1, "a path");
    if (!copy)
        return NULL;
    memcpy(copy, name.start, name.length);
    for (char *slash = copy; (slash = strchr(slash, '\\'));)
        *slash = '/';
    char *path = vxr_path_join(base, copy);
    vxr_free(copy);
    return path;
}

static vxr_status read_time(const vxr_text *text, vxr_chars field, double ticks, double *time)
{
    if (vxr_chars_seconds(field, ticks, time))
        return VXR_OK;
    return vxr_text_fail(text, "the time, \"%.*s\", is not a finite number", VXR_CHARS(field));
}

static bool names_image(const vxr_row *row)
{
    for (int i = 0; i < VXR_MIN(row->count, VXR_MAX_FIELDS); i++) {
        const vxr_chars field = row->fields[i];
        char ending[8] = "";
        const size_t length = VXR_MIN(field.length, sizeof ending - 1);
        if (vxr_image_file_named(memcpy(ending, field.start + field.length - length, length)))
            return true;
    }
    return false;
}

static vxr_status add_row(vxr_folder *folder, const vxr_text *text, vxr_row *row, double ticks,
                          const char *base)
{
    double time;
    const vxr_chars first = row->fields[0];
    if (row->count == 2 && !vxr_chars_number(first, &time) &&
        vxr_chars_number(row->fields[1], &time)) {
        row->fields[0] = row->fields[1];
        row->fields[1] = first;
    }
    if (row->count < 2)
        return vxr_text_fail(text, "\"%.*s\" is not a time and an image's path", VXR_CHARS(first));
    VXR_TRY(read_time(text, row->fields[0], ticks, &time));
    return vxr_folder_add(folder, resolve(base, path_in(row)), time);
}

/* Half of a row is words, so titles are told by naming no image. */
vxr_status vxr_folder_parse_index(vxr_folder *folder, vxr_text *text, const char *base)
{
    vxr_row row;
    double ticks = 0;
    /* EuRoC's header, which has the unit, is a comment. */
    if (*text->data == '#') {
        vxr_row_split(&row, (vxr_chars){text->data + 1, strcspn(text->data + 1, "\n")});
        ticks = vxr_header_ticks(&row);
    }
    while (vxr_text_row(text, &row)) {
        if (folder->count || names_image(&row))
            VXR_TRY(add_row(folder, text, &row, ticks, base));
        else if (vxr_header_ticks(&row))
            ticks = vxr_header_ticks(&row);
    }
    if (folder->count == 0)
        return vxr_fail(VXR_ERROR_FORMAT, "%s lists no images; each row is a time and a path",
                        text->name);
    folder->timed = true;
    return VXR_OK;
}

vxr_status vxr_folder_parse_times(vxr_folder *folder, vxr_text *text)
{
    vxr_row header;
    vxr_text_skip_header(text, &header);
    const double ticks = vxr_header_ticks(&header);
    size_t count = 0;
    for (vxr_chars line; vxr_text_line(text, &line); count++) {
        double time;
        VXR_TRY(read_time(text, line, ticks, &time));
        if (count < folder->count)
            folder->images[count].time = time;
    }
    if (count != folder->count)
        return vxr_fail(VXR_ERROR_FORMAT, "%s has %zu times, but there are %zu images", text->name,
                        count, folder->count);
    folder->timed = true;
    return VXR_OK;
}
