#include "core/probe.h"

static __global__ void probe()
{
}

cudaError_t vxr_launch_probe(cudaStream_t stream)
{
    return cudaLaunchKernel((const void *)probe, dim3(1), dim3(1), nullptr, 0, stream);
}
