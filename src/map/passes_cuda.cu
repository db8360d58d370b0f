#include "map/passes.h"

enum {
    THREADS = 128
};

#define DEFINE_PASS(name, work_type, grain)                                                        \
    static __global__ void name##_kernel(const __grid_constant__ work_type work, size_t count)     \
    {                                                                                              \
        const size_t item = (size_t)blockIdx.x * THREADS + threadIdx.x;                            \
        if (item < count)                                                                          \
            name(&work, item);                                                                     \
    }                                                                                              \
                                                                                                   \
    void name##_cuda(const vxr_job *job, const work_type *work, size_t count)                      \
    {                                                                                              \
        name##_kernel<<<VXR_DIVIDE_UP(count, THREADS), THREADS, 0, job->native>>>(*work, count);   \
    }

VXR_MAP_PASSES(DEFINE_PASS)
