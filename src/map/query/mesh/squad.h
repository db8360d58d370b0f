/* A squad meshes one block: on a GPU it is a block of threads, and on the CPU one thread. Code that
 * is written for a squad therefore runs, and is tested, on both. */
#ifndef VXR_MESH_SQUAD_H
#define VXR_MESH_SQUAD_H

#include "base/common.h"

enum {
    VXR_SQUAD_THREADS = 256
};

#ifdef __CUDA_ARCH__
#define VXR_SQUAD_RANK ((int)threadIdx.x)
#define VXR_SQUAD_SIZE VXR_SQUAD_THREADS
#else
#define VXR_SQUAD_RANK 0
#define VXR_SQUAD_SIZE 1
#endif

/* A loop whose rounds the squad shares out. */
#define VXR_SQUAD_EACH(item, count)                                                                \
    for (int item = VXR_SQUAD_RANK, item##_end = (count); item < item##_end; item += VXR_SQUAD_SIZE)

/* The same over y and z, each below `side`. On a GPU a member takes at most one pair. */
#ifdef __CUDA_ARCH__
#define VXR_SQUAD_EACH_ROW(y, z, side)                                                             \
    for (int y = threadIdx.x % (side), z = threadIdx.x / (side); z < (side); z = (side))
#else
#define VXR_SQUAD_EACH_ROW(y, z, side)                                                             \
    for (int z = 0; z < (side); z++)                                                               \
        for (int y = 0; y < (side); y++)
#endif

/* After this, each member sees what all have written. */
VXR_INLINE void vxr_squad_meet(void)
{
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
}

/* A meeting that also tells whether any member said yes. */
VXR_INLINE bool vxr_squad_any(bool yes)
{
#ifdef __CUDA_ARCH__
    return __syncthreads_or(yes);
#else
    return yes;
#endif
}

/* Replaces each of `count` numbers by the sum of those before it, and puts the total after them.
 * Meet before and after. On a GPU one warp does it, so that two such sums run side by side. */
VXR_INLINE void vxr_squad_sum_up(uint16_t *numbers, int count, int warp)
{
#ifdef __CUDA_ARCH__
    if (threadIdx.x / 32 != warp)
        return;
    const int lane = threadIdx.x % 32, share = VXR_DIVIDE_UP(count + 1, 32);
    const int first = lane * share, end = min(first + share, count + 1);
    int own = 0;
    for (int i = first; i < min(end, count); i++)
        own += numbers[i];
    int sum = own;
    for (int step = 1; step < 32; step *= 2) {
        const int below = __shfl_up_sync(~0u, sum, step);
        sum += lane >= step ? below : 0;
    }
    sum -= own;
#else
    (void)warp;
    const int first = 0, end = count + 1;
    int sum = 0;
#endif
    for (int i = first; i < end; i++) {
        const int number = i < count ? numbers[i] : 0;
        numbers[i] = (uint16_t)sum;
        sum += number;
    }
}

/* Atomic, also between squads. Returns what was there. */
VXR_INLINE uint64_t vxr_fetch_add_wide(uint64_t *word, uint64_t amount)
{
#ifdef __CUDA_ARCH__
    return atomicAdd((unsigned long long *)word, amount);
#else
    return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
#endif
}

/* Adds each member's part to a total. Meet before and after. */
VXR_INLINE void vxr_squad_add(uint64_t *total, uint64_t part)
{
#ifdef __CUDA_ARCH__
    for (int step = 16; step; step /= 2)
        part += __shfl_down_sync(~0u, part, step);
    if (threadIdx.x % 32 == 0)
        vxr_fetch_add_wide(total, part);
#else
    *total += part;
#endif
}

VXR_INLINE int vxr_lowest_bit(unsigned bits)
{
#ifdef __CUDA_ARCH__
    return __ffs(bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

#endif
