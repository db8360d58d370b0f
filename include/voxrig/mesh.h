/* Triangles from a map's surface layer, whole or block by block; docs/mesh.md gives the rule. They
 * are the same bits, in the same order, on every device.
 *
 * Each call sees the map between two frames, so it is safe while other threads add them. A map
 * without the layer is refused; one that has seen no surface gives an empty mesh. */
#ifndef VOXRIG_MESH_H
#define VOXRIG_MESH_H

#include <voxrig/map.h>

VXR_BEGIN_API

/* Triangles that meet share their vertices. Structs of this type come in arrays, and never grow. */
typedef struct vxr_mesh {
    double voxel;
    /* A vertex lies at origin + position, in metres. The origin is zero unless the mesh is so far
     * away, from 16,384 voxels on, that floats would round it. */
    double origin[3];
    size_t vertex_count, triangle_count;
    float (*positions)[3];
    float (*normals)[3]; /* of length 1, towards free space */
    /* sRGB red, green and blue, then 255. Where no colour was seen: light grey, then 0. */
    uint8_t (*colours)[4];
    uint32_t (*triangles)[3]; /* anticlockwise as seen from free space */
} vxr_mesh;

/* The largest min_weight. */
#define VXR_MAX_MESH_WEIGHT 255

typedef struct vxr_mesh_options {
    size_t struct_size;
    /* Voxels with less weight count as unseen. 1 is one reading, head on from 1 m. The default,
     * 0.01, leaves out what was only glimpsed: once, edge on and from afar. */
    double min_weight;
    double min_island; /* square metres; a smaller connected part is dropped; default 0 */
} vxr_mesh_options;

/* The whole mesh in host memory, which the caller owns. Blocks. A surface that is more than two
 * million voxels wide gives VXR_ERROR_LIMIT; a watch has no such limit. */
vxr_status vxr_map_mesh(vxr_stream *stream, vxr_map *map, vxr_mesh **mesh,
                        const vxr_mesh_options *options);

/* The same mesh from a tidy snapshot, on the CPU. */
vxr_status vxr_snapshot_mesh(const vxr_snapshot *snapshot, vxr_mesh **mesh,
                             const vxr_mesh_options *options);

void vxr_mesh_destroy(vxr_mesh **mesh);

/* The arrays of a vxr_mesh, in the memory of the map's device. The caller releases each. */
typedef struct vxr_mesh_buffers {
    size_t struct_size;
    double origin[3];
    size_t vertex_count, triangle_count;
    vxr_buffer positions, normals, colours, triangles;
} vxr_mesh_buffers;

/* Fills `mesh`, whose handles must be empty. It blocks until the counts are known; the filling is
 * queued. With min_island the mesh passes through the host. */
vxr_status vxr_map_mesh_buffers(vxr_stream *stream, vxr_map *map, vxr_mesh_buffers *mesh,
                                const vxr_mesh_options *options);

/* Keeping a mesh up to date */

/* One block's triangles, with their own copy of the vertices on its borders. In order of place,
 * the pieces have exactly the triangles of the whole mesh. Neither this nor its list ever grows. */
typedef struct vxr_mesh_piece {
    vxr_voxel place; /* of the block: its first voxel is 8 times this */
    vxr_mesh mesh;   /* replaces the block's last one; with no triangles, the piece is gone */
} vxr_mesh_piece;

typedef struct vxr_mesh_changes {
    size_t count;
    const vxr_mesh_piece *pieces; /* sorted by x, then y, then z */
} vxr_mesh_changes;

/* What one consumer has been told of a map's mesh. A map may have many. One thread at a time. */
typedef struct vxr_mesh_watch vxr_mesh_watch;

/* The map must outlive the watch. min_island is refused, since no block can tell an island. */
vxr_status vxr_mesh_watch_create(vxr_mesh_watch **watch, vxr_map *map,
                                 const vxr_mesh_options *options);
void vxr_mesh_watch_destroy(vxr_mesh_watch **watch);

/* The pieces that differ from what this watch gave before: at first, all. Blocks. They are in host
 * memory that belongs to the watch, until its next call. After a failure, the next call makes up
 * for what was missed. */
vxr_status vxr_mesh_watch_update(vxr_stream *stream, vxr_mesh_watch *watch,
                                 vxr_mesh_changes *changes);

VXR_END_API

#endif
