/* One frame on its way into the surface layer, as kernels take it.
 *
 * Lengths are in voxels. Local coordinates have the world's axes, and start at the corner of the
 * block that holds the sensor, so floats are as exact far from the world's origin as near it. */
#ifndef VXR_SURFACE_FRAME_H
#define VXR_SURFACE_FRAME_H

#include <voxrig/surface.h>

#include "base/simd.h"
#include "grid/update.h"

VXR_BEGIN_C

enum {
    VXR_BAND_ROWS = 32,    /* that a CPU thread reads at a time */
    VXR_NORMAL_STEP = 3,   /* pixels to the neighbours that give a normal */
    VXR_SHADOW_STRIDE = 4, /* every fourth depth pixel each way casts a shadow */
    VXR_SKY_SIDE = 128,    /* cells along an edge of the cube of directions */
    VXR_SKY_CELLS = 6 * VXR_SKY_SIDE * VXR_SKY_SIDE,
};

/* The range of the nearest reading in each cell of the colour image: what lies well behind that is
 * hidden from the colour camera. */
typedef struct vxr_shadows {
    float *ranges; /* NULL if the camera is where the sensor is, so that nothing is hidden */
    int width, height;
    float cells_per_pixel, cell_angle;
} vxr_shadows;

typedef struct vxr_colour_view {
    const uint8_t *pixels; /* NULL if the frame has no colour image */
    int32_t pitch, channels;
    float from_local[3][4];
    vxr_projection lens;
    vxr_shadows shadows;
} vxr_colour_view;

/* A point of a scan, as the small disc of surface that it stands for. */
typedef struct __attribute__((aligned(16))) vxr_disc {
    float centre[3], normal[3]; /* local */
    float weight;
    int32_t colour; /* as in a voxel, with a weight of 1 or 0 */
} vxr_disc;

/* `count` entries, up to `end`. */
typedef struct vxr_bin {
    uint32_t count, end;
} vxr_bin;

typedef struct vxr_surface_frame {
    int32_t home[3]; /* the sensor's block */
    float to_local[3][4], from_local[3][4];
    float voxels_per_unit, voxels_per_metre, min_range, max_range;
    vxr_colour_view colour;

    /* A depth image, if image.depth.data is not NULL. */
    vxr_depth_frame image;
    vxr_projection lens;
    float edge_share;  /* a neighbour whose depth differs by more than this share is over an edge */
    int32_t *readings; /* one a pixel; see depth.h */

    /* Otherwise a scan. */
    vxr_span points, point_colours;
    uint64_t *sky; /* each direction's nearest point: its range's bits, and below them its index */
    vxr_disc *discs;
    vxr_bin *bins;     /* 2^bin_bits of them: the discs near a block, and maybe others */
    uint32_t *entries; /* the bins' discs */
    uint32_t *entry_count;
    int bin_bits;
} vxr_surface_frame;

/* The first step of a frame: it fills the frame's own memory, and wishes for pages. */
typedef struct vxr_surface_reading {
    vxr_surface_frame frame;
    vxr_marks marks;
    int layer, index;        /* of the frame in its batch */
    vxr_surface_frame *copy; /* on a GPU, where the second step of a batch finds the frame */
} vxr_surface_reading;

typedef struct vxr_surface_batch {
    vxr_surface_frame frames[VXR_MAX_BATCH];
    vxr_surface_frame *copies;
} vxr_surface_batch;

void vxr_read_scan(const vxr_job *job, const vxr_surface_reading *reading);

/* The CPU's kernels. A depth image is read in bands of rows. Fusing returns whether the page
 * changed. */
typedef struct vxr_depth_kernels {
    void (*read)(const vxr_surface_reading *reading, int band);
    bool (*fuse)(const vxr_surface_frame *frame, vxr_place place, vxr_surface_voxels *page);
} vxr_depth_kernels;

VXR_SIMD_DECLARE(const vxr_depth_kernels, vxr_depth_kernels_cpu);
bool vxr_fuse_scan(const vxr_surface_frame *frame, vxr_place place, vxr_surface_voxels *page);

void vxr_read_depth_cuda(const vxr_job *job, const vxr_surface_reading *reading);
void vxr_fuse_cuda(const vxr_job *job, const vxr_updating *updating,
                   const vxr_surface_batch *batch);
void vxr_surface_kernels_load_cuda(void);

VXR_END_C

#endif
