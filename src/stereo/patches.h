/* Sparse matching on the host that assumes nothing of a pair's geometry. */
#ifndef VXR_STEREO_PATCHES_H
#define VXR_STEREO_PATCHES_H

#include "base/common.h"

enum {
    VXR_PATCH_COLUMNS = 18,
    VXR_PATCH_ROWS = 14,
    VXR_PATCHES = 18 * 14
};

/* Both views as packed u8 images, `factor` times smaller than the originals. */
typedef struct vxr_small_pair {
    vxr_pixels views[2];
    int factor;
} vxr_small_pair;

/* In the originals' pixels: where the left view's patch is, less where the right one's is. */
typedef struct vxr_patch_matches {
    int tried, count;
    double across[VXR_PATCHES], down[VXR_PATCHES];
} vxr_patch_matches;

/* Searches `coarse` for the best-textured patch of each cell of a grid, and refines in `fine`. */
vxr_status vxr_match_patches(const vxr_small_pair *coarse, const vxr_small_pair *fine,
                             vxr_patch_matches *matches);

#endif
