/* Arithmetic on two 16-bit costs in a word, each below 0x8000. Hopper has single instructions for
 * it. Before Hopper they are emulated slowly, but such numbers sort as halves do. */
#ifndef VXR_STEREO_PAIRS_CUH
#define VXR_STEREO_PAIRS_CUH

#include <stdint.h>

#define VXR_DEVICE static __device__ __forceinline__

/* Defining this as 800 or 750 runs the older forms on a newer card, to test them. */
#ifndef VXR_PAIRS_ARCH
#ifdef __CUDA_ARCH__
#define VXR_PAIRS_ARCH __CUDA_ARCH__
#else
#define VXR_PAIRS_ARCH 900
#endif
#endif

/* Keeps a value in its register. The compiler would work it out again at each use, or fold it into
 * logic instructions, which share their unit with the minima. */
VXR_DEVICE uint32_t held(uint32_t value)
{
    asm volatile("" : "+r"(value));
    return value;
}

/* With a stride that is not a constant, this is one multiply-add and leaves that unit alone too. */
template <class T>
VXR_DEVICE T *offset_by(T *base, uint32_t index, uint32_t stride)
{
    asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(base) : "r"(index), "r"(stride));
    __builtin_assume(__isGlobal(base));
    return base;
}

VXR_DEVICE uint32_t pair_of(uint32_t value)
{
    return value * 0x10001;
}

VXR_DEVICE uint32_t pair_min(uint32_t a, uint32_t b)
{
#if VXR_PAIRS_ARCH >= 800 && VXR_PAIRS_ARCH < 900
    uint32_t lower;
    asm("min.f16x2 %0, %1, %2;" : "=r"(lower) : "r"(a), "r"(b));
    return lower;
#else
    return __vminu2(a, b);
#endif
}

VXR_DEVICE uint32_t pair_min3(uint32_t a, uint32_t b, uint32_t c)
{
#if VXR_PAIRS_ARCH >= 900
    return __vimin3_u16x2(a, b, c);
#else
    return pair_min(pair_min(a, b), c);
#endif
}

/* clamp(value - floor - 1, 0, cap), where value is at least floor. */
VXR_DEVICE uint32_t pair_excess(uint32_t value, uint32_t floor, uint32_t cap)
{
#if VXR_PAIRS_ARCH >= 900
    uint32_t complement; /* as ~floor, it would first be moved out of its uniform register */
    asm("mad.lo.s32 %0, %1, -1, -1;" : "=r"(complement) : "r"(floor));
    return __viaddmin_s16x2_relu(value, complement, cap);
#else
    const uint32_t capped = pair_min(value - floor, cap + pair_of(1));
    return capped - pair_min(capped, pair_of(1));
#endif
}

/* The lowest cost in the warp, in both halves. */
VXR_DEVICE uint32_t pair_warp_min(uint32_t pair)
{
    uint32_t lowest = pair_min(pair, __byte_perm(pair, 0, 0x1032));
#if VXR_PAIRS_ARCH >= 800
    lowest = __reduce_min_sync(~0U, lowest);
#else
#pragma unroll
    for (int distance = 16; distance; distance /= 2)
        lowest = min(lowest, __shfl_xor_sync(~0U, lowest, distance));
#endif
    return lowest;
}

/* N words, moved with the widest loads and stores. */
template <int N>
struct alignas(N < 4 ? 4 * N : 16) words {
    uint32_t at[N];
};

#endif
