#include "map/query/mesh/arrays.h"

#include <math.h>

#include <voxrig/surface.h>

#define DEFAULT_MIN_WEIGHT 0.01

vxr_status vxr_mesh_create(vxr_mesh **mesh, const vxr_mesh *shape)
{
    vxr_mesh *made = vxr_realloc(NULL, 1, sizeof *made + vxr_mesh_bytes(shape), "a mesh");
    if (!made)
        return VXR_ERROR_MEMORY;
    *made = *shape;
    vxr_mesh_lay_out(made, made + 1);
    *mesh = made;
    return VXR_OK;
}

void vxr_mesh_destroy(vxr_mesh **mesh)
{
    if (!mesh)
        return;
    vxr_free(*mesh);
    *mesh = NULL;
}

vxr_status vxr_mesh_read_options(vxr_mesh_options *options, const vxr_mesh_options *given,
                                 int *min_weight)
{
    VXR_TRY(VXR_READ_OPTIONS(options, given));
    if (!(options->min_weight >= 0 && options->min_weight <= VXR_MAX_MESH_WEIGHT))
        return vxr_fail(VXR_ERROR_ARGUMENT, "min_weight is %g; it must be from 0 to %d",
                        options->min_weight, VXR_MAX_MESH_WEIGHT);
    if (!(options->min_island >= 0) || isinf(options->min_island))
        return vxr_fail(VXR_ERROR_ARGUMENT, "min_island is %g; it must be an area, from 0 up",
                        options->min_island);
    const double weight = options->min_weight > 0 ? options->min_weight : DEFAULT_MIN_WEIGHT;
    *min_weight = (int)ceil(weight * VXR_SURFACE_WEIGHT_ONE);
    return VXR_OK;
}
