/* Numbers to and from text, in the C locale whatever the program's is. */
#include "text.h"

#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 400 /* DBL_MAX printed with %f has 316 characters */
};

static locale_t the_c_locale;

/* glibc and musl return a static object for "C", so this cannot fail. */
static void find_c_locale(void)
{
    the_c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static locale_t c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_c_locale);
    return the_c_locale;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Rewrites 1,234.5 or 1.234,5 as 1234.5, and 1,5 as 1.5. False if the groups are not of three. */
static bool respell(char *number)
{
    char *comma = strrchr(number, ','), *point = strrchr(number, '.');
    if (!comma)
        return true;
    char *decimal = point && point > comma ? point : comma;
    const char thousands = *decimal == ',' ? '.' : ',';
    char *out = number;
    for (const char *at = number; *at; at++) {
        if (*at != thousands)
            *out++ = at == decimal ? '.' : *at;
        else if (at == number || !is_digit(at[-1]) || strspn(at + 1, "0123456789") != 3)
            return false;
    }
    *out = '\0';
    return true;
}

bool vxr_chars_number(vxr_chars chars, double *value)
{
    char number[LONGEST_NUMBER + 1];
    if (!chars.length || chars.length > LONGEST_NUMBER)
        return false;
    memcpy(number, chars.start, chars.length);
    number[chars.length] = '\0';
    /* strtod would also take leading spaces, hexadecimal and "nan(...)". */
    if (strcspn(number, " \t\n\v\f\rxX(") != chars.length || !respell(number))
        return false;
    char *end;
    const double result = strtod_l(number, &end, c_locale());
    if (*end)
        return false;
    *value = result;
    return true;
}

bool vxr_chars_integer(vxr_chars chars, int64_t *value)
{
    const bool has_sign = chars.length && (*chars.start == '-' || *chars.start == '+');
    const int sign = has_sign && *chars.start == '-' ? -1 : 1;
    if (chars.length == has_sign)
        return false;
    int64_t result = 0;
    for (size_t i = has_sign; i < chars.length; i++)
        if (!is_digit(chars.start[i]) || __builtin_mul_overflow(result, 10, &result) ||
            __builtin_add_overflow(result, sign * (chars.start[i] - '0'), &result))
            return false;
    *value = result;
    return true;
}

int vxr_format_c(char *buffer, size_t size, const char *format, ...)
{
    const locale_t previous = uselocale(c_locale());
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    uselocale(previous);
    return length;
}

void vxr_print_c(FILE *file, const char *format, ...)
{
    const locale_t previous = uselocale(c_locale());
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    uselocale(previous);
}

vxr_number_text vxr_number_format(double value)
{
    vxr_number_text result;
    /* %g drops trailing zeros, so 15 digits also cover every shorter form. */
    for (int digits = 15; digits <= 17; digits++) {
        vxr_format_c(result.text, sizeof result.text, "%.*g", digits, value);
        if (strtod_l(result.text, NULL, c_locale()) == value)
            break;
    }
    return result;
}
