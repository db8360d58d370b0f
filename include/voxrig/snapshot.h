/* A whole map in host memory, tied to no device: what map files are written from and read into. */
#ifndef VOXRIG_SNAPSHOT_H
#define VOXRIG_SNAPSHOT_H

#include <voxrig/status.h>

VXR_BEGIN_API

#define VXR_BLOCK_SIDE 8
#define VXR_BLOCK_VOXELS 512

/* A voxel is its log-odds times VXR_LOG_ODDS_ONE: occupied from 0 up, free below, or unknown. */
#define VXR_LOG_ODDS_ONE 4096
#define VXR_UNKNOWN INT16_MIN

/* Voxel indices lie within plus and minus this on each axis. */
#define VXR_MAX_VOXEL_INDEX 2000000000

/* floor(position / voxel size) on each axis. */
typedef struct vxr_voxel {
    int32_t x, y, z;
} vxr_voxel;

/* Voxel (8 x + i, 8 y + j, 8 z + k) is log_odds[i + 8 j + 64 k]. */
typedef struct vxr_block {
    int32_t x, y, z;
    int16_t log_odds[VXR_BLOCK_VOXELS];
} vxr_block;

/* How a frame changes a voxel, in the voxels' own units. */
typedef struct vxr_map_rule {
    int16_t hit, miss, lowest, highest;
} vxr_map_rule;

/* The blocks of a layer other than occupancy. Each is its place, as in vxr_block, and then voxels
 * of the layer's own type. They are sorted like a snapshot's. Only the library makes these. */
typedef struct vxr_snapshot_layer {
    struct vxr_snapshot_layer *next;
    char name[16];
    size_t block_size, count;
    void *blocks;
} vxr_snapshot_layer;

/* Only the library makes these, so fields may be added at the end. */
typedef struct vxr_snapshot {
    double voxel; /* edge in metres */
    vxr_map_rule rule;
    uint64_t frames; /* integrated so far */
    size_t count;
    vxr_block *blocks; /* sorted by x, then y, then z; none twice, and none wholly unknown */
    vxr_snapshot_layer *layers; /* NULL if the map has occupancy alone */
} vxr_snapshot;

/* `count` blocks of unknown voxels under the default rule, for the caller to fill and then tidy.
 * The caller may lower `count`. */
vxr_status vxr_snapshot_create(vxr_snapshot **snapshot, double voxel, size_t count);
void vxr_snapshot_destroy(vxr_snapshot **snapshot);

/* Sorts the blocks and drops the wholly unknown ones. Fails if a block comes twice or lies out of
 * range, or if the voxel size or the rule makes no sense. */
vxr_status vxr_snapshot_tidy(vxr_snapshot *snapshot);

/* The log-odds of one voxel of a tidy snapshot, or VXR_UNKNOWN. */
int16_t vxr_snapshot_voxel(const vxr_snapshot *snapshot, vxr_voxel voxel);

void vxr_snapshot_count(const vxr_snapshot *snapshot, uint64_t *occupied, uint64_t *free_voxels);

/* The corners of the box around every known voxel, in metres. False if there is none. */
bool vxr_snapshot_bounds(const vxr_snapshot *snapshot, double low[3], double high[3]);

/* A list of voxels that holds its own count. Only the library makes these. */
typedef struct vxr_voxels {
    size_t count;
    vxr_voxel *voxels; /* sorted by x, then y, then z */
} vxr_voxels;

/* The caller owns the result, which exists even when it is empty. */
vxr_status vxr_snapshot_occupied(const vxr_snapshot *snapshot, vxr_voxels **occupied);
void vxr_voxels_destroy(vxr_voxels **voxels);

VXR_END_API

#endif
