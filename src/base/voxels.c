/* Owned, sorted lists of voxels. */
#include "base/common.h"
#include "base/snapshot.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS
};

vxr_status vxr_voxels_create(vxr_voxels **out, size_t count)
{
    vxr_voxels *list = vxr_alloc(1, sizeof *list, "a list of voxels");
    if (!list || !(list->voxels = vxr_alloc(count, sizeof *list->voxels, "a list of voxels"))) {
        vxr_free(list);
        return VXR_ERROR_MEMORY;
    }
    list->count = count;
    *out = list;
    return VXR_OK;
}

void vxr_voxels_destroy(vxr_voxels **voxels)
{
    if (!voxels || !*voxels)
        return;
    vxr_free((*voxels)->voxels);
    vxr_free(*voxels);
    *voxels = NULL;
}

static int32_t coordinate(const vxr_voxel *voxel, int axis)
{
    return axis == 0 ? voxel->x : axis == 1 ? voxel->y : voxel->z;
}

static size_t digit_of(const vxr_voxel *voxel, int axis, int32_t low, int shift)
{
    return ((uint32_t)coordinate(voxel, axis) - (uint32_t)low) >> shift & (DIGITS - 1);
}

/* A radix sort over just the bits that vary: for a room, one pass an axis. */
static void sort_by_axis(vxr_voxel **voxels, vxr_voxel **spare, size_t count, int axis)
{
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (size_t i = 0; i < count; i++) {
        low = VXR_MIN(low, coordinate(&(*voxels)[i], axis));
        high = VXR_MAX(high, coordinate(&(*voxels)[i], axis));
    }
    for (int shift = 0; ((int64_t)high - low) >> shift > 0; shift += DIGIT_BITS) {
        vxr_voxel *from = *voxels, *to = *spare;
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[digit_of(&from[i], axis, low, shift) + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[digit_of(&from[i], axis, low, shift)]++] = from[i];
        *voxels = to;
        *spare = from;
    }
}

vxr_status vxr_voxels_finish(vxr_voxels *list, vxr_status status, vxr_voxels **out)
{
    vxr_voxel *spare = status ? NULL : vxr_alloc(list->count, sizeof *spare, "sorting voxels");
    if (!spare) {
        vxr_voxels_destroy(&list);
        return status ? status : VXR_ERROR_MEMORY;
    }
    for (int axis = 2; axis >= 0; axis--)
        sort_by_axis(&list->voxels, &spare, list->count, axis);
    vxr_free(spare);
    *out = list;
    return VXR_OK;
}
