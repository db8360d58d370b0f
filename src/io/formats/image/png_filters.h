/* Undoes the filters of a PNG's rows. */
#ifndef VXR_IO_IMAGE_PNG_FILTERS_H
#define VXR_IO_IMAGE_PNG_FILTERS_H

#include "io/formats/image/codec.h"

size_t vxr_png_scratch_bytes(const vxr_pixels *pixels);

/* `filtered` holds each row behind its filter's number, and `scratch` follows it in memory, since
 * the last row is read past its end. False for a filter that PNG does not have. */
bool vxr_png_unfilter(const uint8_t *filtered, uint8_t *scratch, const vxr_pixels *pixels);

#endif
