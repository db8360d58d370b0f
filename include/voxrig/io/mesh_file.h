/* Mesh files; docs/mesh.md describes each. These calls block. */
#ifndef VOXRIG_IO_MESH_FILE_H
#define VOXRIG_IO_MESH_FILE_H

#include <voxrig/mesh.h>
#include <voxrig/up.h>

VXR_BEGIN_API

typedef struct vxr_mesh_write_options {
    size_t struct_size;
    /* The map's up. glTF's is +y, so a .glb's node turns the one to the other; its vertices stay
     * as they are. By default nothing is turned. */
    vxr_up up;
    vxr_listener listener;
} vxr_mesh_write_options;

/* Writes a mesh, whole or not at all. The extension, in any letter case, picks the format:
 *
 *   .ply, .glb, .obj  shared vertices with normals, and with colours if any was seen
 *   .stl              triangles alone
 *
 * A mesh with no triangles is refused, and a file of that name is left as it was. */
vxr_status vxr_mesh_file_write(const char *path, const vxr_mesh *mesh,
                               const vxr_mesh_write_options *options);

/* Whether the extension is one of those (VXR_ERROR_ARGUMENT if not) and the file could be made, so
 * that a long job can fail before it starts. */
vxr_status vxr_mesh_file_check(const char *path);

VXR_END_API

#endif
