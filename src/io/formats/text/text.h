/* Text as people save it. This is the one place that knows about encodings, line ends, comments,
 * separators, titles and the spelling of numbers. Nothing here depends on the locale. */
#ifndef VXR_IO_TEXT_TEXT_H
#define VXR_IO_TEXT_TEXT_H

#include <stdio.h>

#include "base/common.h"

/* Files (text.c) */

#define VXR_MAX_TEXT_BYTES ((size_t)1 << 30)

typedef struct vxr_text {
    const char *name; /* borrowed; for messages */
    char *data;       /* all of it as UTF-8, with \n alone ending lines, no BOM and a final NUL */
    size_t size;
    size_t next; /* where the next line starts */
    int line;    /* the number of the line read last, from 1 */
} vxr_text;

/* ICU tells the encoding and converts it. Binary data is refused. `path` must outlive the text. */
vxr_status vxr_text_read(vxr_text *text, const char *path);
vxr_status vxr_text_decode(vxr_text *text, const char *name, const void *bytes, size_t size);
/* The same, with ICU shown only the first `sample` bytes, since it takes 0.15 us for each. */
vxr_status vxr_text_read_by_sample(vxr_text *text, const char *path, int sample);
void vxr_text_destroy(vxr_text *text);
void vxr_text_rewind(vxr_text *text);

/* Sets the message to "NAME, line N: ..." and returns VXR_ERROR_FORMAT. */
#define vxr_text_fail(text, ...) (vxr_text_complain(text, __VA_ARGS__), VXR_ERROR_FORMAT)
void vxr_text_complain(const vxr_text *text, const char *format, ...) VXR_PRINTF(2);

/* Characters (chars.c) */

/* A part of a text, with no NUL after it. Print it with "%.*s" and VXR_CHARS(chars). */
typedef struct vxr_chars {
    const char *start;
    size_t length;
} vxr_chars;

#define VXR_CHARS(chars) (int)VXR_MIN((chars).length, 80), (chars).start

static inline bool vxr_is_space(char c)
{
    return c == ' ' || c == '\t';
}

vxr_chars vxr_chars_of(const char *string);
vxr_chars vxr_chars_trim(vxr_chars chars);
bool vxr_chars_is(vxr_chars chars, const char *word); /* in any letter case */

/* Lower-case letters and digits alone, so that "Pos X", "pos_x" and "pos.x" are one name. */
typedef struct vxr_simple_name {
    char text[96];
} vxr_simple_name;

vxr_simple_name vxr_chars_simplify(vxr_chars chars);

/* Whether the first `length` characters of `name` are one of `words`, which spaces separate. A word
 * that starts with a star stands for any name that ends so. */
bool vxr_name_among(const char *name, size_t length, const char *words);

/* Lines and fields (rows.c) */

/* The next line that holds something, trimmed and without its comment; false at the end. A comment
 * starts with #, % or //, at the start of a line or after a space. */
bool vxr_text_line(vxr_text *text, vxr_chars *line);

#define VXR_MAX_FIELDS 64

typedef struct vxr_row {
    vxr_chars line;
    int count; /* may exceed VXR_MAX_FIELDS; the rest are not kept */
    vxr_chars fields[VXR_MAX_FIELDS];
} vxr_row;

/* Splits at spaces, tabs, semicolons, brackets and commas, except commas that can only be decimal
 * ones. Quotes hold a field together, and are dropped. */
void vxr_row_split(vxr_row *row, vxr_chars line);

/* Splits at one separator only, as CSV does: cells may be empty or hold spaces. Empty cells at the
 * end are not counted. */
void vxr_row_split_cells(vxr_row *row, vxr_chars line, char separator);

/* Whether a row is numbers, and not a title or a header. */
bool vxr_row_holds_data(const vxr_row *row);

/* The next line that holds something, even if that is a comment, whose mark is then left off. */
bool vxr_text_heading(vxr_text *text, vxr_chars *line);

/* The next line that has a field. */
bool vxr_text_row(vxr_text *text, vxr_row *row);

/* Moves past titles and headers to the first row of numbers, and gives the last row
 * before it, commented out or not, in `header` (which may be NULL). False if there is none. */
bool vxr_text_skip_header(vxr_text *text, vxr_row *header);

/* The `count` fields from `first` on. A failure names the line and the field. */
vxr_status vxr_row_numbers(const vxr_text *text, const vxr_row *row, int first, int count,
                           double *values);

/* Every number from here to the end, after any titles: a matrix, say. Fails beyond `capacity`. */
vxr_status vxr_text_numbers(vxr_text *text, double *values, int capacity, int *count);

/* Numbers (numbers.c) */

/* All of `chars` as a correctly rounded number, with a decimal point or comma. "nan" and "inf" are
 * numbers too, so check what you get. */
bool vxr_chars_number(vxr_chars chars, double *value);
bool vxr_chars_integer(vxr_chars chars, int64_t *value);

/* The fewest digits that read back as the same double; .text lasts to the end of the statement. */
typedef struct vxr_number_text {
    char text[32];
} vxr_number_text;

vxr_number_text vxr_number_format(double value);

/* snprintf and fprintf with a decimal point, whatever the locale. */
int vxr_format_c(char *buffer, size_t size, const char *format, ...) VXR_PRINTF(3);
void vxr_print_c(FILE *file, const char *format, ...) VXR_PRINTF(2);

#endif
