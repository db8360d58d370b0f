/* Image files: PNG, JPEG, TIFF, PGM and PPM, PFM and NPY; see docs/images.md. These calls block. */
#ifndef VOXRIG_IO_IMAGE_FILE_H
#define VOXRIG_IO_IMAGE_FILE_H

#include <stdio.h>

#include <voxrig/pixels.h>

VXR_BEGIN_API

/* A file that claims more is refused with VXR_ERROR_LIMIT, before its pixels are allocated. */
#define VXR_MAX_IMAGE_FILE_SIDE 1000000
#define VXR_MAX_IMAGE_FILE_BYTES ((size_t)1 << 30)

/* The format is told from the contents, and "-" is stdin. Samples keep their stored values, colour
 * is RGB or RGBA, and rows run from the top. Free the result with vxr_pixels_destroy. */
vxr_status vxr_image_file_read(const char *path, vxr_pixels *pixels);

/* The same for a file's bytes; `name` is for messages. */
vxr_status vxr_image_file_decode(const char *name, const void *bytes, size_t size,
                                 vxr_pixels *pixels);

/* Both again, straight into the caller's pixels, such as a pinned image's. Another size or format
 * gives VXR_ERROR_ARGUMENT and leaves them alone; a damaged file may fill a part of them. */
vxr_status vxr_image_file_read_into(const char *path, const vxr_pixels *target);
vxr_status vxr_image_file_decode_into(const char *name, const void *bytes, size_t size,
                                      const vxr_pixels *target);

/* The extension picks the format, which must be able to hold the pixels. */
vxr_status vxr_image_file_write(const char *path, const vxr_pixels *pixels);

/* The same into an open file, in the format that the extension of `name` picks. */
vxr_status vxr_image_file_encode(const char *name, const vxr_pixels *pixels, FILE *file);

/* Whether a file of this name can hold such pixels, so that a long job can fail at its start. */
vxr_status vxr_image_file_check(const char *path, vxr_format format);

/* Whether the extension is an image format's, in any letter case. */
bool vxr_image_file_named(const char *path);

/* "PNG", "JPEG", "TIFF", "PGM", "PPM", "PFM" or "NPY" (static strings) for a file that starts with
 * these bytes, of which eight are enough; otherwise NULL. */
const char *vxr_image_file_kind(const void *bytes, size_t size);

VXR_END_API

#endif
