/* The library's options, as flags. */
#include <stdio.h>
#include <string.h>

#include "cli.h"

void cli_name_option(char *text, size_t size, const char *field, const char *value)
{
    static const char *const renamed[][2] = {
        {"calibration", "intrinsics"}, {"colour_calibration", "colour_intrinsics"},
        {"is_static", "static"},       {"stereo_pairs", "stereo"},
        {"topics", "topic"},
    };
    for (size_t i = 0; i < sizeof renamed / sizeof *renamed; i++)
        if (strcmp(field, renamed[i][0]) == 0)
            field = renamed[i][1];
    const bool has_value = value && strcmp(value, "true") != 0;
    snprintf(text, size, "--%s%s%s", field, has_value ? " " : "", has_value ? value : "");
    for (char *c = text; *c && *c != ' '; c++)
        if (*c == '_')
            *c = '-';
}
