#include "sensor/mask.h"

static void mask_row(const void *data, int y)
{
    const vxr_masking work = *(const vxr_masking *)data;
    for (int x = 0; x < work.depth.width; x++)
        vxr_mask_pixel(&work, x, y);
}

vxr_status vxr_mask_depth(vxr_stream *stream, vxr_image depth, vxr_image mask, int decimation,
                          vxr_image masked)
{
    vxr_job job;
    vxr_job_begin(&job, "masking", stream);
    vxr_masking work = {.decimation = decimation};
    work.depth = vxr_job_image(&job, "depth", depth, VXR_READ);
    work.mask = vxr_job_image(&job, "mask", mask, VXR_READ);
    work.masked = vxr_job_image(&job, "masked", masked, VXR_WRITE);
    if (job.status)
        return vxr_job_end(&job, job.status);
    if (VXR_ON_GPU(&job))
        vxr_mask_depth_cuda(&job, &work);
    else
        vxr_each_row(&job, &work.depth, mask_row, &work);
    return vxr_job_end(&job, VXR_OK);
}
