/* Semi-global matching with one volume, written once and read once.
 *
 * Two warps walk a line from its two ends. Up to the middle, each only leaves a checkpoint in every
 * segment of a few pixels. Beyond it, each rebuilds the other's path from the checkpoints, a
 * segment at a time and in registers, and so has both paths without either going through memory.
 * Columns write their sum to the volume; rows add theirs to it and pick the winner.
 *
 * A row waits only for its own part of the volume. The columns finish the middle rows first, so
 * those run in whatever room the columns leave.
 *
 * Word i of a lane holds index DEPTH * lane + i in its low half, and that plus 32 * DEPTH in its
 * high half. */
#ifndef VXR_STEREO_PATH_CUH
#define VXR_STEREO_PATH_CUH

#include "stereo/gpu.h"
#include "stereo/pairs.cuh"
#include "stereo/rules.h"

/* Indices beyond the range cost this much more, which no path can make up. */
enum {
    ABSENT = 0x800
};
static_assert(32 + VXR_MAX_STEREO_PENALTY < ABSENT, "a path's total needs more bits");

/* A FULL range has none, which saves an addition in each cost. */
template <int DEPTH, bool FULL>
VXR_DEVICE words<DEPTH> absent_costs(int disparities)
{
    words<DEPTH> absent = {};
#pragma unroll
    for (int i = 0; i < (FULL ? 0 : DEPTH); i++) {
        const int low = DEPTH * threadIdx.x + i, high = low + 32 * DEPTH;
        absent.at[i] =
            held((low < disparities ? 0 : ABSENT) | (high < disparities ? 0 : ABSENT << 16));
    }
    return absent;
}

VXR_DEVICE uint32_t pair_cost(uint32_t descriptor, uint32_t low, uint32_t high, uint32_t absent)
{
    uint32_t pair; /* in C, this would become a shift and an or */
    asm("mad.lo.u32 %0, %1, 0x10000, %2;"
        : "=r"(pair)
        : "r"(__popc(descriptor ^ high)), "r"(__popc(descriptor ^ low)));
    return pair + absent;
}

/* The penalties from the pixel before, as pairs. */
struct alignas(8) penalties {
    uint32_t p1, p2;
};

/* `before` is the pixel that the path comes from, or negative where it starts. */
VXR_DEVICE penalties penalties_at(const vxr_gpu_sweep &sweep, vxr_left_pixel here, int before)
{
    const uint32_t brightness = sweep.descriptors.left[max(before, 0)].brightness;
    const vxr_link link = vxr_link_across(&sweep.plan, __usad(here.brightness, brightness, 0));
    const uint32_t spread = before < 0 ? 0 : pair_of(1);
    return {link.p1 * spread, link.p2 * spread};
}

/* Any address will do. */
VXR_DEVICE void prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* Tells the compiler that a value is the same across the warp. */
VXR_DEVICE int uniform(int value)
{
    return __shfl_sync(~0U, value, 0);
}

template <int N>
VXR_DEVICE words<N> operator+(words<N> a, const words<N> &b)
{
#pragma unroll
    for (int i = 0; i < N; i++)
        a.at[i] += b.at[i];
    return a;
}

template <int N>
VXR_DEVICE words<N> operator*(words<N> a, uint32_t factor)
{
#pragma unroll
    for (int i = 0; i < N; i++)
        a.at[i] *= factor;
    return a;
}

/* What a path with these totals at one pixel adds to the next pixel's costs. */
template <int DEPTH>
VXR_DEVICE words<DEPTH> carry(const words<DEPTH> &totals, const penalties link)
{
    const int lane = threadIdx.x;
    uint32_t lowest = totals.at[0], stepped[DEPTH + 2];
#pragma unroll
    for (int i = 0; i < DEPTH; i++) {
        lowest = i ? pair_min(lowest, totals.at[i]) : lowest;
        stepped[i + 1] = totals.at[i] + link.p1;
    }
    lowest = pair_warp_min(lowest);

    /* The low halves go on in the high ones. At the range's ends, an index is its own neighbour. */
    const uint32_t before = __shfl_sync(~0U, stepped[DEPTH], lane + 31);
    const uint32_t after = __shfl_sync(~0U, stepped[1], lane + 1);
    stepped[0] = __byte_perm(before, stepped[1], lane == 0 ? 0x1054 : 0x3210);
    stepped[DEPTH + 1] = __byte_perm(after, stepped[DEPTH], lane == 31 ? 0x7632 : 0x3210);

    words<DEPTH> carried;
#pragma unroll
    for (int i = 0; i < DEPTH; i++)
        carried.at[i] =
            pair_excess(pair_min3(stepped[i], totals.at[i], stepped[i + 2]), lowest, link.p2);
    return carried;
}

/* A lane's share of a pixel in memory. */
template <int DEPTH, bool WIDE>
using stored = words<WIDE ? DEPTH : DEPTH / 2>;

template <int DEPTH, bool WIDE>
VXR_DEVICE stored<DEPTH, WIDE> pack(const words<DEPTH> &values)
{
    stored<DEPTH, WIDE> packed;
#pragma unroll
    for (int i = 0; i < (WIDE ? DEPTH : DEPTH / 2); i++)
        packed.at[i] = WIDE ? values.at[i] : values.at[2 * i] + 256 * values.at[2 * i + 1];
    return packed;
}

template <int DEPTH, bool WIDE>
VXR_DEVICE words<DEPTH> unpack(const stored<DEPTH, WIDE> &packed)
{
    words<DEPTH> values;
#pragma unroll
    for (int i = 0; i < DEPTH; i++)
        values.at[i] =
            WIDE ? packed.at[i] : __byte_perm(packed.at[i / 2], 0, i % 2 ? 0x4341 : 0x4240);
    return values;
}

/* Counts the column warps that have finished a band of the volume's rows. The warps that walk from
 * `end` count their steps from there, and cover the far half. */
VXR_DEVICE uint32_t *band_counter(const vxr_gpu_paths &paths, int end, int step)
{
    return paths.bands + step / VXR_BAND_ROWS * 2 + end;
}

/* The kernel that was specialised for these paths. */
#define SPECIALISED(kernel, paths)                                                                 \
    ((paths).depth == 1   ? kernel<1, true, false>                                                 \
     : (paths).depth == 2 ? SPECIALISED_AT(2, kernel, paths)                                       \
     : (paths).depth == 4 ? SPECIALISED_AT(4, kernel, paths)                                       \
     : (paths).wide       ? kernel<8, true, false>                                                 \
                          : kernel<8, false, false>)
#define SPECIALISED_AT(depth, kernel, paths)                                                       \
    ((paths).wide   ? kernel<depth, true, false>                                                   \
     : (paths).full ? kernel<depth, false, true>                                                   \
                    : kernel<depth, false, false>)

#endif
