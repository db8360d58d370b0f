#include "oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef union sample {
    uint8_t u8;
    uint16_t u16;
    int16_t s16;
    uint32_t u32;
    int32_t s32;
    float f32;
} sample;

/* A sample, with a number that sorts as it should. */
typedef struct entry {
    double order;
    sample sample;
} entry;

static double value_of(sample s, vxr_format type)
{
    switch (type) {
    case VXR_U8:
        return s.u8;
    case VXR_U16:
        return s.u16;
    case VXR_S16:
        return s.s16;
    case VXR_U32:
        return s.u32;
    case VXR_S32:
        return s.s32;
    default:
        return s.f32;
    }
}

static sample sample_of(double value, vxr_format type)
{
    return type == VXR_F32 ? (sample){.f32 = (float)value}
                           : (sample){.u32 = (uint32_t)(int64_t)value};
}

/* Doubles have room beyond and between the floats. Positive NaNs come first, by rising payload,
 * then negative ones, by falling payload. */
static double order_of(sample s, vxr_format type)
{
    const double value = value_of(s, type), payload = s.u32 & 0x7fffff;
    if (isnan(value))
        return signbit(value) ? 1e70 * (0x1000000 - payload) : 1e50 * payload;
    if (isinf(value))
        return copysign(1e40, value);
    return value == 0 && signbit(value) ? -1e-300 : value;
}

static bool is_left_out(sample s, vxr_format type, const vxr_median_options *options)
{
    const double value = value_of(s, type);
    if (options->depth && (value < 0 || (type == VXR_U16 && value == 65535)))
        return true;
    return (options->ignore_zero || options->depth) && (value == 0 || isnan(value));
}

static int inside(int at, int size, vxr_border border)
{
    if (at >= 0 && at < size)
        return at;
    if (border == VXR_BORDER_CONSTANT)
        return -1;
    if (border == VXR_BORDER_REPLICATE || size == 1)
        return at < 0 ? 0 : size - 1;
    const int period = border == VXR_BORDER_REFLECT ? 2 * size : 2 * size - 2;
    const int phase = (at % period + period) % period;
    return phase < size ? phase : period - phase - (border == VXR_BORDER_REFLECT);
}

static void *address(const vxr_pixels *image, int x, int y, int channel)
{
    const size_t size = vxr_format_size(vxr_format_sample(image->format));
    return (char *)vxr_pixels_row(image, y) + x * vxr_format_size(image->format) + channel * size;
}

/* Hoare's selection, since sorting every window would make the tests slow. */
static sample select_sample(entry *entries, int count, int wanted)
{
    for (int low = 0, high = count - 1; low < high;) {
        const double pivot = entries[wanted].order;
        int i = low, j = high;
        while (i <= j) {
            while (entries[i].order < pivot)
                i++;
            while (entries[j].order > pivot)
                j--;
            if (i <= j) {
                const entry swapped = entries[i];
                entries[i++] = entries[j];
                entries[j--] = swapped;
            }
        }
        low = j < wanted ? i : low;
        high = i > wanted ? j : high;
    }
    return entries[wanted].sample;
}

static sample median_of(entry *entries, int count, vxr_format type,
                        const vxr_median_options *options)
{
    if (count == 0)
        return (sample){.u32 = 0};
    const bool leaves_out = options->ignore_zero || options->depth;
    const vxr_even even = options->even ? options->even
                          : leaves_out  ? VXR_EVEN_LOWER
                                        : VXR_EVEN_MEAN;
    if (count % 2 || even == VXR_EVEN_LOWER)
        return select_sample(entries, count, (count - 1) / 2);
    const sample upper = select_sample(entries, count, count / 2);
    if (even == VXR_EVEN_UPPER || isnan(value_of(upper, type)))
        return upper;
    const sample lower = select_sample(entries, count, count / 2 - 1);
    double pair[] = {value_of(lower, type), value_of(upper, type)};
    if (type != VXR_F32 && fmod(pair[0] + pair[1], 2) != 0)
        for (int i = 0; i < 2; i++)
            pair[i] -= fmod(pair[i], 2);
    const double mean = (pair[0] + pair[1]) / 2;
    const sample result = isnan(mean) ? (sample){.u32 = 0x7fc00000} : sample_of(mean, type);
    return is_left_out(result, type, options) ? (sample){.u32 = 0} : result;
}

