/* A bag's tf as one sensor sees it: what lies above a frame, and what joins two. A frame may have
 * different parents at different times, and these answers cover all of them. */
#ifndef VXR_IO_BAG_TF_TREE_H
#define VXR_IO_BAG_TF_TREE_H

#include "tf_survey.h"

/* The most frames that may at one time or another lie above one. */
#define VXR_MAX_TF_ANCESTORS 256

#define VXR_MAX_TREE_SPACES 32

/* Its own namespace, then those around that, then any that it borrows. One that places the same
 * frames as those before it is another robot's. */
typedef struct vxr_tf_tree {
    vxr_keyed key;
    const vxr_tf_survey *tf;
    const vxr_tf_space *spaces[VXR_MAX_TREE_SPACES];
    bool gives_only_mounts[VXR_MAX_TREE_SPACES];
    int count, unborrowed;
} vxr_tf_tree;

/* `own` is NULL where no namespace with tf holds the sensor. */
void vxr_tf_tree_start(vxr_tf_tree *tree, const vxr_tf_survey *tf, const vxr_tf_space *own);

/* Whether a namespace, which may be NULL, is not another robot's. */
bool vxr_tf_tree_covers(const vxr_tf_tree *tree, const vxr_tf_space *space);
bool vxr_tf_tree_may_borrow(const vxr_tf_tree *tree, const vxr_tf_space *space);

/* Whether two trees give the same names to different frames. */
bool vxr_tf_trees_clash(const vxr_tf_tree *a, const vxr_tf_tree *b);

/* What places the frame, or NULL for a root. If none of its spaces does, and just one that it may
 * borrow does, it borrows that. */
vxr_tf_link *vxr_tf_tree_link(vxr_tf_tree *tree, const vxr_frame_id *child);

/* The frame's pose in its root, which it returns, by each link's first transform. */
const vxr_frame_id *vxr_tf_tree_first_pose(vxr_tf_tree *tree, const vxr_frame_id *frame,
                                           vxr_pose *pose);

typedef enum vxr_tf_links {
    VXR_ANY_LINKS,
    VXR_FIXED_LINKS,
} vxr_tf_links;

/* A frame and those above it, the nearest first, each with the link that leads on from it. */
typedef struct vxr_ancestry {
    const vxr_frame_id *frames[VXR_MAX_TF_ANCESTORS];
    vxr_tf_link *links[VXR_MAX_TF_ANCESTORS]; /* NULL at a top */
    int count;
    bool is_cut; /* by a limit */
} vxr_ancestry;

void vxr_tf_tree_climb(vxr_tf_tree *tree, const vxr_frame_id *frame, vxr_tf_links over,
                       vxr_ancestry *ancestry);

/* The frame's position, or -1. */
int vxr_ancestry_find(const vxr_ancestry *ancestry, const vxr_frame_id *frame);

/* The frame at the top of what `frame` is bolted to. */
const vxr_frame_id *vxr_tf_tree_mount(vxr_tf_tree *tree, const vxr_frame_id *frame);

typedef struct vxr_tf_path {
    vxr_tf_link *links[2 * VXR_MAX_TF_ANCESTORS];
    int count;
    bool is_exact; /* else parents change, and these are all the links that could be needed */
} vxr_tf_path;

/* Whether the frames are ever joined. `path` may be NULL. */
bool vxr_tf_tree_joins(vxr_tf_tree *tree, const vxr_frame_id *from, const vxr_frame_id *to,
                       vxr_tf_links over, vxr_tf_path *path);

#endif
