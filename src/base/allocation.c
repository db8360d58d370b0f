/* Host memory. Only tests use the counters, and they link both libraries statically, so that there
 * is one copy of each. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"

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

void vxr_allocation_kept_for_good(void)
{
    live_allocations--;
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
