/* A map's surface, as pictures and as meshes. */
#include "options.h"

OBJECT_KIND(mesh_watch, vxr_mesh_watch_destroy)

FUNCTION(map_has_surface)
{
    vxr_map *map;
    PARSE("O&", to_map, &map);
    return PyBool_FromLong(vxr_map_has_surface(map));
}

FUNCTION(map_render_surface)
{
    vxr_stream *stream;
    vxr_map *map;
    vxr_camera *camera;
    optional_pose pose;
    vxr_surface_images images = VXR_SIZED(vxr_surface_images);
    PARSE("O&O&O&O&dKKK", to_stream, &stream, to_map, &map, to_camera, &camera, to_pose, &pose,
          &images.max_range, &images.depth.id, &images.normals.id, &images.colour.id);
    return none_if(CALL(vxr_map_render_surface(stream, map, camera, pose.given, &images)));
}

static void mesh_buffers_destroy(vxr_mesh_buffers **mesh)
{
    (void)vxr_buffer_release(&(*mesh)->positions);
    (void)vxr_buffer_release(&(*mesh)->normals);
    (void)vxr_buffer_release(&(*mesh)->colours);
    (void)vxr_buffer_release(&(*mesh)->triangles);
    free(*mesh);
}

OBJECT_KIND(mesh_buffers, mesh_buffers_destroy)

/* The mesh on the device, its counts and its origin. */
FUNCTION(map_mesh)
{
    vxr_stream *stream;
    vxr_map *map;
    vxr_mesh_options options;
    PARSE("O&O&O&", to_stream, &stream, to_map, &map, to_mesh_options, &options);
    vxr_mesh_buffers *mesh = malloc(sizeof *mesh);
    if (!mesh)
        return PyErr_NoMemory();
    *mesh = VXR_SIZED(vxr_mesh_buffers);
    PyObject *capsule = capsule_of(&mesh_buffers_kind, mesh, NULL);
    if (!capsule || !CALL(vxr_map_mesh_buffers(stream, map, mesh, &options))) {
        Py_XDECREF(capsule);
        return NULL;
    }
    return Py_BuildValue("Nkk(ddd)", capsule, mesh->vertex_count, mesh->triangle_count,
                         mesh->origin[0], mesh->origin[1], mesh->origin[2]);
}

FUNCTION(mesh_copy)
{
    vxr_stream *stream;
    vxr_mesh_buffers *mesh, target;
    PARSE("O&O&KKKK", to_stream, &stream, to_mesh_buffers, &mesh, &target.positions.id,
          &target.normals.id, &target.colours.id, &target.triangles.id);
    return none_if(!mesh->triangle_count ||
                   (CALL(vxr_buffer_copy(stream, mesh->positions, target.positions)) &&
                    CALL(vxr_buffer_copy(stream, mesh->normals, target.normals)) &&
                    CALL(vxr_buffer_copy(stream, mesh->colours, target.colours)) &&
                    CALL(vxr_buffer_copy(stream, mesh->triangles, target.triangles))));
}

FUNCTION(map_save_mesh)
{
    vxr_stream *stream;
    vxr_map *map;
    const char *path;
    vxr_mesh_options options;
    vxr_mesh_write_options writing = {sizeof writing, .listener = mailbox};
    PARSE("O&O&yO&i", to_stream, &stream, to_map, &map, &path, to_mesh_options, &options,
          &writing.up);
    vxr_mesh *mesh = NULL;
    const bool is_saved = CALL(vxr_mesh_file_check(path)) &&
                          CALL(vxr_map_mesh(stream, map, &mesh, &options)) &&
                          CALL(vxr_mesh_file_write(path, mesh, &writing));
    vxr_mesh_destroy(&mesh);
    return none_if(is_saved);
}

FUNCTION(mesh_watch_create)
{
    vxr_map *map;
    vxr_mesh_options options;
    PARSE("O&O&", to_map, &map, to_mesh_options, &options);
    vxr_mesh_watch *watch = NULL;
    if (!CALL(vxr_mesh_watch_create(&watch, map, &options)))
        return NULL;
    return capsule_of(&mesh_watch_kind, watch, arguments);
}

static PyObject *tuple_of_piece(const vxr_mesh_piece *piece)
{
    const vxr_mesh *mesh = &piece->mesh;
    return Py_BuildValue(
        "(iii)(ddd)(NNNN)", piece->place.x, piece->place.y, piece->place.z, mesh->origin[0],
        mesh->origin[1], mesh->origin[2],
        copy_of_rows(mesh->positions, mesh->vertex_count, sizeof *mesh->positions),
        copy_of_rows(mesh->normals, mesh->vertex_count, sizeof *mesh->normals),
        copy_of_rows(mesh->colours, mesh->vertex_count, sizeof *mesh->colours),
        copy_of_rows(mesh->triangles, mesh->triangle_count, sizeof *mesh->triangles));
}

FUNCTION(mesh_watch_update)
{
    vxr_stream *stream;
    vxr_mesh_watch *watch;
    PARSE("O&O&", to_stream, &stream, to_mesh_watch, &watch);
    vxr_mesh_changes changes;
    if (!CALL(vxr_mesh_watch_update(stream, watch, &changes)))
        return NULL;
    PyObject *pieces = PyTuple_New((Py_ssize_t)changes.count);
    for (size_t i = 0; pieces && i < changes.count; i++) {
        PyObject *piece = tuple_of_piece(&changes.pieces[i]);
        if (!piece || PyTuple_SetItem(pieces, (Py_ssize_t)i, piece) < 0)
            Py_CLEAR(pieces);
    }
    return pieces;
}

PyMethodDef surface_functions[] = {
    ENTRY(map_has_surface), ENTRY(map_render_surface), ENTRY(map_mesh),          ENTRY(mesh_copy),
    ENTRY(map_save_mesh),   ENTRY(mesh_watch_create),  ENTRY(mesh_watch_update), {0}};
