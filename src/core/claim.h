/* What buffers, images, arrays and views share, and nothing outside the core needs. */
#ifndef VXR_CORE_CLAIM_H
#define VXR_CORE_CLAIM_H

#include "core/handle.h"

typedef enum vxr_reach {
    VXR_REACH_KERNEL, /* refuses ordinary host memory */
    VXR_REACH_COPY,
    VXR_REACH_WHOLE_IMAGE, /* for kernels, and a region claims all that it was cut from */
} vxr_reach;

/* Returns an object of zeros on failure. */
vxr_object vxr_job_claim(vxr_job *job, const char *role, uint64_t id, const char *kind,
                         vxr_access access, vxr_reach reach);

/* Fills rows of a claimed object of any kind of memory, or with `owner` NULL, of device memory. */
vxr_status vxr_job_fill_rows(vxr_job *job, const vxr_object *owner, const vxr_transfer *rows,
                             uint8_t byte);

/* Refuses a pointer to the caller's host data that is none, and says whether the device would read
 * it late, as it does pinned memory. */
vxr_status vxr_job_examine_host(vxr_job *job, const void *data, size_t bytes, bool *read_late);

/* Waits until the host may touch a pinned or host object. */
vxr_status vxr_object_for_host(uint64_t id, const char *kind, vxr_access access,
                               vxr_object *object);

/* A region. One that stands alone has no parent whose pixels a filter's border could read. */
vxr_status vxr_image_cut(const char *site, const char *name, vxr_image *region, vxr_image parent,
                         vxr_rect rect, bool stands_alone);

#endif
