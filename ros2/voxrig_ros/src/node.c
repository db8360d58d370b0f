#include "node.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <rcl/error_handling.h>

#include "log.h"

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double node_time(const node *node)
{
    const int64_t sim_time = node->sim_time;
    return sim_time < 0 ? seconds_on(CLOCK_REALTIME) : (double)sim_time / 1e9;
}

double steady_time(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

static vxr_status resolve(const node *node, const char *topic, char **resolved)
{
    return rcl_checked(rcl_node_resolve_name(&node->rcl, topic, rcl_get_default_allocator(), false,
                                             false, resolved),
                       "use \"%s\" as the name of a topic", topic);
}

vxr_status node_resolve(node *node, const char **topic)
{
    char *resolved = NULL;
    VXR_TRY(resolve(node, *topic, &resolved));
    *topic = node_keep(resolved);
    free(resolved);
    return *topic ? VXR_OK : VXR_ERROR_MEMORY;
}

bool node_remaps(const node *node, const char *topic)
{
    char *resolved = NULL;
    const bool is_remapped = resolve(node, topic, &resolved) || strcmp(resolved, topic) != 0;
    free(resolved);
    return is_remapped;
}

vxr_status rcl_checked(rcl_ret_t result, const char *doing, ...)
{
    if (result == RCL_RET_OK)
        return VXR_OK;
    char what[512];
    va_list arguments;
    va_start(arguments, doing);
    vsnprintf(what, sizeof what, doing, arguments);
    va_end(arguments);
    const vxr_status status =
        rcl_error_is_set()
            ? vxr_fail(VXR_ERROR_DRIVER, "cannot %s: %s", what, rcl_get_error_state()->message)
            : vxr_fail(VXR_ERROR_DRIVER, "cannot %s: rcl's error %d", what, (int)result);
    rcl_reset_error();
    return status;
}

void rcl_cleaned(rcl_ret_t result)
{
    log_failure(rcl_checked(result, "clean up"));
}

/* Memory */

typedef struct allocation {
    struct allocation *next;
    alignas(max_align_t) char bytes[];
} allocation;

static allocation *allocations;

void *node_alloc(size_t count, size_t size)
{
    allocation *fresh = calloc(1, sizeof *fresh + count * size);
    if (!fresh) {
        out_of_memory();
        return NULL;
    }
    fresh->next = allocations;
    allocations = fresh;
    return fresh->bytes;
}

const char *node_keep(const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = node_alloc(size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

void node_free_all(void)
{
    while (allocations) {
        allocation *next = allocations->next;
        free(allocations);
        allocations = next;
    }
}

vxr_status out_of_memory(void)
{
    return vxr_fail(VXR_ERROR_MEMORY, "the node is out of memory");
}
