/* Rows go in pieces that stay in the cache. A piece's results wait on the stack until the reference
 * has followed, since the output may be the frame itself. */
#include "filter/difference_work.h"

/* Inlined with constant formats, which leaves plain loops that the compiler vectorises. */
#define SPECIALISED static inline __attribute__((always_inline))

enum {
    PIECE = 512, /* pixels; a multiple of every block's side */
    MAX_CHANNELS = 4,
    SMALLEST_BLOCK = 8,
};

typedef union samples {
    uint8_t u8[PIECE * MAX_CHANNELS];
    uint16_t u16[PIECE * MAX_CHANNELS];
    uint32_t u32[PIECE * MAX_CHANNELS];
} samples;

SPECIALISED uint32_t get(const void *row, vxr_format sample, int i)
{
    uint32_t word;
    if (vxr_format_size(sample) < sizeof word)
        return sample == VXR_U8 ? ((const uint8_t *)row)[i] : ((const uint16_t *)row)[i];
    memcpy(&word, (const uint32_t *)row + i, sizeof word);
    return word;
}

SPECIALISED void put(void *row, vxr_format sample, int i, uint32_t value)
{
    if (vxr_format_size(sample) == 1)
        ((uint8_t *)row)[i] = (uint8_t)value;
    else if (vxr_format_size(sample) == 2)
        ((uint16_t *)row)[i] = (uint16_t)value;
    else
        ((uint32_t *)row)[i] = value;
}

static inline void *pixel_at(const vxr_pixels *pixels, int x, int y)
{
    return (char *)vxr_pixels_row(pixels, y) + (size_t)x * vxr_format_size(pixels->format);
}

SPECIALISED void follow(const vxr_difference_work *work, vxr_format sample,
                        const void *restrict frame, int x, int y, int count)
{
    void *restrict reference = pixel_at(&work->reference, x, y);
    if (work->follow == VXR_FOLLOW_PREVIOUS) {
        for (int i = 0; i < count; i++)
            put(reference, sample, i,
                vxr_follow_previous(work, sample, get(frame, sample, i),
                                    get(reference, sample, i)));
    } else if (work->follow == VXR_FOLLOW_AVERAGE && sample == VXR_F32) {
        for (int i = 0; i < count; i++)
            put(reference, sample, i,
                vxr_follow_float_average(work, get(frame, sample, i), get(reference, sample, i)));
    } else if (work->follow == VXR_FOLLOW_AVERAGE) {
        uint32_t *restrict average = pixel_at(&work->average, x, y);
        for (int i = 0; i < count; i++)
            put(reference, sample, i,
                vxr_follow_average(work, sample, get(frame, sample, i), get(reference, sample, i),
                                   &average[i]));
    }
}

SPECIALISED void compare(const vxr_difference_work *work, vxr_comparison comparison,
                         vxr_format sample, int x, int y, int count, samples *restrict results)
{
    const vxr_format in = comparison == VXR_COMPARE_WIDE_RESTORE ? vxr_widened(sample) : sample;
    const vxr_format out = comparison == VXR_COMPARE_WIDE_RESIDUAL ? vxr_widened(sample) : sample;
    const void *input = pixel_at(&work->input, x, y), *reference = pixel_at(&work->reference, x, y);
    for (int i = 0; i < count; i++)
        put(results, out, i,
            vxr_compare(work, comparison, sample, get(input, in, i), get(reference, sample, i)));
}

SPECIALISED void take_piece(const vxr_difference_work *work, vxr_format sample, int x, int y,
                            int width, samples *results)
{
    const int count = width * vxr_format_channels(work->reference.format);
    switch (work->comparison) {
#define COMPARE(comparison)                                                                        \
    case comparison:                                                                               \
        compare(work, comparison, sample, x, y, count, results);                                   \
        break
        COMPARE(VXR_COMPARE_SUBTRACT);
        COMPARE(VXR_COMPARE_RESIDUAL);
        COMPARE(VXR_COMPARE_WIDE_RESIDUAL);
        COMPARE(VXR_COMPARE_RESTORE);
        COMPARE(VXR_COMPARE_WIDE_RESTORE);
    default:
        compare(work, VXR_COMPARE_ABSOLUTE, sample, x, y, count, results);
    }
    follow(work, sample, vxr_restores(work->comparison) ? results : pixel_at(&work->input, x, y), x,
           y, count);
}

