/* What mesh_file.c dispatches to. The mesh has triangles, and all its numbers make sense. */
#ifndef VXR_IO_MESH_WRITERS_H
#define VXR_IO_MESH_WRITERS_H

#include <string.h>

#include <voxrig/io/mesh_file.h>
#include <voxrig/io/output.h>

#include "base/common.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are written as they lie");

typedef struct vxr_mesh_target {
    const char *path;
    FILE *file; /* a failed write is noticed when the file is finished */
    const vxr_mesh *mesh;
    vxr_mesh_write_options options;
    bool is_coloured;
    bool is_far;           /* its origin is not zero */
    float low[3], high[3]; /* of the positions */
} vxr_mesh_target;

typedef vxr_status vxr_mesh_writer(const vxr_mesh_target *target);

vxr_mesh_writer vxr_glb_write, vxr_obj_write, vxr_ply_write, vxr_stl_write;

static inline void vxr_mesh_put(const vxr_mesh_target *target, const void *data, size_t bytes)
{
    fwrite_unlocked(data, 1, bytes, target->file);
}

#endif
