/* Parsers for the values of options. */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

const char *cli_flag(const char *text, void *target)
{
    (void)text;
    *(bool *)target = true;
    return NULL;
}

const char *cli_text(const char *text, void *target)
{
    *(const char **)target = text;
    return *text ? NULL : "some text";
}

const char *cli_append(const char *text, void *target)
{
    cli_list *list = target;
    if (list->count == sizeof list->items / sizeof *list->items)
        return "at most 32 values";
    return cli_text(text, &list->items[list->count++]);
}

const char *cli_choose(const char *text, void *target)
{
    static char expected[200];
    cli_choice *choice = target;
    size_t length = 0;
    for (int i = 0; choice->names[i]; i++) {
        if (strcasecmp(text, choice->names[i]) == 0) {
            choice->index = i;
            return NULL;
        }
        const char *joint = i == 0 ? "" : choice->names[i + 1] ? ", " : " or ";
        snprintf(expected + length, sizeof expected - length, "%s%s", joint, choice->names[i]);
        length = strlen(expected);
    }
    return expected;
}

/* Returns what follows the number, or NULL if there is none. */
static const char *scan_int(const char *text, int *value)
{
    char *end;
    errno = 0;
    const long number = strtol(text, &end, 10);
    if (end == text || errno || number < INT_MIN || number > INT_MAX)
        return NULL;
    *value = (int)number;
    return end;
}

const char *cli_integer(const char *text, void *target)
{
    const char *end = scan_int(text, target);
    return end && !*end ? NULL : "a whole number";
}

const char *cli_natural(const char *text, void *target)
{
    return cli_integer(text, target) || *(int *)target < 1 ? "a whole number from 1" : NULL;
}

const char *cli_unsigned(const char *text, void *target)
{
    char *end;
    errno = 0;
    *(uint64_t *)target = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    const bool good = isdigit((unsigned char)*text) && !*end && !errno;
    return good ? NULL : "a whole number from 0 to 18446744073709551615";
}

const char *cli_number(const char *text, void *target)
{
    char *end;
    const double number = strtod(text, &end);
    *(double *)target = number;
    return end != text && !*end && isfinite(number) ? NULL : "a number";
}

const char *cli_positive(const char *text, void *target)
{
    return cli_number(text, target) || *(double *)target <= 0 ? "a number above 0" : NULL;
}

const char *cli_nonnegative(const char *text, void *target)
{
    return cli_number(text, target) || *(double *)target < 0 ? "a number from 0" : NULL;
}

const char *cli_bytes(const char *text, void *target)
{
    static const char units[] = "KMGT";
    char *end;
    double bytes = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        end += 1 + (end[1] == 'i');
    }
    end += toupper((unsigned char)*end) == 'B';
    if (*end || !(bytes >= 1 && bytes < 0x1p62))
        return "a size such as 512M or 2G";
    *(size_t *)target = (size_t)bytes;
    return NULL;
}

const char *cli_size(const char *text, void *target)
{
    cli_extent *size = target;
    const char *end = scan_int(text, &size->width);
    size->height = size->width;
    if (end && (*end == 'x' || *end == 'X'))
        end = scan_int(end + 1, &size->height);
    return end && !*end && size->width > 0 && size->height > 0 ? NULL
                                                               : "a size such as 5 or 7x3, from 1";
}
