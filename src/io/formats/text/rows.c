/* Lines, comments, fields and titles. */
#include "text.h"

#include <string.h>

/* The next line as it stands. */
static bool take_line(vxr_text *text, vxr_chars *line)
{
    if (text->next >= text->size)
        return false;
    const char *start = text->data + text->next;
    const char *end = memchr(start, '\n', text->size - text->next);
    *line = (vxr_chars){start, end ? (size_t)(end - start) : text->size - text->next};
    text->next += line->length + 1;
    text->line++;
    return true;
}

/* What a spreadsheet writes for a value that it could not compute. It must not hide the row. */
static bool starts_with_error_value(const char *at, size_t length)
{
    static const char *const errors[] = {"#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NAME?", "#NUM!"};
    for (size_t i = 0; i < VXR_COUNT_OF(errors); i++)
        if (length >= strlen(errors[i]) && memcmp(at, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

/* Where the comment starts, or the line's length. */
static size_t find_comment(vxr_chars line)
{
    bool quoted = false;
    for (size_t i = 0; i < line.length; i++) {
        const char *at = line.start + i;
        quoted ^= *at == '"';
        if (quoted || (i > 0 && !vxr_is_space(at[-1])))
            continue;
        if ((*at == '#' && !starts_with_error_value(at, line.length - i)) || *at == '%' ||
            (*at == '/' && i + 1 < line.length && at[1] == '/'))
            return i;
    }
    return line.length;
}

static vxr_chars without_comment(vxr_chars line)
{
    return vxr_chars_trim((vxr_chars){line.start, find_comment(line)});
}

bool vxr_text_line(vxr_text *text, vxr_chars *line)
{
    for (vxr_chars whole; take_line(text, &whole);) {
        *line = without_comment(whole);
        if (line->length)
            return true;
    }
    return false;
}

static bool separates(char c, bool commas_separate)
{
    return vxr_is_space(c) || c == ';' || c == '[' || c == ']' || c == '(' || c == ')' ||
           (c == ',' && commas_separate);
}

/* "(0.5)" may be a spreadsheet's -0.5, so its brackets stay and it passes for no number. */
static const char *end_of_lone_bracket(const char *at, const char *end)
{
    if (*at != '(')
        return NULL;
    const char *digit = at + 1;
    while (digit < end && strchr("0123456789.", *digit))
        digit++;
    return digit > at + 1 && digit < end && *digit == ')' ? digit + 1 : NULL;
}

/* Takes a field from the start of `rest`; false if none is left. */
static bool take_field(vxr_chars *rest, bool commas_separate, vxr_chars *field)
{
    const char *at = rest->start, *end = at + rest->length;
    while (at < end && separates(*at, commas_separate) && !end_of_lone_bracket(at, end))
        at++;
    if (at == end)
        return false;
    const char *closing = *at == '"' ? memchr(at + 1, '"', (size_t)(end - at - 1)) : NULL;
    if (closing) {
        *field = vxr_chars_trim((vxr_chars){at + 1, (size_t)(closing - at - 1)});
        at = closing + 1;
    } else if (*at == '(') {
        *field = (vxr_chars){at, (size_t)(end_of_lone_bracket(at, end) - at)};
        at += field->length;
    } else {
        field->start = at;
        while (at < end && !separates(*at, commas_separate))
            at++;
        field->length = (size_t)(at - field->start);
    }
    *rest = (vxr_chars){at, (size_t)(end - at)};
    return true;
}

/* True of "1,5;2" and "1,5 2,5", and not of "1,5", "1, 5" or "1,5,2 3". */
static bool commas_are_decimal(vxr_chars line)
{
    int fields = 0;
    double value;
    for (vxr_chars field; take_field(&line, false, &field); fields++) {
        if (!memchr(field.start, ',', field.length))
            continue;
        const bool inside = field.start[0] != ',' && field.start[field.length - 1] != ',';
        if (!inside || !vxr_chars_number(field, &value))
            return false;
    }
    return fields > 1;
}

void vxr_row_split(vxr_row *row, vxr_chars line)
{
    row->line = line;
    row->count = 0;
    const bool commas_separate = memchr(line.start, ',', line.length) && !commas_are_decimal(line);
    for (vxr_chars field; take_field(&line, commas_separate, &field);) {
        if (!field.length)
            continue;
        if (row->count < VXR_MAX_FIELDS)
            row->fields[row->count] = field;
        row->count++;
    }
}

static vxr_chars unquoted(vxr_chars cell)
{
    cell = vxr_chars_trim(cell);
    const bool quoted =
        cell.length > 1 && cell.start[0] == '"' && cell.start[cell.length - 1] == '"';
    return quoted ? vxr_chars_trim((vxr_chars){cell.start + 1, cell.length - 2}) : cell;
}

void vxr_row_split_cells(vxr_row *row, vxr_chars line, char separator)
{
    row->line = line;
    row->count = 0;
    bool quoted = false;
    int index = 0;
    for (size_t start = 0, at = 0; at <= line.length; at++) {
        quoted ^= at < line.length && line.start[at] == '"';
        if (at < line.length && (quoted || line.start[at] != separator))
            continue;
        const vxr_chars cell = unquoted((vxr_chars){line.start + start, at - start});
        if (index < VXR_MAX_FIELDS)
            row->fields[index] = cell;
        index++;
        if (cell.length)
            row->count = index;
        start = at + 1;
    }
}

bool vxr_text_row(vxr_text *text, vxr_row *row)
{
    for (vxr_chars line; vxr_text_line(text, &line);) {
        vxr_row_split(row, line);
        if (row->count)
            return true;
    }
    return false;
}

/* A row of numbers with a typing mistake in its first is data, so that it is not lost. A title may
 * start with a number, if only words follow. */
bool vxr_row_holds_data(const vxr_row *row)
{
    const int kept = VXR_MIN(row->count, VXR_MAX_FIELDS);
    double value;
    int numbers = 0;
    for (int i = 0; i < kept; i++)
        numbers += vxr_chars_number(row->fields[i], &value);
    return 2 * numbers > kept || (numbers > 1 && vxr_chars_number(row->fields[0], &value));
}

static vxr_chars without_comment_mark(vxr_chars line)
{
    line = vxr_chars_trim(line);
    while (line.length && strchr("#%/", *line.start))
        line = (vxr_chars){line.start + 1, line.length - 1};
    return vxr_chars_trim(line);
}

bool vxr_text_heading(vxr_text *text, vxr_chars *line)
{
    for (vxr_chars whole; take_line(text, &whole);) {
        *line = without_comment(whole);
        if (!line->length)
            *line = without_comment_mark(whole);
        if (line->length)
            return true;
    }
    return false;
}

bool vxr_text_skip_header(vxr_text *text, vxr_row *header)
{
    if (header)
        vxr_row_split(header, vxr_chars_of(""));
    vxr_text before = *text;
    for (vxr_chars line; take_line(text, &line); before = *text) {
        vxr_row row;
        vxr_row_split(&row, without_comment(line));
        if (vxr_row_holds_data(&row)) {
            *text = before;
            return true;
        }
        if (!row.count)
            vxr_row_split(&row, without_comment_mark(line));
        if (header && row.count)
            *header = row;
    }
    return false;
}

vxr_status vxr_row_numbers(const vxr_text *text, const vxr_row *row, int first, int count,
                           double *values)
{
    if (first + count > row->count)
        return vxr_text_fail(text, "it has %d values, and needs %d", row->count, first + count);
    if (first + count > VXR_MAX_FIELDS)
        return vxr_text_fail(text, "it has %d values, and the limit is %d", row->count,
                             VXR_MAX_FIELDS);
    for (int i = first; i < first + count; i++)
        if (!vxr_chars_number(row->fields[i], &values[i - first]))
            return vxr_text_fail(text, "value %d, \"%.*s\", is not a number", i + 1,
                                 VXR_CHARS(row->fields[i]));
    return VXR_OK;
}

vxr_status vxr_text_numbers(vxr_text *text, double *values, int capacity, int *count)
{
    int total = 0;
    vxr_text_skip_header(text, NULL);
    for (vxr_row row; vxr_text_row(text, &row); total += row.count) {
        if (row.count > capacity - total)
            return vxr_text_fail(text, "there are more than %d numbers", capacity);
        VXR_TRY(vxr_row_numbers(text, &row, 0, row.count, values + total));
    }
    *count = total;
    return VXR_OK;
}
