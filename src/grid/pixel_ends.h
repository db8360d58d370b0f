/* A row of pixels to the end voxels that its neighbours have not given yet, in vectors; for
 * cast_simd.c. Most pixels end where one to their left or above does. Far ends are only pointed
 * out. */
#ifndef VXR_GRID_PIXEL_ENDS_H
#define VXR_GRID_PIXEL_ENDS_H

#include "grid/frame.h"
#include "grid/vectors.h"

enum {
    STRIP = 1024, /* columns at a time */
};

typedef struct row_ends {
    _Alignas(VXR_SIMD_BYTES) int32_t words[LANES + STRIP + LANES];
    uint64_t fresh[STRIP / 64]; /* a bit a pixel */
    bool any_far;
} row_ends;

/* Pixel x's near end, or VXR_NO_END; x may lie just outside the strip. */
#define NEAR_AT(row, x) ((row)->words[LANES + (x)])

static inline void row_ends_clear(row_ends *row)
{
    for (int x = -LANES; x < STRIP + LANES; x++)
        NEAR_AT(row, x) = VXR_NO_END;
}

static inline uint32_t near_word(const row_ends *row, int x)
{
    return (uint32_t)(NEAR_AT(row, x) + VXR_NEAR_BIAS);
}

/* `count` lanes from `source`, and zeros after them. */
#define LOAD_LANES(vector, source, count)                                                          \
    (memset(&(vector), 0, sizeof(vector)),                                                         \
     memcpy(&(vector), source, (size_t)(count) * sizeof((vector)[0])))

typedef struct row_input {
    const void *depth;
    const char *next_depth; /* the row below */
    const float *ray_x, *ray_y;
    int width;
    float first_ray_y;
    bool is_u16, pinhole;
    bool all_kept; /* no reading is too near, or so deep that the clearing depth stands in for it */
} row_input;

static row_input input_of_row(const vxr_viewpoint *viewpoint, const vxr_depth_frame *image,
                              int left, int y)
{
    const vxr_pixels *depth = &image->depth;
    const bool is_u16 = depth->format == VXR_U16;
    const char *here = (const char *)vxr_pixels_row(depth, y) + left * (is_u16 ? 2 : 4);
    const size_t pixel = (size_t)y * (size_t)depth->width + (size_t)left;
    return (row_input){
        .depth = here,
        .next_depth = y + 1 < depth->height ? here + depth->pitch : here,
        .ray_x = image->ray_x + (image->pinhole ? (size_t)left : pixel),
        .ray_y = image->ray_y + (image->pinhole ? (size_t)y : pixel),
        .width = VXR_MIN(STRIP, depth->width - left),
        .first_ray_y = image->ray_y[image->pinhole ? (size_t)y : pixel],
        .is_u16 = is_u16,
        .pinhole = image->pinhole,
        .all_kept = is_u16 && vxr_bits_of(UINT16_MAX) <= viewpoint->farthest_bits &&
                    viewpoint->nearest_squared == 0,
    };
}

static inline vxr_end end_of_pixel(const vxr_viewpoint *viewpoint, const row_input *row, int x)
{
    const float depth = row->is_u16 ? vxr_depth_of_u16(((const uint16_t *)row->depth)[x])
                                    : ((const float *)row->depth)[x];
    return vxr_end_of_pixel(viewpoint, row->ray_x[x], row->ray_y[row->pinhole ? 0 : x], depth);
}

/* The same for `count` pixels from x, as words. Adds the lanes whose ends are far to *any_far. */
static inline __attribute__((always_inline)) ints
near_ends(const vxr_viewpoint *viewpoint, const row_input *row, int x, int count, ints *any_far)
{
    floats z, ray_x, ray_y = (floats){0} + row->first_ray_y;
    ints reading;
    if (row->is_u16) {
        halves raw;
        LOAD_LANES(raw, (const uint16_t *)row->depth + x, count);
        reading = ((widened(raw) + 1) & 0xFFFE) > 0;
        z = __builtin_convertvector(widened(raw), floats);
    } else {
        LOAD_LANES(z, (const float *)row->depth + x, count);
        reading = z > 0;
    }
    LOAD_LANES(ray_x, row->ray_x + x, count);
    if (!row->pinhole) {
        LOAD_LANES(ray_y, row->ray_y + x, count);
        const ints has_ray = ((ints)ray_x & INT32_MAX) < (int32_t)VXR_INFINITY_BITS;
        reading &= has_ray;
        ray_x = (floats)((ints)ray_x & has_ray);
        ray_y = (floats)((ints)ray_y & has_ray);
    }
    if (!row->all_kept) {
        reading &= ~VXR_TOO_NEAR(viewpoint, ray_x, ray_y, z);
        z = (floats)pick(((ints)z & INT32_MAX) > (int32_t)viewpoint->farthest_bits,
                         (ints){0} + (int32_t)vxr_bits_of(viewpoint->clearing_depth), (ints)z);
    }

    words ends = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        ends += (words)floor_of(VXR_END_COORDINATE(viewpoint, axis, ray_x, ray_y, z)) << 10 * axis;
    const ints far = reading & (z > viewpoint->near_depth);
    *any_far |= far;
    return pick(reading ^ far, (ints)ends, (ints){0} + VXR_NO_END);
}

static inline __attribute__((always_inline)) void fill_row(vxr_viewpoint viewpoint, row_input input,
                                                           row_ends *restrict row)
{
    ints any_far = {0};
    int x = 0;
#pragma GCC unroll 2
    for (; x + LANES <= input.width; x += LANES) {
        __builtin_prefetch(input.next_depth + x * (input.is_u16 ? 2 : 4));
        const ints ends = near_ends(&viewpoint, &input, x, LANES, &any_far);
        memcpy(&NEAR_AT(row, x), &ends, sizeof ends);
    }
    if (x < input.width) {
        const ints ends = near_ends(&viewpoint, &input, x, input.width - x, &any_far);
        memcpy(&NEAR_AT(row, x), &ends, sizeof ends);
    }
    row->any_far = lane_bits(any_far) != 0;
}

static inline ints near_lanes(const row_ends *row, int x)
{
    ints ends;
    memcpy(&ends, &NEAR_AT(row, x), sizeof ends);
    return ends;
}

static void sift_row(int width, const row_ends *restrict above, row_ends *restrict row)
{
    for (int first = 0; first < width; first += 64) {
        uint64_t stale = 0;
#pragma GCC unroll 16
        for (int i = 0; i < 64; i += LANES) {
            const int x = first + i;
            const ints ends = near_lanes(row, x);
            stale |= lane_bits((ends == VXR_NO_END) | (ends == near_lanes(row, x - 1)) |
                               (ends == near_lanes(above, x)) | (ends == near_lanes(above, x + 1)))
                     << i;
        }
        row->fresh[first / 64] = ~stale;
    }
}

static void find_ends(const vxr_viewpoint *viewpoint, const row_input *input, const row_ends *above,
                      row_ends *row)
{
    if (input->pinhole && input->all_kept) { /* the usual case gets a loop of its own */
        row_input usual = *input;
        usual.pinhole = usual.all_kept = usual.is_u16 = true;
        fill_row(*viewpoint, usual, row);
    } else {
        fill_row(*viewpoint, *input, row);
    }
    sift_row(input->width, above, row);
}

#endif
