/* What the median's kernels share. */
#ifndef VXR_FILTER_MEDIAN_CUDA_H
#define VXR_FILTER_MEDIAN_CUDA_H

#include "filter/median_plan.h"

#define DEVICE static __device__ __forceinline__

#ifdef __CUDA_ARCH__
#define ARCHITECTURE (__CUDA_ARCH__ / 10)
#else
#define ARCHITECTURE 0
#endif

constexpr int WARP = 32, MAX_GRID_SIDE = 65535;
constexpr unsigned ALL_LANES = 0xffffffff;

/* Pointers that come from a table could point anywhere, for all that the compiler knows. */
template <typename T>
DEVICE T load_global(const T *at)
{
    __builtin_assume(__isGlobal(at));
    return *at;
}

template <typename T>
DEVICE void store_global(T *at, T value)
{
    __builtin_assume(__isGlobal(at));
    *at = value;
}

/* The sample at (x, y), which may lie beyond the border. */
template <typename Sample>
DEVICE uint32_t fetch(const vxr_median_plan &plan, const vxr_pixels &image, int channel, int x,
                      int y)
{
    if ((unsigned)x >= (unsigned)image.width || (unsigned)y >= (unsigned)image.height) {
        x = vxr_border_index(plan.border, x, image.width);
        y = vxr_border_index(plan.border, y, image.height);
        if (x < 0 || y < 0)
            return plan.border_sample;
    }
    return __ldg((const Sample *)vxr_pixels_row(&image, y) + (x * plan.channels + channel));
}

#endif
