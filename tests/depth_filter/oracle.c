#include "oracle.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

/* Here a hole is NaN, and nothing in range is +Inf. */
typedef struct picture {
    vxr_pixels pixels;
    const vxr_depth_filter_options *options;
} picture;

typedef struct pixel_memory {
    float last;  /* 0 for none */
    bool had[8]; /* the latest frame first */
} pixel_memory;

static float at(const picture *in, int x, int y)
{
    if (x < 0 || y < 0 || x >= in->pixels.width || y >= in->pixels.height)
        return NAN;
    const void *row = vxr_pixels_row(&in->pixels, y);
    return in->pixels.format == VXR_U16 ? ((const uint16_t *)row)[x] : ((const float *)row)[x];
}

static int by_depth(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float block_median(const picture *in, int x, int y)
{
    const vxr_depth_filter_options *options = in->options;
    const int side = options->decimation;
    const float nearest = (float)(options->min_depth / options->depth_scale);
    const float farthest = (float)(options->max_depth / options->depth_scale);
    float kept[64];
    int count = 0;
    for (int i = 0; i < side * side; i++) {
        const float depth = at(in, x * side + i / side, y * side + i % side);
        const bool is_reading =
            depth >= FLT_MIN && (in->pixels.format == VXR_U16 ? depth != 65535 : depth <= 1e15f);
        if (depth == INFINITY || (is_reading && depth >= nearest && depth <= farthest))
            kept[count++] = depth;
    }
    qsort(kept, count, sizeof *kept, by_depth);
    return count ? kept[(count - 1) / 2] : NAN;
}

static float unless_flying(const picture *in, int x, int y)
{
    const float depth = at(in, x, y), step = (float)in->options->flying_step * depth;
    bool has_company = false;
    for (int i = 0; isfinite(depth) && i < 9; i++) {
        const float one = at(in, x + i % 3 - 1, y + i / 3 - 1);
        const float opposite = at(in, x - i % 3 + 1, y - i / 3 + 1);
        if (i == 4 || !isfinite(one))
            continue;
        if (isfinite(opposite) && depth - one > step && opposite - depth > step)
            return NAN;
        has_company |= fabsf(one - depth) <= step;
    }
    return isfinite(depth) && !has_company ? NAN : depth;
}

static float edge(const vxr_depth_filter_options *options, double delta, float depth)
{
    return options->stereo ? (float)(delta * options->depth_scale) * depth * depth
                           : (float)(delta / options->depth_scale);
}

static float smoothed(const picture *in, int x, int y, int dx, int dy)
{
    const float depth = at(in, x, y), limit = edge(in->options, in->options->spatial_delta, depth);
    if (!isfinite(depth))
        return depth;
    float sum = 0, total = 1;
    for (int sign = -1; sign <= 1; sign += 2) {
        double weight = 1;
        float before = depth;
        for (int i = 1; i <= 4; i++) {
            const float next = at(in, x + sign * i * dx, y + sign * i * dy);
            if (!isfinite(next) || fabsf(next - before) > limit)
                break;
            weight *= 1 - in->options->spatial_alpha;
            sum += (float)weight * (next - depth);
            total += (float)weight;
            before = next;
        }
    }
    return depth + sum / total;
}

static float smoothed_across(const picture *in, int x, int y)
{
    return smoothed(in, x, y, 1, 0);
}

static float smoothed_down(const picture *in, int x, int y)
{
    return smoothed(in, x, y, 0, 1);
}

static int readings_in(const pixel_memory *memory, int frames)
{
    int count = 0;
    while (frames)
        count += memory->had[--frames];
    return count;
}

static float remembered(const vxr_depth_filter_options *options, pixel_memory *memory, float depth)
{
    const bool persists[] = {
        false,
        readings_in(memory, 8) == 8,
        readings_in(memory, 3) >= 2,
        readings_in(memory, 4) >= 2,
        readings_in(memory, 8) >= 2,
        readings_in(memory, 2) >= 1,
        readings_in(memory, 5) >= 1,
        readings_in(memory, 8) >= 1,
        true,
    };
    memmove(memory->had + 1, memory->had, 7 * sizeof(bool));
    memory->had[0] = !isnan(depth);
    if (isnan(depth))
        return memory->last > 0 && persists[options->persistence] ? memory->last : NAN;
    if (isinf(depth))
        *memory = (pixel_memory){0};
    else if (memory->last > 0 &&
             fabsf(depth - memory->last) <= edge(options, options->temporal_delta, depth))
        memory->last += (float)options->temporal_alpha * (depth - memory->last);
    else
        *memory = (pixel_memory){depth, {true}};
    return isinf(depth) ? depth : memory->last;
}

static float filled(const picture *in, int x, int y)
{
    static const int ways[4][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    const vxr_hole_fill fill = in->options->fill;
    const int longest = in->pixels.width + in->pixels.height;
    float best = at(in, x, y);
    for (int way = 0; isnan(at(in, x, y)) && way < (fill == VXR_FILL_LEFT ? 1 : 4); way++) {
        float found = NAN;
        for (int i = 1; isnan(found) && i <= in->options->fill_radius && i < longest; i++)
            found = at(in, x + i * ways[way][0], y + i * ways[way][1]);
        if (isfinite(found))
            best = fill == VXR_FILL_NEAREST ? fminf(best, found) : fmaxf(best, found);
    }
    return best;
}

static vxr_pixels each_pixel(const picture *in, int side, float (*rule)(const picture *, int, int))
{
    vxr_pixels out = {0};
    assert_ok(vxr_pixels_create(&out, in->pixels.width / side, in->pixels.height / side, VXR_F32));
    for (int y = 0; y < out.height; y++)
        for (int x = 0; x < out.width; x++)
            ((float *)vxr_pixels_row(&out, y))[x] = rule(in, x, y);
    return out;
}

static void apply(picture *image, float (*rule)(const picture *, int, int))
{
    const vxr_pixels out = each_pixel(image, 1, rule);
    vxr_pixels_destroy(&image->pixels);
    image->pixels = out;
}

vxr_pixels oracle_clean(oracle *self, const vxr_pixels *depth)
{
    const vxr_depth_filter_options *options = &self->options;
    picture image = {each_pixel(&(picture){*depth, options}, options->decimation, block_median),
                     options};
    const int count = image.pixels.width * image.pixels.height;
    if (options->remove_flying)
        apply(&image, unless_flying);
    for (int i = 0; options->spatial && i < options->spatial_iterations; i++) {
        apply(&image, smoothed_across);
        apply(&image, smoothed_down);
    }
    if (!self->memory)
        self->memory = calloc(count, sizeof *self->memory);
    for (int i = 0; options->temporal && i < count; i++) {
        float *pixel = (float *)image.pixels.data + i;
        *pixel = remembered(options, &self->memory[i], *pixel);
    }
    if (options->fill)
        apply(&image, filled);
    if (depth->format == VXR_F32)
        return image.pixels;

    vxr_pixels rounded = {0};
    assert_ok(vxr_pixels_create(&rounded, image.pixels.width, image.pixels.height, VXR_U16));
    for (int i = 0; i < count; i++) {
        const float value = ((const float *)image.pixels.data)[i];
        ((uint16_t *)rounded.data)[i] = isnan(value) ? 0 : (uint16_t)floorf(value + 0.5f);
    }
    vxr_pixels_destroy(&image.pixels);
    return rounded;
}

void oracle_forget(oracle *self)
{
    free(self->memory);
    self->memory = NULL;
}
