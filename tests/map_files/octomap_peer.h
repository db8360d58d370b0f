/* OctoMap itself, as the judge of .bt and .ot files. */
#ifndef TESTS_MAP_FILES_OCTOMAP_PEER_H
#define TESTS_MAP_FILES_OCTOMAP_PEER_H

#include <voxrig/snapshot.h>

VXR_BEGIN_C

/* NULL if OctoMap finds in the file just the map's voxels, each of the same kind and in an .ot with
 * the same log-odds; otherwise what differs. */
const char *test_octomap_difference(const char *path, const vxr_snapshot *map);

/* Has OctoMap build, prune and save the map. `type` is OcTree, OcTreeStamped or ColorOcTree. */
bool test_octomap_write(const char *path, const char *type, const vxr_snapshot *map);

/* OctoMap's colour, as 0xRRGGBB, for each voxel of each of the map's blocks; white for none. */
bool test_octomap_colours(const char *path, const vxr_snapshot *map, uint32_t *colours);

VXR_END_C

#endif
