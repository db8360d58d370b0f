/* The mesh of docs/mesh.md, made slowly, with no table of cases and no code of the library's. */
#ifndef TESTS_MESH_ORACLE_H
#define TESTS_MESH_ORACLE_H

#include <voxrig/mesh.h>

/* For a snapshot near the origin; `min_weight` is in the voxels' own units. */
vxr_mesh oracle_mesh(const vxr_snapshot *snapshot, int min_weight);
void oracle_mesh_free(vxr_mesh *mesh);

#endif
