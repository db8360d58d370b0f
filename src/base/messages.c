/* Putting the text of messages together. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/common.h"

void vxr_message_prefix(const char *operation)
{
    if (strncmp(vxr_message(), operation, strlen(operation)) != 0)
        (void)vxr_fail(VXR_ERROR_ARGUMENT, "%s: %s", operation, vxr_message());
}

void vxr_append(char *text, size_t size, const char *format, ...)
{
    const size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}

vxr_short_text vxr_bytes_text(size_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    vxr_short_text result;
    if (bytes < 1024) {
        snprintf(result.text, sizeof result.text, "%zu bytes", bytes);
        return result;
    }
    size_t unit = 0;
    for (; bytes >= (size_t)1024 * 1024; unit++)
        bytes /= 1024;
    const size_t tenths = (bytes * 10 + 512) / 1024;
    snprintf(result.text, sizeof result.text, "%zu.%zu %s", tenths / 10, tenths % 10, units[unit]);
    return result;
}
