/* Checks that several queries make. */
#ifndef VXR_MAP_QUERY_ARGUMENTS_H
#define VXR_MAP_QUERY_ARGUMENTS_H

#include <voxrig/query.h>

#include "core/job.h"

/* Claims a buffer of `count` elements of this size, or of any count if that is SIZE_MAX. */
vxr_span vxr_claim_array(vxr_job *job, const char *role, vxr_buffer buffer, vxr_access access,
                         const char *type, size_t size, size_t count);

#define VXR_CLAIM_ARRAY(job, buffer, access, type, count)                                          \
    vxr_claim_array(job, #buffer, buffer, access, #type, sizeof(type), count)

/* Gives a region's number of voxels, or refuses it. */
vxr_status vxr_count_region(const vxr_region *region, size_t *count);

#endif
