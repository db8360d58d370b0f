/* The stages on the GPU. Each launcher queues its kernels on the job's stream. */
#ifndef VXR_STEREO_GPU_H
#define VXR_STEREO_GPU_H

#include "stereo/plan.h"

VXR_BEGIN_C

typedef struct __attribute__((aligned(8))) vxr_left_pixel {
    uint32_t descriptor;
    uint32_t brightness; /* 8 bits */
} vxr_left_pixel;

/* A right row is mirrored and padded, so that left pixel x finds its candidates in rising order
 * from entry width - 1 - x. Vector loads must be aligned, so the row comes in `copies` copies, and
 * copy c starts at entry c. */
typedef struct vxr_gpu_descriptors {
    uint32_t *used_bits;
    vxr_left_pixel *left;
    uint32_t *right;
    uint32_t load_bytes; /* of `copies` entries */
    int copies, pitch;   /* the pitch is in entries, from one copy to the next */
} vxr_gpu_descriptors;

/* A warp holds all of a pixel's disparities, two in each of a lane's `depth` words. */
typedef struct vxr_gpu_paths {
    int depth;
    bool wide; /* memory holds 16 bits a disparity, not 8 */
    bool full; /* the range fills the words */
    uint32_t pixel_bytes;
    uint32_t *volume; /* the sum of the axes swept so far, with one spare pixel */
    uint32_t *column_checkpoints, *row_checkpoints; /* one pixel for each segment of each line */
    uint32_t *bands;                                /* see band_counter */
    int band_count;
} vxr_gpu_paths;

/* Pixels in a segment: what the registers hold. There are columns enough to use more warps, so they
 * do better with fewer registers each. */
#define VXR_ROW_SEGMENT(depth) ((depth) <= 4 ? 8 : 4)
#define VXR_COLUMN_SEGMENT 4
#define VXR_BAND_ROWS 64

/* On a multiprocessor. Eight give each of its schedulers as many warps; with nine, two end late. */
#define VXR_RESIDENT_ROWS 8

/* Descriptors in one load, and so the copies of a right row. */
#define VXR_COPIES(depth) ((depth) < 4 ? (depth) : 4)

typedef struct vxr_gpu_sweep {
    vxr_stereo_plan plan;
    vxr_gpu_descriptors descriptors;
    vxr_gpu_paths paths;
    vxr_matches matches;
} vxr_gpu_sweep;

void vxr_launch_used_bits(const vxr_job *job, const vxr_pixels *view, uint32_t *used_bits);

/* Also resets the claims and the bands, if there are any. */
void vxr_launch_describe(const vxr_job *job, const vxr_gpu_sweep *work,
                         const vxr_stereo_images *images);

/* VXR_AXIS_COLUMNS starts the volume, and the diagonals add to it. */
void vxr_launch_columns(const vxr_job *job, const vxr_gpu_sweep *sweep, vxr_axis axis);
void vxr_launch_rows(const vxr_job *job, const vxr_gpu_sweep *sweep);

void vxr_launch_differences(const vxr_job *job, const vxr_stereo_plan *plan,
                            const vxr_gpu_descriptors *descriptors, const vxr_image_view *costs);

/* From the images' costs if there are any, else from the descriptors. */
void vxr_launch_block(const vxr_job *job, const vxr_stereo_plan *plan,
                      const vxr_stereo_images *images, const vxr_gpu_descriptors *descriptors,
                      const vxr_matches *matches);
void vxr_launch_refine(const vxr_job *job, const vxr_stereo_plan *plan, const vxr_matches *matches,
                       const vxr_stereo_images *images);

VXR_END_C

#endif
