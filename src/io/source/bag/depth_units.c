#include "depth_units.h"

#include <math.h>

vxr_status vxr_depth_units_add(vxr_depth_units *units, double received, double scale)
{
    if (scale == 0 || (units->count && units->changes[units->count - 1].scale == scale))
        return VXR_OK;
    if (units->count == VXR_MAX_UNIT_CHANGES)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "its unit of depth changes more than %d times, which is the limit",
                        VXR_MAX_UNIT_CHANGES);
    VXR_TRY(vxr_reserve(&units->changes, &units->capacity, units->count + 1, sizeof *units->changes,
                        "units of depth"));
    units->changes[units->count++] = (vxr_unit_change){received, scale};
    return VXR_OK;
}

double vxr_depth_units_during(const vxr_depth_units *units, double first, double last)
{
    double largest = 0;
    for (size_t i = 0; i < units->count && (i == 0 || units->changes[i].received <= last); i++)
        largest = fmax(units->changes[i].received <= first ? 0 : largest, units->changes[i].scale);
    return largest;
}

void vxr_depth_rescale(const vxr_pixels *depth, double ratio)
{
    for (int y = 0; y < depth->height; y++) {
        uint16_t *row = vxr_pixels_row(depth, y);
        for (int x = 0; x < depth->width; x++)
            row[x] = row[x] == UINT16_MAX ? 0 : (uint16_t)fmin(row[x] * ratio + 0.5, UINT16_MAX);
    }
}
