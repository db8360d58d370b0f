/* Telling a change in the world from a sensor's noise, which never lets a block come to rest. */
#ifndef VXR_IO_SHARE_NEWS_H
#define VXR_IO_SHARE_NEWS_H

#include <voxrig/snapshot.h>

/* Counts the voxels that show more than an edge that has moved by one voxel: obstacles that have
 * come or gone with no other beside them, and likewise known space. */
int vxr_count_news(const int16_t before[VXR_BLOCK_VOXELS], const int16_t after[VXR_BLOCK_VOXELS]);

#endif
