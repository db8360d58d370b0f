/* The mesh files that a URDF names. */
#ifndef VXR_IO_URDF_MESHES_H
#define VXR_IO_URDF_MESHES_H

#include "base/common.h"

/* Turns a package://, file:// or plain name into the path of a file that exists, which the caller
 * frees. `urdf` is the URDF's path, and `packages` as in vxr_urdf_options (packages.c). */
vxr_status vxr_find_mesh(const char *name, const char *urdf, const char *packages, char **path);

/* Nine floats a triangle, in the file's own axes, which the caller frees (mesh_reader.c). */
vxr_status vxr_read_triangles(const char *path, const double scale[3], float **corners,
                              size_t *count);

#endif
