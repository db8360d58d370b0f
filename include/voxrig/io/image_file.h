/* Image files: PNG, JPEG, TIFF, PGM and PPM, PFM and NPY. These calls block. */
#ifndef VOXRIG_IO_IMAGE_FILE_H
#define VOXRIG_IO_IMAGE_FILE_H

#include <voxrig/pixels.h>

VXR_BEGIN_API

/* The format is told from the contents, and "-" is stdin. Samples keep their stored values, colour
 * is RGB or RGBA, and rows run from the top. Free the result with vxr_pixels_destroy. */
vxr_status vxr_image_file_read(const char *path, vxr_pixels *pixels);

/* The same for a file's bytes; `name` is for messages. */
vxr_status vxr_image_file_decode(const char *name, const void *bytes, size_t size,
                                 vxr_pixels *pixels);

/* The extension picks the format, which must be able to hold the pixels. */
vxr_status vxr_image_file_write(const char *path, const vxr_pixels *pixels);

/* Whether the extension is an image format's, in any letter case. */
bool vxr_image_file_named(const char *path);

VXR_END_API

#endif
