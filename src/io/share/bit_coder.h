/* A binary arithmetic coder. The same calls write and read, so a model is spelt out only once: each
 * takes the value to write, which a reader ignores, and returns the value that was coded. */
#ifndef VXR_IO_SHARE_BIT_CODER_H
#define VXR_IO_SHARE_BIT_CODER_H

#include "base/common.h"

typedef struct vxr_bit_coder {
    uint32_t low, high, point;
    const uint8_t *input; /* NULL for a writer */
    uint8_t *output;
    size_t size, at; /* past `size`, zeros are read and nothing is written */
} vxr_bit_coder;

/* What the bits of one kind have been so far. It starts as zeros. */
typedef struct vxr_odds {
    int16_t lean; /* the chance of a 1 in 65536ths, less a half */
    int16_t seen;
} vxr_odds;

static inline vxr_bit_coder vxr_bit_writer(uint8_t *output, size_t size)
{
    return (vxr_bit_coder){.high = UINT32_MAX, .output = output, .size = size};
}

static inline void vxr_shift_in(vxr_bit_coder *coder)
{
    coder->point = coder->point << 8 | (coder->at < coder->size ? coder->input[coder->at] : 0);
    coder->at++;
}

static inline void vxr_shift_out(vxr_bit_coder *coder, uint32_t byte)
{
    if (coder->at < coder->size)
        coder->output[coder->at] = (uint8_t)byte;
    coder->at++;
}

static inline vxr_bit_coder vxr_bit_reader(const uint8_t *input, size_t size)
{
    vxr_bit_coder coder = {.high = UINT32_MAX, .input = input, .size = size};
    while (coder.at < sizeof coder.point)
        vxr_shift_in(&coder);
    return coder;
}

/* Returns how many bytes were written, or would have been. */
static inline size_t vxr_bit_writer_finish(vxr_bit_coder *coder)
{
    vxr_shift_out(coder, (coder->low >> 24) + 1);
    return coder->at;
}

static inline bool vxr_code_at_odds(vxr_bit_coder *coder, int lean, bool bit)
{
    const uint64_t width = coder->high - coder->low;
    const uint32_t middle = coder->low + (uint32_t)(width * (uint32_t)(lean + 32768) >> 16);
    if (coder->input)
        bit = coder->point <= middle;
    coder->high = bit ? middle : coder->high;
    coder->low = bit ? coder->low : middle + 1;
    while ((coder->low ^ coder->high) >> 24 == 0) {
        if (coder->input)
            vxr_shift_in(coder);
        else
            vxr_shift_out(coder, coder->low >> 24);
        coder->low <<= 8;
        coder->high = coder->high << 8 | 255;
    }
    return bit;
}

static inline bool vxr_code_bit(vxr_bit_coder *coder, vxr_odds *odds, bool bit)
{
    bit = vxr_code_at_odds(coder, odds->lean, bit);
    odds->lean = (int16_t)(odds->lean + ((bit ? 32767 : -32767) - odds->lean) / (odds->seen + 2));
    odds->seen += odds->seen < 62;
    return bit;
}

/* The low `count` bits of a number, at even odds. */
static inline unsigned vxr_code_plain(vxr_bit_coder *coder, int count, unsigned number)
{
    unsigned coded = 0;
    while (count--)
        coded = coded << 1 | vxr_code_at_odds(coder, 0, number >> count & 1);
    return coded;
}

/* A number from 1 to 65535: the place of its top bit, which is learnt, and then the lower bits. */
static inline unsigned vxr_code_number(vxr_bit_coder *coder, vxr_odds tree[16], unsigned number)
{
    const int top = 31 - __builtin_clz(number | 1);
    int node = 1;
    for (int i = 3; i >= 0; i--)
        node = node << 1 | vxr_code_bit(coder, &tree[node], top >> i & 1);
    return 1U << (node - 16) | vxr_code_plain(coder, node - 16, number);
}

#endif
