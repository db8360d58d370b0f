/* What the examples share. VOXRIG_DEVICE picks their device. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stdio.h>
#include <stdlib.h>

#include <voxrig/voxrig.h>

static inline void require(vxr_status status)
{
    if (status != VXR_OK) {
        fprintf(stderr, "%s\n", vxr_message());
        exit(EXIT_FAILURE);
    }
}

static inline vxr_device *open_device(void)
{
    vxr_device *device = NULL;
    require(vxr_device_create(&device, getenv("VOXRIG_DEVICE"), NULL));
    return device;
}

/* Fails if anything was left alive. */
static inline int finish(vxr_device *device, bool right)
{
    printf("%s: %s\n", vxr_device_describe(device)->id, right ? "right" : "WRONG");
    require(vxr_device_destroy(&device));
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* From `void name(arguments, int i)`, makes `launch_name(stream, arguments, count)`, which runs it
 * for each i: as a CUDA kernel on a GPU, and as a loop on the CPU, where streams never lag. Without
 * nvcc the .cu files are compiled as C. */
#define KERNEL(name, type)                                                                         \
    GPU_KERNEL(name, type)                                                                         \
    static vxr_status launch_##name(vxr_stream *stream, type arguments, int count)                 \
    {                                                                                              \
        if (vxr_device_describe(vxr_stream_device(stream))->kind == VXR_DEVICE_CUDA) {             \
            GPU_LAUNCH(name, stream, arguments, count);                                            \
        } else {                                                                                   \
            for (int i = 0; i < count; i++)                                                        \
                name(arguments, i);                                                                \
        }                                                                                          \
        return vxr_stream_launched(stream, #name);                                                 \
    }

#ifdef __CUDACC__
#define GPU_KERNEL(name, type)                                                                     \
    static __global__ void name##_kernel(type arguments, int count)                                \
    {                                                                                              \
        const int i = blockIdx.x * blockDim.x + threadIdx.x;                                       \
        if (i < count)                                                                             \
            name(arguments, i);                                                                    \
    }
#define GPU_LAUNCH(name, stream, arguments, count)                                                 \
    name##_kernel<<<(count) / 256 + 1, 256, 0, vxr_stream_native(stream)>>>(arguments, count)
#else
#define GPU_KERNEL(name, type)
#define GPU_LAUNCH(name, stream, arguments, count) abort()
#endif

#endif
