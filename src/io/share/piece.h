/* Maps travel in pieces of 1 KiB, so that even one that does not compress fits a packet. Part 0 of
 * a block is its occupancy, and parts 1 to 4 are its surface, two layers of voxels each. */
#ifndef VXR_IO_SHARE_PIECE_H
#define VXR_IO_SHARE_PIECE_H

#include <voxrig/surface.h>

enum {
    VXR_OCCUPANCY_PART = 0,
    VXR_FIRST_SURFACE_PART = 1,
    VXR_PARTS = 5,
    VXR_PIECE_VOXELS = VXR_BLOCK_VOXELS / (VXR_PARTS - VXR_FIRST_SURFACE_PART), /* of surface */
};

typedef union vxr_piece {
    int16_t log_odds[VXR_BLOCK_VOXELS];
    struct {
        vxr_surface_sample samples[VXR_PIECE_VOXELS];
        vxr_surface_colour colours[VXR_PIECE_VOXELS];
    };
} vxr_piece;

/* The cell of its block at which a part of the surface starts. */
static inline int vxr_first_cell_of(int part)
{
    return (part - VXR_FIRST_SURFACE_PART) * VXR_PIECE_VOXELS;
}

/* Returns the size, from 1 to that of a piece. */
size_t vxr_piece_pack(int part, const vxr_piece *piece, uint8_t bytes[sizeof(vxr_piece)]);

/* Any bytes of such a size give some piece. */
void vxr_piece_unpack(int part, const uint8_t *bytes, size_t size, vxr_piece *piece);

#endif
