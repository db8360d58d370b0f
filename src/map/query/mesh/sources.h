/* The surface blocks of a map or a snapshot, as the whole mesh takes them. */
#ifndef VXR_MESH_SOURCES_H
#define VXR_MESH_SOURCES_H

#include "map/map.h"
#include "map/query/mesh/whole_items.h"

typedef struct vxr_mesh_sources {
    double voxel;
    size_t count;
    vxr_mesh_source *list; /* on the host, sorted; free it with vxr_free, after a failure too */
} vxr_mesh_sources;

/* Both refuse a map that has no surface layer. */
vxr_status vxr_map_sources(vxr_job *job, vxr_map *map, vxr_mesh_sources *sources);
vxr_status vxr_snapshot_sources(const vxr_snapshot *snapshot, vxr_mesh_sources *sources);

#endif
