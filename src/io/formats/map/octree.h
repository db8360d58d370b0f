/* What OctoMap's .bt and .ot files share: a text header, then a tree written depth first.
 *
 * A node at level n is a cube of 2^n voxels a side, and the root is centred on the origin. Child
 * c is the upper half in x if c & 1, in y if c & 2, and in z if c & 4. */
#ifndef VXR_IO_MAP_OCTREE_H
#define VXR_IO_MAP_OCTREE_H

#include "formats.h"

enum {
    VXR_BLOCK_LEVEL = 3,
    VXR_ROOT_LEVEL = 16,
    VXR_OCTREE_REACH = 1 << (VXR_ROOT_LEVEL - 1), /* voxels from the origin */
};

/* In .bt, a node that has children is two bits for each of them; leaves take no bytes. In .ot,
 * every node is its log-odds as a float, any colour, and one bit for each child that it has. */
enum {
    VXR_BT_UNKNOWN,
    VXR_BT_FREE,
    VXR_BT_OCCUPIED,
    VXR_BT_PARENT,
};

/* A ColorOcTree's node that has no colour is white. */
#define VXR_OCTREE_NO_COLOUR "\xFF\xFF\xFF"

/* The tree without the header, as ROS messages hold it. Only a map with a surface can be coloured,
 * and no binary tree. `name` is for messages. */
vxr_status vxr_octree_encode(FILE *file, const char *name, const vxr_saved_map *map, bool binary,
                             bool is_coloured);

#endif
