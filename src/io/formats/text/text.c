/* From a file's bytes to clean UTF-8. */
#include "text.h"

#include <stdarg.h>
#include <stdio.h>

#include "io/formats/files/files.h"

enum {
    END_OF_FILE_MARK = 0x1A,
    NO_BREAK_SPACE = 0xA0,
    MINUS_SIGN = 0x2212,
    BYTE_ORDER_MARK = 0xFEFF,
    MALFORMED = -1,
};

typedef struct cursor {
    const uint8_t *at, *end;
} cursor;

/* Takes one character from a cursor that is not at its end. */
typedef int32_t decoder(cursor *in);

static int32_t next_utf8(cursor *in)
{
    const uint8_t lead = *in->at++;
    if (lead < 0x80)
        return lead;
    const int more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
    if (lead < 0xC2 || lead > 0xF4 || in->end - in->at < more)
        return MALFORMED;
    int32_t code = lead & (0x3F >> more);
    for (int i = 0; i < more; i++) {
        if ((*in->at & 0xC0) != 0x80)
            return MALFORMED;
        code = code << 6 | (*in->at++ & 0x3F);
    }
    static const int32_t lowest[] = {0, 0x80, 0x800, 0x10000};
    const bool surrogate = code >= 0xD800 && code < 0xE000;
    return code < lowest[more] || code > 0x10FFFF || surrogate ? MALFORMED : code;
}

static int32_t next_windows_1252(cursor *in)
{
    /* The rest is Latin-1. The five unassigned bytes stand for themselves. */
    static const uint16_t from_0x80[32] = {
        0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178};
    const uint8_t byte = *in->at++;
    return byte >= 0x80 && byte < 0xA0 ? from_0x80[byte - 0x80] : byte;
}

static int32_t next_unit(cursor *in, int high_byte)
{
    if (in->end - in->at < 2)
        return MALFORMED;
    const int32_t unit = in->at[high_byte] << 8 | in->at[1 - high_byte];
    in->at += 2;
    return unit;
}

static int32_t next_utf16(cursor *in, int high_byte)
{
    const int32_t first = next_unit(in, high_byte);
    if (first < 0xD800 || first >= 0xE000)
        return first;
    const int32_t second = next_unit(in, high_byte);
    if (first >= 0xDC00 || second < 0xDC00 || second >= 0xE000)
        return MALFORMED;
    return 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00);
}

static int32_t next_utf16_little(cursor *in)
{
    return next_utf16(in, 1);
}

static int32_t next_utf16_big(cursor *in)
{
    return next_utf16(in, 0);
}

/* UTF-16 shows by its mark, or by the zero byte of a first character in ASCII. */
static decoder *choose_decoder(cursor in)
{
    if (in.end - in.at >= 2) {
        if ((in.at[0] == 0xFF && in.at[1] == 0xFE) || (in.at[0] && !in.at[1]))
            return next_utf16_little;
        if ((in.at[0] == 0xFE && in.at[1] == 0xFF) || (!in.at[0] && in.at[1]))
            return next_utf16_big;
    }
    while (in.at < in.end)
        if (next_utf8(&in) == MALFORMED)
            return next_windows_1252;
    return next_utf8;
}

static char *put_utf8(char *out, int32_t code)
{
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> (6 * more));
    for (int i = more - 1; i >= 0; i--)
        *out++ = (char)(0x80 | (code >> (6 * i) & 0x3F));
    return out;
}

/* What a character stands for in a data file; 0 if nothing. */
static int32_t plain_form(int32_t code)
{
    switch (code) {
    case '\r':
        return '\n';
    case '\f':
    case '\v':
    case NO_BREAK_SPACE:
        return ' ';
    case MINUS_SIGN:
        return '-';
    case BYTE_ORDER_MARK: /* also in the middle, where files were joined */
    case END_OF_FILE_MARK:
        return 0;
    default:
        return code;
    }
}

static bool is_text(int32_t code)
{
    return code >= ' ' || (code >= '\t' && code <= '\r') || code == END_OF_FILE_MARK;
}

static vxr_status convert(vxr_text *text, cursor in, decoder *next)
{
    char *out = text->data;
    int line = 1;
    for (int32_t previous = 0; in.at < in.end;) {
        const int32_t code = next(&in);
        if (!is_text(code))
            return vxr_fail(VXR_ERROR_FORMAT, "%s is not a text file: line %d holds binary data",
                            text->name, line);
        const bool ends_pair = code == '\n' && previous == '\r';
        const int32_t plain = ends_pair ? 0 : plain_form(code);
        if (plain)
            out = put_utf8(out, plain);
        line += plain == '\n';
        previous = code;
    }
    *out = '\0';
    text->size = (size_t)(out - text->data);
    return VXR_OK;
}

vxr_status vxr_text_decode(vxr_text *text, const char *name, const void *bytes, size_t size)
{
    if (size > VXR_MAX_TEXT_BYTES)
        return vxr_fail(VXR_ERROR_LIMIT, "%s is larger than the limit of %s for a text file", name,
                        vxr_bytes_text(VXR_MAX_TEXT_BYTES).text);
    const uint8_t *start = size ? bytes : "";
    const cursor in = {start, start + size};
    decoder *next = choose_decoder(in);
    const size_t growth = next == next_utf8 ? 1 : 3;
    vxr_text result = {.name = name, .data = vxr_alloc(size + 1, growth, name)};
    if (!result.data)
        return VXR_ERROR_MEMORY;
    const vxr_status status = convert(&result, in, next);
    if (status == VXR_OK)
        *text = result;
    else
        vxr_text_destroy(&result);
    return status;
}

vxr_status vxr_text_read(vxr_text *text, const char *path)
{
    vxr_bytes bytes = {0};
    VXR_TRY(vxr_file_read(path, VXR_MAX_TEXT_BYTES, "a text file", &bytes));
    const vxr_status status = vxr_text_decode(text, vxr_input_name(path), bytes.data, bytes.size);
    vxr_free(bytes.data);
    return status;
}

void vxr_text_destroy(vxr_text *text)
{
    vxr_free(text->data);
    *text = (vxr_text){0};
}

void vxr_text_rewind(vxr_text *text)
{
    text->next = 0;
    text->line = 0;
}

void vxr_text_complain(const vxr_text *text, const char *format, ...)
{
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    vxr_fail(VXR_ERROR_FORMAT, "%s, line %d: %s", text->name, text->line, cause);
}
