/* The library's options, as keyword arguments. */
#include "binding.h"

#include <ctype.h>

static const char *keyword_of(const char *field)
{
    static const char *const renamed[][2] = {
        {"calibration", "intrinsics"}, {"colour_calibration", "colour_intrinsics"},
        {"decimation", "decimate"},    {"is_static", "static"},
        {"remove_flying", "flying"},   {"stereo_pairs", "stereo"},
        {"topics", "topic"},
    };
    for (size_t i = 0; i < sizeof renamed / sizeof *renamed; i++)
        if (strcmp(field, renamed[i][0]) == 0)
            return renamed[i][1];
    return field;
}

static bool is_made_of(const char *text, const char *characters)
{
    return !text[strspn(text, characters)];
}

void name_argument(char *text, size_t size, const char *field, const char *value)
{
    const char *keyword = keyword_of(field);
    if (!value)
        snprintf(text, size, "`%s`", keyword);
    else if (strcmp(value, "true") == 0)
        snprintf(text, size, "%s=True", keyword);
    else if (is_made_of(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") ||
             (isdigit((unsigned char)value[value[0] == '-']) &&
              is_made_of(value, "0123456789.e+-")))
        snprintf(text, size, "%s=%s", keyword, value);
    else
        snprintf(text, size, "%s=\"%s\"", keyword, value);
}
