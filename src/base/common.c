#include "base/common.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static atomic_long successes_left = -1;
static atomic_long live_allocations;

void vxr_allocation_fail_after(long successes)
{
    successes_left = successes;
}

bool vxr_allocation_failure_pending(void)
{
    return successes_left >= 0;
}

long vxr_live_host_allocations(void)
{
    return live_allocations;
}

bool vxr_allocation_must_fail(void)
{
    return successes_left >= 0 && successes_left-- == 0;
}

static void *counted(void *fresh, const void *old, size_t count, size_t size, const char *what)
{
    if (!fresh)
        (void)vxr_fail(VXR_ERROR_MEMORY, "out of host memory for %s (%zu x %zu bytes)", what, count,
                       size);
    else if (!old)
        live_allocations++;
    return fresh;
}

static bool may_allocate(size_t count, size_t size)
{
    return (size == 0 || count <= PTRDIFF_MAX / size) && !vxr_allocation_must_fail();
}

void *vxr_alloc(size_t count, size_t size, const char *what)
{
    void *fresh = may_allocate(count, size) ? calloc(VXR_MAX(count * size, 1), 1) : NULL;
    return counted(fresh, NULL, count, size, what);
}

void *vxr_realloc(void *old, size_t count, size_t size, const char *what)
{
    const void *existed = old ? what : NULL;
    void *fresh = may_allocate(count, size) ? realloc(old, VXR_MAX(count * size, 1)) : NULL;
    return counted(fresh, existed, count, size, what);
}

char *vxr_strdup(const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = vxr_alloc(size, 1, "a text");
    return copy ? memcpy(copy, text, size) : NULL;
}

void vxr_free(void *pointer)
{
    if (pointer)
        live_allocations--;
    free(pointer);
}

vxr_status vxr_reserve(void *items, size_t *capacity, size_t count, size_t size, const char *what)
{
    if (count <= *capacity)
        return VXR_OK;
    const size_t grown = VXR_MAX(count, *capacity + *capacity / 2 + 8);
    void *array;
    memcpy(&array, items, sizeof array);
    if (!(array = vxr_realloc(array, grown, size, what)))
        return VXR_ERROR_MEMORY;
    memcpy(items, &array, sizeof array);
    *capacity = grown;
    return VXR_OK;
}

static vxr_status read_struct_size(const void *given, size_t *size)
{
    memcpy(size, given, sizeof *size);
    if (*size < sizeof *size || *size > 4096 || *size % sizeof *size)
        return vxr_fail(VXR_ERROR_ARGUMENT,
                        "struct_size is %zu; make the struct with VXR_OPTIONS or VXR_SIZED", *size);
    return VXR_OK;
}

vxr_status vxr_read_options(void *local, size_t size, const void *given)
{
    memset(local, 0, size);
    if (given) {
        size_t given_size;
        VXR_TRY(read_struct_size(given, &given_size));
        for (size_t i = size; i < given_size; i++)
            if (((const char *)given)[i])
                return vxr_fail(VXR_ERROR_ARGUMENT,
                                "an option is set that voxrig " VXR_VERSION " does not have; the "
                                "program was built for a later version");
        memcpy(local, given, VXR_MIN(size, given_size));
    }
    memcpy(local, &size, sizeof size);
    return VXR_OK;
}

vxr_status vxr_write_result(void *given, const void *local, size_t size)
{
    if (!given)
        return vxr_fail(VXR_ERROR_ARGUMENT, "the struct for the result is NULL");
    size_t given_size;
    VXR_TRY(read_struct_size(given, &given_size));
    memset(given, 0, given_size);
    memcpy(given, local, VXR_MIN(size, given_size));
    memcpy(given, &given_size, sizeof given_size);
    return VXR_OK;
}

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

double vxr_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
