/* The map as the bytes of an OctoMap tree: cropped, and with what moves as occupied. */
#ifndef VXR_IO_ROS_OUT_OCTOMAP_H
#define VXR_IO_ROS_OUT_OCTOMAP_H

#include "output.h"

typedef struct vxr_tree {
    bool is_binary, is_coloured;
    char *bytes; /* for free(), even after a failure */
    size_t size;
} vxr_tree;

/* A tree with no bytes yet. It is coloured if the options ask, and it and the map can be. */
vxr_tree vxr_tree_for(const vxr_ros_output *output, bool is_binary);

/* False if the tree would be as it was at the last turn, and no one asks for it again. */
bool vxr_tree_is_due(const vxr_tree *tree, const vxr_turn *turn);

vxr_status vxr_tree_fill(const vxr_ros_output *output, const vxr_turn *turn, vxr_tree *tree);

#endif
