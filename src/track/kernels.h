/* Tracking's kernels, for each back end. They queue their work, and do not wait. */
#ifndef VXR_TRACK_KERNELS_H
#define VXR_TRACK_KERNELS_H

#include "base/simd.h"
#include "track/solve.h"

VXR_BEGIN_C

typedef struct vxr_track_kernels {
    void (*sample)(const vxr_job *job, const vxr_sampling *work);
    void (*solve)(const vxr_job *job, const vxr_problem *problem);
    void (*learn)(const vxr_job *job, const vxr_lesson *lesson);
} vxr_track_kernels;

VXR_SIMD_DECLARE(const vxr_track_kernels, vxr_track_kernels_cpu);
extern const vxr_track_kernels vxr_track_kernels_cuda;

VXR_END_C

#endif
