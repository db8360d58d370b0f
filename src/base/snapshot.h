/* What the live map shares with snapshots and voxel lists. */
#ifndef VXR_BASE_SNAPSHOT_H
#define VXR_BASE_SNAPSHOT_H

#include <voxrig/snapshot.h>

VXR_BEGIN_C

/* A voxel's place in its block, and back. */
VXR_INLINE int vxr_cell_of(int32_t x, int32_t y, int32_t z)
{
    return (x & 7) | (y & 7) << 3 | (z & 7) << 6;
}

VXR_INLINE vxr_voxel vxr_voxel_of(int32_t block_x, int32_t block_y, int32_t block_z, int cell)
{
    const vxr_voxel voxel = {block_x * 8 + (cell & 7), block_y * 8 + (cell >> 3 & 7),
                             block_z * 8 + (cell >> 6)};
    return voxel;
}

vxr_status vxr_check_voxel_size(double voxel);

/* Hit, miss, lowest and highest; 0 means OctoMap's. */
vxr_status vxr_rule_from_probabilities(const double given[4], vxr_map_rule *rule);

/* For qsort and bsearch: orders anything that starts with a block's place. */
int vxr_compare_places(const void *a, const void *b);

/* Gives a snapshot a layer of `count` blocks of zeros; and finds one, or gives NULL. */
vxr_status vxr_snapshot_add_layer(vxr_snapshot *snapshot, const char *name, size_t block_size,
                                  size_t count, void **blocks);
const vxr_snapshot_layer *vxr_snapshot_find_layer(const vxr_snapshot *snapshot, const char *name);

/* Refuses a snapshot that is not tidy. */
vxr_status vxr_snapshot_check(const vxr_snapshot *snapshot);

/* Adds one block's voxels to the counts, or appends its occupied ones and returns the new end. */
void vxr_tally_block(const int16_t *log_odds, uint64_t *occupied, uint64_t *known);
vxr_voxel *vxr_list_block(const int16_t *log_odds, int32_t x, int32_t y, int32_t z,
                          vxr_voxel *list);

/* A list to fill in any order. Finishing sorts it and hands it to *out, or destroys it if `status`
 * or the sorting is a failure. */
vxr_status vxr_voxels_create(vxr_voxels **out, size_t count);
vxr_status vxr_voxels_finish(vxr_voxels *list, vxr_status status, vxr_voxels **out);

VXR_END_C

#endif
