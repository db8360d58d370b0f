#include "stray.h"

static __global__ void stray_kernel(stray write)
{
    stray_write(write);
}

void stray_launch_cuda(vxr_stream *stream, stray write)
{
    stray_kernel<<<1, 1, 0, vxr_stream_native(stream)>>>(write);
}
