#ifndef VXR_CORE_PROBE_H
#define VXR_CORE_PROBE_H

#include <cuda_runtime_api.h>

#include <voxrig/base.h>

VXR_BEGIN_C

/* Launches a kernel that does nothing. It is built as all the others are, so it fails as they would
 * on a GPU that the build has no code for. */
cudaError_t vxr_launch_probe(cudaStream_t stream);

VXR_END_C

#endif
