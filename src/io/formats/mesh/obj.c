/* Wavefront OBJ, with each vertex's colour after its position, as MeshLab and Blender have it. */
#include "writers.h"

#include <math.h>

#include "io/formats/text/text.h"

enum {
    LONGEST_LINE = 1200, /* three doubles of any size, printed in full */
};

static void write_vertex(const vxr_mesh_target *target, size_t index, int decimals)
{
    const vxr_mesh *mesh = target->mesh;
    const float *position = mesh->positions[index], *normal = mesh->normals[index];
    const uint8_t *colour = mesh->colours[index];
    char line[LONGEST_LINE];
    vxr_format_c(line, sizeof line, "v %.*f %.*f %.*f", decimals, mesh->origin[0] + position[0],
                 decimals, mesh->origin[1] + position[1], decimals, mesh->origin[2] + position[2]);
    fputs_unlocked(line, target->file);
    if (target->is_coloured) {
        vxr_format_c(line, sizeof line, " %.4f %.4f %.4f", colour[0] / 255.0, colour[1] / 255.0,
                     colour[2] / 255.0);
        fputs_unlocked(line, target->file);
    }
    vxr_format_c(line, sizeof line, "\nvn %.4f %.4f %.4f\n", normal[0], normal[1], normal[2]);
    fputs_unlocked(line, target->file);
}

vxr_status vxr_obj_write(const vxr_mesh_target *target)
{
    const vxr_mesh *mesh = target->mesh;
    /* To a thousandth of a voxel, which keeps apart all vertices that differ. */
    const int decimals = (int)VXR_CLAMP(ceil(log10(1000 / mesh->voxel)), 1, 17);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        write_vertex(target, i, decimals);
    for (size_t i = 0; i < mesh->triangle_count; i++) {
        const uint32_t *corners = mesh->triangles[i];
        const unsigned a = corners[0] + 1, b = corners[1] + 1, c = corners[2] + 1;
        fprintf(target->file, "f %u//%u %u//%u %u//%u\n", a, a, b, b, c, c);
    }
    if (target->is_far)
        vxr_warn(target->options.listener,
                 "%s is so far from the origin that a program which reads it into 32 bits will "
                 "round it",
                 target->path);
    return VXR_OK;
}
