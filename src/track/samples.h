/* A frame is tracked by some twenty thousand samples of it. */
#ifndef VXR_TRACK_SAMPLES_H
#define VXR_TRACK_SAMPLES_H

#include <math.h>

#include "base/float_bits.h"
#include "base/unroll.h"
#include "sensor/depth.h"
#include "sensor/projection.h"

VXR_BEGIN_C

enum {
    VXR_MOST_SAMPLES = 20000,
    VXR_FINE_LEVELS = 10, /* that a sample may have; each has cells twice as large as the last */
    VXR_NO_SAMPLE = -1,
};

#define VXR_FINEST_CELL (1.0f / 64) /* metres */
#define VXR_NO_GRAY (-1.0f)

typedef struct vxr_sample {
    float point[3]; /* in the sensor's frame */
    float variance; /* of its distance from a surface */
    float gray;     /* 0 to 255, or VXR_NO_GRAY */
    int level;      /* the finest at which its neighbours make a plane; or VXR_NO_SAMPLE */
} vxr_sample;

/* What is assumed of a kind of sensor, as polynomials of a reading's range. */
typedef struct vxr_sensor_traits {
    float noise[3];
    float cell[2]; /* the least, and its growth */
    float lever;   /* a usual range, which makes turns comparable with shifts */
} vxr_sensor_traits;

typedef struct vxr_sampling {
    vxr_depth_frame image; /* if image.depth.data is not NULL */
    int columns, step;     /* a sample is the mean of step x step pixels */

    const char *points; /* otherwise */
    size_t point_size, point_count;

    vxr_pixels colour; /* u8 with 1, 3 or 4 channels, or empty */
    vxr_projection projection;
    float to_colour[3][4];
    int colour_step;

    vxr_sensor_traits traits;
    float min_range, max_range;
    vxr_sample *samples;
    int count;
} vxr_sampling;

VXR_INLINE uint32_t vxr_scramble(uint32_t value)
{
    value = (value ^ value >> 16) * 0x9E3779B1u;
    value = (value ^ value >> 15) * 0x85EBCA77u;
    return value ^ value >> 13;
}

/* One of the `step` items from index * step on. Always the first would draw stripes in an image,
 * and might follow one beam of a lidar. */
VXR_INLINE size_t vxr_one_of(size_t index, size_t step)
{
    return index * step + (size_t)((uint64_t)vxr_scramble((uint32_t)index) * step >> 32);
}

VXR_INLINE void vxr_carry(const float matrix[3][4], const float point[3], float result[3])
{
    for (int i = 0; i < 3; i++)
        result[i] = matrix[i][0] * point[0] + matrix[i][1] * point[1] + matrix[i][2] * point[2] +
                    matrix[i][3];
}

VXR_INLINE float vxr_dot(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

VXR_INLINE float vxr_pixel_depth(const vxr_depth_frame *image, int x, int y)
{
    const void *row = vxr_pixels_row(&image->depth, y);
    return image->depth.format == VXR_U16 ? vxr_depth_of_u16(((const uint16_t *)row)[x])
                                          : ((const float *)row)[x];
}

/* The mean of a square's readings that lie on the same surface as its middle one. */
VXR_INLINE bool vxr_sample_square(const vxr_sampling *work, int index, float point[3])
{
    const vxr_depth_frame *image = &work->image;
    const int step = work->step;
    const int left = index % work->columns * step, top = index / work->columns * step;
    const float middle = vxr_pixel_depth(image, left + step / 2, top + step / 2);
    if (!vxr_positive_mask(middle))
        return false;
    float sum[3] = {0, 0, 0}, count = 0;
    for (int y = top; y < top + step; y++) {
        for (int x = left; x < left + step; x++) {
            const float depth = vxr_pixel_depth(image, x, y);
            if (!(fabsf(depth - middle) <= 0.03f * middle))
                continue;
            const size_t pixel = (size_t)y * (size_t)image->depth.width + (size_t)x;
            sum[0] += depth * image->ray_x[image->pinhole ? (size_t)x : pixel];
            sum[1] += depth * image->ray_y[image->pinhole ? (size_t)y : pixel];
            sum[2] += depth;
            count++;
        }
    }
    const float scale = (float)image->scale / count;
    for (int i = 0; i < 3; i++)
        point[i] = sum[i] * scale;
    return 2 * count > (float)(step * step); /* otherwise it is speckle, or an edge */
}

VXR_INLINE float vxr_sample_gray(const vxr_sampling *work, const float point[3])
{
    float seen[3], place[2];
    vxr_carry(work->to_colour, point, seen);
    if (!work->colour.data || !vxr_project(&work->projection, seen, place))
        return VXR_NO_GRAY;
    const int step = work->colour_step;
    const int left =
        VXR_CLAMP((int)(place[0] + 0.5f - 0.5f * (float)step), 0, work->colour.width - step);
    const int top =
        VXR_CLAMP((int)(place[1] + 0.5f - 0.5f * (float)step), 0, work->colour.height - step);
    const int size = (int)vxr_format_size(work->colour.format), to_next = size > 1;
    int sum = 0;
    for (int y = top; y < top + step; y++) {
        const uint8_t *pixel = (const uint8_t *)vxr_pixels_row(&work->colour, y) + left * size;
        for (int x = 0; x < step; x++, pixel += size)
            sum += pixel[0] + pixel[to_next] + pixel[2 * to_next];
    }
    return (float)sum / (float)(3 * step * step);
}

VXR_INLINE void vxr_take_sample(const vxr_sampling *work, int index)
{
    vxr_sample sample = {{0, 0, 0}, 0, VXR_NO_GRAY, VXR_NO_SAMPLE};
    bool is_there;
    if (work->image.depth.data) {
        is_there = vxr_sample_square(work, index, sample.point);
    } else {
        const size_t chosen = vxr_one_of((size_t)index, (size_t)work->step);
        if ((is_there = chosen < work->point_count))
            memcpy(sample.point, work->points + chosen * work->point_size, sizeof sample.point);
    }
    const float range = sqrtf(vxr_dot(sample.point, sample.point));
    if (is_there && range > work->min_range && range <= work->max_range) {
        const vxr_sensor_traits *traits = &work->traits;
        const float noise =
            traits->noise[0] + range * (traits->noise[1] + range * traits->noise[2]);
        const float cell = VXR_MAX(traits->cell[0], traits->cell[1] * range) / VXR_FINEST_CELL;
        const int level = (int)(vxr_bits_of(cell) >> 23) - 127;
        sample.level = VXR_CLAMP(level, 0, VXR_FINE_LEVELS - 1);
        sample.variance = noise * noise;
        sample.gray = vxr_sample_gray(work, sample.point);
    }
    work->samples[index] = sample;
}

VXR_END_C

#endif
