/* Turns an image, or one channel of it, into keys, and back. The loops are written once, and
 * inlined with constant sizes so that the compiler vectorises each. */
#include <string.h>

#include "filter/median_cpu.h"

#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED uint32_t load(const void *row, ptrdiff_t index, int size)
{
    return size == 1   ? ((const uint8_t *)row)[index]
           : size == 2 ? ((const uint16_t *)row)[index]
                       : ((const uint32_t *)row)[index];
}

SPECIALISED void store(void *row, ptrdiff_t index, int size, uint32_t value)
{
    if (size == 1)
        ((uint8_t *)row)[index] = (uint8_t)value;
    else if (size == 2)
        ((uint16_t *)row)[index] = (uint16_t)value;
    else
        ((uint32_t *)row)[index] = value;
}

/* A run of samples, `stride` apart, to or from a run of keys. */
typedef struct run {
    bool to_keys;
    int sample_size, key_size, stride;
} run;

SPECIALISED void convert(run r, vxr_median_keys order, void *restrict samples, void *restrict keys,
                         int count)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        if (r.to_keys)
            store(keys, i, r.key_size,
                  vxr_median_key(order, load(samples, i * r.stride, r.sample_size)));
        else
            store(samples, i * r.stride, r.sample_size,
                  vxr_median_sample(order, load(keys, i, r.key_size)));
    }
}

SPECIALISED void convert_by_order(run r, vxr_median_keys order, void *samples, void *keys,
                                  int count)
{
    /* Each branch tells the compiler what it may take as constant. */
    if (r.sample_size < 4)
        order.mantissa = 0;
    if (order.plain && r.stride == 1 && r.sample_size == r.key_size) {
        memcpy(r.to_keys ? keys : samples, r.to_keys ? samples : keys, (size_t)count * r.key_size);
    } else if (order.plain || r.sample_size == 1) {
        convert(r, (vxr_median_keys){0}, samples, keys, count);
    } else if (order.skips_zeros) {
        order.skips_zeros = true;
        convert(r, order, samples, keys, count);
    } else if (order.mantissa) {
        convert(r, (vxr_median_keys){order.sign, order.mantissa}, samples, keys, count);
    } else {
        convert(r, (vxr_median_keys){order.sign}, samples, keys, count);
    }
}

/* Keys as wide as the samples hold every channel, so only a widened run can have a stride. */
SPECIALISED void convert_by_stride(run r, vxr_median_keys order, void *samples, void *keys,
                                   int count)
{
    if (r.stride == 1 || r.key_size < 4)
        convert_by_order((run){r.to_keys, r.sample_size, r.key_size, 1}, order, samples, keys,
                         count);
    else
        convert(r, order, samples, keys, count);
}

/* Fills the keys of columns `first` to before `end`, which lie outside the image, from a row of it
 * or else from the constant. */
SPECIALISED void read_border(run r, const vxr_median_plan *plan, const void *row, int width, int x,
                             void *keys, int first, int end)
{
    const int together = plan->channels / r.stride;
    for (int i = first; i < end; i++) {
        const int column = row ? vxr_border_index(plan->border, x + i, width) : -1;
        for (int channel = 0; channel < together; channel++) {
            const uint32_t sample =
                column < 0 ? plan->border_sample
                           : load(row, column * plan->channels + channel, r.sample_size);
            store(keys, i * together + channel, r.key_size, vxr_median_key(plan->keys, sample));
        }
    }
}

SPECIALISED void read_keys(const vxr_median_plan *plan, const vxr_pixels *image, int channel, int x,
                           int y, const vxr_pixels *keys, int sample_size, int key_size)
{
    const int together = vxr_format_channels(keys->format);
    const run r = {true, sample_size, key_size, plan->channels / together};
    const int first = VXR_CLAMP(-x, 0, keys->width);
    const int end = VXR_CLAMP(image->width - x, first, keys->width);

    /* Keys past the last window only fill a vector, and their medians are dropped. */
    const int needed = VXR_MIN(keys->width, end + plan->width - 1);
    for (int j = 0; j < keys->height; j++) {
        char *out = vxr_pixels_row(keys, j);
        const int row = vxr_border_index(plan->border, y + j, image->height);
        if (row < 0) {
            read_border(r, plan, NULL, image->width, x, out, 0, needed);
            continue;
        }
        char *in = (char *)vxr_pixels_row(image, row) + channel * sample_size;
        convert_by_stride(r, plan->keys, in + (x + first) * plan->channels * sample_size,
                          out + first * together * key_size, (end - first) * together);
        read_border(r, plan, in, image->width, x, out, 0, first);
        read_border(r, plan, in, image->width, x, out, end, needed);
    }
}

SPECIALISED void write_keys(const vxr_median_plan *plan, const vxr_pixels *image, int channel,
                            int x, int y, const vxr_pixels *keys, int sample_size, int key_size)
{
    const int together = vxr_format_channels(keys->format);
    const run r = {false, sample_size, key_size, plan->channels / together};
    for (int j = 0; j < VXR_MIN(keys->height, image->height - y); j++) {
        char *row = vxr_pixels_row(image, y + j);
        convert_by_stride(r, plan->keys, row + (x * plan->channels + channel) * sample_size,
                          vxr_pixels_row(keys, j),
                          VXR_MIN(keys->width, image->width - x) * together);
    }
}

/* Keys are as wide as the samples, or else 32 bits. */
#define BY_SIZES(function)                                                                         \
    do {                                                                                           \
        if (vxr_format_sample(keys->format) == VXR_U8)                                             \
            function(plan, image, channel, x, y, keys, 1, 1);                                      \
        else if (vxr_format_sample(keys->format) == VXR_U16)                                       \
            function(plan, image, channel, x, y, keys, 2, 2);                                      \
        else if (plan->sample_size == 1)                                                           \
            function(plan, image, channel, x, y, keys, 1, 4);                                      \
        else if (plan->sample_size == 2)                                                           \
            function(plan, image, channel, x, y, keys, 2, 4);                                      \
        else                                                                                       \
            function(plan, image, channel, x, y, keys, 4, 4);                                      \
    } while (0)

void VXR_SIMD(vxr_median_read_keys)(const vxr_median_plan *plan, const vxr_pixels *image,
                                    int channel, int x, int y, const vxr_pixels *keys)
{
    BY_SIZES(read_keys);
}

void VXR_SIMD(vxr_median_write_keys)(const vxr_median_plan *plan, const vxr_pixels *image,
                                     int channel, int x, int y, const vxr_pixels *keys)
{
    BY_SIZES(write_keys);
}
