/* The PNGs that cameras write: 8 or 16 bits, no palette, not interlaced. Decoding them is most of
 * the work of mapping a recording, and libdeflate inflates a whole image far faster than libpng's
 * zlib does row by row. */
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "io/image/codec.h"

enum {
    SIGNATURE_BYTES = 8,
    HEADER_BYTES = 13,
    CHUNK_FRAME_BYTES = 12, /* length, type and checksum */
    ANCILLARY_BIT = 0x20,
    BEST_DEFLATE_RATIO = 1032,
    SLACK = 8, /* bytes that may be read past the end of a row */
};

enum {
    FILTER_NONE,
    FILTER_SUB,
    FILTER_UP,
    FILTER_AVERAGE,
    FILTER_PAETH
};

typedef struct chunk {
    const uint8_t *type, *data;
    size_t size;
} chunk;

static uint32_t big_endian(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static bool take_chunk(const vxr_decoding *file, size_t *offset, chunk *taken)
{
    const size_t left = file->size - *offset;
    if (left < CHUNK_FRAME_BYTES)
        return false;
    const uint8_t *start = file->bytes + *offset;
    *taken = (chunk){start + 4, start + 8, big_endian(start)};
    if (taken->size > left - CHUNK_FRAME_BYTES)
        return false;
    *offset += taken->size + CHUNK_FRAME_BYTES;
    return libdeflate_crc32(0, taken->type, taken->size + 4) ==
           big_endian(taken->data + taken->size);
}

static bool has_type(const chunk *piece, const char *type)
{
    return memcmp(piece->type, type, 4) == 0;
}

/* Joins the image data of the chunks from `offset` to the last. Gives its size, or 0. */
static size_t gather(const vxr_decoding *file, size_t offset, uint8_t *packed)
{
    size_t size = 0;
    for (chunk piece; take_chunk(file, &offset, &piece);) {
        if (has_type(&piece, "IEND"))
            return size;
        if (has_type(&piece, "IDAT")) {
            memcpy(packed + size, piece.data, piece.size);
            size += piece.size;
        } else if (!(piece.type[0] & ANCILLARY_BIT)) {
            break;
        }
    }
    return 0;
}

/* One pixel's bytes. Each depends on its left neighbour, so a pixel is all that a step can take. */
typedef uint8_t pixel_bytes __attribute__((vector_size(8)));
typedef int16_t pixel_lanes __attribute__((vector_size(16)));

static inline pixel_lanes load_pixel(const uint8_t *at)
{
    pixel_bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return __builtin_convertvector(bytes, pixel_lanes);
}

static inline pixel_lanes choose(pixel_lanes mask, pixel_lanes set, pixel_lanes clear)
{
    return (set & mask) | (clear & ~mask);
}

/* Paeth's predictor as two comparisons with one threshold, which shortens the chain from `left`. */
static inline pixel_lanes paeth(pixel_lanes left, pixel_lanes up, pixel_lanes corner)
{
    const pixel_lanes threshold = 3 * corner - up - left;
    const pixel_lanes left_lower = left < up;
    const pixel_lanes low = choose(left_lower, left, up), high = choose(left_lower, up, left);
    return choose(threshold > low, choose(high > threshold, corner, low), high);
}

static inline __attribute__((always_inline)) void
unfilter_chain(int filter, const uint8_t *restrict in, const uint8_t *restrict above,
               uint8_t *restrict out, size_t bytes, size_t step)
{
    pixel_lanes left = {0}, corner = {0};
    for (size_t x = 0; x < bytes; x += step) {
        const pixel_lanes up = load_pixel(above + x);
        const pixel_lanes predicted = filter == FILTER_SUB       ? left
                                      : filter == FILTER_AVERAGE ? (left + up) >> 1
                                                                 : paeth(left, up, corner);
        left = (load_pixel(in + x) + predicted) & 255;
        corner = up;
        const pixel_bytes result = __builtin_convertvector(left, pixel_bytes);
        memcpy(out + x, &result, sizeof result);
    }
}

static bool unfilter(int filter, const uint8_t *restrict in, const uint8_t *restrict above,
                     uint8_t *restrict out, size_t bytes, size_t step)
{
    switch (filter) {
    case FILTER_NONE:
        memcpy(out, in, bytes);
        return true;
    case FILTER_UP:
        for (size_t x = 0; x < bytes; x++)
            out[x] = (uint8_t)(in[x] + above[x]);
        return true;
    case FILTER_SUB:
        unfilter_chain(FILTER_SUB, in, above, out, bytes, step);
        return true;
    case FILTER_AVERAGE:
        unfilter_chain(FILTER_AVERAGE, in, above, out, bytes, step);
        return true;
    case FILTER_PAETH:
        unfilter_chain(FILTER_PAETH, in, above, out, bytes, step);
        return true;
    default:
        return false;
    }
}

/* `filtered` holds each row behind its filter's number; `rows` has room for two. */
static bool unfilter_image(const uint8_t *filtered, uint8_t *rows, const vxr_pixels *pixels)
{
    const size_t bytes = vxr_row_bytes(pixels), pitch = bytes + SLACK;
    memset(rows, 0, 2 * pitch);
    for (int y = 0; y < pixels->height; y++, filtered += bytes + 1) {
        uint8_t *row = rows + y % 2 * pitch;
        const uint8_t *above = rows + (y + 1) % 2 * pitch;
        if (!unfilter(filtered[0], filtered + 1, above, row, bytes,
                      vxr_format_size(pixels->format)))
            return false;
        vxr_swap_samples(vxr_pixels_row(pixels, y), row, bytes, vxr_sample_size(pixels->format));
    }
    return true;
}

static vxr_status decode_chunks(vxr_decoding *file, size_t offset, bool *done)
{
    const size_t row_bytes = vxr_row_bytes(&file->pixels);
    const size_t filtered_bytes = (row_bytes + 1) * (size_t)file->pixels.height;
    const size_t rows_bytes = 2 * (row_bytes + SLACK);
    uint8_t *filtered =
        vxr_realloc(NULL, filtered_bytes + rows_bytes + file->size, 1, "a PNG's rows");
    if (!filtered)
        return VXR_ERROR_MEMORY;
    uint8_t *rows = filtered + filtered_bytes, *packed = rows + rows_bytes;

    const size_t packed_bytes = gather(file, offset, packed);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    *done = inflater &&
            libdeflate_zlib_decompress(inflater, packed, packed_bytes, filtered, filtered_bytes,
                                       NULL) == LIBDEFLATE_SUCCESS &&
            unfilter_image(filtered, rows, &file->pixels);
    libdeflate_free_decompressor(inflater);
    vxr_free(filtered);
    return VXR_OK;
}

vxr_status vxr_png_decode_plain(vxr_decoding *decoding, bool *done)
{
    static const int channels_of_colour_type[256] = {[0] = 1, [4] = 2, [2] = 3, [6] = 4};
    size_t offset = SIGNATURE_BYTES;
    chunk header;
    if (decoding->size < offset || memcmp(decoding->bytes, "\x89PNG\r\n\x1a\n", offset) != 0 ||
        !take_chunk(decoding, &offset, &header) || !has_type(&header, "IHDR") ||
        header.size != HEADER_BYTES)
        return VXR_OK;

    const uint64_t width = big_endian(header.data), height = big_endian(header.data + 4);
    const int bits = header.data[8], channels = channels_of_colour_type[header.data[9]];
    const bool default_methods = !header.data[10] && !header.data[11] && !header.data[12];
    if ((bits != 8 && bits != 16) || !channels || !default_methods)
        return VXR_OK;

    const vxr_format format = vxr_format_with_channels(bits == 8 ? VXR_U8 : VXR_U16, channels);
    VXR_TRY(vxr_decoding_begin(decoding, width, height, format,
                               width * height * vxr_format_size(format) / BEST_DEFLATE_RATIO));
    return decode_chunks(decoding, offset, done);
}
