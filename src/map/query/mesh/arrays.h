/* What the whole mesh and the watch share on the host. */
#ifndef VXR_MESH_ARRAYS_H
#define VXR_MESH_ARRAYS_H

#include <voxrig/mesh.h>

#include "base/common.h"

enum {
    VXR_VERTEX_BYTES = 28, /* position, normal and colour */
    VXR_TRIANGLE_BYTES = 12,
};

VXR_INLINE size_t vxr_mesh_bytes(const vxr_mesh *mesh)
{
    return mesh->vertex_count * VXR_VERTEX_BYTES + mesh->triangle_count * VXR_TRIANGLE_BYTES;
}

/* Points the arrays of a mesh that has its counts at vxr_mesh_bytes of memory, one after another.
 */
VXR_INLINE void vxr_mesh_lay_out(vxr_mesh *mesh, void *memory)
{
    mesh->positions = (float(*)[3])memory;
    mesh->normals = mesh->positions + mesh->vertex_count;
    mesh->colours = (uint8_t(*)[4])(mesh->normals + mesh->vertex_count);
    mesh->triangles = (uint32_t(*)[3])(mesh->colours + mesh->vertex_count);
}

/* A host mesh with the voxel size, origin and counts of `shape`, laid out so. */
vxr_status vxr_mesh_create(vxr_mesh **mesh, const vxr_mesh *shape);

/* Also gives min_weight in the voxels' own units. */
vxr_status vxr_mesh_read_options(vxr_mesh_options *options, const vxr_mesh_options *given,
                                 int *min_weight);

vxr_status vxr_mesh_drop_islands(vxr_mesh *mesh, double min_area);

#endif
