/* Picks a mesh file's format, and checks the mesh once for all formats. */
#include "writers.h"

#include <float.h>
#include <math.h>

#include "io/formats/files/files.h"

typedef struct mesh_format {
    const char *extension;
    vxr_mesh_writer *write;
} mesh_format;

static const mesh_format formats[] = {
    {".ply", vxr_ply_write},
    {".glb", vxr_glb_write},
    {".obj", vxr_obj_write},
    {".stl", vxr_stl_write},
};

static vxr_status writer_for(const char *path, vxr_mesh_writer **write)
{
    for (size_t i = 0; i < VXR_COUNT_OF(formats); i++) {
        if (vxr_path_has_extension(path, formats[i].extension)) {
            *write = formats[i].write;
            return VXR_OK;
        }
    }
    return vxr_fail(VXR_ERROR_ARGUMENT,
                    "%s does not name a mesh format; end it with .ply, .glb, .obj or .stl", path);
}

vxr_status vxr_mesh_file_check(const char *path)
{
    VXR_REQUIRE(path);
    vxr_mesh_writer *write;
    VXR_TRY(writer_for(path, &write));
    return vxr_output_check(path);
}

static vxr_status check_triangles(const char *path, const vxr_mesh *mesh)
{
    if (!mesh->triangle_count)
        return vxr_fail(VXR_ERROR_FORMAT, "%s is not written, as the mesh has no triangles", path);
    if (!mesh->positions || !mesh->normals || !mesh->colours || !mesh->triangles)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: one of the mesh's arrays is NULL", path);
    if (VXR_MAX(mesh->vertex_count, mesh->triangle_count) > INT32_MAX)
        return vxr_fail(VXR_ERROR_LIMIT,
                        "%s: a mesh has at most %d vertices, and as many triangles", path,
                        INT32_MAX);
    for (size_t i = 0; i < mesh->triangle_count; i++)
        for (int corner = 0; corner < 3; corner++)
            if (mesh->triangles[i][corner] >= mesh->vertex_count)
                return vxr_fail(VXR_ERROR_ARGUMENT,
                                "%s: triangle %zu has vertex %u, but there are only %zu", path, i,
                                mesh->triangles[i][corner], mesh->vertex_count);
    return VXR_OK;
}

static vxr_status examine_vertices(vxr_mesh_target *target)
{
    const vxr_mesh *mesh = target->mesh;
    if (!(mesh->voxel > 0) ||
        !isfinite(mesh->voxel + mesh->origin[0] + mesh->origin[1] + mesh->origin[2]))
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s: the mesh's voxel size or origin makes no sense",
                        target->path);
    target->is_far = mesh->origin[0] != 0 || mesh->origin[1] != 0 || mesh->origin[2] != 0;
    memcpy(target->low, mesh->positions[0], sizeof target->low);
    memcpy(target->high, mesh->positions[0], sizeof target->high);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        target->is_coloured |= mesh->colours[i][3] != 0;
        for (int axis = 0; axis < 3; axis++) {
            const float position = mesh->positions[i][axis];
            if (!isfinite(position) || !isfinite(mesh->normals[i][axis]))
                return vxr_fail(VXR_ERROR_ARGUMENT, "%s: vertex %zu is not finite", target->path,
                                i);
            target->low[axis] = VXR_MIN(target->low[axis], position);
            target->high[axis] = VXR_MAX(target->high[axis], position);
        }
    }
    return VXR_OK;
}

/* An origin in the middle helps only a mesh that is far away, not one that is wide. */
static void warn_of_rounding(const vxr_mesh_target *target)
{
    double farthest = 0;
    for (int axis = 0; axis < 3; axis++)
        farthest = fmax(farthest, fmaxf(-target->low[axis], target->high[axis]));
    const double rounding = farthest * FLT_EPSILON / 2;
    if (rounding > target->mesh->voxel / 256)
        vxr_warn(target->options.listener,
                 "%s reaches %.0f m from its middle, so its vertices are rounded by up to %.2g mm",
                 target->path, farthest, 1000 * rounding);
}

vxr_status vxr_mesh_file_write(const char *path, const vxr_mesh *mesh,
                               const vxr_mesh_write_options *options)
{
    VXR_REQUIRE(path);
    VXR_REQUIRE(mesh);
    vxr_mesh_target target = {.path = path, .mesh = mesh};
    VXR_TRY(VXR_READ_OPTIONS(&target.options, options));
    if ((unsigned)target.options.up > VXR_UP_MINUS_Z)
        return vxr_fail(VXR_ERROR_ARGUMENT, "up is %d, which is no vxr_up", (int)target.options.up);
    vxr_mesh_writer *write;
    VXR_TRY(writer_for(path, &write));
    VXR_TRY(check_triangles(path, mesh));
    VXR_TRY(examine_vertices(&target));

    vxr_output *output = NULL;
    VXR_TRY(vxr_output_create(&output, path));
    target.file = vxr_output_file(output);
    VXR_TRY(vxr_output_finish(&output, write(&target)));
    warn_of_rounding(&target);
    return VXR_OK;
}
