/* From a file's bytes to clean UTF-8. */
#include "text.h"

#include <stdarg.h>
#include <stdio.h>

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/utf8.h>

#include "io/formats/files/files.h"

enum {
    END_OF_FILE_MARK = 0x1A,
    NO_BREAK_SPACE = 0xA0,
    MINUS_SIGN = 0x2212,
    BYTE_ORDER_MARK = 0xFEFF,
    SAMPLE_BYTES = 1 << 18, /* that the encoding is told by */
    MOST_GROWTH = 3,        /* bytes of UTF-8 for one byte of any encoding */
    MERE_CHANCE = 10,       /* ICU's confidence in an encoding that nothing speaks for */
};

static vxr_status convert(vxr_text *text, int32_t capacity, const char *bytes, int32_t size,
                          int32_t sample)
{
    UErrorCode error = U_ZERO_ERROR;
    UCharsetDetector *detector = ucsdet_open(&error);
    ucsdet_setText(detector, bytes, VXR_MIN(size, sample), &error);
    const UCharsetMatch *match = ucsdet_detect(detector, &error);
    const bool known = match && ucsdet_getConfidence(match, &error) > MERE_CHANCE;
    if (known)
        text->size = (size_t)ucnv_convert("UTF-8", ucsdet_getName(match, &error), text->data,
                                          capacity, bytes, size, &error);
    ucsdet_close(detector);
    if (error == U_MEMORY_ALLOCATION_ERROR)
        return vxr_fail(VXR_ERROR_MEMORY, "out of host memory for %s", text->name);
    if (!known || U_FAILURE(error))
        return vxr_fail(VXR_ERROR_FORMAT,
                        "%s is not a text file, or has too few words to tell its encoding by; if "
                        "it is text, save it as UTF-8",
                        text->name);
    return VXR_OK;
}

/* What a character stands for in a data file; 0 if nothing. */
static UChar32 plain_form(UChar32 code)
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

static bool is_text(UChar32 code)
{
    return code >= ' ' || (code >= '\t' && code <= '\r') || code == END_OF_FILE_MARK;
}

/* In place, since no plain form is longer than what it stands for. */
static vxr_status make_plain(vxr_text *text)
{
    uint8_t *data = (uint8_t *)text->data;
    size_t kept = 0;
    int line = 1;
    UChar32 previous = 0;
    for (size_t at = 0; at < text->size;) {
        UChar32 code;
        U8_NEXT_UNSAFE(data, at, code);
        if (!is_text(code))
            return vxr_fail(VXR_ERROR_FORMAT, "%s is not a text file: line %d holds binary data",
                            text->name, line);
        const UChar32 plain = code == '\n' && previous == '\r' ? 0 : plain_form(code);
        if (plain)
            U8_APPEND_UNSAFE(data, kept, plain);
        line += plain == '\n';
        previous = code;
    }
    data[kept] = '\0';
    text->size = kept;
    return VXR_OK;
}

static vxr_status decode(vxr_text *text, const char *name, const void *bytes, size_t size,
                         int32_t sample)
{
    if (size > VXR_MAX_TEXT_BYTES)
        return vxr_fail(VXR_ERROR_LIMIT, "%s is larger than the limit of %s for a text file", name,
                        vxr_bytes_text(VXR_MAX_TEXT_BYTES).text);
    const size_t capacity = VXR_MIN(MOST_GROWTH * size, INT32_MAX - 1);
    vxr_text result = {.name = name, .data = vxr_alloc(capacity + 1, 1, name)};
    if (!result.data)
        return VXR_ERROR_MEMORY;
    vxr_status status =
        size ? convert(&result, (int32_t)capacity, bytes, (int32_t)size, sample) : VXR_OK;
    if (status == VXR_OK)
        status = make_plain(&result);
    if (status == VXR_OK)
        *text = result;
    else
        vxr_text_destroy(&result);
    return status;
}

vxr_status vxr_text_decode(vxr_text *text, const char *name, const void *bytes, size_t size)
{
    return decode(text, name, bytes, size, SAMPLE_BYTES);
}

vxr_status vxr_text_read(vxr_text *text, const char *path)
{
    return vxr_text_read_by_sample(text, path, SAMPLE_BYTES);
}

vxr_status vxr_text_read_by_sample(vxr_text *text, const char *path, int sample)
{
    vxr_bytes bytes = {0};
    VXR_TRY(vxr_file_read(path, VXR_MAX_TEXT_BYTES, "a text file", &bytes));
    const vxr_status status = decode(text, vxr_input_name(path), bytes.data, bytes.size, sample);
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
