/* The PNGs that cameras write: 8 or 16 bits, no palette, not interlaced. Decoding them is most of
 * the work of mapping a recording, and libdeflate inflates a whole image far faster than libpng's
 * zlib does row by row. */
#include <libdeflate.h>
#include <string.h>

#include "io/formats/image/png_filters.h"

enum {
    SIGNATURE_BYTES = 8,
    HEADER_BYTES = 13,
    CHUNK_FRAME_BYTES = 12, /* length, type and checksum */
    ANCILLARY_BIT = 0x20,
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
static size_t gather(vxr_decoding *file, size_t offset, uint8_t *packed)
{
    size_t size = 0;
    for (chunk piece; take_chunk(file, &offset, &piece);) {
        if (has_type(&piece, "IEND")) {
            file->rest = file->bytes + offset;
            return size;
        }
        if (has_type(&piece, "IDAT")) {
            memcpy(packed + size, piece.data, piece.size);
            size += piece.size;
        } else if (!(piece.type[0] & ANCILLARY_BIT)) {
            break;
        }
    }
    return 0;
}

static vxr_status decode_chunks(vxr_decoding *file, size_t offset, bool *done)
{
    const size_t row_bytes = vxr_row_bytes(&file->pixels);
    const size_t filtered_bytes = (row_bytes + 1) * (size_t)file->pixels.height;
    const size_t scratch_bytes = vxr_png_scratch_bytes(&file->pixels);
    uint8_t *filtered =
        vxr_realloc(NULL, filtered_bytes + scratch_bytes + file->size, 1, "a PNG's rows");
    if (!filtered)
        return VXR_ERROR_MEMORY;
    uint8_t *scratch = filtered + filtered_bytes, *packed = scratch + scratch_bytes;

    const size_t packed_bytes = gather(file, offset, packed);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    *done = inflater &&
            libdeflate_zlib_decompress(inflater, packed, packed_bytes, filtered, filtered_bytes,
                                       NULL) == LIBDEFLATE_SUCCESS &&
            vxr_png_unfilter(filtered, scratch, &file->pixels);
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
                               width * height * vxr_format_size(format) / VXR_BEST_DEFLATE_RATIO));
    return decode_chunks(decoding, offset, done);
}