SPECIALISED void take_rows(const vxr_difference_work *work, vxr_format sample, int first, int end,
                           samples *results)
{
    for (int y = first; y < end; y++) {
        for (int x = 0; x < work->input.width; x += PIECE) {
            const int width = VXR_MIN(PIECE, work->input.width - x);
            take_piece(work, sample, x, y, width, results);
            memcpy(pixel_at(&work->output, x, y), results,
                   (size_t)width * vxr_format_size(work->output.format));
        }
    }
}

/* Totals down each column of a row of blocks. */
typedef struct columns {
    uint8_t counts[PIECE];
    uint32_t sums[PIECE];
} columns;

SPECIALISED void mark(const vxr_difference_work *work, vxr_format sample, int channels,
                      const samples *restrict distances, int width, uint8_t *restrict mask,
                      columns *restrict totals)
{
    for (int i = 0; i < width; i++) {
        bool changed = false;
        for (int c = 0; c < channels; c++) {
            const uint32_t distance = get(distances, sample, i * channels + c);
            changed |= sample == VXR_U8    ? (uint8_t)distance > (uint8_t)work->threshold
                       : sample == VXR_U16 ? (uint16_t)distance > (uint16_t)work->threshold
                                           : distance > work->threshold;
        }
        mask[i] = changed ? 255 : 0;
        totals->counts[i] += changed;
    }
    if (work->block_sums.data)
        for (int i = 0; i < width; i++)
            for (int c = 0; c < channels; c++)
                totals->sums[i] += get(distances, sample, i * channels + c);
}

static void put_blocks(const vxr_difference_work *work, const columns *totals, int x, int y,
                       int width)
{
    const int block = work->block;
    for (int start = 0; start < width; start += block) {
        uint32_t count = 0, sum = 0;
        for (int i = start; i < start + block; i += SMALLEST_BLOCK) {
            for (int k = 0; k < SMALLEST_BLOCK; k++) {
                count += totals->counts[i + k];
                sum += totals->sums[i + k];
            }
        }
        if (work->block_counts.data)
            *(uint32_t *)pixel_at(&work->block_counts, (x + start) / block, y / block) = count;
        if (work->block_sums.data)
            *(uint32_t *)pixel_at(&work->block_sums, (x + start) / block, y / block) = sum;
    }
}

SPECIALISED uint32_t mask_piece(const vxr_difference_work *work, vxr_format sample, int x, int top,
                                int bottom, samples *distances)
{
    const int width = VXR_MIN(PIECE, work->input.width - x);
    const int channels = vxr_format_channels(work->input.format);
    columns totals = {0};
    for (int y = top; y < bottom; y++) {
        uint8_t unwanted[PIECE];
        uint8_t *mask = work->output.data ? pixel_at(&work->output, x, y) : unwanted;
        compare(work, VXR_COMPARE_ABSOLUTE, sample, x, y, width * channels, distances);
        follow(work, sample, pixel_at(&work->input, x, y), x, y, width * channels);
        if (channels == 1)
            mark(work, sample, 1, distances, width, mask, &totals);
        else if (channels == 2)
            mark(work, sample, 2, distances, width, mask, &totals);
        else if (channels == 3)
            mark(work, sample, 3, distances, width, mask, &totals);
        else
            mark(work, sample, 4, distances, width, mask, &totals);
    }
    if (work->block_counts.data || work->block_sums.data)
        put_blocks(work, &totals, x, top, width);
    uint32_t changed = 0;
    for (int i = 0; i < PIECE; i++)
        changed += totals.counts[i];
    return changed;
}

SPECIALISED uint64_t run(const vxr_difference_work *work, vxr_format sample, int first, int end)
{
    samples piece = {0};
    uint64_t changed = 0;
    if (work->comparison != VXR_COMPARE_MASK)
        take_rows(work, sample, first, end, &piece);
    else
        for (int top = first; top < end; top += work->block)
            for (int x = 0; x < work->input.width; x += PIECE)
                changed +=
                    mask_piece(work, sample, x, top, VXR_MIN(top + work->block, end), &piece);
    return changed;
}

uint64_t VXR_SIMD(vxr_difference_rows)(const vxr_difference_work *work, int first, int end)
{
    const vxr_difference_work copy = *work; /* which the stores cannot change */
    switch (vxr_format_sample(copy.reference.format)) {
    case VXR_U8:
        return run(&copy, VXR_U8, first, end);
    case VXR_U16:
        return run(&copy, VXR_U16, first, end);
    default:
        return run(&copy, VXR_F32, first, end);
    }
}
