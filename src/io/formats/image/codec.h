/* What the image formats share. A format's messages give the cause alone; image_file.c puts the
 * file's name in front. */
#ifndef VXR_IO_IMAGE_CODEC_H
#define VXR_IO_IMAGE_CODEC_H

#include <voxrig/io/image_file.h>

#include "base/common.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the codecs swap big-endian samples");

/* Room for the largest image as doubles. */
#define VXR_LARGEST_IMAGE_FILE (2 * VXR_MAX_IMAGE_FILE_BYTES + (1 << 20))

/* Deflate turns one byte into no more than this many. */
#define VXR_BEST_DEFLATE_RATIO 1032

typedef struct vxr_decoding {
    const uint8_t *bytes;
    size_t size;
    vxr_pixels pixels;   /* the caller's, or none until vxr_decoding_begin */
    const uint8_t *rest; /* what follows the image, in a format that has an end */
    bool has_more;       /* further images, which are not decoded */
} vxr_decoding;

/* Decodes in any format, and names the file in a failure. Pixels that it allocated are the
 * caller's, after a failure too. */
vxr_status vxr_image_decode(const char *name, vxr_decoding *decoding);

/* The usual extension of a file that starts with these bytes, or NULL. */
const char *vxr_image_extension(const uint8_t *bytes, size_t size);

/* Refuses a size that is empty or over the limits. */
vxr_status vxr_check_file_shape(uint64_t width, uint64_t height, vxr_format format);

/* Checks what the header claims and provides decoding->pixels. `least` is the smallest file that
 * could hold such an image, so that a few bytes cannot ask for a gigabyte; it is read only once the
 * size is known to be within the limits. */
vxr_status vxr_decoding_begin(vxr_decoding *decoding, uint64_t width, uint64_t height,
                              vxr_format format, uint64_t least);

static inline size_t vxr_sample_size(vxr_format format)
{
    return vxr_format_size(vxr_format_sample(format));
}

/* Copies samples of 1, 2 or 4 bytes and reverses each one's bytes. Any alignment; in place too. */
void vxr_swap_samples(void *target, const void *source, size_t bytes, size_t sample_size);

typedef vxr_status vxr_decoder(vxr_decoding *decoding);
vxr_decoder vxr_png_decode, vxr_jpeg_decode, vxr_tiff_decode, vxr_pnm_decode, vxr_pfm_decode,
    vxr_npy_decode;

/* Decodes the usual kind of PNG quickly. It leaves *done false, for libpng to decode or diagnose,
 * if the file is of another kind or is damaged. */
vxr_status vxr_png_decode_plain(vxr_decoding *decoding, bool *done);

/* The format can hold the pixels. The caller looks for failed writes with ferror. */
typedef vxr_status vxr_encoder(const vxr_pixels *pixels, FILE *file);
vxr_encoder vxr_png_encode, vxr_jpeg_encode, vxr_tiff_encode, vxr_pnm_encode, vxr_pfm_encode,
    vxr_npy_encode;

#endif
