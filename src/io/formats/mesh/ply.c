/* Binary PLY. A mesh that is far from the origin gets doubles. */
#include "writers.h"

static void write_header(const vxr_mesh_target *target)
{
    FILE *file = target->file;
    fprintf(file, "ply\nformat binary_little_endian 1.0\nelement vertex %zu\n",
            target->mesh->vertex_count);
    for (const char *axis = "xyz"; *axis; axis++)
        fprintf(file, "property %s %c\n", target->is_far ? "double" : "float", *axis);
    fputs("property float nx\nproperty float ny\nproperty float nz\n", file);
    if (target->is_coloured)
        fputs("property uchar red\nproperty uchar green\nproperty uchar blue\n", file);
    fprintf(file, "element face %zu\nproperty list uchar int vertex_indices\nend_header\n",
            target->mesh->triangle_count);
}

static void write_vertex(const vxr_mesh_target *target, size_t index)
{
    const vxr_mesh *mesh = target->mesh;
    const float *position = mesh->positions[index];
    const double exact[3] = {mesh->origin[0] + position[0], mesh->origin[1] + position[1],
                             mesh->origin[2] + position[2]};
    if (target->is_far)
        vxr_mesh_put(target, exact, sizeof exact);
    else
        vxr_mesh_put(target, position, sizeof *mesh->positions);
    vxr_mesh_put(target, mesh->normals[index], sizeof *mesh->normals);
    if (target->is_coloured)
        vxr_mesh_put(target, mesh->colours[index], 3);
}

vxr_status vxr_ply_write(const vxr_mesh_target *target)
{
    const vxr_mesh *mesh = target->mesh;
    write_header(target);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        write_vertex(target, i);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        putc_unlocked(3, target->file);
        vxr_mesh_put(target, mesh->triangles[i], sizeof *mesh->triangles);
    }
    if (target->is_far)
        vxr_warn(target->options.listener,
                 "%s has 64-bit coordinates, as the mesh is too far from the origin for 32 bits; "
                 "some programs round or refuse them",
                 target->path);
    return VXR_OK;
}
