#include "map/query/arguments.h"

#include "map/query/distance_items.h"

vxr_span vxr_claim_array(vxr_job *job, const char *role, vxr_buffer buffer, vxr_access access,
                         const char *type, size_t size, size_t count)
{
    const vxr_span span = vxr_job_buffer(job, role, buffer, access);
    const size_t alignment = VXR_MIN(size & (0 - size), sizeof(double));
    if (job->status)
        return span;
    if (span.element_size != size || (uintptr_t)span.data % alignment)
        job->status = vxr_fail(VXR_ERROR_ARGUMENT,
                               "%s has elements of %zu bytes, but must be an aligned buffer of %s, "
                               "which has %zu",
                               role, span.element_size, type, size);
    else if (count != SIZE_MAX && span.count != count)
        job->status = vxr_fail(VXR_ERROR_BOUNDS, "%s has %zu elements, but must have %zu", role,
                               span.count, count);
    return span;
}

vxr_status vxr_count_region(const vxr_region *region, size_t *count)
{
    const int32_t first[3] = {region->first.x, region->first.y, region->first.z};
    *count = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (region->size[axis] < 1 || region->size[axis] > VXR_MAX_REGION_SIDE ||
            first[axis] < -VXR_MAX_VOXEL_INDEX || first[axis] > VXR_MAX_VOXEL_INDEX)
            return vxr_fail(VXR_ERROR_ARGUMENT,
                            "along %c the region has %d voxels from %d; a side is from 1 to %d, "
                            "within the map's reach",
                            'x' + axis, region->size[axis], first[axis], VXR_MAX_REGION_SIDE);
        *count *= (size_t)region->size[axis];
    }
    if (*count > INT32_MAX)
        return vxr_fail(VXR_ERROR_LIMIT, "the region has %zu voxels, and may have at most %d",
                        *count, INT32_MAX);
    return VXR_OK;
}
