/* A map's mesh, as a picture and a page show it: in the places of the view, and with no specks. A
 * mesh that has no colour at all is coloured by height. */
#ifndef VXR_IO_MAP_DRAWN_MESH_H
#define VXR_IO_MAP_DRAWN_MESH_H

#include <voxrig/mesh.h>

#include "view.h"

/* The page gets these as they are. */
typedef struct vxr_drawn_vertex {
    vxr_vector place;
    int8_t normal[3];  /* 127 long */
    bool is_furniture; /* and so is not taken off when it is seen from behind, as a wall is */
    uint8_t colour[4]; /* the last is 255 if a camera saw it, and so has lit it already */
} vxr_drawn_vertex;

typedef struct vxr_drawn_mesh {
    size_t vertex_count, triangle_count;
    vxr_drawn_vertex *vertices;
    uint32_t (*triangles)[3]; /* the source's */
    bool is_coloured;
    vxr_mesh *source;
} vxr_drawn_mesh;

typedef struct vxr_mesh_setting {
    const char *path; /* for messages */
    const vxr_shell *shell;
    const vxr_view *view;
    const vxr_map_write_options *options;
    size_t most_triangles;
} vxr_mesh_setting;

/* `drawn` starts as zeros, and may be destroyed after a failure too. It stays empty for a map with
 * no surface, and with a warning for one whose mesh is too large. */
vxr_status vxr_drawn_mesh_create(vxr_drawn_mesh *drawn, const vxr_saved_map *map,
                                 const vxr_mesh_setting *setting);
void vxr_drawn_mesh_destroy(vxr_drawn_mesh *drawn);

static inline vxr_vector vxr_vertex_normal(const vxr_drawn_vertex *vertex)
{
    return vxr_scaled((vxr_vector){vertex->normal[0], vertex->normal[1], vertex->normal[2]},
                      1.0F / 127);
}

#endif
