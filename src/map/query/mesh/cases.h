/* The triangles of a cube of eight voxels, for each way in which its corners can lie behind the
 * surface. Corner x + 2 y + 4 z is that bit of the case's number.
 *
 * Edge 4 a + u + 2 v runs along axis a. It lies at u on the next axis and at v on the one after,
 * where x comes after z. */
#ifndef VXR_MESH_CASES_H
#define VXR_MESH_CASES_H

#include "base/common.h"

VXR_BEGIN_C

enum {
    VXR_CUBE_CASES = 256,
    VXR_CUBE_TRIANGLES = 5, /* at most */
};

/* Four bits a number, from the lowest: how many triangles, then the three edges of each. */
typedef uint64_t vxr_cube_case;

/* The table, which is worked out at the first call. */
const vxr_cube_case *vxr_cube_cases(void);

VXR_INLINE int vxr_case_triangles(vxr_cube_case cube)
{
    return (int)(cube & 15);
}

VXR_INLINE int vxr_case_edge(vxr_cube_case cube, int triangle, int corner)
{
    return (int)(cube >> 4 * (1 + 3 * triangle + corner) & 15);
}

/* The corner at which an edge starts. */
VXR_INLINE int vxr_edge_start(int edge)
{
    const int turned = (edge & 3) << ((edge >> 2) + 1);
    return (turned | turned >> 3) & 7;
}

VXR_END_C

#endif
