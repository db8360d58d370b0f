/* The stages on the CPU. Each task function takes a vxr_cpu_work. */
#ifndef VXR_STEREO_CPU_H
#define VXR_STEREO_CPU_H

#include <string.h>

#include "base/simd.h"
#include "core/rows.h"
#include "stereo/rules.h"

/* For functions whose constant arguments specialise them. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum {
    VXR_BUNDLE = 4,          /* lines that a thread sweeps side by side */
    VXR_COLUMNS_A_TASK = 32, /* neighbours share their candidates in the cache */
    VXR_SELECT_ROWS = 16,
};

typedef struct vxr_cpu_work {
    vxr_stereo_plan plan;
    vxr_stereo_images images;
    vxr_matches matches;

    int headroom;
    uint16_t *luma[2]; /* each view's pixel (0, 0), within a border that repeats the edge */
    ptrdiff_t luma_pitch;

    /* A right row is four planes, one for each byte of the descriptors. They are mirrored and
     * padded, so that left pixel x finds its candidates in rising order from entry width - 1 - x.
     */
    uint32_t *left;
    uint8_t *brightness, *right;
    ptrdiff_t plane_pitch;

    int padded; /* the disparities, rounded up to whole vectors of bytes */
    vxr_axis axis;
    vxr_link links[256]; /* by contrast */
    char *volume;        /* the sum of the axes swept so far */
    int band;            /* rows in a task of block matching */

    char *scratch; /* `scratch_bytes` for each worker */
    size_t scratch_bytes;
} vxr_cpu_work;

static inline void *vxr_worker_scratch(const vxr_cpu_work *work, int worker)
{
    return work->scratch + (size_t)worker * work->scratch_bytes;
}

/* The task that matches a row calls this first. */
static inline void vxr_reset_claims(const vxr_cpu_work *work, int y)
{
    const size_t width = (size_t)work->plan.width;
    memset(work->matches.claims + y * width, 0xff, width * sizeof(vxr_claim_key));
}

typedef struct vxr_describe_kernels {
    vxr_row_fn *luma, *describe;
} vxr_describe_kernels;

typedef struct vxr_sgm_kernels {
    int vector_bytes;
    size_t (*scratch_bytes)(const vxr_cpu_work *work);
    vxr_task *columns; /* or diagonals: VXR_COLUMNS_A_TASK of them */
    vxr_task *rows;    /* VXR_BUNDLE of them */
} vxr_sgm_kernels;

typedef struct vxr_block_kernels {
    size_t (*scratch_bytes)(const vxr_cpu_work *work);
    vxr_task *match;       /* a band */
    vxr_task *differences; /* a row */
    vxr_task *select;      /* VXR_SELECT_ROWS rows */
} vxr_block_kernels;

VXR_SIMD_DECLARE(const vxr_describe_kernels, vxr_describe);
VXR_SIMD_DECLARE(const vxr_sgm_kernels, vxr_sgm);
VXR_SIMD_DECLARE(const vxr_block_kernels, vxr_block_matching);

/* The shift for vxr_luma. */
int vxr_views_headroom(const vxr_pixels *left, const vxr_pixels *right);

size_t vxr_refine_scratch_bytes(const vxr_stereo_plan *plan);
void vxr_refine_cpu(const vxr_job *job, vxr_cpu_work *work);

#endif
