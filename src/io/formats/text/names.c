#include <voxrig/io/names.h>

#include <string.h>

#include <unicode/uchar.h>
#include <unicode/utf8.h>

static bool is_printable(UChar32 code)
{
    const uint32_t controls = U_GC_CC_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK;
    return code == '\n' || code == '\t' ||
           !(U_GET_GC_MASK(code) & controls || U_IS_UNICODE_NONCHAR(code) ||
             u_hasBinaryProperty(code, UCHAR_BIDI_CONTROL));
}

static void copy(char *out, size_t size, const char *name, bool only_printable)
{
    const size_t length = strlen(name);
    size_t used = 0;
    for (size_t at = 0; at < length;) {
        UChar32 code;
        U8_NEXT_OR_FFFD((const uint8_t *)name, at, length, code);
        if (only_printable && !is_printable(code))
            code = '?';
        if (used + U8_LENGTH(code) >= size)
            break;
        U8_APPEND_UNSAFE(out, used, code);
    }
    if (size)
        out[used] = '\0';
}

void vxr_name_to_utf8(char *out, size_t size, const char *name)
{
    copy(out, size, name, false);
}

void vxr_name_to_printable(char *out, size_t size, const char *name)
{
    copy(out, size, name, true);
}
