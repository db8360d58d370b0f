/* Depth clean-up, with the filters and settings that RealSense users know; see
 * docs/depth-filters.md. Depth is u16 or f32 as in camera.h. In the result, no reading is 0 in u16
 * and NaN in f32. */
#ifndef VOXRIG_DEPTH_FILTER_H
#define VOXRIG_DEPTH_FILTER_H

#include <voxrig/camera.h>

VXR_BEGIN_API

/* One camera's chain of filters, and its memory of earlier frames. Threads and streams may share
 * one. Calls take effect whole, in the order they were made. */
typedef struct vxr_depth_filter vxr_depth_filter;

#define VXR_MAX_DECIMATION 8

/* When a pixel that lost its reading shows its last one: after readings in so many of the last
 * frames. The numbers are those of RealSense's persistency index. */
typedef enum vxr_persistence {
    VXR_PERSIST_NEVER = 0,
    VXR_PERSIST_8_OF_8,
    VXR_PERSIST_2_OF_3,
    VXR_PERSIST_2_OF_4,
    VXR_PERSIST_2_OF_8,
    VXR_PERSIST_1_OF_2,
    VXR_PERSIST_1_OF_5,
    VXR_PERSIST_1_OF_8,
    VXR_PERSIST_ALWAYS,
} vxr_persistence;

/* Which a hole takes, of the first pixels to its left, right, top and bottom that are not holes. */
typedef enum vxr_hole_fill {
    VXR_FILL_NOTHING = 0,
    VXR_FILL_LEFT,
    VXR_FILL_FARTHEST,
    VXR_FILL_NEAREST,
} vxr_hole_fill;

/* The filters run in this order, and each is off by default. */
typedef struct vxr_depth_filter_options {
    size_t struct_size;
    double depth_scale; /* metres a unit; default 0.001 for u16 depth and 1 for f32 */

    /* Readings outside these depths, in metres, are dropped. */
    double min_depth, max_depth;

    /* Each block of this side becomes one pixel, the median of its readings. */
    int decimation;

    /* Drops pixels that hang between two surfaces, or stand alone. */
    bool remove_flying;
    double flying_step; /* the jump between surfaces, as a part of the depth; default 0.04 */

    /* Smoothing. Alpha, up to 1, is the weight of the pixel itself, so a lower one smooths more.
     * A step of more than delta metres is an edge, or a movement, and is kept. */
    bool spatial;
    int spatial_iterations; /* 1 to 5; default 2 */
    double spatial_alpha;   /* default 0.5 */
    double spatial_delta;   /* default 0.02 */
    bool temporal;
    vxr_persistence persistence;
    double temporal_alpha; /* default 0.4 */
    double temporal_delta; /* default 0.02 */
    bool stereo;           /* the deltas hold at 1 m, and grow with the square of depth */

    vxr_hole_fill fill;
    int fill_radius; /* how many pixels a reading may spread; default any number */
} vxr_depth_filter_options;

/* For options that come from a user: turns on each filter that has a setting, as `spatial_alpha`
 * does `spatial`. Says whether any filter is on then. */
bool vxr_depth_filter_options_imply(vxr_depth_filter_options *options);

/* For frames of this size and format. Blocks. */
vxr_status vxr_depth_filter_create(vxr_depth_filter **filter, vxr_device *device, int width,
                                   int height, vxr_format format,
                                   const vxr_depth_filter_options *options);

/* Safe while queued work still uses it. */
void vxr_depth_filter_destroy(vxr_depth_filter **filter);

/* `target` has the format of `depth`, and its size divided by the decimation, rounded down. The
 * two may overlap. */
vxr_status vxr_depth_filter_apply(vxr_stream *stream, vxr_depth_filter *filter, vxr_image depth,
                                  vxr_image target);

/* Forgets earlier frames, as after a jump in a recording. */
vxr_status vxr_depth_filter_reset(vxr_stream *stream, vxr_depth_filter *filter);

/* The intrinsics of decimated frames, with their size. 0 is as 1, and both may be one struct. */
vxr_status vxr_intrinsics_decimate(const vxr_intrinsics *intrinsics, int decimation,
                                   vxr_intrinsics *decimated);

VXR_END_API

#endif
