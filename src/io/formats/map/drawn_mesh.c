#include "drawn_mesh.h"

#include <string.h>

enum {
    SPECK = 12, /* the area of an island that only clutters a picture, in faces of a voxel */
    BEARINGS = 32,
};

/* Furniture is lower than the first, and further than the second inside the map's outline. */
#define FURNITURE_HEIGHT 1.2
#define WALL_DEPTH 0.12

static vxr_status make_mesh(const vxr_saved_map *map, const vxr_mesh_setting *setting,
                            vxr_mesh **mesh)
{
    vxr_mesh_options options;
    VXR_TRY(VXR_READ_OPTIONS(&options, setting->options->mesh));
    options.struct_size = sizeof options;
    if (options.min_island == 0)
        options.min_island = SPECK * map->voxel * map->voxel;
    VXR_TRY(map->live ? vxr_map_mesh(map->stream, map->live, mesh, &options)
                      : vxr_snapshot_mesh(map->snapshot, mesh, &options));
    if ((*mesh)->triangle_count <= setting->most_triangles)
        return VXR_OK;
    return vxr_fail(VXR_ERROR_LIMIT, "its %zu triangles are more than the %zu that it can hold",
                    (*mesh)->triangle_count, setting->most_triangles);
}

static vxr_drawn_vertex drawn_vertex(const vxr_drawn_mesh *drawn, size_t index,
                                     const vxr_mesh_setting *setting)
{
    const vxr_mesh *mesh = drawn->source;
    vxr_drawn_vertex vertex = {0};
    float place[3];
    for (int axis = 0; axis < 3; axis++) {
        const double metres = mesh->origin[axis] + mesh->positions[index][axis];
        place[axis] = (float)(metres / setting->shell->voxel - setting->shell->origin[axis]);
        vertex.normal[axis] = (int8_t)lrintf(127 * mesh->normals[index][axis]);
    }
    vertex.place = (vxr_vector){place[0], place[1], place[2]};
    const vxr_vector by_height = vxr_view_colour(setting->view, vertex.place);
    const uint8_t tint[4] = {(uint8_t)by_height.x, (uint8_t)by_height.y, (uint8_t)by_height.z};
    memcpy(vertex.colour, drawn->is_coloured ? mesh->colours[index] : tint, sizeof tint);
    return vertex;
}

static void find_furniture(vxr_drawn_mesh *drawn, const vxr_mesh_setting *setting)
{
    const vxr_view *view = setting->view;
    const float voxel = (float)setting->shell->voxel;
    vxr_drawn_vertex *const first = drawn->vertices, *const end = first + drawn->vertex_count;
    for (vxr_drawn_vertex *vertex = first; vertex < end; vertex++)
        vertex->is_furniture =
            vxr_dot(vertex->place, view->up) < view->low + FURNITURE_HEIGHT / voxel;
    for (int i = 0; i < BEARINGS; i++) {
        const vxr_vector outward =
            vxr_turned(view->along_walls, vxr_cross(view->up, view->along_walls),
                       i * 360 * VXR_DEGREE / BEARINGS);
        float outermost = -INFINITY;
        for (const vxr_drawn_vertex *vertex = first; vertex < end; vertex++)
            outermost = VXR_MAX(outermost, vxr_dot(vertex->place, outward));
        const float wall = outermost - fmaxf(WALL_DEPTH / voxel, 3);
        for (vxr_drawn_vertex *vertex = first; vertex < end; vertex++)
            vertex->is_furniture &= vxr_dot(vertex->place, outward) < wall;
    }
}

vxr_status vxr_drawn_mesh_create(vxr_drawn_mesh *drawn, const vxr_saved_map *map,
                                 const vxr_mesh_setting *setting)
{
    if (!vxr_saved_has_surface(map))
        return VXR_OK;
    const vxr_status status = make_mesh(map, setting, &drawn->source);
    if (status == VXR_ERROR_LIMIT) {
        vxr_warn(setting->options->listener, "%s shows voxels, and not the surface: %s",
                 setting->path, vxr_message());
        return VXR_OK;
    }
    VXR_TRY(status);
    const vxr_mesh *mesh = drawn->source;
    drawn->vertices = vxr_alloc(mesh->vertex_count, sizeof *drawn->vertices, "a mesh to draw");
    if (!drawn->vertices)
        return VXR_ERROR_MEMORY;
    drawn->vertex_count = mesh->vertex_count;
    drawn->triangle_count = mesh->triangle_count;
    drawn->triangles = mesh->triangles;
    for (size_t i = 0; i < mesh->vertex_count; i++)
        drawn->is_coloured |= mesh->colours[i][3] != 0;
    for (size_t i = 0; i < mesh->vertex_count; i++)
        drawn->vertices[i] = drawn_vertex(drawn, i, setting);
    find_furniture(drawn, setting);
    return VXR_OK;
}

void vxr_drawn_mesh_destroy(vxr_drawn_mesh *drawn)
{
    vxr_free(drawn->vertices);
    vxr_mesh_destroy(&drawn->source);
    *drawn = (vxr_drawn_mesh){0};
}
