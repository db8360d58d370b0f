/* Paths as text. Nothing here depends on the locale. */
#include <stdio.h>
#include <string.h>

#include "io/formats/files/files.h"

enum {
    TIME_STAMP_DIGITS = 9
};

static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : (unsigned char)letter;
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

typedef struct number {
    const char *whole, *fraction; /* without leading and trailing zeros */
    size_t whole_digits, fraction_digits;
} number;

static number take_number(const char **text)
{
    const char *whole = *text + strspn(*text, "0");
    number taken = {whole, "", count_digits(whole), 0};
    *text = whole + taken.whole_digits;
    if (taken.whole_digits >= TIME_STAMP_DIGITS && **text == '.' && count_digits(*text + 1)) {
        taken.fraction = *text + 1;
        taken.fraction_digits = count_digits(taken.fraction);
        *text = taken.fraction + taken.fraction_digits;
        while (taken.fraction_digits && taken.fraction[taken.fraction_digits - 1] == '0')
            taken.fraction_digits--;
    }
    return taken;
}

static int compare_numbers(number a, number b)
{
    if (a.whole_digits != b.whole_digits)
        return a.whole_digits < b.whole_digits ? -1 : 1;
    int order = memcmp(a.whole, b.whole, a.whole_digits);
    if (order == 0)
        order = memcmp(a.fraction, b.fraction, VXR_MIN(a.fraction_digits, b.fraction_digits));
    if (order == 0)
        order = (a.fraction_digits > b.fraction_digits) - (a.fraction_digits < b.fraction_digits);
    return order;
}

int vxr_natural_compare(const char *a, const char *b)
{
    for (const char *x = a, *y = b; *x || *y;) {
        const int order = count_digits(x) && count_digits(y)
                              ? compare_numbers(take_number(&x), take_number(&y))
                              : lower(*x++) - lower(*y++);
        if (order != 0)
            return order;
    }
    return strcmp(a, b);
}

char *vxr_path_join(const char *folder, const char *name)
{
    if (name[0] == '/' || !folder[0])
        return vxr_strdup(name);
    const size_t length = strlen(folder), size = length + strlen(name) + 2;
    char *path = vxr_alloc(size, 1, "a path");
    if (path)
        snprintf(path, size, "%s%s%s", folder, folder[length - 1] == '/' ? "" : "/", name);
    return path;
}

const char *vxr_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *vxr_path_extension(const char *path)
{
    const char *name = vxr_path_name(path), *dot = strrchr(name, '.');
    return dot ? dot : name + strlen(name);
}

bool vxr_path_has_extension(const char *path, const char *extension)
{
    const char *actual = vxr_path_extension(path);
    while (*extension && lower(*actual) == *extension) {
        actual++;
        extension++;
    }
    return !*actual && !*extension;
}

const char *vxr_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}
