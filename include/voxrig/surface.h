/* The voxels of a map's surface layer: signed distances and colours, kept only in the blocks near a
 * surface. docs/surface.md gives the rule. All zero means unknown. */
#ifndef VOXRIG_SURFACE_H
#define VOXRIG_SURFACE_H

#include <voxrig/snapshot.h>

VXR_BEGIN_API

/* A distance of one voxel. Distances stop at plus and minus INT16_MAX, which is four voxels. */
#define VXR_SURFACE_DISTANCE_ONE 8192

/* The weight of one reading that faces its camera from 1 m. */
#define VXR_SURFACE_WEIGHT_ONE 256

typedef struct vxr_surface_sample {
    int16_t distance; /* from the voxel's centre to the surface; below 0 behind it */
    uint16_t weight;  /* 0: unknown */
} vxr_surface_sample;

typedef struct vxr_surface_colour {
    uint8_t red, green, blue;
    uint8_t weight; /* 0: no camera has seen its colour */
} vxr_surface_colour;

/* Voxel (i, j, k) of a block is element i + 8 j + 64 k of both. */
typedef struct vxr_surface_voxels {
    vxr_surface_sample samples[VXR_BLOCK_VOXELS];
    vxr_surface_colour colours[VXR_BLOCK_VOXELS];
} vxr_surface_voxels;

/* Its first voxel is (8 x, 8 y, 8 z). */
typedef struct vxr_surface_block {
    int32_t x, y, z;
    vxr_surface_voxels voxels;
} vxr_surface_block;

/* The name of its vxr_snapshot_layer. */
#define VXR_SURFACE_LAYER "surface"

/* The blocks, which belong to the snapshot and are sorted like its others. NULL, with a count of 0,
 * if it has no surface layer. */
const vxr_surface_block *vxr_snapshot_surface(const vxr_snapshot *snapshot, size_t *count);

/* Gives a snapshot that has no surface layer one of `count` unknown blocks, for the caller to fill
 * and then tidy. */
vxr_status vxr_snapshot_add_surface(vxr_snapshot *snapshot, size_t count,
                                    vxr_surface_block **blocks);

VXR_END_API

#endif
