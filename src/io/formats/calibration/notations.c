/* The notations that keys and values come in, each made into the same tree. */
#include <string.h>

#include "keys.h"

/* Whether a calibration's key stands before `mark` on some line. */
static bool has_key(vxr_text text, char mark)
{
    for (vxr_chars line; vxr_text_line(&text, &line);) {
        const char *end = memchr(line.start, mark, line.length);
        const size_t length = end ? (size_t)(end - line.start) : 0;
        /* "K =" alone is the title of a matrix. */
        const bool has_value = mark == ':' || length + 1 < line.length;
        if (length && has_value &&
            (vxr_key_marks_calibration((vxr_chars){line.start, length}) ||
             vxr_chars_is((vxr_chars){line.start, length}, "data")))
            return true;
    }
    return false;
}

static bool is_xml(const vxr_text *text)
{
    return strstr(text->data, "<opencv_storage") || strstr(text->data, "<?xml");
}

static bool is_yaml(vxr_text text)
{
    vxr_chars line;
    return has_key(text, ':') || (vxr_text_line(&text, &line) && line.start[0] == '{') ||
           (strstr(text.data, ": {") && strstr(text.data, "fx:"));
}

/* Tables */

/* The first row of numbers, and a header above it that names a pinhole. */
static bool is_table(vxr_text *text, vxr_row *names, vxr_row *values)
{
    if (!vxr_text_skip_header(text, names) || !vxr_text_row(text, values))
        return false;
    if (memmem(names->line.start, names->line.length, ",field.K0,", 10)) {
        vxr_row_split_cells(names, names->line, ',');
        vxr_row_split_cells(values, values->line, ',');
        return true;
    }
    if (names->count && names->line.start[0] == ',') { /* pandas' index has no name */
        vxr_row_split_cells(names, names->line, ',');
        vxr_row_split_cells(values, values->line, ',');
    }
    bool names_fx = false;
    for (int i = 0; i < VXR_MIN(names->count, VXR_MAX_FIELDS); i++)
        names_fx |= vxr_chars_is(names->fields[i], "fx");
    return names_fx && names->count == values->count && names->count >= 4;
}

static vxr_status add_cell(vxr_yaml *root, vxr_chars name, bool in_list, vxr_chars value, int line)
{
    vxr_yaml *node = root->count ? &root->items[root->count - 1] : NULL;
    if (!in_list || !node || node->kind != VXR_YAML_LIST || !vxr_chars_is(name, node->key))
        VXR_TRY(vxr_yaml_add(root, name, line, &node));
    if (in_list) {
        node->kind = VXR_YAML_LIST;
        VXR_TRY(vxr_yaml_add(node, name, line, &node));
    }
    return vxr_yaml_set(node, value);
}

/* `rostopic echo -p` calls a list's items field.K0, field.K1 and so on. */
static vxr_status fill_from_table(vxr_yaml *root, const vxr_row *names, const vxr_row *values,
                                  int line)
{
    for (int i = 0; i < VXR_MIN(VXR_MIN(names->count, values->count), VXR_MAX_FIELDS); i++) {
        vxr_chars name = names->fields[i];
        const bool is_field = name.length > 6 && memcmp(name.start, "field.", 6) == 0;
        if (is_field)
            name = (vxr_chars){name.start + 6, name.length - 6};
        const bool in_list =
            is_field && name.length > 1 && name.start[1] >= '0' && name.start[1] <= '9';
        name.length = in_list ? 1 : name.length;
        VXR_TRY(add_cell(root, name, in_list, values->fields[i], line));
    }
    return VXR_OK;
}

/* `ros2 topic echo --csv` has no header. CameraInfo's only field of varying length is D. */
enum {
    CELLS_BEFORE_D = 6,
    CELLS_AFTER_D = 9 + 9 + 12 + 7,
};

static bool is_printed_camera_info(vxr_text *text, vxr_row *cells)
{
    vxr_chars line;
    if (!vxr_text_line(text, &line))
        return false;
    vxr_row_split_cells(cells, line, ',');
    if (cells->count < CELLS_BEFORE_D + CELLS_AFTER_D || cells->count > VXR_MAX_FIELDS)
        return false;
    const vxr_chars last = cells->fields[cells->count - 1];
    return vxr_chars_is(last, "false") || vxr_chars_is(last, "true");
}

static vxr_status fill_from_camera_info(vxr_yaml *root, const vxr_row *cells, int line)
{
    const struct {
        const char *name;
        int count; /* 0 for a single value */
    } fields[] = {{"height"},
                  {"width"},
                  {"distortion_model"},
                  {"D", cells->count - CELLS_BEFORE_D - CELLS_AFTER_D},
                  {"K", 9},
                  {"R", 9},
                  {"P", 12}};
    const vxr_chars *cell = cells->fields + 3;
    for (size_t i = 0; i < VXR_COUNT_OF(fields); i++) {
        const bool is_list = i >= 3;
        for (int k = 0; k < (is_list ? fields[i].count : 1); k++, cell++)
            if (cell->length)
                VXR_TRY(add_cell(root, vxr_chars_of(fields[i].name), is_list, *cell, line));
    }
    return VXR_OK;
}

/* Leaves *root NULL if the text has no keys. After a failure it may still need destroying. */
static vxr_status make_tree(vxr_yaml **root, vxr_text *text, bool *from_table)
{
    if (is_xml(text))
        return vxr_yaml_from_xml(root, text);
    if (is_yaml(*text))
        return vxr_yaml_parse(root, text);
    if (has_key(*text, '='))
        return vxr_yaml_from_ini(root, text);
    vxr_row names, values;
    vxr_text rest = *text;
    if (is_printed_camera_info(&rest, &values)) {
        VXR_TRY(vxr_yaml_create(root, text));
        return fill_from_camera_info(*root, &values, rest.line);
    }
    rest = *text;
    if (!(*from_table = is_table(&rest, &names, &values)))
        return VXR_OK;
    VXR_TRY(vxr_yaml_create(root, text));
    VXR_TRY(fill_from_table(*root, &names, &values, rest.line));
    /* A topic's messages repeat its lens, but other tables have a row for each camera. */
    if (vxr_yaml_get(*root, "fx") && vxr_text_row(&rest, &names) && vxr_row_holds_data(&names))
        return vxr_text_fail(
            &rest, "this is a second camera; keep the row of the one that took the images");
    return VXR_OK;
}

vxr_status vxr_draft_keys(vxr_draft *draft, vxr_text *text, bool *found)
{
    vxr_yaml *root = NULL;
    bool from_table = false;
    vxr_status status = make_tree(&root, text, &from_table);
    *found = root != NULL;
    if (status == VXR_OK && root)
        status = vxr_draft_tree(draft, root);
    if (from_table && vxr_yaml_get(root, "fx"))
        draft->format = "fx,fy,cx,cy";
    vxr_yaml_destroy(&root);
    return status;
}
