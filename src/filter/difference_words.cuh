/* The arithmetic of difference_work.h on words that pack four u8 samples or two u16. Sample by
 * sample, it would take the GPU longer than the memory does. */
#ifndef VXR_FILTER_DIFFERENCE_WORDS_CUH
#define VXR_FILTER_DIFFERENCE_WORDS_CUH

#include <type_traits>

#include "filter/difference_work.h"

enum {
    WIDEST_ACCESS = 16
};

template <vxr_format SAMPLE>
constexpr int size_of = SAMPLE == VXR_U8    ? 1
                        : SAMPLE == VXR_U16 ? 2
                                            : 4;

/* N samples in a row. A single pixel's, which may lie at any address, take a word each. */
template <int SIZE, int N>
struct alignas(N <= 4 ? SIZE : VXR_MIN(SIZE * (N & -N), WIDEST_ACCESS)) run {
    static constexpr int LANES = N <= 4 ? 1 : 4 / SIZE, WORDS = N / LANES;
    static constexpr uint32_t LANE_BITS = UINT32_MAX >> (32 - 8 * SIZE);

    std::conditional_t<SIZE * LANES == 1, uint8_t,
                       std::conditional_t<SIZE * LANES == 2, uint16_t, uint32_t>>
        words[WORDS];

    __device__ uint32_t get(int i) const
    {
        return words[i / LANES] >> i % LANES * 8 * SIZE & LANE_BITS;
    }

    /* In rising order. */
    __device__ void put(int i, uint32_t value)
    {
        const uint32_t lane = (value & LANE_BITS) << i % LANES * 8 * SIZE;
        words[i / LANES] = i % LANES ? words[i / LANES] | lane : lane;
    }
};

template <int SIZE, int N>
static __device__ run<SIZE, N> &run_at(const vxr_pixels &pixels, size_t sample, int y)
{
    return *(run<SIZE, N> *)((char *)vxr_pixels_row(&pixels, y) + sample * SIZE);
}

template <vxr_format SAMPLE>
static __device__ uint32_t in_each_lane(uint32_t value)
{
    return value * (SAMPLE == VXR_U8 ? 0x01010101 : SAMPLE == VXR_U16 ? 0x00010001 : 1);
}

/* All ones in the lanes where a > b. */
template <vxr_format SAMPLE>
static __device__ uint32_t above(uint32_t a, uint32_t b)
{
    return SAMPLE == VXR_U8    ? __vcmpgtu4(a, b)
           : SAMPLE == VXR_U16 ? __vcmpgtu2(a, b)
                               : vxr_mask(a > b);
}

/* All ones in the lanes where both words of depth have a reading. */
template <vxr_format SAMPLE>
static __device__ uint32_t readings(uint32_t a, uint32_t b)
{
    if (SAMPLE == VXR_F32)
        return vxr_mask(!vxr_lacks_reading(SAMPLE, true, a) && !vxr_lacks_reading(SAMPLE, true, b));
    const uint32_t ones = in_each_lane<VXR_U16>(1);
    return __vcmpgtu2(__vminu2(__vadd2(a, ones), __vadd2(b, ones)), ones);
}

template <vxr_format SAMPLE>
static __device__ uint32_t add_lanes(uint32_t word, uint32_t sum)
{
    return SAMPLE == VXR_U8 ? __dp4a(word, 0x01010101u, sum) : __dp2a_lo(word, 0x0101u, sum);
}

template <vxr_format SAMPLE, vxr_comparison COMPARISON>
static __device__ uint32_t compare_words(const vxr_difference_work &work, uint32_t a, uint32_t b)
{
    constexpr bool BYTES = SAMPLE == VXR_U8;
    if (SAMPLE == VXR_F32)
        return vxr_compare(&work, COMPARISON, SAMPLE, a, b);
    if (COMPARISON == VXR_COMPARE_SUBTRACT)
        return BYTES ? __vsubus4(a, b) : __vmaxu2(a, b) - b;
    if (COMPARISON == VXR_COMPARE_ABSOLUTE)
        return BYTES ? __vabsdiffu4(a, b) : __vmaxu2(a, b) - __vminu2(a, b);

    /* Within the range, adding or taking half of it only flips the top bit. */
    const uint32_t wrapped = COMPARISON == VXR_COMPARE_RESIDUAL
                                 ? (BYTES ? __vsub4(a, b) : __vsub2(a, b))
                                 : (BYTES ? __vadd4(a, b) : __vadd2(a, b));
    return (wrapped ^ in_each_lane<SAMPLE>(work.largest / 2 + 1)) &
           in_each_lane<SAMPLE>(work.largest);
}

template <vxr_format SAMPLE, vxr_comparison COMPARISON, int OUT, int IN, int SIZE, int N>
static __device__ run<OUT, N> compare_runs(const vxr_difference_work &work, const run<IN, N> &input,
                                           const run<SIZE, N> &reference)
{
    run<OUT, N> output;
    if constexpr (IN != OUT) {
#pragma unroll
        for (int i = 0; i < N; i++)
            output.put(i, vxr_compare(&work, COMPARISON, SAMPLE, input.get(i), reference.get(i)));
    } else {
#pragma unroll
        for (int i = 0; i < output.WORDS; i++)
            output.words[i] =
                compare_words<SAMPLE, COMPARISON>(work, input.words[i], reference.words[i]);
        if (SAMPLE == VXR_U16 && COMPARISON <= VXR_COMPARE_ABSOLUTE && work.depth)
#pragma unroll
            for (int i = 0; i < output.WORDS; i++)
                output.words[i] &= readings<SAMPLE>(input.words[i], reference.words[i]);
    }
    return output;
}

/* Averaging takes many registers, so only the kernels that need it have it. */
template <vxr_format SAMPLE, bool AVERAGES, int SIZE, int N>
static __device__ void follow(const vxr_difference_work &work, const run<SIZE, N> &frame,
                              const run<SIZE, N> &reference, int x, int y)
{
    run<SIZE, N> next = frame;
    if constexpr (AVERAGES && SAMPLE == VXR_F32) {
#pragma unroll
        for (int i = 0; i < N; i++)
            next.put(i, vxr_follow_float_average(&work, frame.get(i), reference.get(i)));
    } else if constexpr (AVERAGES) {
        run<4, N> average = run_at<4, N>(work.average, x, y);
#pragma unroll
        for (int i = 0; i < N; i++)
            next.put(i, vxr_follow_average(&work, SAMPLE, frame.get(i), reference.get(i),
                                           &average.words[i]));
        run_at<4, N>(work.average, x, y) = average;
    } else if (work.follow == VXR_FOLLOW_NOTHING) {
        return;
    } else if (SAMPLE != VXR_U8 && work.depth) {
#pragma unroll
        for (int i = 0; i < next.WORDS; i++) {
            const uint32_t taken = readings<SAMPLE>(frame.words[i], frame.words[i]);
            next.words[i] = (frame.words[i] & taken) | (reference.words[i] & ~taken);
        }
    }
    run_at<SIZE, N>(work.reference, x, y) = next;
}

#endif
