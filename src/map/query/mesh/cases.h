/* The triangles of a cube of eight voxels, for each way in which its corners can lie behind the
 * surface. Corner x + 2 y + 4 z is that bit of the case's number. */
#ifndef VXR_MESH_CASES_H
#define VXR_MESH_CASES_H

#include "base/common.h"

VXR_BEGIN_C

enum {
    VXR_CUBE_CASES = 256,
    VXR_CUBE_TRIANGLES = 5, /* at most */
    VXR_EDGE_SLOTS = 3 * 9 * 9 * 9,
};

/* Numbers the edges that start at the voxels from 0 to 8. A cube's edges are at fixed distances
 * from its first, wherever it is. */
VXR_INLINE int vxr_edge_slot(int x, int y, int z, int axis)
{
    return ((axis * 9 + z) * 9 + y) * 9 + x;
}

typedef struct vxr_cube_case {
    uint16_t triangles;
    uint16_t slots[VXR_CUBE_TRIANGLES][3]; /* of their corners, for the cube at 0 */
} vxr_cube_case;

/* The table, which is worked out at the first call. */
const vxr_cube_case *vxr_cube_cases(void);

VXR_END_C

#endif
