/* A row of pixels to the end voxels that its neighbours have not given yet, in vectors; for
 * frame_simd.c. Most pixels end where one to their left or above does. */
#ifndef VXR_MAP_FRAME_PIXELS_H
#define VXR_MAP_FRAME_PIXELS_H

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "map/frame.h"

enum {
    LANES = VXR_SIMD_BYTES / 4,
    STRIP = 1024, /* columns at a time */
};

typedef float floats __attribute__((vector_size(VXR_SIMD_BYTES)));
typedef int32_t ints __attribute__((vector_size(VXR_SIMD_BYTES)));
typedef uint16_t halves __attribute__((vector_size(VXR_SIMD_BYTES / 2)));

typedef struct row_ends {
    _Alignas(VXR_SIMD_BYTES) int32_t at[3][STRIP + LANES];
    uint64_t fresh[STRIP / 64]; /* a bit a pixel */
} row_ends;

static inline void row_ends_clear(row_ends *row)
{
    memset(row, 0, sizeof *row);
    for (int i = 0; i < STRIP + LANES; i++)
        row->at[0][i] = VXR_NO_END;
}

static inline ints floor_of(floats value)
{
#if VXR_SIMD_BYTES == 64
    return (ints)_mm512_cvt_roundps_epi32(value, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#elif VXR_SIMD_BYTES == 32
    return __builtin_convertvector((floats)_mm256_floor_ps(value), ints);
#else
    const ints whole = __builtin_convertvector(value, ints);
    return whole + (value < __builtin_convertvector(whole, floats));
#endif
}

static inline ints widened(halves value)
{
#if VXR_SIMD_BYTES == 64
    return (ints)_mm512_cvtepu16_epi32((__m256i)value);
#elif VXR_SIMD_BYTES == 32
    return (ints)_mm256_cvtepu16_epi32((__m128i)value);
#else
    return __builtin_convertvector(value, ints);
#endif
}

/* Each lane's left neighbour. */
static inline ints left_of(ints value, ints before)
{
#if VXR_SIMD_BYTES == 64
    return (ints)_mm512_alignr_epi32((__m512i)value, (__m512i)before, 15);
#elif VXR_SIMD_BYTES == 32
    return (ints)_mm256_alignr_epi8(
        (__m256i)value, _mm256_permute2x128_si256((__m256i)before, (__m256i)value, 0x21), 12);
#else
    return (ints){before[3], value[0], value[1], value[2]};
#endif
}

/* A bit for each lane in which all four tests are not 0. */
static inline uint64_t passing(const ints tests[4])
{
#if VXR_SIMD_BYTES == 64
    __mmask16 lanes = 0xFFFF;
    for (int i = 0; i < 4; i++)
        lanes = _mm512_mask_test_epi32_mask(lanes, (__m512i)tests[i], (__m512i)tests[i]);
    return lanes;
#else
    const ints failing = (tests[0] == 0) | (tests[1] == 0) | (tests[2] == 0) | (tests[3] == 0);
#if VXR_SIMD_BYTES == 32
    return (uint64_t)_mm256_movemask_ps((__m256)~failing);
#else
    const ints bits = ~failing & (ints){1, 2, 4, 8};
    return (uint64_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
#endif
}

/* `count` lanes from `source`, and zeros after them. */
#define LOAD_LANES(vector, source, count)                                                          \
    (memset(&(vector), 0, sizeof(vector)),                                                         \
     memcpy(&(vector), source, (size_t)(count) * sizeof((vector)[0])))

typedef struct row_input {
    const void *depth;
    const char *next_depth; /* the row below */
    const float *ray_x, *ray_y;
    bool is_u16, pinhole;
} row_input;

/* vxr_end_of_pixel for `count` pixels from x. Returns which have a reading. */
static inline __attribute__((always_inline)) ints
ends_of(const vxr_sweep *sweep, const row_input *row, int x, int count, ints ends[3])
{
    floats depth, ray_x, ray_y = (floats){0} + *row->ray_y;
    ints reading;
    if (row->is_u16) {
        halves raw;
        LOAD_LANES(raw, (const uint16_t *)row->depth + x, count);
        reading = ((widened(raw) + 1) & 0xFFFE) != 0;
        depth = __builtin_convertvector(widened(raw), floats);
    } else {
        LOAD_LANES(depth, (const float *)row->depth + x, count);
        reading = depth > 0;
    }
    LOAD_LANES(ray_x, row->ray_x + x, count);
    if (!row->pinhole) {
        LOAD_LANES(ray_y, row->ray_y + x, count);
        const ints has_ray = ((ints)ray_x & INT32_MAX) < (int32_t)VXR_INFINITY_BITS;
        reading &= has_ray;
        ray_x = (floats)((ints)ray_x & has_ray);
        ray_y = (floats)((ints)ray_y & has_ray);
    }
    const ints near = ((ints)depth & INT32_MAX) <= (int32_t)sweep->farthest_bits;
    const floats z =
        (floats)(((ints)depth & near) | ((int32_t)vxr_bits_of(sweep->clearing_depth) & ~near));
    for (int axis = 0; axis < 3; axis++)
        ends[axis] = floor_of(VXR_END_COORDINATE(sweep, axis, ray_x, ray_y, z));
    ends[0] = (ends[0] & reading) | (VXR_NO_END & ~reading);
    return reading;
}

static inline __attribute__((always_inline)) void sift_row(const vxr_sweep *restrict sweep,
                                                           row_input input, int width,
                                                           const row_ends *restrict above,
                                                           row_ends *restrict row)
{
    ints before[3] = {(ints){0} + VXR_NO_END};
    memset(row->fresh, 0, sizeof row->fresh);
    for (int x = 0; x < width; x += LANES) {
        __builtin_prefetch(input.next_depth + x * (input.is_u16 ? 2 : 4));
        ints ends[3], tests[4] = {{0}};
        tests[3] = __builtin_expect(x + LANES <= width, 1)
                       ? ends_of(sweep, &input, x, LANES, ends)
                       : ends_of(sweep, &input, x, width - x, ends);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            ints up, up_right;
            memcpy(&up, &above->at[axis][x], sizeof up);
            memcpy(&up_right, &above->at[axis][x + 1], sizeof up);
            memcpy(&row->at[axis][x], &ends[axis], sizeof up);
            tests[0] |= ends[axis] ^ left_of(ends[axis], before[axis]);
            tests[1] |= ends[axis] ^ up;
            tests[2] |= ends[axis] ^ up_right;
            before[axis] = ends[axis];
        }
        row->fresh[x / 64] |= passing(tests) << x % 64;
    }
}

/* Fills `row` for the strip from `left` in row y. */
static void find_ends(const vxr_sweep *sweep, const vxr_depth_frame *image, int left, int y,
                      const row_ends *above, row_ends *row)
{
    const vxr_pixels *depth = &image->depth;
    const int width = VXR_MIN(STRIP, depth->width - left);
    const bool is_u16 = depth->format == VXR_U16;
    const char *here = (const char *)vxr_pixels_row(depth, y) + left * (is_u16 ? 2 : 4);
    const char *next = y + 1 < depth->height ? here + depth->pitch : here;
    const size_t pixel = (size_t)y * (size_t)depth->width + (size_t)left;
    const float *ray_x = image->ray_x + (image->pinhole ? (size_t)left : pixel);
    const float *ray_y = image->ray_y + (image->pinhole ? (size_t)y : pixel);
    if (image->pinhole && is_u16) /* the usual case gets a loop of its own */
        sift_row(sweep, (row_input){here, next, ray_x, ray_y, true, true}, width, above, row);
    else
        sift_row(sweep, (row_input){here, next, ray_x, ray_y, is_u16, image->pinhole}, width, above,
                 row);
}

#endif
