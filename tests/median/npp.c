#include "npp.h"

#include <cuda_runtime_api.h>
#include <nppi_filtering_functions.h>

static NppStreamContext context_for(vxr_stream *stream)
{
    /* Asked for once, since it takes longer than a small median. */
    static struct cudaDeviceProp gpu;
    const int index = vxr_device_describe(vxr_stream_device(stream))->index;
    if (!gpu.major)
        cudaGetDeviceProperties(&gpu, index);
    return (NppStreamContext){
        .hStream = vxr_stream_native(stream),
        .nCudaDeviceId = index,
        .nMultiProcessorCount = gpu.multiProcessorCount,
        .nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor,
        .nMaxThreadsPerBlock = gpu.maxThreadsPerBlock,
        .nSharedMemPerBlock = gpu.sharedMemPerBlock,
        .nCudaDevAttrComputeCapabilityMajor = gpu.major,
        .nCudaDevAttrComputeCapabilityMinor = gpu.minor,
        .nStreamFlags = cudaStreamNonBlocking,
    };
}

#define EACH_FORMAT(X)                                                                             \
    X(VXR_U8, 8u_C1R)                                                                              \
    X(VXR_U8C3, 8u_C3R)                                                                            \
    X(VXR_U8C4, 8u_C4R)                                                                            \
    X(VXR_U16, 16u_C1R)                                                                            \
    X(VXR_U16C3, 16u_C3R)                                                                          \
    X(VXR_U16C4, 16u_C4R)                                                                          \
    X(VXR_S16, 16s_C1R)                                                                            \
    X(VXR_S16C3, 16s_C3R)                                                                          \
    X(VXR_S16C4, 16s_C4R)                                                                          \
    X(VXR_F32, 32f_C1R)                                                                            \
    X(VXR_F32C3, 32f_C3R)                                                                          \
    X(VXR_F32C4, 32f_C4R)

vxr_status npp_median(vxr_stream *stream, vxr_image source, vxr_image target,
                      const vxr_median_options *options, vxr_buffer *scratch)
{
    vxr_image_view in, out;
    VXR_TRY(vxr_image_use(stream, source, VXR_READ, &in));
    VXR_TRY(vxr_image_use(stream, target, VXR_WRITE, &out));
    const NppStreamContext context = context_for(stream);
    const NppiSize size = {in.width, in.height}, window = {options->width, options->height};
    const NppiPoint anchor = {options->anchored ? options->anchor_x : window.width / 2,
                              options->anchored ? options->anchor_y : window.height / 2};
    NppStatus status = NPP_NOT_SUPPORTED_MODE_ERROR;
    Npp32u bytes = 0;
#define MEASURE(which, name)                                                                       \
    if (in.format == (which))                                                                      \
        status = nppiFilterMedianGetBufferSize_##name##_Ctx(size, window, &bytes, context);
    EACH_FORMAT(MEASURE)
    if (status != NPP_SUCCESS)
        return vxr_fail(VXR_ERROR_DRIVER, "NPP gave status %d for its buffer's size", status);

    vxr_buffer_view room;
    VXR_TRY(vxr_buffer_ensure(scratch, vxr_stream_device(stream), Npp8u, (size_t)bytes + 1, NULL));
    VXR_TRY(vxr_buffer_use(stream, *scratch, VXR_WRITE, &room));
#define FILTER(which, name)                                                                        \
    if (in.format == (which))                                                                      \
        status = nppiFilterMedian_##name##_Ctx(in.data, (int)in.pitch, out.data, (int)out.pitch,   \
                                               size, window, anchor, room.data, context);
    EACH_FORMAT(FILTER)
    return status == NPP_SUCCESS ? VXR_OK
                                 : vxr_fail(VXR_ERROR_DRIVER, "NPP gave status %d", status);
}
