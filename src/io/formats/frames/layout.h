/* How a video frame's samples lie in planes, by FFmpeg's names and by Y4M's. */
#ifndef VXR_IO_FRAMES_LAYOUT_H
#define VXR_IO_FRAMES_LAYOUT_H

#include <voxrig/io/frames.h>

#include "base/common.h"

/* Both fill info->shape and info->bits, and refuse a size over the image files' limits. */
vxr_status vxr_raw_layout(const char *name, uint64_t width, uint64_t height, vxr_frames_info *info);
vxr_status vxr_y4m_layout(const char *name, uint64_t width, uint64_t height, vxr_frames_info *info);

/* The bits of the colour space that holds such frames: 16 where FFmpeg has no name for theirs. */
int vxr_y4m_stored_bits(const vxr_frames_info *info);

/* Y4M's name for such frames, or "" if it has none. */
vxr_short_text vxr_y4m_layout_name(const vxr_frames_info *info);

size_t vxr_frame_bytes(const vxr_frame *frame);

bool vxr_same_shape(const vxr_frame *a, const vxr_frame *b);

/* Checks a caller's frame, which must have `shape` unless that is NULL, and gives its planes real
 * pitches. */
vxr_status vxr_read_frame(vxr_frame *local, const vxr_frame *given, const vxr_frame *shape);

#endif
