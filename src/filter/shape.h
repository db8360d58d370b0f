/* For objects that are made for frames of one size and format. */
#ifndef VXR_FILTER_SHAPE_H
#define VXR_FILTER_SHAPE_H

#include "core/job.h"

/* Claims an image that must have this shape. */
static inline vxr_status vxr_claim_shaped(vxr_job *job, const char *role, vxr_image image,
                                          vxr_access access, vxr_pixels shape, vxr_pixels *pixels)
{
    const vxr_pixels found = vxr_job_image(job, role, image, access);
    VXR_TRY(job->status);
    if (found.width != shape.width || found.height != shape.height || found.format != shape.format)
        return vxr_fail(VXR_ERROR_ARGUMENT, "%s is %dx%d %s; it must be %dx%d %s", role,
                        found.width, found.height, vxr_format_name(found.format), shape.width,
                        shape.height, vxr_format_name(shape.format));
    *pixels = found;
    return VXR_OK;
}

#endif
