/* Structs that start with their size, from programs built for an older or a newer voxrig. */
#include <string.h>

#include "base/common.h"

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