/* What the window holds. */
static int collect(const vxr_pixels *image, int channel, vxr_rect window,
                   const vxr_median_options *options, entry *entries)
{
    const vxr_format type = vxr_format_sample(image->format);
    int count = 0;
    for (int j = 0; j < window.height; j++) {
        const int y = inside(window.y + j, image->height, options->border);
        for (int i = 0; i < window.width; i++) {
            const int x = inside(window.x + i, image->width, options->border);
            sample s = sample_of(options->border_value, type);
            if (x >= 0 && y >= 0) {
                const void *at = address(image, x, y, channel);
                s.u32 = type == VXR_U8    ? *(const uint8_t *)at
                        : type <= VXR_S16 ? *(const uint16_t *)at
                                          : *(const uint32_t *)at;
            }
            if (!is_left_out(s, type, options))
                entries[count++] = (entry){order_of(s, type), s};
        }
    }
    return count;
}

vxr_pixels oracle_median(const vxr_pixels *image, vxr_rect region,
                         const vxr_median_options *options)
{
    const int width = options->width, height = options->height ? options->height : width;
    const int left = region.x - (options->anchored ? options->anchor_x : width / 2);
    const int top = region.y - (options->anchored ? options->anchor_y : height / 2);
    vxr_pixels result = {0};
    assert_ok(vxr_pixels_create(&result, region.width, region.height, image->format));
    entry *entries = calloc((size_t)width * height, sizeof *entries);
    assert_non_null(entries);
    for (int y = 0; y < region.height; y++)
        for (int x = 0; x < region.width; x++)
            for (int channel = 0; channel < vxr_format_channels(image->format); channel++) {
                const vxr_rect window = {left + x, top + y, width, height};
                const int count = collect(image, channel, window, options, entries);
                const sample median =
                    median_of(entries, count, vxr_format_sample(image->format), options);
                memcpy(address(&result, x, y, channel), &median,
                       vxr_format_size(vxr_format_sample(image->format)));
            }
    free(entries);
    return result;
}

vxr_pixels varied_pixels(uint64_t *state, int width, int height, vxr_format format)
{
    /* Zeros, infinities, NaNs and the ends of each integer type, with their neighbours. */
    static const uint32_t extremes[] = {0x00000000, 0x00000001, 0x00007fff, 0x00008000, 0x0000fffe,
                                        0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff,
                                        0x80000000, 0x80000001, 0xff7fffff, 0xff800000, 0xff800001,
                                        0xffc00000, 0xfffffffe, 0xffffffff};
    const vxr_format type = vxr_format_sample(format);
    const int kind = test_random_between(state, 0, 3);
    const double holes = test_random(state) % 2 ? 0 : test_random_unit(state);
    vxr_pixels image = {0};
    assert_ok(vxr_pixels_create(&image, width, height, format));
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            for (int channel = 0; channel < vxr_format_channels(format); channel++) {
                sample s = {.u32 = (uint32_t)test_random(state)};
                if (kind == 0)
                    s.u32 = extremes[s.u32 % (sizeof extremes / sizeof *extremes)];
                if (kind == 1)
                    s = sample_of(3 * x - 2 * y + (int)(s.u32 % 8), type);
                if (test_random_unit(state) < holes * 2 * x / width)
                    s.u32 = 0;
                memcpy(address(&image, x, y, channel), &s, vxr_format_size(type));
            }
    return image;
}

void assert_image_equals(vxr_stream *stream, vxr_image image, const vxr_pixels *expected)
{
    vxr_pixels actual = test_download(stream, image);
    assert_pixels_equal(&actual, expected);
    vxr_pixels_destroy(&actual);
}

static void check_plain(vxr_stream *stream, const vxr_pixels *image,
                        const vxr_median_options *options, const vxr_pixels *expected)
{
    vxr_image source = test_upload(stream, image), target = test_upload(stream, image);
    assert_ok(vxr_image_fill(stream, target, 0x5a));
    assert_ok(vxr_median(stream, source, target, options));
    assert_image_equals(stream, target, expected);
    assert_ok(vxr_image_release(&source));
    assert_ok(vxr_image_release(&target));
}

static void check_guarded(uint64_t *state, vxr_stream *stream, const vxr_pixels *image,
                          const vxr_median_options *options, const vxr_pixels *expected)
{
    const int width = image->width, height = image->height;
    test_guarded source = test_guarded_create(state, stream, width, height, image->format);
    test_guarded target = test_guarded_create(state, stream, width, height, image->format);
    assert_ok(vxr_image_upload(stream, image, source.image));
    assert_ok(vxr_median(stream, source.image, target.image, options));
    assert_image_equals(stream, target.image, expected);
    test_guarded_release(&source);
    test_guarded_release(&target);
}

void assert_median_is_right(uint64_t *state, const vxr_pixels *image,
                            const vxr_median_options *options)
{
    vxr_pixels expected =
        oracle_median(image, (vxr_rect){0, 0, image->width, image->height}, options);
    for (vxr_device *const *device = test_variants(); *device; device++) {
        check_plain(vxr_device_stream(*device), image, options, &expected);
        check_guarded(state, vxr_device_stream(*device), image, options, &expected);
    }
    vxr_pixels_destroy(&expected);
}
