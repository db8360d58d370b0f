/* Work on an image, row by row, on the CPU's threads. */
#ifndef VXR_CORE_ROWS_H
#define VXR_CORE_ROWS_H

#include "core/job.h"

typedef void vxr_row_fn(const void *work, int y);

typedef struct vxr_bands {
    vxr_row_fn *row;
    const void *work;
    int height, rows_each;
} vxr_bands;

static inline void vxr_run_band(void *data, int index, int worker)
{
    (void)worker;
    const vxr_bands *bands = (const vxr_bands *)data;
    const int first = index * bands->rows_each;
    for (int y = first; y < VXR_MIN(first + bands->rows_each, bands->height); y++)
        bands->row(bands->work, y);
}

/* Calls row(work, y) for each row of `pixels`, in bands that are worth waking a thread for. */
static inline void vxr_each_row(const vxr_job *job, const vxr_pixels *pixels, vxr_row_fn *row,
                                const void *work)
{
    vxr_bands bands = {row, work, pixels->height, VXR_DIVIDE_UP(16384, pixels->width)};
    vxr_job_parallel(job, VXR_DIVIDE_UP(bands.height, bands.rows_each), vxr_run_band, &bands);
}

#endif
