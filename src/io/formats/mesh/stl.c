/* Binary STL. It has only floats, so a mesh that is far away is measured from its own origin. */
#include "writers.h"

#include <math.h>

#include "io/formats/text/text.h"

enum {
    HEADER_BYTES = 80
};

static void write_triangle(const vxr_mesh_target *target, const uint32_t corners[3])
{
    struct {
        float normal[3], corners[3][3];
    } facet;
    for (int i = 0; i < 3; i++)
        memcpy(facet.corners[i], target->mesh->positions[corners[i]], sizeof facet.corners[i]);
    double normal[3];
    for (int axis = 0; axis < 3; axis++) {
        const int u = (axis + 1) % 3, v = (axis + 2) % 3;
        const float *a = facet.corners[0], *b = facet.corners[1], *c = facet.corners[2];
        normal[axis] = ((double)b[u] - a[u]) * ((double)c[v] - a[v]) -
                       ((double)b[v] - a[v]) * ((double)c[u] - a[u]);
    }
    const double length = hypot(hypot(normal[0], normal[1]), normal[2]);
    for (int axis = 0; axis < 3; axis++)
        facet.normal[axis] = length > 0 ? (float)(normal[axis] / length) : 0;
    const uint16_t attribute_bytes = 0;
    vxr_mesh_put(target, &facet, sizeof facet);
    vxr_mesh_put(target, &attribute_bytes, sizeof attribute_bytes);
}

vxr_status vxr_stl_write(const vxr_mesh_target *target)
{
    const vxr_mesh *mesh = target->mesh;
    char origin[HEADER_BYTES], header[HEADER_BYTES] = "";
    vxr_format_c(origin, sizeof origin, "%.14g %.14g %.14g", mesh->origin[0], mesh->origin[1],
                 mesh->origin[2]);
    snprintf(header, sizeof header, "voxrig mesh, metres from %s", origin);
    const uint32_t count = (uint32_t)mesh->triangle_count;
    vxr_mesh_put(target, header, sizeof header);
    vxr_mesh_put(target, &count, sizeof count);
    for (size_t i = 0; i < count; i++)
        write_triangle(target, mesh->triangles[i]);
    if (target->is_far)
        vxr_warn(target->options.listener,
                 "%s is measured from the point %s, as STL's 32 bits would round a mesh so far "
                 "away; .ply keeps the map's coordinates",
                 target->path, origin);
    return VXR_OK;
}
